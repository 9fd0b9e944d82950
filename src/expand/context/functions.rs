//! The functions of dbt's context.

use md5::{Digest, Md5};
use minijinja::Value;
use minijinja::value::{Kwargs, Tuple};
use serde_json::Value as Json;

use super::Render;
use super::inputs::Input;
use super::{Mode, dates};
use crate::expand::interpreter::Host;
use crate::expand::interpreter::{
    Args, Outcome, Stop, dict, fail, from_json, is_unknown, list, to_json,
};
use crate::jinja::calls::{ALIAS, CONDITION};
use crate::jinja::settings::env_var;
use crate::jinja::vars::Var;
use crate::project::{Config, HOOKS};

impl<'a> Render<'a> {
    /// Calls the part of the context that has the dotted `name`.
    pub(crate) fn builtin(&mut self, name: &str, args: Args) -> Outcome<Value> {
        let first = args.positional.first().cloned().unwrap_or_default();
        match name {
            "ref" => self.reference(&args),
            "source" => self.source(&args),
            "return" => Err(Stop::Return(args.value(0, "data"))),
            "var" => {
                let (name, real) = (
                    args.str(0, "var_name").unwrap_or_default(),
                    self.var(&args)?,
                );
                Ok(self
                    .host
                    .findings
                    .inputs
                    .read(Input::Var(name.into()), real))
            }
            "var.has_var" => Ok(first
                .as_str()
                .and_then(|name| self.declared_var(name))
                .is_some()
                .into()),
            "env_var" => Ok(self.env_var(&args)),
            "config" => self.set_config(args),
            "config.set" => self.set_config(Args {
                positional: Vec::new(),
                named: vec![(first, args.value(1, "value"))],
            }),
            "config.get" | "config.require" => Ok(self.configured(&args, |config| Some(config))),
            "config.meta_get" | "config.meta_require" => {
                Ok(self.configured(&args, |config| config.get("meta")?.as_object()))
            }
            "is_incremental" => Ok(self.is_incremental().into()),
            CONDITION => Ok(false.into()),
            ALIAS | "log" | "print" | "debug" | "write" | "doc" | "store_result"
            | "store_raw_result" => Ok("".into()),
            "exceptions.warn" => Ok("".into()),
            "context.get" => self
                .global(first.as_str().unwrap_or_default())
                .map(|found| {
                    if found.is_undefined() {
                        args.get(1, "default").cloned().into()
                    } else {
                        found
                    }
                }),
            "graph.get" => Ok(self
                .host
                .expander
                .graph_part(first.as_str().unwrap_or_default())),
            "render" => self.render_value(&self.text(&first)?, None),
            "statement" => {
                self.host.guess("a query needs the warehouse")?;
                if let Some(body) = args.keyword("caller") {
                    let sql = self.call(body, Args::default())?;
                    self.send(&sql)?;
                }
                Ok("".into())
            }
            "run_query" => {
                self.send(&args.value(0, "sql"))?;
                self.host.guess("a query needs the warehouse")
            }
            "load_result" => self.host.guess("a query needs the warehouse"),
            _ => match name.split_once('.') {
                Some(("exceptions", _)) if self.host.guessed => Ok("".into()),
                Some(("exceptions", _)) => fail(format!(
                    "the project raises an error: {}",
                    self.text(&first)?.trim()
                )),
                Some(("adapter" | "api" | "thimble", _)) => self.adapter(name, args),
                _ if args.all().any(is_unknown) && !matches!(name, "dict" | "namespace") => {
                    self.host.guess(name)
                }
                _ => self.library_function(name, args),
            },
        }
    }

    fn send(&mut self, sql: &Value) -> Outcome<()> {
        let sql = self.text(sql)?.into_owned();
        self.spend(sql.len() / 64)?;
        self.host.findings.statements.push(sql);
        Ok(())
    }

    /// The functions that come from Python.
    fn library_function(&mut self, name: &str, args: Args) -> Outcome<Value> {
        args.all().try_for_each(|value| self.weigh(value))?;
        let first = args.all().next().cloned().unwrap_or_default();
        let parsed = |json: Option<Json>| {
            json.map_or_else(
                || args.get(1, "default").cloned().into(),
                |json| from_json(&json),
            )
        };
        let text = first.as_str().unwrap_or_default();
        self.spend(text.len())?;
        Ok(match name {
            "range" => self.range(&args)?,
            "dict" | "namespace" => {
                let given = args
                    .positional
                    .first()
                    .map(|given| self.pairs(given))
                    .transpose()?;
                dict(given.into_iter().flatten().chain(args.named))
            }
            "set" | "set_strict" => self.items(&first).and_then(|items| self.distinct(items))?,
            "zip" | "zip_strict" => {
                let columns = self.sequences(&args)?;
                let rows = 0..columns.iter().map(Vec::len).min().unwrap_or_default();
                list(rows.map(|row| {
                    Tuple::new(columns.iter().map(|column| column[row].clone()).collect())
                }))
            }
            "modules.itertools.chain" => list(self.sequences(&args)?.concat()),
            "modules.itertools.product" => self.product(&args)?,
            "fromjson" => parsed(serde_json::from_str(text).ok()),
            "fromyaml" => parsed(
                crate::support::yaml::parse("".into(), text)
                    .ok()
                    .map(|node| node.to_json()),
            ),
            "tojson" | "toyaml" => python_json(&to_json(&first)).into(),
            "local_md5" => Md5::digest(text)
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect::<String>()
                .into(),
            _ => {
                if let Some(function) = name.strip_prefix("modules.re.") {
                    return self.pattern_function(function, &args);
                }
                self.host
                    .tolerate(format_args!("`{name}` is only known when dbt runs"))?;
                return name
                    .strip_prefix("modules.datetime.")
                    .and_then(|name| dates::function(name, &args))
                    .map_or_else(|| self.host.guess(name), Ok);
            }
        })
    }

    fn sequences(&self, args: &Args) -> Outcome<Vec<Vec<Value>>> {
        args.positional
            .iter()
            .map(|sequence| self.items(sequence))
            .collect()
    }

    fn product(&self, args: &Args) -> Outcome<Value> {
        let mut rows = vec![Vec::new()];
        for items in self.sequences(args)? {
            self.spend(
                rows.len()
                    .saturating_mul(items.len())
                    .saturating_mul(args.positional.len()),
            )?;
            rows = rows
                .iter()
                .flat_map(|row| {
                    items
                        .iter()
                        .map(|item| [row, std::slice::from_ref(item)].concat())
                })
                .collect();
        }
        Ok(list(rows.into_iter().map(Tuple::new)))
    }

    fn range(&mut self, args: &Args) -> Outcome<Value> {
        let numbers: Option<Vec<_>> = args
            .positional
            .iter()
            .map(|number| number.as_i64().map(i128::from))
            .collect();
        let (start, stop, step) = match numbers.as_deref() {
            Some(&[stop]) => (0, stop, 1),
            Some(&[start, stop]) => (start, stop, 1),
            Some(&[start, stop, step]) if step != 0 => (start, stop, step),
            _ => return self.host.guess("`range` takes whole numbers"),
        };
        let length = ((stop - start + step - step.signum()) / step).max(0);
        self.spend(usize::try_from(length).unwrap_or(usize::MAX))?;
        Ok(list((0..length).map(|index| (start + index * step) as i64)))
    }

    pub(super) fn is_incremental(&mut self) -> bool {
        self.host.findings.asked_incremental = true;
        self.host.mode == Mode::Incremental
    }

    fn env_var(&mut self, args: &Args) -> Value {
        let default = args.get(1, "default").cloned();
        self.host.guessed |= default.is_none() && !self.host.is_exact();
        let name = args.str(0, "var").unwrap_or_default();
        let real = env_var(
            name,
            default,
            Kwargs::from_iter([("", Value::UNDEFINED); 0]),
        );
        self.host
            .findings
            .inputs
            .read(Input::Environment(name.into()), real)
    }

    fn declared_var(&self, name: &str) -> Option<&'a Var> {
        self.host.expander.project.packages[self.host.subject.name.package]
            .vars
            .get(name)
    }

    fn var(&mut self, args: &Args) -> Outcome<Value> {
        let name = args.str(0, "var_name").unwrap_or_default();
        let Some(var) = self.declared_var(name) else {
            return match args.get(1, "default") {
                Some(default) => Ok(default.clone()),
                None => self
                    .host
                    .guess(format_args!("the variable `{name}` has no value")),
            };
        };
        if let Some(template) = var.template() {
            return self.render_value(template, var.line);
        }
        let value = self.host.vars.entry(name.to_owned());
        Ok(value.or_insert_with(|| from_json(&var.value)).clone())
    }

    fn set_config(&mut self, args: Args) -> Outcome<Value> {
        if self.host.mode == Mode::Full {
            args.all().try_for_each(|value| self.weigh(value))?;
            let given = args.positional.first().filter(|given| !is_unknown(given));
            let given = given
                .map(|given| self.pairs(given))
                .transpose()?
                .into_iter()
                .flatten()
                .chain(args.named);
            let own: Config = given
                .map(|(key, value)| (key.to_string().replace('-', "_"), to_json(&value)))
                .collect();
            self.host.findings.set_hooks |= HOOKS.iter().any(|key| own.contains_key(*key));
            self.host
                .expander
                .project
                .overlay(&mut self.host.findings.config, own);
            self.host.globals.remove("model");
        }
        Ok("".into())
    }

    /// The value that `args` ask for in the `part` of the node's config.
    fn configured(&self, args: &Args, part: fn(&Config) -> Option<&Config>) -> Value {
        let key = args.str(0, "name").unwrap_or_default();
        let layers = [&self.host.findings.config, self.host.subject.name.config];
        match layers
            .into_iter()
            .find_map(|config| part(config)?.get(key).filter(|value| !value.is_null()))
        {
            Some(value) => from_json(value),
            None if key == "materialized" => "view".into(),
            None if key == "meta" => from_json(&Config::new().into()),
            None => args.get(1, "default").cloned().into(),
        }
    }
}

/// JSON with the spaces that Python puts in it.
fn python_json(json: &Json) -> String {
    match json {
        Json::Array(items) => format!(
            "[{}]",
            items.iter().map(python_json).collect::<Vec<_>>().join(", ")
        ),
        Json::Object(entries) => {
            let entry = |(key, value): (&String, _)| {
                format!("{}: {}", Json::from(key.as_str()), python_json(value))
            };
            format!(
                "{{{}}}",
                entries.iter().map(entry).collect::<Vec<_>>().join(", ")
            )
        }
        scalar => scalar.to_string(),
    }
}
