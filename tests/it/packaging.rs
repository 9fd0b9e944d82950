//! The wheel, the hooks and the installs.
