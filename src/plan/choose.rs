//! Chooses the roots, and the tables to leave whole so that the rest can be sampled without orphans.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use typed_index_collections::{TiSlice, TiVec, ti_vec};

use super::Inputs;
use super::topology::{Dependencies, End, Graph, Lead, Link, Shape, cycle_groups};
use super::traits::{Traits, has_few_values};
use super::whole::Whole;
use crate::config::{Role, invalid};
use crate::heuristics::Noun;
use crate::lineage::{Join, JoinKind, Side};
use crate::project::TableId;
use crate::support::diagnostic::{Result, count};

pub(crate) struct Choice {
    pub shapes: TiVec<TableId, Shape>,
    pub links: TiVec<TableId, Vec<Link>>,
    pub whole: BTreeMap<TableId, Whole>,
    /// Indexes of the joins by which a table refers to itself.
    pub self_references: BTreeMap<TableId, Vec<usize>>,
    /// The tables in use, the best root first.
    pub ranking: Vec<TableId>,
}

struct Chooser<'a> {
    inputs: Inputs<'a>,
    joins: &'a [Join],
    traits: &'a TiSlice<TableId, Traits>,
    choice: Choice,
}

pub(crate) fn roles(
    inputs: Inputs,
    tables: &BTreeSet<TableId>,
    joins: &[Join],
    traits: &TiSlice<TableId, Traits>,
    whole: BTreeMap<TableId, Whole>,
) -> Result<Choice> {
    let mut ranking: Vec<_> = tables.iter().copied().collect();
    ranking.sort_by_key(|&table| {
        (
            inputs.rules[table].role() != Some(Role::Root),
            Reverse(traits[table].score),
        )
    });
    let mut self_references: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, join) in joins.iter().enumerate().filter(|(_, join)| {
        join.from.table == join.to.table && join.kind != JoinKind::Lookup && !has_few_values(join)
    }) {
        self_references
            .entry(join.from.table)
            .or_default()
            .push(index);
    }
    let choice = Choice {
        shapes: TiVec::new(),
        links: links(joins, traits),
        whole,
        self_references,
        ranking,
    };
    let mut chooser = Chooser {
        inputs,
        joins,
        traits,
        choice,
    };
    chooser.leave_small_tables();
    chooser.leave_undirected_self_references();
    let parents = chooser
        .choice
        .links
        .iter()
        .flatten()
        .filter(|link| link.to_parent);
    chooser.break_cycles(
        parents
            .map(|link| (link.near.table, link.far.table))
            .collect(),
    );
    chooser.leave_one_side_of_untraced_joins();
    loop {
        chooser.leave_parents_of_whole_tables();
        match chooser.shape()? {
            Ok(shapes) => {
                return Ok(Choice {
                    shapes,
                    ..chooser.choice
                });
            }
            Err(dependencies) => chooser.break_cycles(dependencies),
        }
    }
}

/// Each join between two tables, from both ends.
fn links(joins: &[Join], traits: &TiSlice<TableId, Traits>) -> TiVec<TableId, Vec<Link>> {
    let mut keys: FxHashMap<&Side, usize> = FxHashMap::default();
    let mut links = ti_vec![Vec::new(); traits.len()];
    for (index, join) in joins
        .iter()
        .enumerate()
        .filter(|(_, join)| join.from.table != join.to.table)
    {
        if is_implied(join, joins) {
            continue;
        }
        let [from, to] = [&join.from, &join.to].map(|side| {
            let next = keys.len();
            End {
                table: side.table,
                key: *keys.entry(side).or_insert(next),
            }
        });
        let (few_values, has_parent) = (has_few_values(join), join.kind == JoinKind::Parent);
        for (near, far, forward) in [(from, to, true), (to, from, false)] {
            // Any sample of an event table has every status or country, so none is fetched for it.
            let meets_anyway = !has_parent && few_values && traits[far.table].eventful;

            let needs = (forward || join.kind == JoinKind::Unknown) && !meets_anyway;
            let leads = match join.kind {
                _ if meets_anyway && join.on_date => Lead::AsPeerOfDrawn,
                JoinKind::Parent | JoinKind::Lookup if needs => Lead::AsParent,
                JoinKind::Parent
                    if join.walked_down && !few_values && !traits[far.table].eventful =>
                {
                    Lead::AsChild
                }
                JoinKind::Unknown if needs => Lead::AsPeer,
                JoinKind::Lookup if !few_values => Lead::AsPeerOfDrawn,
                _ => Lead::No,
            };
            let (to_parent, to_child) =
                (has_parent && forward, has_parent && !forward && !few_values);
            let is_lookup = join.kind == JoinKind::Lookup;
            links[near.table].push(Link {
                join: index,
                near,
                far,
                needs,
                to_parent,
                to_child,
                is_lookup,
                leads,
            });
        }
    }
    links
}

/// Whatever keeps the parent by one key also keeps it by that key and further columns.
fn is_implied(join: &Join, joins: &[Join]) -> bool {
    let pairs = |join: &'_ Join| {
        join.from
            .key
            .iter()
            .cloned()
            .zip(join.to.key.iter().cloned())
            .collect::<BTreeSet<_>>()
    };
    let same_child = joins[joins.partition_point(|other| other.from.table < join.from.table)..]
        .iter()
        .take_while(|other| other.from.table == join.from.table);
    let mut shorter = same_child.filter(|other| {
        other.to.table == join.to.table
            && other.kind == JoinKind::Parent
            && other.from.key.len() < join.from.key.len()
    });
    join.from.key.len() > 1 && shorter.any(|other| pairs(other).is_subset(&pairs(join)))
}

impl Chooser<'_> {
    fn is_sampled(&self, table: TableId) -> bool {
        !self.choice.whole.contains_key(&table)
    }

    fn has_no_role(&self, table: TableId) -> bool {
        self.inputs.rules[table].role().is_none() && !self.inputs.rules[table].is_hand_written()
    }

    /// A small child of a large table is sampled all the same, or its parent could not be.
    fn leave_small_tables(&mut self) {
        for table in self.choice.ranking.clone() {
            let has_large_parent = self.choice.links[table]
                .iter()
                .any(|link| link.to_parent && !self.traits[link.far.table].small);
            if self.traits[table].small && !has_large_parent && self.has_no_role(table) {
                let rows = self
                    .inputs
                    .facts(table)
                    .and_then(|facts| facts.rows)
                    .unwrap_or_default();
                self.choice.whole.entry(table).or_insert(Whole::new(format!(
                    "small: {}",
                    count(rows as usize, "row")
                )));
            }
        }
    }

    /// Keeping a row's matches in both directions would chain through the whole table.
    fn leave_undirected_self_references(&mut self) {
        for (&table, references) in &self.choice.self_references {
            if let Some(join) = references
                .iter()
                .map(|&join| &self.joins[join])
                .find(|join| join.kind == JoinKind::Unknown)
            {
                let whole = Whole::new(
                    "it is joined to itself, and nothing shows which side is the parent",
                )
                .remedy("declare the join under `joins`, or list it under `ignore_joins`");
                self.choice
                    .whole
                    .entry(table)
                    .or_insert(whole.shown(join.evidence[0].clone()));
            }
        }
    }

    /// Leaves whole the worse root of each pair of tables that closes a cycle.
    fn break_cycles(&mut self, mut edges: Dependencies) {
        edges.retain(|&(from, to)| self.is_sampled(from) && self.is_sampled(to));
        let numbered = edges.iter().map(|&(from, to)| (from.into(), to.into()));
        let groups: TiVec<TableId, _> = cycle_groups(self.traits.len(), numbered).into();
        edges.retain(|&(from, to)| groups[from] == groups[to]);
        let graph = DiGraph::<(), (), usize>::from_edges(
            edges
                .iter()
                .map(|&(from, to)| (NodeIndex::new(from.into()), NodeIndex::new(to.into()))),
        );
        for closing in petgraph::algo::greedy_feedback_arc_set(&graph) {
            let (from, to) = edges[petgraph::visit::EdgeRef::id(&closing).index()];
            if self.is_sampled(from) && self.is_sampled(to) {
                let [worse, other] = if self.worth(&[from]) < self.worth(&[to]) {
                    [from, to]
                } else {
                    [to, from]
                };
                let join = self.choice.links[worse]
                    .iter()
                    .find(|link| link.far.table == other)
                    .map(|link| &self.joins[link.join]);
                let remedy = match join.map(|join| join.kind) {
                    Some(JoinKind::Unknown) => {
                        "declare which side of the join is the parent, under `joins`"
                    }
                    _ => "list a join of the cycle that dev can do without under `ignore_joins`",
                };
                let whole = Whole::new(format!(
                    "it is on a cycle of joins with {}",
                    self.inputs.id(other)
                ))
                .remedy(remedy);
                self.choice.whole.insert(
                    worse,
                    Whole {
                        evidence: join.map(|join| join.evidence[0].clone()),
                        ..whole
                    },
                );
            }
        }
    }

    /// How much would be lost by leaving these tables whole.
    fn worth(&self, tables: &[TableId]) -> Option<(bool, i32)> {
        tables
            .iter()
            .map(|&table| (!self.has_no_role(table), self.traits[table].score))
            .max()
    }

    fn leave_one_side_of_untraced_joins(&mut self) {
        let in_use: BTreeSet<_> = self.choice.ranking.iter().copied().collect();
        for join in &self.inputs.lineage.gaps {
            let sampled = |side: &[TableId]| {
                side.iter()
                    .copied()
                    .filter(|table| in_use.contains(table) && self.is_sampled(*table))
                    .collect::<Vec<_>>()
            };
            let (kept, left_whole) = (sampled(&join.from), sampled(&join.looked_up));
            if kept.is_empty() {
                continue;
            }
            for table in left_whole
                .into_iter()
                .filter(|&table| self.has_no_role(table))
                .collect::<Vec<_>>()
            {
                let (own, other) = (self.inputs.id(table), self.inputs.id(kept[0]));
                let whole = Whole::new(format!("its join with {other} cannot be traced to source columns")).remedy(
                    format!("declare it under `joins`, as `{other}(column) -> {own}(column)` or the other way round"),
                );
                self.choice
                    .whole
                    .insert(table, whole.shown(join.evidence.clone()));
            }
        }
    }

    /// A parent that is worth sampling for itself keeps every key that a whole table refers to.
    /// Any other would be copied nearly in full, so it stays whole, like the tables that extend one.
    fn leave_parents_of_whole_tables(&mut self) {
        let mut queue: Vec<_> = self.choice.whole.keys().rev().copied().collect();
        while let Some(table) = queue.pop() {
            let is_held = |link: &&Link| {
                link.leads == Lead::AsChild || (link.needs && !self.traits[table].small)
            };
            for link in self.choice.links[table].iter().filter(is_held) {
                let (parent, join) = (link.far.table, &self.joins[link.join]);
                let is_known = join.kind != JoinKind::Unknown;
                let is_worth_it = self.traits[parent].eventful
                    && is_known
                    && self.traits[table].noun != Some(Noun::Detail);
                if is_worth_it || !self.is_sampled(parent) || !self.has_no_role(parent) {
                    continue;
                }
                let name = self.inputs.id(table);
                let whole = match is_known {
                    _ if !link.needs => Whole::new(format!(
                        "{name} is whole, and a model goes on from it into this table"
                    ))
                    .remedy(format!("see `dbt-thimble plan {name}`")),
                    true => Whole::new(format!("{name} is whole and refers to it"))
                        .remedy(format!("see `dbt-thimble plan {name}`")),
                    false => Whole::new(format!("{name} is whole and may refer to it"))
                        .remedy("declare which side of the join is the parent, under `joins`"),
                };
                self.choice
                    .whole
                    .insert(parent, whole.shown(join.evidence[0].clone()));
                queue.push(parent);
            }
        }
    }

    fn shape(&self) -> Result<std::result::Result<TiVec<TableId, Shape>, Dependencies>> {
        let tables = self.traits.keys();
        let graph = Graph {
            links: &self.choice.links,
            whole: &tables
                .clone()
                .map(|table| !self.is_sampled(table))
                .collect::<TiVec<_, _>>(),
            refers_to_itself: &tables
                .map(|table| self.choice.self_references.contains_key(&table))
                .collect::<TiVec<_, _>>(),
            eventful: &self
                .traits
                .iter()
                .map(|traits| traits.eventful)
                .collect::<TiVec<_, _>>(),
        };
        let with_role = |role: Option<Role>| {
            let sampled = self
                .choice
                .ranking
                .iter()
                .copied()
                .filter(|&table| self.is_sampled(table));
            sampled
                .filter(|&table| self.inputs.rules[table].role() == role)
                .collect::<Vec<_>>()
        };
        let mut shapes = graph.grow(&with_role(Some(Role::Root)), &with_role(None));
        let mut waiting = with_role(Some(Role::Follows));
        while let Some(&first) = waiting.first() {
            let before = waiting.len();
            waiting
                .retain(|&table| shapes[table].root.is_none() && !graph.attach(&mut shapes, table));
            if waiting.len() == before {
                return Err(invalid(format!(
                    "{} is to follow, but no join leads to it from a sampled table",
                    self.inputs.id(first)
                ))
                .at(self.inputs.locate(first, "role"))
                .help("declare its join under `joins`, or give it another role"));
            }
        }
        Ok(graph.close(&mut shapes).map(|()| shapes))
    }
}
