//! Tells words from tokens. Holding a word by mistake only makes the log less readable, so [`is_plain`] is strict. Refusing
//! one by mistake stops a person's work, so [`looks_random`] asks for more. Many texts are neither.

use std::collections::BTreeSet;

const MAX_PLAIN: usize = 80;
const MAX_WORD: usize = 15;
/// A year, a status or a version has at most this many digits in a row, and a date twice as many in all.
const MAX_DIGITS: usize = 4;
const MAX_CONSONANTS: usize = 4;
/// `v1beta1` changes between letters and digits three times.
const MAX_CHANGES: usize = 3;
/// A run this short may be any mix of letters and digits.
const MAX_SHORT: usize = 7;
/// A shorter run of letters and digits is too short to be called random.
const MIN_RANDOM: usize = 16;

/// Whether a text is made of short words and numbers, joined by `-`, `_`, `.` or `~`.
pub fn is_plain(text: &str) -> bool {
    let is_separator = |byte: &u8| b"-_.~".contains(byte);
    let (bytes, runs) = (text.as_bytes(), || text.as_bytes().split(is_separator));
    let count = |test: fn(&u8) -> bool| bytes.iter().filter(|byte| test(byte)).count();
    if bytes.len() > MAX_PLAIN || !bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || is_separator(byte)) {
        return false;
    }
    let all_changes = runs().map(changes).sum::<usize>();
    let is_mixed = all_changes > 0 || count(u8::is_ascii_uppercase) > 0;
    count(u8::is_ascii_digit) <= 2 * MAX_DIGITS
        && all_changes <= MAX_CHANGES
        && (bytes.len() < MIN_RANDOM || !is_mixed || is_mostly_words(runs().flat_map(pieces)))
        && runs().all(|run| run.len() <= MAX_SHORT || changes(run) == 0 || is_mostly_words(pieces(run)))
        && runs().all(|run| run.len() < 12 || !run.iter().any(u8::is_ascii_digit))
        && runs().flat_map(pieces).all(is_word_or_number)
}

/// Whether a text holds a UUID, or a long run of letters and digits that is no name.
pub fn looks_random(text: &str) -> bool {
    let is_uuid = |bytes: &[u8]| {
        let fits = |(at, byte): (usize, &u8)| {
            if matches!(at, 8 | 13 | 18 | 23) { *byte == b'-' } else { byte.is_ascii_hexdigit() }
        };
        bytes.iter().enumerate().all(fits) && bytes.iter().any(|byte| !matches!(byte, b'0' | b'-'))
    };
    let is_random = |run: &[u8]| {
        let is_chopped = changes(run) >= MAX_CHANGES && !is_mostly_words(pieces(run));
        let is_hex = run.iter().all(u8::is_ascii_hexdigit) && run.iter().any(u8::is_ascii_alphabetic);
        let is_unspoken = |piece: &[u8]| piece.split(is_vowel).any(|between| between.len() > 2 * MAX_CONSONANTS);
        // A sample such as `AC00000000000000` has few symbols.
        run.len() >= MIN_RANDOM
            && run.iter().collect::<BTreeSet<_>>().len() > 5
            && (is_chopped || is_hex || pieces(run).any(|piece| piece[0].is_ascii_alphabetic() && is_unspoken(piece)))
    };
    // A token in base64url is split by its own `-` and `_`, so it is also judged with those left out.
    let without_separators = |word: &[u8]| word.iter().copied().filter(u8::is_ascii_alphanumeric).collect::<Vec<_>>();
    let is_base64 = |word: &[u8]| {
        word.iter().any(u8::is_ascii_uppercase)
            && word.iter().any(u8::is_ascii_digit)
            && is_random(&without_separators(word))
    };
    let mut words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_".contains(byte));
    words.any(|word| {
        word.len() >= MIN_RANDOM
            && (word.windows(36).any(is_uuid)
                || is_base64(word)
                || word.split(|byte| b"-_".contains(byte)).any(is_random))
    })
}

/// Splits a run of letters and digits where a new word or number starts: `getV2Items` is get, V, 2 and Items.
fn pieces(run: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = run;
    std::iter::from_fn(move || {
        let same: fn(&u8) -> bool = match rest {
            [] => return None,
            [first, ..] if first.is_ascii_digit() => u8::is_ascii_digit,
            [first, second, ..] if first.is_ascii_uppercase() && second.is_ascii_uppercase() => u8::is_ascii_uppercase,
            _ => u8::is_ascii_lowercase,
        };
        let piece;
        (piece, rest) = rest.split_at(1 + rest[1..].iter().take_while(|byte| same(byte)).count());
        Some(piece)
    })
}

fn changes(run: &[u8]) -> usize {
    pieces(run).count().saturating_sub(1)
}

/// Whether most of the pieces' bytes are in words of three letters or more that can be spoken.
fn is_mostly_words<'p>(pieces: impl Iterator<Item = &'p [u8]>) -> bool {
    let (mut in_words, mut all) = (0, 0);
    for piece in pieces {
        let is_spoken = 4 * piece.iter().filter(|byte| is_vowel(byte)).count() >= piece.len();
        let is_word = piece.len() >= 3 && piece[1].is_ascii_lowercase() && is_spoken && is_word_or_number(piece);
        (in_words, all) = (in_words + if is_word { piece.len() } else { 0 }, all + piece.len());
    }
    5 * in_words >= 3 * all
}

fn is_word_or_number(piece: &[u8]) -> bool {
    if piece.iter().all(u8::is_ascii_digit) {
        return piece.len() <= MAX_DIGITS;
    }
    let longest = if piece.iter().all(u8::is_ascii_uppercase) { MAX_SHORT } else { MAX_WORD };
    // An abbreviation such as `https` has no vowel.
    piece.len() <= 5 || (piece.len() <= longest && piece.split(is_vowel).all(|between| between.len() <= MAX_CONSONANTS))
}

fn is_vowel(byte: &u8) -> bool {
    b"aeiouy".contains(&byte.to_ascii_lowercase())
}
