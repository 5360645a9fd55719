//! From one submission to its verdict.

use std::path::Path;

use super::copy::LabCopy;
use super::{Figures, Lab, Mark, Verdict, one_line, submission};
use crate::compile::compile;
use crate::design::Design;
use crate::diagnostic::{Diagnostic, Severity};
use crate::explain::targets::{measured, standings};
use crate::figures::count;
use crate::frontend::{Session, Sources};
use crate::options::{Measure, Options};
use crate::sim::trace::Run;
use crate::user_bench::NoRun;

pub struct Marker<'a> {
    pub lab: &'a Lab,
    /// The lab's.
    pub options: &'a Options,
    /// Where the benches are kept that have been built for the class.
    pub programs: &'a Path,
    /// This submission's own, which also holds its temporary files.
    pub scratch: &'a Path,
}

impl Marker<'_> {
    /// The error is no fault of the submission's.
    pub fn mark(&self, submission: &Path) -> std::io::Result<Mark> {
        let submitted = match submission::read(submission, &self.lab.submit) {
            Ok(submitted) => submitted,
            Err(mark) => return Ok(*mark),
        };
        let copy = LabCopy::new(self.lab, &submitted, self.scratch)?;
        Ok(match self.run(&copy) {
            Ok((design, run)) => self.judge(&copy, &design, &run),
            Err(error) => Mark::failed(Verdict::Refused, &error),
        })
    }

    fn run(&self, copy: &LabCopy) -> Result<(Design, Run), String> {
        let mut options = copy.options(self.options);
        options.top = Some(self.lab.top.clone());
        let mut session = Session::new();
        // A bench that passes arrays which overlap needs the design built again for that.
        loop {
            let design = compile(&options, &mut session).map_err(|failure| {
                let first = failure.diagnostics.iter().find(|it| it.severity == Severity::Error);
                first.map(|it| self.describe(copy, it, &failure.sources)).unwrap_or_default()
            })?;
            let translation = design.translation.clone();
            let describe = |error| self.describe(copy, &error, &translation.sources);
            if options.overlapping.is_empty() {
                self.lab.interface.admit(&design).map_err(describe)?;
            }
            match self.lab.interface.simulate(design, self.options, self.programs) {
                Ok(simulated) => return Ok(simulated),
                Err(NoRun::Error(error)) => return Err(describe(error)),
                Err(NoRun::Overlap(other)) => options.overlapping = other.overlapping,
            }
        }
    }

    fn judge(&self, copy: &LabCopy, design: &Design, run: &Run) -> Mark {
        let describe = |found| self.describe(copy, found, &design.translation.sources);
        let outcome = run.series().map(|series| &series.outcome);
        let failure = outcome.and_then(|outcome| outcome.failure.as_ref());
        let (verdict, error) = match (failure, missed_targets(design, run)) {
            (_, _) if !run.has_returned() => (Verdict::Unfinished, Some(why_unfinished(run))),
            (Some(failure), _) => {
                let said = outcome.and_then(|it| last_line(&it.errors).or(last_line(&it.output)));
                let said = said.map(|line| format!("; its last line was `{line}`"));
                (Verdict::Wrong, Some(describe(failure) + &said.unwrap_or_default()))
            }
            (None, Some(missed)) => (Verdict::MissesTarget, Some(missed)),
            (None, None) => (Verdict::Pass, None),
        };
        let figure = |measure| measured(design, Some(run), measure);
        let figures = Figures {
            cycles: figure(Measure::Cycles),
            interval: figure(Measure::Interval),
            lut: figure(Measure::Lut),
            ff: figure(Measure::Ff),
            dsp: figure(Measure::Dsp),
            bram18: figure(Measure::Bram18),
            uram: figure(Measure::Uram),
            fits: Some(design.area.total.fits(design.device.capacity)),
        };
        let warning = run.warnings.first().map(|warning| one_line(&describe(warning)));
        Mark { verdict, figures, error: error.as_deref().map(one_line), warning }
    }

    /// Such as `fir.c:12: expected ';'`.
    fn describe(&self, copy: &LabCopy, found: &Diagnostic, sources: &Sources) -> String {
        // Clang cannot read such a file, but we read whatever the debug information names.
        if sources.user_files().any(|(_, source)| !copy.holds(&source.path)) {
            return "a `#line` names a file outside the lab, so the message is left out".into();
        }
        let place = found.location.map(|at| format!("{}: ", sources.describe(at)));
        place.unwrap_or_default() + &copy.without_paths(self.lab, &found.message)
    }
}

fn why_unfinished(run: &Run) -> String {
    let call = run.bench.as_ref().map_or(1, |(_, call)| call.number);
    let cycles = count(run.cycles, "cycle");
    match run.deadlock() {
        Some(_) => format!("call {call} deadlocks after {cycles}"),
        None => format!("call {call} has not returned at the --cycle-limit of {cycles}"),
    }
}

fn last_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).rfind(|line| !line.is_empty())
}

/// Such as `cycles 68 > 45, DSP 24 > 12`.
fn missed_targets(design: &Design, run: &Run) -> Option<String> {
    let mut missed = Vec::new();
    for standing in standings(design, Some(run)).iter().filter(|it| it.is_met != Some(true)) {
        let name = standing.measure.label();
        missed.push(match standing.got {
            Some(got) => format!("{name} {got} > {}", standing.most),
            None => format!("{name} cannot be measured"),
        });
    }
    (!missed.is_empty()).then(|| missed.join(", "))
}
