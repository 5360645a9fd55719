//! The report as JSON. `docs/commands.md` describes the keys, which scripts rely on.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::design::{Design, LoopReport};
use crate::diagnostic::Step;
use crate::explain::dataflow::{self, ProcessTotals};
use crate::explain::{bursts, evidence, profile, targets};
use crate::memory::plan::{AccessId, Home, InputId, InputKind};
use crate::origin::Location;
use crate::sim::deadlock::Stuck;
use crate::sim::trace::{Ending, Run};
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::declarations::{BufferId, BufferKind, Passing};

pub const WORKSPACE_IMAGE: &str = "workspace.bin";

pub fn report(design: &Design, run: Option<&Run>) -> String {
    let modules = design.program.functions.iter().map(|(id, function)| {
        json!({ "name": design.netlist.module_name(id), "function": function.name })
    });
    let modules = modules.chain(design.netlist.pipelined.iter().map(
        |own| json!({ "name": own.name(), "function": design.inlined[own.instances[0].call].name }),
    ));
    let pragmas = super::pragmas(design).into_iter().map(|row| {
        placed(
            design,
            Some(row.location),
            json!({ "pragma": row.pragma, "status": row.status, "text": row.text }),
        )
    });
    let warnings = design.warnings.iter().chain(run.iter().flat_map(|run| &run.warnings));
    let warnings = warnings
        .map(|warning| placed(design, warning.location, json!({ "text": warning.message })));
    let targets = targets::standings(design, run)
        .into_iter()
        .map(|it| json!({ "name": it.measure, "most": it.most, "got": it.got, "met": it.is_met }));
    let report = json!({
        "schema": 1,
        "top": design.translation.top_name,
        "device": design.device.name,
        "width": design.options.width,
        "interface": interface(design),
        "modules": Value::from_iter(modules),
        "buffers": Value::from_iter(design.program.buffers.keys().map(|id| buffer(design, id))),
        "accesses": Value::from_iter(design.memory.accesses.keys().map(|id| access(design, id))),
        "loops": Value::from_iter(design.loops.iter().map(|report| of_loop(design, run, report))),
        "processes": Value::from_iter(dataflow::processes(design).into_iter().map(|(id, _)| process(design, run, id))),
        "pragmas": Value::from_iter(pragmas),
        "warnings": Value::from_iter(warnings),
        "area": design.area.total,
        "clock": {
            "target_ns": f64::from(design.options.clock_ps) / 1000.0,
            "estimated_ns": f64::from(design.clock.estimated_ps) / 1000.0,
        },
        "targets": Value::from_iter(targets),
        "run": run.map(|run| of_run(design, run)),
    });
    format!("{report:#}\n")
}

fn interface(design: &Design) -> Value {
    let (names, program) = (&design.netlist.interface, &design.program);
    let register = |input: InputId| {
        names.control.as_ref()?.inputs.iter().find(|(id, _)| *id == input).map(|at| at.1)
    };
    let argument = |name: &str, kind: InputKind| {
        let input = design.memory.input(kind);
        let (mut bundle, mut rams) = (None, Vec::new());
        let mut first_bank = None;
        if let InputKind::Address(id) = kind {
            if let Home::Ddr { bundle: own, .. } = design.memory.placements[id].home {
                bundle = Some(&design.memory.bundles[own].name);
            }
            let own =
                names.ram_ports.iter().filter(|(bank, _)| design.memory.banks[*bank].buffer == id);
            first_bank = own.clone().next().map(|&(bank, _)| bank);
            let is_outside =
                |bank| names.value_port(bank).is_none() && names.control_offset(bank).is_none();
            rams.extend(own.filter(|&&(bank, _)| is_outside(bank)).map(|(_, name)| name));
        }
        let is_own = |channel: ChannelId| {
            program.dataflow.channels[channel].buffer.map(InputKind::Address) == Some(kind)
        };
        let stream = names.streams.iter().find(|port| is_own(port.channel)).map(|port| &port.stem);
        let port = input.map(|input| &names.inputs[input]).or(rams.first().copied()).or(stream);
        let value = first_bank.and_then(|bank| names.value_port(bank)?.pins().next());
        let port = port.or(value.map(|pins| &pins.data));
        let register =
            input.and_then(register).or(first_bank.and_then(|it| names.control_offset(it)));
        json!({ "name": name, "port": port, "bundle": bundle, "rams": rams, "register": register })
    };
    let declared =
        program.arguments.iter().enumerate().map(|(index, declared)| match declared.passing {
            Passing::Value { .. } => argument(&declared.name, InputKind::Scalar(index)),
            Passing::Pointer(id) => argument(&declared.name, InputKind::Address(id)),
        });
    let externals = program.buffers.iter().filter(|&(id, buffer)| {
        let has_port = design.memory.input(InputKind::Address(id)).is_some()
            || design.memory.on_chip(id).is_some();
        buffer.kind == BufferKind::External && has_port
    });
    let externals = externals.map(|(id, buffer)| argument(&buffer.name, InputKind::Address(id)));
    let bundles =
        design.memory.bundles.iter().map(
            |(id, bundle)| json!({ "name": bundle.name, "prefix": names.bundles[id], "data_bits": bundle.data_bits }),
        );
    let workspace = design.memory.workspace.as_ref().map(|workspace| {
        let (base, image) = (workspace.base, (!workspace.image.is_empty()).then_some(WORKSPACE_IMAGE));
        json!({ "port": names.inputs[base], "bytes": workspace.bytes, "image": image, "register": register(base) })
    });
    json!({
        "module": names.module,
        "args": Value::from_iter(declared.chain(externals)),
        "bundles": Value::from_iter(bundles),
        "workspace": workspace,
    })
}

fn buffer(design: &Design, id: BufferId) -> Value {
    let (buffer, placement) = (&design.program.buffers[id], &design.memory.placements[id]);
    let step = |step: Step| {
        placed(design, step.location.or(buffer.location), json!({ "text": step.text }))
    };
    let row = json!({
        "name": buffer.name,
        "function": buffer.function,
        "bytes": buffer.bytes,
        "space": placement.space,
        "reason": placement.reason,
        "banks": design.memory.on_chip(id).map(|layout| layout.banks.len()),
        "depth": design.program.dataflow.depth_of(id),
        "why": Value::from_iter(evidence::of_buffer(design, id, None).into_iter().map(step)),
    });
    placed(design, buffer.location, row)
}

fn access(design: &Design, id: AccessId) -> Value {
    let access = &design.memory.accesses[id];
    let buffers = || access.targets.iter().map(|target| target.buffer);
    let row = json!({
        "function": design.program.functions[access.function].name,
        "kind": access.kind,
        "buffers": Vec::from_iter(buffers().map(|id| &design.program.buffers[id].name)),
        "spaces": BTreeSet::from_iter(buffers().map(|id| design.memory.placements[id].space)),
        "burst": design.burst(id).is_some_and(|burst| burst.is_burst()),
        "why": design.burst(id).map(bursts::why),
    });
    placed(design, access.origin.location, row)
}

fn of_loop(design: &Design, run: Option<&Run>, report: &LoopReport) -> Value {
    let source = &design.program.loops[report.source];
    let row = json!({
        "function": source.function,
        "label": source.label,
        "ii": report.ii,
        "depth": report.depth,
        "trips": report.trips,
        "peeled": source.peeled,
        "limit": report.limit,
        "cycles": run.filter(|_| report.hardware.is_some()).map(|run| profile::loop_totals(design, run, report).cycles),
    });
    placed(design, source.location, row)
}

fn process(design: &Design, run: Option<&Run>, id: FunctionId) -> Value {
    let totals = run.map(|run| dataflow::process_totals(design, run, id));
    let row = json!({
        "name": dataflow::process_name(design, id),
        "module": design.netlist.module_name(id),
        "latency": totals.map(ProcessTotals::latency),
        "interval": totals.map(ProcessTotals::interval),
        "starved": totals.map(|totals| totals.starved),
        "blocked": totals.map(|totals| totals.blocked),
    });
    placed(design, design.program.functions[id].location, row)
}

fn of_run(design: &Design, run: &Run) -> Value {
    let stuck = |stuck: &Stuck| {
        let state = if stuck.is_full { "full" } else { "empty" };
        let row = json!({
            "channel": design.program.channel_name(stuck.channel),
            "state": state,
            "process": dataflow::process_name(design, stuck.process),
        });
        placed(design, design.datapath(stuck.function).ops[stuck.op].origin.location, row)
    };
    let result =
        if let Ending::Returned(result) = &run.ending { Some(result.as_ref()) } else { None };
    json!({
        "cycles": run.cycles,
        "interval": dataflow::interval(design, run),
        "deadlock": run.deadlock().map(|deadlock| Value::from_iter(deadlock.stuck.iter().map(stuck))),
        "bench": run.series().map(|series| json!({
            "exit": series.outcome.exit,
            "calls": series.calls,
            "cycles": series.cycles,
            "output": series.outcome.output,
            "errors": series.outcome.errors,
        })),
        "return": result.flatten().map(|bits| format!("{bits:#x}")),
        "finished": result.is_some(),
        "estimated_cycles": run.estimated_cycles,
        "output": String::from_iter(run.printed.iter().map(|printed| &*printed.text)),
    })
}

/// Adds `file` and `line`. What has no line of its own is given the top function's.
pub fn placed(design: &Design, location: Option<Location>, mut row: Value) -> Value {
    let location = location.or(design.program.functions[design.program.top].location);
    row["file"] = json!(location.map(|at| &design.translation.sources[at.file].name));
    row["line"] = json!(location.map_or(0, |at| at.line));
    row
}
