//! The search itself: greedy over *rounds*, with some foresight within each.
//!
//! 1. A round takes the first [`Plan`] that has not been given up, for the hottest loop first.
//! 2. It tries each *opening* of that plan: a move against the loop's limit, or one that gives it
//!    more to do at once. An opening alone often gains nothing, as another limit takes over.
//! 3. So each opening starts a *chain*, whose next step is the best *lift* of whatever limits it
//!    then. A chain is dropped once it could not win even at an II of 1 and without waiting.
//! 4. The round's best design is the next round's start. If it is no faster, the plan is given up.
//!
//! For a matrix product the winning chain is: pipeline the middle loop, which fills the bus; copy
//! `b` on chip, which leaves it too few ports; split `b` into banks.
//!
//! The chains advance together, and each step of all of them is built side by side.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::ThreadPool;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::hot::{Focus, Hot, Signature};
use super::probe::Probe;
use super::{Ending, Point, Proposal, Start, Step, Tuning, best_of, excess, loops, memory, thrift};
use crate::cancel::Cancel;
use crate::compile::prepare;
use crate::directive::TriedPragma;
use crate::experiment::{Measured, Remedy, Watch, rewrite, session_under, thread_pool};
use crate::explain::Subject;

/// The search ends once it has built so many operations, and so many times those of the original.
/// Each trial counts as some more, for clang.
const MOST_WORK: u64 = 30_000;
const MOST_ORIGINALS: u64 = 40;
const WORK_OF_A_TRIAL: u64 = 200;
const MOST_LIFTS: usize = 4;
/// That go on after each step.
const MOST_CHAINS: usize = 2;
/// A step is not worth its pragma if it saves less than this share of the time.
const LEAST_GAIN: f64 = 0.02;
const MOST_COMBINATIONS: usize = 3;

/// A remedy that the search has found, and what it gave.
pub struct Combination {
    pub remedy: Remedy,
    pub measured: Measured,
}

/// `report` is shown the search whenever it has new points.
pub fn tune(start: Start, cancel: &Cancel, report: &mut dyn FnMut(&Tuning)) -> Tuning {
    let mut tuning = Tuning::new(&start.design, &start.run);
    if let Some((mut search, original)) = Search::new(start, cancel, report) {
        let fitting = search.shrink(original);
        if search.tuning.points[fitting.point].is_allowed {
            search.speed_up(fitting);
        }
        let ending = (search.work_left == 0).then_some(Ending::OutOfTrials);
        tuning = Tuning { ending, ..search.tuning };
    }
    let ending = if cancel.is_cancelled() { Some(Ending::Stopped) } else { tuning.ending };
    Tuning { ending: ending.or(Some(Ending::Exhausted)), ..tuning }
}

/// One round for `why`: the chains that start at its subject and gain, the fastest first. Those
/// that are among the `offered` remedies are left out.
pub fn combinations(
    start: Start,
    subject: Subject,
    offered: &[Remedy],
    cancel: &Cancel,
) -> Vec<Combination> {
    let watch = Watch::of(&start.design, subject);
    let mut report = |_: &Tuning| ();
    let search = start.run.has_returned().then(|| Search::new(start, cancel, &mut report));
    let Some((mut search, original)) = search.flatten() else { return Vec::new() };
    let Some(hot) = Hot::of_subject(&original.probe, subject) else { return Vec::new() };
    let openings = match subject {
        Subject::Buffer(id, _) => memory::for_buffer(&hot, id, search.tuning.budget),
        Subject::Loop(id) => {
            let mut openings = search.lifts(&hot);
            openings.extend(loops::pipeline_around(&hot, id, search.tuning.budget));
            openings
        }
        Subject::Region(_) => search.lifts(&hot),
    };
    let tried = search.round(&original, &hot.focus(), openings);

    let tuning = &search.tuning;
    let opening = |point: usize| tuning.story(point)[1];
    let mut bests = Vec::new();
    for first in tried.iter().map(|node| node.point).filter(|&point| opening(point) == point) {
        let chain = tuning.points.iter().enumerate().skip(1);
        bests.extend(best_of(chain.filter(|&(point, _)| opening(point) == first)));
    }
    bests.retain(|&point| is_gain(tuning.points[0].time(), tuning.points[point].time()));
    bests.sort_by_key(|&point| (tuning.points[point].time(), tuning.changes(point).len()));
    bests.dedup_by_key(|point| tuning.points[*point].time());

    let mut found = Vec::new();
    for point in bests {
        let Point { options, measured, .. } = tuning.points[point].clone();
        let remedy = Remedy { changes: tuning.changes(point), caution: None, options, watch };
        if !offered.iter().any(|other| other.says_the_same(&remedy)) {
            found.push(Combination { remedy, measured });
        }
    }
    found.truncate(MOST_COMBINATIONS);
    found
}

fn is_gain(before: u64, after: u64) -> bool {
    (after as f64) < before as f64 * (1.0 - LEAST_GAIN)
}

struct Search<'a> {
    tuning: Tuning,
    /// The pragmas of each trial so far.
    seen: Vec<Vec<TriedPragma>>,
    work_left: u64,
    only_file: Option<PathBuf>,
    pool: ThreadPool,
    cancel: &'a Cancel,
    report: &'a mut dyn FnMut(&Tuning),
}

/// A point whose design is still at hand.
#[derive(Clone)]
struct Node {
    point: usize,
    probe: Arc<Probe>,
}

/// What a round sets out to do.
#[derive(Clone, Copy)]
enum Plan<'a> {
    /// Remove what holds a loop back.
    Lift(&'a Hot<'a>),
    /// Bring on chip what the call waits for outside its hot loops.
    Copy,
    /// Give a loop more to do at once.
    Widen(&'a Hot<'a>),
    /// Let loops run at the same time.
    Overlap,
}

impl<'a> Plan<'a> {
    /// Those that take little area come first.
    fn all(hot_loops: &'a [Hot<'a>]) -> Vec<Self> {
        let mut plans = Vec::from_iter(hot_loops.iter().filter(|it| it.matters()).map(Self::Lift));
        plans.push(Self::Copy);
        plans.extend(hot_loops.iter().filter(|it| it.matters()).map(Self::Widen));
        plans.push(Self::Overlap);
        plans
    }

    fn hot(self) -> Option<&'a Hot<'a>> {
        match self {
            Self::Lift(hot) | Self::Widen(hot) => Some(hot),
            Self::Copy | Self::Overlap => None,
        }
    }

    /// A plan that has failed is tried again only once its loop has changed.
    fn attempt(self) -> Attempt {
        match self {
            Self::Lift(hot) => Attempt::Lift(hot.signature()),
            Self::Copy => Attempt::Copy,
            Self::Widen(hot) => Attempt::Widen(hot.signature()),
            Self::Overlap => Attempt::Overlap,
        }
    }
}

/// A plan, in terms that hold from one design to the next.
#[derive(PartialEq)]
enum Attempt {
    Lift(Signature),
    Copy,
    Widen(Signature),
    Overlap,
}

impl<'a> Search<'a> {
    fn new(
        start: Start,
        cancel: &'a Cancel,
        report: &'a mut dyn FnMut(&Tuning),
    ) -> Option<(Self, Node)> {
        let Start { design, run, kept, only_file } = start;
        let tuning = Tuning::new(&design, &run);
        let Point { options, measured, .. } = tuning.points[0].clone();
        let kept = match kept.filter(|kept| kept.is_of(&design)) {
            Some(kept) => kept,
            None => prepare(None, &options, &mut session_under(cancel)).ok()?,
        };
        let probe = Arc::new(Probe { design, run, kept, options, measured });
        let pool = thread_pool(usize::MAX).ok()?;
        let work_left = MOST_WORK + MOST_ORIGINALS * probe.work();
        let search = Self { tuning, seen: Vec::new(), work_left, only_file, pool, cancel, report };
        Some((search, Node { point: 0, probe }))
    }

    fn is_over(&self) -> bool {
        self.cancel.is_cancelled() || self.work_left == 0
    }

    fn time(&self, node: &Node) -> u64 {
        self.tuning.points[node.point].time()
    }

    /// Gives up speed until the design keeps its budget, or until nothing makes it smaller.
    fn shrink(&mut self, mut current: Node) -> Node {
        let budget = self.tuning.budget;
        let over = |node: &Node| excess(node.probe.measured.area, budget);
        while over(&current) > 0.0 && !self.is_over() {
            let proposals = thrift::proposals(&current.probe, budget);
            let mut tried = self.try_all(proposals.into_iter().map(|it| (current.clone(), it)));
            tried.sort_by(|a, b| over(a).total_cmp(&over(b)).then(self.time(a).cmp(&self.time(b))));
            match tried.into_iter().next() {
                Some(smaller) if over(&smaller) < over(&current) => current = smaller,
                _ => break,
            }
        }
        current
    }

    fn speed_up(&mut self, mut current: Node) {
        let mut given_up = Vec::new();
        while !self.is_over() {
            let probe = current.probe.clone();
            let hot_loops = Hot::all(&probe);
            let mut plans = Plan::all(&hot_loops).into_iter();
            let Some(plan) = plans.find(|plan| !given_up.contains(&plan.attempt())) else { return };
            let focus = plan.hot().map_or(Focus::Everything, Hot::focus);
            let tried = self.round(&current, &focus, self.openings(&probe, plan));

            let points = tried.iter().map(|node| (node.point, &self.tuning.points[node.point]));
            let best = best_of(points).and_then(|best| tried.iter().find(|it| it.point == best));
            match best.filter(|best| is_gain(self.time(&current), self.time(best))) {
                Some(best) => current = best.clone(),
                None => given_up.push(plan.attempt()),
            }
        }
    }

    fn openings(&self, probe: &Probe, plan: Plan) -> Vec<Proposal> {
        let budget = self.tuning.budget;
        match plan {
            Plan::Copy => memory::copies(probe, None, budget),
            Plan::Lift(hot) => {
                let mut openings = [self.lifts(hot), memory::tilings(hot, budget)].concat();
                // Unrolled, a chain of dependences only makes the loop around it deeper.
                let outer = hot.nest.get(1).filter(|_| hot.recurrence().is_some());
                openings
                    .extend(outer.and_then(|&outer| loops::pipeline_around(hot, outer, budget)));
                openings
            }
            Plan::Widen(hot) => loops::widenings(hot, budget),
            Plan::Overlap => loops::dataflow(probe),
        }
    }

    /// The moves against what limits a loop now.
    fn lifts(&self, hot: &Hot) -> Vec<Proposal> {
        let mut lifts = memory::copies(hot.probe, Some(hot), self.tuning.budget);
        lifts.extend(memory::line_buffers(hot));
        lifts.extend(memory::banks(hot));
        lifts.extend(memory::forwarding(hot));
        lifts.extend(loops::other_orders(hot));
        lifts.extend(loops::pipelining(hot));
        lifts
    }

    /// Gives all the designs that it comes to.
    fn round(&mut self, start: &Node, focus: &Focus, openings: Vec<Proposal>) -> Vec<Node> {
        let mut chains = self.try_all(openings.into_iter().map(|it| (start.clone(), it)));
        let mut tried = chains.clone();
        for _ in 0..MOST_LIFTS {
            let allowed = tried.iter().filter(|node| self.tuning.points[node.point].is_allowed);
            let to_beat =
                allowed.fold(start.probe.run.cycles, |it, node| it.min(node.probe.run.cycles));
            chains.retain(|node| is_gain(to_beat, focus.least_cycles(&node.probe)));
            chains.sort_by_cached_key(|node| focus.least_cycles(&node.probe));
            chains.truncate(MOST_CHAINS);

            let mut requests = Vec::new();
            for node in &chains {
                let lifts = self.next_steps(node, focus).into_iter();
                requests.extend(lifts.map(|lift| (node.clone(), lift)));
            }
            let steps = self.try_all(requests.into_iter());
            chains = chains.iter().filter_map(|node| self.best_step_from(node, &steps)).collect();
            tried.extend(steps);
        }
        tried
    }

    fn next_steps(&self, node: &Node, focus: &Focus) -> Vec<Proposal> {
        let mut hot_loops = focus.loops(&node.probe);
        if !node.probe.measured.area.fits(self.tuning.budget) {
            let widest = hot_loops.iter().max_by_key(|hot| hot.operations());
            return Vec::from_iter(
                widest.and_then(|hot| thrift::longer_ii(hot, self.tuning.budget)),
            );
        }
        hot_loops.sort_by_key(|hot| Reverse(hot.lost_cycles()));
        let mut lifts = hot_loops.iter().filter(|hot| hot.matters()).map(|hot| self.lifts(hot));
        lifts.find(|lifts| !lifts.is_empty()).unwrap_or_default()
    }

    fn best_step_from(&self, node: &Node, steps: &[Node]) -> Option<Node> {
        let point = |step: &Node| &self.tuning.points[step.point];
        let own = steps
            .iter()
            .filter(|step| point(step).step.as_ref().map(|it| it.from) == Some(node.point));
        let allowed = best_of(own.clone().map(|step| (step.point, point(step))));
        let fastest = own.clone().min_by_key(|step| point(step).time());
        own.clone().find(|step| Some(step.point) == allowed).or(fastest).cloned()
    }

    /// Side by side, but their points are added in the order in which they were asked for.
    fn try_all(&mut self, requests: impl Iterator<Item = (Node, Proposal)>) -> Vec<Node> {
        let mut fresh = Vec::new();
        for (from, mut proposal) in requests {
            proposal.changes.retain(|it| it.tried().is_some_and(|it| self.can_write(&from, it)));
            let pragmas = from.probe.options_with(&proposal).tried_pragmas;
            let is_among = |known: &Vec<TriedPragma>| {
                known.len() == pragmas.len() && pragmas.iter().all(|pragma| known.contains(pragma))
            };
            let is_known =
                is_among(&from.probe.options.tried_pragmas) || self.seen.iter().any(is_among);
            if !is_known && !self.is_over() {
                self.seen.push(pragmas);
                fresh.push((from, proposal));
            }
        }
        let cancel = self.cancel;
        let results: Vec<_> = self.pool.install(|| {
            let trial = |session: &mut _, (from, proposal): &(Node, Proposal)| {
                if cancel.is_cancelled() { None } else { from.probe.after(proposal, session) }
            };
            fresh.par_iter().map_init(|| session_under(cancel), trial).collect()
        });

        let mut nodes = Vec::new();
        for ((from, proposal), result) in fresh.into_iter().zip(results) {
            let work = result.as_ref().map_or(0, |(probe, _)| probe.work());
            self.work_left = self.work_left.saturating_sub(WORK_OF_A_TRIAL + work);
            let Some((probe, changes)) = result else { continue };
            let measured = probe.measured.clone();
            let is_allowed = measured.area.fits(self.tuning.budget)
                && measured.period_ps <= self.tuning.points[0].measured.period_ps;
            let step = Some(Step { from: from.point, changes, limit: proposal.limit });
            nodes.push(Node { point: self.tuning.points.len(), probe: Arc::new(probe) });
            let options = nodes[nodes.len() - 1].probe.options.clone();
            self.tuning.points.push(Point { step, options, measured, is_allowed });
        }
        if !nodes.is_empty() {
            (self.report)(&self.tuning);
        }
        nodes
    }

    fn can_write(&self, from: &Node, pragma: &TriedPragma) -> bool {
        self.only_file.as_ref().is_none_or(|file| *file == pragma.file)
            && rewrite::has_place(pragma, &from.probe.design.translation.sources)
    }
}
