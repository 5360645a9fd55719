//! The copy of an array on chip, and the loops that fill and empty it.
//!
//! Those loops go through the array in order and move a bus word in each iteration, so they are
//! bursts at the full speed of the bus if the copy has the ports for it.

use cranelift_entity::PrimaryMap;

use super::rebuild::{Repeat, advance};
use super::walk::Safety;
use crate::frontend::loops::{LoopId, LoopKind, SourceLoop};
use crate::transform::ir::builder::{Access, Builder};
use crate::transform::ir::declarations::{Buffer, BufferId, BufferKind, Derivation, Type};
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{POINTER_BITS, ValueId};

/// What an iteration moves, unless one word is larger.
const BUS_BYTES: u64 = 8;
/// No part has as much RAM.
pub const MOST_BYTES: u64 = 64 << 20;

/// One array and its copy, which has no gaps.
#[derive(Clone)]
pub struct Transfer {
    /// The addresses of their first words.
    pub original: ValueId,
    pub copy: ValueId,
    pub safety: Safety,
    pub shape: Shape,
}

#[derive(Clone, PartialEq)]
pub struct Shape {
    pub word_bytes: u64,
    /// The words that lie side by side in both.
    pub row_words: u64,
    /// The loops over such rows, outermost first.
    pub rows: Vec<Rows>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Rows {
    pub count: u64,
    /// From one to the next in the original, in bytes.
    pub pitch: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
}

/// A copy takes over what pragmas ask of the array's banks.
pub fn copy_of(array: &Buffer, id: BufferId, element: Type, dimensions: Vec<u64>) -> Buffer {
    let bytes = element.bytes() * dimensions.iter().product::<u64>();
    let name = format!("{}.copy", array.name);
    Buffer {
        function: array.function.clone(),
        location: array.location,
        derivation: Derivation::Copy { of: id },
        bytes: Some(bytes),
        dimensions,
        partitions: array.partitions.clone(),
        packing: array.packing.clone(),
        ..Buffer::new(&name, BufferKind::Local, element, array.align)
    }
}

/// The host's array itself stays in one piece.
pub fn leave_banks_to_copies(buffers: &mut PrimaryMap<BufferId, Buffer>) {
    for id in buffers.keys() {
        if let Derivation::Copy { of } = buffers[id].derivation
            && matches!(buffers[of].kind, BufferKind::Argument | BufferKind::External)
        {
            buffers[of].partitions.clear();
            buffers[of].packing = None;
        }
    }
}

/// The size of the words that an array of these is made of.
pub fn word_bytes(element: &Type) -> u64 {
    let sizes = element.numbers().into_iter().map(|(_, number)| number.bytes());
    let narrowest = sizes.min().unwrap_or(1).max(1);
    match element {
        Type::Sized(_) => narrowest,
        _ => BUS_BYTES.min(1 << (narrowest | element.bytes()).trailing_zeros()),
    }
}

/// Makes loops at a builder's place.
pub struct Mover<'a, 'b> {
    pub builder: &'a mut Builder<'b>,
    pub loops: &'a mut PrimaryMap<LoopId, SourceLoop>,
    pub direction: Direction,
}

impl Mover<'_, '_> {
    /// Arrays of one shape share their loops, so that their buses work at the same time.
    pub fn move_all(&mut self, transfers: &[Transfer]) {
        let mut pending = transfers.to_vec();
        while let Some(shape) = pending.first().map(|first| first.shape.clone()) {
            let alike: Vec<_> = pending.extract_if(.., |it| it.shape == shape).collect();
            self.move_together(&alike, &shape);
        }
    }

    fn move_together(&mut self, transfers: &[Transfer], shape: &Shape) {
        let mut lanes = (BUS_BYTES / shape.word_bytes).max(1);
        // A few words at the end of every row would keep the loops from running as one.
        while lanes > shape.row_words
            || (!shape.rows.is_empty() && !shape.row_words.is_multiple_of(lanes))
        {
            lanes /= 2;
        }
        let zero = self.builder.constant(0, POINTER_BITS);
        let mut in_original = zero;
        let mut in_copy = zero;
        let mut repeats = Vec::new();
        let mut inner_bytes = shape.word_bytes * shape.row_words;
        inner_bytes *= shape.rows.iter().map(|rows| rows.count).product::<u64>();
        for rows in &shape.rows {
            let repeat = self.begin(rows.count);
            inner_bytes /= rows.count;
            in_original = advance(self.builder, in_original, rows.pitch, repeat.number);
            in_copy = advance(self.builder, in_copy, inner_bytes as i64, repeat.number);
            repeats.push(repeat);
        }

        let along_row = self.begin(shape.row_words / lanes);
        let step = (lanes * shape.word_bytes) as i64;
        let offsets =
            [in_original, in_copy].map(|it| advance(self.builder, it, step, along_row.number));
        self.move_words(transfers, offsets, 0..lanes);
        along_row.end(self.builder);
        let left_over = shape.row_words - shape.row_words % lanes..shape.row_words;
        self.move_words(transfers, [in_original, in_copy], left_over);

        for repeat in repeats.into_iter().rev() {
            repeat.end(self.builder);
        }
    }

    fn begin(&mut self, count: u64) -> Repeat {
        let location = self.builder.origin.location;
        let source = SourceLoop::new(LoopKind::BlockCopy, &self.builder.function.name, location);
        let source = self.loops.push(source);
        Repeat::begin(self.builder, "copied", count, source)
    }

    /// The words are counted from these offsets into the original and into the copy.
    fn move_words(
        &mut self,
        transfers: &[Transfer],
        [in_original, in_copy]: [ValueId; 2],
        words: std::ops::Range<u64>,
    ) {
        let builder = &mut *self.builder;
        for transfer in transfers {
            let bytes = transfer.shape.word_bytes;
            for word in words.clone() {
                let mut address = |base: ValueId, offset: ValueId| {
                    let row = builder.without_signed_wrap(Operator::Offset, base, offset);
                    builder.offset(row, word * bytes)
                };
                let original = address(transfer.original, in_original);
                let copy = address(transfer.copy, in_copy);
                let is_inside = transfer.safety.test(builder, original, bytes);
                let join = is_inside.map(|is_inside| builder.begin_if(is_inside));
                let [from, to] = match self.direction {
                    Direction::In => [original, copy],
                    Direction::Out => [copy, original],
                };
                let value = builder.load(from, 8 * bytes as u32, Access::plain(1));
                builder.store(to, value, Access::plain(1));
                if let Some(join) = join {
                    builder.continue_in(join);
                }
            }
        }
    }
}
