//! The stages in their order: from files to a [`Design`].
//!
//! ```text
//! translate ─ import ─ transform ─ place ─ lower and schedule ─ build the netlist
//! ```
//!
//! Each stage takes the finished value of the one before it, and only its own options, which
//! `stage_options` picks out. `stages` has one function for each. `kept` lets a trial start from
//! the last stage that its change leaves alone, `dump` stops after any stage to print it, and
//! `replay` shows what each pass did.

pub mod bursts;
mod dump;
mod kept;
mod loops;
mod modules;
mod registers;
mod replay;
pub mod stage_options;
mod stages;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod trial_tests;
mod trips;
mod warnings;

use std::sync::{Arc, OnceLock};

use crate::design::Design;
use crate::device::Device;
use crate::diagnostic::Diagnostic;
use crate::frontend::{Failure, Session, Translation};
use crate::options::Options;
use crate::rtl;
pub use dump::{Stage, dump};
pub use kept::Kept;
pub use registers::register_request;
pub use replay::{Snapshot, replay};
use stages::{Placed, Scheduled};

/// Some passes recurse along chains as long as the user's longest expression or `else if`.
const STACK_BYTES: usize = 256 << 20;

/// A build that is cancelled through its session fails with no diagnostics.
pub fn compile(options: &Options, session: &mut Session) -> Result<Design, Failure> {
    compile_from(None, options, session).map(|(design, _)| design)
}

/// As [`compile`], but with the early stages of another build of the same text where they still
/// hold. Also gives its own, for the next trial.
pub fn compile_from(
    earlier: Option<&Kept>,
    options: &Options,
    session: &mut Session,
) -> Result<(Design, Kept), Failure> {
    let translation = kept::translate(earlier, options, session)?;
    let earlier = earlier.cloned();
    after_front_end(translation, options, session, move |translation, options| {
        let device = Device::load(&options.device)?;
        let mut kept = Kept::new(earlier.as_ref(), translation, options, &device)?;
        let placed = kept.place(options, &device)?;
        Ok((finish(&kept, &placed, options, device)?, kept))
    })
}

/// Only the early stages, for several builds to start from.
pub fn prepare(
    earlier: Option<&Kept>,
    options: &Options,
    session: &mut Session,
) -> Result<Kept, Failure> {
    let translation = kept::translate(earlier, options, session)?;
    let earlier = earlier.cloned();
    after_front_end(translation, options, session, move |translation, options| {
        let device = Device::load(&options.device)?;
        let mut kept = Kept::new(earlier.as_ref(), translation, options, &device)?;
        // A program that this part refuses may suit the next, which can still use the rest.
        kept.place(options, &device).ok();
        Ok(kept)
    })
}

/// The stages that can refuse a program, for builds of it to start from.
pub fn check(options: &Options, session: &mut Session) -> Result<Kept, Failure> {
    let translation = kept::translate(None, options, session)?;
    after_front_end(translation, options, session, |translation, options| {
        let device = Device::load(&options.device)?;
        let mut kept = Kept::new(None, translation, options, &device)?;
        kept.place(options, &device)?;
        Ok(kept)
    })
}

/// Runs later stages on a thread with a stack to match, and stops waiting if the build is
/// cancelled.
fn after_front_end<T: Send + 'static>(
    translation: Arc<Translation>,
    options: &Options,
    session: &Session,
    stages: impl FnOnce(Arc<Translation>, &Options) -> Result<T, Diagnostic> + Send + 'static,
) -> Result<T, Failure> {
    let work = {
        let translation = translation.clone();
        let options = options.clone();
        move || stages(translation, &options)
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let error = match session.canceller().run(thread, work) {
        Ok(Some(Ok(result))) => return Ok(result),
        Ok(Some(Err(error))) => error,
        Ok(None) => return Err(Failure::default()),
        Err(error) => Diagnostic::error(None, format!("cannot start the compiler: {error}")),
    };
    // The source and the IR can be shown even of a program that has no hardware.
    Err(Failure {
        diagnostics: translation.warnings.iter().cloned().chain([error]).collect(),
        sources: translation.sources.clone(),
        module: Some(translation.after.clone()),
    })
}

/// The stages that no trial leaves alone.
fn finish(
    kept: &Kept,
    placed: &Placed,
    options: &Options,
    mut device: Device,
) -> Result<Design, Diagnostic> {
    bursts::shorten(&mut device, &kept.translation.value, placed);
    let Scheduled { program, adapters, modules } =
        stages::schedule(placed, &device, options.usable_clock_ps())?;

    let translation = &kept.translation.value;
    let memory = placed.memory.clone();
    let (netlist, area) = rtl::build(&rtl::Hardware {
        device: &device,
        clock_ps: options.usable_clock_ps(),
        program: &program,
        memory: &memory,
        adapters: &adapters,
        modules: &modules,
        inlined: &kept.transformed.value.inlined,
        register_offsets: registers::offsets(translation, &program, &memory),
        sources: &translation.sources,
        spellings: translation.spellings(),
    });
    let mut design = Design {
        options: options.clone(),
        device,
        translation: translation.clone(),
        loops: loops::reports(&program, &modules),
        clock: warnings::slowest_cycle(&modules),
        inlined: kept.transformed.value.inlined.clone(),
        warnings: [&translation.warnings[..], &kept.imported.value.warnings, &placed.warnings]
            .concat(),
        program,
        memory,
        adapters,
        modules,
        netlist,
        printed: OnceLock::new(),
        chosen_inputs: OnceLock::new(),
        area,
    };
    design.warnings.extend(warnings::of_finished_design(&design));
    Ok(design)
}
