//! JSON Schemas for the files that other programs read and write (docs/twins.md), generated from the serialised types.

use anyhow::Result;
use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use schemars::{JsonSchema, Schema};
use sealgrade_model::listing::Declared;
use sealgrade_verifier::release::{Board, Index, ScanTwin, Twin};

use super::changes::Changes;
use super::{Sink, Site};

pub(super) fn write(_: &Site, sink: Sink) -> Result<()> {
    // Drop formats such as `uint32`. They are not in the JSON Schema standard, and strict validators reject them.
    let read = SchemaSettings::draft2020_12().with_transform(RestrictFormats::default());
    // A nullable member is always written, so the schemas of output files mark it as required.
    let written = read.clone().for_serialize();
    let schemas = [
        ("twin", titled::<Twin>("A sealgrade card's JSON twin", &written)),
        ("index", titled::<Index>("A sealgrade release's index", &written)),
        ("scan", titled::<ScanTwin>("A sealgrade scan's JSON twin", &written)),
        ("board", titled::<Board>("A sealgrade release's board", &written)),
        ("changes", titled::<Changes>("A sealgrade release's changed letters", &written)),
        ("listing", titled::<Declared>("A sealgrade listing", &read)),
    ];
    schemas.iter().try_for_each(|(name, schema)| {
        sink(&format!("schemas/{name}.json"), (serde_json::to_string_pretty(schema)? + "\n").as_bytes())
    })
}

fn titled<T: JsonSchema>(title: &str, settings: &SchemaSettings) -> Schema {
    let mut schema = settings.clone().into_generator().into_root_schema_for::<T>();
    schema.insert("title".into(), title.into());
    schema
}
