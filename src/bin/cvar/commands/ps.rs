//! `cvar ps`

use std::io;
use std::time::Duration;

use anstyle::Style;
use cvarkit::__command::{Client, Request};
use serde::Serialize;
use serde_json::json;

use crate::options::Options;
use crate::outcome::{Failure, Outcome, Report};
use crate::table::Table;

/// A process that is stopped or swamped has neither of the two.
#[derive(Serialize)]
struct Process {
    pid: u32,
    program: Option<String>,
    variables: Option<usize>,
}

fn greet(pid: u32) -> Option<Process> {
    match Client::connect(pid)
        .and_then(|mut client| client.ask(&Request::Hello, Duration::from_secs(1)))
    {
        Ok(reply) if reply.errors.is_empty() => {
            Some(Process { pid, program: Some(reply.program), variables: Some(reply.variables) })
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        _ => Some(Process { pid, program: None, variables: None }),
    }
}

pub fn run(options: &Options) -> Outcome {
    let processes: Vec<Process> =
        Client::pids().map_err(Failure::unusable)?.into_iter().filter_map(greet).collect();
    if options.json {
        return Report::json(&json!({"processes": processes}));
    }
    let mut table = Table::with_heading(&["PID", "VARIABLES", "PROGRAM"]);
    for Process { pid, program, variables } in processes {
        let variables = variables.map_or("?".into(), |count| count.to_string());
        table.push(
            Style::new(),
            [pid.to_string(), variables, program.unwrap_or("(not answering)".into())],
        );
    }
    Ok(table.render("", None).into())
}
