//! Making one call use one algorithm, and leaving the library as it was.
//!
//! MPICH reads its variable at each call, so that is written and restored. Open MPI reads it when
//! a communicator is made, so the call goes to a shadow: a copy that was made for that algorithm.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use smallvec::SmallVec;
use strum::{EnumCount, VariantArray};

use super::Collective;
use super::algorithms::AUTOMATIC;
use super::real::{Knob, Real, Word, at};
use crate::mpi_t::abi::Abi;
use crate::mpi_t::probe::Listing;

/// What MPICH does where the chosen algorithm does not apply, and the number of `silent`.
pub const FALLBACK: &str = "MPIR_CVAR_COLLECTIVE_FALLBACK";
const SILENT: c_int = 2;
/// `percoll` of `MPIR_CVAR_DEVICE_COLLECTIVES`.
const PER_COLLECTIVE: c_int = 2;
/// Above that of `han`, which ignores the choice, and below those that wrap calls.
const TUNED_PRIORITY: c_int = 40;

/// Until then, what to restore is known without asking the library at each call.
pub static OTHERS_HAVE_WRITTEN: AtomicBool = AtomicBool::new(false);

/// A knob, with its value at the start.
#[derive(Clone, Copy)]
struct Known(Knob, c_int);

struct Switch {
    algorithm: Known,
    /// What else has to hold for the choice to count.
    conditions: Vec<(Known, c_int)>,
    /// An algorithm that fails on more than two ranks, with no fallback.
    for_two_ranks: Option<c_int>,
}

pub struct Steering {
    pub real: &'static Real,
    /// The write that makes MPICH fall back in silence, unless it does so already.
    pub quiet: Option<(Knob, c_int)>,
    switches: [Option<Switch>; Collective::COUNT],
}

/// A communicator, with what steering keeps of it.
pub struct Steered {
    pub comm: Word,
    pub size: usize,
    shadows: Vec<(Collective, c_int, Word)>,
}

/// Writes that are undone when this drops.
pub struct Written(&'static Real, SmallVec<[(Knob, c_int); 4]>);

impl Written {
    #[inline]
    pub fn new(real: &'static Real, writes: impl IntoIterator<Item = (Knob, c_int)>) -> Self {
        let mut written = Self(real, SmallVec::new());
        writes.into_iter().for_each(|(knob, value)| written.add(knob, real.read(knob), value));
        written
    }

    #[cfg(feature = "attach")]
    pub fn is_empty(&self) -> bool {
        self.1.is_empty()
    }

    #[inline(always)]
    fn add(&mut self, knob: Knob, before: c_int, value: c_int) {
        if before != value {
            self.0.write(knob, value);
            self.1.push((knob, before));
        }
    }
}

impl Drop for Written {
    #[inline]
    fn drop(&mut self) {
        self.1.iter().for_each(|(knob, before)| self.0.write(*knob, *before));
    }
}

impl Steered {
    pub fn new(comm: Word, size: usize) -> Self {
        Self { comm, size, shadows: Vec::new() }
    }

    /// All its ranks must call this together.
    pub fn free_shadows(&mut self, real: &Real) {
        for (.., mut shadow) in self.shadows.drain(..) {
            // SAFETY: it is a communicator of ours, and is not used again.
            unsafe { real.comm_free.call([at(&mut shadow)]) };
        }
    }
}

impl Steering {
    pub fn new(real: &'static Real, listing: &Listing) -> Self {
        let known = |name: &str| real.knob(name).map(|knob| Known(knob, real.read(knob)));
        let to_be = |name: &str, value| known(name).map(|known| (known, value));
        let common = match real.abi() {
            Abi::OpenMpi => {
                &[("coll_tuned_use_dynamic_rules", 1), ("coll_tuned_priority", TUNED_PRIORITY)][..]
            }
            _ => &[("MPIR_CVAR_DEVICE_COLLECTIVES", PER_COLLECTIVE)],
        };
        let mut common = Vec::from_iter(common.iter().filter_map(|(name, to)| to_be(name, *to)));
        common.retain(|(known, value)| known.1 != *value);
        let switch = |collective: Collective| {
            let name = collective.variable(real.abi());
            let items = &listing.variables.iter().find(|variable| variable.name == name)?.items;
            // Or else MPICH 5 turns to shared memory from a communicator's fifth call.
            let not_by_device = to_be(&collective.of_mpich("DEVICE_COLLECTIVE"), 0);
            Some(Switch {
                algorithm: known(&name)?,
                conditions: common.iter().copied().chain(not_by_device).collect(),
                for_two_ranks: items.iter().find(|item| item.0 == "two_proc").map(|item| item.1),
            })
        };
        let quiet =
            known(FALLBACK).filter(|known| known.1 != SILENT).map(|known| (known.0, SILENT));
        Self { real, quiet, switches: std::array::from_fn(|at| switch(Collective::VARIANTS[at])) }
    }

    /// The library's own setting, when this was made.
    pub fn at_start(&self, collective: Collective) -> Option<c_int> {
        self.switches[collective as usize].as_ref().map(|switch| switch.algorithm.1)
    }

    pub fn fits(&self, collective: Collective, number: c_int, ranks: usize) -> bool {
        let switch = self.switches[collective as usize].as_ref();
        switch.is_some_and(|switch| ranks == 2 || switch.for_two_ranks != Some(number))
    }

    #[inline]
    fn choose(&self, collective: Collective, number: c_int) -> Written {
        let mut written = Written(self.real, SmallVec::new());
        let Some(switch) = &self.switches[collective as usize] else { return written };
        let must_ask = OTHERS_HAVE_WRITTEN.load(Ordering::Relaxed);
        let mut write = |Known(knob, at_start), value| {
            written.add(knob, if must_ask { self.real.read(knob) } else { at_start }, value);
        };
        if number != AUTOMATIC {
            switch.conditions.iter().for_each(|(known, value)| write(*known, *value));
        }
        write(switch.algorithm, number);
        written
    }

    fn shadow(&self, steered: &mut Steered, collective: Collective, number: c_int) -> Option<Word> {
        let is_it = |shadow: &&(_, _, _)| (shadow.0, shadow.1) == (collective, number);
        if let Some((.., shadow)) = steered.shadows.iter().find(is_it) {
            return Some(*shadow);
        }
        let (_written, real, mut shadow) = (self.choose(collective, number), self.real, 0);
        // SAFETY: both are communicators. Equal keys keep the ranks' order.
        let is_made = unsafe {
            real.comm_split.call([steered.comm, 0, 0, at(&mut shadow)]) == 0
                && real.set_errhandler.call([shadow, real.errors_return]) == 0
        };
        is_made.then(|| steered.shadows.push((collective, number, shadow))).map(|()| shadow)
    }

    /// Makes `call` with the communicator to use. All ranks must pass the same algorithm, and one
    /// that [`Steering::fits`].
    #[inline]
    pub fn run(
        &self,
        steered: &mut Steered,
        collective: Collective,
        number: c_int,
        call: impl FnOnce(Word) -> c_int,
    ) -> c_int {
        let comm = steered.comm;
        if self.real.abi() != Abi::OpenMpi {
            let _written = self.choose(collective, number);
            return call(comm);
        }
        let Some(shadow) = self.shadow(steered, collective, number) else { return call(comm) };
        let code = call(shadow);
        if code != 0 {
            // SAFETY: it takes a communicator and a code.
            unsafe { self.real.call_errhandler.call([comm, code as Word]) };
        }
        code
    }
}
