//! `from a left join b using (id)` is two inputs, the second attached as `Left`, and the comparison `a.id = b.id`.

use rustc_hash::FxHashMap;
use sqlparser::ast::{
    Expr, FunctionArg, Ident, JoinConstraint, JoinOperator, LateralView, ObjectName, Spanned,
    TableAlias, TableFactor, TableWithJoins,
};

use super::select::idents;
use super::terms::argument;
use super::{InputLabel, Lowering, file_line};
use crate::expand;
use crate::lineage::sql::functions::function_name;
use crate::lineage::sql::grammar::{ColumnName, name_hash};
use crate::lineage::sql::outline::{
    Among, Attachment, Grain, OutputItem, QueryBlock, Rows, SelectInput, SqlTerm,
};
use crate::project::Relation;

/// The columns of Snowflake's `flatten` and `split_to_table`.
const FLATTENED: [&str; 6] = ["seq", "key", "path", "index", "value", "this"];

impl Lowering<'_> {
    pub(super) fn from(&mut self, from: TableWithJoins) {
        self.joined(from, Attachment::Cross);
    }

    fn joined(&mut self, from: TableWithJoins, attachment: Attachment) {
        self.factor(from.relation, attachment);
        for join in from.joins {
            let (attachment, constraint) = split(join.join_operator);
            let input = self.input_count();
            let start = matches!(constraint, JoinConstraint::Natural)
                .then(|| join.relation.span().start.line as usize);
            self.factor(join.relation, attachment);
            match constraint {
                JoinConstraint::On(condition) => {
                    let condition = self.term(condition);
                    self.relate(&condition, Some(input));
                }
                JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                    names
                        .into_iter()
                        .filter_map(|name| idents(name).pop())
                        .for_each(|name| self.using(&name, input));
                }
                JoinConstraint::Natural | JoinConstraint::None => {
                    if let (Some(scope), Some(start)) = (self.scopes.last_mut(), start) {
                        scope
                            .select
                            .naturals
                            .push((input, file_line(self.lines, start)));
                    }
                }
            }
        }
    }

    fn using(&mut self, name: &Ident, input: usize) {
        let scope = self.scopes.len() - 1;
        let right = self.column(Some((scope, input)), name);
        let left = self.column_among(scope, Among::First(input), name, false);
        self.compare(left, right, true, Some(input), 0);
    }

    pub(super) fn lateral_view(&mut self, view: LateralView) {
        let source = self.term(view.lateral_view);
        let rows = self.elements(
            source,
            view.lateral_col_alias
                .iter()
                .map(|name| self.grammar.name(name))
                .collect(),
            false,
        );
        let alias = idents(view.lateral_view_name)
            .pop()
            .map(|name| name_hash(&name.value));
        self.attach(
            rows,
            Attachment::Cross,
            InputLabel {
                alias,
                ..InputLabel::default()
            },
        );
    }

    fn factor(&mut self, factor: TableFactor, attachment: Attachment) {
        if let TableFactor::NestedJoin {
            table_with_joins,
            alias: None,
        } = factor
        {
            return self.joined(*table_with_joins, attachment);
        }
        let (rows, label) = self.rows(factor);
        self.attach(rows, attachment, label);
    }

    fn rows(&mut self, factor: TableFactor) -> (Rows, InputLabel) {
        let (rows, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                ..
            } => return self.named(name, alias),
            TableFactor::Table {
                name,
                alias,
                args: Some(args),
                ..
            } => return self.function(name, args.args, alias),
            TableFactor::Function {
                name, args, alias, ..
            } => return self.function(name, args, alias),
            TableFactor::TableFunction { expr, alias } => {
                let flattens =
                    matches!(&expr, Expr::Function(function) if is_flatten(&function.name));
                let source = self.term(expr);
                return self.table_function(source, flattens, alias);
            }
            TableFactor::UNNEST {
                alias,
                array_exprs,
                with_offset,
                with_offset_alias,
                ..
            } => {
                let has_fields = !array_exprs.iter().all(is_list_of_scalars);
                let source = SqlTerm::derived(
                    array_exprs
                        .into_iter()
                        .map(|array| self.term(array))
                        .collect(),
                );
                let offset = with_offset_alias.or(with_offset.then(|| Ident::new("offset")));
                return self.unnest(source, has_fields, alias, offset);
            }
            TableFactor::Derived {
                lateral,
                subquery,
                alias,
                ..
            } => {
                let hidden = if lateral { None } else { self.scopes.pop() };
                let rows = self.query(*subquery);
                self.scopes.extend(hidden);
                (rows, alias)
            }
            TableFactor::NestedJoin {
                table_with_joins,
                alias,
            } => (
                self.all_of(Vec::new(), |this| this.from(*table_with_joins)),
                alias,
            ),
            TableFactor::Unpivot {
                table,
                value,
                name,
                alias,
                ..
            } => {
                let values = if let Expr::Tuple(values) = value {
                    values
                } else {
                    vec![value]
                };
                let names = values.into_iter().filter_map(|value| {
                    if let Expr::Identifier(name) = value {
                        Some(name)
                    } else {
                        None
                    }
                });
                let added = names
                    .chain([name])
                    .map(|name| OutputItem::Named(self.grammar.name(&name), SqlTerm::Unknown));
                (
                    self.all_of(added.collect(), |this| {
                        this.factor(*table, Attachment::Cross)
                    }),
                    alias,
                )
            }
            TableFactor::Pivot { table, alias, .. }
            | TableFactor::MatchRecognize { table, alias, .. } => {
                let rows = self.rows(*table).0;
                (Rows::Block(self.add(QueryBlock::Pivot(rows))), alias)
            }
            TableFactor::JsonTable { alias, .. } | TableFactor::XmlTable { alias, .. } => {
                (Rows::Unknown, alias)
            }
            _ => (Rows::Unknown, None),
        };
        self.aliased(rows, alias, InputLabel::default())
    }

    /// Selects `items`, and every column of the inputs that `read` adds.
    fn all_of(&mut self, mut items: Vec<OutputItem>, read: impl FnOnce(&mut Self)) -> Rows {
        items.push(OutputItem::Star {
            input: None,
            except: Vec::new(),
            replace: Vec::new(),
        });
        self.within(FxHashMap::default(), |this| {
            read(this);
            (items, Grain::Row)
        })
    }

    fn named(&mut self, name: ObjectName, alias: Option<TableAlias>) -> (Rows, InputLabel) {
        let parts = idents(name);
        let Some(last) = parts.last() else {
            return (Rows::Unknown, InputLabel::default());
        };
        let mut label = InputLabel {
            alias: Some(name_hash(&last.value)),
            ..InputLabel::default()
        };
        let rows = match expand::relation(&last.value) {
            Some(relation) => {
                label.identifier = Some(name_hash((self.identifiers)(relation)));
                match relation {
                    Relation::Table(table) => {
                        label.table = Some((table, self.line(last)));
                        Rows::Table(table)
                    }
                    Relation::Node(node) if node == self.node => Rows::Unknown,
                    Relation::Node(node) => Rows::Node(node),
                }
            }
            None if parts.len() == 1 => self
                .ctes
                .get(&name_hash(&last.value))
                .and_then(|meanings| meanings.last().copied())
                .unwrap_or_default(),
            // `from orders, orders.lines` unnests an array.
            None if self.qualifier(&parts[..1]).is_some() => {
                let source = self.path(&parts);
                return self.unnest(source, true, alias, None);
            }
            None => Rows::Unknown,
        };
        self.aliased(rows, alias, label)
    }

    fn aliased(
        &mut self,
        rows: Rows,
        alias: Option<TableAlias>,
        otherwise: InputLabel,
    ) -> (Rows, InputLabel) {
        match alias {
            Some(alias) => (self.renamed(rows, &alias), label(Some(&alias))),
            None => (rows, otherwise),
        }
    }

    fn function(
        &mut self,
        name: ObjectName,
        arguments: Vec<FunctionArg>,
        alias: Option<TableAlias>,
    ) -> (Rows, InputLabel) {
        let arguments = arguments
            .into_iter()
            .filter_map(argument)
            .map(|expr| self.term(expr))
            .collect();
        self.table_function(SqlTerm::derived(arguments), is_flatten(&name), alias)
    }

    fn table_function(
        &mut self,
        source: SqlTerm,
        flattens: bool,
        alias: Option<TableAlias>,
    ) -> (Rows, InputLabel) {
        let mut names = self.column_aliases(alias.as_ref());
        if flattens && names.is_empty() {
            names.extend(FLATTENED.map(ColumnName::bare));
        }
        let open = names.is_empty();
        (self.elements(source, names, open), label(alias.as_ref()))
    }

    fn unnest(
        &mut self,
        source: SqlTerm,
        has_fields: bool,
        alias: Option<TableAlias>,
        offset: Option<Ident>,
    ) -> (Rows, InputLabel) {
        let mut names = self.column_aliases(alias.as_ref());
        let open = names.is_empty()
            && (alias.is_none() || (has_fields && self.grammar.rules.unnests_fields));
        if names.is_empty() {
            names.extend(alias.as_ref().map(|alias| self.grammar.name(&alias.name)));
        }
        names.extend(offset.map(|offset| self.grammar.name(&offset)));
        (self.elements(source, names, open), label(alias.as_ref()))
    }

    fn column_aliases(&self, alias: Option<&TableAlias>) -> Vec<ColumnName> {
        alias
            .iter()
            .flat_map(|alias| &alias.columns)
            .map(|column| self.grammar.name(&column.name))
            .collect()
    }

    /// Rows made out of `source`, with these columns and, if `open`, others.
    fn elements(&mut self, source: SqlTerm, names: Vec<ColumnName>, open: bool) -> Rows {
        let element = SqlTerm::derived(vec![source]);
        let named = names
            .into_iter()
            .map(|name| OutputItem::Named(name, element.clone()));
        self.generated(
            named
                .chain(open.then(|| OutputItem::Fields(element.clone())))
                .collect(),
        )
    }

    pub(super) fn attach(&mut self, rows: Rows, attachment: Attachment, label: InputLabel) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.select.inputs.push(SelectInput { rows, attachment });
            scope.labels.push(label);
        }
    }

    pub(super) fn input_count(&self) -> usize {
        self.scopes.last().map_or(0, |scope| scope.labels.len())
    }
}

fn label(alias: Option<&TableAlias>) -> InputLabel {
    InputLabel {
        alias: alias.map(|alias| name_hash(&alias.name.value)),
        ..InputLabel::default()
    }
}

fn is_list_of_scalars(array: &Expr) -> bool {
    match array {
        Expr::Function(function) => ["split", "generate_", "json_", "regexp_"]
            .iter()
            .any(|start| function_name(&function.name).starts_with(start)),
        Expr::Array(array) => array
            .elem
            .iter()
            .all(|element| matches!(element, Expr::Value(_))),
        _ => false,
    }
}

fn is_flatten(name: &ObjectName) -> bool {
    ["flatten", "split_to_table"].contains(&function_name(name).as_str())
}

fn split(operator: JoinOperator) -> (Attachment, JoinConstraint) {
    use JoinOperator::*;
    match operator {
        Join(on) | Inner(on) | StraightJoin(on) | FullOuter(on) => (Attachment::Inner, on),
        Left(on)
        | LeftOuter(on)
        | Semi(on)
        | LeftSemi(on)
        | Anti(on)
        | LeftAnti(on)
        | AsOf { constraint: on, .. } => (Attachment::Left, on),
        Right(on) | RightOuter(on) | RightSemi(on) | RightAnti(on) => (Attachment::Right, on),
        CrossJoin(on) => (Attachment::Cross, on),
        CrossApply | OuterApply | ArrayJoin | LeftArrayJoin | InnerArrayJoin => {
            (Attachment::Cross, JoinConstraint::None)
        }
    }
}
