//! Finds what a column of any relation holds, on demand and once.
//!
//! Few columns are keys or dates, so most are never looked at, and `select *` copies nothing.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::grammar::Name;
use super::origins::{MAX_SIZE, Memo, Writer};
use super::outline::{Block, BlockId, Grain, Item, Outline, Role, Rows, Select, Term, selects};
use super::place::Witnesses;
use super::tags::{self, Tags};
use super::values::{InputId, Route, Value, ValueId, Values};
use crate::project::Relation;

/// How deep look-ups recurse before one is put off and done first.
pub(super) const MAX_DEPTH: usize = 400;
/// A `group by` over more terms removes duplicates, and does not show that any of them repeats.
const MAX_GROUP_KEYS: usize = 3;

/// The work that any project may take, where a step over a value counts one. With a further
/// allowance for each block and each comparison, time and memory stay linear.
const BUDGET: usize = 60_000_000;
const ALLOWANCE: usize = 400;
const QUESTION_COST: usize = 50;
/// The depth and the size of what is still followed once the budget is spent.
pub(super) const WHEN_EXHAUSTED: usize = 24;

pub struct Resolver<'a> {
    pub catalog: &'a Catalog<'a>,
    pub outlines: &'a [Outline],
    pub values: Values,
    pub(super) witnesses: Witnesses,
    answers: FxHashMap<Question, Found>,
    pub(super) names: FxHashMap<Rows, Option<Rc<[Name]>>>,
    /// By select and clause, the branches that its conditions rule out.
    excluded: FxHashMap<(BlockId, Option<usize>), FxHashSet<u64>>,
    written: Memo,
    depth: usize,
    budget: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Question {
    Column(Rows, Name),
    /// An item as its own select sees it, before any grouping.
    Alias(BlockId, Name),
}

/// The answer, or a question that lies too deep and has to be answered first.
pub(super) type Answer<T> = Result<T, Question>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Found {
    pub presence: Presence,
    pub value: ValueId,
}

/// How likely it is that some rows have a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    No,
    /// The recorded facts lack it, and they may be stale.
    Unlikely,
    Maybe,
    Yes,
}

impl Found {
    pub const NONE: Self = Self { presence: Presence::No, value: Values::UNKNOWN };
    pub const MAYBE: Self = Self { presence: Presence::Maybe, value: Values::UNKNOWN };
    pub const OPAQUE: Self = Self { presence: Presence::Yes, value: Values::UNKNOWN };
}

/// Where a term is evaluated.
#[derive(Clone, Copy, Default)]
pub(super) struct Context {
    /// What the columns of SQL in YAML belong to.
    pub rows: Rows,
    /// The other side of an equality comes from this input, so this side probably does not.
    pub avoid: Option<InputId>,
}

impl<'a> Resolver<'a> {
    pub fn new(catalog: &'a Catalog<'a>, outlines: &'a [Outline]) -> Self {
        let (witnesses, answers, names, excluded, written) = Default::default();
        let blocks: usize = outlines.iter().map(|outline| outline.blocks.len()).sum();
        let comparisons: usize = selects(outlines).map(|(_, select)| select.comparisons.len()).sum();
        let budget = BUDGET + ALLOWANCE * (blocks + 2 * comparisons);
        Self {
            catalog,
            outlines,
            values: Values::new(),
            witnesses,
            answers,
            names,
            excluded,
            written,
            depth: 0,
            budget,
        }
    }

    /// Whether long ways are no longer followed.
    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    fn walk(&mut self, value: ValueId) {
        self.spend(self.values.size(value).min(2 * MAX_SIZE));
    }

    pub(super) fn spend(&mut self, work: usize) {
        self.budget = self.budget.saturating_sub(work);
    }

    pub fn writer(&self) -> Writer<'_> {
        Writer { values: &self.values, grammar: self.catalog.grammar, memo: &self.written }
    }

    /// The value of a term in a query.
    pub fn value(&mut self, term: &Term, avoid: Option<InputId>) -> ValueId {
        self.settle(|this| this.evaluate(term, Context { avoid, ..Context::default() }))
    }

    /// What is left of a value for a comparison in one clause of a select.
    pub fn compared(&mut self, id: BlockId, clause: Option<usize>, value: ValueId) -> ValueId {
        self.settle(|this| this.restrict(id, clause, value))
    }

    /// The value of a column or an expression that YAML or a config names on `relation`.
    pub fn declared(&mut self, relation: Relation, sql: &str) -> ValueId {
        let rows = match relation {
            Relation::Table(table) => Rows::Table(table),
            Relation::Node(node) => Rows::Node(node),
        };
        let term = self.catalog.term(relation, sql);
        self.settle(|this| this.evaluate(&term, Context { rows, avoid: None }))
    }

    /// Keeps its own stack of the questions that were put off, so a chain of `ref()` can be of any length.
    fn settle(&mut self, work: impl Fn(&mut Self) -> Answer<ValueId>) -> ValueId {
        let mut waiting: Vec<Question> = Vec::new();
        loop {
            self.depth = 0;
            let step = match waiting.last().cloned() {
                Some(question) => self.answer(&question).map(|found| {
                    self.answers.insert(question, found);
                    waiting.pop();
                }),
                None => match work(self) {
                    Ok(value) if self.is_exhausted() && self.values.size(value) > WHEN_EXHAUSTED => {
                        return Values::UNKNOWN;
                    }
                    Ok(value) => {
                        self.walk(value);
                        return value;
                    }
                    Err(question) => Err(question),
                },
            };
            if let Err(deeper) = step {
                self.answers.insert(deeper.clone(), Found::MAYBE);
                waiting.push(deeper);
            }
        }
    }

    pub(super) fn evaluate(&mut self, term: &Term, context: Context) -> Answer<ValueId> {
        match term {
            Term::Unknown => Ok(Values::UNKNOWN),
            Term::Column(column) => match column.select {
                Some(select) => self.place(select, column, context.avoid),
                None => Ok(self.column(context.rows, &column.name)?.value),
            },
            Term::Call(operation, arguments) => {
                self.depth += 1;
                let arguments: Answer<_> = arguments.iter().map(|argument| self.evaluate(argument, context)).collect();
                self.depth -= 1;
                Ok(self.values.add(Value::Call(operation.clone(), arguments?)))
            }
        }
    }

    pub(super) fn column(&mut self, rows: Rows, name: &Name) -> Answer<Found> {
        self.ask(Question::Column(rows, name.clone()))
    }

    /// A question that is being answered has a provisional answer, which ends cycles.
    pub(super) fn ask(&mut self, question: Question) -> Answer<Found> {
        if let Some(found) = self.answers.get(&question) {
            return Ok(*found);
        }
        if self.is_exhausted() && self.depth > WHEN_EXHAUSTED {
            return Ok(Found::MAYBE);
        }
        if self.depth > MAX_DEPTH {
            return Err(question);
        }
        self.spend(QUESTION_COST);
        self.answers.insert(question.clone(), Found::MAYBE);
        self.depth += 1;
        let answer = self.answer(&question);
        self.depth -= 1;
        match &answer {
            Ok(found) => self.answers.insert(question, *found),
            Err(_) => self.answers.remove(&question),
        };
        answer
    }

    fn answer(&mut self, question: &Question) -> Answer<Found> {
        match *question {
            Question::Alias(id, ref name) => match self.select(id).and_then(|select| select.item(name.key)) {
                Some(term) => Ok(Found { presence: Presence::Yes, value: self.evaluate(term, Context::default())? }),
                None => Ok(Found::NONE),
            },
            Question::Column(Rows::Unknown, _) => Ok(Found::MAYBE),
            Question::Column(Rows::Table(table), ref name) => {
                let presence = match self.catalog.has_column(table, &name.plain) {
                    Some(true) => Presence::Yes,
                    Some(false) => Presence::Unlikely,
                    None => Presence::Maybe,
                };
                Ok(Found { presence, value: self.values.add(Value::Column(table, name.clone())) })
            }
            Question::Column(Rows::Node(node), ref name) if self.catalog.adds_column(node, name) => Ok(Found::OPAQUE),
            Question::Column(Rows::Node(node), ref name) => {
                let found = self.column(self.outlines[node].output, name)?;
                let is_documented = found.presence == Presence::Maybe && self.catalog.documents(node, name);
                Ok(if is_documented { Found { presence: Presence::Yes, ..found } } else { found })
            }
            Question::Column(Rows::Block(id), ref name) => match self.block(id) {
                Block::Select(select) => self.selected(id, select, name),
                Block::Union { branches, by_name } => self.united(id, branches, *by_name, name),
                Block::Renamed(rows, names) => self.renamed(*rows, names, name),
                Block::Pivot(rows) => {
                    let found = self.column(*rows, name)?;
                    let value = self.values.via(Route { merged: true, ..Route::default() }, found.value);
                    Ok(if self.is_certain(found, name) { Found { value, ..found } } else { Found::MAYBE })
                }
            },
        }
    }

    fn selected(&mut self, id: BlockId, select: &'a Select, name: &Name) -> Answer<Found> {
        let found = match select.item(name.key) {
            Some(_) => self.ask(Question::Alias(id, name.clone()))?,
            None => {
                let mut candidates = Vec::new();
                for item in &select.items {
                    match item {
                        Item::Star { input, except, .. } if !except.contains(&name.key) => {
                            let inputs = input.map_or(0..select.inputs.len(), |input| input..input + 1);
                            candidates.extend(self.candidates(id, inputs, name)?);
                        }
                        Item::Fields(term) => {
                            let whole = self.evaluate(term, Context::default())?;
                            candidates.push(self.field(whole, name)?);
                        }
                        _ => {}
                    }
                }
                self.choose(select, candidates, name)
            }
        };
        let found = Found { value: self.restrict(id, None, found.value)?, ..found };
        let route = match select.grain {
            Grain::Row => return Ok(found),
            Grain::Group(keys) => Route { merged: true, grouped: keys <= MAX_GROUP_KEYS, ..Route::default() },
            Grain::Total => Route { merged: true, total: true, ..Route::default() },
            Grain::First(_) => Route { deduplicated: true, ..Route::default() },
        };
        Ok(Found { value: self.values.via(route, found.value), ..found })
    }

    /// Drops the branches of unions that the select's `where`, and the `on` of `clause`, rule out.
    fn restrict(&mut self, id: BlockId, clause: Option<usize>, value: ValueId) -> Answer<ValueId> {
        let restrictions = self.select(id).map_or(&[][..], |select| &select.restrictions);
        if restrictions.is_empty() || !self.values.has_union(value) || self.is_exhausted() {
            return Ok(value);
        }
        if !self.excluded.contains_key(&(id, clause)) {
            let mut excluded = FxHashSet::default();
            for restriction in restrictions.iter().filter(|own| own.clause.is_none() || own.clause == clause) {
                let column = self.evaluate(&restriction.column, Context::default())?;
                self.walk(column);
                excluded.extend(Tags::of(&self.values, column).other_than(&restriction.allowed));
            }
            self.excluded.insert((id, clause), excluded);
        }
        self.walk(value);
        Ok(tags::without(&mut self.values, value, &self.excluded[&(id, clause)]))
    }

    /// A field can be followed only into a row that was picked from a group, as `dbt_utils.deduplicate` does.
    fn field(&mut self, whole: ValueId, name: &Name) -> Answer<Found> {
        let (route, inner) = self.values.split(whole);
        if let Value::Call(operation, arguments) = &self.values[inner]
            && let (Role::Carry, Some(&Value::Row(rows))) =
                (operation.role, arguments.first().map(|row| &self.values[*row]))
        {
            let found = self.column(rows, name)?;
            let route = Route { merged: false, grouped: false, deduplicated: true, ..route };
            return Ok(Found { value: self.values.via(route, found.value), ..found });
        }
        Ok(Found { value: self.values.derived(vec![whole]), ..Found::MAYBE })
    }

    pub(super) fn block(&self, id: BlockId) -> &'a Block {
        &self.outlines[id.node].blocks[id.index]
    }

    pub fn select(&self, id: BlockId) -> Option<&'a Select> {
        if let Block::Select(select) = self.block(id) { Some(select) } else { None }
    }
}
