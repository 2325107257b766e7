//! `cvar tune measure`

use std::io::Write;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use cvarkit::__command::{Measured, MpiCollective, measure};

use crate::options::Options;
use crate::outcome::{Failure, Outcome, Report, print};
use crate::terminal;

const BAR: usize = 40;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only this collective. May be repeated
    #[arg(long, ignore_case = true, value_parser = collective())]
    collective: Vec<MpiCollective>,
}

fn collective() -> impl TypedValueParser<Value = MpiCollective> {
    let labels = MpiCollective::MEASURED.map(|collective| collective.to_string());
    PossibleValuesParser::new(labels).try_map(|label| label.parse::<MpiCollective>())
}

/// A launcher hides whether there is a terminal, so the bar is always drawn, but only when it
/// grows.
#[derive(Default)]
struct Bar(Option<usize>);

impl Bar {
    fn draw(&mut self, part: f64, collective: MpiCollective) {
        let filled = (part * BAR as f64) as usize;
        if self.0.replace(filled) != Some(filled) {
            let (bar, name) = ("#".repeat(filled), collective.to_string());
            let line = format!("\r[{bar:<BAR$}] {:3.0}% {name:<9}", part * 100.0);
            // There is nowhere to report a failure to write here.
            let _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    fn end_line(&mut self) {
        if self.0.take().is_some() {
            let _ = writeln!(std::io::stderr());
        }
    }
}

pub fn run(arguments: &Arguments, options: &Options) -> Outcome {
    let library = options.mpi.as_ref().ok_or_else(|| {
        Failure::unusable("name the library, as in: mpiexec -n 2 cvar tune measure --mpi libmpi.so")
    })?;
    let is_wanted = |one: &_| arguments.collective.is_empty() || arguments.collective.contains(one);
    let collectives = Vec::from_iter(MpiCollective::MEASURED.into_iter().filter(is_wanted));
    let (mut bar, mut printed) = (Bar::default(), Ok(true));
    let mut tell = |news: Measured<'_>| match news {
        Measured::Progress(part, collective) => bar.draw(part, collective),
        Measured::Note(note) => {
            bar.end_line();
            terminal::notes(&[note]);
        }
        Measured::Done(outcome) => {
            bar.end_line();
            match outcome {
                Ok(tables) => printed = Report::json(tables).and_then(|report| print(&report.text)),
                Err(why) => terminal::errors(&[why]),
            }
        }
    };
    let has_tables = measure(library, &collectives, &mut tell).map_err(Failure::unusable)?;
    printed.map(|_| Report::default().bad_if(!has_tables))
}
