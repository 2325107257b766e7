//! A variable of every type, and registries to put them in.

use std::fmt;
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use cvarkit::{Builder, Choice, CustomType, Error, Mask, Piecewise, Registry, Size};
use tempfile::NamedTempFile;

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Eager = 1,
    ZeroCopy = 5,
}
cvarkit::cvar_enum!(Mode);

#[derive(Debug, PartialEq)]
pub struct Grid(pub u16, pub u16);

impl FromStr for Grid {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sides =
            text.split_once('x').and_then(|(x, y)| Some(Self(x.parse().ok()?, y.parse().ok()?)));
        sides.ok_or_else(|| format!("{text} is not WxH"))
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.0, self.1)
    }
}

impl CustomType for Grid {
    const NAME: &'static str = "grid";
}

cvarkit::cvars! {
    /// One of each.
    pub struct Every in T, category "OUTER/INNER" {
        /// A switch.
        ///
        /// Its description has two paragraphs.
        flag: bool = false;
        tiny: i8 = -1;
        threads: u32 = 8, range 1..=16, alternate "WORKERS", env "OMP_NUM_THREADS", old_name "T_NTHREADS";
        signed: i64 = 0;
        unsigned: u64 = 0, scope AllEq, verbosity TunerBasic;
        size: Size = 4096, unit "bytes";
        float: f64 = 0.5;
        share: f64 = 0.5, above 0.0, range ..1.0, suffixes [("%", 0.01)];
        text: String = "abc";
        path: PathBuf = "~/cache";
        mode: Mode = Mode::Eager, synonyms [("zc", "zero_copy")];
        choice: Choice = "ring", choices ["tree", "ring"];
        range: RangeInclusive<i64> = 0..=0;
        list: Vec<String> = ["a"], separator ';';
        mask: Mask = "NET", choices ["NET", "GPU", "ENV"];
        grid: Grid = Grid(1, 1);
        cost: Piecewise = "0:0:0";
        maybe_flag: Option<bool> = None;
        maybe_wide: Option<u64> = None, env "OMP_NUM_THREADS";
        maybe_float: Option<f64> = Some(1.0);
        maybe_text: Option<String> = None;
        maybe_mode: Option<Mode> = None;
        maybe_mask: Option<Mask> = None, choices ["A", "B"];
        even: u32 = 2, validate |n| if n % 2 == 0 { Ok(()) } else { Err(format!("{n} is odd")) };
        pin: u32 = 1234, range 1000..=9999, secret;
        fixed: u32 = 1, scope Constant;
        startup: u32 = 1, scope Readonly;
        low: u32 = 0, at_most "T_HIGH";
        high: u32 = 10;
    }
}

pub fn builder(env: &[(&str, &str)]) -> Builder {
    Registry::builder().env([("HOME", "/home/u")]).env(env.iter().copied())
}

pub fn try_every(builder: Builder) -> Result<(Registry, Every), Error> {
    let registry = builder.build()?;
    Every::register(&registry).map(|every| (registry, every))
}

pub fn every(env: &[(&str, &str)]) -> (Registry, Every) {
    try_every(builder(env)).unwrap()
}

pub fn file(content: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(content.as_ref()).unwrap();
    file
}

pub fn json_of(registry: &Registry, name: &str) -> serde_json::Value {
    serde_json::to_value(registry.find(name).unwrap().get()).unwrap()
}

#[track_caller]
pub fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "{word:?} is missing from: {message}");
    }
}

/// Settings for property tests: quick, and the same on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

/// Runs `work` on a thread of its own, so that a hang fails the test.
pub fn without_hanging<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> R {
    let (sender, result) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(work()));
    result.recv_timeout(std::time::Duration::from_secs(60)).expect("it hung or panicked")
}
