#![no_main]

use std::sync::LazyLock;

use cvarkit::__command::{Checker, releases};

static CHECKER: LazyLock<Checker> = LazyLock::new(|| Checker::for_built_ins(releases(), None));

libfuzzer_sys::fuzz_target!(|script: &[u8]| {
    for name in ["job.sh", "mpich.conf"] {
        for finding in CHECKER.check_text(name, script).unwrap_or_default() {
            assert!(finding.line.is_none_or(|line| line <= script.len() + 1));
            assert!(
                finding.excerpt.is_none_or(|excerpt| excerpt.text.get(excerpt.fault).is_some())
            );
        }
    }
});
