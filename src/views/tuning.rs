//! A search as a story, a list of the other designs worth having, and a chart of cycles against
//! area. All three fill in while it runs.

use super::canvas::Canvas;
use super::document::{Document, Line, Role};
use super::remedies;
use super::text::Align::{Left, Right};
use super::text::{counted, grouped, table};
use super::wording::{KEEPS_FLOAT_ORDER, quoted, section, sentence};
use crate::experiment::title_of;
use crate::experiment::tuning::{Ending, Point, Tuning};
use crate::explain::profile::share;

const CHART_COLUMNS: usize = 48;
const CHART_ROWS: usize = 8;

/// Each line's choice is the place of its point.
pub fn document(tuning: &Tuning) -> Document {
    let best = tuning.best();
    let story = tuning.story(best.unwrap_or(0));
    let mut lines = vec![headline(tuning)];
    lines.extend(figures(tuning, &story));
    for (number, &index) in story.iter().enumerate().skip(1) {
        lines.extend(step(&tuning.points[index], number, index));
    }
    let stays_in_order = |&best: &usize| tuning.points[best].measured.keeps_float_order;
    if tuning.ending.is_some() && best.filter(stays_in_order).is_some() {
        lines.push(sentence(KEEPS_FLOAT_ORDER, Role::Muted));
    }
    lines.extend(chart(tuning, &story));

    let mut others = tuning.front();
    others.retain(|index| !story.contains(index));
    if !others.is_empty() {
        lines.extend(section("Others on the front"));
        let row = |index: usize| {
            let title = title_of(&tuning.changes(index));
            row(tuning, index, "●").with(title.replace('`', ""), Role::Muted)
        };
        lines.extend(table(&columns("Pragmas"), others.into_iter().map(row).collect()));
    }
    let tried = counted(tuning.points.len() as u64 - 1, "design");
    let title = match tuning.ending {
        None => format!("{tried} so far"),
        Some(Ending::Stopped) => format!("stopped after {tried}"),
        Some(_) => format!("{tried} tried"),
    };
    Document::new(title, lines)
}

/// Where the pragmas of a point go.
pub fn edits(tuning: &Tuning, index: usize) -> Vec<Line> {
    let changes = tuning.changes(index);
    let heading = section("The pragmas").into_iter().filter(|_| !changes.is_empty());
    heading.chain(changes.iter().map(remedies::edit)).collect()
}

fn headline(tuning: &Tuning) -> Line {
    let original = &tuning.points[0];
    let Some(best) = tuning.best() else {
        return match tuning.ending {
            None => Line::prose("The design is larger than its budget. Shrinking it…", Role::Muted),
            Some(_) => Line::prose("No design that was tried keeps the budget.", Role::Error),
        };
    };
    let cycles = |point: &Point| grouped(point.measured.cycles.unwrap_or(0));
    let point = &tuning.points[best];
    let text = match tuning.ending {
        None if best == 0 => return Line::prose("Searching…", Role::Muted),
        _ if best == 0 => {
            return Line::prose("No move that was tried makes it faster.", Role::Plain);
        }
        _ if !original.is_allowed => format!(
            "It now keeps the budget, and takes {} cycles in place of {}.",
            cycles(point),
            cycles(original)
        ),
        _ => format!(
            "{:.2} times as fast: {} cycles in place of {}.",
            share(original.time(), point.time()),
            cycles(point),
            cycles(original)
        ),
    };
    let line = Line { choice: Some(best), ..Line::prose(text, Role::Good) };
    match tuning.ending {
        Some(Ending::OutOfTrials) => line.with(" The search ran out of trials.", Role::Muted),
        _ => line,
    }
}

fn columns(last: &str) -> [(&str, super::text::Align); 8] {
    [
        ("Step", Right),
        ("Cycles", Right),
        ("Speed-up", Right),
        ("LUT", Right),
        ("FF", Right),
        ("DSP", Right),
        ("BRAM", Right),
        (last, Left),
    ]
}

fn figures(tuning: &Tuning, story: &[usize]) -> Vec<Line> {
    let row = |(number, &index): (usize, &usize)| {
        let point = &tuning.points[index];
        let line = row(tuning, index, &number.to_string());
        match (point.is_allowed, number) {
            (false, _) => line.with("over the budget or the clock", Role::Error),
            (true, 0) => line.with("the original", Role::Muted),
            (true, _) => line.with("", Role::Muted),
        }
    };
    table(&columns(""), story.iter().enumerate().map(row).collect())
}

fn row(tuning: &Tuning, index: usize, label: &str) -> Line {
    let point = &tuning.points[index];
    let area = point.measured.area;
    let role = if tuning.best() == Some(index) { Role::Good } else { Role::Strong };
    let mut line = Line { choice: Some(index), ..Line::new(label, role) }
        .with(grouped(point.measured.cycles.unwrap_or(0)), role)
        .with(format!("{:.2}×", share(tuning.points[0].time(), point.time())), Role::Plain);
    for count in [area.lut, area.ff, area.dsp, area.bram18] {
        line = line.with(grouped(count.into()), Role::Plain);
    }
    line
}

fn step(point: &Point, number: usize, index: usize) -> Option<Line> {
    let step = point.step.as_ref()?;
    let line = sentence(&format!("{}.", title_of(&step.changes)), Role::Plain);
    let line = quoted(line, &format!(" Until then {}.", step.limit), Role::Muted);
    Some(Line { choice: Some(index), ..line.with_margin(format!("{number:<3}"), Role::Heading) })
}

/// Both axes are logarithmic. The steps of the story are drawn last, so that nothing hides them.
fn chart(tuning: &Tuning, story: &[usize]) -> Vec<Line> {
    let cycles = |index: usize| tuning.points[index].measured.cycles.unwrap_or(0);
    let luts = |index: usize| u64::from(tuning.points[index].measured.area.lut);
    let is_shown = |index: &usize| tuning.points[*index].is_allowed || story.contains(index);
    let shown: Vec<usize> = (0..tuning.points.len()).filter(is_shown).collect();
    if shown.len() < 2 {
        return Vec::new();
    }
    let vertical = Axis::over(shown.iter().map(|&index| cycles(index)), CHART_ROWS);
    let horizontal = Axis::over(shown.iter().map(|&index| luts(index)), CHART_COLUMNS);

    let mut canvas = Canvas::default();
    let [fastest, slowest] = [vertical.low, vertical.high].map(grouped);
    let left = slowest.len().max("cycles".len()) + 1;
    let bottom = CHART_ROWS + 1;
    for (text, row) in [("cycles", 0), (&slowest, 1), (&fastest, CHART_ROWS)] {
        canvas.text((left - 1 - text.len(), row), text, Role::Muted, None);
    }
    canvas.wire(&[(left, 0), (left, bottom), (left + CHART_COLUMNS + 3, bottom)], Role::Rule);
    canvas.text((left + 2, bottom + 1), &grouped(horizontal.low), Role::Muted, None);
    let most = format!("{} LUT", grouped(horizontal.high));
    canvas.text((left + CHART_COLUMNS + 4 - most.len(), bottom + 1), &most, Role::Muted, None);

    let mut mark = |index: usize, symbol: &str, role: Role| {
        let column = left + 2 + horizontal.cell(luts(index));
        canvas.text((column, CHART_ROWS - vertical.cell(cycles(index))), symbol, role, None);
    };
    for index in shown {
        mark(index, "○", Role::Muted);
    }
    for index in tuning.front() {
        mark(index, "●", Role::Good);
    }
    for (number, &index) in story.iter().enumerate() {
        mark(index, &number.to_string(), Role::Heading);
    }
    let legend = "Numbers are steps. ● on the Pareto front: no other is both faster and smaller";
    let mut lines = vec![Line::default()];
    lines.extend(canvas.into_lines());
    lines.push(sentence(legend, Role::Muted));
    lines
}

struct Axis {
    low: u64,
    high: u64,
    cells: usize,
}

impl Axis {
    fn over(values: impl Iterator<Item = u64> + Clone, cells: usize) -> Self {
        Self { low: values.clone().min().unwrap_or(0), high: values.max().unwrap_or(0), cells }
    }

    fn cell(&self, value: u64) -> usize {
        let log = |value: u64| (value as f64).ln_1p() - (self.low as f64).ln_1p();
        (log(value) / log(self.high).max(f64::EPSILON) * (self.cells - 1) as f64).round() as usize
    }
}
