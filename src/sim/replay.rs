//! Any part of a run in detail, simulated again from the nearest of a bounded number of
//! checkpoints.

use std::ops::ControlFlow;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::code::{Code, RegionCode};
use super::machine::{Halt, Machine};
use super::process::{Life, Process};
use super::tally::Tally;
use super::trace::{ActiveStage, Cycle, Run, Running, Snapshot, Stimulus};
use crate::bits::Bits;
use crate::datapath::graph::OpId;
use crate::datapath::operand::{Operand, Source};
use crate::design::Design;
use crate::memory::plan::BankId;
use crate::transform::ir::FunctionId;

/// A run of this many cycles has as many checkpoints as any longer one, and so takes as much
/// memory.
const CYCLES_TO_FILL: u64 = 1 << 18;
const MOST_CHECKPOINTS: usize = 64;
/// A large design gets fewer checkpoints, so that together they stay about this small.
const CHECKPOINT_BYTES: usize = 16 << 20;

/// Copying so many bytes takes a small part of a cycle's time.
const BYTES_A_CYCLE: usize = 4;
/// A replay from so far back is still too short to be felt.
const LONGEST_FIRST_INTERVAL: u64 = 1 << 15;

/// Of one FIFO, in a snapshot.
const MOST_WORDS_SHOWN: usize = 4096;

pub struct Recording {
    code: Arc<Code>,
    /// One at every multiple of `interval`.
    checkpoints: Vec<Machine>,
    interval: u64,
    most: usize,
}

/// The design's contents during one cycle of a replay.
pub struct Probe<'a> {
    design: &'a Design,
    recording: &'a Recording,
    machine: &'a Machine,
}

impl Recording {
    pub fn new(code: Arc<Code>, start: &Machine, stimulus: &Stimulus) -> Self {
        if stimulus.is_for_figures {
            return Self { code, checkpoints: vec![start.clone()], interval: u64::MAX, most: 1 };
        }
        let bytes = 8 * (start.state.values.len() + start.state.ram.len()) + stimulus.ddr.len();
        let most = (CHECKPOINT_BYTES / bytes).clamp(4, MOST_CHECKPOINTS);
        let interval = CYCLES_TO_FILL / most.next_power_of_two() as u64;
        let affordable = (bytes / BYTES_A_CYCLE).next_power_of_two() as u64;
        let interval = interval.max(affordable.min(LONGEST_FIRST_INTERVAL));
        Self { code, checkpoints: vec![start.clone()], interval, most }
    }

    /// The cycle at whose start the next checkpoint is to be kept.
    pub fn next_checkpoint(&self) -> u64 {
        self.checkpoints.len() as u64 * self.interval
    }

    pub fn keep(&mut self, machine: &Machine) {
        self.checkpoints.push(machine.clone());
        if self.checkpoints.len() > self.most {
            self.interval *= 2;
            self.checkpoints.retain(|checkpoint| checkpoint.cycle.is_multiple_of(self.interval));
        }
    }

    pub fn banks(&self, design: &Design, machine: &Machine) -> SecondaryMap<BankId, Vec<u64>> {
        let mut banks = SecondaryMap::new();
        design.memory.banks.keys().for_each(|bank| {
            banks[bank] = machine.state.ram[self.code.banks[bank].clone()].to_vec()
        });
        banks
    }
}

impl Run {
    /// Shows `visit` each cycle from `from` on, until it breaks or the run ends.
    pub fn replay(
        &self,
        design: &Design,
        from: u64,
        mut visit: impl FnMut(&Cycle, &Probe) -> ControlFlow<()>,
    ) {
        let Recording { code, checkpoints, interval, .. } = &self.recording;
        if from >= self.cycles {
            return;
        }
        let mut machine =
            checkpoints[((from / interval) as usize).min(checkpoints.len() - 1)].clone();
        let tally = &mut Tally::new(design, code);
        machine.run_until(code, tally, from);
        while machine.cycle < self.cycles {
            machine.settle(code);
            let probe = Probe { design, recording: &self.recording, machine: &machine };
            if visit(&probe.cycle(), &probe).is_break() {
                return;
            }
            machine.clock(code, tally);
        }
    }

    /// None past the end of the run.
    pub fn snapshot(&self, design: &Design, cycle: u64) -> Option<Snapshot> {
        let mut snapshot = None;
        self.replay(design, cycle, |cycle, probe| {
            let mut values: SecondaryMap<_, SecondaryMap<_, _>> = SecondaryMap::new();
            for &Running { function, .. } in &cycle.running {
                for op in design.datapath(function).ops.keys() {
                    values[function][op] = probe.value(function, op);
                }
            }
            let mut words = SecondaryMap::new();
            for (id, fifo) in &probe.machine.state.fifos {
                words[id] = fifo.words().take(MOST_WORDS_SHOWN).collect();
            }
            snapshot = Some(Snapshot {
                cycle: cycle.clone(),
                values,
                words,
                banks: self.recording.banks(design, probe.machine),
            });
            ControlFlow::Break(())
        });
        snapshot
    }
}

impl Probe<'_> {
    /// An operation's latest result. It shows from the cycle in which the
    /// operation starts.
    pub fn value(&self, function: FunctionId, op: OpId) -> Bits {
        let code = &self.recording.code;
        let process = &self.machine.processes[code.functions[function].process];
        let position = process.position;
        let (module, region) = (&self.design.modules[function], &code.regions[position.region]);
        let data = &module.datapath.ops[op];
        let mut frame = 0;
        if (region.function, region.id) == (function, data.region) && position.in_flight > 0 {
            let own = module.schedule.slots[op].stage;
            let has_run = |stage| stage >= own + u32::from(!moves(process, stage));
            let youngest = process.tokens(region).take_while(|token| has_run(token.stage)).last();
            frame = match youngest {
                Some(token) => token.frame,
                None if position.oldest.iteration == 0 => 0,
                None => region.previous_frame(position.oldest.frame),
            };
        }
        let first = code.functions[function].places[op].at(frame);
        Bits::from_limbs(&self.machine.state.values[first..], data.width)
    }

    fn cycle(&self) -> Cycle {
        let machine = self.machine;
        let is_running = |&number: &usize| match machine.processes[number].life {
            Life::Awake | Life::Asleep { .. } => true,
            Life::Idle => number == 0 && machine.halt == Some(Halt::Returned),
            Life::Joining { .. } => false,
        };
        let numbers = (0..machine.processes.len()).filter(is_running);
        Cycle {
            number: machine.cycle,
            running: numbers.map(|number| self.running(number)).collect(),
            traffic: machine.state.ddr.moving(),
            levels: machine.state.fifos.values().map(|fifo| fifo.level).collect(),
        }
    }

    fn running(&self, number: usize) -> Running {
        let code = &self.recording.code;
        let process = &self.machine.processes[number];
        let region = &code.regions[process.position.region];
        let mut running = Running {
            process: code.processes[number].function,
            callers: self.calls_under_way(number),
            function: region.function,
            region: region.id,
            stages: Vec::new(),
            stalled_on: None,
            skipped: Vec::new(),
        };
        if let Some(wait) = process.stall.or(process.hold) {
            let (function, op) = code.ops[wait.op as usize];
            running.function = function;
            running.region = self.design.datapath(function).ops[op].region;
            running.stalled_on = Some(op);
        }
        // A flush in a region's last stage is waited for when the region has already been left.
        if (running.function, running.region) != (region.function, region.id) {
            return running;
        }
        let module = &self.design.modules[region.function];
        for token in process.tokens(region) {
            let moves = moves(process, token.stage);
            running.stages.push(ActiveStage {
                stage: token.stage,
                iteration: token.iteration,
                moves,
            });
            let is_skipped = |&&op: &&OpId| {
                let guard = module.datapath.ops[op].guard;
                module.schedule.slots[op].stage == token.stage
                    && guard.is_some_and(|guard| !self.holds(region, guard, token.frame))
            };
            if moves {
                running
                    .skipped
                    .extend(module.datapath.regions[region.id].ops.iter().filter(is_skipped));
            }
        }
        running
    }

    /// With those of the processes that have started it, and wait for it.
    fn calls_under_way(&self, number: usize) -> Vec<(FunctionId, OpId)> {
        let code = &self.recording.code;
        let own = &code.processes[number];
        let mut calls = Vec::new();
        if number > 0 && !own.is_task {
            calls = self.calls_under_way(own.parent);
            calls.push(code.ops[own.started_by as usize]);
        }
        let callers = &self.machine.processes[number].callers;
        calls.extend(callers.iter().map(|caller| code.ops[caller.op as usize]));
        calls
    }

    /// A guard of a running region, for the iteration in `frame`.
    fn holds(&self, region: &RegionCode, guard: Operand, frame: u32) -> bool {
        let code = &self.recording.code;
        let first = match guard.source {
            Source::Constant(value) => return value != 0,
            Source::WideConstant(_) => unreachable!("a guard is one bit"),
            Source::Input(input) => code.inputs[input].at(0),
            Source::Op(op) => {
                let is_own = self.design.datapath(region.function).ops[op].region == region.id;
                code.functions[region.function].places[op].at(if is_own { frame } else { 0 })
            }
        };
        self.machine.state.values[first + guard.low as usize / 64] >> (guard.low % 64) & 1 == 1
    }
}

/// Whether the iteration in this stage moves on.
fn moves(process: &Process, stage: u32) -> bool {
    process.stall.is_none() && (stage > 0 || process.hold.is_none())
}
