//! Numbers and tables as people read them.

/// Indented lines whose columns line up. Every row has as many cells as the first.
pub(crate) fn aligned(rows: &[Vec<&str>], is_right_aligned: impl Fn(usize) -> bool) -> Vec<String> {
    let columns = rows.first().map_or(0, Vec::len);
    let widest = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..columns).map(widest).collect();
    let pad = |(column, cell): (usize, &&str)| {
        let space = " ".repeat(widths[column] - cell.chars().count());
        if is_right_aligned(column) {
            format!("  {space}{cell}")
        } else {
            format!("  {cell}{space}")
        }
    };
    rows.iter()
        .map(|row| {
            row.iter()
                .enumerate()
                .map(pad)
                .collect::<String>()
                .trim_end()
                .to_owned()
        })
        .collect()
}

/// Cuts `text` to at most `limit` characters, the last of which then marks the cut.
pub(crate) fn shorten(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// `0.42 s`, `12.5 s`, `3 min 20 s`, `2 h 05 min`.
pub(crate) fn duration(seconds: f64) -> String {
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
pub(crate) fn size(bytes: i64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let power = bytes.unsigned_abs().checked_ilog(1024).unwrap_or(0);
    let decimals = usize::from(power > 0);
    format!(
        "{:.decimals$} {}",
        bytes as f64 / 1024f64.powi(power as i32),
        UNITS[power as usize]
    )
}

/// `$12.50`, and `$0.0031` for what would round to no cents.
pub(crate) fn money(cost: f64) -> String {
    let sign = if cost < 0.0 { "-" } else { "" };
    let decimals = if cost != 0.0 && cost.abs() < 0.01 {
        4
    } else {
        2
    };
    format!("{sign}${:.decimals$}", cost.abs())
}

/// `part` as a percentage of `whole`. It reaches 100% only when nothing is left over.
pub(crate) fn share(part: f64, whole: f64) -> String {
    if whole <= 0.0 {
        return "-".into();
    }
    match 100.0 * part / whole {
        percent if percent >= 99.5 && whole - part > whole * 1e-9 => {
            format!("{:.1}%", percent.min(99.9))
        }
        percent => format!("{}%", percent.round() as i64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_take_the_unit_that_suits_them() {
        let times = [0.0, -0.001, -0.42, 12.54, 119.7, 7_499.0].map(duration);
        assert_eq!(
            times,
            [
                "0.00 s",
                "0.00 s",
                "-0.42 s",
                "12.5 s",
                "2 min 00 s",
                "2 h 05 min"
            ]
        );
        assert_eq!(
            [0, 1023, -1536, 3 << 40, i64::MIN].map(size),
            ["0 B", "1023 B", "-1.5 KiB", "3.0 TiB", "-8.0 EiB"]
        );
        assert_eq!(
            [0.0, 0.0031, -12.5].map(money),
            ["$0.00", "$0.0031", "-$12.50"]
        );
    }

    #[test]
    fn a_share_never_rounds_up_to_everything() {
        let shares = [
            (1.0, 3.0),
            (9_999.0, 10_000.0),
            (2.0, 2.0),
            (-0.001, 1.0),
            (1.0, 0.0),
        ];
        assert_eq!(
            shares.map(|(part, whole)| share(part, whole)),
            ["33%", "99.9%", "100%", "0%", "-"]
        );
    }
}
