//! What a random sample of cards can be expected to catch.

use serde::Serialize;

const CONFIDENCE: f64 = 0.95;

#[derive(Debug, PartialEq, Serialize)]
pub struct Odds {
    /// The share of false cards that such a sample catches, from 0 to 1, if any card is as likely to be false as another.
    pub share_caught: f64,
    /// With this many false cards among those that could be chosen, it catches at least one 19 times in 20. `None` if nothing
    /// was compared.
    pub false_cards_for_95_percent: Option<usize>,
}

impl Odds {
    /// `compared` cards were drawn from the `eligible` ones, of `cards` in all.
    pub fn of(compared: usize, eligible: usize, cards: usize) -> Self {
        // The chance that the sample has none of 1, 2, 3... false cards.
        let mut all_missed = (0..eligible).scan(1.0, |missed: &mut f64, earlier| {
            *missed *= (eligible - earlier).saturating_sub(compared) as f64 / (eligible - earlier) as f64;
            Some(*missed)
        });
        Self {
            share_caught: compared as f64 / cards.max(1) as f64,
            false_cards_for_95_percent: all_missed
                .position(|missed| missed <= 1.0 - CONFIDENCE)
                .map(|position| position + 1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_odds_are_those_of_drawing_without_putting_back() {
        // 10 of 100 miss 24 false cards with the chance C(76, 10) / C(100, 10) = 0.055, and 25 with 0.048.
        let cases = [
            ((10, 100, 200), 0.05, Some(25)),
            ((4, 4, 4), 1.0, Some(1)),
            ((0, 5, 5), 0.0, None),
            ((0, 0, 0), 0.0, None),
        ];
        for ((compared, eligible, cards), share_caught, false_cards_for_95_percent) in cases {
            assert_eq!(Odds::of(compared, eligible, cards), Odds { share_caught, false_cards_for_95_percent });
        }
    }
}
