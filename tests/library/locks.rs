//! The program's code may use the registry that calls it.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use cvarkit::{CustomType, Declaration, ErrorKind, Registry, Spec, Value};

use crate::fixture::{Every, builder, every, file, without_hanging};

#[test]
fn a_validator_may_first_touch_a_lazily_registered_struct() {
    static REGISTRY: LazyLock<Registry> =
        LazyLock::new(|| builder(&[("X_WORKERS", "4")]).build().unwrap());
    static LAZY: LazyLock<Every> = LazyLock::new(|| Every::register(&REGISTRY).unwrap());
    let workers = Declaration::<u32>::new("X", "WORKERS", 1)
        .validate(|n| if n <= LAZY.threads.get() { Ok(()) } else { Err("too many".into()) });
    assert_eq!(without_hanging(|| REGISTRY.declare(workers).unwrap().get()), 4);
}

static SETTINGS: LazyLock<tempfile::NamedTempFile> = LazyLock::new(|| file("X_NOSY=b"));
static NOSY_ONES: LazyLock<Registry> =
    LazyLock::new(|| builder(&[]).file(SETTINGS.path()).build().unwrap());

/// Uses the registry wherever the registry uses it.
struct Nosy(String);

fn use_registry(name: &str) {
    NOSY_ONES.declare(Declaration::<u8>::new("SEEN", name, 0)).unwrap().set(1).unwrap();
    NOSY_ONES.unclaimed();
}

impl FromStr for Nosy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        use_registry(&format!("PARSED_{text}"));
        Ok(Self(text.into()))
    }
}

impl fmt::Display for Nosy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use_registry("SHOWN");
        self.0.fmt(f)
    }
}

impl Drop for Nosy {
    fn drop(&mut self) {
        use_registry(&format!("DROPPED_{}", self.0));
    }
}

impl CustomType for Nosy {
    const NAME: &'static str = "nosy word";
}

#[test]
fn a_custom_type_may_use_the_registry_while_it_is_parsed_shown_and_dropped() {
    without_hanging(|| {
        let declaration = Declaration::<Nosy>::new("X", "NOSY", "a");
        // This batch fails only after its values were put in.
        let broken = Declaration::<u8>::new("X", "BROKEN", 0).at_most("X_NONE");
        NOSY_ONES.declare_all([Spec::from(declaration.clone()), broken.into()]).unwrap_err();
        let nosy = NOSY_ONES.declare(declaration).unwrap();
        std::fs::write(SETTINGS.path(), "X_NOSY=c").unwrap();
        NOSY_ONES.reload().unwrap();
        NOSY_ONES.reload().unwrap();
        assert_eq!(nosy.get().0, "c");
        nosy.set("d").unwrap();
        drop(["e", "f", "g"].map(|text| nosy.set_scoped(text).unwrap()));
        nosy.reset().unwrap();
    });
    for word in ["b", "d", "e", "f", "g"] {
        NOSY_ONES.find(&format!("SEEN_DROPPED_{word}")).unwrap();
    }
}

#[test]
fn a_constraint_may_read_and_gets_an_error_if_it_writes() {
    static BOTH: LazyLock<(Registry, Every)> = LazyLock::new(|| every(&[]));
    let rule = |_: &[Value]| {
        let (registry, all) = &*BOTH;
        assert_eq!(registry.snapshot().get("T_THREADS").unwrap().value(), &Value::Int(8));
        assert_eq!(all.flag.set(true).unwrap_err().kind(), ErrorKind::Constraint);
        assert_eq!(registry.reload().unwrap_err().kind(), ErrorKind::Constraint);
        Ok(())
    };
    without_hanging(move || {
        BOTH.0.constrain(["T_THREADS"], rule).unwrap();
        BOTH.1.threads.set(2).unwrap();
    });
    assert_eq!((BOTH.1.threads.get(), BOTH.1.flag.get()), (2, false));
}
