//! Turns the text that a host passes into files.
//!
//! The platform builds private copies, since a host may overwrite its files while it runs. The
//! explorer wants the user's own, to watch them. A host does not say where it has read its text, so
//! we look near it for files that the text contains.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::program::Unit;
use crate::frontend::{Language, Sources, language_of, read_text};
use crate::options::launch::{BuildOptions, KernelSource};

const EXTENSIONS: [&str; 9] = ["cl", "ocl", "clc", "clh", "opencl", "kernel", "h", "inc", "txt"];
/// The search goes no further, even from a home folder.
const MOST_ENTRIES: usize = 2000;
const MOST_LEVELS: usize = 3;

pub struct Files {
    pub copied: Arc<KernelSource>,
    /// The same program, with the user's files wherever they were found.
    pub watched: Arc<KernelSource>,
    /// What messages call each copy.
    names: Vec<(PathBuf, PathBuf)>,
}

/// A file whose text is part of a unit's.
struct Found {
    path: PathBuf,
    range: Range<usize>,
}

impl Files {
    /// `folder` is new, and `number` counts the host's builds. `nearby` are places where the
    /// host's files may be.
    pub fn write(
        folder: &Path,
        number: u32,
        units: &[(&Unit, BuildOptions)],
        nearby: &[PathBuf],
    ) -> io::Result<Self> {
        let mut build = common_options(units);
        let mut mirrored_dirs = Vec::new();
        let mut copied = Vec::new();
        let mut watched = Vec::new();
        let mut names = Vec::new();
        for (index, (unit, options)) in units.iter().enumerate() {
            let folder = folder.join(index.to_string());
            for (name, text) in &unit.headers {
                write(&folder.join(name), text)?;
            }
            if !unit.headers.is_empty() {
                build.include_dirs.insert(0, folder.clone());
                mirrored_dirs.push(folder.clone());
            }
            // With the same tree of folders, each `#include` finds the copy of what it found before.
            let mirror = folder.join("included");
            for (path, text) in &unit.included {
                names.push((write(&mirrored(&mirror, path), text)?, path.clone()));
            }
            for searched in options.include_dirs.iter().filter(|_| !unit.included.is_empty()) {
                let searched = mirrored(&mirror, searched);
                fs::create_dir_all(&searched)?;
                mirrored_dirs.push(searched);
            }
            let name = format!("program{number}.cl");
            let copy = write(&folder.join(&name), &unit.text)?;

            let found = find(&unit.text, &[std::slice::from_ref(&unit.folder), nearby].concat());
            // A file at the start of the text has the same line numbers.
            let first = found.first().filter(|first| first.range.start == 0 && found.len() == 1);
            names.push((copy.clone(), first.map_or(name.into(), |first| first.path.clone())));
            let original = match first {
                _ if found.is_empty() => copy.clone(),
                Some(Found { path, range })
                    if range.end == unit.text.trim_end().len()
                        && language_of(path) == Some(Language::OpenCl) =>
                {
                    path.clone()
                }
                _ => write(
                    &folder.join(format!("around{number}.cl")),
                    &with_inclusions(&unit.text, &found),
                )?,
            };

            // One command line serves all units, so each has its own macros written before it.
            if units.len() == 1 || options.defines.is_empty() {
                copied.push(copy);
                watched.push(original);
            } else {
                copied
                    .push(write(&folder.join("macros_of_copy.cl"), &after_macros(options, &copy))?);
                watched.push(write(&folder.join("macros.cl"), &after_macros(options, &original))?);
            }
        }
        let watched = Arc::new(KernelSource { files: watched, build: build.clone() });
        build.include_dirs.splice(..0, mirrored_dirs);
        Ok(Self { copied: Arc::new(KernelSource { files: copied, build }), watched, names })
    }

    /// With the names that the user knows in place of those of the copies.
    pub fn as_shown(&self, sources: &Sources) -> Sources {
        let mut shown = Sources::default();
        for (_, source) in sources.iter() {
            let name = self.names.iter().find(|(copy, _)| *copy == source.path);
            shown.add(
                name.map_or(&source.path, |(_, name)| name).clone(),
                &source.text,
                source.is_user,
            );
        }
        shown
    }
}

/// Each unit's headers are found, and a liberty is taken only if all allow it.
fn common_options(units: &[(&Unit, BuildOptions)]) -> BuildOptions {
    if let [(_, only)] = units {
        return only.clone();
    }
    let all = || units.iter().map(|(_, options)| options);
    let mut clang_flags = Vec::from_iter(all().take(1).flat_map(|first| first.clang_flags.clone()));
    clang_flags.retain(|flag| all().all(|options| options.clang_flags.contains(flag)));
    BuildOptions {
        include_dirs: all().flat_map(|options| options.include_dirs.clone()).collect(),
        fast_math: all().all(|options| options.fast_math),
        clang_flags,
        ..BuildOptions::default()
    }
}

/// The place of `path` in a tree whose root is `root`, which no `..` leaves.
fn mirrored(root: &Path, path: &Path) -> PathBuf {
    let mut inside = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => inside.push(name),
            Component::ParentDir => _ = inside.pop(),
            _ => {}
        }
    }
    root.join(inside)
}

fn write(path: &Path, text: &str) -> io::Result<PathBuf> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::write(path, text)?;
    Ok(path.to_owned())
}

fn inclusion(path: &Path) -> String {
    format!("#include \"{}\"\n", path.display())
}

fn after_macros(options: &BuildOptions, path: &Path) -> String {
    let definition = |define: &String| {
        let (name, value) = define.split_once('=').unwrap_or((define, "1"));
        format!("#undef {}\n#define {name} {value}\n", name.split('(').next().unwrap_or(name))
    };
    String::from_iter(options.defines.iter().map(definition)) + &inclusion(path)
}

fn with_inclusions(text: &str, found: &[Found]) -> String {
    let mut text = text.to_owned();
    for Found { path, range } in found.iter().rev() {
        text.replace_range(range.clone(), &inclusion(path));
    }
    text
}

/// In the order of the text. Each is whole lines of it, and of two that overlap the longer counts.
fn find(text: &str, places: &[PathBuf]) -> Vec<Found> {
    let mut candidates = Vec::new();
    // A file with DOS line ends is longer than its text.
    for path in files_near(places, 2 * text.len() as u64) {
        let Ok(own) = read_text(&path) else { continue };
        let own = own.trim_end();
        let is_code = own.contains([';', '{']);
        let Some(start) = text.find(own).filter(|_| is_code) else { continue };
        let range = start..start + own.len();
        let starts_line = start == 0 || text[..start].ends_with('\n');
        let ends_line = text[range.end..].lines().next().is_none_or(|rest| rest.trim().is_empty());
        let can_be_included = path.to_str().is_some_and(|name| !name.contains(['"', '\n', '\r']));
        if starts_line && ends_line && can_be_included {
            candidates.push(Found { path, range });
        }
    }
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.range.len()));
    let mut found: Vec<Found> = Vec::new();
    for Found { path, range } in candidates {
        if found.iter().all(|it| it.range.end <= range.start || range.end <= it.range.start) {
            found.push(Found { path, range });
        }
    }
    found.sort_by_key(|found| found.range.start);
    found
}

/// The nearest first.
fn files_near(folders: &[PathBuf], most_bytes: u64) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = VecDeque::from_iter(folders.iter().map(|folder| (folder.clone(), 1)));
    let mut visited = Vec::new();
    let mut entries_left = MOST_ENTRIES;
    while let Some((folder, level)) = pending.pop_front().filter(|_| entries_left > 0) {
        if visited.contains(&folder) {
            continue;
        }
        let entries = folder.read_dir().into_iter().flatten().flatten().take(entries_left);
        let mut entries =
            Vec::from_iter(entries.map(|entry| (entry.path(), entry.file_type().ok())));
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        entries_left -= entries.len();
        for (path, kind) in entries {
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            let has_extension =
                path.extension().is_some_and(|it| EXTENSIONS.iter().any(|own| it == *own));
            if kind.is_some_and(|kind| kind.is_dir()) {
                pending.extend((level < MOST_LEVELS && !is_hidden).then_some((path, level + 1)));
            } else if has_extension && path.metadata().is_ok_and(|it| it.len() <= most_bytes) {
                files.push(path);
            }
        }
        visited.push(folder);
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirrored_path_stays_in_its_tree() {
        assert_eq!(mirrored(Path::new("/m"), Path::new("/a/../../b/./c.h")), Path::new("/m/b/c.h"));
    }

    #[test]
    fn the_files_in_a_text_become_inclusions() {
        let folder = tempfile::tempdir().unwrap();
        let kernel = write(&folder.path().join("src/k.cl"), "int a;\r\nint b;\r\n").unwrap();
        write(&folder.path().join("part.cl"), "int a;\n").unwrap();
        write(&folder.path().join("piece.cl"), "nt c;\n").unwrap();
        let text = "#define N 4\nint a;\nint b;\nint c;\n";
        let found = find(text, &[folder.path().to_owned()]);
        let expected = format!("#define N 4\n{}\nint c;\n", inclusion(&kernel));
        assert_eq!(with_inclusions(text, &found), expected);
    }
}
