//! Simulates the call that a request describes, and tells the client what it has changed.
//!
//! A bare pointer does not say how much lies behind it, and a stream may hold far more than one call
//! reads. So the client sends a *window* of each. A call that comes to the end of one is taken back,
//! and made again with a larger window. Each array is copied to an aligned place of its own in the
//! simulated DDR, so its native address does not matter.

use super::shared;
use super::slots::{Content, Slot};
use super::wire::{Answer, Order, Part, parts};
use crate::cancel::Cancel;
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::memory::plan::Home;
use crate::sim::inputs::{Given, ram_port};
use crate::sim::series::{Attempt, Caller, Outcome, Series};
use crate::sim::trace::{Ending, Progress};
use crate::transform::ir::channels::Calling;
use crate::transform::ir::declarations::{BufferId, BufferKind};

const FIRST_WINDOW_ELEMENTS: u64 = 16;
const FIRST_SHARED_BYTES: u64 = 4096;
const WINDOW_GROWTH: u64 = 8;
const MOST_WINDOW_BYTES: u64 = 128 << 20;
const PROGRESS_CYCLES: u64 = 1 << 20;

/// Another slot, and how many bytes further on its array starts.
type Neighbour = (usize, u64);

pub struct Server<'a> {
    design: &'a Design,
    slots: &'a [Slot],
    cancel: &'a Cancel,
    progress: &'a dyn Fn(Progress),
    caller: Caller<'a>,
    /// By slot, in bytes. Empty until the client has been told.
    windows: Option<Vec<u64>>,
    workspace: Option<Vec<u8>>,
    /// By slot, how far the design may reach, where there is a limit.
    pub most_bytes: Vec<Option<u64>>,
    /// The two arguments that have been found to overlap, if that has ended the bench.
    pub overlapping: Vec<String>,
}

impl<'a> Server<'a> {
    pub fn new(
        design: &'a Design,
        slots: &'a [Slot],
        cancel: &'a Cancel,
        progress: &'a dyn Fn(Progress),
    ) -> Self {
        Self {
            design,
            slots,
            cancel,
            progress,
            caller: Caller::new(design),
            windows: None,
            workspace: None,
            most_bytes: Vec::new(),
            overlapping: Vec::new(),
        }
    }

    pub fn finish(self, outcome: Outcome) -> Series {
        self.caller.finish(outcome)
    }

    pub fn answer(&mut self, request: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let parts = parts(request).filter(|parts| parts.len() == self.slots.len());
        let mut parts = parts.ok_or_else(|| {
            Diagnostic::error(None, "the test bench has overwritten its own memory")
        })?;
        for (part, most) in parts.iter_mut().zip(&self.most_bytes) {
            let length = most.unwrap_or(u64::MAX).min(part.bytes.len() as u64);
            part.bytes = &part.bytes[..length as usize];
        }
        let Some(windows) = &self.windows.clone() else {
            return Ok(
                self.ask_for(self.slots.iter().map(|slot| self.first_window(slot)).collect())
            );
        };
        let neighbours =
            self.neighbours(&parts).map_err(|(one, other)| self.overlap(one, other))?;
        let (given, open) = self.given(&parts, windows, &neighbours);
        let attempt = self.caller.attempt(&given, &open, self.cancel.flag())?;

        let mut wider = windows.clone();
        for (number, slot) in self.slots.iter().enumerate() {
            let is_too_small = match slot.content {
                Content::Array(buffer) => attempt.missed.contains(&buffer),
                Content::Stream(port, buffer) => {
                    let taken = self.caller.traffic(port).0 * self.element_bytes(buffer);
                    open.contains(&buffer) && taken == windows[number]
                }
                Content::Shared { .. } => {
                    let is_filled = parts[number].bytes.len() as u64 == windows[number];
                    is_filled
                        && windows[number] < MOST_WINDOW_BYTES
                        && attempt.missed.iter().any(|&it| self.is_host_memory(it))
                }
                Content::Scalar { .. } => false,
            };
            match neighbours[number] {
                Some((other, distance)) if is_too_small && distance <= windows[number] => {
                    return Err(self.overlap(number, other));
                }
                _ if is_too_small => wider[number] *= WINDOW_GROWTH,
                _ => {}
            }
        }
        if wider != *windows {
            self.caller.take_back(attempt);
            return Ok(self.ask_for(wider));
        }
        self.conclude(attempt, &given)
    }

    fn is_host_memory(&self, buffer: BufferId) -> bool {
        matches!(self.design.memory.placements[buffer].home, Home::Ddr { base: None, .. })
    }

    fn element_bytes(&self, buffer: BufferId) -> u64 {
        self.design.program.buffers[buffer].element.bytes().max(1)
    }

    fn first_window(&self, slot: &Slot) -> u64 {
        let program = &self.design.program;
        match slot.content {
            Content::Scalar { argument } => program.arguments[argument].ty.bytes(),
            Content::Shared { .. } => FIRST_SHARED_BYTES,
            Content::Stream(port, _) if !program.dataflow.channels[port].kind.is_input() => 0,
            Content::Array(buffer) | Content::Stream(_, buffer) => program.buffers[buffer]
                .bytes
                .unwrap_or(FIRST_WINDOW_ELEMENTS * self.element_bytes(buffer)),
        }
    }

    fn ask_for(&mut self, windows: Vec<u64>) -> Vec<u8> {
        let mut answer = Answer::default();
        for (slot, &bytes) in windows.iter().enumerate() {
            answer.add(Order::Want, slot, bytes, &[]);
        }
        answer.add(Order::Again, 0, 0, &[]);
        self.windows = Some(windows);
        answer.0
    }

    /// For each array, the nearest other that starts within or after it, and how far on. Only pairs
    /// count of which the design writes one. The error is a pair whose declared lengths overlap.
    fn neighbours(&self, parts: &[Part]) -> Result<Vec<Option<Neighbour>>, (usize, usize)> {
        let array = |number: usize| match self.slots[number].content {
            Content::Array(buffer) if parts[number].address != 0 => Some(buffer),
            _ => None,
        };
        let is_written = |buffer: BufferId| {
            let dataflow = &self.design.program.dataflow;
            let port = dataflow.channel_of(buffer).map(|id| dataflow.channels[id].kind);
            self.design.memory.is_written[buffer]
                || port.is_some_and(|it| it.is_port() && !it.is_input())
        };
        let mut neighbours = vec![None; parts.len()];
        for (number, buffer) in (0..parts.len()).filter_map(|number| Some((number, array(number)?)))
        {
            let distance = |other: usize| {
                array(other)
                    .filter(|&it| other != number && (is_written(it) || is_written(buffer)))?;
                Some((other, parts[other].address.checked_sub(parts[number].address)?))
            };
            neighbours[number] = (0..parts.len()).filter_map(distance).min_by_key(|it| it.1);
            if let Some(((other, distance), bytes)) =
                neighbours[number].zip(self.design.program.buffers[buffer].bytes)
                && distance < bytes
            {
                return Err((number, other));
            }
        }
        Ok(neighbours)
    }

    fn overlap(&mut self, first: usize, second: usize) -> Diagnostic {
        let [first, second] = [first, second].map(|number| match self.slots[number].content {
            Content::Array(buffer) | Content::Stream(_, buffer) => {
                &self.design.program.buffers[buffer]
            }
            _ => unreachable!("only arrays have neighbours"),
        });
        if [first, second].iter().all(|it| it.kind == BufferKind::Argument) {
            self.overlapping = vec![first.name.clone(), second.name.clone()];
        }
        let message = format!(
            "in call {} the test bench passes arrays that overlap for `{}` and `{}`",
            self.caller.calls() + 1,
            first.name,
            second.name
        );
        Diagnostic::error(first.location, message)
            .help("a global or a stream port cannot share its memory with an argument: pass a copy")
    }

    /// And the buffers of which there may be more than is given.
    fn given(
        &self,
        parts: &[Part],
        windows: &[u64],
        neighbours: &[Option<Neighbour>],
    ) -> (Given, Vec<BufferId>) {
        let mut given = Given { workspace: self.workspace.clone(), ..Given::default() };
        let (mut open, mut shared) = (Vec::new(), Vec::new());
        for (number, (slot, part)) in self.slots.iter().zip(parts).enumerate() {
            let buffer = match slot.content {
                Content::Scalar { argument } => {
                    given.scalars.insert(argument, part.bytes.to_vec());
                    continue;
                }
                Content::Shared { argument } => {
                    shared.push((argument, *part));
                    if part.bytes.len() as u64 == windows[number]
                        && windows[number] < MOST_WINDOW_BYTES
                    {
                        open.extend(
                            self.design
                                .program
                                .buffers
                                .keys()
                                .filter(|&it| self.is_host_memory(it)),
                        );
                    }
                    continue;
                }
                Content::Array(buffer) | Content::Stream(_, buffer) => buffer,
            };
            let length =
                neighbours[number].map_or(u64::MAX, |it| it.1).min(part.bytes.len() as u64);
            given.arrays.insert(buffer, part.bytes[..length as usize].to_vec());
            let declared = &self.design.program.buffers[buffer];
            let may_grow = match declared.kind {
                BufferKind::StreamPort => declared.is_stream_argument(),
                _ => ram_port(self.design, buffer).is_none() && declared.host_use.is_none(),
            };
            let is_filled = part.bytes.len() as u64 == windows[number];
            if may_grow && is_filled && (1..MOST_WINDOW_BYTES).contains(&windows[number]) {
                open.push(buffer);
            }
        }
        given.shared = shared::blocks(shared);
        (given, open)
    }

    fn conclude(&mut self, mut attempt: Attempt, given: &Given) -> Result<Vec<u8>, Diagnostic> {
        let mut answer = Answer::default();
        let mut has_moved = false;
        for (number, slot) in self.slots.iter().enumerate() {
            match slot.content {
                Content::Scalar { .. } => {}
                Content::Shared { argument } => {
                    let blocks = given.shared.iter().zip(&attempt.host.stimulus.shared);
                    for (block, range) in
                        blocks.filter(|(block, _)| block.pointers[0].0 == argument)
                    {
                        answer.add_changes(number, &block.bytes, &attempt.memory[range.clone()]);
                    }
                }
                Content::Array(buffer) => {
                    let after =
                        attempt.host.array(buffer).map_or(&[][..], |range| &attempt.memory[range]);
                    answer.add_changes(number, &given.arrays[&buffer], after);
                }
                Content::Stream(port, buffer) => {
                    let channel = &self.design.program.dataflow.channels[port];
                    let (moved, delivered) = self.caller.traffic(port);
                    has_moved |= moved > 0;
                    let bytes = self.element_bytes(buffer) as usize;
                    let words: Vec<u8> = delivered
                        .iter()
                        .flat_map(|it| channel.word.unpack(it).to_le_bytes(bytes))
                        .collect();
                    match channel.kind.is_input() {
                        true => answer.add(Order::Take, number, moved, &[]),
                        false => answer.add(Order::Give, number, delivered.len() as u64, &words),
                    }
                }
            }
        }
        if !attempt.printed.is_empty() {
            answer.add(Order::Print, 0, 0, attempt.printed.as_bytes());
        }
        let ending = attempt.ending.clone();
        if self.design.memory.workspace.is_some() {
            self.workspace = Some(std::mem::take(&mut attempt.workspace));
        }
        // A design that runs freely and has nothing to do is not really called.
        let is_endless = self.design.program.dataflow.calling == Calling::Endless;
        let cycles = self.caller.cycles();
        if has_moved || !is_endless || !matches!(ending, Ending::Returned(_)) {
            self.caller.keep(attempt, given)?;
        } else {
            self.caller.take_back(attempt);
        }
        if cycles / PROGRESS_CYCLES != self.caller.cycles() / PROGRESS_CYCLES {
            (self.progress)(Progress { cycles: self.caller.cycles(), estimated_cycles: None });
        }

        let fate = match ending {
            Ending::Returned(result) => {
                let bytes =
                    self.design.program.returns.as_ref().map_or(0, |ty| ty.bytes() as usize);
                answer.add(Order::Return, 0, 0, &result.unwrap_or_default().to_le_bytes(bytes));
                return Ok(answer.0);
            }
            Ending::Deadlock(_) => "deadlocks",
            Ending::Limit => "has not returned at the limit that --cycle-limit sets",
            Ending::Cancelled => "was cancelled",
        };
        Err(Diagnostic::error(
            None,
            format!("the test bench cannot go on, as its call {} {fate}", self.caller.calls()),
        ))
    }
}
