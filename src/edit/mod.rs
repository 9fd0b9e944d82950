//! Compares the project as it is with what it should be, and prints or writes the difference.
//!
//! `sync` and `remove` make a [`Changeset`]. `diff` prints one, and `apply` writes one.

mod aftermath;
pub mod apply;
mod changeset;
pub mod diff;
mod generated;
mod remove;
mod settings;
pub mod splice;
mod state;
mod sync;

pub use changeset::{Changeset, HandEdits};
pub use remove::unswitched;
