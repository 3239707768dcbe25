#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| cowitness_core::fuzzing::response(input));
