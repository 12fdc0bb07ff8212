//! Reads a robots.txt by RFC 9309, for one question: which AI agents may read `/`. An agent obeys all the groups that
//! name it, or else those for `*`. Of their rules the longest match decides, and `Allow` wins a tie.

use sealgrade_log::text::clip;
use sealgrade_model::reading::scan::robots::{AGENTS, Robots};

/// The minimum that section 2.5 requires a crawler to read.
const MAX_FILE: usize = 500 << 10;
const MAX_SITEMAPS: usize = 5;
const MAX_SITEMAP_URL: usize = 512;

/// A rule that matches `/`. The rule that sorts highest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    length: usize,
    allows: bool,
}

/// The parser's state for one product token.
#[derive(Clone, Copy, Default)]
struct AgentGroup {
    is_named: bool,
    is_in_group: bool,
    rule: Option<Rule>,
}

/// `None` if the text has no robots.txt directive.
pub(super) fn read(text: &str) -> Option<Robots> {
    let mut addressees = [AgentGroup::default(); AGENTS.len() + 1];
    let (mut robots, mut is_robots, mut group_has_rules) = (Robots::default(), false, false);
    for (key, value) in records(text) {
        let is = |name: &str| key.eq_ignore_ascii_case(name);
        if is("user-agent") {
            let (named, starts_group) = (product_token(value), std::mem::take(&mut group_has_rules));
            for (addressee, token) in addressees.iter_mut().zip(AGENTS.iter().map(|agent| agent.0).chain(["*"])) {
                addressee.is_in_group = token.eq_ignore_ascii_case(named) || (addressee.is_in_group && !starts_group);
                addressee.is_named |= addressee.is_in_group;
            }
        } else if is("allow") || is("disallow") {
            group_has_rules = true;
            let rule = matches_root(value).then(|| Rule { length: value.len(), allows: is("allow") });
            addressees.iter_mut().filter(|one| one.is_in_group).for_each(|one| one.rule = one.rule.max(rule));
        } else if is("sitemap") {
            let is_kept = (1..=MAX_SITEMAP_URL).contains(&value.len()) && !value.contains(char::is_control);
            if is_kept && robots.sitemaps.len() < MAX_SITEMAPS && !robots.sitemaps.iter().any(|known| known == value) {
                robots.sitemaps.push(value.to_owned());
            }
        } else {
            continue;
        }
        is_robots = true;
    }
    let [named @ .., anyone] = addressees;
    let is_barred = |one: AgentGroup| one.rule.is_some_and(|rule| !rule.allows);
    let barred = AGENTS.iter().zip(named).filter(|(_, own)| is_barred(if own.is_named { *own } else { anyone }));
    robots.barred = barred.map(|((token, _), _)| (*token).to_owned()).collect();
    robots.blanket_ban = is_barred(anyone);
    is_robots.then_some(robots)
}

fn records(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut kept = clip(text, MAX_FILE);
    if kept.len() < text.len() {
        // Drop the last, partial line: truncated, `Disallow: /private` could bar the whole site.
        kept = kept.rsplit_once(['\r', '\n']).map_or("", |(whole_lines, _)| whole_lines);
    }
    kept.trim_start_matches('\u{feff}').split(['\r', '\n']).filter_map(|line| {
        let (key, value) = line.split('#').next()?.split_once(':')?;
        Some((key.trim(), value.trim()))
    })
}

/// The product token in a `User-agent` value: `GPTBot/1.2` gives `GPTBot`, and `*bot` gives an empty string.
fn product_token(value: &str) -> &str {
    if value.split_whitespace().next() == Some("*") {
        return "*";
    }
    value.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_').next().unwrap_or_default()
}

/// Whether a pattern matches the path `/`. No decoding is needed: `%2F` is not a slash, and `%2A` is not a wildcard.
fn matches_root(pattern: &str) -> bool {
    let pattern = pattern.strip_suffix('$').unwrap_or(pattern);
    !pattern.is_empty() && matches!(pattern.trim_matches('*'), "" | "/")
}

#[cfg(test)]
mod tests {
    use sealgrade_model::reading::scan::robots::Purpose;

    use super::*;

    fn bars_gptbot(text: &str) -> bool {
        read(text).unwrap().admission(&[Purpose::Training]).barred.contains(&"GPTBot")
    }

    #[test]
    fn s14_every_user_agent_line_of_a_group_gets_its_rules() {
        let text = "User-agent: GPTBot\n\n# and\nUser-agent: ClaudeBot\nUser-agent: CCBot\nDisallow: /\n\n\
                    User-agent: *\nDisallow: /admin";
        let robots = read(text).unwrap();
        assert_eq!(
            (robots.barred, robots.blanket_ban),
            (["GPTBot", "ClaudeBot", "CCBot"].map(String::from).into(), false)
        );
    }

    #[test]
    fn an_agent_obeys_all_its_own_groups_or_else_those_for_anyone() {
        let cases = [
            ("User-agent: *\nDisallow: /", true),
            ("User-agent: *\nDisallow: /\nUser-agent: GPTBot\nDisallow: /cart", false),
            ("User-agent: *\nDisallow: /\nUser-agent: GPTBot\nDisallow:", false),
            ("User-agent: *\nDisallow: /\nUser-agent: GPTBot", false),
            ("User-agent: GPTBot\nDisallow: /a\nUser-agent: x\nAllow: /\nUser-agent: gptbot\nDisallow: /", true),
            ("User-agent: GPTBot\nDisallow: /\nUser-agent: GPTBot\nAllow: /", false),
            ("User-agent: GPTBot\nDisallow:\nUser-agent: other\nDisallow: /", false),
            ("User-agent: GPTBot\nSitemap: /s.xml\nCrawl-delay: 5\nUser-agent: other\nDisallow: /", true),
            ("Disallow: /\nUser-agent: GPTBot\nDisallow: /a", false),
            ("User-agent: GPTBot/1.2 (+https://openai.com/gptbot)\nDisallow: /", true),
            ("User-agent: GPT\nUser-agent: GPTBot-Image\nUser-agent: *bot\nUser-agent:\nDisallow: /", false),
            ("\u{feff}USER-AGENT\t: gptbot # ours\r\tdisallow : / # all\r", true),
            ("User-agent: GPTBot\r\n#Disallow: /\r\n", false),
        ];
        for (text, want) in cases {
            assert_eq!(bars_gptbot(text), want, "{text:?}");
        }
    }

    #[test]
    fn the_longest_match_decides_and_allow_wins_a_tie() {
        let cases = [
            ("Disallow: /\nAllow: /", false),
            ("Allow: /\nDisallow: /", false),
            ("Disallow: /\nAllow: /$", false),
            ("Allow: /\nDisallow: /*", true),
            ("Allow: /\nDisallow: /$", true),
            ("Disallow: /\nAllow: /docs", true),
            ("Disallow: /\nAllow:", true),
            ("Disallow: *", true),
            ("Disallow: */$", true),
            ("Disallow: /**$", true),
            ("Disallow: /*/\nDisallow: //\nDisallow: /*?\nDisallow: /*.pdf$\nDisallow: /$a\nDisallow: $", false),
            ("Disallow: %2F\nDisallow: /%2A\nDisallow: /%24", false),
        ];
        for (rules, want) in cases {
            assert_eq!(bars_gptbot(&format!("User-agent: *\n{rules}")), want, "{rules:?}");
        }
    }

    #[test]
    fn only_whole_lines_of_the_first_500_kib_count() {
        let ending_at = |length: usize, rule: &str| format!("User-agent: *\n{}\n{rule}", "#".repeat(length - 26));
        assert!(bars_gptbot(&ending_at(MAX_FILE, "Disallow: /")));
        assert!(!bars_gptbot(&ending_at(MAX_FILE, "Disallow: /private\nDisallow: /\n")));
    }

    #[test]
    fn sitemaps_stand_outside_groups_and_other_text_is_no_robots_txt() {
        let robots =
            read("sitemap: https://a.example/s.xml # main\nSitemap:/b.xml\nSitemap: /b.xml\nSitemap:").unwrap();
        assert_eq!(robots.sitemaps, ["https://a.example/s.xml", "/b.xml"]);
        assert_eq!(read("# Acme\n\nDocs: https://acme.example/docs"), None);
    }
}
