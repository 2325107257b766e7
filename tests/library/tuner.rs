//! The region tuner. Expected answers are those of aws-ofi-nccl.

use cvarkit::builtin::RegionTuner;
use cvarkit::tuner::{Algorithm, Collective, Platform, Polygon, Protocol, Tables, Tuner};
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;
use serde_json::json;
use strum::VariantArray;

use crate::fixture::{assert_says, builder, file, seeded};

const RULES: &str = "# size bands\nallreduce,0,65536,tree,ll,2,-1,-1\n\nallreduce,0,1073741824,ring,simple,-1,2,16,-1,-1\n";

fn words(tuner: &Tuner, collective: Collective, bytes: u64) -> String {
    tuner
        .pick(collective.of(bytes), |_, _| true)
        .map_or("none,none".into(), |pick| format!("{},{}", pick.algorithm, pick.protocol))
}

fn table(regions: serde_json::Value) -> String {
    json!({"format": 1, "tables": [{"collective": "allreduce", "regions": regions}]}).to_string()
}

fn settings(env: &[(&str, &str)]) -> (cvarkit::Registry, RegionTuner) {
    let registry = builder(env).build().unwrap();
    RegionTuner::register(&registry).map(|settings| (registry, settings)).unwrap()
}

#[test]
fn all_609_reference_answers_hold() {
    let rows: Vec<Vec<&str>> = include_str!("../data/region-cases.csv")
        .lines()
        .skip(1)
        .map(|line| line.split(',').collect())
        .collect();
    assert_eq!(rows.len(), 609);
    for row in rows {
        let [ranks, nodes, bytes] = [1, 2, 4].map(|column| row[column].parse().unwrap());
        let tuner = Tuner::new(Some(row[0].parse().unwrap()), None, ranks, nodes);
        assert_eq!(words(&tuner, row[3].parse().unwrap(), bytes), row[5..].join(","), "{row:?}");
    }
}

#[test]
fn edges_extend_as_the_references_do() {
    let cases: Vec<[[f64; 2]; 3]> = include_str!("../data/region-extensions.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(cases.len() > 30);
    for [from, through, expected] in cases {
        let extended = Polygon::extend(from, through);
        assert!((0..2).all(|axis| (extended[axis] - expected[axis]).abs() <= 1e-9 * expected[axis] + 1e-6), "{extended:?} {expected:?}");
    }
}

#[test]
fn edges_and_vertices_are_inside_and_straight_in_log_space() {
    let triangle = Polygon::new(vec![[16.0, 16.0], [4096.0, 16.0], [4096.0, 4096.0]]).unwrap();
    let inside = [(16, 16), (256, 256), (100, 16), (4096, 99), (255, 256), (4097, 99), (100, 15)]
        .map(|(bytes, ranks)| triangle.contains(bytes, ranks));
    assert_eq!(inside, [true, true, true, true, false, false, false]);
}

fn assert_same_as_walk(
    tables: &Tables,
    tuner: &Tuner,
    platform: Option<Platform>,
    shape: (u64, u64),
    bytes: u64,
    ruled_out: u32,
) {
    let is_available = |algorithm: Algorithm, protocol: Protocol| {
        ruled_out >> (3 * algorithm as u32 + protocol as u32) & 1 == 0
    };
    for collective in Collective::VARIANTS {
        let near_thresholds = tuner
            .thresholds(*collective)
            .flat_map(|last| [last.wrapping_sub(1), last, last.wrapping_add(1)]);
        for call in near_thresholds.chain([bytes]).map(|bytes| collective.of(bytes)) {
            let picked = tuner.pick(call, is_available).map(|pick| (pick.algorithm, pick.protocol));
            assert_eq!(
                picked,
                tables.walk(platform, shape.0, shape.1, call, is_available),
                "{call:?}"
            );
        }
    }
}

/// Small and large alike, with many powers of two, since that is where vertices lie.
fn magnitudes(bits: u32) -> impl Strategy<Value = u64> {
    (0..=bits, any::<u64>(), any::<bool>()).prop_map(|(bits, low, is_round)| {
        (1 << bits) + if is_round { 0 } else { low % (1 << bits) }
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn thresholds_agree_with_the_walk_on_the_shipped_tables(
        platform in select(Platform::VARIANTS), each in select(&[1u64, 2, 8][..]), nodes in magnitudes(20),
        bytes in magnitudes(40), ruled_out in prop_oneof![Just(0), any::<u32>()],
    ) {
        let tuner = Tuner::new(Some(platform), None, each * nodes, nodes);
        assert_same_as_walk(Tables::shipped(), &tuner, Some(platform), (each * nodes, nodes), bytes, ruled_out);
    }

    #[test]
    fn thresholds_agree_with_the_walk_on_any_polygons(
        polygons in prop::collection::vec(prop::collection::vec((magnitudes(42), magnitudes(6)), 3..=20), 1..4),
        ranks in magnitudes(6), bytes in magnitudes(42),
    ) {
        let region = |(vertices, protocol)| json!({"algorithm": "ring", "protocol": protocol, "vertices": vertices});
        let tables: Tables = table(polygons.iter().zip(["ll", "ll128", "simple"]).map(region).collect()).parse().unwrap();
        assert_same_as_walk(&tables, &Tuner::new(None, Some(&tables), ranks, 3), None, (ranks, 3), bytes, 0);
        prop_assert_eq!(tables.to_string().parse::<Tables>().unwrap(), tables);
    }
}

#[rstest]
#[case(Collective::Allgather, 1, 8 << 16, Some(1))]
#[case(Collective::Allgather, 1, (8 << 16) + 1, Some(2))]
#[case(Collective::Allgather, 1, (8 << 17) + 1, None)]
#[case(Collective::Allreduce, 8, (4 << 20) - 1, None)]
// With S = 4.8: 4 MiB ends at 18000 for all three counts, and 8 MiB at 36000 for 16 and 24.
#[case(Collective::Allreduce, 8, 4 << 20, Some(32))]
#[case(Collective::Allreduce, 8, 8 << 20, Some(16))]
fn p6_b200_alone_sets_channels(
    #[case] collective: Collective,
    #[case] each: u64,
    #[case] bytes: u64,
    #[case] channels: Option<u16>,
) {
    let pick = |platform| {
        Tuner::new(Some(platform), None, 8 * each, 8).pick(collective.of(bytes), |_, _| true)
    };
    assert_eq!(pick(Platform::P6B200).unwrap().channels, channels);
    assert_eq!(pick(Platform::P6B300).and_then(|pick| pick.channels), None);
}

#[test]
fn p5en_chunks_change_where_the_references_do() {
    let rows = include_str!("../data/chunk-sizes.csv").lines().skip(1);
    let mut below = None;
    for row in rows.map(|line| line.split(',').collect::<Vec<_>>()) {
        let collective: Collective = row[0].parse().unwrap();
        let [nodes, first, expected] = [1, 2, 3].map(|column| row[column].parse::<u64>().unwrap());
        let (algorithm, protocol) = match collective {
            Collective::Allreduce => (Algorithm::Tree, Protocol::Ll128),
            _ => (Algorithm::Pat, Protocol::Simple),
        };
        let chunk = |ranks, bytes| {
            let tuner = Tuner::new(Some(Platform::P5en), None, ranks, nodes);
            tuner.chunk_size(collective.of(bytes), algorithm, protocol)
        };
        assert_eq!(
            (chunk(nodes, first), chunk(8 * nodes, first)),
            (Some(expected), None),
            "{row:?}"
        );
        assert!(first == 0 || chunk(nodes, first - 1) == below, "{row:?}");
        below = Some(expected);
    }
    assert_eq!(below, Some(512 << 10));
}

#[test]
fn a_row_for_an_operation_without_tables_is_skipped_with_a_warning() {
    let rules = file(format!("alltoall,0,9,ring,simple,-1,-1,-1\n{RULES}"));
    let (registry, all) = settings(&[("CVARKIT_TUNER_TABLES", rules.path().to_str().unwrap())]);
    let tuner = Tuner::new(None, all.tables.get().as_deref(), 8, 2);
    assert_eq!(words(&tuner, Collective::Allreduce, 5), "tree,ll");
    assert_says(&registry.warnings()[0], &[":1:", "alltoall"]);
}

#[rstest]
#[case(RULES.into())]
#[case(format!("collective,min_bytes,max_bytes,algorithm,protocol,channels,ranks,nodes\n{}", RULES.replace("2,16,-1,-1", "16,2")))]
#[case(format!("# collective,min_bytes,max_bytes,algorithm,protocol,channels,ranks,nodes\n{}", RULES.replace("2,16,-1,-1", "16,2")))]
#[case("Ranks;Nodes;Note;Algo;Proto;Channels;Min Bytes;Max Bytes;Collective\n-1;-1;a;tree;ll;2;0;64K;allreduce\n16;2;;ring;simple;-1;0;1G;allreduce".into())]
#[case(format!("\u{feff}My rules\r\ncollective;min;max\r\n{}", RULES.replace(',', " ; ").replace('\n', "\r\n")))]
#[case(RULES.to_uppercase().replace("65536", "\"64K\""))]
fn csv_rules_match_by_size_and_shape_and_count_by_content(#[case] rules: String) {
    let (clean, saved) = (file(RULES), file(rules));
    let [(first, _), (second, settings)] = [&clean, &saved]
        .map(|file| settings(&[("CVARKIT_TUNER_TABLES", file.path().to_str().unwrap())]));
    assert_eq!(first.snapshot().fingerprint(), second.snapshot().fingerprint());
    let tuner = |ranks, nodes| Tuner::new(None, settings.tables.get().as_deref(), ranks, nodes);
    let answers = [(16, 2, 65536), (16, 2, 65537), (8, 2, 65537)]
        .map(|(ranks, nodes, bytes)| words(&tuner(ranks, nodes), Collective::Allreduce, bytes));
    assert_eq!(answers, ["tree,ll", "ring,simple", "none,none"]);
}

#[test]
fn a_dump_carries_the_tables_themselves() {
    let rules = file(RULES);
    let (registry, original) = settings(&[
        ("CVARKIT_TUNER_TABLES", rules.path().to_str().unwrap()),
        ("CVARKIT_TUNER_PLATFORM", "p5e.48xlarge"),
    ]);
    let dump = file(serde_json::to_string(&registry.snapshot()).unwrap());
    drop(rules);
    let replayed = RegionTuner::register(&builder(&[]).file(dump.path()).build().unwrap()).unwrap();
    assert_eq!(
        (replayed.tables.get(), replayed.platform.get()),
        (original.tables.get(), Some(Platform::P5P5e))
    );
}

#[rstest]
#[case(table(json!([{"algorithm": "ring", "protocol": "ll", "vertices": vec![[1, 1]; 21]}])), "table 1, region 1: it has 21 vertices")]
#[case(table(json!([{"algorithm": "ring", "protocol": "ll", "vertices": [[1, 1], [-5, 1], [1, 9]]}])), "region 1: vertex 2 is at -5 bytes")]
#[case(table(json!([{"algorithm": "rnig", "protocol": "ll", "bytes": [0, 1]}])), "\"rnig\" is not one of tree, ring")]
#[case(table(json!([{"algorithm": "ring", "protocol": "ll", "bytes": [0, 1], "chanels": 2}])), "`chanels`")]
#[case(r#"{"format": 2}"#.into(), "has format 2")]
#[case("# a\n\nallreduce,-1,5,ring,ll,-1,-1,-1".into(), ":3: the size \"-1\" is a negative size")]
#[case("allreduce,9,5,ring,ll,-1,-1,-1".into(), ":1: its sizes run backwards")]
#[case("alreduce,0,5,ring,ll,-1,-1,-1".into(), ":1: the collective \"alreduce\"")]
#[case("allreduce,0,5,ring,ll".into(), ":1: it has 5 fields")]
#[case("collective,max,min\nallreduce,0,5,ring,ll,-1,-1,-1".into(), ":1: the header has its columns in another order")]
#[case("just a note".into(), "has no rule")]
fn a_malformed_table_is_refused_with_its_place_and_the_old_one_stays(
    #[case] content: String,
    #[case] why: &str,
) {
    let (old, bad) = (file(RULES), file(content));
    let (_, settings) = settings(&[("CVARKIT_TUNER_TABLES", old.path().to_str().unwrap())]);
    let before = settings.tables.get();
    assert_says(settings.tables.set_text(bad.path().to_str().unwrap()).unwrap_err(), &[why]);
    assert_eq!(settings.tables.get(), before);
}
