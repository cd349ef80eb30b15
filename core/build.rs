//! Describes the processor, and tells the trainer where these sources are, so that it can carry them.

fn main() {
    let variable = |name| std::env::var(name).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=dir={}", variable("CARGO_MANIFEST_DIR"));
    println!("cargo::rustc-check-cfg=cfg(dsp, soft_float)");
    // Stable Rust does not show the `dsp` feature, which every Armv7E-M processor has.
    if variable("TARGET").starts_with("thumbv7em") {
        println!("cargo::rustc-cfg=dsp");
    }
    if variable("CARGO_CFG_TARGET_OS") == "none" && variable("CARGO_CFG_TARGET_ABI") != "eabihf" {
        println!("cargo::rustc-cfg=soft_float");
    }
}
