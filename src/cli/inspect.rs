//! `inspect`.

use super::{Status, Workspace};
use crate::diagnostic::{Diagnostic, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &Workspace, _: &Args) -> Result<Status> {
    Err(Diagnostic::error("unavailable", "`inspect` is not built yet"))
}
