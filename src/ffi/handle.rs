//! Handles for C, which are numbers and point at nothing.
//!
//! A handle is a tag, 16 spare bits and a variable's index in the global registry. So making one
//! allocates nothing, a stale copy still means the same variable, and anything else is recognised as
//! invalid without being followed.

use crate::global;
use crate::host::Lazy;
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
        if bits >> 48 != self as usize {
            return None;
        }
        Some((cell(bits as u32 as usize)?, (bits >> 32) as u16))
    }
}

/// The variables that existed at the first look-up. A flat slice is quicker to index than the
/// registry's list, which can grow, and indices never change.
static EARLY_CELLS: Lazy<Box<[&'static Cell]>> = Lazy::new(|| (0..).map_while(late_cell).collect());

/// The variable at this index of the global registry.
#[inline]
pub fn cell(index: usize) -> Option<&'static Cell> {
    EARLY_CELLS.get(index).copied().or_else(|| late_cell(index))
}

#[cold]
fn late_cell(index: usize) -> Option<&'static Cell> {
    global().cell(index).map(|cell| &**cell)
}
