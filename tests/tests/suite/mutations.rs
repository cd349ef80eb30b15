//! Seeded mutations of model files and wire frames.
