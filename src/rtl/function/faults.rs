//! `ap_fault`: the top module's report of what it cannot compute rightly. Each bit stays set until
//! the next call.
//!
//! | Bit | Set when | The call |
//! |---|---|---|
//! | 0 | Two arguments overlapped | Runs to its end |
//! | 1 | An address was no multiple of 128 | Ends before it touches anything |
//! | 2 | AXI answered with an error | Runs to its end |
//! | 3 | A variable-length array passed its cap | Ends there |

use super::builder::Builder;
use super::scope::Scope;
use super::{FAULT_PORT, ports};
use crate::datapath::graph::{AdapterKind, Shape};
use crate::device::AxiBlock;
use crate::memory::plan::{InputId, InputKind, MemoryPlan};
use crate::rtl::guards::Guard;
use crate::rtl::library::{Block, axi};
use crate::rtl::netlist::{Expr, Item, Net, Statement};
use crate::rtl::shared::{Line, Thing};
use crate::transform::ir::declarations::BASE_ALIGNMENT;

pub const BITS: u32 = 4;
const MISALIGNED: &str = "ap_misaligned";

/// Every fault needs DDR.
pub fn has_port(memory: &MemoryPlan) -> bool {
    !memory.bundles.is_empty()
}

pub fn declare(scope: Scope, builder: &mut Builder) {
    if !addresses(scope).is_empty() {
        builder.declarations.wire(Net::new(MISALIGNED, 1), scope.own_link());
    }
}

/// Whether the top must not start.
pub fn is_misaligned(scope: Scope) -> Expr {
    if addresses(scope).is_empty() { Expr::LOW } else { Expr::name(MISALIGNED) }
}

pub fn write(scope: Scope, builder: &mut Builder) {
    if !has_port(scope.hardware.memory) {
        return;
    }
    let link = scope.own_link();
    let heading = "Faults. From bit 0: arguments overlap, an address is misaligned, AXI errs, an \
                   array passes its cap.";
    builder.body.heading(heading, Some(link));
    check_alignment(scope, builder);

    let guards = (0..).zip(&scope.outside.shared.guards.all);
    let alarms = guards.map(|(index, guard)| add_guard(scope, index, guard, builder)).collect();
    let overlaps = named_any(scope, "ap_overlaps", alarms, builder);
    let bus_error = named_any(scope, "ap_bus_error", bus_errors(scope), builder);
    let has_cap = scope.outside.shared.uses(Thing::Cap, Line::Start);
    let past_cap = if has_cap { scope.net(Thing::Cap, Line::Start).whole() } else { Expr::LOW };

    let faults = Net::new("ap_faults", BITS);
    let at_start = Expr::join(vec![Expr::LOW, is_misaligned(scope), Expr::number(0, 2)]);
    let new_faults = Expr::join(vec![overlaps, Expr::LOW, bus_error, past_cap]);
    let set = |value| vec![Statement::Set(faults.whole(), value, link)];
    builder.body.register(faults.clone(), link);
    builder.body.push(Item::Clocked(vec![Statement::When(vec![
        (Expr::name("ap_rst_n").not(), set(Expr::number(0, BITS))),
        (ports::is_called(), set(at_start)),
        (Expr::HIGH, set(Expr::Chain("|", vec![faults.whole(), new_faults]))),
    ])]));
    builder.body.assign(FAULT_PORT, faults.whole(), link);
}

fn addresses(scope: Scope) -> Vec<InputId> {
    let inputs = &scope.hardware.memory.inputs;
    let is_address =
        |&id: &InputId| matches!(inputs[id].kind, InputKind::Address(_) | InputKind::Workspace);
    inputs.keys().filter(is_address).collect()
}

fn low_bits(scope: Scope, input: InputId, bits: u32) -> Expr {
    scope.net(Thing::Input(input), Line::Value(0)).slice(0, bits)
}

/// A wire that is high if any of the terms is; or a constant, if there are none.
fn named_any(scope: Scope, name: &str, terms: Vec<Expr>, builder: &mut Builder) -> Expr {
    if terms.is_empty() {
        return Expr::LOW;
    }
    let link = scope.own_link();
    builder.body.wire(Net::new(name, 1), link);
    builder.body.push(Item::Any(name.into(), terms.into_iter().map(|term| (term, link)).collect()));
    Expr::name(name)
}

fn check_alignment(scope: Scope, builder: &mut Builder) {
    let link = scope.own_link();
    let mut terms = Vec::new();
    for address in addresses(scope) {
        let offset = low_bits(scope, address, BASE_ALIGNMENT.ilog2());
        terms.push((Expr::Unary("|", offset.into()), link));
    }
    if !terms.is_empty() {
        builder.body.push(Item::Any(MISALIGNED.into(), terms));
    }
}

/// The upper bit of an AXI response is set for SLVERR and DECERR.
fn bus_errors(scope: Scope) -> Vec<Expr> {
    let mut terms = Vec::new();
    for (id, adapter) in scope.hardware.adapters {
        let prefix = &scope.outside.interface.bundles[adapter.bundle];
        let side = if matches!(adapter.kind, AdapterKind::Write(_)) { "B" } else { "R" };
        let is_error = Net::new(format!("{prefix}_{side}RESP"), 2).slice(1, 1);
        let term = Expr::Name(format!("{prefix}_{side}VALID")).and(is_error);
        let is_used = scope.outside.shared.owners.contains_key(&Thing::Adapter(id));
        if is_used && !terms.contains(&term) {
            terms.push(term);
        }
    }
    terms
}

/// Gives the wire by which the guard tells of an overlap.
fn add_guard(scope: Scope, index: u32, guard: &Guard, builder: &mut Builder) -> Expr {
    let link = scope.own_link();
    let device = scope.hardware.device;
    let bits = device.ddr.map_or(0, |ddr| ddr.address_bits);
    let accesses = scope.net(Thing::Adapter(guard.adapter), Line::Guarded(index));
    let overlaps = Net::new(format!("{}_overlaps", accesses.name), 1);
    let bases = |inputs: &[InputId]| {
        Expr::join(inputs.iter().map(|&input| low_bits(scope, input, bits)).collect())
    };
    let watches = match scope.hardware.adapters[guard.adapter].kind.shape() {
        Some(Shape::Rows { .. }) => each_row(scope, guard, &accesses, builder),
        _ => accesses.whole(),
    };
    let connections = [
        ("clk", Expr::name("ap_clk")),
        ("accesses", watches),
        ("last_byte", last_byte(scope, guard, builder)),
        ("own", bases(&guard.own)),
        ("others", bases(&guard.others)),
        ("overlaps", overlaps.whole()),
    ];
    let own = guard.own.len() as u32;
    let others = guard.others.len() as u32;
    let block = Block::new("gatelens_overlap")
        .with("ADDRESS_BITS", bits)
        .with("OWN", own)
        .with("OTHERS", others);
    builder.body.wire(overlaps.clone(), link);
    builder.body.push(Item::block(block, format!("{}_guard", accesses.name), connections, link));
    builder.count(link.origin, device.axi_block(AxiBlock::Overlap { own, others }).area);
    overlaps.whole()
}

/// High when a row begins to be asked for, if the command that opened the adapter was the guard's.
fn each_row(scope: Scope, guard: &Guard, accesses: &Net, builder: &mut Builder) -> Expr {
    let link = scope.own_link();
    let adapter = Thing::Adapter(guard.adapter);
    let is_open = Net::new(format!("{}_is_open", accesses.name), 1);
    let remember = Statement::Set(is_open.whole(), accesses.whole(), link);
    let opens = scope.net(adapter, Line::Start).whole();
    builder.body.register(is_open.clone(), link);
    builder.body.push(Item::Clocked(vec![Statement::when(opens, vec![remember])]));
    Expr::Name(axi::wire(scope.stem(adapter), axi::ROW_BEGINS)).and(is_open.whole())
}

/// A bus word never straddles the start of an array, so any of its bytes will do. A burst reaches
/// further.
fn last_byte(scope: Scope, guard: &Guard, builder: &mut Builder) -> Expr {
    let adapter = Thing::Adapter(guard.adapter);
    let command = scope.nets(adapter, Line::Start);
    let address = &command[1];
    if scope.hardware.spills(guard.adapter) {
        let spill = &command[4];
        let next_word = Expr::number(spill.bits.into(), address.bits);
        let next_word = Expr::Chain("+", vec![address.whole(), next_word]);
        let spills = Expr::Unary("|", spill.whole().into());
        return Expr::Choice([spills, next_word, address.whole()].into());
    }
    let AdapterKind::BurstRead(stream) = scope.hardware.adapters[guard.adapter].kind else {
        return address.whole();
    };
    let number = |value: u32| Expr::number(value.into(), address.bits);
    let count = &command[2];
    let count = match address.bits.checked_sub(count.bits) {
        Some(padding @ 1..) => Expr::join(vec![count.whole(), Expr::number(0, padding)]),
        _ => count.slice(0, address.bits),
    };
    let size = match stream.shape {
        Shape::Line => {
            builder.count_burst_size(count.clone(), stream.bytes, address.bits);
            Expr::Chain("*", vec![count, number(stream.bytes)])
        }
        Shape::OpenEnded => count,
        Shape::Rows { .. } => {
            let last = Expr::Name(axi::wire(scope.stem(adapter), axi::ROW_LAST_BYTE));
            return Expr::Chain("-", vec![last, number(guard.unused_bytes)]);
        }
    };
    let end = Expr::Chain("+", vec![address.whole(), size]);
    Expr::Chain("-", vec![end, number(guard.unused_bytes + 1)])
}
