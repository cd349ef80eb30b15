//! Background subtraction.
