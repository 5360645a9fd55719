//! Contexts and command queues (OpenCL 1.2, 4.4 and 5.1).

use super::Info::{Uint, Word, Words};
use crate::platform::client::{Callback, WORD_BYTES};
use crate::platform::objects::{Context, Handle};
use crate::platform::queue::{OUT_OF_ORDER, PROFILING, Queue};
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};

const CONTEXT_PLATFORM: u64 = 0x1084;
const CONTEXT_INTEROP_USER_SYNC: u64 = 0x1085;
const QUEUE_PROPERTIES: u64 = 0x1093;

pub fn create(call: &mut Call) -> Result<Handle> {
    let [properties, count, devices, function, user_data] = call.client.arguments();
    let context = context_with(call, properties, Callback::optional(function, user_data)?)?;
    require(count > 0, Status::InvalidValue)?;
    call.check_devices(count, devices)?;
    call.platform.log().has_context = true;
    call.create(context, None)
}

pub fn create_from_type(call: &mut Call) -> Result<Handle> {
    let [properties, types, function, user_data] = call.client.arguments();
    let context = context_with(call, properties, Callback::optional(function, user_data)?)?;
    call.platform.check_type(types)?;
    call.platform.log().has_context = true;
    call.create(context, None)
}

fn context_with(call: &mut Call, address: u64, on_error: Option<Callback>) -> Result<Context> {
    let known = [CONTEXT_PLATFORM, CONTEXT_INTEROP_USER_SYNC];
    let mut properties = Vec::new();
    for [name, value] in read_properties(call, address, &known, Status::InvalidProperty)? {
        match name {
            CONTEXT_PLATFORM => {
                require(value == call.state.objects.platform, Status::InvalidPlatform)?
            }
            _ => require(value <= 1, Status::InvalidProperty)?,
        }
        properties.extend([name, value]);
    }
    properties.extend((address != 0).then_some(0));
    Ok(Context { properties, on_error })
}

/// Names with their values, up to a zero. Each name must be known, and come once.
fn read_properties(
    call: &mut Call,
    mut address: u64,
    known: &[u64],
    otherwise: Status,
) -> Result<Vec<[u64; 2]>> {
    let mut properties: Vec<[u64; 2]> = Vec::new();
    while address != 0 && call.client.read_array(address)? != [0] {
        let [name, value] = call.client.read_array(address)?;
        require(known.contains(&name) && properties.iter().all(|it| it[0] != name), otherwise)?;
        properties.push([name, value]);
        address += 2 * WORD_BYTES;
    }
    Ok(properties)
}

pub fn info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let context = objects.get::<Context>(handle)?;
    call.reply(match name {
        0x1080 /* REFERENCE_COUNT */ => Uint(objects.references(handle)),
        0x1081 /* DEVICES */ => Word(objects.device),
        0x1082 /* PROPERTIES */ => Words(context.properties.clone()),
        0x1083 /* NUM_DEVICES */ => Uint(1),
        _ => return Err(Status::InvalidValue),
    })
}

pub fn create_queue(call: &mut Call) -> Result<Handle> {
    let [_, _, properties] = call.client.arguments();
    queue_with(call, properties)
}

/// It is of OpenCL 2.0, but programs that were compiled with newer headers call it without asking.
pub fn create_queue_with_properties(call: &mut Call) -> Result<Handle> {
    let [_, _, address] = call.client.arguments();
    let list = read_properties(call, address, &[QUEUE_PROPERTIES], Status::InvalidValue)?;
    queue_with(call, list.first().map_or(0, |&[_, value]| value))
}

fn queue_with(call: &mut Call, properties: u64) -> Result<Handle> {
    let [context, device] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    call.check_device(device)?;
    require(properties & !(OUT_OF_ORDER | PROFILING) == 0, Status::InvalidValue)?;
    call.create(Queue { properties }, Some(context))
}

pub fn queue_info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let queue = objects.get::<Queue>(handle)?;
    call.reply(match name {
        0x1090 /* CONTEXT */ => Word(objects.context_of::<Queue>(handle)?),
        0x1091 /* DEVICE */ => Word(objects.device),
        0x1092 /* REFERENCE_COUNT */ => Uint(objects.references(handle)),
        QUEUE_PROPERTIES => Word(queue.properties),
        _ => return Err(Status::InvalidValue),
    })
}
