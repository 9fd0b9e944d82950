//! Measures the built samples.
