//! The search for the fastest design, which runs in the background and shows itself in the panel.

use super::panel::Topic;
use super::{Effect, Explorer};
use crate::experiment::tuning::{Ending, Point, Tuning};
use crate::tui::job::{Job, Lane};
use crate::tui::layout::PaneId;

impl Explorer {
    /// A search that led to this build is shown again. Pressed in its panel, the key starts a new
    /// one from this build.
    pub(super) fn tune(&mut self) {
        let is_shown = matches!(self.topic, Some(Topic::Tuning));
        let mut points = self.tuning.iter().flat_map(|tuning| &tuning.points);
        if !is_shown && points.any(|point| point.options == self.options) {
            return self.open_panel(Topic::Tuning);
        }
        let (Some(built), Some(run)) = (self.builds.of_the_saved_files(), self.builds.run.clone())
        else {
            return self.complain("Tuning needs a design whose simulation has ended.");
        };
        let has_failed = run.series().is_some_and(|series| series.outcome.failure.is_some());
        if !run.has_returned() || has_failed {
            return self
                .complain("Tuning needs a call that returns, and a test bench that passes.");
        }
        self.close_panel();
        self.tuning = Some(Tuning::new(&built.design, &run));
        self.open_panel(Topic::Tuning);
        self.effects.push(Effect::Start(Job::Tune { built, run }));
    }

    pub fn is_tuning(&self) -> bool {
        self.tuning.as_ref().is_some_and(|tuning| tuning.ending.is_none())
    }

    /// Keeps what it has found.
    pub(super) fn stop_tuning(&mut self) {
        if let Some(tuning) = self.tuning.as_mut().filter(|tuning| tuning.ending.is_none()) {
            tuning.ending = Some(Ending::Stopped);
            self.effects.push(Effect::Cancel(Lane::Trials));
            self.refresh_panel();
        }
    }

    pub(super) fn take_tuning(&mut self, news: Tuning) {
        if !self.is_tuning() {
            return;
        }
        // Lines move as the story grows. The first always stands for the best so far.
        let pane = self.pane(PaneId::Panel);
        let chosen = pane.line().and_then(|line| line.choice).filter(|_| pane.cursor > 0);
        self.tuning = Some(news);
        self.refresh_panel();
        let pane = self.pane_mut(PaneId::Panel);
        let is_chosen = |&row: &usize| chosen.is_some() && pane.lines()[row].choice == chosen;
        if let Some(row) = (1..pane.lines().len()).find(is_chosen) {
            pane.cursor = row;
        }
    }

    /// The design under the cursor of the search's panel.
    pub(super) fn chosen_point(&self) -> Option<&Point> {
        let is_shown = matches!(self.topic, Some(Topic::Tuning)) && self.is_panel_focused;
        let choice = self.pane(PaneId::Panel).line()?.choice.filter(|_| is_shown)?;
        self.tuning.as_ref()?.points.get(choice)
    }

    /// Makes the design that the search started from the baseline, unless the user has pinned one.
    pub(super) fn pin_the_original(&mut self) {
        let Some(original) = self.tuning.as_ref().map(|tuning| tuning.points[0].options.clone())
        else {
            return;
        };
        if self.builds.baseline.is_none() && self.builds.being_pinned.is_none() {
            self.pin_options("the original".into(), original);
        }
    }
}
