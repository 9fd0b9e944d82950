//! The ways to a source table: `source()`, the project's own macro of that name, and a relation
//! that is put together from the table's names.

use minijinja::Value;

use super::relation::{RelationValue, SAMPLE};
use super::{Origin, Relations, Render};
use crate::expand::interpreter::{Args, Frame, Host, Outcome};
use crate::expand::macros::MacroId;
use crate::expand::{OPAQUE, Read, RelationName, placeholder, sql};
use crate::jinja::calls::{SWITCH, Usage};
use crate::jinja::name::{Name, has_unset_variable};
use crate::project::{Relation, TableId};

impl Render<'_> {
    pub(super) fn source(&mut self, args: &Args) -> Outcome<Value> {
        let expander = self.host.expander;
        let (source, name) = (args.value(0, "source_name"), args.value(1, "table_name"));
        let (source, name) = (self.text(&source)?, self.text(&name)?);
        let is_open = |text: &str| text.contains(OPAQUE) || has_unset_variable(text);
        self.host.findings.has_open_source |= is_open(&source) || is_open(&name);
        let Some(table) = expander.project.table(&source, &name) else {
            let name = RelationName {
                database: expander.target.database.clone(),
                schema: source.into(),
                identifier: name.into(),
            };
            return self.relation(None, name);
        };
        let read = self.read(table);
        let (mut known, mut name) = (
            Some(Relation::Table(table)),
            expander.table_name(table).clone(),
        );
        if let (Relations::Switched(switching), Some(read)) = (self.host.subject.relations, &read) {
            if switching.every_call || (read.switchable && read.usage == Usage::Rows) {
                name.database = switching.database.clone();
                name.schema = SAMPLE.into();
                if !switching.keeps_identifier {
                    name.identifier = format!("{SAMPLE}_{}", usize::from(table)).into();
                }
            } else if read.switchable {
                // The real table, which is not what the other calls read.
                known = None;
            }
        }
        self.note_read(read);
        self.relation(known, name)
    }

    /// Calls the project's own `source` macro. However that spells the table, as with
    /// `raw.{{ table_name }}`, it is still the table that was asked for.
    pub(super) fn own_source(&mut self, id: MacroId, args: Args) -> Outcome<Value> {
        let (handed_out, asked) = (self.host.relations.len(), args.clone());
        let given = self.call_macro(id, args)?;
        if self.host.is_exact() || matches!(self.host.subject.relations, Relations::Spelled(_)) {
            return Ok(given);
        }
        if self.host.relations.len() == handed_out {
            self.source(&asked)?;
        }
        let Some(found) = self.host.relations.get(handed_out).cloned() else {
            return Ok(given);
        };
        let Some(table) = found.known else {
            return Ok(given);
        };
        if let Some(relation) = given.downcast_object_ref::<RelationValue>() {
            return match relation.known {
                Some(_) => Ok(given),
                None => self.relation(Some(table), relation.name.clone()),
            };
        }
        let Some(text) = given.as_str() else {
            return Ok(given);
        };
        if sql::is_name(text)
            && !sql::lexemes(text).any(|span| crate::expand::relation(&text[span]).is_some())
        {
            return Ok(placeholder(table).into());
        }
        let identifier = found.name.identifier.to_lowercase();
        let replacement =
            |_: &str, last: &str| (last == identifier.rendered()).then(|| placeholder(table));
        Ok(sql::replace_qualified(text, replacement).into())
    }

    /// A relation that is put together from its parts, which are often those of a known one.
    pub(super) fn relation_from_parts(&mut self, args: &Args) -> Outcome<Value> {
        let part = |position, name| match args.value(position, name) {
            missing if missing.is_none() => Ok(Name::default()),
            value => self.text(&value).map(Name::from),
        };
        let name = RelationName {
            database: part(0, "database")?,
            schema: part(1, "schema")?,
            identifier: part(2, "identifier")?,
        };
        self.spend(self.host.relations.len())?;
        let handed_out = self.host.relations.iter().rfind(|other| match other.known {
            Some(Relation::Table(_)) => name.may_mean(&other.name),
            // The naming macros have not been run, so a node's schema says little.
            _ => {
                name.identifier.is_same_as(&other.name.identifier)
                    && name.schema.known() != Some(SAMPLE)
            }
        });
        let known = match (handed_out, self.host.subject.relations) {
            (Some(relation), _) => relation.known,
            (None, Relations::Placeholders) => self.table_by_name(&name),
            (None, _) => None,
        };
        if let Some(Relation::Table(table)) = known {
            self.host.findings.taken_apart.insert(table);
        }
        self.relation(known, name)
    }

    /// The declared table of this name, which no switch can reach here.
    fn table_by_name(&mut self, name: &RelationName) -> Option<Relation> {
        let table = self.host.expander.table_named(name)?;
        let read = self.read(table).map(|read| Read {
            switchable: false,
            usage: Usage::Name,
            ..read
        });
        self.note_read(read);
        Some(Relation::Table(table))
    }

    fn note_read(&mut self, read: Option<Read>) {
        if read.as_ref() != self.host.findings.reads.last() {
            self.host.findings.reads.extend(read);
        }
    }

    /// The frames outside the project's own `source` macro.
    pub(super) fn frames_outside_override(&self) -> &[Frame<'_, Origin>] {
        let library = &self.host.expander.library;
        let is_override = |frame: &Frame<Origin>| matches!(frame.origin, Origin::Macro(id) if library.name(id) == "source");
        &self.frames[..self
            .frames
            .iter()
            .position(is_override)
            .unwrap_or(self.frames.len())]
    }

    /// The read that the current call makes. One through the project's own `source` macro counts
    /// where that was called.
    fn read(&self, table: TableId) -> Option<Read> {
        let library = &self.host.expander.library;
        let frames = self.frames_outside_override();
        let caller = frames.last()?;
        let is_writable = match caller.origin {
            Origin::Node => self.host.subject.switchable,
            Origin::Macro(id) => library.file(id).file.writable.is_some(),
            Origin::Value(_) => false,
        };
        // A call through `builtins` or another name is not one that the switch rewrites.
        let text = caller.template.text();
        let callee = text.get(caller.at..)?.split('(').next()?.trim_end();
        let is_plain = callee == "source" || callee.ends_with(SWITCH);
        let usage = Usage::of(text, caller.at..caller.call_end);
        let location = frames
            .iter()
            .rev()
            .find_map(|frame| self.host.location(frame))?;
        Some(Read {
            table,
            location,
            switchable: is_writable && is_plain,
            usage,
        })
    }
}
