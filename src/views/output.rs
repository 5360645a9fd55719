//! What the simulated call printed, each line with the cycle in which it began; or what the
//! test bench printed.

use super::document::{Document, Line, Link, Role};
use super::text::{counted, grouped};
use super::wording::section;
use crate::explain::bench::summary;
use crate::sim::series::{Outcome, Series};
use crate::sim::trace::{PRINT_LIMIT, Run};

pub fn document(run: Option<&Run>) -> Document {
    let Some(run) = run else {
        return Document::new("", vec![Line::prose("The call was not simulated.", Role::Muted)]);
    };
    if let Some(series) = run.series() {
        return of_bench(series);
    }
    let width = grouped(run.cycles).len();
    let (mut lines, mut is_open) = (Vec::<Line>::new(), false);
    for printed in &run.printed {
        for piece in printed.text.split_inclusive('\n') {
            let start = || {
                Line::default()
                    .with_margin(format!("{:>width$}  ", grouped(printed.cycle)), Role::Muted)
            };
            let line = lines.pop_if(|_| is_open).unwrap_or_else(start);
            let link = Link { cycle: Some(printed.cycle), ..printed.origin.into() };
            lines.push(line.with(piece.trim_end_matches(['\r', '\n']), Role::Plain).linked(link));
            is_open = !piece.ends_with('\n');
        }
    }
    let title = counted(lines.len() as u64, "line");
    if lines.is_empty() {
        lines.push(Line::prose(
            "The call printed nothing. A printf makes no hardware, but shows here with its cycle.",
            Role::Muted,
        ));
    } else if run.printed.len() >= PRINT_LIMIT {
        lines.push(Line::prose(
            format!("Only the first {} calls are kept.", grouped(PRINT_LIMIT as u64)),
            Role::Warning,
        ));
    }
    Document::new(title, lines)
}

/// What the design printed is among it.
fn of_bench(series: &Series) -> Document {
    Document::new(summary(series), printed_by("The test bench", &series.outcome))
}

/// A host program's output is from when it ran. That of the launch on show is up to date.
pub fn of_host(outcome: &Outcome, run: Option<&Run>) -> Document {
    let mut lines = printed_by("The host program", outcome);
    if run.is_some_and(|run| !run.printed.is_empty()) {
        lines.extend(section("This launch, by cycle"));
        lines.extend(document(run).lines);
    }
    Document::new("the host program", lines)
}

fn printed_by(program: &str, outcome: &Outcome) -> Vec<Line> {
    let mut lines: Vec<_> =
        outcome.output.lines().map(|line| Line::new(line, Role::Plain)).collect();
    lines.extend(outcome.errors.lines().map(|line| Line::new(line, Role::Warning)));
    if lines.is_empty() {
        lines.push(Line::prose(format!("{program} printed nothing."), Role::Muted));
    }
    lines
}
