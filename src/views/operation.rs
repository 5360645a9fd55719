//! Operations and regions as every view links to them, and the words for their kinds.

use super::document::{Link, Role, Span};
use super::text::space_tag;
use crate::datapath::graph::{Datapath, Loop, Op, OpId, OpKind, RegionId};
use crate::design::Design;
use crate::device::Unit;
use crate::directive::Space;
use crate::explain::profile::buffer_of;
use crate::float::FloatOp;
use crate::frontend::loops::{LoopId, LoopKind};
use crate::llvm::Operation;
use crate::origin::{Origin, Purpose};
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::declarations::{BufferId, Derivation};
use crate::transform::ir::operator::Operator;

/// Whether an operation gets a row. Wiring, and the hand-over of a value to the next iteration, are
/// drawn as wires.
pub fn is_shown(op: &Op) -> bool {
    op.in_hardware && !matches!(op.kind, OpKind::Join | OpKind::Carry(_))
}

/// The shown operations of its own region whose results it reads.
pub fn feeders(datapath: &Datapath, op: OpId) -> Vec<OpId> {
    crate::cancel::checkpoint();
    let mut found = Vec::new();
    let mut pending: Vec<OpId> =
        datapath.ops[op].sources().chain(request_of(datapath, op)).collect();
    while let Some(next) = pending.pop() {
        let source = &datapath.ops[next];
        if source.region == datapath.ops[op].region && !found.contains(&next) {
            found.push(next);
            pending.extend(source.sources().filter(|_| source.kind == OpKind::Join));
        }
    }
    found.retain(|&source| is_shown(&datapath.ops[source]));
    found.sort();
    found
}

/// For the arrival of a scattered read, the operation that asked DDR for it.
pub fn request_of(datapath: &Datapath, op: OpId) -> Option<OpId> {
    let data = Some(&datapath.ops[op]).filter(|data| matches!(data.kind, OpKind::Receive(_)))?;
    let edges = datapath.regions[data.region]
        .dependences
        .iter()
        .filter(|edge| edge.to == op && edge.distance == 0);
    edges
        .map(|edge| edge.from)
        .find(|&from| matches!(datapath.ops[from].kind, OpKind::Fetch { .. }))
}

/// An operation with no line of its own is linked to that of its loop or function.
pub fn link(design: &Design, function: FunctionId, op: OpId) -> Link {
    let data = &design.datapath(function).ops[op];
    let around = region_link(design, function, data.region);
    let origin =
        Origin { location: data.origin.location.or(around.origin.location), ..data.origin };
    Link { origin, op: Some(op), buffer: buffer_of(design, data), ..around }
}

pub fn region_link(design: &Design, function: FunctionId, region: RegionId) -> Link {
    let source_loop = loop_of(design, function, region);
    let location = source_loop
        .and_then(|id| design.program.loops[id].location)
        .or(design.datapath(function).regions[region].origin.location)
        .or(design.program.functions[function].location);
    Link {
        function: Some(function),
        region: Some(region),
        source_loop,
        ..Origin::added(Purpose::Control, location).into()
    }
}

pub fn function_link(design: &Design, function: FunctionId) -> Link {
    let origin = Origin::added(Purpose::Interface, design.program.functions[function].location);
    Link { function: Some(function), ..origin.into() }
}

pub fn buffer_link(design: &Design, buffer: BufferId) -> Link {
    let declared = &design.program.buffers[buffer];
    let origin = Origin {
        instruction: declared.instruction,
        ..Origin::added(Purpose::Storage, declared.location)
    };
    Link { buffer: Some(buffer), ..origin.into() }
}

pub fn channel_link(design: &Design, channel: ChannelId) -> Link {
    match design.program.dataflow.channels[channel].buffer {
        Some(buffer) => buffer_link(design, buffer),
        None => function_link(design, design.program.top),
    }
}

/// Its space, or what became of it instead.
pub fn buffer_tag(design: &Design, buffer: BufferId) -> Span {
    let space = design.memory.placements[buffer].space;
    match design.program.buffers[buffer].derivation {
        Derivation::Folded => Span::new("constants", Role::Space(space)),
        _ => space_tag(space),
    }
}

pub fn loop_link(design: &Design, source_loop: LoopId) -> Link {
    Link { source_loop: Some(source_loop), ..design.program.loops[source_loop].location.into() }
}

fn loop_of(design: &Design, function: FunctionId, region: RegionId) -> Option<LoopId> {
    let datapath = design.datapath(function);
    datapath.regions[region].in_loop.map(|index| datapath.loops[index].source)
}

/// Whether the compiler added it, to run a loop or to reach a memory, and it holds nothing up.
pub fn is_overhead(design: &Design, op: &Op) -> bool {
    let is_added = !matches!(op.origin.purpose, Purpose::Program | Purpose::BlockCopy)
        || makes_an_address(design, op);
    let is_quick = matches!(op.kind, OpKind::Pure(operator) if operator != Operator::Mul)
        || op.kind == OpKind::Phi;
    is_added && is_quick || matches!(op.kind, OpKind::Exit { .. } | OpKind::Repeat)
}

pub fn makes_an_address(design: &Design, op: &Op) -> bool {
    let instruction =
        op.origin.instruction.map(|id| &design.translation.after.instructions[id].operation);
    op.origin.purpose == Purpose::Addressing
        || matches!(instruction, Some(Operation::ElementPointer { .. }))
}

/// How much an operation says of its source line: work in a loop before work outside, then costly
/// units, then the slowest.
pub fn weight(design: &Design, function: FunctionId, op: OpId) -> impl Ord + use<> {
    let module = &design.modules[function];
    let (data, slot) = (&module.datapath.ops[op], &module.schedule.slots[op]);
    let region = &module.datapath.regions[data.region];
    let is_the_users = data.origin.purpose == Purpose::Program && !makes_an_address(design, data);
    let duration = (slot.cost.latency * design.options.usable_clock_ps() + slot.finish_ps)
        .saturating_sub(slot.start_ps);
    let is_costly = matches!(
        slot.hardware,
        Some(Unit::Multiplier { .. } | Unit::Divider { .. } | Unit::Float(_))
    );
    (region.pipelined, region.in_loop.is_some(), is_the_users, is_costly, duration)
}

pub(super) fn verb(kind: &OpKind) -> &'static str {
    match kind {
        OpKind::Pure(operator) => match operator {
            Operator::Add | Operator::Offset => "add",
            Operator::Sub => "sub",
            Operator::Mul => "mul",
            Operator::UDiv | Operator::SDiv | Operator::URem | Operator::SRem => "div",
            Operator::And => "and",
            Operator::Or => "or",
            Operator::Xor => "xor",
            Operator::Shl | Operator::LShr | Operator::AShr => "shift",
            Operator::Eq => "cmp ==",
            Operator::Ne => "cmp !=",
            Operator::ULt | Operator::SLt => "cmp <",
            Operator::ULe | Operator::SLe => "cmp <=",
            Operator::Select => "select",
            Operator::ZExt | Operator::SExt | Operator::Trunc => "resize",
            Operator::Float(FloatOp::Add(_)) => "fadd",
            Operator::Float(FloatOp::Mul(_)) => "fmul",
            Operator::Float(FloatOp::Div(_)) => "fdiv",
            Operator::Float(FloatOp::Sqrt(_)) => "fsqrt",
            Operator::Float(FloatOp::Compare(..)) => "fcmp",
            Operator::Float(_) => "convert",
        },
        OpKind::Join => "join",
        OpKind::Divide { .. } => "div",
        OpKind::Param(_) => "param",
        OpKind::Phi => "reg",
        OpKind::Carry(_) => "carry",
        OpKind::Load(_) => "load",
        OpKind::Store(_) => "store",
        OpKind::Fetch { .. } => "request",
        OpKind::Open { .. } => "burst",
        OpKind::Receive(_) | OpKind::Take(_) => "read",
        OpKind::Put(_) => "write",
        OpKind::Flush(_) => "flush",
        OpKind::Close(_) => "end burst",
        OpKind::Channel(_, action) => action.word(),
        OpKind::Call(_) => "call",
        OpKind::Result { .. } => "result of",
        OpKind::Exit { .. } => "next state",
        OpKind::Return => "return",
        OpKind::Repeat => "repeat",
        OpKind::Check(_) => "check",
        OpKind::Print(_) => "printf",
    }
}

/// What it runs on, in at most six cells.
pub fn unit_tag(design: &Design, function: FunctionId, op: OpId) -> Span {
    let module = &design.modules[function];
    let (data, slot) = (&module.datapath.ops[op], &module.schedule.slots[op]);
    if let Some(buffer) = buffer_of(design, data) {
        return space_tag(design.memory.placements[buffer].space);
    }
    let name = match slot.hardware {
        _ if data.kind.adapter().is_some() => return space_tag(Space::Ddr),
        _ if matches!(data.kind, OpKind::Phi | OpKind::Param(_)) => "FF",
        _ if matches!(data.kind, OpKind::Call(_)) => "module",
        Some(Unit::Float(_)) => "FPU",
        Some(Unit::Wiring) | None => "",
        Some(_) if slot.cost.area.dsp > 0 => "DSP",
        Some(_) => "LUT",
    };
    Span::new(name, Role::Muted)
}

/// Such as `loop fill`, `loop at line 4` or `memcpy at line 9`.
pub fn loop_name(design: &Design, source_loop: LoopId) -> String {
    let source = &design.program.loops[source_loop];
    let line =
        source.location.map(|location| format!(" at line {}", location.line)).unwrap_or_default();
    match (source.kind, &source.label) {
        (LoopKind::Written, Some(label)) => format!("loop {label}"),
        (LoopKind::Written, None) => format!("loop{line}"),
        (LoopKind::BlockCopy, _) => format!("copy{line}"),
        (LoopKind::Tiles, _) => format!("tiles{line}"),
        (LoopKind::RowStarts, _) => format!("row starts{line}"),
        (LoopKind::RowEnds, _) => format!("row ends{line}"),
        (LoopKind::WorkItems, _) => format!("work-items{line}"),
        (LoopKind::LastWorkItems, _) => "last work-items".into(),
        (LoopKind::WorkGroups, _) => "work-groups".into(),
        (LoopKind::Calls, _) => format!("calls of {}", source.function),
    }
}

pub fn region_name(design: &Design, function: FunctionId, region: RegionId) -> String {
    let datapath = design.datapath(function);
    let (data, name) = (&datapath.regions[region], &design.program.functions[function].name);
    let returns = || data.ops.iter().any(|&op| datapath.ops[op].kind == OpKind::Return);
    let enters = |inner: &&Loop| {
        let leads_there = |&op: &OpId| matches!(datapath.ops[op].kind, OpKind::Exit { to, .. } if to == inner.head);
        inner.parent == data.in_loop && data.ops.iter().any(leads_there)
    };
    let callee = |&op: &OpId| {
        if let OpKind::Call(callee) = datapath.ops[op].kind { Some(callee) } else { None }
    };
    if data.ops.iter().filter_map(callee).any(|it| design.program.functions[it].process.is_some()) {
        return format!("{name} starts its processes");
    }
    if let Some(callee) = data
        .ops
        .iter()
        .find_map(callee)
        .filter(|_| data.in_loop.is_none() && datapath.regions.len() > 1)
    {
        return format!("{name} calls {}", design.program.functions[callee].name);
    }
    let next_loop = datapath
        .loops
        .iter()
        .find(enters)
        .filter(|_| datapath.regions.keys().next() != Some(region));
    if let Some(next) = next_loop.filter(|_| !data.pipelined) {
        return format!("before {}", loop_name(design, next.source));
    }
    match (loop_of(design, function, region), data.origin.location) {
        (Some(id), _) if data.pipelined => loop_name(design, id),
        (Some(id), _) => format!("in {}", loop_name(design, id)),
        _ if datapath.regions.len() == 1 => name.clone(),
        _ if datapath.regions.keys().next() == Some(region) => format!("start of {name}"),
        _ if returns() => format!("end of {name}"),
        (None, Some(location)) => format!("from line {}", location.line),
        (None, None) => format!("in {name}"),
    }
}

/// Such as `II 1 · depth 4`, or `3 cycles`.
pub fn region_timing(design: &Design, function: FunctionId, region: RegionId) -> String {
    let timing = &design.modules[function].schedule.regions[region];
    match timing.ii() {
        Some(ii) => format!("II {ii} · depth {}", timing.depth),
        None => super::text::counted(timing.depth.into(), "cycle"),
    }
}
