//! A problem as data: a stable code, a message, the places it concerns and the next step.

use std::borrow::Cow;
use std::fmt;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use crate::support::code::Code;

/// A result whose error is ready to show to a user.
pub type Result<T> = std::result::Result<T, Diagnostic>;

/// A file, relative to the project folder, and a line in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Location {
    pub file: Utf8PathBuf,
    /// Counted from 1. `None` stands for the file as a whole.
    pub line: Option<usize>,
}

impl Location {
    pub fn new(file: impl AsRef<Utf8Path>, line: usize) -> Self {
        Self {
            file: file.as_ref().to_owned(),
            line: Some(line),
        }
    }

    pub fn file(file: impl AsRef<Utf8Path>) -> Self {
        Self {
            file: file.as_ref().to_owned(),
            line: None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.file),
            None => write!(f, "{}", self.file),
        }
    }
}

/// The line, counted from 1, that holds the byte at `offset`.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// A place that a diagnostic points to, and what to see there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Label {
    #[serde(flatten)]
    pub location: Location,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub(crate) severity: Severity,
    pub code: Code,
    pub(crate) message: String,
    /// The first is where the user should start.
    #[serde(rename = "locations")]
    pub labels: Vec<Label>,
    pub(crate) notes: Vec<String>,
    /// The remedy.
    pub help: Option<Box<str>>,
}

impl Diagnostic {
    pub(crate) fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            code,
            message: message.into(),
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub(crate) fn warning(code: Code, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(code, message)
        }
    }

    /// A file that the system would not let us read or write. `action` is a verb.
    pub(crate) fn io(action: &str, path: impl AsRef<Utf8Path>, error: impl fmt::Display) -> Self {
        let path = path.as_ref();
        Self::error(Code::Io, format!("cannot {action} {path}: {error}"))
            .help("check the path, its permissions and the free space on the disk")
    }

    pub(crate) fn at(self, location: Location) -> Self {
        self.label(location, "")
    }

    pub(crate) fn label(mut self, location: Location, text: impl Into<String>) -> Self {
        self.labels.push(Label {
            location,
            text: text.into(),
        });
        self
    }

    pub(crate) fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into().into());
        self
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .min_by_key(|candidate| strsim::damerau_levenshtein(&word, &candidate.to_lowercase()))
}

/// `1 table`, `2 tables`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `word` as one argument of a command that a user is told to run.
pub(crate) fn shell_word(word: &str) -> Cow<'_, str> {
    shlex::try_quote(word).unwrap_or(word.into())
}
