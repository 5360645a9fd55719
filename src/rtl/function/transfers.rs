//! The registers that are filled on the way: parameters at the start, phis on the way into their
//! region or the next iteration, and results at a return.

use super::Wires;
use super::builder::Builder;
use super::holding::inputs_of;
use super::ports::Handshake;
use super::scope::Scope;
use crate::datapath::graph::{OpId, OpKind};
use crate::rtl::netlist::{Expr, Item, Net, Statement};
use crate::transform::ir::channels::Calling;

/// A value that an operation moves into a register.
struct Transfer<'a> {
    to: &'a Net,
    value: Expr,
}

pub fn write(scope: Scope, wires: &Wires, handshake: &Handshake, builder: &mut Builder) {
    let mut results = Vec::new();
    for port in &handshake.results {
        results.push(Net::new(builder.names.unique("returned"), port.bits));
    }

    let mut statements = Vec::from_iter(take_arguments(scope, wires, handshake));
    for op in scope.all_ops() {
        let link = scope.op_link(op);
        let mut sets = Vec::new();
        for Transfer { to, value } in transfers(scope, wires, op, &results) {
            sets.push(Statement::Set(to.whole(), value, link));
        }
        if !sets.is_empty() {
            statements.push(Statement::when(wires.fires(op), sets));
        }
    }
    if !statements.is_empty() {
        let heading = "Values that pass from one region, iteration or function to the next.";
        builder.body.heading(heading, None);
        builder.body.push(Item::Clocked(statements));
    }

    let link = scope.own_link();
    for (register, port) in results.iter().zip(&handshake.results) {
        builder.body.assign(&port.name, register.whole(), link);
        builder.declarations.register(register.clone(), link);
    }
}

fn take_arguments(scope: Scope, wires: &Wires, handshake: &Handshake) -> Option<Statement> {
    let mut sets = Vec::new();
    for (&param, port) in scope.datapath.params.iter().zip(&handshake.arguments) {
        let register = wires.values.net(param).whole();
        sets.push(Statement::Set(register, port.whole(), scope.op_link(param)));
    }
    // A design that runs freely starts its processes only once, so they follow its inputs.
    let starter = scope.hardware.memory.network.starter(scope.id);
    let follows =
        scope.calling() == Calling::Endless && starter == Some(scope.hardware.program.top);
    let when = if follows { Expr::HIGH } else { handshake.start.clone() };
    (!sets.is_empty()).then(|| Statement::when(when, sets))
}

/// Without those that leave a register as it is, or fill one that the hardware does not have.
fn transfers<'a>(
    scope: Scope,
    wires: &'a Wires,
    op: OpId,
    results: &'a [Net],
) -> Vec<Transfer<'a>> {
    let registers: Vec<Option<&Net>> = match &scope.op(op).kind {
        OpKind::Exit { fills, .. } => {
            fills.iter().map(|&phi| wires.values.net_if_any(phi)).collect()
        }
        OpKind::Carry(phi) => vec![wires.values.net_if_any(*phi)],
        OpKind::Return => results.iter().map(Some).collect(),
        _ if scope.ends_a_call(op) => results.iter().map(Some).collect(),
        _ => return Vec::new(),
    };
    let mut transfers = Vec::new();
    for (register, operand) in registers.into_iter().zip(inputs_of(scope.datapath, op)) {
        let Some(to) = register else { continue };
        let value = wires.values.read(operand, op);
        if value != to.whole() {
            transfers.push(Transfer { to, value });
        }
    }
    transfers
}
