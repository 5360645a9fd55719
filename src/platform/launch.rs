//! Runs a kernel: takes its buffers as they are now, simulates the call, and stores what it wrote.
//!
//! Arguments that overlap are passed as one stretch of memory, which the first of them brings. The
//! design is then built for their distances, so each sees what the others write.

use std::ops::Range;
use std::sync::Arc;

use super::designs::{MOST_PRINTS, Simulated};
use super::log::{Command, KernelCommand, Kind};
use super::memory::{Buffer, End};
use super::objects::{Context, Handle};
use super::program::{Executable, Program};
use super::rectangle::Rectangle;
use super::server::Call;
use super::status::{Result, Status};
use crate::diagnostic::Diagnostic;
use crate::frontend::Failure;
use crate::frontend::kernels::KernelSignature;
use crate::options::launch::{Launch, NdRange, Passed};
use crate::transform::ir::declarations::Passing;

pub struct Kernel {
    pub program: Handle,
    /// Its place among the program's kernels.
    pub index: usize,
    pub signature: Arc<KernelSignature>,
    /// None until it is set.
    pub arguments: Vec<Option<Argument>>,
}

#[derive(Clone)]
pub enum Argument {
    Buffer(Handle),
    /// One that needs no memory of the host's.
    Other(Passed),
}

/// A launch that has been enqueued.
pub struct Request {
    pub kernel: Handle,
    pub range: NdRange,
    pub arguments: Vec<Argument>,
}

/// Memory that an argument brings.
struct Stretch {
    argument: usize,
    root: Handle,
    part: Range<u64>,
}

impl Request {
    pub fn objects(&self) -> Vec<Handle> {
        let buffers = self.arguments.iter().filter_map(|argument| match *argument {
            Argument::Buffer(handle) => Some(handle),
            Argument::Other(_) => None,
        });
        buffers.chain([self.kernel]).collect()
    }
}

impl Call<'_> {
    /// Gives the nanoseconds that it takes. If it fails, no buffer changes.
    pub fn launch(&mut self, request: &Request) -> Result<u64> {
        let (arguments, stretches) = self.pass(&request.arguments)?;
        let Kernel { program, index, ref signature, .. } =
            *self.state.objects.get(request.kernel)?;
        let kernel = signature.name.clone();
        let state = &mut *self.state;
        let executable = state.objects.get_mut::<Program>(program)?.executable_mut()?;
        let source = executable.files.copied.clone();
        let launch = Launch { source, kernel, range: request.range, arguments };

        let designs = &mut executable.kernels[index].designs;
        let simulated = designs.simulate(&self.platform.options, &launch, &mut state.session);
        if self.platform.stop.is_cancelled() {
            return Err(Status::OutOfResources);
        }
        let fault = simulated.as_ref().ok().and_then(Simulated::fault);
        let ns =
            record(self.platform, executable, launch, simulated.as_ref().ok(), fault.is_some());

        let simulated = match simulated {
            Ok(simulated) => simulated,
            Err(failure) => return self.fail(request, failure),
        };
        self.print(&simulated)?;
        let sources = &simulated.design.translation.sources;
        if let Some(fault) = fault {
            let failure =
                Failure { diagnostics: vec![fault], sources: sources.clone(), module: None };
            return self.fail(request, failure);
        }
        let executable = self.state.objects.get_mut::<Program>(program)?.executable_mut()?;
        let news = executable.new_warnings(warnings(&simulated));
        if !news.is_empty() {
            (self.platform.tell)(&news, &executable.files.as_shown(sources));
        }
        self.store_results(&simulated, &stretches)?;
        Ok(ns)
    }

    fn pass(&mut self, arguments: &[Argument]) -> Result<(Vec<Passed>, Vec<Stretch>)> {
        let mut passed = Vec::new();
        let mut parts = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            match argument {
                Argument::Other(other) => passed.push(other.clone()),
                &Argument::Buffer(handle) => {
                    let (root, start) = self.root_of(handle)?;
                    let bytes = self.state.objects.get::<Buffer>(handle)?.bytes;
                    parts.push(Stretch { argument: index, root, part: start..start + bytes });
                    passed.push(Passed::Null);
                }
            }
        }

        parts.sort_by_key(|stretch| (stretch.root, stretch.part.start));
        let mut joined: Vec<Stretch> = Vec::new();
        for next in parts {
            match joined.last_mut() {
                Some(last) if last.root == next.root && next.part.start < last.part.end => {
                    let offset = next.part.start - last.part.start;
                    passed[next.argument] = Passed::Within { argument: last.argument, offset };
                    last.part.end = last.part.end.max(next.part.end);
                }
                _ => joined.push(next),
            }
        }
        for Stretch { argument, root, part } in &joined {
            passed[*argument] = Passed::Buffer(self.contents(*root, part.clone())?);
        }
        Ok((passed, joined))
    }

    fn print(&mut self, simulated: &Simulated) -> Result<()> {
        let text = String::from_iter(simulated.run.printed.iter().map(|printed| &*printed.text));
        if text.is_empty() {
            return Ok(());
        }
        self.client.print(&text);
        self.client.flush()
    }

    /// Only from the first changed byte to the last, since a buffer that is only read may be
    /// constant memory of the host's.
    fn store_results(&mut self, simulated: &Simulated, stretches: &[Stretch]) -> Result<()> {
        let Simulated { design, host, run, .. } = simulated;
        let memory = host.after(design, run);
        for Stretch { argument, root, part } in stretches {
            let Passing::Pointer(buffer) = design.program.arguments[*argument].passing else {
                continue;
            };
            let Some(array) = host.array(buffer) else { continue };
            let own = array.start..array.start + (part.end - part.start) as usize;
            let before = &host.stimulus.ddr[own.clone()];
            let after = &memory[own];
            if before == after {
                continue;
            }
            let differs = |(old, new): (&u8, &u8)| old != new;
            let first = before.iter().zip(after).position(differs).unwrap_or(0);
            let last = before.iter().zip(after).rposition(differs).unwrap_or(0);
            let changed = Rectangle::row(part.start + first as u64, (last + 1 - first) as u64)?;
            self.scatter(End::Buffer(*root, changed), &after[first..=last])?;
        }
        Ok(())
    }

    /// Tells the user, and the context's callback.
    fn fail(&mut self, request: &Request, failure: Failure) -> Result<u64> {
        let objects = &self.state.objects;
        let program = objects.get::<Kernel>(request.kernel)?.program;
        let sources =
            objects.get::<Program>(program)?.executable()?.files.as_shown(&failure.sources);
        (self.platform.tell)(&failure.diagnostics, &sources);

        let context = objects.context_of::<Kernel>(request.kernel)?;
        if let Some(callback) = objects.get::<Context>(context)?.on_error {
            let text = super::program::log_of(&failure.diagnostics, &sources) + "\0";
            let address = self.client.allocate(text.len() as u64)?;
            self.client.write(address, text.as_bytes());
            self.client.call_back(callback, &[address, 0, 0]);
            self.client.free(address);
        }
        Err(Status::OutOfResources)
    }
}

fn warnings(simulated: &Simulated) -> Vec<Diagnostic> {
    let Simulated { design, run, .. } = simulated;
    let mut warnings = run.warnings.clone();
    if simulated.is_new {
        // clang's are in the build log.
        let is_ours = |warning: &&Diagnostic| !design.translation.warnings.contains(warning);
        warnings.extend(design.warnings.iter().filter(is_ours).cloned());
    }
    if run.printed.len() >= MOST_PRINTS {
        let message =
            format!("only the first {MOST_PRINTS} calls of `printf` in a launch are printed");
        warnings.push(Diagnostic::warning(None, message));
    }
    warnings
}

/// Gives the nanoseconds.
fn record(
    platform: &super::Platform,
    executable: &Executable,
    launch: Launch,
    simulated: Option<&Simulated>,
    has_fault: bool,
) -> u64 {
    let mut log = platform.log();
    let name = launch.kernel.clone();
    let range = launch.range;
    let is_kept = log.make_room_for(executable.hash, &launch);
    let launch =
        is_kept.then(|| Arc::new(Launch { source: executable.files.watched.clone(), ..launch }));
    let has_failed = has_fault || simulated.is_none();
    let command = Command {
        kind: Kind::Kernel,
        cycles: simulated.map_or(0, |it| it.run.cycles),
        period_ps: simulated.map_or(platform.options.clock_ps, |it| it.design.period_ps()),
        region: [0; 3],
        kernel: Some(KernelCommand { name: name.clone(), range, has_failed, launch }),
    };
    let totals = log.totals_of(executable.hash, &name);
    totals.designs += u64::from(simulated.is_some_and(|it| it.is_new));
    totals.add(&command, simulated.map(|it| (&*it.design, &it.run)));
    log.add(command)
}
