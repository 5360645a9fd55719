//! The explorer's state, and what each command does to it. It asks for whatever is slow, or needs a
//! terminal, as an [`Effect`].

mod bars;
mod baseline;
mod bench;
mod builds;
mod comparison;
mod diagrams;
mod frame;
mod host;
mod navigation;
mod panel;
mod passes;
mod picker;
mod prompt;
mod selection;
mod session;
mod time;
mod tuning;
mod writing;

use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::{Event, KeyEvent, KeyEventKind};

pub use self::builds::Activity;
use self::builds::Builds;
use self::comparison::Comparison;
use self::diagrams::DatapathMode;
pub use self::frame::Frame;
use self::host::Host;
use self::navigation::Place;
use self::panel::Topic;
use self::passes::Passes;
pub use self::prompt::Prompt;
use self::prompt::Question;
use self::time::Clock;
use super::colour::Depth;
use super::command::{self, Command, Direction};
use super::job::{Job, Lane};
use super::layout::{Arrangement, PaneId};
use super::moment::Seek;
use super::pane::Pane;
use super::sheet::Sheet;
use super::theme::{DEFAULT_THEME, Theme};
use super::watcher::WatchList;
use super::{Settings, Setup, Tour};
use crate::design::Design;
use crate::experiment::Rewrite;
use crate::experiment::tuning::Tuning;
use crate::options::Options;
use crate::transform::ir::FunctionId;
use crate::views::document::{Document, Line, Link, Role};
use crate::views::rows::Folding;

pub enum Effect {
    Start(Job),
    Cancel(Lane),
    Watch(WatchList),
    Edit(PathBuf, u32),
    Suspend,
    Quit,
}

pub struct Explorer {
    setup: Setup,
    pub settings: Settings,
    /// The settings' options, with what was changed from inside.
    pub options: Options,
    pub theme: Theme,
    depth: Depth,
    pub builds: Builds,
    pub clock: Clock,
    pub host: Host,

    /// By [`PaneId`].
    pub panes: [Pane; 7],
    pub arrangement: Arrangement,
    pub frame: Frame,
    topic: Option<Topic>,
    is_panel_focused: bool,
    lesson: Option<usize>,
    pub lesson_text: Option<Document>,

    /// The links of the line under the cursor.
    pub selection: Vec<Link>,
    /// Where each followed call was made from.
    trail: Vec<Place>,
    datapath_mode: DatapathMode,
    folding: Folding,
    shows_unoptimised: bool,
    /// The copy of a function whose memory spaces the IR pane shows.
    copy: Option<FunctionId>,
    pub passes: Passes,
    comparison: Comparison,
    /// The last search, which outlasts its panel until a file changes.
    tuning: Option<Tuning>,
    /// What `U` can take back, the latest last.
    written: Vec<Vec<Rewrite>>,

    pub prompt: Option<Prompt>,
    pub search: Option<String>,
    /// For the status line, until the next key.
    pub message: Option<Line>,
    /// That we wrote the file. The builds which follow say so, until the next key.
    news: Option<&'static str>,
    /// Until then the cursor is ours to place.
    has_had_input: bool,
    effects: Vec<Effect>,
}

impl Explorer {
    /// The first build starts when it learns the screen's size.
    pub fn new(mut setup: Setup, depth: Depth) -> Result<Self, String> {
        if let Some(path) = Tour::named_by(&setup.files) {
            setup.tour = setup.tour.with_lessons(&path)?;
            setup.files.clear();
        }
        let lesson = setup.files.is_empty().then(|| setup.tour.first());
        if let Some(lesson) = lesson {
            setup.files = vec![setup.tour.open(lesson)?];
            setup.host = setup.tour.host(lesson);
        }
        let settings = (setup.read_settings)(&setup.files).map_err(|why| why.to_string())?;
        Ok(Self {
            options: settings.options.clone(),
            theme: Theme::load(settings.theme.as_deref().unwrap_or(DEFAULT_THEME), depth)?,
            settings,
            depth,
            builds: Builds::default(),
            clock: Clock::default(),
            host: Host::default(),
            panes: Default::default(),
            arrangement: Arrangement::default(),
            frame: Frame::default(),
            topic: None,
            is_panel_focused: false,
            lesson,
            lesson_text: lesson.map(|lesson| setup.tour.document(lesson)),
            selection: Vec::new(),
            trail: Vec::new(),
            datapath_mode: DatapathMode::Bars,
            folding: Folding::default(),
            shows_unoptimised: false,
            copy: None,
            passes: Passes::default(),
            comparison: Comparison::default(),
            tuning: None,
            written: Vec::new(),
            prompt: None,
            search: None,
            message: None,
            news: None,
            has_had_input: false,
            effects: Vec::new(),
            setup,
        })
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn polls(&self) -> bool {
        self.settings.poll
    }

    pub fn focus(&self) -> PaneId {
        if self.is_panel_focused { PaneId::Panel } else { self.arrangement.current() }
    }

    pub fn pane(&self, id: PaneId) -> &Pane {
        &self.panes[id as usize]
    }

    fn pane_mut(&mut self, id: PaneId) -> &mut Pane {
        &mut self.panes[id as usize]
    }

    fn show(&mut self, id: PaneId, document: Document) {
        self.pane_mut(id).show(Arc::new(Sheet::from(document)));
    }

    /// What stands above the panes: how two builds differ, or else the lesson.
    pub fn banner(&self) -> Option<&Document> {
        self.compared().map(|_| &self.comparison.differences).or(self.lesson_text.as_ref())
    }

    /// Which of the five a pane shows.
    pub fn kind_of(&self, id: PaneId) -> PaneId {
        if id == PaneId::Twin { self.arrangement.current() } else { id }
    }

    /// The last good one.
    pub fn design(&self) -> Option<Arc<Design>> {
        self.builds.built.as_ref().map(|built| built.design.clone())
    }

    fn say(&mut self, text: impl Into<String>) {
        self.message = Some(Line::new(text, Role::Plain));
    }

    pub fn complain(&mut self, text: impl Into<String>) {
        self.message = Some(Line::new(text, Role::Warning));
    }

    /// False if the screen stays as it is.
    pub fn input(&mut self, event: &Event) -> bool {
        match *event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.press(key),
            Event::Mouse(mouse) if self.point(mouse) => {}
            Event::Resize(columns, rows) => self.resize(columns, rows),
            _ => return false,
        }
        self.has_had_input |= !event.is_resize();
        self.arrange();
        true
    }

    fn press(&mut self, key: KeyEvent) {
        self.message = None;
        self.news = None;
        if !self.type_into_prompt(key)
            && let Some(command) = command::bound_to(key)
        {
            self.run(command);
        }
    }

    fn run(&mut self, command: Command) {
        match command {
            Command::Row(direction) => self.step(direction, 1),
            Command::Page(direction) => self.step(direction, self.pane(self.focus()).height()),
            Command::End(direction) => self.step(direction, usize::MAX),
            Command::Sideways(direction) => self.scroll_sideways(self.focus(), direction),
            Command::Match(direction) => self.next_match(direction),
            Command::Search => self.ask(Question::Search),
            Command::GoTo => self.pick_place(),
            Command::Follow => self.follow(),
            Command::ComeBack => self.come_back(),

            Command::Focus(pane) => self.set_focus(pane),
            Command::NextPane(direction) => self.next_pane(direction),
            Command::Zoom => self.arrangement.is_zoomed ^= true,
            Command::Hide if self.is_panel_focused => self.close_panel(),
            Command::Hide => self.arrangement.hide_current(),
            Command::Pair => self.ask(Question::Pair),
            Command::ResetLayout => self.arrangement = Arrangement::default(),
            Command::DatapathMode => self.next_datapath_mode(),
            Command::Unfold => self.toggle_folding(),
            Command::CallSite => self.pick_call_site(),
            Command::Unoptimised => self.toggle_unoptimised(),
            Command::Pass(direction) => self.step_pass(direction),

            Command::Why => self.ask_why(),
            Command::Fate => self.ask_fate(),
            Command::Explain => self.toggle_panel(Topic::Explanation),
            Command::Memory => self.toggle_panel(Topic::Memory),
            Command::Area => self.toggle_panel(Topic::Area),
            Command::LoopTables => match self.topic {
                Some(Topic::Tables(Some(_))) => self.open_panel(Topic::Tables(None)),
                _ => self.toggle_panel(Topic::Tables(self.selected_loop())),
            },
            Command::Output => self.toggle_panel(Topic::Output),
            Command::BuildLog => self.toggle_panel(Topic::Log),
            Command::History => self.toggle_panel(Topic::History),
            Command::Baseline => self.toggle_baseline(),
            Command::Compare => self.toggle_comparison(),

            Command::Bench if self.setup.host.is_some() => self.run_host(),
            Command::Bench => self.toggle_bench(),
            Command::Call(direction) => self.step_call(direction),
            Command::Cycle(direction) => self.step_cycle(direction),
            Command::Iteration(direction) => self.seek(Seek::Iteration(direction)),
            Command::Stall => self.seek(Seek::Stall { is_first: self.clock.moment.is_none() }),
            Command::GoToCycle => self.ask(Question::Cycle),
            Command::Play => self.toggle_playing(),
            Command::TimeZoom(direction) => self.zoom_time(direction),
            Command::Contents => self.toggle_contents(),

            Command::Width(direction) => self.change_width(direction),
            Command::LoopWidth(direction) => self.change_loop_width(direction),
            Command::Sweep => self.sweep_widths(),
            Command::Vary => self.ask(Question::Vary),
            Command::Tune => self.tune(),
            Command::Top => self.pick_top(),
            Command::Device => self.pick_device(),
            Command::Clock => self.ask(Question::Clock),
            Command::Arguments => self.ask(Question::Argument),
            Command::Flags => self.ask(Question::Flags),
            Command::Revert => self.adopt(self.settings.options.clone()),
            Command::Preview => self.preview_remedies(),
            Command::Write => self.write_preview(),
            Command::Undo => self.undo_writing(),
            Command::Edit => self.edit(),

            Command::Lessons => self.pick_lesson(),
            Command::Lesson(direction) => self.next_lesson(direction),
            Command::LessonText => self.toggle_lesson_text(),
            Command::Theme => self.next_theme(),
            Command::ExportSvg => self.export_picture(),
            Command::ExportHtml => self.export_page(),
            Command::Help => self.toggle_panel(Topic::Keys),
            Command::Cancel => self.cancel(),
            Command::Suspend => self.effects.push(Effect::Suspend),
            Command::Quit => self.effects.push(Effect::Quit),
        }
    }

    /// Undoes one thing, the most recent kind first.
    fn cancel(&mut self) {
        if self.is_tuning() {
            self.stop_tuning();
            self.say("Stopped. The best so far is kept.");
        } else if let Some(topic) = &self.topic {
            let lit_up_its_subject =
                matches!(topic, Topic::Why { .. }) && self.pane(PaneId::Panel).cursor == 0;
            self.close_panel();
            if lit_up_its_subject {
                self.select_again();
            }
        } else if self.builds.can_be_cancelled() {
            self.cancel_build();
        } else if self.search.take().is_none()
            && !self.leave_time()
            && !self.leave_passes()
            && !std::mem::take(&mut self.arrangement.is_zoomed)
        {
            self.leave_comparison();
        }
    }

    /// What the hint line offers here, the most useful first.
    pub fn hints(&self) -> Vec<Command> {
        use Command::*;
        let forward = Direction::Forward;
        let here = match self.focus() {
            PaneId::Panel | PaneId::Twin => match self.topic {
                Some(Topic::Why { .. }) => {
                    vec![Cancel, Match(forward), Preview, Row(forward), Zoom]
                }
                Some(Topic::Sweep { .. }) => vec![Cancel, Match(forward), Baseline, Compare, Zoom],
                Some(Topic::Tuning) => vec![Cancel, Match(forward), Compare, Preview, Zoom],
                Some(Topic::Preview(_)) => vec![Write, Cancel],
                _ => vec![Cancel, Row(forward), Match(forward), Zoom],
            },
            PaneId::Ir if self.passes.are_shown() => vec![Pass(forward), Fate, Zoom, Cancel],
            _ if self.failure().is_some() => vec![Edit, BuildLog, Top],
            _ if self.clock.moment.is_some() => {
                vec![Cycle(forward), Play, Iteration(forward), Stall, Contents, Cancel]
            }
            PaneId::Timeline if self.host.shows_queue => vec![Follow, Call(forward), Output],
            PaneId::Source => vec![Why, Edit, Follow, Fate],
            PaneId::Ir => vec![Why, Explain, Pass(forward), Unoptimised, CallSite],
            PaneId::Datapath => vec![Why, Explain, DatapathMode, Unfold],
            PaneId::Verilog => vec![Why, Explain, Match(forward), Search],
            PaneId::Timeline => vec![Cycle(forward), TimeZoom(forward), LoopTables, Stall, Unfold],
        };
        let anywhere = [Focus(PaneId::Source), Width(forward), Sweep, Compare, Memory, GoTo, Quit];
        let others = Vec::from_iter(anywhere.into_iter().filter(|it| !here.contains(it)));
        [vec![Help], here, others].concat()
    }
}
