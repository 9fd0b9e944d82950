//! `where id in (select a from b)` reads `b` as one more input of the select, and compares `id` with its column.
//!
//! So does any other subquery in an expression, and the right side of `except` and `intersect`.

use std::ops::ControlFlow;

use rustc_hash::FxHashMap;
use sqlparser::ast::{
    self, Expr, FunctionArg, FunctionArgExpr, Ident, SetExpr, TableFactor, TableWithJoins,
    visit_expressions, visit_relations,
};

use super::terms::hole;
use super::{InputLabel, Lowering};
use crate::lineage::sql::functions::function_name;
use crate::lineage::sql::grammar::ColumnName;
use crate::lineage::sql::marker::Marker;
use crate::lineage::sql::outline::{
    Among, Attachment, Effect, Grain, Implied, Operation, OutputItem, QueryBlock, Rows, Select,
    SqlTerm, Test,
};

impl Lowering<'_> {
    /// The value of `(select a from b)`.
    pub(super) fn scalar(&mut self, mut query: ast::Query) -> SqlTerm {
        if let Some(element) = self.element(&mut query) {
            return element;
        }
        let (rows, mut columns) = self.subquery(query, 1, false);
        // `(select max(day) from b)` stands for no row of `b`.
        if self
            .select_mut(rows)
            .is_some_and(|select| matches!(select.grain, Grain::Total))
        {
            return SqlTerm::Unknown;
        }
        columns.pop().unwrap_or(SqlTerm::Unknown)
    }

    pub(super) fn exists(&mut self, query: ast::Query, negated: bool) -> SqlTerm {
        let (rows, _) = self.subquery(query, 0, negated);
        if let Some(select) = self.select_mut(rows) {
            select.is_negated = negated;
        }
        SqlTerm::Unknown
    }

    /// `left in (query)`
    pub(super) fn semi_join(&mut self, left: Expr, query: ast::Query, negated: bool) -> SqlTerm {
        let left = self.term(left);
        let parts = if left.effect() == Effect::Tuple {
            left.arguments()
        } else {
            std::slice::from_ref(&left)
        };
        let (_, columns) = self.subquery(query, parts.len(), negated);
        let input = self.input_count().checked_sub(1);
        for (part, column) in parts.iter().zip(columns) {
            self.compare(part.clone(), column, Test::Equal, input, 0);
        }
        SqlTerm::Unknown
    }

    /// `left except right`, or `left intersect right`. The blocks of `right` start at `start`.
    pub(super) fn compared_sets(
        &mut self,
        left: Rows,
        right: Rows,
        start: usize,
        is_anti: bool,
    ) -> Rows {
        self.within(FxHashMap::default(), |this| {
            this.attach(
                left,
                Attachment::Cross,
                InputLabel::default(),
                this.outline.blocks.len(),
            );
            this.attach(right, Attachment::Subquery, InputLabel::default(), start);
            this.imply(1, Implied::ByPosition);
            if is_anti {
                this.mark_anti(1);
            }
            (vec![OutputItem::star(Some(0))], Grain::Row)
        })
    }

    /// Attaches the query, and gives its rows and its first `width` columns.
    fn subquery(&mut self, query: ast::Query, width: usize, is_anti: bool) -> (Rows, Vec<SqlTerm>) {
        let start = self.outline.blocks.len();
        let rows = self.query(query);
        let Some(select) = self.scopes.last().map(|scope| scope.id) else {
            return (rows, Vec::new());
        };
        let input = self.input_count();
        let names: Vec<_> = (0..width).map(ColumnName::position).collect();
        let renamed = Rows::Block(self.add(QueryBlock::Renamed(rows, names.clone())));
        self.attach(renamed, Attachment::Subquery, InputLabel::default(), start);
        if is_anti {
            self.mark_anti(input);
        }
        let column = |name| SqlTerm::implied(select, Among::Input(input), name, self.last_line);
        (rows, names.into_iter().map(column).collect())
    }

    fn select_mut(&mut self, rows: Rows) -> Option<&mut Select> {
        match rows {
            Rows::Block(id) => match &mut self.outline.blocks[id.index] {
                QueryBlock::Select(select) => Some(select),
                _ => None,
            },
            _ => None,
        }
    }

    /// `(select value from unnest(params) where key = 'user')` reads one row's array, so it can be a key.
    fn element(&mut self, query: &mut ast::Query) -> Option<SqlTerm> {
        let (array, alias) = only_array(query)?;
        let mut own: Vec<_> = alias
            .iter()
            .flat_map(|alias| &alias.columns)
            .map(|column| column.name.value.clone())
            .collect();
        own.extend(alias.map(|alias| alias.name.value.clone()));
        let array = std::mem::replace(array, Expr::Identifier(Ident::new(hole(0))));
        own.push(hole(0));
        // Any other name may be a column of the select around it.
        if self.grammar.rules.unnests_fields {
            own.extend(["key", "value"].map(String::from));
        }
        let is_own = |name: &Ident| {
            own.iter()
                .any(|known| known.eq_ignore_ascii_case(&name.value))
        };
        let stranger = visit_expressions(&*query, |expr| match expr {
            Expr::Identifier(name) if !is_own(name) => ControlFlow::Break(()),
            Expr::CompoundIdentifier(parts) if !is_own(&parts[0]) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        });
        let template = format!("({query})");
        let reads_table = visit_relations(&*query, |name| match function_name(name).as_str() {
            "unnest" => ControlFlow::Continue(()),
            _ => ControlFlow::Break(()),
        })
        .is_break();
        if stranger.is_break() || reads_table || Marker::is_in(&template) {
            *only_array(query)?.0 = array;
            return None;
        }
        let operation = Operation {
            template,
            portable: true,
            ..Operation::opaque(Effect::Extract)
        };
        Some(SqlTerm::Call(operation.into(), [self.term(array)].into()))
    }
}

/// The array and the alias of a query that selects from one `unnest` alone.
fn only_array(query: &mut ast::Query) -> Option<(&mut Expr, Option<&ast::TableAlias>)> {
    let SetExpr::Select(select) = &mut *query.body else {
        return None;
    };
    let [TableWithJoins { relation, joins }] = &mut select.from[..] else {
        return None;
    };
    match relation {
        _ if !joins.is_empty() => None,
        TableFactor::UNNEST {
            alias, array_exprs, ..
        } => match &mut array_exprs[..] {
            [array] => Some((array, alias.as_ref())),
            _ => None,
        },
        TableFactor::Table {
            name,
            alias,
            args: Some(arguments),
            ..
        } if function_name(name) == "unnest" => match &mut arguments.args[..] {
            [FunctionArg::Unnamed(FunctionArgExpr::Expr(array))] => Some((array, alias.as_ref())),
            _ => None,
        },
        _ => None,
    }
}
