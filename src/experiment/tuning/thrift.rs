//! The moves that give up speed for area: a longer II, fewer units, and loops that stay rolled.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::hot::Hot;
use super::probe::Probe;
use super::{Proposal, loops};
use crate::device::{Area, Unit};
use crate::directive::{Constraint, Directive, OperationKind, Unrolling};
use crate::experiment::{Change, Spot};
use crate::explain::names;
use crate::figures::count;
use crate::frontend::loops::PassNote;

/// Of each kind of move, the largest loops that it is tried on.
const MOST_LOOPS: usize = 3;
const OVER_BUDGET: &str = "the design is larger than its budget";

pub fn proposals(probe: &Probe, budget: Area) -> Vec<Proposal> {
    let mut hot_loops = Hot::all(probe);
    hot_loops.sort_by_key(|hot| Reverse(hot.operations()));
    let largest = hot_loops.iter().take(MOST_LOOPS);
    let mut proposals: Vec<_> = largest.filter_map(|hot| longer_ii(hot, budget)).collect();
    proposals.extend(fewer_units(probe));
    proposals.extend(rolled_loops(probe).into_iter().take(MOST_LOOPS));
    proposals
}

/// With more cycles for an iteration, its operations take turns on fewer units. None if RAM is what
/// is short.
pub fn longer_ii(hot: &Hot, budget: Area) -> Option<Proposal> {
    let area = hot.probe.measured.area;
    let source = hot.written(0).filter(|_| !hot.is_reordered())?;
    let times_over = |used: u32, most: u32| used.div_ceil(most.max(1));
    let factor = times_over(area.dsp, budget.dsp)
        .max(times_over(area.lut, budget.lut))
        .max(times_over(area.ff, budget.ff));
    let ii = hot.report.ii.filter(|_| factor > 1)?.checked_mul(factor)?;
    let title = format!("Give {} an II of {ii}, so that it shares its units", hot.name_of(0));
    let is_useful = u64::from(ii) <= hot.operations();
    let change = loops::pipeline(hot, source, title, Some(ii)).filter(|_| is_useful);
    Proposal::new(OVER_BUDGET.into(), change)
}

/// Halves the units of one kind, in a function that has several.
fn fewer_units(probe: &Probe) -> Vec<Proposal> {
    let design = &*probe.design;
    let mut proposals = Vec::new();
    for (id, module) in &design.modules {
        let function = &design.program.functions[id];
        let Some(location) = function.location else { continue };
        let mut counts: BTreeMap<&str, (OperationKind, u32)> = BTreeMap::new();
        for bound in module.schedule.units.values() {
            let operation = match bound.unit {
                Unit::Multiplier { .. } => OperationKind::Multiply,
                Unit::Divider { .. } => OperationKind::Divide,
                Unit::Float(operation) => OperationKind::Float(operation),
                _ => continue,
            };
            counts.entry(operation.word()).or_insert((operation, 0)).1 += 1;
        }
        for (word, (operation, units)) in counts {
            if units < 2 || word.is_empty() {
                continue;
            }
            let limit = units / 2;
            let title =
                format!("Allow `{}` only {}", function.name, count(limit, operation.noun()));
            let directive = Directive::Constraint(Constraint::Units { operation, limit });
            let change = Change::pragma(design, title, Spot::InFunction(location), directive);
            proposals.extend(Proposal::new(OVER_BUDGET.into(), change));
        }
    }
    proposals
}

/// Those that were unrolled without being asked.
fn rolled_loops(probe: &Probe) -> Vec<Proposal> {
    let design = &*probe.design;
    let mut proposals = Vec::new();
    for (id, source) in &design.program.loops {
        let is_unrolled = source.notes.iter().any(|it| {
            matches!(it, PassNote::UnrolledUnasked { .. } | PassNote::UnrolledForRegisters)
        });
        let Some(location) = source.location.filter(|_| is_unrolled) else { continue };
        let title = format!("Keep {} rolled", names::of_loop(design, id));
        let directive = Directive::Unroll(Unrolling::By(1));
        let change = Change::pragma(design, title, Spot::InLoop(location), directive);
        proposals.extend(Proposal::new(OVER_BUDGET.into(), change));
    }
    proposals
}
