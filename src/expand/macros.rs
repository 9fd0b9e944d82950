//! Finds the macro that a name means, in dbt's order, and parses each on first use.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use minijinja::machinery::Token;
use rustc_hash::FxHashMap;

use super::interpreter::{Outcome, fail};
use super::interpreter::{Template, tokens};
use crate::jinja::{calls, with_plain_spaces};
use crate::project::files::File;
use crate::project::{MacroFile, PackageId, Project, ROOT};
use crate::support::diagnostic::line_at;
use crate::warehouse::Warehouse;

/// An index into the library.
pub(crate) type MacroId = usize;

/// The namespace of dbt's own macros.
const DBT: &str = "dbt";

/// Each file of stand-ins, after its namespace and whether it replaces the real macros too.
const STAND_IN_FILES: [(&str, bool, &str); 4] = [
    (DBT, false, include_str!("../../scaffolds/context/dbt.sql")),
    (
        DBT,
        false,
        include_str!("../../scaffolds/context/dbt_cross_database.sql"),
    ),
    (
        "dbt_utils",
        false,
        include_str!("../../scaffolds/context/dbt_utils.sql"),
    ),
    (
        "dbt_utils",
        true,
        include_str!("../../scaffolds/context/dbt_utils_introspective.sql"),
    ),
];

static STAND_INS: LazyLock<[MacroFile; 4]> =
    LazyLock::new(|| STAND_IN_FILES.map(|(namespace, _, text)| stand_in_file(namespace, text)));

/// The variants of dbt's macros that each warehouse has.
static VARIANTS: LazyLock<Vec<(&Warehouse, MacroFile)>> = LazyLock::new(|| {
    Warehouse::all()
        .map(|warehouse| (warehouse, stand_in_file(DBT, &warehouse.macros)))
        .collect()
});

fn stand_in_file(namespace: &str, text: &str) -> MacroFile {
    let file = File {
        path: namespace.into(),
        writable: None,
        text: text.into(),
    };
    MacroFile {
        package: ROOT,
        calls: calls::scan(&file.path, text).expect("valid stand-ins"),
        file,
    }
}

pub(crate) struct Library<'p> {
    project: &'p Project,
    /// What `adapter.dispatch` puts before a name, best first.
    prefixes: Vec<String>,
    files: Vec<Shelf<'p>>,
    macros: Vec<Entry<'p>>,
    by_name: FxHashMap<&'p str, Vec<MacroId>>,
}

struct Shelf<'p> {
    source: &'p MacroFile,
    namespace: &'p str,
    rank: Rank,
    blocks: OnceLock<Vec<Block>>,
}

/// Among macros of one name and namespace, the first rank wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A stand-in for a macro that needs the warehouse's columns.
    Replacement,
    Real,
    StandIn,
}

/// The text from `{% macro` to `endmacro %}`.
struct Block {
    span: Range<usize>,
    line: usize,
}

struct Entry<'p> {
    name: &'p str,
    file: usize,
    /// The offset of its name.
    offset: usize,
    template: OnceLock<Outcome<Template>>,
}

impl<'p> Library<'p> {
    pub(crate) fn new(project: &'p Project, adapter: &str) -> Self {
        let shelf = |source, namespace, rank| Shelf {
            source,
            namespace,
            rank,
            blocks: OnceLock::new(),
        };
        let real = project
            .macros
            .iter()
            .map(|file| shelf(file, &project.packages[file.package].name, Rank::Real));
        let stand_ins =
            STAND_INS
                .iter()
                .zip(STAND_IN_FILES)
                .map(|(file, (namespace, replaces, _))| {
                    shelf(
                        file,
                        namespace,
                        if replaces {
                            Rank::Replacement
                        } else {
                            Rank::StandIn
                        },
                    )
                });
        let variants = VARIANTS
            .iter()
            .filter(|(warehouse, _)| warehouse.adapters.iter().any(|known| known == adapter))
            .map(|(_, file)| shelf(file, DBT, Rank::StandIn));
        let files: Vec<_> = real.chain(stand_ins).chain(variants).collect();
        let (mut macros, mut by_name) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (file, shelf) in files.iter().enumerate() {
            for (name, offset) in &shelf.source.calls.macros {
                by_name.entry(name.as_str()).or_default().push(macros.len());
                macros.push(Entry {
                    name,
                    file,
                    offset: *offset,
                    template: OnceLock::new(),
                });
            }
        }
        let parent = Warehouse::parent_adapter(adapter);
        let prefixes = [Some(adapter), parent, Some("default")];
        let prefixes = prefixes
            .into_iter()
            .flatten()
            .map(|prefix| format!("{prefix}__"))
            .collect();
        Self {
            project,
            prefixes,
            files,
            macros,
            by_name,
        }
    }

    /// What a bare `name` means to a node of `package`.
    pub(crate) fn find(&self, package: PackageId, name: &str) -> Option<MacroId> {
        let own = |package: PackageId| self.declared(&self.project.packages[package].name, name);
        if !self.by_name.contains_key(name) && !name.contains("__") {
            return None;
        }
        own(package)
            .or_else(|| own(ROOT))
            .or_else(|| self.member(DBT, name))
    }

    /// What `namespace.name` means.
    pub(crate) fn member(&self, namespace: &str, name: &str) -> Option<MacroId> {
        match self.declared(namespace, name) {
            // The real macro would dispatch, so the project's own variants count.
            Some(id) if self.shelf(id).rank != Rank::Real => {
                self.dispatch(ROOT, name, Some(namespace)).or(Some(id))
            }
            Some(id) => Some(id),
            // A stand-in serves as its own `default__`, and for an adapter that has no variant of it.
            None => {
                let plain = self
                    .prefixes
                    .iter()
                    .find_map(|prefix| name.strip_prefix(prefix))?;
                self.declared(namespace, plain)
                    .filter(|&id| self.is_stand_in(id))
            }
        }
    }

    /// What `adapter.dispatch(name, namespace)` gives a node of `package`.
    pub(crate) fn dispatch(
        &self,
        package: PackageId,
        name: &str,
        namespace: Option<&str>,
    ) -> Option<MacroId> {
        let variants: Vec<_> = self
            .prefixes
            .iter()
            .map(|prefix| format!("{prefix}{name}"))
            .collect();
        let Some(namespace) = namespace else {
            return variants.iter().find_map(|name| self.find(package, name));
        };
        let configured = self.project.packages[ROOT].settings["dispatch"]
            .items()
            .iter();
        let order = configured
            .into_iter()
            .find(|entry| entry["macro_namespace"].as_str() == Some(namespace));
        let order = order.map_or_else(
            || vec![self.project.name(), namespace],
            |entry| {
                entry["search_order"]
                    .items()
                    .iter()
                    .filter_map(|name| name.as_str())
                    .collect()
            },
        );
        let stand_in = self
            .declared(namespace, name)
            .filter(|&id| self.is_stand_in(id));
        let replacement = stand_in.filter(|&id| self.shelf(id).rank == Rank::Replacement);
        let variant = |namespace| {
            variants
                .iter()
                .find_map(|name| self.declared(namespace, name))
        };
        replacement
            .or_else(|| order.into_iter().find_map(variant))
            .or(stand_in)
    }

    fn declared(&self, namespace: &str, name: &str) -> Option<MacroId> {
        let candidates = self.by_name.get(name)?.iter().copied();
        candidates
            .filter(|&id| self.shelf(id).namespace == namespace)
            .min_by_key(|&id| self.shelf(id).rank)
    }

    pub(crate) fn is_namespace(&self, name: &str) -> bool {
        STAND_IN_FILES
            .iter()
            .any(|(namespace, ..)| *namespace == name)
            || self
                .project
                .packages
                .iter()
                .any(|package| package.name == name)
    }

    pub(crate) fn is_stand_in(&self, id: MacroId) -> bool {
        self.shelf(id).rank != Rank::Real
    }

    /// Whether it belongs to dbt itself or to another namespace that has stand-ins, installed or not.
    pub(crate) fn is_utility(&self, id: MacroId) -> bool {
        let namespace = self.shelf(id).namespace;
        STAND_IN_FILES.iter().any(|(known, ..)| *known == namespace)
    }

    pub(crate) fn name(&self, id: MacroId) -> &'p str {
        self.macros[id].name
    }

    pub(crate) fn file(&self, id: MacroId) -> &'p MacroFile {
        self.shelf(id).source
    }

    /// The part of its file that defines the macro.
    pub(crate) fn span(&self, id: MacroId) -> Range<usize> {
        self.block(id).map_or(0..0, |block| block.span.clone())
    }

    /// The macro alone, so that a fault in its neighbours does not matter.
    pub(crate) fn template(&self, id: MacroId) -> Outcome<&Template> {
        let parse = || match self.block(id) {
            Some(block) => {
                Template::parse(&self.file(id).file.text[block.span.clone()], block.line)
            }
            None => fail(format!("the macro `{}` never ends", self.name(id))),
        };
        self.macros[id]
            .template
            .get_or_init(parse)
            .as_ref()
            .map_err(Clone::clone)
    }

    fn shelf(&self, id: MacroId) -> &Shelf<'p> {
        &self.files[self.macros[id].file]
    }

    fn block(&self, id: MacroId) -> Option<&Block> {
        let shelf = self.shelf(id);
        let blocks = shelf.blocks.get_or_init(|| blocks(&shelf.source.file.text));
        blocks[..blocks.partition_point(|block| block.span.start < self.macros[id].offset)].last()
    }
}

/// The macro blocks of a file, in the order in which they start.
fn blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut open) = (Vec::<Block>::new(), Vec::new());
    let (mut tag, mut closing) = (None, None);
    for (token, span) in tokens(&with_plain_spaces(text)) {
        match (token, tag.take()) {
            (Token::BlockStart, _) => tag = Some(span.start),
            (Token::Ident("macro"), Some(start)) => {
                let (from, line) = blocks
                    .last()
                    .map_or((0, 1), |last| (last.span.start, last.line));
                open.push(blocks.len());
                blocks.push(Block {
                    span: start..start,
                    line: line + line_at(&text[from..], start - from) - 1,
                });
            }
            (Token::Ident("endmacro"), Some(_)) => closing = open.pop(),
            (Token::BlockEnd, _) => closing
                .take()
                .into_iter()
                .for_each(|at| blocks[at].span.end = span.end),
            _ => {}
        }
    }
    blocks
}
