//! `cvar run`

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::options::Options;
use crate::outcome::{Failure, Outcome};

#[derive(clap::Args)]
pub struct Arguments {
    /// The program and its arguments. SimGrid's --cfg arguments are added at the end
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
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
    let error = command.exec();
    Err(Failure::unusable(format!("cannot run {}: {error}", program.display())))
}
