//! Where buffers live, and what each access may reach.
//!
//! | Step | Decides |
//! |---|---|
//! | `usage`, `escape` | How the program uses each buffer, and whose address the host can see |
//! | `requests`, `rules` | A space for each buffer by itself: as asked, or else by default |
//! | `flow` | Which of the top's pointers leave DDR in one of Vitis's flows |
//! | `shape`, `partition`, `rows`, `strides`, `wide_words` | The word and the banks of a buffer on chip |
//! | `budget` | Which buffers keep their RAM, if there is not enough for all |
//! | `copies` | Which ROMs are built several times, for more ports |
//! | `spare_ports` | Which RAMs can serve a copy two words at a time |
//! | `bundles` | The AXI port of each buffer in DDR |
//! | `layout`, `image` | Addresses, the top's inputs, and first contents |
//! | `contention` | Which buffers two processes must not use at once |
//!
//! The result is a [`MemoryPlan`]. Each decision leaves its `evidence` in the plan, and `outcomes`
//! adds what became of each pragma. `known` tells later passes what the plan implies of values.

mod accesses;
mod budget;
mod bundles;
pub mod contention;
mod copies;
mod decision;
pub mod diagnostics;
mod escape;
pub mod evidence;
mod flow;
mod image;
pub mod known;
mod layout;
mod outcomes;
mod partition;
pub mod plan;
pub mod ports;
pub mod print;
mod requests;
mod rows;
mod rules;
mod shape;
mod spare_ports;
mod strides;
#[cfg(test)]
mod tests;
mod usage;
pub mod verify;
pub mod wide_words;

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::device::Device;
use crate::diagnostic::Diagnostic;
use crate::directive::Place;
use crate::transform::analysis::targets::Pointers;
use crate::transform::ir::Program;
use crate::transform::ir::declarations::{BufferKind, VARIABLE_LENGTH_CAP};
use crate::transform::ir::verify::check_after as verify_ir;
use crate::transform::passes::pair_copies::pair_copies;
pub use accesses::keep_remaining;
use plan::MemoryPlan;

/// Without DDR, on-chip buffers still lie well away from null.
const BITS_WITHOUT_DDR: u32 = 31;
/// Leaves room above DDR for the buffers on chip.
const MOST_DDR_BITS: u32 = 48;

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// Of several for one buffer, the last counts.
    pub places: Vec<Place>,
    /// `--args bram`: every array argument becomes a RAM port.
    pub args_in_bram: bool,
}

pub struct Placed {
    /// With a size for each variable-length array, and the host's memory only if it is used.
    pub program: Program,
    pub plan: MemoryPlan,
    /// Of the flags that cannot be met.
    pub warnings: Vec<Diagnostic>,
}

pub fn place(
    mut program: Program,
    mut pointers: Pointers,
    device: &Device,
    options: &Options,
) -> Result<Placed, Diagnostic> {
    let usages = usage::measure(&program, &pointers);
    let mut accesses = accesses::list(&program, &pointers);
    if !usages[pointers.host].is_used() {
        drop_host_memory(&mut program, &mut pointers);
    }

    flow::size_single_values(&mut program, &pointers, &accesses);
    requests::check_names(&program, options)?;
    let decisions = rules::decide(&program, &usages, device, options);
    let warnings = diagnostics::unmet_flags(&program, device, &decisions);
    let mut decisions = budget::share_out(&program, &usages, device, decisions);
    copies::add(&program, &pointers, &usages, device, &mut decisions);
    let spare = spare_ports::find(&program, &usages, device, &decisions);
    if pair_copies(&mut program, &mut pointers, &spare) {
        verify_ir("pair_copies", &program);
        accesses = accesses::list(&program, &pointers);
    }
    cap_variable_length_arrays(&mut program);

    let ports = bundles::assign(&program, &usages, &decisions, pointers.host, device)?;
    let outcomes = outcomes::of_pragmas(&program, &decisions, &ports);
    let ddr_address_bits = match device.ddr {
        Some(ddr) => ddr.address_bits.min(MOST_DDR_BITS),
        None => BITS_WITHOUT_DDR,
    };
    let layout = layout::lay_out(&program, decisions, &ports, ddr_address_bits)?;

    let mut is_written = SecondaryMap::new();
    for (id, usage) in usages.iter() {
        is_written[id] = usage.is_written();
    }
    let plan = MemoryPlan {
        placements: layout.placements,
        banks: layout.banks,
        bundles: ports.bundles,
        accesses,
        pointers: pointers.values,
        inputs: layout.inputs,
        workspace: layout.workspace,
        is_written,
        ddr_address_bits,
        outcomes,
        network: Default::default(),
    };
    Ok(Placed { program, plan, warnings })
}

/// Most programs follow no address that the host gave them, and then its memory is no buffer of
/// theirs.
fn drop_host_memory(program: &mut Program, pointers: &mut Pointers) {
    // It is the last buffer, so the others keep their ids.
    let host = pointers.host;
    program.buffers = program.buffers.values().take(host.index()).cloned().collect();
    for values in pointers.values.values_mut() {
        for targets in values.values_mut() {
            targets.retain(|target| target.buffer != host);
        }
    }
}

/// The workspace is laid out before the call, so each gets the most room that it may ask for.
fn cap_variable_length_arrays(program: &mut Program) {
    for buffer in program.buffers.values_mut() {
        if buffer.kind == BufferKind::VariableLength {
            buffer.bytes = Some(VARIABLE_LENGTH_CAP);
        }
    }
}
