//! The pragmas that state a property of the finished design, such as a latency or a number of
//! units. A stage works towards each, and the design is then held against it.

use std::fmt::{self, Display};

use super::Move;
use crate::float::{FloatOp, Format};

#[derive(Clone, Debug, PartialEq)]
pub enum Constraint {
    /// `allocation operation`.
    Units {
        operation: OperationKind,
        limit: u32,
    },
    /// `allocation function`.
    Modules {
        function: String,
        limit: u32,
    },
    /// `bind_op`, of the operations whose results are assigned to the variable.
    Binding {
        variable: String,
        binding: Binding,
    },
    Latency(Latency),
    /// `function_instantiate`.
    Instantiate {
        variables: Vec<String>,
    },
    /// `loop_merge`.
    MergeLoops,
    Move(Move),
    Stable {
        variable: String,
    },
    Alias {
        ports: Vec<String>,
    },
    Top {
        name: Option<String>,
    },
    /// A setting of `pipeline`.
    Rewind,
    /// Settings of `interface m_axi`.
    Bus {
        port: String,
        settings: Vec<(BusSetting, u32)>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Add,
    Subtract,
    Multiply,
    /// One unit gives both the quotient and the remainder.
    Divide,
    Float(FloatOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub operation: OperationKind,
    pub medium: Option<Medium>,
    /// In cycles, from the operands to the result.
    pub latency: Option<u32>,
}

/// What a unit is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    Dsp,
    /// LUTs and carry chains.
    Fabric,
}

/// The cycles of a call or of an iteration. Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Latency {
    pub least: u32,
    pub most: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BusSetting {
    /// The elements behind the pointer, in a simulation.
    Depth,
    LongestRead,
    LongestWrite,
    ReadsInFlight,
    WritesInFlight,
    WidestBus,
    Latency,
}

/// How the members of a struct are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// `aggregate`: in one word. With `compact`, each takes a multiple of so many bits.
    Together { compact: Option<u32> },
    /// `disaggregate`.
    Apart,
}

impl OperationKind {
    /// Each with its names in a pragma, as in "pragma HLS bind_op" of AMD's UG1399.
    pub const NAMES: [(&str, Self); 16] = [
        ("add", Self::Add),
        ("sub", Self::Subtract),
        ("mul", Self::Multiply),
        ("sdiv udiv srem urem", Self::Divide),
        ("hadd hsub", Self::Float(FloatOp::Add(Format::Half))),
        ("hmul", Self::Float(FloatOp::Mul(Format::Half))),
        ("hdiv", Self::Float(FloatOp::Div(Format::Half))),
        ("hsqrt", Self::Float(FloatOp::Sqrt(Format::Half))),
        ("fadd fsub", Self::Float(FloatOp::Add(Format::Single))),
        ("fmul", Self::Float(FloatOp::Mul(Format::Single))),
        ("fdiv", Self::Float(FloatOp::Div(Format::Single))),
        ("fsqrt", Self::Float(FloatOp::Sqrt(Format::Single))),
        ("dadd dsub", Self::Float(FloatOp::Add(Format::Double))),
        ("dmul", Self::Float(FloatOp::Mul(Format::Double))),
        ("ddiv", Self::Float(FloatOp::Div(Format::Double))),
        ("dsqrt", Self::Float(FloatOp::Sqrt(Format::Double))),
    ];

    pub fn word(self) -> &'static str {
        let names = Self::NAMES.iter().find(|(_, named)| *named == self);
        names.and_then(|(words, _)| words.split(' ').next()).unwrap_or_default()
    }

    /// The unit that does it.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Add => "adder",
            Self::Subtract => "subtractor",
            Self::Multiply => "multiplier",
            Self::Divide => "divider",
            Self::Float(FloatOp::Add(_)) => "floating-point adder",
            Self::Float(FloatOp::Mul(_)) => "floating-point multiplier",
            Self::Float(FloatOp::Div(_)) => "floating-point divider",
            Self::Float(_) => "square-root unit",
        }
    }
}

impl BusSetting {
    pub const NAMES: [(&str, Self); 7] = [
        ("depth", Self::Depth),
        ("max_read_burst_length", Self::LongestRead),
        ("max_write_burst_length", Self::LongestWrite),
        ("num_read_outstanding", Self::ReadsInFlight),
        ("num_write_outstanding", Self::WritesInFlight),
        ("max_widen_bitwidth", Self::WidestBus),
        ("latency", Self::Latency),
    ];

    pub fn word(self) -> &'static str {
        Self::NAMES.iter().find(|(_, named)| *named == self).map_or("", |(word, _)| word)
    }
}

/// As what follows `#pragma HLS`.
impl Display for Constraint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Units { operation, limit } => {
                write!(out, "allocation operation instances={} limit={limit}", operation.word())
            }
            Self::Modules { function, limit } => {
                write!(out, "allocation function instances={function} limit={limit}")
            }
            Self::Binding { variable, binding } => {
                write!(out, "bind_op variable={variable} op={}", binding.operation.word())?;
                match binding.medium {
                    Some(Medium::Dsp) => write!(out, " impl=dsp")?,
                    Some(Medium::Fabric) => write!(out, " impl=fabric")?,
                    None => {}
                }
                binding.latency.map_or(Ok(()), |cycles| write!(out, " latency={cycles}"))
            }
            Self::Latency(Latency { least, most }) => {
                write!(out, "latency min={least}")?;
                most.map_or(Ok(()), |most| write!(out, " max={most}"))
            }
            Self::Instantiate { variables } => {
                write!(out, "function_instantiate variable={}", variables.join(","))
            }
            Self::MergeLoops => write!(out, "loop_merge"),
            Self::Move(asked) => asked.fmt(out),
            Self::Stable { variable } => write!(out, "stable variable={variable}"),
            Self::Alias { ports } => write!(out, "alias ports={}", ports.join(",")),
            Self::Top { name: None } => write!(out, "top"),
            Self::Top { name: Some(name) } => write!(out, "top name={name}"),
            Self::Rewind => write!(out, "pipeline rewind"),
            Self::Bus { port, settings } => {
                write!(out, "interface m_axi port={port}")?;
                for (setting, value) in settings {
                    write!(out, " {}={value}", setting.word())?;
                }
                Ok(())
            }
        }
    }
}

impl Packing {
    /// As what follows `#pragma HLS`.
    pub(super) fn words(self, variable: &str) -> String {
        let compact = match self {
            Self::Apart => return format!("disaggregate variable={variable}"),
            Self::Together { compact: None } => "",
            Self::Together { compact: Some(1) } => " compact=bit",
            Self::Together { compact: Some(_) } => " compact=byte",
        };
        format!("aggregate variable={variable}{compact}")
    }
}
