//! Date ranges: `90 days`, `1998-01-01..1998-04-01`, `{from: ..., to: ...}` or `all`.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use jiff::civil::Date;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value as Json;

/// A hundred years: more would take a range's start past the dates that warehouses hold.
const MAX_DAYS: u32 = 36_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Json")]
pub enum Window {
    All,
    /// So many days, ending with the newest row that is not in the future.
    Rolling(u32),
    /// `to` is excluded. At least one end is set.
    Fixed {
        from: Option<Date>,
        to: Option<Date>,
    },
}

impl Window {
    pub(crate) const DEFAULT: Self = Self::Rolling(90);

    fn fixed(from: Option<&str>, to: Option<&str>) -> Result<Self, String> {
        let date = |text: &str| {
            let day = Date::strptime("%Y-%m-%d", text)
                .ok()
                .filter(|date| date.year() >= 1000);
            day.ok_or_else(|| format!("`{text}` is not a date of the form 1998-04-01"))
        };
        match (from.map(date).transpose()?, to.map(date).transpose()?) {
            (None, None) => Err("the range needs `from`, `to` or both".into()),
            (Some(from), Some(to)) if from >= to => Err(format!(
                "the range {from}..{to} is empty: its end is excluded, and must be later than its start"
            )),
            (from, to) => Ok(Self::Fixed { from, to }),
        }
    }

    /// How many days it spans, if it has two ends.
    pub fn days(self) -> Option<u32> {
        match self {
            Self::Rolling(days) => Some(days),
            Self::Fixed {
                from: Some(from),
                to: Some(to),
            } => (to - from).get_days().try_into().ok(),
            _ => None,
        }
    }

    /// As it is written in `thimble.yml`.
    pub fn to_yaml(self) -> String {
        let Self::Fixed { from, to } = self else {
            return self.to_string();
        };
        let ends = [
            from.map(|from| format!("from: {from}")),
            to.map(|to| format!("to: {to}")),
        ];
        format!(
            "{{{}}}",
            ends.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    }
}

impl FromStr for Window {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((from, to)) = text.split_once("..") {
            let [from, to] = [from, to].map(|end| Some(end.trim()).filter(|end| !end.is_empty()));
            return Self::fixed(from, to);
        }
        let lower = text.trim().to_lowercase();
        let (number, unit) = lower.split_at(
            lower
                .find(|c: char| !c.is_ascii_digit())
                .unwrap_or(lower.len()),
        );
        let days = match (number.parse::<u32>(), unit.trim()) {
            (_, "all") if number.is_empty() => return Ok(Self::All),
            (Ok(n), "day" | "days") => n,
            (Ok(n), "week" | "weeks") => n.saturating_mul(7),
            _ => {
                return Err(format!(
                    "`{text}` is not a range: write `90 days`, `12 weeks`, `1998-01-01..1998-04-01` or `all`"
                ));
            }
        };
        if (1..=MAX_DAYS).contains(&days) {
            Ok(Self::Rolling(days))
        } else {
            Err(format!("a rolling range has 1 to {MAX_DAYS} days"))
        }
    }
}

impl TryFrom<Json> for Window {
    type Error = String;

    fn try_from(value: Json) -> Result<Self, String> {
        let text = |value: &Json| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let Json::Object(ends) = &value else {
            return text(&value).parse();
        };
        if let Some(key) = ends.keys().find(|key| *key != "from" && *key != "to") {
            return Err(format!("unknown field `{key}`, expected `from` or `to`"));
        }
        let [from, to] =
            ["from", "to"].map(|end| ends.get(end).filter(|date| !date.is_null()).map(text));
        Self::fixed(from.as_deref(), to.as_deref())
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = |date: &Option<Date>| date.map(|date| date.to_string()).unwrap_or_default();
        match self {
            Self::All => f.write_str("all"),
            Self::Rolling(days) => {
                f.write_str(&crate::support::diagnostic::count(*days as usize, "day"))
            }
            Self::Fixed { from, to } => write!(f, "{}..{}", end(from), end(to)),
        }
    }
}

impl JsonSchema for Window {
    fn schema_name() -> Cow<'static, str> {
        "Window".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let date = json_schema!({"type": "string", "format": "date"});
        json_schema!({"anyOf": [
            {"type": "string", "pattern": r"^(all|\d+ ?(days?|weeks?)|[\d-]*\.\.[\d-]*)$"},
            {"type": "object", "properties": {"from": date, "to": date}, "additionalProperties": false, "minProperties": 1},
        ]})
    }
}
