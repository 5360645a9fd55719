//! Reads the pragmas that become a [`Move`].

use super::reading::Reader;
use super::settings::Settings;
use crate::directive::{Constraint, Directive, Move, Order};
use crate::frontend::evidence::Unreadable;

/// Each iteration of distance is a comparator and a multiplexer for every read.
const LONGEST_FORWARDING: u32 = 8;

/// What may follow `#pragma gatelens`, each with the settings that it may have.
pub const OURS: [(&str, &str, Reader); 5] = [
    ("copy", "variable", copy),
    ("interchange", "", |_| Ok(directive(Move::Reorder(Order::Interchange)))),
    ("interleave", "rows", interleave),
    ("tile", "rows columns", tile),
    ("forward", "distance", forward),
];

/// The one that Vitis has.
pub const OF_VITIS: [(&str, &str, Reader); 1] = [("array_stencil", "variable off", stencil)];

fn directive(asked: Move) -> Directive {
    Directive::Constraint(Constraint::Move(asked))
}

fn copy(settings: &Settings) -> Result<Directive, Unreadable> {
    Ok(directive(Move::Copy { variable: settings.name("variable")? }))
}

fn stencil(settings: &Settings) -> Result<Directive, Unreadable> {
    let variable = settings.name("variable")?;
    Ok(directive(Move::Stencil { variable, is_on: !settings.flag("off") }))
}

fn interleave(settings: &Settings) -> Result<Directive, Unreadable> {
    let rows = required(settings, "rows")?;
    Ok(directive(Move::Reorder(Order::Interleave { rows })))
}

fn tile(settings: &Settings) -> Result<Directive, Unreadable> {
    let rows = required(settings, "rows")?;
    let columns = required(settings, "columns")?;
    Ok(directive(Move::Reorder(Order::Tile { rows, columns })))
}

fn forward(settings: &Settings) -> Result<Directive, Unreadable> {
    let distance = settings.number_within("distance", 1..=LONGEST_FORWARDING)?;
    Ok(directive(Move::Forward { distance: distance.unwrap_or(1) }))
}

fn required(settings: &Settings, key: &str) -> Result<u32, Unreadable> {
    settings.number(key, 1)?.ok_or(Unreadable::NeedsNumber { key: key.into() })
}
