//! Opens a Vitis HLS project: a Tcl script, a configuration file, or a folder with one.
//!
//! ```text
//! folder ─┬─ script ─ commands ─┬─ Project ─ Options
//!         └─ config ────────────┘
//! ```
//!
//! Both kinds of file say the same things in different words, so both fill one [`Project`]. Nothing
//! here writes a file, or starts a program other than `tclsh`.

mod commands;
mod compiler_flags;
mod config;
mod contents;
mod directives;
mod folder;
#[cfg(test)]
mod fuzz;
mod mistake;
mod paths;
mod script;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::options::Options;
use contents::Project;
pub use folder::has_project;
pub use mistake::Mistake;
pub use paths::{settled, stays_inside};
pub use script::describe_tclsh;

/// No more are watched of a test bench's files, which may be a folder of thousands.
const MOST_WATCHED: usize = 500;

pub struct Opened {
    /// The defaults, under what a project says.
    pub options: Options,
    /// The file beside which `gatelens.toml` is looked for, and whose table in it counts.
    pub source: PathBuf,
}

/// Takes the files of a command line. One may be a project, and the rest are then further sources.
pub fn open_files(files: &[PathBuf]) -> Result<Opened, Mistake> {
    let is_project = |path: &PathBuf| path.is_dir() || Kind::of(path).is_some();
    let (projects, sources): (Vec<_>, Vec<_>) = files.iter().cloned().partition(is_project);
    let given = match &projects[..] {
        [] => {
            let source = sources.first().cloned().unwrap_or_default();
            return Ok(Opened {
                options: Options { files: sources, ..Options::default() },
                source,
            });
        }
        [given] => given,
        [first, second, ..] => {
            let message =
                format!("`{}` and `{}` are two projects", first.display(), second.display());
            return Err(Mistake::new(message).help("open one at a time"));
        }
    };
    let project = if given.is_dir() { folder::open(given)? } else { open_file(given)? };
    let mut options = project.options();
    options.files.extend(sources);
    let name = project.path().file_name().unwrap_or_default();
    let source = if given.is_dir() { given.join(name) } else { given.clone() };
    Ok(Opened { options, source })
}

/// The files beside the design's sources whose saving matters.
pub fn watched_files(options: &Options) -> Vec<PathBuf> {
    let mut of_bench = options.bench.files.clone();
    let mut next = 0;
    while next < of_bench.len().min(MOST_WATCHED) {
        of_bench.extend(paths::entries_of(&of_bench[next]));
        next += 1;
    }
    of_bench.truncate(MOST_WATCHED);
    of_bench.retain(|path| !path.is_dir());
    [options.project.scripts.clone(), options.project.inputs.clone(), of_bench].concat()
}

fn open_file(given: &Path) -> Result<Project, Mistake> {
    let path = paths::settled(given);
    if paths::read(given)?.contains('\0') {
        let message = format!("`{}` is a binary file, or text in UTF-16", given.display());
        return Err(Mistake::new(message).help("save it as UTF-8"));
    }
    match Kind::of(&path) {
        Some(Kind::Script) => commands::open(&path),
        _ => config::open(&path),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Script,
    Config,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "tcl" => Some(Self::Script),
            "cfg" | "ini" => Some(Self::Config),
            _ => None,
        }
    }
}
