//! What some work took, and how such amounts are written.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use serde::Serialize;

const TIB: f64 = (1u64 << 40) as f64;

/// Time, and bytes with their cost where the warehouse reported any. A saving may be negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Usage {
    pub seconds: f64,
    pub bytes_billed: Option<i64>,
    pub cost: Option<f64>,
}

impl Usage {
    pub fn new(seconds: f64, bytes_billed: Option<i64>, price_per_tib: f64) -> Self {
        Self { seconds, bytes_billed, cost: bytes_billed.map(|bytes| bytes as f64 / TIB * price_per_tib) }
    }

    pub fn time_only(self) -> Self {
        Self { seconds: self.seconds, ..Self::default() }
    }

    /// Orders the dearest first: by bytes, then by time.
    pub fn rank(&self, other: &Self) -> Ordering {
        let bytes = |usage: &Self| usage.bytes_billed.unwrap_or(0);
        bytes(other).cmp(&bytes(self)).then(other.seconds.total_cmp(&self.seconds))
    }
}

/// Bytes are those that were reported, and unknown only if none were.
impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            bytes_billed: self.bytes_billed.into_iter().chain(other.bytes_billed).reduce(i64::saturating_add),
            cost: self.cost.into_iter().chain(other.cost).reduce(f64::add),
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(usages: I) -> Self {
        usages.fold(Self::default(), Self::add)
    }
}

/// Bytes are unknown unless both sides reported them.
impl Sub for Usage {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self {
            seconds: self.seconds - other.seconds,
            bytes_billed: self.bytes_billed.zip(other.bytes_billed).map(|(a, b)| a.saturating_sub(b)),
            cost: self.cost.zip(other.cost).map(|(a, b)| a - b),
        }
    }
}

/// The usage of several models or tests.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Total {
    pub count: usize,
    #[serde(flatten)]
    pub usage: Usage,
}

impl Total {
    pub fn one(usage: Usage) -> Self {
        Self { count: 1, usage }
    }
}

impl AddAssign for Total {
    fn add_assign(&mut self, other: Self) {
        *self = Self { count: self.count + other.count, usage: self.usage + other.usage };
    }
}

impl FromIterator<Usage> for Total {
    fn from_iter<I: IntoIterator<Item = Usage>>(usages: I) -> Self {
        let mut total = Self::default();
        usages.into_iter().for_each(|usage| total += Self::one(usage));
        total
    }
}

/// `0.42 s`, `12.5 s`, `3 min 20 s`, `2 h 05 min`.
pub fn duration(seconds: f64) -> String {
    let sign = if seconds <= -0.005 { "-" } else { "" };
    let size = seconds.abs();
    let whole = size.round() as u64;
    let minutes = (size / 60.0).round() as u64;
    match whole {
        0..10 => format!("{sign}{size:.2} s"),
        10..100 => format!("{sign}{size:.1} s"),
        100..3600 => format!("{sign}{} min {:02} s", whole / 60, whole % 60),
        _ => format!("{sign}{} h {:02} min", minutes / 60, minutes % 60),
    }
}

/// `512 B`, `1.5 GiB`.
pub fn size(bytes: i64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.unsigned_abs().checked_ilog(1024).unwrap_or(0);
    let decimals = usize::from(power > 0);
    format!("{:.decimals$} {}", bytes as f64 / 1024f64.powi(power as i32), UNITS[power as usize])
}

/// `$12.50`, and `$0.0031` for what would round to no cents.
pub fn money(cost: f64) -> String {
    let sign = if cost < 0.0 { "-" } else { "" };
    let decimals = if cost != 0.0 && cost.abs() < 0.01 { 4 } else { 2 };
    format!("{sign}${:.decimals$}", cost.abs())
}

/// `part` as a percentage of `whole`. It reaches 100% only when nothing is left over.
pub fn share(part: f64, whole: f64) -> String {
    if whole <= 0.0 {
        return "-".into();
    }
    match 100.0 * part / whole {
        percent if percent >= 99.5 && whole - part > whole * 1e-9 => format!("{:.1}%", percent.min(99.9)),
        percent => format!("{}%", percent.round() as i64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_take_the_unit_that_suits_them() {
        let times = [0.0, -0.001, -0.42, 12.54, 119.7, 7_499.0].map(duration);
        assert_eq!(times, ["0.00 s", "0.00 s", "-0.42 s", "12.5 s", "2 min 00 s", "2 h 05 min"]);
        assert_eq!([0, 1023, -1536, 3 << 40, i64::MIN].map(size), ["0 B", "1023 B", "-1.5 KiB", "3.0 TiB", "-8.0 EiB"]);
        assert_eq!([0.0, 0.0031, -12.5].map(money), ["$0.00", "$0.0031", "-$12.50"]);
    }

    #[test]
    fn a_share_never_rounds_up_to_everything() {
        let shares = [(1.0, 3.0), (9_999.0, 10_000.0), (2.0, 2.0), (-0.001, 1.0), (1.0, 0.0)];
        assert_eq!(shares.map(|(part, whole)| share(part, whole)), ["33%", "99.9%", "100%", "0%", "-"]);
    }
}
