//! Asks for builds, and takes in their results. A failed build leaves the last good design on
//! screen, marked stale.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::bars::Bars;
use super::baseline::Baseline;
use super::{Effect, Explorer};
use crate::design::Design;
use crate::diagnostic::{Diagnostic, Severity};
use crate::explain::progress;
use crate::explain::{bench, dataflow, deadlock};
use crate::frontend::{Failure, Sources};
use crate::options::Options;
use crate::project::{self, Mistake};
use crate::sim::trace::{Ending, Progress, Run};
use crate::tui::drawing::Drawing;
use crate::tui::extras::Extras;
use crate::tui::job::{Built, Job, Lane, Report};
use crate::tui::layout::PaneId;
use crate::tui::sheet::Sheet;
use crate::tui::theme::{DEFAULT_THEME, Theme};
use crate::tui::watcher::WatchList;
use crate::views::document::{Document, Line, Role};
use crate::views::history::Record;
use crate::views::text::grouped;
use crate::views::{ir, memory, source};

/// Older builds leave the history.
const MOST_RECORDS: usize = 200;
/// An Esc that comes sooner than this after a simulation began was meant for something else, such
/// as the editor.
const NOTICEABLE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    #[default]
    Idle,
    RunningHost,
    Compiling,
    /// With the cycles so far.
    Simulating(Progress),
}

#[derive(Default)]
pub struct Builds {
    /// Of the build whose result or error is on screen.
    pub number: u32,
    pub took: Duration,
    pub activity: Activity,
    pub(super) requested: Option<Instant>,
    /// The last good design, and its run once that has ended.
    pub built: Option<Arc<Built>>,
    pub run: Option<Arc<Run>>,
    /// It did not compile, or made no call.
    pub bench_is_broken: bool,
    pub(super) bars: Option<Bars>,
    /// None until they have been worked out for this design and its run.
    pub(super) extras: Option<Extras>,
    /// The graph or the state machine that was drawn last.
    pub(super) diagram: Option<(Drawing, Arc<Sheet>)>,
    pub(super) failure: Option<Failure>,
    /// Of the good builds, oldest first.
    pub history: Vec<Record>,
    pub(super) baseline: Option<Baseline>,
    /// The name of the sweep's row that is being built, to be the baseline.
    pub(super) being_pinned: Option<String>,
    /// What the header's changes are counted from, when no baseline is pinned.
    previous: Option<Record>,
    /// A file was saved, and no build of it has ended yet.
    owes_a_save: bool,
    /// What saves have undone, as clauses. It is said again when their design comes.
    undone: Vec<&'static str>,
}

impl Builds {
    /// For another file, whose builds are counted on from `number`.
    pub(super) fn after(number: u32) -> Self {
        Self { number, requested: Some(Instant::now()), ..Self::default() }
    }

    /// Without its build a save would be lost: the screen would show the old text as if it were the
    /// file's.
    pub(super) fn can_be_cancelled(&self) -> bool {
        match self.activity {
            Activity::Idle => false,
            Activity::Compiling => !self.owes_a_save && self.built.is_some(),
            Activity::Simulating(Progress { cycles: 0, .. }) => {
                self.requested.is_some_and(|start| start.elapsed() > self.took + NOTICEABLE)
            }
            Activity::Simulating(_) | Activity::RunningHost => true,
        }
    }

    /// The last good design, unless the files may have changed since it was built.
    pub(super) fn of_the_saved_files(&self) -> Option<Arc<Built>> {
        let is_building = self.owes_a_save || self.activity == Activity::Compiling;
        if is_building || self.failure.is_some() { None } else { self.built.clone() }
    }

    pub fn compared_with(&self) -> Option<&Record> {
        self.baseline.as_ref().map(|baseline| &baseline.record).or(self.previous.as_ref())
    }

    pub fn baseline_number(&self) -> Option<u32> {
        self.baseline.as_ref().map(|baseline| baseline.record.number)
    }

    pub fn baseline_name(&self) -> Option<&str> {
        self.baseline.as_ref().map(|baseline| baseline.name.as_str())
    }

    /// Those in the source pane.
    pub fn sources(&self) -> Option<&Sources> {
        let failed = self.failure.as_ref().map(|failure| &failure.sources);
        let good = self.built.as_ref().map(|built| &built.design.translation.sources);
        failed.filter(|sources| sources.shown_files().next().is_some()).or(good).or(failed)
    }
}

impl Explorer {
    pub fn failure(&self) -> Option<&Failure> {
        self.builds.failure.as_ref()
    }

    pub(super) fn rebuild(&mut self) {
        if self.awaits_host() {
            return self.run_host();
        }
        let earlier = self
            .builds
            .baseline
            .as_ref()
            .map(|baseline| &baseline.built)
            .or(self.builds.built.as_ref())
            .cloned();
        self.builds.requested = Some(Instant::now());
        self.effects.push(Effect::Cancel(Lane::Ranges));
        self.watch();
        let (options, mut shape) = (Box::new(self.options.clone()), self.datapath_shape());
        shape.folding = shape.folding.without_entry();
        self.effects.push(Effect::Start(Job::Build {
            lane: Lane::Builds,
            options,
            shape,
            earlier,
        }));
        self.builds.activity = Activity::Compiling;
    }

    pub(super) fn adopt(&mut self, options: Options) {
        self.options = options;
        self.rebuild();
    }

    pub(super) fn cancel_build(&mut self) {
        if self.builds.activity == Activity::RunningHost {
            return self.host.stop();
        }
        self.effects.push(Effect::Cancel(Lane::Builds));
        if let Activity::Simulating(so_far) = self.builds.activity {
            let whole = progress::whole_call(so_far.estimated_cycles);
            let text = format!("The simulation was cancelled{whole}. R runs it again.");
            self.show_in_timeline(vec![Line::prose(text, Role::Muted)]);
        }
        self.builds.activity = Activity::Idle;
        self.say("Cancelled.");
    }

    fn watch(&mut self) {
        let read = self
            .builds
            .sources()
            .into_iter()
            .flat_map(Sources::shown_files)
            .map(|(_, file)| file.path.clone());
        let values = self.options.arguments.iter().filter_map(|(_, value)| value.strip_prefix('@'));
        let named = [&self.options.device, &self.theme.name]
            .into_iter()
            .filter(|name| name.ends_with(".toml"));
        let others = values
            .map(PathBuf::from)
            .chain(named.map(PathBuf::from))
            .chain(project::watched_files(&self.options))
            .chain(self.host.files())
            .chain([self.settings.path.clone()]);
        let files = self
            .options
            .files
            .iter()
            .chain(&self.options.bench.files)
            .cloned()
            .chain(read)
            .chain(others)
            .collect();
        let missing = self
            .failure()
            .map(|failure| missing_headers(failure, &self.options))
            .unwrap_or_default();
        let build_age = self.builds.requested.map(|start| start.elapsed()).unwrap_or_default();
        self.effects.push(Effect::Watch(WatchList { files, missing, build_age }));
    }

    pub fn files_changed(&mut self) {
        self.builds.owes_a_save = true;
        self.host.note_save();
        // A remedy's pragma is tied to a line, which may have moved.
        if !std::mem::take(&mut self.options.tried_pragmas).is_empty() {
            self.note_undone("dropped the pragmas that were being tried");
        }
        if let Some(closed) = self.close_trials() {
            self.note_undone(closed);
        }
        self.tuning = None;
        let was_set_inside = self.options != self.settings.options;
        let options_of_the_file = self.settings.options.clone();
        match self.reread_settings() {
            Ok(()) => self.rebuild(),
            Err(why) => {
                self.effects.push(Effect::Cancel(Lane::Builds));
                self.builds.requested = Some(Instant::now());
                self.refuse(why);
            }
        }
        if was_set_inside && self.settings.options != options_of_the_file {
            self.note_undone("replaced what was set in here");
        }
        self.message =
            if self.builds.activity == Activity::Compiling { self.undone_by_saves() } else { None };
        self.arrange();
    }

    fn note_undone(&mut self, clause: &'static str) {
        if !self.builds.undone.contains(&clause) {
            self.builds.undone.push(clause);
        }
    }

    fn undone_by_saves(&self) -> Option<Line> {
        if let Some(news) = self.news {
            return Some(Line::new(format!("{news} "), Role::Good));
        }
        let clauses = &self.builds.undone;
        (!clauses.is_empty())
            .then(|| Line::new(format!("The save {}. ", clauses.join(", and ")), Role::Warning))
    }

    /// New options in the file replace what was changed from inside.
    pub(super) fn reread_settings(&mut self) -> Result<(), Mistake> {
        let mut settings = (self.setup.read_settings)(&self.setup.files)?;
        settings.options = self.host.dress(&settings.options);
        if settings.theme != self.settings.theme {
            self.theme =
                Theme::load(settings.theme.as_deref().unwrap_or(DEFAULT_THEME), self.depth)?;
        } else if self.theme.name.ends_with(".toml") {
            self.theme = Theme::load(&self.theme.name, self.depth)?;
        }
        if settings.options != self.settings.options {
            self.options =
                Options { runs_bench: self.options.runs_bench, ..settings.options.clone() };
        }
        self.settings = settings;
        Ok(())
    }

    pub fn receive(&mut self, report: Report) {
        match report {
            Report::Built(built) => self.take_design(built),
            Report::Refused(failure) => self.take_failure(*failure),
            Report::Simulating(so_far) => self.builds.activity = Activity::Simulating(so_far),
            Report::Simulated(run) => self.take_run(run),
            Report::Tried(index, result) => self.take_trial(index, *result),
            Report::Combined(found) => self.take_combinations(found),
            Report::Tuned(tuning) => self.take_tuning(*tuning),
            Report::Called(run) => self.take_call(run),
            Report::Recorded(recording) => self.take_recording(recording),
            Report::Timed(queue) => self.take_queue(queue),
            Report::TriedDepths(found) => self.take_depths(found),
            Report::Replayed(replayed) => self.take_replay(*replayed),
            Report::Extras(extras) => self.builds.extras = Some(*extras),
            Report::LoopTables(tables) => {
                if let Some(extras) = &mut self.builds.extras {
                    extras.loop_tables = tables;
                }
            }
            Report::Ranged(sheet) => self.take_ranges(sheet),
            Report::Walked(walks) => self.take_walks(walks),
            Report::Drawn(Lane::Twins, sheet) => self.take_twin(sheet),
            Report::Drawn(_, sheet) => self.take_bars(sheet),
            Report::Pinned(report) => self.take_pinned(*report),
            Report::Crashed(lane, message) => {
                let text = format!("gatelens has a bug, which this file brings out: {message}");
                match lane {
                    Lane::Builds if self.builds.activity == Activity::Compiling => {
                        self.refuse(text)
                    }
                    Lane::Builds => self.take_run(Err(Diagnostic::error(None, text))),
                    Lane::Trials => {
                        self.stop_tuning();
                        self.take_combinations(Vec::new());
                        self.complain(text);
                    }
                    _ => self.complain(text),
                }
            }
        }
        self.arrange();
    }

    fn count_build(&mut self) {
        self.builds.number += 1;
        self.builds.owes_a_save = false;
        self.builds.took = self.builds.requested.map(|start| start.elapsed()).unwrap_or_default();
    }

    fn take_design(&mut self, built: Arc<Built>) {
        self.count_build();
        let design = built.design.clone();
        let earlier = self.builds.built.replace(built.clone());
        self.builds.activity = if design.options.simulates {
            Activity::Simulating(Progress::default())
        } else {
            Activity::Idle
        };
        (self.builds.run, self.builds.failure) = (None, None);
        self.builds.bench_is_broken = false;
        self.builds.previous = self.builds.history.last().cloned();
        self.builds.history.push(Record::new(self.builds.number, &design));
        self.builds.history.drain(..self.builds.history.len().saturating_sub(MOST_RECORDS));
        self.watch();

        // Ids mean nothing from one design to the next.
        (self.copy, self.folding.entered, self.shows_unoptimised) = (None, None, false);
        self.builds.diagram = None;
        self.builds.extras = None;
        self.effects.push(match design.options.simulates {
            true => Effect::Cancel(Lane::Extras),
            false => Effect::Start(Job::Extras { design: design.clone(), run: None }),
        });
        self.trail.clear();
        self.selection.clear();
        self.forget_time();
        self.forget_passes();
        self.effects.push(Effect::Cancel(Lane::Bars));
        self.forget_panel();
        let sheets = [&built.source, &built.ir, &built.datapath, &built.verilog];
        for (id, sheet) in PaneId::FIVE.into_iter().zip(sheets) {
            // The others follow these two.
            if id == PaneId::Source || id == self.arrangement.current() {
                self.pane_mut(id).show_in_place(sheet.clone());
            } else {
                self.pane_mut(id).show(sheet.clone());
            }
        }
        self.builds.bars =
            Some(Bars { shape: built.shape, whole: built.datapath.clone(), part: None });
        self.compare_afresh();
        match &earlier {
            Some(earlier) => self.tell_what_changed(&earlier.design, &design),
            None => self.place_first_cursor(&design),
        }
        self.select_again();
        self.refresh_panel();
    }

    fn tell_what_changed(&mut self, earlier: &Design, design: &Design) {
        let moved = memory::moved(earlier, design);
        self.message = match self.undone_by_saves() {
            Some(mut line) => {
                line.spans.extend(moved.into_iter().flat_map(|moved| moved.spans));
                Some(line)
            }
            None => moved.or(self.message.take()),
        };
        self.builds.undone.clear();
    }

    pub(super) fn refuse(&mut self, why: impl Into<Mistake>) {
        self.take_failure(Failure::from(why.into()));
    }

    fn take_failure(&mut self, failure: Failure) {
        self.count_build();
        self.builds.activity = Activity::Idle;
        let is_first = self.builds.built.is_none();
        if is_first {
            let nothing =
                Line::prose("There is no circuit yet. The Source pane says why.", Role::Muted);
            PaneId::FIVE[1..]
                .iter()
                .for_each(|&id| self.show(id, Document::new("", vec![nothing.clone()])));
            if let Some(module) = &failure.module {
                self.show(PaneId::Ir, ir::plain(module, &failure.sources));
            }
        }
        let diagnostics = failure.diagnostics.clone();
        self.builds.failure = Some(failure);
        self.watch();
        let document = source::document(
            self.builds.sources().unwrap_or(&Sources::default()),
            None,
            None,
            &diagnostics,
        );
        let is_error =
            |line: &Line| line.spans.first().is_some_and(|span| span.role == Role::Error);
        let first_error = document.lines.iter().position(is_error);
        // The stale design knows the lines by their old numbers.
        let sheet = match &self.builds.built {
            Some(built) => Sheet::from(document).linked_as(&built.source),
            None => document.into(),
        };
        let pane = self.pane_mut(PaneId::Source);
        pane.show_in_place(Arc::new(sheet));
        // The view goes to the error. Where there was a design, the cursor stays for when it is
        // mended.
        match first_error {
            Some(row) if is_first => self.move_cursor(PaneId::Source, row.saturating_sub(1)),
            Some(row) if !pane.visible_rows().contains(&row) => {
                pane.top = row.saturating_sub(pane.height() / 2)
            }
            _ => {}
        }
        self.relink(PaneId::Source);
        self.message = None;
        self.refresh_panel();
    }

    /// The first error of a failed build.
    pub fn error(&self) -> Option<Line> {
        let failure = self.failure()?;
        let error =
            failure.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)?;
        let place = error
            .location
            .map(|at| format!("{}: ", failure.sources.describe(at)))
            .unwrap_or_default();
        Some(Line::new(format!("{place}{}", error.message.replace('\n', " ")), Role::Error))
    }

    fn take_run(&mut self, run: Result<Arc<Run>, Diagnostic>) {
        self.builds.activity = Activity::Idle;
        let Some(design) = self.design() else { return };
        let run = match run {
            Ok(run) => run,
            Err(error) => {
                if design.options.runs_bench {
                    self.builds.bench_is_broken = true;
                    self.complain("The test bench has not run. The Timeline pane says why.");
                }
                self.host.shows_queue = false;
                return self.show_in_timeline(source::diagnostic_lines(&error));
            }
        };
        if let Some(failure) = run.series().and_then(|series| series.outcome.failure.as_ref()) {
            self.complain(format!(
                "FAIL: {}. O shows what it printed.",
                failure.message.replace('`', "")
            ));
        } else if let Some(hint) = bench::unused(&design, "r").filter(|_| self.message.is_none()) {
            self.message = Some(Line::new(hint + " ", Role::Muted));
        }
        if run.ending == Ending::Limit {
            self.complain(format!(
                "The call had not returned at the limit of {} cycles{}.",
                grouped(run.cycles),
                progress::whole_call(run.estimated_cycles)
            ));
        }
        if let Some(found) = run.deadlock() {
            self.complain(format!(
                "There is a {}.",
                deadlock::headline(&design, &run, found).replace('`', "")
            ));
        }
        let number = self.builds.number;
        let record = self.builds.history.last_mut().filter(|record| record.number == number);
        if let (Some(record), Ending::Returned(_)) = (record, &run.ending) {
            record.cycles = Some(run.cycles);
            record.interval = dataflow::interval(&design, &run)
                .filter(|_| dataflow::overlaps(&design) || run.bench.is_some());
        }
        if let Some(baseline) =
            self.builds.baseline.as_mut().filter(|it| it.record.number == number)
        {
            baseline.take_run(run.clone());
        }
        self.compare_afresh();
        if design.translation.has_sized_types() && run.has_returned() {
            let job = Job::Ranges { design, run: run.clone() };
            self.effects.push(Effect::Start(job));
        }
        self.show_run(run);
        self.follow_with_queue();
    }

    pub(super) fn show_run(&mut self, run: Arc<Run>) {
        let Some(design) = self.design() else { return };
        let warnings = [design.warnings.clone(), deadlock::with_warnings(&design, &run)].concat();
        let document =
            source::document(&design.translation.sources, Some(&design), Some(&run), &warnings);
        self.pane_mut(PaneId::Source).show_in_place(Arc::new(document.into()));
        self.builds.run = Some(run);
        self.add_run_to_bars(design.clone());
        self.relink(PaneId::Source);
        if !self.has_had_input {
            self.place_first_cursor(&design);
            self.select_again();
        }
        self.start_time();
        self.effects.push(Effect::Start(Job::Extras { design, run: self.builds.run.clone() }));
        self.refresh_panel();
    }

    fn take_ranges(&mut self, source: Arc<Sheet>) {
        // After a failure the pane shows that, in another text.
        if self.builds.failure.is_none() {
            self.pane_mut(PaneId::Source).show_in_place(source);
            self.relink(PaneId::Source);
        }
    }

    pub(super) fn show_in_timeline(&mut self, lines: Vec<Line>) {
        self.show(PaneId::Timeline, Document::new("", lines));
    }
}

/// Each place where clang looked for a header that it did not find.
fn missing_headers(failure: &Failure, options: &Options) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for error in &failure.diagnostics {
        let Some((name, _)) =
            error.message.strip_prefix('\'').and_then(|rest| rest.split_once("' file not found"))
        else {
            continue;
        };
        // It looks beside the file that has the `#include`, and then in the folders of `-I`.
        let beside = error.location.and_then(|at| failure.sources[at.file].path.parent());
        let folders = beside.into_iter().chain(options.include_dirs.iter().map(PathBuf::as_path));
        places.extend(folders.map(|folder: &Path| folder.join(name)));
    }
    places
}
