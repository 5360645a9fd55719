//! The timeline's window and the cycle cursor. Both are replayed in the background, so a key never
//! waits for them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::panel::Topic;
use super::{Effect, Explorer};
use crate::tui::command::Direction;
use crate::tui::job::{Job, Lane};
use crate::tui::layout::PaneId;
use crate::tui::moment::{Moment, Replayed, Seek};
use crate::tui::sheet::Key;
use crate::views::document::{Document, Line, Role};
use crate::views::text::grouped;
use crate::views::timeline::{self, LABEL_CELLS, Window};

/// A cycle's time on screen while playing.
const BEAT: Duration = Duration::from_millis(250);

const ZOOM_FACTOR: u64 = 4;

/// Kept free at a chart's right edge: for the values in a cycle, and for the overview's shares.
const VALUE_CELLS: usize = 9;
const SHARE_CELLS: usize = 6;

#[derive(Default)]
pub struct Clock {
    /// The latest that was asked for; none until there is a run.
    pub(super) window: Option<Window>,
    /// The cycle under the cursor, once it has been replayed.
    pub moment: Option<Moment>,
    next_beat: Option<Instant>,
    pub is_replaying: bool,
}

impl Explorer {
    pub(super) fn forget_time(&mut self) {
        // The zoom is the reader's choice, and outlasts the design.
        let window =
            self.clock.window.map(|window| Window { cursor: None, first_cycle: 0, ..window });
        self.clock = Clock { window, ..Clock::default() };
        self.effects.push(Effect::Cancel(Lane::Replays));
        if self.host.shows_queue {
            return;
        }
        let text = if self.options.simulates {
            "Simulating…"
        } else {
            "There is no timeline with --no-simulation."
        };
        self.show_in_timeline(vec![Line::prose(text, Role::Muted)]);
    }

    pub(super) fn start_time(&mut self) {
        if self.host.shows_queue {
            return;
        }
        // Processes are best seen side by side, over the whole call.
        let has_processes = self.design().is_some_and(|design| design.program.has_processes());
        let cycles_per_cell = if has_processes { u64::MAX } else { 1 };
        let window = self.clock.window.unwrap_or(Window { cycles_per_cell, ..Window::staircase() });
        let (first_cycle, seek) = self.start_of_selection().filter(|_| !has_processes).unzip();
        self.replay(Window { first_cycle: first_cycle.unwrap_or(0), ..window }, seek);
    }

    pub(super) fn chart_width(&self, id: PaneId) -> usize {
        let has_values = self.clock.window.is_some_and(|window| window.cursor.is_some());
        self.pane(id).text_width().saturating_sub(if has_values { VALUE_CELLS } else { 0 })
    }

    fn timeline_cells(&self, window: &Window) -> usize {
        let free = match window.cycles_per_cell {
            1 => window.cursor.map_or(0, |_| VALUE_CELLS),
            _ => SHARE_CELLS,
        };
        self.pane(PaneId::Timeline).text_width().saturating_sub(LABEL_CELLS + free).max(8)
    }

    fn window(&self) -> Option<Window> {
        self.clock.window.filter(|_| self.builds.run.is_some() && !self.host.shows_queue)
    }

    fn replay(&mut self, mut window: Window, seek: Option<Seek>) {
        let Some((design, run)) = self.design().zip(self.builds.run.clone()) else { return };
        let last = run.cycles.saturating_sub(1);
        // Side by side, the scale is that of the longer call.
        let pinned = self.compared().and_then(|baseline| baseline.run.as_ref());
        let longest = pinned.map_or(0, |pinned| pinned.cycles).max(run.cycles);
        let whole_call = longest.div_ceil(self.timeline_cells(&window) as u64).max(1);
        window.cycles_per_cell = window.cycles_per_cell.clamp(1, whole_call);
        (window.cells, window.folding) = (self.timeline_cells(&window), self.folding);
        window.first_cycle = if window.cycles_per_cell == whole_call && whole_call > 1 {
            0
        } else {
            window.first_cycle.min(last)
        };
        window.cursor = window.cursor.map(|cycle| cycle.min(last));
        (self.clock.window, self.clock.is_replaying) = (Some(window), true);
        self.effects.push(Effect::Start(Job::Replay { design, run, window, seek }));
    }

    pub(super) fn refit_timeline(&mut self) {
        self.refit_queue();
        let is_unfit = |window: &Window| {
            (window.cells, window.folding) != (self.timeline_cells(window), self.folding)
        };
        if let Some(window) = self.window().filter(is_unfit) {
            self.replay(window, window.cursor.map(|_| Seek::Cursor));
            self.bring_selection_into_timeline();
        }
    }

    pub(super) fn take_replay(&mut self, replayed: Replayed) {
        let Replayed { window, sheet, moment, remark } = replayed;
        (self.clock.window, self.clock.moment, self.clock.is_replaying) =
            (Some(window), moment, false);
        self.pane_mut(PaneId::Timeline).show(Arc::new(sheet));
        self.relink(PaneId::Timeline);
        self.reveal_matches(PaneId::Timeline);
        self.reveal_active();
        remark.into_iter().for_each(|remark| self.say(remark));
        if let Some(Topic::Contents) = self.topic {
            self.refresh_panel();
        }
    }

    /// Scrolls each pane in which no operation of this cycle is in view, and the timeline to the
    /// oldest of them.
    pub(super) fn reveal_active(&mut self) {
        let Some(moment) = &self.clock.moment else { return };
        for id in PaneId::FIVE {
            let pane = &mut self.panes[id as usize];
            let is_active = |row: &usize| {
                !pane.lines()[*row].is_minor && moment.mark(id, &pane.lines()[*row]).is_some()
            };
            let keys =
                moment.keys().filter(|key| !matches!(key, Key::Region(..))).collect::<Vec<_>>();
            let mut rows = pane.sheet.rows_with(&keys);
            rows.retain(is_active);
            let in_view = pane.visible_rows();
            let Some(&first) = rows.first() else { continue };
            if id == PaneId::Timeline {
                let start = pane
                    .sheet
                    .document
                    .chart_at(first)
                    .map_or(first.saturating_sub(2), |iteration| iteration.start);
                (pane.top, pane.cursor) =
                    (start.max(first.saturating_sub(pane.height() / 2)), first);
            } else if !rows.iter().any(|row| in_view.contains(row)) {
                let near = first.saturating_sub(pane.height() / 4);
                pane.top =
                    pane.sheet.document.chart_at(first).map_or(near, |chart| chart.start.max(near));
            }
        }
    }

    /// The cycle in which the selection's region first ran, and the stage to wait for from there.
    pub(super) fn start_of_selection(&self) -> Option<(u64, Seek)> {
        let (function, region, op) = self.selected_region()?;
        let stage = op
            .zip(self.design())
            .map_or(0, |(op, design)| design.modules[function].schedule.slots[op].stage);
        let cycle = self.builds.run.as_ref()?.functions[function].regions[region].first_cycle?;
        Some((cycle, Seek::Stage(function, region, stage)))
    }

    /// Why the timeline has no row for the selected operations.
    pub fn absence(&self) -> Option<&'static str> {
        if self.selection_never_ran() {
            return Some("the selection never ran in this call");
        }
        self.window().filter(|window| window.shows_operations && window.cycles_per_cell == 1)?;
        let is_absent = !self.clock.is_replaying && self.pane(PaneId::Timeline).matches.is_empty();
        self.selected_region().filter(|_| is_absent)?;
        Some("the selection does not run in these cycles")
    }

    pub(super) fn selection_never_ran(&self) -> bool {
        self.builds.run.is_some()
            && self.selected_region().is_some()
            && self.start_of_selection().is_none()
    }

    /// Moves the window to where the selection first ran, unless it is in view or the user is
    /// stepping through time.
    pub(super) fn bring_selection_into_timeline(&mut self) {
        let Some(window) = self.window().filter(|window| window.cursor.is_none()) else { return };
        let Some((function, region, op)) = self.selected_region() else { return };
        let key = op
            .filter(|_| window.cycles_per_cell == 1)
            .map_or(Key::Region(function, region), |op| Key::Op(function, op));
        // While a replay is under way, the sheet is that of another window.
        if (self.clock.is_replaying || self.pane(PaneId::Timeline).sheet.rows(key).is_empty())
            && let Some((first_cycle, seek)) = self.start_of_selection()
        {
            self.replay(Window { first_cycle, ..window }, Some(seek));
        }
    }

    /// The window, or else a word on why there is none.
    fn window_to_change(&mut self) -> Option<Window> {
        self.leave_queue();
        if self.window().is_none() {
            self.complain("There is no simulated call yet.");
        }
        self.window()
    }

    pub(super) fn go_to_cycle(&mut self, cycle: u64) {
        if let Some(window) = self.window_to_change() {
            self.replay(
                Window { cursor: Some(cycle), cycles_per_cell: 1, ..window },
                Some(Seek::Cursor),
            );
        }
    }

    pub(super) fn step_cycle(&mut self, direction: Direction) {
        let Some(window) = self.window_to_change() else { return };
        let cursor = match (window.cursor, direction) {
            (None, _) => self
                .pane(PaneId::Timeline)
                .links()
                .iter()
                .find_map(|link| link.cycle)
                .unwrap_or(window.first_cycle),
            (Some(cycle), Direction::Forward) => cycle + window.cycles_per_cell,
            (Some(cycle), Direction::Back) => cycle.saturating_sub(window.cycles_per_cell),
        };
        self.replay(Window { cursor: Some(cursor), ..window }, Some(Seek::Cursor));
    }

    pub(super) fn seek(&mut self, seek: Seek) {
        if let Some(window) = self.window_to_change() {
            self.replay(
                Window { cursor: window.cursor.or(Some(window.first_cycle)), ..window },
                Some(seek),
            );
        }
    }

    pub(super) fn pan_time(&mut self, direction: Direction) {
        let Some(window) = self.window() else { return };
        let cycles = (window.cells as u64 / 4).max(1) * window.cycles_per_cell;
        let first_cycle = match direction {
            Direction::Forward => window.first_cycle + cycles,
            Direction::Back => window.first_cycle.saturating_sub(cycles),
        };
        self.replay(Window { first_cycle, ..window }, None);
    }

    /// Around the cursor, or towards where the selection ran.
    pub(super) fn zoom_time(&mut self, direction: Direction) {
        match direction {
            Direction::Forward if self.host.shows_queue => return self.enter_launch(),
            Direction::Back if self.shows_whole_call() && self.show_queue() => return,
            _ => {}
        }
        let Some(window) = self.window_to_change() else { return };
        let (cycles_per_cell, shows_operations) = match (direction, window.cycles_per_cell) {
            (Direction::Forward, cycles) => (cycles.div_ceil(ZOOM_FACTOR), cycles == 1),
            (Direction::Back, 1) if window.shows_operations => (1, false),
            (Direction::Back, cycles) => (cycles * ZOOM_FACTOR, false),
        };
        let in_view =
            window.first_cycle..window.first_cycle + window.cells as u64 * window.cycles_per_cell;
        let start = self.start_of_selection().map(|(cycle, _)| cycle);
        let anchor = window.cursor.or(start).filter(|cycle| in_view.contains(cycle));
        let cells_before =
            anchor.map_or(0, |cycle| (cycle - window.first_cycle) / window.cycles_per_cell);
        let cells_before =
            if window.cursor.is_none() && cycles_per_cell == 1 { 0 } else { cells_before };
        let first_cycle =
            anchor.unwrap_or(window.first_cycle).saturating_sub(cells_before * cycles_per_cell);
        self.set_focus(PaneId::Timeline);
        self.pane_mut(PaneId::Timeline).move_to(0);
        let seek = self
            .start_of_selection()
            .filter(|&(cycle, _)| cycle == first_cycle)
            .map(|(_, seek)| seek);
        self.replay(Window { first_cycle, cycles_per_cell, shows_operations, ..window }, seek);
    }

    /// Or more, or nothing at all.
    fn shows_whole_call(&self) -> bool {
        let Some((window, run)) = self.window().zip(self.builds.run.as_ref()) else { return true };
        let is_coarsest = window.cycles_per_cell > 1 || !window.shows_operations;
        is_coarsest && window.cells as u64 * window.cycles_per_cell >= run.cycles
    }

    /// For a hand-out: the datapath as bars, and the timeline with its tables.
    pub fn whole_document(&self, id: PaneId) -> Document {
        match (id, &self.builds.bars, self.design().zip(self.builds.run.as_ref())) {
            (PaneId::Datapath, Some(bars), _) => bars.whole.document.clone(),
            (PaneId::Timeline, _, Some((design, run))) => {
                timeline::all_tables(&design, run).wrapped(100)
            }
            _ => self.pane(id).sheet.document.clone(),
        }
    }

    pub(super) fn toggle_playing(&mut self) {
        if self.clock.next_beat.take().is_none() && self.window_to_change().is_some() {
            self.beat();
        }
    }

    pub fn next_beat(&self) -> Option<Instant> {
        self.clock.next_beat
    }

    pub fn beat(&mut self) {
        let cycles = self.builds.run.as_ref().map_or(0, |run| run.cycles);
        self.clock.next_beat = Some(Instant::now() + BEAT);
        if self.window().and_then(|window| window.cursor).is_some_and(|cycle| cycle + 1 >= cycles) {
            self.clock.next_beat = None;
            self.say(format!("The call ends here, after {} cycles.", grouped(cycles)));
        } else if !self.clock.is_replaying {
            self.step_cycle(Direction::Forward);
        }
    }

    pub(super) fn toggle_contents(&mut self) {
        self.toggle_panel(Topic::Contents);
        if self.topic.is_some() && self.clock.moment.is_none() {
            self.step_cycle(Direction::Forward);
        }
    }

    /// False if there was no cycle cursor.
    pub(super) fn leave_time(&mut self) -> bool {
        let Some(window) = self.window().filter(|window| window.cursor.is_some()) else {
            return false;
        };
        (self.clock.moment, self.clock.next_beat) = (None, None);
        self.replay(Window { cursor: None, ..window }, None);
        true
    }
}
