//! An estimate of the cycles of a whole call, from a part of it and the loops' trip counts.
//!
//! Of the loops around the point that the call has come to, the outermost that has finished an
//! iteration is taken to go on as it has. What has not begun is counted from its schedule, as if it
//! never stalled and took every branch. There is no estimate if a trip count on the way is unknown.

use cranelift_entity::SecondaryMap;

use super::code::Code;
use super::machine::Machine;
use super::process::Life;
use super::tally::Tally;
use crate::datapath::graph::{OpKind, RegionId};
use crate::design::Design;
use crate::transform::ir::FunctionId;

/// A loop's body or a module's, and the point in it that the call has come to.
#[derive(Clone, Copy)]
struct Level {
    function: FunctionId,
    /// A place in `Datapath::loops`.
    in_loop: Option<usize>,
    /// The region and the stage.
    point: Option<(RegionId, u32)>,
    /// The iterations of the loop that are finished.
    done: u64,
}

struct Forecaster<'a> {
    design: &'a Design,
    code: &'a Code,
    machine: &'a Machine,
    tally: &'a Tally,
    /// The scheduled cycles of one call of each module.
    calls: SecondaryMap<FunctionId, Option<f64>>,
}

pub fn whole_call(design: &Design, code: &Code, machine: &Machine, tally: &Tally) -> Option<u64> {
    let mut forecaster = Forecaster { design, code, machine, tally, calls: SecondaryMap::new() };
    // Callers come first.
    for function in design.modules.keys().collect::<Vec<_>>().into_iter().rev() {
        let whole = Level { function, in_loop: None, point: None, done: 0 };
        forecaster.calls[function] = forecaster.still_to_come(whole);
    }
    let mut longest: Option<f64> = None;
    for (number, process) in machine.processes.iter().enumerate() {
        if matches!(process.life, Life::Awake | Life::Asleep { .. }) {
            let remaining = forecaster.remaining(&forecaster.levels(number))?;
            longest = Some(remaining.max(longest.unwrap_or(0.0)));
        }
    }
    Some(machine.cycle.saturating_add(longest? as u64))
}

impl Forecaster<'_> {
    /// Innermost first.
    fn levels(&self, mut number: usize) -> Vec<Level> {
        let position = self.machine.processes[number].position;
        let region = &self.code.regions[position.region];
        let mut levels = self.levels_at(region.function, region.id, position.oldest.stage);
        if region.ii.is_some() {
            levels[0].done = position.oldest.iteration;
        }
        loop {
            let own = &self.code.processes[number];
            let callers = self.machine.processes[number].callers.iter().rev().map(|it| it.op);
            for call in callers.chain((number > 0).then_some(own.started_by)) {
                let (function, op) = self.code.ops[call as usize];
                let module = &self.design.modules[function];
                let stage = module.schedule.slots[op].stage;
                levels.extend(self.levels_at(function, module.datapath.ops[op].region, stage));
            }
            if number == 0 {
                return levels;
            }
            number = own.parent;
        }
    }

    fn levels_at(&self, function: FunctionId, region: RegionId, stage: u32) -> Vec<Level> {
        let datapath = self.design.datapath(function);
        let mut level = Level { function, in_loop: None, point: Some((region, stage)), done: 0 };
        let mut levels = Vec::new();
        let mut around = datapath.regions[region].in_loop;
        while let Some(place) = around {
            let own = &datapath.loops[place];
            let begun = self.tally.regions[self.code.region_number(function, own.head)].entries;
            let done = begun.saturating_sub(1) % own.trips.unwrap_or(u64::MAX).max(1);
            levels.push(Level { in_loop: around, done, ..level });
            level.point = Some((own.head, u32::MAX));
            around = own.parent;
        }
        levels.push(level);
        levels
    }

    fn remaining(&self, levels: &[Level]) -> Option<f64> {
        let measured = levels.iter().rposition(|level| level.done > 0)?;
        // The share of a loop that is done. Where that is unknown, half is the best guess.
        let mut share = 0.5;
        for &level in levels[..measured].iter().filter(|level| level.in_loop.is_some()) {
            share = self.trips(level).map_or(0.5, |trips| (level.done as f64 + share) / trips);
        }
        let level = levels[measured];
        let share = (level.done as f64 + share) / self.trips(level)?;
        let mut remaining = self.spent(level)? * (1.0 / share - 1.0).max(0.0);

        // Those around it are in their first iteration.
        for &level in &levels[measured + 1..] {
            remaining += self.still_to_come(level)?;
            if level.in_loop.is_some() {
                remaining += (self.trips(level)? - 1.0) * (self.spent(level)? + remaining);
            }
        }
        Some(remaining)
    }

    fn trips(&self, level: Level) -> Option<f64> {
        Some(self.design.datapath(level.function).loops[level.in_loop?].trips? as f64)
    }

    /// Since its loop was entered. None if that has happened before, too.
    fn spent(&self, level: Level) -> Option<f64> {
        let head = self.design.datapath(level.function).loops[level.in_loop?].head;
        let totals = self.tally.regions[self.code.region_number(level.function, head)];
        let is_first_run = totals.entries <= level.done + 1;
        is_first_run.then_some(self.machine.cycle.saturating_sub(totals.first_cycle?) as f64)
    }

    /// The scheduled cycles of all in a body that lies after its point.
    fn still_to_come(&self, level: Level) -> Option<f64> {
        let module = &self.design.modules[level.function];
        let is_later = |region, stage| level.point.is_none_or(|point| (region, stage) > point);
        let mut cycles = 0.0;
        for (id, region) in &module.datapath.regions {
            if region.in_loop != level.in_loop {
                continue;
            }
            let timing = &module.schedule.regions[id];
            cycles +=
                if is_later(id, 0) { timing.ii().unwrap_or(timing.depth).into() } else { 0.0 };
            for &op in &region.ops {
                if let OpKind::Call(callee) = module.datapath.ops[op].kind
                    && is_later(id, module.schedule.slots[op].stage)
                {
                    cycles += self.calls[callee]?;
                }
            }
        }
        for (place, inner) in module.datapath.loops.iter().enumerate() {
            if inner.parent == level.in_loop && is_later(inner.head, 0) {
                let body = Level { in_loop: Some(place), point: None, ..level };
                cycles += self.trips(body)? * self.still_to_come(body)?;
            }
        }
        Some(cycles)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use crate::sim::inputs::stimulus;
    use crate::sim::simulate;
    use crate::sim::trace::Run;
    use crate::testing::Kernel;

    fn run(source: &str, cycle_limit: u64) -> Run {
        let design = Kernel::c(source).with(|options| options.cycle_limit = cycle_limit).design();
        simulate(&design, &stimulus(&design).unwrap(), &AtomicBool::new(false), &|_| ())
    }

    #[test]
    fn a_call_that_is_stopped_early_is_estimated_within_a_tenth() {
        let source = "
            __attribute__((noinline)) static unsigned mix(unsigned x) {
                for (int k = 0; k < 300; k++) x = x * 5 + (x >> 7);
                return x;
            }
            unsigned top(unsigned x) {
                for (int frame = 0; frame < 3; frame++) {
                    for (int y = 0; y < 40; y++) x = mix(x) ^ y;
                    for (int i = 0; i < 90; i++)
                        for (int j = 0; j < 100; j++) x += (x >> 3) ^ j;
                }
                return mix(x);
            }";
        let whole = run(source, u64::MAX);
        assert_eq!(whole.estimated_cycles, None);
        for limit in [200, 5000, whole.cycles / 4] {
            let estimate = run(source, limit).estimated_cycles.unwrap();
            assert!(estimate.abs_diff(whole.cycles) < whole.cycles / 10, "{limit}: {estimate}");
        }
    }

    #[test]
    fn a_loop_whose_end_the_data_decide_has_no_estimate() {
        let source = "unsigned top(unsigned x) { while (x != 7) x = x * 6 + 2; return x; }";
        assert_eq!(run(source, 1000).estimated_cycles, None);
    }
}
