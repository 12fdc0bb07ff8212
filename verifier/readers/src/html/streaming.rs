//! Streamed pages. React sends a slow part of a page last, in a hidden element such as `S:1`, and a script moves it to the
//! `template` `B:1` or `P:1`. That part is in the HTML, so the move is made here.

use std::collections::HashMap;

use super::tree::{Id, Kind, Tree};

pub(super) fn move_into_place(tree: &mut Tree) {
    let (mut places, mut parts) = (HashMap::new(), Vec::new());
    for id in 0..tree.nodes.len() as Id {
        let Some((prefix, number)) = tree.attribute(id, "id").and_then(|name| name.rsplit_once(':')) else { continue };
        if let Some(prefix) = prefix.strip_suffix(['B', 'P']).filter(|_| &*tree.node(id).name.local == "template") {
            places.insert((prefix.to_owned(), number.to_owned()), id);
        } else if let Some(prefix) = prefix.strip_suffix('S') {
            parts.push(((prefix.to_owned(), number.to_owned()), id));
        }
    }
    for (name, part) in parts {
        let Some(place) = places.remove(&name) else { continue };
        drop_the_fallback(tree, place);
        if let Some(parent) = tree.node(place).parent.filter(|parent| *parent != part) {
            tree.clear_attributes(part);
            tree.insert(part, parent, Some(place));
        }
    }
}

/// Removes what is shown while the part loads. It follows the template, up to the comment that closes their boundary.
fn drop_the_fallback(tree: &mut Tree, place: Id) {
    let mut open =
        tree.node(place).previous.map_or(0, |before| i32::from(matches!(tree.node(before).kind, Kind::Opens)));
    while let Some(next) = tree.node(place).next.filter(|_| open > 0) {
        open += match tree.node(next).kind {
            Kind::Opens => 1,
            Kind::Closes => -1,
            _ => 0,
        };
        tree.detach(next);
    }
}
