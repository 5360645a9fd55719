//! The estimated area of a design, piece by piece.
//!
//! The library's blocks take what `device` says, less what `rams` and `products` find unneeded. All
//! other logic goes through a small synthesis, since the sum of its operators would count bits that
//! are constant or unused, and gates that share a LUT:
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
mod rams;
#[cfg(test)]
mod tests;

use drivers::{FlatDesign, Modules};
use elaborate::Elaborator;
use gates::{Circuit, Gate};
pub(super) use rams::RamUse;
use rustc_hash::FxHashSet;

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
    /// The RAMs that are smaller for bits that never change, or that nothing reads.
    pub narrowed: Vec<BufferId>,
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
    pub rams: Vec<RamUse>,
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
    let mut design = FlatDesign::new(modules, top);
    let mut data_pins = FxHashSet::default();
    for ram in &blocks.rams {
        let nets = ram.written.iter().chain(&ram.read);
        data_pins.extend(nets.map(|net| (ram.function, net.name.as_str())));
    }
    design.release_pins(&data_pins);

    let mut elaborator = Elaborator::new(&design, device);
    let mut items = blocks.counted;
    for UnitUse { function, origin, unit, cost, operands } in blocks.units {
        let operands: Vec<_> = operands.iter().map(|it| elaborator.word(function, it)).collect();
        let area = products::area(device, unit, &cost, &operands);
        items.push(AreaItem { function, origin, buffer: None, area });
    }
    let columns: Vec<_> = blocks.rams.iter().map(|ram| ram.connect(&mut elaborator)).collect();

    let circuit = elaborator.finish();
    let fanouts = circuit.fanouts();
    let mut narrowed = Vec::new();
    for (ram, columns) in blocks.rams.iter().zip(columns) {
        let RamUse { function, origin, buffer, .. } = *ram;
        let area = ram.area(&columns, &fanouts, device);
        items.push(AreaItem { function, origin, buffer: Some(buffer), area });
        if ram.is_narrowed(area, device) {
            narrowed.push(buffer);
        }
    }
    items.extend(of_gates(&design, &circuit, &fanouts, device));
    AreaReport { total: items.iter().map(|item| item.area).sum(), items, narrowed }
}

/// The LUTs and flip-flops of each net's driver.
fn of_gates(
    design: &FlatDesign,
    circuit: &Circuit,
    fanouts: &[u32],
    device: &Device,
) -> Vec<AreaItem> {
    let is_lut = cover::luts(circuit, fanouts, device.lut_inputs() as usize);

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
