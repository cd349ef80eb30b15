//! Two slots of flash, and safe updates between them.
