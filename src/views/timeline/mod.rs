//! The timeline: what ran in which cycle of the simulated call, and what it waited for.
//!
//! `cycles` draws single cycles, `overview` many to a cell, `lanes` the processes and FIFOs in
//! both, `memory` what held DDR up, and `tables` sums a loop or the whole call up.

mod cycles;
pub mod figures;
mod lanes;
mod memory;
mod overview;
mod passes;
mod tables;
mod work_items;

use super::document::{Document, Line, Role};
use super::operation::{loop_link, loop_name};
use super::rows::Folding;
use super::text::{counted, fitted, grouped};
use crate::design::{Design, LoopReport};
use crate::explain::profile;
use crate::frontend::loops::LoopId;
use crate::sim::trace::Run;

/// The cells before a row's marks.
pub const LABEL_CELLS: usize = 28;
/// The cells of marks where no pane sets their number.
pub const PAGE_CELLS: usize = 72;

/// The part of the run that is on show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub first_cycle: u64,
    /// Above 1, rows are functions, loops and buses instead of operations.
    pub cycles_per_cell: u64,
    pub cells: usize,
    pub cursor: Option<u64>,
    /// At one cycle a cell. Without them, an iteration has a single row.
    pub shows_operations: bool,
    pub folding: Folding,
}

impl Window {
    /// Single cycles, with their operations.
    pub fn from_cycle(first_cycle: u64, cells: usize) -> Self {
        Self {
            first_cycle,
            cycles_per_cell: 1,
            cells,
            cursor: None,
            shows_operations: true,
            folding: Folding::default(),
        }
    }

    /// A row for each iteration, from the start of the call. Its cells are still to be chosen.
    pub fn staircase() -> Self {
        Self { shows_operations: false, ..Self::from_cycle(0, 1) }
    }

    /// The whole call in at most `cells` cells.
    pub fn whole(run: &Run, cells: usize) -> Self {
        let cycles_per_cell = run.cycles.div_ceil(cells.max(1) as u64).max(1);
        Self { cycles_per_cell, ..Self::from_cycle(0, cells) }
    }

    fn cell_of(&self, cycle: u64) -> Option<usize> {
        let cell = cycle.checked_sub(self.first_cycle)? / self.cycles_per_cell;
        usize::try_from(cell).ok().filter(|&cell| cell < self.cells)
    }

    fn cycle_at(&self, cell: usize) -> u64 {
        self.first_cycle.saturating_add(self.cycles_per_cell.saturating_mul(cell as u64))
    }

    /// The same, without the cells after the call's end.
    fn within(&self, run: &Run) -> Self {
        let cycles_per_cell = self.cycles_per_cell.max(1);
        let cells = run
            .cycles
            .saturating_sub(self.first_cycle)
            .div_ceil(cycles_per_cell)
            .min(self.cells as u64);
        Self { cycles_per_cell, cells: cells as usize, ..*self }
    }
}

/// What it costs is bounded by the window, wherever in the run that lies.
pub fn pane(design: &Design, run: &Run, window: &Window) -> Document {
    let (most_cells, window) = (window.cells, window.within(run));
    let mut document = match window.cycles_per_cell {
        1 => cycles::document(design, run, &window, None, most_cells),
        _ => overview::document(design, run, &window),
    };
    let place = match window.cursor {
        Some(cycle) => format!("cycle {} of {}", grouped(cycle), grouped(run.cycles)),
        None => counted(run.cycles, "cycle"),
    };
    let zoom = match (window.cycles_per_cell, window.shows_operations) {
        (1, true) => String::new(),
        (1, false) => " · by iteration".into(),
        (cycles, _) => format!(" · {} a cell", grouped(cycles)),
    };
    document.title = place + &zoom;
    document
        .sections
        .iter_mut()
        .for_each(|section| section.title = format!("{} · {}", document.title, section.title));
    document
}

/// One loop with its first iterations and its tables; or the whole call, and then the loop that
/// took most of it.
pub fn tables(design: &Design, run: &Run, source: Option<LoopId>) -> Document {
    let Some(source) = source else {
        return with_call(design, run, profile::hottest_loop(design, run));
    };
    let mut copies = profile::copies(design, Some(run), source);
    let ran =
        copies.iter().filter(|copy| profile::loop_totals(design, run, copy).iterations > 0).count();
    copies.truncate(ran.max(1));
    let mut pages = Vec::new();
    if let Some(host) = profile::unrolled_into(design, run, source) {
        let [own, other] = [source, host.source].map(|id| loop_name(design, id));
        let text = format!("The {own} is unrolled, so its body is a part of the {other}.");
        pages.push(vec![Line::prose(text, Role::Plain).linked(loop_link(design, source))]);
        copies = vec![host];
    }
    for copy in copies {
        pages.push(of_loop(design, run, profile::merged_into(design, copy)));
    }
    Document::new(loop_name(design, source), pages.join(&Line::default()))
}

/// The whole call, and then every pipeline that ran.
pub fn all_tables(design: &Design, run: &Run) -> Document {
    let has_run = |report: &&LoopReport| {
        let is_own = std::ptr::eq(profile::merged_into(design, report), *report);
        is_own && report.ii.is_some() && profile::loop_totals(design, run, report).iterations > 0
    };
    with_call(design, run, design.loops.iter().filter(has_run))
}

fn with_call<'a>(
    design: &Design,
    run: &Run,
    reports: impl IntoIterator<Item = &'a LoopReport>,
) -> Document {
    let whole = pane(design, run, &Window::whole(run, PAGE_CELLS));
    let mut pages = vec![tables::call(design, run), [whole.header, whole.lines].concat()];
    pages.extend(reports.into_iter().map(|report| of_loop(design, run, report)));
    Document::new("the whole call", pages.join(&Line::default()))
}

fn of_loop(design: &Design, run: &Run, report: &LoopReport) -> Vec<Line> {
    let heading = format!(
        "{} in {}",
        loop_name(design, report.source),
        design.program.loops[report.source].function
    );
    let mut lines =
        vec![Line::new(heading, Role::Heading).linked(loop_link(design, report.source))];
    lines.extend(tables::summary(design, run, report));
    for table in [tables::pressures(design, report), tables::operations(design, run, report)] {
        lines.extend((!table.is_empty()).then(Line::default).into_iter().chain(table));
    }
    if let Some(first) = cycles::first_iterations(design, run, report) {
        lines.extend([Line::default()].into_iter().chain(first.header).chain(first.lines));
    }
    lines
}

fn labelled(label: &str, role: Role) -> Line {
    Line::default().with_margin(fitted(label, LABEL_CELLS - 1) + " ", role)
}

/// A tick and its cycle wherever there is room, and the cursor.
fn ruler(window: &Window) -> Line {
    let spacing = (grouped(window.cycle_at(window.cells)).len() + 3).next_multiple_of(10);
    let phase = (window.first_cycle / window.cycles_per_cell % spacing as u64) as usize;
    let mut marks = vec![(' ', Role::Rule); window.cells];
    let cursor = window.cursor.and_then(|cycle| {
        Some((window.cell_of(cycle)?, format!("▼{}", grouped(cycle)), Role::Now))
    });
    let tick = |cell: usize| (cell, format!("┊{}", grouped(window.cycle_at(cell))), Role::Muted);
    let end = |(cell, label, _): &(usize, String, Role)| cell + label.chars().count();
    let ticks =
        ((spacing - phase) % spacing..window.cells).step_by(spacing).map(tick).filter(|tick| {
            let is_clear =
                cursor.as_ref().is_none_or(|cursor| end(tick) < cursor.0 || end(cursor) < tick.0);
            is_clear && (end(tick) <= window.cells || tick.0 < spacing)
        });
    for (cell, label, role) in ticks.chain(cursor.clone()) {
        let label: Vec<_> = label.chars().map(|symbol| (symbol, role)).collect();
        marks.splice(cell..marks.len().min(cell + label.len()), label);
    }
    with_marks(labelled("cycle", Role::Muted), &marks)
}

fn with_marks(line: Line, marks: &[(char, Role)]) -> Line {
    let runs = marks.chunk_by(|left, right| left.1 == right.1);
    runs.fold(line, |line, run| {
        line.with(run.iter().map(|mark| mark.0).collect::<String>(), run[0].1)
    })
}
