//! Develop dbt models on small samples of your sources in which every join still matches.
//!
//! Data flows one way, and a module uses only those before it. `docs/architecture.md` has the order.

pub mod analysis;
pub mod cli;
pub mod config;
pub mod edit;
pub mod expand;
pub mod generate;
pub mod heuristics;
pub mod jinja;
pub mod layout;
pub mod lineage;
pub mod measure;
pub mod plan;
pub mod project;
pub mod report;
pub mod safety;
pub mod support;
pub mod view;
pub mod warehouse;
