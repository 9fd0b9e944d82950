//! Text that fits a terminal: wrapped lines, aligned rows, and lists that end with a count.

use std::fmt::Write;

use anstyle::Style;

use crate::support::diagnostic::Location;
use crate::support::format::{shorten, size};

pub(super) const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// The width of text that goes to a file or a pipe.
const USUAL_WIDTH: usize = 100;
const WIDTHS: (usize, usize) = (40, 140);

pub(crate) struct Page {
    width: usize,
    text: String,
}

impl Page {
    pub(crate) fn new(terminal_width: Option<usize>) -> Self {
        Self {
            width: terminal_width.map_or(USUAL_WIDTH, |width| width.clamp(WIDTHS.0, WIDTHS.1)),
            text: String::new(),
        }
    }

    pub(super) fn finish(self) -> String {
        self.text
    }

    pub(super) fn blank(&mut self) {
        self.text.push('\n');
    }

    pub(super) fn title(&mut self, title: &str) {
        self.blank();
        self.line(0, &format!("{BOLD}{title}{BOLD:#}"));
    }

    /// What does not fit goes on further in, so that each entry of a list stands out.
    pub(super) fn line(&mut self, indent: usize, text: &str) {
        let hanging = if indent == 0 { 0 } else { indent + 2 };
        self.wrap(&" ".repeat(indent), hanging, text);
    }

    /// Code, or a setting to copy, which a line break would spoil.
    pub(super) fn unbroken(&mut self, indent: usize, text: &str) {
        let _ = writeln!(self.text, "{:indent$}{}", "", text.trim_end());
    }

    /// A place, and as much of the code there as fits.
    pub(super) fn quote(&mut self, place: &str, code: &str) {
        const LEAST: usize = 20;
        let room = self.width.saturating_sub(visible(place) + 6);
        if room >= visible(code).clamp(1, LEAST) {
            self.unbroken(4, &format!("{place}  {}", shorten(code, room)));
        } else {
            self.unbroken(4, place);
            if !code.is_empty() {
                self.unbroken(6, &shorten(code, self.width - 6));
            }
        }
    }

    /// Two columns, which line up unless the names would leave the text too little room.
    pub(super) fn rows(&mut self, rows: &[(String, String)]) {
        let column = rows
            .iter()
            .map(|(name, _)| visible(name))
            .max()
            .unwrap_or(0);
        for (name, text) in rows {
            if column > self.width * 2 / 5 {
                self.line(2, &format!("{name}  {text}"));
            } else {
                self.wrap(&format!("  {name:column$}  "), column + 4, text);
            }
        }
    }

    /// Ends a list of which only `shown` entries are there.
    pub(super) fn rest(&mut self, all: usize, shown: usize) {
        if all > shown {
            self.line(2, &dim(&format!("and {} more", all - shown)));
        }
    }

    fn wrap(&mut self, start: &str, hanging: usize, text: &str) {
        let (mut line, mut used, mut is_empty) = (start.to_owned(), visible(start), true);
        for word in text.split([' ', '\n', '\r', '\t']) {
            let width = visible(word);
            if !is_empty && used + 1 + width > self.width {
                self.unbroken(0, &line);
                (line, used, is_empty) = (" ".repeat(hanging), hanging, true);
            }
            if !is_empty {
                line.push(' ');
                used += 1;
            }
            line.push_str(word);
            used += width;
            is_empty &= word.is_empty();
        }
        self.unbroken(0, &line);
    }
}

fn visible(text: &str) -> usize {
    let pieces = anstream::adapter::strip_str(text);
    pieces.map(|piece| piece.chars().count()).sum()
}

pub(super) fn dim(text: &str) -> String {
    format!("{DIM}{text}{DIM:#}")
}

/// `text`, and then the line that shows it.
pub(super) fn located(text: &str, at: Option<&Location>) -> String {
    match at {
        Some(at) => format!("{text}  {}", dim(&at.to_string())),
        None => text.to_owned(),
    }
}

/// `a, b and 12 more`
pub(crate) fn some_of(names: &[impl AsRef<str>], shown: usize) -> String {
    let first: Vec<_> = names.iter().take(shown).map(AsRef::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// `950`, `1.2M`, `29k`.
pub(super) fn short(count: u64) -> String {
    let power = (count.max(1).ilog10() / 3).min(4);
    let scaled = count as f64 / 1000f64.powi(power as i32);
    format!(
        "{scaled:.0$}{1}",
        usize::from(scaled < 10.0 && power > 0),
        ["", "k", "M", "bn", "tn"][power as usize]
    )
}

pub(super) fn bytes(count: u64) -> String {
    size(count.try_into().unwrap_or(i64::MAX))
}
