//! The timeline's tables as JSON. `docs/commands.md` describes the keys, which scripts rely on.

use serde_json::{Value, json};

use super::report::json::placed;
use crate::design::{Design, LoopReport};
use crate::explain::{names, profile};
use crate::frontend::loops::LoopId;
use crate::schedule::plan::Pressure;
use crate::sim::trace::Run;
use crate::views::timeline::figures::{Operation, operations};

/// With `only`, the hardware that those loops are a part of; else all loops that have any.
pub fn timeline(design: &Design, run: &Run, only: &[LoopId]) -> String {
    let mut reports: Vec<&LoopReport> = Vec::new();
    for report in design.loops.iter().filter(|it| only.is_empty() || only.contains(&it.source)) {
        let host = profile::unrolled_into(design, run, report.source).unwrap_or(report);
        let host = profile::merged_into(design, host);
        if host.hardware.is_some() && !reports.iter().any(|&known| std::ptr::eq(known, host)) {
            reports.push(host);
        }
    }
    let split = profile::split(design, run);
    let timeline = json!({
        "top": design.translation.top_name,
        "cycles": run.cycles,
        "finished": run.has_returned(),
        "period_ns": f64::from(design.period_ps()) / 1000.0,
        "spent": { "reading": split.reading, "computing": split.computing, "writing": split.writing },
        "loops": Value::from_iter(reports.iter().map(|report| of_loop(design, run, report))),
    });
    format!("{timeline:#}\n")
}

fn of_loop(design: &Design, run: &Run, report: &LoopReport) -> Value {
    let source = &design.program.loops[report.source];
    let totals = profile::loop_totals(design, run, report);
    let pipeline = design.head_of(report).and_then(|(_, _, timing)| timing.pipeline.as_ref());
    let resource = |pressure: &Pressure| json!({ "name": names::resource(design, pressure.resource), "least_ii": pressure.bound() });
    let operations = operations(design, run, report);
    let row = json!({
        "function": source.function,
        "label": source.label,
        "ii": report.ii,
        "depth": report.depth,
        "iterations": totals.iterations,
        "first_cycle": totals.first_cycle,
        "cycles": totals.cycles,
        "waited_for_ddr": totals.stalled + totals.idle,
        "resources": Value::from_iter(pipeline.iter().flat_map(|it| &it.pressures).map(resource)),
        "operations": Value::from_iter(operations.iter().map(|it| operation(design, report, it))),
    });
    placed(design, source.location, row)
}

fn operation(design: &Design, report: &LoopReport, operation: &Operation) -> Value {
    let first = operation.row.ops[0];
    let location =
        report.hardware.and_then(|(id, _)| design.datapath(id).ops[first].origin.location);
    let row = json!({
        "name": operation.row.name,
        "copies": operation.row.ops.len(),
        "stage": operation.row.slot.stage,
        "latency": operation.latency,
        "waits": {
            "data": operation.waits_for_data,
            "port": operation.waits_for_port,
            "ddr": operation.waits_for_ddr,
        },
    });
    placed(design, location, row)
}
