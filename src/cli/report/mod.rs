//! `gatelens report`: the design at a glance, for people or for scripts.

pub mod json;
mod ranges;
mod text;

use std::time::Instant;

use super::build::{Input, simulate_for_figures, verdict};
use super::output::{Done, print, print_document, warn};
use crate::design::Design;
use crate::diagnostic::{Diagnostic, Severity};
use crate::directive::Status;
use crate::explain::pragmas::Finding;
use crate::origin::Location;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print JSON, as `emit` writes it to report.json
    #[arg(long)]
    json: bool,
    /// Say on standard error how long the build and the simulation took, and the most memory that
    /// gatelens held
    #[arg(long)]
    timings: bool,
    /// Instead, print the range that each line assigns to sized and fixed-point numbers, and how
    /// often it overflows
    #[arg(long, conflicts_with_all = ["json", "no_simulation"])]
    ranges: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(Arguments { json, timings, ranges, input }: Arguments) -> Done {
    if ranges {
        return ranges::print(&input);
    }
    let start = Instant::now();
    let (mut design, compiled) = (input.compile()?, start.elapsed());
    let (run, simulated) = (simulate_for_figures(&mut design)?, start.elapsed() - compiled);
    if timings {
        let [compiled, simulated] = [compiled, simulated].map(|time| 1e3 * time.as_secs_f64());
        let text = format!(
            "built in {compiled:.1} ms and simulated in {simulated:.2} ms, within {} KiB",
            peak_kib()
        );
        warn(
            &[Diagnostic { severity: Severity::Note, ..Diagnostic::warning(None, text) }],
            &design.translation.sources,
        );
    }
    if json {
        print(json::report(&design, run.as_ref()))?;
    } else {
        print_document(&text::report(&design, run.as_ref()))?;
    }
    verdict(&design, run.as_ref())
}

/// Without clang's.
fn peak_kib() -> libc::c_long {
    // SAFETY: `rusage` is plain numbers, and `getrusage` only writes to it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    usage.ru_maxrss / if cfg!(target_os = "macos") { 1024 } else { 1 }
}

struct PragmaRow<'a> {
    location: Location,
    pragma: &'a str,
    status: Status,
    text: String,
}

/// In the order of the source.
fn pragmas(design: &Design) -> Vec<PragmaRow<'_>> {
    let rows = crate::explain::pragmas::outcomes(design).into_iter().map(
        |(id, Finding { status, text, .. })| {
            let pragma = &design.translation.pragmas[id];
            PragmaRow { location: pragma.location, pragma: &pragma.text, status, text }
        },
    );
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| row.location);
    rows
}
