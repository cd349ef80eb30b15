//! EM against brute force, and on data that breaks mixtures.
