//! Which loops LLVM is to unroll or vectorise: by their own pragmas, and because a pipeline lies
//! around them.

use super::first_call;
use super::inlining::Inlining;
use super::plan::{Plan, Site};
use crate::directive::{
    Dependence, Independence, LoopWish, Pipelining, PragmaId, Subject, Unrolling,
};
use crate::frontend::evidence::Misplaced;
use crate::frontend::loops::LoopFate;
use crate::frontend::outline::Outline;
use crate::frontend::translation::PragmaOrigin;
use crate::llvm::Instruction;

/// A longer loop that only the first call runs stays a loop, even under a pipeline.
const MOST_TRIPS_UNROLLED_FOR_ONE_CALL: u64 = 128;

/// One wish of a pragma for one loop.
pub struct Transformation {
    pub pragma: PragmaId,
    /// The loop's place in `Plan::loops`.
    pub source: usize,
    pub wish: LoopWish,
}

impl Plan {
    pub(super) fn transform(&mut self, site: &Site, source: usize, wish: LoopWish) {
        if let LoopWish::Unroll(unrolling) = wish {
            let clashes = |old: &Transformation| {
                old.source == source && matches!(old.wish, LoopWish::Unroll(_))
            };
            if let Some(at) = self.transformations.iter().position(clashes) {
                let old = self.transformations.remove(at).pragma;
                // A pragma for several loops still holds for the others.
                if self.transformations.iter().all(|other| other.pragma != old) {
                    self.supersede(old, site);
                }
            }
            for index in site.outline.instances_of(source) {
                self.unrolling[index] = Some(unrolling);
            }
        }
        self.transformations.push(Transformation { pragma: site.pragma, source, wish });
    }

    pub(super) fn transform_next_loop(
        &mut self,
        site: &Site,
        wishes: Vec<LoopWish>,
    ) -> Result<(), Misplaced> {
        let own = site.outline.loops.iter().filter(|written| written.routine == site.routines[0]);
        let later = own
            .filter_map(|written| written.source)
            .filter(|&at| self.loops[at].location >= Some(site.location));
        let next =
            later.min_by_key(|&at| self.loops[at].location).ok_or(Misplaced::NoLoopFollows)?;
        for wish in wishes {
            self.hint(site, next, wish)?;
        }
        Ok(())
    }

    /// Some wishes are LLVM's to grant. The others become the requests that Vitis's pragmas make.
    fn hint(&mut self, site: &Site, source: usize, wish: LoopWish) -> Result<(), Misplaced> {
        match wish {
            LoopWish::Pipeline(pipelining) => {
                self.pipelining_hints.push(site.pragma);
                if let Some(old) = self.loops[source].pipeline.replace(site.request(pipelining)) {
                    self.supersede(old.pragma, site);
                }
            }
            LoopWish::Coalesce { levels } => self.coalesce(site, source, levels),
            LoopWish::Predicate { is_on } => {
                self.loops[source].predication = Some(site.request(is_on))
            }
            LoopWish::Independent(independence) => {
                self.promise(site, Some(source), promise_of(independence))?;
            }
            _ => self.transform(site, source, wish),
        }
        Ok(())
    }

    /// Loops run as one wherever that pays, so the loops below those levels must be told not to.
    fn coalesce(&mut self, site: &Site, source: usize, levels: Option<u32>) {
        self.loops[source].flatten = Some(site.request(levels != Some(1)));
        let outline = site.outline;
        for (index, written) in outline.loops.iter().enumerate() {
            let is_first = |outer: usize| outline.loops[outer].source == Some(source);
            let loops_between = outline.loops_around(index).position(is_first);
            if let (Some(between), Some(inner)) = (loops_between, written.source)
                && levels == Some(between as u32 + 1)
            {
                self.loops[inner].flatten.get_or_insert(site.request(false));
            }
        }
    }

    /// `unroll region`. The loop that the pragma stands in stays as it is.
    pub(super) fn unroll_inside(
        &mut self,
        site: &Site,
        unrolling: Unrolling,
    ) -> Result<(), Misplaced> {
        let outline = site.outline;
        let is_inside = |index: usize| match site.inside {
            Some(source) => {
                outline.loops_around(index).any(|outer| outline.loops[outer].source == Some(source))
            }
            None => site.routines.contains(&outline.loops[index].routine),
        };
        let inside = (0..outline.loops.len()).filter(|&index| is_inside(index));
        let mut sources: Vec<usize> =
            inside.filter_map(|index| outline.loops[index].source).collect();
        sources.sort_unstable();
        sources.dedup();
        if sources.is_empty() {
            return Err(Misplaced::NoLoopInside);
        }
        for source in sources {
            self.transform(site, source, LoopWish::Unroll(unrolling));
        }
        Ok(())
    }

    /// What a source loop's own pragma asks for.
    pub fn own_unrolling(&self, source: usize) -> Option<Unrolling> {
        self.transformations.iter().find_map(|transformation| match transformation.wish {
            LoopWish::Unroll(unrolling) if transformation.source == source => Some(unrolling),
            _ => None,
        })
    }

    /// The lanes that a tried `#pragma clang loop` asks of a source loop. Clang never sees that, so
    /// its hints are ours to write.
    pub fn tried_width(&self, source: usize) -> Option<u32> {
        self.transformations.iter().find_map(|transformation| {
            let is_tried = self.pragmas[transformation.pragma].origin == PragmaOrigin::Tried;
            match transformation.wish {
                LoopWish::Vectorise { width } if is_tried && transformation.source == source => {
                    width
                }
                _ => None,
            }
        })
    }

    /// A pipeline's body must be straight code: the loops under it unroll, and the functions that
    /// it calls are inlined.
    pub(super) fn unroll_under_pipelines(&mut self, outline: &Outline) {
        let mut flat = self.pipelined_routines.clone();
        let mut code: Vec<&Instruction> =
            flat.iter().flat_map(|&index| outline.routine_body(index)).collect();
        for index in 0..outline.loops.len() {
            if self.lies_under_pipeline(outline, index) {
                self.unrolling[index] = Some(Unrolling::Complete);
            } else if self.is_to_be_pipelined(outline, index) {
                code.extend(outline.loop_body(index));
            }
        }
        for callee in outline.routines_under(code.into_iter()) {
            if *self.inlining[callee].get_or_insert(Inlining::Always) == Inlining::Always {
                flat.push(callee);
            }
        }
        let run_once = if flat.is_empty() { Vec::new() } else { first_call::routines(outline) };
        for (written, unrolling) in outline.loops.iter().zip(&mut self.unrolling) {
            let trips = written.source.and_then(|source| self.loops[source].written_trips);
            let fills_a_table = run_once.contains(&written.routine)
                && written.parent.is_none()
                && trips.is_none_or(|trips| trips > MOST_TRIPS_UNROLLED_FOR_ONE_CALL);
            if flat.contains(&written.routine) && !fills_a_table {
                *unrolling = Some(Unrolling::Complete);
            }
        }
    }

    /// Notes which `pipeline` pragmas have changed the program already, whatever becomes of their
    /// own loops.
    pub fn note_straightened_loops(&mut self, outline: &Outline) {
        for index in 0..outline.loops.len() {
            if !self.is_to_be_pipelined(outline, index) || self.lies_under_pipeline(outline, index)
            {
                continue;
            }
            let is_unrolled = |inner: usize| {
                outline.loops[inner]
                    .source
                    .is_some_and(|at| self.loops[at].fate == LoopFate::Unrolled)
            };
            let holds_unrolled = (index..outline.loops.len()).any(|inner| {
                is_unrolled(inner) && outline.loops_around(inner).any(|outer| outer == index)
            });
            let callees = outline.routines_under(outline.loop_body(index));
            let inlines =
                callees.iter().any(|&callee| self.inlining[callee] == Some(Inlining::Always));
            if let Some(source) = outline.loops[index].source {
                self.loops[source].is_straightened |= holds_unrolled || inlines;
            }
        }
    }

    fn is_to_be_pipelined(&self, outline: &Outline, index: usize) -> bool {
        let request =
            outline.loops[index].source.and_then(|source| self.loops[source].pipeline.as_ref());
        request.is_some_and(|request| {
            request.value != Pipelining::Off && !self.pipelining_hints.contains(&request.pragma)
        })
    }

    fn lies_under_pipeline(&self, outline: &Outline, index: usize) -> bool {
        outline.loops_around(index).any(|outer| self.is_to_be_pipelined(outline, outer))
    }
}

fn promise_of(independence: Independence) -> Dependence {
    let none_at_all = Dependence {
        variable: None,
        between_iterations: true,
        directions: [true; 3],
        distance: None,
        is_only_backwards: false,
    };
    match independence {
        Independence::AsLanes => Dependence { is_only_backwards: true, ..none_at_all },
        Independence::Of { array, distance } => {
            let variable = array.map(|name| Subject { name, ..Subject::default() });
            Dependence { variable, distance, ..none_at_all }
        }
    }
}
