//! The explorer with no terminal and no threads: each job is done before the next key. Exports and
//! tests use it.

use std::sync::atomic::AtomicBool;

use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use super::Setup;
use super::colour::Depth;
use super::command::parse_keys;
use super::draw::Painter;
use super::explorer::{Effect, Explorer};
use super::export::{html, svg};
use crate::frontend::Session;

pub struct Headless {
    pub(super) explorer: Explorer,
    painter: Painter,
    session: Session,
    /// The last of the effects that need a terminal.
    pub(super) declined: Option<Effect>,
}

impl Headless {
    pub fn new(setup: Setup, (columns, rows): (u16, u16)) -> Result<Self, String> {
        let explorer = Explorer::new(setup, Depth::Full)?;
        let mut headless =
            Self { explorer, painter: Painter::new(), session: Session::new(), declined: None };
        headless.input(&Event::Resize(columns, rows));
        Ok(headless)
    }

    /// Characters, and names in angle brackets, as in `/sum<Enter>w`.
    pub fn press(&mut self, keys: &str) {
        parse_keys(keys).into_iter().for_each(|key| self.input(&Event::Key(key)));
    }

    pub(super) fn input(&mut self, event: &Event) {
        self.explorer.input(event);
        self.settle();
    }

    pub(super) fn settle(&mut self) {
        while let Some(effects) =
            Some(self.explorer.take_effects()).filter(|effects| !effects.is_empty())
        {
            for effect in effects {
                match effect {
                    Effect::Start(job) => {
                        let (sender, reports) = std::sync::mpsc::channel();
                        job.run(&mut self.session, &AtomicBool::new(false), &|report| {
                            drop(sender.send(report))
                        });
                        reports.try_iter().for_each(|report| self.explorer.receive(report));
                    }
                    Effect::Cancel(_) | Effect::Watch(_) => {}
                    other => self.declined = Some(other),
                }
            }
        }
    }

    /// Why the last build gave no design.
    pub fn error(&self) -> Option<String> {
        self.explorer.error().map(|line| line.to_string())
    }

    pub(super) fn screen(&mut self) -> Buffer {
        let Rect { width, height, .. } = self.explorer.frame.screen;
        let mut screen = Buffer::empty(Rect::new(0, 0, width, height));
        self.painter.paint(&mut self.explorer, &mut screen);
        screen
    }

    /// The screen's letters, a row a line.
    pub(super) fn text(&mut self) -> String {
        let screen = self.screen();
        let row = |y| {
            let mut row = String::new();
            while row.width() < screen.area.width.into() {
                row += screen[(row.width() as u16, y)].symbol();
            }
            row.trim_end().to_owned() + "\n"
        };
        (0..screen.area.height).map(row).collect()
    }

    pub fn svg(&mut self) -> String {
        svg::picture(&self.screen())
    }

    pub fn html(&mut self) -> String {
        html::page(&self.explorer)
    }
}
