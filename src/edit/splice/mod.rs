//! Puts one entry into a user's YAML file, or takes it out, and leaves every other byte alone.
//!
//! YAML has many ways to write the same thing, so each edit is one of several candidates: the
//! first is taken after which the file parses to the same values, apart from our entry.

mod candidates;
mod document;
mod spot;
mod undo;

pub use document::Document;
pub(crate) use document::Placement;
pub use spot::Spot;
