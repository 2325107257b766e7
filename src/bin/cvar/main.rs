//! The `cvar` command: arguments and printing. Each subcommand has a file in `commands/`.

mod commands;
mod job;
mod options;
mod outcome;
mod remote;
mod table;
mod terminal;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use commands::Command;
use options::Options;
use outcome::Outcome;

/// Shows what a job will run with, and why.
#[derive(Parser)]
#[command(name = "cvar", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS: &str = "\
Exit status:
  0  fine
  1  a bad setting, a finding, a difference or a refused write
  2  wrong usage or an unreadable file";

fn definition() -> clap::Command {
    Options::add_to(Cli::command(), &|_| true)
}

fn run() -> Outcome {
    // Every rank of a job may start through this, so it prepares only the commands that are named.
    let is_named = |name: &str| std::env::args_os().any(|argument| argument == name);
    let matches = Options::add_to(Cli::command(), &is_named).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    cli.command.run(&Options::from_matches(&matches)?)
}

fn main() -> ExitCode {
    outcome::conclude(run())
}
