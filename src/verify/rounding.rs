//! Tells a float that is only rounded differently from one that is wrong. Each is judged by itself,
//! in two steps.
//!
//! 1. It passes if the two sides differ only in its last few digits.
//! 2. That is too strict where digits cancel: a sum of terms near 100 that comes to 0.001 is as
//!    uncertain as its terms. So the call is simulated again with [nudged](crate::sim::nudge)
//!    arithmetic, and the float passes if that moves it about as far as the two sides are apart.
//!
//! Neither step looks at any other element, so a large value cannot hide a wrong small one.

use std::sync::atomic::{AtomicBool, Ordering};

use super::compare::Difference;
use super::{Agreement, Answer, Comparison, Strictness};
use crate::compile::compile;
use crate::design::Design;
use crate::float::Format;
use crate::frontend::{Session, is_mathematics};
use crate::options::Options;
use crate::sim::inputs::Host;
use crate::sim::nudge::Nudge;
use crate::sim::simulate;
use crate::sim::trace::{Ending, Progress, Stimulus};

const RANDOM_RUNS: u8 = 8;
/// A few runs show the usual size of a movement, and not the largest.
const MARGIN: f64 = 4.0;

/// The first side is our simulator's, whose call took `cycles`. Nudged runs are made only while
/// they could help.
pub fn judge(comparison: &Comparison, cycles: u64) -> Result<Agreement, Difference> {
    let mut verdict = comparison.judge(&[]);
    let could_be_rounding = |verdict: &Result<Agreement, Difference>| {
        comparison.strictness == Strictness::Rounding
            && verdict.as_ref().is_err_and(|found| found.is_only_in_floats)
    };
    if !could_be_rounding(&verdict) {
        return verdict;
    }
    let blurred = with_blurred_library(comparison.design, comparison.host);
    let (design, host) = match &blurred {
        Some((design, host)) => (design, host),
        None => (comparison.design, comparison.host),
    };
    let mut nudged = Vec::new();
    for nudge in (0..RANDOM_RUNS).map(Nudge::Random).chain([Nudge::Up, Nudge::Down]) {
        nudged.extend(nudged_answer(design, host, nudge, cycles));
        verdict = comparison.judge(&nudged);
        if !could_be_rounding(&verdict) {
            break;
        }
    }
    verdict
}

/// Our maths library computes in integers, so in `logf(coshf(x))` there is no operand to nudge.
/// This builds the design again with one after each such call. None if it makes no such call.
fn with_blurred_library(design: &Design, host: &Host) -> Option<(Design, Host)> {
    if !design.translation.sources.iter().any(|(_, source)| is_mathematics(&source.path)) {
        return None;
    }
    let options = Options { blurs_mathematics: true, ..design.options.clone() };
    let blurred = compile(&options, &mut Session::new()).ok()?;
    let its_host = Host::of(&blurred).ok()?;
    // Answers are compared by address.
    let places = |host: &Host| Vec::from_iter(host.arrays.iter().map(|(_, bytes)| bytes.clone()));
    (places(&its_host) == places(host)).then_some((blurred, its_host))
}

/// None if the nudges keep the call from ending.
fn nudged_answer(design: &Design, host: &Host, nudge: Nudge, cycles: u64) -> Option<Answer> {
    let stimulus = Stimulus { nudge: Some(nudge), ..host.stimulus.clone() };
    let is_overdue = AtomicBool::new(false);
    let watch = |so_far: Progress| is_overdue.store(so_far.cycles > 4 * cycles, Ordering::Relaxed);
    let run = simulate(design, &stimulus, &is_overdue, &watch);
    matches!(run.ending, Ending::Returned(_)).then(|| Answer::of(design, host, &run))
}

/// The difference as a share of the larger value. Subnormal numbers have fewer digits, so they
/// count as the smallest normal one. It is NaN, and so within no tolerance, unless both values are
/// finite.
pub fn relative_error(ours: f64, theirs: f64, format: Format) -> f64 {
    let smallest_normal = match format {
        Format::Half => half::f16::MIN_POSITIVE.into(),
        Format::Single => f32::MIN_POSITIVE.into(),
        Format::Double => f64::MIN_POSITIVE,
    };
    (ours - theirs).abs() / ours.abs().max(theirs.abs()).max(smallest_normal)
}

/// Rounding errors add up along a computation, so the lowest third or so of the digits is left
/// open.
pub fn tolerance(format: Format) -> f64 {
    match format {
        Format::Half => 1e-2,
        Format::Single => 2e-5,
        Format::Double => 1e-11,
    }
}

/// Whether a run in which `ours` became `nudged` shows that rounding could have made it `theirs`.
pub fn explains(nudged: f64, ours: f64, theirs: f64) -> bool {
    let movement = (nudged - ours).abs();
    movement.is_finite() && (theirs - ours).abs() <= MARGIN * movement
}
