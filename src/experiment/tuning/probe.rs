//! One trial of the search: a design with some more pragmas, built and simulated.

use std::sync::Arc;

use super::Proposal;
use crate::compile::{Kept, compile_from, prepare};
use crate::design::Design;
use crate::directive::{PragmaId, Space, Status, TriedPragma};
use crate::experiment::{Change, Measured};
use crate::explain::{pragmas, profile};
use crate::frontend::{PragmaOrigin, Session, Translation};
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
            kept = prepare(Some(&kept), &limited, session).ok()?;
            // Most such pragmas show before the costly stages.
            let tried = |ids: Vec<PragmaId>| tried_among(&ids, kept.translation(), &options);
            let mut idle = tried(kept.refused_moves());
            if idle.is_empty() {
                let (design, _) = compile_from(Some(&kept), &limited, session).ok()?;
                idle = tried(ignored_pragmas(&design));
                if idle.is_empty() {
                    break design;
                }
            }
            changes.retain(|change| change.tried().is_some_and(|it| !idle.contains(it)));
            if changes.is_empty() {
                return None;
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

    /// What it took to build, which grows with its operations.
    pub fn work(&self) -> u64 {
        self.design.modules.values().map(|module| module.datapath.ops.len() as u64).sum()
    }

    /// What DDR allows at best: the cycles in which the busiest array could cross its bus once.
    pub fn least_cycles_of_ddr(&self) -> u64 {
        let design = &*self.design;
        let Some(ddr) = design.device.ddr else { return 0 };
        let mut most_bytes = 0;
        for (id, buffer) in &design.program.buffers {
            if design.memory.placements[id].space == Space::Ddr {
                let totals =
                    profile::buffer_totals(design, &self.run, profile::operations_on(design, id));
                let moved = totals.reads.max(totals.writes).saturating_mul(buffer.element.bytes());
                most_bytes = most_bytes.max(moved.min(buffer.bytes.unwrap_or(0)));
            }
        }
        8 * most_bytes / u64::from(ddr.data_bits)
    }

    pub fn options_with(&self, proposal: &Proposal) -> Options {
        let changes = proposal.changes.iter();
        changes.fold(self.options.clone(), |options, change| change.apply(&options))
    }
}

fn ignored_pragmas(design: &Design) -> Vec<PragmaId> {
    let outcomes = pragmas::outcomes(design);
    outcomes.keys().filter(|&id| outcomes[id].status == Status::Ignored).collect()
}

/// Those of some pragmas that come from the options.
fn tried_among(ids: &[PragmaId], translation: &Translation, options: &Options) -> Vec<TriedPragma> {
    let pragmas = translation.pragmas.iter();
    let tried = pragmas.filter(|(_, pragma)| pragma.origin == PragmaOrigin::Tried);
    let paired = tried.zip(&options.tried_pragmas);
    paired.filter(|((id, _), _)| ids.contains(id)).map(|(_, pragma)| pragma.clone()).collect()
}
