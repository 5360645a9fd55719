//! The Verilog blocks that every design shares: arithmetic here, and the way to DDR in `axi`.
//!
//! Each is a file in `library/`, whose registers stand where the cost model put them. Their clock
//! is `clk`, and a low `ce` freezes an arithmetic block. Its operands are `a` and, unless it is
//! unary, `b`; its result is `y`, or a divider's `quotient` and `remainder`. An iterative divider
//! also has `start`.
//!
//! Names inside their functions begin with `fn_`, because Verilator warns if one of them equals a
//! port of the top module.

pub mod axi;
pub mod axi_lite;
#[cfg(test)]
pub mod bench;
pub mod register_map;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};

use crate::device::{Cost, Unit};
use crate::float::{FloatOp, Format, Rounding};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/rtl/library");

/// A module of the library, and the values of its parameters as Verilog writes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub module: &'static str,
    pub parameters: Vec<(&'static str, String)>,
}

/// The block that builds `unit` at this cost; none where a Verilog operator will do.
pub fn unit(unit: Unit, cost: &Cost) -> Option<Block> {
    let block = match unit {
        Unit::Multiplier { a, b, result, signed } if cost.latency > 0 => {
            Block::new("gatelens_multiplier")
                .with("A_BITS", a)
                .with("B_BITS", b)
                .with("Y_BITS", result)
                .flag("SIGNED", signed)
                .tiles(cost)
        }
        Unit::Divider { dividend, divisor, signed, iterative } => {
            let block = Block::new(if iterative {
                "gatelens_iterative_divider"
            } else {
                "gatelens_divider"
            })
            .with("A_BITS", dividend)
            .with("B_BITS", divisor)
            .flag("SIGNED", signed)
            .digits(cost);
            match cost.layout.piece_bits {
                Some(bits) => block.with("PIECE", bits),
                None => block,
            }
        }
        Unit::Float(operation @ FloatOp::Compare(..)) => return Some(float(operation, cost)),
        Unit::Float(operation) => float(operation, cost),
        _ => return None,
    };
    Some(block.with("CUTS", format!("32'b{:b}", cost.layout.cuts)))
}

/// The name and text of each of these modules and of all that they instantiate, sorted by name.
/// Names that are not the library's are passed over.
pub fn files<'a>(modules: impl IntoIterator<Item = &'a str>) -> Vec<(&'static str, &'static str)> {
    let mut wanted: Vec<&str> = modules.into_iter().collect();
    let mut found = BTreeMap::new();
    while let Some(module) = wanted.pop() {
        let Some((name, text)) = file(module) else { continue };
        if found.insert(name, text).is_none() {
            // In the library an instance always begins its line.
            wanted.extend(text.lines().filter_map(|line| line.split_whitespace().next()));
        }
    }
    found.into_iter().collect()
}

fn file(module: &str) -> Option<(&'static str, &'static str)> {
    static BY_MODULE: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
        let verilog = FILES.files().filter_map(|file| {
            Some((file.path().to_str()?.strip_suffix(".v")?, file.contents_utf8()?))
        });
        verilog.collect()
    });
    BY_MODULE.get_key_value(module).map(|(&name, &text)| (name, text))
}

fn float(operation: FloatOp, cost: &Cost) -> Block {
    let block = |module, format: Format| {
        Block::new(module)
            .with("EXPONENT", format.exponent_bits())
            .with("FRACTION", format.fraction_bits())
    };
    match operation {
        FloatOp::Add(format) => block("gatelens_float_add", format),
        FloatOp::Mul(format) => block("gatelens_float_multiply", format).tiles(cost),
        FloatOp::Div(format) => block("gatelens_float_divide", format).digits(cost),
        FloatOp::Sqrt(format) => block("gatelens_float_square_root", format).digits(cost),
        FloatOp::Compare(format, mask) => {
            block("gatelens_float_compare", format).with("RELATIONS", format!("4'b{mask:04b}"))
        }
        FloatOp::Convert { from, to, rounding } => block("gatelens_float_convert", from)
            .with("Y_EXPONENT", to.exponent_bits())
            .with("Y_FRACTION", to.fraction_bits())
            .rounding(rounding),
        FloatOp::FromInt { bits, signed, to, rounding } => block("gatelens_integer_to_float", to)
            .with("BITS", bits)
            .flag("SIGNED", signed)
            .rounding(rounding),
        FloatOp::ToInt { from, bits, signed, rounding } => block("gatelens_float_to_integer", from)
            .with("BITS", bits)
            .flag("SIGNED", signed)
            .rounding(rounding),
    }
}

impl Block {
    pub fn new(module: &'static str) -> Self {
        Self { module, parameters: Vec::new() }
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.parameters.push((name, value.to_string()));
        self
    }

    pub fn flag(self, name: &'static str, value: bool) -> Self {
        self.with(name, if value { "1'b1" } else { "1'b0" })
    }

    fn tiles(self, cost: &Cost) -> Self {
        self.with("A_TILE", cost.layout.tile.0).with("B_TILE", cost.layout.tile.1)
    }

    fn digits(self, cost: &Cost) -> Self {
        self.with("PER_CYCLE", cost.layout.digits_per_cycle)
    }

    fn rounding(self, rounding: Rounding) -> Self {
        let number = match rounding {
            Rounding::NearestEven => 0,
            Rounding::TowardZero => 1,
            Rounding::Up => 2,
            Rounding::Down => 3,
        };
        self.with("ROUNDING", number)
    }
}
