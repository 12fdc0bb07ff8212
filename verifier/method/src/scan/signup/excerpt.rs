//! Cuts a page's text to the size that the judge's budget pays for. Sentences on the question's topic are kept first,
//! and the excerpt says whether it has them all, since otherwise the judge's silence about a rule shows nothing.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use sealgrade_model::reading::scan::flow::Flow;

/// Stands for the sentences that were left out, so that two distant ones do not read as neighbours.
const GAP: &str = "\n[...]\n";
/// How many sentences before a list's item its opening words, such as "You may not:", may be.
const MAX_LIST: usize = 20;
/// A reading holds about 8 KB of a page, so a text of this size may already have been cut, by the same topics.
const MAYBE_CUT: usize = 6500;
/// Such a text lost nothing on the topic if it still had room for this much on other things.
const MIN_OFF_TOPIC: usize = 500;

// Copies of the readers' lists, on which the method must not depend. A test keeps them the same.
static ON_AUTOMATION: LazyLock<Vec<String>> =
    LazyLock::new(|| phrases(include_str!("../../../words/on-automation.json")));
static ON_CREDENTIALS: LazyLock<Vec<String>> =
    LazyLock::new(|| phrases(include_str!("../../../words/on-credentials.json")));

#[derive(Clone, Copy)]
pub(super) enum Topic {
    Automation,
    Credentials,
}

pub(super) struct Excerpt {
    pub text: String,
    pub coverage: Coverage,
}

/// How much of the page an excerpt holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coverage {
    Whole,
    /// Every sentence on the topic, but not all the others.
    AllOnTopic,
    PartOfTopic,
    /// It is cut, and the topic's words are not known in the page's language.
    UnknownLanguage,
}

/// The order in which sentences are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Needed,
    Neighbour,
    Other,
}

/// At most `room` bytes of the page's text, as [`size`] measures them.
pub(super) fn of(page: &Flow, topic: Topic, room: usize) -> Excerpt {
    let text = page.text.as_str();
    let fits = size(text) <= room;
    if fits && text.len() < MAYBE_CUT && !page.is_partial {
        return Excerpt { text: text.to_owned(), coverage: Coverage::Whole };
    }
    let lines = text.split_inclusive(['\n', '。']);
    let sentences: Vec<_> =
        lines.flat_map(|line| line.split_inclusive(". ")).filter(|it| !it.trim().is_empty()).collect();
    let ranks = ranks(&sentences, topic);
    let kept = if fits { vec![true; sentences.len()] } else { fitting(&sentences, &ranks, room) };

    let off_topic = sentences.iter().zip(&ranks).filter(|(_, rank)| **rank != Rank::Needed);
    let came_whole = text.len() < MAYBE_CUT || off_topic.map(|(it, _)| it.len()).sum::<usize>() >= MIN_OFF_TOPIC;
    let coverage = if page.is_partial {
        Coverage::PartOfTopic
    } else if page.has_unknown_words {
        Coverage::UnknownLanguage
    } else if came_whole && ranks.iter().zip(&kept).all(|(rank, is_kept)| *is_kept || *rank != Rank::Needed) {
        Coverage::AllOnTopic
    } else {
        Coverage::PartOfTopic
    };
    Excerpt { text: joined(&sentences, &kept), coverage }
}

/// A text's size inside a JSON string.
pub(super) fn size(text: &str) -> usize {
    serde_json::Value::from(text).to_string().len() - "\"\"".len()
}

fn ranks(sentences: &[&str], topic: Topic) -> Vec<Rank> {
    let phrases = match topic {
        Topic::Automation => &ON_AUTOMATION,
        Topic::Credentials => &ON_CREDENTIALS,
    };
    let mut ranks = vec![Rank::Other; sentences.len()];
    for (at, sentence) in sentences.iter().enumerate() {
        let spaced = format!(" {} ", words(sentence).collect::<Vec<_>>().join(" "));
        if phrases.iter().any(|phrase| spaced.contains(phrase)) {
            for rank in ranks.iter_mut().take(at + 2).skip(at.saturating_sub(1)) {
                *rank = Rank::Neighbour.min(*rank);
            }
            let opening =
                (at.saturating_sub(MAX_LIST)..at).rfind(|&before| sentences[before].trim_end().ends_with(':'));
            opening.into_iter().chain([at]).for_each(|needed| ranks[needed] = Rank::Needed);
        }
    }
    ranks
}

/// Which sentences to keep. Each is charged for a gap after it, since its neighbour may not fit.
fn fitting(sentences: &[&str], ranks: &[Rank], mut room: usize) -> Vec<bool> {
    let mut order: Vec<_> = (0..sentences.len()).collect();
    order.sort_by_key(|&at| ranks[at]);
    let mut kept = vec![false; sentences.len()];
    for at in order {
        match room.checked_sub(size(sentences[at]) + size(GAP)) {
            Some(left) => (room, kept[at]) = (left, true),
            None if ranks[at] == Rank::Other => break,
            None => {}
        }
    }
    kept
}

fn joined(sentences: &[&str], kept: &[bool]) -> String {
    let mut text = String::new();
    for (at, sentence) in sentences.iter().enumerate().filter(|(at, _)| kept[*at]) {
        text.push_str(sentence);
        if kept.get(at + 1) == Some(&false) {
            text.push_str(GAP);
        }
    }
    text
}

/// The phrases of every language in a list. A space at either end of one stands for the edge of a word.
fn phrases(list: &str) -> Vec<String> {
    let by_language: BTreeMap<String, Vec<String>> = serde_json::from_str(list).unwrap_or_default();
    by_language.into_values().flatten().collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    const OTHER: &str = "You agree to pay the \"fees\" that are due. ";
    const RULE: &str = "You may not open an account by automated means. ";
    const GERMAN: &str = "Der Kunde zahlt die fälligen Gebühren binnen zehn Tagen. ";

    #[test]
    fn an_excerpt_fits_and_says_how_much_it_holds() {
        let cases = [
            (GERMAN.repeat(10), 1000, Coverage::Whole),
            (OTHER.repeat(100) + RULE, 1000, Coverage::AllOnTopic),
            (OTHER.repeat(180) + RULE, 9000, Coverage::AllOnTopic),
            (RULE.repeat(30), 1000, Coverage::PartOfTopic),
            (RULE.repeat(160), 9000, Coverage::PartOfTopic),
            (RULE.replace(". ", ", ").repeat(30), 1000, Coverage::PartOfTopic),
            (GERMAN.repeat(50), 1000, Coverage::UnknownLanguage),
            ("利用者は料金を支払う。".repeat(50), 1000, Coverage::UnknownLanguage),
        ];
        for (number, (text, room, coverage)) in cases.into_iter().enumerate() {
            let page = Flow { has_unknown_words: !text.starts_with("You"), text, ..Flow::default() };
            let excerpt = of(&page, Topic::Automation, room);
            assert_eq!(excerpt.coverage, coverage, "{number}");
            assert!(size(&excerpt.text) <= room, "{number}");
        }
    }

    #[test]
    fn an_item_keeps_the_words_that_open_its_list_and_its_neighbours() {
        let items = "resell the service;\n".repeat(8);
        let text = format!("{0}\nYou may not:\n{items}run bots;\nunless we agree.\n{0}", OTHER.repeat(50));
        let kept = of(&Flow { text, ..Flow::default() }, Topic::Automation, 130).text;
        assert_eq!(kept, format!("You may not:\n{GAP}resell the service;\nrun bots;\nunless we agree.\n{GAP}"));
    }

    #[test]
    fn a_page_that_was_not_read_to_its_end_may_say_more() {
        let page = Flow { is_partial: true, text: OTHER.into(), ..Flow::default() };
        assert_eq!(of(&page, Topic::Automation, 1000).coverage, Coverage::PartOfTopic);
    }
}
