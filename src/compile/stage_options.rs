//! Picks each stage's own options out of the command line's. Two builds whose options for a stage
//! are equal get the same result from the same input, which is what lets a trial skip that stage.

use crate::device::{Device, Unit};
use crate::directive::{LoopWidth, Place};
use crate::float::{FloatOp, Format};
use crate::frontend;
use crate::memory;
use crate::options::{Options, macro_name};
use crate::transform::{self, import};

pub fn frontend(options: &Options) -> frontend::Options {
    let loop_widths = options.loop_widths.iter().cloned();
    let host = options.host_build.clone().unwrap_or_default();
    // Of two definitions the user's counts, so that a sweep can vary a host's macro.
    let is_the_users =
        |define: &String| options.defines.iter().any(|own| macro_name(own) == macro_name(define));
    let of_host = host.defines.iter().filter(|define| !is_the_users(define));
    let launch_overlaps = options.launch.as_ref().is_some_and(|launch| launch.has_overlaps());
    frontend::Options {
        files: options.files.clone(),
        top: options.top.clone(),
        project: options.project.clone(),
        bench_files: options.bench.files.clone(),
        flow: options.flow,
        width: options.width,
        loop_widths: loop_widths.map(|(name, width)| LoopWidth { name, width }).collect(),
        has_groups_of_one: [options.global_size, options.local_size].contains(&Some([1; 3])),
        defines: of_host.chain(&options.defines).cloned().collect(),
        overridden_macros: options.overridden_macros.clone(),
        include_dirs: [&host.include_dirs[..], &options.include_dirs].concat(),
        warnings_are_errors: options.warnings_are_errors || host.warnings_are_errors,
        cl_std: options.cl_std.clone().or(host.cl_std.clone()),
        is_of_a_host: options.host_build.is_some(),
        opencl_flags: host.clang_flags.clone(),
        clang: options.clang.clone(),
        fence: options.fence.clone(),
        fast_math: options.fast_math || host.fast_math,
        has_overlaps: !options.overlapping.is_empty() || launch_overlaps,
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
        launch: options.launch.as_ref().map(|launch| launch.specialisation()),
    }
}

/// The part and the clock matter to it only through the latencies of floating-point units.
pub fn transform(options: &Options, device: &Device) -> transform::Options {
    let mut reorderable = Vec::new();
    if options.fast_math || options.host_build.as_ref().is_some_and(|host| host.fast_math) {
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
