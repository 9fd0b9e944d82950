//! With `select lower(mail) as email from users` in one model, `email` in the next is `lower(mail)` of `users`.
//!
//! `resolve` follows a column down to a graph of `values`, helped by `unqualified`, `column_lists` and
//! `union_tags`. `origins` writes a value as SQL over source tables. `unique_keys`, `dates` and `labels` use them.

mod column_lists;
pub mod dates;
pub mod labels;
pub mod origins;
pub mod resolve;
pub mod union_tags;
pub mod unique_keys;
mod unqualified;
pub mod user_expression;
pub mod values;
