//! What a run shows of one innermost loop of the hardware, and which written loops it stands for.

use std::cmp::Reverse;

use cranelift_entity::{EntityRef, EntitySet};

use super::probe::Probe;
use crate::datapath::graph::{Datapath, Op, OpKind};
use crate::design::{Design, LoopReport};
use crate::directive::{Constraint, Directive, Move};
use crate::experiment::{Change, Spot};
use crate::explain::profile::{self, LoopTotals};
use crate::explain::{Subject, dataflow, names};
use crate::frontend::loops::{LoopId, LoopKind, PassNote, SourceLoop};
use crate::origin::{Location, Purpose};
use crate::schedule::plan::{Limit, Pipeline, Recurrence};
use crate::transform::analysis::calls::calls;
use crate::transform::ir::FunctionId;

/// A loop with less than one part in so many of the call's cycles is left alone.
const PARTS_OF_A_CALL: u64 = 33;

pub struct Hot<'a> {
    pub probe: &'a Probe,
    pub design: &'a Design,
    pub report: &'a LoopReport,
    pub function: FunctionId,
    /// In `Datapath::loops`.
    pub place: usize,
    pub totals: LoopTotals,
    /// The written loop whose body it runs, and then those around that. Empty for a loop that the
    /// compiler has added.
    pub nest: Vec<LoopId>,
}

/// Tells a loop from the others, and from what it was before a step changed it.
#[derive(PartialEq)]
pub struct Signature {
    location: Option<Location>,
    ii: Option<u32>,
    iterations: u64,
    /// Their logarithm, as other steps may move them a little.
    cycles: u32,
}

/// The loops that a round works on, in any of its designs.
pub enum Focus {
    Everything,
    /// Those within these lines, and those that fill copies.
    Lines {
        first: Location,
        last: u32,
    },
}

impl<'a> Hot<'a> {
    /// Those that ran, the one with the most cycles first.
    pub fn all(probe: &'a Probe) -> Vec<Self> {
        let design = &*probe.design;
        let mut all: Vec<Self> = Vec::new();
        for report in profile::innermost_loops(design).map(|it| profile::merged_into(design, it)) {
            let Some((function, place)) = report.hardware else { continue };
            let totals = profile::loop_totals(design, &probe.run, report);
            if totals.iterations > 0 && all.iter().all(|hot| hot.report.hardware != report.hardware)
            {
                let nest = written_nest(design, design.datapath(function), place);
                all.push(Self { probe, design, report, function, place, totals, nest });
            }
        }
        all.sort_by_key(|hot| Reverse(hot.totals.cycles));
        all
    }

    /// The hottest loop that uses a buffer, or that runs within a loop or a region. It may lie in a
    /// function that is called from there.
    pub fn of_subject(probe: &'a Probe, subject: Subject) -> Option<Self> {
        let design = &*probe.design;
        let mut all = Self::all(probe).into_iter();
        match subject {
            Subject::Buffer(id, _) => all.find(|hot| {
                hot.with_outer_code().any(|op| profile::buffer_of(design, op) == Some(id))
            }),
            Subject::Loop(id) => {
                let host = profile::unrolled_into(design, &probe.run, id).map(|it| it.hardware);
                let callees = callees_of(design, id);
                all.find(|hot| {
                    hot.report.source == id
                        || hot.nest.contains(&id)
                        || host == Some(hot.report.hardware)
                        || callees.contains(hot.function)
                })
            }
            Subject::Region(id) => {
                let (slowest, _) = dataflow::slowest(design, &probe.run, id)?;
                let report = dataflow::hottest_loop(design, &probe.run, slowest)?;
                all.find(|hot| hot.report.hardware == report.hardware)
            }
        }
    }

    pub fn matters(&self) -> bool {
        self.totals.cycles.saturating_mul(PARTS_OF_A_CALL) >= self.probe.run.cycles
    }

    pub fn signature(&self) -> Signature {
        Signature {
            location: self.source().location,
            ii: self.report.ii,
            iterations: self.totals.iterations,
            cycles: self.totals.cycles.max(1).ilog2(),
        }
    }

    pub fn focus(&self) -> Focus {
        let outermost =
            self.nest.last().map_or(self.source(), |&id| &self.design.program.loops[id]);
        // What speeds up the filling of a copy may slow down any loop that uses it.
        match outermost.location.filter(|_| outermost.kind != LoopKind::BlockCopy) {
            Some(first) => Focus::Lines { first, last: outermost.last_line },
            None => Focus::Everything,
        }
    }

    pub fn source(&self) -> &'a SourceLoop {
        &self.design.program.loops[self.report.source]
    }

    /// The written loop so many levels out.
    pub fn written(&self, level: usize) -> Option<&'a SourceLoop> {
        self.nest.get(level).map(|&id| &self.design.program.loops[id])
    }

    /// As the source counts them, whatever a move has made of that loop.
    pub fn written_trips(&self, level: usize) -> Option<u64> {
        self.design.translation.loops.get(self.nest.get(level)?.index())?.written_trips
    }

    /// Whether a move has given the written loops another shape.
    pub fn is_reordered(&self) -> bool {
        let mut notes = self.nest.iter().flat_map(|&id| &self.design.program.loops[id].notes);
        notes.any(|note| matches!(note, PassNote::Reordered(_)))
    }

    pub fn datapath(&self) -> &'a Datapath {
        self.design.datapath(self.function)
    }

    pub fn pipeline(&self) -> Option<&'a Pipeline> {
        self.design.head_of(self.report)?.2.pipeline.as_ref()
    }

    /// If one allows no lower II than the loop has.
    pub fn recurrence(&self) -> Option<&'a Recurrence> {
        let pipeline = self.pipeline().filter(|pipeline| pipeline.ii > 1)?;
        let is_limit =
            |it: &&Recurrence| pipeline.limit == Limit::Recurrence || it.bound == pipeline.ii;
        pipeline.recurrence.as_ref().filter(is_limit)
    }

    pub fn own_code(&self) -> impl Iterator<Item = &'a Op> + use<'a> {
        code_of(self.datapath(), Some(self.place))
    }

    /// What the loop around it does between its runs, if there is one.
    pub fn outer_code(&self) -> impl Iterator<Item = &'a Op> + use<'a> {
        let datapath = self.datapath();
        let parent = datapath.loops[self.place].parent;
        parent.into_iter().flat_map(move |parent| code_of(datapath, Some(parent)))
    }

    pub fn with_outer_code(&self) -> impl Iterator<Item = &'a Op> + use<'a> {
        self.own_code().chain(self.outer_code())
    }

    /// The cycles that the loop around it spends outside it, unless that holds other loops too.
    pub fn outer_cycles(&self) -> u64 {
        let datapath = self.datapath();
        let Some(parent) = datapath.loops[self.place].parent else { return 0 };
        let regions = datapath.regions.iter().filter(|(_, region)| region.in_loop == Some(parent));
        let totals = regions.map(|(id, _)| self.probe.run.functions[self.function].regions[id]);
        totals.map(|totals| totals.active + totals.stalled).sum()
    }

    /// Those beyond one for each iteration.
    pub fn lost_cycles(&self) -> u64 {
        (self.totals.cycles + self.outer_cycles()).saturating_sub(self.totals.iterations)
    }

    pub fn operations(&self) -> u64 {
        let works = |op: &&Op| op.in_hardware && op.origin.purpose == Purpose::Program;
        self.own_code().filter(works).count() as u64
    }

    /// What holds it back, as a clause.
    pub fn limit(&self) -> String {
        let name = names::of_loop(self.design, self.report.source);
        let waits = self.totals.stalled + self.totals.idle;
        match (names::limit(self.design, self.report), self.report.ii) {
            (Some(limit), Some(ii)) => format!("{name} has II {ii}, as {limit}"),
            (Some(_), None) => format!("{name} is not pipelined"),
            (None, _) if 2 * waits > self.totals.cycles => format!("{name} mostly waits for DDR"),
            (None, _) => format!("{name} does only one iteration a cycle"),
        }
    }

    /// A move in the body of the written loop so many levels out.
    pub fn move_in(&self, level: usize, title: String, asked: Move) -> Option<Change> {
        let spot = Spot::InLoop(self.written(level)?.location?);
        Change::pragma(self.design, title, spot, Directive::Constraint(Constraint::Move(asked)))
    }

    /// Such as `the loop at line 4`.
    pub fn name_of(&self, level: usize) -> String {
        self.nest.get(level).map(|&id| names::of_loop(self.design, id)).unwrap_or_default()
    }
}

impl Focus {
    pub fn loops<'a>(&self, probe: &'a Probe) -> Vec<Hot<'a>> {
        let mut loops = Hot::all(probe);
        if let Self::Lines { first, last } = *self {
            let is_within =
                |at: Location| at.file == first.file && (first.line..=last).contains(&at.line);
            let is_own = |source: &SourceLoop| {
                source.kind == LoopKind::BlockCopy || source.location.is_some_and(is_within)
            };
            loops.retain(|hot| is_own(hot.source()));
        }
        loops
    }

    /// What the call would take if each of its loops did an iteration in every cycle.
    pub fn least_cycles(&self, probe: &Probe) -> u64 {
        let lost = self.loops(probe).iter().map(Hot::lost_cycles).sum();
        let least = probe.run.cycles.saturating_sub(lost);
        least.max(probe.least_cycles_of_ddr())
    }
}

fn code_of(datapath: &Datapath, place: Option<usize>) -> impl Iterator<Item = &Op> {
    let regions = datapath.regions.values().filter(move |region| region.in_loop == place);
    regions.flat_map(|region| &region.ops).map(|&op| &datapath.ops[op])
}

fn written_nest(design: &Design, datapath: &Datapath, place: usize) -> Vec<LoopId> {
    let loops = &design.program.loops;
    let own = &datapath.loops[place];
    if loops[own.source].kind != LoopKind::Written {
        return Vec::new();
    }
    // After an interchange, the loop that was written inside may lie further out.
    let around = std::iter::successors(Some(own), |it| Some(&datapath.loops[it.parent?]));
    let sources = around.flat_map(|it| it.flattened.iter().chain([&it.source]));
    let innermost = sources.filter(|&&id| holds(&loops[own.source], &loops[id]));
    let innermost = innermost.max_by_key(|&&id| loops[id].location).unwrap_or(&own.source);

    let is_around =
        |source: &SourceLoop| source.kind == LoopKind::Written && holds(source, &loops[*innermost]);
    let mut nest: Vec<LoopId> = loops.keys().filter(|&id| is_around(&loops[id])).collect();
    nest.sort_by_key(|&id| Reverse(loops[id].location));
    nest
}

/// Whether a loop is written within another, or is that loop.
fn holds(outer: &SourceLoop, inner: &SourceLoop) -> bool {
    let Some((start, at)) = outer.location.zip(inner.location) else { return false };
    start.file == at.file && start <= at && inner.last_line <= outer.last_line
}

/// The functions that a loop calls, however indirectly.
fn callees_of(design: &Design, id: LoopId) -> EntitySet<FunctionId> {
    let mut pending = Vec::new();
    for (function, place) in profile::copies(design, None, id).iter().filter_map(|it| it.hardware) {
        let datapath = design.datapath(function);
        let ops = profile::regions_of(datapath, place).flat_map(|it| &datapath.regions[it].ops);
        for &op in ops {
            if let OpKind::Call(callee) = datapath.ops[op].kind {
                pending.push(callee);
            }
        }
    }
    let mut reached = EntitySet::new();
    while let Some(function) = pending.pop() {
        if reached.insert(function) {
            pending.extend(calls(&design.program.functions[function]).map(|(_, callee)| callee));
        }
    }
    reached
}
