//! The one cost model: every delay, area, RAM shape and bus width that a stage needs comes from
//! here.
//!
//! A part is a TOML file of a few measured figures (`part`). The rest is derived from the structure
//! of the hardware that we emit: `logic` for plain operators, `arithmetic` and `float` for the
//! pipelined blocks of the library, `ram` for memories and `adapter` for the AXI blocks.

mod arithmetic;
mod axi_block;
mod block_mapping;
mod dram;
mod fifo;
mod float;
mod logic;
mod names;
mod part;
mod pipeline;
mod ram;
#[cfg(test)]
mod tests;
pub mod unit;

use std::path::Path;

use include_dir::{Dir, include_dir};

use crate::diagnostic::Diagnostic;
pub use axi_block::{AWAITED_DEPTH, BURST_QUEUE_WORDS, GATHER_PATIENCE, WRITE_QUEUE_WORDS};
pub use dram::{DdrTiming, Dram};
pub use names::built_in_part_for;
use part::Part;
pub use part::{Ddr, Family};
pub use unit::{Area, AxiBlock, Cost, RamKind, RamPorts, RamShape, Unit};

static PARTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/device/parts");

/// The widest vectors that the compiler builds.
const MOST_LANES: u32 = 16;

#[derive(Clone, Debug)]
pub struct Device {
    pub name: String,
    pub description: String,
    /// Which of Yosys's flows maps to this part, if any does.
    pub family: Option<Family>,
    pub capacity: Area,
    pub ddr: Option<Ddr>,
    /// The part that was asked for, if that is not built in and this is the nearest.
    pub stands_in_for: Option<String>,
    logic: part::Logic,
    dsp: Option<part::Dsp>,
    lut_ram: Option<part::LutRam>,
    block_ram: part::BlockRam,
    block_name: String,
    ultra_ram: Option<part::BlockRam>,
}

impl Device {
    /// The built-in part of this name, or else the part file at this path, or else the built-in
    /// part that is nearest to this full part name or board.
    pub fn load(name_or_path: &str) -> Result<Self, Diagnostic> {
        let built_in = PARTS.get_file(format!("{}.toml", name_or_path.to_ascii_lowercase()));
        if built_in.is_none()
            && !Path::new(name_or_path).is_file()
            && let Some(nearest) = built_in_part_for(name_or_path)
        {
            let stands_in_for = (!nearest.is_exact).then(|| name_or_path.to_owned());
            return Ok(Self { stands_in_for, ..Self::load(nearest.name)? });
        }
        let text = match built_in {
            Some(file) => String::from_utf8_lossy(file.contents()),
            None => read_part_file(name_or_path)?.into(),
        };
        Part::parse(&text).map(Self::from).map_err(|fault| {
            Diagnostic::error(None, format!("the part file `{name_or_path}` is not valid: {fault}"))
                .help("docs/devices.md describes the format")
        })
    }

    /// Every built-in part, smallest first.
    pub fn built_in() -> Vec<Self> {
        let names = PARTS.files().filter_map(|file| file.path().file_stem()?.to_str());
        let mut devices: Vec<_> =
            names.map(|name| Self::load(name).expect("built-in parts are valid")).collect();
        devices.sort_by_key(|device| device.capacity.lut);
        devices
    }

    /// How `unit` is built for a clock. Where even its fastest form misses the clock, the delays
    /// say so.
    pub fn cost(&self, unit: Unit, clock_ps: u32) -> Cost {
        match unit {
            Unit::Wiring => combinational(0, Area::default()),
            Unit::Logic { width } => combinational(self.logic.lut_ps, Area::luts(width)),
            Unit::Adder { width, constant } => self.adder(width, constant),
            Unit::Comparator { width, ordered, constant } => {
                self.comparator(width, ordered, constant)
            }
            Unit::Shifter { width, steps } => self.shifter(width, steps),
            Unit::Mux { width, inputs } => self.mux(width, inputs),
            Unit::Multiplier { a, b, result, signed } => {
                self.multiplier(a, b, result, signed, clock_ps)
            }
            Unit::Divider { dividend, divisor, signed, iterative } => {
                self.divider(dividend, divisor, signed, iterative, clock_ps)
            }
            Unit::Float(operation) => self.float(operation, clock_ps),
        }
    }

    /// Clock-to-output, set-up and their routing: what every cycle pays once.
    pub fn register_ps(&self) -> u32 {
        self.logic.register_ps
    }

    /// How many elements fill the DDR bus or, on a part without one, a block RAM's widest port.
    pub fn preferred_width(&self, element_bits: u32) -> u32 {
        let bits = self.ddr.map_or_else(|| self.block_ram.widest_bits(), |ddr| ddr.data_bits);
        1 << (bits / element_bits.max(1)).clamp(1, MOST_LANES).ilog2()
    }
}

impl From<Part> for Device {
    fn from(part: Part) -> Self {
        let Part {
            name, description, family, logic, dsp, lut_ram, block_ram, ultra_ram, ddr, ..
        } = part;
        let capacity = Area {
            lut: logic.luts,
            ff: logic.flip_flops,
            dsp: dsp.as_ref().map_or(0, |dsp| dsp.count),
            bram18: block_ram.count,
            uram: ultra_ram.as_ref().map_or(0, |ram| ram.count),
        };
        let bits = block_ram.all_shapes().map(|(words, bits)| words * bits).max().unwrap_or(0);
        let block_name = format!("BRAM{}", bits.div_ceil(1024));
        Self {
            name,
            description,
            family,
            capacity,
            ddr,
            stands_in_for: None,
            logic,
            dsp,
            lut_ram,
            block_ram,
            block_name,
            ultra_ram,
        }
    }
}

fn read_part_file(path: &str) -> Result<String, Diagnostic> {
    if !Path::new(path).is_file() {
        let names: Vec<_> = Device::built_in().into_iter().map(|device| device.name).collect();
        return Err(Diagnostic::error(
            None,
            format!("`{path}` is neither a built-in part nor a part file"),
        )
        .help(format!("the built-in parts are {}", names.join(", "))));
    }
    std::fs::read_to_string(path).map_err(|error| {
        Diagnostic::error(None, format!("cannot read the part file `{path}`: {error}"))
    })
}

fn combinational(delay_ps: u32, area: Area) -> Cost {
    Cost { interval: 1, input_ps: delay_ps, area, ..Cost::default() }
}
