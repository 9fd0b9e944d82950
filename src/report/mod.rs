//! Time, bytes and cost of dbt runs, from their artifacts.
