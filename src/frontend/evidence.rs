//! What the front end did with pragmas and loops, as data. `explain` puts it into words.

use std::ops::RangeInclusive;

use crate::origin::Location;

/// What became of a pragma that was settled without asking LLVM.
#[derive(Clone, Debug, PartialEq)]
pub enum Settled {
    Unreadable(Unreadable),
    Misplaced(Misplaced),
    /// Settings that are understood and change nothing, as they were written.
    IdleSettings(Vec<String>),
    /// A later pragma contradicts it.
    Superseded {
        by_line: u32,
    },
    /// The loop that it speaks of is unrolled completely.
    LoopUnrolled,
    /// The same, but as a `pipeline` pragma it has had all that lies under the loop unrolled.
    LoopUnrolledAndStraightened,
    Interface(Connected),
    /// Its `if` holds in only some instances of a template, which must share it.
    ConditionDiffers,
    /// They give it different numbers, and all take the largest.
    NumbersDiffer,
    /// It names a parameter, for which some call passes no whole array.
    PassedInPart {
        name: String,
    },
}

/// Why a pragma's words make no directive. `likely` is what may have been meant.
#[derive(Clone, Debug, PartialEq)]
pub enum Unreadable {
    /// A directive of ours, without `HLS` before it.
    LacksGatelens {
        name: String,
    },
    LacksHls {
        name: String,
    },
    ForAnotherCompiler {
        name: String,
        likely: Option<String>,
    },
    NoDirective,
    ConditionIsFalse,
    UnknownDirective {
        name: String,
        likely: Option<String>,
    },
    Unsupported {
        name: String,
        topic: Unsupported,
    },
    UnknownSetting {
        name: String,
        key: String,
        likely: Option<String>,
    },
    /// `modes` has all that it may be, with spaces between.
    UnknownMode {
        key: String,
        given: String,
        modes: String,
        likely: Option<String>,
    },
    NeedsName {
        key: String,
    },
    NeedsNumber {
        key: String,
    },
    /// One of the hints whose argument follows its name.
    NeedsArgument {
        name: String,
    },
    NotConstant {
        expression: String,
    },
    OutOfRange {
        key: String,
        number: i64,
        range: RangeInclusive<u32>,
    },
    StyleNeedsFactor {
        style: String,
    },
    FactorNeedsStyle,
    NeedsMostTrips,
    LeastAboveMost {
        least: u32,
    },
    Fifo,
    NeedsKindOfMemory,
    NeedsPortMode,
}

/// The families of Vitis's directives that have no counterpart here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsupported {
    Mapping,
    Timing,
    Other,
}

/// Why a directive has nothing to speak of where it stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Misplaced {
    OutsideDesign {
        top: String,
    },
    /// A project's directive names it.
    UnknownFunction {
        top: String,
        name: String,
        likely: Option<String>,
    },
    UnknownLabel {
        function: String,
        label: String,
        likely: Option<String>,
    },
    OutsideLoop,
    NoLoopFollows,
    /// `unroll region`.
    NoLoopInside,
    /// `dependence`.
    FunctionHasNoLoop,
    /// `pipeline off` outside any loop.
    NothingToTurnOff,
    /// One of Intel's attributes.
    NotOnTheKernel {
        top: String,
    },
    TopHasNoCaller,
    NothingIsCalled,
    UnknownCallee {
        name: String,
        likely: Option<String>,
    },
    UnknownMember {
        object: String,
        likely: Option<String>,
        name: String,
    },
    UnknownVariable {
        function: String,
        name: String,
        likely: Option<String>,
    },
    PortOutsideTop {
        top: String,
    },
    MemoryPortForReturn,
    NotAnArgument {
        name: String,
    },
    HandshakeForArgument,
    /// It would change the ports that the source has without a flow.
    NeedsFlow,
    PlainPortForPointer {
        name: String,
    },
    MemoryPortForValue {
        name: String,
    },
}

/// What an `interface` pragma comes to, where no later stage has a say.
#[derive(Clone, Debug, PartialEq)]
pub enum Connected {
    ControlRegisters,
    Handshake,
    PlainResult,
    PlainArgument {
        name: String,
    },
    /// `s_axilite` names a bundle, but there is only the one.
    OtherControlBundle {
        bundle: String,
        used: String,
    },
    /// The `offset` of `m_axi` asked for a register.
    AddressAtInput {
        name: String,
    },
    /// It asked for an input port.
    AddressInRegister {
        name: String,
    },
    /// It asked for no address at all.
    AddressStillGiven {
        name: String,
    },
}

/// What LLVM made of a pragma's wish for one loop.
#[derive(Clone, Debug, PartialEq)]
pub enum Transformed {
    Unrolled,
    NotUnrolled,
    NoLoopLeft,
    UnrolledBy {
        iterations_at_once: u64,
    },
    /// By less than was asked.
    UnrolledOnlyBy {
        factor: u32,
    },
    /// Inlining made several copies of the loop.
    SomeCopiesUnrolled,
    VectorIterationsUnrolled,
    /// A factor was asked for, but a `pipeline` pragma has the loop unrolled completely.
    UnrolledByPipeline,
    TripsNotConstant,
    CannotUnroll,
    /// A wish for lanes, on a loop that is unrolled completely.
    NothingToVectorise,
    Vectorised {
        width: u32,
        asked: Option<u32>,
    },
    NotVectorised(Option<NotVectorised>),
    StaysScalar,
    Interleaved {
        copies: u32,
        asked: Option<u32>,
    },
    /// As was asked.
    KeptUninterleaved,
    NotInterleaved,
    Distributed,
    /// As was asked.
    KeptWhole,
    NotDistributed,
    /// A setting on which LLVM makes no remark.
    LeftToLlvm {
        key: String,
    },
}

/// Why a loop stayed scalar although a width was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotVectorised {
    MemoryDependence,
    FloatOrder,
    NeedsEarlierResult,
    /// LLVM itself keeps a loaded element for a later iteration.
    PassesElementOn,
    UnknownTrips,
    IrregularSubscripts,
    Call,
    Branches,
    UnsuitableType,
    SameAddress,
    /// We keep the vectoriser away from a stride that may wrap round.
    WrappingStride,
    Unknown,
}

/// Why the short loops under a loop are not unrolled, so that it is not the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftRolled {
    /// A pragma or a flag speaks of the loop, or of the function, at this place.
    Asked {
        hinted: Location,
    },
    TooLarge,
    /// An iteration would make this many accesses to one array.
    MemoryBound {
        accesses: u64,
    },
    Conditional,
}
