//! `select id, f(a b c) as x from t` becomes `select id, <unknown>() as x from t`.
//!
//! Each expression of a query that does not parse is tried alone, so that it costs no more than itself.

use sqlparser::dialect::Dialect;
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::marker::{self, Marker};
use super::parse::attempt;
use super::repair::keyword;

type Tokens = Vec<TokenWithSpan>;

/// What stands between two keywords of a select.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Piece {
    Item,
    Condition,
    /// A term of `group by` or `order by`.
    Term,
    Table,
    Other,
}

/// Mends what stands in parentheses first, so that a fault costs the innermost expression around it.
pub(super) fn recovered(tokens: &[TokenWithSpan], dialect: &dyn Dialect) -> Tokens {
    let (mut done, mut current) = (Tokens::new(), Tokens::new());
    let (mut piece, mut at) = (Piece::Other, 0);
    // How many `case`s and brackets are open, and whether a `between` still waits for its `and`.
    let (mut depth, mut in_between) = (0_usize, false);
    while let Some(token) = tokens.get(at) {
        if let Some(close) = closing(tokens, at) {
            current.push(token.clone());
            current.extend(recovered(&tokens[at + 1..close], dialect));
            current.push(tokens[close].clone());
            at = close + 1;
            continue;
        }
        let previous = at.checked_sub(1).map(|before| &tokens[before].token);
        let word = if previous == Some(&Token::Period) {
            Keyword::NoKeyword
        } else {
            keyword(&token.token)
        };
        let next = match (word, &token.token) {
            (Keyword::CASE, _) | (_, Token::LBracket | Token::LBrace) => {
                depth += 1;
                None
            }
            (Keyword::END, _) | (_, Token::RBracket | Token::RBrace) => {
                depth = depth.saturating_sub(1);
                None
            }
            _ if depth > 0 => None,
            (Keyword::BETWEEN, _) => {
                in_between = true;
                None
            }
            (Keyword::AND, _) if std::mem::take(&mut in_between) => None,
            (Keyword::AND, _) if piece == Piece::Condition => Some(piece),
            (_, Token::Comma) if piece == Piece::Condition => Some(Piece::Table),
            (_, Token::Comma) => Some(piece),
            _ => starts(&tokens[at..], word, previous, piece),
        };
        if let Some(next) = next {
            done.extend(mended(std::mem::take(&mut current), piece, dialect));
            done.push(token.clone());
            piece = next;
        } else {
            current.push(token.clone());
        }
        at += 1;
    }
    done.extend(mended(current, piece, dialect));
    done
}

/// The piece that begins after the first of `tokens`, if that ends the `current` one.
fn starts(
    tokens: &[TokenWithSpan],
    word: Keyword,
    previous: Option<&Token>,
    current: Piece,
) -> Option<Piece> {
    use Keyword::*;
    let before = previous.map_or(NoKeyword, keyword);
    let next = tokens.get(1).map_or(&Token::EOF, |next| &next.token);
    match word {
        SELECT => Some(Piece::Item),
        DISTINCT | ALL if before == SELECT && keyword(next) != ON => Some(Piece::Item),
        FROM if current == Piece::Item && before != DISTINCT => Some(Piece::Table),
        JOIN => Some(Piece::Table),
        ON if current == Piece::Table => Some(Piece::Condition),
        WHERE | HAVING | QUALIFY => Some(Piece::Condition),
        GROUP | ORDER if keyword(next) == BY && current != Piece::Other => Some(Piece::Term),
        BY if current == Piece::Term => Some(Piece::Term),
        LEFT | RIGHT | FULL | INNER | CROSS | NATURAL
            if *next != Token::LParen && current == Piece::Condition =>
        {
            Some(Piece::Other)
        }
        EXCEPT if previous == Some(&Token::Mul) => None,
        UNION | INTERSECT | EXCEPT | LIMIT | WINDOW => Some(Piece::Other),
        _ => None,
    }
}

fn mended(tokens: Tokens, piece: Piece, dialect: &dyn Dialect) -> Tokens {
    if tokens.is_empty() || piece == Piece::Other {
        return tokens;
    }
    let rule = |parser: &mut Parser| match piece {
        Piece::Item => parser.parse_select_item().map(drop),
        Piece::Term => parser.parse_order_by_expr().map(drop),
        Piece::Table => parser.parse_table_factor().map(drop),
        Piece::Condition | Piece::Other => parser.parse_expr().map(drop),
    };
    // Dropping a subquery would hide that its tables are read.
    if tokens.iter().any(reads_rows) || attempt(tokens.clone(), dialect, rule).is_ok() {
        return tokens;
    }
    let rest = match piece {
        Piece::Item => alias(&tokens),
        Piece::Table => match closing(&tokens, 1) {
            Some(close) => &tokens[close + 1..],
            None => return tokens,
        },
        _ => &[],
    };
    let call = [marker::unknown(), Token::LParen, Token::RParen]
        .map(|token| TokenWithSpan::new(token, tokens[0].span));
    [&call, rest].concat()
}

fn reads_rows(token: &TokenWithSpan) -> bool {
    matches!(&token.token, Token::Word(word)
        if word.keyword == Keyword::SELECT || matches!(Marker::of(&word.value), Some(Marker::Relation(_))))
}

/// The last token of a select item, if it names the item.
fn alias(item: &[TokenWithSpan]) -> &[TokenWithSpan] {
    match item {
        [.., before, last]
            if matches!(last.token, Token::Word(_)) && keyword(&last.token) != Keyword::END =>
        {
            match (keyword(&before.token), &before.token) {
                (Keyword::AS, _) => &item[item.len() - 2..],
                (Keyword::END, _) | (_, Token::RParen) => &item[item.len() - 1..],
                _ => &[],
            }
        }
        _ => &[],
    }
}

/// The position of the parenthesis that closes one at `open`.
pub(super) fn closing(tokens: &[TokenWithSpan], open: usize) -> Option<usize> {
    if tokens.get(open)?.token != Token::LParen {
        return None;
    }
    let mut depth = 0;
    let closes = |token: &TokenWithSpan| {
        depth += i32::from(token.token == Token::LParen) - i32::from(token.token == Token::RParen);
        depth == 0
    };
    Some(open + tokens[open..].iter().position(closes)?)
}
