//! Counted initialisation.
//!
//! The variables live as long as the process. Finalising only closes the door, so no order of calls
//! can free what another thread or a later restart still uses.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::abi::{
    ERR_CANNOT_INIT, ERR_INVALID, ERR_NOT_INITIALIZED, THREAD_MULTIPLE, THREAD_SINGLE,
};
use super::out::Out;
use crate::ffi::{complain, print_news};
use crate::host::Lazy;
use crate::libraries::{LIBRARIES, Library, mpich::Mpich};
use crate::registry::{Group, defer, global_as_it_is, is_waiting};
use crate::source::Setting;
use crate::{Error, Spec, builtin, global};

const TUNER_PREFIX: &str = "CVARKIT_";

static INITS: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn require_init() -> Result<(), c_int> {
    if INITS.load(Ordering::Acquire) == 0 { Err(ERR_NOT_INITIALIZED) } else { Ok(()) }
}

/// Whether any setting could be for a built-in variable.
fn is_any_set() -> bool {
    let libraries = LIBRARIES.iter().filter(|library| library.namespace().is_some());
    let starts =
        libraries.flat_map(|library| library.prefixes().iter().chain(library.other_prefixes()));
    let starts: Vec<&str> = starts.copied().chain([TUNER_PREFIX]).collect();
    global().has_setting(|name| {
        starts.iter().any(|start| {
            name.get(..start.len()).is_some_and(|head| head.eq_ignore_ascii_case(start))
        })
    })
}

/// A bad setting has to fail the init. Without any setting, the built-ins wait until a tool asks.
fn register() -> Result<(), Error> {
    let specs = || builtin::specs().map(Spec::into_stand_in);
    if !is_any_set() {
        defer(Arc::new(move || specs().collect()));
        return Ok(());
    }
    // Our variables are those of one release, and the MPICH that we are preloaded into may be
    // another.
    let releases = std::cell::LazyCell::new(|| Mpich.load());
    let is_for_another_release =
        |_: &Spec, setting: &Setting| releases.that_take(setting).next().is_some();
    let registered = global().register_excusing(&mut specs(), &is_for_another_release);
    print_news();
    registered.map(drop)
}

/// The index of a name that is not yet known. Most are found by registering just one group.
#[cold]
pub fn find_late(name: &str) -> Option<usize> {
    let (registry, lower) = (global_as_it_is(), name.to_ascii_lowercase());
    let has_it =
        |group: &&&Group| group.fields.split_whitespace().any(|field| lower.ends_with(field));
    let in_group = |group: &&Group| {
        registry.register(&mut group.specs().map(Spec::into_stand_in)).ok()?;
        registry.cell_of_own_name(name)
    };
    let found = builtin::GROUPS.iter().filter(|_| is_waiting()).filter(has_it).find_map(in_group);
    found.map(|cell| cell.index).or_else(|| global().index_of(name))
}

export! {
    fn init_thread(required: c_int, provided: Out<c_int>) {
        static REGISTERED: Lazy<Result<(), Error>> = Lazy::new(register);
        if !(THREAD_SINGLE..=THREAD_MULTIPLE).contains(&required) {
            return Err(ERR_INVALID);
        }
        if let Err(error) = &*REGISTERED {
            complain(format_args!("MPI_T cannot start:\n{error}"));
            return Err(ERR_CANNOT_INIT);
        }
        INITS.fetch_add(1, Ordering::AcqRel);
        provided.put(required);
        Ok(())
    }

    fn finalize() {
        let counted_down =
            INITS.fetch_update(Ordering::AcqRel, Ordering::Acquire, |inits| inits.checked_sub(1));
        counted_down.map(drop).map_err(|_| ERR_NOT_INITIALIZED)
    }
}
