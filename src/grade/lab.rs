//! What is worked out once for the whole class.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::frontend::Clang;
use crate::native::workshop;
use crate::project::settled;
use crate::user_bench::{self, Interface};

const DEEPEST_FOLDER: usize = 6;
/// Any other file is listed only if the lab's own design includes it.
const INCLUDED_ENDINGS: [&str; 9] = ["h", "hh", "hpp", "hxx", "inc", "def", "dat", "txt", "csv"];

/// All its paths are absolute.
#[derive(Clone, Deserialize, Serialize)]
pub struct Lab {
    /// Where `gatelens.toml` is.
    pub(super) folder: PathBuf,
    /// The files that are handed in, from the folder.
    pub(super) submit: Vec<PathBuf>,
    /// The files that a submission is compiled among, with the lab's own copies of those.
    pub(super) files: BTreeSet<PathBuf>,
    pub(super) top: String,
    pub(super) interface: Interface,
    /// Where clang has `stddef.h` and its kin.
    pub(super) clang_folder: PathBuf,
}

impl Lab {
    /// `design` is the lab's own. The folders of `submissions` may lie inside `folder`.
    pub fn new(
        design: &Design,
        folder: &Path,
        submit: &[PathBuf],
        submissions: &[PathBuf],
    ) -> Result<Self, Diagnostic> {
        if !user_bench::exists(design) {
            return Err(Diagnostic::error(None, "the lab has no test bench to mark with")
                .help("name its files in gatelens.toml, as in bench-file = [\"test.c\"]"));
        }
        let folder = folder.canonicalize().unwrap_or(folder.to_owned());
        let sources = design.translation.sources.user_files();
        let mut files: BTreeSet<_> = sources.map(|(_, source)| settled(&source.path)).collect();

        let submissions: Vec<_> = submissions.iter().flat_map(|it| it.canonicalize()).collect();
        let include_dirs = design.options.include_dirs.iter().flat_map(|it| it.canonicalize());
        for root in include_dirs.chain([folder.clone()]) {
            files.extend(headers_under(&root, submit, &submissions));
        }
        for name in submit {
            let path = settled(&folder.join(name));
            check_submitted(design, name, &path)?;
            files.insert(path);
        }
        Ok(Self {
            folder,
            submit: submit.to_vec(),
            files,
            top: design.options.top.clone().unwrap_or(design.translation.top_name.clone()),
            interface: Interface::of(design),
            clang_folder: clang_folder(design)?,
        })
    }
}

/// A file that would be passed over must not look as if it were marked.
fn check_submitted(design: &Design, name: &Path, path: &Path) -> Result<(), Diagnostic> {
    let mut sources = design.translation.sources.user_files();
    if sources.any(|(_, source)| settled(&source.path) == path) {
        return Ok(());
    }
    let is_of_bench = design.options.bench.files.iter().any(|file| settled(file) == path);
    if path.is_file() && may_be_included(path) && !is_of_bench {
        return Ok(());
    }
    let message =
        format!("`submit` names `{}`, which is no source or header of the design", name.display());
    Err(Diagnostic::error(None, message)
        .help("the bench, the scripts and the settings are always the lab's own"))
}

/// Leaves out a model solution and the work of other students: sources, and whatever has the name
/// of a file that is handed in.
fn headers_under(root: &Path, submit: &[PathBuf], submissions: &[PathBuf]) -> Vec<PathBuf> {
    let is_handed_in = |name: &OsStr| {
        submit.iter().filter_map(|it| it.file_name()).any(|it| it.eq_ignore_ascii_case(name))
    };
    let is_the_labs = |entry: &DirEntry| {
        let name = entry.file_name();
        let is_submission = submissions.iter().any(|it| it == entry.path());
        let is_plain = name.to_str().is_some_and(|name| !name.starts_with('.'));
        entry.depth() == 0 || (is_plain && !is_submission && !is_handed_in(name))
    };
    let walk = WalkDir::new(root).follow_links(true).max_depth(DEEPEST_FOLDER);
    let entries = walk.into_iter().filter_entry(is_the_labs).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path);
    files.filter(|path| may_be_included(path)).collect()
}

fn may_be_included(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    INCLUDED_ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it))
}

fn clang_folder(design: &Design) -> Result<PathBuf, Diagnostic> {
    let mut clang = Command::new(Clang::find(design.options.clang.as_deref())?.path);
    let output = workshop::run("clang", clang.arg("-print-resource-dir"), Clang::patience())?;
    Ok(output.text().trim_end().into())
}
