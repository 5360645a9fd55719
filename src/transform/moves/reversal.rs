//! Whether rows may overtake each other without changing what memory holds.
//!
//! If rows take turns, a later row's early columns run before an earlier row's late ones. That
//! reverses exactly the dependences with the *direction vector* `(<, >)`; see Allen and Kennedy,
//! "Optimizing Compilers for Modern Architectures", on loop interchange. In
//! `a[y][x] = a[y - 1][x + 1]`, row `y` needs what row `y - 1` writes one column later.
//!
//! Two accesses meet if the difference of their addresses comes near zero. That difference is a sum
//! of unknowns with known ranges, and a depth-first search looks for a solution.

use super::Site;
use super::nest::{Nest, Part};
use super::walk::{Scope, Walk};
use crate::transform::analysis::fact::Interval;
use crate::transform::analysis::linear::MOST_TRIPS;
use crate::transform::analysis::offsets::gcd;
use crate::transform::ir::ValueId;
use crate::transform::ir::moves::Hindrance;

/// After so many steps of one search, the accesses are taken to meet.
const MOST_TRIES: u32 = 20_000;

/// A term of the difference: `factor × x`, for any `x` in `range`.
#[derive(Clone, Copy)]
struct Unknown {
    factor: i128,
    range: Interval,
}

/// The nest has two levels, and so many of its rows are under way at once.
pub fn check(site: &Site, nest: &Nest, rows: u64) -> Result<(), Hindrance> {
    let outer = nest.levels[0].natural;
    let mut accesses = Vec::new();
    for access in site.instructions(outer) {
        let buffers = site.buffers(access);
        if !buffers.is_empty() {
            accesses.push((access, buffers, Walk::of(site, Scope::Whole(outer), access)));
        }
    }
    for (earlier, reached, earlier_walk) in &accesses {
        crate::cancel::checkpoint();
        for (later, others, later_walk) in &accesses {
            let Some(&buffer) = reached.iter().find(|buffer| others.contains(buffer)) else {
                continue;
            };
            let is_hazard = site.writes(*earlier) || site.writes(*later);
            if rows == 1 || !is_hazard || keep_their_order(nest, *earlier, *later) {
                continue;
            }
            let are_apart = match (earlier_walk, later_walk) {
                (Some(earlier), Some(later)) => !may_meet(nest, rows, earlier, later),
                _ => false,
            };
            if !are_apart {
                let first = site.location(*earlier);
                return Err(Hindrance::Dependence { buffer, first, second: site.location(*later) });
            }
        }
    }
    Ok(())
}

/// A row's prologue still comes before all of a later row, and its epilogue after all of an earlier.
fn keep_their_order(nest: &Nest, earlier: ValueId, later: ValueId) -> bool {
    nest.home(earlier) == Some(Part::Prologue(0)) || nest.home(later) == Some(Part::Epilogue(0))
}

/// Whether `later`, in a later row and an earlier column, may touch a byte that `earlier` does.
fn may_meet(nest: &Nest, rows: u64, earlier: &Walk, later: &Walk) -> bool {
    if earlier.fixed != later.fixed {
        return true;
    }
    let mut unknowns = Vec::new();
    let mut add = |factor: i64, min: u64, max: u64| {
        let range = Interval { min: min.into(), max: max.into() };
        unknowns.push(Unknown { factor: factor.into(), range });
    };
    let [outer, inner] = [0, 1].map(|level| &nest.levels[level]);

    // The earlier row, and how much later the other is.
    let row_step = later.step_in(outer.natural);
    add(row_step - earlier.step_in(outer.natural), 0, outer.trips.saturating_sub(2));
    add(row_step, 1, rows - 1);

    // The later row's column, and how much further the earlier row has come.
    let are_in_body = [earlier, later].iter().all(|it| nest.home(it.access) == Some(Part::Body));
    if are_in_body {
        let column_step = earlier.step_in(inner.natural);
        add(later.step_in(inner.natural) - column_step, 0, inner.trips.saturating_sub(2));
        add(-column_step, 1, inner.trips - 1);
    }

    // Any other loop may be at any iteration.
    let levels_done = if are_in_body { 2 } else { 1 };
    for (walk, sign) in [(later, 1), (earlier, -1)] {
        for stride in &walk.strides[levels_done..] {
            add(sign * stride.step, 0, stride.trips.unwrap_or(MOST_TRIPS) - 1);
        }
    }

    let mut gap = earlier.constant - later.constant;
    if earlier.may_wrap || later.may_wrap {
        // Only the low 32 bits of such a sum are right.
        gap = i64::from(gap as i32);
    }
    let near_zero = Interval { min: (1 - later.bytes).into(), max: (earlier.bytes - 1).into() };
    has_solution(unknowns, near_zero.shifted(gap.into()))
}

/// Whether the sum of the unknowns can lie within `wanted`.
fn has_solution(unknowns: Vec<Unknown>, wanted: Interval) -> bool {
    if unknowns.iter().any(|unknown| unknown.range.max < unknown.range.min) {
        return false;
    }
    // Unknowns with the same factor count as one, whose range is the sum of theirs.
    let mut merged: Vec<Unknown> = Vec::new();
    for Unknown { factor, range } in unknowns.into_iter().filter(|it| it.factor != 0) {
        let range = if factor > 0 { range } else { Interval { min: -range.max, max: -range.min } };
        match merged.iter_mut().find(|known| known.factor == factor.abs()) {
            Some(known) => {
                known.range.min += range.min;
                known.range.max += range.max;
            }
            None => merged.push(Unknown { factor: factor.abs(), range }),
        }
    }
    // The largest factor leaves the fewest choices.
    merged.sort_by_key(|unknown| -unknown.factor);
    let mut tries_left = MOST_TRIES;
    search(&merged, wanted, &mut tries_left)
}

fn search(unknowns: &[Unknown], wanted: Interval, tries_left: &mut u32) -> bool {
    let Some((first, rest)) = unknowns.split_first() else { return wanted.has(0) };
    let divisor = unknowns.iter().fold(0, |common, it| gcd(common, it.factor as u64));
    let multiples = wanted.divided_by(divisor.into());
    if multiples.max < multiples.min {
        return false;
    }
    let least: i128 = rest.iter().map(|it| it.factor * it.range.min).sum();
    let most: i128 = rest.iter().map(|it| it.factor * it.range.max).sum();
    let useful = Interval { min: wanted.min - most, max: wanted.max - least };
    let choices = useful.divided_by(first.factor).intersection(first.range);
    for choice in choices.min..=choices.max {
        if *tries_left == 0 {
            return true;
        }
        *tries_left -= 1;
        if search(rest, wanted.shifted(-choice * first.factor), tries_left) {
            return true;
        }
    }
    false
}
