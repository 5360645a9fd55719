//! The alternatives to a design, each with what came of trying it.

use super::document::{Line, Link, Role, Span};
use super::text::{grouped, space_tag};
use super::wording::{KEEPS_FLOAT_ORDER, duration, section, sentence};
use crate::directive::{Edit, Flag};
use crate::experiment::{Caution, Change, Measured, Remedy, Spot, Trial, Verdict, Watch};
use crate::origin::Location;

const MOST_MOVES: usize = 4;
const INDENT: &str = "   ";

/// `trials` has one entry for each remedy. Nothing is called a gain until its trial shows one.
pub fn lines(before: &Measured, remedies: &[Remedy], trials: &[Trial]) -> Vec<Line> {
    let mut lines =
        Vec::from_iter(section("Alternatives").into_iter().filter(|_| !remedies.is_empty()));
    for (index, (remedy, trial)) in remedies.iter().zip(trials).enumerate() {
        let mut details = match trial {
            None => vec![Line::prose("Not tried yet.", Role::Muted)],
            Some(Err(error)) => {
                vec![sentence(&format!("It does not compile: {error}"), Role::Error)]
            }
            Some(Ok(after)) => [verdict(remedy, before, after), changes(remedy, before, after)]
                .into_iter()
                .chain(obstacle(remedy, before, after))
                .collect(),
        };
        details.extend(remedy.caution.map(|caution| Line::prose(warning(caution), Role::Warning)));
        details.extend(remedy.changes.iter().map(edit));

        let title = sentence(&remedy.title(), Role::Plain)
            .with_margin(format!("{:<3}", index + 1), Role::Heading);
        let details = details.into_iter().map(|line| line.with_margin(INDENT, Role::Plain));
        lines.extend(
            [title].into_iter().chain(details).map(|line| Line { choice: Some(index), ..line }),
        );
    }
    lines
}

/// What all the trials show together, once no more will come.
pub fn conclusion(before: &Measured, remedies: &[Remedy], trials: &[Trial]) -> Option<Line> {
    let text =
        format!("On this part and at this clock, only `--fast-math` helps. {KEEPS_FLOAT_ORDER}");
    only_fast_math_gains(before, remedies, trials).then(|| sentence(&text, Role::Warning))
}

/// What to type, and where.
pub fn edit(change: &Change) -> Line {
    let line = |at: Location| match &change.other_file {
        Some(file) => format!("line {} of {file}", at.line),
        None => format!("line {}", at.line),
    };
    let place = match change.spot {
        Some(Spot::After(at)) => format!("After {}, add ", line(at)),
        Some(Spot::InLoop(at)) => format!("In the body of the loop at {}, add ", line(at)),
        Some(Spot::BeforeLoop(at)) => format!("Before the loop at {}, add ", line(at)),
        Some(Spot::InFunction(at)) => format!("In the body of the function at {}, add ", line(at)),
        Some(Spot::InTop(_)) => "In the body of the top function, add ".into(),
        None => "Pass ".into(),
    };
    let mut edit = Line::prose(place, Role::Muted);
    edit.links.extend(change.spot.map(|spot| Link::from(Some(spot.location()))));
    edit.with(change.edit.to_string(), Role::Key)
}

/// Once all have been tried. A gain that is small beside that of `--fast-math` does not count.
fn only_fast_math_gains(before: &Measured, remedies: &[Remedy], trials: &[Trial]) -> bool {
    const LEAST_GAIN: f64 = 1.1;
    let mut helpful = Vec::new();
    for (remedy, trial) in remedies.iter().zip(trials) {
        if let Edit::Flag(Flag::Device(_) | Flag::Clock { .. }) = remedy.changes[0].edit {
            continue;
        }
        match trial.as_ref().map(|trial| trial.as_ref().map(|it| remedy.verdict(before, it))) {
            None => return false,
            Some(Ok(Verdict::Gain(ratio))) if ratio >= LEAST_GAIN => helpful.push(remedy.caution),
            Some(_) => {}
        }
    }
    helpful == [Some(Caution::Rounding)]
}

fn verdict(remedy: &Remedy, before: &Measured, after: &Measured) -> Line {
    let times = |ratio: f64, comparison: &str| match ratio {
        ..1.005 => format!("under 1% {}", if comparison == "fast" { "faster" } else { "slower" }),
        _ => format!("{ratio:.2} times as {comparison}"),
    };
    let (text, role) = match remedy.verdict(before, after) {
        Verdict::Gain(ratio) => {
            (format!("A gain: the call is {}.", times(ratio, "fast")), Role::Good)
        }
        Verdict::Loss(ratio) => {
            (format!("A loss: the call is {}.", times(ratio, "slow")), Role::Error)
        }
        Verdict::FailsBench => ("No gain: the test bench now fails.".into(), Role::Error),
        Verdict::Cure => ("A cure: the call now ends.".into(), Role::Good),
        Verdict::Unknown if after.deadlocks => ("No gain: the call deadlocks.".into(), Role::Error),
        Verdict::Same => ("No gain: the call takes as long as before.".into(), Role::Muted),
        Verdict::DoesNotFit => ("No gain: the design no longer fits the part.".into(), Role::Error),
        Verdict::Wrong => (
            "No gain: the promise is untrue on these inputs, and the results are wrong.".into(),
            Role::Error,
        ),
        Verdict::Unknown => {
            ("It compiles, but there are no two finished calls to compare.".into(), Role::Muted)
        }
    };
    Line::prose(text, role)
}

/// Why a trial did not do what its title says.
fn obstacle(remedy: &Remedy, before: &Measured, after: &Measured) -> Option<Line> {
    let text = match (&after.unmet, remedy.watch) {
        (Some(unmet), _) if remedy.has_pragmas() => format!("The pragma is not met: {unmet}."),
        (_, Watch::Loop(at)) if before.why_scalar(at).is_none() => {
            format!("This loop stays scalar, as {}.", after.why_scalar(at)?)
        }
        _ => return None,
    };
    Some(sentence(&text, Role::Warning))
}

pub fn warning(caution: Caution) -> &'static str {
    match caution {
        Caution::Rounding => "It works in another order, which changes the rounding.",
        Caution::Promise => {
            "Nothing checks the promise: on inputs that break it, the hardware computes a \
             wrong result."
        }
        Caution::RamPort => {
            "The time that the host takes to fill or empty that RAM is not counted."
        }
    }
}

/// The cycles, what the remedy was meant to change, and whatever else did change.
fn changes(remedy: &Remedy, before: &Measured, after: &Measured) -> Line {
    let mut line = Line { is_prose: true, ..Line::default() };
    for (name, old, new) in before.moves(after).take(MOST_MOVES) {
        line = line.with(format!("{name} "), Role::Muted);
        line.spans.extend([
            space_tag(old),
            Span::new(" → ", Role::Muted),
            space_tag(new),
            Span::new(", ", Role::Muted),
        ]);
    }
    if let Watch::Loop(at) = remedy.watch
        && before.ii_at(at).or(after.ii_at(at)).is_some()
    {
        let [old, new] =
            [before, after].map(|build| build.ii_at(at).map_or("none".into(), |ii| ii.to_string()));
        line = line
            .with("II ", Role::Muted)
            .with(format!("{old} → {new}"), Role::Plain)
            .with(", ", Role::Muted);
    }
    let about_a_buffer = matches!(remedy.watch, Watch::Buffer);
    let same_blocks = before.block_name == after.block_name;
    let count =
        |of: fn(&Measured) -> u32| [before, after].map(|build| Some(grouped(of(build).into())));
    let figures = [
        ("cycles", true, [before, after].map(|build| build.cycles.map(grouped))),
        (
            "time",
            false,
            [before, after].map(|build| {
                build.picoseconds().filter(|_| before.period_ps != after.period_ps).map(duration)
            }),
        ),
        (
            &before.block_name,
            about_a_buffer,
            count(|build| build.area.bram18).map(|blocks| blocks.filter(|_| same_blocks)),
        ),
        ("URAM", false, count(|build| build.area.uram)),
        ("DSP", false, count(|build| build.area.dsp)),
        ("LUT", false, count(|build| build.area.lut)),
    ];
    for (name, always, values) in figures {
        if let [Some(old), Some(new)] = values
            && (always || old != new)
        {
            line = line
                .with(format!("{name} "), Role::Muted)
                .with(format!("{old} → {new}"), Role::Plain)
                .with(", ", Role::Muted);
        }
    }
    line.spans.pop();
    line
}
