//! Starts the host program with our driver as its only platform, and serves it until it ends.
//!
//! The ICD loader reads the drivers' paths from the folder that `OCL_ICD_VENDORS` names, so nothing
//! has to be installed.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{fs, io, thread};

use super::{Platform, Start, server};
use crate::cancel::Cancel;
use crate::diagnostic::Diagnostic;
use crate::frontend::Clang;
use crate::native::workshop::{self, PATIENCE, cannot_write};
use crate::process::{self, Child, Ending, Scratch};
use crate::sim::series::Outcome;
use crate::user_bench::shortened;

const DRIVER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/driver.so"));
/// A socket's whole path has at most 104 bytes on some systems.
const LONGEST_FOLDER_BYTES: usize = 90;

pub fn folder() -> io::Result<Scratch> {
    let folder = Scratch::new()?;
    if folder.path().as_os_str().len() <= LONGEST_FOLDER_BYTES {
        return Ok(folder);
    }
    Scratch::inside(Path::new("/tmp"))
}

pub fn in_foreground(platform: &Platform) -> Result<ExitStatus, Diagnostic> {
    serve_during(platform, &Cancel::default(), process::run_in_foreground)
}

/// With an empty standard input, and its output kept.
pub fn in_background(platform: &Platform, cancel: &Cancel) -> Result<Outcome, Diagnostic> {
    let for_ever = Duration::from_secs(u32::MAX.into());
    let output = serve_during(platform, cancel, |command| {
        Ok(Child::spawn(command)?.finish(Vec::new(), for_ever, cancel, &mut |_| true))
    })?;
    let exit = if let Ending::Exited(status) = output.ending { status.code() } else { None };
    let fault = match output.ending {
        _ if output.succeeded() => None,
        Ending::Exited(status) => Some(format!("has failed ({status})")),
        Ending::TooMuchOutput => Some("prints without end".into()),
        Ending::TimedOut | Ending::Stopped => Some("was stopped".into()),
    };
    Ok(Outcome {
        exit,
        output: shortened(&output.stdout),
        errors: shortened(output.stderr.as_bytes()),
        failure: fault.map(|fault| Diagnostic::error(None, format!("the host program {fault}"))),
    })
}

fn serve_during<T>(
    platform: &Platform,
    cancel: &Cancel,
    run: impl FnOnce(&mut Command) -> io::Result<T>,
) -> Result<T, Diagnostic> {
    let folder = platform.folder.path();
    let socket = folder.join("socket");
    let listener = UnixListener::bind(&socket).map_err(cannot_write)?;
    install_driver(folder).map_err(cannot_write)?;

    let mut command = command(platform, cancel)?;
    // Older loaders put a file's name straight after the folder's.
    command.env("OCL_ICD_VENDORS", folder.join("vendors/")).env_remove("OCL_ICD_FILENAMES");
    command.env("GATELENS_PLATFORM", &socket);

    let result = thread::scope(|scope| {
        scope.spawn(|| server::serve(platform, &listener));
        let result = run(&mut command);
        platform.stop.cancel();
        // It wakes the thread that waits for connections.
        UnixStream::connect(&socket).ok();
        result
    });
    result.map_err(|error| {
        let program = Path::new(command.get_program());
        let failure =
            Diagnostic::error(None, format!("cannot run `{}`: {error}", program.display()));
        if error.kind() == io::ErrorKind::NotFound && program.is_file() && program.is_relative() {
            return failure.help(format!("write it as `./{}`", program.display()));
        }
        failure
    })
}

fn install_driver(folder: &Path) -> io::Result<()> {
    let library = folder.join("libgatelens.so");
    fs::write(&library, DRIVER)?;
    fs::create_dir(folder.join("vendors"))?;
    fs::write(folder.join("vendors/gatelens.icd"), [library.as_os_str().as_bytes(), b"\n"].concat())
}

fn command(platform: &Platform, cancel: &Cancel) -> Result<Command, Diagnostic> {
    let source = match &platform.host.start {
        Start::Command(words) => {
            let mut command = Command::new(&words[0]);
            command.args(&words[1..]);
            return Ok(command);
        }
        Start::Source(source) => source,
    };
    let program = platform.folder.path().join("host");
    let mut clang = Command::new(Clang::find(platform.options.clang.as_deref())?.path);
    clang.arg(source).args(["-w", "-lOpenCL", "-o"]).arg(&program);
    workshop::run_under(cancel, "compiling the host program", &mut clang, PATIENCE).map_err(
        |error| {
            error.help(
                "it needs OpenCL's headers and loader: on Debian, the package ocl-icd-opencl-dev",
            )
        },
    )?;
    let mut command = Command::new(program);
    command.current_dir(source.parent().unwrap_or(Path::new(".")));
    Ok(command)
}
