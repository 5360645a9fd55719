//! What a simulated call leaves behind: totals for the whole run, and checkpoints from which any
//! part is replayed, so that memory does not grow with the cycles. Cycles count from 0, the first
//! in which the top's first stage runs.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::assignments::Assignments;
pub use super::ddr::{Hindrance, Traffic};
use super::deadlock::Deadlock;
pub use super::fifo::ChannelTotals;
use super::nudge::Nudge;
use super::replay::Recording;
use super::series::{KeptCall, Series};
use crate::bits::Bits;
use crate::datapath::graph::{OpId, RegionId};
use crate::diagnostic::Diagnostic;
use crate::memory::plan::{BankId, BundleId, InputId};
use crate::origin::Origin;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::declarations::BufferId;

/// The world in which a call starts.
#[derive(Clone, Default)]
pub struct Stimulus {
    /// Each input's bytes, little-endian; missing ones are zero.
    pub inputs: SecondaryMap<InputId, Vec<u8>>,
    /// DDR from address 0, with the arguments and the workspace's image in it.
    pub ddr: Vec<u8>,
    /// The words of the RAMs that stand outside the top module.
    pub ram_ports: Vec<(BankId, Vec<u64>)>,
    /// The bytes of each of the host's arrays, against which their bounds are checked.
    pub sizes: SecondaryMap<BufferId, Option<u64>>,
    pub streams: SecondaryMap<ChannelId, PortWords>,
    /// All that the host's bare addresses may reach, where that is known.
    pub shared: Vec<Range<usize>>,
    /// Of a launch whose cycle limit starts afresh with each of them; otherwise 0.
    pub work_items: u64,
    /// How many calls of `printf` are kept, if not `PRINT_LIMIT`.
    pub print_limit: Option<usize>,
    /// Disturbs the floating-point arithmetic, to see what rounding can do to the results.
    pub nudge: Option<Nudge>,
    /// Nobody will look at its arrays or replay its values, so only what its figures depend on is
    /// computed. The run then has no `ddr`, no `banks`, and one span for its overview.
    pub is_for_figures: bool,
}

/// The outside of a stream port.
#[derive(Clone, Default)]
pub struct PortWords {
    /// Those that an input is offered.
    pub words: Vec<Bits>,
    /// How many of an output's are kept.
    pub room: u64,
}

pub struct ChannelRun {
    pub totals: ChannelTotals,
    /// The words that it holds at the end, or that an input has still to give.
    pub left: u64,
    /// Those that came out of an output, as far as there was room.
    pub delivered: Vec<Bits>,
}

pub struct Run {
    /// As the top module's interface counts them: the last is the one in which `ap_done` is high.
    pub cycles: u64,
    pub ending: Ending,
    /// Of the whole call, if it was stopped early and its trip counts allow that.
    pub estimated_cycles: Option<u64>,
    /// One for each place, the first time that it happened.
    pub warnings: Vec<Diagnostic>,
    /// The first write outside its array, which is also among the warnings.
    pub stray_write: Option<Diagnostic>,
    /// The first `PRINT_LIMIT` calls of `printf`.
    pub printed: Vec<Printed>,
    /// In the order of their lines. Empty unless the design was built with `counts_assignments`.
    pub assignments: Vec<Assignments>,
    pub functions: SecondaryMap<FunctionId, FunctionTotals>,
    pub buses: SecondaryMap<BundleId, Traffic>,
    pub channels: PrimaryMap<ChannelId, ChannelRun>,
    pub overview: Overview,
    /// DDR and the on-chip banks as the call left them.
    pub ddr: Vec<u8>,
    pub banks: SecondaryMap<BankId, Vec<u64>>,
    /// Of a call that a test bench has made: all of its calls, and which this is.
    pub bench: Option<(Arc<Series>, Arc<KeptCall>)>,
    pub(super) recording: Recording,
}

/// Of a run that goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub cycles: u64,
    pub estimated_cycles: Option<u64>,
}

pub const PRINT_LIMIT: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Also of a design that runs freely, and has come to rest.
    Returned(Option<Bits>),
    Deadlock(Deadlock),
    /// It reached `Options::cycle_limit`.
    Limit,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Printed {
    pub cycle: u64,
    pub origin: Origin,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct FunctionTotals {
    pub calls: u64,
    pub regions: SecondaryMap<RegionId, RegionTotals>,
    pub ops: SecondaryMap<OpId, OpTotals>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RegionTotals {
    pub entries: u64,
    /// For a region that is not pipelined, the same as `entries`.
    pub iterations: u64,
    /// Cycles in which it advanced, and in which it waited: for DDR, for a word in a channel, for
    /// room in one, and for a callee.
    pub active: u64,
    pub stalled: u64,
    pub starved: u64,
    pub blocked: u64,
    pub in_callees: u64,
    pub first_cycle: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct OpTotals {
    /// How often it took effect. Of those with a guard, only memory, DDR, call and exit operations
    /// are counted.
    pub executed: u64,
    /// Cycles that the module waited on it: for DDR, a channel or its callee.
    pub stalled: u64,
}

/// The whole run in a bounded number of equal spans.
#[derive(Clone, Debug, Default)]
pub struct Overview {
    pub span_cycles: u64,
    pub spans: Vec<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Span {
    /// The cycles that each region had in it, with stalls on DDR, but without callees and channels.
    pub regions: Vec<(FunctionId, RegionId, u64)>,
    /// On DDR.
    pub stalled: u64,
    /// By bundle.
    pub traffic: Vec<Traffic>,
    /// For each process that waited for a channel: the cycles that it was starved, and blocked.
    pub waits: Vec<(FunctionId, [u64; 2])>,
    /// By channel: the most words that it held.
    pub levels: Vec<u32>,
}

/// One cycle, in detail.
#[derive(Clone, Debug)]
pub struct Cycle {
    pub number: u64,
    /// One for each process that has been started and has not returned, but for those that only
    /// wait for others to. A design without dataflow always has one.
    pub running: Vec<Running>,
    /// What each bundle moved in this cycle.
    pub traffic: Vec<Traffic>,
    /// By channel: the words that it holds.
    pub levels: Vec<u32>,
}

/// What one process does in a cycle.
#[derive(Clone, Debug)]
pub struct Running {
    pub process: FunctionId,
    /// The calls that are under way, outermost first.
    pub callers: Vec<(FunctionId, OpId)>,
    pub function: FunctionId,
    pub region: RegionId,
    /// Oldest iteration first. Empty in the cycle of `ap_done`.
    pub stages: Vec<ActiveStage>,
    /// The operation that waits, for DDR or for a channel.
    pub stalled_on: Option<OpId>,
    /// The operations of the stages that move whose guard is false.
    pub skipped: Vec<OpId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActiveStage {
    pub stage: u32,
    /// Counted from 0 each time that the region is entered.
    pub iteration: u64,
    /// A wait holds every stage, or only the first of a pipeline that drains.
    pub moves: bool,
}

impl Run {
    /// All that a call for its figures has in common with a whole one.
    pub(super) fn figures(&self) -> String {
        let Self { cycles, ending, warnings, printed, functions, buses, .. } = self;
        let texts = Vec::from_iter(printed.iter().map(|it| (it.cycle, &it.text)));
        format!("{cycles} {ending:?} {warnings:?} {texts:?} {functions:?} {buses:?}")
    }

    pub fn series(&self) -> Option<&Series> {
        self.bench.as_ref().map(|(series, _)| &**series)
    }

    pub fn has_returned(&self) -> bool {
        matches!(self.ending, Ending::Returned(_))
    }

    pub fn deadlock(&self) -> Option<&Deadlock> {
        if let Ending::Deadlock(deadlock) = &self.ending { Some(deadlock) } else { None }
    }
}

impl Cycle {
    /// What a module does, if it runs.
    pub fn of(&self, function: FunctionId) -> Option<&Running> {
        self.running.iter().find(|running| running.function == function)
    }
}

impl Running {
    /// The operation for which this stage stands still, if it does.
    pub fn wait_of(&self, stage: u32) -> Option<OpId> {
        self.stalled_on.filter(|_| !self.runs(stage))
    }

    /// Whether this stage does its work.
    pub fn runs(&self, stage: u32) -> bool {
        self.stages.iter().any(|active| active.stage == stage && active.moves)
    }
}

/// The design's contents during one cycle.
pub struct Snapshot {
    pub cycle: Cycle,
    /// The latest result of each operation of the running functions.
    pub values: SecondaryMap<FunctionId, SecondaryMap<OpId, Bits>>,
    /// The oldest first.
    pub words: SecondaryMap<ChannelId, Vec<Bits>>,
    pub banks: SecondaryMap<BankId, Vec<u64>>,
}
