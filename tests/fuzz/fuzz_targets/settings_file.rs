#![no_main]

use cvarkit_fuzz::{assert_dump_reads_back, builder, file, registry};

libfuzzer_sys::fuzz_target!(|content: &[u8]| {
    registry(builder().file(file(content).path())).inspect(assert_dump_reads_back);
});
