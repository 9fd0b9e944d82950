//! Works out the date range that the user sets for each table, and the one that it gets.

use std::collections::BTreeMap;

use jiff::ToSpan;
use petgraph::unionfind::UnionFind;

use super::by_hand::ByHand;
use super::choose::Choice;
use super::{Inputs, MatchKind, Range, TableDate};
use crate::config::{Window, invalid};
use crate::lineage::{self, DateBound};
use crate::project::TableId;
use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result};

/// A range as the user has set it.
#[derive(Clone, Debug)]
pub(crate) struct Stated {
    pub window: Window,
    /// The line that sets it. `None` for the default.
    pub at: Option<Location>,
    /// It comes from date bounds in SQL, which the sample holds already.
    pub in_sql: bool,
}

#[derive(Default)]
pub(crate) struct Ranges {
    /// For each dated root, and each follower that the user has bounded.
    pub stated: BTreeMap<TableId, Stated>,
    /// For each sampled table, what its model adds to any `where`.
    pub applied: BTreeMap<TableId, Range>,
    /// The dated roots that joins connect, in groups that each start with the one that leads.
    pub groups: Vec<Vec<TableId>>,
}

pub(crate) fn assign(
    inputs: Inputs,
    choice: &Choice,
    dates: &BTreeMap<TableId, TableDate>,
    by_hand: &ByHand,
    findings: &mut Vec<Diagnostic>,
) -> Result<Ranges> {
    let sampled = || {
        choice
            .ranking
            .iter()
            .copied()
            .filter(|&table| choice.shapes[table].root.is_some())
    };
    let mut ranges = Ranges::default();
    let mut own_windows = BTreeMap::new();
    for table in sampled() {
        let (rule, date) = (&inputs.rules[table], dates.get(&table));
        // A pattern's window is for the roots that it matches and that have a date.
        let window = rule.own.window.or(rule
            .all
            .window
            .filter(|_| choice.shapes[table].draws && date.is_some()));
        if date.is_none()
            && window.is_some_and(|window| window != Window::All)
            && choice.shapes[table].pulls
        {
            return Err(invalid(format!(
                "{} has a window, but no date column is known for it",
                inputs.id(table)
            ))
            .at(inputs.locate(table, "window"))
            .help("name the column with `date` beside it"));
        }
        own_windows.extend(window.map(|window| (table, window)));
        let from_window = window.map(|window| Stated {
            window,
            at: Some(inputs.locate(table, "window")),
            in_sql: false,
        });
        let stated = match (
            by_hand.written_range(table, date),
            from_window,
            in_filter(inputs, table, date, findings),
        ) {
            (Some(written), ..) => Some(written),
            (None, Some(set), Some(bounds)) => Some(Stated {
                window: overlap(set.window, bounds.window),
                ..set
            }),
            (None, set, bounds) => set.or(bounds),
        };
        ranges.stated.extend(stated.map(|stated| (table, stated)));
    }

    let mut connected = UnionFind::<usize>::new(choice.links.len());
    for link in choice.links.iter().flatten() {
        connected.union(link.near.table.into(), link.far.table.into());
    }
    let mut groups: BTreeMap<usize, Vec<TableId>> = BTreeMap::new();
    for root in sampled().filter(|&table| {
        choice.shapes[table].draws
            && (dates.contains_key(&table) || ranges.stated.contains_key(&table))
    }) {
        groups
            .entry(connected.find(root.into()))
            .or_default()
            .push(root);
    }
    ranges.groups = groups.into_values().collect();
    let choices = &inputs.config.choices;
    let for_all = choices.file.window.map(|window| Stated {
        window,
        at: Some(choices.locate(&["window"])),
        in_sql: false,
    });
    for group in &ranges.groups {
        // Where no window is set for all roots, one that is set for a root goes for those joined to it.
        let inherited = group
            .iter()
            .find_map(|root| ranges.stated.get(root))
            .map(|stated| Stated {
                in_sql: false,
                ..stated.clone()
            });
        let shared = for_all.clone().or(inherited).unwrap_or(Stated {
            window: Window::DEFAULT,
            at: None,
            in_sql: false,
        });
        let mut lead = None;
        for &root in group {
            let stated = ranges.stated.entry(root).or_insert_with(|| {
                own_windows.insert(root, shared.window);
                shared.clone()
            });
            if let Some(&window) = own_windows
                .get(&root)
                .filter(|window| **window != Window::All)
            {
                let lead = if matches!(stated.window, Window::Rolling(_)) {
                    *lead.get_or_insert(root)
                } else {
                    root
                };
                ranges.applied.insert(root, Range::Window { window, lead });
            }
        }
    }
    for table in sampled() {
        let range = match (choice.shapes[table].draws, own_windows.get(&table)) {
            (true, _) => continue,
            (false, own) => child_range(inputs, choice, dates, &ranges, table, own.copied()),
        };
        ranges.applied.extend(range.map(|range| (table, range)));
    }
    Ok(ranges)
}

/// A child is bounded below, for pruning, and not above: lines ship after the order.
fn child_range(
    inputs: Inputs,
    choice: &Choice,
    dates: &BTreeMap<TableId, TableDate>,
    ranges: &Ranges,
    table: TableId,
    own: Option<Window>,
) -> Option<Range> {
    let (shape, date) = (&choice.shapes[table], dates.get(&table)?);
    let root = shape.root?;
    let root_date = dates.get(&root);
    let can_ask_root = root_date.is_some_and(|date| !date.pseudo);
    match own {
        Some(Window::All) => return None,
        Some(Window::Rolling(days)) if can_ask_root => return Some(Range::SinceRoot { days }),
        Some(window) => {
            return Some(Range::Window {
                window,
                lead: table,
            });
        }
        None => {}
    }
    let is_event_pair = date.is_event_time() && root_date?.is_event_time();
    if !is_event_pair
        || shape.unbounded
        || ranges.stated.contains_key(&table)
        || !descends_only_from(choice, table, root)
    {
        return None;
    }
    let margin = inputs.config.margin_days;
    match ranges.applied.get(&root)? {
        Range::Window {
            window: Window::Rolling(days),
            ..
        } if can_ask_root => Some(Range::SinceRoot {
            days: days + margin,
        }),
        Range::Window {
            window: Window::Fixed {
                from: Some(from), ..
            },
            ..
        } => Some(Range::Since(from.saturating_sub(i64::from(margin).days()))),
        _ => None,
    }
}

/// Whether every row of `table` that is kept as a child goes back to a row that `root` drew.
fn descends_only_from(choice: &Choice, table: TableId, root: TableId) -> bool {
    const MAX_STEPS: usize = 64;
    let mut open = vec![table];
    for _ in 0..MAX_STEPS {
        let Some(next) = open.pop() else { return true };
        let shape = &choice.shapes[next];
        let has_older_rows = next != table
            && !shape.drafted
            && (!shape.extras.is_empty() || choice.self_references.contains_key(&next));
        if has_older_rows
            || (next != root
                && (shape.draws || shape.base.iter().any(|term| term.kind != MatchKind::Child)))
        {
            return false;
        }
        open.extend(shape.base.iter().map(|term| term.other.table));
    }
    false
}

fn in_filter(
    inputs: Inputs,
    table: TableId,
    date: Option<&TableDate>,
    findings: &mut Vec<Diagnostic>,
) -> Option<Stated> {
    let filter = inputs.rules[table].all.filter.as_ref()?;
    let at = inputs.locate(table, "where");
    let Some(bounds) = lineage::date_bounds(filter, inputs.config.warehouse) else {
        findings.push(
            Diagnostic::warning(
                Code::UnreadWhere,
                format!(
                    "the `where` of {} could not be parsed, so its date bounds are not checked",
                    inputs.id(table)
                ),
            )
            .at(at)
            .help("look for a typing error, and set date ranges with `window`"),
        );
        return None;
    };
    Some(Stated {
        window: bounded(&bounds, date)?,
        at: Some(at),
        in_sql: true,
    })
}

/// The range that bounds in SQL amount to: those on the table's date, or else the first.
pub(crate) fn bounded(bounds: &[DateBound], date: Option<&TableDate>) -> Option<Window> {
    let on_date = |bound: &&DateBound| {
        date.is_some_and(|date| {
            date.value
                .columns
                .iter()
                .any(|name| name.eq_ignore_ascii_case(&bound.column))
        })
    };
    match *bounds.iter().find(on_date).or(bounds.first())? {
        DateBound {
            last_days: Some(days),
            ..
        } => Some(Window::Rolling(days)),
        DateBound {
            from: None,
            to: None,
            ..
        } => None,
        DateBound { from, to, .. } => Some(Window::Fixed { from, to }),
    }
}

fn overlap(window: Window, bounds: Window) -> Window {
    match (window, bounds) {
        (
            Window::Fixed { from, to },
            Window::Fixed {
                from: other_from,
                to: other_to,
            },
        ) => Window::Fixed {
            from: from.max(other_from),
            to: to.into_iter().chain(other_to).min(),
        },
        (Window::Rolling(days), Window::Rolling(other)) => Window::Rolling(days.min(other)),
        _ => bounds,
    }
}
