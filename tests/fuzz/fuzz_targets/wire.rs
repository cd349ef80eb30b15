//! Fuzzes a board through its wire protocol.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    kernlet_fuzz::parsers::wire(input);
});
