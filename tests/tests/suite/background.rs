//! Background subtraction, on the PC and on the boards.
