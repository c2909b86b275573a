//! The libFuzzer entry point. `tests/fuzz/run` builds and starts it.

#![no_main]

mod parsers;

libfuzzer_sys::fuzz_target!(|input: &str| {
    parsers::check_input(input);
});
