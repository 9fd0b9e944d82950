//! Renders the Jinja that dbt allows in YAML values: `target`, `var()` and `env_var()`.
//!
//! The process environment is never read, so a project gives the same result on every machine.

use std::sync::{Arc, LazyLock};

use minijinja::value::{Kwargs, Value};
use minijinja::{Environment, context};
use serde::Serialize;
use serde_json::Value as Json;

use super::name::{Name, Unknown};
use super::vars::Vars;

/// dbt's `target`, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Target {
    pub name: String,
    /// The adapter, such as `bigquery`.
    pub adapter: String,
    pub database: Name,
    pub schema: Name,
}

impl Target {
    pub(crate) fn to_value(&self, profile_name: &str) -> Value {
        let Self {
            name,
            adapter,
            database,
            schema,
        } = self;
        let (database, schema) = (database.rendered(), schema.rendered());
        context! {
            name, database, schema, profile_name, threads => 1, type => adapter, target_name => name,
            project => database, dbname => database, catalog => database, dataset => schema,
        }
    }
}

/// What `env_var(name, default)` gives.
pub(crate) fn env_var(name: &str, default: Option<Value>, keywords: Kwargs) -> Value {
    default
        .or(keywords.get("default").ok())
        .unwrap_or_else(|| Name::unknown(Unknown::Variable(name)).rendered().into())
}

/// An environment with Python's methods, dbt's filters and `env_var()`.
pub fn environment<'source>() -> Environment<'source> {
    let mut environment = Environment::new();
    minijinja_contrib::add_to_environment(&mut environment);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("env_var", env_var);
    for name in ["as_bool", "as_native", "as_number", "as_text"] {
        environment.add_filter(name, |value: Value| value);
    }
    environment
}

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = environment();
    environment.set_fuel(Some(100_000));
    environment
});

/// The context of one package's YAML files on one target.
#[derive(Clone, Debug)]
pub struct Settings(Value);

/// For the files that are read before there is a target.
impl Default for Settings {
    fn default() -> Self {
        Self::new(Target::default().to_value(""), Arc::default())
    }
}

impl Settings {
    pub(crate) fn new(target: Value, vars: Arc<Vars>) -> Self {
        let var = Value::from_function(
            move |name: &str, default: Option<Value>, keywords: Kwargs| {
                let value = vars
                    .get(name)
                    .map(|var| Value::from(minijinja::value::Serde(&var.value)));
                value
                    .or(default)
                    .or(keywords.get("default").ok())
                    .unwrap_or_default()
            },
        );
        Self(context! { var, target })
    }

    /// `text` rendered, or as it is when it needs more than this context has.
    pub fn text(&self, text: &str) -> String {
        let rendered =
            super::is_template(text).then(|| ENVIRONMENT.render_str(text, self.0.clone()).ok());
        rendered.flatten().unwrap_or_else(|| text.to_owned())
    }

    /// The name that `text` gives to a database, schema or table.
    pub(crate) fn name(&self, text: &str) -> Name {
        self.text(text).into()
    }

    /// Whether something with this value for `enabled`, or with none, is enabled.
    pub(crate) fn is_enabled(&self, enabled: Option<&Json>) -> bool {
        enabled.and_then(|value| self.flag(value)) != Some(false)
    }

    /// A setting that is true or false, possibly by way of Jinja.
    pub(crate) fn flag(&self, value: &Json) -> Option<bool> {
        value.as_bool().or_else(|| {
            self.text(value.as_str()?)
                .trim()
                .to_lowercase()
                .parse()
                .ok()
        })
    }
}
