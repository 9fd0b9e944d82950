//! What the interpreter asks of the program that it runs in.

use std::fmt::Display;

use minijinja::machinery::ast::BinOpKind;
use minijinja::{Environment, Value};

use super::{Args, Frame, Interpreter, Outcome};
use crate::support::diagnostic::Location;

/// A value that decides which way a render goes.
#[derive(Clone, Copy)]
pub(crate) enum Decision<'v> {
    /// It is taken for true or false.
    Truth(&'v Value),
    /// It is compared with a `literal` of the template, on either side.
    Comparison {
        operator: BinOpKind,
        value: &'v Value,
        literal: &'v Value,
    },
}

/// Supplies every name and kind of value that Jinja itself lacks, and decides what may be guessed.
pub(crate) trait Host<'a>: Sized {
    /// Where a template comes from.
    type Origin: Copy;

    /// The filters and tests, made with [`super::with_jinja_habits`].
    fn environment() -> &'static Environment<'static>;

    /// What `name` means where no variable has it.
    fn global(run: &mut Interpreter<'a, Self>, name: &str) -> Outcome<Value>;

    /// Whether `value` is one of the host's functions, or holds some.
    fn is_callable(value: &Value) -> bool;

    /// Calls a value that [`Host::is_callable`].
    fn call(run: &mut Interpreter<'a, Self>, callee: &Value, args: Args) -> Outcome<Value>;

    /// What the call of an undefined `name` gives.
    fn call_undefined(run: &mut Interpreter<'a, Self>, name: &str, args: &Args) -> Outcome<Value>;

    /// `value[key]`, or `None` to leave it to Jinja.
    fn item(run: &mut Interpreter<'a, Self>, value: &Value, key: &Value) -> Outcome<Option<Value>>;

    /// `receiver.name(args)`, or `None` to leave it to Jinja.
    fn method(
        run: &mut Interpreter<'a, Self>,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>>;

    /// Arithmetic on values that are not numbers.
    fn arithmetic(operator: BinOpKind, left: &Value, right: &Value) -> Option<Value>;

    /// Whether `container` may hold more than it shows, so that whatever is looked for is in it.
    fn is_open(&mut self, container: &Value) -> bool;

    fn observe(run: &mut Interpreter<'a, Self>, decision: Decision);

    /// Goes on past something that might not be so in a real run, or fails with `doubt`.
    fn tolerate(&self, doubt: impl Display) -> Outcome<()>;

    /// The unknown, or a failure with `doubt`.
    fn guess(&mut self, doubt: impl Display) -> Outcome<Value>;

    /// Fails if nothing may be decided by `value`.
    fn check_known(&self, value: &Value) -> Outcome<()>;

    /// Fails if `key` may not be taken for missing from `value`.
    fn check_missing(&self, value: &Value, key: &Value) -> Outcome<()>;

    /// The place that `frame` has reached, if a failure should name it.
    fn location(&self, frame: &Frame<Self::Origin>) -> Option<Location>;
}
