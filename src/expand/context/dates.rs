//! `modules.datetime`, with a clock that stands still.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, date};
use jiff::fmt::strtime;
use minijinja::Value;
use minijinja::machinery::ast::BinOpKind as Operator;
use minijinja::value::{DynObject, Object, ObjectRepr};

use crate::expand::interpreter::Args;

const TODAY: Date = date(2026, 1, 1);
const DAY: i64 = 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Time {
    Day(Date),
    Moment(DateTime),
    /// In seconds.
    Span(i64),
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        Self::from_object(time)
    }
}

impl Time {
    fn moment(self) -> Option<DateTime> {
        match self {
            Self::Day(day) => Some(day.into()),
            Self::Moment(moment) => Some(moment),
            Self::Span(_) => None,
        }
    }

    /// A value of this one's type at another time.
    fn at(self, moment: DateTime) -> Self {
        if matches!(self, Self::Day(_)) {
            Self::Day(moment.date())
        } else {
            Self::Moment(moment)
        }
    }
}

pub(super) fn now() -> Value {
    Time::Moment(TODAY.into()).into()
}

pub(super) fn function(name: &str, args: &Args) -> Option<Value> {
    let time = match name {
        "datetime.now" | "datetime.utcnow" | "datetime.today" => return Some(now()),
        "date.today" => Time::Day(TODAY),
        "date" => Time::Day(with_fields(TODAY.into(), args)?.date()),
        "datetime" => Time::Moment(with_fields(TODAY.into(), args)?),
        "date.fromisoformat" => Time::Day(args.str(0, "")?.parse().ok()?),
        "datetime.fromisoformat" => Time::Moment(args.str(0, "")?.parse().ok()?),
        "datetime.strptime" => {
            Time::Moment(DateTime::strptime(args.str(1, "")?, args.str(0, "")?).ok()?)
        }
        "timedelta" => {
            let units = [
                (0, "days", DAY),
                (1, "seconds", 1),
                (4, "minutes", 60),
                (5, "hours", 3600),
                (6, "weeks", 7 * DAY),
            ];
            let seconds = |(position, name, unit)| {
                Some(f64::try_from(args.get(position, name)?.clone()).ok()? * unit as f64)
            };
            Time::Span(units.into_iter().filter_map(seconds).sum::<f64>() as i64)
        }
        _ => return None,
    };
    Some(time.into())
}

fn with_fields(base: DateTime, args: &Args) -> Option<DateTime> {
    let given = |position, name| args.get(position, name).and_then(Value::as_i64);
    let field = |position, name, old: i8| {
        given(position, name).map_or(Some(old), |new| new.try_into().ok())
    };
    let year = given(0, "year").map_or(Some(base.year()), |year| year.try_into().ok())?;
    let (month, day) = (
        field(1, "month", base.month())?,
        field(2, "day", base.day())?,
    );
    let (hour, minute) = (
        field(3, "hour", base.hour())?,
        field(4, "minute", base.minute())?,
    );
    DateTime::new(
        year,
        month,
        day,
        hour,
        minute,
        field(5, "second", base.second())?,
        0,
    )
    .ok()
}

pub(super) fn method(receiver: &Value, name: &str, args: &Args) -> Option<Value> {
    let time = *receiver.downcast_object_ref::<Time>()?;
    Some(match (name, time) {
        ("total_seconds", Time::Span(seconds)) => (seconds as f64).into(),
        ("strftime", _) => strtime::format(args.str(0, "format")?, time.moment()?)
            .ok()?
            .into(),
        ("isoformat", _) => receiver
            .to_string()
            .replace(' ', args.str(0, "sep").unwrap_or("T"))
            .into(),
        ("date", _) => Time::Day(time.moment()?.date()).into(),
        ("replace", _) => time.at(with_fields(time.moment()?, args)?).into(),
        ("astimezone", _) => receiver.clone(),
        ("weekday", _) => time.moment()?.weekday().to_monday_zero_offset().into(),
        ("isoweekday", _) => time.moment()?.weekday().to_monday_one_offset().into(),
        _ => return None,
    })
}

pub(crate) fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    let shifted = |time: Time, seconds| {
        Some(
            time.at(time
                .moment()?
                .checked_add(SignedDuration::from_secs(seconds))
                .ok()?),
        )
    };
    let result = match (
        operator,
        *left.downcast_object_ref()?,
        *right.downcast_object_ref()?,
    ) {
        (Operator::Add, Time::Span(a), Time::Span(b)) => Time::Span(a.checked_add(b)?),
        (Operator::Add, time, Time::Span(span)) | (Operator::Add, Time::Span(span), time) => {
            shifted(time, span)?
        }
        (Operator::Sub, time, Time::Span(span)) => shifted(time, span.checked_neg()?)?,
        (Operator::Sub, end, start) => {
            Time::Span(end.moment()?.duration_since(start.moment()?).as_secs())
        }
        _ => return None,
    };
    Some(result.into())
}

impl Object for Time {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match (key.as_str()?, **self) {
            ("days", Self::Span(seconds)) => seconds.div_euclid(DAY).into(),
            ("seconds", Self::Span(seconds)) => seconds.rem_euclid(DAY).into(),
            ("year", time) => time.moment()?.year().into(),
            ("month", time) => time.moment()?.month().into(),
            ("day", time) => time.moment()?.day().into(),
            ("hour", time) => time.moment()?.hour().into(),
            ("minute", time) => time.moment()?.minute().into(),
            ("second", time) => time.moment()?.second().into(),
            _ => return None,
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        Some((**self).cmp(other.downcast_ref()?))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match **self {
            Self::Day(day) => write!(f, "{day}"),
            Self::Moment(moment) => write!(f, "{} {}", moment.date(), moment.time()),
            Self::Span(seconds) => write!(f, "{} days", seconds / DAY),
        }
    }
}
