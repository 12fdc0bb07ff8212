//! The price that a page shows for its own product. Only an amount that is plainly the product's price can
//! contradict the data.

use sealgrade_log::text::clip;

use super::amounts::{self, Amount, Amounts};
use super::region::{OwnRegion, marks};
use crate::html::Element;
use crate::scan::page::structured::offers::Stated;
use crate::words::{Phrases, Words};

static CURRENCIES: Phrases = phrases!("shop/currencies");
/// Words that may stand beside a price and leave it the price.
static PRICE_LABELS: Phrases = phrases!("shop/price-labels");
/// Words that make an amount something else, such as the cost of shipping.
static OTHER_AMOUNTS: Phrases = phrases!("shop/other-amounts");
/// Words that open a note on what a price includes.
static PRICE_NOTES: Phrases = phrases!("shop/price-notes");
const MAX_LINE: usize = 64;
const MAX_LINES: usize = 4000;
const MAX_MARKED: usize = 200;
const MAX_UNSEEN: usize = 64 << 10;

pub(super) struct Shown {
    /// Every amount that is not struck out.
    anywhere: Amounts,
    /// Those that nothing calls something else.
    prices: Amounts,
    /// In text that is hidden, as the price of a variant that is not chosen is.
    unseen: Amounts,
    /// The first amount that is plainly the product's price.
    plain: Option<Amounts>,
}

pub(in crate::scan) fn has_a_price(text: &str) -> bool {
    amounts_in(text).has_price
}

impl Shown {
    pub fn in_region(region: &OwnRegion) -> Self {
        let is_struck = |element: Element| matches!(element.name(), "s" | "del" | "strike");
        let is_other_amount = |element: Element| {
            is_struck(element)
                || (element.content().len() <= 4 * MAX_LINE && Words::of(&marks(element)).have(&OTHER_AMOUNTS))
        };
        let (text, plain_text) = (region.text_without(is_struck), region.plain_text(is_other_amount));
        let lines = text.lines().filter(|line| line.contains(|c: char| c.is_ascii_digit())).take(MAX_LINES);
        let priced =
            lines.filter(|line| !is_called_otherwise(line) && has_a_price(line)).collect::<Vec<_>>().join("\n");
        let (mut anywhere, mut prices) = (amounts_in(&text), amounts_in(&priced));
        let (mut by_markup, mut awaits_a_script) = (None, false);
        for element in
            region.elements().filter(|element| is_for_a_price(*element) && !is_struck(*element)).take(MAX_MARKED)
        {
            let Some(span) = element.span().filter(|_| element.content().len() <= MAX_LINE) else { continue };
            // The currency may be an image, or come from a stylesheet.
            let own = text.get(span.clone()).unwrap_or_default();
            let amounts: Vec<_> = amounts::stated(own).chain(amounts_in(own).amounts).collect();
            prices.amounts.extend(amounts.iter().filter(|_| !is_called_otherwise(own)));
            anywhere.amounts.extend(amounts);
            awaits_a_script |= !element.content().contains(|c| matches!(c, '1'..='9')) && !element.within().hidden;
            let plain = plain_text.get(span).filter(|plain| !awaits_a_script && !is_called_otherwise(plain));
            by_markup = by_markup.or_else(|| plain.map(amounts_in).filter(|amounts| amounts.has_price));
        }
        let plain = by_markup.or_else(|| standing_alone(&plain_text).filter(|_| !awaits_a_script));
        Self { anywhere, prices, unseen: amounts_in(clip(&region.document.unseen_text, MAX_UNSEEN)), plain }
    }

    pub fn has_any(&self) -> bool {
        self.anywhere.has_price
    }

    /// One of the stated prices that the page shows, or the lowest if it shows one within their range.
    pub fn among<'s>(&self, stated: &'s Stated) -> Option<&'s String> {
        let is_within = |[low, high]: &&[String; 2]| {
            let range = amounts::stated(low).min().unwrap_or(Amount::MAX)..=amounts::stated(high).min().unwrap_or(0);
            self.plain.iter().flat_map(|plain| &plain.amounts).any(|amount| range.contains(amount))
        };
        let is_shown = |price: &&String| match &self.plain {
            Some(plain) => is_among(price, plain) || is_among(price, &self.prices),
            // A script may reveal the price once a variant is chosen. That is the page's price if it shows no other.
            None => is_among(price, &self.anywhere) || (!self.has_any() && is_among(price, &self.unseen)),
        };
        stated.prices.iter().find(is_shown).or_else(|| stated.range.as_ref().filter(is_within).map(|[low, _]| low))
    }

    /// The product's price as it is shown, if nothing on the page speaks for a stated one.
    pub fn instead_of(&self, stated: &Stated) -> Option<String> {
        let is_somewhere =
            stated.prices.iter().any(|price| is_among(price, &self.unseen) || is_among(price, &self.anywhere));
        self.plain.as_ref().filter(|_| !is_somewhere && !stated.may_differ).and_then(|plain| plain.first_price.clone())
    }
}

/// A price that was worked out from a rate of tax is shown to the cent.
fn is_among(price: &str, shown: &Amounts) -> bool {
    let to_the_cent = |amount: Amount| amount.saturating_add(5) / 10 * 10;
    amounts::stated(price).any(|amount| shown.amounts.contains(&amount) || shown.amounts.contains(&to_the_cent(amount)))
}

/// "Shipping: $5" is, and "$49 plus shipping" is not.
fn is_called_otherwise(text: &str) -> bool {
    Words::of(text.split('+').next().unwrap_or(text)).before(&PRICE_NOTES).have(&OTHER_AMOUNTS)
}

fn is_for_a_price(element: Element) -> bool {
    element.name() != "meta"
        && (element.has("data-price") || element.lists("itemprop", "price") || marks(element).contains("price"))
}

/// The first amount that has a line to itself, and that the line before it does not call something else.
fn standing_alone(text: &str) -> Option<Amounts> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let pairs = std::iter::once("").chain(lines()).zip(lines()).take(MAX_LINES);
    pairs.filter(|(_, line)| line.len() <= MAX_LINE).find_map(|(before, line)| {
        let amounts = Some(amounts_in(line)).filter(|amounts| amounts.has_price)?;
        let words = Words::of(&line.replace(|c: char| c.is_ascii_digit(), " "));
        let is_other = before.len() <= MAX_LINE && Words::of(before).have(&OTHER_AMOUNTS);
        (!is_other && words.without(&CURRENCIES).without(&PRICE_LABELS).count() == 0).then_some(amounts)
    })
}

fn amounts_in(text: &str) -> Amounts {
    amounts::shown(text, |word| Words::of(word).have(&CURRENCIES))
}
