//! A design as the simulator runs it: for each stage, flat lists of steps on 64-bit words.
//!
//! All values lie in one array, a wide one in several words. A result may leave rubbish above its
//! width, because every reader masks. A pipelined region has a ring of frames, one for each
//! iteration in flight; the first is also where the other regions find its values.

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;

use super::assignments::Probe;
use super::compiled::MachineCode;
use super::nudge::Nudge;
use crate::datapath::graph::{AdapterId, Check, OpId, RegionId, Role};
use crate::datapath::promises::Apart;
use crate::float::FloatOp;
use crate::memory::plan::{BankId, InputId};
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::operator::Operator;

#[derive(Default)]
pub struct Code {
    pub functions: SecondaryMap<FunctionId, FunctionCode>,
    /// Those of all functions; a "region number" is a place in this list.
    pub regions: Vec<RegionCode>,
    pub stages: Vec<Stage>,
    /// Every operation of the design; an "op number" is a place in this list.
    pub ops: Vec<(FunctionId, OpId)>,
    /// Where each bank's words lie in the one array of RAM. Further copies of it follow.
    pub banks: SecondaryMap<BankId, Range<usize>>,
    pub inputs: SecondaryMap<InputId, Place>,
    /// What these allow depends on the call.
    pub checks: Vec<Check>,
    /// The first is the top; a "process number" is a place in this list.
    pub processes: Vec<ProcessCode>,
    /// The numbers of each channel's writer and reader.
    pub ends: SecondaryMap<ChannelId, [Option<usize>; 2]>,
    /// The channels that lead to the outside.
    pub ports: Vec<ChannelId>,
    /// That of a pipelined top's calls, which is among them.
    pub calls: Option<ChannelId>,
    pub is_endless: bool,
    pub has_ring: bool,
}

pub struct ProcessCode {
    pub function: FunctionId,
    pub first_region: usize,
    pub is_task: bool,
    /// The process that starts it, and the number of the operation by which it does.
    pub parent: usize,
    pub started_by: u32,
}

#[derive(Clone, Default)]
pub struct FunctionCode {
    pub first_region: usize,
    pub first_op: usize,
    /// The number of the process that it runs in.
    pub process: usize,
    /// The first word of each operation's value, as its own region sees it.
    pub places: SecondaryMap<OpId, Place>,
    /// With their widths.
    pub results: Vec<(Place, u32)>,
}

pub struct RegionCode {
    pub function: FunctionId,
    pub id: RegionId,
    pub first_stage: usize,
    pub depth: u32,
    /// None if it is not pipelined.
    pub ii: Option<u32>,
    pub drains: bool,
    /// It asks whether a channel is empty or full.
    pub polls: bool,
    /// The words of the first frame, and of the whole ring.
    pub frame: Range<usize>,
    pub ring_words: u32,
    /// Set once it is busy; to `None` if it cannot be compiled.
    pub machine_code: OnceLock<Option<MachineCode>>,
}

/// In a cycle the steps of all active stages run, then their waits are looked at, and only then do
/// effects happen. So steps see RAM as the cycle found it, and a cycle that stalls can be run
/// again.
#[derive(Default)]
pub struct Stage {
    pub steps: Vec<Step>,
    pub waits: Vec<Wait>,
    pub effects: Vec<Effect>,
}

/// A word of the array of values.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub word: u32,
    /// All ones if it lies in the running iteration's frame, else zero.
    pub in_frame: i8,
}

/// An operand of up to 64 bits from one word: its wiring is two shifts and a mask.
#[derive(Clone, Copy)]
pub struct Wire {
    pub word: u32,
    pub in_frame: i8,
    pub left: u8,
    pub right: u8,
    pub mask: u64,
}

pub struct Step {
    pub kind: StepKind,
    pub to: Place,
    pub a: Wire,
    pub b: Wire,
}

/// Signed operands arrive extended to 64 bits.
pub enum StepKind {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    Eq,
    Ne,
    ULt,
    ULe,
    SLt,
    SLe,
    /// `a` if the condition is set, else `b`.
    Select(Wire),
    Float(FloatOp),
    NudgedFloat(FloatOp, Nudge),
    /// A division, on 64 bits.
    Divide(Operator),
    /// The RAM word at `base + a * b`.
    Load {
        base: usize,
    },
    /// Gives `a` to the next iteration if `b` is set.
    Carry,
    /// What the adapter offers, as whole words.
    Peek {
        adapter: AdapterId,
        words: u32,
    },
    /// A limb of a FIFO's oldest word.
    Head(ChannelId, usize),
    Level(ChannelId),
    IsFull(ChannelId),
    /// `a + b × slot`: a row in the copy that one side of a ping-pong buffer has.
    InCopy {
        handover: ChannelId,
        is_far: bool,
    },
    /// On 128 bits: `a` and `b` name the first of two words each.
    Double(Operator),
    /// The same on more words.
    Wide {
        operator: Operator,
        words: u32,
    },
    /// Shifts the words that start at `a` by `b`.
    ShiftWords {
        words: u32,
        left: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Wait {
    pub guard: Wire,
    pub until: Until,
    pub op: u32,
}

#[derive(Clone, Copy)]
pub enum Until {
    Ready(AdapterId),
    Valid(AdapterId),
    Drained(AdapterId),
    Word(ChannelId),
    Room(ChannelId),
    Taken(ChannelId),
}

pub struct Effect {
    pub guard: Wire,
    pub op: u32,
    /// An operation without a guard runs as often as its stage, and needs no count of its own.
    pub is_counted: bool,
    pub kind: EffectKind,
}

pub enum EffectKind {
    /// Only counts a guarded access.
    Count,
    /// One word of a row, under up to eight byte enables. The op is counted with the first.
    Store {
        base: usize,
        stride: u32,
        row: Wire,
        data: Wire,
        enables: Wire,
        is_first: bool,
    },
    Request {
        adapter: AdapterId,
        address: Wire,
    },
    Open {
        adapter: AdapterId,
        address: Wire,
        extent: Box<Extent>,
    },
    Take(AdapterId),
    Put {
        adapter: AdapterId,
        address: Wire,
        strobes: Wire,
        spill: Wire,
        data: Vec<Wire>,
    },
    /// A flush or a close.
    Drain(AdapterId),
    Call {
        region: usize,
        moves: Vec<Move>,
    },
    Start {
        process: usize,
        moves: Vec<Move>,
    },
    Push {
        channel: ChannelId,
        word: Vec<Wire>,
    },
    Pop(ChannelId),
    /// To a region, or else back to the caller.
    Leave {
        region: Option<usize>,
        moves: Vec<Move>,
    },
    /// Its guard is the opposite of the `Repeat`'s.
    Stop,
    /// A fault unless the value is one that the check at this place in `Code::checks` allows.
    Check {
        value: Wire,
        check: usize,
    },
    /// An access that a `dependence` pragma speaks of. `watch` tells the promise from those of all
    /// functions.
    Watch {
        watch: (FunctionId, usize),
        apart: Apart,
        role: Role,
        address: Wire,
        bytes: u32,
    },
    Print(Vec<Wire>),
    Assigned(Box<Probe>),
}

/// The operands of an `Open` after its address.
pub enum Extent {
    Line { takes: Wire },
    Rows { takes: Wire, repeats: Vec<Wire>, pitches: Vec<Wire> },
    OpenEnded { bytes: Wire, may_go_on: Wire },
}

pub struct Move {
    pub from: Wire,
    pub to: u32,
}

/// The word that is always all ones, so that a constant is only a mask.
pub const ONES: u32 = 0;

impl Place {
    pub fn fixed(word: u32) -> Self {
        Self { word, in_frame: 0 }
    }

    pub fn plus(self, words: u32) -> Self {
        Self { word: self.word + words, ..self }
    }

    #[inline(always)]
    pub fn at(self, frame: u32) -> usize {
        (self.word + (frame & self.in_frame as u32)) as usize
    }
}

impl Wire {
    pub fn constant(value: u64) -> Self {
        Self { mask: value, ..Self::whole(Place::fixed(ONES)) }
    }

    pub fn as_constant(&self) -> Option<u64> {
        (self.word == ONES).then(|| self.read(&[u64::MAX], 0))
    }

    pub fn whole(place: Place) -> Self {
        Self { word: place.word, in_frame: place.in_frame, left: 0, right: 0, mask: u64::MAX }
    }

    #[inline(always)]
    pub fn read(&self, values: &[u64], frame: u32) -> u64 {
        let word = values[Place { word: self.word, in_frame: self.in_frame }.at(frame)];
        (word.wrapping_shl(self.left.into()) as i64).wrapping_shr(self.right.into()) as u64
            & self.mask
    }
}

impl RegionCode {
    /// The frame of the iteration after the one in `frame`.
    #[inline(always)]
    pub fn next_frame(&self, frame: u32) -> u32 {
        let next = frame + (self.frame.end - self.frame.start) as u32;
        if next == self.ring_words { 0 } else { next }
    }

    pub fn previous_frame(&self, frame: u32) -> u32 {
        (if frame == 0 { self.ring_words } else { frame }) - self.frame.len() as u32
    }
}

impl Until {
    pub fn channel(self) -> Option<ChannelId> {
        match self {
            Self::Word(channel) | Self::Room(channel) | Self::Taken(channel) => Some(channel),
            Self::Ready(_) | Self::Valid(_) | Self::Drained(_) => None,
        }
    }
}

impl Code {
    /// The process that alone can end a wait. None for DDR and the outside.
    pub fn server_of(&self, until: Until) -> Option<usize> {
        match until {
            Until::Word(channel) => self.ends[channel][0],
            Until::Room(channel) => self.ends[channel][1],
            _ => None,
        }
    }

    pub fn reads_ddr(&self) -> bool {
        let mut steps = self.stages.iter().flat_map(|stage| &stage.steps);
        steps.any(|step| matches!(step.kind, StepKind::Peek { .. }))
    }

    pub fn region_number(&self, function: FunctionId, region: RegionId) -> usize {
        self.functions[function].first_region + region.as_u32() as usize
    }
}

pub fn words_of(bits: u32) -> u32 {
    bits.div_ceil(64)
}
