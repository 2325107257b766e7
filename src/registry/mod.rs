//! Cells, handles and the one write path.
//!
//! The truth lives in [`state::State`], behind one mutex that writers and snapshots take. Each
//! commit copies its result into the variables' cells, which readers load without any lock. No
//! user code runs under that mutex except constraints, which are plain functions.

mod builder;
mod cached;
mod commit;
mod constraint;
mod fields;
mod handle;
mod lookup;
mod names;
mod register;
mod reload;
mod resolve;
mod sources;
mod state;
mod transaction;
mod watch;

use std::fmt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

pub use builder::Builder;
pub use cached::Cached;

pub use fields::Handles;
pub use handle::Cvar;
pub use transaction::{Override, Transaction};
pub use watch::{Change, Watch};

use crate::error::{Error, Problem};
use crate::snapshot::Snapshot;
use crate::spec::Spec;
use crate::value::Store;
use names::Names;
use sources::Sources;
use state::State;

/// A set of variables, and the sources that give them their values.
///
/// Clones are cheap and refer to the same registry. Separate registries share nothing.
///
/// ```
/// use cvarkit::{Declaration, Registry, Value};
///
/// let registry = Registry::builder().env([("MYLIB_CVAR_THREADS", "4")]).build()?;
/// let threads = registry.declare(Declaration::<u32>::new("MYLIB", "THREADS", 8))?;
/// assert_eq!(threads.get(), 4);
///
/// registry.find("mylib_threads")?.set_text("2")?;
/// assert_eq!(registry.snapshot().entries()[0].value(), &Value::Int(2));
/// # Ok::<(), cvarkit::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    inner: Arc<Inner>,
}

#[derive(Default)]
struct Inner {
    /// By index. Only the first `len` are visible, so that a batch appears all at once.
    cells: boxcar::Vec<Arc<Cell>>,
    len: AtomicUsize,
    generation: AtomicU64,
    names: Names,
    home: Option<String>,
    /// Also serialises registrations and reloads. Taken before `state`, never after.
    sources: Mutex<Sources>,
    state: Mutex<State>,
}

/// What readers see of one variable. The fields after the store never change, and complete its padding.
#[repr(C)]
pub(crate) struct Cell {
    pub store: Store,
    pub spec: Arc<Spec>,
    pub index: usize,
}

/// A panic under a lock rolls its work back, so poison tells us nothing.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The registry that this process shares, which reads the environment when first asked for.
///
/// There is one for each linked copy of this crate.
#[inline]
pub fn global() -> &'static Registry {
    static GLOBAL: LazyLock<Registry> = LazyLock::new(Registry::from_env);
    &GLOBAL
}

impl Registry {
    /// A registry without sources, in which every variable starts at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// A registry that reads the process's environment, now and never again.
    pub fn from_env() -> Self {
        Self::with_sources(Sources::with_environment(std::env::vars_os()), State::default())
    }

    /// Chooses sources: files, `--cfg` arguments, or another environment.
    pub fn builder() -> Builder {
        Builder::default()
    }

    fn with_sources(sources: Sources, state: State) -> Self {
        let home = sources.home();
        Self {
            inner: Arc::new(Inner {
                home,
                sources: sources.into(),
                state: state.into(),
                ..Inner::default()
            }),
        }
    }

    #[inline]
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.inner.state)
    }

    /// The number of variables. Their indices run from 0 to here, and never change.
    #[inline]
    pub fn len(&self) -> usize {
        self.inner.len.load(Ordering::Acquire)
    }

    /// Whether no variable is declared.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Rises whenever variables or categories are added, so a tool knows when to enumerate again.
    pub fn generation(&self) -> u64 {
        self.inner.generation.load(Ordering::Acquire)
    }

    /// The bad settings that a [lenient](Builder::lenient) registry passed over.
    pub fn problems(&self) -> Vec<Problem> {
        self.state().problems.clone()
    }

    /// Settings that work but deserve a look, such as those under an old name. Each was also
    /// traced, once.
    pub fn warnings(&self) -> Vec<Problem> {
        self.state().warnings.clone()
    }

    /// Every variable at one instant: no transaction is half in it.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshot_at(0..self.len())
    }

    /// The named variables at one instant.
    ///
    /// # Errors
    /// If a name is unknown or ambiguous.
    pub fn snapshot_of(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Snapshot, Error> {
        let mut indices = self.indices_of(names)?;
        indices.sort_unstable();
        indices.dedup();
        Ok(self.snapshot_at(indices))
    }

    fn snapshot_at(&self, indices: impl IntoIterator<Item = usize>) -> Snapshot {
        let state = self.state();
        let entries = indices.into_iter().map(|index| state.entry(index)).collect();
        let categories = state.categories.clone();
        drop(state);
        Snapshot::new(entries, &categories)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Registry").field("len", &self.len()).finish_non_exhaustive()
    }
}
