//! `cvar diff`

use std::path::PathBuf;

use anstyle::Style;
use cvarkit::__command::{Diff, Difference, Group};
use serde_json::{Value, json};

use crate::options::Options;
use crate::outcome::{Outcome, Report};
use crate::table::Table;
use crate::terminal::{ERROR, HEADING, inert, paint};

/// Files that are named for one value. `--json` names them all.
const MOST_NAMED: usize = 10;

#[derive(clap::Args)]
pub struct Arguments {
    /// Two or more dumps, job scripts, settings files or saved outputs of `env`
    #[arg(required = true, num_args = 2.., value_name = "FILE")]
    dumps: Vec<PathBuf>,
}

impl Arguments {
    fn files_of(&self, group: &Group) -> impl Iterator<Item = String> {
        group.dumps.iter().map(|number| self.dumps[number].display().to_string())
    }

    fn as_json(&self, difference: &Difference) -> Value {
        let group = |group: &Group| {
            let files: Vec<String> = self.files_of(group).collect();
            json!({"value": group.value, "absent": group.value.is_none(), "files": files})
        };
        let groups: Vec<Value> = difference.groups.iter().map(group).collect();
        json!({"name": difference.name, "dangerous": difference.dangerous, "groups": groups})
    }

    fn render(&self, difference: &Difference) -> String {
        let mut table = Table::default();
        for group in &difference.groups {
            let count = group.dumps.len();
            let files = if count * 2 > self.dumps.len() {
                format!("the other {count} dumps")
            } else {
                let more = (count > MOST_NAMED).then(|| format!("and {} more", count - MOST_NAMED));
                self.files_of(group).take(MOST_NAMED).chain(more).collect::<Vec<_>>().join(", ")
            };
            table.push(
                Style::new(),
                [group.value.as_ref().map_or("(absent)".into(), Value::to_string), files],
            );
        }
        let danger = difference
            .dangerous
            .then(|| format!("  {} ranks must agree on it", paint(ERROR, "dangerous:")));
        format!(
            "{}{}\n{}",
            paint(HEADING, inert(&difference.name)),
            danger.unwrap_or_default(),
            table.render("  ", None)
        )
    }
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let mut diff = Diff::default();
    arguments.dumps.iter().try_for_each(|path| diff.add(path))?;
    crate::terminal::warnings(&diff.warnings);
    let differences = diff.differences();
    let report = if options.json {
        let rows = Value::from_iter(differences.iter().map(|one| arguments.as_json(one)));
        Report::json(&json!({"differences": rows}))?
    } else {
        differences.iter().map(|difference| arguments.render(difference)).collect::<String>().into()
    };
    Ok(report.bad_if(!differences.is_empty()))
}
