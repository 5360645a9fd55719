//! How far a run has come, and what the whole of it may take.

use crate::figures::grouped;
use crate::sim::trace::Progress;

pub fn so_far(progress: Progress) -> String {
    let whole =
        progress.estimated_cycles.map(|cycles| format!(" of an estimated {}", rough(cycles)));
    format!("cycle {}{}", grouped(progress.cycles), whole.unwrap_or_default())
}

/// To follow a statement that the call was stopped. Empty if there is no estimate.
pub fn whole_call(estimated_cycles: Option<u64>) -> String {
    let clause = |cycles| format!("; the whole call takes an estimated {} cycles", rough(cycles));
    estimated_cycles.map(clause).unwrap_or_default()
}

/// To three digits, which is more than an estimate can claim.
fn rough(cycles: u64) -> String {
    let unit = 10_u64.pow(cycles.max(1).ilog10().saturating_sub(2));
    grouped(cycles.saturating_add(unit / 2) / unit * unit)
}
