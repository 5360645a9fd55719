//! What is counted while the machine runs, by the numbers of `Code`, and how that becomes a run's
//! totals.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::assignments::Counts;
use super::code::{Code, Until, Wait};
use super::footprints::Footprints;
use super::machine::Machine;
use super::printf;
use super::process::{Caller, Life};
use super::trace::{FunctionTotals, OpTotals, PRINT_LIMIT, Printed, RegionTotals};
use crate::datapath::graph::OpKind;
use crate::design::Design;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;

#[derive(Clone)]
pub struct Tally {
    pub regions: Vec<RegionTotals>,
    /// How often each stage ran, and each operation that has an effect.
    pub stages: Vec<u64>,
    pub executed: Vec<u64>,
    /// The first cycle in which each check failed, and the value that failed it.
    pub faults: BTreeMap<u32, (u64, u64)>,
    pub footprints: Footprints,
    pub assignments: Counts,
    /// The most words that each channel has held in the overview's open span.
    pub peaks: SecondaryMap<ChannelId, u32>,
    pub print_limit: usize,
    waited: Vec<u64>,
    region_of_op: Vec<usize>,
    prints: Vec<(u32, u64, Vec<u64>)>,
}

impl Tally {
    pub fn new(design: &Design, code: &Code) -> Self {
        let region = |&(function, op)| {
            code.region_number(function, design.datapath(function).ops[op].region)
        };
        Self {
            regions: vec![RegionTotals::default(); code.regions.len()],
            stages: vec![0; code.stages.len()],
            executed: vec![0; code.ops.len()],
            faults: BTreeMap::new(),
            footprints: Footprints::default(),
            assignments: Counts::default(),
            peaks: SecondaryMap::new(),
            print_limit: PRINT_LIMIT,
            waited: vec![0; code.ops.len()],
            region_of_op: code.ops.iter().map(region).collect(),
            prints: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn enter(&mut self, region: usize, cycle: u64) {
        let totals = &mut self.regions[region];
        totals.entries += 1;
        totals.first_cycle.get_or_insert(cycle);
    }

    pub fn stall(&mut self, wait: Wait, cycles: u64) {
        self.waited[wait.op as usize] += cycles;
        let totals = &mut self.regions[self.region_of_op[wait.op as usize]];
        *match wait.until {
            Until::Word(_) => &mut totals.starved,
            Until::Room(_) | Until::Taken(_) => &mut totals.blocked,
            _ => &mut totals.stalled,
        } += cycles;
    }

    /// A process that this operation started has taken so long. Its region waits for the last.
    pub fn joined(&mut self, op: u32, cycles: u64, is_last: bool) {
        self.waited[op as usize] += cycles;
        self.regions[self.region_of_op[op as usize]].in_callees += if is_last { cycles } else { 0 };
    }

    pub fn resume(&mut self, caller: Caller, cycle: u64) {
        self.waited[caller.op as usize] += cycle - caller.since;
        self.regions[self.region_of_op[caller.op as usize]].in_callees += cycle - caller.since;
    }

    #[cold]
    pub fn fault(&mut self, op: u32, cycle: u64, value: u64) {
        self.faults.entry(op).or_insert((cycle, value));
    }

    pub fn print(&mut self, op: u32, cycle: u64, arguments: impl Iterator<Item = u64>) {
        if self.prints.len() < self.print_limit {
            self.prints.push((op, cycle, arguments.collect()));
        }
    }

    /// Counts the calls and the iterations that are under way when a run ends.
    pub fn cut_off(&mut self, code: &Code, machine: &Machine) {
        let mut has_joined = vec![false; machine.processes.len()];
        for (process, own) in machine.processes.iter().zip(&code.processes) {
            if process.life == Life::Idle {
                continue;
            }
            // One that waits in its first stage has not begun.
            let position = process.position;
            let has_begun = position.oldest.stage > 0
                || process.stall.is_none_or(|it| it.until.channel().is_none());
            self.regions[position.region].iterations +=
                position.oldest.iteration + u64::from(has_begun);
            for &caller in &process.callers {
                self.regions[caller.resumes.region].iterations += 1;
                self.resume(caller, machine.cycle);
            }
            if let Life::Joining { since, .. } = machine.processes[own.parent].life
                && own.function != code.processes[0].function
            {
                let is_first = !std::mem::replace(&mut has_joined[own.parent], true);
                self.joined(own.started_by, machine.cycle - since, is_first);
            }
        }
    }

    pub fn totals(&self, design: &Design, code: &Code) -> SecondaryMap<FunctionId, FunctionTotals> {
        let mut functions = SecondaryMap::<FunctionId, FunctionTotals>::new();
        functions[design.program.top].calls = 1;
        for (region, &totals) in code.regions.iter().zip(&self.regions) {
            let module = &design.modules[region.function];
            functions[region.function].regions[region.id] = totals;
            for &op in &module.datapath.regions[region.id].ops {
                let number = code.functions[region.function].first_op + op.as_u32() as usize;
                let executed = match module.datapath.ops[op].guard {
                    Some(_) => self.executed[number],
                    None => {
                        self.stages[region.first_stage + module.schedule.slots[op].stage as usize]
                    }
                };
                functions[region.function].ops[op] =
                    OpTotals { executed, stalled: self.waited[number] };
                if let OpKind::Call(callee) = module.datapath.ops[op].kind {
                    functions[callee].calls += executed;
                }
            }
        }
        functions
    }

    /// Forgets what has been printed.
    pub fn take_printed(&mut self, design: &Design, code: &Code) -> Vec<Printed> {
        let printed = if self.prints.is_empty() { Vec::new() } else { self.printed(design, code) };
        self.prints.clear();
        printed
    }

    pub fn printed(&self, design: &Design, code: &Code) -> Vec<Printed> {
        let mut printer = printf::Printer::default();
        let printed = self.prints.iter().filter_map(|(number, cycle, values)| {
            let (function, op) = code.ops[*number as usize];
            let op = &design.datapath(function).ops[op];
            let OpKind::Print(format) = &op.kind else { return None };
            let arguments =
                values.iter().zip(&op.operands).map(|(&bits, operand)| (bits, operand.width));
            Some(Printed {
                cycle: *cycle,
                origin: op.origin,
                text: printer.print(format, arguments),
            })
        });
        let mut printed: Vec<_> = printed.collect();
        if let Some(last) = printed.last_mut() {
            last.text += &printer.finish();
        }
        printed
    }
}
