//! Verilog's operators on words, as the gates that Yosys makes of them. A word has its lowest bit
//! first.

use super::gates::{Circuit, Gate, Signal};

pub type Word = Vec<Signal>;

/// A carry chain for fewer places than this is plain logic.
const SHORTEST_CHAIN: usize = 3;

pub struct Operators {
    pub circuit: Circuit,
    pub lut_inputs: usize,
    /// Whether the carry chain forms a sum's bits too.
    pub chain_sums: bool,
}

/// A value, and the condition under which it is chosen.
pub struct Choice {
    pub when: Signal,
    pub value: Word,
}

impl Operators {
    pub fn binary(&mut self, operator: &str, mut a: Word, mut b: Word, is_signed: bool) -> Word {
        let sign = a.last().copied().unwrap_or(Signal::LOW);
        match operator {
            "<<" => return self.shift_left(a, &b),
            ">>" => return self.shift_right(a, &b, Signal::LOW),
            ">>>" => return self.shift_right(a, &b, sign),
            "*" => return self.product(&a, &b),
            _ => {}
        }
        let bits = a.len().max(b.len());
        a.resize(bits, Signal::LOW);
        b.resize(bits, Signal::LOW);
        if is_signed && bits > 0 {
            // Signed numbers are in the order of unsigned ones whose top bits are swapped.
            std::mem::swap(&mut a[bits - 1], &mut b[bits - 1]);
        }
        match operator {
            "&" => self.bitwise(&a, &b, Circuit::and),
            "|" => self.bitwise(&a, &b, Circuit::or),
            "^" => self.bitwise(&a, &b, Circuit::xor),
            "+" => self.sum(&a, &b, Signal::LOW),
            "-" => self.sum(&a, &inverted(&b), Signal::HIGH),
            "==" => vec![!self.differs(&a, &b)],
            "!=" => vec![self.differs(&a, &b)],
            "<" => vec![self.less(&a, &b, Signal::LOW)],
            "<=" => vec![self.less(&a, &b, Signal::HIGH)],
            _ => unreachable!("no netlist has a `{operator}`"),
        }
    }

    fn bitwise(
        &mut self,
        a: &[Signal],
        b: &[Signal],
        gate: fn(&mut Circuit, Signal, Signal) -> Signal,
    ) -> Word {
        a.iter().zip(b).map(|(&a, &b)| gate(&mut self.circuit, a, b)).collect()
    }

    pub fn select(&mut self, when: Signal, then: &[Signal], otherwise: &[Signal]) -> Word {
        then.iter().zip(otherwise).map(|(&a, &b)| self.circuit.mux(when, a, b)).collect()
    }

    pub fn any(&mut self, terms: Word) -> Signal {
        self.or_tree(terms, self.lut_inputs)
    }

    /// The same for terms that are gates of two inputs, of which a LUT holds half as many.
    fn any_of_pairs(&mut self, terms: Word) -> Signal {
        self.or_tree(terms, self.lut_inputs / 2)
    }

    /// A tree whose nodes each fill a LUT.
    fn or_tree(&mut self, mut terms: Word, first_group: usize) -> Signal {
        terms.retain(|&term| term != Signal::LOW);
        terms.sort_unstable();
        terms.dedup();
        let mut group = first_group.max(2);
        while terms.len() > 1 {
            let join = |terms: &[Signal]| {
                terms.iter().fold(Signal::LOW, |so_far, &term| self.circuit.or(so_far, term))
            };
            terms = terms.chunks(group).map(join).collect();
            group = self.lut_inputs;
        }
        terms.pop().unwrap_or(Signal::LOW)
    }

    /// A multiplexer as and-or logic. In each bit, the choices that agree share one term.
    pub fn one_hot(&mut self, choices: &[Choice], bits: usize) -> Word {
        let mut word = Word::new();
        for bit in 0..bits {
            let mut column: Vec<_> = choices.iter().map(|it| (it.value[bit], it.when)).collect();
            column.retain(|&(value, _)| value != Signal::LOW);
            column.sort_unstable();
            let mut terms = Word::new();
            for alike in column.chunk_by(|a, b| a.0 == b.0) {
                let when = match alike {
                    [(_, only)] => *only,
                    _ => self.any(alike.iter().map(|&(_, when)| when).collect()),
                };
                terms.push(self.circuit.and(when, alike[0].0));
            }
            word.push(self.any_of_pairs(terms));
        }
        word
    }

    fn sum(&mut self, a: &[Signal], b: &[Signal], mut carry: Signal) -> Word {
        let is_short = a.len() < SHORTEST_CHAIN;
        let circuit = &mut self.circuit;
        let mut word = Word::new();
        for (&a, &b) in a.iter().zip(b) {
            let differ = circuit.xor(a, b);
            // Below an operand's lowest one and above both operands, there is nothing to add.
            let is_idle = a == carry || b == carry || differ == Signal::LOW;
            if is_short || is_idle {
                word.push(circuit.xor(differ, carry));
                carry =
                    if a == carry || b == carry { carry } else { circuit.mux(differ, carry, a) };
            } else if self.chain_sums {
                word.push(circuit.add(Gate::Sum([differ, carry])));
                carry = circuit.add(Gate::Carry([differ, a, carry]));
            } else {
                word.push(circuit.xor(differ, carry));
                carry = circuit.add(Gate::Carry([a, b, carry]));
            }
        }
        word
    }

    fn differs(&mut self, a: &[Signal], b: &[Signal]) -> Signal {
        let differences = self.bitwise(a, b, Circuit::xor);
        if is_constant(a) || is_constant(b) {
            self.any(differences)
        } else {
            self.any_of_pairs(differences)
        }
    }

    /// Whether `a < b`, with `if_equal` for a tie. Each piece that fills a LUT says whether it is
    /// equal and whether it is less, and a carry chain joins the pieces.
    fn less(&mut self, a: &[Signal], b: &[Signal], if_equal: Signal) -> Signal {
        let has_constant = is_constant(a) || is_constant(b);
        let piece_bits = if has_constant { self.lut_inputs } else { self.lut_inputs / 2 }.max(1);
        let is_short = a.len().div_ceil(piece_bits) < SHORTEST_CHAIN;
        let circuit = &mut self.circuit;
        let mut result = if_equal;
        for (a, b) in a.chunks(piece_bits).zip(b.chunks(piece_bits)) {
            let mut is_equal = Signal::HIGH;
            let mut is_less = Signal::LOW;
            for (&a, &b) in a.iter().zip(b) {
                let differ = circuit.xor(a, b);
                is_equal = circuit.and(is_equal, !differ);
                is_less = circuit.mux(differ, b, is_less);
            }
            result = if is_short {
                circuit.mux(is_equal, result, is_less)
            } else {
                circuit.add(Gate::Carry([is_equal, is_less, result]))
            };
        }
        result
    }

    /// A barrel shifter: a row of multiplexers for each bit of the amount.
    fn shift_right(&mut self, mut word: Word, amount: &[Signal], fill: Signal) -> Word {
        let rows = (word.len().next_power_of_two().ilog2() as usize).min(amount.len());
        for (row, &shifts) in amount[..rows].iter().enumerate() {
            let mut shifted = word[1 << row..].to_vec();
            shifted.resize(word.len(), fill);
            word = self.select(shifts, &shifted, &word);
        }
        let is_too_far = self.any(amount[rows..].to_vec());
        self.select(is_too_far, &vec![fill; word.len()], &word)
    }

    fn shift_left(&mut self, mut word: Word, amount: &[Signal]) -> Word {
        word.reverse();
        let mut shifted = self.shift_right(word, amount, Signal::LOW);
        shifted.reverse();
        shifted
    }

    /// A multiplier's area is counted elsewhere, but a power of two needs none.
    fn product(&mut self, a: &[Signal], b: &[Signal]) -> Word {
        let ones = b.iter().filter(|&&bit| bit == Signal::HIGH).count();
        if is_constant(b) && ones == 1 {
            let zeros = b.iter().take_while(|&&bit| bit == Signal::LOW);
            return zeros.chain(a).copied().collect();
        }
        self.circuit.outputs.extend(a.iter().chain(b));
        self.circuit.sources(a.len() + b.len())
    }

    /// One bit of a register, which takes the last of `writes` whose condition holds.
    ///
    /// Keeping the old value is the work of the flip-flop's enable, and a constant at either end of
    /// the choice that of its synchronous reset. Neither takes a LUT.
    pub fn flip_flop(&mut self, writes: &[Choice], bit: usize, enable: Signal) -> Gate {
        let mut writes = writes;
        let mut reset = Signal::LOW;
        if let [earlier @ .., last] = writes
            && !earlier.is_empty()
            && last.value[bit].is_constant()
        {
            reset = last.when;
            writes = earlier;
        } else if let [first, second] = writes
            && first.value[bit].is_constant()
        {
            reset = !second.when;
            writes = &writes[1..];
        }
        let mut data = writes[0].value[bit];
        for write in &writes[1..] {
            data = self.circuit.mux(write.when, write.value[bit], data);
        }
        Gate::FlipFlop([data, enable, reset])
    }
}

pub fn inverted(word: &[Signal]) -> Word {
    word.iter().map(|&bit| !bit).collect()
}

pub fn is_constant(word: &[Signal]) -> bool {
    word.iter().all(|bit| bit.is_constant())
}
