//! What every stage uses, and that knows nothing of any.

pub mod code;
pub(crate) mod conflict;
pub mod date_type;
pub mod diagnostic;
pub(crate) mod format;
pub(crate) mod ids;
pub mod text;
pub(crate) mod verbose;
pub mod yaml;
