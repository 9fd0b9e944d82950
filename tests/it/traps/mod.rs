//! Where sampling goes wrong in dbt, each case against real dbt on DuckDB.

mod broken_builds;
mod empty_and_small;
mod silent_damage;
mod switches;
