//! Enqueueing a kernel (OpenCL 1.2, 5.8).

use crate::options::launch::NdRange;
use crate::platform::launch::{Argument, Kernel, Request};
use crate::platform::memory::Buffer;
use crate::platform::objects::Handle;
use crate::platform::queue::{CommandType, Place, Work};
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};
use crate::transform::import::{GLOBAL_SIZE_LIMIT, GROUP_LIMIT, usual_group};

pub fn nd_range(call: &mut Call) -> Result<()> {
    let [_, kernel, dimensions, offset, global, local] = call.client.arguments();
    let place = call.usual_place()?;
    call.state.objects.get_in::<Kernel>(place.context, kernel)?;
    require((1..=3).contains(&dimensions), Status::InvalidWorkDimension)?;
    let mut read = |address, unstated| -> Result<Option<[u64; 3]>> {
        if address == 0 {
            return Ok(None);
        }
        let given = call.client.read_words(address, dimensions)?;
        Ok(Some([0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or(unstated))))
    };
    let global_offset = read(offset, 0)?.unwrap_or_default();
    let global = read(global, 1)?.ok_or(Status::InvalidGlobalWorkSize)?;
    let local = read(local, 1)?;

    let is_possible = |size: &u64| (1..=GLOBAL_SIZE_LIMIT.into()).contains(size);
    require(global.iter().all(is_possible), Status::InvalidGlobalWorkSize)?;
    // The design takes an id never to be negative as a `long`.
    let fits = |axis: usize| global_offset[axis] <= i64::MAX as u64 - global[axis];
    require((0..3).all(fits), Status::InvalidGlobalOffset)?;
    let global_size = global.map(|size| size as u32);
    let local_size = match local {
        Some(local) => checked_group(local, global)?,
        None => {
            let required = call.state.objects.get::<Kernel>(kernel)?.signature.required_group;
            require(required.is_none(), Status::InvalidWorkGroupSize)?;
            usual_group(dimensions as usize, global_size)
        }
    };
    let range = NdRange { dimensions: dimensions as u32, global_size, local_size, global_offset };
    enqueue(call, place, CommandType::NdRangeKernel, kernel, range)
}

fn checked_group(local: [u64; 3], global: [u64; 3]) -> Result<[u32; 3]> {
    let items = local.into_iter().fold(1, u64::saturating_mul);
    let divides = (0..3).all(|axis| global[axis].is_multiple_of(local[axis]));
    require(local.iter().all(|&size| size <= GROUP_LIMIT), Status::InvalidWorkItemSize)?;
    require(divides && items <= GROUP_LIMIT, Status::InvalidWorkGroupSize)?;
    Ok(local.map(|size| size as u32))
}

pub fn task(call: &mut Call) -> Result<()> {
    let [_, kernel] = call.client.arguments();
    let place = call.usual_place()?;
    let range =
        NdRange { dimensions: 1, global_size: [1; 3], local_size: [1; 3], global_offset: [0; 3] };
    enqueue(call, place, CommandType::Task, kernel, range)
}

fn enqueue(
    call: &mut Call,
    place: Place,
    command_type: CommandType,
    handle: Handle,
    range: NdRange,
) -> Result<()> {
    let objects = &call.state.objects;
    let kernel = objects.get_in::<Kernel>(place.context, handle)?;
    let arguments: Option<Vec<_>> = kernel.arguments.iter().cloned().collect();
    let arguments = arguments.ok_or(Status::InvalidKernelArgs)?;
    for argument in &arguments {
        // Being an argument does not keep a buffer alive.
        if let &Argument::Buffer(buffer) = argument {
            objects.get::<Buffer>(buffer)?;
        }
    }
    let required = kernel.signature.required_group;
    require(required.is_none_or(|group| group == range.local_size), Status::InvalidWorkGroupSize)?;
    require(kernel.local_bytes() <= call.platform.local_bytes(), Status::OutOfResources)?;
    call.enqueue(place, command_type, Work::Launch(Request { kernel: handle, range, arguments }))
}
