//! What `on`, `where` and `qualify` say: comparisons between inputs, bounds and first rows.

use sqlparser::ast::Query;

use super::{Label, Lowering};
use crate::lineage::grammar::Name;
use crate::lineage::outline::{Among, Attachment, Block, ColumnUse, Comparison, Restriction, Role, Rows, Term};

impl Lowering<'_> {
    pub(super) fn filter(&mut self, condition: &Term) {
        self.relate(condition, None);
        self.note_bounds(condition);
    }

    fn note_bounds(&mut self, condition: &Term) {
        match condition.role() {
            Role::And | Role::Or => condition.arguments().iter().for_each(|part| self.note_bounds(part)),
            Role::Range | Role::Equal => {
                let mut sides = condition.arguments().iter().filter(|side| side.first_column().is_some());
                if let (Some(only), None) = (sides.next(), sides.next()) {
                    self.bounded.push(only.clone());
                }
            }
            _ => {}
        }
    }

    /// Records the comparisons in a condition. `clause` is the input whose `on` it is.
    pub(super) fn relate(&mut self, condition: &Term, clause: Option<usize>) {
        self.restrict(condition, clause);
        if self.input_count() > 1 || self.scopes.len() > 1 {
            self.relate_arm(condition, clause, 0);
        }
    }

    fn restrict(&mut self, condition: &Term, clause: Option<usize>) {
        match (condition.role(), condition.arguments()) {
            (Role::And, parts) => parts.iter().for_each(|part| self.restrict(part, clause)),
            (Role::Equal, [column @ Term::Column(_), texts @ ..]) => {
                let tag = |text: &Term| if let Term::Call(literal, _) = text { literal.tag() } else { None };
                if let (Some(allowed), Some(scope)) = (texts.iter().map(tag).collect(), self.scopes.last_mut()) {
                    scope.select.restrictions.push(Restriction { column: column.clone(), allowed, clause });
                }
            }
            _ => {}
        }
    }

    fn relate_arm(&mut self, condition: &Term, clause: Option<usize>, arm: usize) {
        match (condition.role(), condition.arguments()) {
            (Role::And, parts) => parts.iter().for_each(|part| self.relate_arm(part, clause, arm)),
            (role @ (Role::Or | Role::Branch | Role::Choose), parts) => {
                for (_, part) in
                    parts.iter().enumerate().filter(|(at, _)| role == Role::Or || role.passes(*at, parts.len()))
                {
                    let arm = self.scopes.last().map_or(0, |scope| scope.select.comparisons.len()) + 1;
                    self.relate_arm(part, clause, arm);
                }
            }
            (Role::Not, _) => {}
            (Role::Equal, [left, right]) if left.role() == Role::Tuple && right.role() == Role::Tuple => {
                for (left, right) in left.arguments().iter().zip(right.arguments()) {
                    self.compare(left.clone(), right.clone(), true, clause, arm);
                }
            }
            // `a in (b, c)` has an arm for each of its values.
            (Role::Equal, [left, values @ ..]) => {
                for value in values {
                    let count = self.scopes.last().map_or(0, |scope| scope.select.comparisons.len());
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
                let mut sides = arguments.iter().filter(|side| side.first_column().is_some());
                if let Some(left) = sides.next() {
                    sides.for_each(|right| self.compare(left.clone(), right.clone(), false, clause, arm));
                }
            }
        }
    }

    pub(super) fn compare(&mut self, left: Term, right: Term, equal: bool, clause: Option<usize>, arm: usize) {
        if let (Some(scope), Some(_), Some(_)) = (self.scopes.last_mut(), left.first_column(), right.first_column()) {
            scope.select.comparisons.push(Comparison { left, right, equal, clause, arm });
        }
    }

    /// Reads `left in (subquery)` as a join to one more input.
    pub(super) fn semi_join(&mut self, left: &Term, subquery: Query) {
        let rows = self.query(subquery);
        let (Some(scope), Some(line)) = (self.scopes.last(), left.first_column().map(|column| column.line)) else {
            return;
        };
        let (select, input) = (Some(scope.id), self.input_count());
        let parts = if left.role() == Role::Tuple { left.arguments() } else { std::slice::from_ref(left) };
        let names: Vec<_> = (0..parts.len()).map(Name::position).collect();
        let rows = Rows::Block(self.add(Block::Renamed(rows, names.clone())));
        self.attach(rows, Attachment::Subquery, Label::default());
        for (part, name) in parts.iter().zip(names) {
            let right = Term::Column(ColumnUse { name, select, among: Among::Input(input), aliased: false, line });
            self.compare(part.clone(), right, true, Some(input), 0);
        }
    }

    /// The terms for each value of which the condition keeps one row, as `row_number() over (..) = 1` does.
    pub(super) fn first_rows(&self, condition: &Term) -> Option<Vec<Term>> {
        match (condition.role(), condition.arguments()) {
            (Role::And, parts) => parts.iter().find_map(|part| self.first_rows(part)),
            (Role::Equal | Role::Range, [rank, one] | [one, rank]) if one.is_literal("1") => match rank {
                Term::Column(column) => self.ranks.get(&column.name.key).cloned(),
                _ => (rank.role() == Role::Rank).then(|| rank.arguments().to_vec()),
            },
            _ => None,
        }
    }
}
