//! The top module's AXI blocks: each master with its adapters, and the slave with the control
//! registers.

use super::builder::Builder;
use super::scope::Scope;
use crate::datapath::graph::{AdapterKind, Shape};
use crate::device::{Area, AxiBlock, Device};
use crate::memory::plan::BundleId;
use crate::origin::Purpose;
use crate::rtl::library::axi::{self, Wiring};
use crate::rtl::netlist::{Expr, Item, Net};
use crate::rtl::shared::{Line, Thing};
use crate::schedule::costs::axi_block_of;

pub fn instantiate(scope: Scope, builder: &mut Builder) {
    let Scope { hardware, outside, .. } = scope;
    let origin = scope.own_link().origin;
    if let Some(ddr) = &hardware.device.ddr {
        for (bundle, prefix) in &outside.interface.bundles {
            let adapters = adapters_on(scope, bundle);
            let heading = format!("The AXI4 master {prefix}, and its adapters.");
            let spilling = hardware
                .adapters
                .iter()
                .filter(|&(id, adapter)| adapter.bundle == bundle && hardware.spills(id));
            let spilling: Vec<_> = spilling.map(|(id, _)| scope.stem(Thing::Adapter(id))).collect();
            add_wiring(scope, heading, axi::bundle(ddr, prefix, &adapters, &spilling), builder);
            let spills = hardware.device.axi_block(AxiBlock::Spill).area * spilling.len() as u32;
            builder.count(origin.serving(Purpose::Storage), spills);
            builder
                .count(origin.serving(Purpose::Storage), master_area(hardware.device, &adapters));
        }
    }
    count_burst_sizes(scope, builder);
    if let (Some(control), Some(registers)) = (&outside.control, &outside.interface.control) {
        add_wiring(scope, "The control registers.".into(), control.wiring.clone(), builder);
        let inputs = registers.inputs.iter().map(|&(id, _)| hardware.memory.inputs[id].bits);
        let values = outside.interface.values.iter().filter(|port| port.is_in_slave);
        let bits = inputs.chain(values.map(|port| port.bits)).sum();
        builder.count(origin, hardware.device.axi_block(AxiBlock::Control { bits }).area);
    }
}

/// An adapter that is given a count multiplies it by the bytes of a take.
fn count_burst_sizes(scope: Scope, builder: &mut Builder) {
    let Some(ddr) = &scope.hardware.device.ddr else { return };
    for (id, adapter) in scope.hardware.adapters {
        let thing = Thing::Adapter(id);
        if let AdapterKind::BurstRead(stream) = adapter.kind
            && stream.shape != Shape::OpenEnded
            && scope.outside.shared.owners.contains_key(&thing)
        {
            let count = scope.nets(thing, Line::Start)[2].whole();
            builder.count_burst_size(count, stream.bytes, ddr.address_bits);
        }
    }
}

/// Those that some operation uses, each with its name.
fn adapters_on(scope: Scope, bundle: BundleId) -> Vec<(String, AdapterKind)> {
    let mut adapters = Vec::new();
    for (id, adapter) in scope.hardware.adapters {
        let thing = Thing::Adapter(id);
        if adapter.bundle == bundle && scope.outside.shared.owners.contains_key(&thing) {
            adapters.push((scope.stem(thing).to_owned(), adapter.kind));
        }
    }
    adapters
}

fn master_area(device: &Device, adapters: &[(String, AdapterKind)]) -> Area {
    let mut blocks: Vec<_> = adapters.iter().map(|&(_, kind)| axi_block_of(device, kind)).collect();
    let writers = blocks.iter().filter(|&&block| block == AxiBlock::Write).count() as u32;
    let readers = blocks.len() as u32 - writers;
    if readers > 0 {
        blocks.push(AxiBlock::Reads { adapters: readers });
    }
    if writers > 0 {
        blocks.push(AxiBlock::Writes { adapters: writers });
    }
    blocks.into_iter().map(|block| device.axi_block(block).area).sum()
}

fn add_wiring(scope: Scope, heading: String, wiring: Wiring, builder: &mut Builder) {
    let link = scope.own_link();
    builder.body.heading(heading, Some(link));
    for (name, bits) in wiring.wires {
        builder.body.wire(Net::new(name, bits), link);
    }
    for (name, bits) in wiring.ties {
        builder.body.assign(name, Expr::number(0, bits), link);
    }
    for instance in wiring.instances {
        let connections = instance.connections.into_iter().map(|(port, to)| (port, Expr::Name(to)));
        builder.body.push(Item::block(instance.block, instance.name, connections, link));
    }
}
