//! Holds the finished design against each constraint.

use cranelift_entity::EntityRef;

use super::{Finding, Verdict, bus, moves, operations, unite};
use crate::datapath::graph::{OpKind, RegionId};
use crate::design::Design;
use crate::directive::{Constraint, Latency, PragmaId, Space};
use crate::figures::count;
use crate::frontend::Scoped;
use crate::frontend::loops::{LoopId, LoopKind};
use crate::llvm::Name;
use crate::schedule::latency::{handshake, regions_of};
use crate::schedule::plan::Module;
use crate::transform::ir::channels::Setback;
use crate::transform::ir::constraints::{Timed, Unmergeable};
use crate::transform::ir::declarations::{BufferId, Passing};

pub fn findings(design: &Design) -> Vec<Finding> {
    let mut findings = Vec::new();
    for request in &design.translation.constraints {
        if let Constraint::Move(_) = request.value.constraint {
            let verdicts = moves::verdicts(design, request.pragma).into_iter();
            findings.extend(verdicts.map(|verdict| verdict.on(request.pragma)));
        }
        let verdict = verdict(design, request.pragma, &request.value);
        findings.extend(verdict.map(|verdict| verdict.on(request.pragma)));
    }
    unite(findings)
}

fn verdict(design: &Design, pragma: PragmaId, scoped: &Scoped) -> Option<Verdict> {
    Some(match &scoped.constraint {
        Constraint::Units { operation, .. } => {
            operations::of_allocation(design, pragma, *operation)
        }
        Constraint::Modules { function, limit } => modules(design, scoped, function, *limit),
        Constraint::Binding { variable, binding } => {
            operations::of_binding(design, pragma, variable, *binding)
        }
        Constraint::Latency(asked) => latency(design, scoped, *asked),
        Constraint::Instantiate { .. } => instantiation(design, scoped),
        Constraint::MergeLoops => merging(design, pragma)?,
        Constraint::Move(_) => return None,
        Constraint::Stable { variable } => stable(design, variable),
        Constraint::Alias { ports } => alias(design, ports),
        Constraint::Top { name } => top(design, scoped, name.as_deref()),
        Constraint::Rewind => rewind(design, LoopId::new(scoped.in_loop?))?,
        Constraint::Bus { port, settings } => bus::verdict(design, port, settings)?,
    })
}

/// The modules that are built of these functions, with those inside pipelines.
fn instances(design: &Design, symbols: &[Name]) -> u64 {
    let is_one = |symbol: &str| symbols.iter().any(|own| **own == *symbol);
    let modules =
        design.program.functions.values().filter(|it| it.process.is_none() && is_one(&it.symbol));
    let in_pipelines = design.netlist.pipelined.iter().flat_map(|module| &module.instances);
    let in_pipelines = in_pipelines.filter(|it| is_one(&design.inlined[it.call].callee));
    (modules.count() + in_pipelines.count()) as u64
}

/// For a pragma that falls short. Keeping its functions from being inlined may have been its doing.
fn short_of(design: &Design, symbols: &[Name], text: String) -> Verdict {
    let is_kept = symbols.iter().any(|symbol| design.translation.kept_apart.contains(symbol));
    if is_kept { Verdict::relaxed(text) } else { Verdict::ignored(text) }
}

fn modules(design: &Design, scoped: &Scoped, function: &str, limit: u32) -> Verdict {
    let why = match instances(design, &scoped.subjects) {
        0 => format!("`{function}` is copied into its callers, so it has no module to share"),
        built if built <= limit.into() => {
            return Verdict::applied(format!("`{function}` has {}", count(built, "instance")));
        }
        built => format!(
            "`{function}` has {built} instances: calls in a pipeline, in different processes or on \
             different arrays do not share one"
        ),
    };
    short_of(design, &scoped.subjects, why)
}

fn instantiation(design: &Design, scoped: &Scoped) -> Verdict {
    let name = &scoped.function;
    if scoped.symbol == design.translation.top {
        return Verdict::ignored("the top function has no calls to be copied for");
    }
    Verdict::applied(match instances(design, std::slice::from_ref(&scoped.symbol)) {
        0 => format!("`{name}` is copied into each call, with that call's constants"),
        built => format!(
            "`{name}` has {}, and calls with different constants share none",
            count(built, "instance")
        ),
    })
}

fn latency(design: &Design, scoped: &Scoped, asked: Latency) -> Verdict {
    let timed = Timed::of(scoped);
    let subject = if scoped.in_loop.is_some() { "an iteration" } else { "a call" };
    let mut copies = Vec::new();
    for (id, module) in &design.modules {
        let regions = regions_of(&timed, &design.program, id, &module.datapath);
        copies.extend(regions.into_iter().map(|region| Some((module, region?))));
    }
    let is_padded = asked.least > 1 && copies.iter().any(Option::is_some);
    let copies: Option<Vec<(&Module, RegionId)>> = copies.into_iter().collect();
    let why = match copies.as_deref() {
        Some([]) if scoped.in_loop.is_some() => "the loop has no iterations of its own left".into(),
        Some([]) => {
            format!("`{}` is copied into its callers, and shares their cycles", scoped.function)
        }
        None => format!("{subject} has loops or calls, so only a run tells its cycles"),
        Some(copies) => {
            return against_latency(subject, copies, handshake(&timed, &design.program), asked);
        }
    };
    match scoped.in_loop {
        _ if is_padded => Verdict::relaxed(why),
        Some(_) => Verdict::ignored(why),
        None => short_of(design, std::slice::from_ref(&scoped.symbol), why),
    }
}

/// The schedule has seen to the least.
fn against_latency(
    subject: &str,
    copies: &[(&Module, RegionId)],
    handshake: u32,
    asked: Latency,
) -> Verdict {
    let mut cycles = 0;
    let mut waits_for_ddr = false;
    for &(Module { datapath, schedule }, region) in copies {
        cycles = cycles.max(schedule.regions[region].depth + handshake);
        let mut kinds = datapath.regions[region].ops.iter().map(|&op| &datapath.ops[op].kind);
        waits_for_ddr |= kinds.any(OpKind::holds_module);
    }
    let done = format!("{subject} takes up to {}", count(cycles, "cycle"));
    match asked.most {
        Some(most) if cycles > most => {
            Verdict::relaxed(format!("{done} and not {most}, as no shorter schedule was found"))
        }
        Some(_) if waits_for_ddr => Verdict::relaxed(format!("{done}, and then waits for DDR")),
        _ => Verdict::applied(format!("{done}, apart from any waits")),
    }
}

fn merging(design: &Design, pragma: PragmaId) -> Option<Verdict> {
    let merge = design.program.constraints.merges.iter().find(|merge| merge.pragma == pragma)?;
    let done = format!("{} merged into the loop before", count(merge.merged, "loop"));
    let Some((apart, why)) = merge.apart else {
        return Some(match merge.merged {
            0 => Verdict::ignored("no two loops are left that follow each other here"),
            _ => Verdict::applied(format!("it has {done}")),
        });
    };
    let why = match why {
        Unmergeable::HoldsLoop => "one of them has a loop inside it",
        Unmergeable::Trips => "their counts are not the same constant",
        Unmergeable::CodeBetween => "the code between them must stay there",
        Unmergeable::NeedsResult => "it needs what that loop ends with",
        Unmergeable::Memory => "it may reach an element before that loop has done with it",
        Unmergeable::OrderedEffects => {
            "calls, streams, prints and volatile accesses keep their order"
        }
        Unmergeable::OwnPragmas => "their `pipeline` or `dependence` pragmas speak of each alone",
    };
    let line = design.program.loops[apart].location.map_or(0, |at| at.line);
    let text = format!("the loop at line {line} stays apart from the one before, as {why}");
    Some(match merge.merged {
        0 => Verdict::ignored(text),
        _ => Verdict::relaxed(format!("it has {done}, but {text}")),
    })
}

/// Processes wait only for what another of them writes, so there is nothing more to take away.
fn stable(design: &Design, variables: &str) -> Verdict {
    let program = &design.program;
    let takes_turns = |buffer: BufferId| {
        let mut setbacks = program.dataflow.setbacks.iter();
        setbacks.any(|(_, it)| matches!(*it, Setback::Turns { buffer: own, .. } if own == buffer))
            || program.dataflow.channel_of(buffer).is_some()
            || program.dataflow.ping_pong(buffer).is_some()
    };
    for name in variables.split(',').map(str::trim) {
        if program.buffers.iter().any(|(id, buffer)| buffer.is_within(name) && takes_turns(id)) {
            return Verdict::ignored(format!(
                "processes still take turns on `{name}`, or wait for its words"
            ));
        }
    }
    Verdict::applied(format!("no process waits for its turn on `{variables}`"))
}

fn alias(design: &Design, ports: &[String]) -> Verdict {
    let mut is_written = false;
    for name in ports {
        let argument = design.program.arguments.iter().find(|argument| argument.name == *name);
        match argument.map(|argument| argument.passing) {
            Some(Passing::Pointer(id)) if design.memory.placements[id].space == Space::Ddr => {
                is_written |= design.memory.is_written[id];
            }
            _ => return Verdict::ignored(format!("`{name}` is not in DDR")),
        }
    }
    if is_written {
        return Verdict::ignored(
            "the pragma does not order accesses through different pointers; pass the array once, \
             and derive the other pointers from it",
        );
    }
    Verdict::applied("the design only reads these arrays, so they may overlap")
}

fn top(design: &Design, scoped: &Scoped, name: Option<&str>) -> Verdict {
    let top = &design.translation.top_name;
    if scoped.symbol != design.translation.top {
        return Verdict::ignored(format!("`{top}` was chosen as the top"));
    }
    match name.filter(|name| name != top) {
        Some(name) => Verdict::relaxed(format!("`{top}` is the top, but is not renamed `{name}`")),
        None => Verdict::applied(format!("`{top}` is the top")),
    }
}

/// A loop starts again without a pause where it is flattened into the loop of the top's calls.
/// None if it is no pipeline, which the pragma's own finding says.
fn rewind(design: &Design, source: LoopId) -> Option<Verdict> {
    let mut copies = design.loops.iter().filter(|it| it.source == source && it.ii.is_some());
    let (function, index) = copies.next()?.hardware?;
    let around = &design.datapath(function).loops[index].flattened;
    Some(match around.first().map(|&outer| design.program.loops[outer].kind) {
        Some(LoopKind::Calls) => {
            Verdict::applied("the loop is pipelined, and starts again without a pause")
        }
        Some(_) => Verdict::relaxed(
            "`rewind` holds only within the nest: the pipeline empties before the next call",
        ),
        None => Verdict::relaxed("despite `rewind`, the pipeline empties before it starts again"),
    })
}
