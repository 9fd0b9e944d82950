//! Places the steps of runs on a shared time axis, one lane per thread. Positions are percentages of the axis.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::report::summary::Summary;
use crate::support::diagnostic::count;
use crate::support::format::duration;

/// Neighbours that together take less of the axis than this are drawn as one bar: about three pixels.
const FINEST_PERCENT: f64 = 0.3;
const MOST_TICKS: f64 = 8.0;

#[derive(Serialize)]
pub(crate) struct Timeline {
    runs: Vec<Lanes>,
    ticks: Vec<Tick>,
}

#[derive(Serialize)]
struct Lanes {
    title: &'static str,
    elapsed: String,
    lanes: Vec<Lane>,
}

#[derive(Serialize)]
struct Lane {
    thread: String,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    left: f64,
    width: f64,
    kind: Kind,
    name: String,
    time: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Other,
    Model,
    Critical,
    Failed,
}

#[derive(Serialize)]
struct Tick {
    left: f64,
    label: String,
}

/// A step, in seconds since the first step of its run began.
struct Span<'a> {
    thread: &'a str,
    name: &'a str,
    kind: Kind,
    start: f64,
    end: f64,
}

impl Timeline {
    pub(crate) fn of(runs: &[(&'static str, &Summary)]) -> Self {
        let spans: Vec<_> = runs.iter().map(|(_, summary)| spans(summary)).collect();
        let axis = spans
            .iter()
            .flatten()
            .map(|span| span.end)
            .fold(0.01, f64::max);
        let runs = runs
            .iter()
            .zip(&spans)
            .filter(|(_, spans)| !spans.is_empty())
            .map(|((title, summary), spans)| Lanes {
                title,
                elapsed: duration(summary.elapsed_seconds),
                lanes: lanes(spans, axis),
            });
        Self {
            runs: runs.collect(),
            ticks: ticks(axis),
        }
    }
}

/// Sorted by start.
fn spans<'a>(summary: &Summary<'a>) -> Vec<Span<'a>> {
    let timed = || {
        summary
            .run
            .steps()
            .filter_map(|(node, outcome)| Some((node, outcome, outcome.span?)))
    };
    let Some(origin) = timed().map(|(_, _, (start, _))| start).min() else {
        return Vec::new();
    };
    let critical: FxHashSet<_> = summary.critical_path.iter().map(|step| step.id).collect();
    let mut spans: Vec<_> = timed()
        .map(|(node, outcome, (start, end))| Span {
            thread: &outcome.thread,
            name: &node.name,
            kind: match () {
                () if outcome.failed() => Kind::Failed,
                () if critical.contains(node.id.as_str()) => Kind::Critical,
                () if node.is_model() => Kind::Model,
                () => Kind::Other,
            },
            start: start.duration_since(origin).as_secs_f64(),
            end: end.duration_since(origin).as_secs_f64(),
        })
        .collect();
    spans.sort_by(|a, b| a.start.total_cmp(&b.start));
    spans
}

fn lanes(spans: &[Span], axis: f64) -> Vec<Lane> {
    let mut by_thread = BTreeMap::<_, Vec<&Span>>::new();
    for span in spans {
        let thread = span.thread.trim_end_matches(" (worker)");
        // Shorter names first puts Thread-2 before Thread-10.
        by_thread
            .entry((thread.len(), thread))
            .or_default()
            .push(span);
    }
    // The main thread runs only hooks, and most are over too soon to be worth a lane.
    let matters = |span: &&Span| {
        span.kind > Kind::Other || percent(span.end - span.start, axis) >= FINEST_PERCENT
    };
    by_thread.retain(|(_, thread), spans| *thread != "main" || spans.iter().any(matters));
    by_thread
        .into_iter()
        .map(|((_, thread), spans)| Lane {
            thread: thread.into(),
            bars: bars(&spans, axis),
        })
        .collect()
}

fn bars(mut spans: &[&Span], axis: f64) -> Vec<Bar> {
    let mut bars = Vec::new();
    while let Some(first) = spans.first() {
        let fitting = spans
            .iter()
            .take_while(|span| percent(span.end - first.start, axis) < FINEST_PERCENT)
            .count();
        let (merged, rest) = spans.split_at(fitting.max(1));
        let seconds = merged.iter().map(|span| span.end).fold(first.end, f64::max) - first.start;
        bars.push(Bar {
            left: percent(first.start, axis),
            width: percent(seconds, axis),
            kind: merged
                .iter()
                .map(|span| span.kind)
                .fold(first.kind, Kind::max),
            name: if merged.len() == 1 {
                first.name.into()
            } else {
                count(merged.len(), "short step")
            },
            time: duration(seconds),
        });
        spans = rest;
    }
    bars
}

/// Round times along the axis, in the unit that suits its length.
fn ticks(axis: f64) -> Vec<Tick> {
    let (unit_seconds, unit) = match axis {
        ..300.0 => (1.0, "s"),
        300.0..18_000.0 => (60.0, "min"),
        _ => (3600.0, "h"),
    };
    let least = axis / unit_seconds / MOST_TICKS;
    let decade = 10f64.powf(least.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|n| n * decade)
        .find(|step| *step >= least)
        .unwrap_or(10.0 * decade);
    let decimals = (-step.log10().floor()).max(0.0) as usize;
    (0..=MOST_TICKS as u32)
        .map(|n| f64::from(n) * step)
        .map(|at| Tick {
            left: percent(at * unit_seconds, axis),
            label: format!("{at:.decimals$} {unit}"),
        })
        .filter(|tick| tick.left < 96.0)
        .collect()
}

fn percent(seconds: f64, axis: f64) -> f64 {
    (seconds / axis * 100_000.0).round() / 1000.0
}
