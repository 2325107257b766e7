//! `cvar docs`

use crate::options::Options;
use crate::outcome::Outcome;
use crate::view::{OnBadSetting, View};

pub fn run(options: &Options) -> Outcome {
    Ok(View::load(options, OnBadSetting::CarryOn)?.snapshot.to_markdown().into())
}
