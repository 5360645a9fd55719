//! Random commands go to the twin and then to the Verilog, which must answer alike in every cycle.

use std::collections::VecDeque;
use std::fmt::Write;

use fastrand::Rng;

use super::*;
use crate::datapath::graph::{self, Adapter, AdapterKind, Shape};
use crate::memory::plan::BundleId;
use crate::rtl::library::axi;
use crate::rtl::library::bench::{Bench, Simulator};
use crate::transform::ir::declarations::BufferId;

/// Reads start in the first part, and each write adapter has a part of its own. The memory ends
/// inside the last.
const PART_BYTES: u64 = 5120;
const MEMORY_BYTES: usize = 4 * PART_BYTES as usize - 1003;

/// In the place of an address: a take past the end of a scan, which may bring anything.
const IN_VAIN: u64 = 1 << 50;

fn port(data_bits: u32, address_bits: u32, max_burst: u32, latency: u32) -> device::Ddr {
    device::Ddr { ports: 4, data_bits, address_bits, max_burst, latency, memory: None }
}

/// Slow, with few and short rows and many refreshes, so that a short test meets everything.
fn crowded_memory() -> DdrTiming {
    let dram = device::Dram {
        megabytes_per_second: 1500,
        requests: 5,
        banks: 3,
        row_bytes: 512,
        refresh_every_ps: 1_000_000,
        ..device::Dram::default()
    };
    DdrTiming { least_latency: 9, dram: Some(dram), clock_ps: 7000 }
}

fn stream(bytes: u32, align: u32) -> AdapterKind {
    shaped(Shape::Line, bytes, align)
}

fn shaped(shape: Shape, bytes: u32, align: u32) -> AdapterKind {
    AdapterKind::BurstRead(graph::Stream { bytes, align, shape, number: 0, owner: None })
}

const GATHER: AdapterKind = AdapterKind::Gather { bytes: 1, number: 0 };

fn write() -> AdapterKind {
    AdapterKind::Write(BufferId::new(0))
}

fn adapters(bundles: &[&[AdapterKind]]) -> Adapters {
    let of_bundle = |n: usize| {
        bundles[n].iter().map(move |&kind| Adapter {
            bundle: BundleId::new(n),
            kind,
            process: None,
        })
    };
    (0..bundles.len()).flat_map(of_bundle).collect()
}

#[test]
fn the_twin_and_the_verilog_agree_in_every_cycle() {
    let fetch = AdapterKind::Fetch;
    let crowded = [fetch, stream(4, 4), stream(12, 4), write(), write(), fetch];
    let adapters = adapters(&[&crowded, &[stream(3, 1), stream(32, 32)], &[write()]]);
    compare(port(64, 32, 16, 32), DdrTiming::fixed(32), &adapters);
    compare(port(128, 64, 256, 32), DdrTiming::fixed(1), &adapters);
    compare(port(64, 32, 16, 32), crowded_memory(), &adapters);
    compare(port(32, 40, 4, 1), DdrTiming::fixed(100), &adapters);
}

#[test]
fn the_twins_that_run_ahead_agree_with_the_verilog_too() {
    let rows = |levels, bytes, align| shaped(Shape::Rows { levels }, bytes, align);
    let scan = |bytes, align| shaped(Shape::OpenEnded, bytes, align);
    let adapters = adapters(&[
        &[rows(1, 4, 4), GATHER, scan(1, 1), AdapterKind::Awaited],
        &[rows(3, 12, 4), scan(20, 4), rows(2, 2, 1)],
        &[GATHER],
    ]);
    compare(port(64, 32, 16, 32), DdrTiming::fixed(32), &adapters);
    compare(port(128, 64, 256, 32), DdrTiming::fixed(1), &adapters);
    compare(port(64, 32, 16, 32), crowded_memory(), &adapters);
    compare(port(32, 40, 4, 1), DdrTiming::fixed(60), &adapters);
}

#[test]
fn short_rows_and_gathered_reads_come_without_a_gap() {
    let port = port(64, 32, 16, 32);
    let adapters = adapters(&[&[shaped(Shape::Rows { levels: 1 }, 4, 4)], &[GATHER]]);
    let [rows, gatherer] = [0, 1].map(AdapterId::new);
    let mut ddr = Ddr::new(&port, DdrTiming::fixed(32), 2, &adapters, &[]);
    let levels = vec![Level { repeats: 199, pitch: 100 }];
    ddr.open(rows, Opening::Rows { address: 0, takes: 5, levels });
    let latency = u64::from(port.gather_latency());
    for cycle in 0..1000 + latency {
        if cycle < 1000 {
            ddr.request(gatherer, 2 * cycle / 8 * 8);
        }
        if cycle >= latency {
            assert!(ddr.valid(rows) && ddr.valid(gatherer), "cycle {cycle}");
            ddr.take(rows);
            ddr.take(gatherer);
        }
        ddr.tick();
    }
    let reads = |bundle: usize| {
        let traffic = ddr.traffic()[bundle];
        (traffic.read_beats, traffic.read_bursts)
    };
    assert_eq!(reads(0).0, 3 * 200, "a row of 20 bytes lies in three words");
    assert_eq!(reads(1), (250, 63), "each word is read once, and four share a request");
}

#[test]
fn a_scan_reads_nothing_past_its_size_unless_the_loop_gets_there() {
    let port = port(64, 32, 16, 32);
    let adapters = adapters(&[&[shaped(Shape::OpenEnded, 8, 8)]]);
    let scan = AdapterId::new(0);
    for (takes, words) in [(1, 5), (4, 5), (7, 8)] {
        let mut ddr = Ddr::new(&port, DdrTiming::fixed(32), 1, &adapters, &[]);
        ddr.open(scan, Opening::OpenEnded { address: 0, bytes: 40, may_go_on: true });
        ddr.tick();
        let mut left = takes;
        for _ in 0..500 {
            if left > 0 && ddr.valid(scan) {
                ddr.take(scan);
                left -= 1;
            }
            ddr.tick();
        }
        assert_eq!((left, ddr.traffic()[0].read_beats), (0, words));
    }
}

#[test]
fn every_adapter_sustains_a_command_a_cycle() {
    let port = port(64, 32, 16, 32);
    let adapters = adapters(&[&[stream(8, 1), write()], &[AdapterKind::Fetch, write()]]);
    let [reader, in_order, fetcher, scattered] = [0, 1, 2, 3].map(AdapterId::new);
    let mut ddr = Ddr::new(&port, DdrTiming::fixed(32), 2, &adapters, &[0; 64]);
    ddr.open(reader, Opening::Line { address: 3, takes: 1000 });
    (0..port.fetch_latency() + 1).for_each(|_| ddr.tick());
    for cycle in 0..1000 {
        assert!(
            ddr.valid(reader) && [in_order, fetcher, scattered].iter().all(|&id| ddr.ready(id)),
            "cycle {cycle}"
        );
        ddr.take(reader);
        ddr.put(in_order, 8 * cycle, &[1; 8], 0xff, 0);
        ddr.put(scattered, 24 * cycle, &[1; 8], 0xff, 0);
        ddr.request(fetcher, 24 * cycle);
        if cycle >= port.fetch_latency().into() {
            assert!(ddr.valid(fetcher), "cycle {cycle}");
            ddr.take(fetcher);
        }
        ddr.tick();
    }
    ddr.drain(in_order);
    while ddr.wakes != NEVER {
        ddr.tick();
    }
    assert_eq!(
        ddr.traffic()[0],
        Traffic {
            read_beats: 1001,
            read_bursts: 63,
            write_beats: 1000,
            write_bursts: 63,
            ..Traffic::default()
        }
    );
}

/// Gives one adapter commands as a datapath might, and knows what each take must bring.
struct Driver {
    id: AdapterId,
    kind: AdapterKind,
    /// The addresses of the takes to come.
    expected: VecDeque<u64>,
    /// Whether a scan has been opened and not closed.
    is_open: bool,
    /// For a write adapter, its part of memory; and the latest address in it.
    base: u64,
    offset: u64,
}

fn compare(port: device::Ddr, timing: DdrTiming, adapters: &Adapters) {
    let latency = timing.least_latency;
    let mut random = Rng::with_seed(latency.into());
    let initial: Vec<u8> = (0..MEMORY_BYTES).map(|_| random.u8(..)).collect();
    let mut memory = initial.clone();
    let mut ddr = Ddr::new(&port, timing, 3, adapters, &initial);
    let mut base = 0;
    let drivers = adapters.iter().map(|(id, adapter)| {
        base += if adapter.kind == write() { PART_BYTES } else { 0 };
        Driver {
            id,
            kind: adapter.kind,
            expected: VecDeque::new(),
            is_open: false,
            base,
            offset: 0,
        }
    });
    let mut drivers: Vec<_> = drivers.collect();

    let (mut given, mut answers) = (hex(&initial) + "\n", Vec::new());
    let (busy_cycles, mut eagerness) = (1200, 0);
    for cycle in 0.. {
        if cycle % 150 == 0 {
            eagerness = [255, 250, 128, 8][cycle / 150 % 4];
        }
        let mut answer = String::new();
        for driver in &mut drivers {
            let pace = (cycle < busy_cycles).then_some(eagerness);
            let (commands, outputs) = driver.drive(&mut ddr, &port, &mut memory, &mut random, pace);
            (given, answer) = (given + &commands + " ", answer + &outputs + " ");
        }
        answers.push(answer);
        ddr.tick();
        if cycle > busy_cycles
            && drivers.iter().all(|driver| !ddr.draining(driver.id) && driver.expected.is_empty())
        {
            break;
        }
    }
    assert!(ddr.contents() == memory, "the writes did not land in order");
    answers.push(hex(&memory));

    let seen = bench(&port, timing, adapters).run(&given);
    assert_eq!(seen.lines().count(), answers.len());
    for (cycle, (seen, answer)) in seen.lines().zip(&answers).enumerate() {
        assert_eq!(seen, answer, "cycle {cycle} at latency {latency}");
    }
}

impl Driver {
    /// The values of the adapter's inputs and outputs, in the order of its ports. Without a pace it
    /// only finishes.
    fn drive(
        &mut self,
        ddr: &mut Ddr,
        port: &device::Ddr,
        memory: &mut [u8],
        random: &mut Rng,
        pace: Option<u8>,
    ) -> (String, String) {
        let (id, word) = (self.id, u64::from(port.word_bytes()));
        let (ready, acts) = (ddr.ready(id), pace.is_some_and(|pace| random.u8(..) <= pace));
        if self.kind == write() {
            let draining = ddr.draining(id);
            let (puts, flushes) =
                (acts && ready && !draining, !draining && (pace.is_none() || random.u8(..) == 0));
            let step =
                [0, word, word, word, word, word, word * random.u64(0..400)][random.usize(0..7)];
            self.offset = (self.offset + if puts { step } else { 0 }) % PART_BYTES;
            let (address, strobe) = (self.base + self.offset, random.u64(..) >> (64 - word));
            let data: Vec<u8> = (0..word).map(|_| random.u8(..)).collect();
            let may_spill = spills(id) && self.offset + word < PART_BYTES && random.bool();
            let spill = if may_spill { !strobe & random.u64(..) >> (64 - word) } else { 0 };
            if puts {
                ddr.put(id, address, &limbs(&data), strobe, spill);
                let next_word = memory.get_mut((address + word) as usize..).unwrap_or_default();
                merge(next_word, &data, spill);
                merge(memory.get_mut(address as usize..).unwrap_or_default(), &data, strobe);
            }
            if flushes {
                ddr.drain(id);
            }
            let data = hex(&data.into_iter().rev().collect::<Vec<_>>()).replace(' ', "");
            let commands = format!(
                "{} {address:x} {data} {strobe:x} {spill:x} {}",
                u8::from(puts),
                u8::from(flushes)
            );
            return (commands, format!("{} {}", u8::from(ready), u8::from(draining)));
        }

        let (bytes, align) = match self.kind {
            AdapterKind::BurstRead(stream) => (stream.bytes.into(), stream.align.into()),
            _ => (word, word),
        };
        let valid = ddr.valid(id);
        let takes = valid && random.u8(..) <= pace.unwrap_or(255) && !self.expected.is_empty();
        let mut taken = "0".to_string();
        if let Some(address) = self.expected.pop_front_if(|_| takes) {
            let mut word = Word::default();
            ddr.peek(id, &mut word);
            let mut data: Vec<_> = word.iter().flat_map(|limb| limb.to_le_bytes()).collect();
            data.truncate(bytes as usize);
            ddr.take(id);
            let stored =
                (address..address + bytes).map(|at| memory.get(at as usize).copied().unwrap_or(0));
            if address != IN_VAIN {
                assert_eq!(data, stored.collect::<Vec<_>>(), "{:?} at {address:#x}", self.kind);
            }
            data.reverse();
            taken = hex(&data).replace(' ', "");
        }
        let count = [0, 1, 2, random.u64(0..1000 / bytes)][random.usize(0..4)];
        let beyond = if random.u8(..) < 16 { 1 << 20 } else { 0 };
        let address = beyond + random.u64(0..PART_BYTES - 1000) / align * align;
        let (takes, valid) = (u8::from(takes), u8::from(valid));
        let Some(shape) = self.kind.shape() else {
            // Most requests are for the same word as the last, or for the next.
            let near = [self.offset, self.offset + word, self.offset + word][random.usize(0..3)];
            let address = if random.u8(..) < 16 { address } else { near % PART_BYTES };
            if acts && ready {
                ddr.request(id, address);
                self.expected.push_back(address);
                self.offset = address;
            }
            return (
                format!("{} {address:x} {takes}", u8::from(acts && ready)),
                format!("{} {taken} {valid}", u8::from(ready)),
            );
        };

        let is_free = self.expected.is_empty() && takes == 0;
        let row = Row { address, takes: count, bytes };
        let outputs = format!("{taken} {valid}");
        match shape {
            Shape::Line => {
                let opens = acts && self.expected.is_empty();
                if opens {
                    ddr.open(id, Opening::Line { address, takes: count as u32 });
                    self.expected.extend(row.addresses());
                }
                (format!("{} {address:x} {count:x} {takes}", u8::from(opens)), outputs)
            }
            Shape::Rows { levels } if acts && is_free => {
                (format!("1 {} {takes}", self.open_rows(ddr, random, row, levels, align)), outputs)
            }
            Shape::Rows { .. } => (format!("0 0 0 0 0 {takes}"), outputs),
            Shape::OpenEnded => {
                let draining = ddr.draining(id);
                let closes = is_free && self.is_open;
                let mut opening = "0 0 0 0".to_owned();
                if closes {
                    ddr.drain(id);
                    self.is_open = false;
                } else if acts && is_free && !draining {
                    opening = self.open_scan(ddr, random, row);
                }
                let commands = format!("{opening} {takes} {}", u8::from(closes));
                (commands, format!("{outputs} {}", u8::from(draining)))
            }
        }
    }

    /// Gives the operands of its `open`.
    fn open_rows(
        &mut self,
        ddr: &mut Ddr,
        random: &mut Rng,
        row: Row,
        levels: u32,
        align: u64,
    ) -> String {
        // From the middle of the memory, so that the pitches may be negative.
        let row = Row { address: 2048 + row.address % 512, takes: row.takes % 9 + 1, ..row };
        let mut addresses: Vec<u64> = row.addresses().collect();
        let mut all = Vec::new();
        let mut repeats = 0;
        let mut pitches = 0;
        for index in 0..levels {
            let level = Level {
                repeats: random.u32(..if levels == 1 { 16 } else { 4 }),
                pitch: random.i32(-25..25) * align as i32,
            };
            let rounds = (0..=level.repeats).map(|round| i64::from(level.pitch) * i64::from(round));
            let moved = |by: i64| addresses.iter().map(move |at| at.wrapping_add_signed(by));
            addresses = rounds.flat_map(moved).collect();
            repeats |= u128::from(level.repeats) << (32 * index);
            pitches |= u128::from(level.pitch as u32) << (32 * index);
            all.push(level);
        }
        self.expected.extend(addresses);
        let Row { address, takes, .. } = row;
        ddr.open(self.id, Opening::Rows { address, takes: takes as u32, levels: all });
        format!("{address:x} {takes:x} {repeats:x} {pitches:x}")
    }

    /// The loop ends early, at the end of what is declared, or beyond it.
    fn open_scan(&mut self, ddr: &mut Ddr, random: &mut Rng, row: Row) -> String {
        let declared = row.takes + 1;
        let may_go_on = random.bool();
        let takes = [random.u64(..=declared), declared, declared + 3][random.usize(0..3)];
        for (take, address) in (0..).zip(Row { takes, ..row }.addresses()) {
            self.expected.push_back(if take < declared || may_go_on { address } else { IN_VAIN });
        }
        let bytes = (declared * row.bytes) as u32;
        ddr.open(self.id, Opening::OpenEnded { address: row.address, bytes, may_go_on });
        self.is_open = true;
        format!("1 {:x} {bytes:x} {}", row.address, u8::from(may_go_on))
    }
}

#[derive(Clone, Copy)]
struct Row {
    address: u64,
    takes: u64,
    bytes: u64,
}

impl Row {
    fn addresses(self) -> impl Iterator<Item = u64> {
        (0..self.takes).map(move |take| self.address + take * self.bytes)
    }
}

/// Two writers in three are built for puts that spill.
fn spills(adapter: AdapterId) -> bool {
    !adapter.index().is_multiple_of(3)
}

fn limbs(bytes: &[u8]) -> Word {
    let mut word = Word::default();
    for (at, &byte) in bytes.iter().enumerate() {
        word[at / 8] |= u64::from(byte) << (at % 8 * 8);
    }
    word
}

fn merge(into: &mut [u8], from: &[u8], strobe: u64) {
    for (lane, (into, &from)) in into.iter_mut().zip(from).enumerate() {
        *into = if strobe >> lane & 1 == 1 { from } else { *into };
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x} ")).collect()
}

/// It reads the memory, then every adapter's inputs for each cycle; and writes their outputs, then
/// the memory.
fn bench(port: &device::Ddr, timing: DdrTiming, adapters: &Adapters) -> Bench {
    let prefixes = ["bus0", "bus1", "bus2"].map(String::from);
    let mut instances = vec![axi::model(port, timing, MEMORY_BYTES, &prefixes, "1'b0")];
    let (mut body, mut inputs, mut outputs) = (String::new(), Vec::new(), String::new());
    for (bundle, prefix) in prefixes.iter().enumerate() {
        let members = adapters.iter().filter(|(_, adapter)| adapter.bundle.index() == bundle);
        let members: Vec<_> = members.map(|(id, adapter)| (id.to_string(), adapter.kind)).collect();
        let spilling: Vec<_> = adapters
            .keys()
            .filter(|&id| adapters[id].kind == write() && spills(id))
            .map(|id| id.to_string())
            .collect();
        let spilling: Vec<_> = spilling.iter().map(String::as_str).collect();
        let wiring = axi::bundle(port, prefix, &members, &spilling);
        let bus = axi::signals(port)
            .into_iter()
            .map(|signal| (format!("{prefix}_{}", signal.name), signal.bits));
        body.extend(
            bus.chain(wiring.wires).map(|(name, bits)| format!("wire [{}:0] {name};\n", bits - 1)),
        );
        body.extend(wiring.ties.iter().map(|(name, _)| format!("assign {name} = 0;\n")));
        instances.extend(wiring.instances);
        for (name, kind) in members {
            for signal in axi::ports(kind, port) {
                let wire = format!("{name}_{}", signal.name);
                if signal.is_output {
                    let shown =
                        if signal.name == "data" { format!("{name}_take") } else { "1".into() };
                    writeln!(body, "wire [{}:0] {wire};", signal.bits - 1).unwrap();
                    writeln!(
                        outputs,
                        r#"if ({shown}) $fwrite(seen, "%h ", {wire}); else $fwrite(seen, "0 ");"#
                    )
                    .unwrap();
                } else {
                    writeln!(body, "reg [{}:0] {wire} = 0;", signal.bits - 1).unwrap();
                    inputs.push(wire);
                }
            }
        }
    }
    let (format, count, inputs) = ("%h ".repeat(inputs.len()), inputs.len(), inputs.join(", "));
    body += &format!(
        r#"
        reg ap_clk = 0, ap_rst_n = 0;
        reg [7:0] value;
        integer given, seen, n;
        initial begin
            given = $fopen("given", "r");
            seen = $fopen("seen", "w");
            for (n = 0; n < {MEMORY_BYTES}; n = n + 1) if ($fscanf(given, "%h", value) == 1) ddr.memory[n] = value;
            #1 ap_clk = 1;
            #1 {{ap_clk, ap_rst_n}} = 2'b01;
            while ($fscanf(given, "{format}", {inputs}) == {count}) begin
                #1 {outputs} $fwrite(seen, "\n");
                ap_clk = 1;
                #1 ap_clk = 0;
            end
            for (n = 0; n < {MEMORY_BYTES}; n = n + 1) $fwrite(seen, "%h ", ddr.memory[n]);
            $fclose(seen);
            $finish;
        end"#
    );
    Bench::build(Simulator::Icarus, &body, &instances)
}
