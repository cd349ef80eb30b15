//! Updates in the field.
