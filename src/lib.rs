//! Develop dbt models on small samples of your sources in which every join still matches.
//!
//! Data flows one way, and a stage uses only the stages before it:
//!
//! `files -> project -> expand -> lineage -> plan -> render -> changeset -> diff / apply`

pub mod analysis;
pub mod apply;
pub mod changeset;
pub mod cli;
pub mod config;
pub mod conflict;
pub mod dbt;
pub mod diagnostic;
pub mod diff;
pub mod expand;
pub mod facts;
pub mod files;
pub mod heuristics;
pub mod inspect;
pub mod jinja;
pub mod layout;
pub mod lineage;
pub mod plan;
pub mod project;
pub mod render;
pub mod report;
pub mod safety;
pub mod seal;
pub mod verify;
pub mod view;
pub mod warehouse;
pub mod yaml;
