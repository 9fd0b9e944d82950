//! Filters and tests: minijinja's, made to behave as Jinja's where they differ.

use minijinja::machinery::ast::{Expr, Stmt};
use minijinja::value::{Kwargs, ValueKind};
use minijinja::{Environment, ErrorKind, Value};

use super::values::is_record;
use super::{Args, Host, Interpreter, List, Outcome, fail, is_unknown, list};

/// The steps that one render may take: about half a second. The largest models of public projects take a twentieth of it.
const FUEL: u64 = 10_000_000;

/// `environment` with Jinja's own versions of some filters and tests, and with fuel.
pub(crate) fn with_jinja_habits(mut environment: Environment<'static>) -> Environment<'static> {
    environment.set_fuel(Some(FUEL));
    environment.add_filter(
        "int",
        |value: Value, default: Option<Value>, keywords: Kwargs| {
            let whole = value
                .as_i64()
                .or_else(|| value.as_str()?.trim().parse().ok());
            let whole = whole.or_else(|| number(&value).map(|number| number as i64));
            whole
                .map(Value::from)
                .or(default)
                .or(keywords.get("default").ok())
                .unwrap_or(0.into())
        },
    );
    environment.add_filter(
        "float",
        |value: Value, default: Option<Value>, keywords: Kwargs| {
            number(&value)
                .map(Value::from)
                .or(default)
                .or(keywords.get("default").ok())
                .unwrap_or(0.0.into())
        },
    );
    for name in ["sequence", "iterable"] {
        environment.add_test(name, |value: Value| {
            matches!(
                value.kind(),
                ValueKind::String | ValueKind::Seq | ValueKind::Map | ValueKind::Iterable
            ) && !is_record(&value)
        });
    }
    environment
}

fn number(value: &Value) -> Option<f64> {
    value.as_str().map_or_else(
        || f64::try_from(value.clone()).ok(),
        |text| text.trim().parse().ok(),
    )
}

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn filtered_block(
        &mut self,
        body: &'a [Stmt<'a>],
        filter: Option<&'a Expr<'a>>,
    ) -> Outcome<Value> {
        let text = self.capture(body)?;
        filter.map_or(Ok(text.clone()), |filter| self.filter_chain(filter, &text))
    }

    /// `block` is the input where the first filter has none of its own.
    pub(super) fn filter_chain(
        &mut self,
        expression: &'a Expr<'a>,
        block: &Value,
    ) -> Outcome<Value> {
        let Expr::Filter(filter) = expression else {
            return self.evaluate(expression);
        };
        let input = match &filter.expr {
            Some(input) => self.nested(|run| run.filter_chain(input, block))?,
            None => block.clone(),
        };
        let args = self.arguments(&filter.args)?;
        self.filter(filter.name, input, args)
    }

    pub(super) fn filter(&mut self, name: &str, input: Value, mut args: Args) -> Outcome<Value> {
        match name {
            "default" | "d" => {
                let is_missing = input.is_undefined()
                    || (args.value(1, "boolean").is_true() && !self.is_true(&input)?);
                return Ok(if is_missing {
                    args.get(0, "default_value").cloned().unwrap_or("".into())
                } else {
                    input
                });
            }
            "length" | "count" => {
                self.host.check_known(&input)?;
                self.spend_on_text(input.as_str().map_or(0, str::len))?;
                return Ok(input.len().unwrap_or_default().into());
            }
            _ if is_unknown(&input) => return Ok(input),
            "attr" => return self.item(&input, &args.value(0, "name")),
            "replace" => return self.method(&self.text(&input)?.into(), name, args),
            "center" => return self.method(&input, name, args),
            "join" | "sum" => {
                if let Some(attribute) = args.keyword("attribute").cloned() {
                    let picked = self
                        .items(&input)?
                        .iter()
                        .map(|item| self.item(item, &attribute))
                        .collect::<Outcome<Vec<_>>>()?;
                    args.named
                        .retain(|(key, _)| key.as_str() != Some("attribute"));
                    return self.filter(name, list(picked), args);
                }
                args.positional
                    .extend(args.named.drain(..).map(|(_, value)| value));
            }
            "upper" | "lower" | "trim" | "string" => {}
            _ => self.host.check_known(&input)?,
        }
        args.positional.insert(0, input);
        args.all().try_for_each(|value| self.weigh(value))?;
        match self.state.apply_filter(name, &args.into_values()) {
            Ok(result) => self.adopt(result),
            Err(error) if error.kind() == ErrorKind::UnknownFilter => {
                fail(format!("there is no filter `{name}`"))
            }
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn test(&mut self, name: &str, value: Value, mut args: Args) -> Outcome<bool> {
        if name == "callable" {
            return Ok(Self::is_callable(&value));
        }
        if !args.positional.is_empty() {
            self.host.check_known(&value)?;
            args.all()
                .chain([&value])
                .try_for_each(|value| self.weigh(value))?;
        }
        args.positional.insert(0, value);
        Ok(self.state.perform_test(name, &args.into_values())?)
    }

    /// Takes over a result of minijinja's: it is paid for, and a list can then be changed.
    pub(super) fn adopt(&self, result: Value) -> Outcome<Value> {
        self.spend_on_text(result.as_str().map_or(0, str::len))?;
        let is_ours = result.is_tuple()
            || is_unknown(&result)
            || result.downcast_object_ref::<List>().is_some();
        match result.kind() {
            ValueKind::Seq | ValueKind::Iterable if !is_ours => self.items(&result).map(list),
            _ => Ok(result),
        }
    }
}
