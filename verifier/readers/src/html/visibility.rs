//! Whether a reader sees an element, as far as the page itself tells. No stylesheet is fetched.

use std::collections::{HashMap, HashSet};

use super::Element;
use crate::words::holds_any;

/// Classes that the usual CSS frameworks hide.
const HIDING_CLASSES: &[&str] = word_list!("markup/hiding-classes");
/// Classes that keep an element from the eye, but not from a screen reader.
const OFF_SCREEN_CLASSES: &[&str] = word_list!("markup/off-screen-classes");
/// How far to the side, in any unit, an element must be moved to have left the screen.
const FAR_OFF: f32 = -100.0;

/// From the most visible to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visibility {
    Shown,
    OffScreen,
    /// A class or ARIA says so, which a rule that is not known here may undo.
    ProbablyHidden,
    Hidden,
}

/// The classes and ids, each with its mark, that the page's own `style` elements put out of sight and never show.
#[derive(Default)]
pub(super) struct Styles(HashMap<String, Visibility>);

impl Styles {
    pub fn of<'s>(sheets: impl Iterator<Item = &'s str>) -> Self {
        let (mut hidden, mut shown) = (HashMap::new(), HashSet::new());
        for sheet in sheets {
            let mut depth = 0_usize;
            for rule in sheet.split('}') {
                // Inside `@media` and the like, a rule may not apply.
                depth += rule.matches('{').count();
                let (is_plain, rule) = (depth == 1, rule.rsplit_once('{'));
                depth = depth.saturating_sub(1);
                let may_hide = |style: &str| holds_any(style, &["display", "visibility", "position"]);
                let Some((before, style)) = rule.filter(|(_, style)| may_hide(style)) else { continue };
                let selectors = before.rsplit(['{', ';', '/']).next().unwrap_or_default().split(',').map(str::trim);
                match by_style(style, false).min(Visibility::ProbablyHidden) {
                    Visibility::Shown if holds_any(style, &["display", "visibility"]) => {
                        shown.extend(selectors.flat_map(names_in))
                    }
                    Visibility::Shown => {}
                    _ if !is_plain => {}
                    visibility => hidden.extend(selectors.filter_map(only_name_in).map(|name| (name, visibility))),
                }
            }
        }
        let kept = hidden.into_iter().filter(|(name, _)| !shown.contains(name));
        Self(kept.map(|(name, visibility)| (name.to_owned(), visibility)).collect())
    }

    pub fn visibility(&self, element: Element) -> Visibility {
        // Hiding on these only lasts until the page's styles have loaded.
        if matches!(element.name(), "html" | "body") {
            return Visibility::Shown;
        }
        let by_style = by_style(element.value("style"), element.name() == "input");
        let is_closed = element.name() == "dialog" && !element.has("open");
        let is_hidden = element.attribute("hidden").is_some_and(|value| !value.eq_ignore_ascii_case("until-found"));
        if by_style == Visibility::Hidden || is_closed || is_hidden {
            return Visibility::Hidden;
        }
        let classes = element.value("class").split_ascii_whitespace();
        let styled = |mark: char, name: &str| {
            (!self.0.is_empty()).then(|| self.0.get(&format!("{mark}{name}")).copied()).flatten()
        };
        let of_class = |class| match class {
            _ if HIDING_CLASSES.contains(&class) => Some(Visibility::ProbablyHidden),
            _ if OFF_SCREEN_CLASSES.contains(&class) => Some(Visibility::OffScreen),
            _ => styled('.', class),
        };
        let by_class = classes.clone().filter_map(of_class).max().filter(|_| !classes.clone().any(shows_at_some_width));
        let by_aria = element.is("aria-hidden", "true").then_some(Visibility::ProbablyHidden);
        [by_class, styled('#', element.value("id")), by_aria].into_iter().flatten().fold(by_style, Visibility::max)
    }
}

fn by_style(style: &str, is_field: bool) -> Visibility {
    if style.is_empty() {
        return Visibility::Shown;
    }
    let is = |property, wanted: &str| declares(style, property, |value| value.eq_ignore_ascii_case(wanted));
    let measures = |property, test: fn(f32) -> bool| {
        declares(style, property, |value| value.trim_end_matches(|c: char| !c.is_ascii_digit()).parse().is_ok_and(test))
    };
    let is_clipped = declares(style, "clip", |shape| shape.starts_with("rect")) || is("clip-path", "inset(50%)");
    let is_void =
        is_clipped || ["opacity", "width", "height"].into_iter().any(|property| measures(property, |size| size == 0.0));
    // A section that fades in starts out clear too, but keeps its place in the flow.
    let is_out_of_the_flow = is_field || is("position", "absolute") || is("overflow", "hidden");
    let is_far_off = ["left", "right", "top", "margin-left"].into_iter().any(|side| measures(side, |by| by <= FAR_OFF));
    if is("display", "none") || is("visibility", "hidden") {
        Visibility::Hidden
    } else if is_far_off || (is_void && is_out_of_the_flow) {
        Visibility::OffScreen
    } else {
        Visibility::Shown
    }
}

/// Whether the last declaration of a property has a value that passes the test.
fn declares(style: &str, property: &str, test: impl Fn(&str) -> bool) -> bool {
    let mut declarations = style.rsplit(';').filter_map(|declaration| declaration.split_once(':'));
    let last = declarations.find(|(name, _)| name.trim().eq_ignore_ascii_case(property));
    last.is_some_and(|(_, value)| test(value.split('!').next().unwrap_or_default().trim()))
}

/// The classes and ids in a selector, each with its mark.
fn names_in(selector: &str) -> impl Iterator<Item = &str> {
    selector.match_indices(['.', '#']).map(|(start, _)| {
        let length = selector[start + 1..].find(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
        length.map_or(&selector[start..], |length| &selector[start..=start + length])
    })
}

/// The class or id that a selector such as `.trap` or `form p.trap` ends in, if it asks for nothing else but tags.
fn only_name_in(selector: &str) -> Option<&str> {
    let name = names_in(selector).next()?;
    selector.strip_suffix(name)?.chars().all(|c| c.is_ascii_alphabetic() || " >".contains(c)).then_some(name)
}

/// Such as Tailwind's `md:block` or Bootstrap's `d-md-flex`.
fn shows_at_some_width(class: &str) -> bool {
    let is_by_width = class.contains(':') || class.starts_with("d-");
    is_by_width && ["block", "flex", "grid", "inline", "table"].iter().any(|display| class.ends_with(display))
}
