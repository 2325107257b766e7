//! Talking to the running process that `--pid` names.

use std::time::Duration;

use cvarkit::__command::{Client, Request};
use cvarkit::Snapshot;

use crate::options::Options;
use crate::outcome::Failure;

const PATIENCE: Duration = Duration::from_secs(10);

pub fn failure(pid: u32, error: &std::io::Error) -> Failure {
    Failure::unusable(format!("process {pid}: {error}"))
}

/// A connection to the process of `--pid`.
pub struct Remote {
    pub pid: u32,
    pub client: Client,
    child: Option<String>,
}

impl Remote {
    pub fn connect(options: &Options) -> Result<Self, Failure> {
        let pid = options
            .pid
            .ok_or_else(|| Failure::unusable("name a process with --pid; `cvar ps` lists them"))?;
        let client = Client::connect(pid).map_err(|error| failure(pid, &error))?;
        Ok(Self { pid, client, child: options.child.clone() })
    }

    /// Sends a request, and gives the dump that came back, if any.
    pub fn ask(&mut self, request: &Request) -> Result<Snapshot, Failure> {
        let in_child = |child| Request::InChild { child, request: request.clone().into() };
        let wrapped = self.child.clone().map(in_child);
        let reply =
            self.client.ask(wrapped.as_ref().unwrap_or(request), PATIENCE).map_err(|error| {
                let outcome = match request {
                    Request::Write { .. } => {
                        "; the change was sent, so it may have applied or still apply"
                    }
                    _ => "; nothing was changed",
                };
                Failure::unusable(format!("process {}: {error}{outcome}", self.pid))
            })?;
        if !reply.errors.is_empty() {
            return Err(Failure::bad(reply.errors));
        }
        Ok(reply.dump.map(|dump| dump.get().parse()).transpose()?.unwrap_or_default())
    }

    /// Whether it takes a relative path to mean what this command does.
    pub fn is_in_our_folder(&self) -> bool {
        let theirs = std::fs::read_link(format!("/proc/{}/cwd", self.pid));
        theirs.is_ok_and(|theirs| std::env::current_dir().is_ok_and(|ours| ours == theirs))
    }
}
