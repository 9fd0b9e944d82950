//! Small graphs, and the plan that each should get.

mod simulation;

use super::*;
use crate::heuristics;

/// A graph written with names. Tables are events unless a method says otherwise.
#[derive(Default)]
struct Sketch {
    graph: Graph,
    tables: TiVec<TableId, String>,
    keys: TiVec<KeyId, String>,
}

impl Sketch {
    /// Joins such as `orders.customer_id -> customers.id`. `=` is undirected, `~>` a lookup and
    /// `?>` a probable parent. `a+b` is a key of two columns.
    fn new(joins: &[&str]) -> Self {
        let mut sketch = Self::default();
        for join in joins {
            let [from, arrow, to] = join.split(' ').collect::<Vec<_>>()[..] else {
                panic!("{join}");
            };
            let link = Link {
                from: sketch.key(from),
                to: sketch.key(to),
                kind: match arrow {
                    "->" => Kind::Stated,
                    "?>" => Kind::Probable,
                    "~>" => Kind::Lookup,
                    _ => Kind::Undirected,
                },
                is_complete: arrow == "->",
                walked_down: false,
            };
            sketch.graph.links.push(link);
        }
        sketch
    }

    fn table(&mut self, name: &str) -> TableId {
        self.tables
            .position(|known| known == name)
            .unwrap_or_else(|| {
                self.graph.tables.push(Table {
                    nature: Nature::Event,
                    subject: heuristics::subject(name),
                    weight: 100,
                    ..Table::default()
                });
                self.tables.push_and_get_key(name.to_owned())
            })
    }

    fn key(&mut self, name: &str) -> KeyId {
        if let Some(known) = self.keys.position(|known| known == name) {
            return known;
        }
        let (table, columns) = name.split_once('.').unwrap();
        let parts = match columns.contains('+') {
            true => columns
                .split('+')
                .map(|part| self.key(&format!("{table}.{part}")))
                .collect(),
            false => vec![self.keys.next_key()],
        };
        let key = Key {
            table: self.table(table),
            parts,
            values: if heuristics::has_few_values(columns) {
                Values::Few
            } else {
                Values::Unknown
            },
            subject: heuristics::subject(columns),
            is_id: heuristics::looks_like_key(columns),
            is_unique: columns == "id",
            uses: 0,
        };
        self.graph.keys.push(key);
        self.keys.push_and_get_key(name.to_owned())
    }

    fn with(mut self, names: &[&str], change: impl Fn(&mut Table)) -> Self {
        for name in names {
            let table = self.table(name);
            change(&mut self.graph.tables[table]);
        }
        self
    }

    fn dimensions(self, names: &[&str]) -> Self {
        self.with(names, |table| {
            (table.nature, table.weight) = (Nature::Dimension, 3)
        })
    }

    fn grouped_by(mut self, name: &str) -> Self {
        let key = self.key(name);
        self.graph.keys[key].uses += 1;
        self
    }

    /// A line for each table, and one for each join that does not hold.
    fn plan(&self) -> Vec<String> {
        let outcome = plan(&self.graph).unwrap();
        let column = |key: KeyId| self.keys[key].split_once('.').unwrap().1;
        let pick = |pick: &Pick| match *pick {
            Pick::Rows => "rows".to_owned(),
            Pick::Values(key) => format!("values of {}", column(key)),
            Pick::Follows(leader) => format!("in {}", self.keys[leader.theirs]),
            Pick::Orphans(_) => "orphans".to_owned(),
        };
        let describe = |(table, fate): (TableId, &Fate)| {
            let own = fate
                .own
                .iter()
                .map(|reason| match reason.where_null.last() {
                    Some(&key) => format!("{} if no {}", pick(&reason.pick), column(key)),
                    None => pick(&reason.pick),
                });
            let referrers = fate.referrers.iter().map(|found| match found.stage {
                Stage::Final => format!("for {}", self.keys[found.theirs]),
                stage => format!("for {} ({stage:?})", self.keys[found.theirs]),
            });
            let mut words: Vec<_> = own.chain(referrers).collect();
            let flags = [
                (fate.whole.is_some(), "whole"),
                (!fate.self_references.is_empty(), "ancestors"),
                (!fate.draft_keys.is_empty(), "draft"),
            ];
            words.extend(
                flags
                    .iter()
                    .filter(|flag| flag.0)
                    .map(|flag| flag.1.to_owned()),
            );
            format!("{}: {}", self.tables[table], words.join(", "))
        };
        let thinned = self
            .graph
            .links
            .iter()
            .zip(&outcome.holds)
            .filter(|(_, holds)| !**holds);
        let thinned = thinned.map(|(link, _)| format!("thinned: {}", self.keys[link.from]));
        outcome
            .fates
            .iter_enumerated()
            .map(describe)
            .chain(thinned)
            .collect()
    }
}

fn shop() -> Sketch {
    Sketch::new(&[
        "orders.customer_id -> customers.id",
        "orders.store_id -> stores.id",
        "lines.order_id -> orders.id",
        "lines.product_id -> products.id",
    ])
    .dimensions(&["customers", "stores", "products"])
}

#[test]
fn a_shop_is_drawn_by_customer() {
    assert_eq!(
        shop().plan(),
        [
            "orders: in customers.id, orphans, rows if no customer_id",
            "customers: values of id",
            "stores: for orders.store_id",
            "lines: in orders.id, orphans, rows if no order_id",
            "products: for lines.product_id",
        ]
    );
}

#[test]
fn by_overrules_the_choice() {
    let mut sketch = shop();
    sketch.graph.by = vec![sketch.key("stores.id")];
    assert_eq!(
        sketch.plan()[..3],
        [
            "orders: in stores.id, orphans, rows if no store_id",
            "customers: for orders.customer_id",
            "stores: values of id",
        ]
    );
    sketch.graph.by.clear();
    sketch.graph.by_rows = true;
    assert_eq!(
        sketch.plan()[..4],
        [
            "orders: rows",
            "customers: for orders.customer_id",
            "stores: for orders.store_id",
            "lines: in orders.id",
        ]
    );
}

#[test]
fn the_key_that_most_large_tables_carry_wins_and_holds_every_join_on_it() {
    let sketch = Sketch::new(&[
        "sales.item_id -> items.id",
        "sales.customer_id -> customers.id",
        "returns.item_id+ticket -> sales.item_id+ticket",
        "stock.item_id -> items.id",
        "sales.item_id ~> stock.item_id",
    ]);
    assert_eq!(
        sketch.dimensions(&["items", "customers"]).plan(),
        [
            "sales: in items.id, orphans, rows if no item_id",
            "items: values of id",
            "customers: for sales.customer_id",
            "returns: in items.id, orphans, rows if no item_id",
            "stock: in items.id, orphans, rows if no item_id",
        ]
    );
}

#[test]
fn a_lone_table_goes_by_what_models_group_it_by_or_else_by_rows() {
    let lone = || {
        Sketch::default()
            .grouped_by("events.id")
            .grouped_by("events.status")
    };
    assert_eq!(lone().plan(), ["events: rows"]);
    assert_eq!(
        lone()
            .grouped_by("events.user_id")
            .grouped_by("events.anonymous_id")
            .plan(),
        [
            "events: values of user_id, values of anonymous_id if no user_id, rows if no anonymous_id"
        ]
    );
}

#[test]
fn loose_joins_close_no_cycle_and_leave_no_event_table_whole() {
    let sketch = Sketch::new(&["logs.visitor ~> clicks.visitor", "clicks.page ~> logs.page"]);
    assert_eq!(
        sketch.plan(),
        [
            "logs: values of visitor, rows if no visitor",
            "clicks: values of visitor, rows if no visitor",
            "thinned: clicks.page",
        ]
    );
}

#[test]
fn a_table_that_is_only_looked_up_like_a_parent_does_not_decide_its_childs_rows() {
    let joins = [
        "refunds.customer_id -> customers.id",
        "orders.number ?> refunds.number",
    ];
    let mut sketch = Sketch::new(&joins).dimensions(&["customers"]);
    sketch.graph.by = vec![sketch.key("customers.id")];
    let plan = sketch.plan();
    assert_eq!(
        plan[0],
        "refunds: in customers.id, orphans, rows if no customer_id, for orders.number"
    );
    assert_eq!(plan[2], "orders: values of number, rows if no number");
}

#[test]
fn a_unique_key_that_may_lack_values_is_no_anchor() {
    let mut sketch = Sketch::new(&["visits.user_id -> vips.user_id"]).dimensions(&["vips"]);
    sketch.graph.links[LinkId::from(0)].is_complete = false;
    assert_eq!(
        sketch.plan(),
        [
            "visits: values of user_id, rows if no user_id",
            "vips: values of user_id, rows if no user_id, for visits.user_id",
        ]
    );
}

#[test]
fn a_whole_parent_constrains_nothing() {
    let plan = shop()
        .with(&["customers"], |table| table.wish = Wish::Whole)
        .plan();
    assert_eq!(
        plan[..2],
        [
            "orders: values of customer_id, rows if no customer_id",
            "customers: whole"
        ]
    );
}

#[test]
fn whole_spreads_to_parents_by_key_joins_alone() {
    let sketch = Sketch::new(&[
        "transfers.event_id -> events.id",
        "transfers.tag ~> clicks.tag",
    ]);
    assert_eq!(
        sketch
            .with(&["transfers"], |table| table.wish = Wish::Whole)
            .plan(),
        [
            "transfers: whole",
            "events: whole",
            "clicks: values of tag, rows if no tag",
            "thinned: transfers.tag",
        ]
    );
}

#[test]
fn a_cycle_of_key_joins_reads_the_real_rows_of_its_smaller_table() {
    let sketch = Sketch::new(&[
        "orders.customer_id -> customers.id",
        "customers.last_order_id -> orders.id",
    ]);
    assert_eq!(
        sketch.dimensions(&["customers"]).plan(),
        [
            "orders: in customers.id, orphans, rows if no customer_id, for customers.last_order_id (Real)",
            "customers: values of id, for orders.customer_id, draft",
        ]
    );
}

#[test]
fn no_name_drops_a_key_join() {
    let sketch = Sketch::new(&[
        "sales.category_id -> categories.id",
        "categories.parent_category_id -> categories.id",
    ]);
    assert_eq!(
        sketch.dimensions(&["categories"]).plan(),
        [
            "sales: rows",
            "categories: for sales.category_id, ancestors",
        ]
    );
}

#[test]
fn a_child_that_has_the_key_follows_its_parent_only_if_that_has_a_range() {
    let joins = [
        "visits.patient_id -> patients.id",
        "tests.patient_id -> patients.id",
        "tests.visit_id -> visits.id",
    ];
    let sketch = || Sketch::new(&joins).dimensions(&["patients"]);
    assert_eq!(
        sketch().plan()[2],
        "tests: in patients.id, orphans, rows if no patient_id"
    );
    assert_eq!(
        sketch()
            .with(&["visits"], |table| table.is_bounded = true)
            .plan()[2],
        "tests: in visits.id, in patients.id if no visit_id, orphans, rows if no patient_id"
    );
}

#[test]
fn a_key_that_refers_to_two_tables_does_not_make_them_one_entity() {
    let sketch = Sketch::new(&[
        "likes.target_id -> posts.id",
        "likes.target_id -> photos.id",
    ]);
    let plan = sketch.dimensions(&["posts", "photos"]).plan();
    assert_eq!(
        plan[1..],
        ["posts: values of id", "photos: for likes.target_id"]
    );
}

#[test]
fn what_a_gap_looks_up_stays_whole_unless_it_holds_events() {
    let mut sketch = shop();
    let looked_up = vec![sketch.table("products"), sketch.table("lines")];
    let from = vec![sketch.table("orders")];
    sketch.graph.gaps.push(Gap { from, looked_up });
    assert_eq!(
        sketch.plan()[3..],
        [
            "lines: in orders.id, orphans, rows if no order_id",
            "products: whole"
        ]
    );
}

#[test]
fn a_shared_entity_does_not_excuse_a_gap() {
    let mut sketch = shop();
    let looked_up = vec![sketch.table("customers")];
    let from = vec![sketch.table("orders")];
    sketch.graph.gaps.push(Gap { from, looked_up });
    assert_eq!(
        sketch.plan()[..2],
        [
            "orders: values of customer_id, rows if no customer_id",
            "customers: whole"
        ]
    );
}

#[test]
fn a_gap_between_dimensions_does_not_cost_the_entity() {
    let mut sketch = shop();
    let (from, looked_up) = (
        vec![sketch.table("stores")],
        vec![sketch.table("customers")],
    );
    sketch.graph.gaps.push(Gap { from, looked_up });
    assert_eq!(sketch.plan()[1], "customers: values of id");
}

#[test]
fn a_small_table_stays_whole_unless_it_lists_the_entity() {
    let plan = shop()
        .with(&["customers", "products"], |table| table.is_small = true)
        .plan();
    assert_eq!(
        [&plan[1], &plan[4]],
        ["customers: values of id", "products: whole"]
    );
}

#[test]
fn a_follower_that_nothing_reaches_is_refused() {
    let sketch = Sketch::default().with(&["alone"], |table| table.wish = Wish::Follows);
    assert_eq!(plan(&sketch.graph).unwrap_err(), Stranded(0.into()));
}
