//! `cvar run`

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use cvarkit::__command::{Attachment, OnMismatch};

use crate::options::{Options, one_of};
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// Work inside an unmodified MPI program: compare its ranks at the start, and serve --pid
    #[arg(long)]
    attach: bool,
    /// Write what the job really ran with, for `cvar diff`
    #[arg(long, value_name = "FILE", requires = "attach")]
    record: Option<PathBuf>,
    /// Choose algorithms call by call, from the tables of `cvar tune measure`
    #[arg(long, value_name = "FILE", requires = "attach")]
    tables: Option<PathBuf>,
    /// Allow `cvar set` to change the job's algorithms while it runs
    #[arg(long, requires = "attach")]
    retune: bool,
    /// What to do if ranks differ in a way that can hang or corrupt the job [default: stop]
    #[arg(long, value_name = "ACTION", requires = "attach", value_parser = one_of::<OnMismatch>())]
    on_mismatch: Option<OnMismatch>,
    /// The program and its arguments. SimGrid's --cfg arguments are added at the end
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments, options: &Options) -> Outcome {
    let launch = super::env::plan(options, false)?;
    let program = &arguments.command[0];
    let mut command = Command::new(program);
    command.args(&arguments.command[1..]).args(&launch.arguments);
    for (name, text) in &launch.environment {
        match text {
            Some(text) => command.env(name, text),
            None => command.env_remove(name),
        };
    }
    if arguments.attach {
        let Arguments { record, tables, retune, on_mismatch, .. } = arguments;
        let attachment = Attachment { record, tables, retune, on_mismatch };
        command.envs(attachment.environment().map_err(Failure::unusable)?);
    }
    let error = command.exec();
    Err(Failure::unusable(format!("cannot run {}: {error}", program.display())))
}
