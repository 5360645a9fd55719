//! What held DDR up: the port's limit on requests, rows, other ports and refreshes.

use super::{labelled, with_marks};
use crate::design::Design;
use crate::sim::trace::{Cycle, Hindrance, Run, Traffic};
use crate::views::document::{Line, Role};
use crate::views::text::Align::{Left, Right};
use crate::views::text::{grouped, table};

pub fn name(hindrance: Hindrance) -> &'static str {
    match hindrance {
        Hindrance::RequestLimit => "request limit",
        Hindrance::RowMiss => "row miss",
        Hindrance::Busy => "controller busy",
        Hindrance::Refresh => "refresh",
    }
}

/// The cycles of the bundle that it held up the longest.
pub fn held_by(traffic: &[Traffic], hindrance: Hindrance) -> u64 {
    traffic.iter().map(|traffic| traffic.held_by(hindrance)).max().unwrap_or(0)
}

/// A row for each hindrance that occurs in these cycles.
pub fn rows(cycles: &[Cycle]) -> impl Iterator<Item = Line> {
    Hindrance::ALL.into_iter().filter_map(|hindrance| {
        let mark = |cycle: &Cycle| if held_by(&cycle.traffic, hindrance) > 0 { '▒' } else { ' ' };
        let marks: Vec<_> = cycles.iter().map(|it| (mark(it), Role::StalledOnDdr)).collect();
        let label = labelled(&format!("DDR {}", name(hindrance)), Role::Muted);
        marks.iter().any(|mark| mark.0 != ' ').then(|| with_marks(label, &marks))
    })
}

/// For the whole call. Nothing under a fixed latency.
pub fn summary(design: &Design, run: &Run) -> Vec<Line> {
    let Some(dram) = design.ddr_timing().dram.filter(|_| !design.memory.bundles.is_empty()) else {
        return Vec::new();
    };
    let rows = design.memory.bundles.iter().map(|(id, bundle)| {
        let traffic = run.buses[id];
        let requests = [traffic.read_bursts + traffic.write_bursts, traffic.row_misses];
        let counts = requests.into_iter().chain(Hindrance::ALL.map(|it| traffic.held_by(it)));
        let name = Line::new(&bundle.name, Role::Strong);
        counts.fold(name, |line, count| line.with(grouped(count), Role::Plain))
    });
    let columns = [
        ("Bundle", Left),
        ("Requests", Right),
        ("New rows", Right),
        ("Request limit", Right),
        ("Row miss", Right),
        ("Busy", Right),
        ("Refresh", Right),
    ];
    let caption = format!(
        "The last four are the cycles in which DDR held the bundle up. A port has at most {} requests in flight \
         each way, so short ones cannot keep it full. A row miss waits for a bank to open another row of {} \
         bytes. The controller is busy while it serves other requests, and all ports share its {} MB/s.",
        dram.requests,
        grouped(dram.row_bytes.into()),
        grouped(dram.megabytes_per_second.into()),
    );
    let mut lines = vec![Line::default()];
    lines.extend(table(&columns, rows.collect()));
    lines.push(Line::prose(caption, Role::Muted));
    lines
}
