//! `where a.x = b.y and a.kind = 'web' and rank = 1` is a comparison, a restriction and a choice of first rows.

use sqlparser::ast;

use super::{InputLabel, Lowering};
use crate::lineage::sql::grammar::ColumnName;
use crate::lineage::sql::outline::{
    Among, Attachment, ColumnUse, Comparison, Effect, QueryBlock, Restriction, Rows, SqlTerm,
};

impl Lowering<'_> {
    pub(super) fn filter(&mut self, condition: &SqlTerm) {
        self.relate(condition, None);
        self.note_bounds(condition);
    }

    fn note_bounds(&mut self, condition: &SqlTerm) {
        match condition.effect() {
            Effect::And | Effect::Or => condition
                .arguments()
                .iter()
                .for_each(|part| self.note_bounds(part)),
            Effect::Range | Effect::Equal => {
                let mut sides = condition
                    .arguments()
                    .iter()
                    .filter(|side| side.first_column().is_some());
                if let (Some(only), None) = (sides.next(), sides.next()) {
                    self.bounded.push(only.clone());
                }
            }
            _ => {}
        }
    }

    /// Records the comparisons in a condition. `clause` is the input whose `on` it is.
    pub(super) fn relate(&mut self, condition: &SqlTerm, clause: Option<usize>) {
        self.restrict(condition, clause);
        if self.input_count() > 1 || self.scopes.len() > 1 {
            self.relate_arm(condition, clause, 0);
        }
    }

    fn restrict(&mut self, condition: &SqlTerm, clause: Option<usize>) {
        match (condition.effect(), condition.arguments()) {
            (Effect::And, parts) => parts.iter().for_each(|part| self.restrict(part, clause)),
            (Effect::Equal, [column @ SqlTerm::Column(_), texts @ ..]) => {
                let tag = |text: &SqlTerm| {
                    if let SqlTerm::Call(literal, _) = text {
                        literal.tag()
                    } else {
                        None
                    }
                };
                if let (Some(allowed), Some(scope)) =
                    (texts.iter().map(tag).collect(), self.scopes.last_mut())
                {
                    scope.select.restrictions.push(Restriction {
                        column: column.clone(),
                        allowed,
                        clause,
                    });
                }
            }
            _ => {}
        }
    }

    fn relate_arm(&mut self, condition: &SqlTerm, clause: Option<usize>, arm: usize) {
        match (condition.effect(), condition.arguments()) {
            (Effect::And, parts) => parts
                .iter()
                .for_each(|part| self.relate_arm(part, clause, arm)),
            (effect @ (Effect::Or | Effect::Branch | Effect::Choose), parts) => {
                for (_, part) in parts
                    .iter()
                    .enumerate()
                    .filter(|(at, _)| effect == Effect::Or || effect.passes(*at, parts.len()))
                {
                    let arm = self
                        .scopes
                        .last()
                        .map_or(0, |scope| scope.select.comparisons.len())
                        + 1;
                    self.relate_arm(part, clause, arm);
                }
            }
            (Effect::Not, _) => {}
            (Effect::Equal, [left, right])
                if left.effect() == Effect::Tuple && right.effect() == Effect::Tuple =>
            {
                for (left, right) in left.arguments().iter().zip(right.arguments()) {
                    self.compare(left.clone(), right.clone(), true, clause, arm);
                }
            }
            // `a in (b, c)` has an arm for each of its values.
            (Effect::Equal, [left, values @ ..]) => {
                for value in values {
                    let count = self
                        .scopes
                        .last()
                        .map_or(0, |scope| scope.select.comparisons.len());
                    self.compare(
                        left.clone(),
                        value.clone(),
                        true,
                        clause,
                        if values.len() > 1 { count + 1 } else { arm },
                    );
                }
            }
            (_, arguments) => {
                let mut sides = arguments
                    .iter()
                    .filter(|side| side.first_column().is_some());
                if let Some(left) = sides.next() {
                    sides.for_each(|right| {
                        self.compare(left.clone(), right.clone(), false, clause, arm)
                    });
                }
            }
        }
    }

    pub(super) fn compare(
        &mut self,
        left: SqlTerm,
        right: SqlTerm,
        equal: bool,
        clause: Option<usize>,
        arm: usize,
    ) {
        if let (Some(scope), Some(_), Some(_)) = (
            self.scopes.last_mut(),
            left.first_column(),
            right.first_column(),
        ) {
            scope.select.comparisons.push(Comparison {
                left,
                right,
                equal,
                clause,
                arm,
            });
        }
    }

    /// Reads `left in (subquery)` as a join to one more input.
    pub(super) fn semi_join(&mut self, left: &SqlTerm, subquery: ast::Query) {
        let rows = self.query(subquery);
        let (Some(scope), Some(line)) = (
            self.scopes.last(),
            left.first_column().map(|column| column.line),
        ) else {
            return;
        };
        let (select, input) = (Some(scope.id), self.input_count());
        let parts = if left.effect() == Effect::Tuple {
            left.arguments()
        } else {
            std::slice::from_ref(left)
        };
        let names: Vec<_> = (0..parts.len()).map(ColumnName::position).collect();
        let rows = Rows::Block(self.add(QueryBlock::Renamed(rows, names.clone())));
        self.attach(rows, Attachment::Subquery, InputLabel::default());
        for (part, name) in parts.iter().zip(names) {
            let right = SqlTerm::Column(ColumnUse {
                name,
                select,
                among: Among::Input(input),
                aliased: false,
                line,
            });
            self.compare(part.clone(), right, true, Some(input), 0);
        }
    }

    /// The terms for each value of which the condition keeps one row, as `row_number() over (..) = 1` does.
    pub(super) fn first_rows(&self, condition: &SqlTerm) -> Option<Vec<SqlTerm>> {
        match (condition.effect(), condition.arguments()) {
            (Effect::And, parts) => parts.iter().find_map(|part| self.first_rows(part)),
            (Effect::Equal | Effect::Range, [rank, one] | [one, rank]) if one.is_literal("1") => {
                match rank {
                    SqlTerm::Column(column) => self.ranks.get(&column.name.hash).cloned(),
                    _ => (rank.effect() == Effect::Rank).then(|| rank.arguments().to_vec()),
                }
            }
            _ => None,
        }
    }
}
