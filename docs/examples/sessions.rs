//! A library with statics and per-session values, and an application that configures it.
//!
//! ```sh
//! DB_THREADS=2 cargo run --example sessions -- DB_BATCH_ROWS:512
//! ```

mod database {
    use std::num::NonZeroUsize;

    use cvarkit::{Error, Registry, Size};

    fn cores() -> NonZeroUsize {
        std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
    }

    cvarkit::cvars! {
        /// How queries run.
        pub static EXECUTION: Execution in DB {
            /// Threads of one query.
            threads: NonZeroUsize = cores(), default_doc "one per core";
            /// Rows that an operator takes at a time.
            batch_rows: u32 = 8192, range 1..=1 << 20;
            /// Memory of one query.
            memory: Size = "1G";
        }
    }

    /// A free function needs no handle.
    pub fn batches(rows: u32) -> u32 {
        rows.div_ceil(EXECUTION.batch_rows.get())
    }

    pub struct Session {
        settings: Registry,
        execution: Execution,
    }

    impl Session {
        pub fn open(name: &str) -> Result<Self, Error> {
            let settings = cvarkit::global().child(name);
            Ok(Self { execution: Execution::register(&settings)?, settings })
        }

        /// SQL's `SET name = value`.
        pub fn set(&self, name: &str, value: &str) -> Result<(), Error> {
            self.settings.find(name)?.set_text(value)
        }

        pub fn plan(&self) -> String {
            let Execution { threads, batch_rows, .. } = &self.execution;
            format!("{} threads, {} rows a batch", threads.get(), batch_rows.get())
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sources =
        std::env::args().skip(1).fold(cvarkit::Registry::builder(), |all, one| all.cfg(one));
    if let Some(problem) = sources.install_global()?.problems().first() {
        return Err(problem.to_string().into());
    }
    println!("1000 rows are {} batches", database::batches(1000));

    let (report, web) = (database::Session::open("report")?, database::Session::open("web")?);
    report.set("db_threads", "16")?;
    database::EXECUTION.batch_rows.set(1024)?;
    println!("report: {}\nweb: {}", report.plan(), web.plan());
    Ok(())
}
