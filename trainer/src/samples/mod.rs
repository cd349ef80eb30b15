//! Simulated tables to try kernlet on. None of it is measured data.

pub mod components;
pub mod crops;
pub mod field;
pub mod mid;
