//! gatelens as an OpenCL 1.2 platform. A host program runs natively, and its kernels run on the
//! simulated design.
//!
//! The program loads `driver.c`, which only passes each call on. All the logic is here:
//!
//! | Part | Does |
//! |---|---|
//! | `child` | Starts the program, with the driver as its only platform |
//! | `server`, `client` | Answers each of its threads, and reaches into its memory |
//! | `api` | The specification's functions, which check their arguments |
//! | `objects`, `status` | Handles with their reference counts, and error codes |
//! | `queue` | Runs each command once its events allow it |
//! | `memory`, `rectangle` | Buffers, and the transfers between them and the host |
//! | `program`, `build_options`, `source_files` | From a host's text to files and checked kernels |
//! | `launch`, `designs` | A design for each specialisation, and its simulated call |
//! | `log`, `replay` | What was done and how long it took, and the same after a save |
//!
//! A command runs inside whichever call makes it ready, and the device's clock moves only with
//! commands. So the profiled times are the same in every run.

mod api;
mod build_options;
mod child;
mod client;
mod designs;
#[cfg(test)]
mod fuzz;
mod launch;
pub mod log;
mod memory;
mod objects;
mod program;
mod queue;
mod rectangle;
mod replay;
mod server;
mod source_files;
mod status;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::cancel::Cancel;
use crate::device::{Ddr, Device};
use crate::diagnostic::Diagnostic;
use crate::frontend::Sources;
use crate::native::workshop::cannot_write;
use crate::options::Options;
use crate::process::Scratch;
use log::Log;
pub use replay::replay;

#[derive(Clone, Debug, PartialEq)]
pub struct HostProgram {
    pub start: Start,
    pub device_type: DeviceType,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    /// A program and its arguments.
    Command(Vec<OsString>),
    /// A lesson's C file, which is compiled first, and runs in its own folder.
    Source(PathBuf),
}

/// What the device says that it is. Many programs look for nothing but a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DeviceType {
    #[default]
    Accelerator,
    Gpu,
    Cpu,
}

/// Is told of each error and warning as it happens.
pub type Listener<'a> = dyn Fn(&[Diagnostic], &Sources) + Sync + 'a;

/// Runs a program on our own standard streams.
pub fn run(
    host: &HostProgram,
    options: &Options,
    tell: &Listener,
) -> Result<(ExitStatus, Log), Diagnostic> {
    let platform = Platform::new(host, options, tell, Log::default())?;
    let status = child::in_foreground(&platform)?;
    Ok((status, platform.into_log()))
}

/// Runs a program for the explorer. The log keeps its output, and the inputs of its launches.
pub fn record(host: &HostProgram, options: &Options, cancel: &Cancel) -> Result<Log, Diagnostic> {
    // The explorer finds them again, at their lines.
    let ignore = |_: &[Diagnostic], _: &Sources| ();
    let platform = Platform::new(host, options, &ignore, Log::keeping_launches())?;
    let outcome = child::in_background(&platform, cancel)?;
    Ok(Log { outcome, ..platform.into_log() })
}

/// What all the processes and threads of one run share.
struct Platform<'a> {
    host: &'a HostProgram,
    /// Each kernel is built with these, and with what the host adds.
    options: Options,
    device: Device,
    ddr: Ddr,
    /// Has the driver, the socket and the sources.
    folder: Arc<Scratch>,
    log: Mutex<Log>,
    tell: &'a Listener<'a>,
    /// Once the program has ended.
    stop: Cancel,
}

impl<'a> Platform<'a> {
    fn new(
        host: &'a HostProgram,
        options: &Options,
        tell: &'a Listener,
        log: Log,
    ) -> Result<Self, Diagnostic> {
        let device = Device::load(&options.device)?;
        let Some(ddr) = device.ddr else {
            let message = format!("the {} has no DDR for a host program's buffers", device.name);
            return Err(Diagnostic::error(None, message)
                .help("choose another --device; `gatelens devices` lists them"));
        };
        Ok(Self {
            host,
            options: options.clone(),
            device,
            ddr,
            folder: Arc::new(child::folder().map_err(cannot_write)?),
            log: Mutex::new(log),
            tell,
            stop: Cancel::default(),
        })
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    fn into_log(self) -> Log {
        let log = self.log.into_inner().unwrap_or_else(PoisonError::into_inner);
        Log { folder: Some(self.folder), ..log }
    }
}

/// A thread that has panicked has also ended its host, which leaves nobody to see a broken state.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
