//! Recognizes sitemaps and feeds by their root element alone, so one that was truncated at the limit still counts.

use std::io::Read;

use flate2::read::GzDecoder;
use quick_xml::events::Event;
use sealgrade_log::text::clip;
use sealgrade_model::edition::Edition;
use sealgrade_model::reading::scan::file::Xml;

pub(super) const GZIP: &[u8] = &[0x1f, 0x8b];
/// The root element must begin within this many bytes.
const MAX_START: usize = 64 << 10;

pub(super) fn read(text: &str) -> Option<Xml> {
    let start = clip(text, MAX_START);
    let mut reader = quick_xml::Reader::from_str(start);
    let root = loop {
        match reader.read_event().ok()? {
            Event::Start(element) | Event::Empty(element) => break element,
            Event::Eof => return None,
            _ => {}
        }
    };
    match root.local_name().as_ref().to_ascii_lowercase().as_str() {
        "urlset" | "sitemapindex" => Some(Xml::Sitemap),
        "rss" | "feed" => Some(Xml::Feed),
        "rdf" => start.contains("purl.org/rss/").then_some(Xml::Feed),
        _ => None,
    }
}

/// A `sitemap.xml.gz`, of which only the start is unpacked.
pub(super) fn read_packed(edition: Edition, body: &[u8]) -> Option<Xml> {
    let mut start = Vec::new();
    GzDecoder::new(body).take(MAX_START as u64).read_to_end(&mut start).ok()?;
    read(&crate::text::decode(edition, &start, None)?)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    #[test]
    fn the_root_element_tells_packed_or_not() {
        let cases = [
            ("<?xml version=\"1.0\"?><?xml-stylesheet href=\"a\"?>\n<!-- x --><urlset><url><lo", Some(Xml::Sitemap)),
            ("\n<sm:sitemapindex xmlns:sm=\"x\"/>", Some(Xml::Sitemap)),
            ("<rss version=\"2.0\">", Some(Xml::Feed)),
            ("<feed xmlns=\"http://www.w3.org/2005/Atom\">", Some(Xml::Feed)),
            ("<rdf:RDF xmlns=\"http://purl.org/rss/1.0/\">", Some(Xml::Feed)),
            ("<rdf:RDF>", None),
            ("<Error><Key><urlset/></Key></Error>", None),
            ("<!-- <urlset> ", None),
        ];
        for (text, kind) in cases {
            let mut packed = Vec::new();
            GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut packed).unwrap();
            assert_eq!((read(text), read_packed(Edition::CURRENT, &packed)), (kind, kind), "{text}");
        }
    }
}
