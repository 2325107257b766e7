//! Counted initialisation.
//!
//! The variables live as long as the process. Finalising only closes the door, so no order of calls
//! can free what another thread or a later restart still uses.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::abi::{
    ERR_CANNOT_INIT, ERR_INVALID, ERR_NOT_INITIALIZED, THREAD_MULTIPLE, THREAD_SINGLE,
};
use super::out::Out;
use crate::ffi::{complain, printing_warnings};
use crate::host::Lazy;
use crate::libraries::{Library, mpich::Mpich};
use crate::source::Setting;
use crate::{Error, Spec, builtin, global};

static INITS: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn require_init() -> Result<(), c_int> {
    if INITS.load(Ordering::Acquire) == 0 { Err(ERR_NOT_INITIALIZED) } else { Ok(()) }
}

/// Our variables are those of one release, and the MPICH that we are preloaded into may be another.
fn register() -> Result<(), Error> {
    let releases = std::cell::LazyCell::new(|| Mpich.load());
    let is_for_another_release =
        |_: &Spec, setting: &Setting| releases.that_take(setting).next().is_some();
    printing_warnings(|| global().register_excusing(&mut builtin::specs(), &is_for_another_release))
        .map(drop)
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
