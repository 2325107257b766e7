//! `--mpi LIBRARY`: the variables that an installed MPI reports through MPI_T.
//!
//! MPI_T tells neither defaults nor sources, so the library is listed twice: without the
//! environment's settings, and with them.

mod abi;
mod child;
mod probe;
mod rows;

use std::collections::HashMap;
use std::ffi::OsStr;

use cvarkit::{Kind, Registry, Snapshot, Spec};
use serde_json::json;

pub use child::answer_parent;

use crate::mpich;
use crate::outcome::Failure;
use probe::Listing;

const OPEN_MPI_PREFIX: &str = "OMPI_MCA_";

pub struct Installed {
    pub snapshot: Snapshot,
    /// What the reader must know about the library's account of itself.
    pub notes: Vec<String>,
    /// Whether it is an MPICH whose table of bools and enums is not known.
    pub lacks_table: bool,
}

/// What MPI_T leaves out of MPICH's variables, from the table of its release if we have it.
fn table_for(listing: &Listing) -> Result<Vec<Spec>, Failure> {
    let release = listing.version.split(' ').find_map(|word| mpich::releases().find(word).ok());
    let specs = release
        .filter(|_| listing.version.starts_with("MPICH"))
        .into_iter()
        .flat_map(|release| mpich::releases().specs_of(release));
    Ok(Registry::new().declare_all(specs)?.iter().map(|variable| variable.spec().clone()).collect())
}

pub fn load(library: &OsStr, with_settings: bool) -> Result<Installed, Failure> {
    let defaults = child::list(library, false).map_err(Failure::unusable)?;
    let blame_settings = |why| {
        Failure::bad(vec![format!(
            "{why} with this environment, but not without it; `cvar check` tells why"
        )])
    };
    let current =
        with_settings.then(|| child::list(library, true).map_err(blame_settings)).transpose()?;
    let current = current.as_ref().unwrap_or(&defaults);

    let is_mpich = defaults.version.contains("MPICH");
    let table = table_for(&defaults)?;
    let known: HashMap<&str, &Spec> = table.iter().map(|spec| (spec.name(), spec)).collect();
    let default_of: HashMap<&str, _> =
        defaults.variables.iter().map(|variable| (variable.name.as_str(), variable)).collect();
    let rows = current.variables.iter().map(|variable| {
        let name = variable.name.as_str();
        rows::row(
            variable,
            default_of.get(name).unwrap_or(&variable),
            known.get(name).copied(),
            with_settings,
        )
    });
    let categories = current
        .categories
        .iter()
        .map(|(name, description)| json!({"name": name, "description": description}));
    let dump = json!({"format": 1, "cvars": rows.collect::<Vec<_>>(), "categories": categories.collect::<Vec<_>>()});
    let snapshot: Snapshot = dump
        .to_string()
        .parse()
        .map_err(|error| Failure::unusable(format!("{}: {error}", library.display())))?;

    let mut notes = Vec::new();
    if is_mpich {
        let labels = if table.is_empty() {
            "no table of this release is known, so they stay numbers"
        } else {
            "their labels come from this release's table"
        };
        notes.push(format!("{} reports its strings' defaults in place of their values, and its enums and bools as bare numbers; {labels}", current.version));
        let strings = snapshot
            .entries()
            .iter()
            .map(|entry| entry.spec())
            .filter(|spec| with_settings && spec.kind() == Kind::String);
        let set = strings.filter_map(|spec| rows::winning_name(spec.env_names()));
        notes.extend(set.map(|name| {
            format!("{name} is set, and MPICH uses that value though it does not report it")
        }));
    }
    Ok(Installed { snapshot, notes, lacks_table: is_mpich && table.is_empty() })
}
