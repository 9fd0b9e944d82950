//! `select o.id from orders o where ...` becomes an outline: one select, with one input and one item.
//!
//! `parse` gives a syntax tree, and `lower` reduces it to an `outline`. `node` does both for one node.

pub mod catalog;
pub mod date_bounds;
pub mod functions;
pub mod grammar;
pub mod lower;
mod mentions;
pub mod node;
pub mod outline;
pub mod parse;
mod repair;
pub mod sample_shape;
mod unrendered;
