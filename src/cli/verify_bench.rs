//! `gatelens verify --bench`: the bench runs on the simulated design and on the source, and its calls
//! go through the Verilog. Between them, these say whether the C or the hardware is at fault.

use std::sync::atomic::AtomicBool;

use super::build::run_of;
use super::output::{Done, Failure, warn};
use super::verify_findings::{Findings, Status};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::explain::bench::summary;
use crate::sim::series::{Outcome, Series};
use crate::sim::trace::Run;
use crate::transform::ir::channels::Calling;
use crate::user_bench::run_natively;
use crate::verify::coverage::Coverage;
use crate::verify::{Answer, Comparison, Simulator, Strictness};
use crate::views::text::{counted, grouped};

pub fn check(
    design: &mut Design,
    simulator: Option<Simulator>,
    runs_source: bool,
    findings: &mut Findings,
) -> Done {
    let run = run_of(design)?;
    let Some((series, _)) = &run.bench else { return Ok(()) };
    findings.set("cycles", run.cycles.into());
    findings.note("Timeline", &summary(series))?;

    let mut faults = Vec::new();
    let runs = calls_to_check(design, &run);
    let simulator =
        simulator.unwrap_or_else(|| Simulator::suited_to(runs.iter().map(|it| it.cycles).sum()));
    match verilog(design, series, &runs, simulator) {
        Ok(words) => findings.check("Verilog", Status::Ok, &words)?,
        Err(fault) => {
            findings.check("Verilog", Status::Failed, "")?;
            faults.push(fault);
        }
    }
    let native = runs_source.then(|| run_natively(design)).transpose()?;
    if let Some(native) = &native {
        let status = if native.failure.is_none() { Status::Ok } else { Status::Failed };
        findings.check("Source", status, source(design, &series.outcome, native))?;
    }
    faults.extend(blame(&series.outcome, native.as_ref()));
    let sources = &design.translation.sources;
    if let Some(words) = Coverage::of_timeline(design, &run).describe(sources) {
        findings.note("Coverage", &words)?;
    }
    if faults.is_empty() { Ok(()) } else { Err(Failure::of(&faults, sources)) }
}

/// The first ones, as far as they have been kept. A top that starts itself again cannot be made to
/// wait for the second.
fn calls_to_check(design: &Design, run: &Run) -> Vec<Run> {
    let Some((series, _)) = &run.bench else { return Vec::new() };
    let dataflow = &design.program.dataflow;
    let most =
        if dataflow.runs_freely && dataflow.calling != Calling::Endless { 1 } else { u64::MAX };
    let first =
        series.kept.iter().zip(1..=most).take_while(|(call, number)| call.number == *number);
    first.map(|(call, _)| call.run(design, series, &AtomicBool::new(false))).collect()
}

fn verilog(
    design: &Design,
    series: &Series,
    runs: &[Run],
    simulator: Simulator,
) -> Result<String, Diagnostic> {
    let name = simulator.tool().name;
    let calls: Vec<_> = series.kept.iter().zip(runs).map(|(call, run)| (&call.host, run)).collect();
    // Between two calls, the Verilog's tasks go on, and the simulator's wait.
    let has_tasks = design.program.functions.keys().any(|id| design.program.is_task(id));
    for (index, (theirs, cycles)) in simulator.calls(design, &calls)?.into_iter().enumerate() {
        let (host, run) = calls[index];
        let bug = |message: String| {
            Diagnostic::error(None, format!("in call {}, {message}", index + 1))
                .help("this is a bug in gatelens; please report it")
        };
        let answers = [&theirs, &Answer::of(design, host, run)];
        let comparison = Comparison {
            design,
            host,
            answers,
            names: [name, "the timeline"],
            strictness: Strictness::Bits,
        };
        comparison.judge(&[]).map_err(|difference| bug(difference.message))?;
        if cycles != run.cycles && (index == 0 || !has_tasks) {
            return Err(bug(format!(
                "there are {cycles} cycles in {name}, but {} in the timeline",
                run.cycles
            )));
        }
    }
    let which = match runs.len() as u64 {
        all if all == series.calls => counted(all, "call"),
        first => format!("the first {} of the {} calls", grouped(first), grouped(series.calls)),
    };
    let what = if has_tasks && runs.len() > 1 { "results" } else { "cycles and results" };
    Ok(format!("the same {what} in {name}, in {which}"))
}

/// What is printed may rightly differ, by rounding or by `__SYNTHESIS__`.
fn source(design: &Design, ours: &Outcome, native: &Outcome) -> &'static str {
    if native.failure.is_some() {
        return "the bench fails on the native kernel";
    }
    let pairs = ours.output.lines().chain([""]).zip(native.output.lines().chain([""]));
    let Some((line, (ours, theirs))) = (1..).zip(pairs).find(|(_, (ours, theirs))| ours != theirs)
    else {
        return "the bench passes on the native kernel, and prints the same";
    };
    let message = format!(
        "line {line} of the bench's output is `{ours}` with the hardware, but `{theirs}` with the native kernel"
    );
    warn(&[Diagnostic::warning(None, message)], &design.translation.sources);
    "the bench passes on the native kernel, but prints something else"
}

fn blame(ours: &Outcome, native: Option<&Outcome>) -> Option<Diagnostic> {
    Some(match (ours.failure.clone(), native.map(|it| it.failure.clone())) {
        (None, None | Some(None)) => return None,
        (Some(failure), None) => failure,
        (Some(_), Some(Some(failure))) => {
            failure.help("it does so on the native kernel too, so the fault is in the C and not in the hardware")
        }
        (Some(failure), Some(None)) if failure.help.is_some() => failure,
        (Some(failure), Some(None)) => failure.help(
            "it passes on the native kernel, so the hardware differs from the C: see any warnings above, \
             and look for `__SYNTHESIS__` and for undefined behaviour",
        ),
        (None, Some(Some(failure))) => {
            failure.help("only on the native kernel: look for `__SYNTHESIS__` and for undefined behaviour")
        }
    })
}
