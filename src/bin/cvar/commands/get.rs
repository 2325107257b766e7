//! `cvar get`

use cvarkit::__command::REDACTED;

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
    if options.json {
        return Report::json(entry.value());
    }
    let text = if entry.spec().is_secret() {
        REDACTED.into()
    } else {
        entry.spec().to_text(entry.value())
    };
    Ok(terminal::exact_line(&text).into())
}
