//! Asks the warehouse, through the user's own dbt: about the sources, and about the built samples.

pub mod dbt;
pub mod inspect;
pub mod verify;
