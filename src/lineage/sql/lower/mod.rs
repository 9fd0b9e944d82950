//! `with a as (select ..) select .. from a union all select ..` becomes four blocks: three selects and a union.
//!
//! Lowering turns a node's syntax tree into its [`QueryOutline`]. It needs no other node, so it runs in parallel.

mod columns;
mod conditions;
mod from;
mod pipes;
mod row_uses;
mod select;
mod subqueries;
mod terms;

use rustc_hash::FxHashMap;
use sqlparser::ast::{self, Cte, Expr, Ident, SetExpr, SetOperator, SetQuantifier, TableAlias};

use super::grammar::{ColumnName, Grammar, NameHash, is_word, name_hash};
use super::outline::{
    Among, BlockId, ColumnUse, OutputItem, QueryBlock, QueryOutline, Rows, Select, SqlTerm,
};
use super::parse::{self, ParseFailure};
use crate::expand;
use crate::project::{NodeId, Relation, TableId};

/// Gives the name that a relation has in the warehouse.
pub(crate) type Identifiers<'a> = &'a (dyn Fn(Relation) -> &'a str + Sync);

pub(crate) struct Lowering<'a> {
    grammar: Grammar<'a>,
    identifiers: Identifiers<'a>,
    node: NodeId,
    /// See [`expand::Query::lines`].
    lines: &'a [u32],
    /// The queries whose rows are the node's.
    outputs: Vec<&'a expand::Query>,
    outline: QueryOutline,
    /// The innermost meaning of each name is the last.
    ctes: FxHashMap<NameHash, Vec<Rows>>,
    /// The selects being read, the innermost last.
    scopes: Vec<Scope>,
    /// What each alias of a `row_number()` is partitioned by.
    ranks: FxHashMap<NameHash, Vec<SqlTerm>>,
    /// The terms that the current query's `where` clauses bound.
    bounded: Vec<SqlTerm>,
    /// How many terms enclose the one being read.
    depth: usize,
    /// The next term is a `where`, or one of its and-ed parts.
    is_required: bool,
    /// The line of the name that was read last.
    last_line: usize,
}

struct Scope {
    id: BlockId,
    select: Select,
    /// One for each input.
    labels: Vec<InputLabel>,
    /// The position of each aliased item.
    aliases: FxHashMap<NameHash, usize>,
    /// The aliases before this position can be used.
    usable_aliases: usize,
    /// Some unqualified column has no short prefix.
    unprefixed: bool,
}

/// What a query calls one of its inputs.
#[derive(Clone, Copy, Default)]
struct InputLabel {
    alias: Option<NameHash>,
    /// The name in the warehouse of a relation without an alias.
    identifier: Option<NameHash>,
    /// The source table that `identifier` names, and the line that reads it.
    table: Option<(TableId, usize)>,
}

/// A column's name or an SQL expression that stands in YAML.
pub(crate) fn standalone(sql: &str, grammar: Grammar) -> Option<SqlTerm> {
    let sql = sql.trim();
    let column = |name| {
        SqlTerm::Column(ColumnUse {
            name,
            select: None,
            among: Among::First(0),
            aliased: false,
            line: 0,
        })
    };
    if is_word(sql) {
        return Some(column(ColumnName::bare(sql)));
    }
    match parse::expression(sql, grammar) {
        Some(expr) => Some(unscoped(expr, grammar)),
        None if !sql.is_empty()
            && sql
                .chars()
                .all(|c| c.is_alphanumeric() || c == '_' || c == ' ') =>
        {
            Some(column(grammar.stored_name(sql)))
        }
        None => None,
    }
}

/// An expression outside of any query.
pub(crate) fn unscoped(expr: Expr, grammar: Grammar) -> SqlTerm {
    Lowering::new(grammar, &|_| "", NodeId::from(0)).term(expr)
}

impl<'a> Lowering<'a> {
    pub(crate) fn new(grammar: Grammar<'a>, identifiers: Identifiers<'a>, node: NodeId) -> Self {
        Self {
            grammar,
            identifiers,
            node,
            lines: &[],
            outputs: Vec::new(),
            outline: QueryOutline::default(),
            ctes: FxHashMap::default(),
            scopes: Vec::new(),
            ranks: FxHashMap::default(),
            bounded: Vec::new(),
            depth: 0,
            is_required: false,
            last_line: 1,
        }
    }

    /// Reads a node's full build first, then its incremental one, then its other arms.
    pub(crate) fn read(&mut self, query: &'a expand::Query) -> Result<(), ParseFailure> {
        let parsed = parse::query(&query.sql, self.grammar)?;
        self.lines = &query.lines;
        let is_first = self.outline.blocks.is_empty();
        let before = std::mem::take(&mut self.bounded);
        let known_filters = self.outline.filters.len();
        let output = self.query(*parsed);
        // A full build in dev need not pass what another arm filters on.
        for filter in &mut self.outline.filters[known_filters..] {
            filter.is_required &= is_first;
        }
        if is_first {
            self.outline.output = output;
            self.outputs.push(query);
        } else if matches!(query.arm, expand::Arm::Other(_)) {
            self.add_arm(query, output);
            self.bounded = before;
        } else {
            let place = |term: &SqlTerm| {
                term.first_column()
                    .map(|column| (column.line, column.name.hash))
            };
            let known: rustc_hash::FxHashSet<_> = before.iter().map(place).collect();
            self.outline.increments.extend(
                self.bounded
                    .drain(..)
                    .filter(|term| !known.contains(&place(term))),
            );
        }
        Ok(())
    }

    /// An arm that reads other tables may give the node's rows, so what joins the node joins those too.
    fn add_arm(&mut self, query: &'a expand::Query, rows: Rows) {
        let known: Vec<_> = self
            .outputs
            .iter()
            .flat_map(|query| query.relations())
            .collect();
        if query.relations().any(|relation| !known.contains(&relation)) {
            self.outline.output = self.united(vec![self.outline.output, rows], true);
            self.outputs.push(query);
        }
    }

    pub(crate) fn finish(self) -> QueryOutline {
        self.outline
    }

    fn query(&mut self, query: ast::Query) -> Rows {
        self.query_named(query, None)
    }

    /// `recursive` is the alias by which the query's later branches can read its first.
    fn query_named(&mut self, query: ast::Query, recursive: Option<&TableAlias>) -> Rows {
        let mut defined = Vec::new();
        if let Some(with) = query.with {
            for Cte { alias, query, .. } in with.cte_tables {
                let rows = self.query_named(*query, with.recursive.then_some(&alias));
                defined.push(self.define(&alias, rows));
            }
        }
        let rows = match *query.body {
            body if !query.pipe_operators.is_empty() => self.pipes(body, query.pipe_operators),
            SetExpr::Select(select) => self.select(*select, query.order_by),
            body => self.set(body, recursive),
        };
        defined.into_iter().for_each(|name| self.forget(name));
        rows
    }

    fn define(&mut self, alias: &TableAlias, rows: Rows) -> NameHash {
        let (name, rows) = (name_hash(&alias.name.value), self.renamed(rows, alias));
        self.ctes.entry(name).or_default().push(rows);
        name
    }

    fn forget(&mut self, name: NameHash) {
        self.ctes.get_mut(&name).and_then(Vec::pop);
    }

    /// Walks a chain of unions in a loop, since it can be thousands long.
    fn set(&mut self, mut body: SetExpr, recursive: Option<&TableAlias>) -> Rows {
        let mut later = Vec::new();
        while let SetExpr::SetOperation {
            left,
            op,
            set_quantifier,
            right,
        } = body
        {
            later.push((op, set_quantifier, *right));
            body = *left;
        }
        let first = match body {
            SetExpr::Select(select) => self.select(*select, None),
            SetExpr::Query(query) => self.query(*query),
            SetExpr::Values(values) => {
                let width = values.rows.first().map_or(0, |row| row.content.len());
                let item = |index| {
                    OutputItem::Named(
                        ColumnName::bare(&format!("column{index}")),
                        SqlTerm::Unknown,
                    )
                };
                self.generated((1..=width).map(item).collect())
            }
            _ => Rows::Unknown,
        };
        let defined = recursive.map(|alias| self.define(alias, first));
        let (mut branches, mut by_name) = (vec![first], false);
        for (operator, quantifier, branch) in later.into_iter().rev() {
            let start = self.outline.blocks.len();
            let rows = self.set(branch, None);
            if operator == SetOperator::Union {
                by_name |= is_by_name(quantifier);
                branches.push(rows);
            } else {
                let left = self.united(std::mem::take(&mut branches), std::mem::take(&mut by_name));
                branches.push(self.compared_sets(
                    left,
                    rows,
                    start,
                    operator != SetOperator::Intersect,
                ));
            }
        }
        defined.into_iter().for_each(|name| self.forget(name));
        self.united(branches, by_name)
    }

    fn united(&mut self, branches: Vec<Rows>, by_name: bool) -> Rows {
        match branches[..] {
            [only] => only,
            _ => Rows::Block(self.add(QueryBlock::Union { branches, by_name })),
        }
    }

    fn renamed(&mut self, rows: Rows, alias: &TableAlias) -> Rows {
        let names: Vec<_> = alias
            .columns
            .iter()
            .map(|column| self.grammar.name(&column.name))
            .collect();
        if names.is_empty() {
            rows
        } else {
            Rows::Block(self.add(QueryBlock::Renamed(rows, names)))
        }
    }

    /// Rows that are not selected from anything.
    fn generated(&mut self, items: Vec<OutputItem>) -> Rows {
        Rows::Block(self.add(QueryBlock::Select(Box::new(Select {
            items,
            ..Select::default()
        }))))
    }

    fn add(&mut self, block: QueryBlock) -> BlockId {
        self.outline.blocks.push(block);
        BlockId {
            node: self.node,
            index: self.outline.blocks.len() - 1,
        }
    }

    fn line(&mut self, ident: &Ident) -> usize {
        self.last_line = file_line(self.lines, ident.span.start.line as usize);
        self.last_line
    }
}

fn is_by_name(quantifier: SetQuantifier) -> bool {
    matches!(
        quantifier,
        SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName
    )
}

/// The line of the node's file that produced a line of its SQL.
pub(crate) fn file_line(lines: &[u32], line: usize) -> usize {
    lines
        .get(line.saturating_sub(1))
        .or(lines.last())
        .map_or(line, |&line| line as usize)
}
