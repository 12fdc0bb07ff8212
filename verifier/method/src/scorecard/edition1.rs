//! Edition 1's mends: one for each check that fell short, with a gain that is rounded by itself and ignores caps.

use std::cmp::Reverse;

use num_rational::BigRational as Exact;

use super::mends::Mend;
use super::score::{BEST_MENDS, CheckView};
use super::sheet::{Sheet, Worth};
use crate::scan::{CheckResult, Credit};
use crate::wording;

/// The mends, and the points with the first three of them.
pub(super) fn mends<'a>(sheet: &Sheet, checks: &[CheckView<'a>]) -> (Vec<Mend<'a>>, u8) {
    let gain = |check: &CheckView, worth: Worth| {
        fraction(worth.above, worth.below) * fraction(left(check).into(), check.credit.of.into())
    };
    let short = checks.iter().zip(sheet.worths()).enumerate().filter(|(_, (one, _))| left(one) > 0);
    let mut gains: Vec<_> = short.filter_map(|(at, (one, worth))| Some((one, gain(one, worth?), at))).collect();
    gains.sort_by_cached_key(|(one, gain, _)| (!one.is_failed_blocker(), Reverse(gain.clone())));
    let mut mended = sheet.clone();
    for (one, _, at) in gains.iter().take(BEST_MENDS) {
        let line = &mut mended.lines[*at];
        line.credit = Credit { earned: one.credit.earned + left(one), ..line.credit };
        line.result = CheckResult::Pass;
    }
    let mends = gains.iter().map(|(one, gain, _)| Mend {
        after: None,
        blocker: one.is_failed_blocker(),
        checks: Vec::new(),
        // `round` rounds halves away from zero, which is up.
        gain: u8::try_from(gain.round().to_integer()).unwrap_or(100),
        id: one.id,
        task: None,
        text: one.mend.unwrap_or(wording::edition1::mend(one.id)).into(),
    });
    (mends.collect(), mended.capped(mended.points()))
}

/// How much of its credit a check can still earn. Unmeasured parts do not count.
fn left(check: &CheckView) -> u32 {
    let unseen = check.parts.iter().filter(|part| part.result == CheckResult::Unmeasured).map(|part| part.worth);
    let left = check.credit.of.saturating_sub(check.credit.earned).saturating_sub(unseen.sum());
    if check.result.is_measured() { left } else { 0 }
}

/// 0 if the denominator is 0.
fn fraction(above: u64, below: u64) -> Exact {
    if below == 0 { Exact::from_integer(0.into()) } else { Exact::new(above.into(), below.into()) }
}
