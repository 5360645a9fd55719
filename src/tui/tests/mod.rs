//! The explorer as a user drives it: keys in, a screen out, with the real compiler behind it.

mod bench;
mod commands;
mod comparison;
mod dataflow;
mod host;
mod legible;
mod links;
mod passes;
mod projects;
mod random;
mod saves;
mod screens;
mod sized;
mod tour;
mod trials;
mod truth;
mod tuning;
mod writing;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;

use tempfile::TempDir;

use super::Headless;
use super::layout::PaneId;
use super::tour::SAMPLES;
use crate::cli::explore::Arguments;
use crate::views::document::text_of;

/// An explorer on a copy of a sample.
struct Desk {
    headless: Headless,
    folder: TempDir,
}

fn sample(name: &str) -> &'static str {
    SAMPLES.get_file(name).unwrap().contents_utf8().unwrap()
}

fn sample_names() -> impl Iterator<Item = &'static str> {
    SAMPLES.files().filter_map(|file| file.path().to_str()).filter(|name| !name.ends_with(".toml"))
}

/// Goes on past a failure, so that one run shows them all.
fn check_each<T>(cases: impl IntoIterator<Item = T>, check: impl Fn(T)) {
    let fails = |case| catch_unwind(AssertUnwindSafe(|| check(case))).is_err();
    assert_eq!(cases.into_iter().map(fails).filter(|&failed| failed).count(), 0, "cases failed");
}

impl Desk {
    fn open(name: &str) -> Self {
        Self::with(&[(name, sample(name)), ("gatelens.toml", sample("gatelens.toml"))], (200, 50))
    }

    /// The first file is the source. With none, it is the tour.
    fn with(files: &[(&str, &str)], size: (u16, u16)) -> Self {
        Self::with_clang(files, size, None)
    }

    fn with_clang(files: &[(&str, &str)], size: (u16, u16), clang: Option<&str>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        files
            .iter()
            .for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let sources = files.iter().take(1).map(|(name, _)| folder.path().join(name)).collect();
        let mut arguments = Arguments {
            files: sources,
            tour_folder: Some(folder.path().join("tour")),
            ..Arguments::default()
        };
        arguments.build.clang = clang.map(Into::into);
        Self { headless: Headless::new(arguments.into(), size).unwrap(), folder }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.headless.press(keys);
        self
    }

    fn source(&self) -> PathBuf {
        self.headless.explorer.options.files[0].clone()
    }

    fn edit(&mut self, old: &str, new: &str) -> &mut Self {
        let text = std::fs::read_to_string(self.source()).unwrap();
        assert_eq!(text.matches(old).count(), 1, "`{old}` should stand once in the source");
        std::fs::write(self.source(), text.replace(old, new)).unwrap();
        self.saved()
    }

    fn write(&mut self, name: &str, text: &str) -> &mut Self {
        std::fs::write(self.folder.path().join(name), text).unwrap();
        self.saved()
    }

    fn saved(&mut self) -> &mut Self {
        self.headless.explorer.files_changed();
        self.headless.settle();
        self
    }

    fn text(&mut self) -> String {
        self.headless.text()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.text();
        assert!(screen.contains(text), "`{text}` is not on the screen:\n{screen}");
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        let screen = self.text();
        assert!(!screen.contains(text), "`{text}` is on the screen:\n{screen}");
        self
    }

    /// The line under a pane's cursor has this text.
    #[track_caller]
    fn is_at(&mut self, pane: PaneId, text: &str) -> &mut Self {
        let line = self
            .headless
            .explorer
            .pane(pane)
            .line()
            .map(|line| text_of(&line.margin) + &text_of(&line.spans));
        assert!(
            line.as_ref().is_some_and(|line| line.contains(text)),
            "{pane:?} is at {line:?}, not `{text}`:\n{}",
            self.text()
        );
        self
    }
}
