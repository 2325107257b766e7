//! A program that dumps its variables. The output is also a catalogue and a settings file.
//!
//!     MYLIB_ARENA=64M cargo run --example dump

use cvarkit::Size;

/// Stands for a dependency, whose variables the program knows nothing of.
mod library {
    cvarkit::cvars! {
        /// The thread pool.
        pub static POOL: Pool in POOL {
            /// Worker threads.
            threads: u32 = 8;
        }
    }

    pub fn start() {
        eprintln!("starting {} threads", POOL.threads.get());
    }
}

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
    // The global registry also has the statics of every library in the program.
    let registry = cvarkit::global();
    Memory::register(registry)?;
    library::start();
    println!("{}", registry.snapshot().to_json());
    Ok(())
}
