//! Random join graphs and data.
