//! The user's test bench. It runs natively, with a stub in the place of the top function, and each
//! of its calls is simulated here.
//!
//! | Part | Does |
//! |---|---|
//! | `slots` | Lists what the bench and the design exchange in a call |
//! | `stub` | Writes the function that gathers those, and hands them to `client.c` |
//! | `build` | Compiles and links the program, and keeps the objects for the next save |
//! | `child` | Runs it in a scratch folder with its data, and puts its end into words |
//! | `wire` | The messages between `client.c` and us |
//! | `serve` | Turns a message into a simulated call, and the call's effects into an answer |
//! | `shared` | Keeps the distances between arrays that overlap |
//! | `lent` | Runs a lab's bench on a student's design, of which nothing runs natively |

mod build;
mod child;
#[cfg(test)]
mod fuzz;
mod lent;
mod mailbox;
mod serve;
mod shared;
mod slots;
mod stub;
pub mod wire;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cancel::Cancel;
use crate::compile::compile;
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::frontend::{Language, Session, language_of};
use crate::llvm::Function;
use crate::options::Options;
use crate::sim::inputs::stimulus;
use crate::sim::series::Outcome;
use crate::sim::trace::{Progress, Run};
use build::{Kernel, Program};
pub use child::shortened;
pub use lent::{Interface, build_for_lab};
use serve::Server;

pub enum NoRun {
    Error(Diagnostic),
    /// The bench passes arrays that overlap, so it needs a design with these options.
    Overlap(Box<Options>),
}

impl From<Diagnostic> for NoRun {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error)
    }
}

/// As [`simulate`], but the design is replaced if the bench needs another.
pub fn simulate_or_rebuild(design: &mut Design, session: &mut Session) -> Result<Run, Diagnostic> {
    simulate_or_rebuild_with(design, session, &|_| ())
}

pub fn simulate_or_rebuild_with(
    design: &mut Design,
    session: &mut Session,
    progress: &dyn Fn(Progress),
) -> Result<Run, Diagnostic> {
    loop {
        match simulate(design, &session.canceller(), progress) {
            Ok(run) => return Ok(run),
            Err(NoRun::Error(error)) => return Err(error),
            Err(NoRun::Overlap(options)) => {
                *design = compile(&options, session).map_err(|failure| {
                    let why = failure.diagnostics.last().map_or("", |error| &error.message);
                    Diagnostic::error(
                        None,
                        format!("the test bench passes arrays that overlap, and then {why}"),
                    )
                })?;
            }
        }
    }
}

/// The call that the options ask for: the seeded one, or the bench's longest. `progress` is told of it
/// now and then.
pub fn simulate(
    design: &Design,
    cancel: &Cancel,
    progress: &dyn Fn(Progress),
) -> Result<Run, NoRun> {
    if !design.options.runs_bench {
        return Ok(crate::sim::simulate(design, &stimulus(design)?, cancel.flag(), progress));
    }
    if !exists(design) {
        let help =
            "name its files with --bench-file, or write a `main` that calls the top function";
        return Err(Diagnostic::error(None, "there is no test bench to run").help(help).into());
    }
    let slots = slots::of(design)?;
    let program = Program::build(design, &slots, Kernel::Simulated, cancel)?;
    run_program(design, &slots, &program, Vec::new(), cancel, progress)
}

/// Gives its longest call. `most_bytes` is as in [`Server`].
fn run_program(
    design: &Design,
    slots: &[slots::Slot],
    program: &Program,
    most_bytes: Vec<Option<u64>>,
    cancel: &Cancel,
    progress: &dyn Fn(Progress),
) -> Result<Run, NoRun> {
    let mut server = Server::new(design, slots, cancel, progress);
    server.most_bytes = most_bytes;
    let outcome = child::run(design, program, cancel, &mut |request| server.answer(request))?;
    if !server.overlapping.is_empty() {
        let overlapping = [&design.options.overlapping[..], &server.overlapping].concat();
        return Err(NoRun::Overlap(Box::new(Options { overlapping, ..design.options.clone() })));
    }
    let mut series = server.finish(outcome);
    series.warnings.extend(shared::warning(design));
    let series = Arc::new(series);
    match series.longest() {
        Some(call) => Ok(call.run(design, &series, cancel.flag())),
        None => Err(without_a_call(design, &series.outcome).into()),
    }
}

/// Runs the bench on the source's own top function.
pub fn run_natively(design: &Design) -> Result<Outcome, Diagnostic> {
    let cancel = Cancel::default();
    let program = Program::build(design, &slots::of(design)?, Kernel::Native, &cancel)?;
    child::run(design, &program, &cancel, &mut |_| Ok(Vec::new()))
}

/// Whether it has sources of its own, or is a `main` beside the top.
pub fn exists(design: &Design) -> bool {
    let translation = &design.translation;
    let has_main = translation.before.function("main").is_some_and(Function::is_defined);
    let is_c = matches!(translation.language, Language::C | Language::Cpp);
    is_c && translation.top_name != "main"
        && (has_main || sources(&design.options).next().is_some())
}

fn sources(options: &Options) -> impl Iterator<Item = &PathBuf> {
    let is_header = |path: &Path| {
        path.extension().is_some_and(|it| it.to_string_lossy().to_lowercase().starts_with('h'))
    };
    options.bench.files.iter().filter(move |path| {
        matches!(language_of(path), Some(Language::C | Language::Cpp)) && !is_header(path)
    })
}

fn without_a_call(design: &Design, outcome: &Outcome) -> Diagnostic {
    let top = &design.translation.top_name;
    let said =
        [&outcome.errors, &outcome.output].into_iter().find_map(|text| text.lines().next_back());
    let said = said.map(|line| format!("; its last line was `{line}`")).unwrap_or_default();
    match outcome.failure.clone() {
        Some(failure) if failure.location.is_some() => failure,
        Some(failure) => Diagnostic {
            message: format!("{}, before it had called `{top}`{said}", failure.message),
            ..failure
        },
        None => Diagnostic::error(None, format!("the test bench never calls `{top}`{said}"))
            .help("call it from `main`, or choose another --top"),
    }
}
