//! A region's cycles in x86-64: one piece of code for each phase of the II, in a ring.
//!
//! A phase first runs the steps and looks at the waits of each valid stage, oldest first, just as
//! `Process::settle` does. If the cycle is plain, their effects follow. `values` has what a step and
//! a wire become.
//!
//! | Register | Holds |
//! |---|---|
//! | `r12` | The `Context` |
//! | `rbx`, `rbp` | The array of values, and that of RAM |
//! | `r13` | The array of values, moved to the present iteration's frame |
//! | `r14`, `r15` | The valid slots, and the cycles that are left |
//! | `rax`, `rcx`, `rdx` | Operands |

/// Appends instructions to `self.code`.
macro_rules! emit {
    ($writer:expr; $($instructions:tt)*) => {
        dynasmrt::dynasm!($writer.code; .arch x64; $($instructions)*)
    };
}

/// Where a field lies in the `Context`.
macro_rules! field {
    ($name:ident) => {
        std::mem::offset_of!(crate::sim::compiled::context::Context, $name) as i32
    };
}

mod values;

use std::mem::offset_of;

use dynasmrt::x64::Assembler;
use dynasmrt::x64::Rq::{R8, RAX, RCX, RDX};
use dynasmrt::{AssemblyOffset, DynamicLabel, DynasmApi, DynasmLabelApi, ExecutableBuffer};

use super::context::{self, Context};
use super::period;
use crate::datapath::graph::AdapterId;
use crate::sim::code::{Code, Effect, EffectKind, RegionCode, Stage, StepKind, Until, Wait, Wire};
use crate::sim::ddr::{BYTE_MASKS, Handshake};
use crate::sim::state::State;

/// The valid slots are the bits of one register.
const MOST_SLOTS: u32 = 63;
/// So that every offset into an array fits an instruction.
const MOST_WORDS: usize = 1 << 27;

/// It points into the `Code` that holds it.
pub struct MachineCode {
    buffer: ExecutableBuffer,
    /// By phase.
    entries: Vec<AssemblyOffset>,
    /// It returns the place of one of these, or else -1.
    waits: Vec<Wait>,
}

struct Writer<'a> {
    code: Assembler,
    stages: &'a [Stage],
    region: &'a RegionCode,
    has_ddr: bool,
    waits: Vec<Wait>,
    leave: DynamicLabel,
}

impl MachineCode {
    pub(super) fn compile(code: &Code, region: &RegionCode, state: &State) -> Option<Self> {
        let stages = &code.stages[region.first_stage..][..region.depth as usize];
        let fits = region.depth.div_ceil(period(region)) <= MOST_SLOTS
            && state.values.len().max(state.ram.len()).max(code.ops.len()) <= MOST_WORDS;
        if !fits || !stages.iter().all(|stage| stays_within_ram(stage, state.ram.len())) {
            return None;
        }
        let mut assembler = Assembler::new().ok()?;
        let leave = assembler.new_dynamic_label();
        let has_ddr = !state.ddr.traffic().is_empty();
        let mut writer =
            Writer { code: assembler, stages, region, has_ddr, waits: Vec::new(), leave };
        let entries = writer.write_all();
        // It fails where the system lets no program write code.
        writer.code.commit().ok()?;
        Some(Self { buffer: writer.code.finalize().ok()?, entries, waits: writer.waits })
    }

    pub(super) fn run(&self, phase: u32, context: &mut Context) -> Option<Wait> {
        type Entry = extern "C" fn(&mut Context, *const u8) -> isize;
        // SAFETY: the buffer starts with a function of this type. It uses only the words that the
        // layout reserved, and the rows that `stays_within_ram` has looked at.
        let enter = unsafe { std::mem::transmute::<*const u8, Entry>(self.buffer.as_ptr()) };
        let place = enter(context, self.buffer.ptr(self.entries[phase as usize]));
        usize::try_from(place).ok().map(|place| self.waits[place])
    }
}

/// Machine code checks no index, so each row's wiring must keep it within the array.
fn stays_within_ram(stage: &Stage, words: usize) -> bool {
    let is_inside = |base: usize, row: Wire, stride: u64| {
        (base as u128 + u128::from(row.mask) * u128::from(stride)) < words as u128
    };
    let loads_do = stage.steps.iter().all(|step| match step.kind {
        StepKind::Load { base } => is_inside(base, step.a, step.b.mask),
        _ => true,
    });
    let stores_do = stage.effects.iter().all(|effect| match effect.kind {
        EffectKind::Store { base, stride, row, .. } => is_inside(base, row, stride.into()),
        _ => true,
    });
    loads_do && stores_do
}

fn is_plain(effect: &Effect) -> bool {
    use EffectKind::*;
    matches!(
        effect.kind,
        Count | Store { .. } | Request { .. } | Open { .. } | Take(_) | Put { .. }
    )
}

impl<'a> Writer<'a> {
    /// Gives where each phase begins.
    fn write_all(&mut self) -> Vec<AssemblyOffset> {
        // With the return address, seven words keep the stack aligned for calls.
        emit!(self;
            push rbx; push rbp; push r12; push r13; push r14; push r15; push rax
            ; mov r12, rdi
            ; mov rbx, [r12 + field!(values)]
            ; mov rbp, [r12 + field!(ram)]
            ; mov r13, rbx
            ; mov r14, [r12 + field!(valid)]
            ; mov r15, [r12 + field!(cycles_left)]
            ; jmp rsi
        );
        let [first_phase, settled] = [(); 2].map(|()| self.code.new_dynamic_label());
        emit!(self; => first_phase);
        let phases = 0..period(self.region);
        let entries = phases.map(|phase| self.write_phase(phase, settled)).collect();
        self.move_up();
        emit!(self;
            jmp => first_phase
            ; => settled
            ; mov rax, -1
            ; => self.leave
            ; mov [r12 + field!(cycles_left)], r15
            ; pop rcx; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
            ; ret
        );
        entries
    }

    fn write_phase(&mut self, phase: u32, settled: DynamicLabel) -> AssemblyOffset {
        let entry = self.code.offset();
        let ii = period(self.region);
        let oldest_first: Vec<u32> = (phase..self.region.depth).step_by(ii as usize).collect();
        let oldest_first = || oldest_first.iter().rev().copied();
        for stage in oldest_first() {
            let Stage { steps, waits, effects } = &self.stages[stage as usize];
            if !steps.is_empty() || !waits.is_empty() || !effects.iter().all(is_plain) {
                self.if_valid(stage, Self::settle);
            }
        }
        if self.region.ii.is_none() && phase + 1 == ii {
            emit!(self; jmp => settled);
            return entry;
        }
        emit!(self;
            cmp QWORD [r12 + field!(is_special)], 0
            ; jne => settled
            ; test r15, r15
            ; jz => settled
        );
        for stage in oldest_first() {
            self.if_valid(stage, Self::take_effect);
        }
        if self.has_ddr {
            self.call_with_state(context::tick as *const ());
        }
        emit!(self; dec r15);
        entry
    }

    /// Writes one half of a stage.
    fn if_valid(&mut self, stage: u32, half: fn(&mut Self, u32)) {
        let Some(ii) = self.region.ii else { return half(self, stage) };
        let slot = stage / ii;
        let skip = self.code.new_dynamic_label();
        emit!(self; bt r14, slot as i8; jnc => skip);
        half(self, stage);
        emit!(self; => skip);
    }

    /// Puts `r13` at the frame of the iteration that is in this stage.
    fn find_frame(&mut self, stage: u32) {
        let Some(ii) = self.region.ii else { return };
        emit!(self; mov r13, [r12 + field!(first_frame_bytes)]);
        if stage >= ii {
            emit!(self;
                sub r13, (stage / ii) as i32 * self.frame_bytes()
                ; lea rax, [r13 + self.ring_bytes()]
                ; cmovs r13, rax
            );
        }
        emit!(self; add r13, rbx);
    }

    /// Every iteration goes to the next slot, and a new one may start.
    fn move_up(&mut self) {
        emit!(self;
            add r14, r14
            ; or r14, [r12 + field!(repeats)]
            ; mov rax, [r12 + field!(first_frame_bytes)]
            ; add rax, self.frame_bytes()
            ; xor ecx, ecx
            ; cmp rax, self.ring_bytes()
            ; cmove rax, rcx
            ; mov [r12 + field!(first_frame_bytes)], rax
        );
    }

    fn settle(&mut self, stage: u32) {
        self.find_frame(stage);
        let stage = &self.stages[stage as usize];
        self.steps(&stage.steps);
        for wait in &stage.waits {
            let place = self.waits.len() as i32;
            self.waits.push(*wait);
            self.if_set(wait.guard, |writer| {
                match wait.until {
                    Until::Ready(it) => writer.read_handshake(it, offset_of!(Handshake, ready)),
                    Until::Valid(it) => writer.read_handshake(it, offset_of!(Handshake, valid)),
                    _ => writer.call(context::allows as *const (), wait),
                }
                emit!(writer; test al, al; mov eax, place; jz => writer.leave);
            });
        }
        for effect in stage.effects.iter().filter(|effect| !is_plain(effect)) {
            self.if_set(effect.guard, |writer| writer.mark_special(effect));
        }
    }

    /// Into `al`.
    fn read_handshake(&mut self, adapter: AdapterId, field: usize) {
        let at = adapter.as_u32() as usize * size_of::<Handshake>() + field;
        emit!(self; mov rax, [r12 + field!(handshakes)]; mov al, [rax + at as i32]);
    }

    /// A check that passes is plain after all.
    fn mark_special(&mut self, effect: &Effect) {
        let passes = self.code.new_dynamic_label();
        if let EffectKind::Check { value, check } = effect.kind {
            self.read(RAX, value);
            let range = 16 * check as i32;
            emit!(self;
                mov rcx, [r12 + field!(surely_allowed)]
                ; sub rax, [rcx + range]
                ; cmp rax, [rcx + range + 8]
                ; jb => passes
            );
        }
        emit!(self; mov QWORD [r12 + field!(is_special)], 1; => passes);
    }

    fn take_effect(&mut self, stage: u32) {
        self.count(field!(stage_counts), self.region.first_stage + stage as usize);
        let is_counted_check =
            |it: &Effect| it.is_counted && matches!(it.kind, EffectKind::Check { .. });
        let effects = self.stages[stage as usize].effects.iter();
        let effects = Vec::from_iter(effects.filter(|it| is_plain(it) || is_counted_check(it)));
        if !effects.is_empty() {
            self.find_frame(stage);
        }
        for effect in effects {
            self.if_set(effect.guard, |writer| writer.plain_effect(effect));
        }
    }

    fn plain_effect(&mut self, effect: &'a Effect) {
        match effect.kind {
            EffectKind::Count | EffectKind::Check { .. } => {}
            EffectKind::Store { base, stride, row, data, enables, is_first } => {
                self.ram_index(row, stride.into());
                self.store(8 * base as i32, data, enables);
                if !is_first {
                    return;
                }
            }
            EffectKind::Take(adapter) => self.call_on(context::take as *const (), adapter),
            EffectKind::Put { adapter, address, strobes, spill, ref data }
                if data.len() <= 1 && spill.as_constant() == Some(0) =>
            {
                self.read(RDX, address);
                self.read(RCX, data.first().copied().unwrap_or(Wire::constant(0)));
                self.read(R8, strobes);
                self.call_on(context::put_limb as *const (), adapter);
            }
            _ => self.call(context::give_command as *const (), effect),
        }
        if effect.is_counted {
            self.count(field!(op_counts), effect.op as usize);
        }
    }

    /// To the word that `rax` counts from `base`.
    fn store(&mut self, base: i32, data: Wire, enables: Wire) {
        self.read(RCX, data);
        if enables.as_constant() == Some(0xff) {
            emit!(self; mov [rbp + rax * 8 + base], rcx);
            return;
        }
        self.read(RDX, enables);
        emit!(self;
            movzx edx, dl
            ; mov rsi, QWORD BYTE_MASKS.as_ptr() as i64
            ; xor rcx, [rbp + rax * 8 + base]
            ; and rcx, [rsi + rdx * 8]
            ; xor [rbp + rax * 8 + base], rcx
        );
    }

    fn count(&mut self, counts: i32, number: usize) {
        emit!(self; mov rax, [r12 + counts]; inc QWORD [rax + 8 * number as i32]);
    }

    /// One of `context`'s functions, with the state, `subject` and the frame.
    fn call<T>(&mut self, function: *const (), subject: *const T) {
        emit!(self; mov rsi, QWORD subject as i64; mov rdx, r13; sub rdx, rbx);
        self.call_with_state(function);
    }

    /// With the state, the adapter, and whatever is in `rdx`, `rcx` and `r8`.
    fn call_on(&mut self, function: *const (), adapter: AdapterId) {
        emit!(self; mov esi, adapter.as_u32() as i32);
        self.call_with_state(function);
    }

    fn call_with_state(&mut self, function: *const ()) {
        emit!(self; mov rdi, [r12 + field!(state)]; mov rax, QWORD function as i64; call rax);
    }

    fn frame_bytes(&self) -> i32 {
        8 * self.region.frame.len() as i32
    }

    fn ring_bytes(&self) -> i32 {
        8 * self.region.ring_words as i32
    }
}
