//! What lasts from one build to the next: our headers on disk, the compiled runtime, and clang
//! processes that wait.
//!
//! Starting clang costs more than compiling a small kernel. Every run takes its input on standard
//! input, so a process can be started before its input exists.

use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::FxHashMap;

use super::clang::Clang;
use super::library;
use crate::cancel::Cancel;
use crate::diagnostic::Diagnostic;
use crate::process::{Child, Output, Scratch};

#[derive(Default)]
pub struct Session {
    waiting: Vec<(Invocation, Child)>,
    /// What the latest build started, which the next one is likely to need too.
    used: Vec<Invocation>,
    /// Runtime bitcode in the folder, by the run and the text that made it.
    compiled: FxHashMap<(Invocation, String), PathBuf>,
    folder: Option<Scratch>,
    cancel: Cancel,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl Session {
    pub fn new() -> Self {
        Self::default()
    }

    /// The builds from now on end when `cancel` is cancelled.
    pub fn work_under(&mut self, cancel: Cancel) {
        self.cancel = cancel;
    }

    pub fn canceller(&self) -> Cancel {
        self.cancel.clone()
    }

    /// Starts the clang processes that a build like the latest would need. Call it when there is
    /// nothing else to do.
    pub fn warm_up(&mut self) {
        self.waiting.retain(|(invocation, _)| self.used.contains(invocation));
        for invocation in self.used.clone() {
            self.start(&invocation);
        }
    }

    /// Begins a build, and gives the folder that holds our headers.
    pub(super) fn begin(&mut self) -> Result<PathBuf, Diagnostic> {
        self.used.clear();
        // The system clears old temporary files, and an explorer may stay open for weeks.
        if let Some(folder) =
            self.folder.as_ref().filter(|folder| library::is_unpacked(folder.path()))
        {
            return Ok(folder.path().to_owned());
        }
        self.waiting.clear();
        self.compiled.clear();
        let folder =
            Scratch::new().and_then(|folder| library::unpack(folder.path()).map(|()| folder));
        Ok(self.folder.insert(folder.map_err(|error| cannot_write(&error))?).path().to_owned())
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Lets a process load while other work goes on. If it cannot be started, the run that needs it
    /// will say so.
    pub(super) fn start(&mut self, invocation: &Invocation) {
        self.note_use(invocation);
        // clang drops a folder that is not there as it starts, and the user may be about to make it.
        let mut folders = invocation.arguments.iter().filter_map(|word| word.strip_prefix("-I"));
        let may_wait = folders.all(|folder| Path::new(folder).is_dir());
        if may_wait && !self.waiting.iter().any(|(waiting, _)| waiting == invocation) {
            self.waiting.extend(invocation.spawn().ok().map(|child| (invocation.clone(), child)));
        }
    }

    pub(super) fn run(
        &mut self,
        invocation: &Invocation,
        input: String,
        keep_going: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Output, Diagnostic> {
        self.note_use(invocation);
        self.waiting.retain_mut(|(_, child)| child.is_running());
        let child = match self.waiting.iter().position(|(waiting, _)| waiting == invocation) {
            Some(index) => self.waiting.swap_remove(index).1,
            None => invocation.spawn()?,
        };
        Ok(child.finish(input.into_bytes(), Clang::patience(), &self.cancel, keep_going))
    }

    pub(super) fn compiled_runtime(&self, invocation: &Invocation, text: &str) -> Option<PathBuf> {
        self.compiled.get(&(invocation.clone(), text.to_owned())).cloned()
    }

    pub(super) fn keep_runtime(
        &mut self,
        folder: &Path,
        key: (Invocation, String),
        bitcode: &[u8],
    ) -> Result<PathBuf, Diagnostic> {
        let path = folder.join(format!("runtime{}.bc", self.compiled.len()));
        std::fs::write(&path, bitcode).map_err(|error| cannot_write(&error))?;
        self.used.retain(|used| *used != key.0);
        self.compiled.insert(key, path.clone());
        Ok(path)
    }

    fn note_use(&mut self, invocation: &Invocation) {
        if !self.used.contains(invocation) {
            self.used.push(invocation.clone());
        }
    }
}

impl Invocation {
    fn spawn(&self) -> Result<Child, Diagnostic> {
        let mut command = Command::new(&self.program);
        // These would put the host's headers in place of ours.
        command.env_remove("CPATH").env_remove("C_INCLUDE_PATH").env_remove("CPLUS_INCLUDE_PATH");
        Child::spawn(command.args(&self.arguments))
            .map_err(|error| Clang { path: self.program.clone() }.cannot_start(&error))
    }

    pub fn quoted(&self) -> String {
        let program = self.program.to_string_lossy();
        shlex::try_join([&*program].into_iter().chain(self.arguments.iter().map(String::as_str)))
            .unwrap_or_default()
    }
}

pub(super) fn cannot_write(error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(None, format!("cannot write a temporary file: {error}"))
        .help("set TMPDIR to a folder that you can write to")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_process_waits_with_an_include_folder_that_is_yet_to_be_made() {
        let folder = tempfile::tempdir().unwrap();
        let later = folder.path().join("later");
        let arguments = vec![format!("-I{}", later.display())];
        let invocation = Invocation { program: "cat".into(), arguments };
        let mut session = Session::new();
        session.start(&invocation);
        assert!(session.waiting.is_empty());
        std::fs::create_dir(later).unwrap();
        session.warm_up();
        assert_eq!(session.waiting.len(), 1);
    }
}
