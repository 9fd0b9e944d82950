//! Prints: data to stdout, messages to stderr, with colour where a terminal wants it.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use camino::Utf8Path;

use super::workspace::PROFILES_FILE;
use crate::project::files;
use crate::support::diagnostic::{Diagnostic, Label, Result};
use crate::view::Page;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();
pub(crate) const CYAN: Style = AnsiColor::Cyan.on_default();

/// A longer line is shown by its place alone.
const MAX_EXCERPT: usize = 400;

/// A page as wide as `COLUMNS`, or as the terminal that stdout goes to.
pub(crate) fn page() -> Page {
    let set = std::env::var("COLUMNS")
        .ok()
        .and_then(|text| text.parse().ok());
    let measured =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    Page::new(set.or_else(measured))
}

/// Prints text that may hold styles.
pub(crate) fn data(text: &str) -> Result<()> {
    unless_closed(anstream::stdout().write_all(text.as_bytes()))
}

/// Prints text to the byte.
pub(crate) fn raw(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    unless_closed(
        stdout
            .write_all(text.as_bytes())
            .and_then(|()| stdout.flush()),
    )
}

pub(crate) fn json(value: &impl serde::Serialize) -> Result<()> {
    raw(&(serde_json::to_string_pretty(value).expect("plain data") + "\n"))
}

pub(crate) fn message(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

/// A reader that has seen enough, such as `head`, is no failure.
fn unless_closed(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write", "the output", error))
        }
        _ => Ok(()),
    }
}

pub(crate) fn diff(diff: &str) -> Result<()> {
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        return raw(diff);
    }
    let paint = |line: &str| {
        let styles = [
            ("--- ", BOLD),
            ("+++ ", BOLD),
            ("@@", CYAN),
            ("+", GREEN),
            ("-", RED),
        ];
        let style = styles
            .into_iter()
            .find(|(start, _)| line.starts_with(start))
            .map_or(Style::new(), |(_, style)| style);
        format!("{style}{line}{style:#}\n")
    };
    data(&diff.lines().map(paint).collect::<String>())
}

/// Reads the lines that diagnostics point to, each file once.
pub(crate) struct Excerpts<'a> {
    root: Option<&'a Utf8Path>,
    files: BTreeMap<camino::Utf8PathBuf, Vec<String>>,
}

impl<'a> Excerpts<'a> {
    pub(crate) fn new(root: Option<&'a Utf8Path>) -> Self {
        Self {
            root,
            files: BTreeMap::new(),
        }
    }

    /// Never a line of `profiles.yml`, which may hold a secret.
    pub(crate) fn line(
        &mut self,
        location: &crate::support::diagnostic::Location,
    ) -> Option<String> {
        let (root, number) = (
            self.root?,
            location
                .line
                .filter(|_| !location.file.ends_with(PROFILES_FILE))?,
        );
        let lines = self.files.entry(location.file.clone()).or_insert_with(|| {
            let file = files::read(root, &location.file).ok().flatten();
            file.map(|file| {
                file.text
                    .trim_start_matches('\u{feff}')
                    .lines()
                    .map(str::to_owned)
                    .collect()
            })
            .unwrap_or_default()
        });
        lines
            .get(number.checked_sub(1)?)
            .filter(|line| line.len() <= MAX_EXCERPT && !line.trim().is_empty())
            .cloned()
    }
}

/// The diagnostics as text, with the lines of the project at `root` that they point to.
pub(crate) fn diagnostics(root: Option<&Utf8Path>, diagnostics: &[Diagnostic]) -> String {
    let mut excerpts = Excerpts::new(root);
    diagnostics
        .iter()
        .map(|diagnostic| render(diagnostic, &mut excerpts) + "\n\n")
        .collect()
}

fn render(diagnostic: &Diagnostic, excerpts: &mut Excerpts) -> String {
    let level = if diagnostic.is_error() {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let mut group = Group::with_title(
        level
            .primary_title(&diagnostic.message)
            .id(diagnostic.code.as_str()),
    );
    let mut notes = Vec::new();
    for Label { location, text } in &diagnostic.labels {
        let path = location.file.as_str();
        group = match (excerpts.line(location), location.line) {
            (Some(line), Some(number)) => {
                let marked = AnnotationKind::Primary
                    .span(line.len() - line.trim_start().len()..line.trim_end().len());
                group.element(
                    Snippet::source(line)
                        .path(path)
                        .line_start(number)
                        .annotation(marked.label(Some(text).filter(|text| !text.is_empty()))),
                )
            }
            (_, number) => {
                notes.extend((!text.is_empty()).then(|| text.clone()));
                group.element(number.into_iter().fold(Origin::path(path), Origin::line))
            }
        };
    }
    let notes = notes
        .into_iter()
        .chain(diagnostic.notes.iter().cloned())
        .map(|note| Level::NOTE.message(note));
    let help = diagnostic
        .help
        .as_deref()
        .map(|help| Level::HELP.message(help));
    Renderer::styled().render(&[group.elements(notes.chain(help))])
}
