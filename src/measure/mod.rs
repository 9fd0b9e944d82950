//! Asks the warehouse, through the user's own dbt: about the sources, and about the built samples.

pub(crate) mod dbt;
pub(crate) mod inspect;
pub(crate) mod verify;
