//! Tells the planner what is known and guessed about the tables, their keys and their joins.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use typed_index_collections::{TiVec, ti_vec};

use super::rows::{self, Graph, KeyId, Kind, Link, Nature, Outcome, Values, Wish};
use super::whole::Whole;
use super::{Inputs, TableDate, columns, ranges};
use crate::config::{By, Role, Window, invalid};
use crate::heuristics::{self, DateTiming, Noun, Subject};
use crate::lineage::{Expression, GroupingUse, Join, JoinBasis, JoinKind, Side};
use crate::project::TableId;
use crate::support::diagnostic::Result;

/// A table this large grows with time, whether or not its date is known.
const MANY_ROWS: u64 = 1_000_000;
/// A parent with more children each than this is something they refer to, not their header.
const MAX_FAN_OUT: u64 = 200;
/// A twentieth of fewer values than this is too few to stand for all.
pub(crate) const MANY_VALUES: u64 = 200;
/// Tables are trifling while together they are at most a twentieth of a twentieth of all rows.
const TRIFLING_ONE_IN: u64 = 400;

/// What the planner made of the graph.
pub(super) struct Choice {
    pub graph: Graph,
    pub outcome: Outcome,
    /// The SQL of each key of the graph.
    pub sides: TiVec<KeyId, Side>,
    /// The tables that were whole from the start, and why.
    pub required: BTreeMap<TableId, Whole>,
}

pub(super) fn choose(
    inputs: Inputs,
    tables: &BTreeSet<TableId>,
    joins: &[Join],
    dates: &BTreeMap<TableId, TableDate>,
    bounds: &BTreeMap<TableId, Window>,
    required: BTreeMap<TableId, Whole>,
) -> Result<Choice> {
    let mut keys = Keys::new(inputs);
    let mut graph = Graph {
        links: joins.iter().map(|join| keys.link(join)).collect(),
        by: keys.entities()?,
        by_rows: inputs.config.by == By::Rows,
        gaps: gaps(inputs),
        ..Graph::default()
    };
    keys.add_groupings(tables);

    let (shapes, small) = (shapes(inputs, joins), small_tables(inputs, tables));
    let has_sizes = tables.iter().any(|&table| inputs.rows(table).is_some());
    for (table, source) in inputs.project.tables.iter_enumerated() {
        let rule = &inputs.rules[table];
        if !tables.contains(&table) {
            graph.tables.push(rows::Table {
                wish: Wish::Unused,
                ..rows::Table::default()
            });
            continue;
        }
        let nature = nature(inputs, table, &shapes[table], dates.get(&table));
        graph.tables.push(rows::Table {
            wish: match rule.role() {
                _ if required.contains_key(&table) => Wish::Whole,
                Some(Role::Root) => Wish::Root,
                Some(Role::Follows) => Wish::Follows,
                Some(Role::Whole) | None => Wish::None,
            },
            nature,
            subject: subject(inputs, table, &source.name),
            is_small: small.contains(&table) && rule.role().is_none() && !rule.is_hand_written(),
            weight: weight(inputs.rows(table), nature, &shapes[table], has_sizes),
            is_bounded: rule.all.filter.is_some()
                || rule.is_hand_written()
                || bounds.contains_key(&table)
                || ranges::may_get_range(inputs, table, nature, dates.get(&table)),
            is_hand_written: rule.is_hand_written(),
        });
    }
    graph.keys = keys.keys;

    let outcome = rows::plan(&graph).map_err(|rows::Stranded(table)| {
        let id = inputs.id(table);
        invalid(format!(
            "{id} is to follow, but no join leads to it from a sampled table"
        ))
        .at(inputs.locate(table, "role"))
        .help("declare its join under `joins`, or give it another role")
    })?;
    Ok(Choice {
        graph,
        outcome,
        sides: keys.sides,
        required,
    })
}

fn gaps(inputs: Inputs) -> Vec<rows::Gap> {
    let gaps = inputs.lineage.gaps.iter();
    gaps.map(|gap| rows::Gap {
        looked_up: gap.looked_up.clone(),
    })
    .collect()
}

/// Numbers the keys.
struct Keys<'a> {
    inputs: Inputs<'a>,
    keys: TiVec<KeyId, rows::Key>,
    sides: TiVec<KeyId, Side>,
    ids: FxHashMap<Side, KeyId>,
    unique: BTreeSet<(TableId, &'a [Expression])>,
}

impl<'a> Keys<'a> {
    fn new(inputs: Inputs<'a>) -> Self {
        let unique = inputs.lineage.unique_keys.iter();
        Self {
            inputs,
            keys: TiVec::new(),
            sides: TiVec::new(),
            ids: FxHashMap::default(),
            unique: unique.map(|(table, key)| (*table, &key[..])).collect(),
        }
    }

    fn id(&mut self, side: &Side) -> KeyId {
        if let Some(&id) = self.ids.get(side) {
            return id;
        }
        let parts = match &side.key[..] {
            [_] => vec![self.keys.next_key()],
            parts => parts
                .iter()
                .map(|part| self.single(side.table, part))
                .collect(),
        };
        let names = || side.key.iter().flat_map(|part| &part.columns);
        let measured = self.inputs.key_facts(side.table, &side.key);
        // A count over part of a table can show that there are many values, but not that there are few.
        let distinct = measured.and_then(|facts| {
            facts
                .distinct
                .filter(|&distinct| !facts.partial || distinct >= MANY_VALUES)
        });
        let subject = names().map(|name| heuristics::subject(name)).min();
        let subject = subject.unwrap_or_default();
        let is_common =
            |name: &String| heuristics::has_few_values(name) || heuristics::looks_like_date(name);
        let id = self.keys.push_and_get_key(rows::Key {
            table: side.table,
            parts,
            values: match distinct {
                _ if names().all(|name| heuristics::is_surely_date(name)) => Values::Few,
                Some(distinct) if distinct >= MANY_VALUES => Values::Many,
                // The build finds a fair share even of a few dozen patients.
                Some(distinct) if subject == Subject::Person && distinct >= 20 => Values::Unknown,
                Some(_) if subject != Subject::Other || !self.is_unique(side) => Values::Few,
                None if names().all(is_common) => Values::Few,
                _ => Values::Unknown,
            },
            subject,
            is_id: names().any(|name| heuristics::looks_like_key(name)),
            is_unique: self.is_unique(side),
            uses: 0,
        });
        self.sides.push(side.clone());
        self.ids.insert(side.clone(), id);
        id
    }

    fn single(&mut self, table: TableId, value: &Expression) -> KeyId {
        let key = vec![value.clone()];
        self.id(&Side { table, key })
    }

    fn is_unique(&self, side: &Side) -> bool {
        let measured = self.inputs.key_facts(side.table, &side.key);
        measured.and_then(|facts| facts.unique).unwrap_or_else(|| {
            let is_identity = |name: &String| heuristics::is_identity(name);
            self.unique.contains(&(side.table, &side.key[..]))
                || side
                    .key
                    .iter()
                    .flat_map(|part| &part.columns)
                    .all(is_identity)
        })
    }

    fn link(&mut self, join: &Join) -> Link {
        let (from, to) = (self.id(&join.from), self.id(&join.to));
        if join.on_date {
            self.keys[from].values = Values::Few;
            self.keys[to].values = Values::Few;
        }
        Link {
            from,
            to,
            kind: match (join.kind, join.basis) {
                (JoinKind::Parent, JoinBasis::Name) => Kind::Named,
                (JoinKind::Parent, JoinBasis::Shape) => Kind::Probable,
                (JoinKind::Parent, _) => Kind::Stated,
                (JoinKind::Lookup, _) => Kind::Lookup,
                (JoinKind::Unknown, _) => Kind::Undirected,
            },
            walked_down: join.walked_down,
        }
    }

    fn entities(&mut self) -> Result<Vec<KeyId>> {
        let inputs = self.inputs;
        let By::Entities(entities) = &inputs.config.by else {
            return Ok(Vec::new());
        };
        let mut keys = Vec::new();
        for (index, end) in entities.iter().enumerate() {
            let at = inputs.config.choices.locate(&["by", &index.to_string()]);
            let side = columns::side(inputs, end, &at)?;
            // Models may compare the column through a cast, and their spelling is the one that joins.
            let spelled_by_models = self.sides.iter_enumerated().find(|(_, known)| {
                let columns = |side: &Side| -> Vec<_> {
                    let names = side.key.iter().flat_map(|part| &part.columns);
                    names.map(|name| name.to_lowercase()).collect()
                };
                known.table == side.table
                    && side.key.iter().all(|part| part.bare)
                    && columns(known) == columns(&side)
            });
            let known = self
                .ids
                .get(&side)
                .copied()
                .or(spelled_by_models.map(|(id, _)| id));
            keys.push(known.unwrap_or_else(|| self.id(&side)));
        }
        Ok(keys)
    }

    /// Models group by statuses and names too, so a `group by` only counts for an identifier.
    fn add_groupings(&mut self, tables: &BTreeSet<TableId>) {
        let mut seen = BTreeSet::new();
        for grouping in &self.inputs.lineage.groupings {
            let is_identifier = grouping.value.columns.iter().any(|name| {
                heuristics::looks_like_key(name) || heuristics::subject(name) == Subject::Person
            });
            if tables.contains(&grouping.table)
                && (is_identifier || grouping.by != GroupingUse::GroupBy)
            {
                let key = self.single(grouping.table, &grouping.value);
                if seen.insert((key, grouping.node)) {
                    self.keys[key].uses += 1;
                }
            }
        }
    }
}

/// How a table sits among its joins.
#[derive(Clone, Default)]
struct Shape {
    parents: BTreeSet<TableId>,
    has_children: bool,
    is_looked_up: bool,
    /// It is measured to have very many children a row.
    fans_out: bool,
}

fn shapes(inputs: Inputs, joins: &[Join]) -> TiVec<TableId, Shape> {
    let mut shapes = ti_vec![Shape::default(); inputs.project.tables.len()];
    for join in joins.iter().filter(|join| join.from.table != join.to.table) {
        let (child, parent) = (join.from.table, join.to.table);
        shapes[parent].is_looked_up |= join.kind != JoinKind::Unknown;
        if join.kind == JoinKind::Parent {
            shapes[child].parents.insert(parent);
            shapes[parent].has_children = true;
            if let (Some(children), Some(parents)) = (inputs.rows(child), inputs.rows(parent)) {
                shapes[parent].fans_out |= children / parents.max(1) > MAX_FAN_OUT;
            }
        }
    }
    shapes
}

fn nature(inputs: Inputs, table: TableId, shape: &Shape, date: Option<&TableDate>) -> Nature {
    let is_large = inputs.rows(table) >= Some(MANY_ROWS);
    let has_parent = !shape.parents.is_empty();
    // A table of branches may well have `updated_at` as its event time.
    let dates_events = date.is_some_and(|date| {
        let mut names = date.value.columns.iter();
        date.is_event_time() && names.all(|name| heuristics::timing(name) <= DateTiming::Plain)
    });
    let name = &inputs.project.tables[table].name;
    let is_event = match heuristics::noun(name) {
        _ if shape.fans_out && !is_large => return Nature::Dimension,
        Some(Noun::Entity) => return Nature::Dimension,
        // `call_center` holds no calls.
        _ if shape.has_children && heuristics::subject(name) == Subject::Reference => {
            return Nature::Dimension;
        }
        Some(Noun::Event) => true,
        Some(Noun::Detail) if has_parent && !shape.has_children => return Nature::Detail,
        _ if shape.has_children => dates_events || (is_large && has_parent),
        _ if shape.is_looked_up => is_large || date.is_some_and(TableDate::is_event_time),
        _ => is_large || date.is_some() || shape.parents.len() > 1,
    };
    if is_event {
        Nature::Event
    } else {
        Nature::Unknown
    }
}

fn subject(inputs: Inputs, table: TableId, name: &str) -> Subject {
    match (heuristics::subject(name), inputs.rows(table)) {
        (Subject::Other, Some(..MANY_VALUES)) | (_, Some(..20)) => Subject::Reference,
        (subject, _) => subject,
    }
}

/// A guess only has to rank the tables, and to fit among those that are measured.
fn weight(rows: Option<u64>, nature: Nature, shape: &Shape, has_sizes: bool) -> u64 {
    let guess = match nature {
        Nature::Event | Nature::Detail => 100,
        Nature::Unknown if !shape.has_children && !shape.parents.is_empty() => 50,
        Nature::Unknown => 10,
        Nature::Dimension => 3,
    };
    let scale = if has_sizes { MANY_ROWS / 100 } else { 1 };
    rows.unwrap_or(guess * scale).max(1)
}

/// Those below `whole_below`, and those that are a trifling share of what dev reads.
fn small_tables(inputs: Inputs, tables: &BTreeSet<TableId>) -> BTreeSet<TableId> {
    let whole_below = inputs.config.whole_below;
    let sized = tables
        .iter()
        .filter_map(|&table| Some((inputs.rows(table)?, table)));
    let mut sized: Vec<_> = sized.collect();
    sized.sort_unstable();
    let total: u64 = sized
        .iter()
        .fold(0, |total, (rows, _)| total.saturating_add(*rows));
    let is_set = inputs.config.choices.file.whole_below.is_some();
    let trifling = if is_set { 0 } else { total / TRIFLING_ONE_IN };
    let mut so_far = 0u64;
    let small = sized.into_iter().take_while(|&(rows, _)| {
        so_far = so_far.saturating_add(rows);
        rows < whole_below || so_far < trifling
    });
    small.map(|(_, table)| table).collect()
}

impl Choice {
    /// The tables that are sampled, each after those that it follows.
    pub(super) fn sampled(&self) -> impl Iterator<Item = TableId> {
        self.outcome.order.iter().copied()
    }

    pub(super) fn draw_of(&self, table: TableId) -> Option<&rows::Draw> {
        Some(&self.outcome.draws[self.outcome.fates[table].draw?])
    }

    /// The table that `table` follows in the first place.
    pub(super) fn leader(&self, table: TableId) -> Option<TableId> {
        let fate = &self.outcome.fates[table];
        let first = match fate.own.first().map(|reason| &reason.pick) {
            Some(rows::Pick::Follows(leader)) => leader,
            Some(_) => return None,
            None => fate.referrers.first()?,
        };
        Some(self.graph.table_of(first.theirs))
    }

    /// A root draws, or has the entity's key and goes by that.
    pub(super) fn is_root(&self, table: TableId) -> bool {
        let Some(draw) = self.draw_of(table) else {
            return false;
        };
        match self.leader(table) {
            None => true,
            Some(leader) => {
                matches!(draw.kind, rows::DrawKind::Anchored(_))
                    && leader == draw.tops[0]
                    && self.graph.tables[table].wish != Wish::Follows
            }
        }
    }

    /// The root that `table` goes back to.
    pub(super) fn root(&self, mut table: TableId) -> TableId {
        while !self.is_root(table)
            && let Some(leader) = self.leader(table)
        {
            table = leader;
        }
        table
    }
}
