//! `gatelens grade`: a row for each submission of a class.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write, stderr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde_json::json;

use super::flags::BuildFlags;
use super::output::{Done, Failure, print, print_document};
use super::settings::{self, FILE_NAME, LookFlags};
use super::spreadsheet;
use crate::compile::compile;
use crate::diagnostic::Diagnostic;
use crate::frontend::Session;
use crate::grade::{self, Lab, Limits, Mark, Verdict};
use crate::tui::Settings;
use crate::views::document::{Document, Line, Role};
use crate::views::text::Align::{Left, Right};
use crate::views::text::{bar, counted, grouped, table};

const COLUMNS: [&str; 12] = [
    "submission",
    "verdict",
    "cycles",
    "interval",
    "lut",
    "ff",
    "dsp",
    "bram18",
    "uram",
    "fits",
    "error",
    "warning",
];
const BAR_CELLS: usize = 24;

#[derive(clap::Args)]
pub struct Arguments {
    /// The lab's folder, with its gatelens.toml; or its project, or its source
    lab: PathBuf,
    /// A student's folder, or the one file that is handed in
    #[arg(value_name = "SUBMISSION", required = true)]
    submissions: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print comma-separated values
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Mark so many at once [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Give up on a submission after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: u32,
    /// Give up on a submission that needs more memory
    #[arg(long, value_name = "MIB", default_value_t = 4096)]
    #[arg(value_parser = clap::value_parser!(u32).range(1024..))]
    memory_limit: u32,
    /// Mark the one submission that standard input names, for the process that marks the class
    #[arg(long, hide = true)]
    worker: bool,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Serialize)]
struct Row {
    submission: String,
    #[serde(flatten)]
    mark: Mark,
}

pub fn run(arguments: Arguments) -> Done {
    let settings = read_lab(&arguments)?;
    if arguments.worker {
        let mark = grade::work(settings.options, &arguments.submissions);
        return print(mark.map_err(|error| error.to_string())?);
    }
    let marks = mark_class(&arguments, &settings)?;
    let row = |(path, mark): (&PathBuf, Mark)| {
        // This drops the slash that a shell's `*/` leaves.
        let submission = path.components().as_path().to_string_lossy().into_owned();
        Row { submission, mark }
    };
    let rows: Vec<_> = arguments.submissions.iter().zip(marks).map(row).collect();
    if arguments.json {
        print(format!("{:#}\n", json!({ "rows": rows })))
    } else if arguments.csv {
        print(as_csv(&rows).map_err(|error| error.to_string())?)
    } else {
        print_document(&document(&rows))
    }
}

fn read_lab(arguments: &Arguments) -> Result<Settings, Failure> {
    let lab = std::slice::from_ref(&arguments.lab);
    let mut settings = settings::read(lab, &arguments.flags, &LookFlags::default())?;
    if settings.submit.is_empty() {
        return Err(Diagnostic::error(None, "the lab does not say which files are handed in")
            .help(format!("name them in its {FILE_NAME}, as in submit = [\"fir.c\"]"))
            .into());
    }
    if !settings.options.simulates {
        return Err("marking needs the simulation: leave out --no-simulation".to_owned().into());
    }
    settings.options.runs_bench = true;
    Ok(settings)
}

fn mark_class(arguments: &Arguments, settings: &Settings) -> Result<Vec<Mark>, Failure> {
    let design = compile(&settings.options, &mut Session::new()).map_err(|mut refusal| {
        let error = Diagnostic::error(None, "the lab's own design must compile, for its interface");
        refusal.diagnostics.push(error.help("mark with a copy of the lab that holds a solution"));
        Failure::of(&refusal.diagnostics, &refusal.sources)
    })?;
    let path = std::path::absolute(&settings.path).map_err(|error| error.to_string())?;
    let folder = path.parent().unwrap_or(Path::new("/"));
    let lab = Lab::new(&design, folder, &settings.submit, &arguments.submissions)?;

    let program = std::env::current_exe().map_err(|error| format!("cannot mark: {error}"))?;
    let worker = || {
        let mut command = Command::new(&program);
        command.args(["grade", "--worker"]).args(std::env::args_os().skip(2));
        command
    };
    let limits = Limits { seconds: arguments.time_limit, memory_mib: arguments.memory_limit };
    let count = arguments.submissions.len();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.unwrap_or(0).into());
    let pool = pool.build().map_err(|error| format!("cannot mark: {error}"))?;
    let progress = Progress::start(count);
    let marks = pool
        .install(|| grade::mark_all(&lab, &design, count, limits, &worker, &|| progress.step()));
    Ok(marks?)
}

/// A bar on standard error, if that is a terminal. It goes when it is dropped.
struct Progress {
    done: AtomicUsize,
    all: usize,
}

impl Progress {
    fn start(all: usize) -> Self {
        let progress = Self { done: AtomicUsize::new(0), all };
        progress.draw(0);
        progress
    }

    fn step(&self) {
        self.draw(self.done.fetch_add(1, Ordering::Relaxed) + 1);
    }

    fn draw(&self, done: usize) {
        let filled = bar(done as f64 / self.all as f64, BAR_CELLS);
        Self::replace_line(&format!("marking |{filled:BAR_CELLS$}| {done} of {}", self.all));
    }

    fn replace_line(text: &str) {
        if stderr().is_terminal() {
            let clear = crossterm::terminal::Clear(crossterm::terminal::ClearType::UntilNewLine);
            stderr().write_all(format!("\r{text}{clear}").as_bytes()).ok();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        Self::replace_line("");
    }
}

fn as_csv(rows: &[Row]) -> csv::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for row in rows {
        let values = json!(row);
        let mut cells = COLUMNS.map(|key| spreadsheet::cell(&values[key]));
        cells[0] = spreadsheet::name(&row.submission);
        writer.write_record(cells)?;
    }
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

fn document(rows: &[Row]) -> Document {
    let has_uram = rows.iter().any(|row| row.mark.figures.uram.is_some_and(|blocks| blocks > 0));
    let mut headings = vec!["Cycles", "Interval", "LUT", "FF", "DSP", "BRAM"];
    headings.extend(has_uram.then_some("URAM"));
    let line = |Row { submission, mark }: &Row| {
        let it = &mark.figures;
        let figures = [it.cycles, it.interval, it.lut, it.ff, it.dsp, it.bram18, it.uram];
        let mut line = Line::new(submission, Role::Strong).with(mark.verdict.name(), Role::Plain);
        for figure in &figures[..headings.len()] {
            line = line.with(figure.map_or("-".into(), grouped), Role::Plain);
        }
        let misfit = (it.fits == Some(false)).then(|| "it does not fit the part".to_owned());
        let warning = mark.warning.as_ref().map(|warning| format!("warning: {warning}"));
        let remarks: Vec<_> = [mark.error.clone(), misfit, warning].into_iter().flatten().collect();
        line.with(remarks.join("; "), Role::Muted)
    };
    let mut columns = vec![("Submission", Left), ("Verdict", Left)];
    columns.extend(headings.iter().map(|&heading| (heading, Right)));
    columns.push(("Why", Left));
    let mut lines = table(&columns, rows.iter().map(line).collect());
    lines.extend([Line::default(), Line::prose(tally(rows), Role::Plain)]);
    Document::new("Marks", lines)
}

/// Such as `3 submissions: 2 pass, 1 wrong`.
fn tally(rows: &[Row]) -> String {
    let mut counts: BTreeMap<Verdict, usize> = BTreeMap::new();
    for row in rows {
        *counts.entry(row.mark.verdict).or_default() += 1;
    }
    let counts = counts.iter().map(|(verdict, count)| format!("{count} {}", verdict.name()));
    format!("{}: {}", counted(rows.len() as u64, "submission"), Vec::from_iter(counts).join(", "))
}
