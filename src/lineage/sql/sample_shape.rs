//! `select * from orders tablesample (10 percent) where day >= '2024-01-01'`, in a sample that was
//! written by hand, is a random share of `orders` from that day on.

use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Expr, ObjectName, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, TableFactor,
    Visit, Visitor,
};
use sqlparser::keywords::Keyword;

use super::functions::function_name;
use super::grammar::Grammar;
use super::lower::file_line;
use super::repair::keyword;
use super::{date_bounds, parse};
use crate::expand;
use crate::lineage::SampleShape;
use crate::project::Relation;

pub(crate) fn of(query: &expand::Query, grammar: Grammar) -> Option<SampleShape> {
    let parsed = parse::query(&query.sql, grammar).ok()?;
    let (name, conditions) = spine(&parsed)?;
    let name = name.0.last()?.as_ident()?;
    let Relation::Table(table) = expand::relation(&name.value)? else {
        return None;
    };
    let mut reads = RelationsRead::default();
    let _ = parsed.visit(&mut reads);
    reads
        .relations
        .retain(|relation| *relation != Relation::Table(table));

    let and = |left, right| Expr::BinaryOp {
        left: Box::new(left),
        op: ast::BinaryOperator::And,
        right: Box::new(right),
    };
    let condition = conditions.into_iter().cloned().reduce(and);
    let tokens = parse::tokens(&query.sql, grammar).0;
    let keywords: Vec<_> = tokens.iter().map(|token| keyword(&token.token)).collect();
    Some(SampleShape {
        table,
        random: reads.random
            || keywords.contains(&Keyword::TABLESAMPLE)
            || keywords
                .windows(2)
                .any(|pair| pair == [Keyword::USING, Keyword::SAMPLE]),
        bounds: condition
            .map(|condition| date_bounds::of(&condition, grammar))
            .unwrap_or_default(),
        follows: reads.relations,
        line: file_line(&query.lines, name.span.start.line as usize),
    })
}

/// Follows the rows that the query returns down to their table, and gathers the filters on the way.
fn spine(mut query: &ast::Query) -> Option<(&ObjectName, Vec<&Expr>)> {
    let (mut ctes, mut conditions) = (Vec::new(), Vec::new());
    loop {
        ctes.extend(query.with.iter().flat_map(|with| &with.cte_tables));
        let select = match &*query.body {
            SetExpr::Select(select) => select,
            SetExpr::Query(inner) => {
                query = inner;
                continue;
            }
            _ => return None,
        };
        conditions.extend(&select.selection);
        match selected(select)? {
            TableFactor::Derived { subquery, .. } => query = subquery,
            TableFactor::Table { name, .. } => {
                let text = name.to_string();
                let Some(position) = ctes
                    .iter()
                    .rposition(|cte| cte.alias.name.to_string().eq_ignore_ascii_case(&text))
                else {
                    return Some((name, conditions));
                };
                query = &ctes[position].query;
                ctes.truncate(position);
            }
            _ => return None,
        }
    }
}

/// The input whose `alias.*` is selected, else the first.
fn selected(select: &ast::Select) -> Option<&TableFactor> {
    let starred = select.projection.iter().find_map(|item| match item {
        SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
            Some(name.to_string())
        }
        _ => None,
    });
    let is_starred = |factor: &&TableFactor| {
        let name = match factor {
            TableFactor::Table {
                alias: Some(alias), ..
            }
            | TableFactor::Derived {
                alias: Some(alias), ..
            } => alias.name.to_string(),
            TableFactor::Table { name, .. } => name.to_string(),
            _ => return false,
        };
        starred
            .as_ref()
            .is_some_and(|starred| starred.eq_ignore_ascii_case(&name))
    };
    let mut factors = select.from.iter().flat_map(|from| {
        [&from.relation]
            .into_iter()
            .chain(from.joins.iter().map(|join| &join.relation))
    });
    factors.clone().find(is_starred).or_else(|| factors.next())
}

#[derive(Default)]
struct RelationsRead {
    relations: Vec<Relation>,
    random: bool,
}

impl Visitor for RelationsRead {
    type Break = ();

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, .. } = factor {
            let relation = name
                .0
                .last()
                .and_then(|part| expand::relation(&part.as_ident()?.value));
            let new = relation.filter(|relation| !self.relations.contains(relation));
            self.relations.extend(new);
        }
        self.random |= matches!(
            factor,
            TableFactor::Table {
                sample: Some(_),
                ..
            } | TableFactor::Derived {
                sample: Some(_),
                ..
            }
        );
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        self.random |= matches!(expr, Expr::Function(function) if ["rand", "random"].contains(&function_name(&function.name).as_str()));
        ControlFlow::Continue(())
    }
}
