//! `cvar set` and `cvar reset`

use cvarkit::__command::{Assignment, Request};
use cvarkit::Entry;

use crate::options::Options;
use crate::outcome::{Outcome, Report};
use crate::remote;
use crate::terminal::{inert, shown};

#[derive(clap::Args)]
pub struct Force {
    /// Change a variable on which all ranks must agree, though only this process is changed
    #[arg(long)]
    force: bool,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The assignments, which take effect together or not at all
    #[arg(value_name = "NAME=VALUE", required_unless_present = "unset", value_parser = assignment)]
    assignments: Vec<(String, String)>,
    /// Also unset this optional variable. May be repeated
    #[arg(long, value_name = "NAME")]
    unset: Vec<String>,
    #[command(flatten)]
    force: Force,
}

#[derive(clap::Args)]
pub struct ResetArguments {
    /// The variables, which return to their start-up values together or not at all
    #[arg(value_name = "NAME", required = true)]
    name: Vec<String>,
    #[command(flatten)]
    force: Force,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, text)| (name.into(), text.into())).ok_or("write NAME=VALUE")
}

fn write(request: &Request, options: &Options) -> Outcome {
    let (_, written) = remote::ask(options, request)?;
    let line = |entry: &Entry| {
        format!("{} = {}\n", entry.spec().name(), inert(&shown(entry.spec(), entry.value())))
    };
    if options.json {
        Report::json(&written)
    } else {
        Ok(written.entries().iter().map(line).collect::<String>().into())
    }
}

pub fn run(arguments: Arguments, options: &Options) -> Outcome {
    let set =
        arguments.assignments.into_iter().map(|(name, text)| Assignment { name, text: Some(text) });
    let unset = arguments.unset.into_iter().map(|name| Assignment { name, text: None });
    write(
        &Request::Write {
            set: set.chain(unset).collect(),
            reset: Vec::new(),
            force: arguments.force.force,
        },
        options,
    )
}

pub fn reset(arguments: ResetArguments, options: &Options) -> Outcome {
    write(
        &Request::Write { set: Vec::new(), reset: arguments.name, force: arguments.force.force },
        options,
    )
}
