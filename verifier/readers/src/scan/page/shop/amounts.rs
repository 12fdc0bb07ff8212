//! Reads amounts of money as people write them: `1,299.00`, `1.299,00`, `1 299,00`, `1'299.–`, `19€99`.

use std::collections::BTreeSet;

use sealgrade_log::text::clip;

const SIGNS: &str = "$€£¥₹₩₽₺₪₫₴₦₱฿円元원￥";
/// How many numbers with only a space between them may be one amount, as in `1 299 000`.
const MAX_PIECES: usize = 3;

/// An amount of money, in thousandths of the currency unit.
pub(in crate::scan::page) type Amount = u64;

/// The amounts of money that the numbers in a text may represent.
#[derive(Default)]
pub(in crate::scan::page) struct Amounts {
    /// The numbers that have a currency beside them, or two decimal places.
    pub amounts: BTreeSet<Amount>,
    pub has_price: bool,
    /// The first number above zero that has a currency beside it, as it is written.
    pub first_price: Option<String>,
}

/// The possible values of a price in structured data, where the last separator may be a decimal point.
pub(in crate::scan::page) fn stated(price: &str) -> impl Iterator<Item = Amount> {
    readings(price.trim_matches(|c: char| !c.is_ascii_digit()).trim_end_matches('.'))
}

pub(in crate::scan::page) fn shown(text: &str, is_currency: impl Fn(&str) -> bool) -> Amounts {
    let (mut shown, mut from, mut priced_from) = (Amounts::default(), 0, 0);
    while let Some(offset) = text[from..].find(|c: char| c.is_ascii_digit()) {
        let start = from + offset;
        from = start + number_length(&text[start..]);
        let before = &text[text.floor_char_boundary(start.saturating_sub(12))..start];
        let mut end = from;
        for _ in 0..MAX_PIECES {
            let (number, after) = (&text[start..end], clip(&text[end..], 16));
            let is_priced = number.contains('€') || is_beside_currency(before, after, &is_currency);
            if is_priced || number.rsplit_once(['.', ',']).is_some_and(|(_, cents)| cents.len() == 2) {
                for amount in readings(number) {
                    shown.has_price |= is_priced && amount > 0;
                    shown.amounts.insert(amount);
                }
            }
            if shown.has_price && is_priced && (shown.first_price.is_none() || priced_from == start) {
                (shown.first_price, priced_from) = (Some(clip(number, 24).replace('\n', " ")), start);
            }
            // Cents in an element of their own may follow the point after a space.
            let gap = [" ", "\n", ". ", ", "].into_iter().find(|gap| after.starts_with(gap)).map_or(0, str::len);
            match number_length(&text[end + gap..]) {
                0 => break,
                length => end += gap + length,
            }
        }
    }
    shown
}

/// The length of the number that starts `text`: digits, with single separators between them.
fn number_length(text: &str) -> usize {
    let mut length = 0;
    for (at, c) in text.char_indices() {
        if c.is_ascii_digit() {
            length = at + 1;
        } else if at == 0 || at > length || !matches!(c, '.' | ',' | '\'' | '’' | '€') {
            break;
        }
    }
    length
}

/// The possible values of a number: `1.299` may mean 1.299 or 1299. Two prices that touch, as in
/// `29,99€19,99€`, are both read.
fn readings(number: &str) -> impl Iterator<Item = Amount> {
    let is_two = number.contains('€') && number.contains(['.', ',']);
    number.split(move |c| is_two && c == '€').flat_map(|number| {
        let digits = |text: &str| clip(text, 24).replace(|c: char| !c.is_ascii_digit(), "").parse::<Amount>().ok();
        let split = number.rsplit_once(|c: char| !c.is_ascii_digit());
        let whole = split.is_none_or(|(_, last)| last.len() == 3).then(|| digits(number)?.checked_mul(1000));
        let with_decimals = split.and_then(|(units, decimals)| {
            digits(units)?.checked_mul(1000)?.checked_add(digits(&format!("{:0<3}", clip(decimals, 3)))?)
        });
        whole.flatten().into_iter().chain(with_decimals)
    })
}

fn is_beside_currency(before: &str, after: &str, is_currency: impl Fn(&str) -> bool) -> bool {
    let before = before.trim_end_matches([' ', '\n', '.']);
    let is_dashed = [",-", ".-", ":-", ",–", ".–"].iter().any(|dash| after.starts_with(dash));
    let after = after.trim_start();
    let is_sign = |c: char| SIGNS.contains(c);
    let is_name = |word: Option<&str>| word.is_some_and(|word| !word.is_empty() && is_currency(word));
    is_dashed
        || before.ends_with(is_sign)
        || after.starts_with(is_sign)
        || is_name(before.rsplit(|c: char| !c.is_alphabetic()).next())
        || is_name(after.split(|c: char| !c.is_alphabetic()).next())
}
