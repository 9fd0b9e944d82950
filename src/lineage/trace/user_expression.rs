//! `LOWER(Email)`, given as a key in `thimble.yml`, becomes `lower(email)`, which reads the column `email`.

use std::ops::ControlFlow;

use sqlparser::ast::{self, Expr, Visit, Visitor};

use super::origins::KeyPart;
use crate::lineage::Expression;
use crate::lineage::sql::functions::{function_name, is_aggregate};
use crate::lineage::sql::grammar::Grammar;
use crate::lineage::sql::outline::SqlTerm;
use crate::lineage::sql::{lower, parse};

/// Spelled as traced keys are where all of its functions are known, and otherwise as the user wrote it.
pub(crate) fn expression(sql: &str, grammar: Grammar) -> Option<Expression> {
    let term = lower::standalone(sql, grammar)?;
    let expression = match spelled(&term, grammar) {
        Some(part) => part.expression,
        None => as_written(sql.trim(), &term, grammar)?,
    };
    (!expression.columns.is_empty()).then_some(expression)
}

fn spelled(term: &SqlTerm, grammar: Grammar) -> Option<KeyPart> {
    match term {
        SqlTerm::Unknown => None,
        SqlTerm::Column(column) => Some(KeyPart::column(&column.name, grammar)),
        SqlTerm::Call(operation, arguments) => {
            let parts: Vec<_> = arguments
                .iter()
                .map(|argument| spelled(argument, grammar))
                .collect::<Option<_>>()?;
            KeyPart::call(operation, &parts.iter().collect::<Vec<_>>())
        }
    }
}

fn as_written(sql: &str, term: &SqlTerm, grammar: Grammar) -> Option<Expression> {
    let parsed = parse::expression(sql, grammar)
        .filter(|parsed| parsed.visit(&mut OtherRows).is_continue())?;
    // A comment or a semicolon would end the query that the text is pasted into.
    let may_end_query = ["--", "//", "#", ";"].iter().any(|mark| sql.contains(mark));
    let text = if may_end_query {
        parsed.to_string()
    } else {
        sql.to_owned()
    };
    let is_closed = matches!(parsed, Expr::Function(_) | Expr::Nested(_));
    let mut columns = Vec::new();
    add_columns(term, &mut columns);
    Some(Expression {
        sql: if is_closed { text } else { format!("({text})") },
        columns,
        bare: false,
    })
}

fn add_columns(term: &SqlTerm, columns: &mut Vec<String>) {
    match term {
        SqlTerm::Column(column) if columns.iter().all(|known| *known != *column.name.plain) => {
            columns.push(column.name.plain.to_string());
        }
        _ => term
            .arguments()
            .iter()
            .for_each(|argument| add_columns(argument, columns)),
    }
}

/// Stops at a subquery, a window or an aggregate.
struct OtherRows;

impl Visitor for OtherRows {
    type Break = ();

    fn pre_visit_query(&mut self, _: &ast::Query) -> ControlFlow<()> {
        ControlFlow::Break(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        match expr {
            Expr::Function(call)
                if call.over.is_some() || is_aggregate(&function_name(&call.name)) =>
            {
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        }
    }
}
