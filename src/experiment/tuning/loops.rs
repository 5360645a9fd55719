//! The moves on loops: another order against a recurrence, and more work in each iteration.

use super::Proposal;
use super::hot::Hot;
use super::probe::Probe;
use crate::datapath::graph::{DependenceKind, OpKind};
use crate::device::Area;
use crate::directive::{Directive, LoopWish, Move, Order, Pipelining, Space, Unrolling};
use crate::experiment::change::as_declared;
use crate::experiment::{Change, Spot};
use crate::explain::profile;
use crate::frontend::loops::{LoopFate, LoopId, PassNote, SourceLoop};
use crate::frontend::{Language, PragmaOrigin};
use crate::memory::plan::AccessKind;
use crate::schedule::plan::Limit;
use crate::transform::analysis::calls::calls;
use crate::transform::ir::declarations::BufferId;

/// In one iteration, after unrolling. Beyond that a trial takes long, and seldom fits.
const MOST_OPERATIONS: u64 = 2000;
/// The same of the accesses to an array that is both read and written, which are compared in pairs.
const MOST_UPDATES: u64 = 48;
/// How many times as much an iteration is tried with: twice, and the most of these that has room.
const GROWTHS: [u64; 2] = [8, 4];
/// Units that are too many for the budget take turns, so a pipeline may ask for this many times it.
const MOST_SHARING: u64 = 4;
/// A loop is widened only if that could save this share of the call.
const LEAST_SAVING: f64 = 0.15;
const MOST_LANES: u64 = 16;
/// On its way round, a row's variable is also read from its RAM and written back.
const RAM_CYCLES: u64 = 2;
/// Rows that take turns, where their starts and ends would otherwise take a good part of the time.
const MANY_ROWS: u64 = 64;

/// Lets other rows fill the cycles in which one waits for itself, or walks an array along its rows.
pub fn other_orders(hot: &Hot) -> Vec<Proposal> {
    let Some(rows) = hot.written_trips(1) else { return Vec::new() };
    let is_through_ddr = |kind| {
        matches!(kind, DependenceKind::Memory { buffer, .. }
            if hot.design.memory.placements[buffer].space == Space::Ddr)
    };
    let recurrence =
        hot.recurrence().filter(|it| !it.carried.iter().any(|it| is_through_ddr(it.kind)));
    let mut orders = Vec::new();
    if let Some(recurrence) = recurrence {
        let fewest = u64::from(recurrence.bound) + RAM_CYCLES;
        // A count that divides the rows leaves no turn empty.
        let even = (fewest..=rows.min(2 * fewest)).find(|&count| rows.is_multiple_of(count));
        let many = rows.div_ceil(rows.div_ceil(MANY_ROWS));
        for count in [even.unwrap_or(fewest), many] {
            orders.push(if count >= rows {
                Order::Interchange
            } else {
                Order::Interleave { rows: count as u32 }
            });
        }
    } else if profile::scattered_accesses(hot.design, hot.report).next().is_some()
        || has_a_column(hot)
    {
        orders.push(Order::Interchange);
    }
    let change = |order: Order| {
        let title = match order {
            Order::Interleave { rows } => {
                format!("Let {rows} rows of {} take turns", hot.name_of(1))
            }
            _ => format!("Interchange {} with the one inside it", hot.name_of(1)),
        };
        hot.move_in(1, title, Move::Reorder(order))
    };
    orders.into_iter().filter_map(|order| Proposal::new(hot.limit(), change(order))).collect()
}

/// Whether it waits for DDR although the reads run ahead, as they do down a column.
fn has_a_column(hot: &Hot) -> bool {
    4 * hot.totals.stalled > hot.totals.cycles
}

/// For a loop that a pragma or a short branch keeps slower than it could be.
pub fn pipelining(hot: &Hot) -> Option<Proposal> {
    let source = hot.written(0).filter(|_| !hot.is_reordered())?;
    let is_ours = |pragma| hot.design.translation.pragmas[pragma].origin == PragmaOrigin::Tried;
    let has_a_call = hot.own_code().any(|op| matches!(op.kind, OpKind::Call(_)));
    let is_held = matches!(hot.report.limit, Limit::Requested | Limit::NotPipelined);
    // One of ours is there to save area.
    if !is_held || has_a_call || source.pipeline.as_ref().is_some_and(|it| is_ours(it.pragma)) {
        return None;
    }
    let title = format!("Pipeline {} at an II of 1", hot.name_of(0));
    Proposal::new(hot.limit(), pipeline(hot, source, title, Some(1)))
}

/// More work in each iteration, which pays once memory can keep up.
pub fn widenings(hot: &Hot, budget: Area) -> Vec<Proposal> {
    let cycles = hot.probe.run.cycles;
    let above_ddr = cycles.saturating_sub(hot.probe.least_cycles_of_ddr());
    let saving = above_ddr.min(hot.totals.cycles + hot.outer_cycles());
    let Some(source) = hot.written(0).filter(|_| profile::share(saving, cycles) >= LEAST_SAVING)
    else {
        return Vec::new();
    };
    let mut proposals = Vec::new();
    for &outer in hot.nest.iter().skip(1).take(2) {
        proposals.extend(pipeline_around(hot, outer, budget));
    }
    // Copies of the body would only wait for each other, or for what they are short of already.
    if hot.recurrence().is_some() || hot.report.ii.is_none() || hot.report.limit == Limit::Units {
        return proposals;
    }
    let now = source.iterations_at_once();
    let trips = hot.written_trips(0);
    let fits = |growth: u64| {
        trips.is_none_or(|trips| 2 * now * growth <= trips)
            && has_room(hot, growth, budget.dsp.into())
    };
    let growths = [2].into_iter().chain(GROWTHS.into_iter().find(|&growth| fits(growth)));
    let has_lanes = matches!(source.fate, LoopFate::Vectorised(_));
    for growth in growths.filter(|&growth| fits(growth) && !has_lanes) {
        // With a factor that divides the trips, no iterations are left over for a second loop.
        let mut factors = (now + 1..=now * growth).rev();
        let even = factors.find(|&it| trips.is_none_or(|trips| trips.is_multiple_of(it)));
        proposals.extend(Proposal::new(
            hot.limit(),
            unroll(hot, source, even.unwrap_or(now * growth) as u32),
        ));
    }
    proposals.extend(Proposal::new(hot.limit(), lanes(hot, source, budget)));
    proposals
}

/// Whether so many copies of a loop's body are worth building, by lower bounds on their size.
fn has_room(hot: &Hot, copies: u64, most_dsp: u64) -> bool {
    let design = hot.design;
    let accesses = |kind: AccessKind| {
        let own = hot.own_code().filter(move |op| profile::direction(&op.kind) == Some(kind));
        Vec::from_iter(own.filter_map(|op| profile::buffer_of(design, op)))
    };
    let [read, written] = [AccessKind::Load, AccessKind::Store].map(accesses);
    let is_updated = |id: &&BufferId| {
        read.contains(id) && written.contains(id) && as_declared(design, **id).is_in_source()
    };
    let updates = read.iter().chain(&written).filter(is_updated).count() as u64;

    let units = design.modules[hot.function].schedule.units.values();
    let head = hot.datapath().loops[hot.place].head;
    let own = units.filter(|unit| unit.ops.iter().any(|&op| hot.datapath().ops[op].region == head));
    let dsp: u64 = own.map(|unit| u64::from(unit.cost.area.dsp)).sum();
    let grown = |each: u64| each.saturating_mul(copies);
    grown(hot.operations()) <= MOST_OPERATIONS
        && grown(updates) <= MOST_UPDATES
        && grown(dsp) <= most_dsp
}

/// Makes a loop around the hot one the pipeline, which unrolls all within it.
pub fn pipeline_around(hot: &Hot, outer: LoopId, budget: Area) -> Option<Proposal> {
    let level = hot.nest.iter().position(|&id| id == outer).filter(|&level| level > 0)?;
    let mut iterations: u64 = 1;
    for inner in 0..level {
        iterations = iterations.checked_mul(hot.written_trips(inner)?)?;
    }
    let copies = iterations.div_ceil(hot.written(0)?.iterations_at_once());
    let title = format!("Pipeline {}, unrolling the loops inside", hot.name_of(level));
    let change = pipeline(hot, hot.written(level)?, title, None);
    let fits = has_room(hot, copies, MOST_SHARING * u64::from(budget.dsp));
    Proposal::new(hot.limit(), change.filter(|_| fits))
}

pub fn pipeline(hot: &Hot, source: &SourceLoop, title: String, ii: Option<u32>) -> Option<Change> {
    let spot = Spot::for_pipeline(hot.design, source)?;
    Change::pragma(hot.design, title, spot, Directive::Pipeline(Pipelining::On { ii }))
}

/// A factor or a width that the user has written is left as it is.
fn is_widened_by_user(hot: &Hot, source: &SourceLoop) -> bool {
    let is_here = |line| source.location.is_some_and(|at| at.line == line);
    let mut tried = hot.design.options.tried_pragmas.iter().filter(|pragma| is_here(pragma.line));
    source.iterations_at_once() > 1
        && !source.notes.contains(&PassNote::UsesBothPorts)
        && !tried.any(|it| matches!(it.directive, Directive::Unroll(_) | Directive::NextLoop(_)))
}

fn unroll(hot: &Hot, source: &SourceLoop, factor: u32) -> Option<Change> {
    let title = format!("Unroll {} by {factor}", hot.name_of(0));
    let spot = Spot::InLoop(source.location.filter(|_| !is_widened_by_user(hot, source))?);
    Change::pragma(hot.design, title, spot, Directive::Unroll(Unrolling::By(factor)))
}

/// As many as fill the bus, or else twice as many as it has.
fn lanes(hot: &Hot, source: &SourceLoop, budget: Area) -> Option<Change> {
    let now = source.iterations_at_once();
    let is_unrolled = matches!(source.fate, LoopFate::PartlyUnrolled(_));
    let width = u64::from(hot.probe.measured.preferred_width.unwrap_or(1)).max(2 * now);
    let is_long = hot.written_trips(0).is_none_or(|trips| trips >= 2 * width);
    let fits = is_long && width <= MOST_LANES && has_room(hot, width / now, budget.dsp.into());
    if is_unrolled || is_widened_by_user(hot, source) || !fits {
        return None;
    }
    let title = format!("Give {} {width} lanes", hot.name_of(0));
    let directive = Directive::NextLoop(vec![LoopWish::Vectorise { width: Some(width as u32) }]);
    Change::pragma(hot.design, title, Spot::BeforeLoop(source.location?), directive)
}

/// Lets the loops and calls of a function run at once, if at least two of them take time.
pub fn dataflow(probe: &Probe) -> Vec<Proposal> {
    /// The second must take this share of the call.
    const LEAST_SHARE: f64 = 0.1;
    let design = &*probe.design;
    if design.program.has_processes() || design.translation.language == Language::OpenCl {
        return Vec::new();
    }
    let mut proposals = Vec::new();
    for (id, function) in design.program.functions.iter().filter(|(_, it)| !it.is_library) {
        let is_outermost = |report: &&_| {
            let merged = profile::merged_into(design, report);
            std::ptr::eq(merged, *report)
                && merged.hardware.is_some_and(|(own, place)| {
                    own == id && design.datapath(id).loops[place].parent.is_none()
                })
        };
        let cycles = |report| profile::loop_totals(design, &probe.run, report).cycles;
        let shares = design
            .loops
            .iter()
            .filter(is_outermost)
            .map(|it| profile::share(cycles(it), probe.run.cycles));
        let stages = shares.filter(|&share| share >= LEAST_SHARE).count() + calls(function).count();
        let Some(location) = function.location.filter(|_| stages >= 2) else { continue };
        let name = &function.name;
        let title = format!("Let the loops and calls of `{name}` run at once");
        let change = Change::pragma(design, title, Spot::InFunction(location), Directive::Dataflow);
        let limit = format!("each loop and call of `{name}` waits for the one before it");
        proposals.extend(Proposal::new(limit, change));
    }
    proposals
}
