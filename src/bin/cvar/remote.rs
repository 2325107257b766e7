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

/// Sends a request, and gives the open connection with the dump that came back, if any.
pub fn ask(options: &Options, request: &Request) -> Result<(Client, Snapshot), Failure> {
    let pid = options
        .pid
        .ok_or_else(|| Failure::unusable("name a process with --pid; `cvar ps` lists them"))?;
    let mut client = Client::connect(pid).map_err(|error| failure(pid, &error))?;
    let reply = client.ask(request, PATIENCE).map_err(|error| failure(pid, &error))?;
    if !reply.errors.is_empty() {
        return Err(Failure::bad(reply.errors));
    }
    Ok((client, reply.dump.map(|dump| dump.get().parse()).transpose()?.unwrap_or_default()))
}
