//! Gives every value and every bank its words, and fills in what they hold after a reset.

use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;

use super::code::{Code, FunctionCode, Place, ProcessCode, RegionCode, words_of};
use super::ddr::Ddr;
use super::fifo::Fifo;
use super::state::State;
use crate::datapath::graph::{OpId, OpKind};
use crate::design::Design;
use crate::memory::plan::BankKind;
use crate::transform::dataflow::network::Site;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::{Calling, ChannelKind};

/// The code without its stages, and the first state.
pub struct Layout {
    pub code: Code,
    pub state: State,
}

impl Layout {
    pub fn new(design: &Design) -> Self {
        let dataflow = &design.program.dataflow;
        let ddr = design.device.ddr.map_or_else(Ddr::absent, |port| {
            Ddr::new(&port, design.ddr_timing(), design.memory.bundles.len(), &design.adapters, &[])
        });
        let fifos = dataflow.channels.values().map(Fifo::new).collect();
        let state = State {
            values: vec![u64::MAX],
            ram: Vec::new(),
            ddr,
            fifos,
            allowed: Vec::new(),
            surely_allowed: Vec::new(),
        };
        let mut layout = Self { code: Code::default(), state };
        for (id, input) in &design.memory.inputs {
            layout.code.inputs[id] = layout.reserve(input.bits);
        }
        for (id, bank) in &design.memory.banks {
            let rows = if bank.kind == BankKind::Register { 1 } else { 1 << bank.address_bits() };
            let limbs = rows * words_of(bank.word_bits) as usize;
            let ram = &mut layout.state.ram;
            layout.code.banks[id] = ram.len()..ram.len() + limbs;
            for _ in 0..dataflow.ping_pong(bank.buffer).map_or(1, |(_, copies)| copies) {
                let end = ram.len() + limbs;
                ram.extend(&bank.image);
                ram.resize(end, 0);
            }
        }
        design.modules.keys().for_each(|function| layout.add_function(design, function));
        layout.add_processes(design);
        layout.add_channels(design);
        layout
    }

    /// Callers come first, so each process comes after its parent.
    fn add_processes(&mut self, design: &Design) {
        let (code, network) = (&mut self.code, &design.memory.network);
        for function in design.modules.keys() {
            let own = network.process_of(function);
            if own != function {
                code.functions[function].process = code.functions[own].process;
                continue;
            }
            let starter = network.starter(function).unwrap_or(function);
            let mut ops = design.datapath(starter).ops.iter();
            let call = ops.find(|(_, op)| op.kind == OpKind::Call(function));
            code.functions[function].process = code.processes.len();
            code.processes.push(ProcessCode {
                function,
                first_region: code.functions[function].first_region,
                is_task: design.program.is_task(function),
                parent: code.functions[starter].process,
                started_by: call
                    .map_or(0, |(op, _)| code.functions[starter].first_op as u32 + op.as_u32()),
            });
        }
    }

    fn add_channels(&mut self, design: &Design) {
        let (code, network) = (&mut self.code, &design.memory.network);
        for (id, channel) in &design.program.dataflow.channels {
            let only_process = |sites: &[Site]| {
                let mut numbers = sites.iter().map(|site| code.functions[site.function].process);
                numbers.next().filter(|&first| numbers.all(|other| other == first))
            };
            let ends = &network.ends[id];
            code.ends[id] = [only_process(&ends.writers), only_process(&ends.readers)];
            let is_of_calls = channel.kind == ChannelKind::Calls;
            code.calls = code.calls.or(is_of_calls.then_some(id));
            code.ports.extend((channel.kind.is_port() || is_of_calls).then_some(id));
        }
        code.is_endless = design.program.dataflow.calling == Calling::Endless;
        code.has_ring = network.has_ring;
    }

    /// New words for a value.
    pub fn reserve(&mut self, bits: u32) -> Place {
        let place = Place::fixed(self.state.values.len() as u32);
        self.state.values.resize(self.state.values.len() + words_of(bits) as usize, 0);
        place
    }

    fn add_function(&mut self, design: &Design, function: FunctionId) {
        let (datapath, schedule) = (design.datapath(function), &design.modules[function].schedule);
        let mut code = FunctionCode {
            first_region: self.code.regions.len(),
            first_op: self.code.ops.len(),
            ..FunctionCode::default()
        };
        self.code.ops.extend(datapath.ops.keys().map(|op| (function, op)));
        let mut is_placed = SecondaryMap::<OpId, bool>::new();
        for (id, region) in &datapath.regions {
            let (timing, start) = (&schedule.regions[id], self.state.values.len());
            let is_carried =
                |phi| region.ops.iter().any(|&op| datapath.ops[op].kind == OpKind::Carry(phi));
            for &op in &region.ops {
                let is_steady = match datapath.ops[op].kind {
                    OpKind::Param(_) => true,
                    OpKind::Phi => timing.ii().is_some() && !is_carried(op),
                    _ => false,
                };
                if !is_steady {
                    let in_frame = -i8::from(timing.ii().is_some());
                    code.places[op] = Place { in_frame, ..self.reserve(datapath.ops[op].width) };
                    is_placed[op] = true;
                }
            }
            // One more than can be in flight, for the youngest to leave its carried values in.
            let frames = timing.ii().map_or(1, |ii| timing.depth.div_ceil(ii) + 1);
            let frame = start..self.state.values.len();
            let ring_words = frames * frame.len() as u32;
            self.state.values.resize(start + ring_words as usize, 0);
            let first_stage =
                self.code.regions.last().map_or(0, |last| last.first_stage + last.depth as usize);
            let (depth, ii) = (timing.depth.max(1), timing.ii());
            self.code.regions.push(RegionCode {
                function,
                id,
                first_stage,
                depth,
                ii,
                drains: timing.drains,
                polls: region.ops.iter().any(|&op| {
                    matches!(datapath.ops[op].kind, OpKind::Channel(_, action) if !action.waits())
                }),
                frame,
                ring_words,
                machine_code: OnceLock::new(),
            });
        }
        for (op, data) in datapath.ops.iter().filter(|&(op, _)| !is_placed[op]) {
            code.places[op] = self.reserve(data.width);
        }
        let listed =
            datapath.regions.values().flat_map(|region| &region.ops).map(|&op| &datapath.ops[op]);
        let results = listed
            .filter(|op| op.kind == OpKind::Return || op.ends_a_call(&design.program))
            .take(1)
            .flat_map(|op| &op.operands);
        code.results = results.map(|result| (self.reserve(result.width), result.width)).collect();
        self.code.functions[function] = code;
    }
}
