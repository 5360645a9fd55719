//! Commands that reach beyond the design on screen: widths, the editor, themes, lessons and
//! hand-outs.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::sync::Arc;

use ratatui::buffer::Buffer;

use super::builds::Builds;
use super::{Effect, Explorer};
use crate::options::Options;
use crate::tui::Tour;
use crate::tui::command::Direction;
use crate::tui::draw::Painter;
use crate::tui::export::{html, svg};
use crate::tui::job::Lane;
use crate::tui::layout::PaneId;
use crate::tui::theme::Theme;

const WIDEST: u32 = 16;

fn next_width(width: u32, direction: Direction) -> Result<u32, &'static str> {
    match direction {
        Direction::Forward if width >= WIDEST => Err("16 is the greatest width."),
        Direction::Back if width <= 1 => Err("The width is already 1."),
        Direction::Forward => Ok(width * 2),
        Direction::Back => Ok(width / 2),
    }
}

impl Explorer {
    pub(super) fn change_width(&mut self, direction: Direction) {
        match next_width(self.options.width, direction) {
            Ok(width) => {
                self.adopt(Options { width, loop_widths: Vec::new(), ..self.options.clone() })
            }
            Err(why) => self.complain(why),
        }
    }

    pub(super) fn change_loop_width(&mut self, direction: Direction) {
        let name = self.design().zip(self.selected_loop()).and_then(|(design, id)| {
            let source = &design.program.loops[id];
            source.label.clone().or(source.location.map(|location| location.line.to_string()))
        });
        let Some(name) = name else {
            return self.complain("Put the cursor in a loop first, or press + or - for all loops.");
        };
        let mut options = self.options.clone();
        let own = options.loop_widths.extract_if(.., |(other, _)| *other == name).last();
        match next_width(own.map_or(options.width, |(_, width)| width), direction) {
            Ok(width) => {
                options.loop_widths.extend((width != options.width).then_some((name, width)));
                self.adopt(options);
            }
            Err(why) => self.complain(why),
        }
    }

    pub(super) fn edit(&mut self) {
        let error = self
            .failure()
            .and_then(|failure| failure.diagnostics.iter().find_map(|found| found.location));
        let cursor =
            self.pane(PaneId::Source).links().first().and_then(|link| link.origin.location);
        let place = error
            .or(cursor)
            .zip(self.builds.sources())
            .filter(|(at, sources)| sources[at.file].is_user || sources[at.file].is_companion);
        let (path, line) = place
            .map_or((&self.options.files[0], 1), |(at, sources)| (&sources[at.file].path, at.line));
        self.effects.push(Effect::Edit(path.clone(), line));
    }

    pub(super) fn next_theme(&mut self) {
        let mut names = Theme::names();
        names.extend(self.settings.theme.clone().filter(|own| !names.contains(own)));
        let here = names.iter().position(|name| *name == self.theme.name).unwrap_or(0);
        let next = &names[Direction::Forward.around(here, names.len())];
        match Theme::load(next, self.depth) {
            Ok(theme) => {
                self.theme = theme;
                self.say(format!("Theme: {next}"));
            }
            Err(why) => {
                // So that the next press goes past the broken one.
                self.theme.name.clone_from(next);
                self.complain(why);
            }
        }
    }

    pub(super) fn next_lesson(&mut self, direction: Direction) {
        match self.lesson {
            Some(lesson) => {
                self.open_lesson(direction.around(lesson, self.setup.tour.lessons.len()))
            }
            None => self.pick_lesson(),
        }
    }

    pub fn tour(&self) -> &Tour {
        &self.setup.tour
    }

    pub fn open_lesson(&mut self, lesson: usize) {
        match self.setup.tour.open(lesson) {
            Ok(path) => self.setup.files = vec![path],
            Err(why) => return self.complain(why),
        }
        self.close_panel();
        self.forget_time();
        self.forget_passes();
        self.leave_comparison();
        self.effects.extend([Lane::Pins, Lane::Bars, Lane::Extras].map(Effect::Cancel));
        (self.lesson, self.lesson_text) = (Some(lesson), Some(self.setup.tour.document(lesson)));
        self.builds = Builds::after(self.builds.number);
        (self.search, self.selection, self.trail, self.folding, self.datapath_mode, self.clock) =
            Default::default();
        self.arrangement.is_zoomed = false;
        self.has_had_input = false;
        self.panes.iter_mut().for_each(|pane| pane.show(Arc::default()));
        self.set_focus(PaneId::Source);
        self.arrange();
        match self.reread_settings() {
            Ok(()) => self.adopt(self.settings.options.clone()),
            Err(why) => self.refuse(why),
        }
    }

    pub fn hide_lesson_text(&mut self) {
        self.lesson_text = None;
        self.arrange();
    }

    pub(super) fn toggle_lesson_text(&mut self) {
        let hidden = self.lesson.filter(|_| self.lesson_text.is_none());
        self.lesson_text = hidden.map(|lesson| self.setup.tour.document(lesson));
    }

    pub(super) fn export_picture(&mut self) {
        let full_colour = self.theme.in_full_colour();
        let on_screen = std::mem::replace(&mut self.theme, full_colour);
        let mut screen = Buffer::empty(self.frame.screen);
        Painter::new().paint(self, &mut screen);
        self.theme = on_screen;
        self.save_beside_source("svg", &svg::picture(&screen));
    }

    pub(super) fn export_page(&mut self) {
        self.save_beside_source("html", &html::page(self));
    }

    /// Under the first name that no file has.
    fn save_beside_source(&mut self, extension: &str, text: &str) {
        let source = self.options.files[0].clone();
        for number in 1.. {
            let path = source.with_extension(if number == 1 {
                extension.into()
            } else {
                format!("{number}.{extension}")
            });
            match File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes())) {
                Ok(()) => return self.say(format!("Saved {}", path.display())),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => {
                    return self.complain(format!("cannot write {}: {error}", path.display()));
                }
            }
        }
    }
}
