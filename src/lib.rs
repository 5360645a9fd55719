//! gatelens compiles C and OpenCL C to Verilog, and shows every step. `docs/architecture.md` is the
//! map.

mod bits;
mod cancel;
pub mod cli;
mod compile;
mod datapath;
mod design;
mod device;
mod diagnostic;
mod directive;
mod experiment;
mod explain;
mod figures;
mod float;
mod frontend;
#[cfg(test)]
mod fuzzing;
mod grade;
mod invariants;
mod llvm;
mod memory;
mod native;
mod number_format;
mod options;
mod origin;
mod process;
mod project;
mod rtl;
mod schedule;
mod sim;
#[cfg(test)]
mod testing;
mod transform;
mod tui;
mod user_bench;
mod verify;
mod views;

/// For each thread that parses, simulates or draws a design, whose nesting is the user's to choose.
const STACK_BYTES: usize = 64 << 20;
