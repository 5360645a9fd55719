//! A bank's RAM as a module, in the shape that synthesis tools infer. A read gives what the word
//! held before the edge.

use super::Hardware;
use super::netlist::{Direction, Item, Memory, Module, Net, Statement};
use super::print::comment;
use super::shared::{Line, Shared, Thing, endings, lines_of_one_side};
use super::verilog::{Link, Subject};
use crate::bits::Bits;
use crate::device::{RamKind, RamShape};
use crate::memory::plan::{Bank, BankId};
use crate::origin::{Origin, Purpose};
use crate::schedule::costs::ram_kind;
use crate::transform::ir::declarations::BufferKind;

pub fn lines_in_use(hardware: &Hardware, shared: &Shared, id: BankId) -> Vec<Line> {
    let mut lines = lines_of_one_side(hardware, Thing::Bank(id));
    lines.retain(|&line| shared.uses_port(hardware, id, line));
    lines
}

/// The nets of those lines.
pub fn ports(hardware: &Hardware, shared: &Shared, id: BankId) -> Vec<(Line, Net)> {
    let used = lines_in_use(hardware, shared, id).into_iter();
    used.flat_map(|line| {
        endings(hardware, (Thing::Bank(id), line))
            .into_iter()
            .map(move |net| (line, Net::new(&net.name[1..], net.bits)))
    })
    .collect()
}

/// How many copies of a ROM have a port in use. A RAM has one.
fn copies(hardware: &Hardware, shared: &Shared, id: BankId) -> u32 {
    let ports = 0..2 * hardware.memory.banks[id].copies;
    let last = ports.rev().find(|&port| shared.uses_port(hardware, id, Line::Address(port)));
    last.unwrap_or(0) / 2 + 1
}

/// One for each copy.
pub fn shapes(hardware: &Hardware, shared: &Shared, id: BankId) -> Vec<RamShape> {
    let copies = 0..copies(hardware, shared, id);
    copies.map(|copy| shape_of_copy(hardware, shared, id, copy)).collect()
}

fn shape_of_copy(hardware: &Hardware, shared: &Shared, id: BankId, copy: u32) -> RamShape {
    let bank = &hardware.memory.banks[id];
    let count = |line: fn(u32) -> Line| {
        let ports = 2 * copy..2 * copy + 2;
        ports.filter(|&port| shared.uses_port(hardware, id, line(port))).count() as u32
    };
    let write_ports = count(Line::Write);
    RamShape {
        kind: ram_kind(bank.kind),
        words: bank.words,
        word_bits: if write_ports == 0 { varying_bits(bank).max(1) } else { bank.word_bits },
        // One port that reads and one that writes count as one: a block is then twice as wide.
        ports: count(Line::Value).max(write_ports).max(1),
        write_ports,
        byte_enables: bank.byte_enables,
    }
}

/// Synthesis does not store a bit that is the same in every word of a ROM.
fn varying_bits(bank: &Bank) -> u32 {
    let mut rows: Vec<Bits> = bank.first_rows().collect();
    if (rows.len() as u64) < bank.words {
        rows.push(Bits::ZERO);
    }
    let varies = |&bit: &u32| rows.iter().any(|row| row.bit(bit) != rows[0].bit(bit));
    (0..bank.word_bits).filter(varies).count() as u32
}

fn name_of_copy(copy: u32) -> String {
    if copy == 0 { "words".into() } else { format!("words_{copy}") }
}

pub fn module(hardware: &Hardware, shared: &Shared, id: BankId, name: &str) -> Module {
    let (bank, nets) = (&hardware.memory.banks[id], ports(hardware, shared, id));
    let buffer = &hardware.program.buffers[bank.buffer];
    let link = Link {
        origin: Origin::added(Purpose::Storage, buffer.location),
        subject: Subject::Buffer(bank.buffer),
    };
    let is_written = nets.iter().any(|net| matches!(net.0, Line::Write(_)));
    let style = match ram_kind(bank.kind) {
        RamKind::Lut if !is_written => "logic",
        RamKind::Lut => "distributed",
        RamKind::Block => "block",
        RamKind::Ultra => "ultra",
    };
    let copies = copies(hardware, shared, id);
    let memory = Memory {
        copies: (0..copies).map(|copy| Net::new(name_of_copy(copy), bank.word_bits)).collect(),
        words: bank.words,
        address_bits: bank.address_bits(),
        style: format!("{}_style = \"{style}\"", if is_written { "ram" } else { "rom" }),
        image: (buffer.kind == BufferKind::Global || !is_written || !bank.image.is_empty())
            .then(|| bank.first_rows().collect()),
    };
    let (mut items, quiet) = (
        vec![Item::Memory(memory)],
        Link { origin: Origin { location: None, ..link.origin }, ..link },
    );
    for port in 0..2 * copies {
        let of =
            |line| nets.iter().filter(|net| net.0 == line).map(|net| &net.1).collect::<Vec<_>>();
        let [enable, address] = of(Line::Address(port))[..] else { continue };
        let (word, mut body) = (
            Net::new(format!("{}[{}]", name_of_copy(port / 2), address.name), bank.word_bits),
            Vec::new(),
        );
        match of(Line::Write(port))[..] {
            [write, data] => body.push(Statement::when(
                write.whole(),
                vec![Statement::Set(word.whole(), data.whole(), quiet)],
            )),
            [write, data, bytes] => body.extend((0..bytes.bits).map(|byte| {
                let set = Statement::Set(word.slice(8 * byte, 8), data.slice(8 * byte, 8), quiet);
                Statement::when(write.whole().and(bytes.slice(byte, 1)), vec![set])
            })),
            _ => {}
        }
        items.push(Item::Heading(format!("Port {port}."), Some(link)));
        for output in of(Line::Value(port)) {
            let read = Statement::Set(output.whole(), word.whole(), quiet);
            body.push(match of(Line::Write(port)).first() {
                // An UltraRAM's port reads or writes, never both. Synthesis would have to build the
                // RAM twice.
                Some(write) if ram_kind(bank.kind) == RamKind::Ultra => {
                    Statement::when(write.whole().not(), vec![read])
                }
                _ => read,
            });
            items.push(Item::StartsAtZero(output.clone()));
        }
        items.push(Item::Clocked(vec![Statement::when(enable.whole(), body)]));
    }
    let direction =
        |line: Line| if line.is_command() { Direction::Input } else { Direction::OutputRegister };
    let ports = [(Direction::Input, Net::new("ap_clk", 1), link)]
        .into_iter()
        .chain(nets.iter().map(|(line, net)| (direction(*line), net.clone(), link)));
    let part = if hardware.memory.on_chip(bank.buffer).is_some_and(|layout| layout.banks.len() > 1)
    {
        format!("Bank {} of the", bank.index)
    } else {
        "The".into()
    };
    let heading = format!(
        "{part} buffer {}: {} words of {} bits, read in the cycle after the address.",
        comment(&buffer.name),
        bank.words,
        bank.word_bits
    );
    Module { name: name.into(), heading: vec![heading], link, ports: ports.collect(), items }
}
