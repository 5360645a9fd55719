//! The temporary folder in which other programs run, and the words for their failures.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::cancel::Cancel;
use crate::diagnostic::Diagnostic;
use crate::process::{Child, Ending, Output, Scratch};

/// For a build, a simulation or a synthesis.
pub const PATIENCE: Duration = Duration::from_secs(3600);
const QUOTED_LINES: usize = 8;

pub struct Workshop(Scratch);

impl Workshop {
    pub fn with(
        files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<[u8]>)>,
    ) -> Result<Self, Diagnostic> {
        let workshop = Self(Scratch::new().map_err(cannot_write)?);
        for (name, bytes) in files {
            workshop.write(name, bytes)?;
        }
        Ok(workshop)
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<(), Diagnostic> {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path)).map_err(cannot_write)?;
        std::fs::write(path, bytes).map_err(cannot_write)
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Diagnostic> {
        std::fs::read(self.path(name))
            .map_err(|error| Diagnostic::error(None, format!("cannot read {name}: {error}")))
    }

    /// The program's own temporary files land in the folder too.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path()).env("TMPDIR", self.0.path());
        command
    }
}

/// `what` is the subject of the sentence that tells of a failure.
pub fn run(what: &str, command: &mut Command, patience: Duration) -> Result<Output, Diagnostic> {
    run_under(&Cancel::default(), what, command, patience)
}

pub fn run_under(
    cancel: &Cancel,
    what: &str,
    command: &mut Command,
    patience: Duration,
) -> Result<Output, Diagnostic> {
    let output =
        Child::spawn(command).map(|it| it.finish(Vec::new(), patience, cancel, &mut |_| true));
    let output = output.map_err(|error| {
        Diagnostic::error(None, format!("{what} could not be started: {error}"))
    })?;
    let fault = match output.ending {
        _ if output.succeeded() => return Ok(output),
        Ending::Exited(status) if status.signal().is_some() => format!("crashed ({status})"),
        Ending::Exited(_) => {
            let said = if output.stderr.trim().is_empty() { output.text() } else { output.stderr };
            let is_error = |line: &str| line.to_lowercase().contains("error");
            let first_error = said.lines().position(is_error).unwrap_or(0);
            format!(
                "failed:\n{}",
                Vec::from_iter(said.lines().skip(first_error).take(QUOTED_LINES)).join("\n")
            )
        }
        Ending::TooMuchOutput => "printed without end".into(),
        Ending::TimedOut | Ending::Stopped => {
            format!("did not finish within {} s", patience.as_secs())
        }
    };
    Err(Diagnostic::error(None, format!("{what} {fault}")))
}

pub fn cannot_write(error: std::io::Error) -> Diagnostic {
    Diagnostic::error(None, format!("cannot write a temporary file: {error}"))
        .help("set TMPDIR to a folder that you can write to")
}
