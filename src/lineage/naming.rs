//! What the names of tables and columns suggest.

use rustc_hash::FxHashMap;

use crate::project::{SourceTable, TableId};

/// The names that a table gives its own key.
const IDENTITIES: [&str; 7] = ["id", "uuid", "guid", "pk", "key", "uid", "objectid"];
/// What stands beside a table's name in the name of its key. Longer ones come first.
const KEY_WORDS: [&str; 14] =
    ["uuid", "guid", "id", "key", "code", "sku", "number", "num", "nbr", "sk", "pk", "fk", "no", "cd"];
/// The words in a table's name that say nothing about its rows.
const LAYERS: [&str; 13] =
    ["raw", "src", "stg", "base", "tbl", "tb", "dim", "fact", "fct", "table", "master", "v", "vw"];

/// How clearly a key is named as a table's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    None,
    /// `custkey` in `customer`.
    Abbreviation,
    /// `item_id` in `order_items`.
    Ending,
    /// `order_id` in `orders`.
    Whole,
    /// `id`
    Identity,
}

pub struct Names {
    /// The words of each table's name, in the singular.
    tables: Vec<Vec<String>>,
    /// The first two tables that have each name.
    by_name: FxHashMap<String, Vec<TableId>>,
}

impl Names {
    pub fn new(tables: &[SourceTable]) -> Self {
        let tables: Vec<_> =
            tables.iter().map(|table| nouns(table.name.rsplit("__").next().unwrap_or_default())).collect();
        let mut by_name: FxHashMap<String, Vec<TableId>> = FxHashMap::default();
        for (id, words) in tables.iter().enumerate() {
            let same = by_name.entry(words.concat()).or_default();
            same.extend((same.len() < 2).then_some(id));
        }
        Self { tables, by_name }
    }

    /// How clearly `atoms`, which are columns of `table`, are named as its key.
    pub fn claim(&self, table: TableId, atoms: &[String]) -> Claim {
        let own = |atom: &String| match label(atom) {
            label if IDENTITIES.contains(&label.trim_start_matches('_')) => Claim::Identity,
            "sku" => self.names(table, "product"),
            label => self.stems(table, label).map(|stem| self.names(table, &stem)).max().unwrap_or(Claim::None),
        };
        let joined: Option<String> = atoms.iter().map(|atom| self.stems(table, label(atom)).last()).collect();
        let together = joined.filter(|joined| *joined == self.tables[table].concat()).map(|_| Claim::Whole);
        atoms.iter().map(own).chain(together).max().unwrap_or(Claim::None)
    }

    /// Whether a column of `table` is named after `other`, as `patient` or `billing_address_id` are.
    pub fn refers(&self, table: TableId, atom: &str, other: TableId) -> bool {
        let name = self.tables[other].concat();
        let mut stems = self.stems(table, label(atom)).chain([squash(label(atom))]);
        name.len() > 2 && stems.any(|stem| stem.ends_with(&name) || self.names(other, &stem) >= Claim::Ending)
    }

    /// Whether a column of `table` is named as the key of some other table.
    pub fn is_foreign(&self, table: TableId, atom: &str) -> bool {
        let owners = |stem: String| self.by_name.get(&stem).filter(|_| self.names(table, &stem) == Claim::None);
        self.stems(table, label(atom)).filter_map(owners).flatten().any(|&owner| owner != table)
    }

    fn names(&self, table: TableId, stem: &str) -> Claim {
        let words = &self.tables[table];
        match (0..words.len()).find(|&skipped| words[skipped..].concat() == stem) {
            _ if stem.is_empty() => Claim::Identity,
            Some(0) => Claim::Whole,
            Some(_) => Claim::Ending,
            None if stem.len() > 3
                && !self.by_name.contains_key(stem)
                && matches!(&words[..], [only] if only.starts_with(stem)) =>
            {
                Claim::Abbreviation
            }
            None => Claim::None,
        }
    }

    /// What a key's name says that it identifies, with and then without the table's short prefix.
    fn stems(&self, table: TableId, label: &str) -> impl Iterator<Item = String> {
        let prefix = short_prefix(label).filter(|prefix| abbreviates(prefix, &self.tables[table].concat()));
        let unprefixed = prefix.map(|prefix| &label[prefix.len() + 1..]);
        let own = unprefixed.filter(|rest| IDENTITIES.contains(rest)).map(|_| String::new());
        stem(label).into_iter().chain(unprefixed.and_then(stem)).chain(own)
    }
}

/// `customer` for `customer_id`, `id_customer` and `customerkey`.
fn stem(label: &str) -> Option<String> {
    let label = label.to_ascii_lowercase();
    let rest = KEY_WORDS
        .iter()
        .find_map(|word| label.strip_suffix(word).or_else(|| label.strip_prefix(word)?.strip_prefix('_')))?;
    Some(squash(rest)).filter(|stem| !stem.is_empty())
}

pub fn looks_like_key(atom: &str) -> bool {
    let label = label(atom);
    IDENTITIES.contains(&label)
        || stem(label).is_some()
        || words(label).any(|word| ["id", "key", "sku", "hash"].contains(&word))
}

/// The name in an atom: a column's own, or the last in the path to a field.
pub fn label(atom: &str) -> &str {
    let mut names = atom.rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    let is_column = !atom.contains(['(', '.', ':', '[', '>']);
    if is_column { atom } else { names.find(|name| name.contains(char::is_alphabetic)).unwrap_or(atom) }
}

pub fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn squash(name: &str) -> String {
    words(name).map(singular).collect()
}

fn nouns(name: &str) -> Vec<String> {
    let all: Vec<_> = words(name).map(singular).collect();
    let kept: Vec<_> = all.iter().filter(|word| !LAYERS.contains(&word.as_str())).cloned().collect();
    if kept.is_empty() { all } else { kept }
}

fn singular(word: &str) -> String {
    let word = word.to_lowercase();
    let rules = [
        ("people", "person"),
        ("ies", "y"),
        ("sses", "ss"),
        ("tuses", "tus"),
        ("ches", "ch"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("s", ""),
    ];
    let changed = rules.iter().find_map(|(plural, single)| Some(format!("{}{single}", word.strip_suffix(plural)?)));
    changed.filter(|changed| !changed.is_empty()).unwrap_or(word)
}

/// `l` in `l_orderkey`.
pub fn short_prefix(column: &str) -> Option<&str> {
    let (prefix, rest) = column.split_once('_')?;
    ((1..=3).contains(&prefix.len()) && !rest.is_empty() && prefix.bytes().all(|byte| byte.is_ascii_lowercase()))
        .then_some(prefix)
}

/// Whether `prefix` starts as the table's name does, and has its other letters in order.
pub fn abbreviates(prefix: &str, table: &str) -> bool {
    let name = nouns(table).concat();
    let mut letters = name.chars();
    let mut wanted = prefix.chars();
    letters.next() == wanted.next() && wanted.all(|letter| letters.any(|own| own == letter))
}

const DATE_WORDS: [&str; 16] = [
    "at",
    "date",
    "time",
    "timestamp",
    "datetime",
    "ts",
    "dt",
    "day",
    "month",
    "week",
    "year",
    "hour",
    "minute",
    "on",
    "data",
    "datum",
];

pub fn looks_like_date(atom: &str) -> bool {
    let label = label(atom).to_ascii_lowercase();
    let is_word = |word: &str| {
        DATE_WORDS.contains(&word) || ["date", "timestamp", "time", "yr"].iter().any(|ending| word.ends_with(ending))
    };
    !words(&label).any(|word| ["id", "key"].contains(&word)) && words(&label).any(is_word)
}

/// How well a date column serves as the time of its row's event, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timing {
    Event,
    Plain,
    /// Something that happened to the row afterwards.
    Later,
    /// It lies far from the event, or is null for most rows.
    Unfit,
}

pub fn timing(atom: &str) -> Timing {
    const UNFIT: [&str; 23] = [
        "expected",
        "birth",
        "born",
        "expir",
        "valid_to",
        "validto",
        "valid_until",
        "delet",
        "remov",
        "death",
        "deceas",
        "cancel",
        "terminat",
        "deactiv",
        "archiv",
        "until",
        "enddate",
        "endtime",
        "exit",
        "nascimento",
        "naissance",
        "thru",
        "deadline",
    ];
    const UNFIT_WORDS: [&str; 10] = ["end", "ended", "ends", "stop", "dob", "to", "due", "fim", "final", "fin"];
    const LATER: [&str; 20] = [
        "updat", "modif", "chang", "ship", "deliver", "receipt", "commit", "clos", "complet", "last", "load", "sync",
        "insert", "extract", "ingest", "process", "dropoff", "return", "refund", "captur",
    ];
    const EVENT: [&str; 12] = [
        "creat",
        "order",
        "event",
        "occur",
        "placed",
        "transaction",
        "purchas",
        "start",
        "pickup",
        "block_",
        "sale",
        "service",
    ];
    let label = label(atom).to_ascii_lowercase();
    let has = |parts: &[&str]| parts.iter().any(|part| label.contains(part));
    match () {
        () if has(&UNFIT) || words(&label).any(|word| UNFIT_WORDS.contains(&word)) => Timing::Unfit,
        () if has(&LATER) => Timing::Later,
        () if has(&EVENT) || DATE_WORDS.contains(&label.as_str()) => Timing::Event,
        () => Timing::Plain,
    }
}
