//! `gatelens run -- PROGRAM`: an OpenCL host program, with gatelens as its only platform.

use std::ffi::OsString;
use std::io::{Write, stderr};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::flags::BuildFlags;
use super::output::{Done, warn};
use super::settings;
use crate::diagnostic::Diagnostic;
use crate::frontend::Sources;
use crate::options::Options;
use crate::platform::log::{Command, Log};
use crate::platform::{self, DeviceType, HostProgram, Start};
use crate::views::queue;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write each command and each kernel's totals to this file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    flags: BuildFlags,
}

#[derive(Clone, Default, clap::Args)]
pub struct HostFlags {
    /// An OpenCL host program, and its arguments
    #[arg(last = true, value_name = "PROGRAM", help_heading = None)]
    pub program: Vec<OsString>,
    /// What the device tells a host program that it is
    #[arg(long, value_name = "TYPE", ignore_case = true, default_value = "accelerator")]
    #[arg(help_heading = "Simulation")]
    pub device_type: DeviceType,
}

impl HostFlags {
    pub fn host(self) -> Option<HostProgram> {
        let Self { program, device_type } = self;
        (!program.is_empty()).then_some(HostProgram { start: Start::Command(program), device_type })
    }
}

/// What stands for a host's sources until it has built some. Its settings are the current folder's.
pub fn placeholder() -> Vec<PathBuf> {
    vec!["program.cl".into()]
}

pub fn run(Arguments { report, host, flags }: Arguments) -> Done {
    let Some(host) = host.host() else {
        let message = "name the program after `--`, as in `gatelens run -- ./host`\n";
        clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
    };
    let options = settings::options(&placeholder(), &flags)?;
    let (status, log) = platform::run(&host, &options, &warn)?;

    if !log.commands.is_empty() {
        stderr().write_all(format!("\n{}", queue::totals(&log, &options)).as_bytes()).ok();
    }
    let crash = status
        .signal()
        .map(|_| Diagnostic::error(None, format!("the host program crashed ({status})")));
    let remarks = Vec::from_iter(queue::other_device(&log).into_iter().chain(crash));
    warn(&remarks, &Sources::default());
    if let Some(path) = report {
        std::fs::write(&path, format!("{:#}\n", as_json(&log, &options)))
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    // As a shell reports a signal.
    crate::process::exit(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
}

fn as_json(log: &Log, options: &Options) -> Value {
    json!({
        "schema": 1,
        "device": options.device,
        "width": options.width,
        "ns": log.now_ns,
        "share_in_transfers": log.share_in_transfers(),
        "kernels": log.kernels,
        "commands": Value::from_iter(log.commands.iter().map(command)),
    })
}

fn command(command: &Command) -> Value {
    let mut row = json!({ "kind": command.kind, "cycles": command.cycles, "ns": command.ns() });
    let Some(kernel) = &command.kernel else {
        row["bytes"] = command.bytes().into();
        return row;
    };
    let dimensions = kernel.range.dimensions as usize;
    row["name"] = kernel.name.as_str().into();
    row["global_size"] = kernel.range.global_size[..dimensions].into();
    row["local_size"] = kernel.range.local_size[..dimensions].into();
    row["failed"] = kernel.has_failed.into();
    row
}
