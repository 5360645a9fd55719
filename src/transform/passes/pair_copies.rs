//! Unrolls by two a loop that only copies or fills arrays, so that it uses both ports of its RAMs.
//!
//! ```text
//! for (i = 0; i < 2048; i++)    =>    for (i = 0; i < 2048; i += 2)
//!   to[i] = from[i];                    to[i] = from[i], to[i + 1] = from[i + 1];
//! ```
//!
//! Such a loop has no arithmetic to build twice, so half its cycles go for the price of a second
//! address. It runs once the buffers have their RAMs, as only then is it known what a port costs.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::frontend::loops::{LoopFate, LoopId, LoopKind, PassNote, SourceLoop};
use crate::transform::analysis::cfg::{Cfg, NaturalLoopId};
use crate::transform::analysis::counted::{counted, counter};
use crate::transform::analysis::fact::Facts;
use crate::transform::analysis::invariance::is_invariant;
use crate::transform::analysis::linear::{Sums, Term};
use crate::transform::analysis::nest::{Nest, accessed};
use crate::transform::analysis::targets::{Pointers, Target};
use crate::transform::ir::declarations::BufferId;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{
    BlockId, Function, FunctionId, Inst, POINTER_BITS, Program, Terminator, ValueId,
};

/// A shorter loop does not repay the wiring of the second ports.
const FEWEST_TRIPS: u64 = 64;

/// A port that a buffer's RAM has anyway, besides the first.
#[derive(Clone, Copy)]
pub struct SparePort {
    pub word_bytes: u32,
    pub can_write: bool,
}

pub type SparePorts = SecondaryMap<BufferId, Option<SparePort>>;

type Targets = SecondaryMap<ValueId, Vec<Target>>;

/// Says whether any loop was unrolled.
pub fn pair_copies(program: &mut Program, pointers: &mut Pointers, ports: &SparePorts) -> bool {
    // A report has one factor for all the hardware's copies of a loop, so all must agree.
    let mut copies: BTreeMap<LoopId, Vec<Option<(FunctionId, BlockId)>>> = BTreeMap::new();
    for (id, function) in &program.functions {
        let cfg = Cfg::new(function);
        for natural in cfg.loops.keys() {
            let latch = cfg.latch(natural);
            let Some(source) = function.blocks[latch].latch_of else { continue };
            let suits = is_left_to_us(&program.loops[source])
                && has_suitable_count(function, &cfg, natural)
                && only_moves_words(function, &cfg, natural, &pointers.values[id], ports);
            copies.entry(source).or_default().push(suits.then_some((id, latch)));
        }
    }
    copies.retain(|_, all| all.iter().all(Option::is_some));

    for (&source, all) in &copies {
        for &(id, block) in all.iter().flatten() {
            double_body(&mut program.functions[id], block, &mut pointers.values[id]);
        }
        let source = &mut program.loops[source];
        source.fate = LoopFate::PartlyUnrolled(2);
        source.widening = 2;
        source.has_copied_body = true;
        source.notes.push(PassNote::UsesBothPorts);
    }
    !copies.is_empty()
}

fn is_left_to_us(source: &SourceLoop) -> bool {
    matches!(source.kind, LoopKind::Written | LoopKind::BlockCopy)
        && source.fate == LoopFate::Kept
        && !source.is_hinted
        && source.notes.is_empty()
}

/// A loop of one block, whose count is even, so that no iteration is left over.
fn has_suitable_count(function: &Function, cfg: &Cfg, natural: NaturalLoopId) -> bool {
    if cfg.loops[natural].blocks.len() > 1 {
        return false;
    }
    let trips = match counted(function, cfg, natural) {
        Some(test) => test.constant_trips(function),
        None => trips_of_pointer(function, cfg, natural),
    };
    trips.is_some_and(|trips| trips >= FEWEST_TRIPS && trips.is_multiple_of(2))
}

/// Of `do … while (p++ != a + 63)`. Until buffers have addresses, its bound is computed in the loop.
fn trips_of_pointer(function: &Function, cfg: &Cfg, natural: NaturalLoopId) -> Option<u64> {
    let block = cfg.latch(natural);
    let Terminator::Branch { condition, then, .. } = function.blocks[block].terminator else {
        return None;
    };
    let Inst::Pure(operator, args) = function.inst(condition) else { return None };
    let ends_if_equal = *operator == if then == block { Operator::Ne } else { Operator::Eq };
    if !ends_if_equal || function.width(args[0]) != POINTER_BITS {
        return None;
    }
    let no_facts = Facts::new();
    let loops = [natural];
    let mut sums = Sums::new(function, cfg, &no_facts, &loops);
    let gap = sums.address(args[0]).plus(&sums.address(args[1]), -1);
    let [(Term::Iteration(_), step)] = gap.terms[..] else { return None };
    let last = gap.constant.checked_neg()?.checked_div(step)?;
    let is_exact = !gap.may_wrap && gap.constant.checked_rem(step) == Some(0);
    Some(u64::try_from(last).ok().filter(|_| is_exact)? + 1)
}

/// It stores only what it loads or what never changes, and steps once through each of its buffers.
fn only_moves_words(
    function: &Function,
    cfg: &Cfg,
    natural: NaturalLoopId,
    targets: &Targets,
    ports: &SparePorts,
) -> bool {
    let mut buffers = Vec::new();
    for &value in &function.blocks[cfg.latch(natural)].body {
        let is_store = match *function.inst(value) {
            Inst::Phi(_) if counter(function, cfg, natural, value).is_some() => continue,
            Inst::Pure(..) => continue,
            Inst::Load { volatile: false, .. } => false,
            Inst::Store { value: stored, volatile: false, .. }
                if is_loaded(function, stored) || is_invariant(function, cfg, natural, stored) =>
            {
                true
            }
            _ => return false,
        };
        let Some((address, bytes)) = accessed(function, value) else { return false };
        let [Target { buffer, .. }] = targets[address][..] else { return false };
        let serves = |port: SparePort| port.word_bytes == bytes && (port.can_write || !is_store);
        if !ports[buffer].is_some_and(serves) || buffers.contains(&buffer) {
            return false;
        }
        buffers.push(buffer);
    }
    if buffers.is_empty() {
        return false;
    }
    // Two writes can share a cycle only if they are known to reach different words.
    let nest = Nest::new(function, cfg, &Facts::new(), &[natural]);
    nest.subscripts.values().all(|it| it.varying.is_none() && it.steps[0] != 0)
}

/// As it is, or with another width.
fn is_loaded(function: &Function, value: ValueId) -> bool {
    match function.inst(value) {
        Inst::Pure(Operator::ZExt | Operator::SExt | Operator::Trunc, args) => {
            is_loaded(function, args[0])
        }
        other => matches!(other, Inst::Load { .. }),
    }
}

/// The new copy goes first. So the old one still has the test, and all that is used after the loop.
fn double_body(function: &mut Function, block: BlockId, targets: &mut Targets) {
    let phis = function.phi_ids(block);
    let originals = function.blocks[block].body[phis.len()..].to_vec();
    let mut copy_of: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for &original in &originals {
        let mut inst = function.inst(original).clone();
        inst.map_operands(|operand| copy_of.get(&operand).copied().unwrap_or(operand));
        let copy = function.add_like(original, inst);
        targets[copy] = targets[original].clone();
        copy_of.insert(original, copy);
    }

    // The old copy finds each counter one step further on.
    let mut stepped: FxHashMap<ValueId, ValueId> = FxHashMap::default();
    for &phi in &phis {
        let next = function.incoming_from(phi, block).expect("the block is its own latch");
        stepped.insert(phi, copy_of[&next]);
    }
    function.replace_uses(|value| stepped.get(&value).copied().unwrap_or(value));

    let copies = originals.iter().map(|original| copy_of[original]);
    function.blocks[block].body.splice(phis.len()..phis.len(), copies);
}
