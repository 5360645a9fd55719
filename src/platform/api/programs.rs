//! Making programs, and asking about them (OpenCL 1.2, 5.6.1 and 5.6.7).

use super::Info::{Bytes, Text, Uint, Word};
use crate::platform::client::WORD_BYTES;
use crate::platform::objects::{Context, Handle};
use crate::platform::program::{Binary, Program};
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};

const BUILD_SUCCESS: i32 = 0;
const BUILD_NONE: i32 = -1;
const BUILD_ERROR: i32 = -2;
/// Of one string or binary. A length beyond it is a slip, such as a failed `ftell`.
const MOST_BYTES: u64 = 1 << 30;

pub fn create_with_source(call: &mut Call) -> Result<Handle> {
    let [context, count, strings, lengths] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    require(count > 0 && strings != 0, Status::InvalidValue)?;
    let strings = call.client.read_words(strings, count)?;
    let lengths = match lengths {
        0 => vec![0; strings.len()],
        address => call.client.read_words(address, count)?,
    };
    let mut source = Vec::new();
    for (string, length) in strings.into_iter().zip(lengths) {
        require(string != 0 && length <= MOST_BYTES, Status::InvalidValue)?;
        source.extend(match length {
            0 => call.client.read_string(string)?,
            _ => call.client.read(string, length)?,
        });
    }
    // Many hosts count the final zero in a length.
    source.retain(|&byte| byte != 0);
    call.create(Program { source: Some(source), ..Program::default() }, Some(context))
}

pub fn create_with_binary(call: &mut Call) -> Result<Handle> {
    let [context, count, devices, lengths, binaries, statuses] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    require(count > 0, Status::InvalidValue)?;
    call.check_devices(count, devices)?;
    // There is one device, so there is one binary.
    let [length] = call.client.read_array(lengths)?;
    let [address] = call.client.read_array(binaries)?;
    let binary = require((1..=MOST_BYTES).contains(&length) && address != 0, Status::InvalidValue)
        .and_then(|()| call.client.read(address, length))
        .and_then(|bytes| Binary::from_bytes(&bytes).ok_or(Status::InvalidBinary));
    let status = binary.as_ref().err().map_or(0, |&status| status as i32);
    call.client.write(statuses, &status.to_le_bytes().repeat(count as usize));
    call.create(Program { binary: Some(binary?), ..Program::default() }, Some(context))
}

/// The device has none.
pub fn create_with_built_in_kernels(call: &mut Call) -> Result<Handle> {
    let [context, count, devices] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    call.check_devices(count, devices)?;
    Err(Status::InvalidValue)
}

pub fn info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let program = objects.get::<Program>(handle)?;
    let binary = || program.binary.as_ref().map(Binary::to_bytes).unwrap_or_default();
    let info = match name {
        0x1160 /* REFERENCE_COUNT */ => Uint(objects.references(handle)),
        0x1161 /* CONTEXT */ => Word(objects.context_of::<Program>(handle)?),
        0x1162 /* NUM_DEVICES */ => Uint(1),
        0x1163 /* DEVICES */ => Word(objects.device),
        0x1164 /* SOURCE */ => Bytes([program.source.as_deref().unwrap_or_default(), &[0]].concat()),
        0x1165 /* BINARY_SIZES */ => Word(binary().len() as u64),
        0x1166 /* BINARIES */ => return give_binary(call, &binary()),
        0x1167 /* NUM_KERNELS */ => Word(program.executable()?.kernels.len() as u64),
        0x1168 /* KERNEL_NAMES */ => {
            let kernels = program.executable()?.kernels.iter();
            Text(Vec::from_iter(kernels.map(|kernel| &*kernel.signature.name)).join(";"))
        }
        _ => return Err(Status::InvalidValue),
    };
    call.reply(info)
}

/// The host passes an array of pointers to where each device's binary goes.
fn give_binary(call: &mut Call, binary: &[u8]) -> Result<()> {
    let [room, pointers, size_address] = call.client.last_arguments();
    if pointers != 0 {
        require(room >= WORD_BYTES, Status::InvalidValue)?;
        let [address] = call.client.read_array(pointers)?;
        call.client.write(address, binary);
    }
    call.client.write(size_address, &WORD_BYTES.to_le_bytes());
    Ok(())
}

pub fn build_info(call: &mut Call) -> Result<()> {
    let [handle, device, name] = call.client.arguments();
    let program = call.state.objects.get::<Program>(handle)?;
    call.check_device(device)?;
    let build = program.build.as_ref();
    let status = match build {
        None => BUILD_NONE,
        Some(build) if build.has_succeeded => BUILD_SUCCESS,
        Some(_) => BUILD_ERROR,
    };
    call.reply(match name {
        0x1181 /* STATUS */ => Uint(status.cast_unsigned()),
        0x1182 /* OPTIONS */ => Text(build.map(|it| it.options.clone()).unwrap_or_default()),
        0x1183 /* LOG */ => Text(build.map(|it| it.log.clone()).unwrap_or_default()),
        0x1184 /* BINARY_TYPE */ => Uint(program.binary.as_ref().map_or(0, |it| it.kind as u32)),
        _ => return Err(Status::InvalidValue),
    })
}
