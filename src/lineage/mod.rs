//! Traces columns through the models' SQL down to source tables, and reports the joins, keys and
//! dates that it finds there, each with its evidence.

mod found;

pub use found::*;
