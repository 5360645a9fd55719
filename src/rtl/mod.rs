//! The scheduled design as a netlist, and that netlist as Verilog.
//!
//! `shared` and `interface` settle what the modules have in common, and `function` and `ram` build
//! each one as a tree of `netlist` items, whose `area` is then estimated. `print` turns those into
//! linked text. That is a step of its own, since a trial needs the area but not the text.

pub mod area;
mod flow_ports;
mod function;
mod guards;
mod interface;
pub mod library;
mod names;
mod netlist;
pub mod pipelined;
mod print;
mod ram;
mod shared;
mod slave;
#[cfg(test)]
mod tests;
pub mod verilog;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::datapath::graph::{AdapterId, Adapters, Datapath, OpId};
use crate::device::Device;
use crate::frontend::Sources;
use crate::frontend::spelling::Spellings;
use crate::memory::plan::{BankId, InputId, MemoryPlan};
use crate::schedule::plan::Module;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::{FunctionId, Program};
use crate::transform::passes::inline::InlinedCalls;
use area::{AreaReport, Blocks};
pub use function::has_fault_port;
use interface::Outside;
use netlist::{Direction, Item};
use pipelined::PipelinedModule;
use shared::{Shared, Thing};
use verilog::{Interface, Port, VerilogFile};

/// All that a netlist is built from.
pub struct Hardware<'a> {
    pub device: &'a Device,
    pub clock_ps: u32,
    pub program: &'a Program,
    pub memory: &'a MemoryPlan,
    pub adapters: &'a Adapters,
    pub modules: &'a PrimaryMap<FunctionId, Module>,
    pub inlined: &'a InlinedCalls,
    /// Where the user wants an input's control register.
    pub register_offsets: SecondaryMap<InputId, Option<u32>>,
    /// For the lines that comments name.
    pub sources: &'a Sources,
    /// For the names of wires.
    pub spellings: &'a Spellings,
}

pub struct Netlist {
    pub interface: Interface,
    /// The wire that carries each operation's result; empty where there is none.
    pub signals: PrimaryMap<FunctionId, SecondaryMap<OpId, String>>,
    /// The functions that stay modules inside their callers' pipelines.
    pub pipelined: Vec<PipelinedModule>,
    /// For each channel that is built, the start of its signals' names as seen from the top module.
    pub channels: SecondaryMap<ChannelId, Option<String>>,
    functions: PrimaryMap<FunctionId, netlist::Module>,
    rams: Vec<netlist::Module>,
}

pub fn build(hardware: &Hardware) -> (Netlist, AreaReport) {
    let mut outside = Outside::new(hardware);
    let mut functions = PrimaryMap::new();
    let mut signals = PrimaryMap::new();
    let mut blocks = Blocks::default();
    for id in hardware.modules.keys() {
        let built = function::build(hardware, &outside, id);
        functions.push(built.module);
        signals.push(built.signals);
        blocks.counted.extend(built.blocks.counted);
        blocks.units.extend(built.blocks.units);
        blocks.rams.extend(built.blocks.rams);
    }
    let area = area::estimate(&functions, hardware.program.top, blocks, hardware.device);

    let mut pipelined = Vec::new();
    for (id, module) in &mut functions {
        pipelined::cut_out(hardware, id, module, &mut outside.names, &mut pipelined);
    }

    let mut rams = Vec::new();
    for (bank, name) in outside.rams.iter() {
        let is_used = outside.shared.owners.contains_key(&Thing::Bank(bank));
        if is_used && !name.is_empty() {
            rams.push(ram::module(hardware, &outside.shared, bank, name));
        }
    }

    let channels = channel_paths(&outside.shared);
    let interface =
        Interface { ports: ports_of(&functions[hardware.program.top]), ..outside.interface };
    (Netlist { interface, signals, pipelined, channels, functions, rams }, area)
}

fn channel_paths(shared: &Shared) -> SecondaryMap<ChannelId, Option<String>> {
    let mut paths = SecondaryMap::new();
    for (&thing, &owner) in &shared.owners {
        let Thing::Channel(id) = thing else { continue };
        let mut path = shared.stems[&thing].clone();
        let modules = std::iter::successors(Some(owner), |&module| shared.parent[module]);
        for module in modules.filter(|&module| shared.parent[module].is_some()) {
            path = format!("{}_unit.{path}", shared.stems[&Thing::Callee(module)]);
        }
        paths[id] = Some(path);
    }
    paths
}

fn ports_of(module: &netlist::Module) -> Vec<Port> {
    let mut ports = Vec::new();
    for (direction, net, _) in &module.ports {
        let is_output = *direction != Direction::Input;
        ports.push(Port { name: net.name.clone(), is_output, bits: net.bits });
    }
    ports
}

impl Hardware<'_> {
    /// Whether any put to this adapter may spill.
    fn spills(&self, adapter: AdapterId) -> bool {
        self.modules.values().any(|module| {
            let listed = module.datapath.regions.values().flat_map(|region| &region.ops);
            let mut ops = listed.map(|&op| &module.datapath.ops[op]);
            ops.any(|op| op.spills() && op.kind.adapter() == Some(adapter))
        })
    }

    /// A bank's handover and its number of copies, if it has several.
    fn ping_pong(&self, bank: BankId) -> Option<(ChannelId, u32)> {
        self.program.dataflow.ping_pong(self.memory.banks[bank].buffer)
    }

    /// Whether a channel leads to the outside.
    fn is_at_the_top(&self, channel: ChannelId) -> bool {
        let kind = self.program.dataflow.channels[channel].kind;
        kind.is_port() || !kind.has_storage()
    }

    fn datapath(&self, function: FunctionId) -> &Datapath {
        &self.modules[function].datapath
    }
}

impl Netlist {
    pub fn module_name(&self, function: FunctionId) -> &str {
        &self.functions[function].name
    }

    /// A file for each module: the top first, then the other functions, the RAMs and the library's
    /// blocks.
    pub fn print(&self, sources: &Sources) -> Vec<VerilogFile> {
        let mut files = Vec::new();
        for (id, module) in &self.functions {
            files.push(VerilogFile { function: Some(id), ..print::print(module, sources) });
        }
        for own in &self.pipelined {
            let function = Some(own.instances[0].caller);
            files.push(VerilogFile { function, ..print::print(&own.module, sources) });
        }
        files.extend(self.rams.iter().map(|module| print::print(module, sources)));
        for (module, text) in library::files(self.instantiated()) {
            files.push(VerilogFile {
                module: module.into(),
                function: None,
                text: text.into(),
                links: Vec::new(),
            });
        }
        files
    }

    fn instantiated(&self) -> impl Iterator<Item = &str> {
        let modules = self.functions.values().chain(self.pipelined.iter().map(|own| &own.module));
        let items = modules.flat_map(|module| &module.items);
        items.filter_map(|item| match item {
            Item::Instance { module, .. } => Some(module.as_str()),
            _ => None,
        })
    }
}
