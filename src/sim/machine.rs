//! The state of the hardware with all its processes, and one cycle of them. A clone is a checkpoint.
//!
//! In a cycle every process first settles, and only then does any take effect. So all see the
//! channels as the cycle found them. A process that waits for a channel falls asleep, and costs
//! nothing until a word moves there.

use cranelift_entity::SecondaryMap;

use super::code::{Code, Wait};
use super::fifo::pauses;
use super::process::{Edge, Event, Life, Process};
use super::state::State;
use super::tally::Tally;
use crate::transform::ir::channels::ChannelId;

/// A design that runs freely is at rest when each of its processes sleeps, or has asked its
/// channels this often without any word moving.
const FRUITLESS_POLLS: u32 = 256;

#[derive(Clone)]
pub struct Machine {
    /// The number of the cycle that comes next.
    pub cycle: u64,
    pub state: State,
    /// As `Code::processes` numbers them. The first is the top.
    pub processes: Vec<Process>,
    /// Why the call is over.
    pub halt: Option<Halt>,
    /// In how many cycles of a hundred the outside holds each port back.
    pub pause_percent: u32,
    has_been_called: bool,
    awake: Vec<usize>,
    /// Those that sleep on each channel.
    sleepers: SecondaryMap<ChannelId, Vec<usize>>,
    /// For each process, how often it has asked since the cycle in which a word last moved.
    polls: Vec<(u64, u32)>,
    last_move: u64,
    events: Vec<Event>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    Returned,
    /// Nothing can move any more.
    Still,
    /// Some processes wait for each other, of which this is one.
    Ring(usize),
}

impl Machine {
    pub fn new(code: &Code, state: State) -> Self {
        Self {
            cycle: 0,
            state,
            processes: vec![Process::default(); code.processes.len()],
            halt: None,
            pause_percent: 0,
            has_been_called: false,
            awake: Vec::new(),
            sleepers: SecondaryMap::new(),
            polls: vec![(0, 0); code.processes.len()],
            last_move: 0,
            events: Vec::new(),
        }
    }

    /// Starts the top, whose inputs must be in place. Tasks, and a design that runs freely, go on
    /// from where they were.
    pub fn begin_call(&mut self, code: &Code, tally: &mut Tally) {
        self.cycle = 0;
        self.last_move = 0;
        self.halt = None;
        self.polls.fill((0, 0));
        for process in &mut self.processes {
            if let Life::Asleep { since } | Life::Joining { since, .. } = &mut process.life {
                *since = 0;
            }
        }
        if !std::mem::replace(&mut self.has_been_called, true) || !code.is_endless {
            self.start_top(code, tally);
        }
        self.serve_ports(code);
        for &port in &code.ports {
            self.wake_at(tally, port);
        }
    }

    fn start_top(&mut self, code: &Code, tally: &mut Tally) {
        self.awake.retain(|&process| process != 0);
        self.awake.push(0);
        let top = &mut self.processes[0];
        top.start(code, code.processes[0].first_region);
        if code.calls.is_some() {
            // It entered its pipeline after the reset, long before the call.
            let tally = &mut tally.clone();
            while code.regions[top.position.region].ii.is_none() {
                top.settle(code, &mut self.state);
                top.clock(
                    code,
                    &mut Edge { cycle: 0, state: &mut self.state, tally, events: &mut self.events },
                );
            }
        }
        tally.enter(top.position.region, 0);
    }

    /// Runs up to the start of cycle `end`, or until the call is over.
    pub fn run_until(&mut self, code: &Code, tally: &mut Tally, end: u64) {
        if code.processes.len() == 1 && self.state.fifos.is_empty() {
            return self.run_alone(code, tally, end);
        }
        while self.cycle < end && self.halt.is_none() {
            self.settle(code);
            self.clock(code, tally);
        }
    }

    /// The same for the many designs that have neither processes nor channels, and need not pay for
    /// them.
    fn run_alone(&mut self, code: &Code, tally: &mut Tally, end: u64) {
        let top = &mut self.processes[0];
        let mut edge =
            Edge { cycle: self.cycle, state: &mut self.state, tally, events: &mut self.events };
        while edge.cycle < end && top.life == Life::Awake {
            top.run_ahead_and_settle(code, &mut edge, end);
            top.clock(code, &mut edge);
            edge.state.ddr.tick();
            edge.cycle += 1;
        }
        self.cycle = edge.cycle;
        if top.life == Life::Idle {
            self.halt = Some(Halt::Returned);
            self.awake.clear();
        }
    }

    /// The first half of a cycle.
    pub fn settle(&mut self, code: &Code) {
        for &number in &self.awake {
            self.processes[number].settle(code, &mut self.state);
        }
    }

    /// The edge that ends the cycle.
    pub fn clock(&mut self, code: &Code, tally: &mut Tally) {
        let cycle = self.cycle;
        for &port in &code.ports {
            if self.state.fifos[port].deliver(cycle) {
                self.events.push(Event::Moved(port));
            }
        }
        let mut is_anything_busy = false;
        let mut edge = Edge { cycle, state: &mut self.state, tally, events: &mut self.events };
        for &number in &self.awake {
            let process = &mut self.processes[number];
            is_anything_busy |= process.stall.is_none_or(|wait| wait.until.channel().is_none());
            process.clock(code, &mut edge);
        }
        self.state.ddr.tick();
        self.cycle += 1;

        is_anything_busy |= !self.events.is_empty();
        is_anything_busy |= code.ports.iter().any(|&port| self.state.fifos[port].is_served());
        self.serve_ports(code);
        self.follow_events(code, tally);
        self.rest(code, tally);
        if !is_anything_busy || (code.is_endless && self.only_polls(code)) {
            self.halt.get_or_insert(Halt::Still);
        }
    }

    fn serve_ports(&mut self, code: &Code) {
        for &port in &code.ports {
            let percent = if Some(port) == code.calls { 0 } else { self.pause_percent };
            self.state.fifos[port].prepare(pauses(percent, port.as_u32(), self.cycle));
        }
    }

    fn follow_events(&mut self, code: &Code, tally: &mut Tally) {
        for index in 0..self.events.len() {
            match self.events[index] {
                Event::Starts(number) => self.start(code, tally, number),
                Event::Moved(channel) => {
                    let fifo = &mut self.state.fifos[channel];
                    fifo.totals.peak = fifo.totals.peak.max(fifo.level);
                    tally.peaks[channel] = tally.peaks[channel].max(fifo.level);
                    self.last_move = self.cycle;
                    self.wake_at(tally, channel);
                }
            }
        }
        self.events.clear();
        for &port in &code.ports {
            self.wake_at(tally, port);
        }
    }

    /// A task is started only by the first call.
    fn start(&mut self, code: &Code, tally: &mut Tally, number: usize) {
        let own = &code.processes[number];
        if self.processes[number].life != Life::Idle {
            return;
        }
        self.processes[number].start(code, own.first_region);
        tally.enter(own.first_region, self.cycle);
        self.awake.push(number);
        if !own.is_task {
            let parent = &mut self.processes[own.parent].life;
            let left = if let Life::Joining { left, .. } = *parent { left + 1 } else { 1 };
            *parent = Life::Joining { since: self.cycle, left };
        }
    }

    /// Wakes those that can now go on.
    fn wake_at(&mut self, tally: &mut Tally, channel: ChannelId) {
        let Self { sleepers, processes, awake, state, cycle, .. } = self;
        sleepers[channel].retain(|&number| {
            let process = &mut processes[number];
            let (Life::Asleep { since }, Some(wait)) = (process.life, process.stall) else {
                return false;
            };
            let may_go_on = state.allows(wait.until);
            if may_go_on {
                tally.stall(wait, *cycle - since);
                process.life = Life::Awake;
                awake.push(number);
            }
            !may_go_on
        });
    }

    /// Takes those off the list that have returned, or that have to wait.
    fn rest(&mut self, code: &Code, tally: &mut Tally) {
        let mut index = 0;
        while let Some(&number) = self.awake.get(index) {
            match self.processes[number].life {
                Life::Idle => self.finish(code, tally, number),
                Life::Awake => self.fall_asleep(code, number),
                _ => {}
            }
            if self.processes[number].life == Life::Awake {
                index += 1;
            } else {
                self.awake.swap_remove(index);
            }
        }
    }

    fn finish(&mut self, code: &Code, tally: &mut Tally, number: usize) {
        if number == 0 {
            // One that runs freely has only started its tasks.
            self.halt = self.halt.or((!code.is_endless).then_some(Halt::Returned));
            return;
        }
        let own = &code.processes[number];
        let parent = &mut self.processes[own.parent].life;
        let Life::Joining { since, left } = *parent else { return };
        *parent = Life::Joining { since, left: left - 1 };
        tally.joined(own.started_by, self.cycle - since, left == 1);
        if left == 1 {
            *parent = Life::Awake;
            self.awake.push(own.parent);
        }
    }

    fn fall_asleep(&mut self, code: &Code, number: usize) {
        let process = &mut self.processes[number];
        let Some(wait) = process.stall.filter(|wait| !self.state.allows(wait.until)) else {
            return;
        };
        let Some(channel) = wait.until.channel() else { return };
        if code.regions[process.position.region].polls {
            return;
        }
        process.life = Life::Asleep { since: self.cycle };
        self.sleepers[channel].push(number);
        if code.has_ring && !self.ring_from(code, number).is_empty() {
            self.halt.get_or_insert(Halt::Ring(number));
        }
    }

    /// Each sleeps on a channel that only the next can serve, and the last on one of the first.
    /// Empty if there is no such ring, or if it is only of tasks that no call waits for.
    pub fn ring_from(&self, code: &Code, first: usize) -> Vec<usize> {
        let awaited = |&number: &usize| {
            let process = &self.processes[number];
            let wait = process.stall.filter(|_| matches!(process.life, Life::Asleep { .. }))?;
            code.server_of(wait.until).filter(|_| !self.state.allows(wait.until))
        };
        let mut ring = Vec::new();
        for number in std::iter::successors(Some(first), awaited).take(self.processes.len() + 1) {
            if number == first && !ring.is_empty() {
                let matters =
                    code.is_endless || ring.iter().any(|&it: &usize| !code.processes[it].is_task);
                return if matters { ring } else { Vec::new() };
            }
            ring.push(number);
        }
        Vec::new()
    }

    fn only_polls(&mut self, code: &Code) -> bool {
        let mut all = true;
        for &number in &self.awake {
            let (since, count) = &mut self.polls[number];
            if *since != self.last_move {
                (*since, *count) = (self.last_move, 0);
            }
            *count += u32::from(code.regions[self.processes[number].position.region].polls);
            all &= *count >= FRUITLESS_POLLS;
        }
        all && !self.awake.is_empty()
    }

    /// Brings the count of the sleepers' stalls up to date.
    pub fn count_sleep(&mut self, tally: &mut Tally) {
        for process in &mut self.processes {
            if let (Life::Asleep { since }, Some(wait)) = (&mut process.life, process.stall) {
                tally.stall(wait, self.cycle - std::mem::replace(since, self.cycle));
            }
        }
    }

    /// The processes that wait for a channel, each with that wait.
    pub fn waiting(&self) -> impl Iterator<Item = (usize, Wait)> {
        self.processes.iter().enumerate().filter_map(|(number, process)| {
            let is_running = matches!(process.life, Life::Awake | Life::Asleep { .. });
            let wait = process.stall.filter(|wait| is_running && wait.until.channel().is_some());
            Some((number, wait?))
        })
    }
}
