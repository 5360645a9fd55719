//! Finding clang, and saying what is wrong with one that does not work.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::diagnostic::Diagnostic;
use crate::process::{self, Ending, OUTPUT_BYTES_LIMIT, Output};

pub const OLDEST_CLANG: u32 = 14;

const INSTALL_HELP: &str =
    "install clang 14 or newer (`gatelens doctor` says how), or name one with --clang";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clang {
    pub path: PathBuf,
}

impl Clang {
    /// The one that is asked for, else `GATELENS_CLANG`, else `clang` on the path, else the newest
    /// `clang-N`.
    pub fn find(requested: Option<&Path>) -> Result<Self, Diagnostic> {
        let from_environment =
            std::env::var_os("GATELENS_CLANG").filter(|name| !name.is_empty()).map(PathBuf::from);
        let found = match requested.or(from_environment.as_deref()) {
            Some(name) => which::which(name)
                .map_err(|_| format!("there is no clang to run at `{}`", name.display())),
            None => which::which("clang")
                .ok()
                .or_else(newest_numbered)
                .ok_or("clang is not installed".to_owned()),
        };
        found
            .map(|path| Self { path })
            .map_err(|message| Diagnostic::error(None, message).help(INSTALL_HELP))
    }

    /// How long one run may take.
    pub fn patience() -> Duration {
        Duration::from_secs(
            std::env::var("GATELENS_CLANG_SECONDS").ok().and_then(|s| s.parse().ok()).unwrap_or(60),
        )
    }

    /// Such as `14.0.6`, if this is a clang that is new enough.
    pub fn version(&self) -> Result<String, Diagnostic> {
        let output = process::run(Command::new(&self.path).arg("--version"), Self::patience());
        let text = output.map_err(|error| self.cannot_start(&error))?.text();
        let version =
            text.split_once("clang version ").and_then(|(_, rest)| rest.split_whitespace().next());
        let major = version.and_then(|version| version.split('.').next()?.parse::<u32>().ok());
        let path = self.path.display();
        let message = match version.zip(major) {
            Some((version, major)) if major >= OLDEST_CLANG => return Ok(version.to_owned()),
            Some((version, _)) => format!("`{path}` is clang {version}, which is too old"),
            None => format!("`{path}` does not seem to be clang"),
        };
        Err(Diagnostic::error(None, message).help(INSTALL_HELP))
    }

    pub fn cannot_start(&self, error: &std::io::Error) -> Diagnostic {
        Diagnostic::error(None, format!("cannot run `{}`: {error}", self.path.display()))
            .help(INSTALL_HELP)
    }

    /// Why a run failed, where no line of the source is to blame.
    pub fn explain(&self, output: &Output) -> Diagnostic {
        let path = self.path.display();
        let status = match output.ending {
            Ending::Exited(status) => status,
            Ending::TooMuchOutput => {
                let message = format!(
                    "the program's IR is over the limit of {} MiB",
                    OUTPUT_BYTES_LIMIT >> 20
                );
                return Diagnostic::error(None, message)
                    .help("unroll less, or make its tables smaller");
            }
            Ending::TimedOut | Ending::Stopped => {
                let seconds = Self::patience().as_secs();
                return Diagnostic::error(
                    None,
                    format!("`{path}` did not finish within the limit of {seconds} s"),
                )
                .help(
                    "unroll less, try another clang with --clang, or raise GATELENS_CLANG_SECONDS",
                );
            }
        };
        if output.stderr.contains("out of memory") {
            return Diagnostic::error(None, format!("`{path}` ran out of memory"))
                .help("unroll less, or look for a macro that grows without bound");
        }
        // The driver catches a crash of the compiler proper, and reports it in these words.
        if status.signal().is_some() || output.stderr.contains("PLEASE submit a bug report") {
            return Diagnostic::error(None, format!("`{path}` crashed ({status})"))
                .help("try another version of it with --clang");
        }
        let complaint = output.stderr.lines().find_map(|line| Some(line.split_once("error: ")?.1));
        let complaint =
            complaint.or(output.stderr.lines().last()).map_or(status.to_string(), str::to_owned);
        self.version()
            .err()
            .unwrap_or_else(|| Diagnostic::error(None, format!("clang failed: {complaint}")))
    }
}

fn newest_numbered() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let entries = std::env::split_paths(&path)
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let numbered = entries.filter_map(|entry| {
        let number: u32 = entry.file_name().to_str()?.strip_prefix("clang-")?.parse().ok()?;
        Some((number, which::which(entry.path()).ok()?))
    });
    numbered.max_by_key(|&(number, _)| number).map(|(_, path)| path)
}
