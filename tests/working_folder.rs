//! A program that changes its folder. That is for the whole process, so this test has its own.

#![cfg(feature = "builtin")]

use std::{env, fs};

use cvarkit::Registry;
use cvarkit::builtin::{RegionTuner, Smpi};

#[test]
fn relative_paths_keep_meaning_what_they_did_at_start_up() {
    let [first, second] = [("tree", 2), ("ring", 3)].map(|(algorithm, factor)| {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
        write("s.conf", format!("smpi/comp-adjustment-file=a.csv\nsmpi/host-speed={factor}"));
        write("t.csv", format!("allreduce,0,9,{algorithm},ll,-1,-1,-1"));
        write("a.csv", format!("location,factor\na.c:1:a.c:2,{factor}"));
        folder
    });
    env::set_current_dir(&first).unwrap();
    let builder = Registry::builder().env([("CVARKIT_TUNER_TABLES", "t.csv")]).file("s.conf");
    let registry = builder.build().unwrap();
    let smpi = Smpi::register(&registry).unwrap();
    smpi.comp_adjustment_file.freeze();

    env::set_current_dir(&second).unwrap();
    let tuner = RegionTuner::register(&registry).unwrap();
    let before = registry.snapshot();
    registry.reload().unwrap();
    assert_eq!(registry.snapshot(), before);
    assert!(tuner.tables.get().unwrap().to_string().contains("tree"));
    assert_eq!(smpi.comp_adjustment_file.get().unwrap().factor("a.c:1:a.c:2"), Some(2.0));
}
