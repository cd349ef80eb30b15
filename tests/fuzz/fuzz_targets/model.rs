//! Fuzzes the opening and running of a model file.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    kernlet_fuzz::parsers::model(file);
});
