//! Writing firmware and models to a chip.
