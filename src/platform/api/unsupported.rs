//! What the device leaves out: images, samplers, sharing with graphics, sub-devices, native kernels,
//! and all that came after OpenCL 1.2. Each gets the code that the specification has for a device
//! without it.

use super::Function::{self, GivesPointer, GivesStatus};
use crate::platform::objects::Context;
use crate::platform::queue::Queue;
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};

pub fn function(name: &str) -> Function {
    match name {
        "GetSupportedImageFormats" => GivesStatus(image_formats),
        "GetImageInfo" => GivesStatus(|_| Err(Status::InvalidMemObject)),
        "RetainSampler" | "ReleaseSampler" | "GetSamplerInfo" => {
            GivesStatus(|_| Err(Status::InvalidSampler))
        }
        "GetGLObjectInfo" | "GetGLTextureInfo" => GivesStatus(|_| Err(Status::InvalidGlObject)),
        "EnqueueAcquireGLObjects" | "EnqueueReleaseGLObjects" => {
            GivesStatus(|_| Err(Status::InvalidContext))
        }
        "CreateSubDevices" | "CreateSubDevicesEXT" => GivesStatus(sub_devices),
        // It has no status, so its null pointer must say it.
        "SVMAlloc" => GivesStatus(|_| Ok(())),
        "CloneKernel" | "EnqueueMapImage" => GivesPointer(|_| Err(Status::InvalidOperation)),
        _ if name.starts_with("Create") && name.contains("GL") => {
            GivesPointer(|_| Err(Status::InvalidContext))
        }
        _ if name.starts_with("Create") => GivesPointer(create),
        _ if name.starts_with("Enqueue") => GivesStatus(enqueue),
        _ => GivesStatus(|_| Err(Status::InvalidOperation)),
    }
}

fn image_formats(call: &mut Call) -> Result<()> {
    let [context, _, _, room, address, count_address] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    require(room > 0 || address == 0, Status::InvalidValue)?;
    call.list(&[], address, count_address);
    Ok(())
}

fn sub_devices(call: &mut Call) -> Result<()> {
    let [device] = call.client.arguments();
    call.check_device(device)?;
    Err(Status::InvalidValue)
}

fn create(call: &mut Call) -> Result<u64> {
    let [context] = call.client.arguments();
    call.state.objects.get::<Context>(context)?;
    Err(Status::InvalidOperation)
}

fn enqueue(call: &mut Call) -> Result<()> {
    let [queue] = call.client.arguments();
    call.state.objects.get::<Queue>(queue)?;
    Err(Status::InvalidOperation)
}
