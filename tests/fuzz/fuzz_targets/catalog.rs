#![no_main]

use cvarkit::Snapshot;
use cvarkit_fuzz::{assert_dump_reads_back, builder};

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(catalog) = json.parse::<Snapshot>() else { return };
    assert!(!catalog.to_markdown().contains(['<', '>']));
    let registry = builder().build().unwrap();
    match registry.declare_catalog(&catalog) {
        Ok(()) => assert_dump_reads_back(&registry),
        Err(_) => assert!(registry.is_empty()),
    }
});
