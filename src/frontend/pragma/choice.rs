//! Which loop of a nest to pipeline, where no pragma says.
//!
//! The innermost loop that is left becomes the pipeline. So the choice is which inner loops to
//! unroll completely:
//!
//! ```text
//! for (x = 0; x < 640; x++)                    for (x = 0; x < 640; x++)
//!   for (r = 0; r < 3; r++)            =>        sum += w[0][0] + w[0][1] + ... + w[2][2];
//!     for (c = 0; c < 3; c++) sum += w[r][c];
//! ```
//!
//! Each loop is offered the part, from the outside in. [`survey`](super::survey) measures what
//! lies under it, and the one function [`objection`] is the policy. The user's pragmas come first,
//! as they do under "Automatic Loop Pipelining" in AMD's UG1399.

use super::inlining::Inlining;
use super::plan::Plan;
use super::survey::{Host, Nest, is_hinted, survey};
use crate::directive::{Pipelining, Unrolling};
use crate::frontend::evidence::LeftRolled;
use crate::frontend::loops::PassNote;
use crate::frontend::options::Options;
use crate::frontend::outline::Outline;
use crate::frontend::work_items::has_many_work_items;

/// A loop of up to this many trips spends much of its time starting and ending.
const MOST_TRIPS_OF_A_TINY_LOOP: u64 = 7;
/// A longer one than this is a good pipeline by itself.
pub(super) const MOST_TRIPS_OF_A_SHORT_LOOP: u64 = 16;
/// Between the two, unrolling must promise to be so many times as fast.
const LEAST_GAIN: u64 = 4;
/// A pipeline of fewer iterations than this does not repay the copies.
const FEWEST_ITERATIONS: u64 = 16;
/// A pipeline spends its II also on the iterations that skip a loop.
const MOST_II_FOR_A_CONDITIONAL_LOOP: u64 = 5;
/// What the copies may hold: operations in all, and multipliers or their worth in other units.
pub(super) const MOST_OPERATIONS: u64 = 1024;
pub(super) const MOST_MULTIPLIERS: u64 = 100;
const PORTS_OF_A_RAM: u64 = 2;

impl Plan {
    pub(super) fn unroll_unasked(&mut self, outline: &Outline, options: &Options) {
        for index in 0..outline.loops.len() {
            if let Some(source) = outline.loops[index].source {
                self.loops[source].is_hinted |= is_hinted(outline, self, options, index);
            }
        }
        self.choose_pipelines(outline, options);
        if self.unroll_over_small_arrays(outline, options) {
            // What spoke against a pipeline may have gone with those loops.
            for source in &mut self.loops {
                source.notes.retain(|note| !matches!(note, PassNote::InnerLoopsStay(_)));
            }
            self.choose_pipelines(outline, options);
        }
    }

    fn choose_pipelines(&mut self, outline: &Outline, options: &Options) {
        let work_items = has_many_work_items(outline, self, options).then_some(Host::WorkItems);
        let loops = (0..outline.loops.len()).map(Host::Loop);
        for host in work_items.into_iter().chain(loops) {
            if !self.may_be_the_pipeline(outline, host) {
                continue;
            }
            let Some(nest) = survey(outline, self, options, host) else { continue };
            if nest.loops.is_empty() || nest.most_trips > MOST_TRIPS_OF_A_SHORT_LOOP {
                continue;
            }
            // Processes run at once already, and a pipeline has room for none.
            let has_region = nest.loops.iter().any(|&inner| self.is_region_loop(inner))
                || nest.callees.iter().any(|&callee| self.has_region(callee));
            if has_region {
                continue;
            }
            match objection(&nest) {
                None => self.unroll_under(outline, host, &nest),
                Some(why) => self.note_on(outline, host, PassNote::InnerLoopsStay(why)),
            }
        }
    }

    /// It stays a loop, runs often enough, and has no pragma that settles the matter.
    fn may_be_the_pipeline(&self, outline: &Outline, host: Host) -> bool {
        let Host::Loop(index) = host else { return true };
        let Some(source) = outline.loops[index].source.map(|at| &self.loops[at]) else {
            return false;
        };
        let trips = |index: usize| {
            let source = outline.loops[index].source.and_then(|at| self.loops[at].written_trips);
            source.unwrap_or(FEWEST_ITERATIONS)
        };
        let iterations =
            outline.loops_around(index).map(trips).fold(trips(index), u64::saturating_mul);
        let is_off = source.pipeline.as_ref().is_some_and(|asked| asked.value == Pipelining::Off);
        iterations >= FEWEST_ITERATIONS
            && matches!(self.unrolling[index], None | Some(Unrolling::By(1)))
            && !is_off
            && !self.is_region_loop(index)
            && source.flatten.is_none()
            && !outline.loops[index].source.is_some_and(|at| self.is_reordered(at))
    }

    fn unroll_under(&mut self, outline: &Outline, host: Host, nest: &Nest) {
        let around = match host {
            Host::Loop(index) => outline.loops[index].source.and_then(|at| self.loops[at].location),
            Host::WorkItems => None,
        };
        for &index in &nest.loops {
            self.unrolling[index] = Some(Unrolling::Complete);
            self.note_on_loop(outline, index, PassNote::UnrolledUnasked { around });
        }
        // Their arrays can be registers only once they are the caller's.
        for &routine in &nest.callees {
            self.inlining[routine].get_or_insert(Inlining::Always);
        }
        self.note_on(outline, host, PassNote::InnerLoopsUnrolled { iterations: nest.iterations });
    }

    fn note_on(&mut self, outline: &Outline, host: Host, note: PassNote) {
        if let Host::Loop(index) = host {
            self.note_on_loop(outline, index, note);
        }
    }

    pub(super) fn note_on_loop(&mut self, outline: &Outline, index: usize, note: PassNote) {
        if let Some(source) = outline.loops[index].source
            && !self.loops[source].notes.contains(&note)
        {
            self.loops[source].notes.push(note);
        }
    }
}

/// Why the short loops of a nest should stay loops, if they should.
fn objection(nest: &Nest) -> Option<LeftRolled> {
    if let Some(hinted) = nest.hinted {
        return Some(LeftRolled::Asked { hinted });
    }
    if nest.operations > MOST_OPERATIONS || nest.multipliers > MOST_MULTIPLIERS {
        return Some(LeftRolled::TooLarge);
    }
    let least_ii = nest.busiest_array.div_ceil(PORTS_OF_A_RAM).max(1);
    let gains_little =
        nest.most_trips > MOST_TRIPS_OF_A_TINY_LOOP && nest.iterations < LEAST_GAIN * least_ii;
    if gains_little {
        return Some(LeftRolled::MemoryBound { accesses: nest.busiest_array });
    }
    if nest.is_conditional && least_ii > MOST_II_FOR_A_CONDITIONAL_LOOP {
        return Some(LeftRolled::Conditional);
    }
    None
}
