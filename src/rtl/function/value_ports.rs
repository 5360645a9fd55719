//! The values that are on wires of the top module.
//!
//! To the datapath each is a register, which it reads and writes like any other. Here that register
//! meets its pins:
//!
//! | A value that is | Is |
//! |---|---|
//! | Only read | The input itself, which stays steady during a call |
//! | Read with a handshake, or read and written | Copied from the input as the call begins |
//! | Written | Shown at the output from the cycle after the store, when its valid is high |
//!
//! A pipelined top copies nothing here. Its first stage reads the inputs as it takes a call, and
//! the values then go down the pipeline with that call.

use super::builder::Builder;
use super::ports;
use super::scope::Scope;
use crate::memory::plan::BankId;
use crate::rtl::netlist::{Direction, Expr, Item, Net, Statement};
use crate::rtl::shared::{Line, Thing};
use crate::rtl::verilog::{Carried, Link, Pins, ValuePort};
use crate::transform::ir::channels::Calling;

/// Whether every input that has a valid is there, so that a call can begin.
pub fn are_valid(scope: Scope) -> Expr {
    let inputs = scope.outside.interface.values.iter().filter_map(|port| port.input.as_ref());
    let valids = inputs.filter(|pins| pins.shows_valid).map(|pins| Expr::name(&pins.valid));
    valids.fold(Expr::HIGH, Expr::and)
}

/// Whether what the datapath reads as this bank is an input itself, and no register.
pub fn is_only_wired(scope: Scope, bank: BankId) -> bool {
    let is_the_hosts = scope.hardware.memory.banks[bank].is_the_hosts;
    is_the_hosts && scope.outside.interface.value_port(bank).is_some_and(|it| !is_kept(scope, it))
}

pub fn declare(scope: Scope, builder: &mut Builder) {
    for port in &scope.outside.interface.values {
        Wiring::new(scope, port, builder).declare();
    }
}

pub fn write(scope: Scope, builder: &mut Builder) {
    for port in &scope.outside.interface.values {
        Wiring::new(scope, port, builder).write();
    }
}

fn is_kept(scope: Scope, port: &ValuePort) -> bool {
    let Some(input) = &port.input else { return true };
    let may_change = port.output.is_some() || input.shows_valid || input.acknowledge.is_some();
    may_change && scope.calling() != Calling::Overlapped
}

struct Wiring<'a, 'b, 'c> {
    scope: Scope<'a>,
    port: &'a ValuePort,
    /// What the datapath knows it as, the lowest part first.
    things: Vec<Thing>,
    link: Link,
    builder: &'b mut Builder<'c>,
}

impl<'a, 'b, 'c> Wiring<'a, 'b, 'c> {
    fn new(scope: Scope<'a>, port: &'a ValuePort, builder: &'b mut Builder<'c>) -> Self {
        let things = match &port.carried {
            Carried::Scalar(id) => vec![Thing::Input(*id)],
            Carried::Banks(banks) => banks.iter().copied().map(Thing::Bank).collect(),
        };
        Self { scope, port, link: scope.thing_link(things[0]), things, builder }
    }

    fn declare(&mut self) {
        let port = self.port;
        if let Some(pins) = &port.input {
            match port.carried {
                // Its data is a port already.
                Carried::Scalar(_) if is_kept(self.scope, port) => {
                    let copy = self.scope.net(self.things[0], Line::Value(0));
                    self.builder.declarations.register(copy, self.link);
                }
                Carried::Scalar(_) => {}
                Carried::Banks(_) => self.add(Direction::Input, &pins.data, port.bits),
            }
            if pins.shows_valid {
                self.add(Direction::Input, &pins.valid, 1);
            }
            if let Some(acknowledge) = &pins.acknowledge {
                self.add(Direction::Output, acknowledge, 1);
            }
        }
        if let Some(pins) = &port.output {
            self.add(Direction::Output, &pins.data, port.bits);
            if pins.shows_valid {
                self.add(Direction::Output, &pins.valid, 1);
            } else {
                self.builder.declarations.wire(Net::new(&pins.valid, 1), self.link);
            }
            if let Some(acknowledge) = &pins.acknowledge {
                self.add(Direction::Input, acknowledge, 1);
            }
        }
    }

    fn add(&mut self, direction: Direction, name: &str, bits: u32) {
        if self.port.is_in_slave {
            self.builder.declarations.wire(Net::new(name, bits), self.link);
        } else {
            self.builder.ports.push((direction, Net::new(name, bits), self.link));
        }
    }

    fn write(&mut self) {
        let port = self.port;
        let names: Vec<&str> = port.pins().map(|pins| pins.data.as_str()).collect();
        self.builder
            .body
            .heading(format!("The value at {}.", names.join(" and ")), Some(self.link));
        let mut updates = Vec::new();
        if let Some(pins) = &port.input {
            updates.extend(self.take_input(pins));
        }
        if let Some(pins) = &port.output {
            updates.extend(self.show_output(pins));
        }
        if updates.is_empty() {
            return;
        }
        self.builder.body.push(Item::Clocked(updates));
    }

    fn take_input(&mut self, pins: &Pins) -> Option<Statement> {
        let is_taken = match self.scope.calling() {
            Calling::Overlapped => Expr::name("ap_ready"),
            _ => ports::is_taken(self.scope),
        };
        if let Some(acknowledge) = &pins.acknowledge {
            self.builder.body.assign(acknowledge, is_taken.clone(), self.link);
        }
        let data = Net::new(&pins.data, self.port.bits);
        let mut copies = Vec::new();
        let mut low = 0;
        for &thing in &self.things {
            let value = self.scope.net(thing, Line::Value(0));
            let part = data.slice(low, value.bits);
            low += value.bits;
            if is_kept(self.scope, self.port) {
                copies.push(Statement::Set(value.whole(), part, self.link));
            } else if value != data {
                self.builder.body.assign(value.name, part, self.link);
            }
        }
        (!copies.is_empty()).then(|| Statement::when(is_taken, copies))
    }

    fn show_output(&mut self, pins: &Pins) -> Vec<Statement> {
        let Self { scope, link, .. } = *self;
        let thing = self.things[0];
        let register = match is_kept(scope, self.port) {
            true => scope.net(thing, Line::Value(0)),
            false => self.new_register(&format!("{}_value", pins.data), self.port.bits),
        };
        let is_new = self.new_register(&format!("{}_is_new", pins.data), 1);
        self.builder.body.assign(&pins.data, register.whole(), link);
        self.builder.body.assign(&pins.valid, is_new.whole(), link);

        let mut updates = Vec::new();
        let mut causes = Vec::new();
        if scope.outside.shared.uses(thing, Line::Write(0)) {
            let command = scope.nets(thing, Line::Write(0));
            let store = Statement::Set(register.whole(), command[1].whole(), link);
            updates.push(Statement::when(command[0].whole(), vec![store]));
            causes.push(command[0].whole());
        }
        if let Some(acknowledge) = &pins.acknowledge {
            causes.push(is_new.whole().and(Expr::name(acknowledge).not()));
        }
        let next = Expr::name("ap_rst_n").and(Expr::any(causes));
        updates.push(Statement::Set(is_new.whole(), next, link));
        updates
    }

    fn new_register(&mut self, wish: &str, bits: u32) -> Net {
        let net = Net::new(self.builder.names.unique(wish), bits);
        self.builder.declarations.register(net.clone(), self.link);
        net
    }
}
