//! A program that dumps its variables. The output is also a catalogue and a settings file.
//!
//!     MYLIB_ARENA=64M cargo run --example dump

use cvarkit::{Registry, Size};

cvarkit::cvars! {
    /// The allocator.
    struct Memory in MYLIB, category "MEMORY" {
        /// Memory that is reserved at start-up.
        arena: Size = 16 << 20, unit "bytes", scope Readonly;
        /// Fills freed blocks with a pattern, to expose later uses.
        poison: bool = false;
        /// Credential for the remote swap service.
        swap_token: Option<String> = None, secret;
    }
}

fn main() -> Result<(), cvarkit::Error> {
    let registry = Registry::from_env();
    Memory::register(&registry)?;
    println!("{}", registry.snapshot().to_json());
    Ok(())
}
