//! An OpenCL host program in the panes: running it, choosing one of its launches, and the command
//! queue, which is the timeline's outermost zoom.
//!
//! A launch is only a part of the options, so whatever works on a seeded call works on it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use super::builds::{Activity, Builds};
use super::{Effect, Explorer};
use crate::cancel::Cancel;
use crate::diagnostic::Diagnostic;
use crate::options::Options;
use crate::options::launch::KernelSource;
use crate::platform::Start;
use crate::platform::log::Log;
use crate::project::Mistake;
use crate::tui::command::Direction;
use crate::tui::job::{Job, Lane};
use crate::tui::layout::PaneId;
use crate::tui::sheet::Sheet;
use crate::views::queue;
use crate::views::timeline::Window;

#[derive(Default)]
pub struct Host {
    /// Ends the program that is running. What it has done until then is still shown.
    stop: Cancel,
    pub(super) recording: Option<Arc<Log>>,
    recorded_width: u32,
    /// The same commands, with the cycles that they take with `timed_with`, which a save clears.
    timed: Option<Arc<Log>>,
    timed_with: Option<Options>,
    is_being_timed: bool,
    /// The launch in the panes, by its place among the commands.
    shown: Option<usize>,
    pub(super) shows_queue: bool,
    /// The queue as it was drawn last, and the width that it had.
    drawn: Option<(Arc<Sheet>, usize)>,
}

impl Host {
    /// Adds the kernel and the launch on show.
    pub(super) fn dress(&self, options: &Options) -> Options {
        let Some(log) = &self.recording else { return options.clone() };
        let launch = log.launches().find(|&(index, _)| Some(index) == self.shown);
        match (launch, &log.last_program) {
            (Some((_, launch)), _) => options.with_launch(launch),
            (None, Some(last)) => options.with_source(&last.source, last.kernel.as_deref()),
            (None, None) => options.clone(),
        }
    }

    /// Of all its launches, since a save of any changes the queue.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        let launches = self.recording.iter().flat_map(|log| log.launches());
        let mut files =
            Vec::from_iter(launches.flat_map(|(_, launch)| launch.source.files.clone()));
        files.sort();
        files.dedup();
        files
    }

    pub(super) fn note_save(&mut self) {
        self.timed_with = None;
    }

    pub(super) fn stop(&self) {
        self.stop.cancel();
    }

    /// Such as `launch 2 of 5`.
    pub fn place(&self) -> Option<String> {
        let commands = &self.recording.as_ref()?.commands;
        let count = |end: usize| commands[..end].iter().filter(|it| it.kernel.is_some()).count();
        Some(format!("launch {} of {}", count(self.shown? + 1), count(commands.len())))
    }
}

impl Explorer {
    /// Whether there is nothing to build until the program that the user named has run.
    pub(super) fn awaits_host(&self) -> bool {
        let is_named =
            self.setup.host.as_ref().is_some_and(|it| matches!(it.start, Start::Command(_)));
        is_named && self.options.files == self.setup.files
    }

    pub(super) fn run_host(&mut self) {
        let Some(program) = self.setup.host.clone() else { return };
        // What was tried in here names the lines and buffers of one kernel.
        let placements = self.settings.options.placements.clone();
        let options =
            Box::new(Options { placements, tried_pragmas: Vec::new(), ..self.options.clone() });
        self.host.stop = Cancel::default();
        self.effects.push(Effect::Start(Job::Host {
            program,
            options,
            stop: self.host.stop.clone(),
        }));
        self.builds.requested = Some(Instant::now());
        self.builds.activity = Activity::RunningHost;
    }

    pub(super) fn take_recording(&mut self, recording: Result<Arc<Log>, Diagnostic>) {
        self.builds.activity = Activity::Idle;
        let log = match recording {
            Ok(log) if log.last_program.is_some() => log,
            Ok(log) => {
                let why = without_a_program(&log);
                self.host = Host { recording: Some(log), ..Host::default() };
                return self.refuse(why);
            }
            Err(Diagnostic { message, help, .. }) => {
                let mut mistake = Mistake::new(message);
                mistake.help = help;
                return self.refuse(mistake);
            }
        };
        let shown = launch_to_show(&log, self.host.shown);
        let news = match (&log.outcome.failure, shown) {
            (Some(failure), _) => format!("FAIL: {}. O shows what it printed.", failure.message),
            (None, None) => "The host program launched nothing, so the inputs are invented.".into(),
            (None, Some(_)) => {
                "Enter in the timeline goes into a launch. r runs the host again.".into()
            }
        };
        self.effects.push(Effect::Cancel(Lane::Queue));
        self.host = Host {
            recording: Some(log.clone()),
            recorded_width: self.options.width,
            timed: Some(log),
            timed_with: Some(for_any_kernel(&self.options)),
            shown,
            shows_queue: shown.is_some(),
            ..Host::default()
        };
        self.put_in_panes();
        self.say(news);
        self.refit_queue();
        self.pane_mut(PaneId::Timeline).move_to(shown.unwrap_or(0));
    }

    fn put_in_panes(&mut self) {
        self.settings.options = self.host.dress(&self.settings.options);
        let mut options = self.host.dress(&self.options);
        if options.top != self.options.top || options.files != self.options.files {
            options.placements.clone_from(&self.settings.options.placements);
            options.loop_widths.clone_from(&self.settings.options.loop_widths);
            options.tried_pragmas.clear();
        }
        self.adopt(options);
    }

    fn show_launch(&mut self, index: usize) {
        // The figures of one launch are not to be compared with another's.
        self.close_panel();
        self.leave_comparison();
        self.forget_passes();
        self.effects.extend([Lane::Pins, Lane::Bars, Lane::Extras].map(Effect::Cancel));
        self.builds = Builds::after(self.builds.number);
        self.forget_time();
        self.host.shown = Some(index);
        self.host.drawn = None;
        self.put_in_panes();
    }

    /// False if there are no launches.
    pub(super) fn step_launch(&mut self, direction: Direction) -> bool {
        let launches = self.host.recording.iter().flat_map(|log| log.launches());
        let places = Vec::from_iter(launches.map(|(index, _)| index));
        let Some(here) = places.iter().position(|&index| Some(index) == self.host.shown) else {
            return false;
        };
        let next = places[direction.around(here, places.len())];
        self.show_launch(next);
        self.pane_mut(PaneId::Timeline).move_to(next);
        true
    }

    /// The first launch of another kernel of the program on show.
    pub(super) fn show_kernel(&mut self, name: &str) {
        let launches = self.host.recording.iter().flat_map(|log| log.launches());
        let own =
            launches.filter(|(_, it)| it.kernel == name && it.source.files == self.options.files);
        match own.map(|(index, _)| index).min() {
            Some(index) => self.show_launch(index),
            None => self.complain(format!("The host program has not launched {name}.")),
        }
    }

    /// False if there is none.
    pub(super) fn show_queue(&mut self) -> bool {
        let Some(shown) = self.host.shown else { return false };
        self.forget_time();
        self.host.shows_queue = true;
        self.set_focus(PaneId::Timeline);
        self.refit_queue();
        self.pane_mut(PaneId::Timeline).move_to(shown);
        true
    }

    /// Goes into the launch under the queue's cursor, and shows all of it.
    pub(super) fn enter_launch(&mut self) {
        let Some(index) = self.pane(PaneId::Timeline).line().and_then(|line| line.choice) else {
            return self.complain(
                "Put the cursor on a launch. Only the first 1,000 have their inputs kept.",
            );
        };
        self.clock.window = Some(Window { cycles_per_cell: u64::MAX, ..Window::staircase() });
        self.leave_queue();
        if Some(index) != self.host.shown {
            self.show_launch(index);
        }
        self.set_focus(PaneId::Timeline);
    }

    pub(super) fn leave_queue(&mut self) {
        if std::mem::take(&mut self.host.shows_queue) {
            self.forget_time();
            self.start_time();
        }
    }

    /// Draws it if it is on show, and something else has taken its place or its room has changed.
    pub(super) fn refit_queue(&mut self) {
        let Some(log) = self.host.timed.as_ref().filter(|_| self.host.shows_queue) else { return };
        let pane = self.pane(PaneId::Timeline);
        let width = pane.text_width();
        let is_on_screen = |(sheet, _): &(Arc<Sheet>, usize)| Arc::ptr_eq(sheet, &pane.sheet);
        if self.host.drawn.as_ref().is_some_and(|drawn| is_on_screen(drawn) && drawn.1 == width) {
            return;
        }
        let mut document = queue::commands(log, self.host.shown, width);
        if self.host.is_being_timed {
            document.title += " · replaying…";
        }
        let sheet = Arc::new(Sheet::from(document));
        self.host.drawn = Some((sheet.clone(), width));
        self.pane_mut(PaneId::Timeline).show(sheet);
    }

    /// Once the launch on show has run: replays the others, if their cycles may have changed.
    pub(super) fn follow_with_queue(&mut self) {
        let Some(log) = self.host.recording.clone().filter(|_| self.host.shown.is_some()) else {
            return;
        };
        if log.asked_for_width && self.options.width != self.host.recorded_width {
            let width = self.host.recorded_width;
            self.say(format!("The host was told that the width is {width}. r lets it ask again."));
        }
        let wanted = Some(for_any_kernel(&self.options));
        if self.host.timed_with != wanted {
            self.host.timed_with = wanted;
            self.host.is_being_timed = true;
            self.host.drawn = None;
            self.effects
                .push(Effect::Start(Job::Queue { log, options: Box::new(self.options.clone()) }));
        }
    }

    pub(super) fn take_queue(&mut self, timed: Option<Arc<Log>>) {
        self.host.timed = timed.or(self.host.timed.take());
        self.host.is_being_timed = false;
        self.host.drawn = None;
    }
}

/// Without all that says which kernel and which launch.
fn for_any_kernel(options: &Options) -> Options {
    options.with_source(&KernelSource::default(), None)
}

/// The same as before if that is still a launch; else one that failed, or the longest. None if what
/// matters is a program that did not build.
fn launch_to_show(log: &Log, before: Option<usize>) -> Option<usize> {
    let is_refused = log.last_program.as_ref().is_some_and(|last| last.has_failed);
    if is_refused && log.outcome.failure.is_some() {
        return None;
    }
    let rank = |&index: &usize| {
        let command = &log.commands[index];
        let has_failed = command.kernel.as_ref().is_some_and(|kernel| kernel.has_failed);
        (Some(index) == before, has_failed, command.cycles, std::cmp::Reverse(index))
    };
    log.launches().map(|(index, _)| index).max_by_key(rank)
}

fn without_a_program(log: &Log) -> Mistake {
    let ending =
        log.outcome.failure.as_ref().map_or("the host program has ended", |it| &it.message);
    let help = queue::other_device(log).and_then(|warning| warning.help);
    Mistake::new(format!("{ending}, and has built no OpenCL program"))
        .help(help.unwrap_or("O shows what it printed, and r runs it again".into()))
}
