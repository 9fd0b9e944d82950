//! The `report` command.
