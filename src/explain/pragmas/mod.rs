//! What became of each pragma.
//!
//! The front end and placement each record what they did with the pragmas that they settle. The
//! rest is read off the finished design, so it cannot disagree with it.

mod buffers;
mod bus;
mod constraints;
pub mod dataflow;
mod flow;
mod front_end;
mod inlining;
mod kernels;
mod loops;
mod moves;
mod operations;
mod packing;
mod ports;
mod promises;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use cranelift_entity::PrimaryMap;

use crate::design::Design;
use crate::directive::{PragmaId, Status};
use crate::frontend::{PragmaOrigin, Translation};
pub use front_end::findings as of_front_end;
pub use moves::order;

/// What became of a pragma, or of one of the things that it speaks of.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub pragma: PragmaId,
    pub status: Status,
    /// What was done, or why not.
    pub text: String,
}

/// A status, and a clause that says what was done or why not.
struct Verdict {
    status: Status,
    text: String,
}

/// One for each pragma.
pub fn outcomes(design: &Design) -> PrimaryMap<PragmaId, Finding> {
    let findings = findings(design);
    design
        .translation
        .pragmas
        .keys()
        .map(|pragma| with_script(design, sum_up(&findings, pragma)))
        .collect()
}

/// A directive does not stand in the line that it acts on, so the reader is told where it does.
fn with_script(design: &Design, mut finding: Finding) -> Finding {
    let Translation { pragmas, sources, .. } = &*design.translation;
    if let PragmaOrigin::Directive { written_at, target: Some(_) } = pragmas[finding.pragma].origin
    {
        finding.text += &format!(" (from {})", sources.describe(written_at));
    }
    finding
}

/// All that is said of any pragma, in the order of the stages.
pub fn findings(design: &Design) -> Vec<Finding> {
    let mut of_middle = buffers::findings(design);
    of_middle.extend(promises::findings(&design.program, &design.modules));
    of_middle.extend(loops::findings(design));
    // Of several answers to one pragma the worst stands, and of equal ones the first.
    of_middle.sort_by_key(|outcome| (outcome.pragma, Reverse(outcome.status)));
    of_middle.dedup_by_key(|outcome| outcome.pragma);

    let mut findings = of_front_end(&design.translation);
    findings.extend(of_middle);
    findings.extend(inlining::findings(design));
    findings.extend(dataflow::findings(design));
    findings.extend(kernels::findings(design));
    findings.extend(constraints::findings(design));
    findings.extend(packing::findings(design));
    findings.extend(ports::findings(design));
    findings.extend(flow::findings(design));
    findings
}

/// Leaves one finding of each pragma that spoke of several things, such as the copies of an inlined
/// loop. A pragma that was ignored for only some of them has still changed the design, so it is
/// relaxed.
fn unite(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| (finding.pragma, Reverse(finding.status)));
    let mut united = Vec::new();
    for own in findings.chunk_by(|a, b| a.pragma == b.pragma) {
        let mut worst = own[0].clone();
        let has_changed_design = own.iter().any(|finding| finding.status != Status::Ignored);
        if worst.status == Status::Ignored && has_changed_design {
            worst.status = Status::Relaxed;
            worst.text = format!("it holds only in part: {}", worst.text);
        }
        united.push(worst);
    }
    united
}

/// The worst status stands. A pragma may be relaxed for several reasons, and then each is given.
fn sum_up(findings: &[Finding], pragma: PragmaId) -> Finding {
    let own = || findings.iter().filter(|outcome| outcome.pragma == pragma);
    let Some(worst) = own().max_by_key(|outcome| outcome.status) else {
        return Verdict::ignored("what it speaks of is not in the hardware").on(pragma);
    };
    // A hint may hold several wishes, of which some are granted.
    let is_in_part =
        worst.status == Status::Ignored && own().any(|other| other.status == Status::Applied);
    if is_in_part {
        return Verdict::relaxed(format!("it holds only in part: {}", worst.text)).on(pragma);
    }
    if worst.status != Status::Relaxed {
        return worst.clone();
    }
    let mut reasons: Vec<&str> = Vec::new();
    for outcome in own().filter(|outcome| outcome.status == Status::Relaxed) {
        if !reasons.contains(&outcome.text.as_str()) {
            reasons.push(&outcome.text);
        }
    }
    Verdict::relaxed(reasons.join("; ")).on(pragma)
}

impl Verdict {
    fn applied(text: impl Into<String>) -> Self {
        Self { status: Status::Applied, text: text.into() }
    }

    fn relaxed(text: impl Into<String>) -> Self {
        Self { status: Status::Relaxed, text: text.into() }
    }

    fn ignored(text: impl Into<String>) -> Self {
        Self { status: Status::Ignored, text: text.into() }
    }

    fn on(self, pragma: PragmaId) -> Finding {
        Finding { pragma, status: self.status, text: self.text }
    }
}
