//! Support vector regression against its optimality conditions.
