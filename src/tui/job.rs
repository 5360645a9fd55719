//! The work that is too slow for the thread that answers keys, and what it reports back.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::drawing::Drawing;
use super::extras::{Extras, LoopTables, loop_tables};
use super::moment::{self, Replayed, Seek};
use super::sheet::Sheet;
use crate::cancel::{Cancel, checkpoint};
use crate::compile::{Kept, compile, compile_from};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::experiment::tuning::{Combination, Start, Tuning, combinations, tune};
use crate::experiment::{LeastDepth, Measured, Remedy, measure_all};
use crate::explain::Subject;
use crate::frontend::passes::holders_of;
use crate::frontend::{Failure, Session};
use crate::options::Options;
use crate::origin::Location;
use crate::platform::log::Log;
use crate::platform::{self, HostProgram};
use crate::sim::assignments::Assignments;
use crate::sim::series::{KeptCall, Series};
use crate::sim::trace::{Ending, Progress, Run};
use crate::transform::ir::channels::ChannelId;
use crate::user_bench::{NoRun, simulate};
use crate::views::datapath::Shape;
use crate::views::passes::{History, histories};
use crate::views::timeline::Window;
use crate::views::{datapath, ir, source, verilog};

/// Each lane has a thread. A new job replaces the one before it in its lane, and leaves the others
/// alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    Builds,
    Trials,
    Replays,
    Passes,
    Extras,
    /// The build that counts what is assigned to sized numbers, or another call of the bench.
    Ranges,
    /// The datapath, laid out for new room.
    Bars,
    /// The build of a sweep's row that is being pinned, and what is drawn of the baseline.
    Pins,
    Twins,
    /// All of a host program's launches, with the latest source.
    Queue,
}

impl Lane {
    pub const ALL: [Self; 10] = [
        Self::Builds,
        Self::Trials,
        Self::Replays,
        Self::Passes,
        Self::Extras,
        Self::Ranges,
        Self::Bars,
        Self::Pins,
        Self::Twins,
        Self::Queue,
    ];
}

pub enum Job {
    /// Changed lines are marked against `earlier`.
    Build {
        lane: Lane,
        options: Box<Options>,
        shape: Shape,
        earlier: Option<Arc<Built>>,
    },
    /// They restart from the kept stages of `earlier`, which must be of the files as they are.
    Trials {
        variants: Vec<Options>,
        earlier: Option<Arc<Built>>,
    },
    /// Tries the remedies, and then looks for combinations that go further.
    Remedies {
        built: Arc<Built>,
        run: Arc<Run>,
        subject: Subject,
        remedies: Vec<Remedy>,
    },
    Tune {
        built: Arc<Built>,
        run: Arc<Run>,
    },
    /// Simulates the call at other depths of a FIFO.
    Depths {
        design: Arc<Design>,
        run: Arc<Run>,
        fifo: ChannelId,
    },
    /// Simulates another of the bench's calls.
    Call {
        design: Arc<Design>,
        series: Arc<Series>,
        call: Arc<KeptCall>,
    },
    /// Runs a host program, until it ends or `stop` ends it.
    Host {
        program: HostProgram,
        options: Box<Options>,
        stop: Cancel,
    },
    Queue {
        log: Arc<Log>,
        options: Box<Options>,
    },
    Replay {
        design: Arc<Design>,
        run: Arc<Run>,
        window: Window,
        seek: Option<Seek>,
    },
    /// Of the function that has this line.
    Passes {
        design: Arc<Design>,
        at: Option<Location>,
    },
    Extras {
        design: Arc<Design>,
        run: Option<Arc<Run>>,
    },
    Ranges {
        design: Arc<Design>,
        run: Arc<Run>,
    },
    Draw {
        lane: Lane,
        design: Arc<Design>,
        run: Option<Arc<Run>>,
        drawing: Drawing,
    },
}

pub enum Report {
    Built(Arc<Built>),
    Refused(Box<Failure>),
    Simulating(Progress),
    Simulated(Result<Arc<Run>, Diagnostic>),
    Tried(usize, Box<Result<Measured, String>>),
    Combined(Vec<Combination>),
    /// The search so far.
    Tuned(Box<Tuning>),
    Called(Arc<Run>),
    Recorded(Result<Arc<Log>, Diagnostic>),
    Timed(Option<Arc<Log>>),
    TriedDepths(Option<LeastDepth>),
    Replayed(Box<Replayed>),
    Walked(Result<Vec<Walk>, String>),
    Extras(Box<Extras>),
    LoopTables(LoopTables),
    /// The source, with ranges in its margin.
    Ranged(Arc<Sheet>),
    Drawn(Lane, Arc<Sheet>),
    /// What a build has to report when it is for the baseline.
    Pinned(Box<Report>),
    /// A bug of ours, with the panic's message.
    Crashed(Lane, String),
}

/// A design, and the sheets that need no simulation.
pub struct Built {
    pub design: Arc<Design>,
    kept: Kept,
    pub source: Arc<Sheet>,
    pub ir: Arc<Sheet>,
    pub datapath: Arc<Sheet>,
    pub verilog: Arc<Sheet>,
    pub shape: Shape,
}

/// A function's history, with a sheet for each step.
pub struct Walk {
    pub history: History,
    pub sheets: Vec<Arc<Sheet>>,
}

impl Job {
    pub fn lane(&self) -> Lane {
        match self {
            Self::Build { lane, .. } | Self::Draw { lane, .. } => *lane,
            Self::Extras { .. } => Lane::Extras,
            Self::Ranges { .. } => Lane::Ranges,
            Self::Passes { .. } => Lane::Passes,
            Self::Trials { .. } | Self::Depths { .. } => Lane::Trials,
            Self::Remedies { .. } | Self::Tune { .. } => Lane::Trials,
            Self::Replay { .. } => Lane::Replays,
            Self::Call { .. } => Lane::Ranges,
            Self::Host { .. } => Lane::Builds,
            Self::Queue { .. } => Lane::Queue,
        }
    }

    pub fn run(self, session: &mut Session, cancel: &AtomicBool, report: &dyn Fn(Report)) {
        match self {
            Self::Build { lane, options, shape, earlier } => {
                let report = |news| match lane {
                    Lane::Pins => report(Report::Pinned(Box::new(news))),
                    _ => report(news),
                };
                build(&options, shape, earlier, session, &report);
            }
            Self::Passes { design, at } => report(Report::Walked(walk(&design, at, session))),
            Self::Extras { design, run } => {
                report(Report::Extras(Box::new(Extras::new(&design, run.as_deref()))));
                if let Some(run) = run {
                    report(Report::LoopTables(loop_tables(&design, &run, cancel)));
                }
            }
            Self::Ranges { design, run } => {
                if let Some(assignments) = count_assignments(&design, session) {
                    let document = source::with_ranges(&design, &run, &assignments);
                    report(Report::Ranged(Arc::new(document.into())));
                }
            }
            Self::Draw { lane, design, run, drawing } => {
                report(Report::Drawn(lane, Arc::new(drawing.sheet(&design, run.as_deref()))));
            }
            Self::Trials { variants, earlier } => {
                let kept = earlier.as_ref().map(|built| &built.kept);
                measure_all(kept, &variants, &session.canceller(), |index, result| {
                    report(Report::Tried(index, Box::new(result)))
                });
            }
            Self::Remedies { built, run, subject, remedies } => {
                let variants = remedies.iter().map(|remedy| remedy.options.clone()).collect();
                Self::Trials { variants, earlier: Some(built.clone()) }
                    .run(session, cancel, report);
                let found =
                    combinations(built.start(run), subject, &remedies, &session.canceller());
                report(Report::Combined(found));
            }
            Self::Tune { built, run } => {
                let mut show = |tuning: &Tuning| report(Report::Tuned(Box::new(tuning.clone())));
                let tuning = tune(built.start(run), &session.canceller(), &mut show);
                show(&tuning);
            }
            Self::Call { design, series, call } => {
                report(Report::Called(Arc::new(call.run(&design, &series, cancel))));
            }
            Self::Host { program, options, stop } => {
                let also = stop.clone();
                session.canceller().listen(move || also.cancel());
                report(Report::Recorded(platform::record(&program, &options, &stop).map(Arc::new)));
            }
            Self::Queue { log, options } => {
                report(Report::Timed(platform::replay(&log, &options, session).map(Arc::new)));
            }
            Self::Depths { design, run, fifo } => {
                report(Report::TriedDepths(LeastDepth::find(&design, &run, fifo, cancel)));
            }
            Self::Replay { design, run, window, seek } => {
                report(Report::Replayed(Box::new(moment::replay(
                    &design, &run, window, seek, cancel,
                ))));
            }
        }
    }
}

fn build(
    options: &Options,
    shape: Shape,
    earlier: Option<Arc<Built>>,
    session: &mut Session,
    report: &dyn Fn(Report),
) {
    let (design, kept) = match compile_from(None, options, session) {
        Ok((design, kept)) => (Arc::new(design), kept),
        Err(failure) => return report(Report::Refused(Box::new(failure))),
    };
    match Built::unless_cancelled(
        &session.canceller(),
        design.clone(),
        kept,
        shape,
        earlier.clone(),
    ) {
        Ok(Some(built)) => report(Report::Built(Arc::new(built))),
        Ok(None) => return,
        Err(error) => {
            let error = Diagnostic::error(None, format!("cannot start a thread: {error}"));
            let failure = Failure { diagnostics: vec![error], ..Failure::default() };
            return report(Report::Refused(Box::new(failure)));
        }
    }
    if options.simulates {
        let progress = |so_far| report(Report::Simulating(so_far));
        match simulate(&design, &session.canceller(), &progress) {
            Ok(run) => report(Report::Simulated(Ok(Arc::new(run)))),
            Err(NoRun::Error(error)) => report(Report::Simulated(Err(error))),
            Err(NoRun::Overlap(options)) => build(&options, shape, earlier, session, report),
        }
    }
}

/// None if that build fails, or its call ends early, or a file has changed since `design` was built.
fn count_assignments(design: &Design, session: &mut Session) -> Option<Vec<Assignments>> {
    let options = Options { counts_assignments: true, ..design.options.clone() };
    let probed = compile(&options, session).ok()?;
    let texts = |design: &Design| {
        let files = design.translation.sources.user_files();
        Vec::from_iter(files.map(|(id, file)| (id, file.text.clone())))
    };
    if texts(&probed) != texts(design) {
        return None;
    }
    let run = simulate(&probed, &session.canceller(), &|_| {}).ok()?;
    matches!(run.ending, Ending::Returned(_)).then_some(run.assignments)
}

fn walk(design: &Design, at: Option<Location>, session: &mut Session) -> Result<Vec<Walk>, String> {
    let functions = holders_of(&design.translation, at);
    let histories = histories(design, &functions, session).map_err(|error| error.message)?;
    let with_sheets = |history: History| {
        let steps = 0..history.steps.len();
        let sheets = steps.map(|step| Arc::new(history.document(step).into())).collect();
        Walk { history, sheets }
    };
    Ok(histories.into_iter().map(with_sheets).collect())
}

impl Built {
    fn start(&self, run: Arc<Run>) -> Start {
        Start { design: self.design.clone(), run, kept: Some(self.kept.clone()), only_file: None }
    }

    /// A large design's sheets can take as long as compiling it did.
    fn unless_cancelled(
        cancel: &Cancel,
        design: Arc<Design>,
        kept: Kept,
        shape: Shape,
        earlier: Option<Arc<Self>>,
    ) -> std::io::Result<Option<Self>> {
        let thread = std::thread::Builder::new().stack_size(crate::STACK_BYTES);
        cancel.run(thread, move || Self::new(design, kept, shape, earlier.as_deref()))
    }

    fn new(design: Arc<Design>, kept: Kept, shape: Shape, earlier: Option<&Self>) -> Self {
        let source =
            source::document(&design.translation.sources, Some(&design), None, &design.warnings);
        let ir =
            Sheet::from(ir::document(&design, None)).compared_with(earlier.map(|built| &*built.ir));
        checkpoint();
        let datapath = Sheet::from(datapath::document(&design, None, shape));
        checkpoint();
        let verilog = Sheet::from(verilog::document(&design))
            .compared_with(earlier.map(|built| &*built.verilog));
        Self {
            source: Arc::new(source.into()),
            ir: Arc::new(ir),
            datapath: Arc::new(datapath),
            verilog: Arc::new(verilog),
            shape,
            design,
            kept,
        }
    }
}
