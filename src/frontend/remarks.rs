//! What LLVM's remarks say became of each loop, and so of the pragmas that asked for it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::Transformed;
use super::loops::{LoopFate, PassNote, SourceLoop};
use super::messages::locate;
use super::outline::Outline;
use super::pragma::Plan;
use super::scalar::Objection;
use super::sources::Sources;
use crate::diagnostic::Diagnostic;
use crate::directive::{LoopWish, Outcome, Unrolling};
use crate::llvm::Module;
use crate::origin::Location;

/// The most copies of one loop's body that unrolling may make, counting the loops around it.
pub const UNROLLED_COPIES_LIMIT: u64 = 4096;

/// Reads remarks as they come, since LLVM announces an unrolling before it spends minutes on it.
pub struct Remarks<'a> {
    outline: &'a Outline<'a>,
    sources: &'a Sources,
    /// By source loop.
    starts: Vec<Option<Location>>,
    fates: FxHashMap<usize, LoopFate>,
    copies: FxHashMap<usize, u64>,
    /// The most iterations that the vectoriser put into one pass; lanes may themselves be unrolled
    /// afterwards.
    lanes: FxHashMap<usize, u32>,
    factors: FxHashMap<usize, u32>,
    distributed: FxHashSet<usize>,
    not_vectorised: FxHashMap<usize, Objection>,
    /// The vectoriser gives its reason at an instruction, and names the loop in a later remark.
    latest_objection: Option<Objection>,
    pub refusal: Option<Diagnostic>,
}

impl<'a> Remarks<'a> {
    pub fn new(outline: &'a Outline, sources: &'a Sources, plan: &Plan) -> Self {
        let starts = plan.loops.iter().map(|source| source.location).collect();
        Self {
            outline,
            sources,
            starts,
            fates: FxHashMap::default(),
            copies: FxHashMap::default(),
            lanes: FxHashMap::default(),
            factors: FxHashMap::default(),
            distributed: FxHashSet::default(),
            not_vectorised: FxHashMap::default(),
            latest_objection: None,
            refusal: None,
        }
    }

    /// False if the optimiser should be stopped.
    pub fn read(&mut self, line: &str) -> bool {
        // The vectoriser is done with a loop. If that is none of the user's, its reason must not
        // pass to the next.
        let is_verdict =
            line.contains("loop not vectorized (Force=true") || line.contains(": vectorized loop");
        let objection = self.latest_objection.take_if(|_| is_verdict);
        let Some((location, text)) = self.split(line) else { return true };
        if let Some(reason) = text
            .strip_prefix("loop not vectorized: ")
            .filter(|_| text.contains("-Rpass-analysis") || !text.ends_with(']'))
        {
            self.latest_objection.get_or_insert(Objection::new(reason, Some(location)));
        }
        let Some(source) = self.starts.iter().position(|&start| start == Some(location)) else {
            return true;
        };
        let mut numbers = text
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse::<u32>().ok());
        let number = numbers.next().unwrap_or(1);
        if text.starts_with("vectorized loop") || text.starts_with("interleaved loop") {
            let lanes = self.lanes.entry(source).or_default();
            *lanes = (*lanes).max(number.saturating_mul(numbers.next().unwrap_or(1)));
        } else if text.starts_with("unrolled loop by") {
            let factor = self.factors.entry(source).or_default();
            *factor = (*factor).max(number);
        }
        if text.starts_with("loop not vectorized (Force=true") {
            self.not_vectorised.insert(source, objection.unwrap_or(Objection::new("", None)));
        } else if text.starts_with("distributed loop") {
            self.distributed.insert(source);
        } else if text.starts_with("vectorized loop") {
            self.fates.insert(source, LoopFate::Vectorised(number));
        } else if text.starts_with("interleaved loop") {
            self.fates.insert(source, LoopFate::PartlyUnrolled(number));
        } else if text.starts_with("completely unrolled") {
            self.fates.entry(source).or_insert(LoopFate::Unrolled);
            return self.count_copies(source, number.into());
        } else if text.starts_with("unrolled loop by") {
            self.fates.entry(source).or_insert(LoopFate::PartlyUnrolled(number));
            return self.count_copies(source, number.into());
        } else if text.contains("unrolled size is too large") {
            return self.count_copies(source, u64::MAX);
        }
        true
    }

    fn split<'t>(&self, line: &'t str) -> Option<(Location, &'t str)> {
        let line = line.strip_prefix("remark: ").unwrap_or(line);
        let mut cuts = line.match_indices(": ").map(|(at, _)| (&line[..at], &line[at + 2..]));
        cuts.find_map(|(place, text)| {
            Some((locate(place, self.sources)?, text.trim_start_matches("remark: ")))
        })
    }

    /// Inner loops are unrolled first.
    fn count_copies(&mut self, source: usize, count: u64) -> bool {
        let loops = &self.outline.loops;
        let inner = loops
            .iter()
            .filter(|inner| inner.parent.is_some_and(|outer| loops[outer].source == Some(source)));
        let inner = inner.filter_map(|inner| inner.source.filter(|&inner| inner != source));
        let copies = count.saturating_mul(
            inner.filter_map(|inner| self.copies.get(&inner).copied()).max().unwrap_or(1),
        );
        self.copies.insert(source, copies);
        if copies > UNROLLED_COPIES_LIMIT {
            let message = format!(
                "unrolling this loop would pass the limit of {UNROLLED_COPIES_LIMIT} copies of a \
                 body, or of 250,000 instructions"
            );
            let help = "unroll it by a small `factor=`; if a `pipeline` pragma around it \
                        asks for the unrolling, move that pragma into the innermost loop";
            self.refusal = Some(Diagnostic::error(self.starts[source], message).help(help));
        }
        self.refusal.is_none()
    }

    /// The starts of the loops that are left.
    fn surviving(&self, after: &Module) -> FxHashSet<Option<Location>> {
        let ids = after.instructions.values().filter_map(|instruction| instruction.loop_id);
        ids.map(|id| self.sources.locate(after, after.loop_info(id).start)).collect()
    }

    /// A loop that is to be unrolled gets no lanes, and does not keep its function a module. So
    /// where LLVM could not unroll one, the program must be optimised again as if nobody had asked.
    /// Says whether there is such a loop.
    pub fn withdraw_failed_unrollings(&self, after: &Module, plan: &mut Plan) -> bool {
        let surviving = self.surviving(after);
        let mut is_any_withdrawn = false;
        for (index, written) in self.outline.loops.iter().enumerate() {
            let Some(source) =
                written.source.filter(|&source| surviving.contains(&self.starts[source]))
            else {
                continue;
            };
            plan.unrolling[index] = match plan.unrolling[index] {
                Some(Unrolling::Complete)
                    if self.fates.get(&source) != Some(&LoopFate::Unrolled) =>
                {
                    plan.own_unrolling(source).filter(|&own| own != Unrolling::Complete)
                }
                Some(Unrolling::By(2..)) if !self.copies.contains_key(&source) => None,
                _ => continue,
            };
            is_any_withdrawn = true;
        }
        is_any_withdrawn
    }

    /// Records each loop's fate, and settles the pragmas that hang on it.
    pub fn settle(self, after: &Module, plan: &mut Plan) {
        let surviving = self.surviving(after);
        for (index, source) in plan.loops.iter_mut().enumerate() {
            // One copy of an inlined loop may be unrolled while another is not.
            let fate = self.fates.get(&index).copied();
            let fate = fate.filter(|&fate| {
                fate != LoopFate::Unrolled || !surviving.contains(&source.location)
            });
            source.fate = fate.unwrap_or(LoopFate::Kept);
            let [lanes, factor] =
                [&self.lanes, &self.factors].map(|counts| counts.get(&index).copied().unwrap_or(1));
            source.widening = lanes.saturating_mul(factor).max(1);
            source.has_copied_body = match source.fate {
                LoopFate::Vectorised(width) => source.widening > width,
                _ => source.widening > 1,
            };
            let is_scalar = !matches!(source.fate, LoopFate::Vectorised(_) | LoopFate::Unrolled);
            let remark = self.not_vectorised.get(&index).map(|why| why.reason(after, self.sources));
            source.not_vectorised = source.not_vectorised.or(remark).filter(|_| is_scalar);
        }
        forget_failed_choices(&mut plan.loops, &surviving);
        for transformation in &plan.transformations {
            let index = transformation.source;
            let source = &plan.loops[index];
            let evidence = match &transformation.wish {
                LoopWish::Unroll(asked) => {
                    self.unrolling(plan, index, *asked, surviving.contains(&source.location))
                }
                _ if source.fate == LoopFate::Unrolled => Transformed::NothingToVectorise,
                LoopWish::Vectorise { width } => vectorising(source, *width),
                LoopWish::StayScalar => Transformed::StaysScalar,
                LoopWish::Interleave { count } => {
                    interleaving(source, self.lanes.get(&index).copied().unwrap_or(1), *count)
                }
                LoopWish::Distribute { .. } if self.distributed.contains(&index) => {
                    Transformed::Distributed
                }
                LoopWish::Distribute { is_on: true } => Transformed::NotDistributed,
                LoopWish::Distribute { is_on: false } => Transformed::KeptWhole,
                LoopWish::Other { key, .. } => Transformed::LeftToLlvm { key: key.clone() },
                // These are requests of the loop, which later stages answer.
                LoopWish::Pipeline(_)
                | LoopWish::Coalesce { .. }
                | LoopWish::Predicate { .. }
                | LoopWish::Independent(_) => continue,
            };
            plan.loop_outcomes.push(Outcome { pragma: transformation.pragma, evidence });
        }
        plan.note_straightened_loops(self.outline);
        plan.drop_requests_of_unrolled_loops();
    }

    fn unrolling(
        &self,
        plan: &Plan,
        index: usize,
        asked: Unrolling,
        survives: bool,
    ) -> Transformed {
        let source = &plan.loops[index];
        let is_overruled = self
            .outline
            .instances_of(index)
            .any(|at| plan.unrolling[at] == Some(Unrolling::Complete));
        let made = self.factors.get(&index).copied().unwrap_or(1);
        match (asked, source.fate) {
            (Unrolling::By(_), LoopFate::Unrolled) if is_overruled => {
                Transformed::UnrolledByPipeline
            }
            (_, LoopFate::Unrolled) => Transformed::Unrolled,
            (Unrolling::By(1), _) => Transformed::NotUnrolled,
            // The loops that the vectoriser makes need not say where they began.
            (_, LoopFate::Kept) if !survives => Transformed::NoLoopLeft,
            _ if self.fates.get(&index) == Some(&LoopFate::Unrolled) => {
                Transformed::SomeCopiesUnrolled
            }
            (Unrolling::By(factor), _) if made == factor => {
                Transformed::UnrolledBy { iterations_at_once: source.iterations_at_once() }
            }
            (Unrolling::By(_), _) if made > 1 => Transformed::UnrolledOnlyBy { factor: made },
            (Unrolling::By(_), _) if self.copies.contains_key(&index) => {
                Transformed::VectorIterationsUnrolled
            }
            (Unrolling::Complete, _) if source.written_trips.is_none() => {
                Transformed::TripsNotConstant
            }
            _ => Transformed::CannotUnroll,
        }
    }
}

/// Where LLVM left a loop that was to be unrolled unasked, neither it nor its host may say so.
fn forget_failed_choices(loops: &mut [SourceLoop], surviving: &FxHashSet<Option<Location>>) {
    let mut hosts = Vec::new();
    for source in loops.iter_mut().filter(|source| surviving.contains(&source.location)) {
        source.notes.retain(|&note| note != PassNote::UnrolledForRegisters);
        source.notes.retain(|note| {
            let PassNote::UnrolledUnasked { around } = *note else { return true };
            hosts.push(around);
            false
        });
    }
    for source in loops.iter_mut().filter(|source| hosts.contains(&source.location)) {
        source.notes.retain(|note| !matches!(note, PassNote::InnerLoopsUnrolled { .. }));
    }
}

fn vectorising(source: &SourceLoop, asked: Option<u32>) -> Transformed {
    match source.fate {
        LoopFate::Vectorised(width) => Transformed::Vectorised { width, asked },
        _ => Transformed::NotVectorised(source.not_vectorised),
    }
}

/// `at_once` is what the vectoriser put into one pass: its lanes, times its copies of the body.
fn interleaving(source: &SourceLoop, at_once: u32, asked: Option<u32>) -> Transformed {
    let made = if let LoopFate::Vectorised(width) = source.fate {
        at_once / width.max(1)
    } else {
        at_once
    };
    match (asked, made) {
        (Some(1), _) => Transformed::KeptUninterleaved,
        (_, 1) => Transformed::NotInterleaved,
        _ => Transformed::Interleaved { copies: made, asked },
    }
}
