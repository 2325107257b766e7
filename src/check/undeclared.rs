//! Settings of known runtimes that no variable takes. Dumps and comparisons carry them as text, so
//! that ranks which differ in one do not seem to agree.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::known::is_of_a_runtime;
use super::verdict::text_of;
use crate::source::Setting;
use crate::spec::is_env_name;
use crate::value::Type;
use crate::{Entry, Kind, Spec, limits};

/// Words of names that hold a device, an address, a place or a folder of the rank's own.
#[rustfmt::skip]
const PER_RANK: [&str; 26] = [
    "ADDR", "AFFINITY", "CPUSET", "DEV", "DEVICE", "DEVICES", "DIR", "DIRECTORY", "FD", "FILE",
    "HCA", "HOME", "HOST", "HOSTID", "HOSTNAME", "ID", "IFACE", "IFNAME", "INTERFACE", "NIC",
    "NODE", "PATH", "PID", "RANK", "SUBSET", "URI",
];
/// What launchers tell each rank.
#[rustfmt::skip]
const OF_LAUNCHERS: [&str; 10] = [
    "I_MPI_HYDRA_", "I_MPI_INFO_", "I_MPI_PIN_", "OMPI_MCA_cpu_type", "OMPI_MCA_ess",
    "OMPI_MCA_initial_", "OMPI_MCA_orte_", "OMPI_MCA_pmix", "PMIX_MCA_", "PRTE_MCA_",
];
const SECRET: [&str; 10] =
    ["AUTH", "CERT", "CRED", "CRYPT", "KEY", "PASS", "PSK", "SECRET", "TOKEN", "COOKIE"];

/// Whether a setting that nobody has declared a secret seems to hold one.
pub fn looks_secret(name: &str, text: &str) -> bool {
    // An InfiniBand partition's key is no secret.
    let names_one = |name: &str| {
        let name = name.to_ascii_uppercase().replace("PKEY", "");
        SECRET.iter().any(|word| name.contains(word))
    };
    // Some settings are lists of others.
    let inner_names = text.rsplit_once('=').map_or("", |(names, _)| names);
    names_one(name) || names_one(inner_names) || (text.contains("://") && text.contains('@'))
}

pub fn is_carried(name: &str, text: &str) -> bool {
    is_of_a_runtime(name)
        && is_env_name(name)
        && name.len() <= limits::NAME_BYTES
        && text.len() <= limits::VALUE_BYTES
        && !looks_secret(name, text)
        && !name.to_ascii_uppercase().rsplit('_').take(2).any(|word| PER_RANK.contains(&word))
        && !OF_LAUNCHERS.iter().any(|prefix| name.starts_with(prefix))
}

/// `settings` are weakest first.
pub fn entries(settings: &[Setting]) -> impl Iterator<Item = Entry> {
    let strongest: BTreeMap<&str, &Setting> =
        settings.iter().map(|one| (one.name(), one)).collect();
    strongest.into_iter().filter_map(|(name, setting)| {
        let is_whole = setting.swallowed_names().next().is_none();
        let text = text_of(&setting.input).filter(|text| is_whole && is_carried(name, text))?;
        let mut spec = Spec::of_env_name(name, Type::new(Kind::String));
        spec.category_path = "UNDECLARED".into();
        spec.description = "No variable has this name. This is the text that it was set to.".into();
        spec.facts_mut().undeclared = true;
        let (origin, overridden) = (setting.origin.clone(), Vec::new());
        Some(Entry { spec: Arc::new(spec), value: text.into(), origin, overridden, frozen: false })
    })
}
