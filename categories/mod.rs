//! The settings of MPICH 3.4.3, ND4J, MSCCL++ and SimGrid, as structs of typed handles.
//!
//! They describe other libraries' settings. A write here does not reach into a separate MPICH or
//! ND4J; `cvar run` passes settings on to one. Names, types, defaults and limits are those
//! projects' own, and `docs/built-ins.md` names the revisions.
//!
//! ```
//! use cvarkit::{Registry, builtin};
//!
//! let registry = Registry::builder().env([("MPICH_BCAST_MIN_PROCS", "16")]).build()?;
//! let bcast = builtin::MpichBcast::register(&registry)?;
//! assert_eq!(bcast.bcast_min_procs.get(), 16);
//! assert_eq!(bcast.bcast_intra_algorithm.get(), "auto");
//! # Ok::<(), cvarkit::Error>(())
//! ```

mod adjustments;
mod ch3;
mod ch4;
mod ch4_ofi;
mod ch4_ucx;
mod collective;
mod communicator;
mod core;
mod cuda;
mod dataloop;
mod debugger;
mod developer;
mod dims;
mod dsp;
mod error_handling;
mod ft;
mod gpu;
mod lifecycle;
mod logging;
mod memory;
mod nemesis;
mod network;
mod nodemap;
mod print;
mod process_manager;
mod request;
mod smpi;
mod threads;
mod triton;

pub use self::core::Nd4jCore;
pub use adjustments::Adjustments;
pub use ch3::MpichCh3;
pub use ch4::MpichCh4;
pub use ch4_ofi::MpichCh4Ofi;
pub use ch4_ucx::MpichCh4Ucx;
pub use collective::*;
pub use communicator::MpichCommunicator;
pub use cuda::{MscclppCuda, Nd4jCuda};
pub use dataloop::MpichDataloop;
pub use debugger::MpichDebugger;
pub use developer::MpichDeveloper;
pub use dims::MpichDims;
pub use dsp::Nd4jDsp;
pub use error_handling::MpichErrorHandling;
pub use ft::MpichFt;
pub use gpu::MpichGpu;
pub use lifecycle::Nd4jLifecycle;
pub use logging::MscclppLogging;
pub use memory::{MpichMemory, MscclppMemory, Nd4jMemory, SmpiMemory};
pub use nemesis::MpichNemesis;
pub use network::MscclppNetwork;
pub use nodemap::MpichNodemap;
pub use print::Nd4jPrint;
pub use process_manager::MpichProcessManager;
pub use request::MpichRequest;
pub use smpi::Smpi;
pub use threads::MpichThreads;
pub use triton::Nd4jTriton;

use crate::registry::{Declared, Group};
use crate::{Error, Registry, Spec};

/// The declarations of all built-in variables.
pub fn specs() -> impl Iterator<Item = Spec> {
    GROUPS.iter().flat_map(|group| group.specs())
}

macro_rules! all_of {
    ($($group:ident),+ $(,)?) => { &[$($group::GROUP),+] };
}

pub(crate) static GROUPS: &[&Group] = all_of![
    MpichAllgather,
    MpichAllreduce,
    MpichAlltoall,
    MpichBarrier,
    MpichBcast,
    MpichScan,
    MpichGather,
    MpichNeighbor,
    MpichReduce,
    MpichReduceScatter,
    MpichScatter,
    MpichCollective,
    MpichCommunicator,
    MpichThreads,
    MpichDataloop,
    MpichDebugger,
    MpichErrorHandling,
    MpichDeveloper,
    MpichDims,
    MpichProcessManager,
    MpichMemory,
    MpichNodemap,
    MpichGpu,
    MpichRequest,
    MpichNemesis,
    MpichCh3,
    MpichFt,
    MpichCh4,
    MpichCh4Ofi,
    MpichCh4Ucx,
    Nd4jCore,
    Nd4jCuda,
    Nd4jDsp,
    Nd4jTriton,
    Nd4jMemory,
    Nd4jLifecycle,
    Nd4jPrint,
    MscclppCollective,
    MscclppLogging,
    MscclppNetwork,
    MscclppCuda,
    MscclppMemory,
    SmpiCollective,
    Smpi,
    SmpiMemory,
    RegionTuner,
];

/// The declarations of one library's variables, by the library's name on the command line, such as
/// `nccl` or `triton`. They are not among [`specs`], apart from those of the four built-in libraries.
///
/// A registry reads their settings by cvarkit's rules. What the library itself makes of a text, the
/// feature `check` tells.
///
/// ```
/// use cvarkit::{Registry, builtin};
///
/// let registry = Registry::builder().env([("NCCL_IB_TIMEOUT", "22")]).build()?;
/// registry.declare_all(builtin::library("nccl")?)?;
/// assert_eq!(registry.find("NCCL_IB_TIMEOUT")?.get(), 22.into());
/// # Ok::<(), cvarkit::Error>(())
/// ```
///
/// # Errors
/// If no library has this name.
pub fn library(name: &str) -> Result<Vec<Spec>, Error> {
    let library = crate::libraries::find(name)?;
    if library.as_tabled().is_none() {
        return Ok(specs().filter(|spec| crate::libraries::is_of_library(spec, name)).collect());
    }
    Ok(library.load().variables().filter_map(|all| Some(all.last()?.spec.clone())).collect())
}

/// Declares all built-in variables as one batch. The structs' own `register` then gives handles.
///
/// They only describe other libraries. If one of those declares a name itself, before this call or
/// after it, its own declaration holds.
///
/// # Errors
/// Lists every bad setting.
pub fn register(registry: &Registry) -> Result<(), Error> {
    registry.register(&mut specs().map(Spec::into_stand_in)).map(drop)
}
