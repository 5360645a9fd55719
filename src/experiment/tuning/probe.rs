//! One trial of the search: a design with some more pragmas, built and simulated.

use std::sync::Arc;

use super::Proposal;
use crate::compile::{Kept, compile_from};
use crate::design::Design;
use crate::directive::{Status, TriedPragma};
use crate::experiment::{Change, Measured};
use crate::explain::pragmas;
use crate::frontend::{PragmaOrigin, Session};
use crate::options::Options;
use crate::sim::trace::Run;
use crate::user_bench;

/// A step may lose time that the next wins back. But a call that takes this many times as long as
/// the one before it, and some cycles more, is given up.
const MOST_SLOWDOWN: u64 = 4;
const SPARE_CYCLES: u64 = 10_000;

/// A design with all that the next step needs of it.
pub struct Probe {
    pub design: Arc<Design>,
    pub run: Arc<Run>,
    pub kept: Kept,
    pub options: Options,
    pub measured: Measured,
}

impl Probe {
    /// The design that a proposal leads to, and those of its changes that had an effect. None if
    /// it cannot be built, or if it does not give this one's results.
    pub fn after(&self, proposal: &Proposal, session: &mut Session) -> Option<(Self, Vec<Change>)> {
        let mut changes = proposal.changes.clone();
        let mut options = self.options_with(proposal);
        let cycles = self.run.cycles.saturating_mul(MOST_SLOWDOWN).saturating_add(SPARE_CYCLES);
        let cycle_limit = options.cycle_limit.min(cycles);

        // A pragma that is ignored, or that a new one has made idle, is not to be left in the file.
        let mut kept = self.kept.clone();
        let design = loop {
            let limited = Options { cycle_limit, ..options.clone() };
            let (design, own) = compile_from(Some(&kept), &limited, session).ok()?;
            kept = own;
            let idle = idle_pragmas(&design);
            changes.retain(|change| change.tried().is_some_and(|it| !idle.contains(it)));
            if changes.is_empty() {
                return None;
            }
            if idle.is_empty() {
                break design;
            }
            options.tried_pragmas.retain(|pragma| !idle.contains(pragma));
        };

        let run = user_bench::simulate(&design, &session.canceller(), &|_| ()).ok()?;
        let measured = Measured::of(&design, Some(&run));
        // With a test bench, these are its verdict and what it prints.
        let results = |measured: &Measured| measured.work.map(|work| (work.inputs, work.results));
        if measured.cycles.is_none() || results(&measured) != results(&self.measured) {
            return None;
        }
        let probe = Self { design: Arc::new(design), run: Arc::new(run), kept, options, measured };
        Some((probe, changes))
    }

    pub fn options_with(&self, proposal: &Proposal) -> Options {
        let changes = proposal.changes.iter();
        changes.fold(self.options.clone(), |options, change| change.apply(&options))
    }
}

fn idle_pragmas(design: &Design) -> Vec<TriedPragma> {
    let outcomes = pragmas::outcomes(design);
    let pragmas = design.translation.pragmas.iter();
    let tried = pragmas.filter(|(_, pragma)| pragma.origin == PragmaOrigin::Tried);
    let paired = tried.zip(&design.options.tried_pragmas);
    let idle = paired.filter(|((id, _), _)| outcomes[*id].status == Status::Ignored);
    idle.map(|(_, pragma)| pragma.clone()).collect()
}
