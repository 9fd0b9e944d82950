//! One scenario on every engine.
