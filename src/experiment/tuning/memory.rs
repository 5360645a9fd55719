//! The moves against limits of memory: copies on chip, line buffers, banks and forwarding.

use std::cmp::Reverse;

use super::Proposal;
use super::banking::{self, Crowd};
use super::hot::Hot;
use super::probe::Probe;
use crate::datapath::graph::{DependenceKind, Op};
use crate::design::Design;
use crate::device::Area;
use crate::directive::{Constraint, Directive, Move, Order, Space};
use crate::experiment::change::as_declared;
use crate::experiment::{Change, Spot};
use crate::explain::{evidence, names, profile};
use crate::memory::plan::{AccessKind, BankKind};
use crate::transform::ir::declarations::{BufferId, BufferKind, Derivation};

/// An array that costs less than one part in so many of the call's cycles is not worth a copy.
const PARTS_OF_A_CALL: u64 = 50;
/// The sides of the tiles that are tried.
const TILE_SIDES: [u32; 2] = [8, 32];
/// How many loops out a copy of a tile is tried.
const MOST_LEVELS: usize = 3;

/// Copies of the arrays in DDR that hold a loop back, or that the call waits for: of all, and of the
/// worst alone. Where the whole has no room, of the part that a loop around it needs.
pub fn copies(probe: &Probe, hot: Option<&Hot>, budget: Area) -> Vec<Proposal> {
    let design = &*probe.design;
    let slow = slow_arrays(probe, hot);
    let Some(&worst) = slow.first() else { return Vec::new() };
    let limit = limit(probe, hot, worst);

    let mut room = free_bytes(design, budget);
    let mut whole = Vec::new();
    let mut too_large = Vec::new();
    for &id in &slow {
        let bytes = design.program.buffers[id].bytes.filter(|&bytes| bytes <= room);
        match bytes.zip(whole_copy(design, id)) {
            Some((bytes, change)) => {
                room -= bytes;
                whole.push((id, change));
            }
            None => too_large.push(id),
        }
    }
    // As a last resort each is tried alone, since one of them may have spoilt all together.
    let mut proposals = Vec::new();
    for (id, change) in whole.iter().take(if hot.is_some() { 1 } else { whole.len() }) {
        proposals.extend(Proposal::new(self::limit(probe, hot, *id), [change.clone()]));
    }
    proposals.extend(Proposal::new(limit.clone(), whole.into_iter().map(|(_, change)| change)));
    if let Some(hot) = hot {
        for level in 1..=MOST_LEVELS {
            let tiles = too_large.iter().filter_map(|&id| tile_copy(hot, level, id));
            proposals.extend(Proposal::new(limit.clone(), tiles));
        }
    }
    proposals
}

/// What `why` starts from, for one buffer.
pub fn for_buffer(hot: &Hot, id: BufferId, budget: Area) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    if slow_arrays(hot.probe, Some(hot)).contains(&id) {
        let limit = limit(hot.probe, Some(hot), id);
        let bytes = hot.design.program.buffers[id].bytes;
        let fits = bytes.is_some_and(|bytes| bytes <= free_bytes(hot.design, budget));
        match whole_copy(hot.design, id).filter(|_| fits) {
            Some(whole) => proposals.extend(Proposal::new(limit, [whole])),
            None => {
                let tiles = (1..=MOST_LEVELS).map(|level| tile_copy(hot, level, id));
                proposals.extend(tiles.filter_map(|tile| Proposal::new(limit.clone(), tile)));
            }
        }
    }
    if limiting_buffers(hot).contains(&id) {
        proposals.extend(Proposal::new(hot.limit(), line_buffer(hot, id)));
        if !is_in_ddr(hot.design, id) {
            proposals.extend(banks(hot));
            proposals.extend(forwarding(hot));
        }
    }
    proposals
}

/// Tiles of two loops with a copy of each tile, for arrays that cannot be on chip as a whole.
pub fn tilings(hot: &Hot, budget: Area) -> Vec<Proposal> {
    let design = hot.design;
    let room = free_bytes(design, budget);
    let mut large = slow_arrays(hot.probe, Some(hot));
    large.retain(|&id| design.program.buffers[id].bytes.is_none_or(|bytes| bytes > room));
    let mut proposals = Vec::new();
    for level in (1..MOST_LEVELS).filter(|_| !large.is_empty() && !hot.is_reordered()) {
        for side in TILE_SIDES {
            let title = format!("Run {} in tiles of {side} by {side}", hot.name_of(level));
            let order = Order::Tile { rows: side, columns: side };
            let Some(tiling) = hot.move_in(level, title, Move::Reorder(order)) else { continue };
            let copies = large.iter().filter_map(|&id| tile_copy(hot, level - 1, id));
            proposals.extend(Proposal::new(hot.limit(), [tiling].into_iter().chain(copies)));
        }
    }
    proposals
}

pub fn line_buffers(hot: &Hot) -> Vec<Proposal> {
    let mut arrays = limiting_buffers(hot);
    arrays.extend(slow_arrays(hot.probe, Some(hot)));
    arrays.sort();
    arrays.dedup();
    let changes = arrays.into_iter().filter_map(|id| line_buffer(hot, id));
    Vec::from_iter(Proposal::new(hot.limit(), changes))
}

fn line_buffer(hot: &Hot, id: BufferId) -> Option<Change> {
    let is_read = |op: &&Op| profile::direction(&op.kind) == Some(AccessKind::Load);
    let reads =
        hot.own_code().filter(is_read).filter(|op| profile::buffer_of(hot.design, op) == Some(id));
    if reads.count() < 2 && !is_in_ddr(hot.design, id) {
        return None;
    }
    let variable = name_in_loop(hot, id)?;
    let title = format!("Read `{variable}` through a line buffer");
    hot.move_in(0, title, Move::Stencil { variable, is_on: true })
}

/// Splits all the RAMs that are short of ports at once, since the II is that of the worst. The
/// second proposal has each one's second-best way.
pub fn banks(hot: &Hot) -> Vec<Proposal> {
    let crowds = Crowd::all(hot);
    let ways: Vec<_> = crowds.iter().map(|crowd| banking::ways(hot, crowd)).collect();
    let limit = match crowds.first() {
        Some(crowd) if hot.report.ii == Some(1) => format!(
            "`{}` has too few ports for the start of each row",
            names::buffer(hot.design, crowd.buffer)
        ),
        _ => hot.limit(),
    };
    let choice = |rank: usize| {
        ways.iter().filter_map(move |own| own.get(rank).or(own.first())).flatten().cloned()
    };
    [0, 1].into_iter().filter_map(|rank| Proposal::new(limit.clone(), choice(rank))).collect()
}

pub fn forwarding(hot: &Hot) -> Vec<Proposal> {
    let Some(recurrence) = hot.recurrence() else { return Vec::new() };
    let through_ram = recurrence.carried.iter().find_map(|dependence| match dependence.kind {
        DependenceKind::Memory { buffer, .. } if !is_in_ddr(hot.design, buffer) => {
            Some((buffer, dependence.distance))
        }
        _ => None,
    });
    let Some((buffer, distance)) = through_ram else { return Vec::new() };
    let name = &as_declared(hot.design, buffer).name;
    let title = format!("Forward recent writes of `{name}` to its reads");
    Vec::from_iter(Proposal::new(hot.limit(), hot.move_in(0, title, Move::Forward { distance })))
}

fn is_in_ddr(design: &Design, id: BufferId) -> bool {
    design.memory.placements[id].space == Space::Ddr
}

/// A copy of it can be given banks, while the top's ports stay as they are.
fn is_plain_ram_port(design: &Design, id: BufferId) -> bool {
    let banks = design.memory.on_chip(id).map_or(&[][..], |layout| &layout.banks);
    let buffer = &design.program.buffers[id];
    let is_plain = buffer.partitions.is_empty() && buffer.packing.is_none();
    is_plain && matches!(banks, &[only] if design.memory.banks[only].kind == BankKind::Port)
}

/// Those whose ports, bus or dependences set a loop's II.
fn limiting_buffers(hot: &Hot) -> Vec<BufferId> {
    let operations = names::limiting_operations(hot.design, hot.report);
    let buffer = |op| profile::buffer_of(hot.design, &hot.datapath().ops[op]);
    operations.into_iter().filter_map(buffer).collect()
}

/// The arrays outside the chip that cost time, the worst first.
fn slow_arrays(probe: &Probe, hot: Option<&Hot>) -> Vec<BufferId> {
    let design = &*probe.design;
    let limiting = hot.map(limiting_buffers).unwrap_or_default();
    let mut slow = Vec::new();
    let is_outside = |&id: &BufferId| is_in_ddr(design, id) || is_plain_ram_port(design, id);
    for id in design.program.buffers.keys().filter(is_outside) {
        let mut cost = waited(probe, id);
        if let Some(hot) = hot {
            let uses = |op: &&Op| profile::buffer_of(design, op) == Some(id);
            let share = limiting.iter().filter(|&&it| it == id).count() as u64;
            cost += hot.totals.cycles * share / limiting.len().max(1) as u64;
            // Of several that are late at once, the profile blames only the first.
            if profile::scattered_accesses(design, hot.report).any(|(_, own, _)| own == id) {
                cost += (hot.totals.stalled + hot.totals.idle) / 2;
            }
            // Several reads between two rows take turns on the bus.
            if hot.outer_code().filter(uses).count() > 2 {
                cost += hot.outer_cycles();
            }
        }
        let has_a_copy =
            design.program.buffers.values().any(|it| it.derivation == Derivation::Copy { of: id });
        if cost.saturating_mul(PARTS_OF_A_CALL) >= probe.run.cycles && !has_a_copy {
            slow.push((Reverse(cost), id));
        }
    }
    slow.sort();
    slow.into_iter().map(|(_, id)| id).collect()
}

fn waited(probe: &Probe, id: BufferId) -> u64 {
    let design = &*probe.design;
    profile::buffer_totals(design, &probe.run, profile::operations_on(design, id)).waited
}

/// What a copy of an array is to remove, as a clause.
fn limit(probe: &Probe, hot: Option<&Hot>, array: BufferId) -> String {
    let is_awaited = 2 * waited(probe, array) >= probe.run.cycles;
    match hot {
        Some(hot) if !is_in_ddr(hot.design, array) => hot.limit(),
        Some(hot) if !is_awaited && limiting_buffers(hot).contains(&array) => hot.limit(),
        _ => format!("the call waits for `{}` in DDR", names::buffer(&probe.design, array)),
    }
}

/// Of the block RAM that the budget leaves.
fn free_bytes(design: &Design, budget: Area) -> u64 {
    /// What is as small goes into LUTs.
    const LEAST_ROOM: u64 = 128;
    let blocks = budget.bram18.saturating_sub(design.area.total.bram18);
    LEAST_ROOM.max(u64::from(blocks) * design.device.block_bytes())
}

fn whole_copy(design: &Design, id: BufferId) -> Option<Change> {
    let array = &design.program.buffers[id];
    let top = &design.program.functions[design.program.top];
    let location = match array.kind {
        BufferKind::Argument => array.location,
        BufferKind::External => array.location.and(top.location),
        _ => None,
    };
    let title = format!("Copy `{}` on chip", array.name);
    let directive =
        Directive::Constraint(Constraint::Move(Move::Copy { variable: array.name.clone() }));
    Change::pragma(design, title, Spot::InTop(location?), directive)
}

fn tile_copy(hot: &Hot, level: usize, id: BufferId) -> Option<Change> {
    let variable = name_in_loop(hot, id)?;
    let title = format!("Copy what each turn of {} needs of `{variable}`", hot.name_of(level));
    hot.move_in(level, title, Move::Copy { variable })
}

/// What the loop's function calls an array that the loop uses: by its own name, or by that of the
/// parameter through which it comes.
fn name_in_loop(hot: &Hot, id: BufferId) -> Option<String> {
    let design = hot.design;
    let mut own = hot.with_outer_code().filter(|op| profile::buffer_of(design, op) == Some(id));
    let access = &design.memory.accesses[own.find_map(|op| op.access)?];
    let array = as_declared(design, id);
    let function = &hot.written(0)?.function;
    if !array.is_in_source() {
        return None;
    }
    if array.function.as_ref().is_none_or(|own| own == function) {
        return Some(array.name.clone());
    }
    let mut parameters = access.targets.iter().flat_map(evidence::parameters);
    parameters.find(|(of, _)| of == function).map(|(_, name)| name.to_owned())
}
