//! `select {{ broken() }} from {{ source('erp', 'orders') }}` becomes `select <unknown> from <orders>`.
//!
//! That is rough SQL of a node that does not render, for `mentions` to scan.

use minijinja::machinery::{Token, Tokenizer};

use super::catalog::ProjectCatalog;
use crate::expand::{self, OPAQUE, placeholder};
use crate::jinja::calls;
use crate::project::{NodeId, Relation, TableId};

/// The node's text with all of its branches, after a line for each table that it reads in some
/// other way than by a plain `{{ source(..) }}`.
pub(crate) fn sketch(id: NodeId, catalog: &ProjectCatalog) -> expand::Query {
    let (node, project) = (&catalog.project.nodes[id], catalog.project);
    let calls = calls::scan(&node.file.path, &node.template)
        .map(|calls| calls.sources)
        .unwrap_or_default();
    let plain = calls.iter().filter(|call| call.alone).filter_map(|call| {
        Some((
            call.span.start,
            call.line,
            project.table(call.source.as_ref()?, call.table.as_ref()?)?,
        ))
    });
    let plain: Vec<_> = plain.collect();
    let mut query = expand::Query::default();
    for read in &catalog.expansions[id].reads {
        let line = read
            .location
            .line
            .filter(|_| read.location.file == node.file.path);
        if !plain
            .iter()
            .any(|&(_, own, table)| table == read.table && Some(own) == line)
        {
            query.sql += &format!("{};\n", placeholder(Relation::Table(read.table)));
            query.lines.push(line.unwrap_or(1) as u32);
        }
    }
    let text = without_jinja(&node.template, &plain);
    query.lines.extend(1..=text.lines().count() as u32);
    query.sql += &text;
    query
}

/// Keeps each line at its number. `tables` has the offset, line and table of each plain call, in order.
fn without_jinja(template: &str, tables: &[(usize, usize, TableId)]) -> String {
    let mut lexer = Tokenizer::new(template, "", false, Default::default());
    let (mut sql, mut done, mut tables) = (String::new(), 0, tables.iter().peekable());
    let mut is_printed = false;
    while let Ok(Some((token, span))) = lexer.next_token() {
        let (start, end) = (span.start_offset as usize, span.end_offset as usize);
        sql.extend(template.get(done..start).unwrap_or_default().matches('\n'));
        done = start;
        if std::mem::take(&mut is_printed) {
            let table = tables.next_if(|(offset, ..)| *offset <= start);
            sql += &table.map_or(format!(" {OPAQUE} "), |&(.., table)| {
                format!(" {} ", placeholder(Relation::Table(table)))
            });
        }
        match token {
            Token::TemplateData(_) => {
                sql += template.get(start..end).unwrap_or_default();
                done = end;
            }
            Token::VariableStart => is_printed = true,
            Token::BlockStart => sql.push(' '),
            _ => {}
        }
    }
    sql
}
