//! Handles for C, which are numbers and point at nothing.
//!
//! A handle is a tag (2 bits), spare bits (4) and a variable's index in the global registry (26),
//! mixed with a number that differs for each copy of this library. So making one allocates nothing,
//! a stale copy still means the same variable, and anything else is recognised as invalid without
//! being followed.

use crate::global;
use crate::host::Lazy;
use crate::registry::Cell;

const _: () = assert!(usize::BITS == 64, "handles need 64-bit pointers");

const INDEX_BITS: u32 = 26;
const TAG_SHIFT: u32 = INDEX_BITS + 4;

#[derive(Clone, Copy)]
pub enum Tag {
    #[cfg(feature = "capi")]
    Variable = 0,
    #[cfg(feature = "mpi-t")]
    MpiVariable = 1,
    #[cfg(feature = "mpi-t")]
    MpiEnum = 2,
}

/// Copies in one process have their statics far apart, so this differs among them in its high half.
#[inline]
pub fn this_copy() -> usize {
    (&raw const EARLY_CELLS).addr() << 18
}

impl Tag {
    /// `spare` is below 16. No memory holds as many variables as would overflow the index.
    #[inline]
    pub fn handle<T>(self, index: usize, spare: u8) -> *const T {
        let low = (self as usize) << TAG_SHIFT | usize::from(spare) << INDEX_BITS | index;
        std::ptr::without_provenance(this_copy() ^ low)
    }

    /// A short cut for [`Tag::open`], where the spare bits are known: any other handle leaves bits
    /// that put it past the last index. `None` does not mean that the handle is invalid.
    #[cfg(feature = "mpi-t")]
    #[inline]
    pub fn open_early<T>(self, handle: *const T, spare: u8) -> Option<&'static Cell> {
        EARLY_CELLS.if_made()?.get(handle.addr() ^ self.handle::<T>(0, spare).addr()).copied()
    }

    /// The variable of a handle that has this tag, and its spare bits.
    #[inline]
    pub fn open<T>(self, handle: *const T) -> Option<(&'static Cell, u8)> {
        let rest = handle.addr() ^ self.handle::<T>(0, 0).addr();
        if rest >> TAG_SHIFT != 0 {
            return None;
        }
        Some((cell(rest & ((1 << INDEX_BITS) - 1))?, (rest >> INDEX_BITS) as u8))
    }
}

/// The variables that existed at the first look-up. A flat slice is quicker to index than the
/// registry's list, which can grow, and indices never change.
static EARLY_CELLS: Lazy<Box<[&'static Cell]>> =
    Lazy::new(|| (0..).map_while(in_registry).collect());

/// The variable at this index of the global registry.
#[inline]
pub fn cell(index: usize) -> Option<&'static Cell> {
    EARLY_CELLS.if_made().and_then(|cells| cells.get(index).copied()).or_else(|| late_cell(index))
}

#[cold]
fn late_cell(index: usize) -> Option<&'static Cell> {
    EARLY_CELLS.get(index).copied().or_else(|| in_registry(index))
}

fn in_registry(index: usize) -> Option<&'static Cell> {
    global().cell(index).map(|cell| &**cell)
}
