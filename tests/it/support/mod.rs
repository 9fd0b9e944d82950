//! Scratch projects, the binary and real dbt.
