//! A thread for each of the host's threads. Those of one process share its objects under one lock,
//! which a call gives up only to wait for events.

use std::io::{self, ErrorKind};
use std::os::unix::net::UnixListener;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::thread;

use super::api::{self, Function};
use super::client::{Client, GLANCE};
use super::objects::{Handle, Objects};
use super::queue::Command;
use super::status::{Result, Status};
use super::{Platform, lock};
use crate::frontend::Session;

/// What the platform holds for one host process.
pub struct State {
    pub objects: Objects,
    /// The commands of all queues that cannot run yet, oldest first.
    pub pending: Vec<Command>,
    /// Of the buffers in DDR.
    pub allocated_bytes: u64,
    pub session: Session,
}

/// One call of an OpenCL function.
pub struct Call<'a> {
    pub platform: &'a Platform<'a>,
    pub state: &'a mut State,
    pub client: &'a mut Client,
    pub afterwards: &'a mut Afterwards,
}

/// What a function leaves for the server to do.
#[derive(Default)]
pub struct Afterwards {
    /// The call returns once these have ended. They are held until then.
    pub awaited: Vec<Handle>,
    /// It then fails if one of them has.
    pub shares_their_fate: bool,
    /// The host may have released an event, and its callbacks may still ask about it.
    pub held_for_callbacks: Vec<Handle>,
    /// `clLinkProgram` returns its program even when it fails, for the sake of the log.
    pub object_of_failure: Handle,
}

pub struct Process {
    state: Mutex<State>,
    changed: Condvar,
}

/// By their numbers, from 1. A process is forgotten with its last connection.
pub type Processes = Mutex<Vec<Weak<Process>>>;

/// Returns once the platform has been stopped.
pub fn serve(platform: &Platform, listener: &UnixListener) {
    let processes = &Processes::default();
    thread::scope(|scope| {
        for socket in listener.incoming().take_while(|_| !platform.stop.is_cancelled()) {
            let Ok(client) = socket.and_then(|it| Client::new(it, platform.stop.clone())) else {
                thread::sleep(GLANCE);
                continue;
            };
            // However a conversation ends, the driver sees its socket close, and says so.
            let converse = move || {
                catch_unwind(AssertUnwindSafe(|| converse(platform, processes, client))).ok();
            };
            thread::Builder::new()
                .stack_size(crate::STACK_BYTES)
                .spawn_scoped(scope, converse)
                .ok();
        }
    });
}

pub fn converse(platform: &Platform, processes: &Processes, mut client: Client) -> io::Result<()> {
    let process = greet(platform, processes, &mut client)?;
    answer_calls(platform, &process, &mut client)
}

/// Until the thread ends, or the callbacks that make the calls do.
fn answer_calls(platform: &Platform, process: &Process, client: &mut Client) -> io::Result<()> {
    while let Some(name) = client.next_call()? {
        let afterwards = &mut Afterwards::default();
        let result = answer(platform, process, client, api::function(&name), afterwards);
        let held = std::mem::take(&mut afterwards.held_for_callbacks);
        if !held.is_empty() {
            client.start_callbacks()?;
            answer_calls(platform, process, client)?;
            let mut call = Call { platform, state: &mut lock(&process.state), client, afterwards };
            for event in held {
                call.let_go(event);
            }
        }
        client.end_call(result)?;
    }
    Ok(())
}

/// A process's first connection opens it, and the others join it.
fn greet(
    platform: &Platform,
    processes: &Processes,
    client: &mut Client,
) -> io::Result<Arc<Process>> {
    if client.next_call()?.as_deref() == Some("join") {
        let [number] = client.arguments();
        let known = lock(processes).get(number.wrapping_sub(1) as usize).and_then(Weak::upgrade);
        let process = known.ok_or(ErrorKind::NotFound)?;
        client.end_call(0)?;
        return Ok(process);
    }
    let mut session = Session::remembering();
    session.work_under(platform.stop.clone());
    let state =
        State { objects: Objects::new(client), pending: Vec::new(), allocated_bytes: 0, session };
    let process = Arc::new(Process { state: Mutex::new(state), changed: Condvar::new() });
    let mut processes = lock(processes);
    processes.push(Arc::downgrade(&process));
    client.end_call(processes.len() as u64)?;
    Ok(process)
}

/// Gives what the function returns.
fn answer(
    platform: &Platform,
    process: &Process,
    client: &mut Client,
    function: Function,
    afterwards: &mut Afterwards,
) -> u64 {
    let mut state = lock(&process.state);
    let call = &mut Call { platform, state: &mut state, client, afterwards };
    let result = match function {
        Function::GivesStatus(function) => function(call).map(|()| 0),
        Function::GivesPointer(function) => function(call),
    };
    process.changed.notify_all();

    let is_unfinished = |state: &State| afterwards.awaited.iter().any(|&it| !state.has_ended(it));
    while is_unfinished(&state) && !platform.stop.is_cancelled() {
        (state, _) =
            process.changed.wait_timeout(state, GLANCE).unwrap_or_else(PoisonError::into_inner);
    }
    let call = &mut Call { platform, state: &mut state, client, afterwards };
    let result = call.let_go_of_awaited().and(result);

    let status = result.err().map_or(0, |status| status as i32);
    if let Function::GivesStatus(_) = function {
        return status.cast_unsigned().into();
    }
    // A function that returns a pointer has its status in its last argument.
    let [status_address] = client.last_arguments();
    client.write(status_address, &status.to_le_bytes());
    result.unwrap_or(afterwards.object_of_failure)
}

impl Call<'_> {
    /// Makes the call return only when this event has ended.
    pub fn wait_for(&mut self, event: Handle) {
        self.state.objects.hold(event);
        self.afterwards.awaited.push(event);
    }

    fn let_go_of_awaited(&mut self) -> Result<()> {
        let awaited = std::mem::take(&mut self.afterwards.awaited);
        let has_failed = awaited.iter().any(|&event| self.state.has_failed(event));
        for event in awaited {
            self.let_go(event);
        }
        if has_failed && self.afterwards.shares_their_fate {
            return Err(Status::ExecStatusErrorForEventsInWaitList);
        }
        Ok(())
    }
}
