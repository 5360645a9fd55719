//! The pragmas that change where data live, or the order in which iterations run.
//!
//! None of them is a promise. The compiler makes a move only where it can show that the results
//! stay the same, and otherwise says why not.

use std::fmt::{self, Display};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Move {
    /// The function, or each iteration of the loop, works on a copy of the array on chip.
    Copy { variable: String },
    /// `array_stencil`: a line buffer and a window serve the loop's reads.
    Stencil { variable: String, is_on: bool },
    /// The iterations of a loop and of the one inside it run in another order.
    Reorder(Order),
    /// A read takes its word from a register if one of so many iterations before it wrote there.
    Forward { distance: u32 },
}

/// A *row* is an iteration of the outer loop, and a *column* one of the inner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Column by column.
    Interchange,
    /// So many rows take turns.
    Interleave {
        rows: u32,
    },
    Tile {
        rows: u32,
        columns: u32,
    },
}

impl Move {
    /// The word after `#pragma`.
    pub fn maker(&self) -> &'static str {
        if matches!(self, Self::Stencil { .. }) { "HLS" } else { "gatelens" }
    }

    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Copy { variable } | Self::Stencil { variable, .. } => Some(variable),
            Self::Reorder(_) | Self::Forward { .. } => None,
        }
    }
}

/// As what follows its maker.
impl Display for Move {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Copy { variable } => write!(out, "copy variable={variable}"),
            Self::Stencil { variable, is_on } => {
                write!(out, "array_stencil variable={variable}{}", if *is_on { "" } else { " off" })
            }
            Self::Reorder(Order::Interchange) => write!(out, "interchange"),
            Self::Reorder(Order::Interleave { rows }) => write!(out, "interleave rows={rows}"),
            Self::Reorder(Order::Tile { rows, columns }) => {
                write!(out, "tile rows={rows} columns={columns}")
            }
            Self::Forward { distance: 1 } => write!(out, "forward"),
            Self::Forward { distance } => write!(out, "forward distance={distance}"),
        }
    }
}
