//! The operations on which a call's figures depend: its cycles, counts, warnings, printed text and
//! returned value.
//!
//! A filter's arithmetic decides none of those, so a call whose arrays nobody will look at need not
//! do it. This is a backward slice (Weiser, "Program Slicing", 1981): mark what the figures read,
//! then what that reads, through registers, RAMs and DDR.

use cranelift_entity::SecondaryMap;

use crate::datapath::graph::{OpId, OpKind};
use crate::datapath::operand::{Operand, Source};
use crate::design::Design;
use crate::memory::plan::BankId;
use crate::transform::ir::FunctionId;

/// A `Store` or a `Put` that is not marked still happens, but what it writes is never read.
pub type Needed = SecondaryMap<FunctionId, SecondaryMap<OpId, bool>>;

type Site = (FunctionId, OpId);

/// What gives a value to a register or to memory.
#[derive(Default)]
struct Writers {
    of_phi: SecondaryMap<FunctionId, SecondaryMap<OpId, Vec<OpId>>>,
    of_bank: SecondaryMap<BankId, Vec<Site>>,
    of_ddr: Vec<Site>,
}

pub fn for_figures(design: &Design) -> Needed {
    let (mut pending, mut writers) = roots(design);
    let mut needed = Needed::new();
    while let Some((function, id)) = pending.pop() {
        if std::mem::replace(&mut needed[function][id], true) {
            continue;
        }
        let op = &design.datapath(function).ops[id];
        pending.extend(op.operands.iter().filter_map(maker).map(|it| (function, it)));
        match op.kind {
            OpKind::Phi => {
                pending.extend(writers.of_phi[function][id].iter().map(|&it| (function, it)));
            }
            OpKind::Load(bank) => pending.append(&mut writers.of_bank[bank]),
            OpKind::Take(_) | OpKind::Receive(_) => pending.append(&mut writers.of_ddr),
            _ => {}
        }
    }
    needed
}

/// What the figures read themselves.
fn roots(design: &Design) -> (Vec<Site>, Writers) {
    let mut roots = Vec::new();
    let mut writers = Writers::default();
    for (function, module) in &design.modules {
        for &id in module.datapath.regions.values().flat_map(|region| &region.ops) {
            let op = &module.datapath.ops[id];
            let mut read: Vec<&Operand> = op.guard.iter().collect();
            match &op.kind {
                OpKind::Pure(_) | OpKind::Join | OpKind::Divide { .. } | OpKind::Phi => {}
                OpKind::Load(_) | OpKind::Take(_) | OpKind::Receive(_) => {}
                &OpKind::Carry(phi) => writers.of_phi[function][phi].push(id),
                OpKind::Exit { fills, .. } => {
                    for (&phi, operand) in fills.iter().zip(&op.operands) {
                        writers.of_phi[function][phi].extend(maker(operand));
                    }
                }
                &OpKind::Store(bank) => writers.of_bank[bank].push((function, id)),
                OpKind::Put(_) => {
                    // Its address and its strobes decide the bursts.
                    read.push(&op.operands[0]);
                    read.extend(&op.operands[2..]);
                    writers.of_ddr.push((function, id));
                }
                _ => roots.push((function, id)),
            }
            roots.extend(read.into_iter().filter_map(maker).map(|it| (function, it)));
        }
    }
    (roots, writers)
}

fn maker(operand: &Operand) -> Option<OpId> {
    match operand.source {
        Source::Op(op) => Some(op),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::sim::inputs::stimulus;
    use crate::sim::simulate;
    use crate::sim::trace::Stimulus;
    use crate::testing::Kernel;
    use crate::transform::ir::operator::Operator;

    /// Whether the kernel's one product is needed. Its figures must be those of a whole run.
    fn needs_product(source: &str) -> bool {
        let design = Kernel::c(source).design();
        let [whole, brief] = [false, true].map(|is_for_figures| {
            let stimulus = Stimulus { is_for_figures, ..stimulus(&design).unwrap() };
            simulate(&design, &stimulus, &AtomicBool::new(false), &|_| ()).figures()
        });
        assert_eq!(whole, brief);
        let top = design.program.top;
        let mut ops = design.datapath(top).ops.iter();
        let (product, _) = ops.find(|(_, op)| op.kind == OpKind::Pure(Operator::Mul)).unwrap();
        for_figures(&design)[top][product]
    }

    #[test]
    fn a_value_that_is_only_written_out_is_not_needed() {
        assert!(!needs_product(
            "void top(const int a[64], int b[64]) {
                static int last[8];
                for (int i = 0; i < 64; i++) { b[i] = last[i & 7]; last[i & 7] = a[i] * a[i]; }
            }"
        ));
    }

    #[test]
    fn one_that_decides_a_figure_is_needed_through_ram_and_ddr() {
        let through = |array: &str, end: &str| {
            needs_product(&format!(
                "int top(const int a[64], int ddr[64], int out[64], int n) {{
                    static int ram[64];
                    for (int i = 0; i < 64; i++) {array}[i] = a[i] * n;
                    {end}
                }}"
            ))
        };
        assert!(through("ram", "return ram[n];"));
        assert!(through("ram", "out[ram[n]] = 1; return 0;"));
        assert!(through(
            "ddr",
            "for (int i = 0; i < 64; i++) if (ddr[i] & 8) out[i] = 1; return 0;"
        ));
        assert!(through("ddr", "out[0] = 100 / ddr[n]; return 0;"));
    }
}
