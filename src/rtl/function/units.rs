//! Multipliers, dividers and floating-point units: beside their one operation, or shared behind
//! multiplexers.

use cranelift_entity::SecondaryMap;

use super::Wires;
use super::builder::Builder;
use super::scope::Scope;
use crate::datapath::graph::{Op, OpId};
use crate::datapath::hardware::{needed, unit_of};
use crate::datapath::operand::Operand;
use crate::device::{Cost, Unit};
use crate::rtl::library;
use crate::rtl::netlist::{Arm, Expr, Item, Net};
use crate::rtl::verilog::Link;
use crate::schedule::plan::{BoundUnit, UnitId};

pub struct Units<'a> {
    scope: Scope<'a>,
    shared: SecondaryMap<UnitId, Option<SharedUnit>>,
}

/// The signals of a unit that several operations use.
#[derive(Clone)]
struct SharedUnit {
    name: String,
    operands: Vec<Net>,
    result: Net,
}

struct Instance<'a> {
    unit: Unit,
    cost: &'a Cost,
    name: String,
    operands: Vec<Expr>,
    /// Whether the operands are there.
    start: Expr,
    result: &'a Net,
    link: Link,
}

impl<'a> Units<'a> {
    pub fn declare(scope: Scope<'a>, builder: &mut Builder) -> Self {
        let mut shared = SecondaryMap::new();
        let start = builder.declarations.mark();
        // Under an `allocation` pragma, even a unit's only operation may be narrower than it.
        let has_ports_of_its_own = |bound: &BoundUnit| match bound.unit {
            _ if bound.ops.len() > 1 => true,
            Unit::Multiplier { .. } => unit_of(scope.op(bound.ops[0]), false) != Some(bound.unit),
            _ => false,
        };
        for (id, bound) in scope.schedule.units.iter().filter(|(_, it)| has_ports_of_its_own(it)) {
            shared[id] = Some(SharedUnit::declare(scope, bound, builder));
        }
        let heading = "Units on which several operations take turns.";
        builder.declarations.heading_since(start, heading, None);
        Self { scope, shared }
    }

    /// Gives an operation its result: that of the unit which it shares, or of one of its own.
    pub fn connect(&self, op: OpId, wires: &Wires, builder: &mut Builder) {
        let slot = self.scope.slot(op);
        let result = wires.values.net(op);
        let link = self.scope.op_link(op);
        let Some(unit) = slot.hardware else { return };
        if let Some(shared) = slot.unit.and_then(|id| self.shared[id].as_ref()) {
            return wires.values.define(op, shared.result.slice(0, result.bits), builder);
        }
        let cost = slot.unit.map_or(&slot.cost, |id| &self.scope.schedule.units[id].cost);

        let operands = operands_for(self.scope.op(op), unit).into_iter();
        let operands: Vec<_> = operands.map(|operand| wires.values.read(operand, op)).collect();
        builder.count_unit(link.origin, unit, *cost, operands.clone());
        if library::unit(unit, &slot.cost).is_none() {
            return wires.values.define(op, product(unit, operands), builder);
        }
        builder.body.wire(result.clone(), link);
        let name = builder.names.unique(&format!("{}_unit", result.name));
        let start = wires.stages.of(op).valid.clone();
        let instance = Instance { unit, cost: &slot.cost, name, operands, start, result, link };
        builder.body.push(instance.into_item(self.scope));
    }

    pub fn write_shared(&self, wires: &Wires, builder: &mut Builder) {
        for (id, bound) in &self.scope.schedule.units {
            if let Some(shared) = &self.shared[id] {
                shared.write(self.scope, bound, wires, builder);
            }
        }
    }
}

impl SharedUnit {
    fn declare(scope: Scope, bound: &BoundUnit, builder: &mut Builder) -> Self {
        let first = scope.op(bound.ops[0]);
        let (kind, result_bits) = match bound.unit {
            Unit::Multiplier { result, .. } => ("multiplier", result),
            Unit::Divider { .. } => ("divider", first.width),
            _ => ("float_unit", first.width),
        };
        let name = builder.names.family(kind, &["", "_a", "_b", "_y"]);
        let mut operands = Vec::new();
        for (operand, port) in operands_for(first, bound.unit).into_iter().zip(["a", "b"]) {
            operands.push(Net::new(format!("{name}_{port}"), operand.width));
        }
        let result = Net::new(format!("{name}_y"), result_bits);
        for net in operands.iter().chain([&result]) {
            builder.declarations.wire(net.clone(), link_of(scope, bound));
        }
        Self { name, operands, result }
    }

    fn write(&self, scope: Scope, bound: &BoundUnit, wires: &Wires, builder: &mut Builder) {
        let mut ops = bound.ops.clone();
        ops.sort();
        let heading = format!("The {} operations that take turns on {}.", ops.len(), self.name);
        builder.body.heading(heading, None);

        let has_its_turn = |op: OpId| wires.stages.of(op).valid.clone();
        for (index, net) in self.operands.iter().enumerate() {
            let arm = |&op: &OpId| Arm {
                when: has_its_turn(op),
                value: wires.values.read(operands_for(scope.op(op), bound.unit)[index], op),
                link: scope.op_link(op),
            };
            builder.mux(net.clone(), ops.iter().map(arm).collect());
        }
        let operands: Vec<_> = self.operands.iter().map(Net::whole).collect();
        builder.count_unit(scope.op(ops[0]).origin, bound.unit, bound.cost, operands.clone());
        let instance = Instance {
            unit: bound.unit,
            cost: &bound.cost,
            name: self.name.clone(),
            operands,
            start: Expr::any(ops.into_iter().map(has_its_turn)),
            result: &self.result,
            link: link_of(scope, bound),
        };
        builder.body.push(instance.into_item(scope));
    }
}

/// A shared unit is its module's, which may be that of a pipelined call.
fn link_of(scope: Scope, bound: &BoundUnit) -> Link {
    let first = bound.ops[0];
    if scope.op(first).origin.call.is_some() { scope.op_link(first) } else { scope.own_link() }
}

impl Instance<'_> {
    fn into_item(self, scope: Scope) -> Item {
        let Self { unit, result, link, .. } = self;
        let Some(block) = library::unit(unit, self.cost) else {
            return Item::Assign(result.name.clone(), product(unit, self.operands), link);
        };
        let mut connections = vec![("clk", Expr::name("ap_clk")), ("ce", scope.runs())];
        connections.extend(["a", "b"].into_iter().zip(self.operands));
        if let Unit::Divider { dividend, divisor, iterative, .. } = unit {
            if iterative {
                connections.push(("start", self.start));
            }
            connections.push(("quotient", result.slice(0, dividend)));
            connections.push(("remainder", result.slice(dividend, divisor)));
        } else {
            connections.push(("y", result.whole()));
        }
        Item::block(block, self.name, connections, link)
    }
}

/// An operation's operands, as wide as the unit's inputs. A shared multiplier may be the wider.
fn operands_for(op: &Op, unit: Unit) -> Vec<Operand> {
    let Unit::Multiplier { a, b, .. } = unit else { return op.operands.clone() };
    let Some(Unit::Multiplier { a: own_a, b: own_b, signed, .. }) = unit_of(op, false) else {
        return op.operands.clone();
    };
    let widened = |factor: Operand, bits: u32| {
        if signed { factor.resize_signed(bits) } else { factor.resize(bits) }
    };
    vec![widened(needed(op, 0).resize(own_a), a), widened(needed(op, 1).resize(own_b), b)]
}

/// A multiplier without registers needs no block of the library.
fn product(unit: Unit, factors: Vec<Expr>) -> Expr {
    let is_signed = matches!(unit, Unit::Multiplier { signed: true, .. });
    Expr::Chain("*", factors.into_iter().map(|factor| factor.signed_if(is_signed)).collect())
}
