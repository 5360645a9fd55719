//! A function's module, as a netlist.
//!
//! Verilog wants a name declared before its use, so the module is made in two rounds. The first
//! names everything: `ports`, the bits of `stages`, the wires and registers of `values`, shared
//! `units`, and the signals of what the module holds. The second writes what drives them: each
//! stage's `logic`, the `control`, and last the `commands` to `callees`, `storage`, `channels`
//! and `buses`, since only then are all their drivers known.
//!
//! Every part reads the one [`Scope`], and adds to the one [`Builder`].

mod builder;
mod buses;
mod callees;
mod channels;
mod commands;
mod control;
mod ending;
mod faults;
mod holding;
mod logic;
mod ping_pong;
mod ports;
mod ram_ports;
mod scope;
mod stages;
mod storage;
mod transfers;
mod units;
mod value_ports;
mod values;
mod wire_names;

use cranelift_entity::SecondaryMap;

use super::Hardware;
use super::area::Blocks;
use super::interface::Outside;
use super::netlist::{Expr, Module};
use super::print::{comment, place};
use crate::datapath::graph::OpId;
use crate::transform::ir::FunctionId;
use builder::Builder;
use commands::Commands;
pub use faults::has_port as has_fault_port;
pub use holding::inputs_of;
use logic::Logic;
use scope::Scope;
use stages::Stages;
use units::Units;
use values::Values;

/// The name of the top module's output for faults.
pub const FAULT_PORT: &str = "ap_fault";

pub struct FunctionNetlist {
    pub module: Module,
    /// The wire that carries each operation's result; empty where there is none.
    pub signals: SecondaryMap<OpId, String>,
    pub blocks: Blocks,
}

/// What the first round has named.
struct Wires<'a> {
    stages: Stages<'a>,
    values: Values<'a>,
}

pub fn build(hardware: &Hardware, outside: &Outside, id: FunctionId) -> FunctionNetlist {
    let scope = Scope::new(hardware, outside, id);
    let mut builder = Builder::new(scope);

    let handshake = ports::declare(scope, &mut builder);
    let stages = Stages::declare(scope, &mut builder);
    let values = Values::declare(scope, &mut builder);
    let wires = Wires { stages, values };
    let units = Units::declare(scope, &mut builder);
    commands::declare_lines(scope, &mut builder);

    let mut commands = Commands::default();
    Logic { scope, wires: &wires, units: &units, builder: &mut builder, commands: &mut commands }
        .write_regions();
    control::write(scope, &wires, &handshake, &commands, &mut builder);
    transfers::write(scope, &wires, &handshake, &mut builder);
    units.write_shared(&wires, &mut builder);
    callees::instantiate(scope, &mut commands, &mut builder);
    commands.write(scope, &mut builder);
    storage::instantiate(scope, &mut builder);
    channels::instantiate(scope, &mut builder);
    if scope.is_top() {
        value_ports::write(scope, &mut builder);
        ram_ports::write(scope, &mut builder);
        buses::instantiate(scope, &mut builder);
        faults::write(scope, &mut builder);
    }
    builder.finish(heading(scope), wires.values.signals())
}

fn heading(scope: Scope) -> String {
    let Hardware { device, clock_ps, sources, .. } = *scope.hardware;
    let function = scope.function();
    let name = comment(&function.name);
    let at = function.location.map(|at| format!(" ({})", place(sources, at))).unwrap_or_default();
    let part = comment(&device.name);
    let period = f64::from(clock_ps) / 1000.0;
    format!("The function {name}{at}, scheduled by gatelens for {part} at {period} ns.")
}

impl Wires<'_> {
    /// Whether an operation takes effect in this cycle.
    fn fires(&self, op: OpId) -> Expr {
        self.stages.of(op).goes.clone().and(self.values.guard(op))
    }

    /// Whether it will, as soon as the module does not stall.
    fn is_due(&self, op: OpId) -> Expr {
        self.stages.of(op).valid.clone().and(self.values.guard(op))
    }
}
