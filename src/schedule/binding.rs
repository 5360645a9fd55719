//! Binding: lets costly operations that never run in the same cycle share one unit.
//!
//! This is greedy clique partitioning of the compatibility graph (De Micheli, "Synthesis and
//! Optimization of Digital Circuits"). Operations are taken from the largest down, and each joins
//! the first group with which all of this holds, or else starts a group of its own:
//!
//! 1. It is never busy in the same cycle as a member.
//! 2. One unit can do the work of all, with the latency that each was scheduled for.
//! 3. The multiplexer in front of the unit fits into every member's cycle.
//! 4. The unit and its multiplexer are smaller than two units.
//!
//! Under an `allocation` pragma, the operations that booked one unit share it whatever 3 and 4 say.
//!
//! So no operation moves, and the clock is still met. For example, at II 2 a product in stage 1 and
//! a product in stage 2 share a multiplier, but those in stages 1 and 3 do not.

use std::cmp::Reverse;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::costs::{Costs, is_costly};
use super::plan::{BoundUnit, Schedule};
use crate::datapath::graph::{Datapath, OpId};
use crate::device::{Cost, Unit};

/// A unit with more inputs than this is mostly multiplexer.
const MOST_MEMBERS: usize = 64;

/// Operations that share a unit.
struct Group {
    bound: BoundUnit,
    /// The latest that any member's operands arrive.
    start_ps: u32,
    /// The longest logic that any member chains after its result.
    tail_ps: u32,
    may_grow: bool,
    /// The pragma that limits its kind, and the unit of that pool which its members booked.
    allocated: Option<(usize, u32)>,
}

/// A unit that can stand in for two others.
struct CommonUnit {
    unit: Unit,
    /// About what one more input costs its multiplexer.
    multiplexer_luts: u32,
}

pub fn bind(datapath: &Datapath, schedule: &mut Schedule, costs: &Costs) {
    let mut groups: Vec<Group> = Vec::new();
    // The places of those that have room for another member.
    let mut open: Vec<usize> = Vec::new();
    for single in singles(datapath, schedule, costs) {
        let candidates = if single.may_grow { &open[..] } else { &[] };
        let first_that_fits = candidates.iter().find_map(|&place| {
            Some((place, joined(&groups[place], &single, datapath, schedule, costs)?))
        });
        match first_that_fits {
            Some((place, both)) => {
                if both.allocated.is_none() && both.bound.ops.len() >= MOST_MEMBERS {
                    open.retain(|&other| other != place);
                }
                groups[place] = both;
            }
            None => {
                open.extend(single.may_grow.then_some(groups.len()));
                groups.push(single);
            }
        }
    }
    for Group { bound, .. } in groups {
        let id = schedule.units.next_key();
        let input_ps = bound.cost.input_ps + costs.mux_ps(bound.ops.len() as u32);
        for &op in &bound.ops {
            let slot = &mut schedule.slots[op];
            slot.unit = Some(id);
            slot.hardware = Some(bound.unit);
            slot.cost = Cost { input_ps, ..bound.cost };
        }
        schedule.units.push(bound);
    }
}

/// A group of one for each costly operation, the largest first.
fn singles(datapath: &Datapath, schedule: &Schedule, costs: &Costs) -> Vec<Group> {
    let mut ops: Vec<OpId> =
        all_ops(datapath).filter(|&op| has_costly_unit(schedule, op)).collect();
    ops.sort_by_key(|&op| {
        let slot = &schedule.slots[op];
        (Reverse(costs.in_luts(slot.cost.area)), datapath.ops[op].region, slot.stage)
    });

    let tails_ps = tails_ps(datapath, schedule);
    let chained_after_costly = chained_after_costly(datapath, schedule);
    let single = |op: OpId| {
        let unit = schedule.slots[op].hardware?;
        Some(Group {
            bound: BoundUnit { unit, cost: costs.of_unit(unit), ops: vec![op] },
            start_ps: schedule.slots[op].start_ps,
            tail_ps: tails_ps[op],
            // Two shared units in one chain could close a combinational loop.
            may_grow: !chained_after_costly.contains(op),
            allocated: costs.pools[op].map(|pool| (pool.allocation, schedule.slots[op].port)),
        })
    };
    ops.into_iter().filter_map(single).collect()
}

fn all_ops(datapath: &Datapath) -> impl DoubleEndedIterator<Item = OpId> {
    datapath.regions.values().flat_map(|region| region.ops.iter().copied())
}

fn has_costly_unit(schedule: &Schedule, op: OpId) -> bool {
    schedule.slots[op].hardware.is_some_and(is_costly)
}

/// For each operation, the longest logic that its result runs through before it meets a register.
fn tails_ps(datapath: &Datapath, schedule: &Schedule) -> SecondaryMap<OpId, u32> {
    let mut tails_ps: SecondaryMap<OpId, u32> = SecondaryMap::new();
    for op in all_ops(datapath).rev() {
        let through_ps = to_next_register_ps(schedule.slots[op].cost, tails_ps[op]);
        for source in schedule.chained(datapath, op) {
            tails_ps[source] = tails_ps[source].max(through_ps);
        }
    }
    tails_ps
}

/// From a unit's operands. The logic after it counts only if the unit has no register of its own.
fn to_next_register_ps(cost: Cost, tail_ps: u32) -> u32 {
    if cost.latency == 0 { cost.input_ps + tail_ps } else { cost.input_ps }
}

/// The operations that a costly unit's operands reach through no register.
fn chained_after_costly(datapath: &Datapath, schedule: &Schedule) -> EntitySet<OpId> {
    let mut found = EntitySet::new();
    for op in all_ops(datapath) {
        let passes_it_on = |source: OpId| {
            let is_combinational = schedule.slots[source].cost.latency == 0;
            is_combinational && (has_costly_unit(schedule, source) || found.contains(source))
        };
        if schedule.chained(datapath, op).any(passes_it_on) {
            found.insert(op);
        }
    }
    found
}

/// The group with one more member, if all four conditions hold.
fn joined(
    group: &Group,
    single: &Group,
    datapath: &Datapath,
    schedule: &Schedule,
    costs: &Costs,
) -> Option<Group> {
    let op = single.bound.ops[0];
    // A call that keeps a module of its own keeps its units too.
    let call_of = |op: OpId| datapath.ops[op].origin.call;
    let clashes = |&member: &OpId| {
        call_of(op) != call_of(member) || are_busy_together(datapath, schedule, op, member)
    };
    // Members joined in the order of their stages, so the last is the likeliest to clash.
    if single.allocated != group.allocated || group.bound.ops.iter().rev().any(clashes) {
        return None;
    }
    merge(group, single, costs)
}

/// Only one region runs at a time.
fn are_busy_together(datapath: &Datapath, schedule: &Schedule, a: OpId, b: OpId) -> bool {
    let region = datapath.ops[a].region;
    if region != datapath.ops[b].region {
        return false;
    }
    let [first, second] = [a, b].map(|op| &schedule.slots[op]);
    let stages_apart = first.stage.abs_diff(second.stage);
    let cycles_apart = match schedule.regions[region].ii() {
        // Modulo slots lie on a circle, so the shorter way round counts.
        Some(ii) => (stages_apart % ii).min(ii - stages_apart % ii),
        None => stages_apart,
    };
    cycles_apart < first.cost.interval.max(second.cost.interval).max(1)
}

/// Conditions 2 to 4.
fn merge(a: &Group, b: &Group, costs: &Costs) -> Option<Group> {
    let common = common_unit(a.bound.unit, b.bound.unit)?;
    let cost = costs.of_unit(common.unit);
    let is_as_quick = |old: Cost| cost.latency == old.latency && cost.output_ps <= old.output_ps;
    if !is_as_quick(a.bound.cost) || !is_as_quick(b.bound.cost) {
        return None;
    }

    let members = a.bound.ops.len() + b.bound.ops.len();
    let start_ps = a.start_ps.max(b.start_ps);
    let tail_ps = a.tail_ps.max(b.tail_ps);
    let path_ps = start_ps + costs.mux_ps(members as u32) + to_next_register_ps(cost, tail_ps);
    let is_asked = a.allocated.is_some();
    if path_ps.max(cost.internal_ps) > costs.budget_ps() && !is_asked {
        return None;
    }

    let shared_luts = costs.in_luts(cost.area) + common.multiplexer_luts;
    if shared_luts >= costs.in_luts(a.bound.cost.area + b.bound.cost.area) && !is_asked {
        return None;
    }
    let ops = [&a.bound.ops[..], &b.bound.ops[..]].concat();
    let bound = BoundUnit { unit: common.unit, cost, ops };
    Some(Group { bound, start_ps, tail_ps, may_grow: true, allocated: a.allocated })
}

/// A LUT chooses between two values for two bits. Floating-point units dwarf their multiplexers.
fn common_unit(first: Unit, second: Unit) -> Option<CommonUnit> {
    let unit = if first == second && !matches!(first, Unit::Multiplier { .. }) {
        first
    } else {
        common_multiplier(first, second)?
    };
    let operand_bits = match unit {
        Unit::Multiplier { a, b, .. } => a + b,
        Unit::Divider { dividend, divisor, .. } => dividend + divisor,
        _ => 0,
    };
    Some(CommonUnit { unit, multiplexer_luts: operand_bits / 2 })
}

/// One that is wide enough for both, and signed if either is.
pub(super) fn common_multiplier(first: Unit, second: Unit) -> Option<Unit> {
    let Unit::Multiplier { a: a1, b: b1, result: result1, signed: signed1 } = first else {
        return None;
    };
    let Unit::Multiplier { a: a2, b: b2, result: result2, signed: signed2 } = second else {
        return None;
    };
    let signed = signed1 || signed2;
    let result = result1.max(result2);
    // An unsigned factor needs a zero on top to pass for a signed one.
    let needed = |bits: u32, is_signed: bool| bits + u32::from(signed && !is_signed);
    // Bits of a factor above those of the result change nothing.
    let a = needed(a1, signed1).max(needed(a2, signed2)).min(result);
    let b = needed(b1, signed1).max(needed(b2, signed2)).min(result);
    Some(Unit::Multiplier { a, b, result, signed })
}
