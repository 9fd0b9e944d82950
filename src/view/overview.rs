//! The whole plan as text: a tree for each root, then what stays whole, the joins and the caveats.

use std::collections::BTreeMap;
use std::fmt::Write;

use anstyle::Style;

use super::{GapView, PlanView, TableView};
use crate::config::Role;
use crate::support::diagnostic::count;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
const WIDTH: usize = 100;
/// Deeper followers are listed at this depth, so that a long chain stays on the page.
const MAX_DEPTH: usize = 8;
/// Longer names push their own line's columns, and not every line's.
const MAX_NAME_WIDTH: usize = 48;
const BRIEF_LINES: usize = 24;
const WRAPPED_LINES: usize = 6;

pub(crate) fn overview(plan: &PlanView) -> String {
    let mut text = headline(plan) + "\n";
    let (joined, alone) = trees(plan);
    for tree in &joined {
        let _ = write!(text, "\n{}", lines(tree, true).concat());
    }
    section(&mut text, "Sampled on their own", lines(&alone, false));
    section(&mut text, "Whole: dev reads the real table", whole(plan));
    let join = |join: &super::JoinView| {
        format!(
            "{}{}  {DIM}{}{DIM:#}\n",
            join.rule,
            join.caveat(),
            join.evidence[0]
        )
    };
    section(&mut text, "Joins", plan.joins.iter().map(join).collect());
    section(
        &mut text,
        "Gaps: tables meet, and no join could be traced",
        plan.gaps.iter().map(gap).collect(),
    );
    let real = plan.real_reads.iter().map(|read| {
        format!(
            "{}: {}  {DIM}{}{DIM:#}\n",
            read.table, read.reader, read.location
        )
    });
    section(
        &mut text,
        "Still reading a real table in dev",
        real.collect(),
    );
    let unchecked = plan
        .unchecked
        .iter()
        .map(|model| format!("{}  {DIM}{}{DIM:#}\n", model.file, model.reason));
    section(
        &mut text,
        "Unchecked: switched, but not searched for joins",
        unchecked.collect(),
    );
    section(&mut text, "Good to know", notes(plan));
    text + "\n`dbt-thimble plan source.table` explains one table.\n"
}

fn gap(gap: &GapView) -> String {
    let from = if gap.from.is_empty() {
        gap.model.clone()
    } else {
        gap.from.join(", ")
    };
    format!(
        "{from} with {}: {}  {DIM}{}{DIM:#}\n",
        gap.looked_up.join(", "),
        gap.reason,
        gap.location
    )
}

/// `3 joins`, or `3 joins and 1 gap`.
pub(crate) fn joins_and_gaps(joins: usize, gaps: usize) -> String {
    if gaps == 0 {
        count(joins, "join")
    } else {
        format!("{} and {}", count(joins, "join"), count(gaps, "gap"))
    }
}

/// The first lines of the plan, for `init`.
pub(crate) fn brief(plan: &PlanView) -> String {
    let (joined, alone) = trees(plan);
    let whole: Vec<_> = plan
        .tables
        .iter()
        .filter(|table| table.sample.is_none())
        .map(|table| (table.id.clone(), table))
        .collect();
    let rows: Vec<_> = joined
        .into_iter()
        .flatten()
        .chain(alone)
        .chain(whole)
        .collect();
    let more = (rows.len() > BRIEF_LINES).then(|| {
        format!(
            "and {} more: see `dbt-thimble plan`\n",
            rows.len() - BRIEF_LINES
        )
    });
    format!(
        "{}\n\n{}{}",
        headline(plan),
        lines(&rows[..rows.len().min(BRIEF_LINES)], false).concat(),
        more.unwrap_or_default()
    )
}

fn headline(plan: &PlanView) -> String {
    let with = |role: Role| {
        plan.tables
            .iter()
            .filter(|table| table.role == role)
            .count()
    };
    format!(
        "{BOLD}{}: {}, {} following, {} whole.{BOLD:#} {} found; {} of {} analysed.",
        count(plan.tables.len(), "table"),
        count(with(Role::Root), "root"),
        with(Role::Follows),
        with(Role::Whole),
        joins_and_gaps(plan.joins.len(), plan.gaps.len()),
        plan.models.saturating_sub(plan.unchecked.len()),
        count(plan.models, "model"),
    )
}

/// A table, behind the branches that lead to it.
type Row<'a> = (String, &'a TableView);

/// The trees that have followers, the largest first, and the sampled tables that have none.
fn trees(plan: &PlanView) -> (Vec<Vec<Row<'_>>>, Vec<Row<'_>>) {
    let sampled: BTreeMap<_, _> = plan
        .tables
        .iter()
        .filter(|table| table.sample.is_some())
        .map(|table| (table.id.as_str(), table))
        .collect();
    let mut followers: BTreeMap<Option<&str>, Vec<&TableView>> = BTreeMap::new();
    for table in sampled.values() {
        followers
            .entry(
                table
                    .follows
                    .as_deref()
                    .filter(|leader| sampled.contains_key(leader)),
            )
            .or_default()
            .push(table);
    }
    let tree = |&root| {
        let mut rows = Vec::new();
        let mut open: Vec<(&TableView, String, &str)> = vec![(root, String::new(), "")];
        while let Some((table, trunk, branch)) = open.pop() {
            rows.push((format!("{trunk}{branch}{}", table.id), table));
            let grows = !branch.is_empty() && trunk.chars().count() < 3 * MAX_DEPTH;
            let trunk = trunk
                + if !grows {
                    ""
                } else if branch == "└─ " {
                    "   "
                } else {
                    "│  "
                };
            let below = followers
                .get(&Some(table.id.as_str()))
                .into_iter()
                .flatten()
                .rev()
                .enumerate();
            open.extend(below.map(|(index, &follower)| {
                (
                    follower,
                    trunk.clone(),
                    if index == 0 { "└─ " } else { "├─ " },
                )
            }));
        }
        rows
    };
    let (mut joined, alone): (Vec<_>, Vec<_>) = followers
        .get(&None)
        .into_iter()
        .flatten()
        .map(tree)
        .partition(|rows| rows.len() > 1);
    joined.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    (joined, alone.into_iter().flatten().collect())
}

fn lines(rows: &[Row], with_root_reason: bool) -> Vec<String> {
    let width = rows
        .iter()
        .map(|(name, _)| name.chars().count())
        .filter(|&width| width <= MAX_NAME_WIDTH)
        .max()
        .unwrap_or(0);
    let line = |(name, table): &Row| {
        let style = if table.role == Role::Root {
            BOLD
        } else {
            Style::new()
        };
        let reason =
            Some(table.reason.clone()).filter(|_| table.percent.is_none() || with_root_reason);
        let details: Vec<_> = [kept(table), reason].into_iter().flatten().collect();
        let size = size(table)
            .map(|size| format!("  {DIM}{size}{DIM:#}"))
            .unwrap_or_default();
        format!(
            "{style}{name:width$}  {:7}{style:#}  {}{size}\n",
            table.role.as_str(),
            details.join("; ")
        )
    };
    rows.iter().map(line).collect()
}

/// The share, range and filter of a sample, in words.
pub(super) fn kept(table: &TableView) -> Option<String> {
    let range = table
        .range
        .as_ref()
        .zip(table.date.as_ref())
        .map(|(range, date)| format!("{range} by {}", date.sql));
    let share = match (table.percent, range) {
        _ if table.sample.as_ref()?.hand_written => return Some("hand-written".into()),
        (Some(percent), range) => Some(format!(
            "{percent}% of {}",
            range.unwrap_or("its rows".into())
        )),
        (None, range) => range,
    };
    let parts: Vec<_> = [
        share,
        table
            .filter
            .as_ref()
            .map(|filter| format!("where {filter}")),
    ]
    .into_iter()
    .flatten()
    .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

pub(super) fn size(table: &TableView) -> Option<String> {
    let rows = table.rows.map(|rows| match table.estimate.rows_kept {
        Some(kept) => format!("~{} of {} rows", short(kept), short(rows)),
        None => format!("{} rows", short(rows)),
    });
    let parts: Vec<_> = [
        rows,
        table
            .estimate
            .bytes_scanned
            .map(|bytes| format!("scans ~{}", crate::support::format::size(bytes as i64))),
    ]
    .into_iter()
    .flatten()
    .collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// `950`, `1.2M`, `29k`.
fn short(count: u64) -> String {
    let power = (count.max(1).ilog10() / 3).min(4);
    let scaled = count as f64 / 1000f64.powi(power as i32);
    format!(
        "{scaled:.0$}{1}",
        usize::from(scaled < 10.0 && power > 0),
        ["", "k", "M", "bn", "tn"][power as usize]
    )
}

/// Grouped by reason, which hundreds of tables may share.
fn whole(plan: &PlanView) -> Vec<String> {
    let mut by_reason: BTreeMap<&str, Vec<&TableView>> = BTreeMap::new();
    for table in plan.tables.iter().filter(|table| table.sample.is_none()) {
        by_reason.entry(&table.reason).or_default().push(table);
    }
    let mut lines = Vec::new();
    for (reason, tables) in by_reason {
        let evidence = tables[0]
            .evidence
            .as_ref()
            .map(|at| format!("  {DIM}{at}{DIM:#}"))
            .unwrap_or_default();
        lines.push(format!("{reason}{evidence}\n"));
        lines.extend(
            fill(
                &tables
                    .iter()
                    .map(|table| table.id.as_str())
                    .collect::<Vec<_>>(),
            )
            .into_iter()
            .map(|line| format!("  {line}\n")),
        );
        lines.extend(
            tables[0]
                .remedy
                .as_ref()
                .map(|remedy| format!("  {DIM}to change that, {remedy}{DIM:#}\n")),
        );
    }
    lines
}

fn notes(plan: &PlanView) -> Vec<String> {
    type Topic = (&'static str, fn(&TableView) -> bool);
    let topics: [Topic; 4] = [
        (
            "no date is known, so these roots have no range and no partition; name one with `date` in thimble.yml:",
            |table| table.percent.is_some() && table.date.is_none(),
        ),
        ("building these scans the whole table:", |table| {
            table.scans_whole_table
        }),
        (
            "these are drawn by storage block, so small partitions are in or out as whole days; `inspect` tells where to draw by row:",
            |table| table.block_bias && table.rows.is_none(),
        ),
        (
            "these samples are views, which copy no protected value or keep up with one that has some:",
            |table| table.sample.as_ref().is_some_and(|sample| sample.view),
        ),
    ];
    let mut lines: Vec<_> = plan.notes.iter().map(|note| format!("{note}\n")).collect();
    if let Some(rows) = plan.tables.iter().find_map(|table| table.whole_below) {
        lines.push(format!(
            "a root that turns out to have fewer than {rows} rows is copied whole\n"
        ));
    }
    for (topic, applies) in topics {
        let names: Vec<_> = plan
            .tables
            .iter()
            .filter(|table| applies(table))
            .map(|table| table.id.as_str())
            .collect();
        lines.extend(names.first().map(|_| format!("{topic}\n")));
        lines.extend(
            wrapped(&names)
                .into_iter()
                .map(|line| format!("  {line}\n")),
        );
    }
    lines
}

fn section(text: &mut String, title: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        let _ = write!(
            text,
            "\n{BOLD}{title}{BOLD:#}\n{}",
            lines
                .iter()
                .map(|line| format!("  {line}"))
                .collect::<String>()
        );
    }
}

/// Names on a few lines, cut short with a count.
pub(crate) fn wrapped(names: &[&str]) -> Vec<String> {
    let mut lines = fill(names);
    if lines.len() > WRAPPED_LINES {
        lines.truncate(WRAPPED_LINES - 1);
        let shown: usize = lines
            .iter()
            .map(|line| line.split_terminator(',').count())
            .sum();
        lines.push(format!(
            "and {} more, which `dbt-thimble plan --format json` lists",
            names.len().saturating_sub(shown)
        ));
    }
    lines
}

fn fill(names: &[&str]) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for name in names {
        match lines.last_mut() {
            Some(line) if line.len() + name.len() < WIDTH => drop(write!(line, ", {name}")),
            last => {
                last.into_iter().for_each(|line| line.push(','));
                lines.push((*name).to_owned());
            }
        }
    }
    lines
}
