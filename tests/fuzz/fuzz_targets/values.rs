#![no_main]

use std::sync::LazyLock;

use cvarkit::Registry;
use cvarkit_fuzz::{builder, registry};

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| registry(builder()).unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    for variable in REGISTRY.variables() {
        let before = variable.get();
        if variable.set_text(text).is_err() {
            assert_eq!(variable.get(), before);
            continue;
        }
        let value = variable.get();
        variable.set_text(&variable.spec().to_text(&value)).unwrap();
        assert_eq!(variable.get(), value);
    }
});
