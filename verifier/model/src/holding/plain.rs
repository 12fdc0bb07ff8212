//! Tells words from tokens. Holding a word by mistake only makes the log less readable, so [`is_plain`] is strict. Refusing
//! one by mistake stops a person's work, so [`looks_random`] asks for more. Many texts are neither.

use std::collections::BTreeSet;

const MAX_PLAIN: usize = 80;
const MAX_WORD: usize = 15;
/// A year, a status or a version has at most this many digits in a row, and a date twice as many in all.
const MAX_DIGITS: usize = 4;
const MAX_CONSONANTS: usize = 4;
/// An abbreviation this short, such as `https`, needs no vowel.
const MAX_ABBREVIATION: usize = 5;
/// A shorter text is too short to be called random.
const MIN_RANDOM: usize = 16;
/// The only words that may have digits beside them, as in `v1beta1`, `oauth2` and `a2a`. A password is often such a mix.
const BESIDE_DIGITS: [&str; 17] = [
    "a", "alpha", "api", "auth", "b", "beta", "c", "http", "l", "oauth", "openapi", "rc", "s", "saml", "swagger", "v",
    "x",
];

/// Whether a text is made of short words and numbers, joined by `-`, `_`, `.` or `~`.
pub fn is_plain(text: &str) -> bool {
    let runs = || text.as_bytes().split(|byte| b"-_.~".contains(byte));
    text.len() <= MAX_PLAIN
        && text.bytes().filter(u8::is_ascii_digit).count() <= 2 * MAX_DIGITS
        // Several would be a person's name, or a code in groups.
        && runs().filter(|run| run.iter().any(u8::is_ascii_uppercase)).count() <= 1
        && runs().all(is_plain_run)
}

fn is_plain_run(run: &[u8]) -> bool {
    let has = |test: fn(&u8) -> bool| run.iter().any(test);
    if has(|byte| !byte.is_ascii_alphanumeric()) {
        return false;
    }
    if has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) {
        let is_known = |word: &[u8]| BESIDE_DIGITS.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word));
        return run.len() <= 9
            && pieces(run).count() <= 4
            && run.split(u8::is_ascii_alphabetic).all(|number| number.len() < MAX_DIGITS)
            && run.split(u8::is_ascii_digit).all(|word| word.is_empty() || is_known(word));
    }
    let is_one_piece = pieces(run).count() <= 1;
    pieces(run).all(is_word_or_number)
        && (is_one_piece || run.len() <= MAX_ABBREVIATION || (pieces(run).count() <= 3 && is_mostly_words(pieces(run))))
}

/// Whether a text holds a UUID, or a long run of letters and digits that is no name.
pub fn looks_random(text: &str) -> bool {
    let mut words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_%".contains(byte));
    words.any(|word| {
        let runs = || word.split(|byte| !byte.is_ascii_alphanumeric());
        // A sample such as `AC00000000000000` has few symbols.
        word.len() >= MIN_RANDOM
            && word.iter().collect::<BTreeSet<_>>().len() > 6
            && (word.windows(36).any(is_uuid) || runs().any(is_random_run) || is_random_in_groups(word))
    })
}

fn is_uuid(bytes: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| {
        if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
    };
    bytes.iter().enumerate().all(fits)
}

fn is_random_run(run: &[u8]) -> bool {
    let letters = run.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    let is_hex = letters > 0 && run.iter().all(u8::is_ascii_hexdigit);
    let is_chopped = letters >= 4 && pieces(run).count() > 3 && !is_mostly_words(pieces(run));
    // Words that are run together have more vowels than random letters do.
    let is_unspoken = |piece: &[u8]| piece.len() >= MIN_RANDOM && 10 * vowels(piece) < 3 * piece.len();
    // A post's or a message's number has up to 20 digits.
    let is_no_name = if letters == 0 { run.len() > 20 } else { is_hex || is_chopped || pieces(run).any(is_unspoken) };
    run.len() >= MIN_RANDOM && is_no_name
}

/// A token may be split by its own `-` and `_`, or by an encoded `+` or `/`.
fn is_random_in_groups(word: &[u8]) -> bool {
    // Text in another script is all percent-encoded, and leaves runs of two.
    let long_runs = || word.split(|byte| !byte.is_ascii_alphanumeric()).filter(|run| run.len() > 4);
    let all_pieces = || long_runs().flat_map(pieces);
    long_runs().map(<[u8]>::len).sum::<usize>() >= MIN_RANDOM
        && all_pieces().count() >= long_runs().count() + 6
        && !is_mostly_words(all_pieces())
}

/// Splits a run of letters and digits where a new word or number starts: `getHTMLPageV2` is get, HTML, Page, V and 2.
fn pieces(run: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = run;
    std::iter::from_fn(move || {
        let leading = |text: &[u8], test: fn(&u8) -> bool| text.iter().take_while(|byte| test(byte)).count();
        let length = match leading(rest, u8::is_ascii_uppercase) {
            _ if rest.first()?.is_ascii_digit() => leading(rest, u8::is_ascii_digit),
            0 | 1 => 1 + leading(&rest[1..], u8::is_ascii_lowercase),
            capitals => capitals - usize::from(rest.get(capitals).is_some_and(u8::is_ascii_lowercase)),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        Some(piece)
    })
}

/// Whether most of the pieces' bytes are in words of three letters or more that can be spoken.
fn is_mostly_words<'p>(pieces: impl Iterator<Item = &'p [u8]>) -> bool {
    let (mut in_words, mut all) = (0, 0);
    for piece in pieces {
        let is_word = piece.len() >= 3 && piece[1].is_ascii_lowercase() && 5 * vowels(piece) >= piece.len();
        (in_words, all) =
            (in_words + if is_word && is_word_or_number(piece) { piece.len() } else { 0 }, all + piece.len());
    }
    5 * in_words >= 3 * all
}

fn is_word_or_number(piece: &[u8]) -> bool {
    if piece.iter().all(u8::is_ascii_digit) {
        return piece.len() <= MAX_DIGITS;
    }
    // Few words are written in capitals, as `README` is.
    let longest = if piece.iter().any(u8::is_ascii_lowercase) { MAX_WORD } else { 6 };
    let is_spoken = piece.len() <= longest && piece.split(is_vowel).all(|between| between.len() <= MAX_CONSONANTS);
    piece.len() <= MAX_ABBREVIATION || is_spoken
}

fn vowels(piece: &[u8]) -> usize {
    piece.iter().filter(|byte| is_vowel(byte)).count()
}

fn is_vowel(byte: &u8) -> bool {
    b"aeiouy".contains(&byte.to_ascii_lowercase())
}
