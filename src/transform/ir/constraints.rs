//! What the pragmas on operations and on time ask of later stages, in terms of our own IR.

use rustc_hash::FxHashSet;

use super::moves::AskedMove;
use crate::directive::{Binding, Medium, OperationKind, PragmaId};
use crate::frontend::loops::LoopId;
use crate::origin::{InstructionId, Location, Origin};

#[derive(Clone, Debug, Default)]
pub struct Constraints {
    pub allocations: Vec<Allocation>,
    pub bindings: Vec<BoundOperations>,
    /// `latency min=`: the fewest cycles that some code must take.
    pub paddings: Vec<(Timed, u32)>,
    pub merges: Vec<Merge>,
    pub moves: Vec<AskedMove>,
}

/// The instructions of one kind that a pragma speaks of.
#[derive(Clone, Debug, Default)]
pub struct Operations(pub FxHashSet<InstructionId>);

/// `allocation operation`. Each copy of an inlined function has one.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub pragma: PragmaId,
    pub location: Location,
    pub kind: OperationKind,
    pub limit: u32,
    pub operations: Operations,
}

/// `bind_op`.
#[derive(Clone, Debug)]
pub struct BoundOperations {
    pub pragma: PragmaId,
    pub binding: Binding,
    pub operations: Operations,
}

/// What a `latency` pragma speaks of.
#[derive(Clone, Debug)]
pub enum Timed {
    /// A call of the function with this symbol.
    Call(String),
    Iteration(LoopId),
}

/// `loop_merge`, and what became of it.
#[derive(Clone, Debug)]
pub struct Merge {
    pub pragma: PragmaId,
    pub loops: Vec<LoopId>,
    /// How many of them went into the loop before.
    pub merged: u32,
    /// The first that stayed apart from the loop before it, and why.
    pub apart: Option<(LoopId, Unmergeable)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmergeable {
    HoldsLoop,
    /// They are no constants, or not the same.
    Trips,
    CodeBetween,
    NeedsResult,
    /// An iteration may meet, in memory, a later one of the loop before.
    Memory,
    /// It has a call, a stream, a `printf` or a volatile access.
    OrderedEffects,
    OwnPragmas,
}

impl Operations {
    pub fn has(&self, origin: Origin) -> bool {
        origin.instruction.is_some_and(|instruction| self.0.contains(&instruction))
    }
}

impl Constraints {
    pub fn wants_fabric(&self, origin: Origin) -> bool {
        let mut bound = self.bindings.iter().filter(|bound| bound.operations.has(origin));
        bound.any(|bound| bound.binding.medium == Some(Medium::Fabric))
    }
}
