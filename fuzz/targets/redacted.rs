#![no_main]

use sealgrade_fuzz::redacted::TARGET;

libfuzzer_sys::fuzz_target!(init: TARGET.lay_out(), |input: &[u8]| TARGET.run(input));
