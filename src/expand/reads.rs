//! What a node reads: the calls that its render made, and those that stand in branches not taken.

use std::ops::Range;

use camino::Utf8Path;
use rustc_hash::FxHashSet;

use super::context::{Findings, Subject};
use super::macros::MacroId;
use super::{Expander, Read};
use crate::diagnostic::Location;
use crate::jinja::calls::{Calls, SourceCall};
use crate::project::{NodeId, PackageId, TableId};

/// The calls in one node or macro.
struct Part<'a> {
    path: &'a Utf8Path,
    switchable: bool,
    calls: &'a Calls,
    span: Range<usize>,
}

impl Expander<'_> {
    /// With `unrendered`, nothing has shown what a computed name is, so it counts as all it could be.
    pub(super) fn dependencies(
        &self,
        subject: Subject,
        calls: &Calls,
        findings: &Findings,
        unrendered: bool,
    ) -> (Vec<Read>, Vec<NodeId>) {
        let project = self.project;
        let (mut reads, mut refs) = (findings.reads.clone(), findings.refs.clone());
        // The render knows the package and version of a `ref()`, where the text gives only its name.
        let resolved: FxHashSet<_> = refs.iter().map(|&id| project.nodes[id].name.as_str()).collect();
        let own = Part { path: subject.name.path, switchable: subject.switchable, calls, span: 0..usize::MAX };
        for part in self.reachable(own, subject.name.package, &findings.macros) {
            for call in within(&part.calls.sources, &part.span, |call| call.span.start) {
                let read =
                    |table| Read { table, location: Location::new(part.path, call.line), switchable: part.switchable };
                reads.extend(self.tables(call, unrendered).into_iter().map(read));
            }
            let names = within(&part.calls.refs, &part.span, |call| call.1).iter().map(|call| call.0.as_str());
            refs.extend(
                names.filter(|name| !resolved.contains(name)).filter_map(|name| project.node(None, name, None)),
            );
        }
        reads.sort_by(|a, b| (a.table, &a.location, a.switchable).cmp(&(b.table, &b.location, b.switchable)));
        reads.dedup();
        refs.sort_unstable();
        refs.dedup();
        refs.retain(|&id| Some(id) != subject.id);
        (reads, refs)
    }

    /// A node's own text, and every macro that it could call.
    fn reachable<'a>(&'a self, own: Part<'a>, package: PackageId, called: &FxHashSet<MacroId>) -> Vec<Part<'a>> {
        let library = &self.library;
        let callees = |part: &Part<'a>| {
            let names = within(&part.calls.others, &part.span, |call| call.1).iter();
            names.filter_map(move |(name, _)| match name.split_once('.') {
                Some((namespace, name)) => library.member(namespace, name),
                None => library.find(package, name),
            })
        };
        let mut pending: Vec<_> = called.iter().copied().chain(callees(&own)).collect();
        let (mut parts, mut seen) = (vec![own], FxHashSet::default());
        while let Some(id) = pending.pop() {
            if library.is_stand_in(id) || !seen.insert(id) {
                continue;
            }
            let source = library.file(id);
            let switchable = source.file.writable.is_some();
            let part = Part { path: &source.file.path, switchable, calls: &source.calls, span: library.span(id) };
            pending.extend(callees(&part));
            if within(&part.calls.others, &part.span, |call| call.1).iter().any(|call| call.0 == "adapter.dispatch") {
                let namespace = &self.project.packages[source.package].name;
                pending.extend(library.dispatch(package, library.name(id), Some(namespace)));
            }
            parts.push(part);
        }
        parts
    }

    fn tables(&self, call: &SourceCall, widely: bool) -> Vec<TableId> {
        let tables = &self.project.tables;
        let of_source = |source: &String| {
            tables.partition_point(|table| table.source < *source)
                ..tables.partition_point(|table| table.source <= *source)
        };
        match (&call.source, &call.table) {
            (Some(source), Some(name)) => self.project.table(source, name).into_iter().collect(),
            (Some(source), None) if widely => of_source(source).collect(),
            (None, Some(name)) if widely => {
                let firsts = std::iter::successors(tables.first(), |table| tables.get(of_source(&table.source).end));
                firsts.filter_map(|first| self.project.table(&first.source, name)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The calls, sorted by their offset, that stand in `span`.
fn within<'a, T>(calls: &'a [T], span: &Range<usize>, offset: fn(&T) -> usize) -> &'a [T] {
    let position = |limit| calls.partition_point(|call| offset(call) < limit);
    &calls[position(span.start)..position(span.end)]
}
