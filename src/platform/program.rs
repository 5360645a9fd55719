//! Programs, and building them.
//!
//! A design depends on the launch, so a build only takes each kernel through the stages that could
//! refuse it. For the same reason a *binary* is the sources with their headers and options.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::designs::{Designs, guarded};
use super::log::Attempted;
use super::source_files::Files;
use super::status::{Result, Status};
use super::{Platform, Start, build_options};
use crate::compile::{self, stage_options};
use crate::diagnostic::{Diagnostic, Severity};
use crate::frontend::kernels::{KernelSignature, ParameterKind, signatures};
use crate::frontend::{self, Failure, Session, Sources};
use crate::native::workshop::cannot_write;
use crate::process;
use crate::project::stays_inside;

const BINARY_MARK: &[u8] = b"gatelens program 1\n";

#[derive(Default)]
pub struct Program {
    /// None unless it was made from source.
    pub source: Option<Vec<u8>>,
    pub is_linked: bool,
    pub binary: Option<Binary>,
    /// Of the latest build.
    pub build: Option<Build>,
}

pub struct Build {
    pub options: String,
    pub log: String,
    pub has_succeeded: bool,
    pub executable: Option<Executable>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Binary {
    pub kind: BinaryKind,
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 4,
}

/// One source, and how it is compiled.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub text: String,
    /// The name and the text of each header that `clCompileProgram` was given.
    pub headers: Vec<(String, String)>,
    /// The path and the text of each file that it included when it was first compiled. They may be
    /// gone by the time that it is linked, or built from a binary.
    pub included: Vec<(PathBuf, String)>,
    pub options: String,
    /// The host's current folder at the time.
    pub folder: PathBuf,
}

pub struct Executable {
    pub files: Files,
    pub kernels: Vec<BuiltKernel>,
    /// Equal for two builds of one text with the same options.
    pub hash: u64,
    warned: Vec<Diagnostic>,
}

pub struct BuiltKernel {
    pub signature: Arc<KernelSignature>,
    pub designs: Designs,
}

impl Program {
    pub fn executable(&self) -> Result<&Executable> {
        let build = self.build.as_ref();
        build.and_then(|build| build.executable.as_ref()).ok_or(Status::InvalidProgramExecutable)
    }

    pub fn executable_mut(&mut self) -> Result<&mut Executable> {
        let build = self.build.as_mut();
        build.and_then(|build| build.executable.as_mut()).ok_or(Status::InvalidProgramExecutable)
    }
}

impl Executable {
    /// Those for a place of which the user has not been warned yet.
    pub fn new_warnings(&mut self, warnings: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let known = self.warned.len();
        for warning in warnings {
            let is_same = |other: &Diagnostic| {
                other.location == warning.location && other.help == warning.help
            };
            if !self.warned.iter().any(is_same) {
                self.warned.push(warning);
            }
        }
        self.warned[known..].to_vec()
    }
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        [BINARY_MARK, &serde_json::to_vec(self).unwrap_or_default()].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let binary: Self = serde_json::from_slice(bytes.strip_prefix(BINARY_MARK)?).ok()?;
        let mut headers = binary.units.iter().flat_map(|unit| &unit.headers);
        let is_valid =
            !binary.units.is_empty() && headers.all(|(name, _)| stays_inside(Path::new(name)));
        is_valid.then_some(binary)
    }
}

/// `options` are only recorded, since each unit has its own. An object or a library is only read,
/// since it may call what it does not define.
pub fn build(
    platform: &Platform,
    session: &mut Session,
    binary: &mut Binary,
    options: String,
) -> Build {
    let failed =
        |log| Build { options: options.clone(), log, has_succeeded: false, executable: None };
    let files = match write_files(platform, &binary.units) {
        Ok(files) => files,
        Err(error) => return failed(log_of(&[error], &Sources::default())),
    };
    let mut attempted =
        Attempted { source: files.watched.clone(), kernel: None, has_failed: false };
    let checked = guarded(|| {
        let whole = platform.options.with_source(&files.copied, None);
        let reading = frontend::read(&stage_options::frontend(&whole), session)?;
        let mut kernels = Vec::new();
        for signature in signatures(&reading.module) {
            attempted.kernel = Some(signature.name.clone());
            if binary.kind == BinaryKind::Executable {
                let options = platform.options.with_source(&files.copied, Some(&signature.name));
                // A sampler alone does no harm. The host can make none, and so cannot launch it.
                let is_moot = signature.takes(ParameterKind::Sampler)
                    && !signature.takes(ParameterKind::Image);
                let designs = match is_moot {
                    true => Designs::default(),
                    false => Designs::from_stages(compile::check(&options, session)?),
                };
                kernels.push(BuiltKernel { signature: Arc::new(signature), designs });
            }
        }
        Ok((reading, kernels))
    });

    attempted.has_failed = checked.is_err();
    let last_program = &mut platform.log().last_program;
    if attempted.has_failed || !last_program.as_ref().is_some_and(|last| last.has_failed) {
        *last_program = Some(attempted);
    }
    match checked {
        Ok((reading, kernels)) => {
            let log = log_of(&reading.warnings, &files.as_shown(&reading.sources));
            if let [unit] = &mut binary.units[..]
                && unit.included.is_empty()
            {
                let read = reading.sources.user_files().map(|(_, source)| source);
                let others = read.filter(|source| !source.path.starts_with(platform.folder.path()));
                unit.included = others.map(|it| (it.path.clone(), it.text.to_string())).collect();
            }
            let hash = FxBuildHasher.hash_one(&binary.units);
            let executable = Executable { files, kernels, hash, warned: Vec::new() };
            let executable = (binary.kind == BinaryKind::Executable).then_some(executable);
            Build { options, log, has_succeeded: true, executable }
        }
        Err(Failure { diagnostics, sources, .. }) => {
            let sources = files.as_shown(&sources);
            // Many hosts never print the log.
            (platform.tell)(&diagnostics, &sources);
            failed(log_of(&diagnostics, &sources))
        }
    }
}

fn write_files(platform: &Platform, units: &[Unit]) -> std::result::Result<Files, Diagnostic> {
    let mut parsed = Vec::new();
    for unit in units {
        let options = build_options::parse(&unit.options, &unit.folder);
        parsed.push((unit, options.map_err(|why| Diagnostic::error(None, why))?));
    }
    let number = {
        let mut log = platform.log();
        log.builds += 1;
        log.builds
    };
    let folder = platform.folder.path().join(number.to_string());
    let nearby = folders_of_host(platform);
    process::without_clearing(|| Files::write(&folder, number, &parsed, &nearby))
        .map_err(cannot_write)
}

/// Those of the files that its command line names, such as the program itself or a script.
fn folders_of_host(platform: &Platform) -> Vec<PathBuf> {
    let Start::Command(words) = &platform.host.start else { return Vec::new() };
    let files = words.iter().filter_map(|word| std::path::absolute(word).ok());
    files.filter(|path| path.is_file()).filter_map(|path| Some(path.parent()?.to_owned())).collect()
}

/// In the form that compilers use, since programs and editors read it.
pub fn log_of(diagnostics: &[Diagnostic], sources: &Sources) -> String {
    let mut log = String::new();
    for Diagnostic { severity, message, location, help } in diagnostics {
        if let Some(at) = location {
            log += &format!("{}:{}: ", sources.describe(*at), at.column.max(1));
        }
        let severity = match severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        };
        log += &format!("{severity}: {message}\n");
        if let Some(at) = location {
            log += &format!("{:>5} | {}\n", at.line, sources.line(*at));
        }
        if let Some(help) = help {
            log += &format!("help: {help}\n");
        }
    }
    log
}
