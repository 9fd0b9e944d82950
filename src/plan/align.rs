//! Checks that the roles and ranges which the user has set leave every join whole.

use std::collections::VecDeque;

use jiff::civil::Date;
use rustc_hash::FxHashMap;
use typed_index_collections::TiVec;

use super::graph::Choice;
use super::ranges::{Ranges, Stated};
use super::rows::{DrawKind, Step};
use super::{Inputs, Plan, draws};
use crate::config::{Role, Window};
use crate::lineage::{Join, Side};
use crate::project::TableId;
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Severity, count};

/// Each finding costs a search of the join graph, and the first few show what is wrong.
const MAX_PER_GROUP: usize = 20;

struct Checker<'a> {
    inputs: Inputs<'a>,
    plan: &'a Plan,
    choice: &'a Choice,
    ranges: &'a Ranges,
    steps: TiVec<TableId, Vec<Step>>,
}

pub(super) fn check(
    inputs: Inputs,
    plan: &Plan,
    choice: &Choice,
    ranges: &Ranges,
) -> Vec<Diagnostic> {
    let checker = Checker {
        inputs,
        plan,
        choice,
        ranges,
        steps: choice.graph.steps(),
    };
    let mut findings = Vec::new();
    for step in checker.steps.iter().flatten() {
        if step.is_forward && !step.has_few_values {
            findings.extend(checker.independent(&plan.joins[usize::from(step.link)]));
        }
    }
    findings.extend(checker.entities());
    for group in &ranges.groups {
        findings.extend(
            group[1..]
                .iter()
                .filter_map(|&root| checker.roots(group[0], root))
                .take(MAX_PER_GROUP),
        );
    }
    for (table, _, sample) in plan.samples() {
        if sample.own.is_empty() {
            findings.extend(checker.parent(table));
        } else if !choice.is_root(table)
            && !ranges.groups.iter().any(|group| group.contains(&table))
        {
            findings.extend(checker.child(table, sample.root));
        }
    }
    findings
}

impl Checker<'_> {
    fn independent(&self, join: &Join) -> Option<Diagnostic> {
        let root = |side: &Side| {
            self.plan
                .sample(side.table)
                .filter(|_| self.inputs.rules[side.table].role() == Some(Role::Root))
        };
        let (from, to) = (root(&join.from)?, root(&join.to)?);
        let by_key = from.hashes(&join.from.key) && to.hashes(&join.to.key);
        let draw = |side: &Side| self.choice.outcome.fates[side.table].draw;
        let is_entity = |side: &Side| {
            let draw = self.choice.draw_of(side.table);
            draw.is_some_and(|draw| draw.kind != DrawKind::Rows)
        };
        // `entities` reports a root that should have gone by an entity.
        if draw(&join.from) == draw(&join.to)
            || is_entity(&join.from) != is_entity(&join.to)
            || (by_key && from.percent == to.percent)
        {
            return None;
        }
        let (child, parent) = (
            self.inputs.id(join.from.table),
            self.inputs.id(join.to.table),
        );
        let mut finding = Diagnostic::error(
            Code::IndependentSamples,
            format!("{child} and {parent} are joined, but each is sampled on its own"),
        );
        for (side, sample) in [(&join.from, from), (&join.to, to)] {
            let range = self
                .ranges
                .stated
                .get(&side.table)
                .map_or(Window::All, |stated| stated.window);
            let key = if self.inputs.rules[side.table].all.role.is_some() {
                "role"
            } else {
                "percent"
            };
            finding = finding.label(
                self.inputs.locate(side.table, key),
                format!(
                    "{}: {}% of {range}",
                    self.inputs.id(side.table),
                    sample.percent
                ),
            );
        }
        let pairs = (from.percent * to.percent * 100.0).round() / 10_000.0;
        Some(
            finding
                .label(join.evidence[0].clone(), "the join")
                .note(format!(
                    "only about {pairs}% of the joined pairs would be in both samples"
                ))
                .help(format!("set `role: follows` for {child}")),
        )
    }

    /// The tables that have an entity's key, and that the user has set to go by another share or key.
    fn entities(&self) -> Vec<Diagnostic> {
        let (inputs, choice) = (self.inputs, self.choice);
        let mut findings = Vec::new();
        let mut differs = |table: TableId, key: &str, entity: String, what: String| {
            let name = inputs.id(table);
            let finding = Diagnostic::error(
                Code::IndependentSamples,
                format!("{name} has the key of the entity {entity}, but {what}"),
            );
            findings.push(
                finding
                    .at(inputs.locate(table, key))
                    .note("the two samples would keep different values, and joins between them would lose rows")
                    .help(format!("take `{key}` off {name}, and set the share once, with `percent` at the top")),
            );
        };
        for draw in &choice.outcome.draws {
            let (DrawKind::Anchored(key) | DrawKind::Shared(key)) = draw.kind else {
                continue;
            };
            let share = draws::percent(inputs, choice, Some(draw));
            for &table in &draw.tops {
                let own = inputs.rules[table].all.percent.map(|percent| percent.get());
                if let Some(own) = own.filter(|&own| own != share) {
                    let entity = choice.sides[key].name(inputs.project);
                    differs(
                        table,
                        "percent",
                        entity,
                        format!("keeps {own}% and not {share}%"),
                    );
                }
            }
        }
        for &key in &choice.graph.by {
            let steps = self.steps[choice.graph.table_of(key)].iter();
            let mut tables: Vec<_> = steps
                .filter(|step| step.near == key)
                .map(|step| step.far_table)
                .collect();
            tables.sort_unstable();
            tables.dedup();
            for table in tables {
                let draw = choice.draw_of(table).filter(|draw| draw.is_wished);
                if draw.is_some_and(|draw| draw.kind == DrawKind::Rows && draw.tops[0] == table) {
                    let own = &inputs.rules[table].own;
                    let set = [
                        ("key", own.key.is_some()),
                        ("method", own.method.is_some()),
                        ("percent", own.percent.is_some()),
                    ];
                    let setting = set
                        .into_iter()
                        .find(|(_, is_set)| *is_set)
                        .map_or("role", |(key, _)| key);
                    let entity = choice.sides[key].name(inputs.project);
                    differs(
                        table,
                        setting,
                        entity,
                        "is set to be drawn on its own".to_owned(),
                    );
                }
            }
        }
        findings
    }

    fn roots(&self, lead: TableId, root: TableId) -> Option<Diagnostic> {
        let (first, second) = (&self.ranges.stated[&lead], &self.ranges.stated[&root]);
        if first.window == second.window {
            return None;
        }
        let (lead_name, name) = (self.inputs.id(lead), self.inputs.id(root));
        let mut finding = self.both(
            format!("the joined roots {lead_name} and {name} have different ranges"),
            (root, second),
            (lead, first),
        );
        for (table, own, other) in [(&name, second, first), (&lead_name, first, second)] {
            finding.notes.extend(
                missed(own.window, other.window).map(|days| format!("{table} would miss {days}")),
            );
        }
        Some(finding.help(remedy(&name, second, first.window)))
    }

    fn child(&self, table: TableId, root: TableId) -> Option<Diagnostic> {
        let own = self.ranges.stated.get(&table)?;
        let unbounded = Stated {
            window: Window::All,
            at: None,
            in_sql: false,
        };
        let roots = self.ranges.stated.get(&root).unwrap_or(&unbounded);
        let (name, root_name) = (self.inputs.id(table), self.inputs.id(root));
        let open_ended = match roots.window {
            Window::Fixed {
                from: Some(from), ..
            } => Window::Fixed {
                from: Some(from),
                to: None,
            },
            Window::Fixed { from: None, .. } => Window::All,
            other => other,
        };
        let finding = |message: String| {
            self.both(message, (table, own), (root, roots))
                .help(remedy(&name, own, open_ended))
        };
        if let Some(days) = missed(own.window, roots.window) {
            return Some(
                finding(format!(
                    "the range of {name} does not cover that of its root {root_name}"
                ))
                .note(format!("{name} would miss {days}")),
            );
        }
        match (own.window, roots.window) {
            (Window::Fixed { to: Some(end), .. }, Window::Fixed { to, .. }) if to == Some(end) => {
                Some(Diagnostic {
                    severity: Severity::Warning,
                    code: Code::LateRows,
                    ..finding(format!(
                        "the range of {name} ends with that of its root {root_name}, so it loses rows that come late"
                    ))
                })
            }
            _ => None,
        }
    }

    fn parent(&self, table: TableId) -> Option<Diagnostic> {
        let stated = self
            .ranges
            .stated
            .get(&table)
            .filter(|stated| stated.window != Window::All);
        let child = self.choice.leader(table)?;
        let (name, child_name) = (self.inputs.id(table), self.inputs.id(child));
        let (at, label, key) = match (stated, &self.inputs.rules[table].all.filter) {
            (Some(stated), _) => (
                stated.at.clone()?,
                format!("{name}: {}", stated.window),
                if stated.in_sql { "where" } else { "window" },
            ),
            (None, Some(_)) => (
                self.inputs.locate(table, "where"),
                format!("{name} is filtered here"),
                "where",
            ),
            (None, None) => return None,
        };
        let root = self.choice.root(table);
        let mut finding = Diagnostic::error(
            Code::MisalignedRanges,
            format!("{name} follows as a parent, so it takes no range or `where`"),
        )
        .label(at, label);
        finding
            .notes
            .extend(self.ranges.stated.get(&root).map(|range| {
                format!(
                    "its root {} has the range {}",
                    self.inputs.id(root),
                    range.window
                )
            }));
        Some(
            self.with_joins(finding, table, child)
                .note(format!("rows of {child_name} would lose every parent that is left out, however old"))
                .help(format!("delete `{key}` from {name}: it keeps only the rows that samples refer to anyway")),
        )
    }

    /// A finding that shows two ranges and the joins between their tables.
    fn both(
        &self,
        message: String,
        first: (TableId, &Stated),
        second: (TableId, &Stated),
    ) -> Diagnostic {
        let mut finding = Diagnostic::error(Code::MisalignedRanges, message);
        for (table, stated) in [first, second] {
            let text = format!("{}: {}", self.inputs.id(table), stated.window);
            finding = match &stated.at {
                Some(at) => finding.label(at.clone(), text),
                None => finding.note(format!("{text}, by default")),
            };
        }
        self.with_joins(finding, first.0, second.0)
    }

    /// Adds the shortest chain of joins between two tables.
    fn with_joins(&self, mut finding: Diagnostic, from: TableId, to: TableId) -> Diagnostic {
        let mut reached_by = FxHashMap::default();
        let mut queue = VecDeque::from([to]);
        while let Some(table) = queue
            .pop_front()
            .filter(|_| !reached_by.contains_key(&from))
        {
            for step in self.steps[table].iter().filter(|step| step.far_table != to) {
                reached_by.entry(step.far_table).or_insert_with(|| {
                    queue.push_back(step.far_table);
                    (table, step)
                });
            }
        }
        let chain = std::iter::successors(reached_by.get(&from), |(near, _)| reached_by.get(near));
        for &(near, step) in chain {
            let text = format!(
                "{} joins {}",
                self.inputs.id(step.far_table),
                self.inputs.id(near)
            );
            let join = &self.plan.joins[usize::from(step.link)];
            finding = finding.label(join.evidence[0].clone(), text);
        }
        finding
    }
}

fn remedy(table: &str, own: &Stated, wanted: Window) -> String {
    let bounds = if own.in_sql {
        "take the date bounds out of its SQL and "
    } else {
        ""
    };
    format!("for {table}, {bounds}set `window: {}`", wanted.to_yaml())
}

/// The days of `wanted` that `own` leaves out, in words.
pub(crate) fn missed(own: Window, wanted: Window) -> Option<String> {
    let ends = |window| match window {
        Window::Fixed { from, to } => (from.unwrap_or(Date::MIN), to.unwrap_or(Date::MAX)),
        _ => (Date::MIN, Date::MAX),
    };
    match (own, wanted) {
        (Window::All, _) => None,
        (Window::Rolling(own), Window::Rolling(wanted)) => (own < wanted).then(|| {
            format!(
                "the first {} of the range",
                count((wanted - own) as usize, "day")
            )
        }),
        (Window::Rolling(_), Window::All) => Some(format!("everything before the last {own}")),
        (Window::Rolling(_), _) | (_, Window::Rolling(_)) => {
            Some("more days as time passes, since only one of the two ranges rolls".into())
        }
        (Window::Fixed { .. }, _) => {
            let ((own_from, own_to), (from, to)) = (ends(own), ends(wanted));
            let gaps = [(from, own_from.min(to)), (own_to.max(from), to)]
                .into_iter()
                .filter(|(start, end)| start < end);
            let words = gaps.map(|gap| match gap {
                (Date::MIN, end) => format!("everything before {end}"),
                (start, Date::MAX) => format!("everything from {start} on"),
                (start, end) => format!(
                    "{start}..{end} ({})",
                    count((end - start).get_days() as usize, "day")
                ),
            });
            Some(words.collect::<Vec<_>>().join(" and ")).filter(|words| !words.is_empty())
        }
    }
}
