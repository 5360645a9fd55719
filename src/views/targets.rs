//! The `[targets]`, as met or missed.

use super::document::{Line, Role};
use super::text::Align::{Left, Right};
use super::text::{grouped, table};
use crate::explain::targets::Standing;

/// For the header: `targets met`, or `misses cycles ≤ 45, DSP ≤ 12`. None while neither is known.
pub fn in_brief(standings: &[Standing]) -> Option<Line> {
    let missed = standings.iter().filter(|standing| standing.is_met == Some(false));
    let missed: Vec<_> = missed
        .map(|standing| format!("{} ≤ {}", standing.measure.label(), grouped(standing.most)))
        .collect();
    if !missed.is_empty() {
        return Some(Line::new(format!("misses {}", missed.join(", ")), Role::Error));
    }
    let are_met = !standings.is_empty() && standings.iter().all(|it| it.is_met == Some(true));
    are_met.then(|| Line::new("targets met", Role::Good))
}

pub fn rows(standings: &[Standing]) -> Vec<Line> {
    let row = |standing: &Standing| {
        let line = Line::new(standing.measure.label(), Role::Strong)
            .with(grouped(standing.most), Role::Plain)
            .with(standing.got.map_or("-".into(), grouped), Role::Plain);
        match (standing.is_met, standing.got) {
            (Some(true), _) => line.with("met", Role::Good),
            (Some(false), Some(got)) => {
                line.with(format!("missed by {}", grouped(got - standing.most)), Role::Error)
            }
            (Some(false), None) => line.with("missed: the call does not end", Role::Error),
            (None, _) => line.with("not simulated", Role::Muted),
        }
    };
    let columns = [("Of", Left), ("At most", Right), ("Got", Right), ("", Left)];
    table(&columns, standings.iter().map(row).collect())
}
