//! The format of a part file, and the checks that keep a user's own figures from breaking the
//! model.

use std::ops::RangeInclusive;

use serde::Deserialize;

use super::Dram;

const FORMAT: u32 = 1;
/// No single delay of a real part comes near 100 ns; the cap keeps sums of delays far from
/// overflow.
const DELAYS_PS: RangeInclusive<u32> = 1..=100_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Part {
    #[serde(rename = "format")]
    _format: u32,
    pub name: String,
    #[serde(default)]
    pub description: String,
    pub family: Option<Family>,
    pub logic: Logic,
    pub dsp: Option<Dsp>,
    pub lut_ram: Option<LutRam>,
    pub block_ram: BlockRam,
    pub ultra_ram: Option<BlockRam>,
    pub ddr: Option<Ddr>,
}

/// An architecture that Yosys maps to, under Yosys's name for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Xc7,
    Xcup,
    Ice40,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Logic {
    pub luts: u32,
    pub flip_flops: u32,
    pub lut_inputs: u32,
    /// The stages of a delay line that one LUT can hold.
    pub shift_register_depth: Option<u32>,
    pub register_ps: u32,
    /// One LUT and the route to it.
    pub lut_ps: u32,
    pub adder_ps: Curve,
    pub comparator_ps: Curve,
    pub shifter_ps: Curve,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Dsp {
    pub count: u32,
    /// Of a signed product, the wider operand first.
    pub operand_bits: (u32, u32),
    pub multiplier_ps: Curve,
    /// One product, between the block's own input and output registers.
    pub registered_ps: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LutRam {
    /// One-bit words in one LUT.
    pub words: u32,
    pub setup_ps: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BlockRam {
    pub count: u32,
    /// Words and bits of one block with two ports that both read and write.
    #[serde(default)]
    pub shapes: Vec<(u32, u32)>,
    /// The same, with one port that reads and one that writes.
    #[serde(default)]
    pub simple_shapes: Vec<(u32, u32)>,
    pub setup_ps: u32,
    pub output_ps: u32,
}

/// The part's AXI ports to DDR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ddr {
    pub ports: u32,
    pub data_bits: u32,
    pub address_bits: u32,
    /// In beats.
    pub max_burst: u32,
    /// Cycles from an address to its first data, or from a write's last beat to its response.
    #[serde(default = "default_latency")]
    pub latency: u32,
    /// Without it, every request takes just that long.
    pub memory: Option<Dram>,
}

fn default_latency() -> u32 {
    32
}

/// Register-to-register delays in ps at rising widths in bits.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Curve(Vec<(u32, u32)>);

impl Part {
    pub fn parse(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        // A newer file has keys that we do not know, and its version is the better thing to
        // complain of.
        let Versioned { format } = toml::from_str(text).map_err(|error| describe(text, &error))?;
        if format != FORMAT {
            return Err(format!("it has format {format}, and this gatelens reads format {FORMAT}"));
        }
        let part: Self = toml::from_str(text).map_err(|error| describe(text, &error))?;
        part.check()?;
        Ok(part)
    }

    fn check(&self) -> Result<(), String> {
        let plain = |letter: char| letter.is_ascii_alphanumeric() || "-_.+".contains(letter);
        if self.name.is_empty() || !self.name.chars().all(plain) {
            return Err("`name` must consist of letters, digits and - _ . +".into());
        }
        if self.description.contains(char::is_control) {
            return Err("`description` must be one line of plain text".into());
        }
        self.logic.check()?;
        self.block_ram.check("block_ram")?;
        self.ultra_ram.iter().try_for_each(|ram| ram.check("ultra_ram"))?;
        if let Some(dsp) = &self.dsp {
            within("dsp.count", dsp.count, 1..=u32::MAX)?;
            within("dsp.operand_bits", dsp.operand_bits.1, 4..=64)?;
            within("dsp.operand_bits", dsp.operand_bits.0, dsp.operand_bits.1..=64)?;
            within("dsp.registered_ps", dsp.registered_ps, DELAYS_PS)?;
            dsp.multiplier_ps.check("dsp.multiplier_ps")?;
        }
        if let Some(ram) = &self.lut_ram {
            within("lut_ram.words", ram.words, 2..=1024)?;
            within("lut_ram.setup_ps", ram.setup_ps, DELAYS_PS)?;
        }
        self.ddr.iter().try_for_each(Ddr::check)
    }
}

impl Logic {
    fn check(&self) -> Result<(), String> {
        within("logic.luts", self.luts, 1..=u32::MAX)?;
        within("logic.flip_flops", self.flip_flops, 1..=u32::MAX)?;
        within("logic.lut_inputs", self.lut_inputs, 3..=8)?;
        within("logic.shift_register_depth", self.shift_register_depth.unwrap_or(1), 1..=1024)?;
        within("logic.register_ps", self.register_ps, DELAYS_PS)?;
        within("logic.lut_ps", self.lut_ps, DELAYS_PS)?;
        self.adder_ps.check("logic.adder_ps")?;
        self.comparator_ps.check("logic.comparator_ps")?;
        self.shifter_ps.check("logic.shifter_ps")
    }
}

impl BlockRam {
    pub fn all_shapes(&self) -> impl Iterator<Item = (u32, u32)> {
        self.shapes.iter().chain(&self.simple_shapes).copied()
    }

    pub fn widest_bits(&self) -> u32 {
        self.all_shapes().map(|(_, bits)| bits).max().unwrap_or(1)
    }

    fn check(&self, table: &str) -> Result<(), String> {
        if self.all_shapes().next().is_none() {
            return Err(format!("`{table}` needs `shapes` or `simple_shapes`"));
        }
        for (words, bits) in self.all_shapes() {
            within(&format!("{table}.shapes"), words, 8..=1 << 20)?;
            within(&format!("{table}.shapes"), bits, 1..=1024)?;
        }
        within(&format!("{table}.setup_ps"), self.setup_ps, DELAYS_PS)?;
        within(&format!("{table}.output_ps"), self.output_ps, DELAYS_PS)
    }
}

impl Ddr {
    fn check(&self) -> Result<(), String> {
        within("ddr.ports", self.ports, 1..=64)?;
        within("ddr.data_bits", self.data_bits, 32..=512)?;
        within("ddr.address_bits", self.address_bits, 32..=64)?;
        within("ddr.max_burst", self.max_burst, 2..=256)?;
        within("ddr.latency", self.latency, 1..=10_000)?;
        self.memory.iter().try_for_each(Dram::check)?;
        if self.data_bits.is_power_of_two() && self.max_burst.is_power_of_two() {
            Ok(())
        } else {
            Err("`ddr.data_bits` and `ddr.max_burst` must be powers of two".into())
        }
    }
}

impl Curve {
    /// The delay at `width`, on the straight line through the two nearest points.
    pub fn at(&self, width: u32) -> u32 {
        let upper =
            self.0.iter().position(|point| point.0 >= width).unwrap_or(self.0.len() - 1).max(1);
        let [(left, low), (right, high)] = [upper - 1, upper].map(|index| self.0[index]);
        let rise =
            i64::from(high - low) * (i64::from(width) - i64::from(left)) / i64::from(right - left);
        (i64::from(low) + rise).clamp(0, 10_000_000) as u32
    }

    fn check(&self, key: &str) -> Result<(), String> {
        if self.0.len() < 2
            || !self.0.is_sorted_by(|left, right| left.0 < right.0 && left.1 <= right.1)
        {
            return Err(format!("`{key}` needs two or more [width, delay] pairs, rising in both"));
        }
        self.0.iter().try_for_each(|&(_, delay)| within(key, delay, DELAYS_PS))
    }
}

pub(super) fn within(key: &str, value: u32, range: RangeInclusive<u32>) -> Result<(), String> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(format!("`{key}` has {value}, where {} to {} is possible", range.start(), range.end()))
    }
}

fn describe(text: &str, error: &toml::de::Error) -> String {
    let before = text.bytes().take(error.span().map_or(0, |span| span.start));
    format!("line {}: {}", 1 + before.filter(|&byte| byte == b'\n').count(), error.message())
}
