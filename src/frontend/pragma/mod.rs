//! Pragmas, from the preprocessor's output to a plan. Clang drops `#pragma HLS` without trace, so
//! they are read here.

mod accesses;
mod aliases;
mod choice;
mod constraints;
mod counting;
mod directives;
mod first_call;
#[cfg(test)]
mod fuzz;
mod hints;
mod inlining;
mod instances;
mod passed;
mod plan;
mod ports;
mod reading;
mod reading_constraints;
mod reading_moves;
mod regions;
mod scan;
mod settings;
mod small_arrays;
mod survey;
#[cfg(test)]
mod tests;
mod unrolling;
mod variables;
mod words;

pub use constraints::{ArrayName, Scoped};
pub use directives::Target;
pub use hints::ATTRIBUTES;
pub use inlining::Inlining;
pub use plan::Plan;
pub use scan::{Found, Scan, are_mentioned};
pub use unrolling::Transformation;
