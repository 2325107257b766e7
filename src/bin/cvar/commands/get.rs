//! `cvar get`

use cvarkit::__command::{hide_in_value, text_of_value};

use crate::options::Options;
use crate::outcome::{Outcome, Report};
use crate::terminal;
use crate::view::{OnBadSetting, View};

#[derive(clap::Args)]
pub struct Arguments {
    /// Any spelling of the variable's name, in any letter case
    name: String,
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let view = View::load(options, OnBadSetting::Fail)?;
    let entry = view.entry(&arguments.name)?;
    let (spec, value) = (entry.spec(), entry.value());
    if options.json {
        return Report::json(&*hide_in_value(spec, value));
    }
    Ok(terminal::exact_line(&text_of_value(spec, value)).into())
}
