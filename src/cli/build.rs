//! The steps that the commands share: read the settings, compile, simulate, and tell of warnings on
//! the way.

use std::cell::Cell;
use std::io::{IsTerminal, stderr};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use crossterm::cursor::MoveToColumn;
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType};

use super::flags::BuildFlags;
use super::output::{Done, Failure, warn};
use super::settings;
use crate::compile::{Kept, compile_from};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::explain::deadlock;
use crate::explain::progress;
use crate::frontend::Session;
use crate::options::Options;
use crate::sim::inputs::Host;
use crate::sim::trace::{Ending, Progress, Run};
use crate::user_bench;
use crate::views::text::counted;

#[derive(clap::Args)]
pub struct Input {
    /// The C, C++ or OpenCL C sources, one file of LLVM IR, or a Vitis project
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    flags: BuildFlags,
}

impl Input {
    pub fn options(&self) -> Result<Options, Failure> {
        Ok(settings::options(&self.files, &self.flags)?)
    }

    pub fn compile(&self) -> Result<Design, Failure> {
        compile(&self.options()?)
    }
}

pub fn compile(options: &Options) -> Result<Design, Failure> {
    compile_for_trials(options).map(|(design, _)| design)
}

/// Also gives the stages from which a trial can restart.
pub fn compile_for_trials(options: &Options) -> Result<(Design, Kept), Failure> {
    let compiled = compile_from(None, options, &mut Session::new());
    let (design, kept) =
        compiled.map_err(|refusal| Failure::of(&refusal.diagnostics, &refusal.sources))?;
    warn(&design.warnings, &design.translation.sources);
    Ok((design, kept))
}

/// None with `--no-simulation`.
pub fn simulate(design: &mut Design) -> Result<Option<Run>, Failure> {
    design.options.simulates.then(|| run_of(design)).transpose()
}

/// The same for a command that shows no array's contents.
pub fn simulate_for_figures(design: &mut Design) -> Result<Option<Run>, Failure> {
    if !design.options.simulates || design.options.runs_bench {
        return simulate(design);
    }
    let mut host = host(design)?;
    host.stimulus.is_for_figures = true;
    Ok(Some(call(design, &host)))
}

/// The seeded call, or the bench's longest. A bench may need another design.
pub fn run_of(design: &mut Design) -> Result<Run, Failure> {
    let run = with_progress(|show| {
        user_bench::simulate_or_rebuild_with(design, &mut Session::new(), show)
    });
    let run = run.map_err(|error| Failure::of(&[error], &design.translation.sources))?;
    tell_of_warnings(design, &run);
    Ok(run)
}

/// For the end of a command: a bench that has failed makes it fail.
pub fn verdict(design: &Design, run: Option<&Run>) -> Done {
    match run.and_then(Run::series).and_then(|series| series.outcome.failure.clone()) {
        Some(failure) => Err(Failure::after_output(&failure, &design.translation.sources)),
        None => Ok(()),
    }
}

pub fn host(design: &Design) -> Result<Host, Failure> {
    Host::of(design).map_err(|error| Failure::of(&[error], &design.translation.sources))
}

pub fn call(design: &Design, host: &Host) -> Run {
    let run = with_progress(|show| {
        crate::sim::simulate(design, &host.stimulus, &AtomicBool::new(false), show)
    });
    tell_of_warnings(design, &run);
    run
}

/// On a terminal, a long run has a line that says how far it is, until it ends.
fn with_progress<T>(run: impl FnOnce(&dyn Fn(Progress)) -> T) -> T {
    let start = Instant::now();
    let is_shown = Cell::new(false);
    let show = |text: String| {
        let clear = Clear(ClearType::UntilNewLine);
        crossterm::execute!(stderr(), MoveToColumn(0), Print(text), clear).ok();
    };
    let result = run(&|so_far| {
        if start.elapsed() > Duration::from_millis(500) && stderr().is_terminal() {
            is_shown.set(true);
            show(format!("{}… Ctrl-C stops ", progress::so_far(so_far)));
        }
    });
    if is_shown.get() {
        show(String::new());
    }
    result
}

fn tell_of_warnings(design: &Design, run: &Run) {
    let unfinished = (run.ending == Ending::Limit).then(|| {
        let message = format!(
            "the call had not returned at the limit of {}{}",
            counted(run.cycles, "cycle"),
            progress::whole_call(run.estimated_cycles)
        );
        Diagnostic::warning(None, message)
            .help("give it other inputs with --arg, or raise --cycle-limit")
    });
    let mut warnings = deadlock::with_warnings(design, run);
    warnings.extend(unfinished);
    warn(&warnings, &design.translation.sources);
}
