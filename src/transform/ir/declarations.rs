//! What the source declares, in its own words: buffers, their types, and the top's arguments.

use cranelift_entity::entity_impl;

use super::ValueId;
use crate::directive::{Packing, Partition, Protocol, Request, Storage, Streaming};
use crate::float::Format;
use crate::frontend::globals::HostUse;
use crate::llvm::MetaId;
use crate::number_format::NumberFormat;
use crate::origin::{InstructionId, Location};

/// Every address that the host gives for a buffer in DDR is a multiple of this.
pub const BASE_ALIGNMENT: u64 = 128;
/// The room that a variable-length array is given in the workspace, in bytes.
pub const VARIABLE_LENGTH_CAP: u64 = 1 << 20;
/// The most that the `depth` of `m_axi` makes a simulated array take.
pub const MOST_DEPTH_BYTES: u64 = 16 << 20;
/// An array of up to this many words, whose indices are all constants, becomes registers.
pub const MOST_REGISTER_WORDS: u64 = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BufferId(u32);
entity_impl!(BufferId, "buffer");

/// A C type, as far as the interface and the simulator's inputs need it.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `_Bool` has one bit, and takes a byte in memory.
    Int {
        bits: u32,
        signed: bool,
    },
    /// `ap_int`, `ap_fixed` and their kin. Only the format's bits count, so a RAM keeps no others.
    Sized(NumberFormat),
    Float(Format),
    Pointer,
    /// An array or a vector. A three-element OpenCL vector counts four.
    Array {
        element: Box<Type>,
        count: u64,
    },
    /// A struct, or a union by its largest member. Each field has its offset in bytes.
    Record {
        bytes: u64,
        fields: Vec<(u64, Type)>,
        /// What is neither a field nor padding: bit-fields, and a union's other members. These
        /// offsets are in bits.
        others: Vec<(u64, Type)>,
    },
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub location: Option<Location>,
    /// A scalar's type, or the innermost element type of what a pointer points to.
    pub ty: Type,
    pub passing: Passing,
    /// `#pragma HLS interface s_axilite` names it.
    pub in_control_register: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passing {
    /// An input port of `bits` bits. The top's parameters `first..first + count` are its equal
    /// slices, lowest first: one for a scalar, several for a vector or a small struct.
    Value {
        bits: u32,
        first: u32,
        count: u32,
    },
    Pointer(BufferId),
}

#[derive(Clone, Debug)]
pub struct Buffer {
    /// As the source names it.
    pub name: String,
    /// The function that declares it; none for a global.
    pub function: Option<String>,
    pub location: Option<Location>,
    pub kind: BufferKind,
    pub derivation: Derivation,
    /// Unknown for a pointer argument without bounds, and for a variable-length array.
    pub bytes: Option<u64>,
    /// The innermost element, and the array's dimensions, outermost first. A scalar has none.
    pub element: Type,
    pub dimensions: Vec<u64>,
    pub align: u32,
    /// Empty for all zeros; may be shorter than the buffer, whose rest is zero.
    pub image: Vec<u8>,
    /// Pointers in the initial value: at this byte offset stands that buffer's address plus the 64
    /// bits in `image`.
    pub pointers: Vec<(u64, BufferId)>,
    pub address_space: Option<AddressSpace>,
    /// What defines it in the optimised module: its `alloca`, or a global's or parameter's name.
    pub instruction: Option<InstructionId>,
    pub symbol: Option<String>,
    pub storage: Option<Request<Storage>>,
    pub partitions: Vec<Request<Partition>>,
    /// `aggregate` or `disaggregate`.
    pub packing: Option<Request<Packing>>,
    /// The `depth` of `m_axi`: how many elements a bare pointer has in a simulation.
    pub depth: Option<u64>,
    /// `#pragma HLS interface m_axi`, with the bundle that it names.
    pub bundle: Option<Request<Option<String>>>,
    pub streaming: Option<Request<Streaming>>,
    /// `#pragma HLS interface axis` or `ap_fifo`.
    pub port: Option<Request<Protocol>>,
    /// Its variable's type in the optimised module.
    pub debug_type: Option<MetaId>,
    /// An argument that is declared `restrict`, so that nothing else points into it.
    pub is_restrict: bool,
    /// Why a global that the source defines is `External` all the same.
    pub host_use: Option<HostUse>,
    /// For a pointer variable of the host's, the innermost element of what it points to.
    pub pointee: Option<Type>,
    /// What the passes before placement did to it, or could not do.
    pub notes: Vec<BufferNote>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferNote {
    Whole(Whole),
    /// The program fills it from no input, so that was done while compiling.
    Precomputed {
        filled_at: Option<Location>,
    },
    /// It may be such a table, but the program ran too long to find out.
    TooLongToPrecompute,
    /// LLVM made plain values of it, and the long stretches among those went into RAM.
    Shifts,
}

/// Why the members of an object are not buffers of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Whole {
    pub cause: Togetherness,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Togetherness {
    /// Its address goes to the host.
    HandedOut,
    /// A pointer into it moves by an amount that may take it from one member into another.
    Walked,
    /// One pointer may lead into it or into another buffer, and is kept or passed on as such.
    SharedPointer,
    /// An access may reach too many of its members.
    UnknownMember,
    /// It is one of an array of objects.
    InArray,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Local,
    /// A local whose size is known only at run time.
    VariableLength,
    /// A global or a static, which keeps its value between calls.
    Global,
    /// A global of the host's: one that no file defines, or one with a `Buffer::host_use`.
    External,
    /// What a pointer argument of the top points to. With `AddressSpace::Local` it belongs to the
    /// design.
    Argument,
    /// A FIFO inside the design. Its element is a word.
    Channel,
    /// A stream between the design and the outside. It has a size only if it was declared as an
    /// array.
    StreamPort,
    /// LLVM turned its elements into plain values.
    Split,
    /// LLVM removed it: nothing needed what it held.
    Removed,
}

/// Why no buffer or argument took a pragma about the variable of this name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unattached {
    /// The pragma is about a port.
    NotAnArgument { name: String },
    /// It is a scalar, or a pointer to what is declared elsewhere.
    NoMemory { name: String },
    /// It is a member that shares its buffer with others.
    NotStoredAlone { name: String },
    /// It is an object that was to be partitioned, and whose members are all single values.
    SplitIntoMembers { name: String },
    /// The same of one that was to be aggregated.
    MembersApart { name: String },
    /// It was to be aggregated or split, and is passed to the top by value.
    OnePort { name: String, packing: Packing },
}

/// How a buffer relates to what the source declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Derivation {
    Declared,
    /// LLVM keeps only this part of a larger variable in it.
    Part {
        declared_bytes: u64,
    },
    /// A member of an object, stored on its own.
    Member,
    /// The bytes between two such members, which the program copies.
    Padding,
    /// What is left of a shift register of so many stages, without its long stretches.
    Taps {
        stages: u64,
    },
    /// One such stretch, as a circular buffer, and the count of its shifts.
    Stretch {
        stages: u64,
    },
    ShiftCount,
    /// The stages of a shift register that a slow result goes round.
    Ring {
        stages: u64,
    },
    /// A kernel's private array, once for each work-item that may be using it.
    PerWorkItem {
        copies: u64,
    },
    /// A value of each work-item, from before a barrier until after it.
    KeptAcrossBarrier,
    /// A value that one process makes, and a later one uses.
    PassedOn,
    /// The parts of a sum that `--fast-math` has split.
    PartialSums,
    /// The copy on chip of an array, or of a tile of it.
    Copy {
        of: BufferId,
    },
    /// A variable, once for each of the rows that take turns.
    PerRow {
        rows: u64,
    },
    /// What a local array is filled from at its declaration.
    InitialValue,
    /// Nothing writes it, and LLVM has put its values in the place of its reads.
    Folded,
    /// A `switch` that LLVM turned into a look-up.
    SwitchTable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressSpace {
    Private,
    Global,
    Constant,
    Local,
}

/// An OpenCL kernel's index space. The top function holds its loops.
#[derive(Clone, Debug)]
pub struct IndexSpace {
    pub local_size: [u32; 3],
    /// What the simulator runs; the hardware takes it from its ports.
    pub global_size: [u32; 3],
    pub dimensions: u32,
    /// The top's parameters, 32 bits each, that the ports `global_size_0` to `global_size_2` feed.
    pub global_size_params: [ValueId; 3],
    /// How many work-items run side by side.
    pub lanes: u32,
}

impl Buffer {
    /// Whether `name` is its own, or that of a variable or a member that it is a part of.
    pub fn is_within(&self, name: &str) -> bool {
        let rest = self.name.strip_prefix(name);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '+', '[']))
    }

    /// An `hls::stream` at a port, and not an array that has become one.
    pub fn is_stream_argument(&self) -> bool {
        self.kind == BufferKind::StreamPort && self.debug_type.is_none()
    }

    /// Whether the source has its name, so that a pragma can speak of it.
    pub fn is_in_source(&self) -> bool {
        use Derivation::{Declared, Folded, Member, Part, PerWorkItem, Taps};
        matches!(
            self.derivation,
            Declared | Folded | Member | Part { .. } | PerWorkItem { .. } | Taps { .. }
        )
    }

    /// As [`Self::is_within`], where the name may begin with that of the function: `flip.stage`.
    pub fn answers_to(&self, name: &str) -> bool {
        let own = |function: &String| name.strip_prefix(function)?.strip_prefix('.');
        let unqualified = self.function.as_ref().and_then(own);
        self.is_within(name) || unqualified.is_some_and(|name| self.is_within(name))
    }
}

impl Type {
    /// Of an integer of any kind, or a fixed-point number.
    pub fn format(&self) -> Option<NumberFormat> {
        match *self {
            Self::Int { bits, signed } => Some(NumberFormat::integer(bits, signed)),
            Self::Sized(format) => Some(format),
            _ => None,
        }
    }

    /// The numbers and pointers in it, each with its offset in bytes. A union, or a struct with
    /// bit-fields, counts as one.
    pub fn numbers(&self) -> Vec<(u64, &Self)> {
        let parts: Vec<(u64, &Self)> = match self {
            Self::Array { element, count } => {
                (0..*count).map(|index| (index * element.bytes(), &**element)).collect()
            }
            Self::Record { fields, others, .. } if others.is_empty() => {
                fields.iter().map(|(offset, field)| (*offset, field)).collect()
            }
            _ => return vec![(0, self)],
        };
        let mut numbers = Vec::new();
        for (start, part) in parts {
            numbers.extend(part.numbers().into_iter().map(|(offset, it)| (start + offset, it)));
        }
        numbers
    }

    /// Whether it is an integer that can serve as a count or an index.
    pub fn is_countable(&self) -> bool {
        match self {
            Self::Sized(format) => !format.is_fixed_point() && format.bits <= u64::BITS,
            _ => matches!(self, Self::Int { .. }),
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::Int { bits, .. } => u64::from(bits.div_ceil(8).next_power_of_two()),
            Self::Sized(format) => format.bytes().into(),
            Self::Float(format) => u64::from(format.bits() / 8),
            Self::Pointer => 8,
            Self::Array { element, count } => element.bytes() * count,
            Self::Record { bytes, .. } => *bytes,
        }
    }
}
