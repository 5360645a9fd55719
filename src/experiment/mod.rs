//! Trying things: other options are compiled and simulated, and what came of them is kept as a few
//! figures.
//!
//! A remedy and a sweep's row are both an edit of `Options`. The user's file is touched only
//! by a `Rewrite` that they have confirmed.

mod accuracy;
mod change;
mod remedies;
mod rewrite;
mod sweep;
#[cfg(test)]
mod tests;
pub mod tuning;
mod work;

use std::sync::{Arc, mpsc};
use std::thread;

use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::cancel::Cancel;
use crate::compile::{Kept, compile_from, prepare, stage_options};
use crate::design::{Design, LoopReport};
use crate::device::Area;
use crate::diagnostic::Severity;
use crate::directive::{Space, Status};
use crate::explain::inputs::assumed_inputs;
use crate::explain::loops::not_vectorised;
use crate::explain::{names, pragmas, profile};
use crate::frontend::evidence::NotVectorised;
use crate::frontend::{PragmaOrigin, Session};
use crate::options::Options;
use crate::origin::Location;
use crate::sim::trace::{Ending, Run};
use crate::user_bench;
pub use accuracy::Accuracy;
use accuracy::Numbers;
pub use change::{Change, Spot, title_of};
pub use remedies::{Caution, LeastDepth, Remedy, Verdict, Watch, remedies};
pub use rewrite::{Refusal, Rewrite};
pub use sweep::{Doubt, Sweep, Trial};
use work::Work;

/// The figures by which two builds are compared.
#[derive(Clone, Debug)]
pub struct Measured {
    /// None if the call was not simulated to its end.
    pub cycles: Option<u64>,
    pub deadlocks: bool,
    pub fails_its_bench: bool,
    /// The target, or the estimate where that misses it.
    pub period_ps: u32,
    pub estimated_ps: u32,
    pub area: Area,
    pub block_name: String,
    pub fits: bool,
    /// Of the busiest bundle.
    pub bus_use: Option<f64>,
    /// Of the loop that took the most cycles: its II, what holds it back, and the width that fills
    /// the part's bus.
    pub ii: Option<u32>,
    pub limit: Option<String>,
    pub preferred_width: Option<u32>,
    /// That loop is held back by the order of a float sum, which `--fast-math` would free.
    pub keeps_float_order: bool,
    /// A sentence on the inputs that the user did not give, where they may decide the cycles.
    pub assumed: Option<String>,
    /// What became of a pragma that was tried, unless it was applied.
    pub unmet: Option<String>,
    spaces: Vec<(String, Space)>,
    /// The loops that stayed scalar although a width was asked for, and why.
    scalar: Vec<(Option<Location>, NotVectorised)>,
    intervals: Vec<(Option<Location>, Option<u32>)>,
    work: Option<Work>,
    /// Only in a sweep of a macro, which may be a width.
    numbers: Option<Arc<Numbers>>,
}

/// Measures the variants side by side, a thread for each core, and reports each with its place as
/// it ends. `earlier` is from a build of the files as they are now.
pub fn measure_all(
    earlier: Option<&Kept>,
    variants: &[Options],
    cancel: &Cancel,
    mut report: impl FnMut(usize, Result<Measured, String>),
) {
    if variants.is_empty() {
        return;
    }
    let Ok(pool) = thread_pool(variants.len()) else {
        for index in 0..variants.len() {
            report(index, Err("the system has no thread to build it on".into()));
        }
        return;
    };

    let earlier = earlier.cloned().or_else(|| common_start(variants, cancel));
    let (sender, results) = mpsc::channel();
    // The bridge hands the variants out in their order, so a table fills from the top.
    let pending = variants.iter().enumerate().take_while(|_| !cancel.is_cancelled()).par_bridge();
    let measure_one = move |session: &mut Session, (index, options)| {
        let result = measure(earlier.as_ref(), options, session);
        sender.send((index, result)).ok();
    };
    // This thread only reports. The results end when the last variant drops the sender.
    pool.in_place_scope(|scope| {
        scope.spawn(|_| pending.for_each_init(|| session_under(cancel), measure_one));
        for (index, result) in results {
            report(index, result);
        }
    });
}

/// With a thread for each core, up to `most`. Rayon's global pool has stacks too small for a deeply
/// nested design.
fn thread_pool(most: usize) -> Result<ThreadPool, ThreadPoolBuildError> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(cores.min(most)).stack_size(crate::STACK_BYTES).build()
}

/// The early stages, if clang would make the same of all the variants, as in a sweep of the clock.
/// If they fail, each variant will say why.
fn common_start(variants: &[Options], cancel: &Cancel) -> Option<Kept> {
    let first = stage_options::frontend(&variants[0]);
    if !variants.iter().all(|variant| stage_options::frontend(variant).reads_as(&first)) {
        return None;
    }
    prepare(None, &variants[0], &mut session_under(cancel)).ok()
}

fn session_under(cancel: &Cancel) -> Session {
    let mut session = Session::new();
    session.work_under(cancel.clone());
    session
}

/// Compiles and simulates. The error is the first reason why that could not be done.
fn measure(
    earlier: Option<&Kept>,
    options: &Options,
    session: &mut Session,
) -> Result<Measured, String> {
    let (mut design, _) = compile_from(earlier, options, session).map_err(|failure| {
        let error = failure
            .diagnostics
            .into_iter()
            .find(|diagnostic| diagnostic.severity == Severity::Error);
        error.map(|error| error.message).unwrap_or_default()
    })?;
    let run = options.simulates.then(|| user_bench::simulate_or_rebuild(&mut design, session));
    Ok(Measured::of(&design, run.transpose().map_err(|error| error.message)?.as_ref()))
}

/// What keeps the call from being faster, as a clause.
pub fn limit(design: &Design, run: &Run, hottest: Option<&LoopReport>) -> Option<String> {
    let source = hottest.map(|report| &design.program.loops[report.source]);
    let clause = match source.and_then(|source| source.not_vectorised) {
        Some(why) => format!("the loop stays scalar, as {}", not_vectorised(why)),
        None if 2 * profile::split(design, run).computing < run.cycles => {
            return Some("the call mostly waits for DDR".into());
        }
        None => names::limit(design, hottest?)?,
    };
    let place = |report| design.program.loops[profile::merged_into(design, report).source].location;
    let has_others =
        profile::innermost_loops(design).any(|other| place(other) != hottest.and_then(place));
    let line = source?.location.filter(|_| has_others).map(|at| format!(" (line {})", at.line));
    Some(clause + &line.unwrap_or_default())
}

/// What became of the first pragma that is being tried and was not applied.
fn unmet_trial(design: &Design) -> Option<String> {
    let unmet = pragmas::findings(design).into_iter().find(|finding| {
        let is_tried = design.translation.pragmas[finding.pragma].origin == PragmaOrigin::Tried;
        is_tried && finding.status != Status::Applied
    });
    unmet.map(|finding| finding.text)
}

impl Measured {
    pub fn of(design: &Design, run: Option<&Run>) -> Self {
        let finished = run.filter(|run| matches!(run.ending, Ending::Returned(_)));
        let hottest = run.and_then(|run| profile::hottest_loop(design, run));
        let busiest = |run| {
            design
                .memory
                .bundles
                .keys()
                .map(|bundle| profile::bus_use(run, bundle))
                .reduce(f64::max)
        };
        let element_bits =
            hottest.and_then(|report| design.head_of(report)).and_then(|(function, region, _)| {
                let datapath = design.datapath(function);
                let buffers = datapath.regions[region]
                    .ops
                    .iter()
                    .filter_map(|&op| profile::buffer_of(design, &datapath.ops[op]));
                buffers.map(|id| 8 * design.program.buffers[id].element.bytes() as u32).max()
            });
        let interval = |source| {
            profile::copies(design, run, source)
                .first()
                .and_then(|copy| profile::merged_into(design, copy).ii)
        };
        let scalar = design
            .program
            .loops
            .values()
            .filter_map(|source| Some((source.location, source.not_vectorised?)));
        let varies_a_macro = !design.options.overridden_macros.is_empty();
        let numbers = run.filter(|_| varies_a_macro).and_then(|run| Numbers::of(design, run));
        Self {
            numbers: numbers.map(Arc::new),
            unmet: unmet_trial(design),
            scalar: scalar.collect(),
            cycles: finished.map(|run| run.cycles),
            deadlocks: run.is_some_and(|run| run.deadlock().is_some()),
            fails_its_bench: run
                .and_then(Run::series)
                .is_some_and(|it| it.outcome.failure.is_some()),
            period_ps: design.period_ps(),
            estimated_ps: design.clock.estimated_ps,
            area: design.area.total,
            block_name: design.device.block_name().into(),
            fits: design.area.total.fits(design.device.capacity),
            bus_use: run.and_then(busiest),
            ii: hottest.and_then(|report| report.ii),
            limit: run.and_then(|run| limit(design, run, hottest)),
            keeps_float_order: hottest.is_some_and(|it| remedies::keeps_float_order(design, it)),
            assumed: run.and(assumed_inputs(design)),
            preferred_width: element_bits.map(|bits| design.device.preferred_width(bits)),
            spaces: design
                .memory
                .placements
                .iter()
                .map(|(id, placed)| (names::buffer(design, id), placed.space))
                .collect(),
            intervals: design
                .program
                .loops
                .iter()
                .map(|(id, source)| (source.location, interval(id)))
                .collect(),
            work: run.and_then(|run| Work::of(design, run)),
        }
    }

    /// How long the call takes.
    pub fn picoseconds(&self) -> Option<u64> {
        Some(self.cycles?.saturating_mul(self.period_ps.into()))
    }

    pub fn has_the_figures_of(&self, other: &Self) -> bool {
        let figures = |build: &Self| (build.cycles, build.estimated_ps, build.area, build.work);
        figures(self) == figures(other)
    }

    /// The buffers that are in another space in `after`, each with both.
    pub fn moves<'a>(&'a self, after: &'a Self) -> impl Iterator<Item = (&'a str, Space, Space)> {
        let both = self
            .spaces
            .iter()
            .filter_map(|(name, old)| Some((name.as_str(), *old, after.space_of(name)?)));
        both.filter(|(name, old, new)| old != new && self.space_of(name) == Some(*old))
    }

    fn space_of(&self, buffer: &str) -> Option<Space> {
        self.spaces.iter().find(|(name, _)| name == buffer).map(|&(_, space)| space)
    }

    pub fn why_scalar(&self, location: Option<Location>) -> Option<&str> {
        self.scalar.iter().find(|(at, _)| *at == location).map(|&(_, why)| not_vectorised(why))
    }

    /// The II of the loop at this place, if it is pipelined.
    pub fn ii_at(&self, location: Option<Location>) -> Option<u32> {
        self.intervals.iter().filter(|(at, _)| *at == location).find_map(|&(_, ii)| ii)
    }
}
