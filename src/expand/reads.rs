//! What a node reads: the calls that its render made, and those that stand in branches not taken.

use std::collections::BTreeSet;
use std::ops::Range;

use camino::Utf8Path;
use rustc_hash::FxHashSet;

use super::context::{Findings, Subject};
use super::macros::MacroId;
use super::{Expander, Query, Read};
use crate::jinja::calls::{self, Calls, SourceCall, Usage};
use crate::project::files::PROJECT_FILE;
use crate::project::{MacroFile, NodeId, PackageId, Relation, TableId};
use crate::support::diagnostic::{Location, line_at};

/// The calls in one node or macro.
struct Part<'a> {
    path: &'a Utf8Path,
    switchable: bool,
    calls: &'a Calls,
    /// The text that the offsets of `calls` refer to.
    text: &'a str,
    span: Range<usize>,
}

impl<'a> Part<'a> {
    fn others(&self) -> &'a [(String, usize)] {
        within(&self.calls.others, &self.span, |call| call.1)
    }
}

impl Expander<'_> {
    /// A computed name counts as all that it could be, unless a render has shown what it is.
    pub(super) fn dependencies(
        &self,
        subject: Subject,
        text: &str,
        calls: &Calls,
        findings: &Findings,
        queries: &[Query],
    ) -> (Vec<Read>, Vec<NodeId>) {
        let unrendered = queries.is_empty() || findings.has_open_source;
        let project = self.project;
        let (mut reads, mut refs) = (findings.reads.clone(), findings.refs.clone());
        let package = subject.name.package;
        // Where a `ref()` has a computed package or version, the render knows better than the text.
        let resolved: FxHashSet<_> = refs
            .iter()
            .map(|&id| project.nodes[id].name.as_str())
            .collect();
        let reached: BTreeSet<_> = findings.reads.iter().map(|read| &read.location).collect();
        let own = Part {
            path: subject.name.path,
            switchable: subject.switchable,
            calls,
            text,
            span: 0..usize::MAX,
        };
        let mut add =
            |calls: &Calls, span, locate: &dyn Fn(&SourceCall) -> Location, switchable| {
                for call in within(&calls.sources, &span, |call| call.span.start) {
                    let location = locate(call);
                    let widely = unrendered || !reached.contains(&location);
                    reads.extend(self.tables(call, widely).into_iter().map(|table| Read {
                        table,
                        location: location.clone(),
                        switchable,
                        usage: call.usage,
                    }));
                }
                for (name, offset) in within(&calls.refs, &span, |call| call.1) {
                    let scope = &calls.ref_scopes[offset];
                    if !(scope.is_computed && resolved.contains(name.as_str())) {
                        refs.extend(project.referred(package, name, scope));
                    }
                }
            };
        for part in self.reachable(own, package, &findings.macros) {
            add(
                part.calls,
                part.span.clone(),
                &|call| Location::new(part.path, call.line),
                part.switchable,
            );
            for (location, calls) in self.calls_in_vars(&part, package) {
                add(&calls, 0..usize::MAX, &|_| location.clone(), false);
            }
        }
        add_reads_by_name(&mut reads, queries);
        reads.sort_by(|a, b| {
            (a.table, &a.location, a.switchable, a.usage).cmp(&(
                b.table,
                &b.location,
                b.switchable,
                b.usage,
            ))
        });
        reads.dedup();
        refs.sort_unstable();
        refs.dedup();
        refs.retain(|&id| Some(id) != subject.id);
        (reads, refs)
    }

    /// A node's own text, and every macro that it could call.
    fn reachable<'a>(
        &'a self,
        own: Part<'a>,
        package: PackageId,
        called: &FxHashSet<MacroId>,
    ) -> Vec<Part<'a>> {
        let library = &self.library;
        let callees = |part: &Part<'a>| {
            let names = part.others().iter();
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
            let MacroFile {
                package: owner,
                file,
                calls,
            } = library.file(id);
            let (switchable, span) = (file.writable.is_some(), library.span(id));
            let part = Part {
                path: &file.path,
                switchable,
                calls,
                text: &file.text,
                span,
            };
            pending.extend(callees(&part));
            if part
                .others()
                .iter()
                .any(|call| call.0 == "adapter.dispatch")
            {
                let namespace = &self.project.packages[*owner].name;
                pending.extend(library.dispatch(package, library.name(id), Some(namespace)));
            }
            parts.push(part);
        }
        parts
    }

    /// The variables that `part` names and whose values hold Jinja: where each is set, and the calls in it.
    fn calls_in_vars(&self, part: &Part, package: PackageId) -> Vec<(Location, Calls)> {
        let calls = |(_, offset): &(String, usize)| {
            let argument = part
                .text
                .get(*offset..)?
                .split_once('(')?
                .1
                .trim_start()
                .strip_prefix(['\'', '"'])?;
            let name = argument.split(['\'', '"']).next()?;
            let var = self.project.packages[package].vars.get(name)?;
            let location = match var.line {
                Some(line) => Location::new(PROJECT_FILE, line),
                None => Location::new(part.path, line_at(part.text, *offset)),
            };
            Some((location, calls::scan(part.path, var.template()?).ok()?))
        };
        part.others()
            .iter()
            .filter(|call| call.0 == "var")
            .filter_map(calls)
            .collect()
    }

    fn tables(&self, call: &SourceCall, widely: bool) -> Vec<TableId> {
        let tables = &self.project.tables;
        let of_source = |source: &String| {
            tables.partition_point(|table| table.source < *source)
                ..tables.partition_point(|table| table.source <= *source)
        };
        match (&call.source, &call.table) {
            (Some(source), Some(name)) => self.project.table(source, name).into_iter().collect(),
            (Some(source), None) if widely => {
                let ids = of_source(source);
                (ids.start.into()..usize::from(ids.end))
                    .map(TableId::from)
                    .collect()
            }
            (None, Some(name)) if widely => {
                let firsts = std::iter::successors(tables.first(), |table| {
                    tables.get(of_source(&table.source).end)
                });
                firsts
                    .filter_map(|first| self.project.table(&first.source, name))
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A query can read the rows of a table of which `source()` gave only the name, as with
/// `from {{ adapter.get_relation(source(..).database, source(..).schema, 'charge') }}`.
fn add_reads_by_name(reads: &mut Vec<Read>, queries: &[Query]) {
    if reads.iter().all(|read| read.usage != Usage::Name) {
        return;
    }
    let mut unexplained: BTreeSet<_> = queries.iter().flat_map(Query::relations).collect();
    for read in reads.iter().filter(|read| read.usage == Usage::Rows) {
        unexplained.remove(&Relation::Table(read.table));
    }
    for read in reads.clone() {
        if read.usage == Usage::Name && unexplained.remove(&Relation::Table(read.table)) {
            reads.push(Read {
                usage: Usage::Rows,
                switchable: false,
                ..read
            });
        }
    }
}

/// The calls, sorted by their offset, that stand in `span`.
fn within<'a, T>(calls: &'a [T], span: &Range<usize>, offset: fn(&T) -> usize) -> &'a [T] {
    let position = |limit| calls.partition_point(|call| offset(call) < limit);
    &calls[position(span.start)..position(span.end)]
}
