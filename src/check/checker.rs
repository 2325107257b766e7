//! The way from files to a report.

use std::fmt;
use std::path::{Path, PathBuf};

use super::assignment::Event;
use super::known::{Known, library_of};
use super::readers::{self, Context, Document, Role};
use super::rules::{self, Silenced};
use super::{Report, Rule};
use crate::libraries::{Found, LIBRARIES, Library};
use crate::{Error, ErrorKind, Problem, Registry, Snapshot, Spec};

/// Judges job scripts, settings files and the environment.
#[must_use = "a checker does nothing until it is given something to check"]
pub struct Checker {
    pub(crate) known: Known,
    ignored: Vec<&'static str>,
    /// Holds the variables of the user's catalogues, to see that they go together.
    own_variables: Registry,
}

impl Checker {
    /// Knows the libraries that cvarkit ships facts of, in any of their releases.
    pub fn new() -> Self {
        Self { known: Known::built_in(), ignored: Vec::new(), own_variables: Registry::new() }
    }

    /// Judges a library's settings by one release, as in `release("mpich", "4.2")`.
    ///
    /// # Errors
    /// If the library or the release is not known.
    pub fn release(mut self, library: &str, version: &str) -> Result<Self, Error> {
        self.known.choose_release(library, version)?;
        Ok(self)
    }

    /// Knows the variables of this and of earlier catalogues, in place of the libraries'. One
    /// that `cvar dump --installed` saved stands for that machine's libraries instead.
    ///
    /// # Errors
    /// As [`Registry::declare_catalog`].
    pub fn catalog(mut self, catalog: Snapshot) -> Result<Self, Error> {
        let rows = catalog.entries().iter().map(|entry| entry.spec());
        let rows = rows.filter(|spec| library_of(spec).is_some());
        if let Some(installed) = &catalog.installed {
            for (library, version) in installed {
                let is_told = |spec: &&Spec| {
                    spec.facts().library == library
                        && library_of(spec).is_some_and(|library| library.is_partial)
                };
                let told = rows.clone().filter(is_told).cloned().collect();
                // A release that we do not know was judged like any on that machine too.
                let _ = self.known.go_by(library, version, told);
            }
            return Ok(self);
        }
        let (rows, warnings) = (rows.cloned().collect(), catalog.warnings.clone());
        let mut own = catalog.filter(|entry| library_of(entry.spec()).is_none());
        own.warnings = warnings;
        let has_unknown_reader = |spec: &&Spec| !spec.facts().reader.is_empty();
        for spec in own.entries.iter().map(|entry| entry.spec()).filter(has_unknown_reader) {
            let why = format!("{}: its reader {:?} is not known", spec.name(), spec.facts().reader);
            own.warnings.push(Problem::new(ErrorKind::Doubtful, why));
        }
        self.own_variables.declare_catalog(&own)?;
        let specs = self.own_variables.specs().cloned();
        self.known.add_own(own, specs, rows);
        Ok(self)
    }

    /// Goes by the libraries of this machine, which programs such as `ucx_info` are run to find.
    /// Also tells what was found, and what could not be.
    #[doc(hidden)]
    pub fn installed(mut self) -> (Self, Vec<String>) {
        let answers = std::thread::scope(|scope| {
            let ask = |library: &'static dyn Library| scope.spawn(move || library.ask_machine());
            LIBRARIES.map(ask).map(|asking| asking.join().unwrap_or(Ok(None)))
        });
        let (mut found, mut notes) = (Vec::new(), Vec::new());
        self.known.installed = Some(Default::default());
        for (library, answer) in LIBRARIES.iter().zip(answers) {
            let used = answer.transpose().map(|answer| {
                let Found { version, mut specs } = answer?;
                found.push(format!("{} {version}", library.title()));
                library.as_tabled().inspect(|tabled| tabled.add_own_facts(&mut specs));
                self.known
                    .go_by(library.name(), &version, specs)
                    .map_err(|_| format!("its release {version} is not known"))
            });
            if let Some(Err(why)) = used {
                notes.push(format!("{} is judged as without --installed: {why}", library.title()));
            }
        }
        let found = if found.is_empty() { "no library".into() } else { found.join(", ") };
        notes.insert(0, format!("found {found}"));
        (self, notes)
    }

    /// Reports nothing by the [rule](Rule) that has this code.
    ///
    /// # Errors
    /// If no rule has it.
    pub fn ignore(mut self, code: &str) -> Result<Self, Error> {
        self.ignored.push(Rule::find(code)?.code());
        Ok(self)
    }

    /// Judges a job script with the files that it sources, a settings file, YAML, Python, a
    /// Dockerfile or an Apptainer definition.
    ///
    /// # Errors
    /// If it cannot be read, or is past a limit.
    pub fn check_file(&self, path: impl AsRef<Path>) -> Result<Report, Error> {
        self.check_named(Document::read(path.as_ref())?, Some(Path::new("/")))
    }

    /// Judges `content` as if it were the file `name`, and reads no file that it sources.
    ///
    /// # Errors
    /// If it is not text, or is past a limit.
    pub fn check_text(&self, name: &str, content: &[u8]) -> Result<Report, Error> {
        self.check_named(Document::new(name.into(), content.into())?, None)
    }

    /// Judges this process's environment, and the files that NCCL would read in it.
    pub fn check_environment(&self) -> Report {
        self.with_library_files(readers::environment(), Vec::new())
    }

    fn with_library_files(&self, mut events: Vec<Event>, mut documents: Vec<Document>) -> Report {
        for (document, more) in readers::in_effect(&self.known, &|name| std::env::var(name).ok()) {
            documents.push(document);
            events.extend(more);
        }
        self.report(&events, &documents)
    }

    fn check_named(&self, document: Document, root: Option<&Path>) -> Result<Report, Error> {
        self.check_document(document, Role::Named, root).map(Option::unwrap_or_default)
    }

    /// `None` if it is of no kind that we read. Files that it sources are read within `root`.
    pub(super) fn check_document(
        &self,
        document: Document,
        role: Role,
        root: Option<&Path>,
    ) -> Result<Option<Report>, Error> {
        let mut context = Context::new(&self.known, role, root);
        let events = readers::read(&document, &mut context).transpose()?;
        context.sourced.push(document);
        context.sourced.sort_by(|a, b| a.file.name.cmp(&b.file.name));
        context.sourced.dedup_by(|a, b| a.file.name == b.file.name);
        Ok(events.map(|events| self.report(&events, &context.sourced)))
    }

    /// Judges the sources of one launch together: settings files, the environment, and `--cfg`.
    #[doc(hidden)]
    pub fn check_sources(
        &self,
        files: &[PathBuf],
        with_environment: bool,
        cfg: &[String],
    ) -> Result<Report, Error> {
        let documents = files.iter().map(|path| Document::read(path));
        let documents = documents.collect::<Result<Vec<_>, _>>()?;
        let events = readers::sources(&self.known, &documents, with_environment, cfg)?;
        Ok(match with_environment {
            true => self.with_library_files(events, documents),
            false => self.report(&events, &documents),
        })
    }

    fn report(&self, events: &[Event], documents: &[Document]) -> Report {
        let mut report = Report::default();
        let (silenced, remarks) = Silenced::in_comments(documents);
        let (mut findings, judged) = rules::apply(&self.known, events, &remarks);
        findings
            .retain(|finding| !self.ignored.contains(&finding.rule) && !silenced.covers(finding));
        findings.sort_by(|a, b| {
            (&a.file, a.line, b.severity, &a.name).cmp(&(&b.file, b.line, a.severity, &b.name))
        });
        findings.dedup_by(|a, b| {
            (&a.file, a.line, &a.name, &a.message) == (&b.file, b.line, &b.name, &b.message)
        });
        judged.iter().filter(|one| one.is_setting).for_each(|one| report.summary.count(one));
        (report.findings, report.summary.files) = (findings, documents.len());
        report
    }

    /// What the user's catalogues say in vain.
    #[doc(hidden)]
    pub fn catalog_warnings(&self) -> Vec<Problem> {
        self.own_variables.warnings()
    }
}

impl Default for Checker {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Checker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checker").field("ignored", &self.ignored).finish_non_exhaustive()
    }
}
