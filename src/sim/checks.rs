//! Undefined behaviour: which values each check allows, and the warning for one that it does not.

use super::code::Code;
use super::inputs;
use super::tally::Tally;
use super::trace::{ChannelRun, Ending, Run, Stimulus};
use crate::datapath::graph::{Check, Op, OpKind, Watch};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::figures::count;
use crate::memory::plan::{AccessKind, Home};
use crate::origin::Location;
use crate::transform::ir::channels::{Calling, ChannelKind};
use crate::transform::ir::declarations::{BufferId, BufferKind};

/// As starts and lengths. Where a size is unknown nothing can be said, and all is allowed.
pub fn allowed(design: &Design, stimulus: &Stimulus, check: &Check) -> Vec<(u64, u64)> {
    let anything = vec![(0, u64::MAX), (1, u64::MAX)];
    match check {
        Check::Bounds { buffers, bytes } => {
            let starts =
                |(address, size): (u64, u64)| (address, (size + 1).saturating_sub((*bytes).into()));
            let mut allowed = Vec::new();
            for &buffer in buffers {
                match extent(design, stimulus, buffer) {
                    Some(own) => allowed.push(starts(own)),
                    None if stimulus.shared.is_empty() => return anything,
                    None => allowed.extend(
                        stimulus.shared.iter().map(|it| starts((it.start as u64, it.len() as u64))),
                    ),
                }
            }
            allowed
        }
        Check::Divisor => vec![(1, u64::MAX)],
        Check::Cap(_) => Vec::new(),
        Check::Promise { .. } | Check::Assigned(_) => anything,
    }
}

/// Of a call that has returned. A static stream is meant to keep words, and so is one of a task.
pub fn words_left_over(design: &Design, run: &Run) -> Vec<Diagnostic> {
    let (program, network) = (&design.program, &design.memory.network);
    let mut warnings = Vec::new();
    if !matches!(run.ending, Ending::Returned(_)) || program.dataflow.calling == Calling::Endless {
        return warnings;
    }
    for (id, channel) in &program.dataflow.channels {
        let ChannelRun { totals, left, .. } = run.channels[id];
        let Some(buffer) = channel.buffer.map(|it| &program.buffers[it]).filter(|_| left > 0)
        else {
            continue;
        };
        let name = &buffer.name;
        let has_task = [network.writer(id), network.reader(id)]
            .into_iter()
            .flatten()
            .any(|it| program.is_task(it));
        let (message, help) = match channel.kind {
            ChannelKind::Input(_)
                if buffer.is_stream_argument() && inputs::given(design, name).is_some() =>
            {
                (
                    format!(
                        "the call reads {} of the {} words of `{name}`",
                        totals.read,
                        totals.read + left
                    ),
                    "the others would go to the next call",
                )
            }
            ChannelKind::Stream if buffer.symbol.is_none() && !has_task => {
                let verb = if left == 1 { "is" } else { "are" };
                let (written, read) = (totals.written, totals.read);
                let message = format!(
                    "{} {verb} left in `{name}` when the call ends: {written} were written, and {read} read",
                    count(left, "word")
                );
                (
                    message,
                    "C drops them, but the FIFO would give them to the next call; read as many as are written",
                )
            }
            _ => continue,
        };
        warnings.push(Diagnostic::warning(buffer.location, message).help(help));
    }
    warnings
}

/// A buffer's address and size.
fn extent(design: &Design, stimulus: &Stimulus, buffer: BufferId) -> Option<(u64, u64)> {
    let address = match &design.memory.placements[buffer].home {
        Home::OnChip(layout) => layout.address,
        Home::Ddr { base, offset, .. } => {
            offset
                + stimulus.inputs[(*base)?]
                    .iter()
                    .rev()
                    .fold(0, |base, &byte| base << 8 | u64::from(byte))
        }
        Home::Nowhere => return None,
    };
    Some((address, stimulus.sizes[buffer].or(design.program.buffers[buffer].bytes)?))
}

/// One for each place in the source, in the order in which they happened.
pub fn warnings(
    design: &Design,
    stimulus: &Stimulus,
    code: &Code,
    tally: &Tally,
) -> Vec<Diagnostic> {
    let mut faults: Vec<_> = tally.faults.iter().collect();
    faults.sort_by_key(|(_, (cycle, _))| *cycle);
    let mut warnings = Vec::<Diagnostic>::new();
    for (&number, &(cycle, value)) in faults {
        let (function, op) = code.ops[number as usize];
        let op = &design.datapath(function).ops[op];
        let found = match &op.kind {
            OpKind::Check(Check::Promise { watch, .. }) => Some(broken_promise(
                design,
                &design.datapath(function).watches[*watch],
                op,
                cycle,
                value,
            )),
            OpKind::Check(check) => {
                warning(design, stimulus, check, op.origin.location, cycle, value)
            }
            _ => None,
        };
        warnings.extend(
            found.filter(|new| warnings.iter().all(|known| known.location != new.location)),
        );
    }
    warnings
}

/// The first write that missed its array.
pub fn stray_write(
    design: &Design,
    stimulus: &Stimulus,
    code: &Code,
    tally: &Tally,
) -> Option<Diagnostic> {
    let mut faults: Vec<_> = tally.faults.iter().collect();
    faults.sort_by_key(|(_, (cycle, _))| *cycle);
    faults.into_iter().find_map(|(&number, &(cycle, value))| {
        let (function, op) = code.ops[number as usize];
        let op = &design.datapath(function).ops[op];
        let OpKind::Check(check @ Check::Bounds { .. }) = &op.kind else { return None };
        if design.memory.accesses[op.access?].kind != AccessKind::Store {
            return None;
        }
        let location = op.origin.location;
        let in_no_array = || {
            let message = format!("in cycle {cycle} the address {value:#x} lies in no array");
            Diagnostic::warning(location, message).help("check how the pointer is worked out")
        };
        Some(warning(design, stimulus, check, location, cycle, value).unwrap_or_else(in_no_array))
    })
}

/// `op` stands for the later of the two accesses, which met `passes` apart.
fn broken_promise(design: &Design, watch: &Watch, op: &Op, cycle: u64, passes: u64) -> Diagnostic {
    let mut places =
        watch.promise.pragmas.iter().map(|&pragma| design.translation.pragmas[pragma].location);
    let location = places.next_back();
    let others: String = places.map(|other| format!(", or that of line {}", other.line)).collect();
    let access = op.origin.location.map_or("an access".into(), |at| format!("line {}", at.line));
    let does = if watch.later == AccessKind::Load { "reads" } else { "writes" };
    let was = if watch.earlier == AccessKind::Load { "read" } else { "written" };
    let when = match passes {
        0 => "in the same pass".into(),
        _ => format!("{} of the pipeline earlier", count(passes, "iteration")),
    };
    let message = format!(
        "in cycle {cycle} the call breaks this promise{others}: {access} {does} an element that was {was} {when}"
    );
    Diagnostic::warning(location, message)
        .help("the hardware relies on it, so the results may be wrong; remove the pragma, or give the true `distance=`")
}

fn warning(
    design: &Design,
    stimulus: &Stimulus,
    check: &Check,
    location: Option<Location>,
    cycle: u64,
    value: u64,
) -> Option<Diagnostic> {
    let (message, help) = match check {
        Check::Promise { .. } | Check::Assigned(_) => return None,
        Check::Divisor => (
            format!("in cycle {cycle} this divides by zero"),
            "C leaves the result undefined; this circuit gives a quotient of all ones, and the dividend as remainder"
                .into(),
        ),
        Check::Cap(id) => {
            let (name, cap) = (&design.program.buffers[*id].name, extent(design, stimulus, *id)?.1);
            (
                format!(
                    "in cycle {cycle} `{name}` needs {value} bytes, which passes its cap of {cap}, so the call ends with `ap_fault`"
                ),
                format!("give `{name}` a fixed size that is large enough"),
            )
        }
        Check::Bounds { buffers, bytes } => {
            let extents = buffers.iter().filter_map(|&id| Some((id, extent(design, stimulus, id)?)));
            let offsets = extents.map(|(id, (address, size))| (id, value.wrapping_sub(address) as i64, size as i64));
            let (id, offset, size) = offsets.min_by_key(|&(_, offset, size)| offset.abs_diff(offset.clamp(0, size)))?;
            let buffer = &design.program.buffers[id];
            let (name, element) = (&buffer.name, buffer.element.bytes().max(1) as i64);
            // Of a wide access that starts inside, the first element that is not.
            let is_partly_inside = (0..size).contains(&offset) && i64::from(*bytes) > element;
            let index = if is_partly_inside { size / element } else { offset.div_euclid(element) };
            let has = match size / element {
                1 => "1 element".into(),
                count if buffer.dimensions.len() > 1 => format!("{count} elements in all"),
                count => format!("{count} elements"),
            };
            let help = match buffer.kind {
                BufferKind::Argument if design.options.launch.is_some() => {
                    format!("check the index, and what the host passes for `{name}`")
                }
                BufferKind::Argument => format!("check the index, or give a longer array with `--arg {name}=[COUNT]`"),
                _ => "check the index: the circuit has no guard, and reaches some other word".into(),
            };
            (format!("in cycle {cycle} index {index} is out of bounds for `{name}`, which has {has}"), help)
        }
    };
    Some(Diagnostic::warning(location, message).help(help))
}
