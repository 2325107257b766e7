//! The index from names to variables.

use std::sync::atomic::{AtomicUsize, Ordering};

use dashmap::DashMap;
use foldhash::fast::RandomState;
use smallvec::SmallVec;
use smol_str::{SmolStr, StrExt};

use crate::spec::Spec;

pub type Indices = SmallVec<[u32; 2]>;

/// Keys are in upper case.
pub struct Names {
    own: DashMap<SmolStr, usize, RandomState>,
    /// All other spellings. Most programs never look one up, so this is filled on demand.
    other: DashMap<SmolStr, Indices, RandomState>,
    variables_in_other: AtomicUsize,
}

impl Default for Names {
    fn default() -> Self {
        // A fixed count spares start-up the system calls that count the cores.
        const SHARDS: usize = 16;
        Self {
            own: DashMap::with_hasher_and_shard_amount(RandomState::default(), SHARDS),
            other: DashMap::with_hasher_and_shard_amount(RandomState::default(), SHARDS),
            variables_in_other: AtomicUsize::new(0),
        }
    }
}

/// Shares the name's text if it is in upper case already.
pub fn key_of(name: &SmolStr) -> SmolStr {
    let has_lower_case = name.bytes().fold(false, |any, byte| any | byte.is_ascii_lowercase());
    if has_lower_case { name.to_ascii_uppercase_smolstr() } else { name.clone() }
}

impl Names {
    pub fn add_own(&self, keys: impl IntoIterator<Item = (SmolStr, usize)>) {
        for (key, index) in keys {
            self.own.insert(key, index);
        }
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
