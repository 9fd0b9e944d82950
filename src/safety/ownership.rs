//! Which places are shown to be a dev target's own. `scaffolds/macros/ownership.sql` is the guard's copy.

use serde::Serialize;

use crate::config::{Config, Place, is_literal, matches};
use crate::heuristics::is_production_name;
use crate::jinja::name::{Name, TARGET_DATABASE};
use crate::jinja::settings::Target;

/// All names are in lower case.
#[derive(Debug, Serialize)]
pub(crate) struct Ownership {
    /// `dev_owns`.
    claims: Vec<String>,
    /// Where the other targets build, as far as that is known.
    taken: Vec<Place>,
    /// Those of the production targets. Empty unless there is one, and each spells its own out.
    production_databases: Vec<String>,
    production_schemas: Vec<String>,
}

impl Ownership {
    pub(crate) fn new(config: &Config) -> Self {
        let literal =
            |name: &Name| Some(name.known().filter(|name| is_literal(name))?.to_lowercase());
        let mut taken = Vec::new();
        for ((_, written), target) in config.other_places().zip(config.others()) {
            let database = literal(&target.database);
            if let Some(schema) = literal(&target.schema)
                && (written.database.is_none() || database.is_some())
            {
                taken.push(Place { database, schema });
            }
        }
        let of_production = |part: fn(&Place) -> Option<&String>| {
            let production = config
                .other_places()
                .filter(|(name, _)| is_production_name(name));
            let names = production.map(|(_, place)| {
                Some(part(place).filter(|name| is_literal(name))?.to_lowercase())
            });
            names.collect::<Option<Vec<_>>>().unwrap_or_default()
        };
        let mut dev_databases = config
            .dev_targets
            .iter()
            .map(|name| config.targets.get(name)?.database.as_deref());
        let knows_dev_databases = dev_databases.all(|database| database.is_some_and(is_literal));
        Self {
            claims: config
                .dev_owns
                .iter()
                .map(|pattern| pattern.to_lowercase())
                .collect(),
            taken,
            production_databases: if knows_dev_databases {
                of_production(|place| place.database.as_ref())
            } else {
                Vec::new()
            },
            production_schemas: of_production(|place| Some(&place.schema)),
        }
    }

    pub(super) fn claims_everything(&self) -> bool {
        self.claims.iter().any(|pattern| pattern == "*")
    }

    /// Whether `dev_owns` lists the schema.
    pub(super) fn claims_schema(&self, dev: &Target, database: &Name, schema: &Name) -> bool {
        let place = format!("{}.{}", database.rendered(), schema.rendered()).to_lowercase();
        let dev_database = dev.database.rendered().to_lowercase();
        self.claims
            .iter()
            .any(|pattern| matches(&pattern.replace(TARGET_DATABASE, &dev_database), &place))
    }

    /// Whether `dev_owns` lists the file or folder.
    pub(super) fn claims_path(&self, path: &str) -> bool {
        self.claims
            .iter()
            .any(|pattern| pattern.contains('/') && matches(pattern, &path.to_lowercase()))
    }

    /// Whether the profile shows that the schema is dev's. With dev in `shop.alice` and production in
    /// `shop.analytics`, that goes for `shop.alice`, `shop.alice_marts` and `other.alice`, but not for `shop.marts`.
    pub(super) fn shows_schema(&self, dev: &Target, database: &Name, schema: &Name) -> bool {
        let [database, schema, own_database, own_schema] =
            [database, schema, &dev.database, &dev.schema]
                .map(|name| name.rendered().to_lowercase());
        if self.is_taken(&database, &schema) || self.is_taken(&own_database, &own_schema) {
            return false;
        }
        let differs = |own: &String, production: &[String]| {
            !production.is_empty() && !production.contains(own)
        };
        let is_derived = has_word(&schema, &own_schema);
        if database == own_database {
            is_derived || differs(&own_database, &self.production_databases)
        } else {
            is_derived && differs(&own_schema, &self.production_schemas)
        }
    }

    /// `exports/dev/orders.parquet` is the target dev's.
    pub(super) fn shows_path(&self, dev: &Target, path: &str) -> bool {
        [&dev.name, dev.schema.rendered()]
            .iter()
            .any(|own| has_word(&path.to_lowercase(), &own.to_lowercase()))
    }

    /// Whether another target builds in dev's schema, or in one that starts like it.
    pub(super) fn has_place_below(&self, dev: &Target) -> bool {
        self.taken.iter().any(|place| {
            place
                .schema
                .starts_with(&dev.schema.rendered().to_lowercase())
        })
    }

    fn is_taken(&self, database: &str, schema: &str) -> bool {
        self.taken.iter().any(|place| {
            place.schema == schema && place.database.as_ref().is_none_or(|own| own == database)
        })
    }
}

/// `dev_marts` has the word `dev`, and `devices` does not.
pub(super) fn has_word(text: &str, word: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric();
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}

/// `database.schema`, as `dev_owns` takes it: `{{ target.database }}.*__marts` where parts are unknown.
pub(super) fn shown_place(dev: &Target, database: &Name, schema: &Name) -> String {
    let database = if database.known().is_none() && database.is_same_as(&dev.database) {
        TARGET_DATABASE.to_owned()
    } else {
        database.pattern()
    };
    format!("{database}.{}", schema.pattern())
}
