//! Calls of macros, and the binding of their arguments.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::machinery::ast::{BinOpKind, Call, CallArg, Expr, Macro, Spanned};
use minijinja::value::{Kwargs, Object, ObjectRepr, Tuple};

use super::{Helper, Loop};
use super::{Host, Interpreter, OPAQUE, Outcome, Stop, Template, Unknown, dict, fail, is_unknown};

/// A macro or `call` block within a template, by its position among those met.
#[derive(Debug)]
struct Closure(usize);

impl Object for Closure {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(OPAQUE)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Args {
    pub positional: Vec<Value>,
    pub named: Vec<(Value, Value)>,
}

impl From<Vec<Value>> for Args {
    fn from(positional: Vec<Value>) -> Self {
        Self {
            positional,
            named: Vec::new(),
        }
    }
}

impl Args {
    /// The argument at `position`, or the one called `name`.
    pub(crate) fn get(&self, position: usize, name: &str) -> Option<&Value> {
        self.positional.get(position).or_else(|| self.keyword(name))
    }

    pub(crate) fn keyword(&self, name: &str) -> Option<&Value> {
        self.named
            .iter()
            .rfind(|(key, _)| key.as_str() == Some(name))
            .map(|(_, value)| value)
    }

    /// Like [`Args::get`], and undefined where it is missing.
    pub(crate) fn value(&self, position: usize, name: &str) -> Value {
        self.get(position, name).cloned().unwrap_or_default()
    }

    pub(crate) fn str(&self, position: usize, name: &str) -> Option<&str> {
        self.get(position, name)?.as_str()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Value> {
        self.positional
            .iter()
            .chain(self.named.iter().map(|(_, value)| value))
    }

    /// As minijinja passes them, with the keywords last.
    pub(super) fn into_values(mut self) -> Vec<Value> {
        if !self.named.is_empty() {
            let keywords: Kwargs = self
                .named
                .into_iter()
                .map(|(key, value)| (key.to_string(), value))
                .collect();
            self.positional.push(keywords.into());
        }
        self.positional
    }

    fn take(&mut self, name: &str) -> Option<Value> {
        let position = self
            .named
            .iter()
            .position(|(key, _)| key.as_str() == Some(name))?;
        Some(self.named.remove(position).1)
    }
}

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn call_expression(
        &mut self,
        call: &'a Spanned<Call<'a>>,
        caller: Option<Value>,
    ) -> Outcome<Value> {
        let (receiver, method) = match &call.expr {
            Expr::GetAttr(access) => (self.evaluate(&access.expr)?, Some(access.name)),
            callee => (self.evaluate(callee)?, None),
        };
        let mut args = self.arguments(&call.args)?;
        args.named
            .extend(caller.map(|caller| ("caller".into(), caller)));
        self.frame().at = call.span().start_offset as usize;
        self.frame().call_end = call.span().end_offset as usize;
        if let (Some("startswith" | "endswith"), [CallArg::Pos(part)]) = (method, &call.args[..]) {
            self.observe_comparison(
                BinOpKind::In,
                [(&call.expr, &receiver), (part, &args.positional[0])],
            );
        }
        let callee = match method {
            Some(name) if H::is_callable(&receiver) => self.item(&receiver, &name.into())?,
            Some(name) if !receiver.is_undefined() => return self.method(&receiver, name, args),
            _ => receiver,
        };
        if callee.is_undefined() {
            return H::call_undefined(self, &dotted_name(&call.expr), &args);
        }
        self.call(&callee, args)
    }

    pub(super) fn arguments(&mut self, written: &'a [CallArg<'a>]) -> Outcome<Args> {
        let mut args = Args::default();
        for argument in written {
            match argument {
                CallArg::Pos(value) => args.positional.push(self.evaluate(value)?),
                CallArg::Kwarg(name, value) => {
                    args.named.push(((*name).into(), self.evaluate(value)?))
                }
                CallArg::PosSplat(values) => args
                    .positional
                    .extend(self.evaluate(values).and_then(|v| self.items(&v))?),
                CallArg::KwargSplat(values) => args
                    .named
                    .extend(self.evaluate(values).and_then(|v| self.pairs(&v))?),
            }
        }
        Ok(args)
    }

    pub(crate) fn call(&mut self, callee: &Value, args: Args) -> Outcome<Value> {
        if let Some(turn) = callee.downcast_object_ref::<Loop>() {
            return self.call_loop(turn, &args);
        }
        if let Some(helper) = callee.downcast_object_ref::<Helper>() {
            return helper
                .call(args)
                .map_or_else(|| fail("cannot call a cycler"), Ok);
        }
        match callee.downcast_object_ref::<Closure>() {
            Some(Closure(index)) => self.call_closure(*index, args),
            None if H::is_callable(callee) => H::call(self, callee, args),
            None if is_unknown(callee) => Ok(Unknown::value()),
            _ => fail(format!("cannot call {}", callee.kind())),
        }
    }

    pub(super) fn is_callable(value: &Value) -> bool {
        value.downcast_object_ref::<Closure>().is_some() || H::is_callable(value)
    }

    /// Calls the macro that `template` consists of.
    pub(crate) fn call_template(
        &mut self,
        origin: H::Origin,
        template: &'a Template,
        args: Args,
    ) -> Outcome<Value> {
        let Some(definition) = template.as_macro() else {
            return fail("the macro cannot be read");
        };
        match self.in_frame(origin, template, None, |run| {
            run.run_macro(definition, args)
        }) {
            Err(Stop::Return(value)) => Ok(value),
            result => result,
        }
    }

    pub(super) fn closure(&mut self, definition: &'a Macro<'a>) -> Outcome<Value> {
        self.closures.push((definition, self.frames.len() - 1));
        Ok(Value::from_object(Closure(self.closures.len() - 1)))
    }

    fn call_closure(&mut self, index: usize, args: Args) -> Outcome<Value> {
        let (definition, parent) = self.closures[index];
        let Some(home) = self.frames.get(parent) else {
            return fail("a macro is called outside its definer");
        };
        match self.in_frame(home.origin, home.template, Some(parent), |run| {
            run.run_macro(definition, args)
        }) {
            Err(Stop::Return(value)) if definition.name != "caller" => Ok(value),
            result => result,
        }
    }

    fn run_macro(&mut self, definition: &'a Macro<'a>, mut args: Args) -> Outcome<Value> {
        let mut positional = std::mem::take(&mut args.positional).into_iter();
        let required = definition
            .args
            .len()
            .saturating_sub(definition.defaults.len());
        for (position, parameter) in definition.args.iter().enumerate() {
            let Expr::Var(parameter) = parameter else {
                continue;
            };
            let value = match (
                positional.next().or_else(|| args.take(parameter.id)),
                position.checked_sub(required),
            ) {
                (Some(value), _) => value,
                (None, Some(default)) => self.evaluate(&definition.defaults[default])?,
                (None, None) => Value::UNDEFINED,
            };
            self.set(parameter.id, value);
        }
        if let Some(caller) = args.take("caller") {
            self.set("caller", caller);
        }
        // Where these are empty, the host supplies them, which spares most calls the work.
        if positional.len() > 0 {
            self.set("varargs", Tuple::new(positional.collect()).into());
        }
        if !args.named.is_empty() {
            self.set("kwargs", dict(args.named));
        }
        self.capture(&definition.body)
    }
}

fn dotted_name(callee: &Expr) -> String {
    match callee {
        Expr::Var(variable) => variable.id.to_owned(),
        Expr::GetAttr(access) => format!("{}.{}", dotted_name(&access.expr), access.name),
        _ => "...".to_owned(),
    }
}
