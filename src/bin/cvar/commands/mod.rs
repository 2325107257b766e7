//! The subcommands.

mod categories;
mod check;
mod completions;
mod diff;
mod docs;
mod dump;
mod env;
mod explain;
mod get;
mod list;
mod run;

use crate::options::Options;
use crate::outcome::Outcome;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List variables with their values
    List(list::Arguments),
    /// List the categories
    Categories,
    /// Print a variable's bare value
    Get(get::Arguments),
    /// Show a variable's legal values and names, and which setting won
    Explain(explain::Arguments),
    /// Print variables and their values as JSON
    Dump(dump::Selection),
    /// Find settings that would be ignored, misread or fatal, before the job is queued
    Check(check::Arguments),
    /// Show what differs among dumps, such as one from each rank
    Diff(diff::Arguments),
    /// Print the settings as shell lines, spelled as the original libraries read them
    Env,
    /// Start a program with the settings, spelled as the original libraries read them
    Run(run::Arguments),
    /// Print a reference of the variables in Markdown
    Docs,
    /// Print a script that makes a shell complete commands and variables' names
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(self, options: &Options) -> Outcome {
        match self {
            Self::List(arguments) => list::run(&arguments, options),
            Self::Categories => categories::run(options),
            Self::Get(arguments) => get::run(&arguments, options),
            Self::Explain(arguments) => explain::run(&arguments, options),
            Self::Dump(selection) => dump::run(&selection, options),
            Self::Check(arguments) => check::run(&arguments, options),
            Self::Diff(arguments) => diff::run(&arguments, options),
            Self::Env => env::run(options),
            Self::Run(arguments) => run::run(&arguments, options),
            Self::Docs => docs::run(options),
            Self::Completions(arguments) => completions::run(&arguments),
        }
    }
}
