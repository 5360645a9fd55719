//! The estimated area of a design, piece by piece.
//!
//! RAMs and the library's blocks take what `device` says, and multipliers what `products` leaves of
//! that. All other logic goes through
//! a small synthesis, since the sum of its operators would count bits that are constant or unused,
//! and gates that share a LUT:
//!
//! 1. `drivers` flattens the modules into one table of nets.
//! 2. `elaborate` turns those into `gates` of one bit, by way of `operators`.
//! 3. `cover` packs the gates that are needed into LUTs.

mod cover;
mod drivers;
mod elaborate;
mod gates;
mod operators;
mod products;
#[cfg(test)]
mod tests;

use drivers::{FlatDesign, Modules};
use elaborate::Elaborator;
use gates::{Circuit, Gate};

use super::netlist::Expr;
use super::verilog::Subject;
use crate::device::{Area, Cost, Device, Unit};
use crate::origin::Origin;
use crate::transform::ir::FunctionId;
use crate::transform::ir::declarations::BufferId;

#[derive(Default)]
pub struct AreaReport {
    pub total: Area,
    pub items: Vec<AreaItem>,
}

pub struct AreaItem {
    /// The module that holds it.
    pub function: FunctionId,
    pub origin: Origin,
    /// For a RAM or a register of a buffer.
    pub buffer: Option<BufferId>,
    pub area: Area,
}

/// What is not built from the netlist's own gates.
#[derive(Default)]
pub(super) struct Blocks {
    pub counted: Vec<AreaItem>,
    pub units: Vec<UnitUse>,
}

/// A multiplier, a divider or a floating-point unit, whose area may depend on its operands.
pub(super) struct UnitUse {
    pub function: FunctionId,
    pub origin: Origin,
    pub unit: Unit,
    pub cost: Cost,
    pub operands: Vec<Expr>,
}

pub(super) fn estimate(
    modules: &Modules,
    top: FunctionId,
    blocks: Blocks,
    device: &Device,
) -> AreaReport {
    let design = FlatDesign::new(modules, top);
    let mut elaborator = Elaborator::new(&design, device);
    let mut items = blocks.counted;
    for UnitUse { function, origin, unit, cost, operands } in blocks.units {
        let operands: Vec<_> = operands.iter().map(|it| elaborator.word(function, it)).collect();
        let area = products::area(device, unit, &cost, &operands);
        items.push(AreaItem { function, origin, buffer: None, area });
    }
    items.extend(of_gates(&design, &elaborator.finish(), device));
    AreaReport { total: items.iter().map(|item| item.area).sum(), items }
}

/// The LUTs and flip-flops of each net's driver.
fn of_gates(design: &FlatDesign, circuit: &Circuit, device: &Device) -> Vec<AreaItem> {
    let fanouts = circuit.fanouts();
    let is_lut = cover::luts(circuit, &fanouts, device.lut_inputs() as usize);

    let mut areas = vec![Area::default(); design.nets.len()];
    for (index, gate) in circuit.gates.iter().enumerate() {
        let area = &mut areas[circuit.owners[index] as usize];
        area.lut += u32::from(is_lut[index]);
        area.ff += u32::from(matches!(gate, Gate::FlipFlop(_)) && fanouts[index] > 0);
    }

    let mut items = Vec::new();
    for (net, area) in design.nets.values().zip(areas) {
        let mut add = |buffer, area| {
            if area != Area::default() {
                let origin = net.link.origin;
                items.push(AreaItem { function: net.function, origin, buffer, area });
            }
        };
        // A buffer's own area is its storage, without the logic that leads there.
        let buffer = if let Subject::Buffer(id) = net.link.subject { Some(id) } else { None };
        add(buffer, Area::flip_flops(area.ff));
        add(None, Area::luts(area.lut));
    }
    items
}
