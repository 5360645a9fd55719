//! The moves that pragmas ask for, in terms of our own IR, and what became of each.

use super::declarations::{Buffer, BufferId};
use crate::directive::{Move, PragmaId};
use crate::frontend::ArrayName;
use crate::frontend::loops::LoopId;
use crate::origin::Location;

#[derive(Clone, Debug)]
pub struct AskedMove {
    pub pragma: PragmaId,
    pub what: Move,
    /// The loop that it stands in.
    pub in_loop: Option<LoopId>,
    pub is_in_top: bool,
    /// That loop, and all that lie within the pragma's scope.
    pub loops: Vec<LoopId>,
    /// What its variable may stand for.
    pub arrays: Vec<ArrayName>,
    /// One for each place that it speaks of, such as each copy of an inlined loop.
    pub outcomes: Vec<Result<Made, Hindrance>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Made {
    Copy {
        copy: BufferId,
        is_written_back: bool,
    },
    /// So many reads of an iteration come from a shift register of so many stages.
    LineBuffer {
        reads: u32,
        stages: u64,
    },
    Reordered,
}

/// Why a move was not made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hindrance {
    /// The code does not reach the array.
    NoAccess,
    /// A copy of the whole is asked for outside the top, or of one of the design's own arrays.
    OutsideTop,
    NotTheHosts,
    /// The top's calls overlap, or it runs freely.
    NoSingleCall,
    UnknownSize,
    TooLarge,
    /// A pointer that is not known to lead into the array may do so.
    OtherPointer(Option<Location>),
    /// A call, a stream, a `printf`, a block copy or a volatile access.
    OrderedEffect(Option<Location>),
    /// The loop does not hold exactly one loop that runs in each of its iterations.
    NotANest,
    /// This loop may end early, or its count is no constant.
    Trips(LoopId),
    /// It has a `dependence` pragma, which speaks of it as it was written.
    Promise(LoopId),
    /// A row needs a value that the row before it ends with.
    CarriedValue(Option<Location>),
    /// The new order may swap these two accesses to one element.
    Dependence {
        buffer: BufferId,
        first: Option<Location>,
        second: Option<Location>,
    },
    /// This subscript does not move in step with the others.
    Irregular(Option<Location>),
    /// It would save no reads.
    NoOverlap,
    /// Reading ahead might leave an array of unknown length.
    MayLeaveArray,
}

impl AskedMove {
    pub fn names(&self, buffer: &Buffer) -> bool {
        let mut arrays = self.arrays.iter();
        arrays.any(|array| buffer.name == array.name && buffer.function == array.function)
    }
}
