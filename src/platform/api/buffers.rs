//! Buffers and sub-buffers (OpenCL 1.2, 5.2.1 and 5.4).

use std::sync::Arc;

use super::Info::{Uint, Word};
use crate::platform::client::Callback;
use crate::platform::log::Kind;
use crate::platform::memory::{Buffer, Store};
use crate::platform::objects::{Context, Handle};
use crate::platform::queue::{CommandType, Work};
use crate::platform::rectangle::Rectangle;
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};
use crate::transform::ir::declarations::BASE_ALIGNMENT;

const READ_WRITE: u64 = 1 << 0;
const WRITE_ONLY: u64 = 1 << 1;
const READ_ONLY: u64 = 1 << 2;
const USE_HOST_PTR: u64 = 1 << 3;
const ALLOC_HOST_PTR: u64 = 1 << 4;
const COPY_HOST_PTR: u64 = 1 << 5;
pub const HOST_WRITE_ONLY: u64 = 1 << 7;
pub const HOST_READ_ONLY: u64 = 1 << 8;
pub const HOST_NO_ACCESS: u64 = 1 << 9;

/// The three groups of flags.
const KERNEL_ACCESS: u64 = READ_WRITE | WRITE_ONLY | READ_ONLY;
const HOST_MEMORY: u64 = USE_HOST_PTR | ALLOC_HOST_PTR | COPY_HOST_PTR;
const HOST_ACCESS: u64 = HOST_WRITE_ONLY | HOST_READ_ONLY | HOST_NO_ACCESS;

const TYPE_BUFFER: u32 = 0x10F0;
const CREATE_TYPE_REGION: u64 = 0x1220;
/// To the host, and with undefined contents.
const MIGRATION_FLAGS: u64 = 0b11;

fn check_flags(flags: u64) -> Result<()> {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_MEMORY | HOST_ACCESS) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & USE_HOST_PTR == 0 || flags & HOST_MEMORY == USE_HOST_PTR);
    require(is_valid, Status::InvalidValue)
}

pub fn create(call: &mut Call) -> Result<Handle> {
    let [context, flags, bytes, address] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    check_flags(flags)?;
    require(
        (1..=call.platform.largest_buffer_bytes()).contains(&bytes),
        Status::InvalidBufferSize,
    )?;
    let takes_address = flags & (USE_HOST_PTR | COPY_HOST_PTR) != 0;
    require(takes_address == (address != 0), Status::InvalidHostPtr)?;
    let flags = if flags == 0 { READ_WRITE } else { flags };
    if flags & USE_HOST_PTR != 0 {
        return call.create(Buffer::new(flags, bytes, Store::Host { address }), Some(context));
    }

    let fits = call.state.allocated_bytes + bytes <= call.platform.global_bytes();
    require(fits, Status::MemObjectAllocationFailure)?;
    let contents = if takes_address {
        // It is no command, but takes a write's time.
        call.count_transfer(Kind::Write, Rectangle::row(0, bytes)?);
        call.client.read(address, bytes)?
    } else {
        vec![0; bytes as usize]
    };
    let handle =
        call.create(Buffer::new(flags, bytes, Store::Device(Arc::new(contents))), Some(context))?;
    call.state.allocated_bytes += bytes;
    Ok(handle)
}

pub fn create_sub_buffer(call: &mut Call) -> Result<Handle> {
    let [parent, flags, create_type, region] = call.client.arguments();
    let whole = call.state.objects.get::<Buffer>(parent)?;
    require(!matches!(whole.store, Store::Parent { .. }), Status::InvalidMemObject)?;
    let whole_bytes = whole.bytes;
    let flags = inherit(whole.flags, flags)?;
    require(create_type == CREATE_TYPE_REGION, Status::InvalidValue)?;

    let [offset, bytes] = call.client.read_array(region)?;
    require(bytes > 0, Status::InvalidBufferSize)?;
    require(Rectangle::row(offset, bytes)?.end <= whole_bytes, Status::InvalidValue)?;
    require(offset.is_multiple_of(BASE_ALIGNMENT), Status::MisalignedSubBufferOffset)?;
    call.create(Buffer::new(flags, bytes, Store::Parent { parent, offset }), Some(parent))
}

/// A sub-buffer may allow less than its parent, but not more. What it does not say, it inherits.
fn inherit(parents: u64, own: u64) -> Result<u64> {
    check_flags(own)?;
    require(own & HOST_MEMORY == 0, Status::InvalidValue)?;
    let mut flags = own | parents & HOST_MEMORY;
    for group in [KERNEL_ACCESS, HOST_ACCESS] {
        let allows_all = [0, READ_WRITE].contains(&(parents & group));
        let is_no_more = [0, parents & group, HOST_NO_ACCESS].contains(&(own & group));
        require(allows_all || is_no_more, Status::InvalidValue)?;
        if own & group == 0 {
            flags |= parents & group;
        }
    }
    Ok(flags)
}

pub fn info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let buffer = objects.get::<Buffer>(handle)?;
    let (root, offset) = call.root_of(handle)?;
    call.reply(match name {
        0x1100 /* TYPE */ => Uint(TYPE_BUFFER),
        0x1101 /* FLAGS */ => Word(buffer.flags),
        0x1102 /* SIZE */ => Word(buffer.bytes),
        0x1103 /* HOST_PTR */ => match objects.get::<Buffer>(root)?.store {
            Store::Host { address } => Word(address + offset),
            _ => Word(0),
        },
        0x1104 /* MAP_COUNT */ => Uint(buffer.mappings.len() as u32),
        0x1105 /* REFERENCE_COUNT */ => Uint(objects.references(handle)),
        0x1106 /* CONTEXT */ => Word(objects.context_of::<Buffer>(handle)?),
        0x1107 /* ASSOCIATED_MEMOBJECT */ => Word(if root == handle { 0 } else { root }),
        0x1108 /* OFFSET */ => Word(offset),
        _ => return Err(Status::InvalidValue),
    })
}

pub fn set_destructor(call: &mut Call) -> Result<()> {
    let [handle, function, user_data] = call.client.arguments();
    let buffer = call.state.objects.get_mut::<Buffer>(handle)?;
    require(function != 0, Status::InvalidValue)?;
    buffer.destructors.push(Callback { function, user_data });
    Ok(())
}

/// There is one device, so nothing has to move.
pub fn migrate(call: &mut Call) -> Result<()> {
    let [_, count, list, flags] = call.client.arguments();
    let place = call.usual_place()?;
    require(count > 0 && list != 0 && flags & !MIGRATION_FLAGS == 0, Status::InvalidValue)?;
    for handle in call.client.read_words(list, count)? {
        call.state.objects.get_in::<Buffer>(place.context, handle)?;
    }
    call.enqueue(place, CommandType::MigrateMemObjects, Work::Nothing)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_buffer_allows_no_more_than_its_parent() {
        let parent = READ_ONLY | COPY_HOST_PTR | HOST_READ_ONLY;
        assert_eq!(inherit(parent, 0), Ok(parent));
        assert_eq!(inherit(parent, HOST_NO_ACCESS), Ok(READ_ONLY | COPY_HOST_PTR | HOST_NO_ACCESS));
        assert_eq!(inherit(READ_WRITE, WRITE_ONLY), Ok(WRITE_ONLY));
        for own in [READ_WRITE, WRITE_ONLY, HOST_WRITE_ONLY, COPY_HOST_PTR] {
            assert_eq!(inherit(parent, own), Err(Status::InvalidValue));
        }
    }
}
