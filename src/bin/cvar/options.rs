//! The options that commands share.
//!
//! They may stand before the command or after it. Clap's own global options keep only one side's
//! values, which would drop a `--config` in silence, so the two sides are joined here.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, FromArgMatches};

use crate::outcome::Failure;

#[derive(Args, Clone, Default)]
#[group(skip)]
pub struct Options {
    /// Read settings from a file: KEY=VALUE lines, a JSON object or a dump. May be repeated
    #[arg(long, value_name = "FILE")]
    pub config: Vec<PathBuf>,
    /// Set a variable, over files and the environment. May be repeated
    #[arg(long, value_name = "NAME:VALUE")]
    pub cfg: Vec<String>,
    /// Use the variables that a dump declares, in place of the built-in ones. May be repeated
    #[arg(long, value_name = "FILE")]
    pub catalog: Vec<PathBuf>,
    /// Use the variables of this MPICH release, such as 4.2 [env: CVAR_MPICH]
    #[arg(long, value_name = "RELEASE")]
    pub mpich: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

/// Whether a shared option makes sense for a command.
fn applies(option: &str, command: &str) -> bool {
    match command {
        "completions" => false,
        "docs" | "run" => option != "json",
        "diff" => option == "json",
        _ => true,
    }
}

fn arguments() -> Vec<clap::Arg> {
    let command = Options::augment_args(clap::Command::new("shared"));
    command
        .get_arguments()
        .map(|argument| argument.clone().help_heading("Shared options"))
        .collect()
}

impl Options {
    pub fn add_to(command: clap::Command) -> clap::Command {
        let name = command.get_name().to_owned();
        let hide_if_idle = |argument: clap::Arg| {
            let is_idle = !applies(argument.get_id().as_str(), &name);
            argument.hide(is_idle)
        };
        command.args(arguments().into_iter().map(hide_if_idle)).mut_subcommands(Self::add_to)
    }

    pub fn from_matches(top: &ArgMatches) -> Result<Self, Failure> {
        let levels: Vec<(&str, &ArgMatches)> =
            std::iter::successors(Some(("cvar", top)), |(_, matches)| matches.subcommand())
                .collect();
        let command = levels.last().map_or("cvar", |(name, _)| name);
        let mut options = Self::default();
        for (_, matches) in &levels {
            let is_given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
            let ids = arguments();
            if let Some(idle) = ids
                .iter()
                .map(|a| a.get_id().as_str())
                .filter(is_given)
                .find(|id| !applies(id, command))
            {
                return Err(Failure::unusable(format!("`cvar {command}` has no use for --{idle}")));
            }
            options.extend(Self::from_arg_matches(matches).map_err(Failure::unusable)?);
        }
        if options.mpich.is_some() && !options.catalog.is_empty() {
            return Err(Failure::unusable(
                "--mpich and --catalog both choose the variables; pass one",
            ));
        }
        options.mpich = options
            .mpich
            .or(std::env::var("CVAR_MPICH").ok().filter(|release| !release.is_empty()));
        Ok(options)
    }

    fn extend(&mut self, later: Self) {
        self.config.extend(later.config);
        self.cfg.extend(later.cfg);
        self.catalog.extend(later.catalog);
        self.mpich = later.mpich.or(self.mpich.take());
        self.json |= later.json;
    }
}
