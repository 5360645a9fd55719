//! A bank that is built several times, so that one process can fill a copy while another reads the
//! one before.
//!
//! Each process sees an ordinary bank with all its ports: the earlier one has the *near* side, and
//! the later one the *far* side. The handover's two slots say which copy is behind each side.

use super::builder::Builder;
use super::scope::Scope;
use crate::device::Area;
use crate::memory::plan::{BankId, BankKind};
use crate::rtl::netlist::{Arm, Expr, Item, Net, Statement};
use crate::rtl::ram;
use crate::rtl::shared::{FAR_SIDE, Line, Thing, channel_lines};
use crate::transform::ir::channels::ChannelId;

pub struct PingPong<'a> {
    pub scope: Scope<'a>,
    pub bank: BankId,
    pub handover: ChannelId,
    pub copies: u32,
}

/// One process's use of a line of the bank.
struct Side {
    nets: Vec<Net>,
    /// The copy that is behind it.
    slot: Net,
}

impl PingPong<'_> {
    /// Gives the area of the copies, if they are RAMs.
    pub fn instantiate(&self, builder: &mut Builder) -> Area {
        let Scope { hardware, outside, .. } = self.scope;
        let bank = &hardware.memory.banks[self.bank];
        let is_register = bank.kind == BankKind::Register;
        let lines = match is_register {
            true => vec![Line::Write(0), Line::Value(0)],
            false => ram::lines_in_use(hardware, &outside.shared, self.bank),
        };
        let link = self.scope.thing_link(Thing::Bank(self.bank));

        // For each copy, the nets of each line.
        let mut own_nets: Vec<Vec<Vec<Net>>> = Vec::new();
        for copy in 0..self.copies {
            let nets: Vec<Vec<Net>> =
                lines.iter().map(|&line| self.connect(copy, line, builder)).collect();
            if let ([command, value], true) = (&nets[..], is_register) {
                let set = Statement::Set(value[0].whole(), command[1].whole(), link);
                builder
                    .body
                    .push(Item::Clocked(vec![Statement::when(command[0].whole(), vec![set])]));
            } else {
                self.add_ram(copy, nets.iter().flatten(), builder);
            }
            own_nets.push(nets);
        }
        for (index, &line) in lines.iter().enumerate().filter(|(_, line)| !line.is_command()) {
            for side in self.sides(line) {
                let arm = |(copy, nets): (u32, &Vec<Vec<Net>>)| Arm {
                    when: side.has(copy),
                    value: nets[index][0].whole(),
                    link,
                };
                builder.mux(side.nets[0].clone(), (0..).zip(&own_nets).map(arm).collect());
            }
        }
        let one = match is_register {
            true => Area::default(),
            false => {
                let shapes = ram::shapes(hardware, &outside.shared, self.bank);
                shapes.into_iter().map(|shape| hardware.device.ram(shape).area).sum()
            }
        };
        one * self.copies
    }

    /// Those that use this line.
    fn sides(&self, line: Line) -> Vec<Side> {
        let thing = Thing::Bank(self.bank);
        let both =
            [(line, channel_lines::WRITE_SLOT), (line.on_port(FAR_SIDE), channel_lines::READ_SLOT)];
        let used =
            both.into_iter().filter(|&(line, _)| self.scope.outside.shared.uses(thing, line));
        let side = |(line, slot)| Side {
            nets: self.scope.nets(thing, line),
            slot: self.scope.net(Thing::Channel(self.handover), slot),
        };
        used.map(side).collect()
    }

    /// Declares one copy's nets for a line. A command comes from whichever side has that copy.
    fn connect(&self, copy: u32, line: Line, builder: &mut Builder) -> Vec<Net> {
        let thing = Thing::Bank(self.bank);
        let link = self.scope.thing_link(thing);
        let stem = self.scope.stem(thing);
        let sides = self.sides(line);
        let gives = |side: &Side| side.nets[0].whole().and(side.has(copy));

        let mut nets = Vec::new();
        for (index, like) in self.scope.nets(thing, line).into_iter().enumerate() {
            let name = format!("{stem}_copy{copy}{}", &like.name[stem.len()..]);
            let net = Net::new(builder.names.unique(&name), like.bits);
            let is_register = self.scope.bank_kind(thing) == Some(BankKind::Register);
            if is_register && !line.is_command() {
                let bank = &self.scope.hardware.memory.banks[self.bank];
                builder.body.push(Item::Register(net.clone(), bank.row_of(&bank.image, 0), link));
            } else {
                builder.body.wire(net.clone(), link);
            }
            let arm =
                |side: &Side| Arm { when: gives(side), value: side.nets[index].whole(), link };
            match index {
                _ if !line.is_command() => {}
                _ if sides.is_empty() => {
                    builder.body.assign(&net.name, Expr::number(0, net.bits), link)
                }
                0 => builder.body.assign(&net.name, Expr::any(sides.iter().map(gives)), link),
                _ => builder.mux(net.clone(), sides.iter().map(arm).collect()),
            }
            nets.push(net);
        }
        nets
    }

    fn add_ram<'n>(&self, copy: u32, nets: impl Iterator<Item = &'n Net>, builder: &mut Builder) {
        let Scope { hardware, outside, .. } = self.scope;
        let ports = ram::ports(hardware, &outside.shared, self.bank).into_iter();
        let mut connections = vec![("ap_clk".to_owned(), Expr::name("ap_clk"))];
        connections.extend(ports.zip(nets).map(|((_, port), net)| (port.name, net.whole())));
        let name = builder
            .names
            .unique(&format!("{}_copy{copy}_unit", self.scope.stem(Thing::Bank(self.bank))));
        builder.body.push(Item::Instance {
            module: outside.rams[self.bank].clone(),
            parameters: Vec::new(),
            name,
            connections,
            link: self.scope.thing_link(Thing::Bank(self.bank)),
        });
    }
}

impl Side {
    fn has(&self, copy: u32) -> Expr {
        Expr::Chain("==", vec![self.slot.whole(), Expr::number(copy.into(), self.slot.bits)])
    }
}
