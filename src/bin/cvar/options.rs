//! The options that commands share.
//!
//! They may stand before the command or after it. Clap's own global options keep only one side's
//! values, which would drop a `--config` in silence, so the two sides are joined here.

use std::ffi::OsString;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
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
    /// Go by this release of a library, such as mpich=4.2. May be repeated
    #[arg(long = "release", id = "release", value_name = "LIBRARY=VERSION", value_parser = release)]
    pub releases: Vec<(String, String)>,
    /// Short for --release mpich=VERSION [env: CVAR_MPICH]
    #[arg(long, value_name = "VERSION")]
    mpich: Option<String>,
    /// Go by the libraries that are installed on this machine
    #[arg(long)]
    pub installed: bool,
    /// Use the variables that this installed MPI library reports, such as libmpich.so.12
    #[arg(long, value_name = "LIBRARY")]
    pub mpi: Option<OsString>,
    /// Use the variables of this running process
    #[arg(long, value_name = "PID")]
    pub pid: Option<u32>,
    /// With --pid: use the child registry that has this name, or the number #N
    #[arg(long, value_name = "NAME")]
    pub child: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Stands in for the process's environment.
    #[arg(skip)]
    pub environment: Option<Vec<(OsString, OsString)>>,
}

fn release(text: &str) -> Result<(String, String), &'static str> {
    let (library, version) =
        text.split_once('=').ok_or("write LIBRARY=VERSION, as in mpich=4.2")?;
    Ok((library.into(), version.into()))
}

/// Parses an argument as one of an enum's labels, and lists those in the help.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|label| label.parse::<T>())
}

/// Whether a shared option makes sense for a command.
fn applies(option: &str, command: &str) -> bool {
    match (option, command) {
        ("child", _) => applies("pid", command),
        (_, "cvar") => true,
        (_, "completions" | "probe-mpi") | ("json", "docs" | "run" | "plot") => false,
        (_, "measure" | "verify" | "verify-rank") | ("mpi", "tune") => {
            matches!(option, "mpi" | "json")
        }
        (_, "tune" | "pick" | "plot" | "lint") => {
            matches!(option, "config" | "cfg" | "mpich" | "release" | "json")
        }
        (_, "diff" | "ps" | "rules") => option == "json",
        (_, "set" | "reset" | "watch") => matches!(option, "pid" | "json"),
        ("pid", "check" | "env" | "run") | ("pid" | "mpi", "agree") => false,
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
    /// Also adds them to the subcommands that are wanted.
    pub fn add_to(command: clap::Command, is_wanted: &impl Fn(&str) -> bool) -> clap::Command {
        let name = command.get_name().to_owned();
        let hide_if_idle = |argument: clap::Arg| {
            let is_idle = !applies(argument.get_id().as_str(), &name);
            argument.hide(is_idle)
        };
        command.args(arguments().into_iter().map(hide_if_idle)).mut_subcommands(|inner| {
            if is_wanted(inner.get_name()) { Self::add_to(inner, is_wanted) } else { inner }
        })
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
        options.check_combination(command)?;
        let by_environment = std::env::var("CVAR_MPICH").ok().filter(|version| !version.is_empty());
        let weakest = by_environment.filter(|_| !options.chooses_mpich() && options.mpi.is_none());
        options
            .releases
            .extend(options.mpich.take().or(weakest).map(|version| ("mpich".into(), version)));
        Ok(options)
    }

    fn chooses_mpich(&self) -> bool {
        self.mpich.is_some()
            || self.releases.iter().any(|(name, _)| name.eq_ignore_ascii_case("mpich"))
    }

    fn check_combination(&self, command: &str) -> Result<(), Failure> {
        let choosers = [
            !self.catalog.is_empty(),
            self.chooses_mpich()
                || self.installed
                || (!self.releases.is_empty() && self.mpi.is_none()),
            self.mpi.is_some(),
            self.pid.is_some(),
        ];
        let has_own_values = self.pid.is_some()
            || (self.mpi.is_some() && !["check", "env", "run"].contains(&command));
        if choosers.into_iter().filter(|is_given| *is_given).count() > 1 {
            Err(Failure::unusable(
                "--catalog, --mpi, --pid, and --mpich, --release or --installed each choose the \
                 variables; pass one",
            ))
        } else if self.child.is_some() && self.pid.is_none() {
            Err(Failure::unusable("--child needs the process, as --pid"))
        } else if has_own_values && !(self.config.is_empty() && self.cfg.is_empty()) {
            Err(Failure::unusable(
                "--config and --cfg do not reach the process of --pid or the library of --mpi",
            ))
        } else {
            Ok(())
        }
    }

    fn extend(&mut self, later: Self) {
        self.config.extend(later.config);
        self.cfg.extend(later.cfg);
        self.catalog.extend(later.catalog);
        self.releases.extend(later.releases);
        self.mpich = later.mpich.or(self.mpich.take());
        self.mpi = later.mpi.or(self.mpi.take());
        self.pid = later.pid.or(self.pid);
        self.child = later.child.or(self.child.take());
        self.json |= later.json;
        self.installed |= later.installed;
    }
}
