//! Handles for C, which are numbers and point at nothing.
//!
//! A handle is a tag, 16 spare bits and a variable's index in the global registry. So making one
//! allocates nothing, a stale copy still means the same variable, and anything else is recognised as
//! invalid without being followed.

use crate::registry::Cell;

const _: () = assert!(usize::BITS == 64, "handles need 64-bit pointers");

/// No address of a process has these high bits.
#[derive(Clone, Copy)]
#[repr(u16)]
pub enum Tag {
    #[cfg(feature = "capi")]
    Variable = 0xC7A0,
    #[cfg(feature = "mpi-t")]
    MpiVariable = 0xC7A1,
    #[cfg(feature = "mpi-t")]
    MpiEnum = 0xC7A2,
}

impl Tag {
    #[inline]
    pub fn handle<T>(self, index: usize, spare: u16) -> *const T {
        std::ptr::without_provenance((self as usize) << 48 | usize::from(spare) << 32 | index)
    }

    /// The variable of a handle that has this tag, and its spare bits.
    #[inline]
    pub fn open<T>(self, handle: *const T) -> Option<(&'static Cell, u16)> {
        let bits = handle.addr();
        let cell =
            crate::global().cell(bits as u32 as usize).filter(|_| bits >> 48 == self as usize)?;
        Some((cell, (bits >> 32) as u16))
    }
}
