//! What a person does with advice: adding to a document, serving a sample response, and editing a listing.

use serde_json::Value;

use super::Reply;

/// Adds members to a JSON document, at any depth, or lines to a text.
pub fn merge(document: &mut Value, more: Value) {
    match (document, more) {
        (Value::Object(members), Value::Object(more)) => {
            more.into_iter().for_each(|(name, value)| merge(members.entry(name).or_insert(Value::Null), value));
        }
        (Value::String(text), Value::String(more)) if more.ends_with('\n') => *text += &more,
        (document, more) => *document = more,
    }
}

/// A response that is written out as HTTP.
pub fn parse_response(text: &str) -> Reply {
    let (head, body) = text.split_once("\n\n").expect("a blank line ends the head");
    let status = head.split(' ').nth(1).unwrap().parse().unwrap();
    let headers = || head.lines().skip(1).map(|line| line.split_once(": ").unwrap());
    let (own, others): (Vec<_>, Vec<_>) = headers().partition(|(name, _)| *name == "Content-Type");
    let reply = own.first().map_or(Reply::empty(status), |(_, media_type)| Reply::bytes(status, media_type, body));
    others.into_iter().fold(reply, |reply, (name, value)| reply.header(name, value))
}

/// Removes and adds TOML, in the interface with this id or else in the listing itself. All that is to go must be there, and
/// no field that is added may be.
pub fn edit_listing(listing: &str, interface: Option<&str>, remove: &str, add: &str) -> String {
    let [mut listing, remove, add] = [listing, remove, add].map(|text| text.parse::<toml::Table>().expect(text));
    let table = match interface {
        None => &mut listing,
        Some(id) => {
            let mut all = listing["interfaces"].as_array_mut().unwrap().iter_mut();
            all.find(|one| one.get("id").unwrap_or(&one["kind"]).as_str() == Some(id)).unwrap().as_table_mut().unwrap()
        }
    };
    let is_tables = |value: &toml::Value| value.get(0).is_some_and(toml::Value::is_table);
    for (name, value) in remove {
        let found = table.remove(&name).unwrap_or_else(|| panic!("there is no {name} to remove"));
        if !is_tables(&value) {
            assert_eq!(found, value);
            continue;
        }
        let (found, gone) = (found.as_array().unwrap(), value.as_array().unwrap());
        assert!(gone.iter().all(|one| found.contains(one)), "{gone:?} is not in {found:?}");
        let left: Vec<_> = found.iter().filter(|one| !gone.contains(one)).cloned().collect();
        table.extend((!left.is_empty()).then(|| (name, left.into())));
    }
    for (name, value) in add {
        match table.get_mut(&name) {
            Some(toml::Value::Array(tables)) if is_tables(&value) => tables.extend(value.as_array().unwrap().clone()),
            Some(_) => panic!("{name} is there already"),
            None => drop(table.insert(name, value)),
        }
    }
    listing.to_string()
}
