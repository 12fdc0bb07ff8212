//! Guesses why a job needs no payment card, from the prose in which a declaration rules out a checkout.

pub const PER_CALL: [&str; 6] = ["per call", "per request", "per use", "x402", "http 402", "machine payment"];
pub const FREE: [&str; 3] = ["free", "freely", "no payment"];

/// A negation does not reach past one of these, as in "no checkout since x402 pays".
const ENDS_A_NEGATION: [&str; 8] = ["checkout", "card", "and", "but", "as", "because", "since", "so"];

/// Whether the prose has one of these phrases, in whole words or a plural, and not just after a negation.
pub fn states_any(prose: &str, phrases: &[&str]) -> bool {
    let prose = prose.to_lowercase().replace('’', "'");
    prose.split(['.', ',', ';', ':']).any(|clause| {
        let words: Vec<_> =
            clause.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|w| !w.is_empty()).collect();
        let is_negation = |word: &&str| ["not", "no", "never", "non"].contains(word) || word.ends_with("n't");
        let is_negated = |at: usize| {
            words[..at].iter().rev().take(3).take_while(|word| !ENDS_A_NEGATION.contains(word)).any(is_negation)
        };
        (0..words.len()).filter(|at| !is_negated(*at)).any(|at| {
            let starts_with = |phrase: &&str| {
                let mut rest = words[at..].iter();
                phrase
                    .split(' ')
                    .all(|wanted| rest.next().is_some_and(|w| *w == wanted || w.strip_suffix('s') == Some(wanted)))
            };
            phrases.iter().any(starts_with)
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_that_denies_a_thing_does_not_state_it() {
        let cases = [
            ("The Free plan needs no card.", (true, false)),
            ("No payment is needed.", (true, false)),
            ("It isn’t free: each use is paid per-call, by machine payments.", (false, true)),
            ("It is not free, and there is no longer a free plan.", (false, false)),
            ("Free, and not billed per request.", (true, false)),
            ("There is no checkout because x402 pays for it.", (false, true)),
            ("It needs no card on free plans.", (true, false)),
            ("Freelancers are billed per user.", (false, false)),
        ];
        for (prose, stated) in cases {
            assert_eq!((states_any(prose, &FREE), states_any(prose, &PER_CALL)), stated, "{prose}");
        }
    }
}
