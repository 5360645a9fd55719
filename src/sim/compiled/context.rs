//! What machine code is given, and the functions through which it has Rust do what is not simple.

use super::Slots;
use crate::datapath::graph::AdapterId;
use crate::sim::code::{Effect, Step, Wait};
use crate::sim::ddr::Handshake;
use crate::sim::state::State;
use crate::sim::tally::Tally;
use crate::sim::{commands, steps};

/// The pointers hold while the machine code runs, since nothing that it calls resizes a vector.
#[repr(C)]
pub struct Context {
    pub state: *mut State,
    pub values: *mut u64,
    pub ram: *mut u64,
    /// For each check, the start and the length of one range that passes it.
    pub surely_allowed: *const [u64; 2],
    pub handshakes: *const Handshake,
    pub stage_counts: *mut u64,
    pub op_counts: *mut u64,
    pub valid: u64,
    pub repeats: u64,
    pub first_frame_bytes: u64,
    pub cycles_left: u64,
    /// Set once this cycle is known not to be plain.
    pub is_special: u64,
}

impl Context {
    pub(super) fn new(state: &mut State, tally: &mut Tally, slots: Slots, cycles: u64) -> Self {
        Self {
            values: state.values.as_mut_ptr(),
            ram: state.ram.as_mut_ptr(),
            surely_allowed: state.surely_allowed.as_ptr(),
            handshakes: state.ddr.handshakes().as_ptr(),
            state,
            stage_counts: tally.stages.as_mut_ptr(),
            op_counts: tally.executed.as_mut_ptr(),
            valid: slots.valid,
            repeats: slots.repeats.into(),
            first_frame_bytes: 8 * u64::from(slots.first_frame),
            cycles_left: cycles,
            is_special: 0,
        }
    }
}

pub extern "C" fn run_step(state: &mut State, step: &Step, frame_bytes: u32) {
    // Only a `Carry` needs the next frame, and that is never left to this.
    steps::run(std::slice::from_ref(step), state, frame_bytes / 8, 0);
}

pub extern "C" fn allows(state: &mut State, wait: &Wait) -> bool {
    state.allows(wait.until)
}

pub extern "C" fn give_command(state: &mut State, effect: &Effect, frame_bytes: u32) {
    commands::give(&effect.kind, state, frame_bytes / 8);
}

// A burst needs the rest in every cycle, so each has a short way of its own.

pub extern "C" fn peek_limb(state: &mut State, adapter: u32) -> u64 {
    let mut limbs = [0];
    state.ddr.peek(AdapterId::from_u32(adapter), &mut limbs);
    limbs[0]
}

pub extern "C" fn take(state: &mut State, adapter: u32) {
    state.ddr.take(AdapterId::from_u32(adapter));
}

pub extern "C" fn put_limb(state: &mut State, adapter: u32, address: u64, data: u64, strobe: u64) {
    state.ddr.put(AdapterId::from_u32(adapter), address, &[data], strobe, 0);
}

pub extern "C" fn tick(state: &mut State) {
    state.ddr.tick();
}
