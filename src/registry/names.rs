//! The index from names to variables.

use std::sync::atomic::{AtomicUsize, Ordering};

use dashmap::DashMap;
use foldhash::fast::RandomState;
use smallvec::SmallVec;
use smol_str::{SmolStr, StrExt};

use crate::spec::Spec;

pub type Indices = SmallVec<[u32; 2]>;

/// Every name is here in upper case.
pub struct Names {
    own: DashMap<SmolStr, usize, RandomState>,
    /// All other spellings. Most programs never look one up, so this is filled on demand.
    other: DashMap<SmolStr, Indices, RandomState>,
    variables_in_other: AtomicUsize,
}

impl Default for Names {
    fn default() -> Self {
        // A fixed count spares start-up the system calls that count the cores.
        const SHARDS: usize = 8;
        Self {
            own: DashMap::with_hasher_and_shard_amount(RandomState::default(), SHARDS),
            other: DashMap::with_hasher_and_shard_amount(RandomState::default(), SHARDS),
            variables_in_other: AtomicUsize::new(0),
        }
    }
}

/// Shares the name's text if it is in upper case already.
fn key_of(name: &SmolStr) -> SmolStr {
    let has_lower_case = name.bytes().fold(false, |any, byte| any | byte.is_ascii_lowercase());
    if has_lower_case { name.to_ascii_uppercase_smolstr() } else { name.clone() }
}

impl Names {
    /// Gives `name` to `index`, or returns the index that has it already.
    pub fn claim(&self, name: &SmolStr, index: usize) -> Option<usize> {
        let key = key_of(name);
        let is_key = key == *name;
        let holder = *self.own.entry(key).or_insert(index);
        // The name as declared is what programs ask for, so it should not need folding first.
        if holder == index && !is_key {
            self.own.insert(name.clone(), index);
        }
        (holder != index).then_some(holder)
    }

    /// Takes back the names of a batch that failed.
    pub fn release_from(&self, first_index: usize) {
        self.own.retain(|_, index| *index < first_index);
    }

    #[inline]
    pub fn own(&self, key: &str) -> Option<usize> {
        self.own.get(key).map(|index| *index)
    }

    /// The variables that have `key` as another name. `spec_at` gives each variable up to `len`.
    pub fn other<'a>(
        &self,
        key: &str,
        len: usize,
        spec_at: impl Fn(usize) -> Option<&'a Spec>,
    ) -> Indices {
        // Threads that race here do the same work twice, which is harmless.
        for index in self.variables_in_other.load(Ordering::Acquire)..len {
            let Some(spec) = spec_at(index) else { continue };
            for spelling in spec.spellings().iter().filter(|spelling| !spelling.is(spec.name())) {
                let mut holders =
                    self.other.entry(spelling.to_string().to_ascii_uppercase().into()).or_default();
                if let Err(at) = holders.binary_search(&(index as u32)) {
                    holders.insert(at, index as u32);
                }
            }
        }
        self.variables_in_other.fetch_max(len, Ordering::AcqRel);
        self.other.get(key).map(|holders| holders.clone()).unwrap_or_default()
    }
}
