//! Python's operators.

use minijinja::Value;
use minijinja::machinery::ast::BinOpKind as Operator;
use minijinja::value::{Tuple, ValueKind};

use super::{Args, Host, Interpreter, List, Outcome, Unknown, fail, is_unknown, list};

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn operate(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
    ) -> Outcome<Value> {
        use Operator::{Add, Concat, Eq, Gt, Gte, In, Lt, Lte, Mul, Ne, Rem, Sub};
        use ValueKind::{Number, Seq, String};
        let is_open = is_unknown(left) || is_unknown(right);
        match (operator, left.kind(), right.kind()) {
            (Eq | Ne | Lt | Lte | Gt | Gte, ..) => {
                self.compare(operator, left, right).map(Value::from)
            }
            (In, ..) if self.host.is_open(right) => Ok(true.into()),
            (In, ..) => self.contains(right, left).map(Value::from),
            (Concat, ..) | (Add, String, String) => self.concatenate(left, right),
            (Add, String, _) | (Add, _, String) if is_open => self.concatenate(left, right),
            (Add, Seq, _) | (Add, _, Seq) => {
                Ok(like(left, [self.items(left)?, self.items(right)?].concat()))
            }
            (Rem, String, _) => {
                let values = if right.is_tuple() {
                    self.items(right)?
                } else {
                    vec![right.clone()]
                };
                self.filter("format", left.clone(), Args::from(values))
            }
            _ if is_open => Ok(Unknown::value()),
            (Mul, String | Seq, Number) => self.repeat(left, right),
            (Mul, Number, String | Seq) => self.repeat(right, left),
            (Sub, Seq, Seq) => self.method(left, "difference", Args::from(vec![right.clone()])),
            _ => match arithmetic(operator, left, right)
                .or_else(|| H::arithmetic(operator, left, right))
            {
                Some(result) => Ok(result),
                None => self.host.guess(format_args!(
                    "cannot calculate with {} and {}",
                    left.kind(),
                    right.kind()
                )),
            },
        }
    }

    fn compare(&self, operator: Operator, left: &Value, right: &Value) -> Outcome<bool> {
        for value in [left, right] {
            self.host.check_known(value)?;
            self.weigh(value)?;
        }
        Ok(match operator {
            Operator::Eq => left == right,
            Operator::Ne => left != right,
            Operator::Lt => left < right,
            Operator::Lte => left <= right,
            Operator::Gt => left > right,
            _ => left >= right,
        })
    }

    pub(super) fn contains(&self, container: &Value, item: &Value) -> Outcome<bool> {
        self.host.check_known(container)?;
        self.host.check_known(item)?;
        self.weigh(item)?;
        if let Some(list) = container
            .downcast_object_ref::<List>()
            .filter(|_| item.as_object().is_none())
        {
            let items = list.items();
            return self.spend(items.len() / 8).map(|()| items.contains(item));
        }
        Ok(match container.as_str() {
            Some(text) => self
                .spend_on_text(text.len())
                .map(|()| text.contains(&*self.text(item).unwrap_or_default()))?,
            None if container.kind() == ValueKind::Map => {
                let is_missing = container.get_item(item)?.is_undefined();
                if is_missing {
                    self.host.check_missing(container, item)?;
                }
                !is_missing
            }
            None => self.items(container)?.contains(item),
        })
    }

    fn concatenate(&self, left: &Value, right: &Value) -> Outcome<Value> {
        let (left, right) = (self.text(left)?, self.text(right)?);
        self.spend_on_text(left.len() + right.len())?;
        Ok([left, right].concat().into())
    }

    fn repeat(&self, value: &Value, times: &Value) -> Outcome<Value> {
        let times = times.as_usize().unwrap_or_default();
        if let Some(text) = value.as_str() {
            self.spend_on_text(text.len().saturating_mul(times))?;
            return Ok(text.repeat(times).into());
        }
        let items = self.items(value)?;
        let length = items.len().saturating_mul(times);
        self.spend(length)?;
        Ok(like(
            value,
            items.iter().cycle().take(length).cloned().collect(),
        ))
    }

    pub(super) fn slice(&self, value: &Value, bounds: [Option<i64>; 3]) -> Outcome<Value> {
        self.host.check_known(value)?;
        if let Some(text) = value.as_str() {
            self.spend(text.len() / 8)?;
            return Ok(sliced(text.chars().collect(), bounds)?
                .into_iter()
                .collect::<String>()
                .into());
        }
        if is_unknown(value) {
            return Ok(Unknown::value());
        }
        Ok(like(value, sliced(self.items(value)?, bounds)?))
    }
}

/// A tuple if `model` is one, and otherwise a list.
fn like(model: &Value, items: Vec<Value>) -> Value {
    if model.is_tuple() {
        Tuple::new(items).into()
    } else {
        list(items)
    }
}

fn sliced<T>(mut items: Vec<T>, [start, stop, step]: [Option<i64>; 3]) -> Outcome<Vec<T>> {
    let (length, step) = (items.len() as i64, step.unwrap_or(1));
    if step == 0 {
        return fail("the step of a slice cannot be zero");
    }
    let position = |bound: i64| {
        let forward = if bound < 0 {
            bound.saturating_add(length)
        } else {
            bound
        };
        (if step < 0 {
            (length - 1).saturating_sub(forward)
        } else {
            forward
        })
        .clamp(0, length) as usize
    };
    if step < 0 {
        items.reverse();
    }
    items.truncate(stop.map_or(items.len(), position));
    Ok(items
        .into_iter()
        .skip(start.map_or(0, position))
        .step_by(step.unsigned_abs() as usize)
        .collect())
}

fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    let whole = |value: &Value| match value.kind() {
        ValueKind::Bool => Some(i128::from(value.is_true())),
        _ => i128::try_from(value.clone())
            .ok()
            .filter(|_| value.is_integer()),
    };
    let exact = whole(left)
        .zip(whole(right))
        .and_then(|(left, right)| whole_arithmetic(operator, left, right));
    if let Some(result) = exact {
        return Some(i64::try_from(result).map_or_else(|_| result.into(), Value::from));
    }
    let real = |value: &Value| {
        whole(value)
            .map(|whole| whole as f64)
            .or_else(|| f64::try_from(value.clone()).ok())
    };
    let (left, right) = (real(left)?, real(right)?);
    let result = match operator {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::Mul => left * right,
        Operator::Div => left / right,
        Operator::FloorDiv => (left / right).floor(),
        Operator::Rem => left - right * (left / right).floor(),
        _ => left.powf(right),
    };
    result.is_finite().then(|| result.into())
}

fn whole_arithmetic(operator: Operator, left: i128, right: i128) -> Option<i128> {
    // Python's remainder has the sign of the divisor.
    let remainder = || {
        left.checked_rem(right)?
            .checked_add(right)?
            .checked_rem(right)
    };
    match operator {
        Operator::Add => left.checked_add(right),
        Operator::Sub => left.checked_sub(right),
        Operator::Mul => left.checked_mul(right),
        Operator::FloorDiv => left.checked_sub(remainder()?)?.checked_div(right),
        Operator::Rem => remainder(),
        Operator::Pow => left.checked_pow(right.try_into().ok()?),
        _ => None,
    }
}
