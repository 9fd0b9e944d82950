//! Collects rendered text together with the lines that produced it.

use super::template::Template;

pub(crate) struct Rendered {
    pub text: String,
    /// For each line of `text`, the line of the template's file that produced it.
    pub lines: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Output {
    pub text: String,
    /// Kept only for the outermost template: all that a macro prints belongs to its call.
    pieces: Option<Vec<Piece>>,
}

struct Piece {
    /// Its offset in the output.
    start: usize,
    /// Its offset in the template.
    origin: usize,
    /// It is copied from the template, so its lines follow the template's.
    verbatim: bool,
}

impl Output {
    pub(crate) fn with_lines() -> Self {
        Self {
            text: String::new(),
            pieces: Some(Vec::new()),
        }
    }

    pub(crate) fn push(&mut self, text: &str, origin: usize, verbatim: bool) {
        if let Some(pieces) = &mut self.pieces {
            pieces.push(Piece {
                start: self.text.len(),
                origin,
                verbatim,
            });
        }
        self.text.push_str(text);
    }

    /// A line belongs to whatever produced its first visible character.
    pub(crate) fn finish(self, template: &Template) -> Rendered {
        let pieces = self.pieces.unwrap_or_default();
        let (mut start, mut current) = (0, 0);
        let line_of = |line: &str| {
            let at = start + line.len() - line.trim_ascii_start().len();
            start += line.len() + 1;
            while pieces.get(current + 1).is_some_and(|next| next.start <= at) {
                current += 1;
            }
            let origin =
                |piece: &Piece| piece.origin + if piece.verbatim { at - piece.start } else { 0 };
            template.line(pieces.get(current).map_or(0, origin)) as u32
        };
        let lines = self.text.split('\n').map(line_of).collect();
        Rendered {
            text: self.text,
            lines,
        }
    }
}
