//! The AXI blocks as tables of ports, and the wiring that puts them between a datapath and its
//! buses.
//!
//! Everything here runs on `ap_clk` and `ap_rst_n`. A bus signal's wire is `<prefix>_<SIGNAL>`, and
//! an adapter's is `<name>_<port>`.

use super::Block;
use crate::datapath::graph::{AdapterKind, Shape, Stream};
use crate::device::{
    AWAITED_DEPTH, BURST_QUEUE_WORDS, Ddr, DdrTiming, GATHER_PATIENCE, WRITE_QUEUE_WORDS,
};

/// The outputs by which an adapter of rows tells the guard against overlap where it reads.
pub const ROW_BEGINS: &str = "row_begins";
pub const ROW_LAST_BYTE: &str = "row_last_byte";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal {
    pub name: &'static str,
    pub is_output: bool,
    pub bits: u32,
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub block: Block,
    pub name: String,
    /// Each port, and the expression that it is connected to.
    pub connections: Vec<(String, String)>,
}

/// What a module must contain for some blocks to work.
#[derive(Clone, Debug, Default)]
pub struct Wiring {
    /// The name and width of each wire between the blocks.
    pub wires: Vec<(String, u32)>,
    /// The name and width of each output that no block drives, and that is to be zero.
    pub ties: Vec<(String, u32)>,
    pub instances: Vec<Instance>,
}

pub struct Control {
    pub wiring: Wiring,
    /// The slave's signals, each a port of the top module after its prefix.
    pub signals: Vec<Signal>,
    /// The byte offset of each register, and of each RAM.
    pub offsets: Vec<u32>,
    pub memory_offsets: Vec<u32>,
    pub result_offset: Option<u32>,
}

const fn input(name: &'static str, bits: u32) -> Signal {
    Signal { name, is_output: false, bits }
}

const fn output(name: &'static str, bits: u32) -> Signal {
    Signal { name, is_output: true, bits }
}

/// The signals of an AXI4 master.
#[rustfmt::skip]
pub fn signals(ddr: &Ddr) -> Vec<Signal> {
    let (address, data) = (ddr.address_bits, ddr.data_bits);
    vec![
        output("AWVALID", 1), input("AWREADY", 1), output("AWADDR", address), output("AWID", 1),
        output("AWLEN", 8), output("AWSIZE", 3), output("AWBURST", 2), output("AWCACHE", 4), output("AWPROT", 3),
        output("WVALID", 1), input("WREADY", 1), output("WDATA", data), output("WSTRB", data / 8), output("WLAST", 1),
        input("BVALID", 1), output("BREADY", 1), input("BID", 1), input("BRESP", 2),
        output("ARVALID", 1), input("ARREADY", 1), output("ARADDR", address), output("ARID", 1),
        output("ARLEN", 8), output("ARSIZE", 3), output("ARBURST", 2), output("ARCACHE", 4), output("ARPROT", 3),
        input("RVALID", 1), output("RREADY", 1), input("RDATA", data), input("RLAST", 1), input("RID", 1),
        input("RRESP", 2),
    ]
}

/// The ports that an adapter turns to the datapath. Its outputs depend only on registers.
#[rustfmt::skip]
pub fn ports(kind: AdapterKind, ddr: &Ddr) -> Vec<Signal> {
    let (address, data) = (input("address", ddr.address_bits), ddr.data_bits);
    match kind {
        AdapterKind::Fetch | AdapterKind::Awaited | AdapterKind::Gather { .. } => vec![
            input("request", 1), address, output("ready", 1),
            input("take", 1), output("data", data), output("valid", 1),
        ],
        AdapterKind::BurstRead(Stream { bytes, shape: Shape::Line, .. }) => vec![
            input("open", 1), address, input("count", 32),
            input("take", 1), output("data", 8 * bytes), output("valid", 1),
        ],
        AdapterKind::BurstRead(Stream { bytes, shape: Shape::Rows { levels }, .. }) => vec![
            input("open", 1), address, input("count", 32),
            input("repeats", 32 * levels), input("pitches", 32 * levels),
            input("take", 1), output("data", 8 * bytes), output("valid", 1),
        ],
        AdapterKind::BurstRead(Stream { bytes, shape: Shape::OpenEnded, .. }) => vec![
            input("open", 1), address, input("size", 32), input("may_go_on", 1),
            input("take", 1), output("data", 8 * bytes), output("valid", 1),
            input("close", 1), output("draining", 1),
        ],
        AdapterKind::Write(_) => vec![
            input("put", 1), address, input("data", data), input("strobe", data / 8),
            input("spill", data / 8), output("ready", 1), input("flush", 1), output("draining", 1),
        ],
    }
}

/// A bundle's adapters, and what joins them onto its bus. The wires of their `ports` are the
/// caller's to declare. `spilling` names the writers whose puts may spill.
pub fn bundle(
    ddr: &Ddr,
    prefix: &str,
    adapters: &[(String, AdapterKind)],
    spilling: &[&str],
) -> Wiring {
    let mut wiring = Wiring::default();
    for writes in [false, true] {
        let members: Vec<_> = adapters
            .iter()
            .filter(|(_, kind)| matches!(kind, AdapterKind::Write(_)) == writes)
            .collect();
        let bus = signals(ddr).into_iter().filter(|signal| writes != is_for_reading(signal));
        if members.is_empty() {
            wiring.ties.extend(
                bus.filter(|signal| signal.is_output)
                    .map(|signal| (wire(prefix, signal.name), signal.bits)),
            );
            continue;
        }
        let links = links(ddr, writes);
        for (name, kind) in &members {
            let mut block = adapter(*kind, ddr);
            if spilling.contains(&name.as_str()) {
                block = block.with("SPILLS", 1);
            }
            let mut adapter = Instance::new(block, format!("{name}_adapter"));
            for port in ports(*kind, ddr)
                .iter()
                .map(|port| port.name)
                .chain(links.iter().map(|link| link.0))
            {
                adapter.connect(port, wire(name, port));
            }
            if let Some(Shape::Rows { .. }) = kind.shape() {
                for (port, bits) in [(ROW_BEGINS, 1), (ROW_LAST_BYTE, ddr.address_bits)] {
                    adapter.connect(port, wire(name, port));
                    wiring.wires.push((wire(name, port), bits));
                }
            }
            if !writes {
                adapter.connect("beat_data", wire(prefix, "RDATA"));
            }
            wiring.wires.extend(links.iter().map(|&(link, bits)| (wire(name, link), bits)));
            wiring.instances.push(adapter);
        }
        let (module, name) = if writes {
            ("gatelens_axi_writes", "writes")
        } else {
            ("gatelens_axi_reads", "reads")
        };
        let block =
            sized(module, ddr).with("COUNT", members.len()).with("IN_FLIGHT", ddr.in_flight());
        let mut join = Instance::new(block, wire(prefix, name));
        for (link, _) in links {
            join.connect(link, slices(members.iter().map(|(name, _)| wire(name, link))));
        }
        // There is one ID, and the top module itself looks at the responses.
        for signal in
            bus.filter(|signal| !["RDATA", "RID", "RRESP", "BID", "BRESP"].contains(&signal.name))
        {
            join.connect(signal.name, wire(prefix, signal.name));
        }
        wiring.instances.push(join);
    }
    wiring
}

/// The test bench's DDR, behind the bundles with these prefixes. The bench fills `ddr.memory`, an
/// array of `bytes`, and raises the wire `restart` between two calls.
pub fn model(
    ddr: &Ddr,
    timing: DdrTiming,
    bytes: usize,
    prefixes: &[String],
    restart: &str,
) -> Instance {
    let mut block = sized("gatelens_ddr_model", ddr)
        .with("BUNDLES", prefixes.len())
        .with("LATENCY", timing.least_latency)
        .with("IN_FLIGHT", ddr.in_flight())
        .with("BYTES", bytes);
    if let Some(dram) = timing.dram {
        block = block
            .with("REQUESTS", dram.requests)
            .with("BANKS", dram.banks)
            .with("LONGEST_RUN", DdrTiming::LONGEST_RUN)
            .with("ROW_BYTES", dram.row_bytes)
            .with("COLUMN_BYTES", dram.column_bytes)
            .with("CLOCK_PS", timing.clock_ps)
            .with("COLUMN_PS", dram.column_ps())
            .with("ROW_MISS_PS", dram.row_miss_ps)
            .with("REFRESH_EVERY_PS", dram.refresh_every_ps)
            .with("REFRESH_PS", dram.refresh_ps)
            .with("TURN_PS", dram.turn_ps)
            .with("WRITE_GAP_PS", dram.write_gap_ps)
            .with("MISS_GAP_PS", dram.miss_gap_ps);
    }
    let mut model = Instance::new(block, "ddr".into());
    model.connect("restart", restart.to_owned());
    let implied = [
        "AWID", "AWLEN", "AWSIZE", "AWBURST", "AWCACHE", "AWPROT", "ARID", "ARSIZE", "ARBURST",
        "ARCACHE", "ARPROT",
    ];
    for signal in signals(ddr).into_iter().filter(|signal| !implied.contains(&signal.name)) {
        model.connect(signal.name, slices(prefixes.iter().map(|prefix| wire(prefix, signal.name))));
    }
    model
}

#[rustfmt::skip]
pub(super) fn lite_signals(address_bits: u32) -> Vec<Signal> {
    vec![
        input("AWVALID", 1), output("AWREADY", 1), input("AWADDR", address_bits),
        input("WVALID", 1), output("WREADY", 1), input("WDATA", 32), input("WSTRB", 4),
        output("BVALID", 1), input("BREADY", 1), output("BRESP", 2),
        input("ARVALID", 1), output("ARREADY", 1), input("ARADDR", address_bits),
        output("RVALID", 1), input("RREADY", 1), output("RDATA", 32), output("RRESP", 2),
    ]
}

fn is_for_reading(signal: &Signal) -> bool {
    signal.name.starts_with("AR") || signal.name.starts_with('R')
}

/// The wires between an adapter and the block that joins it to the bus.
fn links(ddr: &Ddr, writes: bool) -> Vec<(&'static str, u32)> {
    let mut links = vec![
        ("burst_valid", 1),
        ("burst_address", ddr.address_bits),
        ("burst_length", 8),
        ("burst_sent", 1),
    ];
    if writes {
        links.extend([("beat_data", ddr.data_bits), ("beat_strobe", ddr.word_bytes())]);
        links.extend([("beat_last", 1), ("beat_sent", 1), ("answered", 1)]);
    } else {
        links.push(("beat_valid", 1));
    }
    links
}

fn adapter(kind: AdapterKind, ddr: &Ddr) -> Block {
    let bursting =
        |module, depth| sized(module, ddr).with("BURST", ddr.burst_beats()).with("DEPTH", depth);
    match kind {
        AdapterKind::Fetch => sized("gatelens_axi_fetch", ddr).with("DEPTH", ddr.in_flight()),
        AdapterKind::Awaited => sized("gatelens_axi_fetch", ddr).with("DEPTH", AWAITED_DEPTH),
        AdapterKind::Gather { .. } => {
            bursting("gatelens_axi_gather", ddr.gather_depth()).with("PATIENCE", GATHER_PATIENCE)
        }
        AdapterKind::BurstRead(Stream { bytes, align, shape, .. }) => {
            let stream = |module| {
                bursting(module, BURST_QUEUE_WORDS)
                    .with("BYTES", bytes)
                    .with("ALIGN", ddr.burst_unit(bytes, align))
            };
            match shape {
                Shape::Line => stream("gatelens_axi_stream"),
                Shape::Rows { levels } => stream("gatelens_axi_rows").with("LEVELS", levels),
                Shape::OpenEnded => stream("gatelens_axi_scan"),
            }
        }
        AdapterKind::Write(_) => bursting("gatelens_axi_write", WRITE_QUEUE_WORDS),
    }
}

fn sized(module: &'static str, ddr: &Ddr) -> Block {
    Block::new(module).with("ADDRESS_BITS", ddr.address_bits).with("DATA_BITS", ddr.data_bits)
}

pub fn wire(owner: &str, port: &str) -> String {
    format!("{owner}_{port}")
}

/// The wires side by side, the first lowest.
pub(super) fn slices(wires: impl DoubleEndedIterator<Item = String>) -> String {
    let wires: Vec<_> = wires.rev().collect();
    if let [only] = &wires[..] { only.clone() } else { format!("{{{}}}", wires.join(", ")) }
}

impl Instance {
    pub(super) fn new(block: Block, name: String) -> Self {
        let connections =
            vec![("clk".into(), "ap_clk".into()), ("rst_n".into(), "ap_rst_n".into())];
        Self { block, name, connections }
    }

    pub(super) fn connect(&mut self, port: &str, to: String) {
        self.connections.push((port.into(), to));
    }
}
