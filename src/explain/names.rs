//! What buffers, resources and limits are called, on the command line and in explanations.

use super::dataflow::region_of_loop;
use super::profile::has_lanes;
use crate::datapath::graph::{Adapter, AdapterKind, OpId, OpKind};
use crate::design::{Design, LoopReport};
use crate::device::Unit;
use crate::figures::count;
use crate::float::{FloatOp, Format};
use crate::frontend::loops::{LoopFate, LoopId, LoopKind, SourceLoop};
use crate::memory::evidence::Evidence;
use crate::memory::plan::{AccessId, BankId, Reason};
use crate::schedule::plan::{Limit, Pipeline, Pressure, Resource};
use crate::transform::ir::declarations::{BufferId, Derivation};

const ONE_COMMAND_A_CYCLE: &str = "its accesses to DDR go out one a cycle";

/// `stage`, or `flip.stage` if another buffer has the same name.
pub fn buffer(design: &Design, id: BufferId) -> String {
    let buffers = &design.program.buffers;
    let is_ambiguous = buffers
        .values()
        .any(|other| other.name == buffers[id].name && other.function != buffers[id].function);
    match &buffers[id].function {
        Some(function) if is_ambiguous => format!("{function}.{}", buffers[id].name),
        _ => buffers[id].name.clone(),
    }
}

fn bank(design: &Design, id: BankId) -> String {
    let bank = &design.memory.banks[id];
    let is_alone = design.memory.on_chip(bank.buffer).is_none_or(|layout| layout.banks.len() == 1);
    let name = buffer(design, bank.buffer);
    if is_alone { name } else { format!("bank {} of {name}", bank.index) }
}

pub fn resource(design: &Design, resource: Resource) -> String {
    match resource {
        Resource::Ports(id) => format!("ports of {}", bank(design, id)),
        Resource::WritePorts(id) => format!("write ports of {}", bank(design, id)),
        Resource::Adapter(id) => {
            let adapter = design.adapters[id];
            let bundle = &design.memory.bundles[adapter.bundle].name;
            match adapter.kind {
                AdapterKind::Fetch => format!("scattered reader on {bundle}"),
                AdapterKind::Awaited => format!("awaited reader on {bundle}"),
                AdapterKind::Gather { number: 0, .. } => format!("gathering reader on {bundle}"),
                AdapterKind::Gather { number, .. } => {
                    format!("gathering reader {} on {bundle}", number + 1)
                }
                AdapterKind::BurstRead(stream) if stream.number == 0 => {
                    format!("burst reader on {bundle}")
                }
                AdapterKind::BurstRead(stream) => {
                    format!("burst reader {} on {bundle}", stream.number + 1)
                }
                AdapterKind::Write(id) => format!("writer of {}", buffer(design, id)),
            }
        }
        Resource::ReadBus(id) => format!("{} read bus", design.memory.bundles[id].name),
        Resource::WriteBus(id) => format!("{} write bus", design.memory.bundles[id].name),
        Resource::Units(kind) => unit(kind),
        Resource::Allocated(at) => design.program.constraints.allocations[at].kind.noun().into(),
        Resource::Channel(id, action) => {
            format!("{} end of {}", action.word(), design.program.channel_name(id))
        }
    }
}

fn unit(unit: Unit) -> String {
    let float = |format, noun| {
        let name = match format {
            Format::Half => "half",
            Format::Single => "float",
            Format::Double => "double",
        };
        format!("{name} {noun}")
    };
    match unit {
        Unit::Multiplier { a, b, .. } => format!("{a}×{b} multiplier"),
        Unit::Divider { dividend, .. } => format!("{dividend}-bit divider"),
        Unit::Float(FloatOp::Add(format)) => float(format, "adder"),
        Unit::Float(FloatOp::Mul(format)) => float(format, "multiplier"),
        Unit::Float(FloatOp::Div(format)) => float(format, "divider"),
        Unit::Float(FloatOp::Sqrt(format)) => float(format, "square root"),
        Unit::Float(FloatOp::Compare(format, _)) => float(format, "comparator"),
        Unit::Float(
            FloatOp::Convert { from: format, .. } | FloatOp::ToInt { from: format, .. },
        )
        | Unit::Float(FloatOp::FromInt { to: format, .. }) => float(format, "converter"),
        _ => "logic".into(),
    }
}

/// What an iteration needs of a resource, such as `4 accesses`.
pub fn need(pressure: &Pressure) -> String {
    match pressure.resource {
        Resource::Ports(_) if pressure.uses != 1 => format!("{} accesses", pressure.uses),
        Resource::Ports(_) => "1 access".into(),
        Resource::WritePorts(_) => count(pressure.uses, "write"),
        Resource::Adapter(_) => count(pressure.uses, "command"),
        Resource::ReadBus(_) | Resource::WriteBus(_) => count(pressure.uses, "byte"),
        Resource::Units(_) | Resource::Allocated(_) => count(pressure.uses, "turn"),
        Resource::Channel(_, action) => count(pressure.uses, action.word()),
    }
}

fn limit_of(resource: Resource) -> Limit {
    match resource {
        Resource::Ports(_) | Resource::WritePorts(_) | Resource::Channel(..) => Limit::Ports,
        Resource::Adapter(_) | Resource::ReadBus(_) | Resource::WriteBus(_) => Limit::Bus,
        Resource::Units(_) | Resource::Allocated(_) => Limit::Units,
    }
}

/// The resources that hold a loop back: the most pressed of its limit's kind, then any others that
/// allow no lower II.
pub fn limiting_pressures<'a>(design: &'a Design, report: &LoopReport) -> Vec<&'a Pressure> {
    let pipeline = design.head_of(report).and_then(|(_, _, timing)| timing.pipeline.as_ref());
    let of_limit = |pressure: &&Pressure| limit_of(pressure.resource) == report.limit;
    let mut pressures: Vec<_> =
        pipeline.iter().flat_map(|pipeline| &pipeline.pressures).filter(of_limit).collect();
    let tightest = pressures.iter().map(|pressure| pressure.bound()).max();
    pressures.retain(|pressure| Some(pressure.bound()) == tightest);
    let is_tied = |pressure: &&Pressure| {
        !of_limit(pressure) && pressure.bound() > 1 && Some(pressure.bound()) == report.ii
    };
    pressures.extend(pipeline.iter().flat_map(|pipeline| &pipeline.pressures).filter(is_tied));
    // Where a bus is full, the adapters on it are busy only for that reason.
    let full: Vec<_> = pressures.iter().map(|pressure| pressure.resource).collect();
    pressures.retain(|pressure| match pressure.resource {
        Resource::Adapter(id) => {
            let Adapter { bundle, kind, .. } = design.adapters[id];
            let bus = if matches!(kind, AdapterKind::Write(_)) {
                Resource::WriteBus
            } else {
                Resource::ReadBus
            };
            !full.contains(&bus(bundle))
        }
        _ => true,
    });
    pressures.sort_by_key(|pressure| {
        (!of_limit(pressure), matches!(pressure.resource, Resource::Adapter(_)))
    });
    pressures
}

/// The least II that each kind of limit would allow by itself.
pub fn bounds(pipeline: &Pipeline) -> [(&'static str, u32); 4] {
    let tightest = |limit| {
        let of_kind =
            pipeline.pressures.iter().filter(|pressure| limit_of(pressure.resource) == limit);
        of_kind.map(Pressure::bound).fold(1, u32::max)
    };
    let ring = |is_a_dependence| {
        let ring =
            pipeline.recurrence.as_ref().filter(|ring| ring.is_a_dependence() == is_a_dependence);
        ring.map_or(1, |ring| ring.bound)
    };
    [
        ("recurrence", ring(true)),
        ("ports", tightest(Limit::Ports)),
        ("bus", tightest(Limit::Bus).max(ring(false))),
        ("units", tightest(Limit::Units)),
    ]
}

pub fn listed_bounds(pipeline: &Pipeline) -> String {
    bounds(pipeline).map(|(limit, bound)| format!("{limit} {bound}")).join(", ")
}

/// The operations of the dependence cycle, or those that compete, where either holds a loop back.
pub fn limiting_operations(design: &Design, report: &LoopReport) -> Vec<OpId> {
    let recurrence = design
        .head_of(report)
        .and_then(|(_, _, timing)| timing.pipeline.as_ref()?.recurrence.as_ref());
    let ring = recurrence
        .filter(|_| report.limit == Limit::Recurrence)
        .into_iter()
        .flat_map(|ring| &ring.ops);
    ring.chain(limiting_pressures(design, report).into_iter().flat_map(|pressure| &pressure.ops))
        .copied()
        .collect()
}

/// A loop as the subject of a sentence, such as `the loop at line 4`.
pub fn of_loop(design: &Design, id: LoopId) -> String {
    let source = &design.program.loops[id];
    let at = source.location.map(|at| format!(" at line {}", at.line)).unwrap_or_default();
    match (source.kind, &source.label) {
        (LoopKind::Written, Some(label)) => format!("the loop `{label}`{at}"),
        (LoopKind::Written, None) => format!("the loop{at}"),
        (LoopKind::BlockCopy, _) => format!("the block copy{at}"),
        (LoopKind::Tiles, _) => format!("the loop over tiles{at}"),
        (LoopKind::RowStarts, _) => format!("the loop that starts the rows{at}"),
        (LoopKind::RowEnds, _) => format!("the loop that ends the rows{at}"),
        (LoopKind::WorkItems, _) => format!("the loop over work-items{at}"),
        (LoopKind::LastWorkItems, _) => "the loop over the last work-items".into(),
        (LoopKind::WorkGroups, _) => "the loop over work-groups".into(),
        (LoopKind::Calls, _) => format!("the loop over the calls of `{}`", source.function),
    }
}

/// What the scalar copy of a vectorised loop is for, as a clause; none for any other loop.
pub fn leftovers(design: &Design, report: &LoopReport) -> Option<String> {
    let source = &design.program.loops[report.source];
    let LoopFate::Vectorised(lanes) = source.fate else { return None };
    let is_scalar =
        source.kind == LoopKind::Written && report.hardware.is_some() && !has_lanes(design, report);
    is_scalar.then(|| {
        format!("it does the iterations that are too few for {lanes} lanes, one at a time")
    })
}

/// Why a loop makes fewer iterations than the source counts, as a clause; none if it makes them
/// all.
pub fn peeling(source: &SourceLoop) -> Option<String> {
    let written = source.written_trips.filter(|_| source.peeled > 0)?;
    Some(format!("LLVM took {} of its {written} iterations out of the loop", source.peeled))
}

/// Why a buffer is where it is, as a clause.
pub fn reason(design: &Design, id: BufferId) -> &'static str {
    let mut targets = design.memory.accesses.values().flat_map(|access| &access.targets);
    match design.memory.placements[id].reason {
        Reason::Requested => "a pragma or a flag asks for that",
        Reason::TopArgument => "it is an argument of the top function, so the host owns it",
        Reason::External => "it lives outside the design, so the host owns it",
        Reason::AddressSpace => "its address space says so",
        Reason::Escapes => "its address is stored where the host can read it",
        Reason::DynamicSize => "its size is known only at run time",
        Reason::TooLarge => "it would take more RAM than the part has",
        Reason::Budget => "the part's RAM ran out",
        Reason::Scalar if design.memory.placements[id].evidence.contains(&Evidence::ShortRing) => {
            "a RAM would be too slow for it"
        }
        Reason::Scalar
            if targets.any(|target| target.buffer == id && target.offsets.stride != 0) =>
        {
            "it is no larger than one word or one vector"
        }
        Reason::Scalar => "no index into it is worked out at run time",
        Reason::Stream if design.program.buffers[id].derivation == Derivation::PassedOn => {
            "one process computes it, and another needs it"
        }
        Reason::Stream => "its words are read in the order in which they are written",
        Reason::ReadOnly => "nothing writes it",
        Reason::Fits => "it fits on the chip",
        Reason::OptimisedAway if design.program.buffers[id].derivation == Derivation::Folded => {
            "nothing writes it, and its values stand in the place of its reads"
        }
        Reason::OptimisedAway => "the optimiser found no need for it",
    }
}

/// What holds a loop back, as a clause such as `the 64-bit bus is full`; none if nothing does.
pub fn limit(design: &Design, report: &LoopReport) -> Option<String> {
    let mut pressures = limiting_pressures(design, report);
    pressures.dedup_by_key(|pressure| limit_of(pressure.resource));
    let own = match report.limit {
        Limit::None => return None,
        Limit::NotPipelined if region_of_loop(design, report).is_some() => {
            Some("each process has its own copy of the loop")
        }
        _ if pressures.iter().any(|pressure| limit_of(pressure.resource) == report.limit) => None,
        Limit::Bus => Some(ONE_COMMAND_A_CYCLE),
        Limit::Ports => Some("a RAM has too few ports"),
        Limit::Units => Some("operations take turns on a unit"),
        Limit::Recurrence => Some("each iteration waits for an earlier one"),
        Limit::Requested => Some("a pragma asks for this II"),
        Limit::NotPipelined => Some("the loop is not pipelined"),
        Limit::Unrolled => Some("the loop is unrolled"),
        Limit::Flattened => Some("the loop is merged with the one inside it"),
        Limit::Removed => Some("no loop is left"),
    };
    let shortages = pressures.into_iter().map(|pressure| shortage(design, report, pressure));
    Some(Vec::from_iter(own.map(String::from).into_iter().chain(shortages).take(2)).join(", and "))
}

fn shortage(design: &Design, report: &LoopReport, pressure: &Pressure) -> String {
    match pressure.resource {
        Resource::ReadBus(_) if !scattered_reads(design, report, pressure).is_empty() => {
            "scattered reads take turns on the bus".into()
        }
        Resource::ReadBus(id) | Resource::WriteBus(id) => {
            format!("the {}-bit bus is full", design.memory.bundles[id].data_bits)
        }
        Resource::Ports(id) | Resource::WritePorts(id) => {
            format!("`{}` has too few ports", buffer(design, design.memory.banks[id].buffer))
        }
        Resource::Units(kind) => format!("operations take turns on a {}", unit(kind)),
        Resource::Allocated(at) => {
            let allocation = &design.program.constraints.allocations[at];
            format!("a pragma allows only {}", count(allocation.limit, allocation.kind.noun()))
        }
        Resource::Adapter(_) => ONE_COMMAND_A_CYCLE.into(),
        Resource::Channel(id, _) => {
            format!("`{}` moves one word a cycle", design.program.channel_name(id))
        }
    }
}

/// The access of each request for a single bus word, among the operations that compete.
pub fn scattered_reads(design: &Design, report: &LoopReport, pressure: &Pressure) -> Vec<AccessId> {
    let Some((function, _)) = report.hardware else { return Vec::new() };
    let ops = pressure.ops.iter().map(|&op| &design.datapath(function).ops[op]);
    ops.filter(|op| matches!(op.kind, OpKind::Fetch { .. })).filter_map(|op| op.access).collect()
}
