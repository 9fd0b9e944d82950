//! Gathers warehouse facts about the source tables.
