//! The join graph as a Mermaid flowchart, which GitHub and GitLab draw in a pull request.

use std::fmt::Write;

use indexmap::IndexSet;

use super::PlanView;
use super::overview::kept;
use crate::lineage::JoinKind;

pub(crate) fn mermaid(plan: &PlanView) -> String {
    let mut text = String::from("flowchart LR\n");
    let mut nodes: IndexSet<&str> = IndexSet::new();
    for table in &plan.tables {
        let detail = kept(table)
            .filter(|_| table.percent.is_some())
            .unwrap_or_else(|| table.role.as_str().to_owned());
        let _ = writeln!(
            text,
            "  t{}[\"{}<br>{}\"]:::{}",
            nodes.insert_full(&table.id).0,
            escape(&table.id),
            escape(&detail),
            table.role.as_str()
        );
    }
    for join in &plan.joins {
        // A view of some tables still shows their neighbours.
        let [from, to] = [&join.from, &join.to].map(|id| {
            let (node, is_new) = nodes.insert_full(id);
            text.extend(is_new.then(|| format!("  t{node}[\"{}\"]\n", escape(id))));
            node
        });
        let arrow = match join.kind {
            JoinKind::Parent => "-->",
            JoinKind::Lookup => "-.->",
            JoinKind::Unknown => "-.-",
        };
        let _ = writeln!(
            text,
            "  t{from} {arrow}|\"{}\"| t{to}",
            escape(&join.from_columns.join(", "))
        );
    }
    text + "  classDef root stroke-width:3px\n  classDef whole stroke-dasharray:4\n"
}

/// Anything that Mermaid, Markdown or HTML could act on becomes a character code.
fn escape(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_alphanumeric() || " _.,-%()".contains(c) {
                c.into()
            } else {
                format!("#{};", c as u32)
            }
        })
        .collect()
}
