//! The methods of Python's strings, lists, sets and dicts. A set is a list without repeats.

use minijinja::value::{Tuple, ValueKind};
use minijinja::{ErrorKind, Value};
use minijinja_contrib::pycompat::unknown_method_callback;

use super::values::is_hashable;
use super::{Args, Dict, Host, Interpreter, List, Outcome, Unknown, dict, fail, is_unknown, list};
use super::{Helper, Loop};

const NONE: Option<Value> = None;

impl<'a, H: Host<'a>> Interpreter<'a, H> {
    pub(super) fn method(&mut self, receiver: &Value, name: &str, args: Args) -> Outcome<Value> {
        if is_unknown(receiver) {
            return Ok(Unknown::value());
        }
        let result = match (H::method(self, receiver, name, &args)?, receiver.kind()) {
            (Some(result), _) => Some(result),
            (None, ValueKind::String) => self.string_method(receiver, name, &args)?,
            (None, ValueKind::Seq) => self.sequence_method(receiver, name, &args)?,
            (None, ValueKind::Map) => self.mapping_method(receiver, name, &args)?,
            (None, _) => match receiver.downcast_object_ref::<Loop>() {
                Some(turn) => self.loop_method(turn, name, &args)?,
                None => receiver
                    .downcast_object_ref::<Helper>()
                    .and_then(|helper| helper.method(name)),
            },
        };
        match (result, receiver.get_attr(name).unwrap_or_default()) {
            (Some(result), _) => Ok(result),
            (None, member) if !member.is_undefined() => self.call(&member, args),
            _ => self
                .host
                .guess(format_args!("{} has no method `{name}`", receiver.kind())),
        }
    }

    fn string_method(
        &mut self,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        if !matches!(name, "lower" | "upper" | "strip") {
            self.host.check_known(receiver)?;
        }
        args.all().try_for_each(|value| self.weigh(value))?;
        let text = receiver.as_str().unwrap_or_default();
        self.spend_on_text(text.len())?;
        let first = args.value(0, "sep");
        let first = &*self.text(&first)?;
        if name == "format" {
            self.spend_on_format(text, args)?;
        }
        let triple = |parts: [&str; 3]| Tuple::new(parts.map(Value::from).into()).into();
        Ok(Some(match name {
            "replace" => {
                let (new, count) = (
                    args.value(1, "new"),
                    args.value(2, "count").as_usize().unwrap_or(usize::MAX),
                );
                let new = self.text(&new)?;
                self.spend_on_text(
                    text.len()
                        + text
                            .matches(first)
                            .take(count)
                            .count()
                            .saturating_mul(new.len()),
                )?;
                text.replacen(first, &new, count).into()
            }
            "removeprefix" => text.strip_prefix(first).unwrap_or(text).into(),
            "removesuffix" => text.strip_suffix(first).unwrap_or(text).into(),
            "casefold" => text.to_lowercase().into(),
            "partition" => triple(
                text.split_once(first)
                    .map_or([text, "", ""], |(a, b)| [a, first, b]),
            ),
            "rpartition" => triple(
                text.rsplit_once(first)
                    .map_or(["", "", text], |(a, b)| [a, first, b]),
            ),
            "rsplit" => {
                let limit = args
                    .value(1, "maxsplit")
                    .as_usize()
                    .map_or(usize::MAX, |limit| limit.saturating_add(1));
                let separator = args.str(0, "sep").unwrap_or(" ");
                list(
                    text.rsplitn(limit, separator)
                        .collect::<Vec<_>>()
                        .into_iter()
                        .rev(),
                )
            }
            "split" if !args.named.is_empty() => {
                let given = vec![
                    args.get(0, "sep").cloned().into(),
                    args.get(1, "maxsplit").cloned().into(),
                ];
                return self.string_method(receiver, name, &given.into());
            }
            "index" => return self.string_method(receiver, "find", args),
            "zfill" | "ljust" | "rjust" | "center" => self.padded(text, name, args)?,
            "join" => self.filter(
                "join",
                args.value(0, "iterable"),
                vec![receiver.clone()].into(),
            )?,
            _ => match unknown_method_callback(
                &mut self.state,
                receiver,
                name,
                &args.clone().into_values(),
            ) {
                Err(error) if error.kind() == ErrorKind::UnknownMethod => return Ok(None),
                result => self.adopt(result?)?,
            },
        }))
    }

    /// Pays for the most that `text.format(..)` could make, since minijinja makes it unchecked.
    fn spend_on_format(&self, text: &str, args: &Args) -> Outcome<()> {
        let longest = args
            .all()
            .map(|value| self.text(value).map_or(0, |text| text.len()))
            .max()
            .unwrap_or(0);
        let widths = text.split('{').skip(1).filter_map(|field| {
            field
                .split('}')
                .next()?
                .split_once(':')?
                .1
                .split(|c: char| !c.is_ascii_digit())
                .filter_map(|digits| digits.parse().ok())
                .max()
        });
        self.spend(
            text.matches('{')
                .count()
                .saturating_mul(widths.fold(longest, usize::max))
                / 64,
        )
    }

    fn padded(&self, text: &str, method: &str, args: &Args) -> Outcome<Value> {
        let missing = args
            .value(0, "width")
            .as_usize()
            .unwrap_or(80)
            .saturating_sub(text.chars().count());
        let fill = if method == "zfill" {
            "0"
        } else {
            args.str(1, "fillchar").unwrap_or(" ")
        };
        self.spend_on_text(missing.saturating_mul(fill.len()))?;
        let before = match method {
            "ljust" => 0,
            "center" => missing / 2,
            _ => missing,
        };
        Ok([&fill.repeat(before), text, &fill.repeat(missing - before)]
            .concat()
            .into())
    }

    fn sequence_method(
        &mut self,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        if let Some(list) = receiver.downcast_object_ref::<List>()
            && let Some(result) = self.change_list(receiver, list, name, args)?
        {
            return Ok(Some(result));
        }
        let (items, first) = (self.items(receiver)?, args.value(0, "value"));
        self.weigh(&first)?;
        let shared = |wanted: bool| -> Outcome<Vec<Value>> {
            let others = self.items(&first)?;
            self.spend(items.len().saturating_mul(others.len()) / 8)?;
            Ok(items
                .iter()
                .filter(|item| others.contains(item) == wanted)
                .cloned()
                .collect())
        };
        Ok(match name {
            "copy" => Some(list(items)),
            "count" => Some(items.iter().filter(|item| **item == first).count().into()),
            "index" => items
                .iter()
                .position(|item| *item == first)
                .map(Value::from),
            "union" => Some(self.distinct([items, self.items(&first)?].concat())?),
            "intersection" => Some(list(shared(true)?)),
            "difference" => Some(list(shared(false)?)),
            "issubset" => Some(shared(false)?.is_empty().into()),
            "isdisjoint" => Some(shared(true)?.is_empty().into()),
            _ => None,
        })
    }

    /// No list is locked while values are compared, since they may hold the list itself.
    fn change_list(
        &mut self,
        receiver: &Value,
        list: &List,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        let (first, length) = (args.value(0, "value"), list.items().len());
        let position = |index: i64| {
            (if index < 0 {
                index.saturating_add(length as i64)
            } else {
                index
            })
            .max(0) as usize
        };
        match name {
            "append" => list.items().push(first),
            "add" if self.contains(receiver, &first)? => {}
            "add" => list.items().push(first),
            "extend" | "update" => self.items(&first).map(|items| list.items().extend(items))?,
            "insert" => {
                self.spend(length / 16)?;
                list.items().insert(
                    position(first.as_i64().unwrap_or_default()).min(length),
                    args.value(1, "object"),
                );
            }
            "pop" => {
                let index = position(first.as_i64().unwrap_or(-1));
                self.spend(length.saturating_sub(index) / 16)?;
                return Ok((index < length).then(|| list.items().remove(index)));
            }
            "remove" | "discard" => {
                self.weigh(&first)?;
                let index = self.items(receiver)?.iter().position(|item| *item == first);
                index
                    .into_iter()
                    .for_each(|index| drop(list.items().remove(index)));
            }
            "clear" => list.items().clear(),
            "reverse" => self.spend(length).map(|()| list.items().reverse())?,
            "sort" => {
                let mut args = args.clone();
                args.named.push(("case_sensitive".into(), true.into()));
                let sorted = self.filter("sort", receiver.clone(), args)?;
                *list.items() = self.items(&sorted)?;
            }
            _ => return Ok(None),
        }
        Ok(Some(NONE.into()))
    }

    fn mapping_method(
        &mut self,
        receiver: &Value,
        name: &str,
        args: &Args,
    ) -> Outcome<Option<Value>> {
        let (key, default) = (
            args.value(0, "key"),
            args.get(1, "default").cloned().unwrap_or(NONE.into()),
        );
        self.host.check_known(&key)?;
        let changing = Dict::changeable(receiver).filter(|_| name == "update" || is_hashable(&key));
        Ok(Some(match (name, changing) {
            ("get", _) if is_unknown(&key) => key,
            ("get", _) => match receiver.get_item(&key)? {
                found if found.is_undefined() => {
                    self.host.check_missing(receiver, &key).map(|()| default)?
                }
                found => found,
            },
            ("keys", _) => list(self.items(receiver)?),
            ("values", _) => list(self.pairs(receiver)?.into_iter().map(|(_, value)| value)),
            ("items", _) => list(
                self.pairs(receiver)?
                    .into_iter()
                    .map(|(key, value)| Tuple::new(vec![key, value])),
            ),
            ("copy", _) => dict(self.pairs(receiver)?),
            ("update", Some(dict)) => {
                let pairs = self.pairs(&key)?;
                dict.entries()
                    .extend(pairs.into_iter().chain(args.named.iter().cloned()));
                NONE.into()
            }
            ("pop", Some(dict)) => dict.entries().shift_remove(&key).unwrap_or(default),
            ("setdefault", Some(dict)) => dict.entries().entry(key).or_insert(default).clone(),
            ("__setitem__", Some(dict)) => dict.entries().insert(key, default).and(NONE).into(),
            ("clear", Some(dict)) => {
                dict.entries().clear();
                NONE.into()
            }
            _ => return Ok(None),
        }))
    }

    /// The entries of a mapping, or of a list of pairs.
    pub(crate) fn pairs(&self, value: &Value) -> Outcome<Vec<(Value, Value)>> {
        let pair = |item: Value| match value.kind() {
            ValueKind::Map => Ok((item.clone(), value.get_item(&item)?)),
            _ => match (item.get_item_by_index(0)?, item.get_item_by_index(1)?) {
                (key, _) if !is_hashable(&key) => fail("a list or dict cannot be a key"),
                pair => Ok(pair),
            },
        };
        self.items(value)?.into_iter().map(pair).collect()
    }

    /// A set of `items`, in the order in which they first occur.
    pub(crate) fn distinct(&mut self, items: Vec<Value>) -> Outcome<Value> {
        let args = Args {
            positional: Vec::new(),
            named: vec![("case_sensitive".into(), true.into())],
        };
        self.filter("unique", list(items), args)
    }
}
