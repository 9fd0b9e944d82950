//! `for`, and the `loop` that its body sees.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use minijinja::Value;
use minijinja::machinery::ast::ForLoop;
use minijinja::value::{Object, ObjectRepr};

use super::{Args, Host, Interpreter, Outcome, Output, Stop, fail, list};

/// The `loop` of one turn.
#[derive(Debug)]
pub(super) struct Loop {
    index: usize,
    pass: Arc<Pass>,
}

/// What all turns over one sequence share.
#[derive(Debug)]
struct Pass {
    items: Vec<Value>,
    level: Level,
    /// The arguments of the last `loop.changed()`.
    last_seen: Mutex<Option<Value>>,
}

#[derive(Clone, Copy, Debug)]
struct Level {
    /// For a recursive loop, its position among those that the render has met.
    recursive: Option<usize>,
    depth: usize,
}

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn for_loop(&mut self, repeat: &'a ForLoop<'a>, output: &mut Output) -> Outcome<()> {
        let sequence = self.evaluate_at(&repeat.iter)?;
        let mut level = Level {
            recursive: None,
            depth: 0,
        };
        if repeat.recursive {
            level.recursive = Some(self.recursive_loops.len());
            self.recursive_loops.push(repeat);
        }
        self.pass(repeat, &sequence, level, output)
    }

    /// `loop(children)`, which gives the text of the same loop over `children`.
    pub(super) fn call_loop(&mut self, turn: &Loop, args: &Args) -> Outcome<Value> {
        let outer = turn.pass.level;
        let Some(&repeat) = outer.recursive.and_then(|at| self.recursive_loops.get(at)) else {
            return fail("only a `recursive` loop can be called");
        };
        let sequence = args.value(0, "iterable");
        // The unknown has itself for children, without end.
        if super::is_unknown(&sequence) {
            return Ok(sequence);
        }
        let (mut output, level) = (
            Output::default(),
            Level {
                depth: outer.depth + 1,
                ..outer
            },
        );
        self.pass(repeat, &sequence, level, &mut output)?;
        Ok(output.text.into())
    }

    pub(super) fn loop_method(
        &self,
        turn: &Loop,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        let given = &args.positional;
        Ok(match name {
            "cycle" => turn
                .index
                .checked_rem(given.len())
                .map(|at| given[at].clone()),
            "changed" => {
                let seen = list(given.clone());
                self.weigh(&seen)?;
                let mut last = turn
                    .pass
                    .last_seen
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner);
                Some((last.replace(seen.clone()) != Some(seen)).into())
            }
            _ => None,
        })
    }

    fn pass(
        &mut self,
        repeat: &'a ForLoop<'a>,
        sequence: &Value,
        level: Level,
        output: &mut Output,
    ) -> Outcome<()> {
        let mut items = Vec::new();
        for item in self.items(sequence)? {
            let passes = |condition| {
                self.scoped(|run| {
                    run.assign(&repeat.target, item.clone())?;
                    run.evaluate(condition)
                        .and_then(|value| run.is_true(&value))
                })
            };
            if repeat.filter_expr.as_ref().map_or(Ok(true), passes)? {
                items.push(item);
            }
        }
        if items.is_empty() {
            return self.statements(&repeat.else_body, output);
        }
        let pass = Arc::new(Pass {
            items,
            level,
            last_seen: Mutex::default(),
        });
        for (index, item) in pass.items.iter().enumerate() {
            let turn = self.scoped(|run| {
                run.set(
                    "loop",
                    Value::from_object(Loop {
                        index,
                        pass: pass.clone(),
                    }),
                );
                run.assign(&repeat.target, item.clone())?;
                run.statements(&repeat.body, output)
            });
            match turn {
                Ok(()) | Err(Stop::Continue) => {}
                Err(Stop::Break) => break,
                Err(stop) => return Err(stop),
            }
        }
        Ok(())
    }
}

impl Object for Loop {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (index, length) = (self.index, self.pass.items.len());
        Some(match key.as_str()? {
            "index" => (index + 1).into(),
            "index0" => index.into(),
            "revindex" => (length - index).into(),
            "revindex0" => (length - index - 1).into(),
            "first" => (index == 0).into(),
            "last" => (index + 1 == length).into(),
            "length" => length.into(),
            "depth" => (self.pass.level.depth + 1).into(),
            "depth0" => self.pass.level.depth.into(),
            "previtem" => self.pass.items.get(index.checked_sub(1)?)?.clone(),
            "nextitem" => self.pass.items.get(index + 1)?.clone(),
            _ => return None,
        })
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<loop>")
    }
}
