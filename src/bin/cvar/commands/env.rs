//! `cvar env`

use cvarkit::__command::Launch;
use serde_json::json;

use crate::options::Options;
use crate::outcome::{Failure, Outcome, Report};
use crate::sources::{Loaded, Mpich};
use crate::terminal;

/// SimGrid reads no environment, so its arguments wait here for a command line to expand them.
const SIMGRID_ARGUMENTS: &str = "CVAR_SIMGRID_ARGS";

pub fn plan(options: &Options, is_printed: bool) -> Result<Launch, Failure> {
    let registry = Loaded::new(options, Mpich::AnyRelease)?.strictly()?;
    Launch::plan(&registry, options.catalog.is_empty(), is_printed).map_err(Failure::bad)
}

pub fn run(options: &Options) -> Outcome {
    let launch = plan(options, true)?;
    if options.json {
        return Report::json(
            &json!({"environment": launch.environment, "arguments": launch.arguments}),
        );
    }

    let arguments = (!launch.arguments.is_empty())
        .then(|| (SIMGRID_ARGUMENTS.into(), Some(launch.arguments.join(" "))));
    let line = |(name, text): (String, Option<String>)| {
        let line = match text {
            Some(text) => format!(
                "export {name}={}",
                shlex::try_quote(&text).map_err(|e| Failure::bad(vec![format!("{name}: {e}")]))?
            ),
            None => format!("unset {name}"),
        };
        Ok(terminal::exact_line(&line))
    };
    launch
        .environment
        .into_iter()
        .chain(arguments)
        .map(line)
        .collect::<Result<String, Failure>>()
        .map(Report::from)
}
