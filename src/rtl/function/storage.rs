//! The buffers that stand in a module: registers, RAMs, and the ports of RAMs outside the design.

use super::builder::Builder;
use super::ping_pong::PingPong;
use super::scope::Scope;
use crate::memory::plan::{BankId, BankKind};
use crate::rtl::area::RamUse;
use crate::rtl::netlist::{Expr, Item, Statement};
use crate::rtl::ram;
use crate::rtl::shared::{Line, Thing};

pub fn instantiate(scope: Scope, builder: &mut Builder) {
    let start = builder.body.mark();
    let mut register_writes = Vec::new();
    for thing in scope.owned() {
        let Thing::Bank(id) = thing else { continue };
        let bank = &scope.hardware.memory.banks[id];
        if bank.is_the_hosts && scope.has_flow() {
            // `value_ports` and `ram_ports` wire it.
            continue;
        }
        if let Some((handover, copies)) = scope.hardware.ping_pong(id) {
            let area = PingPong { scope, bank: id, handover, copies }.instantiate(builder);
            builder.count_bank(scope.thing_link(thing).origin, bank.buffer, area);
            continue;
        }
        match bank.kind {
            BankKind::Register => register_writes.push(register_write(scope, thing)),
            BankKind::Port if bank.byte_enables => drive_byte_enables(scope, thing, builder),
            BankKind::Port => {}
            BankKind::Ram(_) => {
                builder.body.push(ram_instance(scope, id));
                builder.count_ram(ram_use(scope, id));
            }
        }
    }
    if !register_writes.is_empty() {
        builder.body.push(Item::Clocked(register_writes));
    }
    builder.body.heading_since(start, "The buffers.", None);
}

fn register_write(scope: Scope, register: Thing) -> Statement {
    let command = scope.nets(register, Line::Write(0));
    let strobe = &command[0];
    let data = &command[1];
    let value = scope.net(register, Line::Value(0));
    let set = Statement::Set(value.whole(), data.whole(), scope.thing_link(register));
    Statement::when(strobe.whole(), vec![set])
}

/// A RAM port that writes single bytes has a `we` bit for each.
fn drive_byte_enables(scope: Scope, ram: Thing, builder: &mut Builder) {
    for port in 0..2 {
        let command = scope.nets(ram, Line::Write(port));
        let strobe = &command[0];
        let bytes = &command[2];
        let enables = Expr::Chain("&", vec![strobe.whole().copies(bytes.bits), bytes.whole()]);
        builder.body.assign(
            format!("{}_we{port}", scope.stem(ram)),
            enables,
            scope.thing_link(ram),
        );
    }
}

fn ram_use(scope: Scope, bank: BankId) -> RamUse {
    let thing = Thing::Bank(bank);
    let mut written = Vec::new();
    let mut read = Vec::new();
    for line in ram::lines_in_use(scope.hardware, &scope.outside.shared, bank) {
        match line {
            // Its strobe comes first.
            Line::Write(_) => written.push(scope.nets(thing, line).remove(1)),
            Line::Value(_) => read.push(scope.net(thing, line)),
            _ => {}
        }
    }
    RamUse {
        function: scope.id,
        origin: scope.thing_link(thing).origin,
        buffer: scope.hardware.memory.banks[bank].buffer,
        shapes: ram::shapes(scope.hardware, &scope.outside.shared, bank),
        written,
        read,
    }
}

fn ram_instance(scope: Scope, bank: BankId) -> Item {
    let stem = scope.stem(Thing::Bank(bank));
    let mut connections = vec![("ap_clk".to_owned(), Expr::name("ap_clk"))];
    for (_, port) in ram::ports(scope.hardware, &scope.outside.shared, bank) {
        let wire = Expr::Name(format!("{stem}_{}", port.name));
        connections.push((port.name, wire));
    }
    Item::Instance {
        module: scope.outside.rams[bank].clone(),
        parameters: Vec::new(),
        name: format!("{stem}_unit"),
        connections,
        link: scope.thing_link(Thing::Bank(bank)),
    }
}
