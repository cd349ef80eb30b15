//! Exported C and Rust.
