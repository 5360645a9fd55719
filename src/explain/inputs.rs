//! What the simulated call was given, where no `--arg` says.

use crate::design::{Bound, Choice, Chosen, Design, LoopReport};
use crate::frontend::loops::LoopKind;
use crate::schedule::plan::Limit;
use crate::sim::inputs::{assumed_integers, chosen};

/// A sentence on the inputs that were chosen to suit the program, and on the other integers if a
/// loop's count may depend on them.
pub fn assumed_inputs(design: &Design) -> Option<String> {
    if design.options.runs_bench || design.options.launch.is_some() {
        return None;
    }
    let chosen = chosen(design);
    let mut values: Vec<String> = chosen.iter().map(clause).collect();
    if design.loops.iter().any(|report| is_open(design, report)) {
        let usual = assumed_integers(design);
        let usual = usual.filter(|(name, _)| chosen.iter().all(|other| other.name != *name));
        values.extend(usual.map(|(name, value)| format!("{name} = {value}")));
    }
    if values.is_empty() {
        return None;
    }
    Some(format!("The call was simulated with {}. `--arg` gives other values.", values.join(", ")))
}

/// The chosen inputs in a few characters, such as `n = 256, pick 0..7`.
pub fn in_brief(design: &Design) -> String {
    let brief = |Chosen { name, choice }: &Chosen| match *choice {
        Choice::Count(value, _) | Choice::Index(value) => format!("{name} = {value}"),
        Choice::Indices { low, high } => format!("{name} {low}..{high}"),
        Choice::Offsets { last } => format!("{name} rising to {last}"),
    };
    Vec::from_iter(chosen(design).iter().map(brief)).join(", ")
}

/// Its count is not a constant.
fn is_open(design: &Design, report: &LoopReport) -> bool {
    let is_counted =
        report.trips.is_some() || design.program.loops[report.source].kind == LoopKind::WorkGroups;
    report.hardware.is_some() && report.limit != Limit::Flattened && !is_counted
}

fn clause(Chosen { name, choice }: &Chosen) -> String {
    match *choice {
        Choice::Count(value, Bound::Arrays) => format!("{name} = {value} (to fill the arrays)"),
        Choice::Count(value, Bound::Ample) => format!("{name} = {value}"),
        Choice::Count(value, Bound::Time) => format!("{name} = {value} (to keep the call short)"),
        Choice::Count(value, Bound::IndexSpace) => format!("{name} = {value} (the global size)"),
        Choice::Index(value) => format!("{name} = {value} (to stay in bounds)"),
        Choice::Indices { low, high } => {
            format!("`{name}` from {low} to {high} (to stay in bounds)")
        }
        Choice::Offsets { last } => format!("`{name}` rising from 0 to {last}"),
    }
}
