//! Runs the user's own dbt.
