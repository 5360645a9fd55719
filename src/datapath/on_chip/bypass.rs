//! Which reads of a RAM take the latest write from a register.
//!
//! A loop may keep one element in a variable, and swap it for another now and then:
//!
//! ```text
//! if (key != last) { bins[last] = held; held = bins[key]; }
//! ```
//!
//! The next iteration may read what this one writes back, and the one after that may write back
//! what was read. Through the RAM that takes three cycles for two iterations. A *bypass* hands the
//! written word to the next read directly, if their addresses are equal, which allows an II of 1.
//!
//! `#pragma gatelens forward` asks for a bypass at any read that may meet one store. In
//! `bins[key[i]]++` only the data decide whether two iterations meet. With the addresses compared
//! at run time, the recurrence is the addition alone, and no longer goes through the RAM.

use crate::datapath::context::Source;
use crate::datapath::order::Aliasing;
use crate::directive::{Move, PragmaId};
use crate::memory::plan::{Access, AccessKind, BankKind, OnChip};
use crate::transform::analysis::cfg::NaturalLoopId;
use crate::transform::analysis::nest::Meeting;
use crate::transform::ir::{Inst, ValueId};
use crate::transform::passes::forward::{Match, Request};

/// How many values are searched for the load that a variable comes from.
const MOST_SEARCHED: usize = 24;

pub struct Bypass {
    pub request: Request,
    /// The one that asked for it, if any did.
    pub pragma: Option<PragmaId>,
}

pub fn requests(source: &Source) -> Vec<Bypass> {
    let mut bypasses = Vec::new();
    let mut aliasing = None;
    for (id, natural) in &source.cfg.loops {
        if !source.loops.pipelines.contains_key(&natural.header) {
            continue;
        }
        let body = natural.blocks.iter().flat_map(|&block| &source.function.blocks[block].body);
        let (stores, loads): (Vec<&Access>, Vec<&Access>) = body
            .filter_map(|&value| source.access(value))
            .partition(|access| access.kind == AccessKind::Store);
        let asked = asked_of(source, id);
        for store in &stores {
            let Some(layout) = ram_of(source, store) else { continue };
            let candidates = match asked {
                Some(_) => loads_like(source, store, &loads),
                None => Vec::from_iter(load_written_back(source, store)),
            };
            let window = asked.map_or(1, |(_, distance)| distance);
            for load in candidates {
                let aliasing = aliasing.get_or_insert_with(|| Aliasing::new(source));
                let is_too_near = match only_meeting(source, aliasing, &stores, store.value, load) {
                    Meeting::Assumed => true,
                    Meeting::Proven(distance) => asked.is_some() && distance <= window,
                    Meeting::Never => false,
                };
                if is_too_near {
                    let matching = Match::Compared { window, address_bits: layout.offset_bits };
                    let request = Request { store: store.value, load, matching };
                    bypasses.push(Bypass { request, pragma: asked.map(|(pragma, _)| pragma) });
                }
            }
        }
    }
    bypasses
}

/// The last `forward` pragma that speaks of a pipeline, with its distance.
fn asked_of(source: &Source, natural: NaturalLoopId) -> Option<(PragmaId, u32)> {
    let nest = &source.loops.pipelines[&source.cfg.loops[natural].header];
    let mut moves = source.context.program.constraints.moves.iter().rev();
    moves.find_map(|asked| {
        let Move::Forward { distance } = asked.what else { return None };
        let mut levels = nest.levels.iter().filter_map(|level| level.source);
        levels.any(|level| asked.loops.contains(&level)).then_some((asked.pragma, distance))
    })
}

/// Those that read whole words of what a store writes.
fn loads_like(source: &Source, store: &Access, loads: &[&Access]) -> Vec<ValueId> {
    let is_alike = |load: &&&Access| {
        ram_of(source, load).is_some()
            && load.targets[0].buffer == store.targets[0].buffer
            && load.bytes == store.bytes
    };
    loads.iter().filter(is_alike).map(|load| load.value).collect()
}

/// For a plain, aligned access to one buffer in RAM. Two of one size meet only at equal addresses.
fn ram_of<'a>(source: &Source<'a>, access: &Access) -> Option<&'a OnChip> {
    let memory = source.context.memory;
    let [target] = &access.targets[..] else { return None };
    let layout = memory.on_chip(target.buffer)?;
    let is_aligned =
        access.bytes.is_power_of_two() && target.offsets.alignment() >= access.bytes.into();
    let is_ram = memory.banks[*layout.banks.first()?].kind != BankKind::Register;
    (is_ram && is_aligned && !source.is_volatile(access.value)).then_some(layout)
}

/// If a store writes a variable as earlier iterations left it: the load of the same buffer from
/// which that variable comes.
fn load_written_back(source: &Source, store: &Access) -> Option<ValueId> {
    let Source { function, cfg, .. } = *source;
    let natural = cfg.loop_of[cfg.block_of[store.value]?]?;
    let Inst::Store { value: held, .. } = *function.inst(store.value) else { return None };
    let is_held = |value| cfg.is_carried(function, value) && cfg.defines(natural, value);
    // In a flattened nest, a second phi chooses between that one and the start of a row.
    let inst = function.inst(held);
    if !(is_held(held) || matches!(inst, Inst::Phi(_)) && inst.operands().into_iter().any(is_held))
    {
        return None;
    }
    let mut found = vec![held];
    for next in 0..MOST_SEARCHED {
        let &value = found.get(next)?;
        if let Some(load) = source.access(value) {
            let is_alike = ram_of(source, load).is_some()
                && load.targets[0].buffer == store.targets[0].buffer
                && function.width(value) == function.width(held);
            if is_alike {
                return Some(value);
            }
            continue;
        }
        for operand in function.inst(value).operands() {
            if cfg.defines(natural, operand) && !found.contains(&operand) {
                found.push(operand);
            }
        }
    }
    None
}

/// How soon a load may read what one store wrote in an earlier iteration. It counts as never if
/// the load may also read anything else that the loop writes.
fn only_meeting(
    source: &Source,
    aliasing: &mut Aliasing,
    stores: &[&Access],
    cause: ValueId,
    load: ValueId,
) -> Meeting {
    for store in stores {
        let meets_in_pass = source.comes_before(store.value, load)
            && aliasing.in_one_pass(store.value, load) != Meeting::Never;
        let is_another_cause = store.value != cause
            && aliasing.between_iterations(store.value, load) != Meeting::Never;
        if meets_in_pass || is_another_cause {
            return Meeting::Never;
        }
    }
    aliasing.between_iterations(cause, load)
}
