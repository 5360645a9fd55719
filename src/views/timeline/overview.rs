//! The timeline at many cycles a cell: functions, loops and buses as bars, as high as they were
//! busy.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use cranelift_entity::EntityRef;

use super::{Window, labelled, lanes, memory, ruler, with_marks};
use crate::datapath::graph::{Op, RegionId};
use crate::design::Design;
use crate::directive::Space;
use crate::explain::dataflow::{Waiting, process_name};
use crate::explain::profile;
use crate::memory::plan::BundleId;
use crate::origin::Location;
use crate::sim::trace::{Hindrance, Run, Traffic};
use crate::transform::ir::FunctionId;
use crate::views::document::{Document, Line, Link, Role, Span};
use crate::views::operation::{function_link, loop_name, region_link};
use crate::views::wording::percent;

pub const HEIGHTS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// A window of up to this many cycles is replayed. A longer one is drawn from the spans that the
/// run kept.
const MOST_REPLAYED: u64 = 100_000;

/// In the order of the rows.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Row {
    /// A module, or with the places of a loop and those around it, outermost first, that loop.
    Code(FunctionId, Vec<usize>),
    Stalled,
    Bus {
        bundle: BundleId,
        writes: bool,
    },
    Held(Hindrance),
}

/// The cycles that each row had in each cell.
struct Bars<'a> {
    design: &'a Design,
    window: &'a Window,
    regions: BTreeMap<(FunctionId, RegionId), Vec<f64>>,
    rows: BTreeMap<Row, Vec<f64>>,
}

pub fn document(design: &Design, run: &Run, window: &Window) -> Document {
    let mut bars = Bars { design, window, regions: BTreeMap::new(), rows: BTreeMap::new() };
    let end = window.cycle_at(window.cells).min(run.cycles);
    let span_cycles = run.overview.span_cycles.max(1);
    if is_replayed(run, window) {
        run.replay(design, window.first_cycle, |cycle, _| {
            let (mut regions, mut stalled) = (Vec::new(), 0);
            for running in &cycle.running {
                let ops = &design.datapath(running.function).ops;
                let waiting = running.stalled_on.map(|op| Waiting::of(&ops[op]));
                let moves = running.stages.iter().any(|active| active.moves);
                if moves || waiting.is_none_or(|waiting| waiting == Waiting::Ddr) {
                    regions.push((running.function, running.region, 1));
                }
                stalled += u64::from(waiting == Some(Waiting::Ddr));
            }
            bars.add(cycle.number, cycle.number + 1, &regions, stalled, &cycle.traffic);
            if cycle.number + 1 < end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
    } else {
        for (span, from) in run.overview.spans.iter().zip((0..end).step_by(span_cycles as usize)) {
            bars.add(
                from,
                run.cycles.min(from + span_cycles),
                &span.regions,
                span.stalled,
                &span.traffic,
            );
        }
    }
    bars.sum_regions();
    let mut lines = lanes::lines(design, run, window);
    // A process has its lane.
    bars.rows.retain(|row, _| !matches!(row, Row::Code(_, nest) if nest.is_empty() && design.program.has_processes()));
    lines.extend(bars.rows.iter().map(|(row, cells)| bars.line(row, cells, end)));
    Document { header: vec![ruler(window)], lines, ..Document::default() }
}

/// Whether the spans that the run kept are too coarse for a window, and it is short enough.
pub fn is_replayed(run: &Run, window: &Window) -> bool {
    let length = window.cycle_at(window.cells).min(run.cycles).saturating_sub(window.first_cycle);
    length <= MOST_REPLAYED && 4 * run.overview.span_cycles.max(1) > window.cycles_per_cell
}

/// One for each source line of these operations.
pub fn line_links<'a>(
    ops: impl Iterator<Item = &'a Op>,
    cycle: Option<u64>,
) -> impl Iterator<Item = Link> {
    let places = ops.filter_map(|op| op.origin.location);
    let lines: BTreeSet<_> = places.map(|at| Location { column: 0, ..at }).collect();
    lines.into_iter().map(move |at| Link { cycle, ..Some(at).into() })
}

impl Bars<'_> {
    /// Spreads what happened in the cycles `from..to` evenly over them.
    fn add(
        &mut self,
        from: u64,
        to: u64,
        regions: &[(FunctionId, RegionId, u64)],
        stalled: u64,
        traffic: &[Traffic],
    ) {
        let window = self.window;
        let Some(first) =
            window.cell_of(from.max(window.first_cycle)).filter(|_| to > window.first_cycle)
        else {
            return;
        };
        let spread = |cells: &mut Vec<f64>, count: u64| {
            cells.resize(window.cells, 0.0);
            for (cell, sum) in cells
                .iter_mut()
                .enumerate()
                .skip(first)
                .take_while(|(cell, _)| window.cycle_at(*cell) < to)
            {
                let overlap = to.min(window.cycle_at(cell + 1)) - from.max(window.cycle_at(cell));
                *sum += count as f64 * profile::share(overlap, to - from);
            }
        };
        for &(function, region, count) in regions {
            spread(self.regions.entry((function, region)).or_default(), count);
        }
        let buses = traffic.iter().enumerate().flat_map(|(index, traffic)| {
            let row = |writes| Row::Bus { bundle: BundleId::new(index), writes };
            [(row(false), traffic.read_beats), (row(true), traffic.write_beats)]
        });
        let held = Hindrance::ALL.map(|it| (Row::Held(it), memory::held_by(traffic, it)));
        let all = buses.chain(held).chain([(Row::Stalled, stalled)]);
        for (row, count) in all.filter(|(_, count)| *count > 0) {
            spread(self.rows.entry(row).or_default(), count);
        }
    }

    /// A region counts for its module and for every loop around it.
    fn sum_regions(&mut self) {
        for (&(function, region), cells) in &self.regions {
            let mut nest: Vec<_> =
                profile::loops_around(self.design.datapath(function), region).collect();
            nest.reverse();
            for depth in 0..=nest.len() {
                let sums = self
                    .rows
                    .entry(Row::Code(function, nest[..depth].to_vec()))
                    .or_insert(vec![0.0; cells.len()]);
                sums.iter_mut().zip(cells).for_each(|(sum, cycles)| *sum += cycles);
            }
        }
    }

    fn line(&self, row: &Row, cells: &[f64], end: u64) -> Line {
        let (design, window) = (self.design, self.window);
        let (label, role, link) = match row {
            Row::Code(function, nest) => {
                match nest.last().map(|&place| &design.datapath(*function).loops[place]) {
                    Some(inner) => (
                        " ".repeat(nest.len()) + &loop_name(design, inner.source),
                        Role::Executing,
                        Some(region_link(design, *function, inner.head)),
                    ),
                    None => {
                        let name = process_name(design, *function);
                        (name, Role::Muted, Some(function_link(design, *function)))
                    }
                }
            }
            Row::Stalled => ("stalled on DDR".into(), Role::StalledOnDdr, None),
            &Row::Held(why) => (format!("DDR {}", memory::name(why)), Role::StalledOnDdr, None),
            Row::Bus { bundle, writes } => {
                let direction = if *writes { "write" } else { "read" };
                (
                    format!("{} {direction}", design.memory.bundles[*bundle].name),
                    Role::Space(Space::Ddr),
                    None,
                )
            }
        };
        let mark = |(cell, &cycles): (usize, &f64)| {
            let room =
                end.min(window.cycle_at(cell + 1)).saturating_sub(window.cycle_at(cell)).max(1);
            let eighths = (8.0 * cycles / room as f64).round() as usize;
            (HEIGHTS[eighths.clamp(usize::from(cycles > 0.0), 8)], role)
        };
        let marks: Vec<_> = cells.iter().enumerate().map(mark).collect();
        let mut line = with_marks(labelled(&label, Role::Plain), &marks);
        let busy = cells.iter().sum::<f64>() / end.saturating_sub(window.first_cycle).max(1) as f64;
        line.note.push(Span::new(format!("{:>4}", percent(busy)), Role::Muted));
        let cycle = cells.iter().position(|&cycles| cycles > 0.0).map(|cell| window.cycle_at(cell));
        line.links.extend(link.map(|link| Link { cycle, ..link }));
        if let Row::Code(function, nest) = row {
            // It stands for the lines of its own body too, and for none of the loops inside.
            let datapath = design.datapath(*function);
            let own =
                datapath.regions.values().filter(|region| region.in_loop == nest.last().copied());
            let ops = own.flat_map(|region| &region.ops).map(|&op| &datapath.ops[op]);
            line.links.extend(line_links(ops, cycle));
        }
        line
    }
}
