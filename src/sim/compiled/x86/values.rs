//! Steps and wires in x86-64. `steps::run` and `Wire::read` say what each must compute.

use dynasmrt::x64::Rq as Register;
use dynasmrt::x64::Rq::{R10, R13, RAX, RBX, RCX, RDX};
use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::Writer;
use crate::sim::code::{Place, Step, StepKind, Wire};
use crate::sim::compiled::context;

/// Reads `a` into `rax` and applies an instruction with `b`, which needs a register only if it has
/// wiring.
macro_rules! apply {
    ($writer:ident, $instruction:ident, $step:ident) => {{
        let b = $step.b;
        $writer.read(RAX, $step.a);
        if let Some(Ok(short)) = b.as_constant().map(|value| i32::try_from(value as i64)) {
            emit!($writer; $instruction rax, short);
        } else if (b.left, b.right, b.mask) == (0, 0, u64::MAX) {
            emit!($writer; $instruction rax, [Rq(base(b.in_frame, R13)) + 8 * b.word as i32]);
        } else {
            $writer.read(RCX, b);
            emit!($writer; $instruction rax, rcx);
        }
    }};
}

impl<'a> Writer<'a> {
    pub(super) fn steps(&mut self, steps: &'a [Step]) {
        let mut has_next_frame = false;
        for step in steps {
            if matches!(step.kind, StepKind::Carry) {
                if !std::mem::replace(&mut has_next_frame, true) {
                    self.find_next_frame();
                }
                self.if_set(step.b, |writer| {
                    writer.read(RAX, step.a);
                    writer.write(step.to, R10);
                });
            } else if let StepKind::Peek { adapter, words: 1 } = step.kind {
                self.call_on(context::peek_limb as *const (), adapter);
                self.write(step.to, R13);
                has_next_frame = false;
            } else if self.compute(step) {
                self.write(step.to, R13);
            } else {
                self.call(context::run_step as *const (), step);
                has_next_frame = false;
            }
        }
    }

    /// Into `r10`, which a call destroys.
    fn find_next_frame(&mut self) {
        emit!(self;
            lea r10, [r13 + self.frame_bytes()]
            ; lea rax, [rbx + self.ring_bytes()]
            ; cmp r10, rax
            ; cmove r10, rbx
        );
    }

    /// Leaves the result in `rax`. False if the step is one for Rust.
    fn compute(&mut self, step: &Step) -> bool {
        use StepKind::*;
        match step.kind {
            Load { base } => {
                self.ram_index(step.a, step.b.mask);
                emit!(self; mov rax, [rbp + rax * 8 + 8 * base as i32]);
            }
            // Many are part of a `join`, or a plain copy.
            Or if step.b.as_constant() == Some(0) => self.read(RAX, step.a),
            Add => apply!(self, add, step),
            Sub => apply!(self, sub, step),
            Mul => self.with_operands(step, |it| emit!(it; imul rax, rcx)),
            And => apply!(self, and, step),
            Or => apply!(self, or, step),
            Xor => apply!(self, xor, step),
            // The processor takes the amount modulo 64, and we want zeros or signs beyond.
            Shl => self.with_operands(step, |it| {
                emit!(it; shl rax, cl; cmp rcx, 64; sbb rdx, rdx; and rax, rdx);
            }),
            LShr => self.with_operands(step, |it| {
                emit!(it; shr rax, cl; cmp rcx, 64; sbb rdx, rdx; and rax, rdx);
            }),
            AShr => self.with_operands(step, |it| {
                emit!(it; mov edx, 63; cmp rcx, rdx; cmova rcx, rdx; sar rax, cl);
            }),
            Eq => self.compare(step, |it| emit!(it; sete al)),
            Ne => self.compare(step, |it| emit!(it; setne al)),
            ULt => self.compare(step, |it| emit!(it; setb al)),
            ULe => self.compare(step, |it| emit!(it; setbe al)),
            SLt => self.compare(step, |it| emit!(it; setl al)),
            SLe => self.compare(step, |it| emit!(it; setle al)),
            Select(condition) => self.with_operands(step, |it| {
                it.test(condition);
                emit!(it; cmovz rax, rcx);
            }),
            _ => return false,
        }
        true
    }

    fn with_operands(&mut self, step: &Step, operate: impl FnOnce(&mut Self)) {
        self.read(RAX, step.a);
        self.read(RCX, step.b);
        operate(self);
    }

    fn compare(&mut self, step: &Step, set: impl FnOnce(&mut Self)) {
        apply!(self, cmp, step);
        set(self);
        emit!(self; movzx eax, al);
    }

    /// Into `rax`.
    pub(super) fn ram_index(&mut self, row: Wire, stride: u64) {
        self.read(RAX, row);
        if stride != 1 {
            emit!(self; imul rax, rax, stride as i32);
        }
    }

    pub(super) fn if_set(&mut self, guard: Wire, then: impl FnOnce(&mut Self)) {
        match guard.as_constant() {
            Some(0) => {}
            Some(_) => then(self),
            None => {
                let skip = self.code.new_dynamic_label();
                self.test(guard);
                emit!(self; jz => skip);
                then(self);
                emit!(self; => skip);
            }
        }
    }

    /// Sets the zero flag by a wire, and keeps `rax` and `rcx`.
    fn test(&mut self, wire: Wire) {
        if wire.as_constant().is_none() && wire.left == wire.right && wire.mask == 1 {
            emit!(self; test BYTE [Rq(base(wire.in_frame, R13)) + 8 * wire.word as i32], 1);
        } else {
            self.read(RDX, wire);
            emit!(self; test rdx, rdx);
        }
    }

    pub(super) fn read(&mut self, to: Register, wire: Wire) {
        if let Some(value) = wire.as_constant() {
            match i32::try_from(value as i64) {
                Ok(short) => emit!(self; mov Rq(to), short),
                Err(_) => emit!(self; mov Rq(to), QWORD value as i64),
            }
            return;
        }
        let Wire { left, right, mask, .. } = wire;
        let from = base(wire.in_frame, R13);
        let at = 8 * wire.word as i32;
        match (left, right, mask) {
            (56, 56, 0xff) => return emit!(self; movzx Rd(to), BYTE [Rq(from) + at]),
            (48, 48, 0xffff) => return emit!(self; movzx Rd(to), WORD [Rq(from) + at]),
            (32, 32, 0xffff_ffff) => return emit!(self; mov Rd(to), [Rq(from) + at]),
            _ => emit!(self; mov Rq(to), [Rq(from) + at]),
        }
        // Unless the mask keeps a copy of the sign, the two shifts are one.
        if mask.leading_zeros() < right.into() {
            emit!(self; shl Rq(to), left as i8; sar Rq(to), right as i8);
        } else if left > right {
            emit!(self; shl Rq(to), (left - right) as i8);
        } else if right > left {
            emit!(self; shr Rq(to), (right - left) as i8);
        }
        match i32::try_from(mask as i64) {
            Ok(-1) => {}
            Ok(short) => emit!(self; and Rq(to), short),
            Err(_) if mask == u64::from(u32::MAX) => emit!(self; mov Rd(to), Rd(to)),
            Err(_) => emit!(self; mov rsi, QWORD mask as i64; and Rq(to), rsi),
        }
    }

    fn write(&mut self, to: Place, frame: Register) {
        emit!(self; mov [Rq(base(to.in_frame, frame)) + 8 * to.word as i32], rax);
    }
}

fn base(in_frame: i8, frame: Register) -> Register {
    if in_frame == 0 { RBX } else { frame }
}
