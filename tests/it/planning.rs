//! Roles, ranges and findings.
