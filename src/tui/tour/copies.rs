//! The student's folder: a copy of each of the lessons' files, and a record of what was copied. A
//! copy that is still as it was made follows its original, and any other is never written again.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::hash::BuildHasher;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use include_dir::Dir;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use super::{FILE_NAME, SAMPLES};
use crate::frontend::language_of;

const RECORD_NAME: &str = ".gatelens-tour.json";
/// Beside sources and headers, these are copied: settings, projects and data. Slides are not.
const OTHER_ENDINGS: [&str; 10] =
    ["toml", "tcl", "cfg", "ini", "inc", "def", "dat", "txt", "csv", "bin"];
const DEEPEST_FOLDER: usize = 5;
const MOST_BYTES: u64 = 64 << 20;

pub enum Originals {
    BuiltIn,
    /// `without` is the folder of the copies, which may lie inside.
    Folder {
        path: PathBuf,
        without: PathBuf,
    },
}

pub struct Original {
    /// From the folder of the lessons.
    name: PathBuf,
    bytes: Cow<'static, [u8]>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Record {
    /// The title of the one that was last open.
    pub lesson: Option<String>,
    /// By name, a hash of each copy as it was made.
    copies: BTreeMap<String, u64>,
}

impl Originals {
    pub fn read(&self) -> Result<Vec<Original>, String> {
        let mut originals = match self {
            Self::BuiltIn => built_in(&SAMPLES),
            Self::Folder { path, without } => in_folder(path, without)?,
        };
        originals.retain(|original| original.name != Path::new(FILE_NAME));
        Ok(originals)
    }
}

fn built_in(folder: &'static Dir) -> Vec<Original> {
    let own = folder
        .files()
        .map(|file| Original { name: file.path().to_owned(), bytes: file.contents().into() });
    own.chain(folder.dirs().flat_map(built_in)).collect()
}

fn in_folder(folder: &Path, without: &Path) -> Result<Vec<Original>, String> {
    let without = without.canonicalize().unwrap_or_default();
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let holds_copies = entry.path() == without || entry.path().join(RECORD_NAME).exists();
        entry.depth() == 0 || !(is_hidden || holds_copies)
    };
    let walk = WalkDir::new(folder).follow_links(true).max_depth(DEEPEST_FOLDER);
    let mut originals = Vec::new();
    let mut bytes_in_all = 0;
    for entry in walk.into_iter().filter_entry(is_wanted).flatten() {
        let path = entry.path();
        let ending = path.extension().unwrap_or_default();
        let is_other = OTHER_ENDINGS.iter().any(|other| ending.eq_ignore_ascii_case(other));
        if !entry.file_type().is_file() || !(is_other || language_of(path).is_some()) {
            continue;
        }
        bytes_in_all += entry.metadata().map_or(0, |metadata| metadata.len());
        if bytes_in_all > MOST_BYTES {
            return Err(format!(
                "{} has over {} MiB of sources and data to copy; give the lessons a folder of their own",
                folder.display(),
                MOST_BYTES >> 20
            ));
        }
        let bytes =
            fs::read(path).map_err(|why| format!("cannot read {}: {why}", path.display()))?;
        let name = path.strip_prefix(folder).unwrap_or(path).to_owned();
        originals.push(Original { name, bytes: bytes.into() });
    }
    Ok(originals)
}

/// Such as `week3-5f2a`. Two courses may both have a `week3`.
pub fn folder_name(course: &Path) -> String {
    let name = course.file_name().unwrap_or_default().to_string_lossy();
    // FNV-1a, since the name must stay the same from one version to the next.
    let bytes = course.as_os_str().as_encoded_bytes().iter();
    let hash = bytes
        .fold(0x811c_9dc5, |hash: u32, &byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{name}-{:04x}", hash >> 16)
}

impl Record {
    /// Without one, or with a damaged one, every copy counts as changed.
    pub fn read(folder: &Path) -> Self {
        let bytes = fs::read(folder.join(RECORD_NAME)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }
}

/// Makes the copies that are missing or out of date, and writes the record.
pub fn refresh(folder: &Path, originals: &[Original], record: &mut Record) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for Original { name, bytes } in originals {
        let path = folder.join(name);
        let key = name.to_string_lossy().into_owned();
        match fs::read(&path) {
            Ok(copy) if copy == **bytes => {}
            Ok(copy) if record.copies.get(&key) == Some(&hash(&copy)) => fs::write(path, bytes)?,
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                fs::create_dir_all(path.parent().unwrap_or(folder))?;
                fs::File::create_new(path)?.write_all(bytes)?;
            }
            _ => continue,
        }
        record.copies.insert(key, hash(bytes));
    }
    // The lessons work without it, as in a folder that has been made read-only.
    fs::write(folder.join(RECORD_NAME), serde_json::to_vec_pretty(record)?).ok();
    Ok(())
}

fn hash(bytes: &[u8]) -> u64 {
    FxBuildHasher.hash_one(bytes)
}
