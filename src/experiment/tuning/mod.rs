//! `tune`: the search for the pragmas that make a design fastest within its budget.
//!
//! It is guided by bottlenecks, after Sohrabizadeh and others, "AutoDSE" (2022). The last run says
//! which loop takes the time and the schedule says what holds that loop back, so only the moves
//! that speak to that limit are tried.
//!
//! | File | Does |
//! |---|---|
//! | `search` | The rounds, and the chains of steps within each |
//! | `probe` | Builds and simulates one design, and turns down any whose results differ |
//! | `hot` | What a run shows of one loop |
//! | `memory`, `banking`, `loops` | The moves against each kind of limit |
//! | `thrift` | The moves that save area, for a design that starts over its budget |
//!
//! No move changes a result or a port, and none is a promise. The search counts trials and never
//! time, so it gives the same answer on every computer.

mod banking;
mod hot;
mod loops;
mod memory;
mod probe;
mod search;
mod thrift;

use std::path::PathBuf;
use std::sync::Arc;

use super::{Change, Measured};
use crate::compile::Kept;
use crate::design::Design;
use crate::device::Area;
use crate::options::{Measure, Options};
use crate::sim::trace::Run;
pub use search::{Combination, combinations, tune};

/// A design that is slower than the fastest by no more than this share is as good, and then the
/// smallest is taken.
const AS_FAST: f64 = 0.01;

/// The design that a search starts from.
pub struct Start {
    pub design: Arc<Design>,
    pub run: Arc<Run>,
    /// Its early stages, if they are of the files as they are.
    pub kept: Option<Kept>,
    /// The one file that may be given pragmas. Without it, all the user's may.
    pub only_file: Option<PathBuf>,
}

/// One design that was tried, and that gave the original's results.
#[derive(Clone, Debug)]
pub struct Point {
    /// None for the original.
    pub step: Option<Step>,
    pub options: Options,
    pub measured: Measured,
    /// It keeps the budget, and the clock if the original does.
    pub is_allowed: bool,
}

/// What led to a point.
#[derive(Clone, Debug)]
pub struct Step {
    /// The place of the point before it.
    pub from: usize,
    pub changes: Vec<Change>,
    /// What it is meant to remove, as a clause.
    pub limit: String,
}

/// A search so far. The original is its first point.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub points: Vec<Point>,
    pub budget: Area,
    /// None while it goes on.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// No move that it knows gains any more.
    Exhausted,
    OutOfTrials,
    Stopped,
}

impl Tuning {
    /// The call must have returned.
    pub fn new(design: &Design, run: &Run) -> Self {
        let budget = budget(design);
        let measured = Measured::of(design, Some(run));
        let is_allowed = measured.area.fits(budget);
        let original = Point { step: None, options: design.options.clone(), measured, is_allowed };
        Self { points: vec![original], budget, ending: None }
    }

    /// None if nothing that was tried keeps the budget.
    pub fn best(&self) -> Option<usize> {
        best_of(self.points.iter().enumerate())
    }

    /// The points on the way from the original to this one, both included.
    pub fn story(&self, index: usize) -> Vec<usize> {
        let before = |&at: &usize| Some(self.points[at].step.as_ref()?.from);
        let mut story: Vec<usize> = std::iter::successors(Some(index), before).collect();
        story.reverse();
        story
    }

    /// The Pareto front, slowest first: no other allowed point is both as fast and as small in LUTs.
    pub fn front(&self) -> Vec<usize> {
        let mut allowed: Vec<usize> = (0..self.points.len()).collect();
        allowed.retain(|&index| self.points[index].is_allowed);
        allowed.sort_by_key(|&at| (self.points[at].measured.area.lut, self.points[at].time()));
        let mut fastest = u64::MAX;
        allowed.retain(|&index| {
            let time = self.points[index].time();
            let is_faster = time < fastest;
            fastest = fastest.min(time);
            is_faster
        });
        allowed
    }

    /// The changes of a point's story that no later step has replaced.
    pub fn changes(&self, index: usize) -> Vec<Change> {
        let steps = self.story(index).into_iter().filter_map(|at| self.points[at].step.as_ref());
        let tried = &self.points[index].options.tried_pragmas;
        let lasts = |change: &&Change| change.tried().is_some_and(|own| tried.contains(own));
        steps.flat_map(|step| &step.changes).filter(lasts).cloned().collect()
    }
}

impl Point {
    /// In picoseconds.
    pub fn time(&self) -> u64 {
        self.measured.picoseconds().unwrap_or(u64::MAX)
    }
}

/// Of the allowed points that are about as fast as the fastest, the smallest.
fn best_of<'a>(points: impl Iterator<Item = (usize, &'a Point)>) -> Option<usize> {
    let allowed: Vec<_> = points.filter(|(_, point)| point.is_allowed).collect();
    let fastest = allowed.iter().map(|(_, point)| point.time()).min()? as f64;
    let near = allowed.iter().filter(|(_, point)| point.time() as f64 <= fastest * (1.0 + AS_FAST));
    near.min_by_key(|(index, point)| (point.measured.area.lut, *index)).map(|&(index, _)| index)
}

/// All of the part, or less where `[targets]` says so.
fn budget(design: &Design) -> Area {
    let capacity = design.device.capacity;
    let most = |measure: Measure, of_part: u32| match design.options.targets.get(&measure) {
        Some(&target) => target.min(of_part.into()) as u32,
        None => of_part,
    };
    Area {
        lut: most(Measure::Lut, capacity.lut),
        ff: most(Measure::Ff, capacity.ff),
        dsp: most(Measure::Dsp, capacity.dsp),
        bram18: most(Measure::Bram18, capacity.bram18),
        uram: most(Measure::Uram, capacity.uram),
    }
}

/// By what shares an area passes a budget, added up over its kinds. It is 0 if it fits.
fn excess(area: Area, budget: Area) -> f64 {
    let kinds = |area: Area| [area.lut, area.ff, area.dsp, area.bram18, area.uram];
    let over =
        |(used, most): (u32, u32)| f64::from(used.saturating_sub(most)) / f64::from(most.max(1));
    kinds(area).into_iter().zip(kinds(budget)).map(over).sum()
}

/// Some changes that are worth trying together.
#[derive(Clone)]
struct Proposal {
    changes: Vec<Change>,
    /// As in [`Step`].
    limit: String,
}

impl Proposal {
    /// None without any change.
    fn new(limit: String, changes: impl IntoIterator<Item = Change>) -> Option<Self> {
        let changes: Vec<Change> = changes.into_iter().collect();
        (!changes.is_empty()).then_some(Self { changes, limit })
    }
}
