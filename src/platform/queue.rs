//! Command queues and events.
//!
//! The device does one thing at a time, and a command runs as soon as it may. Only a user event can
//! hold one back, so nearly all have ended by the time that their `clEnqueue` call returns.

use rustc_hash::FxHashSet;

use super::client::Callback;
use super::launch::Request;
use super::memory::Transfer;
use super::objects::Handle;
use super::server::{Call, State};
use super::status::{Result, Status};

/// An event's status counts down to `COMPLETE`. A negative one is an error.
pub const QUEUED: i32 = 3;
pub const SUBMITTED: i32 = 2;
pub const COMPLETE: i32 = 0;

pub const OUT_OF_ORDER: u64 = 1 << 0;
pub const PROFILING: u64 = 1 << 1;

pub struct Queue {
    pub properties: u64,
}

pub struct Event {
    /// None for a user event.
    pub queue: Option<Handle>,
    pub command_type: CommandType,
    pub status: i32,
    /// On the device's clock.
    pub queued_ns: u64,
    pub start_ns: u64,
    pub end_ns: u64,
    /// Each with the status that it waits for.
    pub callbacks: Vec<(i32, Callback)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandType {
    NdRangeKernel = 0x11F0,
    Task = 0x11F1,
    ReadBuffer = 0x11F3,
    WriteBuffer = 0x11F4,
    CopyBuffer = 0x11F5,
    MapBuffer = 0x11FB,
    UnmapMemObject = 0x11FD,
    Marker = 0x11FE,
    ReadBufferRect = 0x1201,
    WriteBufferRect = 0x1202,
    CopyBufferRect = 0x1203,
    User = 0x1204,
    Barrier = 0x1205,
    MigrateMemObjects = 0x1206,
    FillBuffer = 0x1207,
}

/// Where a command goes, and what it waits for.
pub struct Place {
    pub queue: Handle,
    pub context: Handle,
    pub waits: Vec<Handle>,
    /// Where the host wants the command's event; 0 if it does not.
    pub event_address: u64,
    pub is_blocking: bool,
}

pub enum Work {
    Nothing,
    Transfer(Transfer),
    Launch(Request),
}

pub struct Command {
    pub queue: Handle,
    pub event: Handle,
    waits: Vec<Handle>,
    /// Whether it waits for all earlier commands of its queue, and whether all later ones wait for it.
    follows_earlier: bool,
    precedes_later: bool,
    work: Work,
}

impl Event {
    pub fn new(queue: Option<Handle>, command_type: CommandType, status: i32, now_ns: u64) -> Self {
        let callbacks = Vec::new();
        Self { queue, command_type, status, queued_ns: now_ns, start_ns: 0, end_ns: 0, callbacks }
    }
}

impl Command {
    /// All that must last until it has run.
    fn needs(&self) -> Vec<Handle> {
        let used = match &self.work {
            Work::Nothing => Vec::new(),
            Work::Transfer(transfer) => transfer.buffers(),
            Work::Launch(request) => request.objects(),
        };
        [&[self.event], &self.waits[..], &used].concat()
    }
}

impl State {
    fn status_of(&self, event: Handle) -> i32 {
        self.objects.get::<Event>(event).map_or(COMPLETE, |event| event.status)
    }

    pub fn has_ended(&self, event: Handle) -> bool {
        self.status_of(event) <= COMPLETE
    }

    pub fn has_failed(&self, event: Handle) -> bool {
        self.status_of(event) < COMPLETE
    }
}

impl Call<'_> {
    pub fn enqueue(&mut self, place: Place, command_type: CommandType, work: Work) -> Result<()> {
        let Place { queue, waits, .. } = place;
        let is_in_order = self.state.objects.get::<Queue>(queue)?.properties & OUT_OF_ORDER == 0;
        let now_ns = self.platform.log().now_ns;
        let event =
            self.create(Event::new(Some(queue), command_type, QUEUED, now_ns), Some(queue))?;

        let is_fence = matches!(command_type, CommandType::Marker | CommandType::Barrier);
        let command = Command {
            queue,
            event,
            follows_earlier: is_in_order || (is_fence && waits.is_empty()),
            precedes_later: command_type == CommandType::Barrier,
            waits,
            work,
        };
        for handle in command.needs() {
            self.state.objects.hold(handle);
        }
        self.state.pending.push(command);

        if place.is_blocking {
            self.wait_for(event);
            self.afterwards.shares_their_fate = true;
        }
        match place.event_address {
            0 => self.release::<Event>(event)?,
            address => self.client.write(address, &event.to_le_bytes()),
        }
        self.run_ready_commands();
        Ok(())
    }

    /// A command waits only for older ones and for user events, so one pass finds all that can run.
    pub fn run_ready_commands(&mut self) {
        // The queues in which a command has stayed behind, and those in which a barrier has.
        let mut behind = FxHashSet::default();
        let mut barred = FxHashSet::default();
        for command in std::mem::take(&mut self.state.pending) {
            let queue = command.queue;
            let is_doomed = command.waits.iter().any(|&event| self.state.has_failed(event));
            let has_its_events = command.waits.iter().all(|&event| self.state.has_ended(event));
            let is_held_back =
                barred.contains(&queue) || (command.follows_earlier && behind.contains(&queue));
            if is_doomed {
                self.conclude(&command, Err(Status::ExecStatusErrorForEventsInWaitList));
            } else if has_its_events && !is_held_back {
                self.execute(&command);
            } else {
                behind.insert(queue);
                if command.precedes_later {
                    barred.insert(queue);
                }
                self.state.pending.push(command);
            }
        }
    }

    fn execute(&mut self, command: &Command) {
        let result = match &command.work {
            Work::Nothing => Ok(0),
            Work::Transfer(transfer) => self.transfer(transfer),
            Work::Launch(request) => self.launch(request),
        };
        self.conclude(command, result);
    }

    /// `result` has the nanoseconds that it took.
    fn conclude(&mut self, command: &Command, result: Result<u64>) {
        let now_ns = self.platform.log().now_ns;
        if let Ok(event) = self.state.objects.get_mut::<Event>(command.event) {
            event.start_ns = now_ns - result.unwrap_or(0);
            event.end_ns = now_ns;
        }
        self.set_status(command.event, result.map_or_else(|status| status as i32, |_| COMPLETE));
        for handle in command.needs() {
            self.let_go(handle);
        }
    }

    /// Calls the callbacks that the status has reached, in the order of the statuses.
    pub fn set_status(&mut self, handle: Handle, status: i32) {
        let Ok(event) = self.state.objects.get_mut::<Event>(handle) else { return };
        event.status = status;
        let mut due =
            Vec::from_iter(event.callbacks.extract_if(.., |(awaited, _)| status <= *awaited));
        due.sort_by_key(|&(awaited, _)| -awaited);
        for (awaited, callback) in due {
            let told = if status < COMPLETE { status } else { awaited };
            self.state.objects.hold(handle);
            self.afterwards.held_for_callbacks.push(handle);
            self.client.call_back(callback, &[handle, i64::from(told).cast_unsigned()]);
        }
    }
}
