//! The `verify` command.
