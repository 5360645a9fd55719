//! The commands that a module gives to RAMs, registers, adapters, channels and callees, and what it
//! waits for in return.
//!
//! A command is a strobe with operands. Many operations may give it, each in its own cycles, so its
//! strobe is the OR of theirs and each operand comes through a multiplexer.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::scope::Scope;
use super::value_ports;
use crate::bits::Bits;
use crate::datapath::graph::RegionId;
use crate::memory::plan::BankKind;
use crate::rtl::netlist::{Arm, Expr, Item, Net};
use crate::rtl::shared::{Key, Line, Thing};
use crate::rtl::verilog::Link;

#[derive(Default)]
pub struct Commands {
    drivers: BTreeMap<Key, Vec<Driver>>,
    /// The conditions under which an adapter or a channel holds the module up.
    stalls: Vec<(Expr, Link)>,
    stall_conditions: FxHashSet<Expr>,
    /// Those under which only the first stage of a pipeline waits, while the later ones drain.
    waits: BTreeMap<RegionId, Vec<(Expr, Link)>>,
}

/// An operation or a callee that gives a command.
pub struct Driver {
    pub when: Expr,
    pub values: Vec<Expr>,
    pub link: Link,
}

/// Declares the signals of all that the module holds.
pub fn declare_lines(scope: Scope, builder: &mut Builder) {
    let start = builder.declarations.mark();
    for (thing, line) in scope.owned().into_iter().flat_map(|thing| scope.lines_of(thing)) {
        let link = scope.thing_link(thing);
        for net in scope.nets(thing, line) {
            if builder.ports.iter().any(|(_, port, _)| *port == net) {
                continue;
            }
            match first_contents(scope, thing, line) {
                Some(word) => builder.declarations.push(Item::Register(net, word, link)),
                None => builder.declarations.wire(net, link),
            }
        }
    }
    let heading = "The buffers, callees and adapters that this module holds.";
    builder.declarations.heading_since(start, heading, None);
}

/// For the value of a buffer that is a register.
fn first_contents(scope: Scope, thing: Thing, line: Line) -> Option<Bits> {
    let (Thing::Bank(bank), Line::Value(_)) = (thing, line) else { return None };
    let has_one_copy = scope.hardware.ping_pong(bank).is_none();
    if value_ports::is_only_wired(scope, bank) {
        return None;
    }
    let bank = &scope.hardware.memory.banks[bank];
    (bank.kind == BankKind::Register && has_one_copy).then(|| bank.row_of(&bank.image, 0))
}

impl Commands {
    pub fn add(&mut self, key: Key, driver: Driver) {
        self.drivers.entry(key).or_default().push(driver);
    }

    pub fn stall_while(&mut self, condition: Expr, link: Link) {
        if self.stall_conditions.insert(condition.clone()) {
            self.stalls.push((condition, link));
        }
    }

    pub fn wait_while(&mut self, region: RegionId, condition: Expr, link: Link) {
        self.waits.entry(region).or_default().push((condition, link));
    }

    pub fn waits(&self, region: RegionId) -> &[(Expr, Link)] {
        self.waits.get(&region).map_or(&[], Vec::as_slice)
    }

    /// Each adapter that the module flushes or closes, with those commands.
    pub fn flushes(&self) -> impl Iterator<Item = (Thing, &[Driver])> {
        let all = self.drivers.iter().filter(|((_, line), _)| *line == Line::Flush);
        all.map(|(&(thing, _), drivers)| (thing, &drivers[..]))
    }

    pub fn stalls(&self) -> &[(Expr, Link)] {
        &self.stalls
    }

    /// Each callee, with its calls.
    pub fn calls(&self) -> impl Iterator<Item = (Thing, &[Driver])> {
        let all = self.drivers.iter().map(|(&(thing, _), drivers)| (thing, &drivers[..]));
        all.filter(|(thing, _)| matches!(thing, Thing::Callee(_)))
    }

    pub fn write(mut self, scope: Scope, builder: &mut Builder) {
        // A command that nothing gives must still be driven.
        for (thing, line) in scope.owned().into_iter().flat_map(|thing| scope.lines_of(thing)) {
            if line.is_command() {
                self.drivers.entry((thing, line)).or_default();
            }
        }
        let mut previous = None;
        for ((thing, line), drivers) in self.drivers {
            if previous != Some(thing) {
                let heading = format!("Commands to {}.", scope.stem(thing));
                builder.body.heading(heading, Some(scope.thing_link(thing)));
                previous = Some(thing);
            }
            write_command(scope, thing, scope.nets(thing, line), drivers, builder);
        }
    }
}

fn write_command(
    scope: Scope,
    thing: Thing,
    mut nets: Vec<Net>,
    mut drivers: Vec<Driver>,
    builder: &mut Builder,
) {
    if drivers.is_empty() {
        for net in nets {
            builder.body.assign(net.name, Expr::number(0, net.bits), scope.thing_link(thing));
        }
        return;
    }
    // Only a register can be given two commands in one cycle, and then the later store counts.
    let is_register = scope.bank_kind(thing) == Some(BankKind::Register);
    if is_register {
        drivers.reverse();
    }

    let strobe = nets.remove(0);
    let strobes = drivers.iter().map(|driver| (driver.when.clone(), driver.link)).collect();
    builder.body.push(Item::Any(strobe.name, strobes));

    for (index, net) in nets.into_iter().enumerate() {
        let arms = drivers.iter().map(|driver| Arm {
            when: driver.when.clone(),
            value: driver.values[index].clone(),
            link: driver.link,
        });
        if is_register {
            builder.priority_mux(net, arms.collect());
        } else {
            builder.mux(net, join_equal_arms(arms));
        }
    }
}

fn join_equal_arms(arms: impl Iterator<Item = Arm>) -> Vec<Arm> {
    let mut places: FxHashMap<Expr, usize> = FxHashMap::default();
    let mut groups: Vec<(Arm, Vec<Expr>)> = Vec::new();
    for arm in arms {
        let place = *places.entry(arm.value.clone()).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, others)) => others.push(arm.when),
            None => groups.push((arm, Vec::new())),
        }
    }
    let joined = |(first, others): (Arm, Vec<Expr>)| match others.is_empty() {
        true => first,
        false => Arm { when: Expr::any([first.when].into_iter().chain(others)), ..first },
    };
    groups.into_iter().map(joined).collect()
}
