//! The join graph as a Mermaid flowchart, which GitHub and GitLab draw in a pull request.

use std::fmt::Write;

use indexmap::IndexSet;

use super::PlanView;
use crate::lineage::JoinKind;

pub(crate) fn mermaid<'a>(plan: &'a PlanView) -> String {
    let mut text = String::from("flowchart LR\n");
    let mut nodes: IndexSet<&str> = IndexSet::new();
    for table in &plan.tables {
        let detail = match &table.keeps {
            Some(keeps) if table.percent.is_some() || table.entity.is_some() => keeps,
            _ => table.role.as_str(),
        };
        let _ = writeln!(
            text,
            "  t{}[\"{}<br>{}\"]:::{}",
            nodes.insert_full(&table.id).0,
            escape(&table.id),
            escape(detail),
            table.role.as_str()
        );
    }
    // A view of some tables still shows their neighbours.
    let mut node = |text: &mut String, id: &'a str| {
        let (node, is_new) = nodes.insert_full(id);
        if is_new {
            let _ = writeln!(text, "  t{node}[\"{}\"]", escape(id));
        }
        node
    };
    // Mermaid numbers the lines in the order in which they are written.
    let mut thinned = Vec::new();
    for (line, join) in plan.joins.iter().enumerate() {
        let (from, to) = (node(&mut text, &join.from), node(&mut text, &join.to));
        let arrow = match join.kind {
            JoinKind::Parent => "-->",
            JoinKind::Lookup => "-.->",
            JoinKind::Unknown => "-.-",
        };
        let mut label = escape(&join.from_columns.join(", "));
        if !join.holds {
            label += " (thinned)";
            thinned.push(line.to_string());
        }
        let _ = writeln!(text, "  t{from} {arrow}|\"{label}\"| t{to}");
    }
    for (index, entity) in plan.entities.iter().enumerate() {
        let title = format!("{}% of {}", entity.percent, entity.label);
        let _ = writeln!(text, "  subgraph e{index}[\"{}\"]", escape(&title));
        for table in entity
            .tables
            .iter()
            .filter_map(|id| nodes.get_index_of(id.as_str()))
        {
            let _ = writeln!(text, "    t{table}");
        }
        text += "  end\n";
    }
    if !thinned.is_empty() {
        let _ = writeln!(text, "  linkStyle {} stroke:#c62f3e", thinned.join(","));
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
