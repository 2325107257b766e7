//! Counted initialisation.
//!
//! The variables live as long as the process. Finalising only closes the door, so no order of calls
//! can free what another thread or a later restart still uses.

use std::ffi::c_int;
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::abi::{
    ERR_CANNOT_INIT, ERR_INVALID, ERR_NOT_INITIALIZED, THREAD_MULTIPLE, THREAD_SINGLE,
};
use super::out::Out;
use crate::host::Lazy;
use crate::{Error, builtin, global};

static INITS: AtomicUsize = AtomicUsize::new(0);

#[inline]
pub fn require_init() -> Result<(), c_int> {
    if INITS.load(Ordering::Acquire) == 0 { Err(ERR_NOT_INITIALIZED) } else { Ok(()) }
}

export! {
    fn init_thread(required: c_int, provided: Out<c_int>) {
        static REGISTERED: Lazy<Result<(), Error>> = Lazy::new(|| builtin::register(global()));
        if !(THREAD_SINGLE..=THREAD_MULTIPLE).contains(&required) {
            return Err(ERR_INVALID);
        }
        if let Err(error) = &*REGISTERED {
            // The error code tells the caller even if nobody can be told here.
            let _ = writeln!(std::io::stderr(), "cvarkit: MPI_T cannot start:\n{error}");
            return Err(ERR_CANNOT_INIT);
        }
        INITS.fetch_add(1, Ordering::AcqRel);
        provided.put(required);
        Ok(())
    }

    fn finalize() {
        let counted_down = INITS.fetch_update(Ordering::AcqRel, Ordering::Acquire, |inits| inits.checked_sub(1));
        counted_down.map(drop).map_err(|_| ERR_NOT_INITIALIZED)
    }
}
