//! Turns a node's parsed SQL into its [`Outline`]. This needs no other node, so it runs in parallel.

mod columns;
mod conditions;
mod from;
mod select;
mod terms;

use rustc_hash::FxHashMap;
use sqlparser::ast::{Cte, Expr, Ident, Query, SetExpr, SetOperator, SetQuantifier, TableAlias};

use super::grammar::{Grammar, Key, Name, is_word, key};
use super::outline::{Among, Block, BlockId, ColumnUse, Item, Outline, Rows, Select, Term};
use super::parse::{self, Failure};
use crate::expand;
use crate::project::{NodeId, Relation, TableId};

/// Gives the name that a relation has in the warehouse.
pub type Identifiers<'a> = &'a (dyn Fn(Relation) -> &'a str + Sync);

pub struct Lowering<'a> {
    grammar: Grammar<'a>,
    identifiers: Identifiers<'a>,
    node: NodeId,
    /// See [`expand::Query::lines`].
    lines: &'a [u32],
    outline: Outline,
    /// The innermost meaning of each name is the last.
    ctes: FxHashMap<Key, Vec<Rows>>,
    /// The selects being read, the innermost last.
    scopes: Vec<Scope>,
    /// What each alias of a `row_number()` is partitioned by.
    ranks: FxHashMap<Key, Vec<Term>>,
    /// The terms that the current query's `where` clauses bound.
    bounded: Vec<Term>,
    /// How many terms enclose the one being read.
    depth: usize,
}

struct Scope {
    id: BlockId,
    select: Select,
    /// One for each input.
    labels: Vec<Label>,
    /// The position of each aliased item.
    aliases: FxHashMap<Key, usize>,
    /// The aliases before this position can be used.
    usable_aliases: usize,
    /// Some unqualified column has no short prefix.
    unprefixed: bool,
}

/// What a query calls one of its inputs.
#[derive(Clone, Copy, Default)]
struct Label {
    alias: Option<Key>,
    /// The name in the warehouse of a relation without an alias.
    identifier: Option<Key>,
    /// The source table that `identifier` names, and the line that reads it.
    table: Option<(TableId, usize)>,
}

/// A column's name or an SQL expression that stands in YAML.
pub fn standalone(sql: &str, grammar: Grammar) -> Option<Term> {
    let sql = sql.trim();
    let column = |name| Term::Column(ColumnUse { name, select: None, among: Among::First(0), aliased: false, line: 0 });
    if is_word(sql) {
        return Some(column(Name::bare(sql)));
    }
    match parse::expression(sql, grammar) {
        Some(expr) => Some(unscoped(expr, grammar)),
        None if !sql.is_empty() && sql.chars().all(|c| c.is_alphanumeric() || c == '_' || c == ' ') => {
            Some(column(grammar.stored_name(sql)))
        }
        None => None,
    }
}

/// An expression outside of any query.
pub fn unscoped(expr: Expr, grammar: Grammar) -> Term {
    Lowering::new(grammar, &|_| "", 0).term(expr)
}

impl<'a> Lowering<'a> {
    pub fn new(grammar: Grammar<'a>, identifiers: Identifiers<'a>, node: NodeId) -> Self {
        Self {
            grammar,
            identifiers,
            node,
            lines: &[],
            outline: Outline::default(),
            ctes: FxHashMap::default(),
            scopes: Vec::new(),
            ranks: FxHashMap::default(),
            bounded: Vec::new(),
            depth: 0,
        }
    }

    /// Reads a node's full build first, then its incremental one.
    pub fn read(&mut self, query: &'a expand::Query) -> Result<(), Failure> {
        let parsed = parse::query(&query.sql, self.grammar)?;
        self.lines = &query.lines;
        let is_first = self.outline.blocks.is_empty();
        let before = std::mem::take(&mut self.bounded);
        let output = self.query(*parsed);
        if is_first {
            self.outline.output = output;
        } else {
            let place = |term: &Term| term.first_column().map(|column| (column.line, column.name.key));
            let known: rustc_hash::FxHashSet<_> = before.iter().map(place).collect();
            self.outline.increments.extend(self.bounded.drain(..).filter(|term| !known.contains(&place(term))));
        }
        Ok(())
    }

    pub fn finish(self) -> Outline {
        self.outline
    }

    fn query(&mut self, query: Query) -> Rows {
        self.query_named(query, None)
    }

    /// `recursive` is the alias by which the query's later branches can read its first.
    fn query_named(&mut self, query: Query, recursive: Option<&TableAlias>) -> Rows {
        let mut defined = Vec::new();
        if let Some(with) = query.with {
            for Cte { alias, query, .. } in with.cte_tables {
                let rows = self.query_named(*query, with.recursive.then_some(&alias));
                defined.push(self.define(&alias, rows));
            }
        }
        let rows = match *query.body {
            SetExpr::Select(select) => self.select(*select, query.order_by),
            body => self.set(body, recursive),
        };
        defined.into_iter().for_each(|name| self.forget(name));
        if query.pipe_operators.is_empty() { rows } else { Rows::Unknown }
    }

    fn define(&mut self, alias: &TableAlias, rows: Rows) -> Key {
        let (name, rows) = (key(&alias.name.value), self.renamed(rows, alias));
        self.ctes.entry(name).or_default().push(rows);
        name
    }

    fn forget(&mut self, name: Key) {
        self.ctes.get_mut(&name).and_then(Vec::pop);
    }

    /// Walks a chain of unions in a loop, since it can be thousands long.
    fn set(&mut self, mut body: SetExpr, recursive: Option<&TableAlias>) -> Rows {
        let mut later = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            later.push((op, set_quantifier, *right));
            body = *left;
        }
        let first = match body {
            SetExpr::Select(select) => self.select(*select, None),
            SetExpr::Query(query) => self.query(*query),
            SetExpr::Values(values) => {
                let width = values.rows.first().map_or(0, |row| row.content.len());
                let item = |index| Item::Named(Name::bare(&format!("column{index}")), Term::Unknown);
                self.generated((1..=width).map(item).collect())
            }
            _ => Rows::Unknown,
        };
        let defined = recursive.map(|alias| self.define(alias, first));
        let (mut branches, mut by_name) = (vec![first], false);
        for (operator, quantifier, branch) in later.into_iter().rev() {
            let rows = self.set(branch, None);
            by_name |=
                matches!(quantifier, SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName);
            branches.extend((operator == SetOperator::Union).then_some(rows));
        }
        defined.into_iter().for_each(|name| self.forget(name));
        if branches.len() == 1 { first } else { Rows::Block(self.add(Block::Union { branches, by_name })) }
    }

    fn renamed(&mut self, rows: Rows, alias: &TableAlias) -> Rows {
        let names: Vec<_> = alias.columns.iter().map(|column| self.grammar.name(&column.name)).collect();
        if names.is_empty() { rows } else { Rows::Block(self.add(Block::Renamed(rows, names))) }
    }

    /// Rows that are not selected from anything.
    fn generated(&mut self, items: Vec<Item>) -> Rows {
        Rows::Block(self.add(Block::Select(Box::new(Select { items, ..Select::default() }))))
    }

    fn add(&mut self, block: Block) -> BlockId {
        self.outline.blocks.push(block);
        BlockId { node: self.node, index: self.outline.blocks.len() - 1 }
    }

    fn line(&self, ident: &Ident) -> usize {
        file_line(self.lines, ident.span.start.line as usize)
    }
}

/// The line of the node's file that produced a line of its SQL.
pub fn file_line(lines: &[u32], line: usize) -> usize {
    lines.get(line.saturating_sub(1)).or(lines.last()).map_or(line, |&line| line as usize)
}
