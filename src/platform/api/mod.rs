//! The functions of OpenCL 1.2, a file for each kind of object. Each checks its arguments, and gives
//! the error code that the specification names.
//!
//! A function starts by naming its arguments, in the specification's order. Constants have the
//! specification's names, without `CL_` and the kind of object.

mod buffers;
mod building;
mod contexts;
mod device;
mod events;
mod kernels;
mod launches;
mod programs;
mod transfers;
mod unsupported;

use super::client::WORD_BYTES;
use super::launch::Kernel;
use super::memory::Buffer;
use super::objects::{Context, Handle, Kind};
use super::program::Program;
use super::queue::{Event, Place, Queue};
use super::server::Call;
use super::status::{Result, Status, require};

#[derive(Clone, Copy)]
pub enum Function {
    GivesStatus(fn(&mut Call) -> Result<()>),
    /// A handle, or the address of a mapping.
    GivesPointer(fn(&mut Call) -> Result<u64>),
}

/// By its name without the `cl`.
pub fn function(name: &str) -> Function {
    use Function::{GivesPointer, GivesStatus};
    match name {
        "GetPlatformIDs" => GivesStatus(device::platform_ids),
        "GetPlatformInfo" => GivesStatus(device::platform_info),
        "GetDeviceIDs" => GivesStatus(device::ids),
        "GetDeviceInfo" => GivesStatus(device::info),
        "RetainDevice" | "ReleaseDevice" => GivesStatus(device::retain_or_release),

        "CreateContext" => GivesPointer(contexts::create),
        "CreateContextFromType" => GivesPointer(contexts::create_from_type),
        "RetainContext" => GivesStatus(retain::<Context>),
        "ReleaseContext" => GivesStatus(release::<Context>),
        "GetContextInfo" => GivesStatus(contexts::info),

        "CreateCommandQueue" => GivesPointer(contexts::create_queue),
        "CreateCommandQueueWithProperties" => GivesPointer(contexts::create_queue_with_properties),
        "RetainCommandQueue" => GivesStatus(retain::<Queue>),
        "ReleaseCommandQueue" => GivesStatus(release::<Queue>),
        "GetCommandQueueInfo" => GivesStatus(contexts::queue_info),
        "Flush" => GivesStatus(events::flush),
        "Finish" => GivesStatus(events::finish),

        "CreateBuffer" => GivesPointer(buffers::create),
        "CreateSubBuffer" => GivesPointer(buffers::create_sub_buffer),
        "RetainMemObject" => GivesStatus(retain::<Buffer>),
        "ReleaseMemObject" => GivesStatus(release::<Buffer>),
        "GetMemObjectInfo" => GivesStatus(buffers::info),
        "SetMemObjectDestructorCallback" => GivesStatus(buffers::set_destructor),
        "EnqueueMigrateMemObjects" => GivesStatus(buffers::migrate),

        "EnqueueReadBuffer" => GivesStatus(transfers::read),
        "EnqueueWriteBuffer" => GivesStatus(transfers::write),
        "EnqueueCopyBuffer" => GivesStatus(transfers::copy),
        "EnqueueReadBufferRect" => GivesStatus(transfers::read_rectangle),
        "EnqueueWriteBufferRect" => GivesStatus(transfers::write_rectangle),
        "EnqueueCopyBufferRect" => GivesStatus(transfers::copy_rectangle),
        "EnqueueFillBuffer" => GivesStatus(transfers::fill),
        "EnqueueMapBuffer" => GivesPointer(transfers::map),
        "EnqueueUnmapMemObject" => GivesStatus(transfers::unmap),

        "CreateProgramWithSource" => GivesPointer(programs::create_with_source),
        "CreateProgramWithBinary" => GivesPointer(programs::create_with_binary),
        "CreateProgramWithBuiltInKernels" => GivesPointer(programs::create_with_built_in_kernels),
        "RetainProgram" => GivesStatus(retain::<Program>),
        "ReleaseProgram" => GivesStatus(release::<Program>),
        "GetProgramInfo" => GivesStatus(programs::info),
        "GetProgramBuildInfo" => GivesStatus(programs::build_info),
        "BuildProgram" => GivesStatus(building::build),
        "CompileProgram" => GivesStatus(building::compile),
        "LinkProgram" => GivesPointer(building::link),
        "UnloadCompiler" => GivesStatus(|_| Ok(())),
        "UnloadPlatformCompiler" => GivesStatus(building::unload_compiler),

        "CreateKernel" => GivesPointer(kernels::create),
        "CreateKernelsInProgram" => GivesStatus(kernels::create_all),
        "RetainKernel" => GivesStatus(retain::<Kernel>),
        "ReleaseKernel" => GivesStatus(release::<Kernel>),
        "SetKernelArg" => GivesStatus(kernels::set_argument),
        "GetKernelInfo" => GivesStatus(kernels::info),
        "GetKernelArgInfo" => GivesStatus(kernels::argument_info),
        "GetKernelWorkGroupInfo" => GivesStatus(kernels::work_group_info),
        "EnqueueNDRangeKernel" => GivesStatus(launches::nd_range),
        "EnqueueTask" => GivesStatus(launches::task),

        "CreateUserEvent" => GivesPointer(events::create),
        "SetUserEventStatus" => GivesStatus(events::set_status),
        "RetainEvent" => GivesStatus(retain::<Event>),
        "ReleaseEvent" => GivesStatus(release::<Event>),
        "WaitForEvents" => GivesStatus(events::wait),
        "GetEventInfo" => GivesStatus(events::info),
        "GetEventProfilingInfo" => GivesStatus(events::profiling_info),
        "SetEventCallback" => GivesStatus(events::set_callback),
        "EnqueueMarkerWithWaitList" => GivesStatus(events::marker),
        "EnqueueBarrierWithWaitList" => GivesStatus(events::barrier),
        "EnqueueMarker" => GivesStatus(events::old_marker),
        "EnqueueBarrier" => GivesStatus(events::old_barrier),
        "EnqueueWaitForEvents" => GivesStatus(events::old_wait),

        _ => unsupported::function(name),
    }
}

fn retain<T: Kind>(call: &mut Call) -> Result<()> {
    let [handle] = call.client.arguments();
    call.retain::<T>(handle)
}

fn release<T: Kind>(call: &mut Call) -> Result<()> {
    let [handle] = call.client.arguments();
    call.release::<T>(handle)
}

/// The answer to a query, by its type in C.
enum Info {
    /// Also a `cl_int` or a `cl_bool`.
    Uint(u32),
    /// A size, a pointer, a bit field or a `cl_ulong`.
    Word(u64),
    Words(Vec<u64>),
    Text(String),
    Bytes(Vec<u8>),
}

impl Call<'_> {
    /// Every query ends with the room for its answer, where that goes, and where its size goes.
    fn reply(&mut self, info: Info) -> Result<()> {
        let [room, address, size_address] = self.client.last_arguments();
        let bytes = match info {
            Info::Uint(number) => number.to_le_bytes().into(),
            Info::Word(word) => word.to_le_bytes().into(),
            Info::Words(words) => words.into_iter().flat_map(u64::to_le_bytes).collect(),
            Info::Text(text) => (text + "\0").into_bytes(),
            Info::Bytes(bytes) => bytes,
        };
        require(address == 0 || room >= bytes.len() as u64, Status::InvalidValue)?;
        self.client.write(address, &bytes);
        self.client.write(size_address, &(bytes.len() as u64).to_le_bytes());
        Ok(())
    }

    /// For the functions that fill an array of handles, and say how many there are.
    fn list(&mut self, handles: &[Handle], address: u64, count_address: u64) {
        for (handle, index) in handles.iter().zip(0..).filter(|_| address != 0) {
            self.client.write(address + index * WORD_BYTES, &handle.to_le_bytes());
        }
        self.client.write(count_address, &(handles.len() as u32).to_le_bytes());
    }

    fn check_device(&self, device: Handle) -> Result<()> {
        require(device == self.state.objects.device, Status::InvalidDevice)
    }

    /// An empty list stands for all devices.
    fn check_devices(&mut self, count: u64, address: u64) -> Result<()> {
        require((count == 0) == (address == 0), Status::InvalidValue)?;
        let devices = self.client.read_words(address, count)?;
        devices.into_iter().try_for_each(|device| self.check_device(device))
    }

    /// From the three arguments with which every `clEnqueue` function ends.
    fn place(&mut self, queue: Handle, [count, list, event_address]: [u64; 3]) -> Result<Place> {
        let context = self.state.objects.context_of::<Queue>(queue)?;
        require((count == 0) == (list == 0), Status::InvalidEventWaitList)?;
        let waits = self.client.read_words(list, count)?;
        for &event in &waits {
            let own = self.state.objects.context_of::<Event>(event);
            require(
                own.map_err(|_| Status::InvalidEventWaitList)? == context,
                Status::InvalidContext,
            )?;
        }
        Ok(Place { queue, context, waits, event_address, is_blocking: false })
    }

    /// For a function that starts with its queue.
    fn usual_place(&mut self) -> Result<Place> {
        let [queue] = self.client.arguments();
        self.place(queue, self.client.last_arguments())
    }
}
