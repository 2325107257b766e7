#![no_main]

use cvarkit_fuzz::{assert_dump_reads_back, builder, registry};

libfuzzer_sys::fuzz_target!(|argument: &str| {
    let registry = registry(builder().cfg(argument)).unwrap();
    assert!(registry.unclaimed().len() <= argument.len());
    assert_dump_reads_back(&registry);
});
