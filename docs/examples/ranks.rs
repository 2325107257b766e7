//! An MPI program that makes sure its ranks agree, then retunes all of them at once.
//!
//!     cargo build --features mpi --example ranks
//!     mpiexec -n 2 target/debug/examples/ranks 4096

use std::process::ExitCode;

use cvarkit::{MpiTransport, Registry, Transport, builtin};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    // Lenient, so that a rank with a bad setting is reported instead of leaving the others waiting.
    let registry = Registry::builder().lenient().install_global()?;
    let threshold = builtin::MpichAllreduce::register(registry)?.allreduce_short_msg_size;
    let universe = mpi::initialize().ok_or("MPI is initialised already")?;
    let mut ranks = MpiTransport::new(&universe.world())?;

    let agreement = registry.agree(&mut ranks)?;
    if ranks.rank() == 0 {
        println!("{agreement}");
    }
    if !agreement.holds() {
        return Ok(ExitCode::FAILURE);
    }

    let wanted = std::env::args().nth(1).unwrap_or("4096".into());
    let written = registry.transaction().set_text(&threshold, &wanted).commit_on_all(&mut ranks);
    println!("rank {} has {}", ranks.rank(), threshold.get());
    if let (0, Err(refusal)) = (ranks.rank(), written) {
        println!("{refusal}");
    }
    Ok(ExitCode::SUCCESS)
}
