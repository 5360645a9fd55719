//! Packs gates into LUTs.
//!
//! A *cut* of a gate is a set of signals from which it can be computed; with few enough of them, it
//! is one LUT. This is mapping by priority cuts (Mishchenko et al., ICCAD 2007) with only one cut
//! kept for each gate:
//!
//! 1. From the inputs on, each gate takes the best cut that can be made of its inputs and theirs.
//! 2. From the outputs back, a gate becomes a LUT if a register, a block or a chosen cut reads it.
//!
//! ```text
//! x = a & b;  y = x ^ c;  z = s ? y : d     =>     z = LUT(a, b, c, d, s)
//! ```
//!
//! A first round looks for the least depth, as synthesis does, and finds how often each LUT is
//! read. The second looks for the least *area flow*: the LUTs behind a cut, each divided among its
//! readers.

use super::gates::{Circuit, Gate};

/// No part file may give a LUT more.
const MOST_INPUTS: usize = 8;

/// Which gates become LUTs. `fanouts` is the circuit's.
pub fn luts(circuit: &Circuit, fanouts: &[u32], lut_inputs: usize) -> Vec<bool> {
    let mut mapper = Mapper {
        circuit,
        fanouts,
        lut_inputs,
        cuts: vec![Cut::default(); circuit.gates.len()],
        readers: fanouts.to_vec(),
    };
    for goal in [Goal::Depth, Goal::Area] {
        mapper.choose_cuts(goal);
        mapper.count_readers();
    }
    let gates = circuit.gates.iter().zip(mapper.readers);
    gates.map(|(gate, readers)| gate.is_logic() && readers > 0).collect()
}

#[derive(Clone, Copy)]
enum Goal {
    Depth,
    Area,
}

struct Mapper<'a> {
    circuit: &'a Circuit,
    fanouts: &'a [u32],
    lut_inputs: usize,
    /// Empty, and so of no cost, for a gate that is not logic.
    cuts: Vec<Cut>,
    readers: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Cut {
    leaves: [u32; MOST_INPUTS],
    size: usize,
    /// In LUTs, with its own.
    depth: u32,
    area_flow: f32,
}

impl Mapper<'_> {
    fn choose_cuts(&mut self, goal: Goal) {
        for (index, gate) in self.circuit.gates.iter().enumerate() {
            if gate.is_logic() && self.fanouts[index] > 0 {
                self.cuts[index] = self.best_cut(gate, goal);
            }
        }
    }

    fn best_cut(&self, gate: &Gate, goal: Goal) -> Cut {
        let inputs = gate.inputs();
        let is_logic = |place: &usize| self.cuts[inputs[*place].gate()].size > 0;
        let may_merge: u32 = (0..inputs.len()).filter(is_logic).map(|place| 1 << place).sum();

        // A gate with more inputs than a LUT is one all the same.
        let mut best = self.cut(gate, 0, MOST_INPUTS).expect("a gate has at most three inputs");
        for merged in (1..=may_merge).filter(|merged| merged & !may_merge == 0) {
            if let Some(cut) = self.cut(gate, merged, self.lut_inputs)
                && cut.is_better(&best, goal)
            {
                best = cut;
            }
        }
        best
    }

    /// With the cuts of the inputs whose bits are set in `merged`, and the other inputs themselves.
    fn cut(&self, gate: &Gate, merged: u32, most_leaves: usize) -> Option<Cut> {
        let mut cut = Cut { depth: 1, area_flow: 1.0, ..Cut::default() };
        for (place, input) in gate.inputs().iter().enumerate() {
            let itself = [input.gate() as u32];
            let is_merged = merged >> place & 1 == 1;
            for &leaf in if is_merged { self.cuts[input.gate()].leaves() } else { &itself } {
                if cut.leaves().contains(&leaf) {
                    continue;
                }
                if cut.size == most_leaves {
                    return None;
                }
                let behind = &self.cuts[leaf as usize];
                cut.leaves[cut.size] = leaf;
                cut.size += 1;
                cut.depth = cut.depth.max(behind.depth + 1);
                cut.area_flow += behind.area_flow / self.readers[leaf as usize].max(1) as f32;
            }
        }
        Some(cut)
    }

    fn count_readers(&mut self) {
        self.readers.fill(0);
        let gates = self.circuit.gates.iter().zip(self.fanouts);
        let fixed = gates.filter(|&(gate, &fanout)| fanout > 0 && !gate.is_logic());
        for signal in fixed.flat_map(|(gate, _)| gate.inputs()).chain(&self.circuit.outputs) {
            self.readers[signal.gate()] += 1;
        }
        for (index, cut) in self.cuts.iter().enumerate().rev() {
            if self.readers[index] > 0 {
                for &leaf in cut.leaves() {
                    self.readers[leaf as usize] += 1;
                }
            }
        }
    }
}

impl Cut {
    fn leaves(&self) -> &[u32] {
        &self.leaves[..self.size]
    }

    fn is_better(&self, other: &Self, goal: Goal) -> bool {
        let by_depth = self.depth.cmp(&other.depth);
        let by_area = self.area_flow.total_cmp(&other.area_flow);
        let by_size = self.size.cmp(&other.size);
        match goal {
            Goal::Depth => by_depth.then(by_size).then(by_area).is_lt(),
            Goal::Area => by_area.then(by_size).is_lt(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(circuit: &Circuit, lut_inputs: usize) -> usize {
        luts(circuit, &circuit.fanouts(), lut_inputs).into_iter().filter(|&is_lut| is_lut).count()
    }

    #[test]
    fn a_choice_of_four_fills_one_lut_of_six_inputs() {
        let mut circuit = Circuit::new();
        let [low, high, a, b, c, d] = circuit.sources(6)[..] else { unreachable!() };
        let first = circuit.mux(low, a, b);
        let second = circuit.mux(low, c, d);
        let chosen = circuit.mux(high, first, second);
        circuit.outputs.push(chosen);
        assert_eq!(count(&circuit, 6), 1);
        assert_eq!(count(&circuit, 4), 3);
    }
}
