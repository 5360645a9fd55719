//! A copy of the lab in which a submission's files stand in for the lab's own.
//!
//! The copy repeats each file's whole path under its root, so `#include "../common/x.h"` works as
//! it does in the lab. Clang gets a virtual file system of just the scratch folder and its own
//! headers, with no way through to the real one. To `#include`, `#embed` and `__has_include`, any
//! other file does not exist.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;

use super::Lab;
use crate::options::Options;
use crate::project::settled;

pub struct LabCopy {
    root: PathBuf,
    /// The description of that file system.
    fence: PathBuf,
}

impl LabCopy {
    /// `submitted` has the contents of the lab's `submit`. `scratch` must also hold the folder that
    /// our own headers are unpacked in.
    pub fn new(lab: &Lab, submitted: &[Vec<u8>], scratch: &Path) -> io::Result<Self> {
        let copy = Self { root: scratch.join("copy"), fence: scratch.join("fence.json") };
        let replaced: Vec<_> = lab.submit.iter().map(|it| settled(&lab.folder.join(it))).collect();
        for file in &lab.files {
            let place = copy.place_of(file);
            fs::create_dir_all(place.parent().unwrap_or(&copy.root))?;
            match replaced.iter().position(|it| *it == settled(file)) {
                Some(index) => fs::write(place, &submitted[index])?,
                None => std::os::unix::fs::symlink(file, place)?,
            }
        }
        let mut roots = vec![
            // The source itself arrives there.
            json!({ "type": "file", "name": "/dev/stdin", "external-contents": "/dev/stdin" }),
        ];
        for folder in [scratch, &lab.clang_folder].map(Path::to_string_lossy) {
            roots.push(
                json!({ "type": "directory-remap", "name": folder, "external-contents": folder }),
            );
        }
        let fence = json!({
            "version": 0,
            "fallthrough": false,
            "use-external-names": false,
            "roots": roots,
        });
        fs::write(&copy.fence, fence.to_string())?;
        Ok(copy)
    }

    /// The lab's options, for the copy.
    pub fn options(&self, lab: &Options) -> Options {
        let include_dirs = lab.include_dirs.iter().flat_map(|folder| folder.canonicalize());
        Options {
            files: lab.files.iter().map(|file| self.place_of(&settled(file))).collect(),
            include_dirs: include_dirs.map(|folder| self.place_of(&folder)).collect(),
            fence: Some(self.fence.clone()),
            ..lab.clone()
        }
    }

    pub fn holds(&self, path: &Path) -> bool {
        settled(path).starts_with(&self.root)
    }

    /// A message, with the paths in it as the student knows them.
    pub fn without_paths(&self, lab: &Lab, message: &str) -> String {
        let in_lab = format!("{}/", self.place_of(&lab.folder).display());
        message.replace(&in_lab, "").replace(&*self.root.to_string_lossy(), "")
    }

    fn place_of(&self, absolute: &Path) -> PathBuf {
        self.root.join(absolute.strip_prefix("/").unwrap_or(absolute))
    }
}
