//! How the program uses each buffer: how often, in which sizes, and how many elements side by side.
//!
//! How often is a static estimate. A block runs once for each call of its function, times the trips
//! of every loop around it, as if every branch were taken. A function is called as often as the
//! blocks that call it run, so callers are weighed first. A load in two nested loops of 8 trips, in
//! a function that is called twice, counts 128 times.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::strides::Striding;
use crate::origin::{InstructionId, Location};
use crate::transform::analysis::cfg::{Cfg, NaturalLoopId};
use crate::transform::analysis::counted::counted;
use crate::transform::analysis::fact::Facts;
use crate::transform::analysis::linear::{Linear, Sums, Term};
use crate::transform::analysis::nest::accessed;
use crate::transform::analysis::targets::{Pointers, Target};
use crate::transform::ir::declarations::BufferId;
use crate::transform::ir::{BlockId, Function, FunctionId, Inst, POINTER_BITS, Program, ValueId};

/// The guess for a loop whose count is neither a constant nor given by a pragma.
const USUAL_TRIPS: u64 = 16;

/// Up to the 512 bytes of the widest integer.
const SIZE_CLASSES: usize = 10;

pub type Usages = SecondaryMap<BufferId, Usage>;

#[derive(Clone, Default)]
pub struct Usage {
    /// Accesses in one call of the top: an estimate.
    pub accesses: f64,
    /// Not an estimate: some instruction may reach it.
    is_accessed: bool,
    /// The same, by the word that would suit them: of 1, 2, 4 bytes and so on.
    by_size: [f64; SIZE_CLASSES],
    /// The largest power of two that divides the size and the offset of every store; none if
    /// nothing is stored.
    pub store_granule: Option<u64>,
    pub has_varying_index: bool,
    /// Some access gets its address from elsewhere, or chooses it at run time.
    pub is_behind_pointer: bool,
    /// The most bytes that the lanes of one vector access span, or one wide integer.
    pub vector_bytes: u64,
    /// A loop uses several of its rows side by side, as those of a line buffer.
    pub has_busy_rows: bool,
    /// A loop steps through it several words at a time.
    pub striding: Option<Striding>,
    /// The buffers that one of its accesses may reach instead.
    pub companions: Vec<BufferId>,
    pub stored_in: Vec<AddressStore>,
}

/// A buffer's whole address may be stored in `holder`.
#[derive(Clone, Copy)]
pub struct AddressStore {
    pub holder: BufferId,
    pub location: Option<Location>,
}

/// The functions must be numbered callers first.
pub fn measure(program: &Program, pointers: &Pointers) -> Usages {
    let mut survey = Survey { program, pointers, usages: Usages::new(), calls: Default::default() };
    survey.calls[program.top] = 1.0;
    for id in program.functions.keys() {
        survey.visit_function(id);
    }
    survey.note_initial_addresses();
    super::rows::note_busy_rows(program, pointers, &mut survey.usages);
    super::strides::note_strides(program, pointers, &mut survey.usages);
    survey.usages
}

struct Survey<'a> {
    program: &'a Program,
    pointers: &'a Pointers,
    usages: Usages,
    /// Of each function, in one call of the top.
    calls: SecondaryMap<FunctionId, f64>,
}

/// One load or store.
struct Access {
    function: FunctionId,
    value: ValueId,
    bytes: u32,
    targets: Vec<Target>,
    /// How often it runs in one call of the top.
    weight: f64,
}

/// The lanes of a vector access are scalar accesses by now. They are known by coming from one LLVM
/// instruction, and by addresses that differ only in a constant.
#[derive(PartialEq, Eq, Hash)]
struct Vector {
    block: BlockId,
    instruction: Option<InstructionId>,
    buffer: BufferId,
    terms: Vec<(Term, i64)>,
}

/// Of those constants, in bytes.
struct Span {
    lowest: i64,
    highest: i64,
}

impl Survey<'_> {
    fn visit_function(&mut self, id: FunctionId) {
        let function = &self.program.functions[id];
        let cfg = Cfg::new(function);
        // Values are narrowed only after placement.
        let no_facts = Facts::new();
        let mut sums = Sums::new(function, &cfg, &no_facts, &[]);
        let mut vectors = FxHashMap::default();

        for &block in &cfg.order {
            let trips = cfg.loops_around(block).map(|around| self.trips(function, &cfg, around));
            let weight = self.calls[id] * trips.product::<f64>();
            for &value in &function.blocks[block].body {
                if let Inst::Call { callee, .. } = function.values[value].inst {
                    self.calls[callee] += weight;
                }
                let Some((address, bytes)) = accessed(function, value) else { continue };
                let targets = self.pointers.reached(id, function, address);
                let access = Access { function: id, value, bytes, targets, weight };
                self.note_access(&access);
                if function.values[value].origin.lane.is_some() && !access.targets.is_empty() {
                    self.note_lane(&access, block, &sums.address(address), &mut vectors);
                }
            }
        }
    }

    fn trips(&self, function: &Function, cfg: &Cfg, natural: NaturalLoopId) -> f64 {
        if let Some(counted) = counted(function, cfg, natural)
            && let Some(trips) = counted.constant_trips(function)
        {
            return trips as f64;
        }
        let latch = cfg.loops[natural].latches[0];
        if let Some(source) = function.blocks[latch].latch_of
            && let Some(pragma) = &self.program.loops[source].trip_count
        {
            let (_, most) = pragma.value;
            // The pragma is only a hint, so the body may run whatever it says.
            return most.max(1) as f64;
        }
        USUAL_TRIPS as f64
    }

    fn note_access(&mut self, access: &Access) {
        for target in &access.targets {
            self.usages[target.buffer].add_access(access, target);
        }

        let data = &self.program.functions[access.function].values[access.value];
        let Inst::Store { value: stored, align, .. } = data.inst else { return };
        for target in &access.targets {
            self.usages[target.buffer].add_store(access, target, align.into());
        }
        // A piece of an address is of no use to whoever reads it.
        if 8 * access.bytes < POINTER_BITS {
            return;
        }
        for pointee in &self.pointers.values[access.function][stored] {
            for holder in &access.targets {
                let store = AddressStore { holder: holder.buffer, location: data.origin.location };
                self.usages[pointee.buffer].stored_in.push(store);
            }
        }
    }

    fn note_lane(
        &mut self,
        access: &Access,
        block: BlockId,
        address: &Linear,
        vectors: &mut FxHashMap<Vector, Span>,
    ) {
        let origin = self.program.functions[access.function].values[access.value].origin;
        let offset = address.constant;
        for target in &access.targets {
            let vector = Vector {
                block,
                instruction: origin.instruction,
                buffer: target.buffer,
                terms: address.terms.clone(),
            };
            let span = vectors.entry(vector).or_insert(Span { lowest: offset, highest: offset });
            span.lowest = span.lowest.min(offset);
            span.highest = span.highest.max(offset);

            let bytes = span.highest.abs_diff(span.lowest).saturating_add(access.bytes.into());
            let usage = &mut self.usages[target.buffer];
            usage.vector_bytes = usage.vector_bytes.max(bytes);
        }
    }

    /// As in `int *cursor = table;`, which no instruction stores.
    fn note_initial_addresses(&mut self) {
        for (holder, held) in self.pointers.held.iter() {
            for target in held {
                let buffer = &self.program.buffers[holder];
                if buffer.pointers.iter().any(|&(_, pointee)| pointee == target.buffer) {
                    let store = AddressStore { holder, location: buffer.location };
                    self.usages[target.buffer].stored_in.push(store);
                }
            }
        }
    }
}

impl Usage {
    fn add_access(&mut self, access: &Access, own: &Target) {
        // The integers that C has itself get words of at most 8 bytes.
        let word_bytes = match u64::from(access.bytes) {
            bytes @ ..=16 => 8.min(1 << bytes.trailing_zeros()),
            bytes => bytes.next_power_of_two().min(own.offsets.alignment().max(8)),
        };
        let size_class = (word_bytes.ilog2() as usize).min(SIZE_CLASSES - 1);
        if access.bytes > 16 {
            // If it spans several words, it needs them side by side as a vector does.
            self.vector_bytes = self.vector_bytes.max(access.bytes.into());
        }
        self.is_accessed = true;
        self.accesses += access.weight;
        self.by_size[size_class] += access.weight;
        self.is_behind_pointer |= own.route.is_some() || access.targets.len() > 1;
        self.has_varying_index |= own.offsets.stride != 0;
        for other in &access.targets {
            if other.buffer != own.buffer && !self.companions.contains(&other.buffer) {
                self.companions.push(other.buffer);
            }
        }
    }

    fn add_store(&mut self, access: &Access, own: &Target, promised_alignment: u64) {
        let alignment = own.offsets.alignment().max(promised_alignment);
        let granule = alignment.min(1 << access.bytes.trailing_zeros());
        self.store_granule = match self.store_granule {
            Some(known) => Some(known.min(granule)),
            None => Some(granule),
        };
    }

    pub fn is_used(&self) -> bool {
        self.is_accessed
    }

    pub fn is_written(&self) -> bool {
        self.store_granule.is_some()
    }

    /// The size of most accesses, in bytes. Of two that are as common, the smaller.
    /// A wide integer decides however rare it is, since in small words it would take many cycles.
    pub fn usual_bytes(&self) -> u64 {
        let widest = self.by_size.iter().rposition(|&accesses| accesses > 0.0).unwrap_or(0);
        if 1 << widest > size_of::<u64>() {
            return 1 << widest;
        }
        let mut commonest = 0;
        for (size_class, &accesses) in self.by_size.iter().enumerate() {
            if accesses > self.by_size[commonest] {
                commonest = size_class;
            }
        }
        1 << commonest
    }
}
