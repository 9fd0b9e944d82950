//! Finds the calls and macro definitions in a template with the Jinja lexer, so that text in
//! comments, `raw` blocks, strings and plain SQL is never mistaken for one.

use std::collections::BTreeMap;
use std::ops::Range;

use camino::Utf8Path;
use minijinja::ErrorKind;
use minijinja::machinery::{Token, Tokenizer};

use crate::support::code::Code;
use crate::support::diagnostic::{Diagnostic, Location, Result, line_at};

/// The macro that stands in for `source()`.
pub const SWITCH: &str = "source_or_sample";
/// The macro that says whether this run reads samples.
pub const CONDITION: &str = "use_samples";
/// The macro that gives a sample its table's name within one query.
pub const ALIAS: &str = "sample_alias";
const MAX_OPEN_BRACKETS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Calls {
    pub sources: Vec<SourceCall>,
    /// The name of each `ref()` that has a literal one, with its offset.
    pub refs: Vec<(String, usize)>,
    /// What else those calls say, by their offset.
    pub(crate) ref_scopes: BTreeMap<usize, RefScope>,
    /// Every other name that is called, as `name` or `package.name`, with its offset.
    pub(crate) others: Vec<(String, usize)>,
    /// The name of each `{% macro %}`, with its offset.
    pub(crate) macros: Vec<(String, usize)>,
    /// The name and body of each `{% snapshot %}`.
    pub snapshots: Vec<(String, Range<usize>)>,
}

impl Calls {
    /// Each `ref()` that has a literal name.
    pub(crate) fn references(&self) -> impl Iterator<Item = (&str, &RefScope, usize)> {
        self.refs
            .iter()
            .map(|(name, offset)| (name.as_str(), &self.ref_scopes[offset], *offset))
    }

    pub(crate) fn add_ref(&mut self, name: String, scope: RefScope, offset: usize) {
        self.refs.push((name, offset));
        self.ref_scopes.insert(offset, scope);
    }

    /// The calls that stand in one part of the file.
    pub(crate) fn within(&self, part: &Range<usize>) -> Self {
        let names = |all: &[(String, usize)]| {
            all.iter()
                .filter(|(_, offset)| part.contains(offset))
                .cloned()
                .collect()
        };
        let sources = self
            .sources
            .iter()
            .filter(|call| part.contains(&call.span.start))
            .cloned()
            .collect();
        Self {
            sources,
            refs: names(&self.refs),
            ref_scopes: self
                .ref_scopes
                .range(part.clone())
                .map(|(offset, scope)| (*offset, scope.clone()))
                .collect(),
            others: names(&self.others),
            ..Self::default()
        }
    }
}

/// The package and version in `ref('finance', 'staff', v=2)`.
#[derive(Clone, Debug, Default)]
pub(crate) struct RefScope {
    pub package: Option<String>,
    pub version: Option<String>,
    /// One of them is computed, and so is `None` here.
    pub is_computed: bool,
}

/// How a read of a source is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// `source(a, b)`
    Plain,
    /// `source_or_sample(a, b)`
    Macro,
    /// `source(sample_a, b) if use_samples() else source(a, b)`
    Inline,
}

/// What the text around a call of `source()` shows it to be for. Only a read of rows is switched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Usage {
    /// `select * from {{ source(a, b) }}`
    Rows,
    /// `{{ source(a, b).schema }}`
    Name,
    /// `delete from {{ source(a, b) }}`
    Write,
}

impl Usage {
    pub(crate) fn of(text: &str, call: Range<usize>) -> Self {
        const PARTS: [&str; 8] = [
            "database",
            "project",
            "schema",
            "dataset",
            "identifier",
            "name",
            "table",
            "without_identifier",
        ];
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let after = text.get(call.end..).unwrap_or_default().trim_start();
        let attribute = after
            .strip_prefix(['.', '['])
            .map(|rest| rest.trim_start_matches([' ', '\'', '"']));
        let name = attribute.and_then(|rest| rest.split(|c| !is_word(c)).next());
        let drops_table = |rest: &str| {
            let arguments = rest.split(')').next().unwrap_or_default();
            arguments
                .replace(' ', "")
                .to_lowercase()
                .contains("identifier=false")
        };
        if name.is_some_and(|name| PARTS.contains(&name))
            || (name == Some("include") && drops_table(after))
        {
            return Self::Name;
        }
        // The call is printed by `{{`, or joined to a string by `~`.
        let before = text.get(..call.start).unwrap_or_default();
        let before = before.trim_end_matches(|c: char| c.is_whitespace() || "{-~'\"".contains(c));
        let mut words = before.rsplit(|c| !is_word(c)).map(str::to_ascii_lowercase);
        let last = words.next().unwrap_or_default();
        let is_written = match last.as_str() {
            "into" | "update" | "truncate" => true,
            "from" | "table" => {
                let verb = words.find(|word| !word.is_empty()).unwrap_or_default();
                [
                    "delete",
                    "truncate",
                    "alter",
                    "drop",
                    "create",
                    "replace",
                    "overwrite",
                ]
                .contains(&verb.as_str())
            }
            _ => false,
        };
        let is_comment = || {
            before
                .rsplit('\n')
                .next()
                .is_some_and(|line| line.contains("--"))
        };
        if is_written && !is_comment() {
            Self::Write
        } else {
            Self::Rows
        }
    }
}

/// A read of a source, together with whatever the switch has put around it.
#[derive(Clone, Debug)]
pub struct SourceCall {
    pub form: Form,
    pub(crate) usage: Usage,
    /// The call with its switch and alias.
    pub span: Range<usize>,
    /// What follows the name in the call of the real table, up to and including the `)`.
    pub(crate) arguments: Range<usize>,
    /// `None` where the name is computed.
    pub source: Option<String>,
    pub table: Option<String>,
    /// The span is all that stands between `{{` and `}}`.
    pub alone: bool,
    pub line: usize,
}

type Spanned<'a> = (Token<'a>, Range<usize>);

pub fn scan(path: &Utf8Path, text: &str) -> Result<Calls> {
    let text = &*super::with_plain_spaces(text);
    let tokens = tokens(path, text)?;
    check_blocks(path, text, &tokens)?;
    check_depth(path, text, &tokens)?;
    let mut calls = Calls {
        snapshots: snapshots(&tokens),
        ..Calls::default()
    };
    let (mut line, mut counted) = (1, 0);
    let mut resume = 0;
    for (at, (token, span)) in tokens.iter().enumerate() {
        let (Token::Ident(name), Some((Token::ParenOpen, _))) = (token, tokens.get(at + 1)) else {
            continue;
        };
        if at < resume {
            continue;
        }
        match (&tokens[at.saturating_sub(2)].0, &tokens[at - 1].0, *name) {
            (Token::BlockStart, Token::Ident("macro"), _) => {
                calls.macros.push((name.to_string(), span.start))
            }
            // The name of a generic test, or of one of Jinja's filters and tests.
            (Token::BlockStart, Token::Ident("test"), _)
            | (_, Token::Pipe | Token::Ident("is"), _)
            | (Token::Ident("is"), Token::Ident("not"), _) => {}
            (Token::Ident(package), Token::Dot, _) if *name != SWITCH => {
                calls.others.push((format!("{package}.{name}"), span.start))
            }
            (holder, Token::Dot, _) if !matches!(holder, Token::Ident(_)) => {}
            (.., "source" | SWITCH) => {
                let Some((mut call, next)) = source_call(text, &tokens, at) else {
                    continue;
                };
                line += line_at(&text[counted..], span.start - counted) - 1;
                counted = span.start;
                call.line = line;
                calls.sources.push(call);
                resume = next;
            }
            (.., "ref") => {
                if let Some((name, scope)) = ref_call(&tokens, at) {
                    calls.add_ref(name, scope, span.start);
                }
            }
            _ => calls.others.push((name.to_string(), span.start)),
        }
    }
    Ok(calls)
}

/// Whether the template may have a variable `name`: it uses that word other than to reach into it.
pub(crate) fn has_variable(path: &Utf8Path, text: &str, name: &str) -> bool {
    let tokens = tokens(path, text).unwrap_or_default();
    let is_variable = |pair: &[Spanned]| {
        matches!(pair[0].0, Token::Ident(word) if word == name) && !matches!(pair[1].0, Token::Dot)
    };
    tokens.windows(2).any(is_variable)
}

/// The string literals that hold Jinja of their own, as a hook in `config()` does.
pub(crate) fn nested_templates(path: &Utf8Path, text: &str) -> Result<Vec<Range<usize>>> {
    let plain = super::with_plain_spaces(text);
    let strings = tokens(path, &plain)?
        .into_iter()
        .filter(|(token, _)| matches!(token, Token::Str(_) | Token::String(_)));
    Ok(strings
        .map(|(_, span)| span)
        .filter(|span| super::is_template(&text[span.clone()]))
        .collect())
}

fn tokens<'a>(path: &'a Utf8Path, text: &'a str) -> Result<Vec<Spanned<'a>>> {
    const TOO_LARGE: &str = "invalid integer (too large)";
    let mut lexer = Tokenizer::new(text, path.as_str(), false, Default::default());
    let mut tokens: Vec<Spanned> = Vec::new();
    loop {
        match lexer.next_token() {
            Ok(Some((token, span))) => {
                tokens.push((token, span.start_offset as usize..span.end_offset as usize))
            }
            Ok(None) => return Ok(tokens),
            // A literal that Jinja takes and this lexer cannot hold. It has been passed over.
            Err(error)
                if error.kind() == ErrorKind::BadEscape || error.detail() == Some(TOO_LARGE) =>
            {
                let end = tokens.last().map_or(0, |(_, span)| span.end);
                tokens.push((Token::Int(0), end..end));
            }
            Err(error) => {
                let open = tokens.iter().rfind(|(token, _)| {
                    is_delimiter(token) || matches!(token, Token::TemplateData(_))
                });
                let offset = open.map_or(0, |(token, span)| {
                    if is_opener(token) {
                        span.start
                    } else {
                        span.end
                    }
                });
                return Err(invalid(
                    path,
                    text,
                    offset,
                    error.detail().unwrap_or("syntax error"),
                ));
            }
        }
    }
}

fn snapshots(tokens: &[Spanned]) -> Vec<(String, Range<usize>)> {
    let mut blocks: Vec<(String, Range<usize>)> = Vec::new();
    for at in 0..tokens.len() {
        match (&tokens[at..], blocks.last_mut()) {
            (
                [
                    (Token::BlockStart, _),
                    (Token::Ident("snapshot"), _),
                    (Token::Ident(name), _),
                    (_, end),
                    ..,
                ],
                _,
            ) => {
                blocks.push((name.to_string(), end.end..end.end));
            }
            (
                [
                    (Token::BlockStart, tag),
                    (Token::Ident("endsnapshot"), _),
                    ..,
                ],
                Some((_, body)),
            ) => body.end = tag.start,
            _ => {}
        }
    }
    blocks
}

fn is_opener(token: &Token) -> bool {
    matches!(token, Token::VariableStart | Token::BlockStart)
}

fn is_delimiter(token: &Token) -> bool {
    is_opener(token) || matches!(token, Token::VariableEnd | Token::BlockEnd)
}

/// The lexer accepts a tag or block that never closes; dbt does not.
fn check_blocks(path: &Utf8Path, text: &str, tokens: &[Spanned]) -> Result<()> {
    const PAIRED: [&str; 5] = ["if", "for", "macro", "call", "filter"];
    if let Some((_, span)) = tokens
        .iter()
        .rfind(|(token, _)| is_delimiter(token))
        .filter(|(token, _)| is_opener(token))
    {
        return Err(invalid(
            path,
            text,
            span.start,
            "this tag or a bracket in it is never closed",
        ));
    }
    let mut open: Vec<(&str, usize)> = Vec::new();
    for pair in tokens.windows(2) {
        let [(Token::BlockStart, span), (Token::Ident(word), _)] = pair else {
            continue;
        };
        if PAIRED.contains(word) {
            open.push((word, span.start));
        } else if let Some(closed) = word
            .strip_prefix("end")
            .filter(|closed| PAIRED.contains(closed))
            && open.pop().is_none_or(|(opened, _)| opened != closed)
        {
            return Err(invalid(
                path,
                text,
                span.start,
                &format!("`{word}` has no `{closed}` to close"),
            ));
        }
    }
    open.pop().map_or(Ok(()), |(word, offset)| {
        Err(invalid(
            path,
            text,
            offset,
            &format!("`{word}` has no `end{word}`"),
        ))
    })
}

/// Each call's arguments are read to their end, which in calls within calls takes the square of their depth.
fn check_depth(path: &Utf8Path, text: &str, tokens: &[Spanned]) -> Result<()> {
    let mut depth = 0usize;
    for (token, span) in tokens {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                depth = depth.saturating_sub(1)
            }
            _ => {}
        }
        if depth > MAX_OPEN_BRACKETS {
            return Err(Diagnostic::error(
                Code::Limit,
                format!("Jinja is nested more than {MAX_OPEN_BRACKETS} deep"),
            )
            .at(Location::new(path, line_at(text, span.start)))
            .help("flatten this expression, or list the file in .dbtignore"));
        }
    }
    Ok(())
}

fn invalid(path: &Utf8Path, text: &str, offset: usize, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidJinja, format!("invalid Jinja: {cause}"))
        .at(Location::new(path, line_at(text, offset)))
        .help("mend the tag that starts here, or list the file in .dbtignore, then run again")
}

struct Argument<'a> {
    keyword: Option<&'a str>,
    literal: Option<String>,
}

struct Arguments<'a> {
    values: Vec<Argument<'a>>,
    /// The index of the closing parenthesis.
    close: usize,
}

/// The arguments of the call whose name is the token at `name`.
fn arguments<'a>(tokens: &[Spanned<'a>], name: usize) -> Option<Arguments<'a>> {
    let mut values = Vec::new();
    let (mut depth, mut start) = (0usize, name + 2);
    for (at, (token, _)) in tokens.iter().enumerate().skip(start) {
        match token {
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => depth += 1,
            Token::ParenClose | Token::BracketClose | Token::BraceClose if depth > 0 => depth -= 1,
            Token::Comma | Token::ParenClose if depth == 0 => {
                let (keyword, value) = match &tokens[start..at] {
                    [(Token::Ident(keyword), _), (Token::Assign, _), value @ ..] => {
                        (Some(*keyword), value)
                    }
                    value => (None, value),
                };
                match value {
                    [] => {}
                    [(Token::Str(text), _)] => values.push(Argument {
                        keyword,
                        literal: Some(text.to_string()),
                    }),
                    [(Token::String(text), _)] => values.push(Argument {
                        keyword,
                        literal: Some(text.to_string()),
                    }),
                    [(Token::Int(number), _)] => values.push(Argument {
                        keyword,
                        literal: Some(number.to_string()),
                    }),
                    _ => values.push(Argument {
                        keyword,
                        literal: None,
                    }),
                }
                if matches!(token, Token::ParenClose) {
                    return Some(Arguments { values, close: at });
                }
                start = at + 1;
            }
            _ if is_delimiter(token) => return None,
            _ => {}
        }
    }
    None
}

fn ref_call(tokens: &[Spanned], at: usize) -> Option<(String, RefScope)> {
    let values = arguments(tokens, at)?.values;
    let mut names = values.iter().rev().filter(|value| value.keyword.is_none());
    let (name, package) = (names.next()?, names.next());
    let version = values
        .iter()
        .find(|value| matches!(value.keyword, Some("v" | "version")));
    let scope = RefScope {
        package: package.and_then(|package| package.literal.clone()),
        version: version.and_then(|version| version.literal.clone()),
        is_computed: values.iter().any(|value| value.literal.is_none()),
    };
    Some((name.literal.clone()?, scope))
}

/// Reads the source call that starts at token `at`, and says at which token scanning goes on.
fn source_call(text: &str, tokens: &[Spanned], at: usize) -> Option<(SourceCall, usize)> {
    use Token::{Ident, ParenClose, ParenOpen, Tilde, VariableEnd, VariableStart};
    let mut list = arguments(tokens, at)?;
    let (mut form, mut name) = (
        if matches!(tokens[at].0, Ident(SWITCH)) {
            Form::Macro
        } else {
            Form::Plain
        },
        at,
    );
    // In a macro, the switch has the project's name before it.
    let (mut first, mut last) = (
        if matches!(tokens[at - 1].0, Token::Dot) {
            at - 2
        } else {
            at
        },
        list.close,
    );
    if let [
        (Ident("if"), _),
        (Ident(CONDITION), _),
        (ParenOpen, _),
        (ParenClose, _),
        (Ident("else"), _),
        (Ident("source"), _),
        (ParenOpen, _),
        ..,
    ] = &tokens[last + 1..]
        // The user may choose between two tables of their own with the same words.
        && list.values.first().and_then(|first| first.literal.as_ref()).is_some_and(|source| source.contains("sample_"))
    {
        (form, name) = (Form::Inline, last + 6);
        list = arguments(tokens, name)?;
        last = list.close;
        if matches!(
            (&tokens[first - 1].0, &tokens.get(last + 1)?.0),
            (ParenOpen, ParenClose)
        ) && !is_callable(&tokens[..first - 1])
        {
            (first, last) = (first - 1, last + 1);
        }
    }
    if let [(Tilde, _), (Ident(ALIAS), _), (ParenOpen, _), ..] = &tokens[last + 1..] {
        let alias = arguments(tokens, last + 2)?;
        if alias.values.iter().all(|name| name.literal.is_some()) {
            last = alias.close;
        }
    }
    // A project's own `source` macro may name its parameters otherwise than the switch does.
    let is_name = |argument: &&Argument| {
        argument
            .keyword
            .is_none_or(|keyword| ["source_name", "table_name"].contains(&keyword))
    };
    if list
        .values
        .iter()
        .take(2)
        .any(|argument| !is_name(&argument))
    {
        return None;
    }
    let literal = |position: usize, keyword: &str| {
        let named = list
            .values
            .iter()
            .find(|argument| argument.keyword == Some(keyword));
        named
            .or(list
                .values
                .get(position)
                .filter(|argument| argument.keyword.is_none()))?
            .literal
            .clone()
    };
    let span = tokens[first].1.start..tokens[last].1.end;
    let call = SourceCall {
        form,
        usage: Usage::of(text, span.clone()),
        span,
        arguments: tokens[name].1.end..tokens[list.close].1.end,
        source: literal(0, "source_name"),
        table: literal(1, "table_name"),
        alone: matches!(
            (&tokens[first - 1].0, &tokens.get(last + 1)?.0),
            (VariableStart, VariableEnd)
        ),
        line: 0,
    };
    // Its arguments may hold calls too.
    Some((call, name + 1))
}

/// Whether a parenthesis after these tokens calls something, rather than grouping what it holds.
fn is_callable(tokens: &[Spanned]) -> bool {
    use Token::{BlockStart, BracketClose, Ident, ParenClose};
    match tokens {
        [.., (BlockStart | Ident("is"), _), (Ident(_), _)]
        | [.., (Ident("is"), _), (Ident("not"), _), (Ident(_), _)]
        | [.., (Ident("if" | "else" | "in" | "and" | "or" | "not"), _)] => false,
        [.., (token, _)] => matches!(token, Ident(_) | ParenClose | BracketClose),
        [] => false,
    }
}
