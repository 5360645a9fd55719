//! Finds the arrays that a loop steps through several words at a time.
//!
//! An iteration that uses `s[4 * j]` to `s[4 * j + 3]` queues for the ports of one RAM. Dealt to
//! four banks, each of those accesses has a bank of its own, the same in every iteration, so the
//! loop needs no multiplexer. A wrong guess is only slower, since any access can reach any bank.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use super::usage::Usages;
use crate::origin::Location;
use crate::transform::analysis::cfg::{Cfg, NaturalLoopId};
use crate::transform::analysis::fact::Facts;
use crate::transform::analysis::linear::{Linear, Sums, Term};
use crate::transform::analysis::nest::accessed;
use crate::transform::analysis::offsets::Offsets;
use crate::transform::analysis::targets::{Pointers, Target};
use crate::transform::ir::declarations::BufferId;
use crate::transform::ir::{Function, Inst, Program, ValueId};

/// With a power of two, the bank is the low bits of the index.
const BANK_COUNTS: [u64; 3] = [2, 4, 8];
/// Of a RAM made of LUTs, of which one may write.
const PORTS: u64 = 2;

/// The cyclic banks that would let a loop start its iterations sooner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Striding {
    pub location: Option<Location>,
    pub banks: u64,
}

struct Access {
    offsets: Offsets,
    is_store: bool,
}

pub fn note_strides(program: &Program, pointers: &Pointers, usages: &mut Usages) {
    for (id, function) in &program.functions {
        let cfg = Cfg::new(function);
        for (at, natural) in cfg.loops.iter().filter(|(_, natural)| natural.children.is_empty()) {
            let source = function.blocks[natural.latches[0]].latch_of.map(|it| &program.loops[it]);
            // Whoever unrolls a loop or sets its II has the array's banks to decide as well.
            let Some(source) = source.filter(|source| !source.is_hinted) else { continue };
            for (buffer, accesses) in accesses_of(function, &pointers.values[id], &cfg, at) {
                let usage = &mut usages[buffer];
                let banks = best_banks(&accesses, usage.usual_bytes());
                if banks > usage.striding.map_or(1, |known| known.banks) {
                    usage.striding = Some(Striding { location: source.location, banks });
                }
            }
        }
    }
}

fn accesses_of(
    function: &Function,
    targets: &SecondaryMap<ValueId, Vec<Target>>,
    cfg: &Cfg,
    natural: NaturalLoopId,
) -> BTreeMap<BufferId, Vec<Access>> {
    let no_facts = Facts::new();
    let loops = [natural];
    let mut sums = Sums::new(function, cfg, &no_facts, &loops);
    let mut accesses: BTreeMap<BufferId, Vec<Access>> = BTreeMap::new();
    for &value in cfg.loops[natural].blocks.iter().flat_map(|&block| &function.blocks[block].body) {
        let Some((address, _)) = accessed(function, value) else { continue };
        let is_store = matches!(function.inst(value), Inst::Store { .. });
        let offsets = offsets_in_buffer(&sums.address(address), targets);
        for target in &targets[address] {
            accesses.entry(target.buffer).or_default().push(Access { offsets, is_store });
        }
    }
    accesses
}

/// A term that is a pointer stands where the points-to analysis has found it.
fn offsets_in_buffer(address: &Linear, targets: &SecondaryMap<ValueId, Vec<Target>>) -> Offsets {
    let mut offsets = Offsets::exactly(address.constant);
    for &(term, factor) in &address.terms {
        offsets = offsets.plus(match (term, factor) {
            (Term::Base(_), 1) => continue,
            (Term::Value { value, .. }, 1) if targets[value].len() == 1 => {
                targets[value][0].offsets
            }
            _ => Offsets::every(factor.unsigned_abs(), 0),
        });
    }
    offsets
}

/// The fewest that serve an iteration as fast as any, with each access in a bank that is known.
fn best_banks(accesses: &[Access], word_bytes: u64) -> u64 {
    let keeps_to_one_bank = |banks: &u64| {
        accesses.iter().all(|access| access.offsets.stride.is_multiple_of(banks * word_bytes))
    };
    let choices = [1].into_iter().chain(BANK_COUNTS.into_iter().filter(keeps_to_one_bank));
    choices.min_by_key(|&banks| cycles(accesses, word_bytes, banks)).unwrap_or(1)
}

/// That the busiest bank needs for an iteration.
fn cycles(accesses: &[Access], word_bytes: u64, banks: u64) -> u64 {
    let bank_of = |access: &Access| (access.offsets.base as u64 / word_bytes) % banks;
    let of_bank = |bank: u64| {
        let own = accesses.iter().filter(|access| bank_of(access) == bank);
        let stores = own.clone().filter(|access| access.is_store).count() as u64;
        stores.max((own.count() as u64).div_ceil(PORTS))
    };
    (0..banks).map(of_bank).max().unwrap_or(0)
}
