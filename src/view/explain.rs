//! One table's plan as text, with the lines that prove it and the settings that change it.

use std::fmt::Write;

use super::overview::{BOLD, DIM, kept, size};
use super::{PlanView, TableView};
use crate::config::Role;
use crate::generate::flow_yaml;
use crate::lineage::{DateOrigin, JoinKind};
use crate::support::diagnostic::Location;

const SHOWN_EVIDENCE: usize = 3;

/// Explains the view's one table. `excerpt` gives the text at a location.
pub(crate) fn explanation(
    plan: &PlanView,
    excerpt: &mut dyn FnMut(&Location) -> Option<String>,
) -> String {
    let table = &plan.tables[0];
    let mut quote = |at: &Location| {
        format!(
            "    {DIM}{at}{DIM:#}  {}\n",
            excerpt(at).unwrap_or_default().trim()
        )
        .replace("  \n", "\n")
    };
    let mut text = format!(
        "{BOLD}{}: {}{BOLD:#}\n  {}\n",
        table.id,
        table.role.as_str(),
        table.reason
    );
    text.extend(table.evidence.as_ref().map(&mut quote));
    text.push('\n');
    for (label, value) in facts(table) {
        text.extend(value.map(|value| format!("  {label:10}{value}\n")));
    }
    if let Some(date) = &table.date {
        let origin = match date.origin {
            DateOrigin::Config => "set in thimble.yml",
            DateOrigin::EventTime => "the source's event_time",
            DateOrigin::Partition => "its partition column",
            DateOrigin::Model => "a model's event time, partition or incremental filter",
            DateOrigin::LoadedAt => "the source's loaded_at_field",
            DateOrigin::Typed => "typed or used as a date",
        };
        let _ = write!(
            text,
            "  {:10}{}: {origin}\n{}",
            "date",
            date.sql,
            quote(&date.evidence)
        );
    }
    if !plan.joins.is_empty() {
        let _ = write!(text, "\n{BOLD}Joins{BOLD:#}\n");
    }
    for join in &plan.joins {
        let _ = writeln!(text, "  {}{}", join.rule, join.caveat());
        text.extend(join.evidence.iter().take(SHOWN_EVIDENCE).map(&mut quote));
    }
    for (index, read) in plan.real_reads.iter().enumerate() {
        let title = if index == 0 {
            format!("\n{BOLD}Still reading the real table in dev{BOLD:#}\n")
        } else {
            String::new()
        };
        let _ = write!(text, "{title}  {}\n{}", read.reader, quote(&read.location));
    }
    let _ = write!(text, "\n{BOLD}To change it{BOLD:#}, in thimble.yml\n");
    text.extend(
        settings(plan, table)
            .into_iter()
            .map(|(purpose, setting)| format!("  {purpose:24}{setting}\n")),
    );
    text
}

fn facts(table: &TableView) -> [(&'static str, Option<String>); 7] {
    let sample = table.sample.as_ref();
    [
        ("keeps", kept(table)),
        (
            "method",
            table.method.clone().map(|method| {
                method
                    + if table.block_bias {
                        ", by storage block"
                    } else {
                        ""
                    }
            }),
        ),
        (
            "if small",
            table
                .whole_below
                .map(|rows| format!("copied whole below {rows} rows")),
        ),
        ("size", size(table)),
        (
            "scans",
            table
                .scans_whole_table
                .then(|| "the whole table, at every build".into()),
        ),
        (
            "sample",
            sample.map(|sample| {
                format!(
                    "{}.{}, built by {}",
                    sample.schema, sample.identifier, sample.file
                )
            }),
        ),
        ("partition", table.partition_by.clone()),
    ]
}

fn settings(plan: &PlanView, table: &TableView) -> Vec<(&'static str, String)> {
    let set = |setting: &str| {
        format!(
            "tables: {{{}: {{{setting}}}}}",
            flow_yaml(&table.id.as_str().into())
        )
    };
    let list = |key: &str, rule: &str| format!("{key}: [{}]", flow_yaml(&rule.into()));
    let mut settings = match (table.role, &table.sample) {
        (_, None) => vec![(
            "sample it",
            table.remedy.clone().unwrap_or_else(|| set("role: root")),
        )],
        (Role::Root, _) if table.date.is_some() => vec![
            ("keep more or less", set("percent: 30, window: 30 days")),
            ("use another date", set("date: some_column")),
        ],
        (Role::Root, _) => vec![
            ("keep more or less", set("percent: 30")),
            (
                "give it a range",
                set("date: {name: some_column, type: date}"),
            ),
        ],
        _ => vec![("make it the root", set("role: root"))],
    };
    settings.extend(
        table
            .sample
            .as_ref()
            .map(|_| ("read the real table", set("role: whole"))),
    );
    settings.extend(
        plan.joins
            .iter()
            .find(|join| join.kind == JoinKind::Unknown)
            .map(|join| ("say which is the parent", list("joins", &join.rule))),
    );
    settings.extend(
        plan.joins
            .first()
            .map(|join| ("drop a join", list("ignore_joins", &join.rule))),
    );
    settings
}
