//! The guided tour: the samples, built into the binary, as lessons in order. The student edits
//! copies of them.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use serde::Deserialize;

use crate::platform::{DeviceType, HostProgram, Start};
use crate::views::document::{Document, Line, Role};
use crate::views::text::marked_up;

pub(super) static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples");

pub struct Tour {
    pub(super) folder: PathBuf,
    pub(super) lessons: Vec<Lesson>,
}

/// In its sentences, what stands between backticks is code, and what stands in square brackets is a
/// key.
#[derive(Deserialize)]
pub(super) struct Lesson {
    pub file: String,
    /// An OpenCL host program in `samples/hosts`, which `r` compiles and runs.
    pub host: Option<String>,
    pub title: String,
    /// Text on the line where the cursor starts.
    pub start: String,
    pub look: String,
    /// What to do: replace one text by another, press keys, or both.
    pub edit: Option<[String; 2]>,
    pub press: Option<String>,
    pub then: String,
}

#[derive(Deserialize)]
struct Lessons {
    lesson: Vec<Lesson>,
}

impl Tour {
    /// The copies go in `folder`, or else in `gatelens-tour` in the home folder.
    pub fn new(folder: Option<PathBuf>) -> Self {
        let Lessons { lesson } =
            toml::from_str(sample("lessons.toml")).expect("a test reads the built-in lessons");
        Self {
            folder: folder
                .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join("gatelens-tour")),
            lessons: lesson,
        }
    }

    /// The path of a lesson's copy. A copy that is already there is left as it is.
    pub(super) fn open(&self, lesson: usize) -> Result<PathBuf, String> {
        let name = self.lessons[lesson].file.as_str();
        let host = self.lessons[lesson].host.as_ref().map(|name| format!("hosts/{name}"));
        let copy = |name: &str| match File::create_new(
            self.folder.join(name.trim_start_matches("hosts/")),
        ) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            file => file?.write_all(sample(name).as_bytes()),
        };
        fs::create_dir_all(&self.folder)
            .and_then(|()| {
                [name, "gatelens.toml"].into_iter().chain(host.as_deref()).try_for_each(copy)
            })
            .map_err(|error| {
                format!(
                    "cannot copy the lesson to {}: {error}. Name another folder with --tour-folder",
                    self.folder.display()
                )
            })?;
        Ok(self.folder.join(name))
    }

    pub(super) fn host(&self, lesson: usize) -> Option<HostProgram> {
        let source =
            std::path::absolute(self.folder.join(self.lessons[lesson].host.as_ref()?)).ok()?;
        Some(HostProgram { start: Start::Source(source), device_type: DeviceType::default() })
    }

    pub(super) fn document(&self, index: usize) -> Document {
        let lesson = &self.lessons[index];
        let path = self.folder.join(&lesson.file);
        let from_home = std::env::home_dir()
            .and_then(|home| Some(PathBuf::from("~").join(path.strip_prefix(home).ok()?)));
        let edit = lesson.edit.iter().map(|[old, new]| {
            let shown = from_home.as_ref().unwrap_or(&path).display();
            format!("Press [e], or open {shown}; change `{old}` to `{new}` and save.")
        });
        let press = lesson.press.iter().map(|keys| {
            format!(
                "Press {}.",
                keys.split(' ').map(|key| format!("[{key}]")).collect::<Vec<_>>().join(" ")
            )
        });
        let part = |name, text: &str| marked_up(text).with_margin(name, Role::Heading);
        let task = edit.chain(press).collect::<Vec<_>>().join(" ");
        let lines: Vec<Line> =
            vec![part("Look ", &lesson.look), part("Try  ", &task), part("Then ", &lesson.then)];
        Document::new(
            format!("Lesson {} of {} · {}", index + 1, self.lessons.len(), lesson.title),
            lines,
        )
    }
}

fn sample(name: &str) -> &'static str {
    SAMPLES.get_file(name).and_then(|file| file.contents_utf8()).expect("a test opens every lesson")
}
