//! Which RAMs have a second port that costs no more blocks.
//!
//! A BRAM18 is 36 bits wide with one reader and one writer, but only 18 with two of either. So the
//! second port of `int a[512]` takes a second block, while that of `char a[2048]` is free.

use super::decision::{Banks, Decisions};
use super::plan::BankKind;
use super::usage::Usages;
use crate::device::{Device, RamShape};
use crate::transform::ir::Program;
use crate::transform::passes::pair_copies::{SparePort, SparePorts};

pub fn find(
    program: &Program,
    usages: &Usages,
    device: &Device,
    decisions: &Decisions,
) -> SparePorts {
    let mut spare = SparePorts::new();
    // Processes run at once, so one may need the port that another leaves.
    if program.has_processes() {
        return spare;
    }
    for (id, decision) in decisions {
        let Some(Banks { shape, kind: BankKind::Ram(kind) }) = &decision.banks else { continue };
        let ports = device.ram_ports(*kind);
        if shape.ram_type.is_some() || shape.banks() > 1 || !ports.shared {
            continue;
        }
        let blocks_with = |ports| {
            let ram = RamShape {
                kind: *kind,
                words: shape.rows(),
                word_bits: shape.word_bits(),
                ports,
                write_ports: usages[id].is_written().into(),
                byte_enables: shape.byte_enables,
            };
            let area = device.ram(ram).area;
            area.bram18 + area.uram
        };
        if blocks_with(2) == blocks_with(1) {
            let can_write = ports.writing > 1;
            spare[id] = Some(SparePort { word_bytes: shape.word_bytes, can_write });
        }
    }
    spare
}
