//! Develop dbt models on small samples of your sources in which every join still matches.
//!
//! Data flows one way, and a stage uses only the stages before it:
//!
//! `files -> project -> expand -> lineage -> plan -> render -> changeset -> diff / apply`

pub mod dbt;
pub mod diagnostic;
pub mod expand;
pub mod facts;
pub mod files;
pub mod inspect;
pub mod jinja;
pub mod lineage;
pub mod project;
pub mod report;
pub mod verify;
pub mod warehouse;
pub mod yaml;
