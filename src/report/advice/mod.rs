//! How a card could reach each better letter (docs/advice.md): what to serve, and what to change in the listing. Text
//! between backticks is code.

mod edits;
mod how_to;
mod ladder;
mod mends;
mod probed;
mod samples;

use sealgrade_method::policy::Letter;
use sealgrade_verifier::catalog::Entry;
use serde::Serialize;

pub use self::edits::Edit;
use self::how_to::Guide;
pub use self::ladder::Adviser;
pub use self::mends::Mend;
use self::probed::Probed;
pub use self::samples::Sample;

/// The smallest changes that reach one better letter.
#[derive(Serialize)]
pub struct Advice<'a> {
    pub letter: Letter,
    /// The interface to change. `None` if the listing has none yet.
    pub interface: Option<&'a str>,
    /// In the order to make them.
    pub changes: Vec<HowTo>,
}

#[derive(PartialEq, Serialize)]
pub struct HowTo {
    pub mend: Mend,
    pub title: &'static str,
    pub how: String,
    pub serve: Vec<Sample>,
    pub listing: Vec<Edit>,
}

impl Advice<'_> {
    /// Such as "To reach A".
    pub fn heading(&self) -> String {
        let condition = self.condition().map(|condition| format!(" {condition}")).unwrap_or_default();
        format!("To reach {}{condition}", self.letter)
    }

    /// Words to follow "To reach A", where only some vendors can go this way.
    pub fn condition(&self) -> Option<&'static str> {
        self.changes.first().filter(|first| first.mend == Mend::ShowNoAccount).map(|_| "if no account is needed")
    }
}

/// The advice for a listing, nearest letter first. Empty for an A+, and for a listing with no card.
pub fn of<'a>(entry: &'a Entry, adviser: &Adviser) -> Vec<Advice<'a>> {
    let declared = &*entry.graded().listing;
    let Some((settled, listing)) = entry.settled.as_ref().zip(declared.resolve().ok()) else {
        return Vec::new();
    };
    let probed = Probed { settled, listing: &listing };
    let worded = adviser.ladder(probed).into_iter().filter_map(|way| {
        let mut guide = Guide::new(probed, declared, &way)?;
        let changes = way.mends.iter().map(|mend| guide.how_to(*mend)).collect();
        Some(Advice { letter: way.letter, interface: way.finding.map(|finding| finding.id.as_str()), changes })
    });
    worded.collect()
}

/// Moves to the front the advice for `wanted` or, if a better letter takes no more work, for that one.
pub fn lead_with(ladder: &mut [Advice], wanted: Letter) {
    let nearest = ladder.iter().map(|advice| advice.letter).filter(|letter| *letter <= wanted).max();
    ladder.sort_by_key(|advice| Some(advice.letter) != nearest);
}
