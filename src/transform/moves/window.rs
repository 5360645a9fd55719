//! Finds the *window* of a stencil: the elements of one array that an iteration uses, as so many
//! iterations of each loop from its first corner.
//!
//! In loops over `y` and `x`, the reads `in[y - 1][x]`, `in[y][x - 1]`, `in[y][x + 1]` and
//! `in[y + 1][x]` are the *taps* (0, 1), (1, 0), (1, 2) and (2, 1). The window *reaches* two
//! iterations further than its corner in both loops.
//!
//! If an iteration steps over several elements, as after unrolling, those between two steps are
//! different *phases*, and each phase is read as a stream of its own.

use super::Site;
use super::nest::{Nest, Part};
use super::walk::{Safety, Scope, Start, Walk, nearest_multiple, travel};
use crate::transform::analysis::fact::Interval;
use crate::transform::ir::ValueId;
use crate::transform::ir::declarations::BufferId;
use crate::transform::ir::moves::{AskedMove, Hindrance};

/// Rows, planes, and the volume that they fill.
const MOST_LEVELS: usize = 3;
/// From one tap to another, in iterations of one loop.
const LONGEST_REACH: i64 = 64;
const MOST_BYTES: u64 = 1 << 20;

pub struct Window {
    pub nest: Nest,
    pub array: BufferId,
    /// Of each element.
    pub bytes: u32,
    /// For each level, outermost first.
    pub axes: Vec<Axis>,
    /// In the order of the program.
    pub taps: Vec<Tap>,
    /// Where one of the taps starts, and how many bytes from there the corner lies.
    pub start: Start,
    pub corner: i64,
    pub safety: Safety,
}

#[derive(Clone, Copy)]
pub struct Axis {
    /// In bytes.
    pub step: i64,
    pub trips: u64,
    pub reach: u64,
}

pub struct Tap {
    pub access: ValueId,
    /// In bytes from the corner's own phase.
    pub phase: i64,
    /// For each level, its iterations from the corner.
    pub place: Vec<u64>,
}

/// Of the nests that end in the site's loop, takes the one that saves the most reads.
pub fn find(site: &Site, asked: &AskedMove) -> Result<Window, Hindrance> {
    let array = site.array(site.natural, asked)?;
    let mut loops = vec![site.natural];
    let mut best = Nest::new(site, &loops).and_then(|nest| in_nest(site, nest, array));
    while let Some(outer) = site.cfg.loops[loops[0]].parent.filter(|_| loops.len() < MOST_LEVELS) {
        loops.insert(0, outer);
        let Ok(nest) = Nest::new(site, &loops) else { break };
        best = match (best, in_nest(site, nest, array)) {
            (Ok(old), Ok(new)) if old.reads_saved(site) >= new.reads_saved(site) => Ok(old),
            (Ok(old), Err(_)) => Ok(old),
            (Err(old), Err(_)) if loops.len() == MOST_LEVELS => Err(old),
            (_, new) => new,
        };
    }
    best
}

fn in_nest(site: &Site, nest: Nest, array: BufferId) -> Result<Window, Hindrance> {
    let scope = Scope::Whole(nest.levels[0].natural);
    let accesses = site.accesses(nest.levels[0].natural, array)?;
    let is_written = accesses.iter().any(|&access| site.writes(access));
    let mut walks = Vec::new();
    for &access in &accesses {
        walks.extend(Walk::of(site, scope, access).filter(|walk| !walk.may_wrap));
    }

    // The model is the read that most others move in step with.
    let is_read_of_body =
        |walk: &&Walk| nest.home(walk.access) == Some(Part::Body) && !site.writes(walk.access);
    let moves = |walk: &&Walk| walk.strides.iter().all(|stride| stride.step != 0);
    let followers = |model: &&Walk| walks.iter().filter_map(|it| offset(&nest, model, it)).count();
    let model = walks.iter().filter(is_read_of_body).filter(moves).max_by_key(followers);
    let model = model.ok_or(Hindrance::Irregular(site.location(accesses[0])))?.clone();

    walks.retain(|walk| offset(&nest, &model, walk).is_some());
    // What is read around the window must not be stale, nor the window what is written around it.
    let stray = accesses.iter().find(|&&access| walks.iter().all(|walk| walk.access != access));
    if let Some(&stray) = stray.filter(|_| is_written) {
        return Err(Hindrance::Irregular(site.location(stray)));
    }
    let offsets: Vec<Offset> = walks.iter().filter_map(|it| offset(&nest, &model, it)).collect();

    let Corner { axes, taps, bytes: corner } = Corner::of(&nest, &model, &walks, &offsets);
    let first = i128::from(model.constant + corner);
    let mut streamed = Interval { min: first, max: first + i128::from(model.bytes) - 1 };
    streamed.min += i128::from(taps.iter().map(|tap| tap.phase).min().unwrap_or(0));
    streamed.max += i128::from(taps.iter().map(|tap| tap.phase).max().unwrap_or(0));
    for axis in &axes {
        streamed = streamed.plus(travel(axis.step, axis.length())).ok_or(Hindrance::TooLarge)?;
    }

    let window = Window {
        array,
        bytes: model.bytes as u32,
        axes,
        taps,
        start: Start::of(site, scope, walks[0].access)?,
        corner: model.constant + corner - walks[0].constant,
        safety: Safety::of(site, array, &walks, streamed)?,
        nest,
    };
    if window.axes[0].reach == 0 || window.reads_saved(site) <= 0.0 {
        return Err(Hindrance::NoOverlap);
    }
    if is_written && !window.has_each_element_once() {
        return Err(Hindrance::Irregular(site.location(model.access)));
    }
    if window.stages().saturating_mul(window.bytes.into()) > MOST_BYTES {
        return Err(Hindrance::TooLarge);
    }
    Ok(window)
}

/// Where an access lies from the model.
struct Offset {
    /// For each level but the innermost.
    iterations: Vec<i64>,
    /// The rest, in bytes along the innermost level's direction.
    along_row: i64,
}

/// None if it does not keep a short and fixed distance.
fn offset(nest: &Nest, model: &Walk, walk: &Walk) -> Option<Offset> {
    let part = nest.home(walk.access)?;
    let (around, inside) = model.strides.split_at(nest.depth(part));
    let keeps_step = around.iter().all(|stride| walk.step_in(stride.natural) == stride.step);
    if walk.fixed != model.fixed || walk.bytes != model.bytes || !keeps_step {
        return None;
    }
    let mut bytes = walk.constant - model.constant;
    // A prologue runs with the first iteration of the loops inside it, and an epilogue with the last.
    if let Part::Epilogue(_) = part {
        for stride in inside {
            bytes -= stride.step * (stride.trips? as i64 - 1);
        }
    }
    let (innermost, outer) = model.strides.split_last()?;
    let mut iterations = Vec::new();
    for stride in outer {
        let count = nearest_multiple(bytes, stride.step);
        bytes -= count * stride.step;
        iterations.push(count);
    }
    let is_near = iterations.iter().all(|count| count.abs() <= LONGEST_REACH)
        && bytes.abs() <= LONGEST_REACH * innermost.step.abs();
    let along_row = bytes * innermost.step.signum();
    is_near.then_some(Offset { iterations, along_row })
}

/// The taps, counted from the first corner of the box that holds them all.
struct Corner {
    axes: Vec<Axis>,
    taps: Vec<Tap>,
    /// From the model.
    bytes: i64,
}

impl Corner {
    fn of(nest: &Nest, model: &Walk, walks: &[Walk], offsets: &[Offset]) -> Self {
        let steps: Vec<i64> = model.strides.iter().map(|stride| stride.step).collect();
        let innermost = steps[steps.len() - 1];
        let least_in = |level: usize| offsets.iter().map(|it| it.iterations[level]).min();
        let least: Vec<i64> = (0..steps.len() - 1).filter_map(least_in).collect();
        let row_start = offsets.iter().map(|offset| offset.along_row).min().unwrap_or(0);

        let mut taps = Vec::new();
        for (walk, offset) in walks.iter().zip(offsets) {
            let outer = offset.iterations.iter().zip(&least);
            let mut place: Vec<u64> = outer.map(|(own, least)| own.abs_diff(*least)).collect();
            let along_row = offset.along_row - row_start;
            place.push((along_row / innermost.abs()) as u64);
            let phase = along_row % innermost.abs() * innermost.signum();
            taps.push(Tap { access: walk.access, phase, place });
        }
        let mut axes = Vec::new();
        for (index, (level, &step)) in nest.levels.iter().zip(&steps).enumerate() {
            let reach = taps.iter().map(|tap| tap.place[index]).max().unwrap_or(0);
            axes.push(Axis { step, trips: level.trips, reach });
        }
        let outer_bytes: i64 = least.iter().zip(&steps).map(|(count, step)| count * step).sum();
        Self { axes, taps, bytes: outer_bytes + row_start * innermost.signum() }
    }
}

impl Axis {
    /// The elements that are streamed along it.
    pub fn length(self) -> u64 {
        self.trips + self.reach
    }
}

impl Window {
    pub fn phases(&self) -> Vec<i64> {
        let mut phases: Vec<i64> = self.taps.iter().map(|tap| tap.phase).collect();
        phases.sort_unstable();
        phases.dedup();
        phases
    }

    /// How many elements of its stream come after a tap's own, before the window is complete.
    pub fn delay(&self, tap: &Tap) -> u64 {
        let mut delay: u64 = 0;
        for (axis, place) in self.axes.iter().zip(&tap.place) {
            delay = delay.saturating_mul(axis.length()).saturating_add(axis.reach - place);
        }
        delay
    }

    /// The elements that are kept, in all phases.
    pub fn stages(&self) -> u64 {
        let longest = |phase: i64| {
            self.taps.iter().filter(|tap| tap.phase == phase).map(|tap| self.delay(tap)).max()
        };
        self.phases().into_iter().filter_map(longest).fold(0, u64::saturating_add)
    }

    /// In each iteration of the body, on average.
    fn reads_saved(&self, site: &Site) -> f64 {
        let is_read_of_body =
            |tap: &&Tap| !site.writes(tap.access) && self.nest.home(tap.access) == Some(Part::Body);
        let growth = self.axes.iter().map(|axis| axis.length() as f64 / axis.trips as f64);
        let streamed = self.phases().len() as f64 * growth.product::<f64>();
        self.taps.iter().filter(is_read_of_body).count() as f64 - streamed
    }

    /// If an element stood in two places of the shift register, a write would reach only one.
    fn has_each_element_once(&self) -> bool {
        let bytes = i64::from(self.bytes);
        let innermost = self.axes[self.axes.len() - 1];
        let are_whole =
            innermost.step % bytes == 0 && self.phases().iter().all(|it| it % bytes == 0);
        let are_apart =
            |pair: &[Axis]| pair[0].step.abs() >= pair[1].step.abs() * pair[1].length() as i64;
        are_whole && self.axes.windows(2).all(are_apart)
    }
}
