//! Kernels and their arguments (OpenCL 1.2, 5.7).

use super::Info::{Text, Uint, Word, Words};
use crate::frontend::kernels::{KernelParameter, ParameterKind};
use crate::options::launch::Passed;
use crate::platform::client::WORD_BYTES;
use crate::platform::launch::{Argument, Kernel};
use crate::platform::memory::Buffer;
use crate::platform::objects::Handle;
use crate::platform::program::Program;
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};
use crate::transform::import::GROUP_LIMIT;

const ACCESS_NONE: u32 = 0x11A3;
/// By their bits.
const TYPE_QUALIFIERS: [&str; 3] = ["const", "restrict", "volatile"];

impl Kernel {
    fn parameter(&self, index: u64) -> Result<&KernelParameter> {
        self.signature.parameters.get(index as usize).ok_or(Status::InvalidArgIndex)
    }

    /// With those of the arguments that are set.
    pub(super) fn local_bytes(&self) -> u64 {
        let of_arguments = self.arguments.iter().map(|argument| match argument {
            Some(Argument::Other(Passed::Local { bytes })) => *bytes,
            _ => 0,
        });
        of_arguments.fold(self.signature.local_bytes, u64::saturating_add)
    }
}

pub fn create(call: &mut Call) -> Result<Handle> {
    let [program, name] = call.client.arguments();
    let kernels = &call.state.objects.get::<Program>(program)?.executable()?.kernels;
    require(name != 0, Status::InvalidValue)?;
    let name = call.client.read_text(name)?;
    let index = kernels.iter().position(|kernel| kernel.signature.name == name);
    create_one(call, program, index.ok_or(Status::InvalidKernelName)?)
}

pub fn create_all(call: &mut Call) -> Result<()> {
    let [program, room, address, count_address] = call.client.arguments();
    let count = call.state.objects.get::<Program>(program)?.executable()?.kernels.len();
    if address == 0 {
        call.client.write(count_address, &(count as u32).to_le_bytes());
        return Ok(());
    }
    require(room >= count as u64, Status::InvalidValue)?;
    let kernels: Result<Vec<_>> =
        (0..count).map(|index| create_one(call, program, index)).collect();
    call.list(&kernels?, address, count_address);
    Ok(())
}

fn create_one(call: &mut Call, program: Handle, index: usize) -> Result<Handle> {
    let executable = call.state.objects.get::<Program>(program)?.executable()?;
    let signature = executable.kernels[index].signature.clone();
    let arguments = vec![None; signature.parameters.len()];
    call.create(Kernel { program, index, signature, arguments }, Some(program))
}

pub fn set_argument(call: &mut Call) -> Result<()> {
    let [handle, index, bytes, address] = call.client.arguments();
    let objects = &mut call.state.objects;
    let argument = match objects.get::<Kernel>(handle)?.parameter(index)?.kind {
        ParameterKind::Value { bytes: own } => {
            require(address != 0, Status::InvalidArgValue)?;
            require(bytes == own, Status::InvalidArgSize)?;
            Argument::Other(Passed::Value(call.client.read(address, bytes)?))
        }
        ParameterKind::Local => {
            require(address == 0, Status::InvalidArgValue)?;
            require(bytes > 0, Status::InvalidArgSize)?;
            Argument::Other(Passed::Local { bytes })
        }
        // The device has made none.
        ParameterKind::Image => return Err(Status::InvalidMemObject),
        ParameterKind::Sampler if bytes != WORD_BYTES => return Err(Status::InvalidArgSize),
        ParameterKind::Sampler => return Err(Status::InvalidSampler),
        ParameterKind::Global | ParameterKind::Constant => {
            require(bytes == WORD_BYTES, Status::InvalidArgSize)?;
            // Either pointer may be null.
            let [buffer] = if address == 0 { [0] } else { call.client.read_array(address)? };
            if buffer == 0 {
                Argument::Other(Passed::Null)
            } else {
                let is_near =
                    objects.context_of::<Buffer>(buffer) == objects.context_of::<Kernel>(handle);
                require(is_near, Status::InvalidMemObject)?;
                Argument::Buffer(buffer)
            }
        }
    };
    objects.get_mut::<Kernel>(handle)?.arguments[index as usize] = Some(argument);
    Ok(())
}

pub fn info(call: &mut Call) -> Result<()> {
    let [handle, name] = call.client.arguments();
    let objects = &call.state.objects;
    let kernel = objects.get::<Kernel>(handle)?;
    call.reply(match name {
        0x1190 /* FUNCTION_NAME */ => Text(kernel.signature.name.clone()),
        0x1191 /* NUM_ARGS */ => Uint(kernel.arguments.len() as u32),
        0x1192 /* REFERENCE_COUNT */ => Uint(objects.references(handle)),
        0x1193 /* CONTEXT */ => Word(objects.context_of::<Kernel>(handle)?),
        0x1194 /* PROGRAM */ => Word(kernel.program),
        0x1195 /* ATTRIBUTES */ => Text(kernel.signature.attributes.join(" ")),
        _ => return Err(Status::InvalidValue),
    })
}

pub fn argument_info(call: &mut Call) -> Result<()> {
    let [handle, index, name] = call.client.arguments();
    let kernel = call.state.objects.get::<Kernel>(handle)?;
    let parameter = kernel.parameter(index)?;
    let binary = &call.state.objects.get::<Program>(kernel.program)?.binary;
    let mut units = binary.iter().flat_map(|binary| &binary.units);
    let is_kept =
        units.any(|unit| unit.options.split_whitespace().any(|it| it == "-cl-kernel-arg-info"));
    let bit_of =
        |word: &String| TYPE_QUALIFIERS.iter().position(|it| it == word).map(|bit| 1 << bit);
    call.reply(match name {
        0x1196..=0x119A if !is_kept => return Err(Status::KernelArgInfoNotAvailable),
        0x1196 /* ADDRESS_QUALIFIER */ => Uint(match parameter.kind {
            ParameterKind::Global | ParameterKind::Image => 0x119B,
            ParameterKind::Local => 0x119C,
            ParameterKind::Constant => 0x119D,
            ParameterKind::Value { .. } | ParameterKind::Sampler => 0x119E,
        }),
        0x1197 /* ACCESS_QUALIFIER, which only images have */ => Uint(ACCESS_NONE),
        0x1198 /* TYPE_NAME */ => Text(parameter.type_name.clone()),
        0x1199 /* TYPE_QUALIFIER */ => Word(parameter.qualifiers.iter().filter_map(bit_of).sum()),
        0x119A /* NAME */ => Text(parameter.name.clone()),
        _ => return Err(Status::InvalidValue),
    })
}

pub fn work_group_info(call: &mut Call) -> Result<()> {
    let [handle, device, name] = call.client.arguments();
    let kernel = call.state.objects.get::<Kernel>(handle)?;
    if device != 0 {
        call.check_device(device)?;
    }
    let required = kernel.signature.required_group.map(|group| group.map(u64::from));
    call.reply(match name {
        0x11B0 /* WORK_GROUP_SIZE */ => Word(required.map_or(GROUP_LIMIT, |it| it.iter().product())),
        0x11B1 /* COMPILE_WORK_GROUP_SIZE */ => Words(required.unwrap_or_default().into()),
        0x11B2 /* LOCAL_MEM_SIZE */ => Word(kernel.local_bytes()),
        0x11B3 /* PREFERRED_WORK_GROUP_SIZE_MULTIPLE */ => Word(call.platform.options.width.into()),
        0x11B4 /* PRIVATE_MEM_SIZE: at least this, for only a design knows */ => Word(0),
        _ => return Err(Status::InvalidValue),
    })
}
