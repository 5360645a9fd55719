//! The report as a page of tables.

use crate::design::{Design, LoopReport};
use crate::directive::Status;
use crate::explain::inputs::assumed_inputs;
use crate::explain::loops::not_vectorised;
use crate::explain::profile::{self, share};
use crate::explain::progress;
use crate::explain::targets::standings;
use crate::explain::{bench, dataflow, names};
use crate::sim::trace::{Ending, Run};
use crate::verify::value_text;
use crate::views::document::{Document, Line, Role};
use crate::views::text::Align::{Left, Right};
use crate::views::text::{counted, grouped, nanoseconds, table};
use crate::views::wording::{duration, percent, place, section, sentence};
use crate::views::{memory, network, output, targets};

pub fn report(design: &Design, run: Option<&Run>) -> Document {
    let mut lines = summary(design, run);
    if !design.options.targets.is_empty() {
        lines.extend(section("Targets").into_iter().chain(targets::rows(&standings(design, run))));
    }
    if !design.program.buffers.is_empty() {
        lines.extend(section("Memory").into_iter().chain(memory::document(design, run).lines));
    }
    if design.program.has_processes() {
        lines.extend(section("Processes").into_iter().chain(network::processes(design, run)));
    }
    if !design.loops.is_empty() {
        lines.extend(section("Loops").into_iter().chain(loops(design, run)));
    }
    if !design.translation.pragmas.is_empty() {
        lines.extend(section("Pragmas").into_iter().chain(pragmas(design)));
    }
    if run.is_some_and(|run| !run.printed.is_empty() || run.bench.is_some()) {
        lines.extend(section("Output").into_iter().chain(output::document(run).lines));
    }
    Document::new("Report", lines)
}

fn summary(design: &Design, run: Option<&Run>) -> Vec<Line> {
    let (options, used, all) = (&design.options, design.area.total, design.device.capacity);
    let kinds = [
        ("LUT", used.lut, all.lut),
        ("FF", used.ff, all.ff),
        ("DSP", used.dsp, all.dsp),
        (design.device.block_name(), used.bram18, all.bram18),
        ("URAM", used.uram, all.uram),
    ];
    let area = kinds.iter().filter(|(_, used, all)| used + all > 0).map(|&(kind, used, all)| {
        format!("{} {kind} ({})", grouped(used.into()), percent(share(used.into(), all.into())))
    });
    let fit = if used.fits(all) { "estimated" } else { "estimated, and it does not fit" };
    let (estimate, target) =
        (nanoseconds(design.clock.estimated_ps), nanoseconds(options.clock_ps));
    let target = match options.clock_ps - options.usable_clock_ps() {
        0 => target,
        margin_ps => format!("{target} less {} of uncertainty", nanoseconds(margin_ps)),
    };
    let mut rows = vec![
        (
            "Top",
            format!(
                "{} on the {}, width {}",
                design.translation.top_name, design.device.name, options.width
            ),
        ),
        ("Clock", format!("{estimate} estimated, for a target of {target}")),
        ("Area", format!("{}, {fit}", Vec::from_iter(area).join(", "))),
    ];
    rows.extend(run.and_then(Run::series).map(|series| ("Bench", bench::summary(series))));
    rows.extend(run.map(|run| ("Call", call(design, run))));
    rows.extend(run.and(assumed_inputs(design)).map(|text| ("", text)));
    rows.extend(bench::unused(design, "--bench").map(|text| ("", text)));
    let line = |(name, text)| {
        Line::prose(text, Role::Plain).with_margin(format!("{name:<7}"), Role::Heading)
    };
    rows.into_iter().map(line).collect()
}

fn call(design: &Design, run: &Run) -> String {
    let cycles = counted(run.cycles, "cycle");
    let result = match &run.ending {
        Ending::Returned(result) => result,
        Ending::Deadlock(_) => return format!("deadlocks after {cycles}"),
        _ => {
            return format!("stopped after {cycles}{}", progress::whole_call(run.estimated_cycles));
        }
    };
    let time = duration(run.cycles * u64::from(design.period_ps()));
    let result = result.as_ref().zip(design.program.returns.as_ref());
    let result =
        result.map_or(String::new(), |(bits, ty)| format!(", returns {}", value_text(bits, ty)));
    let interval = dataflow::interval(design, run).filter(|_| dataflow::overlaps(design));
    let interval =
        interval.map(|cycles| format!(", interval {}", grouped(cycles))).unwrap_or_default();
    let which = run.bench.as_ref().filter(|(series, _)| series.calls > 1);
    let which =
        which.map(|(_, call)| format!(" (call {}, the longest)", call.number)).unwrap_or_default();
    format!("{cycles}, {time}{interval}{result}{which}")
}

fn loops(design: &Design, run: Option<&Run>) -> Vec<Line> {
    let row = |report: &LoopReport| {
        let source = &design.program.loops[report.source];
        let name = source
            .label
            .iter()
            .fold(source.function.clone(), |function, label| format!("{function}.{label}"));
        let cycles = run
            .filter(|_| report.hardware.is_some())
            .map(|run| profile::loop_totals(design, run, report).cycles);
        let figures = [report.trips, report.ii.map(u64::from), report.depth.map(u64::from), cycles];
        let line = Line::new(place(design, source.location), Role::Muted).with(name, Role::Strong);
        let line = figures
            .iter()
            .fold(line, |line, figure| line.with(figure.map_or("-".into(), grouped), Role::Plain));
        let scalar =
            source.not_vectorised.map(|why| format!("it stays scalar: {}", not_vectorised(why)));
        let remarks = [
            names::limit(design, report),
            scalar,
            names::leftovers(design, report),
            names::peeling(source),
        ];
        line.with(Vec::from_iter(remarks.into_iter().flatten()).join("; "), Role::Muted)
    };
    let figures = ["Trips", "II", "Depth", "Cycles"].map(|name| (name, Right));
    let columns = [&[("At", Left), ("In", Left)][..], &figures, &[("Limit", Left)]].concat();
    table(&columns, design.loops.iter().map(row).collect())
}

fn pragmas(design: &Design) -> Vec<Line> {
    let rows = super::pragmas(design);
    let width =
        rows.iter().map(|row| place(design, Some(row.location)).chars().count()).max().unwrap_or(0);
    let line = |row: &super::PragmaRow| {
        let status = match row.status {
            Status::Applied => "applied",
            Status::Relaxed => "relaxed",
            Status::Ignored => "ignored",
        };
        let margin = format!("{:<width$}  {status}  ", place(design, Some(row.location)));
        sentence(&format!("`{}`: {}", row.pragma, row.text), Role::Plain)
            .with_margin(margin, Role::Muted)
    };
    rows.iter().map(line).collect()
}
