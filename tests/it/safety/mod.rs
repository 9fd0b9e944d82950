//! Samples never damage, change or expose production's data. Each case runs in real dbt.

mod access;
mod config;
mod hooks;
mod packages;
mod places;
mod production;
mod property;
mod reads_only;
mod small_things;
mod upgrade;

use crate::shop::{ORDERS, stocked_shop};
use crate::support::{PROFILES, Scratch};

const CUSTOMERS: u64 = 12_000;

const SCHEMA_AS_IT_IS: (&str, &str) = (
    "macros/naming.sql",
    "{% macro generate_schema_name(custom, node) %}{{ custom or target.schema }}{% endmacro %}",
);

/// A model of all customers, with `config`.
fn people(config: &str) -> String {
    format!("{{{{ config({config}) }}}} select * from {{{{ ref('stg_customers') }}}}")
}

/// The shop on a laptop whose profile has no production target. `--profiles-dir deployed` has one.
fn laptop_shop(files: &[(&str, &str)]) -> Scratch {
    let own: String = PROFILES
        .split_inclusive('\n')
        .filter(|line| !line.contains("prod:"))
        .collect();
    stocked_shop(
        &[
            &[("profiles.yml", &*own), ("deployed/profiles.yml", PROFILES)],
            files,
        ]
        .concat(),
    )
}

impl Scratch {
    #[track_caller]
    fn deploy(&self) {
        self.dbt(&["build", "--target", "prod", "--profiles-dir", "deployed"])
            .ok();
    }

    /// `init`, the samples and a dev build, in which orders are sampled.
    #[track_caller]
    fn develop(&self) {
        self.thimble(&["init"]).ok();
        self.build_samples();
        self.dbt(&["build"]).ok();
        assert!((1..ORDERS / 10).contains(&self.count("dev.stg_orders")));
    }
}
