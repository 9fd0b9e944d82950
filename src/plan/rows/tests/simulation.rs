//! Carries out the plans of random graphs on random rows, and checks what they promise.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::*;

const GRAPHS: u64 = 1_500;
const ROWS: usize = 60;
const TABLES: [&str; 8] = ["customers", "stores", "a", "b", "c", "d", "e", "f"];
const COLUMNS: [&str; 6] = ["user_id", "x_id", "y_id", "tag", "status", "x_id+y_id"];

fn random_sketch(rng: &mut Rng) -> Sketch {
    let tables = &TABLES[..rng.usize(1..=TABLES.len())];
    let mut joins = BTreeSet::new();
    for _ in 0..rng.usize(..3 * tables.len()) {
        let [from, to] = [(); 2].map(|()| tables[rng.usize(..tables.len())]);
        let (column, other) = (
            rng.choice(COLUMNS).unwrap(),
            rng.choice(&COLUMNS[..5]).unwrap(),
        );
        let arrow = rng.choice(["->", "->", "->", "?>", "~>", "="]).unwrap();
        let parent = match (arrow, column.contains('+')) {
            ("->" | "?>", true) => "high+low",
            ("->" | "?>", false) => "id",
            (_, true) => column,
            (_, false) => other,
        };
        if (from, column) != (to, parent) {
            joins.insert(format!("{from}.{column} {arrow} {to}.{parent}"));
        }
    }
    let mut sketch = Sketch::new(&joins.iter().map(String::as_str).collect::<Vec<_>>());
    for link in &mut sketch.graph.links {
        link.walked_down = rng.u8(..4) == 0;
        link.is_complete &= rng.u8(..5) > 0;
        if link.kind == Kind::Stated && rng.bool() {
            link.kind = Kind::Named;
        }
    }
    for table in &mut sketch.graph.tables {
        table.nature = rng
            .choice([
                Nature::Event,
                Nature::Event,
                Nature::Detail,
                Nature::Dimension,
                Nature::Unknown,
            ])
            .unwrap();
        table.wish = [Wish::Whole, Wish::Root]
            .get(rng.usize(..16))
            .copied()
            .unwrap_or_default();
        table.is_small = table.wish == Wish::None && rng.u8(..10) == 0;
        table.is_hand_written = !table.is_small && rng.u8(..30) == 0;
        table.is_bounded = rng.u8(..3) == 0;
        table.weight = rng.u64(1..100);
    }
    sketch.graph.by_rows = rng.u8(..8) == 0;
    sketch
}

type Rows = BTreeSet<usize>;

struct Simulation<'a> {
    sketch: &'a Sketch,
    outcome: Outcome,
    seed: u64,
    /// `None` while it is being built.
    built: BTreeMap<(TableId, bool), Option<Rows>>,
}

impl Simulation<'_> {
    fn random(&self, salts: [usize; 3], below: usize) -> usize {
        let mix = |seed: u64, salt: usize| Rng::with_seed(seed ^ salt as u64).u64(..);
        salts.into_iter().fold(self.seed, mix) as usize % below
    }

    /// `None` if any part is null.
    fn value(&self, key: KeyId, row: usize) -> Option<Vec<usize>> {
        let part = |&part: &KeyId| match self.sketch.keys[part].split_once('.').unwrap().1 {
            "id" => Some(row),
            "high" => Some(row / 8),
            "low" => Some(row % 8),
            _ if self.random([1, part.into(), row], 10) == 0 => None,
            "x_id" | "y_id" | "status" => Some(self.random([2, part.into(), row], 9)),
            _ => Some(self.random([2, part.into(), row], ROWS + 3)),
        };
        self.sketch.graph.keys[key].parts.iter().map(part).collect()
    }

    fn values(&self, key: KeyId, rows: &Rows) -> BTreeSet<Vec<usize>> {
        rows.iter()
            .filter_map(|&row| self.value(key, row))
            .collect()
    }

    fn is_in_range(&self, table: TableId, row: usize) -> bool {
        !self.sketch.graph.tables[table].is_bounded || self.random([3, table.into(), row], 2) == 0
    }

    fn matching(&mut self, found: Match) -> Rows {
        let theirs = self.rows(self.sketch.graph.table_of(found.theirs), found.stage);
        self.having(found.own, &self.values(found.theirs, &theirs))
    }

    fn having(&self, key: KeyId, values: &BTreeSet<Vec<usize>>) -> Rows {
        (0..ROWS)
            .filter(|&row| {
                self.value(key, row)
                    .is_some_and(|value| values.contains(&value))
            })
            .collect()
    }

    fn drawn(&self, key: KeyId) -> Rows {
        let is_drawn = |value: Vec<usize>| value.iter().sum::<usize>() % 4 == 0;
        (0..ROWS)
            .filter(|&row| self.value(key, row).is_some_and(is_drawn))
            .collect()
    }

    fn own_rows(&mut self, table: TableId, fate: &Fate) -> Rows {
        let mut rows = Rows::new();
        for reason in &fate.own {
            let mut picked: Rows = match reason.pick {
                Pick::Rows => (0..ROWS)
                    .filter(|&row| self.random([4, table.into(), row], 4) == 0)
                    .collect(),
                Pick::Values(key) => self.drawn(key),
                Pick::Follows(leader) => self.matching(leader),
                Pick::Orphans(parent) => &self.drawn(parent.own) - &self.matching(parent),
            };
            picked.retain(|&row| {
                reason
                    .where_null
                    .iter()
                    .all(|&key| self.value(key, row).is_none())
            });
            rows.extend(
                picked
                    .into_iter()
                    .filter(|&row| self.is_in_range(table, row)),
            );
        }
        rows
    }

    /// Builds a model as its SQL would, after those that it reads.
    fn rows(&mut self, table: TableId, stage: Stage) -> Rows {
        let fate = self.outcome.fates[table].clone();
        if stage == Stage::Real || fate.whole.is_some() {
            return (0..ROWS).collect();
        }
        let is_draft = stage == Stage::Draft && !fate.draft_keys.is_empty();
        if let Some(built) = self.built.get(&(table, is_draft)) {
            return built
                .clone()
                .unwrap_or_else(|| panic!("seed {}: the builds form a cycle", self.seed));
        }
        self.built.insert((table, is_draft), None);
        let mut rows = Rows::new();
        if is_draft || fate.draft_keys.is_empty() {
            rows = self.own_rows(table, &fate);
        }
        if !is_draft {
            for &key in &fate.draft_keys {
                let draft = self.rows(table, Stage::Draft);
                rows.extend(self.having(key, &self.values(key, &draft)));
            }
            for &found in &fate.referrers {
                rows.extend(self.matching(found));
            }
            self.add_ancestors(&fate, &mut rows);
        }
        self.built.insert((table, is_draft), Some(rows.clone()));
        rows
    }

    fn add_ancestors(&self, fate: &Fate, rows: &mut Rows) {
        loop {
            let before = rows.len();
            for link in fate
                .self_references
                .iter()
                .map(|&link| self.sketch.graph.links[link])
            {
                rows.extend(self.having(link.to, &self.values(link.from, rows)));
            }
            if rows.len() == before {
                return;
            }
        }
    }

    /// The values at `from` that have no match at `to` in dev, although they should.
    fn orphans(&mut self, from: KeyId, to: KeyId, kind: Kind) -> usize {
        let graph = &self.sketch.graph;
        let [near, far] = [from, to].map(|key| self.rows(graph.table_of(key), Stage::Final));
        // A loose join holds within a range that both tables have.
        let has_range = !kind.has_parent() && graph.tables[graph.table_of(from)].is_bounded;
        let is_due = |&row: &usize| !has_range || self.is_in_range(graph.table_of(to), row);
        let real = self.values(to, &(0..ROWS).filter(is_due).collect());
        let (wanted, kept) = (self.values(from, &near), self.values(to, &far));
        wanted
            .intersection(&real)
            .filter(|value| !kept.contains(*value))
            .count()
    }
}

#[test]
fn every_join_that_is_said_to_hold_does() {
    let (mut links, mut holding) = (0, 0);
    for seed in 0..GRAPHS {
        let sketch = random_sketch(&mut Rng::with_seed(seed));
        let outcome = plan(&sketch.graph).unwrap();
        let mut simulation = Simulation {
            sketch: &sketch,
            outcome,
            seed,
            built: BTreeMap::new(),
        };
        for (id, link) in sketch.graph.links.iter_enumerated() {
            let name = || {
                format!(
                    "seed {seed}, {} and {}: {:#?}",
                    sketch.keys[link.from],
                    sketch.keys[link.to],
                    sketch.plan()
                )
            };
            let holds = simulation.outcome.holds[id];
            assert!(holds || link.kind != Kind::Stated, "{}", name());
            let mut orphans = simulation.orphans(link.from, link.to, link.kind);
            if link.kind == Kind::Undirected {
                orphans += simulation.orphans(link.to, link.from, link.kind);
            }
            assert!(!holds || orphans == 0, "{}", name());
            links += 1;
            holding += usize::from(holds);
        }
    }
    assert!(
        holding * 3 > links * 2,
        "only {holding} of {links} joins hold"
    );
}

#[test]
fn an_event_table_is_only_whole_on_the_users_word_or_as_the_parent_of_such_a_table() {
    for seed in 0..GRAPHS {
        let mut sketch = random_sketch(&mut Rng::with_seed(seed));
        for table in &mut sketch.graph.tables {
            table.wish = Wish::None;
        }
        let outcome = plan(&sketch.graph).unwrap();
        for (table, fate) in sketch.graph.tables.iter().zip(&outcome.fates) {
            assert_ne!(fate.whole.is_some(), fate.is_sampled(), "seed {seed}");
            let is_large_event = table.nature.grows() && !table.is_small;
            assert!(
                !is_large_event || fate.is_sampled(),
                "seed {seed}: {:#?}",
                sketch.plan()
            );
        }
    }
}
