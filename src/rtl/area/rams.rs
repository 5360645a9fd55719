//! The bits of a RAM's words that the design needs.
//!
//! A bit that is written matters only if the same bit is read. So a table of `long`s of which the
//! program uses the low halves takes half the blocks, and no logic for the rest.

use super::elaborate::Elaborator;
use super::gates::{Gate, Signal};
use super::operators::Word;
use crate::device::{Area, Device, RamShape};
use crate::origin::Origin;
use crate::rtl::netlist::Net;
use crate::transform::ir::FunctionId;
use crate::transform::ir::declarations::BufferId;

pub struct RamUse {
    pub function: FunctionId,
    pub origin: Origin,
    pub buffer: BufferId,
    /// One for each copy.
    pub shapes: Vec<RamShape>,
    /// The data of each port that writes, and of each that reads.
    pub written: Vec<Net>,
    pub read: Vec<Net>,
}

impl RamUse {
    /// Makes each bit that is read depend on those that are written. Gives a gate for each bit.
    pub(super) fn connect(&self, elaborator: &mut Elaborator) -> Word {
        let mut word = |net: &Net| elaborator.word(self.function, &net.whole());
        let written: Vec<Word> = self.written.iter().map(&mut word).collect();
        let read: Vec<Word> = self.read.iter().map(&mut word).collect();

        let circuit = elaborator.circuit();
        let columns = circuit.sources(read.first().map_or(0, Vec::len));
        for (bit, &column) in columns.iter().enumerate() {
            let of_port = |port: usize| written.get(port).map_or(Signal::LOW, |word| word[bit]);
            let stored = circuit.add(Gate::Stored([of_port(0), of_port(1)]));
            circuit.resolve(column, stored);
            for word in &read {
                circuit.resolve(word[bit], column);
            }
        }
        columns
    }

    /// Whether `area` has fewer blocks, or for a RAM of LUTs fewer of those, than whole words take.
    pub(super) fn is_narrowed(&self, area: Area, device: &Device) -> bool {
        let of_whole_words = |shape: &RamShape| {
            let word_bits = self.read.first().map_or(shape.word_bits, |net| net.bits);
            device.ram(RamShape { word_bits, ..*shape }).area
        };
        let whole: Area = self.shapes.iter().map(of_whole_words).sum();
        match whole.bram18 + whole.uram {
            0 => area.lut < whole.lut,
            blocks => area.bram18 + area.uram < blocks,
        }
    }

    /// `columns` are from `connect`, and `fanouts` from the whole circuit.
    pub(super) fn area(&self, columns: &[Signal], fanouts: &[u32], device: &Device) -> Area {
        let highest = columns.iter().rposition(|column| fanouts[column.gate()] > 0);
        let needed_bits = highest.map_or(u32::MAX, |bit| bit as u32 + 1);
        self.shapes.iter().map(|&shape| device.partly_read_ram(shape, needed_bits).area).sum()
    }
}
