//! Finds the operations, loops and buffers that each of the front end's constraints speaks of.
//!
//! Most functions are inlined by now, but each instruction's debug location lists the calls that it
//! came through. It is in a pragma's scope if one of those frames is.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::directive::{BusSetting, Constraint, OperationKind, Request};
use crate::frontend::loops::LoopId;
use crate::frontend::{Scoped, Translation};
use crate::llvm::{Module, Operation, Position};
use crate::origin::InstructionId;
use crate::transform::analysis::calls::instructions;
use crate::transform::ir::constraints::{Allocation, BoundOperations, Merge, Operations, Timed};
use crate::transform::ir::declarations::{BufferKind, MOST_DEPTH_BYTES};
use crate::transform::ir::moves::AskedMove;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Inst, Program};

pub fn attach(program: &mut Program, translation: &Translation) {
    for &Request { pragma, location, value: ref scoped } in &translation.constraints {
        match scoped.constraint {
            Constraint::Units { operation: kind, limit } => {
                for operations in copies(program, &translation.after, scoped, kind) {
                    let allocation = Allocation { pragma, location, kind, limit, operations };
                    program.constraints.allocations.push(allocation);
                }
            }
            Constraint::Binding { binding, .. } => {
                let copies = copies(program, &translation.after, scoped, binding.operation);
                let operations = Operations(copies.into_iter().flat_map(|copy| copy.0).collect());
                program.constraints.bindings.push(BoundOperations { pragma, binding, operations });
            }
            Constraint::Latency(latency) => {
                program.constraints.paddings.push((Timed::of(scoped), latency.least));
            }
            Constraint::MergeLoops => {
                let merges = &mut program.constraints.merges;
                // The instances of a template share their loops.
                if merges.iter().all(|merge| merge.pragma != pragma) {
                    let loops = scoped.loops.iter().map(|&at| LoopId::new(at)).collect();
                    merges.push(Merge { pragma, loops, merged: 0, apart: None });
                }
            }
            Constraint::Move(ref what) => {
                let is_in_top = scoped.symbol == translation.top;
                let in_loop = scoped.in_loop.map(LoopId::new);
                let within = scoped.loops.iter().map(|&at| LoopId::new(at));
                add_move(
                    &mut program.constraints.moves,
                    AskedMove {
                        pragma,
                        what: what.clone(),
                        in_loop,
                        is_in_top,
                        loops: in_loop.into_iter().chain(within).collect(),
                        arrays: scoped.arrays.clone(),
                        outcomes: Vec::new(),
                    },
                );
            }
            Constraint::Bus { ref port, ref settings } => set_depth(program, port, settings),
            _ => {}
        }
    }
}

/// The instances of a template share their loops, and so the moves of those.
fn add_move(moves: &mut Vec<AskedMove>, asked: AskedMove) {
    match moves.iter_mut().find(|known| known.pragma == asked.pragma) {
        Some(known) => known.arrays.extend(asked.arrays),
        None => moves.push(asked),
    }
}

impl Timed {
    pub fn of(scoped: &Scoped) -> Self {
        match scoped.in_loop {
            Some(at) => Self::Iteration(LoopId::new(at)),
            None => Self::Call(scoped.symbol.to_string()),
        }
    }
}

fn set_depth(program: &mut Program, port: &str, settings: &[(BusSetting, u32)]) {
    let Some(&(_, depth)) = settings.iter().find(|(key, _)| *key == BusSetting::Depth) else {
        return;
    };
    for buffer in program.buffers.values_mut() {
        if buffer.kind == BufferKind::Argument && buffer.name == port && buffer.bytes.is_none() {
            let most = (MOST_DEPTH_BYTES / buffer.element.bytes().max(1)).max(1);
            buffer.depth = Some(most.min(depth.into()));
        }
    }
}

/// The operations of one kind in a scope, for each place that its function was inlined at.
fn copies(
    program: &Program,
    module: &Module,
    scoped: &Scoped,
    kind: OperationKind,
) -> Vec<Operations> {
    let mut copies: Vec<Operations> = Vec::new();
    let mut numbers: FxHashMap<Vec<Position>, usize> = FxHashMap::default();
    for function in program.functions.values() {
        for value in instructions(function).map(|id| &function.values[id]) {
            if let Inst::Pure(operator, _) = value.inst
                && kind_of(operator) == Some(kind)
                && let Some(instruction) = value.origin.instruction
                && let Some(calls) = calls_around(module, scoped, instruction)
            {
                let number = *numbers.entry(calls).or_insert(copies.len());
                copies.resize_with(copies.len().max(number + 1), Operations::default);
                copies[number].0.insert(instruction);
            }
        }
    }
    copies
}

fn kind_of(operator: Operator) -> Option<OperationKind> {
    Some(match operator {
        Operator::Add => OperationKind::Add,
        Operator::Sub => OperationKind::Subtract,
        Operator::Mul => OperationKind::Multiply,
        Operator::UDiv | Operator::SDiv | Operator::URem | Operator::SRem => OperationKind::Divide,
        Operator::Float(operation) => OperationKind::Float(operation),
        _ => return None,
    })
}

/// The inlined calls that lead to the scope. None if the instruction lies outside it, or only works
/// out an address.
fn calls_around(module: &Module, scoped: &Scoped, id: InstructionId) -> Option<Vec<Position>> {
    let instruction = &module.instructions[id];
    if matches!(instruction.operation, Operation::ElementPointer { .. }) {
        return None;
    }
    let is_in_scope = |frame: Position| {
        scoped.lines.iter().any(|lines| lines.contains(&frame.line))
            && module.symbol_around(frame.scope) == Some(&scoped.symbol)
    };
    let mut frames = module.positions(instruction.location?);
    frames.any(is_in_scope).then(|| frames.collect())
}
