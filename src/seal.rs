//! The checksum in a generated file's header, by which a hand edit is told from an older version.
//!
//! Each file carries its own, so there is no list of them for two branches to disagree on.

use std::borrow::Cow;

use camino::Utf8Path;
use md5::{Digest, Md5};

/// Templates write this, and [`apply`] puts the checksum behind it.
const MARK: &str = "dbt-thimble seal:";
const DIGITS: usize = 12;

pub fn is_sealed(text: &str) -> bool {
    text.contains(MARK)
}

/// `text` with its checksum. The file's name counts too, so that a copy is not taken for ours.
pub fn apply(path: &Utf8Path, text: &str) -> String {
    let checksum = digest(&format!("{}\n{text}", path.file_name().unwrap_or_default()), DIGITS);
    text.replacen(MARK, &format!("{MARK} {checksum}"), 1)
}

/// Whether `text` is as it was written, apart from what a checkout or an editor does on saving.
pub fn is_intact(path: &Utf8Path, text: &str) -> bool {
    let text = normalize(text);
    let unsealed =
        text.split_once(MARK).and_then(|(before, after)| Some([before, MARK, after.get(1 + DIGITS..)?].concat()));
    unsealed.is_some_and(|unsealed| apply(path, &unsealed) == text)
}

/// `text` with no byte order mark, with `\n` line ends, and with one at its end.
pub fn normalize(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    if text.ends_with('\n') && !text.contains('\r') {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    if text.ends_with('\n') { text.into() } else { (text + "\n").into() }
}

/// The first hex digits of a text's MD5.
pub fn digest(text: &str, digits: usize) -> String {
    format!("{:x}", Md5::digest(text))[..digits].to_owned()
}
