//! The platform and its one device (OpenCL 1.2, 4.1 and 4.2).

use super::Info::{self, Text, Uint, Word, Words};
use crate::frontend::OPENCL_EXTENSIONS;
use crate::platform::server::Call;
use crate::platform::status::{Result, Status, require};
use crate::platform::{DeviceType, Platform};
use crate::sim::inputs::DDR_BYTES_LIMIT;
use crate::transform::import::GROUP_LIMIT;
use crate::transform::ir::declarations::BASE_ALIGNMENT;

const NAME: &str = "gatelens";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const PROFILE: &str = "FULL_PROFILE";

const TYPE_DEFAULT: u64 = 1 << 0;
const TYPE_ALL: u64 = 0xFFFF_FFFF;
/// Up to `CL_DEVICE_TYPE_CUSTOM`.
const KNOWN_TYPES: u64 = (1 << 5) - 1;

/// Subnormals, infinities and NaNs, rounding to nearest, and a fused multiply-add.
const FLOATS: u64 = 0b10_0111;
/// The two other directions, which conversions have and every `double` must.
const DIRECTED_ROUNDING: u64 = 0b1_1000;
const CORRECTLY_ROUNDED_DIVIDE_SQRT: u64 = 1 << 7;

impl Platform<'_> {
    /// What the part's bus can address, as far as the simulator goes.
    pub(super) fn global_bytes(&self) -> u64 {
        (DDR_BYTES_LIMIT as u64).min(1 << self.ddr.address_bits.min(63))
    }

    pub(super) fn largest_buffer_bytes(&self) -> u64 {
        self.global_bytes() / 4
    }

    pub(super) fn local_bytes(&self) -> u64 {
        u64::from(self.device.capacity.bram18) * self.device.block_bytes()
    }

    fn type_bit(&self) -> u64 {
        match self.host.device_type {
            DeviceType::Cpu => 1 << 1,
            DeviceType::Gpu => 1 << 2,
            DeviceType::Accelerator => 1 << 3,
        }
    }

    /// Whether the device is of one of these types.
    pub(super) fn check_type(&self, types: u64) -> Result<()> {
        let is_valid = types == TYPE_ALL || (1..=KNOWN_TYPES).contains(&types);
        require(is_valid, Status::InvalidDeviceType)?;
        let is_found = types & (self.type_bit() | TYPE_DEFAULT) != 0;
        self.log().asked_for_other_device |= !is_found;
        require(is_found, Status::DeviceNotFound)
    }
}

/// A null platform is the only one.
fn check_platform(call: &Call, platform: u64) -> Result<()> {
    require([0, call.state.objects.platform].contains(&platform), Status::InvalidPlatform)
}

fn check_list(room: u64, address: u64, count_address: u64) -> Result<()> {
    require(if address == 0 { count_address != 0 } else { room > 0 }, Status::InvalidValue)
}

pub fn platform_ids(call: &mut Call) -> Result<()> {
    let [room, address, count_address] = call.client.arguments();
    check_list(room, address, count_address)?;
    call.list(&[call.state.objects.platform], address, count_address);
    Ok(())
}

pub fn platform_info(call: &mut Call) -> Result<()> {
    let [platform, name] = call.client.arguments();
    check_platform(call, platform)?;
    call.reply(Text(match name {
        0x0900 /* PROFILE */ => PROFILE.into(),
        0x0901 /* VERSION */ => format!("OpenCL 1.2 {NAME} {VERSION}"),
        0x0902 /* NAME */ | 0x0903 /* VENDOR */ => NAME.into(),
        0x0904 /* EXTENSIONS */ => "cl_khr_icd".into(),
        0x0920 /* ICD_SUFFIX_KHR */ => "GATELENS".into(),
        _ => return Err(Status::InvalidValue),
    }))
}

pub fn ids(call: &mut Call) -> Result<()> {
    let [platform, types, room, address, count_address] = call.client.arguments();
    check_platform(call, platform)?;
    check_list(room, address, count_address)?;
    let found = call.platform.check_type(types);
    let devices = Vec::from_iter(found.ok().map(|()| call.state.objects.device));
    call.list(&devices, address, count_address);
    found
}

/// A device that is no part of another has no count.
pub fn retain_or_release(call: &mut Call) -> Result<()> {
    let [device] = call.client.arguments();
    call.check_device(device)
}

pub fn info(call: &mut Call) -> Result<()> {
    let [device, name] = call.client.arguments();
    call.check_device(device)?;
    let info = match name {
        0x1031 /* PLATFORM */ => Word(call.state.objects.platform),
        _ => of_part(call.platform, name).or_else(|| of_any_part(name)).ok_or(Status::InvalidValue)?,
    };
    call.reply(info)
}

fn of_part(platform: &Platform, name: u64) -> Option<Info> {
    let Platform { device, options, .. } = platform;
    // As many elements as fill the bus to DDR.
    let native_width = |bits| Uint(device.preferred_width(bits));
    Some(match name {
        0x1000 /* TYPE */ => Word(platform.type_bit()),
        0x102B /* NAME */ => Text(format!("{NAME} {}", device.name)),
        0x100C /* MAX_CLOCK_FREQUENCY */ => Uint((1e6 / f64::from(options.clock_ps)).round() as u32),
        0x1006..=0x100B | 0x1034 /* PREFERRED_VECTOR_WIDTH of each type */ => {
            platform.log().asked_for_width = true;
            Uint(options.width)
        }
        0x1036 /* NATIVE_VECTOR_WIDTH_CHAR */ => native_width(8),
        0x1037 /* SHORT */ | 0x103C /* HALF */ => native_width(16),
        0x1038 /* INT */ | 0x103A /* FLOAT */ => native_width(32),
        0x1039 /* LONG */ | 0x103B /* DOUBLE */ => native_width(64),
        0x101F /* GLOBAL_MEM_SIZE */ => Word(platform.global_bytes()),
        0x1010 /* MAX_MEM_ALLOC_SIZE */ => Word(platform.largest_buffer_bytes()),
        // A `__constant` variable becomes a ROM, in the same blocks.
        0x1023 /* LOCAL_MEM_SIZE */ | 0x1020 /* MAX_CONSTANT_BUFFER_SIZE */ => Word(platform.local_bytes()),
        _ => return None,
    })
}

fn of_any_part(name: u64) -> Option<Info> {
    Some(match name {
        0x102C /* VENDOR */ => Text(NAME.into()),
        0x1001 /* VENDOR_ID */ => Uint(0),
        0x102D /* DRIVER_VERSION */ => Text(VERSION.into()),
        0x102E /* PROFILE */ => Text(PROFILE.into()),
        0x102F /* VERSION */ => Text(format!("OpenCL 1.2 {NAME}")),
        0x103D /* OPENCL_C_VERSION */ => Text(format!("OpenCL C 1.2 {NAME}")),
        0x1030 /* EXTENSIONS */ => {
            let of_khronos = OPENCL_EXTENSIONS.into_iter().filter(|it| it.starts_with("cl_khr_"));
            Text(Vec::from_iter(of_khronos).join(" "))
        }
        0x103F /* BUILT_IN_KERNELS */ => Text(String::new()),
        0x1026 /* ENDIAN_LITTLE */ | 0x1027 /* AVAILABLE */ => Uint(1),
        0x1028 /* COMPILER_AVAILABLE */ | 0x103E /* LINKER_AVAILABLE */ => Uint(1),
        0x1029 /* EXECUTION_CAPABILITIES: no native kernels */ => Word(1),
        0x102A /* QUEUE_PROPERTIES: out of order, and profiling */ => Word(0b11),
        0x1025 /* PROFILING_TIMER_RESOLUTION */ => Word(1),
        0x1048 /* PREFERRED_INTEROP_USER_SYNC */ => Uint(1),
        0x1049 /* PRINTF_BUFFER_SIZE */ => Word(1 << 20),

        0x1002 /* MAX_COMPUTE_UNITS */ => Uint(1),
        0x1003 /* MAX_WORK_ITEM_DIMENSIONS */ => Uint(3),
        0x1004 /* MAX_WORK_GROUP_SIZE */ => Word(GROUP_LIMIT),
        0x1005 /* MAX_WORK_ITEM_SIZES */ => Words(vec![GROUP_LIMIT; 3]),
        0x1017 /* MAX_PARAMETER_SIZE */ => Word(1024),
        0x1021 /* MAX_CONSTANT_ARGS */ => Uint(8),

        0x100D /* ADDRESS_BITS */ => Uint(64),
        0x1019 /* MEM_BASE_ADDR_ALIGN, in bits */ => Uint(8 * BASE_ALIGNMENT as u32),
        0x101A /* MIN_DATA_TYPE_ALIGN_SIZE */ => Uint(BASE_ALIGNMENT as u32),
        0x101C /* GLOBAL_MEM_CACHE_TYPE */ | 0x101D /* CACHELINE_SIZE */ => Uint(0),
        0x101E /* GLOBAL_MEM_CACHE_SIZE */ => Word(0),
        0x1022 /* LOCAL_MEM_TYPE: a memory of its own */ => Uint(1),
        0x1024 /* ERROR_CORRECTION_SUPPORT */ | 0x1035 /* HOST_UNIFIED_MEMORY */ => Uint(0),

        0x101B /* SINGLE_FP_CONFIG */ => Word(FLOATS | CORRECTLY_ROUNDED_DIVIDE_SQRT),
        0x1032 /* DOUBLE_FP_CONFIG */ => Word(FLOATS | DIRECTED_ROUNDING),
        0x1033 /* HALF_FP_CONFIG */ => Word(FLOATS),

        0x1016 /* IMAGE_SUPPORT */ | 0x1018 /* MAX_SAMPLERS */ => Uint(0),
        0x100E | 0x100F /* the most images among the arguments */ => Uint(0),
        0x1011..=0x1015 | 0x1040 | 0x1041 /* the sizes of images */ => Word(0),

        0x1042 /* PARENT_DEVICE */ | 0x1045 /* PARTITION_AFFINITY_DOMAIN */ => Word(0),
        0x1043 /* PARTITION_MAX_SUB_DEVICES */ => Uint(0),
        0x1044 /* PARTITION_PROPERTIES */ | 0x1046 /* PARTITION_TYPE */ => Words(vec![0]),
        0x1047 /* REFERENCE_COUNT */ => Uint(1),
        _ => return None,
    })
}
