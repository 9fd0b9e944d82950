//! A piece of Jinja, parsed once, that knows its lines in the file it came from.

use std::ops::Range;
use std::sync::OnceLock;

use minijinja::machinery::ast::{Macro, Stmt};
use minijinja::machinery::{Token, Tokenizer, parse};

use super::{Outcome, TOO_DEEP, fail};
use crate::jinja::with_plain_spaces;

/// The parser recurses once for each operator or `elif` of a chain, with no limit of its own.
const MAX_CHAIN: usize = 10_000;

self_cell::self_cell!(
    struct Parsed {
        owner: String,
        #[covariant]
        dependent: Stmt,
    }
);

pub(crate) struct Template {
    parsed: Parsed,
    first_line: usize,
    line_breaks: OnceLock<Vec<usize>>,
}

impl Template {
    /// Parses `text`, which starts on `first_line` of its file.
    pub(crate) fn parse(text: &str, first_line: usize) -> Outcome<Self> {
        let attempt =
            |text| Parsed::try_new_or_recover(text, |text| parse(text, "", Default::default()));
        let text = with_plain_spaces(text.trim_start_matches('\u{feff}')).into_owned();
        if text.len() > MAX_CHAIN && longest_chain(&text) > MAX_CHAIN {
            return Err(TOO_DEEP);
        }
        match attempt(text).or_else(|(text, _)| attempt(in_minijinja_grammar(&text))) {
            Ok(parsed) => Ok(Self {
                parsed,
                first_line,
                line_breaks: OnceLock::new(),
            }),
            Err((_, error)) => {
                let line = error.line().unwrap_or(1) + first_line - 1;
                fail(format!(
                    "cannot parse the Jinja on line {line}: {}",
                    error.detail().unwrap_or("syntax error")
                ))
            }
        }
    }

    pub(crate) fn text(&self) -> &str {
        self.parsed.borrow_owner()
    }

    pub(crate) fn body(&self) -> &[Stmt<'_>] {
        match self.parsed.borrow_dependent() {
            Stmt::Template(template) => &template.children,
            other => std::slice::from_ref(other),
        }
    }

    /// The macro that the text consists of.
    pub(crate) fn as_macro(&self) -> Option<&Macro<'_>> {
        match self.body().first()? {
            Stmt::Macro(definition) => Some(definition),
            _ => None,
        }
    }

    /// Where `part`, a slice of [`Template::text`], starts.
    pub(crate) fn offset_of(&self, part: &str) -> usize {
        part.as_ptr()
            .addr()
            .saturating_sub(self.text().as_ptr().addr())
    }

    /// The line of the file that holds `offset`. The parser's own line numbers stop at 65,535.
    pub(crate) fn line(&self, offset: usize) -> usize {
        let breaks = self
            .line_breaks
            .get_or_init(|| memchr::memchr_iter(b'\n', self.text().as_bytes()).collect());
        self.first_line + breaks.partition_point(|&at| at < offset)
    }
}

/// The tokens of `text` up to the first that cannot be read.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (Token<'_>, Range<usize>)> {
    let mut lexer = Tokenizer::new(text, "", false, Default::default());
    std::iter::from_fn(move || lexer.next_token().ok().flatten())
        .map(|(token, span)| (token, span.start_offset as usize..span.end_offset as usize))
}

/// The most tokens that follow each other without a comma, or the most `elif`s of one `if`.
fn longest_chain(text: &str) -> usize {
    use Token::*;
    let (mut chain, mut starts, mut branches) = (0, Vec::new(), Vec::new());
    let (mut longest, mut starts_tag) = (0, false);
    for (token, _) in tokens(text) {
        match token {
            Ident("if") if starts_tag => branches.push(branches.last().copied().unwrap_or(0)),
            Ident("elif") if starts_tag => branches
                .last_mut()
                .into_iter()
                .for_each(|count| *count += 1),
            Ident("endif") if starts_tag => drop(branches.pop()),
            ParenOpen | BracketOpen | BraceOpen => starts.push(chain),
            ParenClose | BracketClose | BraceClose => chain = starts.pop().unwrap_or(0) + 1,
            Comma | VariableEnd | BlockEnd => chain = starts.last().copied().unwrap_or(0),
            _ => chain += 1,
        }
        starts_tag = matches!(token, BlockStart);
        longest = longest.max(chain + branches.last().unwrap_or(&0));
    }
    longest
}

/// Rewrites what Jinja accepts and minijinja does not, keeping every line in its place: `do` with
/// any expression, a colon that ends a tag, a tuple without brackets, and a unary plus.
fn in_minijinja_grammar(text: &str) -> String {
    use Token::*;
    let tokens: Vec<_> = tokens(text).collect();
    let (mut rewritten, mut copied) = (std::string::String::new(), 0);
    for pair in tokens.windows(2) {
        let [(first, before), (second, after)] = pair else {
            continue;
        };
        let (span, replacement) = match (first, second) {
            (BlockStart, Ident("do")) => (after.clone(), "set _ ="),
            (Colon, BlockEnd) => (before.clone(), ""),
            (VariableStart, Plus) => (after.clone(), "("),
            (VariableStart, _) => (after.start..after.start, "("),
            (_, VariableEnd) => (before.end..before.end, ")"),
            (ParenOpen | BracketOpen | Comma | Assign | Plus | Minus | Tilde, Plus) => {
                (after.clone(), "")
            }
            _ => continue,
        };
        rewritten.extend([
            text.get(copied..span.start).unwrap_or_default(),
            replacement,
        ]);
        copied = span.end;
    }
    rewritten + &text[copied..]
}
