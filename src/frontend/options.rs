//! The options that the front end is given.

use std::path::PathBuf;

use super::loops::SourceLoop;
use crate::directive::{LoopWidth, ProjectRequests, TriedPragma};
use crate::options::Flow;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub files: Vec<PathBuf>,
    pub top: Option<String>,
    pub project: ProjectRequests,
    /// They are only shown.
    pub bench_files: Vec<PathBuf>,
    pub flow: Option<Flow>,
    pub width: u32,
    /// These override `width`, and of several for one loop the last counts.
    pub loop_widths: Vec<LoopWidth>,
    /// `--global-size` or `--local-size` is 1.
    pub has_groups_of_one: bool,
    /// `NAME` or `NAME=VALUE`, as for `-D`.
    pub defines: Vec<String>,
    /// Of those, the macros that a sweep varies. The source's own `#define`s of them do not count.
    pub overridden_macros: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    pub warnings_are_errors: bool,
    pub cl_std: Option<String>,
    pub clang: Option<PathBuf>,
    /// A file for `-ivfsoverlay` that lists all which clang may read.
    pub fence: Option<PathBuf>,
    pub fast_math: bool,
    /// Whether some of the top's pointers may lead to the same memory.
    pub has_overlaps: bool,
    /// Each inexact function of the maths library ends in a multiplication.
    pub blurs_mathematics: bool,
    /// Each assignment to a sized number gets a probe, for the simulator to count.
    pub counts_assignments: bool,
    /// They follow all the pragmas that the source has.
    pub tried_pragmas: Vec<TriedPragma>,
}

impl Options {
    /// What `--loop-width` gives a loop.
    pub fn own_width(&self, source: &SourceLoop) -> Option<u32> {
        let is_named = |name: &str| {
            source.label.as_deref() == Some(name)
                || source.location.is_some_and(|at| name.parse() == Ok(at.line))
        };
        self.loop_widths.iter().rfind(|own| is_named(&own.name)).map(|own| own.width)
    }

    /// Whether clang reads the same program with both. The pragmas that are tried come in only
    /// after that.
    pub fn reads_as(&self, other: &Self) -> bool {
        *self == Self { tried_pragmas: self.tried_pragmas.clone(), ..other.clone() }
    }
}
