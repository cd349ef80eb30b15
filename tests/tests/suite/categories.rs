//! Text inputs.
