//! The recorded commands again, after a save or with other options. The host program does not run,
//! so each launch gets the inputs that it had then.

use rustc_hash::FxHashMap;

use super::designs::Designs;
use super::log::Log;
use super::memory::transfer_command;
use crate::device::Device;
use crate::frontend::Session;
use crate::options::Options;

/// A launch that was not kept has its old cycles. None if it is cancelled.
pub fn replay(log: &Log, options: &Options, session: &mut Session) -> Option<Log> {
    // What names a buffer or a line speaks only of the kernel on screen.
    let of_others =
        Options { placements: Vec::new(), tried_pragmas: Vec::new(), ..options.clone() };
    let ddr = Device::load(&options.device).ok()?.ddr?;
    let mut kernels = FxHashMap::<_, Option<Designs>>::default();
    let mut replayed = Log { commands: Vec::new(), now_ns: 0, ..log.clone() };
    for mut command in log.commands.iter().cloned() {
        let Some(kernel) = &mut command.kernel else {
            replayed.add(transfer_command(command.kind, command.region, &ddr, options));
            continue;
        };
        if let Some(launch) = &kernel.launch {
            let is_shown = options.top.as_ref() == Some(&launch.kernel)
                && options.files == launch.source.files;
            let options = if is_shown { options } else { &of_others };
            let key = (launch.source.clone(), launch.kernel.clone());
            let designs = kernels.entry(key).or_insert_with(|| Some(Designs::default()));
            let simulated =
                designs.as_mut().and_then(|it| it.simulate(options, launch, session).ok());
            if simulated.is_none() {
                // One refusal is enough.
                *designs = None;
            }
            kernel.has_failed = simulated.as_ref().is_none_or(|it| it.fault().is_some());
            command.cycles = simulated.as_ref().map_or(0, |it| it.run.cycles);
            command.period_ps = simulated.map_or(options.clock_ps, |it| it.design.period_ps());
        }
        if session.canceller().is_cancelled() {
            return None;
        }
        replayed.add(command);
    }
    Some(replayed)
}
