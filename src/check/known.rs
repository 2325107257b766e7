//! The variables that a check knows.

use std::sync::OnceLock;

use super::typos::Typos;
use crate::error::{ErrorKind, Problem};
use crate::libraries::{Definition, LIBRARIES, Library, Table};
use crate::{Snapshot, Spec, builtin, suggest};

/// How the settings of runtimes begin that we have no variables of. They count as not judged.
#[rustfmt::skip]
const OTHER_FAMILIES: [&str; 25] = [
    "CCL_", "CUBLAS_", "CUDA_", "FI_", "GLOO_", "GOMP_", "HCOLL_", "HIP_", "HSA_", "I_MPI_", "KMP_",
    "MV2_", "NCCL_", "NVSHMEM_", "NVTE_", "OFI_NCCL_", "OMP_", "PMIX_MCA_", "PRTE_MCA_", "PYTORCH_",
    "RCCL_", "TORCH_", "TRITON_", "UCC_", "UCX_",
];

/// The variables of one library, or of programs that are built on cvarkit.
pub struct Catalogue {
    pub library: Option<&'static dyn Library>,
    /// The bit of the one release to judge by. Without it, any will do.
    pub chosen: Option<u64>,
    table: OnceLock<Table>,
    typos: OnceLock<Typos>,
}

fn begins_with(name: &str, prefix: &str) -> bool {
    name.get(..prefix.len()).is_some_and(|head| head.eq_ignore_ascii_case(prefix))
}

impl Catalogue {
    fn new(library: Option<&'static dyn Library>, table: Option<Table>) -> Self {
        let table = table.map(OnceLock::from).unwrap_or_default();
        Self { library, chosen: None, table, typos: OnceLock::new() }
    }

    fn of_specs(specs: impl Iterator<Item = Spec>) -> Self {
        Self::new(None, Some(Table::new(Vec::new(), specs.map(Definition::new))))
    }

    pub fn table(&self) -> &Table {
        self.table.get_or_init(|| self.library.map(Library::load).unwrap_or_default())
    }

    fn typos(&self) -> &Typos {
        let specs = || self.table().definitions.iter().map(|definition| &definition.spec);
        self.typos.get_or_init(|| Typos::new(specs(), self.library.map_or(&[], Library::prefixes)))
    }

    pub fn title(&self) -> &'static str {
        self.library.map_or("cvarkit", Library::title)
    }

    /// The releases to judge by.
    pub fn releases(&self) -> u64 {
        self.chosen.unwrap_or_else(|| self.table().all_releases())
    }

    /// Names some releases, such as `MPICH 4.0.2 to 5.0.1`.
    pub fn in_words(&self, releases: u64) -> String {
        format!("{} {}", self.title(), self.table().in_words(releases))
    }

    /// Whether `name` begins like the names of its variables.
    pub fn is_in_family(&self, name: &str) -> bool {
        match self.library {
            Some(library) => library.prefixes().iter().any(|prefix| begins_with(name, prefix)),
            None => self.typos().is_in_family(name),
        }
    }

    fn prefixes(&self) -> impl Iterator<Item = &&'static str> {
        let library = self.library.into_iter();
        library.flat_map(|library| library.prefixes().iter().chain(library.other_prefixes()))
    }

    /// Whether its table is worth loading to look for this name.
    pub fn may_have(&self, name: &str) -> bool {
        self.table.get().is_some() || self.prefixes().any(|prefix| begins_with(name, prefix))
    }

    /// The name that `typed`, which no variable has, is almost certainly meant to be.
    pub fn near_miss(&self, typed: &str) -> Option<&str> {
        let is_near_its_start = |prefix: &&str| {
            let heads = (prefix.len() - 1..=prefix.len() + 1).filter_map(|end| typed.get(..end));
            suggest::nearest(prefix, heads, 1).is_some()
        };
        let is_worth_loading = self.may_have(typed) || self.prefixes().any(is_near_its_start);
        is_worth_loading.then(|| self.typos().near_miss(typed))?
    }
}

pub struct Known {
    pub catalogues: Vec<Catalogue>,
    /// The user's own, which stand in for all the others.
    pub own: Vec<Snapshot>,
    /// What `~` stands for.
    pub home: Option<String>,
}

impl Known {
    pub fn built_in() -> Self {
        let libraries = LIBRARIES.iter().map(|library| Catalogue::new(Some(*library), None));
        let catalogues = libraries.chain([Catalogue::of_specs(builtin::RegionTuner::specs())]);
        let home = std::env::var("HOME").ok().filter(|home| !home.is_empty());
        Self { catalogues: catalogues.collect(), own: Vec::new(), home }
    }

    /// `specs` are the variables of all the user's catalogues so far.
    pub fn add_own(&mut self, catalog: Snapshot, specs: impl Iterator<Item = Spec>) {
        self.own.push(catalog);
        self.catalogues = vec![Catalogue::of_specs(specs)];
    }

    fn of_library(&mut self, name: &str) -> Option<&mut Catalogue> {
        let is_called = |library: &dyn Library| library.name().eq_ignore_ascii_case(name);
        self.catalogues.iter_mut().find(|catalogue| catalogue.library.is_some_and(is_called))
    }

    pub fn choose_release(&mut self, library: &str, version: &str) -> Result<(), Problem> {
        let unknown = |why: String| Problem::new(ErrorKind::UnknownName, why);
        let catalogue = self.of_library(library.trim()).ok_or_else(|| {
            let names = LIBRARIES.map(Library::name).join(", ");
            unknown(format!("no library is called {library:?}; write one of {names}"))
        })?;
        let (title, table) = (catalogue.title(), catalogue.table());
        let chosen = table.find_release(version).ok_or_else(|| match &table.releases[..] {
            [] => {
                unknown(format!("only one release of {title} is known, so leave its release out"))
            }
            all => unknown(format!(
                "{title} {version:?} is not known; write one of {}",
                all.join(", ")
            )),
        })?;
        catalogue.chosen = Some(chosen);
        Ok(())
    }

    /// Takes an installed copy's account of itself in place of ours.
    #[cfg(feature = "cli")]
    pub fn install(&mut self, library: &'static dyn Library, table: Table) {
        if let Some(catalogue) = self.of_library(library.name()) {
            *catalogue = Catalogue::new(Some(library), Some(table));
        }
    }

    /// Whether `name` begins like some runtime's settings.
    pub fn is_in_any_family(&self, name: &str) -> bool {
        let of_libraries = LIBRARIES.iter().flat_map(|library| library.prefixes());
        OTHER_FAMILIES.iter().chain(of_libraries).any(|family| name.starts_with(family))
            || self.catalogues.iter().any(|catalogue| catalogue.is_in_family(name))
    }

    /// The variables that have this name, in any letter case and release.
    pub fn specs_called(&self, name: &str) -> impl Iterator<Item = &Spec> {
        let tables = self.catalogues.iter().filter(|one| one.may_have(name)).map(Catalogue::table);
        tables.flat_map(|table| {
            table.names_like(name).iter().map(|name| &table.definitions[name.definition].spec)
        })
    }
}
