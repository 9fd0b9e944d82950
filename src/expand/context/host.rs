//! dbt's answers to what the interpreter asks.

use std::fmt::Display;
use std::sync::LazyLock;

use minijinja::machinery::ast::BinOpKind;
use minijinja::{Environment, Value};

use super::{Callable, Context, Origin, Render, columns, dates};
use crate::expand::interpreter::{
    Args, Decision, Dict, Frame, Host, List, Outcome, Unknown, fail, with_jinja_habits,
};
use crate::jinja::name::has_unset_variable;
use crate::jinja::settings;
use crate::project::files::PROJECT_FILE;
use crate::support::diagnostic::Location;

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = with_jinja_habits(settings::environment());
    environment.add_filter("is_list", |value: Value| {
        value.downcast_object_ref::<List>().is_some()
    });
    environment
});

impl<'a> Host<'a> for Context<'a> {
    type Origin = Origin;

    fn environment() -> &'static Environment<'static> {
        &ENVIRONMENT
    }

    fn global(render: &mut Render<'a>, name: &str) -> Outcome<Value> {
        render.global(name)
    }

    fn is_callable(value: &Value) -> bool {
        value.downcast_object_ref::<Callable>().is_some()
    }

    fn call(render: &mut Render<'a>, callee: &Value, args: Args) -> Outcome<Value> {
        match callee.downcast_object_ref::<Callable>() {
            Some(Callable::Macro(id)) if render.host.expander.library.name(*id) == "source" => {
                render.own_source(*id, args)
            }
            Some(Callable::Macro(id)) => render.call_macro(*id, args),
            Some(Callable::Builtin(name)) => render.builtin(name, args),
            _ => fail("cannot call a package"),
        }
    }

    fn call_undefined(render: &mut Render<'a>, name: &str, args: &Args) -> Outcome<Value> {
        render.missing_macro(name, args)
    }

    fn item(render: &mut Render<'a>, value: &Value, key: &Value) -> Outcome<Option<Value>> {
        render.host.take_apart(value);
        if let Some(part) = render.host.target_part(value, key) {
            return Ok(Some(part));
        }
        match (value.downcast_object_ref::<Callable>(), key.as_str()) {
            (Some(holder), Some(name)) => render.member(holder, name).map(Some),
            _ => Ok(None),
        }
    }

    fn method(
        render: &mut Render<'a>,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        if receiver.as_object().is_none() {
            return Ok(None);
        }
        Ok(render
            .relation_method(receiver, name, args)
            .or_else(|| columns::column_method(receiver, name))
            .or_else(|| dates::method(receiver, name, args))
            .or(render.pattern_method(receiver, name, args)?))
    }

    fn arithmetic(operator: BinOpKind, left: &Value, right: &Value) -> Option<Value> {
        dates::arithmetic(operator, left, right)
    }

    fn is_open(&mut self, container: &Value) -> bool {
        let is_open = self.is_open_list(container);
        self.findings.assumes_columns |= is_open;
        is_open
    }

    /// The `if`s in dbt's own macros and in dbt_utils choose how a value is spelled, and not what is read.
    fn observe(render: &mut Render<'a>, decision: Decision) {
        let library = &render.host.expander.library;
        match render.frames.last().map(|frame| frame.origin) {
            Some(Origin::Macro(id)) if library.is_utility(id) => {}
            _ => render.host.findings.inputs.observe(decision),
        }
    }

    fn tolerate(&self, doubt: impl Display) -> Outcome<()> {
        if self.is_exact() {
            fail(doubt.to_string())
        } else {
            Ok(())
        }
    }

    fn guess(&mut self, doubt: impl Display) -> Outcome<Value> {
        self.tolerate(doubt)?;
        self.guessed = true;
        Ok(Unknown::value())
    }

    fn check_known(&self, value: &Value) -> Outcome<()> {
        if self.is_exact() && value.as_str().is_some_and(has_unset_variable) {
            return fail("it depends on an environment variable that has no default");
        }
        Ok(())
    }

    fn check_missing(&self, value: &Value, key: &Value) -> Outcome<()> {
        if Dict::is_partial(value) {
            self.tolerate(format_args!("`{key}` is only known to dbt"))?;
        }
        Ok(())
    }

    fn location(&self, frame: &Frame<Origin>) -> Option<Location> {
        let library = &self.expander.library;
        let path = match frame.origin {
            Origin::Node => self.subject.name.path,
            Origin::Macro(id) if library.is_stand_in(id) => return None,
            Origin::Macro(id) => &library.file(id).file.path,
            Origin::Value(line) => return line.map(|line| Location::new(PROJECT_FILE, line)),
        };
        Some(Location::new(path, frame.template.line(frame.at)))
    }
}
