//! The group of `test_same_as_rust.py`, declared in Rust. It prints its dump or its error.

use std::path::PathBuf;
use std::time::Duration;

use cvarkit::{Choice, Size};

cvarkit::cvars! {
    /// The thread pool.
    struct Pool in POOL, category "RUNTIME/THREADS" {
        /// Worker threads.
        threads: i64 = 8, range 1..=256, env "OMP_NUM_THREADS", old_name "POOL_SIZE";
        spare: Option<i64> = None, at_most "POOL_THREADS", scope AllEq, verbosity TunerBasic;
        pin: bool = false, name "PINNED", scope Readonly;
        load: f64 = 0.5, range 0.0..=1.0;
        label: String = "pool", deprecated "use POOL_NAME";
        cache: PathBuf = "~/.cache";
        stack: Size = "2M", range ..=1 << 30;
        timeout: Duration = "10ms";
        idle: Choice = "park", choices ["spin", "park"];
        cores: Vec<i64> = vec![0, 1];
        hosts: Vec<String> = ["a"], separator ';';
        token: Option<String> = None, secret;
    }
}

fn main() {
    let registry = cvarkit::Registry::from_env();
    match Pool::register(&registry) {
        Ok(_) => {
            let snapshot = registry.snapshot();
            println!("{}\n{}", snapshot.fingerprint(), snapshot.to_json());
        }
        Err(error) => print!("{:?}\n{error}", error.kind()),
    }
}
