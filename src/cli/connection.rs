//! How `inspect` and `verify` reach the warehouse.

use camino::Utf8PathBuf;

use super::Workspace;
use crate::measure::dbt::Dbt;
use crate::project::files::Snapshot;
use crate::support::diagnostic::Result;

#[derive(clap::Args, Clone)]
pub(crate) struct Connection {
    /// The dbt target to connect with [default: a dev target for inspect, the sample target for verify]
    #[arg(long, short, value_name = "NAME")]
    target: Option<String>,
    /// The dbt program to run
    #[arg(long, value_name = "PATH", env = "THIMBLE_DBT", default_value = "dbt")]
    dbt: Utf8PathBuf,
}

impl Connection {
    /// Without `--target`, takes the first of `targets` that the profile has, or else its default.
    pub(crate) fn dbt<'a>(
        &self,
        workspace: &Workspace,
        snapshot: &Snapshot,
        mut targets: impl Iterator<Item = &'a String>,
    ) -> Result<Dbt> {
        let profile = workspace.profile(snapshot)?;
        let usual = profile.and_then(|profile| targets.find(|name| profile.has(name)));
        Ok(Dbt {
            program: self.dbt.clone(),
            project_dir: workspace.root.clone(),
            profiles_dir: workspace.profiles_dir.clone(),
            target: self.target.as_ref().or(usual).cloned(),
        })
    }
}
