//! Checks that the roles and ranges which the user has set leave every join whole.

use std::collections::VecDeque;

use jiff::civil::Date;
use rustc_hash::FxHashMap;

use super::choose::Choice;
use super::ranges::{Ranges, Stated};
use super::traits::has_few_values;
use super::{DrawMethod, Inputs, MatchKind, Plan, Sample};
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
}

pub(crate) fn check(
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
    };
    let mut findings: Vec<_> = plan
        .joins
        .iter()
        .filter_map(|join| checker.independent(join))
        .collect();
    for group in &ranges.groups {
        findings.extend(
            group[1..]
                .iter()
                .filter_map(|&root| checker.roots(group[0], root))
                .take(MAX_PER_GROUP),
        );
    }
    for (table, _, sample) in plan.samples().filter(|(.., sample)| sample.draw.is_none()) {
        let is_child = sample
            .matches
            .iter()
            .any(|link| link.kind == MatchKind::Child);
        let on_date = choice.shapes[table]
            .base
            .iter()
            .any(|term| term.kind == MatchKind::Peer && plan.joins[term.join].on_date);
        findings.extend(if is_child || on_date {
            checker.child(table, sample.root)
        } else {
            checker.parent(table)
        });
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
        let is_hashed = |sample: &Sample, side: &Side| {
            sample
                .draw
                .as_ref()
                .is_some_and(|draw| draw.method == DrawMethod::Hash(side.key.clone()))
        };
        let by_key = is_hashed(from, &join.from) && is_hashed(to, &join.to);
        if join.from.table == join.to.table
            || has_few_values(join)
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
        let child = self.choice.shapes[table].base[0].other.table;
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
        let root = self.choice.shapes[table].root?;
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
            for link in self.choice.links[table]
                .iter()
                .filter(|link| link.far.table != to)
            {
                reached_by.entry(link.far.table).or_insert_with(|| {
                    queue.push_back(link.far.table);
                    link
                });
            }
        }
        for link in std::iter::successors(reached_by.get(&from), |link| {
            reached_by.get(&link.near.table)
        }) {
            let text = format!(
                "{} joins {}",
                self.inputs.id(link.far.table),
                self.inputs.id(link.near.table)
            );
            finding = finding.label(self.plan.joins[link.join].evidence[0].clone(), text);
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
