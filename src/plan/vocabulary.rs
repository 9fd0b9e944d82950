//! What the names of tables and columns suggest. This steers which plan is chosen, never whether
//! joins survive it.

const EVENTS: &str = "order event transaction txn session visit encounter trip ride payment invoice sale purchase booking \
    reservation shipment delivery ticket message click impression pageview view log call claim transfer trade swap bill charge \
    receipt request activity interaction appointment admission checkout play stream reading measurement observation fact fct";
const DETAILS: &str = "item line lineitem detail position entry";
const ENTITIES: &str = "customer user account client patient member person people employee student product part supplier \
    vendor merchant seller store shop location site address organization organisation org company provider payer team \
    department school campaign promotion coupon plan brand catalog warehouse device driver agency station route zone city \
    calendar date concept vocabulary tenant workspace dim dimension lookup mapping reference code config setting token";
/// These have few values, also as `status_id`.
const CLASSES: &str = "status type kind category country nation region currency language locale gender priority tier";
/// These have few values as they stand, but `device_id` has many.
const LABELS: &str =
    "state channel platform segment method mode source medium device level year quarter month week weekday";

/// These say nothing about what a table holds.
const FILLERS: &str = "raw v src stg tbl table data master snapshot history current latest info seed";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noun {
    Event,
    /// The lines of some event.
    Detail,
    /// Something that events refer to.
    Entity,
}

/// The last word that we know decides: `customer_orders` are orders, `order_items` are items.
/// But `customer_reviews` are not customers.
pub fn noun(table: &str) -> Option<Noun> {
    let lists = [(EVENTS, Noun::Event), (DETAILS, Noun::Detail), (ENTITIES, Noun::Entity), (CLASSES, Noun::Entity)];
    let words = words(table);
    let mut from_last = words.iter().rev().filter(|word| !has(FILLERS, word)).enumerate();
    let (place, noun) =
        from_last.find_map(|(place, word)| Some((place, lists.iter().find(|(list, _)| has(list, word))?.1)))?;
    (place == 0 || noun != Noun::Entity).then_some(noun)
}

pub fn has_few_values(column: &str) -> bool {
    let words = words(column);
    match words.iter().map(String::as_str).collect::<Vec<_>>().as_slice() {
        [.., word, "id" | "key" | "fk"] => has(CLASSES, word),
        [.., word, "code" | "cd" | "name" | "iso"] | [.., word] => {
            has(LABELS, word) || has(CLASSES, word.strip_suffix("key").unwrap_or(word))
        }
        [] => false,
    }
}

fn has(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|known| match word.strip_prefix(known) {
        Some(ending) => matches!(ending, "" | "s" | "es"),
        None => known.strip_suffix('y').is_some_and(|stem| word.strip_suffix("ies") == Some(stem)),
    })
}

/// The lower-case words of a name in `snake_case` or `camelCase`.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}
