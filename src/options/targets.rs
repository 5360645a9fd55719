//! `[targets]` in `gatelens.toml`: the most that a design may take of time and of area. They change
//! nothing in a build.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The most of each measure that has a target.
pub type Targets = BTreeMap<Measure, u64>;

/// A figure of a design, of which less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Measure {
    Cycles,
    Interval,
    Lut,
    Ff,
    Dsp,
    Bram18,
    Uram,
}

impl Measure {
    /// As the header and the report write it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::Interval => "interval",
            Self::Lut => "LUT",
            Self::Ff => "FF",
            Self::Dsp => "DSP",
            Self::Bram18 => "BRAM",
            Self::Uram => "URAM",
        }
    }
}
