//! The category COLLECTIVE, a file for each operation.

mod allgather;
mod allreduce;
mod alltoall;
mod barrier;
mod bcast;
mod gather;
mod general;
mod mscclpp;
mod neighbor;
mod reduce;
mod reduce_scatter;
mod scan;
mod scatter;
mod simgrid;
mod tuner;

pub use allgather::MpichAllgather;
pub use allreduce::MpichAllreduce;
pub use alltoall::MpichAlltoall;
pub use barrier::MpichBarrier;
pub use bcast::MpichBcast;
pub use gather::MpichGather;
pub use general::MpichCollective;
pub use mscclpp::MscclppCollective;
pub use neighbor::MpichNeighbor;
pub use reduce::MpichReduce;
pub use reduce_scatter::MpichReduceScatter;
pub use scan::MpichScan;
pub use scatter::MpichScatter;
pub use simgrid::SmpiCollective;
pub use tuner::RegionTuner;

const ABOUT: &str = "Algorithms and thresholds of operations that involve a whole group of ranks.";
