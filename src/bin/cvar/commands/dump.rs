//! `cvar dump`

use cvarkit::{OriginKind, Snapshot};

use crate::options::Options;
use crate::outcome::{Failure, Outcome, Report};
use crate::view::{OnBadSetting, View};

#[derive(clap::Args)]
pub struct Selection {
    /// Only this category, and those nested in it
    #[arg(long, value_name = "CATEGORY")]
    category: Option<String>,
    /// Only variables that some source has set
    #[arg(long)]
    changed: bool,
}

impl Selection {
    pub fn apply(&self, mut snapshot: Snapshot) -> Result<Snapshot, Failure> {
        if let Some(category) = &self.category {
            snapshot = snapshot.in_category(category).map_err(Failure::unusable)?;
        }
        Ok(snapshot.filter(|entry| !self.changed || entry.origin().kind() != OriginKind::Default))
    }
}

pub fn run(selection: &Selection, options: &Options) -> Outcome {
    Report::json(&selection.apply(View::load(options, OnBadSetting::Fail)?.snapshot)?)
}
