//! The kinds of column that hold a date.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DateType {
    Date,
    Timestamp,
    Datetime,
}

impl DateType {
    /// The kind of date that a warehouse's type holds, if it holds one.
    pub fn of(sql_type: &str) -> Option<Self> {
        let lower = sql_type.trim().to_ascii_lowercase();
        match lower
            .split(['(', ' '])
            .next()
            .filter(|_| !lower.ends_with(']'))?
        {
            "date" => Some(Self::Date),
            "datetime" | "datetime2" => Some(Self::Datetime),
            word => word.starts_with("timestamp").then_some(Self::Timestamp),
        }
    }
}
