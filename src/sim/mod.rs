//! The cycle simulator. It runs the scheduled design, and takes exactly the cycles that the Verilog
//! does.
//!
//! | Part | Where | Lasts |
//! |---|---|---|
//! | Code | `layout` and `assemble` make it of the design | It never changes, but a busy region is `compiled` |
//! | State | `state`, with `ddr` and `fifo` | From call to call |
//! | What is running | Each `process`, and the `machine` that has them all | For one call |
//!
//! A run keeps totals (`tally`), a coarse `overview` and a few checkpoints, from which `replay`
//! brings back any cycle.

mod assemble;
pub mod assignments;
mod checks;
mod code;
mod commands;
mod compiled;
pub mod ddr;
pub mod deadlock;
pub mod depths;
mod fifo;
mod footprints;
mod forecast;
pub mod inputs;
mod layout;
mod machine;
mod needed;
pub mod nudge;
mod overview;
mod patience;
mod printf;
mod process;
pub mod replay;
pub mod series;
mod state;
mod steps;
mod tally;
#[cfg(test)]
mod tests;
pub mod trace;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::SecondaryMap;

use crate::bits::Bits;
use crate::design::Design;
use crate::invariants;
use crate::memory::plan::InputKind;
use crate::transform::ir::channels::ChannelKind;
use code::Code;
use deadlock::Deadlock;
use depths::{DepthTrials, Depths, Tried};
use layout::Layout;
use machine::{Halt, Machine};
use overview::Summariser;
use patience::Patience;
use replay::Recording;
use tally::Tally;
use trace::{ChannelRun, Ending, Progress, Run, Stimulus};

/// How many cycles pass between two looks at `cancel`, and between two reports of progress.
const CANCEL_CYCLES: u64 = 1 << 12;
const PROGRESS_CYCLES: u64 = 1 << 20;
const MOST_CYCLES_TWICE: u64 = 1 << 12;

/// Runs the first call of the top function. `progress` is told of it now and then.
pub fn simulate(
    design: &Design,
    stimulus: &Stimulus,
    cancel: &AtomicBool,
    progress: &dyn Fn(Progress),
) -> Run {
    let run = Simulator::for_call(design, stimulus).explained_call(stimulus, cancel, progress);
    if invariants::are_checked() && run.has_returned() && run.cycles <= MOST_CYCLES_TWICE {
        // Where all is verified, a short call also runs the other way.
        let other = Stimulus { is_for_figures: !stimulus.is_for_figures, ..stimulus.clone() };
        let again =
            Simulator::for_call(design, &other).call(&other, &AtomicBool::new(false), &|_| ());
        assert_eq!(run.figures(), again.figures());
    }
    run
}

/// A design that is assembled once, and can be called again and again.
#[derive(Clone)]
pub struct Simulator<'a> {
    design: &'a Design,
    code: Arc<Code>,
    machine: Machine,
}

/// A simulator as after a reset, which can be kept beside the design that it would borrow.
pub struct Assembled {
    code: Arc<Code>,
    machine: Machine,
}

impl Assembled {
    pub fn new(design: &Design) -> Self {
        let Simulator { code, machine, .. } = Simulator::new(design);
        Self { code, machine }
    }

    pub fn simulator<'a>(&self, design: &'a Design) -> Simulator<'a> {
        Simulator { design, code: self.code.clone(), machine: self.machine.clone() }
    }
}

impl<'a> Simulator<'a> {
    /// As after a reset.
    pub fn new(design: &'a Design) -> Self {
        Self::for_call(design, &Stimulus::default())
    }

    fn for_call(design: &'a Design, stimulus: &Stimulus) -> Self {
        let needed = stimulus.is_for_figures.then(|| needed::for_figures(design));
        let Layout { code, state } = assemble::assemble(design, stimulus.nudge, needed.as_ref());
        Self { design, machine: Machine::new(&code, state), code: Arc::new(code) }
    }

    /// If the call deadlocks, depths are tried that would cure that.
    fn explained_call(
        self,
        stimulus: &Stimulus,
        cancel: &AtomicBool,
        progress: &dyn Fn(Progress),
    ) -> Run {
        let mut run = self.clone().call(stimulus, cancel, progress);
        if let Ending::Deadlock(deadlock) = &mut run.ending
            && deadlock.stuck.iter().any(|stuck| stuck.is_full)
        {
            deadlock.cure = DepthTrials::new(self, stimulus, cancel).cure();
        }
        run
    }

    /// Registers, RAMs, FIFOs and tasks are as the last call left them. DDR is the stimulus's.
    pub fn call(
        &mut self,
        stimulus: &Stimulus,
        cancel: &AtomicBool,
        progress: &dyn Fn(Progress),
    ) -> Run {
        let mut tally = Tally::new(self.design, &self.code);
        self.begin(stimulus, &mut tally);
        let Self { design, code, machine } = self;
        let mut summariser = Summariser::new(code, machine, stimulus);
        let mut recording = Recording::new(code.clone(), machine, stimulus);

        let mut patience = Patience::new(design, code, stimulus);
        while machine.halt.is_none()
            && machine.cycle < patience.limit
            && !cancel.load(Ordering::Relaxed)
        {
            let look = (machine.cycle + 1).next_multiple_of(CANCEL_CYCLES);
            let pause = look.min(summariser.span_end()).min(recording.next_checkpoint());
            machine.run_until(code, &mut tally, pause.min(patience.limit));
            patience.look(&tally, machine.cycle);
            if machine.cycle == summariser.span_end() {
                summariser.close_span(code, &mut tally, machine);
            }
            if machine.cycle == recording.next_checkpoint() {
                recording.keep(machine);
            }
            if machine.cycle.is_multiple_of(PROGRESS_CYCLES) {
                let estimated_cycles = forecast::whole_call(design, code, machine, &tally);
                progress(Progress { cycles: machine.cycle, estimated_cycles });
            }
        }
        summariser.close_span(code, &mut tally, machine);
        let estimated_cycles = match machine.halt {
            None => forecast::whole_call(design, code, machine, &tally),
            Some(_) => None,
        };
        tally.cut_off(code, machine);

        let mut buses = SecondaryMap::new();
        for (bundle, &traffic) in design.memory.bundles.keys().zip(machine.state.ddr.traffic()) {
            buses[bundle] = traffic;
        }
        let channels = machine.state.fifos.values().map(|fifo| ChannelRun {
            totals: fifo.totals,
            left: fifo.words_left(),
            delivered: fifo.delivered().to_vec(),
        });
        let mut run = Run {
            cycles: cycles(machine),
            ending: ending(design, code, machine),
            estimated_cycles,
            warnings: inputs::pointers::aimed_at_zeros(design),
            stray_write: checks::stray_write(design, stimulus, code, &tally),
            printed: tally.printed(design, code),
            assignments: tally.assignments.by_line(design, code),
            functions: tally.totals(design, code),
            buses,
            channels: channels.collect(),
            overview: summariser.overview,
            ddr: Vec::new(),
            banks: SecondaryMap::new(),
            recording,
            bench: None,
        };
        if !stimulus.is_for_figures {
            run.ddr = machine.state.ddr.contents();
            run.banks = run.recording.banks(design, machine);
        }
        run.warnings.extend(checks::warnings(design, stimulus, code, &tally));
        run.warnings.extend(checks::words_left_over(design, &run));
        run
    }

    /// A call that keeps no record. None unless it ends within so many cycles.
    fn try_depths(
        mut self,
        stimulus: &Stimulus,
        depths: &Depths,
        most_cycles: u64,
        cancel: &AtomicBool,
    ) -> Option<Tried> {
        for (id, fifo) in &mut self.machine.state.fifos {
            fifo.depth = depths[id].unwrap_or(fifo.depth);
        }
        let mut tally = Tally::new(self.design, &self.code);
        self.begin(stimulus, &mut tally);
        let Self { design, code, machine } = &mut self;
        while machine.halt.is_none()
            && machine.cycle < most_cycles
            && !cancel.load(Ordering::Relaxed)
        {
            machine.run_until(code, &mut tally, most_cycles.min(machine.cycle + CANCEL_CYCLES));
        }
        let mut peaks = SecondaryMap::new();
        for (id, fifo) in &machine.state.fifos {
            peaks[id] = fifo.totals.peak;
        }
        let has_ended = matches!(ending(design, code, machine), Ending::Returned(_));
        Some(Tried { cycles: cycles(machine), peaks })
            .filter(|it| has_ended && it.cycles <= most_cycles)
    }

    /// Puts the call's inputs in place, and starts the top.
    fn begin(&mut self, stimulus: &Stimulus, tally: &mut Tally) {
        let Self { design, code, machine } = self;
        let state = &mut machine.state;
        let mut arguments = Bits::ZERO;
        for (id, input) in design.memory.inputs.iter().rev() {
            let value = Bits::from_le_bytes(&stimulus.inputs[id]).slice(0, input.bits);
            let words = &mut state.values[code.inputs[id].word as usize..];
            for (word, limb) in words.iter_mut().zip(value.limbs(input.bits)) {
                *word = limb;
            }
            if matches!(input.kind, InputKind::Scalar(_)) {
                arguments = arguments.shifted(input.bits).or(&value);
            }
        }
        for (bank, words) in &stimulus.ram_ports {
            let rows = &mut state.ram[code.banks[*bank].clone()];
            rows.fill(0);
            rows[..words.len()].copy_from_slice(words);
        }
        let are_contents_unread = stimulus.is_for_figures && !code.reads_ddr();
        state.ddr.load(if are_contents_unread { &[] } else { &stimulus.ddr });
        state.allowed =
            code.checks.iter().map(|it| checks::allowed(design, stimulus, it)).collect();
        let widest = |ranges: &Vec<(u64, u64)>| ranges.iter().copied().max_by_key(|range| range.1);
        let widest = state.allowed.iter().map(|ranges| widest(ranges).unwrap_or_default().into());
        state.surely_allowed = widest.collect();
        for (id, fifo) in &mut state.fifos {
            let words = match design.program.dataflow.channels[id].kind {
                ChannelKind::Calls => std::slice::from_ref(&arguments),
                _ => &stimulus.streams[id].words,
            };
            fifo.connect(words, stimulus.streams[id].room, code.is_endless);
        }
        tally.print_limit = stimulus.print_limit.unwrap_or(trace::PRINT_LIMIT);
        machine.pause_percent = design.options.back_pressure;
        machine.begin_call(code, tally);
    }
}

/// `ap_done` comes a cycle after the return.
fn cycles(machine: &Machine) -> u64 {
    machine.cycle + u64::from(machine.halt == Some(Halt::Returned))
}

fn ending(design: &Design, code: &Code, machine: &Machine) -> Ending {
    let fifos = &machine.state.fifos;
    let inputs =
        code.ports.iter().filter(|&&port| design.program.dataflow.channels[port].kind.is_input());
    let has_had_enough = inputs.map(|&port| fifos[port].words_left()).all(|left| left == 0)
        && machine.waiting().all(|(_, wait)| matches!(wait.until, code::Until::Word(_)));
    let is_at_rest = has_had_enough || fifos.values().any(fifo::Fifo::has_stopped);
    match machine.halt {
        Some(Halt::Returned) => {
            let result = code.functions[design.program.top].results.first();
            let bits = |&(place, width): &(code::Place, u32)| {
                Bits::from_limbs(&machine.state.values[place.at(0)..], width)
            };
            Ending::Returned(result.map(bits))
        }
        // One that only polls has simply no use for the words that are left.
        Some(Halt::Still)
            if code.is_endless && (is_at_rest || machine.waiting().next().is_none()) =>
        {
            Ending::Returned(None)
        }
        Some(_) => Ending::Deadlock(Deadlock::of(code, machine)),
        None if machine.cycle < design.options.cycle_limit => Ending::Cancelled,
        None => Ending::Limit,
    }
}
