//! Runs statements, and writes what they print.

use minijinja::Value;
use minijinja::machinery::ast::{Expr, Stmt};

use super::{Host, Interpreter, MAX_TEXT, Outcome, Output, Stop, TOO_LONG, fail};

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn capture(&mut self, body: &'a [Stmt<'a>]) -> Outcome<Value> {
        let mut output = Output::default();
        self.scoped(|run| run.statements(body, &mut output))?;
        Ok(output.text.into())
    }

    pub(super) fn statements(&mut self, body: &'a [Stmt<'a>], output: &mut Output) -> Outcome<()> {
        body.iter()
            .try_for_each(|statement| self.nested(|run| run.statement(statement, output)))
    }

    fn statement(&mut self, statement: &'a Stmt<'a>, output: &mut Output) -> Outcome<()> {
        match statement {
            Stmt::EmitRaw(text) => {
                let origin = self.frame().template.offset_of(text.raw);
                self.write(text.raw, origin, true, output)
            }
            Stmt::EmitExpr(emit) => {
                let value = self.evaluate_at(&emit.expr)?;
                self.print(&value, emit.span().start_offset, output)
            }
            Stmt::IfCond(branch) => {
                let condition = self.evaluate_at(&branch.expr)?;
                let arm = if self.is_true(&condition)? {
                    &branch.true_body
                } else {
                    &branch.false_body
                };
                self.statements(arm, output)
            }
            Stmt::ForLoop(repeat) => self.for_loop(repeat, output),
            Stmt::Set(set) => self
                .evaluate_at(&set.expr)
                .and_then(|value| self.assign(&set.target, value)),
            Stmt::SetBlock(set) => {
                let value = self.filtered_block(&set.body, set.filter.as_ref())?;
                self.assign(&set.target, value)
            }
            Stmt::FilterBlock(block) => {
                let value = self.filtered_block(&block.body, Some(&block.filter))?;
                self.print(&value, block.span().start_offset, output)
            }
            Stmt::WithBlock(block) => self.scoped(|run| {
                for (target, expression) in &block.assignments {
                    run.evaluate_at(expression)
                        .and_then(|value| run.assign(target, value))?;
                }
                run.statements(&block.body, output)
            }),
            Stmt::Macro(definition) => self
                .closure(definition)
                .map(|closure| self.set(definition.name, closure)),
            Stmt::CallBlock(block) => {
                let caller = self.closure(&block.macro_decl)?;
                let value = self.call_expression(&block.call, Some(caller))?;
                self.print(&value, block.span().start_offset, output)
            }
            Stmt::Do(call) => self.call_expression(&call.call, None).map(drop),
            Stmt::AutoEscape(block) => self.statements(&block.body, output),
            Stmt::Block(block) => self.statements(&block.body, output),
            Stmt::Break(_) => Err(Stop::Break),
            Stmt::Continue(_) => Err(Stop::Continue),
            _ => fail("there are no templates to import, include or extend"),
        }
    }

    pub(super) fn evaluate_at(&mut self, expression: &'a Expr<'a>) -> Outcome<Value> {
        self.frame().at = expression.span().start_offset as usize;
        self.evaluate(expression)
    }

    fn print(&mut self, value: &Value, origin: u32, output: &mut Output) -> Outcome<()> {
        self.write(&self.text(value)?, origin as usize, false, output)
    }

    fn write(&self, text: &str, origin: usize, verbatim: bool, output: &mut Output) -> Outcome<()> {
        if output.text.len() + text.len() > MAX_TEXT {
            return Err(TOO_LONG);
        }
        output.push(text, origin, verbatim);
        self.spend_on_text(text.len())
    }
}
