//! Lays a report out as one web page that needs no network and no script.

mod graph;
mod timeline;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use self::graph::Drawing;
use self::timeline::Timeline;
use super::outline::{self, Outline};
use super::{JoinGraph, Report};

/// Enough to search with the browser, and few enough for it to stay quick.
const ROWS_PER_TABLE: usize = 1000;

/// Names that end in `.html` make minijinja escape every value.
const TEMPLATES: [(&str, &str); 5] = [
    (
        "page.html",
        include_str!("../../../scaffolds/report/page.html"),
    ),
    (
        "table.html",
        include_str!("../../../scaffolds/report/table.html"),
    ),
    (
        "timeline.html",
        include_str!("../../../scaffolds/report/timeline.html"),
    ),
    (
        "graph.html",
        include_str!("../../../scaffolds/report/graph.html"),
    ),
    (
        "page.css",
        include_str!("../../../scaffolds/report/page.css"),
    ),
];

#[derive(Serialize)]
struct Page<'a> {
    outline: Outline,
    timeline: Timeline,
    graph: Option<Drawing<'a>>,
}

pub(crate) fn render(report: &Report, graph: Option<&JoinGraph>) -> String {
    let runs = match report {
        Report::Run(summary) => vec![("", &**summary)],
        Report::Saving(saving) => vec![("Full data", &saving.full), ("Samples", &saving.sampled)],
    };
    let page = Page {
        outline: outline::of(report, ROWS_PER_TABLE),
        timeline: Timeline::of(&runs),
        graph: graph
            .filter(|graph| !graph.tables.is_empty())
            .map(Drawing::of),
    };
    fill(&page).expect("the embedded templates fit every page")
}

fn fill(page: &Page) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.get_template("page.html")?.render(Serde(page))
}
