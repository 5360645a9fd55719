//! A circuit as gates of one bit, simplified while it is built.
//!
//! It is an and-inverter graph that also has xors, multiplexers, carry cells and flip-flops. As in
//! synthesis, a constant input folds a gate away, and a gate that is asked for twice is built once
//! (*structural hashing*). An inverter is only a mark on a signal, since a LUT inverts for nothing.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A gate's output, or with the lowest bit set, its inverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signal(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// Zero, a port, or the output of a block whose area is counted elsewhere.
    Source,
    /// Stands for a signal that is built later, which closes a loop through a register.
    Forward(Signal),
    And([Signal; 2]),
    Xor([Signal; 2]),
    /// The condition, and the values if it is high and low.
    Mux([Signal; 3]),
    /// One place of a carry chain, from two signals and the carry into it. It takes no LUT.
    Carry([Signal; 3]),
    /// The xor beside such a place, which takes none either.
    Sum([Signal; 2]),
    /// The data, the enable and the synchronous reset.
    FlipFlop([Signal; 3]),
    /// One bit of all the words of a RAM, with what its two ports write there.
    Stored([Signal; 2]),
}

/// A gate comes after its inputs, unless it is a `Forward`.
pub struct Circuit {
    pub gates: Vec<Gate>,
    /// For each gate, the `owner` at the time when it was built.
    pub owners: Vec<u32>,
    pub owner: u32,
    /// What ports and blocks read. A gate that leads to none of these is not counted.
    pub outputs: Vec<Signal>,
    known: FxHashMap<Gate, Signal>,
}

impl Signal {
    pub const LOW: Self = Self(0);
    pub const HIGH: Self = Self(1);

    pub fn constant(is_high: bool) -> Self {
        Self(is_high.into())
    }

    pub fn is_constant(self) -> bool {
        self.gate() == 0
    }

    /// Its place in `Circuit::gates`.
    pub fn gate(self) -> usize {
        (self.0 >> 1) as usize
    }

    fn is_inverted(self) -> bool {
        self.0 & 1 == 1
    }

    fn inverted_if(self, inverts: bool) -> Self {
        Self(self.0 ^ u32::from(inverts))
    }
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        self.inverted_if(true)
    }
}

impl Gate {
    pub fn inputs(&self) -> &[Signal] {
        match self {
            Self::Source => &[],
            Self::Forward(input) => std::slice::from_ref(input),
            Self::And(inputs) | Self::Xor(inputs) => inputs,
            Self::Sum(inputs) | Self::Stored(inputs) => inputs,
            Self::Mux(inputs) | Self::Carry(inputs) | Self::FlipFlop(inputs) => inputs,
        }
    }

    /// Whether it must lie in a LUT.
    pub fn is_logic(&self) -> bool {
        matches!(self, Self::And(_) | Self::Xor(_) | Self::Mux(_))
    }
}

impl Circuit {
    pub fn new() -> Self {
        Self {
            gates: vec![Gate::Source],
            owners: vec![0],
            owner: 0,
            outputs: Vec::new(),
            known: FxHashMap::default(),
        }
    }

    /// So many signals of which nothing is known.
    pub fn sources(&mut self, count: usize) -> Vec<Signal> {
        (0..count).map(|_| self.push(Gate::Source)).collect()
    }

    /// Says what one of those turned out to be.
    pub fn resolve(&mut self, source: Signal, to: Signal) {
        self.gates[source.gate()] = Gate::Forward(to);
    }

    pub fn add(&mut self, gate: Gate) -> Signal {
        if let Some(&signal) = self.known.get(&gate) {
            return signal;
        }
        let signal = self.push(gate);
        self.known.insert(gate, signal);
        signal
    }

    fn push(&mut self, gate: Gate) -> Signal {
        self.gates.push(gate);
        self.owners.push(self.owner);
        Signal(2 * (self.gates.len() as u32 - 1))
    }

    pub fn and(&mut self, a: Signal, b: Signal) -> Signal {
        // A constant sorts first.
        let [a, b] = [a.min(b), a.max(b)];
        if a == Signal::LOW || a == !b {
            Signal::LOW
        } else if a == Signal::HIGH || a == b {
            b
        } else {
            self.add(Gate::And([a, b]))
        }
    }

    pub fn or(&mut self, a: Signal, b: Signal) -> Signal {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Signal, b: Signal) -> Signal {
        let inverts = a.is_inverted() != b.is_inverted();
        let [a, b] = [a.min(b), a.max(b)].map(|it| it.inverted_if(it.is_inverted()));
        let plain = if a == b {
            Signal::LOW
        } else if a == Signal::LOW {
            b
        } else {
            self.add(Gate::Xor([a, b]))
        };
        plain.inverted_if(inverts)
    }

    pub fn mux(&mut self, when: Signal, then: Signal, otherwise: Signal) -> Signal {
        match (then, otherwise) {
            _ if when.is_inverted() => self.mux(!when, otherwise, then),
            _ if when == Signal::LOW || then == otherwise => otherwise,
            (Signal::LOW, _) => self.and(!when, otherwise),
            (Signal::HIGH, _) => self.or(when, otherwise),
            (_, Signal::LOW) => self.and(when, then),
            (_, Signal::HIGH) => self.or(!when, then),
            _ => self.add(Gate::Mux([when, then, otherwise])),
        }
    }

    /// How many outputs and needed gates read each gate. Zero for one that is not needed.
    pub fn fanouts(&self) -> Vec<u32> {
        let mut fanouts = vec![0; self.gates.len()];
        let mut read = self.outputs.clone();
        while let Some(signal) = read.pop() {
            fanouts[signal.gate()] += 1;
            if fanouts[signal.gate()] == 1 {
                read.extend(self.gates[signal.gate()].inputs());
            }
        }
        fanouts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gate_is_built_once_and_a_constant_folds_it() {
        let mut circuit = Circuit::new();
        let [a, b] = circuit.sources(2)[..] else { unreachable!() };
        assert_eq!(circuit.xor(a, !b), !circuit.xor(b, a));
        assert_eq!(circuit.mux(a, b, Signal::LOW), circuit.and(b, a));
        assert_eq!(circuit.or(a, !a), Signal::HIGH);
        assert_eq!(circuit.gates.iter().filter(|gate| gate.is_logic()).count(), 2);
    }

    #[test]
    fn a_loop_that_no_output_reads_is_not_needed() {
        let mut circuit = Circuit::new();
        let old = circuit.sources(1)[0];
        let toggling = circuit.add(Gate::FlipFlop([!old, Signal::HIGH, Signal::LOW]));
        circuit.resolve(old, toggling);
        assert_eq!(circuit.fanouts()[toggling.gate()], 0);
        circuit.outputs.push(old);
        assert_eq!(circuit.fanouts()[toggling.gate()], 1);
    }
}
