//! What a loop's table of operations says, as data for the table and for `timeline --json`.

use super::cycles::rows_of;
use crate::datapath::graph::{OpKind, RegionId};
use crate::design::{Design, LoopReport};
use crate::explain::profile::share;
use crate::sim::trace::Run;
use crate::views::rows::{Folding, Row};

/// An operation with its copies. Times are cycles of an average iteration.
pub struct Operation {
    pub region: RegionId,
    /// Its place in its region.
    pub index: usize,
    pub row: Row,
    pub latency: u32,
    pub waits_for_data: u32,
    /// Or for a unit.
    pub waits_for_port: u32,
    pub waits_for_ddr: f64,
}

/// Those of the loop itself, without the loops inside it.
pub fn operations(design: &Design, run: &Run, report: &LoopReport) -> Vec<Operation> {
    let Some((function, place)) = report.hardware else { return Vec::new() };
    let datapath = design.datapath(function);
    let totals = &run.functions[function];
    let mut operations = Vec::new();
    for (region, _) in datapath.regions.iter().filter(|(_, it)| it.in_loop == Some(place)) {
        let rows = rows_of(design, function, region, Folding::default());
        for (index, row) in rows.into_iter().enumerate() {
            let slot = &row.slot;
            let kind = &datapath.ops[row.ops[0]].kind;
            let latency = match *kind {
                OpKind::Fetch { latency, .. } => latency,
                _ => slot.cost.latency,
            };
            // A repeat's stage is fixed by the II, whenever its operand comes.
            let waits_for_data =
                if *kind == OpKind::Repeat { 0 } else { slot.ready.min(slot.stage) };
            let stalled = match kind.adapter() {
                Some(_) => row.ops.iter().map(|&op| totals.ops[op].stalled).sum(),
                None => 0,
            };
            operations.push(Operation {
                region,
                index,
                latency,
                waits_for_data,
                waits_for_port: slot.stage.saturating_sub(slot.ready),
                waits_for_ddr: share(stalled, totals.regions[region].iterations),
                row,
            });
        }
    }
    operations
}
