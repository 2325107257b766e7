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

use crate::{Error, Registry, Spec};

/// The declarations of all built-in variables.
pub fn specs() -> impl Iterator<Item = Spec> {
    macro_rules! all_of {
        ($($group:ident),+ $(,)?) => {
            [$(Box::new($group::specs()) as Box<dyn Iterator<Item = Spec>>),+]
        };
    }
    let groups = all_of![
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
    groups.into_iter().flatten()
}

/// Declares all built-in variables as one batch. The structs' own `register` then gives handles.
///
/// # Errors
/// Lists every bad setting.
pub fn register(registry: &Registry) -> Result<(), Error> {
    registry.register(&mut specs()).map(drop)
}
