//! SimGrid's flags. Expected values were observed in SimGrid 3.32.

use cvarkit::builtin::{self, Smpi, SmpiCollective};
use cvarkit::{Builder, Error, Piecewise, Registry};
use rstest::rstest;

use crate::fixture::{assert_says, builder, file};

fn smpi(builder: Builder) -> Result<Smpi, Error> {
    Smpi::register(&builder.build()?)
}

#[test]
fn all_15_old_names_work_from_every_source() {
    let old_names = |spec: &cvarkit::Spec| {
        spec.old_names().map(|old| (old.to_owned(), spec.clone())).collect::<Vec<_>>()
    };
    let pairs: Vec<_> = builtin::specs().flat_map(|spec| old_names(&spec)).collect();
    assert_eq!(pairs.len(), 15);
    for (old, spec) in pairs {
        let text = spec.choices().first().map_or("1", |choice| choice.label());
        let settings = file(format!("{old}={text}"));
        let in_env = old.to_uppercase().replace(['/', '-'], "_");
        let sources = [
            builder(&[]).cfg(format!("{old}:{text}")),
            builder(&[]).file(settings.path()),
            builder(&[(&in_env, text)]),
        ];
        for (registry, is_env) in
            sources.map(|source| source.build().unwrap()).into_iter().zip([false, false, true])
        {
            builtin::register(&registry).unwrap();
            assert!(!registry.find(spec.name()).unwrap().is_default(), "{old}");
            let warnings = registry.warnings();
            let is_current = is_env && spec.env_names().any(|name| name == in_env);
            let suggestions: Vec<_> =
                warnings.iter().map(|warning| warning.suggestion().unwrap()).collect();
            assert_eq!(suggestions, vec![spec.name(); usize::from(!is_current)], "{old}");
        }
    }
}

#[rstest]
#[case("2Gf", Some(2e9))]
#[case("1gigaflops", Some(1e9))]
#[case("5218505859.375f", Some(5_218_505_859.375))]
#[case("0", None)]
#[case("-1Gf", None)]
#[case("1Gflops", None)]
fn the_host_speed_is_above_zero_and_takes_units(#[case] text: &str, #[case] expected: Option<f64>) {
    let smpi = smpi(builder(&[]).cfg(format!("smpi/host-speed:{text}")));
    assert_eq!(smpi.ok().map(|smpi| smpi.host_speed.get()), expected);
}

#[test]
fn a_negative_cpu_threshold_is_infinite() {
    assert_eq!(
        smpi(builder(&[]).cfg("smpi/cpu-threshold:-1")).unwrap().cpu_threshold.get(),
        f64::INFINITY
    );
}

#[test]
fn the_two_thresholds_are_judged_together_after_all_sources() {
    let (small, detached) = ("smpi/async-small-thresh:70000", "smpi/send-is-detached-thresh:70000");
    assert_says(
        smpi(builder(&[]).cfg(small)).unwrap_err(),
        &["smpi/async-small-thresh = 70000", "smpi/send-is-detached-thresh = 65536"],
    );
    assert!(smpi(builder(&[]).cfg(small).cfg(detached)).is_ok());
    assert!(smpi(builder(&[]).cfg(detached).cfg(small)).is_ok());
    // The model checker overwrites the user's value just before this check.
    assert!(
        smpi(builder(&[]).cfg(small).cfg(detached).pin("smpi/send-is-detached-thresh", "0"))
            .is_err()
    );
}

#[test]
fn a_collective_without_its_own_algorithm_follows_the_selector() {
    let registry: Registry =
        builder(&[]).cfg("smpi/coll-selector:mpich,smpi/bcast:ntsl").build().unwrap();
    let collective = SmpiCollective::register(&registry).unwrap();
    assert_eq!(collective.allreduce.get().unwrap(), "mpich");
    collective.coll_selector.set("ompi").unwrap();
    assert_eq!(collective.allreduce.get().unwrap(), "ompi");
    assert_eq!(collective.bcast.get().unwrap(), "NTSL");
}

#[rstest]
#[case(0, 1.0)]
#[case(10, 1.1)]
#[case(100, 2.0)]
#[case(101, 5.0)]
#[case(1000, 5.0)]
#[case(1001, 10.001)]
fn a_piecewise_cost_uses_the_section_strictly_below(#[case] size: u64, #[case] cost: f64) {
    let smpi = smpi(builder(&[]).cfg("smpi/os:1000:9:0.001;0:1:0.01;100:5:0")).unwrap();
    assert!((smpi.os.get().evaluate(size) - cost).abs() < 1e-12);
}

#[rstest]
fn a_malformed_piecewise_cost_is_refused(
    #[values("0", "0::1", "1e3:1:0", "0:x:0", "0:1:0;0:2:0", ";")] text: &str,
) {
    assert!(text.parse::<Piecewise>().is_err());
}

#[rstest]
#[case("location,factor\n\"a.c:1:a.c:9\",2.5\n b.c:1:b.c:2 ,4,note\na.c:1:a.c:9,7\n")]
#[case("a.c:1:a.c:9,2.5\nb.c:1:b.c:2,4")]
#[case(",factor,location\n,2.5,a.c:1:a.c:9\n,4,b.c:1:b.c:2")]
#[case(
    "\u{feff}Timings, run 2\r\n\r\nLocation;Factor\r\na.c:1:a.c:9;2.5\r\n\r\nb.c:1:b.c:2;4\r\n;\r\n"
)]
fn the_adjustment_file_is_loaded_and_can_be_queried(#[case] csv: &str) {
    let csv = file(csv);
    let shadowed = builder(&[("SMPI_COMP_ADJUSTMENT_FILE", "/not/opened")]);
    let smpi =
        smpi(shadowed.cfg(format!("smpi/comp-adjustment-file:{}", csv.path().display()))).unwrap();
    let table = smpi.comp_adjustment_file.get().unwrap();
    assert_eq!(
        ["a.c:1:a.c:9", "b.c:1:b.c:2", "location"].map(|place| table.factor(place)),
        [Some(2.5), Some(4.0), None]
    );
}

#[rstest]
#[case("location,factor\n\na.c:1:a.c:9,1000x\n", "line 3")]
#[case("a.c:1:a.c:9,1000x\n", "line 1")]
#[case("location,factor\na.c:1:a.c:9\n", "line 2")]
#[case("location,factor\na.c:1:a.c:9,0\n", "above 0")]
#[case("location,factor\na.c:1:a.c:9,2,5\n", "decimal point")]
fn a_bad_adjustment_file_is_refused_when_it_is_set(#[case] csv: &str, #[case] why: &str) {
    let variable = smpi(builder(&[])).unwrap().comp_adjustment_file;
    assert_says(variable.set(file(csv).path().to_str().unwrap()).unwrap_err(), &[why]);
    assert_says(variable.set("/no/such.csv").unwrap_err(), &["/no/such.csv", "No such file"]);
    assert!(variable.get().is_none());
}
