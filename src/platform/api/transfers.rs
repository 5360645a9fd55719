//! Reading, writing, copying, filling and mapping buffers (OpenCL 1.2, 5.2.2 to 5.2.4, and 5.4.2).

use super::buffers::{HOST_NO_ACCESS, HOST_READ_ONLY, HOST_WRITE_ONLY};
use crate::platform::log::Kind;
use crate::platform::memory::{Buffer, End, Mapping, Store, Supply, Transfer};
use crate::platform::objects::Handle;
use crate::platform::queue::{CommandType, Place, Work};
use crate::platform::rectangle::Rectangle;
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};

const MAP_READ: u64 = 1 << 0;
const MAP_WRITE: u64 = 1 << 1;
const MAP_WRITE_INVALIDATE_REGION: u64 = 1 << 2;
/// That of a `long16`.
const LARGEST_PATTERN_BYTES: u64 = 128;

/// The two sides of a read or a write.
struct Sides {
    buffer: Rectangle,
    host: Rectangle,
}

pub fn read(call: &mut Call) -> Result<()> {
    with_host(call, Kind::Read, CommandType::ReadBuffer, rows)
}

pub fn write(call: &mut Call) -> Result<()> {
    with_host(call, Kind::Write, CommandType::WriteBuffer, rows)
}

pub fn read_rectangle(call: &mut Call) -> Result<()> {
    with_host(call, Kind::Read, CommandType::ReadBufferRect, rectangles)
}

pub fn write_rectangle(call: &mut Call) -> Result<()> {
    with_host(call, Kind::Write, CommandType::WriteBufferRect, rectangles)
}

fn with_host(
    call: &mut Call,
    kind: Kind,
    command_type: CommandType,
    sides: fn(&mut Call) -> Result<Sides>,
) -> Result<()> {
    let [_, buffer, is_blocking] = call.client.arguments();
    let place = Place { is_blocking: is_blocking != 0, ..call.usual_place()? };
    let flags = call.state.objects.get_in::<Buffer>(place.context, buffer)?.flags;
    let sides = sides(call)?;
    let device = part_of(call, buffer, sides.buffer)?;
    check_access(flags, kind)?;
    let host = End::Host(sides.host);
    let [from, to] = if kind == Kind::Read { [device, host] } else { [host, device] };
    call.enqueue(place, command_type, moving(kind, from, to))
}

fn rows(call: &mut Call) -> Result<Sides> {
    let [_, _, _, offset, bytes, address] = call.client.arguments();
    require(address != 0, Status::InvalidValue)?;
    Ok(Sides { buffer: Rectangle::row(offset, bytes)?, host: Rectangle::row(address, bytes)? })
}

fn rectangles(call: &mut Call) -> Result<Sides> {
    let [.., address] = call.client.arguments::<11>();
    require(address != 0, Status::InvalidValue)?;
    let [buffer, host] = two_rectangles(call)?;
    Ok(Sides { buffer, host: host.shifted(address)? })
}

/// All three functions have them in the same arguments.
fn two_rectangles(call: &mut Call) -> Result<[Rectangle; 2]> {
    let [_, _, _, origin, other_origin, region, row, slice, other_row, other_slice] =
        call.client.arguments();
    let region = call.client.read_array(region)?;
    Ok([
        Rectangle::new(call.client.read_array(origin)?, region, row, slice)?,
        Rectangle::new(call.client.read_array(other_origin)?, region, other_row, other_slice)?,
    ])
}

fn part_of(call: &Call, buffer: Handle, part: Rectangle) -> Result<End> {
    require(part.end <= call.state.objects.get::<Buffer>(buffer)?.bytes, Status::InvalidValue)?;
    Ok(End::Buffer(buffer, part))
}

/// Whether a buffer's flags let the host read it, or write it.
fn check_access(flags: u64, kind: Kind) -> Result<()> {
    let only_the_other = if kind == Kind::Read { HOST_WRITE_ONLY } else { HOST_READ_ONLY };
    require(flags & (only_the_other | HOST_NO_ACCESS) == 0, Status::InvalidOperation)
}

fn moving(kind: Kind, from: End, to: End) -> Work {
    Work::Transfer(Transfer { kind, from: Supply::End(from), to })
}

pub fn copy(call: &mut Call) -> Result<()> {
    between_buffers(call, CommandType::CopyBuffer, |call| {
        let [_, _, _, from, to, bytes] = call.client.arguments();
        Ok([Rectangle::row(from, bytes)?, Rectangle::row(to, bytes)?])
    })
}

pub fn copy_rectangle(call: &mut Call) -> Result<()> {
    between_buffers(call, CommandType::CopyBufferRect, |call| {
        let [_, source, target] = call.client.arguments();
        let [from, to] = two_rectangles(call)?;
        let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
        require(source != target || shares_a_pitch, Status::InvalidValue)?;
        Ok([from, to])
    })
}

fn between_buffers(
    call: &mut Call,
    command_type: CommandType,
    parts: fn(&mut Call) -> Result<[Rectangle; 2]>,
) -> Result<()> {
    let [_, source, target] = call.client.arguments();
    let place = call.usual_place()?;
    for buffer in [source, target] {
        call.state.objects.get_in::<Buffer>(place.context, buffer)?;
    }
    let [from, to] = parts(call)?;
    let work = moving(Kind::Copy, part_of(call, source, from)?, part_of(call, target, to)?);

    let (source_root, source_start) = call.root_of(source)?;
    let (target_root, target_start) = call.root_of(target)?;
    if source_root == target_root && from.shifted(source_start)?.overlaps(to.shifted(target_start)?)
    {
        return Err(Status::MemCopyOverlap);
    }
    call.enqueue(place, command_type, work)
}

pub fn fill(call: &mut Call) -> Result<()> {
    let [_, buffer, pattern, pattern_bytes, offset, bytes] = call.client.arguments();
    let place = call.usual_place()?;
    let buffer_bytes = call.state.objects.get_in::<Buffer>(place.context, buffer)?.bytes;
    let is_valid = pattern != 0
        && pattern_bytes.is_power_of_two()
        && pattern_bytes <= LARGEST_PATTERN_BYTES
        && offset.is_multiple_of(pattern_bytes)
        && bytes.is_multiple_of(pattern_bytes)
        && offset <= buffer_bytes;
    require(is_valid, Status::InvalidValue)?;
    if bytes == 0 {
        return call.enqueue(place, CommandType::FillBuffer, Work::Nothing);
    }
    let to = part_of(call, buffer, Rectangle::row(offset, bytes)?)?;
    let from = Supply::Pattern(call.client.read(pattern, pattern_bytes)?);
    call.enqueue(
        place,
        CommandType::FillBuffer,
        Work::Transfer(Transfer { kind: Kind::Fill, from, to }),
    )
}

pub fn map(call: &mut Call) -> Result<u64> {
    let [queue, buffer, is_blocking, access, offset, bytes, count, list, event] =
        call.client.arguments();
    let place = Place { is_blocking: is_blocking != 0, ..call.place(queue, [count, list, event])? };
    let flags = call.state.objects.get_in::<Buffer>(place.context, buffer)?.flags;
    let part = Rectangle::row(offset, bytes)?;
    let device = part_of(call, buffer, part)?;
    require(access <= MAP_WRITE_INVALIDATE_REGION, Status::InvalidValue)?;
    if access & MAP_READ != 0 {
        check_access(flags, Kind::Read)?;
    }
    if access & (MAP_WRITE | MAP_WRITE_INVALIDATE_REGION) != 0 {
        check_access(flags, Kind::Write)?;
    }

    let host = part.shifted(window_of(call, buffer)?)?;
    let mapping = Mapping { address: host.start, part, may_be_written: access != MAP_READ };
    call.state.objects.get_mut::<Buffer>(buffer)?.mappings.push(mapping);
    let work = match access {
        MAP_WRITE_INVALIDATE_REGION => Work::Nothing,
        _ => moving(Kind::Map, device, End::Host(host)),
    };
    call.enqueue(place, CommandType::MapBuffer, work)?;
    Ok(host.start)
}

/// The address at which the host sees the start of a buffer.
fn window_of(call: &mut Call, handle: Handle) -> Result<u64> {
    let (root, start) = call.root_of(handle)?;
    let buffer = call.state.objects.get_mut::<Buffer>(root)?;
    if buffer.window == 0 {
        buffer.window = match buffer.store {
            Store::Host { address } => address,
            _ => call.client.allocate(buffer.bytes)?,
        };
    }
    buffer.window.checked_add(start).ok_or(Status::InvalidValue)
}

pub fn unmap(call: &mut Call) -> Result<()> {
    let [_, buffer, address] = call.client.arguments();
    let place = call.usual_place()?;
    call.state.objects.get_in::<Buffer>(place.context, buffer)?;
    let mappings = &mut call.state.objects.get_mut::<Buffer>(buffer)?.mappings;
    let index =
        mappings.iter().rposition(|it| it.address == address).ok_or(Status::InvalidValue)?;
    let Mapping { part, may_be_written, .. } = mappings.remove(index);
    let host = End::Host(Rectangle::row(address, part.bytes())?);
    let work = if may_be_written {
        moving(Kind::Map, host, End::Buffer(buffer, part))
    } else {
        Work::Nothing
    };
    call.enqueue(place, CommandType::UnmapMemObject, work)
}
