//! Busy regions as machine code for this computer.
//!
//! Nearly every cycle of a loop is *plain*: nothing waits, and its only effects are on RAM and DDR.
//! The machine code of a region runs such cycles whole. At the first that is not plain it computes
//! the values and returns, so `Process` alone knows how to stall, call, leave and report a fault.
//! Since the schedule is static, where the iterations stand by then follows by arithmetic.
//!
//! `x86` writes the code straight from the steps, in less time than a few hundred cycles take to
//! interpret. On other processors, and in designs with channels, every cycle is interpreted.

mod context;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::code::{Code, RegionCode, Wait};
use super::process::{Edge, Position};
use super::state::State;
use crate::invariants;
use context::Context;
#[cfg(target_arch = "x86_64")]
pub use x86::MachineCode;

/// Compiling a region takes about as long as interpreting so many cycles, and so many passes.
const WARM_CYCLES: u64 = 256;
const WARM_PASSES: u64 = 16;

#[cfg(not(target_arch = "x86_64"))]
pub enum MachineCode {}

#[cfg(not(target_arch = "x86_64"))]
impl MachineCode {
    fn compile(_: &Code, _: &RegionCode, _: &State) -> Option<Self> {
        None
    }

    fn run(&self, _: u32, _: &mut Context) -> Option<Wait> {
        match *self {}
    }
}

/// The machine code of a region that has been active for so many cycles, if that pays.
#[inline(always)]
pub fn if_busy<'a>(
    code: &Code,
    region: &'a RegionCode,
    state: &State,
    active: u64,
) -> Option<&'a MachineCode> {
    if let Some(compiled) = region.machine_code.get() {
        return compiled.as_ref();
    }
    let pass = u64::from(period(region));
    // Where all is verified, short runs put the machine code to the test too.
    let enough = if invariants::are_checked() { pass } else { WARM_CYCLES + WARM_PASSES * pass };
    if active < enough {
        return None;
    }
    region.machine_code.get_or_init(|| MachineCode::compile(code, region, state)).as_ref()
}

/// Runs the plain cycles from `edge.cycle` on, and then the first half of one more, which lies
/// before `end`. Gives what that one waits for.
pub fn run(
    machine_code: &MachineCode,
    region: &RegionCode,
    position: &mut Position,
    edge: &mut Edge,
    end: u64,
) -> Option<Wait> {
    let most_cycles = (end - edge.cycle - 1).min(u64::from(u32::MAX / 2));
    let slots = Slots::of(region, position);
    let mut context = Context::new(edge.state, edge.tally, slots, most_cycles);
    let wait = machine_code.run(slots.phase, &mut context);

    let cycles = most_cycles - context.cycles_left;
    edge.cycle += cycles;
    edge.tally.regions[position.region].active += cycles;
    position.skip(region, cycles as u32);
    wait
}

/// After so many cycles the same stages run again. A region that is no pipeline never gets there.
fn period(region: &RegionCode) -> u32 {
    region.ii.unwrap_or(region.depth)
}

/// The iterations in flight as the hardware sees them. That in slot `n` is in stage
/// `n × II + phase`, and every II cycles all move up a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Slots {
    phase: u32,
    /// A bit for each slot that holds an iteration.
    valid: u64,
    /// Whether the next move brings a new one into slot 0.
    repeats: bool,
    /// The frame that belongs to slot 0. Each slot above has the one before.
    first_frame: u32,
}

impl Slots {
    fn of(region: &RegionCode, position: &Position) -> Self {
        let Position { oldest, in_flight, repeats, .. } = *position;
        let Some(ii) = region.ii else {
            return Self { phase: oldest.stage, valid: 1, repeats: false, first_frame: 0 };
        };
        // Between two short iterations the next is the oldest, and its stage is below 0.
        let stage = oldest.stage as i32;
        let top_slot = stage.div_euclid(ii as i32);
        let valid = match in_flight {
            0 => 0,
            _ => ((1 << in_flight) - 1) << (top_slot as u32 + 1 - in_flight),
        };
        let frame = oldest.frame as i32 + top_slot * region.frame.len() as i32;
        let first_frame = frame.rem_euclid(region.ring_words.max(1) as i32) as u32;
        Self { phase: stage.rem_euclid(ii as i32) as u32, valid, repeats, first_frame }
    }
}
