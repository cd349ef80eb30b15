//! Flash plans, images and probes.
