//! Events, markers, barriers, profiling, and waiting (OpenCL 1.2, 5.9 to 5.13).

use super::Info::{Uint, Word};
use crate::platform::client::Callback;
use crate::platform::objects::{Context, Handle};
use crate::platform::queue::{
    COMPLETE, CommandType, Event, PROFILING, Place, Queue, SUBMITTED, Work,
};
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};

pub fn create(call: &mut Call) -> Result<Handle> {
    let [context] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    call.create(Event::new(None, CommandType::User, SUBMITTED, 0), Some(context))
}

pub fn set_status(call: &mut Call) -> Result<()> {
    let [handle, status] = call.client.arguments();
    let status = status as i32;
    let event = call.state.objects.get::<Event>(handle)?;
    require(event.command_type == CommandType::User, Status::InvalidEvent)?;
    require(status <= COMPLETE, Status::InvalidValue)?;
    require(event.status == SUBMITTED, Status::InvalidOperation)?;
    call.set_status(handle, status);
    call.run_ready_commands();
    Ok(())
}

pub fn set_callback(call: &mut Call) -> Result<()> {
    let [handle, awaited, function, user_data] = call.client.arguments();
    let awaited = awaited as i32;
    let event = call.state.objects.get_mut::<Event>(handle)?;
    require(function != 0 && (COMPLETE..=SUBMITTED).contains(&awaited), Status::InvalidValue)?;
    event.callbacks.push((awaited, Callback { function, user_data }));
    // It may be due already.
    let status = event.status;
    call.set_status(handle, status);
    Ok(())
}

pub fn wait(call: &mut Call) -> Result<()> {
    let [count, list] = call.client.arguments();
    for event in events_of_one_context(call, count, list)? {
        call.wait_for(event);
    }
    call.afterwards.shares_their_fate = true;
    Ok(())
}

fn events_of_one_context(call: &mut Call, count: u64, list: u64) -> Result<Vec<Handle>> {
    require(count > 0 && list != 0, Status::InvalidValue)?;
    let events = call.client.read_words(list, count)?;
    let context = call.state.objects.context_of::<Event>(events[0])?;
    for &event in &events {
        call.state.objects.get_in::<Event>(context, event)?;
    }
    Ok(events)
}

/// Whatever can run has run already.
pub fn flush(call: &mut Call) -> Result<()> {
    let [queue] = call.client.arguments();
    call.state.objects.get::<Queue>(queue).map(drop)
}

pub fn finish(call: &mut Call) -> Result<()> {
    let [queue] = call.client.arguments();
    call.state.objects.get::<Queue>(queue)?;
    let own = call.state.pending.iter().filter(|command| command.queue == queue);
    for event in Vec::from_iter(own.map(|command| command.event)) {
        call.wait_for(event);
    }
    Ok(())
}

pub fn info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let event = objects.get::<Event>(handle)?;
    call.reply(match name {
        0x11D0 /* COMMAND_QUEUE */ => Word(event.queue.unwrap_or(0)),
        0x11D1 /* COMMAND_TYPE */ => Uint(event.command_type as u32),
        0x11D2 /* REFERENCE_COUNT */ => Uint(objects.references(handle)),
        0x11D3 /* COMMAND_EXECUTION_STATUS */ => Uint(event.status.cast_unsigned()),
        0x11D4 /* CONTEXT */ => Word(objects.context_of::<Event>(handle)?),
        _ => return Err(Status::InvalidValue),
    })
}

pub fn profiling_info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let event = objects.get::<Event>(handle)?;
    let queue = objects.get::<Queue>(event.queue.unwrap_or(0));
    let is_profiled = queue.is_ok_and(|queue| queue.properties & PROFILING != 0);
    require(is_profiled && event.status == COMPLETE, Status::ProfilingInfoNotAvailable)?;
    call.reply(Word(match name {
        0x1280 /* QUEUED */ => event.queued_ns,
        0x1281 /* SUBMIT */ | 0x1282 /* START */ => event.start_ns,
        0x1283 /* END */ => event.end_ns,
        _ => return Err(Status::InvalidValue),
    }))
}

pub fn marker(call: &mut Call) -> Result<()> {
    let place = call.usual_place()?;
    call.enqueue(place, CommandType::Marker, Work::Nothing)
}

pub fn barrier(call: &mut Call) -> Result<()> {
    let place = call.usual_place()?;
    call.enqueue(place, CommandType::Barrier, Work::Nothing)
}

// The rest are OpenCL 1.1's forms of those two.

pub fn old_marker(call: &mut Call) -> Result<()> {
    let [queue, event_address] = call.client.arguments();
    let place = call.place(queue, [0, 0, event_address])?;
    require(event_address != 0, Status::InvalidValue)?;
    call.enqueue(place, CommandType::Marker, Work::Nothing)
}

pub fn old_barrier(call: &mut Call) -> Result<()> {
    let [queue] = call.client.arguments();
    let place = call.place(queue, [0; 3])?;
    call.enqueue(place, CommandType::Barrier, Work::Nothing)
}

pub fn old_wait(call: &mut Call) -> Result<()> {
    let [queue, count, list] = call.client.arguments();
    let place = call.place(queue, [0; 3])?;
    let waits = events_of_one_context(call, count, list)?;
    call.state.objects.get_in::<Event>(place.context, waits[0])?;
    call.enqueue(Place { waits, ..place }, CommandType::Barrier, Work::Nothing)
}
