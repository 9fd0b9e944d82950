//! Where sampling goes wrong in dbt.
