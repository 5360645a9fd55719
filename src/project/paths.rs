//! The files that a project names, which it may have named on Windows.

use std::path::{Component, Path, PathBuf};

use super::Mistake;
use crate::frontend::read_text;

/// What `name` means in `folder`. Where nothing has just that name, backslashes count as slashes
/// and the case of letters does not count.
pub fn resolve(folder: &Path, name: &str) -> PathBuf {
    let exact = folder.join(name);
    if exact.exists() {
        return settled(&exact);
    }
    let mut path = folder.to_owned();
    for part in Path::new(&name.replace('\\', "/")) {
        let mut entries = entries_of(&path).into_iter();
        let twin = entries
            .find(|entry| entry.file_name().is_some_and(|other| other.eq_ignore_ascii_case(part)));
        path.push(part);
        if let Some(twin) = twin.filter(|_| !path.exists()) {
            path = twin;
        }
    }
    settled(&path)
}

/// Absolute and without `..`, so that one file has one path. A file that is a link keeps its name.
pub fn settled(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    match (folder, path.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => path.canonicalize().unwrap_or(path),
    }
}

/// Whether it leads from a folder to something in that folder.
pub fn stays_inside(name: &Path) -> bool {
    let goes_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    name.file_name().is_some() && name.components().all(goes_down)
}

/// In the order of their names, and none if it is no folder.
pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn read(path: &Path) -> Result<String, Mistake> {
    read_text(path).map_err(|why| Mistake::new(format!("cannot read `{}`: {why}", path.display())))
}
