//! Finds the files that a student has handed in, as students hand them in: in another letter case,
//! or in the folder that an archive made.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Mark, Verdict};
use crate::frontend::{SOURCE_BYTES_LIMIT, language_of};

const DEEPEST_FOLDER: usize = 5;
/// The search ends here, since a submission may hold a whole Vivado project.
const MOST_ENTRIES: usize = 50_000;

/// The contents of each file of `submit`, in its order.
pub fn read(submission: &Path, submit: &[PathBuf]) -> Result<Vec<Vec<u8>>, Box<Mark>> {
    let missing = |why: &str| Box::new(Mark::failed(Verdict::Missing, why));
    let real =
        submission.canonicalize().map_err(|why| missing(&format!("cannot be read: {why}")))?;
    if !real.is_dir() {
        return match submit {
            [name] if stands_for(submission, name) && !submission.is_symlink() => {
                Ok(vec![contents(&real, name)?])
            }
            _ => Err(missing("this is no folder; if it is an archive, unpack it")),
        };
    }
    let read_one = |name: &PathBuf| {
        let path = find(&real, name).map_err(|why| missing(&why))?;
        if !path.canonicalize().is_ok_and(|target| target.starts_with(&real)) {
            return Err(missing(&format!("`{}` is a link out of the submission", name.display())));
        }
        contents(&path, name)
    };
    submit.iter().map(read_one).collect()
}

/// Where one file is handed in, it may come by itself, as `alice_fir.c` for `fir.c`.
fn stands_for(file: &Path, name: &Path) -> bool {
    let ending = |path: &Path| path.extension().map(|ending| ending.to_ascii_lowercase());
    language_of(file).is_some() && ending(file) == ending(name)
}

/// The file at just that path, or else the one of its name that lies least deep.
fn find(folder: &Path, name: &Path) -> Result<PathBuf, String> {
    let exact = folder.join(name);
    if exact.symlink_metadata().is_ok() {
        return Ok(exact);
    }
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let file_name = name.file_name().unwrap_or_default();
    let walk = WalkDir::new(folder).max_depth(DEEPEST_FOLDER).sort_by_file_name();
    let entries = walk.into_iter().filter_entry(is_shown).flatten().take(MOST_ENTRIES);
    let mut found: Vec<_> = entries
        .filter(|entry| !entry.file_type().is_dir())
        .filter(|entry| entry.file_name().eq_ignore_ascii_case(file_name))
        .collect();
    found.sort_by_key(DirEntry::depth);
    let shown = |entry: &DirEntry| {
        entry.path().strip_prefix(folder).unwrap_or(entry.path()).display().to_string()
    };
    match &found[..] {
        [] => Err(format!("there is no `{}`", name.display())),
        [first, second, ..] if first.depth() == second.depth() => Err(format!(
            "both `{}` and `{}` could be `{}`",
            shown(first),
            shown(second),
            name.display()
        )),
        [first, ..] => Ok(first.path().to_owned()),
    }
}

fn contents(path: &Path, name: &Path) -> Result<Vec<u8>, Box<Mark>> {
    let refused = |why: String| {
        let message = format!("cannot read `{}`: {why}", name.display());
        Box::new(Mark::failed(Verdict::Refused, &message))
    };
    let metadata = path.metadata().map_err(|why| refused(why.to_string()))?;
    // Opening a named pipe would wait for a writer.
    if !metadata.is_file() {
        return Err(refused("it is not a regular file".into()));
    }
    if metadata.len() > SOURCE_BYTES_LIMIT {
        return Err(refused(format!("it is over the limit of {} MiB", SOURCE_BYTES_LIMIT >> 20)));
    }
    std::fs::read(path).map_err(|why| refused(why.to_string()))
}
