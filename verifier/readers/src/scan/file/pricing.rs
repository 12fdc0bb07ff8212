//! Reads a price list in JSON. There is no standard format, so a currency and an amount are looked for
//! by name, at any depth.

use sealgrade_model::edition::{Change, Edition};
use sealgrade_model::json::Json;
use sealgrade_model::reading::scan::file::Pricing;

use super::{inside, is_stated, plain};
use crate::scan::page::has_a_price;

const MAX_DEPTH: usize = 8;
/// A longer text is prose, not a price.
const MAX_PRICE: usize = 40;
const SYMBOLS: [char; 5] = ['$', '€', '£', '¥', '₹'];
const CODES: &[&str] = word_list!("file/currency-codes");
/// A name with one of these holds an amount, or amounts by plan.
const AMOUNT_WORDS: [&str; 4] = ["price", "amount", "cost", "cents"];
const AMOUNT_NAMES: &[&str] = word_list!("file/amount-members");

/// `None` unless it is an object or a list with something in it.
pub(super) fn read(edition: Edition, list: &Json) -> Option<Pricing> {
    inside(list).next()?;
    let mut pricing = Pricing::default();
    search(edition, &mut pricing, list, false, MAX_DEPTH);
    Some(pricing)
}

fn search(edition: Edition, pricing: &mut Pricing, holder: &Json, holds_amounts: bool, depth: usize) {
    for (written, value) in inside(holder) {
        let name = plain(written);
        let names_a_code = CODES.iter().any(|code| name.starts_with(code) || name.ends_with(code));
        let names_an_amount = names_a_code && !name.starts_with("aud")
            || AMOUNT_WORDS.iter().any(|word| name.contains(word))
            || AMOUNT_NAMES.contains(&&*name)
            || is_per_unit(edition, written, &name);
        let text = value.text().filter(|text| text.len() <= MAX_PRICE).unwrap_or_default();
        let (is_number, is_money) = (value.number().is_some_and(f64::is_finite), is_money(edition, text));
        pricing.amounts |= is_money || is_number && (names_an_amount || holds_amounts) && !name.ends_with("id");
        pricing.currency |= is_money
            || name.contains("currenc") && is_stated(value)
            || is_number && CODES.iter().any(|code| name.ends_with(code));
        if depth > 0 {
            search(edition, pricing, value, names_an_amount, depth - 1);
        }
    }
}

/// Such as `per_call` or `perSeat`. `name` is the plain form of `written`.
fn is_per_unit(edition: Edition, written: &str, name: &str) -> bool {
    if !edition.has(Change::WholeWords) {
        return name.starts_with("per") && !name.starts_with("period");
    }
    let Some((first, rest)) = written.split_at_checked(3) else { return false };
    let goes_on = |next: char| next.is_lowercase() || first == "PER" && next.is_uppercase();
    first.eq_ignore_ascii_case("per") && !rest.starts_with(goes_on)
}

/// Such as `$5 a month` or `0.01 USD`.
fn is_money(edition: Edition, text: &str) -> bool {
    if edition.has(Change::ShownFaults) && has_a_price(text) {
        return true;
    }
    let mut words = text.split(|next: char| !next.is_ascii_alphabetic());
    text.contains(|next: char| next.is_ascii_digit())
        && (text.contains(SYMBOLS) || words.any(|word| CODES.iter().any(|code| word.eq_ignore_ascii_case(code))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_currency_and_amounts_are_found_in_any_usual_shape() {
        let cases = [
            (r#"{"currency": "USD", "plans": [{"name": "Free", "price": 0}]}"#, Some((true, true))),
            (r#"[{"priceCurrency": "EUR", "unit_amount": "9.50"}]"#, Some((true, true))),
            (r#"{"currency": "SEK", "tiers": {"pro": 20}}"#, Some((true, true))),
            (r#"{"currency": "USD", "per_call": 0.01}"#, Some((true, true))),
            (r#"{"currency": "USD", "perSeat": 9}"#, Some((true, true))),
            (r#"{"currency": "USD", "PER_1K": 9}"#, Some((true, true))),
            (
                r#"{"currency": "USD", "percent_off": 20, "PERSONS": 5, "permissions": {"read": 1}}"#,
                Some((true, false)),
            ),
            (r#"{"pro": "$20/month"}"#, Some((true, true))),
            (r#"{"pro": "199 kr"}"#, Some((true, true))),
            (r#"{"monthly_usd": 20}"#, Some((true, true))),
            (r#"{"plans": [{"price": 5}]}"#, Some((false, true))),
            (r#"{"version": 2, "currency": "USD", "plans": [{"seats": 5, "price_id": 7}]}"#, Some((true, false))),
            (r#"{"model": "ask us", "currency": ""}"#, Some((false, false))),
            ("{}", None),
        ];
        for (text, found) in cases {
            assert_eq!(
                read(Edition::CURRENT, &Json::parse(text).unwrap()).map(|read| (read.currency, read.amounts)),
                found,
                "{text}"
            );
        }
    }
}
