//! The checksum in a generated file's header, by which a hand edit is told from an older version.
//!
//! Each file carries its own, so there is no list of them for two branches to disagree on.

use std::borrow::Cow;

use camino::Utf8Path;
use md5::{Digest, Md5};

/// Templates write this, and [`apply`] puts the checksum behind it.
const MARK: &str = "dbt-thimble seal:";
const DIGITS: usize = 12;

pub(crate) fn is_sealed(text: &str) -> bool {
    text.contains(MARK)
}

/// `text` with its checksum. The file's name counts too, so that a copy is not taken for ours.
pub(crate) fn apply(path: &Utf8Path, text: &str) -> String {
    text.replacen(MARK, &format!("{MARK} {}", checksum(path, text)), 1)
}

/// Whether `text` is as it was written, apart from what a checkout, an editor or a YAML formatter does.
pub(crate) fn is_intact(path: &Utf8Path, text: &str) -> bool {
    split(&normalize(text)).is_some_and(|(rest, written)| checksum(path, &rest) == written)
}

/// Whether two texts differ in their checksums at most.
pub(crate) fn same_content(a: &str, b: &str) -> bool {
    split(a).zip(split(b)).is_some_and(|(a, b)| a.0 == b.0)
}

/// Whether `text` holds the checksums of several versions, as in a merge conflict between them.
pub(crate) fn has_several(text: &str) -> bool {
    text.matches(MARK).nth(1).is_some()
}

/// The text as it was before [`apply`], and the checksum.
fn split(text: &str) -> Option<(String, &str)> {
    let (before, after) = text.split_once(MARK)?;
    let (checksum, after) = after.strip_prefix(' ')?.split_at_checked(DIGITS)?;
    Some(([before, MARK, after].concat(), checksum))
}

fn checksum(path: &Utf8Path, text: &str) -> String {
    let is_layout = |c: char| c.is_ascii_whitespace() || matches!(c, '"' | '\'' | '\\' | ',');
    let content = match path.extension() {
        Some("yml") => with_nulls(text).replace("---\n", "").replace(is_layout, ""),
        _ => text.to_owned(),
    };
    digest(
        &format!("{}\n{content}", path.file_name().unwrap_or_default()),
        DIGITS,
    )
}

/// YAML with `null` spelled out where a formatter has written `freshness: ~` or `freshness:`.
fn with_nulls(yaml: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut lines = yaml
        .lines()
        .filter(|line| !line.trim().is_empty())
        .peekable();
    let mut spelled = String::with_capacity(yaml.len());
    while let Some(line) = lines.next() {
        let line = line.trim_end();
        let line = line.strip_suffix(" ~").unwrap_or(line);
        let holds = |next: &&str| {
            indent(next) > indent(line)
                || (indent(next) == indent(line) && next.trim_start().starts_with('-'))
        };
        let is_null = line.ends_with(':')
            && !line.trim_start().starts_with('#')
            && !lines.peek().is_some_and(holds);
        spelled.extend([line, if is_null { " null\n" } else { "\n" }]);
    }
    spelled
}

/// `text` with no byte order mark, with `\n` line ends, and with one at its end.
pub(crate) fn normalize(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.ends_with('\n') && !text.contains('\r') {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    if text.ends_with('\n') {
        text.into()
    } else {
        (text + "\n").into()
    }
}

/// The first hex digits of a text's MD5.
pub(crate) fn digest(text: &str, digits: usize) -> String {
    format!("{:x}", Md5::digest(text))[..digits].to_owned()
}
