//! `from a |> join b on .. |> select x |> where ..` is two selects: each list of columns ends one.

use std::iter::Peekable;
use std::vec::IntoIter;

use rustc_hash::FxHashMap;
use sqlparser::ast::{
    AssignmentTarget, Expr, ExprWithAlias, PipeOperator, SelectItem, SetExpr, TableWithJoins,
};

use super::select::idents;
use super::{InputLabel, Lowering, is_by_name};
use crate::lineage::sql::grammar::name_hash;
use crate::lineage::sql::outline::{Attachment, Grain, OutputItem, QueryBlock, Rows};

type Operators = Peekable<IntoIter<PipeOperator>>;

impl Lowering<'_> {
    pub(super) fn pipes(&mut self, body: SetExpr, operators: Vec<PipeOperator>) -> Rows {
        let start = self.outline.blocks.len();
        let (mut from, mut rows): (Vec<TableWithJoins>, _) = match body {
            SetExpr::Select(select) if select.projection.is_empty() => (select.from, Rows::Unknown),
            body => (Vec::new(), self.set(body, None)),
        };
        let mut operators = operators.into_iter().peekable();
        let mut labels = Vec::new();
        while operators.peek().is_some() {
            rows = self.within(FxHashMap::default(), |this| {
                if from.is_empty() {
                    this.resume(rows, &labels, start);
                }
                from.drain(..).for_each(|from| this.from(from));
                let stage = this.stage(&mut operators);
                labels = this
                    .scopes
                    .last()
                    .map(|scope| scope.labels.clone())
                    .unwrap_or_default();
                stage
            });
            while let Some(operator) = operators.next_if(takes_whole_table) {
                (rows, labels) = self.whole_table(rows, operator);
            }
        }
        rows
    }

    /// The aliases of the last select are still in use. Where it had several, their columns are unknown.
    fn resume(&mut self, rows: Rows, labels: &[InputLabel], start: usize) {
        if let [only] = labels {
            return self.attach(rows, Attachment::Cross, *only, start);
        }
        self.attach(rows, Attachment::Cross, InputLabel::default(), start);
        for label in labels {
            self.attach(
                Rows::Unknown,
                Attachment::Subquery,
                *label,
                self.outline.blocks.len(),
            );
        }
    }

    /// Reads the operators that make up one select.
    fn stage(&mut self, operators: &mut Operators) -> (Vec<OutputItem>, Grain) {
        while let Some(operator) = operators.next_if(|operator| !takes_whole_table(operator)) {
            let (mut items, mut except) = (Vec::new(), Vec::new());
            match operator {
                PipeOperator::Join(join) => {
                    self.join(join);
                    continue;
                }
                PipeOperator::Where { expr } => {
                    self.is_required = true;
                    let condition = self.term(expr);
                    self.filter(&condition);
                    continue;
                }
                PipeOperator::Select { exprs } => return (self.items(exprs), Grain::Row),
                PipeOperator::Aggregate {
                    full_table_exprs,
                    group_by_expr,
                } => {
                    let grain = match group_by_expr.len() {
                        0 => Grain::Total,
                        keys => Grain::Group(keys),
                    };
                    let all = group_by_expr.into_iter().chain(full_table_exprs);
                    return (
                        self.items(all.map(|item| select_item(item.expr)).collect()),
                        grain,
                    );
                }
                PipeOperator::Extend { exprs } => items = self.items(exprs),
                PipeOperator::Drop { columns } => except = columns,
                PipeOperator::Set { assignments } => {
                    for assignment in assignments {
                        if let AssignmentTarget::ColumnName(name) = assignment.target
                            && let Some(name) = idents(name).pop()
                        {
                            items.push(OutputItem::Named(
                                self.grammar.name(&name),
                                self.term(assignment.value),
                            ));
                            except.push(name);
                        }
                    }
                }
                PipeOperator::Rename { mappings } => {
                    for mapping in mappings {
                        items.push(OutputItem::Named(
                            self.grammar.name(&mapping.alias),
                            self.column(None, &mapping.ident),
                        ));
                        except.push(mapping.ident);
                    }
                }
                PipeOperator::Unpivot {
                    value_column,
                    name_column,
                    unpivot_columns,
                    ..
                } => {
                    let columns = unpivot_columns.into_iter().map(Expr::Identifier).collect();
                    items = self.unpivoted(Expr::Identifier(value_column), &name_column, columns);
                }
                _ => continue,
            }
            let except = except.iter().map(|name| name_hash(&name.value)).collect();
            items.insert(
                0,
                OutputItem::Star {
                    input: None,
                    except,
                    replace: Vec::new(),
                },
            );
            return (items, Grain::Row);
        }
        (vec![OutputItem::star(None)], Grain::Row)
    }

    fn whole_table(&mut self, mut rows: Rows, operator: PipeOperator) -> (Rows, Vec<InputLabel>) {
        let is_anti = matches!(operator, PipeOperator::Except { .. });
        let mut alias = None;
        match operator {
            PipeOperator::As { alias: name } => alias = Some(name),
            PipeOperator::Union {
                set_quantifier,
                queries,
            } => {
                let others = queries.into_iter().map(|query| self.query(query));
                let branches = [rows].into_iter().chain(others).collect();
                rows = self.united(branches, is_by_name(set_quantifier));
            }
            PipeOperator::Except { queries, .. } | PipeOperator::Intersect { queries, .. } => {
                for query in queries {
                    let start = self.outline.blocks.len();
                    let right = self.query(query);
                    rows = self.compared_sets(rows, right, start, is_anti);
                }
            }
            PipeOperator::Pivot { alias: name, .. } | PipeOperator::Call { alias: name, .. } => {
                (rows, alias) = (Rows::Block(self.add(QueryBlock::Pivot(rows))), name);
            }
            _ => {}
        }
        let alias = alias.map(|name| name_hash(&name.value));
        (
            rows,
            vec![InputLabel {
                alias,
                ..InputLabel::default()
            }],
        )
    }
}

fn takes_whole_table(operator: &PipeOperator) -> bool {
    use PipeOperator::*;
    matches!(
        operator,
        As { .. } | Union { .. } | Except { .. } | Intersect { .. } | Pivot { .. } | Call { .. }
    )
}

fn select_item(ExprWithAlias { expr, alias }: ExprWithAlias) -> SelectItem {
    match alias {
        Some(alias) => SelectItem::ExprWithAlias { expr, alias },
        None => SelectItem::UnnamedExpr(expr),
    }
}
