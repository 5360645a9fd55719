//! What a host program had the device do: its commands along the time, and each kernel's totals.

use super::document::{Document, Line, Role, Span};
use super::text::{Align, counted, fitted, grouped, nanoseconds, table};
use super::timeline::LABEL_CELLS;
use super::wording::{duration, percent};
use crate::device::Area;
use crate::diagnostic::Diagnostic;
use crate::directive::Space;
use crate::figures::size;
use crate::options::Options;
use crate::platform::log::{Command, KernelTotals, Kind, Log};

/// Later commands get no row.
const MOST_ROWS: usize = 5000;
/// At the right edge, for a command's time.
const NOTE_CELLS: usize = 10;

/// A row for each command. That of a launch which can be entered has its place in the log as its
/// choice. `width` is the pane's.
pub fn commands(log: &Log, shown: Option<usize>, width: usize) -> Document {
    let cells = width.saturating_sub(LABEL_CELLS + NOTE_CELLS).max(8);
    let cell_at =
        |ns: u64| (u128::from(ns) * cells as u128 / u128::from(log.now_ns.max(1))) as usize;
    let mut lines = Vec::new();
    let mut start_ns = 0;
    for (index, command) in log.commands.iter().enumerate().take(MOST_ROWS) {
        let first = cell_at(start_ns).min(cells - 1);
        start_ns += command.ns();
        let length = cell_at(start_ns).saturating_sub(first);
        let bar = if length == 0 { "▏".into() } else { "█".repeat(length) };

        let kernel = command.kernel.as_ref();
        let has_failed = kernel.is_some_and(|kernel| kernel.has_failed);
        let can_be_entered = kernel.is_some_and(|kernel| kernel.launch.is_some());
        let (label_role, bar_role) = match kernel {
            _ if has_failed => (Role::Error, Role::Error),
            Some(_) if shown == Some(index) => (Role::Key, Role::Executing),
            Some(_) if can_be_entered => (Role::Strong, Role::Executing),
            Some(_) => (Role::Muted, Role::Muted),
            None => (Role::Plain, Role::Space(Space::Ddr)),
        };
        let mut line = Line::new(" ".repeat(first), Role::Plain)
            .with(bar, bar_role)
            .with_margin(fitted(&label(command), LABEL_CELLS - 1) + " ", label_role);
        line.note.push(Span::new(
            if has_failed { "failed".into() } else { time(command.ns()) },
            Role::Muted,
        ));
        line.choice = can_be_entered.then_some(index);
        lines.push(line);
    }
    if let Some(more @ 1..) = log.commands.len().checked_sub(MOST_ROWS) {
        lines.push(Line::prose(format!("And {} more.", grouped(more as u64)), Role::Muted));
    }
    let total = time(log.now_ns);
    let ruler = Line::new(format!("┊0{total:>0$}┊", cells.saturating_sub(3)), Role::Muted)
        .with_margin(fitted("command", LABEL_CELLS), Role::Muted);
    let title =
        format!("command queue · {total} · {} in transfers", percent(log.share_in_transfers()));
    Document { header: vec![ruler], ..Document::new(title, lines) }
}

/// Such as `write 4 KiB`, or `blur 64×64 by 8×8`.
fn label(command: &Command) -> String {
    let Some(kernel) = &command.kernel else {
        return format!(
            "{} {}",
            format!("{:?}", command.kind).to_lowercase(),
            size(command.bytes())
        );
    };
    let range = kernel.range;
    let [global, local] = [range.global_size, range.local_size].map(|sizes| {
        Vec::from_iter(sizes[..range.dimensions as usize].iter().map(u32::to_string)).join("×")
    });
    format!("{} {global} by {local}", kernel.name)
}

fn time(ns: u64) -> String {
    duration(ns.saturating_mul(1000))
}

/// The table that ends a run.
pub fn totals(log: &Log, options: &Options) -> Document {
    use Align::{Left, Right};
    let columns = [
        ("Kernel", Left),
        ("Launches", Right),
        ("Cycles", Right),
        ("Time", Right),
        ("II", Right),
        ("LUT", Right),
        ("FF", Right),
        ("DSP", Right),
        ("BRAM18", Right),
        ("Limit", Left),
    ];
    let mut lines = Vec::new();
    if !log.kernels.is_empty() {
        lines = table(&columns, log.kernels.iter().map(row).collect());
    }
    let transfers = log.commands.iter().filter(|command| command.kind != Kind::Kernel);
    let summary = format!(
        "{} on the {} at {}, width {}; {} of it in {} of {}",
        time(log.now_ns),
        options.device,
        nanoseconds(options.clock_ps),
        options.width,
        percent(log.share_in_transfers()),
        counted(transfers.clone().count() as u64, "transfer"),
        size(transfers.map(Command::bytes).sum()),
    );
    lines.push(Line::new(summary, Role::Plain));
    Document::new("", lines)
}

fn row(kernel: &KernelTotals) -> Line {
    let figure = |number: Option<u32>| number.map_or("-".into(), |number| grouped(number.into()));
    let area = |of: fn(Area) -> u32| figure(kernel.area.map(of));
    let remarks = [
        (kernel.failed > 0).then(|| format!("{} failed", grouped(kernel.failed))),
        (kernel.area.is_some() && !kernel.fits).then(|| "it does not fit the part".into()),
        kernel.limit.clone(),
    ];
    let remarks = Vec::from_iter(remarks.into_iter().flatten()).join("; ");
    let cells = [
        kernel.name.clone(),
        grouped(kernel.launches),
        grouped(kernel.cycles),
        time(kernel.ns),
        figure(kernel.ii),
        area(|area| area.lut),
        area(|area| area.ff),
        area(|area| area.dsp),
        area(|area| area.bram18),
        if remarks.is_empty() { "-".into() } else { remarks },
    ];
    Line::from(Vec::from(cells.map(|cell| Span::new(cell, Role::Plain))))
}

/// For a program that found no device to its taste.
pub fn other_device(log: &Log) -> Option<Diagnostic> {
    let warning =
        Diagnostic::warning(None, "the program looked for another type of device than ours")
            .help("`--device-type gpu` or `--device-type cpu` makes ours answer to that");
    (log.asked_for_other_device && !log.has_context).then_some(warning)
}
