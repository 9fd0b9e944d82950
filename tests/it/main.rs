//! The integration tests, in one binary so that they link once and share their engines.

mod example;
mod expand;
mod inspect;
mod lineage;
mod packaging;
mod report;
mod support;
mod verify;
mod warehouses;
