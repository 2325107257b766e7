//! The built-in variables, against the original libraries' facts.

use std::collections::BTreeMap;

use cvarkit::{ErrorKind, Registry, builtin};
use rstest::rstest;
use serde_json::{Value, json};

use crate::fixture::{assert_says, builder, json_of};

const TUNER_VARIABLES: usize = 2;

fn lines(jsonl: &str) -> Vec<Value> {
    jsonl.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn with_built_ins(env: &[(&str, &str)]) -> Registry {
    let registry = builder(env).build().unwrap();
    builtin::register(&registry).unwrap();
    registry
}

fn rows(registry: &Registry) -> BTreeMap<String, Value> {
    let snapshot = registry.snapshot();
    snapshot
        .entries()
        .iter()
        .map(|entry| (entry.spec().name().into(), serde_json::to_value(entry).unwrap()))
        .collect()
}

#[test]
fn all_525_match_the_facts() {
    let (rows, facts) =
        (rows(&with_built_ins(&[])), lines(include_str!("../data/built-ins.jsonl")));
    assert_eq!((rows.len(), facts.len()), (525 + TUNER_VARIABLES, 525));
    for fact in facts {
        let name = fact["name"].as_str().unwrap();
        let row = &rows[name];
        for key in ["category", "type", "choices", "synonyms", "aliases"] {
            assert_eq!(row[key], fact[key], "{name} {key}");
        }
        for key in ["scope", "verbosity", "unit"].into_iter().filter(|key| !fact[key].is_null()) {
            assert_eq!(row[key], fact[key], "{name} {key}");
        }
        if fact["type"] != "range" {
            assert_eq!(
                [&row["min"], &row["max"]].map(Value::as_f64),
                [&fact["min"], &fact["max"]].map(Value::as_f64),
                "{name}"
            );
        }
        assert_eq!(
            &row["default"],
            if fact["default"] == "ALL" { &fact["choices"] } else { &fact["default"] },
            "{name}"
        );
        assert!(row["description"].as_str().unwrap().len() > 20, "{name}");

        let mut env = fact["env"].as_array().cloned().unwrap_or_default();
        if name.starts_with("MPIR_") {
            env.truncate(if name.ends_with("NUM_CLIQUES") { 3 } else { env.len() });
        } else {
            // After the library's own names come the three that every variable of ours has.
            let (family, stem) = name.split_once(['_', '/']).unwrap();
            let (namespace, stem) = match family {
                "SD" => ("ND4J".into(), stem.into()),
                "CUDA" => ("ND4J".into(), name.into()),
                _ => (family.to_uppercase(), stem.to_uppercase().replace('-', "_")),
            };
            let usual =
                ["", "PARAM_", "CVAR_"].map(|infix| json!(format!("{namespace}_{infix}{stem}")));
            env.retain(|name| !usual.contains(name));
            env.extend(usual);
        }
        assert_eq!(row["env"], json!(env), "{name}");
    }
}

#[rstest]
fn mpich_takes_the_same_values(
    #[values(0, 1, 2, 3, 4, 5)] tens: usize,
    #[values(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)] units: usize,
) {
    let case = &lines(include_str!("../data/mpich-3.4.3-cases.jsonl"))[10 * tens + units];
    let env: Vec<_> = case["env"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, text)| (name.as_str(), text.as_str().unwrap()))
        .collect();
    let rows = rows(&with_built_ins(&env));
    assert!(case["expect"].as_object().unwrap().keys().all(|name| rows.contains_key(name)));
    for (name, row) in rows.iter().filter(|(name, _)| name.starts_with("MPIR_")) {
        assert_eq!(&row["value"], case["expect"].get(name).unwrap_or(&row["default"]), "{name}");
    }
}

#[rstest]
#[case("SD_MAX_THREADS", &["OMP_NUM_THREADS", "SD_MAX_THREADS", "ND4J_MAX_THREADS", "ND4J_PARAM_MAX_THREADS", "ND4J_CVAR_MAX_THREADS"])]
#[case("CUDA_PATH", &["CUDA_PATH", "ND4J_CUDA_PATH", "ND4J_PARAM_CUDA_PATH", "ND4J_CVAR_CUDA_PATH"])]
#[case("MSCCLPP_DEBUG", &["MSCCLPP_DEBUG", "MSCCLPP_PARAM_DEBUG", "MSCCLPP_CVAR_DEBUG"])]
#[case("smpi/host-speed", &["SMPI_HOST_SPEED", "SMPI_PARAM_HOST_SPEED", "SMPI_CVAR_HOST_SPEED"])]
fn each_namespace_has_its_three_names(#[case] name: &str, #[case] expected: &[&str]) {
    assert_eq!(
        with_built_ins(&[]).find(name).unwrap().spec().env_names().collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn nd4j_tells_unset_from_set_and_refuses_what_it_would_ignore() {
    let registry = with_built_ins(&[
        ("OMP_NUM_THREADS", "4"),
        ("SD_MAX_THREADS", "6"),
        ("ND4J_DEBUG", "false"),
        ("SD_MAX_DEVICE_BYTES", "8G"),
    ]);
    let core = builtin::Nd4jCore::register(&registry).unwrap();
    assert_eq!((core.max_threads.get(), core.master_threads.get()), (Some(6), Some(4)));
    assert_eq!((core.max_device_bytes.get(), core.max_primary_bytes.get()), (Some(8 << 30), None));
    assert_eq!((core.debug.is_default(), core.verbose.is_default()), (false, true));
    let triton = builtin::Nd4jTriton::register(&registry).unwrap();
    assert_says(triton.build_threads.set(32).unwrap_err(), &["from 1 to 16"]);
    assert!(triton.num_ctas.set(0).is_err());
}

#[test]
fn mscclpp_is_read_only_after_start_up() {
    let registry = with_built_ins(&[
        ("MSCCLPP_LOG_SUBSYS", "^net, conn"),
        ("MSCCLPP_HCA_DEVICES", "mlx5_0,mlx5_0"),
    ]);
    assert_eq!(
        json_of(&registry, "MSCCLPP_LOG_SUBSYS"),
        json!(["ENV", "GPU", "EXEC", "NCCL", "ALGO"])
    );
    assert_eq!(json_of(&registry, "MSCCLPP_HCA_DEVICES"), json!(["mlx5_0", "mlx5_0"]));
    assert_eq!(json_of(&registry, "MSCCLPP_CACHE_DIR"), "/home/u/.cache/mscclpp");
    let refusals = registry
        .variables()
        .filter(|v| v.spec().namespace() == "MSCCLPP")
        .map(|v| v.set(v.get()).unwrap_err().kind());
    assert_eq!(refusals.collect::<Vec<_>>(), [ErrorKind::Readonly; 21]);
}

#[test]
fn the_built_ins_survive_as_a_catalogue() {
    let original = with_built_ins(&[]);
    let copy = builder(&[]).build().unwrap();
    copy.declare_catalog(&serde_json::to_string(&original.snapshot()).unwrap().parse().unwrap())
        .unwrap();
    assert_eq!(rows(&copy), rows(&original));
    assert_eq!(copy.snapshot().categories(), original.snapshot().categories());
}

/// MPI_T's init judges such a setting by one variable alone.
#[test]
fn no_built_in_listens_to_anothers_own_or_legacy_name() {
    let own = |spec: &cvarkit::Spec| {
        [spec.name().to_owned(), spec.name().replace("MPIR_CVAR_", "MPICH_")]
    };
    let taken = Vec::from_iter(builtin::specs().flat_map(|spec| own(&spec)));
    for spec in builtin::specs() {
        let mut others = spec.env_names().filter(|name| !own(&spec).contains(name));
        assert_eq!(others.find(|name| taken.contains(name)), None);
    }
}

/// MPI_T registers one group to find a name, and the rest when a tool asks for more.
#[test]
fn no_groups_place_among_the_categories_depends_on_the_others() {
    let whole = Registry::new();
    builtin::register(&whole).unwrap();
    for spec in builtin::specs() {
        let (alone, is_tied) =
            (Registry::new(), spec.follows().is_some() || spec.legal_values().contains("at most"));
        assert!(alone.declare_all([spec]).is_ok() || is_tied);
        let is_placed_alike = |one: &cvarkit::Category| {
            whole
                .categories()
                .iter()
                .any(|other| (other.name(), other.parent()) == (one.name(), one.parent()))
        };
        assert!(alone.categories().iter().all(is_placed_alike), "{:?}", alone.categories());
    }
}
