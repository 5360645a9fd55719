//! The many calls that a test bench makes. They run without a record, in memory that does not grow
//! with their number. For the first ones and the longest, the state before the call is kept, from
//! which it can be simulated again in detail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cranelift_entity::SecondaryMap;

use super::code::Code;
use super::inputs::{Given, Host};
use super::machine::Machine;
use super::tally::Tally;
use super::trace::{Ending, FunctionTotals, Run};
use super::{CANCEL_CYCLES, Simulator, checks, cycles, ending};
use crate::bits::Bits;
use crate::datapath::graph::{Check, OpKind};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::declarations::BufferId;

const MOST_KEPT_CALLS: usize = 1000;
const MOST_KEPT_BYTES: usize = 32 << 20;
/// So many words of an output are kept. A design that runs freely is then held back.
const OUTPUT_ROOM: u64 = 1 << 20;

/// All that a bench has done.
#[derive(Default)]
pub struct Series {
    pub calls: u64,
    /// Of all calls together, and of the shortest.
    pub cycles: u64,
    pub shortest: u64,
    pub functions: SecondaryMap<FunctionId, FunctionTotals>,
    /// In their order: the first ones, and the longest.
    pub kept: Vec<Arc<KeptCall>>,
    /// One for each place, from the first call in which it happened.
    pub warnings: Vec<Diagnostic>,
    pub outcome: Outcome,
}

/// How a bench has ended.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// None if it crashed or was stopped.
    pub exit: Option<i32>,
    pub output: String,
    pub errors: String,
    /// Why it has not passed.
    pub failure: Option<Diagnostic>,
}

pub struct KeptCall {
    /// From 1.
    pub number: u64,
    pub cycles: u64,
    pub has_returned: bool,
    pub host: Host,
    code: Arc<Code>,
    before: Machine,
}

/// Makes one call after another.
pub struct Caller<'a> {
    simulator: Simulator<'a>,
    tally: Tally,
    series: Series,
    kept_bytes: usize,
    /// If it is not among the first.
    longest: Option<Arc<KeptCall>>,
    most_cycles: u64,
}

/// A call that has been simulated, and is still to be kept or taken back.
pub struct Attempt {
    pub ending: Ending,
    pub host: Host,
    /// The host's memory, with what the call has left in it.
    pub memory: Vec<u8>,
    pub workspace: Vec<u8>,
    pub printed: String,
    /// The buffers that an access has missed.
    pub missed: Vec<BufferId>,
    before: Machine,
    tally_before: Option<Tally>,
}

impl Series {
    /// One that did not return, or else the first of those that took the most cycles.
    pub fn longest(&self) -> Option<&Arc<KeptCall>> {
        self.kept.iter().rev().max_by_key(|call| (!call.has_returned, call.cycles))
    }
}

impl KeptCall {
    /// As it was just before the call.
    pub fn simulator<'a>(&self, design: &'a Design) -> Simulator<'a> {
        Simulator { design, code: self.code.clone(), machine: self.before.clone() }
    }

    /// Simulates it again, with a record.
    pub fn run(
        self: &Arc<Self>,
        design: &Design,
        series: &Arc<Series>,
        cancel: &AtomicBool,
    ) -> Run {
        let run = self.simulator(design).explained_call(&self.host.stimulus, cancel, &|_| ());
        Run {
            warnings: series.warnings.clone(),
            bench: Some((series.clone(), self.clone())),
            ..run
        }
    }
}

impl<'a> Caller<'a> {
    pub fn new(design: &'a Design) -> Self {
        let simulator = Simulator::new(design);
        let tally = Tally::new(design, &simulator.code);
        Self {
            simulator,
            tally,
            series: Series::default(),
            kept_bytes: 0,
            longest: None,
            most_cycles: 0,
        }
    }

    pub fn calls(&self) -> u64 {
        self.series.calls
    }

    pub fn cycles(&self) -> u64 {
        self.series.cycles
    }

    /// It stops early if an access misses one of the `open` buffers, whose lengths are only guesses.
    pub fn attempt(
        &mut self,
        given: &Given,
        open: &[BufferId],
        cancel: &AtomicBool,
    ) -> Result<Attempt, Diagnostic> {
        let design = self.simulator.design;
        let mut host = Host::with(design, given)?;
        for (id, _) in output_streams(design) {
            host.stimulus.streams[id].room = OUTPUT_ROOM;
        }
        let before = self.simulator.machine.clone();
        let tally_before = (!open.is_empty()).then(|| self.tally.clone());
        self.simulator.begin(&host.stimulus, &mut self.tally);

        let Simulator { code, machine, .. } = &mut self.simulator;
        let (limit, mut missed) = (design.options.cycle_limit, Vec::new());
        while machine.halt.is_none()
            && machine.cycle < limit
            && missed.is_empty()
            && !cancel.load(Ordering::Relaxed)
        {
            machine.run_until(code, &mut self.tally, limit.min(machine.cycle + CANCEL_CYCLES));
            for &number in self.tally.faults.keys() {
                let (function, op) = code.ops[number as usize];
                if let OpKind::Check(Check::Bounds { buffers, .. }) =
                    &design.datapath(function).ops[op].kind
                {
                    missed.extend(buffers.iter().filter(|it| open.contains(it)));
                }
            }
        }

        let mut memory = machine.state.ddr.contents();
        let workspace = memory.split_off(host.end.min(memory.len()));
        if memory.is_empty() {
            memory = host.stimulus.ddr[..host.end].to_vec();
        }
        host.read_ram_ports(
            design,
            |bank| &machine.state.ram[code.banks[bank].clone()],
            &mut memory,
        );
        for (id, fifo) in &machine.state.fifos {
            host.read_stream(design, id, fifo.delivered(), &mut memory);
        }
        let printed = self.tally.take_printed(design, code).into_iter().map(|it| it.text).collect();
        let ending = ending(design, code, machine);
        Ok(Attempt { ending, host, memory, workspace, printed, missed, before, tally_before })
    }

    /// In the latest attempt: how many words have passed a port, and those that came out of it.
    pub fn traffic(&self, port: ChannelId) -> (u64, &[Bits]) {
        let fifo = &self.simulator.machine.state.fifos[port];
        (fifo.totals.read, fifo.delivered())
    }

    pub fn take_back(&mut self, attempt: Attempt) {
        self.simulator.machine = attempt.before;
        if let Some(tally) = attempt.tally_before {
            self.tally = tally;
        }
    }

    /// Counts the latest attempt as a call. `given` is what it was made with.
    pub fn keep(&mut self, attempt: Attempt, given: &Given) -> Result<(), Diagnostic> {
        let Simulator { design, code, machine } = &self.simulator;
        let (cycles, has_returned) =
            (cycles(machine), matches!(attempt.ending, Ending::Returned(_)));
        let series = &mut self.series;
        series.calls += 1;
        series.cycles += cycles;
        series.shortest = if series.calls == 1 { cycles } else { series.shortest.min(cycles) };
        for warning in checks::warnings(design, &attempt.host.stimulus, code, &self.tally) {
            if series.warnings.iter().all(|known| known.location != warning.location) {
                let message = format!("call {}: {}", series.calls, warning.message);
                series.warnings.push(Diagnostic { message, ..warning });
            }
        }
        self.tally.faults.clear();
        self.tally.footprints = Default::default();

        let is_longest = !has_returned || cycles > self.most_cycles;
        self.most_cycles = self.most_cycles.max(cycles);
        let is_early = series.kept.len() < MOST_KEPT_CALLS && self.kept_bytes < MOST_KEPT_BYTES;
        if !is_early && !is_longest {
            return Ok(());
        }
        let number = series.calls;
        let host = self.with_room_for_outputs(given)?;
        let state = &attempt.before.state;
        self.kept_bytes += 8 * (state.values.len() + state.ram.len()) + 2 * host.stimulus.ddr.len();
        let code = self.simulator.code.clone();
        let call =
            Arc::new(KeptCall { number, cycles, has_returned, host, code, before: attempt.before });
        if is_early {
            self.series.kept.push(call);
        } else {
            self.longest = Some(call);
        }
        Ok(())
    }

    /// A host that holds the words which have come out, and would take one more.
    fn with_room_for_outputs(&self, given: &Given) -> Result<Host, Diagnostic> {
        let design = self.simulator.design;
        let mut given = given.clone();
        for (id, buffer) in output_streams(design) {
            let word_bytes = design.program.buffers[buffer].element.bytes().max(1) as usize;
            given.arrays.insert(buffer, vec![0; (self.traffic(id).1.len() + 1) * word_bytes]);
        }
        Host::with(design, &given)
    }

    pub fn finish(mut self, outcome: Outcome) -> Series {
        self.series.kept.extend(self.longest);
        let functions = self.tally.totals(self.simulator.design, &self.simulator.code);
        Series { functions, outcome, ..self.series }
    }
}

/// The `hls::stream`s that lead out of the top.
fn output_streams(design: &Design) -> impl Iterator<Item = (ChannelId, BufferId)> {
    let channels = design.program.dataflow.channels.iter();
    let outputs = channels.filter(|(_, it)| it.kind.is_port() && !it.kind.is_input());
    let buffers = outputs.filter_map(|(id, it)| Some((id, it.buffer?)));
    buffers.filter(|&(_, buffer)| design.program.buffers[buffer].is_stream_argument())
}
