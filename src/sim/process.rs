//! What is running: one process, with the module that it has come to, and one cycle of that.
//!
//! Within a process one module runs at a time. A stall holds all its stages together, so the
//! iterations in flight stand II stages apart, and the place of the oldest says where all are. Only
//! a pipeline that drains can leave wider gaps, while its first stage waits.

use std::collections::VecDeque;

use super::code::{Code, EffectKind, Move, RegionCode, Until, Wait, Wire};
use super::ddr::BYTE_MASKS;
use super::footprints::Pass;
use super::state::State;
use super::tally::Tally;
use super::{commands, compiled, steps};
use crate::transform::ir::channels::ChannelId;

#[derive(Clone, Default)]
pub struct Process {
    pub life: Life,
    pub position: Position,
    pub callers: Vec<Caller>,
    /// What keeps this cycle from advancing.
    pub stall: Option<Wait>,
    /// What holds only the youngest iteration, in its first stage.
    pub hold: Option<Wait>,
    /// For each iteration in flight but the youngest, how many more than II stages the next is
    /// behind it. Empty unless the pipeline drains.
    gaps: VecDeque<u32>,
    flushes: Vec<Wait>,
    moving: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Life {
    /// It has not been started, or has returned.
    #[default]
    Idle,
    Awake,
    /// It has stalled on a channel, and is not looked at until that changes. Its stall has been
    /// counted up to `since`.
    Asleep {
        since: u64,
    },
    /// It waits for so many processes that it has started.
    Joining {
        since: u64,
        left: usize,
    },
}

/// What one process does to the others.
#[derive(Clone, Copy)]
pub enum Event {
    Starts(usize),
    Moved(ChannelId),
}

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub region: usize,
    pub oldest: Token,
    pub in_flight: u32,
    /// Whether more iterations will start.
    pub repeats: bool,
}

/// An iteration in flight.
#[derive(Clone, Copy, Default)]
pub struct Token {
    pub iteration: u64,
    pub stage: u32,
    pub frame: u32,
}

#[derive(Clone, Copy)]
pub struct Caller {
    pub resumes: Position,
    pub op: u32,
    /// The callee's first cycle.
    pub since: u64,
}

/// The edge that ends a cycle, and all that it may change.
pub struct Edge<'a> {
    /// The cycle that it ends.
    pub cycle: u64,
    pub state: &'a mut State,
    pub tally: &'a mut Tally,
    pub events: &'a mut Vec<Event>,
}

/// How control leaves a region or a module in this cycle.
#[derive(Default)]
struct Transfers<'a> {
    call: Option<(usize, &'a [Move], u32)>,
    leave: Option<(Option<usize>, &'a [Move], Token)>,
}

impl Process {
    pub fn start(&mut self, code: &Code, region: usize) {
        *self = Self {
            life: Life::Awake,
            position: Position::entering(code, region),
            ..Self::default()
        };
    }

    /// For a process that is alone. It first runs as many plain cycles as its region's machine code
    /// can, so the cycle that it settles is any before `end`.
    #[inline(always)]
    pub fn run_ahead_and_settle(&mut self, code: &Code, edge: &mut Edge, end: u64) {
        let region = &code.regions[self.position.region];
        let active = edge.tally.regions[self.position.region].active;
        let is_free =
            self.flushes.is_empty() && self.stall.is_none_or(|wait| edge.state.allows(wait.until));
        match compiled::if_busy(code, region, edge.state, active).filter(|_| is_free) {
            Some(machine_code) => {
                self.stall = compiled::run(machine_code, region, &mut self.position, edge, end);
            }
            None => self.settle(code, edge.state),
        }
    }

    /// The first half of a cycle: computes its values, and finds whether it stalls.
    #[inline(always)]
    pub fn settle(&mut self, code: &Code, state: &mut State) {
        let region = &code.regions[self.position.region];
        // An answer to `empty` may change while it stalls, and with it what it waits for.
        if self.stall.is_some_and(|wait| !state.allows(wait.until)) && !region.polls {
            return;
        }
        self.stall = None;
        self.flushes.retain(|flush| !state.allows(flush.until));
        if let Some(&flush) = self.flushes.last() {
            self.stall = Some(flush);
            return;
        }
        let mut token = self.position.oldest;
        for age in 0..self.position.in_flight {
            let may_be_held = region.drains && token.stage == 0 && age > 0;
            if may_be_held && !self.gaps[age as usize - 1].is_multiple_of(region.ii.unwrap_or(1)) {
                // It is out of step with those ahead, whose ports and units it shares.
                return;
            }
            let stage = &code.stages[region.first_stage + token.stage as usize];
            steps::run(&stage.steps, state, token.frame, region.next_frame(token.frame));
            for &wait in &stage.waits {
                if wait.guard.read(&state.values, token.frame) != 0 && !state.allows(wait.until) {
                    *(if may_be_held { &mut self.hold } else { &mut self.stall }) = Some(wait);
                    return;
                }
            }
            token = self.follower(region, token, age);
        }
        self.hold = None;
    }

    #[inline(always)]
    pub fn clock(&mut self, code: &Code, edge: &mut Edge) {
        match self.stall {
            Some(wait) => edge.tally.stall(wait, 1),
            None => self.advance(code, edge),
        }
    }

    #[inline(always)]
    fn advance(&mut self, code: &Code, edge: &mut Edge) {
        let region = &code.regions[self.position.region];
        match self.hold {
            Some(wait) => edge.tally.stall(wait, 1),
            None => edge.tally.regions[self.position.region].active += 1,
        }
        let mut transfers = Transfers::default();
        let mut token = self.position.oldest;
        for age in 0..self.position.in_flight - u32::from(self.hold.is_some()) {
            self.take_effect(code, edge, (token, age), &mut transfers);
            token = self.follower(region, token, age);
        }

        // The callee's parameters are its own words, so filling them first disturbs nothing that an
        // exit reads.
        if let Some((_, moves, _)) = transfers.call {
            fill(&mut edge.state.values, moves);
        }
        match transfers.leave {
            Some((to, moves, token)) => self.leave(code, edge, to, moves, token),
            None if region.drains => self.step_with_gaps(region),
            None => self.position.step(region),
        }
        if let Some((callee, _, op)) = transfers.call {
            self.callers.push(Caller { resumes: self.position, op, since: edge.cycle + 1 });
            self.position = Position::entering(code, callee);
            edge.tally.enter(callee, edge.cycle + 1);
        }
    }

    /// Of the stage that an iteration is in. `age` counts the iterations ahead of it.
    #[inline(always)]
    fn take_effect<'a>(
        &mut self,
        code: &'a Code,
        edge: &mut Edge,
        (token, age): (Token, u32),
        transfers: &mut Transfers<'a>,
    ) {
        let Edge { cycle, state, tally, events } = edge;
        let number = code.regions[self.position.region].first_stage + token.stage as usize;
        tally.stages[number] += 1;
        for effect in &code.stages[number].effects {
            let read = |wire: &Wire| wire.read(&state.values, token.frame);
            if read(&effect.guard) == 0 {
                continue;
            }
            match &effect.kind {
                EffectKind::Count => {}
                EffectKind::Store { base, stride, row, data, enables, is_first } => {
                    let word = &mut state.ram[base + read(row) as usize * *stride as usize];
                    *word ^= (*word ^ read(data)) & BYTE_MASKS[usize::from(read(enables) as u8)];
                    if !is_first {
                        continue;
                    }
                }
                &EffectKind::Check { value, check } => {
                    let value = read(&value);
                    let holds = |&(start, length): &(u64, u64)| value.wrapping_sub(start) < length;
                    if !state.allowed[check].iter().any(holds) {
                        tally.fault(effect.op, *cycle, value);
                    }
                }
                &EffectKind::Watch { watch, apart, role, address, bytes } => {
                    let entry = tally.regions[self.position.region].entries;
                    let pass = Pass { entry, number: token.iteration };
                    let met =
                        tally.footprints.visit(watch, apart, role, pass, read(&address), bytes);
                    if let Some(passes) = met {
                        tally.fault(effect.op, *cycle, passes);
                    }
                }
                EffectKind::Stop => {
                    self.position.in_flight = age + 1;
                    self.position.repeats = false;
                    continue;
                }
                EffectKind::Leave { region, moves } => {
                    transfers.leave.get_or_insert((*region, moves, token));
                }
                EffectKind::Call { region, moves } => {
                    transfers.call = Some((*region, moves, effect.op))
                }
                EffectKind::Start { process, moves } => {
                    fill(&mut state.values, moves);
                    events.push(Event::Starts(*process));
                }
                EffectKind::Push { channel, word } => {
                    state.fifos[*channel].push(word.iter().map(read), *cycle);
                    events.push(Event::Moved(*channel));
                }
                &EffectKind::Pop(channel) => {
                    state.fifos[channel].pop(*cycle);
                    events.push(Event::Moved(channel));
                }
                EffectKind::Assigned(probe) => tally.assignments.count(effect.op, probe, read),
                EffectKind::Print(arguments) => {
                    tally.print(effect.op, *cycle, arguments.iter().map(read))
                }
                EffectKind::Request { .. }
                | EffectKind::Open { .. }
                | EffectKind::Take(_)
                | EffectKind::Put { .. } => commands::give(&effect.kind, state, token.frame),
                &EffectKind::Drain(adapter) => {
                    state.ddr.drain(adapter);
                    let until = Until::Drained(adapter);
                    self.flushes.push(Wait { guard: effect.guard, until, op: effect.op });
                }
            }
            tally.executed[effect.op as usize] += 1;
        }
    }

    #[inline(always)]
    fn leave(
        &mut self,
        code: &Code,
        edge: &mut Edge,
        to: Option<usize>,
        moves: &[Move],
        token: Token,
    ) {
        let values = &mut edge.state.values;
        edge.tally.regions[self.position.region].iterations += token.iteration + 1;
        self.moving.clear();
        self.moving.extend(moves.iter().map(|each| each.from.read(values, token.frame)));
        if token.frame != 0 {
            let home = &code.regions[self.position.region].frame;
            let offset = token.frame as usize;
            values.copy_within(home.start + offset..home.end + offset, home.start);
        }
        for (each, &value) in moves.iter().zip(&self.moving) {
            values[each.to as usize] = value;
        }
        self.gaps.clear();
        self.hold = None;
        if let Some(region) = to {
            self.position = Position::entering(code, region);
            edge.tally.enter(region, edge.cycle + 1);
        } else if let Some(caller) = self.callers.pop() {
            self.position = caller.resumes;
            edge.tally.resume(caller, edge.cycle + 1);
        } else {
            self.life = Life::Idle;
            self.position.in_flight = 0;
        }
    }

    /// Oldest first.
    pub fn tokens<'a>(&'a self, region: &'a RegionCode) -> impl Iterator<Item = Token> + 'a {
        (0..self.position.in_flight).scan(self.position.oldest, |next, age| {
            Some(std::mem::replace(next, self.follower(region, *next, age)))
        })
    }

    /// Its stage means nothing if it has not started.
    #[inline(always)]
    fn follower(&self, region: &RegionCode, token: Token, age: u32) -> Token {
        token.follower(region, self.gaps.get(age as usize).copied().unwrap_or(0))
    }

    fn step_with_gaps(&mut self, region: &RegionCode) {
        let position = &mut self.position;
        let ii = region.ii.unwrap_or(1);
        position.oldest.stage += 1;
        if let (Some(gap), Some(_)) = (self.gaps.back_mut(), self.hold) {
            *gap += 1;
        }
        let behind = ii * position.in_flight + self.gaps.iter().sum::<u32>();
        if position.repeats && position.oldest.stage == behind {
            position.in_flight += 1;
            self.gaps.push_back(0);
        }
        if position.oldest.stage == region.depth {
            position.oldest = position.oldest.follower(region, self.gaps.pop_front().unwrap_or(0));
            position.in_flight -= 1;
        }
    }
}

impl Position {
    fn entering(code: &Code, region: usize) -> Self {
        let repeats = code.regions[region].ii.is_some();
        Self { region, oldest: Token::default(), in_flight: 1, repeats }
    }

    /// As so many `step`s.
    pub fn skip(&mut self, region: &RegionCode, cycles: u32) {
        let stage = self.oldest.stage.wrapping_add(cycles);
        self.oldest.stage = stage;
        let Some(ii) = region.ii.filter(|_| stage as i32 >= 0) else { return };
        let started = if self.repeats { stage / ii + 1 } else { self.in_flight };
        let finished = stage.checked_sub(region.depth).map_or(0, |beyond| beyond / ii + 1);
        let frame = u64::from(self.oldest.frame) + u64::from(finished) * region.frame.len() as u64;
        self.oldest = Token {
            iteration: self.oldest.iteration + u64::from(finished),
            stage: stage.wrapping_sub(finished * ii),
            frame: (frame % u64::from(region.ring_words.max(1))) as u32,
        };
        self.in_flight = started.saturating_sub(finished);
    }

    #[inline(always)]
    fn step(&mut self, region: &RegionCode) {
        self.oldest.stage = self.oldest.stage.wrapping_add(1);
        if self.repeats && Some(self.oldest.stage) == region.ii.map(|ii| ii * self.in_flight) {
            self.in_flight += 1;
        }
        if self.oldest.stage == region.depth {
            self.oldest = self.oldest.follower(region, 0);
            self.in_flight = self.in_flight.saturating_sub(1);
        }
    }
}

impl Token {
    #[inline(always)]
    fn follower(self, region: &RegionCode, gap: u32) -> Self {
        let stage = self.stage.wrapping_sub(region.ii.unwrap_or(0) + gap);
        Self { iteration: self.iteration + 1, stage, frame: region.next_frame(self.frame) }
    }
}

/// Gives a callee its arguments.
#[inline(always)]
fn fill(values: &mut [u64], moves: &[Move]) {
    for each in moves {
        values[each.to as usize] = each.from.read(values, 0);
    }
}
