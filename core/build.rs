//! Tells the trainer where these sources are, so that it can carry them.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=dir={}", std::env::var("CARGO_MANIFEST_DIR").expect("set by cargo"));
}
