//! Which work-item an iteration is, read from the counters of the loops that the compiler put
//! around a kernel.

use super::passes::Pass;
use crate::bits::Bits;
use crate::datapath::graph::{Op, OpId, OpKind};
use crate::design::Design;
use crate::explain::profile::loops_around;
use crate::frontend::loops::{LoopFate, LoopId, LoopKind};
use crate::sim::trace::Cycle;
use crate::transform::ir::operator::Operator;

pub struct Counters<'a> {
    design: &'a Design,
    counters: Vec<Counter>,
}

struct Counter {
    source: LoopId,
    /// Its loop's place in `Datapath::loops`.
    place: usize,
    /// What holds its value, unless that was optimised into another form.
    op: Option<OpId>,
}

impl<'a> Counters<'a> {
    pub fn of(design: &'a Design) -> Self {
        let datapath = design.datapath(design.program.top);
        let mut counters = Vec::new();
        for (place, hardware) in datapath.loops.iter().enumerate() {
            for &source in hardware.flattened.iter().chain([&hardware.source]) {
                let declared = &design.program.loops[source];
                // Flattening leaves several values with the counter's name. The current one is that
                // which is stepped.
                let stepped = |step: &Op| {
                    let op = step
                        .operands
                        .first()
                        .filter(|_| step.kind == OpKind::Pure(Operator::Add))?
                        .op()?;
                    let counter = &datapath.ops[op];
                    let is_own = datapath.regions[counter.region].in_loop == Some(place);
                    (is_own && counter.name.as_deref() == declared.label.as_deref()).then_some(op)
                };
                let mut ops = datapath.regions.values().flat_map(|region| &region.ops);
                let op = match declared.kind {
                    LoopKind::WorkItems | LoopKind::WorkGroups => {
                        ops.find_map(|&op| stepped(&datapath.ops[op]))
                    }
                    // Its counter does not start at the first work-item.
                    LoopKind::LastWorkItems => None,
                    _ => continue,
                };
                counters.push(Counter { source, place, op });
            }
        }
        Self { design, counters }
    }

    pub fn read(&self, value: impl Fn(OpId) -> Bits) -> Vec<u64> {
        self.counters
            .iter()
            .map(|counter| counter.op.map_or(0, |op| value(op).low_limb()))
            .collect()
    }

    /// `readings` has what `read` gave in each of the cycles. With several lanes, it names the
    /// first.
    pub fn name(&self, pass: &Pass, cycles: &[Cycle], readings: &[Vec<u64>]) -> Option<String> {
        let program = &self.design.program;
        let space = program.index_space.as_ref().filter(|_| pass.function == program.top)?;
        let module = &self.design.modules[program.top];
        let around: Vec<usize> = loops_around(&module.datapath, pass.region).collect();
        // A kernel that cannot tell its groups apart has no loop over them, and counts its items
        // through all.
        let (mut global, mut has_item) = ([0; 3], false);
        let counters =
            self.counters.iter().enumerate().filter(|(_, counter)| around.contains(&counter.place));
        for (index, counter) in counters {
            let (op, declared) = (counter.op?, &program.loops[counter.source]);
            let holds_it = |&&(cell, stage): &&(usize, u32)| {
                module.datapath.ops[op].region != pass.region
                    || stage == module.schedule.slots[op].stage
                        && pass.wait(&cycles[cell], stage).is_none()
            };
            let axis: usize = declared.label.as_ref()?.rsplit('_').next()?.parse().ok()?;
            let step = match (declared.kind, declared.fate) {
                (LoopKind::WorkGroups, _) => space.local_size[axis],
                (_, LoopFate::Vectorised(lanes)) => lanes,
                _ => 1,
            };
            global[axis] += readings[pass.steps.iter().find(holds_it)?.0][index] * u64::from(step);
            has_item |= declared.kind == LoopKind::WorkItems;
        }
        let listed = |part: fn(u64, u64) -> u64| {
            let ids = global.iter().zip(space.local_size).take(space.dimensions as usize);
            ids.map(|(&id, size)| part(id, size.into()).to_string()).collect::<Vec<_>>().join(",")
        };
        let lanes = if space.lanes > 1 { format!(" ×{}", space.lanes) } else { String::new() };
        let item = if has_item {
            format!(" item {}{lanes}", listed(|id, size| id % size))
        } else {
            String::new()
        };
        (!around.is_empty()).then(|| format!("group {}{item}", listed(|id, size| id / size)))
    }
}
