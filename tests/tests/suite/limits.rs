//! Limits on size, and streaming.
