//! Sentences and figures as the explanations write them.

use super::document::{Line, Role};
use super::text::grouped;
use crate::design::Design;
use crate::diagnostic::Step;
use crate::figures::scaled;
pub use crate::figures::size;
use crate::origin::Location;

pub const KEEPS_FLOAT_ORDER: &str = "Each step of a float sum waits for the one before it, since C \
    fixes their order. `--fast-math` lets the sum be kept in several parts. Those are rounded \
    differently, so the result may differ from the native program's.";

/// Appends `text`, with the names that it has in backquotes set off.
pub fn quoted(line: Line, text: &str, role: Role) -> Line {
    let pieces = text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty());
    pieces.fold(line, |line, (index, piece)| match index % 2 {
        0 => line.with(piece, role),
        _ => line.with(format!("`{piece}`"), Role::Strong),
    })
}

pub fn sentence(text: &str, role: Role) -> Line {
    quoted(Line { is_prose: true, ..Line::default() }, text, role)
}

/// An empty line and a heading.
pub fn section(heading: &str) -> [Line; 2] {
    [Line::default(), Line::new(heading, Role::Heading)]
}

/// `line 12` in the first file, and `util.h:12` in another.
pub fn place(design: &Design, location: Option<Location>) -> String {
    let sources = &design.translation.sources;
    match location {
        Some(at) if sources.user_files().next().is_some_and(|(first, _)| first == at.file) => {
            format!("line {}", at.line)
        }
        Some(at) => sources.describe(at),
        None => String::new(),
    }
}

/// Each sentence after the place that it speaks of, and linked to it.
pub fn steps(design: &Design, steps: &[Step]) -> Vec<Line> {
    let width =
        steps.iter().map(|step| place(design, step.location).chars().count()).max().unwrap_or(0);
    let line = |step: &Step| {
        let line = sentence(&step.text, Role::Plain)
            .with_margin(format!("{:<width$}  ", place(design, step.location)), Role::Muted);
        if step.location.is_some() { line.linked(step.location) } else { line }
    };
    steps.iter().map(line).collect()
}

/// `37%`; a share that is neither nothing nor all is never rounded to either.
pub fn percent(share: f64) -> String {
    match (100.0 * share).round() as u64 {
        0 if share > 0.0 => "<1%".into(),
        100 if share < 1.0 - 1e-9 => "99%".into(),
        whole => format!("{}%", grouped(whole)),
    }
}

/// `640 ns`, `10.7 µs`.
pub fn duration(picoseconds: u64) -> String {
    scaled(picoseconds as f64 / 1000.0, 1000.0, &["ns", "µs", "ms", "s"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_mislead() {
        assert_eq!(
            [0.0, 0.001, 0.374, 0.999, 1.0, 12.5].map(percent),
            ["0%", "<1%", "37%", "99%", "100%", "1,250%"]
        );
        assert_eq!([12, 1024, 1536, 448 << 10].map(size), ["12 B", "1 KiB", "1.5 KiB", "448 KiB"]);
        assert_eq!([640_000, 10_710_000].map(duration), ["640 ns", "10.7 µs"]);
    }
}
