//! A small shop that many tests start from: orders, their lines and their customers.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use crate::support::Scratch;

pub const SOURCES: &str = "\
sources:
  - name: erp
    tables:
      - name: orders
        config: {event_time: ordered_on}
      - name: lines
      - name: customers
";

const SALES: &str = "\
select o.id, o.ordered_on, c.email, l.amount
from {{ ref('stg_lines') }} as l
join {{ ref('stg_orders') }} as o on l.order_id = o.id
join {{ ref('stg_customers') }} as c on o.customer_id = c.id
";

pub const ORDERS: u64 = 20_000;

pub const DATA: &str = "
create schema erp;
create table erp.customers as select i as id, 'person' || i || '@example.com' as email from range(12000) as r(i);
create table erp.orders as select i as id, (hash(i) % 12000)::int as customer_id, date '2020-01-01' + (i // 100)::int as ordered_on from range(20000) as r(i);
create table erp.lines as select i as id, i // 3 as order_id, date '2020-01-04' + (i // 300)::int as shipped_on, i % 7 as amount from range(60000) as r(i);
";

/// The shop with `files` added or replaced, and no data.
pub fn shop(files: &[(&str, &str)]) -> Scratch {
    let own = [
        ("models/sources.yml", SOURCES),
        (
            "models/stg_orders.sql",
            "select * from {{ source('erp', 'orders') }}\n",
        ),
        (
            "models/stg_lines.sql",
            "select * from {{ source('erp', 'lines') }}\n",
        ),
        (
            "models/stg_customers.sql",
            "select * from {{ source('erp', 'customers') }}\n",
        ),
        ("models/sales.sql", SALES),
    ];
    Scratch::new(&[&own, files].concat())
}

pub fn stocked_shop(files: &[(&str, &str)]) -> Scratch {
    let project = shop(files);
    project.sql(DATA);
    project
}

/// After `init` and a build of the samples.
pub fn sampled_shop(files: &[(&str, &str)]) -> Scratch {
    let project = stocked_shop(files);
    project.thimble(&["init"]).ok();
    project.build_samples();
    project
}

impl Scratch {
    #[track_caller]
    pub fn build_samples(&self) {
        self.dbt(&["run", "--target", "sample", "--warn-error"])
            .ok();
    }

    #[track_caller]
    pub fn plan(&self) -> Json {
        self.thimble(&["plan", "--format", "json"]).ok().json()
    }

    #[track_caller]
    pub fn planned(&self, id: &str) -> Json {
        let plan = self.plan();
        plan["tables"]
            .as_array()
            .unwrap()
            .iter()
            .find(|table| table["id"] == id)
            .unwrap_or_else(|| panic!("no {id} in {plan:#}"))
            .clone()
    }

    /// The keys of the entities that the plan draws.
    #[track_caller]
    pub fn entity_keys(&self) -> Vec<String> {
        let plan = self.plan();
        let entities = plan["entities"].as_array().unwrap().iter();
        entities
            .map(|entity| entity["key"].as_str().unwrap().to_owned())
            .collect()
    }

    /// `source.table=role` for each table.
    #[track_caller]
    pub fn roles(&self) -> String {
        let role = |table: &Json| {
            format!(
                "{}={}",
                table["id"].as_str().unwrap(),
                table["role"].as_str().unwrap()
            )
        };
        self.plan()["tables"]
            .as_array()
            .unwrap()
            .iter()
            .map(role)
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn manifest(&self) -> Json {
        serde_json::from_str(&self.read("target/manifest.json")).unwrap()
    }

    /// The SQL of every node on `target`, apart from our hook, which must be empty.
    #[track_caller]
    pub fn compiled_sql(&self, target: &str) -> BTreeMap<String, String> {
        self.dbt(&["compile", "--target", target, "--warn-error"])
            .ok();
        let manifest = self.manifest();
        let (ours, theirs): (Vec<_>, Vec<_>) = manifest["nodes"]
            .as_object()
            .unwrap()
            .iter()
            .partition(|(_, node)| node["raw_code"].as_str().unwrap().contains("thimble_guard"));
        assert!(ours.iter().all(|(_, hook)| {
            hook["compiled_code"]
                .as_str()
                .unwrap_or_default()
                .is_empty()
        }));
        theirs
            .into_iter()
            .map(|(id, node)| {
                (
                    id.clone(),
                    node["compiled_code"]
                        .as_str()
                        .unwrap_or_default()
                        .to_owned(),
                )
            })
            .collect()
    }

    /// Runs `init`, and asserts that `target` compiles the same SQL afterwards.
    #[track_caller]
    pub fn init_leaving_alone(&self, target: &str) -> crate::support::Outcome {
        let before = self.compiled_sql(target);
        let outcome = self.thimble(&["init"]).ok();
        assert_eq!(self.compiled_sql(target), before);
        outcome
    }

    pub fn has_table(&self, schema: &str, name: &str) -> bool {
        self.count(&format!(
            "information_schema.tables where table_schema = '{schema}' and table_name = '{name}'"
        )) == 1
    }
}
