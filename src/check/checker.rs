//! The way from files to a report.

use std::fmt;
use std::path::{Path, PathBuf};

use super::assignment::Event;
use super::known::Known;
use super::readers::{self, Document};
use super::rules::{self, Silenced};
use super::{Report, Rule};
use crate::{Error, Registry, Snapshot};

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

    /// Knows the variables of this and of earlier catalogues, in place of the libraries'.
    ///
    /// # Errors
    /// As [`Registry::declare_catalog`].
    pub fn catalog(mut self, catalog: Snapshot) -> Result<Self, Error> {
        self.own_variables.declare_catalog(&catalog)?;
        let specs = self.own_variables.specs().cloned();
        self.known.add_own(catalog, specs);
        Ok(self)
    }

    /// Reports nothing by the [rule](Rule) that has this code.
    ///
    /// # Errors
    /// If no rule has it.
    pub fn ignore(mut self, code: &str) -> Result<Self, Error> {
        self.ignored.push(Rule::find(code)?.code());
        Ok(self)
    }

    /// Judges a job script or a settings file.
    ///
    /// # Errors
    /// If it cannot be read, or is past a limit.
    pub fn check_file(&self, path: impl AsRef<Path>) -> Result<Report, Error> {
        self.check_document(&Document::read(path.as_ref())?)
    }

    /// Judges `content` as if it were the file `name`.
    ///
    /// # Errors
    /// If it is not text, or is past a limit.
    pub fn check_text(&self, name: &str, content: &[u8]) -> Result<Report, Error> {
        self.check_document(&Document::new(name.into(), content.into())?)
    }

    /// Judges this process's environment.
    pub fn check_environment(&self) -> Report {
        self.report(&readers::environment(), &[])
    }

    fn check_document(&self, document: &Document) -> Result<Report, Error> {
        let events = readers::read(document, self.known.home.as_deref())?;
        Ok(self.report(&events, std::slice::from_ref(document)))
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
        Ok(self.report(&readers::sources(&documents, with_environment, cfg)?, &documents))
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
    pub fn catalog_warnings(&self) -> Vec<crate::Problem> {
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
