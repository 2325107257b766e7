//! `cvar docs`

use crate::options::Options;
use crate::outcome::Outcome;
use crate::view::{OnBadSetting, View};

pub fn run(library: &super::dump::OneLibrary, options: &Options) -> Outcome {
    let snapshot = View::load(options, OnBadSetting::CarryOn)?.snapshot();
    Ok(snapshot.filter(|entry| library.has(entry)).to_markdown().into())
}
