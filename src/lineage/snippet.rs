//! Reads the SQL that a user gives for a date or a key.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Query, Visit, Visitor};

use super::functions::{function_name, is_aggregate};
use super::grammar::Grammar;
use super::origins::Part;
use super::outline::Term;
use super::{Expression, lower, parse};

/// Spelled as traced keys are where all of its functions are known, and otherwise as the user wrote it.
pub fn expression(sql: &str, grammar: Grammar) -> Option<Expression> {
    let term = lower::standalone(sql, grammar)?;
    let expression = match spelled(&term, grammar) {
        Some(part) => part.expression,
        None => as_written(sql.trim(), &term, grammar)?,
    };
    (!expression.columns.is_empty()).then_some(expression)
}

fn spelled(term: &Term, grammar: Grammar) -> Option<Part> {
    match term {
        Term::Unknown => None,
        Term::Column(column) => Some(Part::column(&column.name, grammar)),
        Term::Call(operation, arguments) => {
            let parts: Vec<_> = arguments.iter().map(|argument| spelled(argument, grammar)).collect::<Option<_>>()?;
            Part::call(operation, &parts.iter().collect::<Vec<_>>())
        }
    }
}

fn as_written(sql: &str, term: &Term, grammar: Grammar) -> Option<Expression> {
    let parsed = parse::expression(sql, grammar).filter(|parsed| parsed.visit(&mut OtherRows).is_continue())?;
    // A comment or a semicolon would end the query that the text is pasted into.
    let may_end_query = ["--", "//", "#", ";"].iter().any(|mark| sql.contains(mark));
    let text = if may_end_query { parsed.to_string() } else { sql.to_owned() };
    let is_closed = matches!(parsed, Expr::Function(_) | Expr::Nested(_));
    let mut columns = Vec::new();
    add_columns(term, &mut columns);
    Some(Expression { sql: if is_closed { text } else { format!("({text})") }, columns, bare: false })
}

fn add_columns(term: &Term, columns: &mut Vec<String>) {
    match term {
        Term::Column(column) if columns.iter().all(|known| *known != *column.name.plain) => {
            columns.push(column.name.plain.to_string());
        }
        _ => term.arguments().iter().for_each(|argument| add_columns(argument, columns)),
    }
}

/// Stops at a subquery, a window or an aggregate.
struct OtherRows;

impl Visitor for OtherRows {
    type Break = ();

    fn pre_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        ControlFlow::Break(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        match expr {
            Expr::Function(call) if call.over.is_some() || is_aggregate(&function_name(&call.name)) => {
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        }
    }
}
