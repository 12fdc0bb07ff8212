//! Where a file stops being what it set out to be.

use quick_xml::events::Event;
use sealgrade_model::reading::scan::file::Place;
use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::Parser;

/// `None` if the text is JSON.
pub(super) fn fault_in_json(text: &str) -> Option<Place> {
    let error = serde_json::from_str::<IgnoredAny>(text.trim_start_matches('\u{feff}')).err()?;
    Some(place(error.line(), error.column()))
}

/// `None` if the text is YAML.
pub(super) fn fault_in_yaml(text: &str) -> Option<Place> {
    let error = Parser::new_from_str(text).find_map(Result::err)?;
    Some(place(error.marker().line(), error.marker().col() + 1))
}

/// `None` if the text is XML as far as it goes.
pub(super) fn fault_in_xml(text: &str) -> Option<Place> {
    let mut reader = quick_xml::Reader::from_str(text);
    while reader.read_event().is_ok_and(|event| event != Event::Eof) {}
    let before = text.get(..usize::try_from(reader.error_position()).ok().filter(|at| *at > 0)?)?;
    Some(place(before.matches('\n').count() + 1, before.rsplit('\n').next()?.chars().count() + 1))
}

fn place(line: usize, column: usize) -> Place {
    let [line, column] = [line, column].map(|number| u32::try_from(number).unwrap_or(u32::MAX));
    Place { column, line }
}
