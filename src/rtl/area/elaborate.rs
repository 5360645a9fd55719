//! Turns the nets of a design into gates.
//!
//! A net is built when it is first read, so that constant and equal bits pass through wires, ports
//! and registers. A register that is read while it is being built closes a loop, and stands for
//! unknown bits there.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};

use super::drivers::{Driver, FlatDesign, NetId, Test, Write};
use super::gates::{Circuit, Signal};
use super::operators::{Choice, Operators, Word, inverted};
use crate::bits::Bits;
use crate::device::Device;
use crate::rtl::netlist::{Arm, Expr};
use crate::rtl::print::is_chain;
use crate::transform::ir::FunctionId;

/// With so many nets under way, a further register or wire is put off. That bounds the stack.
const DEEPEST_REGISTER: u32 = 100;
const DEEPEST_WIRE: u32 = 400;

/// Each gate's owner is the number of its net.
pub struct Elaborator<'a> {
    design: &'a FlatDesign<'a>,
    operators: Operators,
    words: SecondaryMap<NetId, Option<Word>>,
    /// What was given for a net before it was built.
    stand_ins: SecondaryMap<NetId, Option<Word>>,
    begun: EntitySet<NetId>,
    depth: u32,
}

impl<'a> Elaborator<'a> {
    pub fn new(design: &'a FlatDesign<'a>, device: &Device) -> Self {
        let operators = Operators {
            circuit: Circuit::new(),
            lut_inputs: device.lut_inputs() as usize,
            chain_sums: device.carry_chain_sums(),
        };
        let mut elaborator = Self {
            design,
            operators,
            words: SecondaryMap::new(),
            stand_ins: SecondaryMap::new(),
            begun: EntitySet::new(),
            depth: 0,
        };
        for id in design.nets.keys() {
            crate::cancel::checkpoint();
            elaborator.read(id);
        }
        elaborator
    }

    pub fn circuit(&mut self) -> &mut Circuit {
        &mut self.operators.circuit
    }

    pub fn finish(mut self) -> Circuit {
        let mut outputs = Word::new();
        for &id in &self.design.outputs {
            outputs.extend(self.read(id));
        }
        for &(function, pin) in &self.design.block_pins {
            outputs.extend(self.word(function, pin));
        }
        self.operators.circuit.outputs.extend(outputs);
        self.operators.circuit
    }

    fn read(&mut self, id: NetId) -> &[Signal] {
        if self.words[id].is_none() {
            let net = &self.design.nets[id];
            let must_wait = match net.driver {
                // State bits all depend on each other, and following them would find no constant.
                Driver::Register { .. } if net.bits == 1 => self.depth > 0,
                Driver::Register { .. } => self.begun.contains(id) || self.depth > DEEPEST_REGISTER,
                _ => self.depth > DEEPEST_WIRE,
            };
            if must_wait {
                let circuit = &mut self.operators.circuit;
                return self.stand_ins[id].get_or_insert_with(|| circuit.sources(net.bits));
            }
            self.build(id);
        }
        self.stand_ins[id].as_ref().or(self.words[id].as_ref()).expect("the net has been built")
    }

    fn build(&mut self, id: NetId) {
        let reader = std::mem::replace(&mut self.operators.circuit.owner, id.index() as u32);
        self.begun.insert(id);
        self.depth += 1;
        let mut word = self.driven(id);
        self.depth -= 1;
        self.operators.circuit.owner = reader;

        // A wire in a loop is met again on the way round, and the first result holds.
        if self.words[id].is_some() {
            return;
        }
        word.resize(self.design.nets[id].bits, Signal::LOW);
        for (&stand_in, &bit) in self.stand_ins[id].iter().flatten().zip(&word) {
            self.operators.circuit.resolve(stand_in, bit);
        }
        self.words[id] = Some(word);
    }

    fn driven(&mut self, id: NetId) -> Word {
        let net = &self.design.nets[id];
        let function = net.function;
        match &net.driver {
            Driver::Outside => self.operators.circuit.sources(net.bits),
            Driver::Net(other) => self.read(*other).to_vec(),
            Driver::Value(value) => self.word(function, value),
            Driver::Any(terms) => {
                let terms = terms.iter().map(|(term, _)| self.truth(function, term)).collect();
                vec![self.operators.any(terms)]
            }
            Driver::Mux { arms, may_overlap } => self.mux(function, arms, *may_overlap, net.bits),
            Driver::Register { start, writes } => self.register(function, start, writes, net.bits),
        }
    }

    fn mux(&mut self, function: FunctionId, arms: &[Arm], may_overlap: bool, bits: usize) -> Word {
        let mut choices = Vec::new();
        for arm in arms {
            let when = self.truth(function, &arm.when);
            choices.push(Choice { when, value: self.sized(function, &arm.value, bits) });
        }
        if !is_chain(arms, may_overlap) {
            return self.operators.one_hot(&choices, bits);
        }
        let mut word = choices.pop().map_or_else(Word::new, |last| last.value);
        for choice in choices.iter().rev() {
            word = self.operators.select(choice.when, &choice.value, &word);
        }
        word
    }

    fn register(&mut self, function: FunctionId, start: &Bits, all: &[Write], bits: usize) -> Word {
        let mut writes = Vec::new();
        for write in all {
            let mut when = Signal::HIGH;
            for &test in &write.tests {
                let passes = match test {
                    Test::Holds(condition) => self.truth(function, condition),
                    Test::Fails(condition) => !self.truth(function, condition),
                };
                when = self.operators.circuit.and(when, passes);
            }
            if when != Signal::LOW {
                writes.push(Choice { when, value: self.sized(function, write.value, bits) });
            }
        }
        let enable = self.operators.any(writes.iter().map(|write| write.when).collect());
        let mut word = Word::new();
        for bit in 0..bits {
            let first = Signal::constant(start.bit(bit as u32));
            if writes.iter().all(|write| write.value[bit] == first) {
                word.push(first);
            } else {
                let flip_flop = self.operators.flip_flop(&writes, bit, enable);
                word.push(self.operators.circuit.add(flip_flop));
            }
        }
        word
    }

    fn truth(&mut self, function: FunctionId, condition: &Expr) -> Signal {
        match &self.word(function, condition)[..] {
            [only] => *only,
            bits => self.operators.any(bits.to_vec()),
        }
    }

    fn sized(&mut self, function: FunctionId, value: &Expr, bits: usize) -> Word {
        let mut word = self.word(function, value);
        word.resize(bits, Signal::LOW);
        word
    }

    pub fn word(&mut self, function: FunctionId, value: &Expr) -> Word {
        match value {
            Expr::Number { value, bits } => {
                (0..*bits).map(|bit| Signal::constant(value.bit(bit))).collect()
            }
            Expr::Name(name) => self.named(function, name).to_vec(),
            Expr::Slice { name, low, bits } => {
                let whole = self.named(function, name).iter().copied();
                whole.skip(*low as usize).take(*bits as usize).collect()
            }
            Expr::Join(parts) => parts.iter().flat_map(|part| self.word(function, part)).collect(),
            Expr::Copies(count, part) => self.word(function, part).repeat(*count as usize),
            Expr::Signed(operand) => self.word(function, operand),
            Expr::Unary("~", operand) => inverted(&self.word(function, operand)),
            Expr::Unary("!", operand) => vec![!self.truth(function, operand)],
            Expr::Unary("|", operand) => vec![self.truth(function, operand)],
            Expr::Unary(operator, _) => unreachable!("no netlist has a unary `{operator}`"),
            Expr::Choice(parts) => {
                let when = self.truth(function, &parts[0]);
                let then = self.word(function, &parts[1]);
                let otherwise = self.sized(function, &parts[2], then.len());
                self.operators.select(when, &then, &otherwise)
            }
            Expr::Chain("||", terms) => {
                let terms = terms.iter().map(|term| self.truth(function, term)).collect();
                vec![self.operators.any(terms)]
            }
            Expr::Chain("&&", terms) => {
                let failures = terms.iter().map(|term| !self.truth(function, term)).collect();
                vec![!self.operators.any(failures)]
            }
            Expr::Chain(operator, terms) => {
                let is_signed = matches!(terms[0], Expr::Signed(_));
                let mut word = self.word(function, &terms[0]);
                for term in &terms[1..] {
                    let operand = self.word(function, term);
                    word = self.operators.binary(operator, word, operand, is_signed);
                }
                word
            }
        }
    }

    fn named(&mut self, function: FunctionId, name: &str) -> &[Signal] {
        match self.design.find(function, name) {
            Some(id) => self.read(id),
            None => &[],
        }
    }
}
