//! `from lines l join orders o on l.order_id = o.id` becomes a join from `lines` to its parent `orders`.
//!
//! 1. `find` goes through the selects. In each, `meetings` takes the comparisons between two inputs,
//!    and `candidates` makes a link of each or leaves it to `untraced`.
//! 2. `prune` drops the links that only filter, and `bridges` adds those that a split key hides.
//! 3. `direct` merges the links of the whole project, and decides which side is the parent.

mod bridges;
mod candidates;
mod connected;
pub(crate) mod direct;
pub(crate) mod find;
mod link;
mod meetings;
mod pairs;
mod prune;
mod union_branches;
mod untraced;
