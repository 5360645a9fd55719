//! The loops as the user wrote them, with what is asked of each and what has been done to it.

use cranelift_entity::entity_impl;

use super::evidence::{LeftRolled, NotVectorised};
use crate::directive::{Dependence, Order, Pipelining, Request};
use crate::origin::Location;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Debug)]
pub struct SourceLoop {
    pub label: Option<String>,
    pub function: String,
    /// Of the `for`, `while` or `do`.
    pub location: Option<Location>,
    pub last_line: u32,
    pub kind: LoopKind,
    /// What happened to it before our own passes.
    pub fate: LoopFate,
    /// The most of its iterations that one pass may hold: its factor of unrolling, times its lanes.
    pub widening: u32,
    /// Unrolling or interleaving has put copies of its body one after another.
    pub has_copied_body: bool,
    /// Its iterations as the source counts them, where that is plainly a constant.
    pub written_trips: Option<u64>,
    /// How many of those LLVM took out of the loop.
    pub peeled: u64,
    /// Its `pipeline` pragma had a loop under it unrolled, or a call inlined.
    pub is_straightened: bool,
    /// A pragma or a flag says how it is to be built.
    pub is_hinted: bool,
    pub pipeline: Option<Request<Pipelining>>,
    pub flatten: Option<Request<bool>>,
    /// `vectorize_predicate`.
    pub predication: Option<Request<bool>>,
    /// `loop_tripcount`: the least and the most.
    pub trip_count: Option<Request<(u64, u64)>>,
    pub dependences: Vec<Request<Dependence>>,
    /// Why it stayed scalar although a width was asked for.
    pub not_vectorised: Option<NotVectorised>,
    /// What our own passes did to it.
    pub notes: Vec<PassNote>,
}

impl SourceLoop {
    /// One of which nothing is asked.
    pub fn new(kind: LoopKind, function: &str, location: Option<Location>) -> Self {
        Self {
            label: None,
            function: function.into(),
            location,
            last_line: location.map_or(0, |location| location.line),
            kind,
            fate: LoopFate::Kept,
            widening: 1,
            has_copied_body: false,
            written_trips: None,
            peeled: 0,
            is_straightened: false,
            is_hinted: false,
            pipeline: None,
            flatten: None,
            predication: None,
            trip_count: None,
            dependences: Vec::new(),
            not_vectorised: None,
            notes: Vec::new(),
        }
    }

    /// How many of the source's iterations one iteration of the hardware does.
    pub fn iterations_at_once(&self) -> u64 {
        match self.fate {
            LoopFate::Vectorised(least) | LoopFate::PartlyUnrolled(least) => {
                least.max(self.widening).into()
            }
            LoopFate::Kept | LoopFate::Unrolled | LoopFate::Removed => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PassNote {
    /// It is short, so the loop at `around`, or else that over the work-items, is the pipeline.
    UnrolledUnasked {
        around: Option<Location>,
    },
    /// Only short loops like it step through its small arrays.
    UnrolledForRegisters,
    /// It only moves words, and does two iterations at once.
    UsesBothPorts,
    /// The short loops under it, which would run this many iterations in each of its own.
    InnerLoopsUnrolled {
        iterations: u64,
    },
    InnerLoopsStay(LeftRolled),
    /// So many of a pass's loads are served by other loads, of that pass or of an earlier one.
    ReusesLoads {
        loads: u32,
    },
    /// `loop_merge` has put its body into the loop at this place.
    Merged {
        into: Option<Location>,
    },
    /// It is one of two loops whose iterations run in this order.
    Reordered(Order),
    /// It runs more often than it was written to, so as to fill the window of a line buffer.
    FillsWindow,
    /// It only filled tables, which were worked out while compiling.
    Precomputed,
    /// It shifted or cleared a shift register, which is now a circular buffer.
    NothingMoves,
    /// `--fast-math` lets its sum be kept in several parts.
    PartialSums {
        parts: u32,
    },
    /// A loop over work-items ends where the kernel's own test of its id would fail.
    BoundedBy {
        test: Option<Location>,
    },
    /// Work-items stride through an array in it, so it runs as rounds of one iteration of each.
    Turned,
    /// They do, but it stays inside the loop over them.
    NotTurned(NotTurned),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotTurned {
    /// `#pragma HLS pipeline` speaks of the loop as it is.
    Pragma,
    PrivateArray,
    /// This access is in order as the loop is, and then would not be.
    AccessInOrder(Option<Location>),
    /// An atomic, a volatile access or a `printf`.
    KeepsTurns(Option<Location>),
    EarlyExit,
    /// Work-items reach it by different ways, or different numbers of times.
    OwnWayIn,
    /// The first and the last work-item do not tell which others pass this test.
    OwnTest(Option<Location>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopKind {
    Written,
    /// Made of a `memcpy`, `memmove` or `memset`.
    BlockCopy,
    /// Over the tiles that a written loop has been cut into.
    Tiles,
    /// Does for each row of a tile what stood before the inner loop, or after it.
    RowStarts,
    RowEnds,
    /// Over the work-items of a group, or over the groups.
    WorkItems,
    WorkGroups,
    /// Over the work-items that are too few to fill the lanes.
    LastWorkItems,
    /// Round the whole of a top that is pipelined, or that runs freely.
    Calls,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopFate {
    Kept,
    /// Its body was copied this many times and it still loops.
    PartlyUnrolled(u32),
    /// It runs this many iterations at once; a scalar copy may follow for the rest.
    Vectorised(u32),
    Unrolled,
    Removed,
}
