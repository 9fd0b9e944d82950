//! What some work took: time, bytes and money.

use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use serde::Serialize;

const TIB: f64 = (1u64 << 40) as f64;

/// Time, and bytes with their cost where the warehouse reported any. A saving may be negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct Usage {
    pub seconds: f64,
    pub bytes_billed: Option<i64>,
    pub cost: Option<f64>,
}

impl Usage {
    pub(crate) fn new(seconds: f64, bytes_billed: Option<i64>, price_per_tib: f64) -> Self {
        Self {
            seconds,
            bytes_billed,
            cost: bytes_billed.map(|bytes| bytes as f64 / TIB * price_per_tib),
        }
    }

    pub(crate) fn time_only(self) -> Self {
        Self {
            seconds: self.seconds,
            ..Self::default()
        }
    }

    /// Orders the dearest first: by bytes, then by time.
    pub(crate) fn rank(&self, other: &Self) -> Ordering {
        let bytes = |usage: &Self| usage.bytes_billed.unwrap_or(0);
        bytes(other)
            .cmp(&bytes(self))
            .then(other.seconds.total_cmp(&self.seconds))
    }
}

/// Bytes are those that were reported, and unknown only if none were.
impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            seconds: self.seconds + other.seconds,
            bytes_billed: self
                .bytes_billed
                .into_iter()
                .chain(other.bytes_billed)
                .reduce(i64::saturating_add),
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
            bytes_billed: self
                .bytes_billed
                .zip(other.bytes_billed)
                .map(|(a, b)| a.saturating_sub(b)),
            cost: self.cost.zip(other.cost).map(|(a, b)| a - b),
        }
    }
}

/// The usage of several models or tests.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Total {
    pub count: usize,
    #[serde(flatten)]
    pub usage: Usage,
}

impl Total {
    pub(crate) fn one(usage: Usage) -> Self {
        Self { count: 1, usage }
    }
}

impl AddAssign for Total {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            count: self.count + other.count,
            usage: self.usage + other.usage,
        };
    }
}

impl FromIterator<Usage> for Total {
    fn from_iter<I: IntoIterator<Item = Usage>>(usages: I) -> Self {
        let mut total = Self::default();
        usages
            .into_iter()
            .for_each(|usage| total += Self::one(usage));
        total
    }
}
