//! A module while it is being built: its names, its items, and the area of its blocks.

use cranelift_entity::SecondaryMap;

use super::FunctionNetlist;
use super::scope::Scope;
use crate::bits::Bits;
use crate::datapath::graph::OpId;
use crate::device::{Area, Cost, Unit};
use crate::origin::{Origin, Purpose};
use crate::rtl::area::{AreaItem, Blocks, RamUse, UnitUse};
use crate::rtl::names::Names;
use crate::rtl::netlist::{Arm, Direction, Expr, Item, Module, Net};
use crate::rtl::verilog::Link;
use crate::transform::ir::declarations::BufferId;

pub struct Builder<'a> {
    scope: Scope<'a>,
    pub names: Names<'a>,
    pub ports: Vec<(Direction, Net, Link)>,
    /// Everything is declared here, or in the body before its first use.
    pub declarations: Items,
    pub body: Items,
    blocks: Blocks,
}

#[derive(Default)]
pub struct Items(Vec<Item>);

/// A place in a list of items.
pub struct Mark(usize);

impl<'a> Builder<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        Self {
            scope,
            names: scope.outside.names.inner(),
            ports: Vec::new(),
            declarations: Items::default(),
            body: Items::default(),
            blocks: Blocks::default(),
        }
    }

    pub fn finish(self, heading: String, signals: SecondaryMap<OpId, String>) -> FunctionNetlist {
        let mut items = self.declarations.0;
        items.extend(self.body.0);
        let mut heading = vec![heading];
        if self.ports.iter().any(|(_, port, _)| port.name == "interrupt") {
            heading.push(
                "Vitis calls a port `interrupt`, which Verilator takes for a word of C++.".into(),
            );
            heading.push("verilator lint_off SYMRSVDWORD".into());
        }
        let module = Module {
            name: self.scope.outside.modules[self.scope.id].clone(),
            heading,
            link: self.scope.own_link(),
            ports: self.ports,
            items,
        };
        FunctionNetlist { module, signals, blocks: self.blocks }
    }

    /// For a block of the library. `area` finds that of all other logic in the netlist.
    pub fn count(&mut self, origin: Origin, area: Area) {
        if area != Area::default() {
            self.blocks.counted.push(AreaItem {
                function: self.scope.id,
                origin,
                buffer: None,
                area,
            });
        }
    }

    pub fn count_unit(&mut self, origin: Origin, unit: Unit, cost: Cost, operands: Vec<Expr>) {
        self.blocks.units.push(UnitUse { function: self.scope.id, origin, unit, cost, operands });
    }

    /// For the bytes of a burst, as an address: a multiplier, unless `bytes` is a power of two.
    pub fn count_burst_size(&mut self, count: Expr, bytes: u32, address_bits: u32) {
        let unit = Unit::Multiplier { a: 32, b: 32, result: address_bits, signed: false };
        let origin = self.scope.own_link().origin.serving(Purpose::Storage);
        self.count_unit(origin, unit, Cost::default(), vec![count, Expr::number(bytes.into(), 32)]);
    }

    pub fn count_ram(&mut self, ram: RamUse) {
        self.blocks.rams.push(ram);
    }

    pub fn count_bank(&mut self, origin: Origin, buffer: BufferId, area: Area) {
        self.blocks.counted.push(AreaItem {
            function: self.scope.id,
            origin,
            buffer: Some(buffer),
            area,
        });
    }

    /// At most one arm's condition holds at a time.
    pub fn mux(&mut self, net: Net, arms: Vec<Arm>) {
        self.body.push(Item::Mux { net, arms, may_overlap: false });
    }

    /// The first arm whose condition holds is chosen.
    pub fn priority_mux(&mut self, net: Net, arms: Vec<Arm>) {
        self.body.push(Item::Mux { net, arms, may_overlap: true });
    }
}

impl Items {
    pub fn push(&mut self, item: Item) {
        self.0.push(item);
    }

    pub fn heading(&mut self, text: impl Into<String>, link: Option<Link>) {
        self.push(Item::Heading(text.into(), link));
    }

    /// A wire that something further on drives.
    pub fn wire(&mut self, net: Net, link: Link) {
        self.push(Item::Wire(net, None, link));
    }

    /// A register that starts at zero.
    pub fn register(&mut self, net: Net, link: Link) {
        self.push(Item::Register(net, Bits::ZERO, link));
    }

    pub fn assign(&mut self, name: impl Into<String>, value: Expr, link: Link) {
        self.push(Item::Assign(name.into(), value, link));
    }

    pub fn mark(&self) -> Mark {
        Mark(self.0.len())
    }

    /// Puts a heading over the items since `mark`, if there are any.
    pub fn heading_since(&mut self, mark: Mark, text: impl Into<String>, link: Option<Link>) {
        if self.0.len() > mark.0 {
            self.0.insert(mark.0, Item::Heading(text.into(), link));
        }
    }
}
