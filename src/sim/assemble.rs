//! Turns each scheduled operation into steps, waits and effects. Wide values are split into words
//! here, so that the machine meets them only in the few operations whose words depend on each
//! other.

use super::assignments::Probe;
use super::code::{
    Effect, EffectKind, Extent, Move, Place, Stage, Step, StepKind, Until, Wait, Wire, words_of,
};
use super::layout::Layout;
use super::needed::Needed;
use super::nudge::Nudge;
use crate::bits::mask;
use crate::datapath::graph::{AdapterId, Check, Op, OpId, OpKind, RegionId, Shape};
use crate::datapath::operand::{Operand, Source};
use crate::design::Design;
use crate::memory::plan::BankId;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::{Action, ChannelId};
use crate::transform::ir::operator::Operator;

/// Without `needed`, every value is computed.
pub fn assemble(design: &Design, nudge: Option<Nudge>, needed: Option<&Needed>) -> Layout {
    let mut layout = Layout::new(design);
    for (function, module) in &design.modules {
        for (region, data) in &module.datapath.regions {
            let depth = layout.code.regions[layout.code.region_number(function, region)].depth;
            let mut stages: Vec<_> = (0..depth).map(|_| Stage::default()).collect();
            for &op in &data.ops {
                let stage = &mut stages[module.schedule.slots[op].stage as usize];
                let layout = &mut layout;
                let mut assembler =
                    Assembler { design, nudge, layout, stage, function, region, op };
                if needed.is_none_or(|needed| needed[function][op]) {
                    assembler.add();
                } else {
                    assembler.add_without_value();
                }
            }
            layout.code.stages.extend(stages);
        }
    }
    layout
}

struct Assembler<'a> {
    design: &'a Design,
    nudge: Option<Nudge>,
    layout: &'a mut Layout,
    stage: &'a mut Stage,
    function: FunctionId,
    region: RegionId,
    op: OpId,
}

/// Some wiring, and the words that it starts from.
#[derive(Clone, Copy)]
struct Signal {
    place: Place,
    wiring: Operand,
}

impl Signal {
    fn map(self, rewire: impl FnOnce(Operand) -> Operand) -> Self {
        Self { wiring: rewire(self.wiring), ..self }
    }

    fn word(self, index: u32) -> Self {
        self.map(|wiring| wiring.slice(64 * index, 64))
    }

    fn extended(self, width: u32, signed: bool) -> Self {
        self.map(|wiring| if signed { wiring.resize_signed(width) } else { wiring.resize(width) })
    }
}

impl<'a> Assembler<'a> {
    fn data(&self) -> &'a Op {
        &self.design.datapath(self.function).ops[self.op]
    }

    fn add(&mut self) {
        let (op, to) = (self.data(), self.place_of(self.op));
        let operands: Vec<_> = op.operands.iter().map(|&operand| self.signal(operand)).collect();
        match &op.kind {
            OpKind::Param(_) | OpKind::Phi => {}
            OpKind::Pure(operator) => self.pure(*operator, &operands, op.width, to),
            OpKind::Join => self.join(&operands, to),
            OpKind::Divide { signed } => {
                let operators = if *signed {
                    [Operator::SDiv, Operator::SRem]
                } else {
                    [Operator::UDiv, Operator::URem]
                };
                let width = operands[0].wiring.width.max(operands[1].wiring.width);
                let halves = [0, 1].map(|half| {
                    let place = self.layout.reserve(width);
                    self.pure(operators[half], &operands, width, place);
                    self.whole(place, operands[half].wiring.width)
                });
                self.join(&halves, to);
            }
            OpKind::Carry(phi) => {
                let (guard, width) =
                    (self.guard(), self.design.datapath(self.function).ops[*phi].width);
                for index in 0..words_of(width) {
                    let value = self.low_bits(operands[0].word(index), width);
                    self.step(StepKind::Carry, self.place_of(*phi).plus(index), value, guard);
                }
            }
            OpKind::Result { callee, index } => {
                // A callee that never returns has no results.
                if let Some(&(place, width)) =
                    self.layout.code.functions[*callee].results.get(*index as usize)
                {
                    self.join(&[self.whole(place, width).extended(op.width, false)], to);
                }
            }
            OpKind::Load(bank) => {
                let stride = words_of(self.design.memory.banks[*bank].word_bits);
                let row = self.row(*bank, operands.first());
                for index in 0..words_of(op.width).min(stride) {
                    let base = self.layout.code.banks[*bank].start + index as usize;
                    self.step(
                        StepKind::Load { base },
                        to.plus(index),
                        row,
                        Wire::constant(stride.into()),
                    );
                }
                if op.guard.is_some() {
                    self.effect(EffectKind::Count);
                }
            }
            OpKind::Store(id) => {
                let bank = &self.design.memory.banks[*id];
                let enables = operands.last().filter(|_| bank.byte_enables);
                let row = self.row(*id, operands[..operands.len() - enables.iter().len()].get(1));
                let stride = words_of(bank.word_bits);
                for index in 0..stride {
                    let base = self.layout.code.banks[*id].start + index as usize;
                    let data = self.wire(operands[0].word(index));
                    let enables = enables.map(|all| all.map(|wiring| wiring.slice(8 * index, 8)));
                    let enables = self.wire_or(enables.as_ref(), 0xff);
                    self.effect(EffectKind::Store {
                        base,
                        stride,
                        row,
                        data,
                        enables,
                        is_first: index == 0,
                    });
                }
            }
            &OpKind::Fetch { adapter, .. } => {
                self.wait(Until::Ready(adapter));
                let address = self.wire(operands[0]);
                self.effect(EffectKind::Request { adapter, address });
            }
            &OpKind::Open { adapter, .. } => {
                let address = self.wire(operands[0]);
                let extent = Box::new(self.extent(adapter, &operands[1..]));
                self.effect(EffectKind::Open { adapter, address, extent });
            }
            &OpKind::Receive(adapter) | &OpKind::Take(adapter) => {
                let none = Wire::constant(0);
                self.step(StepKind::Peek { adapter, words: words_of(op.width) }, to, none, none);
                self.take(adapter);
            }
            &OpKind::Put(adapter) => {
                let data = (0..words_of(op.operands[1].width))
                    .map(|index| self.wire(operands[1].word(index)))
                    .collect();
                self.put(adapter, data);
            }
            &OpKind::Flush(adapter) | &OpKind::Close(adapter) => {
                self.effect(EffectKind::Drain(adapter))
            }
            OpKind::Call(callee) => {
                let targets = self.registers(*callee, &self.design.datapath(*callee).params);
                let moves = self.moves(&operands, &targets);
                let code = &self.layout.code.functions[*callee];
                self.effect(match self.design.program.functions[*callee].process {
                    Some(_) => EffectKind::Start { process: code.process, moves },
                    None => EffectKind::Call { region: code.first_region, moves },
                });
            }
            &OpKind::Channel(channel, action) if !op.ends_a_call(&self.design.program) => {
                self.channel(channel, action, &operands);
            }
            OpKind::Exit { to, fills } => {
                let moves = self.moves(&operands, &self.registers(self.function, fills));
                let region = Some(self.layout.code.region_number(self.function, *to));
                self.effect(EffectKind::Leave { region, moves });
            }
            OpKind::Return | OpKind::Channel(..) => {
                let moves = self
                    .moves(&operands, &self.layout.code.functions[self.function].results.clone());
                self.effect(EffectKind::Leave { region: None, moves });
            }
            OpKind::Repeat => {
                let (goes_on, stops) = (self.guard(), self.layout.reserve(1));
                self.step(StepKind::Eq, stops, goes_on, Wire::constant(0));
                self.stage.effects.push(Effect {
                    guard: Wire::whole(stops),
                    op: self.number(),
                    is_counted: false,
                    kind: EffectKind::Stop,
                });
            }
            &OpKind::Check(Check::Promise { watch, role, bytes }) => {
                let apart = self.design.datapath(self.function).watches[watch].promise.apart;
                let address = self.wire(operands[0]);
                self.effect(EffectKind::Watch {
                    watch: (self.function, watch),
                    apart,
                    role,
                    address,
                    bytes,
                });
            }
            OpKind::Check(Check::Assigned(_)) => {
                let [wanted, kept] = [0, 1].map(|index| {
                    let words = words_of(op.operands[index].width);
                    let whole = operands[index].extended(64 * words, true);
                    (0..words).map(|word| self.wire(whole.word(word))).collect()
                });
                let overflows = self.wire(operands[2]);
                self.effect(EffectKind::Assigned(Box::new(Probe { wanted, kept, overflows })));
            }
            OpKind::Check(check) => {
                let mut value = self.wire(operands[0]);
                if *check == Check::Divisor {
                    for index in 1..words_of(op.operands[0].width) {
                        let high = self.wire(operands[0].word(index));
                        let either = self.layout.reserve(64);
                        self.step(StepKind::Or, either, value, high);
                        value = Wire::whole(either);
                    }
                }
                self.effect(EffectKind::Check { value, check: self.layout.code.checks.len() });
                self.layout.code.checks.push(check.clone());
            }
            OpKind::Print(_) => {
                let arguments = operands.iter().map(|&operand| self.wire(operand)).collect();
                self.effect(EffectKind::Print(arguments));
            }
        }
    }

    /// Only what it does to the cycles and the counts.
    fn add_without_value(&mut self) {
        let op = self.data();
        match op.kind {
            OpKind::Load(_) | OpKind::Store(_) if op.guard.is_some() => {
                self.effect(EffectKind::Count)
            }
            OpKind::Receive(adapter) | OpKind::Take(adapter) => self.take(adapter),
            OpKind::Put(adapter) => self.put(adapter, Vec::new()),
            OpKind::Exit { .. } => self.add(),
            _ => {}
        }
    }

    fn take(&mut self, adapter: AdapterId) {
        self.wait(Until::Valid(adapter));
        self.effect(EffectKind::Take(adapter));
    }

    fn put(&mut self, adapter: AdapterId, data: Vec<Wire>) {
        self.wait(Until::Ready(adapter));
        let operands = &self.data().operands;
        let [address, strobes, spill] = [0, 2, 3]
            .map(|index| self.wire_or(operands.get(index).map(|&it| self.signal(it)).as_ref(), 0));
        self.effect(EffectKind::Put { adapter, address, strobes, spill, data });
    }

    fn channel(&mut self, channel: ChannelId, action: Action, operands: &[Signal]) {
        let to = self.place_of(self.op);
        let none = Wire::constant(0);
        match action {
            Action::Pop => {
                for limb in 0..words_of(self.data().width) {
                    self.step(StepKind::Head(channel, limb as usize), to.plus(limb), none, none);
                }
                self.wait(Until::Word(channel));
                self.effect(EffectKind::Pop(channel));
            }
            Action::Push => {
                let limbs = operands.iter().flat_map(|&word| {
                    (0..words_of(word.wiring.width)).map(move |limb| word.word(limb))
                });
                let word = limbs.map(|limb| self.wire(limb)).collect();
                self.wait(Until::Room(channel));
                self.effect(EffectKind::Push { channel, word });
            }
            Action::IsEmpty => {
                self.step(StepKind::Level(channel), to, none, none);
                self.step(StepKind::Eq, to, Wire::whole(to), none);
            }
            Action::IsFull => self.step(StepKind::IsFull(channel), to, none, none),
            Action::Level => self.step(StepKind::Level(channel), to, none, none),
            Action::AwaitWord => self.wait(Until::Word(channel)),
            Action::AwaitRoom => self.wait(Until::Room(channel)),
            Action::AwaitTaken => self.wait(Until::Taken(channel)),
        }
    }

    /// The copies of a ping-pong buffer count as further rows.
    fn row(&mut self, bank: BankId, row: Option<&Signal>) -> Wire {
        let row = self.wire_or(row, 0);
        let memory = &self.design.memory;
        let Some((handover, _)) = self.design.program.dataflow.ping_pong(memory.banks[bank].buffer)
        else {
            return row;
        };
        let rows = self.layout.code.banks[bank].len() / memory.banks[bank].limbs_in_a_row();
        let is_far = memory.network.is_on_far_side(self.function, handover);
        let in_copy = self.layout.reserve(64);
        self.step(StepKind::InCopy { handover, is_far }, in_copy, row, Wire::constant(rows as u64));
        Wire::whole(in_copy)
    }

    fn extent(&mut self, adapter: AdapterId, operands: &[Signal]) -> Extent {
        let first = self.wire(operands[0]);
        match self.design.adapters[adapter].kind.shape() {
            Some(Shape::Rows { levels }) => {
                let mut of_each_level = |all: Signal| {
                    let part = |level| all.map(|wiring| wiring.slice(32 * level, 32));
                    (0..levels).map(|level| self.wire(part(level))).collect()
                };
                let repeats = of_each_level(operands[1]);
                Extent::Rows { takes: first, repeats, pitches: of_each_level(operands[2]) }
            }
            Some(Shape::OpenEnded) => {
                Extent::OpenEnded { bytes: first, may_go_on: self.wire(operands[1]) }
            }
            _ => Extent::Line { takes: first },
        }
    }

    fn pure(&mut self, operator: Operator, operands: &[Signal], width: u32, to: Place) {
        use Operator::*;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let is_signed = matches!(operator, SDiv | SRem | AShr | SLt | SLe | SExt);
        let b_is_signed = is_signed && operator != AShr;
        let widest = width.max(a.wiring.width).max(b.wiring.width);
        match operator {
            ZExt | SExt | Trunc => self.join(&[a.extended(width, is_signed)], to),
            And | Or | Xor | Select => {
                let condition = (operator == Select).then(|| self.wire(a));
                for index in 0..words_of(width) {
                    let (a, b) = (
                        self.low_bits(operands[operands.len() - 2].word(index), width),
                        self.low_bits(b.word(index), width),
                    );
                    self.step(
                        condition.map_or_else(|| narrow(operator), StepKind::Select),
                        to.plus(index),
                        a,
                        b,
                    );
                }
            }
            Add | Offset | Sub | Mul if widest <= 64 => {
                let [a, b] = [a, b].map(|operand| self.low_bits(operand, width));
                self.step(narrow(operator), to, a, b);
            }
            _ if widest <= 64 => {
                let (a, b) =
                    (self.wire(a.extended(64, is_signed)), self.wire(b.extended(64, b_is_signed)));
                self.step(narrow(operator), to, a, b);
            }
            Shl | LShr if width > 128 && b.wiring.width <= 64 => {
                let (words, amount) = (self.gather(a), self.wire(b));
                self.step(
                    StepKind::ShiftWords { words: words_of(width), left: operator == Shl },
                    to,
                    words,
                    amount,
                );
            }
            _ if widest > 128 => {
                let words = words_of(widest);
                let a = self.gather(a.extended(64 * words, is_signed));
                let b = self.gather(b.extended(64 * words, b_is_signed));
                let result = self.layout.reserve(widest);
                self.step(StepKind::Wide { operator, words }, result, a, b);
                self.join(&[self.whole(result, width)], to);
            }
            _ => {
                let (a, b) = (
                    self.gather(a.extended(128, is_signed)),
                    self.gather(b.extended(128, b_is_signed)),
                );
                let result = self.layout.reserve(128);
                self.step(StepKind::Double(operator), result, a, b);
                self.join(&[self.whole(result, width)], to);
            }
        }
    }

    /// Writes the parts side by side.
    fn join(&mut self, parts: &[Signal], to: Place) {
        let total = parts.iter().map(|part| part.wiring.width).sum();
        if total <= 64 && parts.len() > 2 && parts.iter().all(|it| it.wiring == parts[0].wiring) {
            // Copies of one value, as a narrow write puts on a wide bus, are one multiplication.
            let starts = (0..total).step_by(parts[0].wiring.width as usize);
            let (value, ones) = (self.wire(parts[0]), starts.map(|start| 1u64 << start).sum());
            return self.step(StepKind::Mul, to, value, Wire::constant(ones));
        }
        for index in 0..words_of(total) {
            let (mut start, mut wires) = (0u32, Vec::new());
            for part in parts {
                let (skipped, shift) =
                    ((64 * index).saturating_sub(start), start.saturating_sub(64 * index));
                if shift < 64 && skipped < part.wiring.width {
                    wires.push(
                        self.wire(part.map(|wiring| wiring.slice(skipped, 64).shifted(shift))),
                    );
                }
                start += part.wiring.width;
            }
            let to = to.plus(index);
            self.step(
                StepKind::Or,
                to,
                wires[0],
                wires.get(1).copied().unwrap_or(Wire::constant(0)),
            );
            wires
                .iter()
                .skip(2)
                .for_each(|&wire| self.step(StepKind::Or, to, Wire::whole(to), wire));
        }
    }

    /// Copies a signal to words of its own, and names the first.
    fn gather(&mut self, signal: Signal) -> Wire {
        let place = self.layout.reserve(signal.wiring.width);
        self.join(&[signal], place);
        Wire::whole(place)
    }

    /// A signal's low 64 bits. Those that straddle two words are first put together in one.
    fn wire(&mut self, signal: Signal) -> Wire {
        let Operand { source, low, bits, extended, shift, .. } = signal.word(0).wiring;
        if let Source::Constant(value) = source {
            return Wire::constant(value as u64);
        }
        let (mut place, mut low) = (signal.place.plus(low / 64), low % 64);
        if low + bits > 64 {
            let lower = Wire { right: low as u8, mask: u64::MAX >> low, ..Wire::whole(place) };
            let upper = Wire { left: 64 - low as u8, ..Wire::whole(place.plus(1)) };
            (place, low) = (self.layout.reserve(64), 0);
            self.step(StepKind::Or, place, lower, upper);
        }
        let (left, right) = ((64 - low - bits) as u8, (64 - bits - shift) as u8);
        Wire { left, right, mask: (mask(extended) << shift) as u64, ..Wire::whole(place) }
    }

    /// For a result of this width that higher bits cannot reach, so that they may be rubbish.
    fn low_bits(&mut self, signal: Signal, width: u32) -> Wire {
        let wire = self.wire(signal);
        let is_in_place = wire.left == wire.right && u32::from(64 - wire.left) >= width.min(64);
        let is_whole = is_in_place && wire.mask.trailing_ones() >= width.min(64);
        if is_whole { Wire { left: 0, right: 0, mask: u64::MAX, ..wire } } else { wire }
    }

    fn wire_or(&mut self, signal: Option<&Signal>, otherwise: u64) -> Wire {
        signal.map_or(Wire::constant(otherwise), |&signal| self.wire(signal))
    }

    fn guard(&mut self) -> Wire {
        self.wire_or(self.data().guard.map(|guard| self.signal(guard)).as_ref(), 1)
    }

    fn signal(&self, wiring: Operand) -> Signal {
        let place = match wiring.source {
            Source::Op(op) => self.place_of(op),
            Source::Input(input) => self.layout.code.inputs[input],
            Source::Constant(_) | Source::WideConstant(_) => Place::default(),
        };
        Signal { place, wiring }
    }

    fn whole(&self, place: Place, width: u32) -> Signal {
        Signal { place, wiring: Operand::whole(Source::Op(self.op), width) }
    }

    fn place_of(&self, op: OpId) -> Place {
        let place = self.layout.code.functions[self.function].places[op];
        if self.design.datapath(self.function).ops[op].region == self.region {
            place
        } else {
            Place::fixed(place.word)
        }
    }

    fn registers(&self, function: FunctionId, ops: &[OpId]) -> Vec<(Place, u32)> {
        let (places, datapath) =
            (&self.layout.code.functions[function].places, self.design.datapath(function));
        ops.iter().map(|&op| (places[op], datapath.ops[op].width)).collect()
    }

    fn moves(&mut self, operands: &[Signal], targets: &[(Place, u32)]) -> Vec<Move> {
        let mut moves = Vec::new();
        for (operand, &(place, width)) in operands.iter().zip(targets) {
            for index in 0..words_of(width) {
                moves.push(Move { from: self.wire(operand.word(index)), to: place.word + index });
            }
        }
        moves
    }

    fn number(&self) -> u32 {
        self.layout.code.functions[self.function].first_op as u32 + self.op.as_u32()
    }

    fn step(&mut self, kind: StepKind, to: Place, a: Wire, b: Wire) {
        let kind = match (kind, self.nudge) {
            (StepKind::Float(operation), Some(nudge)) => StepKind::NudgedFloat(operation, nudge),
            (kind, _) => kind,
        };
        self.stage.steps.push(Step { kind, to, a, b });
    }

    /// A command to an adapter waits for room whatever its guard says.
    fn wait(&mut self, until: Until) {
        let guard = if matches!(until, Until::Ready(_)) { Wire::constant(1) } else { self.guard() };
        self.stage.waits.push(Wait { guard, until, op: self.number() });
    }

    fn effect(&mut self, kind: EffectKind) {
        let guard = self.guard();
        let is_counted = self.data().guard.is_some();
        self.stage.effects.push(Effect { guard, op: self.number(), is_counted, kind });
    }
}

fn narrow(operator: Operator) -> StepKind {
    match operator {
        Operator::Add | Operator::Offset => StepKind::Add,
        Operator::Sub => StepKind::Sub,
        Operator::Mul => StepKind::Mul,
        Operator::And => StepKind::And,
        Operator::Or => StepKind::Or,
        Operator::Xor => StepKind::Xor,
        Operator::Shl => StepKind::Shl,
        Operator::LShr => StepKind::LShr,
        Operator::AShr => StepKind::AShr,
        Operator::Eq => StepKind::Eq,
        Operator::Ne => StepKind::Ne,
        Operator::ULt => StepKind::ULt,
        Operator::ULe => StepKind::ULe,
        Operator::SLt => StepKind::SLt,
        Operator::SLe => StepKind::SLe,
        Operator::Float(operation) => StepKind::Float(operation),
        _ => StepKind::Divide(operator),
    }
}
