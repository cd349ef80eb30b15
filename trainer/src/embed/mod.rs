//! A model in the user's own firmware.
