//! The guided tour: lessons in order, either the samples that are built into the binary or a
//! teacher's own. The student edits copies of their files.
//!
//! `lesson` reads `lessons.toml`, `copies` keeps the student's folder, and `rehearsal` does each
//! lesson to check its claims.

mod copies;
mod lesson;
mod rehearsal;

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use crate::frontend::read_text;
use crate::views::document::{Document, Line, Role};
use crate::views::text::marked_up;
use copies::{Originals, Record};
use lesson::Lesson;
pub use rehearsal::{Rehearsal, Rehearsed};

pub(super) static SAMPLES: Dir = include_dir!("$CARGO_MANIFEST_DIR/samples");

const FILE_NAME: &str = "lessons.toml";

pub struct Tour {
    /// Where the copies are.
    pub(super) folder: PathBuf,
    pub(super) lessons: Vec<Lesson>,
    originals: Originals,
    /// Whether it opens where it was left. A script that exports a lesson needs the same start
    /// every time.
    pub resumes: bool,
}

impl Tour {
    /// The copies go in `folder`, or else in `gatelens-tour` in the home folder.
    pub fn new(folder: Option<PathBuf>) -> Self {
        let text = SAMPLES.get_file(FILE_NAME).and_then(|file| file.contents_utf8());
        Self {
            folder: folder
                .unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join("gatelens-tour")),
            lessons: lesson::parse(text.unwrap_or_default()).expect("a test reads these lessons"),
            originals: Originals::BuiltIn,
            resumes: false,
        }
    }

    /// The file of lessons that a command line names, by itself or by its folder.
    pub(super) fn named_by(files: &[PathBuf]) -> Option<PathBuf> {
        let [path] = files else { return None };
        if path.is_dir() {
            let is_lessons =
                |entry: &std::fs::DirEntry| entry.file_name().eq_ignore_ascii_case(FILE_NAME);
            return path.read_dir().ok()?.flatten().find(is_lessons).map(|entry| entry.path());
        }
        let is_toml = path.extension()?.eq_ignore_ascii_case("toml");
        (is_toml && !path.ends_with("gatelens.toml")).then(|| path.clone())
    }

    /// A teacher's lessons in place of these. Their copies go in a folder inside this one's.
    pub(super) fn with_lessons(&self, path: &Path) -> Result<Self, String> {
        let unreadable = |error| format!("cannot read {}: {error}", path.display());
        let text = read_text(path).map_err(unreadable)?;
        let lessons = lesson::parse(&text).map_err(|why| format!("{}: {why}", path.display()))?;
        let real = crate::project::settled(path);
        let course = real.parent().unwrap_or(&real);
        Ok(Self {
            folder: self.folder.join(copies::folder_name(course)),
            lessons,
            originals: Originals::Folder { path: course.to_owned(), without: self.folder.clone() },
            resumes: self.resumes,
        })
    }

    /// The lesson to start with. It is known by its title, as the order may change.
    pub(super) fn first(&self) -> usize {
        let left_at = Record::read(&self.folder).lesson.filter(|_| self.resumes);
        self.lessons.iter().position(|it| Some(&it.title) == left_at.as_ref()).unwrap_or(0)
    }

    /// The path of a lesson's copy. A copy that the student has changed is left as it is.
    pub(super) fn open(&self, index: usize) -> Result<PathBuf, String> {
        let lesson = &self.lessons[index];
        let mut record = Record::read(&self.folder);
        if self.resumes {
            record.lesson = Some(lesson.title.clone());
        }
        copies::refresh(&self.folder, &self.originals.read()?, &mut record).map_err(|error| {
            format!(
                "cannot copy the lesson to {}: {error}. Name another folder with --tour-folder",
                self.folder.display()
            )
        })?;
        let path = self.folder.join(&lesson.file);
        if !path.exists() {
            let name = lesson.file.display();
            return Err(format!(
                "lesson {} names `{name}`, and there is no such source",
                index + 1
            ));
        }
        Ok(path)
    }

    /// A chapter goes on until a lesson names another.
    pub(super) fn chapter(&self, index: usize) -> Option<&str> {
        self.lessons[..=index].iter().rev().find_map(|lesson| lesson.chapter.as_deref())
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
            let keys: Vec<_> = keys.split_whitespace().map(|key| format!("[{key}]")).collect();
            format!("Press {}.", keys.join(" "))
        });
        let task = edit.chain(press).collect::<Vec<_>>().join(" ");
        let parts = [("Look ", &lesson.look), ("Try  ", &task), ("Then ", &lesson.then)];
        let line = |(name, text): (&str, &String)| {
            marked_up(&text.trim().replace('\n', " ")).with_margin(name, Role::Heading)
        };
        let lines: Vec<Line> = parts.into_iter().filter(|it| !it.1.is_empty()).map(line).collect();
        Document::new(
            format!("Lesson {} of {} · {}", index + 1, self.lessons.len(), lesson.title),
            lines,
        )
    }
}
