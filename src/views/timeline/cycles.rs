//! The timeline at one cycle a cell. Each iteration has a row with its stages, which also stands
//! for its control and its addresses, and under that a row for each operation.

use rustc_hash::{FxHashMap, FxHashSet};

use super::passes::{self, Pass};
use super::{LABEL_CELLS, Window, labelled, lanes, ruler, with_marks};
use crate::datapath::graph::{OpId, OpKind, RegionId};
use crate::design::{Design, LoopReport};
use crate::directive::Space;
use crate::explain::dataflow::Waiting;
use crate::explain::profile;
use crate::origin::{Origin, Purpose};
use crate::sim::trace::{Cycle, Run};
use crate::transform::ir::FunctionId;
use crate::views::document::{Document, Line, Link, Role, width_of};
use crate::views::operation::{self, region_link, region_name, region_timing};
use crate::views::rows::{Folding, Row, fold};

/// A window with more rows than this shows only its first.
const MOST_ROWS: usize = 4000;
/// `gatelens timeline` shows a loop's first iterations in as many cycles as they need, up to these
/// limits.
const USUAL_CELLS: usize = 100;
const MOST_CELLS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    Result,
    Executing,
    WaitingForData,
    WaitingForPort,
    OnItsWay,
    StalledOnDdr,
    Starved,
    Blocked,
    Held,
    InCallee,
    Skipped,
    /// Its last digit.
    Stage(u8),
}

impl Mark {
    fn of_wait(design: &Design, pass: &Pass, op: OpId) -> Self {
        match Waiting::of(&design.datapath(pass.function).ops[op]) {
            Waiting::Ddr => Self::StalledOnDdr,
            Waiting::Starved => Self::Starved,
            Waiting::Blocked => Self::Blocked,
        }
    }

    /// With its meaning in full, and in brief.
    fn look(self) -> (char, Role, [&'static str; 2]) {
        match self {
            Self::Result => ('E', Role::Executing, ["done", "done"]),
            Self::Executing => ('e', Role::Executing, ["executing", "busy"]),
            Self::WaitingForData => ('=', Role::WaitingForData, ["waits for data", "data"]),
            Self::WaitingForPort => {
                ('p', Role::WaitingForPort, ["waits for a port or unit", "port"])
            }
            Self::OnItsWay => ('-', Role::StalledOnDdr, ["on its way from DDR", "in DDR"]),
            Self::StalledOnDdr => ('~', Role::StalledOnDdr, ["stalled on DDR", "stall"]),
            Self::Starved => ('<', Role::WaitingForData, ["starved", "starved"]),
            Self::Blocked => ('>', Role::WaitingForPort, ["blocked", "blocked"]),
            Self::Held => ('.', Role::Muted, ["held by a stall", "held"]),
            Self::InCallee => ('c', Role::Executing, ["in the callee", "callee"]),
            Self::Skipped => ('x', Role::Muted, ["branch not taken", "skipped"]),
            Self::Stage(digit) => (char::from(b'0' + digit), Role::Strong, ["stage", "stage"]),
        }
    }
}

/// The rows of a region in the order of their stages, those that the compiler added last.
pub fn rows_of(
    design: &Design,
    function: FunctionId,
    region: RegionId,
    folding: Folding,
) -> Vec<Row> {
    let module = &design.modules[function];
    let mut ops = module.datapath.regions[region].ops.clone();
    ops.retain(|&op| {
        let data = &module.datapath.ops[op];
        operation::is_shown(data)
            && !matches!(data.kind, OpKind::Phi | OpKind::Param(_) | OpKind::Result { .. })
    });
    ops.sort_by_key(|&op| module.schedule.slots[op].stage);
    let mut rows = fold(design, function, &ops, folding);
    rows.sort_by_key(|row| row.is_overhead(design));
    rows
}

/// From the cycle in which the loop first ran; none if it never did.
pub fn first_iterations(design: &Design, run: &Run, report: &LoopReport) -> Option<Document> {
    let first_cycle = profile::loop_totals(design, run, report).first_cycle?;
    let window = Window::from_cycle(first_cycle, MOST_CELLS);
    let passes = passes::of_loop(design, passes::replay(design, run, &window).1, report.hardware?);
    let end =
        passes.iter().filter_map(|pass| pass.steps.last()).map(|&(cell, _)| cell + 1).max()?;
    // However long an iteration takes, the start of the next is worth the width.
    let second = passes.iter().find(|pass| pass.iteration == 1).and_then(|pass| pass.steps.first());
    let cells = end.min(USUAL_CELLS.max(second.map_or(0, |&(cell, _)| cell + USUAL_CELLS / 4)));
    Some(document(design, run, &Window { cells, ..window }, report.hardware, usize::MAX))
}

/// With `only`, a module and a place in its loops, it keeps to that loop's first iterations. The
/// legend has the room of `most_cells` marks.
pub fn document(
    design: &Design,
    run: &Run,
    window: &Window,
    only: Option<(FunctionId, usize)>,
    most_cells: usize,
) -> Document {
    let (cycles, mut passes) = passes::replay(design, run, window);
    if let Some(hardware) = only {
        passes = passes::of_loop(design, passes, hardware);
    }
    let mut chart =
        Chart { design, window, cycles: &cycles, document: Document::default(), used: Vec::new() };
    if only.is_none() {
        chart.document.lines = lanes::lines(design, run, window);
    }
    let (mut regions, mut last_region) = (FxHashMap::default(), None);
    for pass in &passes {
        let Pass { function, region, .. } = *pass;
        let (rows, unlisted) =
            regions.entry((function, region)).or_insert_with(|| chart.listing(function, region));
        let is_new = last_region.replace((function, region)) != Some((function, region));
        if window.shows_operations || is_new {
            let title = format!(
                "{} · {}",
                region_name(design, function, region),
                region_timing(design, function, region)
            );
            chart.document.begin_section(title, window.shows_operations);
        }
        if is_new && only.is_none() && design.datapath(function).regions[region].pipelined {
            let heading = labelled(&region_name(design, function, region), Role::Heading);
            let heading = heading.with(region_timing(design, function, region), Role::Muted);
            let cycle = pass.steps.first().map(|&(cell, _)| window.cycle_at(cell));
            chart
                .document
                .lines
                .push(heading.linked(Link { cycle, ..region_link(design, function, region) }));
        }
        chart.add_stages(pass, unlisted);
        rows.iter().enumerate().for_each(|(index, row)| chart.add_operation(pass, index, row));
        if chart.document.lines.len() > MOST_ROWS {
            chart.document.lines.push(Line::new(
                "Later rows are left out: move on in time to see them.",
                Role::Muted,
            ));
            break;
        }
    }
    let legend = legend(chart.used, most_cells.saturating_add(LABEL_CELLS));
    let ddr = bus_row(&cycles).into_iter().chain(super::memory::rows(&cycles));
    let header = [legend, ruler(window)].into_iter().chain(ddr).collect();
    Document { header, ..chart.document }
}

struct Chart<'a> {
    design: &'a Design,
    window: &'a Window,
    cycles: &'a [Cycle],
    document: Document,
    used: Vec<Mark>,
}

impl Chart<'_> {
    /// The rows that a region's operations get, and the links of those that get none.
    fn listing(&self, function: FunctionId, region: RegionId) -> (Vec<Row>, Vec<Link>) {
        let (design, window, datapath) = (self.design, self.window, self.design.datapath(function));
        let mut rows = rows_of(design, function, region, window.folding);
        rows.retain(|row| {
            window.shows_operations && (window.folding.is_open || !row.is_overhead(design))
        });
        let listed: FxHashSet<OpId> = rows.iter().flat_map(|row| row.ops.clone()).collect();
        let ops = datapath.regions[region].ops.iter().copied();
        // With no line of their own, or every iteration would light up with each line that makes an
        // address.
        let around = Link {
            origin: Origin::added(Purpose::Control, None),
            ..region_link(design, function, region)
        };
        let unlisted =
            ops.filter(|op| operation::is_shown(&datapath.ops[*op]) && !listed.contains(op));
        (rows, unlisted.map(|op| Link { op: Some(op), ..around }).collect())
    }

    fn add_stages(&mut self, pass: &Pass, unlisted: &[Link]) {
        let (design, &Pass { function, region, iteration, .. }) = (self.design, pass);
        let mark = |&(cell, stage): &(usize, u32)| match pass.wait(&self.cycles[cell], stage) {
            Some(op) => (cell, Mark::of_wait(design, pass, op)),
            None => (cell, Mark::Stage((stage % 10) as u8)),
        };
        let calls = pass.calls.iter().map(|&(cell, _)| (cell, Mark::InCallee));
        let mut marks: Vec<_> = pass.steps.iter().map(mark).chain(calls).collect();
        marks.sort();
        marks.dedup();
        let is_pipelined = design.datapath(function).regions[region].pipelined;
        let label = match &pass.work_item {
            _ if !is_pipelined => region_name(design, function, region),
            Some(name) => name.clone(),
            None => format!("iteration {iteration}"),
        };
        let mut line = self.marked(
            labelled(&label, if is_pipelined { Role::Muted } else { Role::Heading }),
            &marks,
        );
        if let Some(name) = pass.work_item.as_ref().filter(|_| !is_pipelined) {
            line = line.with(format!("  {name}"), Role::Muted);
        }
        let cycle = self.cycle_of(&marks, |_| true);
        let links =
            [region_link(design, function, region)].into_iter().chain(unlisted.iter().copied());
        self.document
            .lines
            .push(Line { links: links.map(|link| Link { cycle, ..link }).collect(), ..line });
    }

    fn add_operation(&mut self, pass: &Pass, index: usize, row: &Row) {
        let marks = marks(self.design, self.cycles, pass, row);
        let is_at_work =
            |mark| !matches!(mark, Mark::Held | Mark::WaitingForData | Mark::WaitingForPort);
        // An exit that is not taken would only repeat itself in every iteration.
        let is_exit = self.design.datapath(pass.function).ops[row.ops[0]].kind.leaves();
        if !marks.iter().any(|&(_, mark)| is_at_work(mark))
            || is_exit && marks.last().is_some_and(|last| last.1 == Mark::Skipped)
        {
            return;
        }
        // An operation's value is that of the iteration which started it last, so only that row may
        // show it.
        let starts = |&&(cell, stage): &&(usize, u32)| {
            stage == row.slot.stage && pass.wait(&self.cycles[cell], stage).is_none()
        };
        let start = pass.steps.iter().find(starts).map(|&(cell, _)| self.window.cycle_at(cell));
        let wait = self.cycle_of(&marks, |mark| {
            matches!(mark, Mark::StalledOnDdr | Mark::Starved | Mark::Blocked | Mark::InCallee)
        });
        let cycle = wait
            .filter(|_| wait == self.window.cursor)
            .or(start)
            .or(Some(self.window.cycle_at(marks[0].0)));
        let number = format!("[{},{index}] ", pass.iteration);
        let label = row.fitted_label((LABEL_CELLS - 1).saturating_sub(number.len()));
        let label = number + &label;
        let mut line = self.marked(labelled(&label, row.role(self.design)), &marks);
        line.links =
            row.links(self.design).into_iter().map(|link| Link { cycle, ..link }).collect();
        self.document.lines.push(line);
    }

    /// Of the marks that count: the cursor's cycle if it has one, or else the first's.
    fn cycle_of(&self, marks: &[(usize, Mark)], counts: impl Fn(Mark) -> bool) -> Option<u64> {
        let mut cycles = marks
            .iter()
            .filter(|&&(_, mark)| counts(mark))
            .map(|&(cell, _)| self.window.cycle_at(cell));
        cycles.clone().find(|&cycle| Some(cycle) == self.window.cursor).or_else(|| cycles.next())
    }

    fn marked(&mut self, label: Line, marks: &[(usize, Mark)]) -> Line {
        let cursor = self.window.cursor.and_then(|cycle| self.window.cell_of(cycle));
        let mut cells =
            vec![
                (' ', Role::Plain);
                marks.last().map(|&(cell, _)| cell).max(cursor).map_or(0, |last| last + 1)
            ];
        cursor.into_iter().for_each(|cell| cells[cell] = ('┊', Role::Now));
        for &(cell, mark) in marks {
            let (symbol, role, _) = mark.look();
            cells[cell] = (symbol, if cursor == Some(cell) { Role::Now } else { role });
            let listed = if let Mark::Stage(_) = mark { Mark::Stage(0) } else { mark };
            self.used.extend(Some(listed).filter(|mark| !self.used.contains(mark)));
        }
        with_marks(label, &cells)
    }
}

/// In the order of their cells.
fn marks(design: &Design, cycles: &[Cycle], pass: &Pass, row: &Row) -> Vec<(usize, Mark)> {
    let (slot, ops) = (&row.slot, &row.ops);
    let module = &design.modules[pass.function];
    let asked = operation::request_of(&module.datapath, ops[0])
        .map(|request| module.schedule.slots[request].stage);
    let is_call = matches!(module.datapath.ops[ops[0]].kind, OpKind::Call(_));
    let mut marks = Vec::new();
    for &(cell, stage) in &pass.steps {
        let cycle = &cycles[cell];
        let is_skipped = || {
            cycle.of(pass.function).is_some_and(|it| ops.iter().all(|op| it.skipped.contains(op)))
        };
        let holds = |op: OpId| ops.contains(&op);
        let mark = match pass.wait(cycle, stage) {
            // A flush holds the module in the cycles after its own.
            Some(op) if holds(op) && (stage == slot.stage || is_flush(design, pass, op)) => {
                Mark::of_wait(design, pass, op)
            }
            _ if stage > slot.result_stage() => continue,
            Some(_) => Mark::Held,
            None if stage < slot.stage && asked.is_some_and(|asked| stage > asked) => {
                Mark::OnItsWay
            }
            None if stage < slot.ready.min(slot.stage) => Mark::WaitingForData,
            None if stage < slot.stage => Mark::WaitingForPort,
            None if stage == slot.stage && is_skipped() => {
                marks.push((cell, Mark::Skipped));
                break;
            }
            None if stage < slot.result_stage() || is_call => Mark::Executing,
            None => Mark::Result,
        };
        marks.push((cell, mark));
    }
    marks.extend(
        pass.calls
            .iter()
            .filter(|(_, call)| ops.contains(call))
            .map(|&(cell, _)| (cell, Mark::InCallee)),
    );
    marks.sort();
    marks
}

fn is_flush(design: &Design, pass: &Pass, op: OpId) -> bool {
    matches!(design.datapath(pass.function).ops[op].kind, OpKind::Flush(_) | OpKind::Close(_))
}

fn legend(mut used: Vec<Mark>, width: usize) -> Line {
    used.sort();
    let [full, brief] = [0, 1].map(|length| {
        used.iter().map(|mark| mark.look()).fold(
            Line::default(),
            |line, (symbol, role, meanings)| {
                let symbol = if symbol == '0' { "0-9".into() } else { symbol.to_string() };
                line.with_margin(symbol, role)
                    .with_margin(format!(" {}  ", meanings[length]), Role::Muted)
            },
        )
    });
    if width_of(&full.margin) <= width.saturating_add(2) { full } else { brief }
}

/// `r` for a word read on any bundle, `w` for one written, and `b` for both.
fn bus_row(cycles: &[Cycle]) -> Option<Line> {
    let mark = |cycle: &Cycle| {
        let reads = cycle.traffic.iter().any(|traffic| traffic.read_beats > 0);
        let writes = cycle.traffic.iter().any(|traffic| traffic.write_beats > 0);
        (
            [' ', 'r', 'w', 'b'][usize::from(reads) + 2 * usize::from(writes)],
            Role::Space(Space::Ddr),
        )
    };
    let marks: Vec<_> = cycles.iter().map(mark).collect();
    marks
        .iter()
        .any(|mark| mark.0 != ' ')
        .then(|| with_marks(labelled("DDR read/write/both", Role::Muted), &marks))
}
