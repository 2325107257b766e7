//! Reading and drawing the tables of `tune measure`, which needs no MPI.

use rstest::rstest;

use crate::run::{Ran, desk};

const STORED: &str = include_str!("../data/release-2/measured.json");

fn plot(tables: &str) -> Ran {
    desk(&[]).with_file("t.json", tables).cvar("tune plot --tables t.json")
}

#[test]
fn stored_tables_are_drawn_however_they_were_saved() {
    let clean = plot(STORED).exits(0).prints(&["MPICH 4.0.2", "alltoall, 2 ranks", ">pairwise<"]);
    assert_eq!(plot(&format!("\u{feff}{}", STORED.replace('\n', "\r\n"))).stdout, clean.stdout);
}

#[test]
fn a_files_text_stays_text() {
    plot(&STORED.replace("pairwise", "<b>&")).exits(0).prints(&[">&#60;b&#62;&#38;<"]);
}

#[rstest]
#[case("[1, 256]", "[256, 1]", "least size")]
#[case("1.4}]", "1.4},]", "trailing comma")]
#[case(", \"release\": \"4.0.2\"", "", "missing field `release`")]
#[case("alltoall", "scan", "only allreduce")]
#[case("\"format\": 1", "\"format\": 2", "upgrade")]
fn bad_tables_are_refused(#[case] good: &str, #[case] bad: &str, #[case] complaint: &str) {
    plot(&STORED.replace(good, bad)).exits(2).complains(&["t.json", complaint]);
}
