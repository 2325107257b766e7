//! A tool that lists what it finds, knowing no variable in advance.
//!
//!     cargo run --example enumerate

use cvarkit::{Error, Verbosity, builtin};

fn main() -> Result<(), Error> {
    let registry = cvarkit::global();
    builtin::register(registry)?;
    println!("{} variables in {} categories", registry.len(), registry.categories().len());

    for variable in registry.variables_in("MEMORY")? {
        let spec = variable.spec();
        if spec.verbosity() <= Verbosity::UserAll {
            println!(
                "{:4} {} ({}, {}) = {}",
                variable.index(),
                spec.name(),
                spec.kind(),
                spec.scope(),
                variable.get()
            );
        }
    }
    Ok(())
}
