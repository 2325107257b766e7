//! The subcommands.

mod categories;
mod completions;
mod docs;
mod dump;
mod explain;
mod get;
mod list;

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
            Self::Docs => docs::run(options),
            Self::Completions(arguments) => completions::run(&arguments),
        }
    }
}
