//! What each call of `source()` should look like.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use camino::Utf8Path;
use rayon::prelude::*;
use serde_json::json;

use super::{Engine, Renderer};
use crate::config::Switch;
use crate::jinja;
use crate::jinja::calls::{self, Form, SourceCall, Usage};
use crate::project::files::File;

/// A call that has to change.
#[derive(Clone, Debug)]
pub(crate) struct Rewrite {
    pub span: Range<usize>,
    pub text: String,
    pub line: usize,
    /// What is wrong with it as it stands.
    pub problem: String,
}

impl<'a> Renderer<'a> {
    /// The files whose calls are out of line with the plan.
    pub(crate) fn rewrites(self) -> Vec<(&'a File, Vec<Rewrite>)> {
        let project = self.project;
        let nodes = project
            .nodes
            .iter()
            .filter(|node| node.is_switchable())
            .map(|node| (&node.file, &node.calls));
        let macros = project.macros.iter().map(|file| (&file.file, &file.calls));
        // By the file that an edit lands in: two links may lead to one, and one may hold several snapshots.
        let mut files: BTreeMap<&Utf8Path, (&File, BTreeMap<usize, &SourceCall>)> = BTreeMap::new();
        for (file, calls) in nodes
            .chain(macros)
            .filter(|(_, calls)| !calls.sources.is_empty())
        {
            let Some(path) = &file.writable else { continue };
            files
                .entry(path)
                .or_insert((file, BTreeMap::new()))
                .1
                .extend(calls.sources.iter().map(|call| (call.span.start, call)));
        }
        let aliased: BTreeSet<_> = self
            .lineage
            .own_names
            .iter()
            .filter_map(|name| {
                Some((
                    project.nodes[name.node].file.writable.as_deref()?,
                    project.nodes[name.node]
                        .call_of(project, name.table, name.line)?
                        .span
                        .start,
                ))
            })
            .collect();
        let sampled_sources: BTreeSet<_> = self
            .plan
            .samples()
            .map(|(table, ..)| project.tables[table].source.as_str())
            .collect();
        let has_own_source_macro = project.has_macro("source");
        let macro_files: BTreeSet<_> = project.macros.iter().map(|file| &file.file.path).collect();
        let qualifier = self.qualifier();
        let rewriter = Rewriter {
            renderer: self,
            sampled_sources,
            has_own_source_macro,
        };
        let rewrite =
            |(path, (file, calls)): (&Utf8Path, (&'a File, BTreeMap<usize, &SourceCall>))| {
                // Another project can call a macro, and finds the switch only under this project's name.
                let qualifier = macro_files.contains(&file.path).then(|| {
                    if calls::has_variable(&file.path, &file.text, project.name()) {
                        ""
                    } else {
                        &qualifier
                    }
                });
                let rewrites: Vec<_> = calls
                    .into_iter()
                    .flat_map(|(start, call)| {
                        rewriter.rewrite(
                            &file.text,
                            call,
                            aliased.contains(&(path, start)),
                            qualifier,
                        )
                    })
                    .collect();
                (!rewrites.is_empty()).then_some((file, rewrites))
            };
        files.into_par_iter().filter_map(rewrite).collect()
    }
}

struct Rewriter<'a> {
    renderer: Renderer<'a>,
    sampled_sources: BTreeSet<&'a str>,
    has_own_source_macro: bool,
}

impl Rewriter<'_> {
    /// A call in a macro has a `qualifier`.
    fn rewrite(
        &self,
        text: &str,
        call: &SourceCall,
        needs_alias: bool,
        qualifier: Option<&str>,
    ) -> Vec<Rewrite> {
        let Renderer {
            project,
            plan,
            config,
            engine,
            ..
        } = self.renderer;
        let names = call.source.as_deref().zip(call.table.as_deref());
        // With a computed name, the macro looks the table up when the model runs.
        let is_sampled = match (names, &call.source) {
            (Some((source, table)), _) => project
                .table(source, table)
                .is_some_and(|table| plan.sample(table).is_some()),
            (None, Some(source)) => self.sampled_sources.contains(source.as_str()),
            (None, None) => !self.sampled_sources.is_empty(),
        };
        let form = match config.switch {
            _ if !is_sampled || call.usage != Usage::Rows => Form::Plain,
            Switch::Override => Form::Plain,
            // The project's own `source` macro might send a sample's name to another database.
            Switch::Inline
                if names.is_some() && !self.has_own_source_macro && qualifier.is_none() =>
            {
                Form::Inline
            }
            Switch::Inline | Switch::Macro => Form::Macro,
        };
        let name = names.map_or_else(
            || "a source with a computed name".to_owned(),
            |(source, table)| format!("{source}.{table}"),
        );
        let problem = match (is_sampled, call.form) {
            (false, _) => format!("{name} has no sample, so its switch is not needed"),
            (true, _) if call.usage != Usage::Rows => {
                format!("this reads no rows of {name}, so it needs no switch")
            }
            (true, Form::Plain) if form != Form::Plain => {
                format!("this reads the real {name} in dev, although it is sampled")
            }
            (true, _) => format!("the switch for {name} is not in the form that it needs"),
        };
        let spelling = Spelling {
            form,
            aliased: needs_alias && is_sampled,
            source_prefix: plan.source_prefix,
            qualifier: qualifier.unwrap_or_default(),
        };
        let edits = engine.respell(text, call, spelling).into_iter();
        edits
            .map(|(span, text)| Rewrite {
                span,
                text,
                line: call.line,
                problem: problem.clone(),
            })
            .collect()
    }
}

/// How a call is to be written.
#[derive(Clone, Copy)]
pub struct Spelling<'a> {
    pub form: Form,
    pub aliased: bool,
    /// Goes before a source's name to name the source of its samples.
    pub source_prefix: &'a str,
    /// Goes before the name of the switch's macro.
    pub qualifier: &'a str,
}

impl Engine {
    /// The edits before and after a call's arguments, which stay as they are, that give it `spelling`.
    pub fn respell(
        &self,
        text: &str,
        call: &SourceCall,
        spelling: Spelling,
    ) -> Vec<(Range<usize>, String)> {
        let Spelling {
            form,
            aliased,
            source_prefix,
            qualifier,
        } = spelling;
        let prefers_double = text[call.arguments.clone()]
            .chars()
            .find(|c| matches!(c, '"' | '\''))
            == Some('"');
        let quoted = |name: &str| match jinja::string(name) {
            literal if prefers_double && !literal.contains(['"', '\\']) => format!("\"{name}\""),
            literal => literal,
        };
        let (source, table) = call
            .source
            .as_deref()
            .zip(call.table.as_deref())
            .unwrap_or_default();
        let context = json!({
            "form": form, "qualifier": qualifier, "alone": call.alone && !aliased, "aliased": aliased, "arguments": "\0",
            "source": quoted(source), "table": quoted(table), "sample_source": quoted(&format!("{source_prefix}{source}")),
        });
        let wanted = self.render("project/switch.sql", context);
        let (before, after) = wanted.split_once('\0').unwrap_or_default();
        // A formatter may have changed the spacing and quotes of a switch that is right as it is.
        let tokens =
            |text: &str| text.replace(|c: char| c.is_whitespace() || matches!(c, '"' | '\''), "");
        let parts = [
            (call.span.start..call.arguments.start, before),
            (call.arguments.end..call.span.end, after),
        ];
        let differing = parts
            .into_iter()
            .filter(|(span, wanted)| tokens(&text[span.clone()]) != tokens(wanted));
        differing
            .map(|(span, wanted)| (span, wanted.to_owned()))
            .collect()
    }
}
