//! Rendering models without dbt.
