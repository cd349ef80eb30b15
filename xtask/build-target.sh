#!/usr/bin/env bash
# Usage: build-target.sh TARGET
# Where rustup cannot download a bare-metal target, builds its core library from rust-src and puts
# it in the toolchain, after which plain `cargo build --target TARGET` works.
set -euo pipefail
target=$1
rustlib=$(rustc --print sysroot)/lib/rustlib
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if [[ ! -d $rustlib/src/rust/library ]] && ! rustup component add rust-src 2>/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Rust's sources are needed: install rust-src, or micromamba so that it can fetch them" >&2
    exit 1
  fi
  echo "About to install: rust-src, from conda-forge" >&2
  micromamba create --yes --quiet --prefix "$work/sources" --channel conda-forge --no-deps \
    "rust-src=$(rustc --version | cut -d' ' -f2)" >/dev/null
  cp -rL "$work/sources/lib/rustlib/src" "$rustlib/"
fi

mkdir -p "$work/crate/src" "$rustlib/$target/lib"
cd "$work/crate"
printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >Cargo.toml
echo '#![no_std]' >src/lib.rs
RUSTC_BOOTSTRAP=1 RUSTFLAGS='-Cembed-bitcode=yes -Zforce-unstable-if-unmarked' CARGO_TARGET_DIR=target \
  cargo build --quiet --release --target "$target" -Zbuild-std=core,alloc -Zbuild-std-features=compiler-builtins-mem
for library in core alloc compiler_builtins; do
  find "target/$target" \( -name "lib$library-*.rlib" -o -name "lib$library-*.rmeta" \) \
    -exec cp {} "$rustlib/$target/lib" \;
done
