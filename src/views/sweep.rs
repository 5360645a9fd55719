//! A sweep as a table, a chart of time against area, and a recommendation. Rows fill in as their
//! builds finish.

use super::canvas::Canvas;
use super::document::{Document, Line, Role};
use super::text::Align::{Left, Right};
use super::text::{grouped, nanoseconds, table};
use super::wording::{KEEPS_FLOAT_ORDER, duration, percent, quoted, sentence};
use crate::experiment::{Accuracy, Doubt, Measured, Sweep, Trial};

const CHART_COLUMNS: usize = 48;
const CHART_ROWS: usize = 7;

pub fn document(sweep: &Sweep, trials: &[Trial]) -> Document {
    let done = trials.iter().flatten().count();
    let recommended = sweep.recommend(trials).filter(|_| done == trials.len());
    let widest = sweep.widest(trials);
    let row = |(index, ((value, _), trial)): (usize, (&(String, _), &Trial))| {
        let is_best = recommended.as_ref().is_some_and(|(best, _)| *best == index);
        let line = Line {
            choice: Some(index),
            ..Line::new(value, if is_best { Role::Good } else { Role::Strong })
        };
        let line = match widest {
            Some(widest) if widest == index => line.with("widest", Role::Muted),
            Some(_) if trial.is_some() => {
                line.with(error(sweep.accuracy(trials, index)), Role::Strong)
            }
            _ => line,
        };
        match trial {
            Some(Ok(measured)) => figures(line, measured, sweep.speed_up(trials, index)),
            Some(Err(error)) => {
                (0..9).fold(line, |line, _| line.with("-", Role::Muted)).with(error, Role::Error)
            }
            None => line.with("…", Role::Muted),
        }
    };
    let mut columns = vec![
        (&*sweep.name, Right),
        ("Cycles", Right),
        ("Speed-up", Right),
        ("II", Right),
        ("Est. clock", Right),
        ("LUT", Right),
        ("FF", Right),
        ("DSP", Right),
        ("BRAM", Right),
        ("Bus", Right),
        ("Limit", Left),
    ];
    if widest.is_some() {
        columns.insert(1, ("Error", Right));
    }
    let mut lines =
        table(&columns, sweep.variants.iter().zip(trials).enumerate().map(row).collect());
    if let Some((best, reason)) = recommended {
        let line = quoted(
            Line::prose(format!("Recommended {} ", sweep.name), Role::Good),
            &format!("{reason}."),
            Role::Plain,
        );
        lines.extend([Line::default(), Line { choice: Some(best), ..line }]);
    }
    if let Some(widest) = widest {
        lines.extend(about_errors(sweep, trials, widest));
    }
    lines.extend(doubts(sweep, trials));
    let keeps_float_order = |trial: &Trial| matches!(trial, Some(Ok(row)) if row.keeps_float_order);
    if sweep.name == "width" && trials.iter().all(keeps_float_order) {
        let text = format!("No width helps without `--fast-math`. {KEEPS_FLOAT_ORDER}");
        lines.push(sentence(&text, Role::Warning));
    }
    let mut periods = trials.iter().flatten().flatten().map(|measured| measured.period_ps);
    if periods.next().is_some_and(|first| periods.any(|period| period != first)) {
        lines.push(sentence(
            "The clocks differ, so speed-ups compare the call's time and not its cycles.",
            Role::Muted,
        ));
    }
    for ((value, options), trial) in sweep.variants.iter().zip(trials) {
        if let Some(Ok(Measured { period_ps, .. })) = trial
            && *period_ps > options.clock_ps
        {
            let text = format!(
                "At {value} the design misses its clock, so a cycle counts as {}.",
                nanoseconds(*period_ps)
            );
            lines.push(Line::prose(text, Role::Warning));
        }
    }
    let assumed = trials.iter().flatten().flatten().find_map(|measured| measured.assumed.as_ref());
    lines.extend(assumed.map(|text| sentence(text, Role::Muted)));
    // Its front would be the narrowest, however wrong that is.
    if widest.is_none() {
        lines.extend(chart(sweep, trials));
    }
    let progress = if done < trials.len() {
        format!(" · {done} of {} built", trials.len())
    } else {
        String::new()
    };
    Document::new(format!("{}{progress}", sweep.name), lines)
}

/// To two digits.
fn error(accuracy: Option<Accuracy>) -> String {
    let Some(Accuracy::Error { largest, .. }) = accuracy else { return "-".into() };
    match largest {
        0.0 => "0".into(),
        1e-5..10.0 => format!("{largest:.*}", (1.0 - largest.log10().floor()) as usize),
        10.0..1e6 => format!("{largest:.0}"),
        _ => format!("{largest:.1e}"),
    }
}

fn about_errors(sweep: &Sweep, trials: &[Trial], widest: usize) -> Vec<Line> {
    let standard = &sweep.variants[widest].0;
    let meaning = format!(
        "The error is the furthest that a result of this call lies from that at {standard}. Take \
         the cheapest row whose error you can afford."
    );
    let mut lines = vec![Line::default(), sentence(&meaning, Role::Plain)];
    let has_other_inputs =
        |&index: &usize| sweep.accuracy(trials, index) == Some(Accuracy::OtherInputs);
    let unfit = (0..trials.len()).filter(has_other_inputs);
    let unfit: Vec<&str> = unfit.map(|index| sweep.variants[index].0.as_str()).collect();
    if !unfit.is_empty() {
        let text = format!(
            "At {} the inputs are not those at {standard}, so no error is given. `--arg` gives \
             all rows the same ones.",
            unfit.join(", ")
        );
        lines.push(sentence(&text, Role::Warning));
    }
    lines
}

/// Names the variants that cannot be compared with the others.
fn doubts(sweep: &Sweep, trials: &[Trial]) -> Vec<Line> {
    let mut idle = Vec::new();
    let mut different = Vec::new();
    let mut standard = "";
    for (index, (value, _)) in sweep.variants.iter().enumerate() {
        match sweep.doubt(trials, index) {
            Some(Doubt::Idle) => idle.push(value.as_str()),
            Some(Doubt::DiffersFrom(first)) => {
                different.push(value.as_str());
                standard = &sweep.variants[first].0;
            }
            None => {}
        }
    }
    let mut lines = Vec::new();
    if !idle.is_empty() {
        let text = format!(
            "At {} the call runs no loop and touches no memory, so its time is not compared. `--arg` gives other inputs.",
            idle.join(", ")
        );
        lines.push(sentence(&text, Role::Warning));
    }
    if !different.is_empty() {
        let text = format!(
            "At {} the results are not those at {standard}. Designs that do different work cannot be compared, so there \
             is no recommendation.",
            different.join(", ")
        );
        lines.push(sentence(&text, Role::Warning));
    }
    lines
}

fn figures(line: Line, measured: &Measured, speed_up: Option<f64>) -> Line {
    let or_dash = |text: Option<String>| text.unwrap_or_else(|| "-".into());
    let area = measured.area;
    let line = line
        .with(or_dash(measured.cycles.map(grouped)), Role::Strong)
        .with(or_dash(speed_up.map(|ratio| format!("{ratio:.2}×"))), Role::Plain)
        .with(or_dash(measured.ii.map(|ii| ii.to_string())), Role::Plain)
        .with(nanoseconds(measured.estimated_ps), Role::Plain);
    let role = if measured.fits { Role::Plain } else { Role::Error };
    let line = [area.lut, area.ff, area.dsp, area.bram18]
        .into_iter()
        .fold(line, |line, count| line.with(grouped(count.into()), role));
    let unhindered = if measured.ii == Some(1) { "one iteration a cycle" } else { "" };
    let limit = if measured.fits {
        measured.limit.as_deref().unwrap_or(unhindered)
    } else {
        "it does not fit the part"
    };
    line.with(or_dash(measured.bus_use.map(percent)), Role::Plain)
        .with(limit, if measured.fits { Role::Muted } else { Role::Error })
}

/// Cycles against LUTs, or time where the clocks differ. Both axes are logarithmic, as the values
/// mostly double.
fn chart(sweep: &Sweep, trials: &[Trial]) -> Vec<Line> {
    let finished = trials.iter().enumerate().filter_map(|(index, trial)| {
        let measured =
            trial.as_ref()?.as_ref().ok().filter(|_| sweep.doubt(trials, index).is_none())?;
        Some((index, measured, measured.picoseconds()?, u64::from(measured.area.lut)))
    });
    let points: Vec<_> = finished.collect();
    let [(_, first, ..), _, ..] = points[..] else { return Vec::new() };
    let range = |values: Vec<u64>| {
        values.iter().fold((u64::MAX, 0), |(low, high), &value| (low.min(value), high.max(value)))
    };
    let times = range(points.iter().map(|point| point.2).collect());
    let luts = range(points.iter().map(|point| point.3).collect());
    if times.0 == times.1 && luts.0 == luts.1 {
        return Vec::new();
    }
    let scale = |value: u64, (low, high): (u64, u64), cells: usize| {
        let log = |value: u64| (value as f64).ln_1p() - (low as f64).ln_1p();
        (log(value) / log(high).max(f64::EPSILON) * (cells - 1) as f64).round() as usize
    };
    let one_clock = points.iter().all(|point| point.1.period_ps == first.period_ps);
    let [fastest, slowest] = [times.0, times.1]
        .map(|ps| if one_clock { grouped(ps / u64::from(first.period_ps)) } else { duration(ps) });

    let mut canvas = Canvas::default();
    let (axis, bottom) =
        (slowest.chars().count().max(fastest.chars().count()).max(6) + 1, CHART_ROWS + 1);
    for (text, row) in
        [(if one_clock { "cycles" } else { "time" }, 0), (&slowest, 1), (&fastest, CHART_ROWS)]
    {
        canvas.text((axis - 1 - text.chars().count(), row), text, Role::Muted, None);
    }
    canvas.wire(&[(axis, 0), (axis, bottom), (axis + CHART_COLUMNS + 3, bottom)], Role::Rule);
    canvas.text((axis + 2, bottom + 1), &grouped(luts.0), Role::Muted, None);
    canvas.text(
        (axis + CHART_COLUMNS - 1, bottom + 1),
        &format!("{} LUT", grouped(luts.1)),
        Role::Muted,
        None,
    );

    let preferred =
        first.preferred_width.filter(|_| sweep.name == "width").map(|width| width.to_string());
    let mut placed: Vec<_> = points
        .iter()
        .map(|&(index, _, time, area)| {
            (
                CHART_ROWS - scale(time, times, CHART_ROWS),
                axis + 2 + scale(area, luts, CHART_COLUMNS),
                index,
            )
        })
        .collect();
    placed.sort();
    // Labels that would overlap stand side by side.
    let mut free = (0, 0);
    for (row, column, index) in placed {
        let (value, column) =
            (&sweep.variants[index].0, if free.0 == row { column.max(free.1) } else { column });
        let (symbol, role) = if sweep.is_on_front(trials, index) {
            ('●', Role::Good)
        } else {
            ('○', Role::Muted)
        };
        let label =
            format!("{symbol} {value}{}", if preferred.as_ref() == Some(value) { "*" } else { "" });
        canvas.text((column, row), &label, role, None);
        free = (row, column + label.chars().count() + 1);
    }
    let star = if preferred.is_some() { "  * the part's preferred width" } else { "" };
    let legend = sentence(
        &format!("● on the Pareto front: no other is both faster and smaller{star}"),
        Role::Muted,
    );
    canvas.into_lines().into_iter().chain([legend]).collect()
}
