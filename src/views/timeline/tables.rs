//! The timeline's figures: the call's profile, and a loop's summary, waits and pressures.

use std::collections::BTreeSet;

use super::cycles::rows_of;
use super::figures;
use crate::datapath::graph::OpId;
use crate::design::{Design, LoopReport};
use crate::explain::inputs::assumed_inputs;
use crate::explain::profile::{self, share};
use crate::explain::{names, progress};
use crate::frontend::loops::LoopKind;
use crate::schedule::plan::{Pressure, Resource};
use crate::sim::trace::{Ending, Run};
use crate::transform::ir::FunctionId;
use crate::views::document::{Line, Role};
use crate::views::operation::{self, loop_link, loop_name};
use crate::views::rows::Folding;
use crate::views::text::Align::{Left, Right};
use crate::views::text::{bar, counted, grouped, nanoseconds, table};
use crate::views::wording::{duration, percent, quoted, sentence};

const BAR_CELLS: usize = 16;

pub fn call(design: &Design, run: &Run) -> Vec<Line> {
    let clock_ps = design.period_ps();
    let time = format!(
        ", {} at {}",
        duration(run.cycles.saturating_mul(clock_ps.into())),
        nanoseconds(clock_ps)
    );
    let mut first = Line::new(format!("{}: ", design.translation.top_name), Role::Heading)
        .with(counted(run.cycles, "cycle"), Role::Strong)
        .with(time, Role::Plain);
    if !matches!(run.ending, Ending::Returned(_)) {
        first = first.with(
            format!(" (stopped before it returned{})", progress::whole_call(run.estimated_cycles)),
            Role::Warning,
        );
    }
    let mut lines = vec![first];
    lines.extend(assumed_inputs(design).map(|text| sentence(&text, Role::Muted)));

    let split = profile::split(design, run);
    let parts = [
        ("reading DDR", split.reading, Role::StalledOnDdr),
        ("computing", split.computing, Role::Executing),
        ("writing DDR", split.writing, Role::StalledOnDdr),
    ];
    if !design.memory.bundles.is_empty() {
        let rows = parts.map(|(name, cycles, role)| {
            with_share(Line::new(name, Role::Plain), cycles, run, role)
        });
        lines.push(Line::default());
        lines.extend(table(
            &[("Spent on", Left), ("Cycles", Right), ("Share", Right), ("", Left)],
            rows.into(),
        ));
        let caption = "DDR is given only the cycles with nothing to do but wait for it. Transfers that overlap with work \
                       count as computing.";
        lines.push(Line::prose(caption, Role::Muted));
        lines.extend(super::memory::summary(design, run));
    }

    let is_hardware = |report: &&LoopReport| {
        report.hardware.is_some() && std::ptr::eq(profile::merged_into(design, report), *report)
    };
    let rows = design.loops.iter().filter(is_hardware).filter_map(|report| {
        let totals = profile::loop_totals(design, run, report);
        let row = Line::new(loop_name(design, report.source), Role::Plain)
            .with(&design.program.loops[report.source].function, Role::Muted)
            .with(report.ii.map_or("-".into(), |ii| ii.to_string()), Role::Strong)
            .with(grouped(totals.iterations), Role::Plain)
            .linked(loop_link(design, report.source));
        (totals.iterations > 0).then(|| with_share(row, totals.cycles, run, Role::Executing))
    });
    let rows: Vec<_> = rows.collect();
    if !rows.is_empty() {
        let columns = [
            ("Loop", Left),
            ("In", Left),
            ("II", Right),
            ("Iterations", Right),
            ("Cycles", Right),
            ("Share", Right),
            ("", Left),
        ];
        lines.push(Line::default());
        lines.extend(table(&columns, rows));
    }
    lines
}

fn with_share(row: Line, cycles: u64, run: &Run, role: Role) -> Line {
    let part = share(cycles, run.cycles);
    row.with(grouped(cycles), Role::Plain)
        .with(percent(part), Role::Plain)
        .with(bar(part, BAR_CELLS), role)
}

pub fn summary(design: &Design, run: &Run, report: &LoopReport) -> Vec<Line> {
    let fact = |name: &str, value: String, aside: String| {
        let line = Line::prose(value, Role::Strong).with_margin(format!("{name:<22}"), Role::Plain);
        quoted(line, &aside, Role::Muted).linked(loop_link(design, report.source))
    };
    let limit = names::limit(design, report).map(|limit| format!("  {limit}")).unwrap_or_default();
    let (Some((function, place)), Some((_, _, timing))) = (report.hardware, design.head_of(report))
    else {
        return vec![fact("Iterations", "none".into(), limit)];
    };
    let totals = profile::loop_totals(design, run, report);
    let operations: u64 = profile::regions_of(design.datapath(function), place)
        .map(|region| {
            let rows = rows_of(design, function, region, Folding::default());
            run.functions[function].regions[region].iterations
                * rows.iter().map(|row| row.ops.len() as u64).sum::<u64>()
        })
        .sum();
    let lanes = design
        .program
        .index_space
        .as_ref()
        .map(|space| (space.lanes, space.local_size.iter().product::<u32>()));
    let items = match (design.program.loops[report.source].kind, lanes) {
        (LoopKind::WorkItems, Some((lanes, group))) => {
            format!("  ({} each, of a work-group of {group})", counted(lanes.into(), "work-item"))
        }
        _ => String::new(),
    };
    let entries = if timing.pipeline.is_some() && totals.entries > 1 {
        format!("  in {}", counted(totals.entries, "run"))
    } else {
        String::new()
    };
    let waited = totals.stalled + totals.idle;
    let stalls =
        if waited > 0 { format!(", {} waiting for DDR", grouped(waited)) } else { String::new() };
    let mut lines = vec![
        fact("Iterations", grouped(totals.iterations), entries + &items),
        fact(
            "Cycles",
            grouped(totals.cycles),
            format!("  {} of the call{stalls}", percent(share(totals.cycles, run.cycles))),
        ),
        fact(
            "Operations per cycle",
            format!("{:.2}", share(operations, totals.cycles)),
            String::new(),
        ),
    ];
    match &timing.pipeline {
        Some(pipeline) => lines.extend([
            fact("II", pipeline.ii.to_string(), limit),
            fact("Lower bounds", names::listed_bounds(pipeline), String::new()),
            fact("Depth", counted(timing.depth.into(), "cycle"), String::new()),
        ]),
        None => lines.push(fact(
            "Cycles per iteration",
            format!("{:.1}", share(totals.cycles, totals.iterations)),
            limit,
        )),
    }
    lines
}

/// Each operation's latency, its waits in an average iteration, and what it presses on.
pub fn operations(design: &Design, run: &Run, report: &LoopReport) -> Vec<Line> {
    let Some((function, _)) = report.hardware else { return Vec::new() };
    let wait = |cycles: u32| if cycles == 0 { "-".into() } else { cycles.to_string() };
    let mut rows = Vec::new();
    for figures in figures::operations(design, run, report) {
        let folded = &figures.row;
        let link = operation::link(design, function, folded.ops[0]);
        let pipeline = &design.modules[function].schedule.regions[figures.region].pipeline;
        let uses: Vec<_> = pipeline
            .iter()
            .flat_map(|pipeline| &pipeline.pressures)
            .filter_map(|pressure| pressure_of(design, function, pressure, &folded.ops))
            .collect();
        let on_ddr = figures.waits_for_ddr;
        let on_ddr = if on_ddr > 0.0 { format!("{on_ddr:.2}") } else { "-".into() };
        let row = Line::new(format!("[{}]", figures.index), Role::Muted)
            .with(folded.label(), folded.role(design))
            .with(link.origin.location.map_or(String::new(), |at| at.line.to_string()), Role::Muted)
            .with(folded.slot.stage.to_string(), Role::Plain)
            .with(figures.latency.to_string(), Role::Executing)
            .with(wait(figures.waits_for_data), Role::WaitingForData)
            .with(wait(figures.waits_for_port), Role::WaitingForPort)
            .with(on_ddr, Role::StalledOnDdr)
            .with(uses.join(", "), Role::Muted);
        rows.push(row.linked(link));
    }
    let columns = [
        ("", Right),
        ("Operation", Left),
        ("Line", Right),
        ("Stage", Right),
        ("Latency", Right),
        ("Data", Right),
        ("Port", Right),
        ("DDR", Right),
        ("Pressure", Left),
    ];
    let caption = "Data, Port and DDR are the cycles that it waits for its operands, for a port or unit, and in stalls, in an \
        average iteration. Pressure is the cycles that it keeps a resource busy.";
    table(&columns, rows).into_iter().chain([Line::prose(caption, Role::Muted)]).collect()
}

/// The cycles of a resource that these operations take in an iteration, as an equal share among
/// those that use it.
fn pressure_of(
    design: &Design,
    function: FunctionId,
    pressure: &Pressure,
    lanes: &[OpId],
) -> Option<String> {
    let own = lanes.iter().filter(|op| pressure.ops.contains(op)).count() as u64;
    let cycles = share(pressure.uses.into(), offered(design, function, pressure))
        * share(own, pressure.ops.len() as u64);
    (own > 0).then(|| format!("{cycles:.2} {}", names::resource(design, pressure.resource)))
}

/// The turns that a cycle offers. Fewer units are built than the part has room for, where the II
/// lets them be shared.
fn offered(design: &Design, function: FunctionId, pressure: &Pressure) -> u64 {
    if !matches!(pressure.resource, Resource::Units(_)) {
        return pressure.capacity.into();
    }
    let slots = &design.modules[function].schedule.slots;
    BTreeSet::from_iter(pressure.ops.iter().map(|&op| slots[op].unit.ok_or(op))).len() as u64
}

/// How busy each RAM, bus and unit is while the pipeline runs.
pub fn pressures(design: &Design, report: &LoopReport) -> Vec<Line> {
    let Some((function, _, timing)) = design.head_of(report) else { return Vec::new() };
    let Some(pipeline) = timing.pipeline.as_ref().filter(|pipeline| !pipeline.pressures.is_empty())
    else {
        return Vec::new();
    };
    let row = |pressure: &Pressure| {
        let turns = offered(design, function, pressure);
        let busy = share(pressure.uses.into(), turns * u64::from(pipeline.ii));
        let is_limit = pipeline.ii > 1 && pressure.bound() == pipeline.ii;
        let mut line = Line::new(names::resource(design, pressure.resource), Role::Plain)
            .with(names::need(pressure), Role::Plain)
            .with(turns.to_string(), Role::Plain)
            .with(pressure.bound().to_string(), if is_limit { Role::Warning } else { Role::Plain })
            .with(percent(busy), Role::Plain)
            .with(
                bar(busy, BAR_CELLS),
                if is_limit { Role::WaitingForPort } else { Role::Executing },
            );
        line.links = pressure.ops.iter().map(|&op| operation::link(design, function, op)).collect();
        line
    };
    let columns = [
        ("Resource", Left),
        ("An iteration needs", Right),
        ("A cycle offers", Right),
        ("Least II", Right),
        ("Busy", Right),
        ("", Left),
    ];
    let is_shared =
        |pressure: &Pressure| offered(design, function, pressure) < pressure.capacity.into();
    let caption = "Units are shared as far as the II allows. The least II counts on as many as the part has room for.";
    let caption =
        pipeline.pressures.iter().any(is_shared).then(|| Line::prose(caption, Role::Muted));
    table(&columns, pipeline.pressures.iter().map(row).collect())
        .into_iter()
        .chain(caption)
        .collect()
}
