//! The pinned build, which later designs are compared with.

use std::sync::Arc;

use super::panel::Topic;
use super::{Effect, Explorer};
use crate::options::Options;
use crate::sim::trace::{Ending, Run};
use crate::tui::job::{Built, Job, Lane, Report};
use crate::tui::layout::PaneId;
use crate::tui::sheet::Sheet;
use crate::views::history::Record;
use crate::views::source;
use crate::views::text::grouped;

pub struct Baseline {
    /// Such as `#3`, or `width 4` for a row of a sweep.
    pub name: String,
    pub record: Record,
    pub built: Arc<Built>,
    pub run: Option<Arc<Run>>,
    /// With the cycles of its loops, once it has run.
    pub source: Arc<Sheet>,
}

/// A row of a sweep is not among the numbered builds.
const UNNUMBERED: u32 = 0;

impl Baseline {
    fn new(name: String, record: Record, built: Arc<Built>) -> Self {
        Self { name, record, source: built.source.clone(), built, run: None }
    }

    pub fn take_run(&mut self, run: Arc<Run>) {
        let design = &self.built.design;
        if matches!(run.ending, Ending::Returned(_)) {
            self.record.cycles = Some(run.cycles);
        }
        let warnings = [&design.warnings[..], &run.warnings].concat();
        let sources = &design.translation.sources;
        self.source =
            Arc::new(source::document(sources, Some(design), Some(&run), &warnings).into());
        self.run = Some(run);
    }
}

impl Explorer {
    /// The name and the options of the row under the cursor, in a sweep or a search.
    pub(super) fn chosen_row(&self) -> Option<(String, Options)> {
        if let Some(point) = self.chosen_point() {
            let name = format!("{} cycles", grouped(point.measured.cycles?));
            return Some((name, point.options.clone()));
        }
        let Some(Topic::Sweep { sweep, .. }) =
            self.topic.as_ref().filter(|_| self.is_panel_focused)
        else {
            return None;
        };
        let (value, options) = &sweep.variants[self.pane(PaneId::Panel).line()?.choice?];
        Some((format!("{} {value}", sweep.name), options.clone()))
    }

    pub(super) fn toggle_baseline(&mut self) {
        let current = self.builds.history.last().map(|record| record.number);
        if let Some((name, options)) = self.chosen_row() {
            self.unpin();
            self.say(format!("Pinned {name}. | on another row shows the two side by side."));
            self.pin_options(name, options);
        } else if current == self.builds.baseline_number() {
            self.unpin();
            self.say("No baseline: each design is compared with the one before it.");
        } else {
            self.pin_this_build();
            self.say("Pinned as the baseline. | shows it beside later designs.");
        }
        self.refresh_panel();
    }

    /// Has another design built, to be the baseline.
    pub(super) fn pin_options(&mut self, name: String, options: Options) {
        self.builds.being_pinned = Some(name);
        let (options, shape) = (Box::new(options), self.datapath_shape());
        let job = Job::Build { lane: Lane::Pins, options, shape, earlier: None };
        self.effects.push(Effect::Start(job));
    }

    pub(super) fn pin_this_build(&mut self) {
        let Some((record, built)) = self.builds.history.last().zip(self.builds.built.clone())
        else {
            return;
        };
        let mut baseline = Baseline::new(format!("#{}", record.number), record.clone(), built);
        baseline.run = self.builds.run.clone();
        if self.failure().is_none() {
            baseline.source = self.pane(PaneId::Source).sheet.clone();
        }
        self.effects.push(Effect::Cancel(Lane::Pins));
        self.builds.being_pinned = None;
        self.builds.baseline = Some(baseline);
        self.compare_afresh();
    }

    fn unpin(&mut self) {
        self.effects.push(Effect::Cancel(Lane::Pins));
        self.builds.being_pinned = None;
        self.builds.baseline = None;
        self.leave_comparison();
    }

    /// From the build of a sweep's row.
    pub(super) fn take_pinned(&mut self, report: Report) {
        match report {
            Report::Built(built) => {
                let name = self.builds.being_pinned.take().unwrap_or_default();
                let record = Record::new(UNNUMBERED, &built.design);
                self.builds.baseline = Some(Baseline::new(name, record, built));
            }
            Report::Simulated(Ok(run)) => {
                if let Some(baseline) = &mut self.builds.baseline {
                    baseline.take_run(run);
                }
            }
            Report::Refused(_) => {
                self.unpin();
                self.complain("That row does not compile, so nothing is pinned.");
            }
            _ => return,
        }
        self.compare_afresh();
    }
}
