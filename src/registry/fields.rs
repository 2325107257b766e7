//! Turning a batch into the fields of the macro's struct.

use super::{Cvar, Registry};
use crate::{CvarType, Error, Spec};

/// The handles of one batch, which the macro takes in order.
#[doc(hidden)]
pub struct Handles<'a> {
    registry: &'a Registry,
    indices: std::vec::IntoIter<usize>,
}

impl<'a> Handles<'a> {
    pub fn declare(
        registry: &'a Registry,
        specs: &mut dyn Iterator<Item = Spec>,
    ) -> Result<Self, Error> {
        Ok(Self { registry, indices: registry.register(specs)?.into_iter() })
    }

    // Inlined once for each field, this would multiply the compile time of large tables.
    #[inline(never)]
    pub fn take<T: CvarType>(&mut self) -> Cvar<T> {
        let cell = self.indices.next().and_then(|index| self.registry.cell(index));
        Cvar::new(self.registry, cell.expect("a batch has a handle for each declaration"))
    }
}
