//! Picks each stage's own options out of the command line's. Two builds whose options for a stage
//! are equal get the same result from the same input, which is what lets a trial skip that stage.

use crate::device::{Device, Unit};
use crate::directive::{LoopWidth, Place};
use crate::float::{FloatOp, Format};
use crate::frontend;
use crate::memory;
use crate::options::Options;
use crate::transform::{self, import};

pub fn frontend(options: &Options) -> frontend::Options {
    let loop_widths = options.loop_widths.iter().cloned();
    frontend::Options {
        files: options.files.clone(),
        top: options.top.clone(),
        project: options.project.clone(),
        bench_files: options.bench.files.clone(),
        flow: options.flow,
        width: options.width,
        loop_widths: loop_widths.map(|(name, width)| LoopWidth { name, width }).collect(),
        has_groups_of_one: [options.global_size, options.local_size].contains(&Some([1; 3])),
        defines: options.defines.clone(),
        overridden_macros: options.overridden_macros.clone(),
        include_dirs: options.include_dirs.clone(),
        warnings_are_errors: options.warnings_are_errors,
        cl_std: options.cl_std.clone(),
        clang: options.clang.clone(),
        fence: options.fence.clone(),
        fast_math: options.fast_math,
        has_overlaps: !options.overlapping.is_empty(),
        blurs_mathematics: options.blurs_mathematics,
        counts_assignments: options.counts_assignments,
        tried_pragmas: options.tried_pragmas.clone(),
    }
}

pub fn import(options: &Options) -> import::Options {
    import::Options {
        width: options.width,
        global_size: options.global_size,
        local_size: options.local_size,
        arguments: options.arguments.clone(),
        overlapping: options.overlapping.clone(),
    }
}

/// The part and the clock matter to it only through the latencies of floating-point units.
pub fn transform(options: &Options, device: &Device) -> transform::Options {
    let mut reorderable = Vec::new();
    if options.fast_math {
        for format in [Format::Half, Format::Single, Format::Double] {
            for operation in [FloatOp::Add(format), FloatOp::Mul(format)] {
                let latency =
                    device.cost(Unit::Float(operation), options.usable_clock_ps()).latency;
                reorderable.push(transform::Reorderable { operation, cycles: latency + 1 });
            }
        }
    }
    transform::Options { reorderable }
}

pub fn memory(options: &Options) -> memory::Options {
    let placements = options.placements.iter().cloned();
    let places = placements.map(|(buffer, space)| Place { buffer, space }).collect();
    memory::Options { places, args_in_bram: options.args_in_bram }
}
