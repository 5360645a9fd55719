//! The flags that every command with a source file takes. Each is optional, so that they can be
//! laid over the settings of a `gatelens.toml`.

use std::path::PathBuf;

use crate::directive::{Flag, LoopWidth, Place, Space};
use crate::options::{Flow, Options, Uncertainty, macro_name, parse_clock, parse_uncertainty};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Build")]
pub struct BuildFlags {
    /// The function that becomes hardware [default: the one that nothing calls]
    #[arg(long, value_name = "NAME")]
    top: Option<String>,
    /// A part from `gatelens devices`, a full part name, a board, or a part file [default: xc7z020]
    #[arg(long, value_name = "NAME|FILE")]
    device: Option<String>,
    /// The clock period to schedule for [default: 10]
    #[arg(long, value_name = "NS", value_parser = parse_clock)]
    clock: Option<u32>,
    /// The part of the period that the schedule leaves free [default: a project's, else 0]
    #[arg(long, value_name = "NS|N%", value_parser = parse_uncertainty)]
    clock_uncertainty: Option<Uncertainty>,
    /// The vector width: 1, 2, 4, 8 or 16. Also defines VECTOR_WIDTH and PREF_VECT_SIZE_N [default:
    /// 1]
    #[arg(long, value_name = "N", value_parser = parse_width)]
    width: Option<u32>,
    /// The width of one loop, by its label or line
    #[arg(long, value_name = "LOOP=N", value_parser = |text: &str| pair(text, parse_width))]
    loop_width: Vec<(String, u32)>,
    /// Put a buffer in register, lutram, bram, uram, rom or ddr
    #[arg(long, value_name = "BUFFER=SPACE", value_parser = |text: &str| pair(text, parse_space))]
    place: Vec<(String, Space)>,
    /// Where the array arguments are: behind AXI masters, or behind RAM ports [default: ddr]
    #[arg(long, value_name = "SPACE", ignore_case = true)]
    args: Option<ArgumentSpace>,
    /// The ports of Vitis HLS's flow for IP blocks, or for kernels [default: a project's, else neither]
    #[arg(long, ignore_case = true)]
    flow: Option<Flow>,
    /// Let floating-point sums be reordered, which changes their rounding
    #[arg(long)]
    fast_math: bool,

    /// Define a macro
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]", help_heading = "Clang")]
    define: Vec<String>,
    /// Look for headers in this folder too
    #[arg(short = 'I', long, value_name = "DIR", help_heading = "Clang")]
    include: Vec<PathBuf>,
    /// Make clang's warnings errors; also written -Werror
    #[arg(long, help_heading = "Clang")]
    werror: bool,
    /// The OpenCL C version; also written -cl-std=CL1.2 [default: CL1.2]
    #[arg(long, value_name = "VERSION", help_heading = "Clang")]
    cl_std: Option<String>,
    /// The clang to run [default: $GATELENS_CLANG, else clang, else the newest clang-N]
    #[arg(long, value_name = "PATH", help_heading = "Clang")]
    pub clang: Option<PathBuf>,

    /// Run the test bench, and simulate its calls in place of the seeded one
    #[arg(long, help_heading = "Simulation")]
    bench: bool,
    /// A source or a data file of the test bench
    #[arg(long, value_name = "FILE", help_heading = "Simulation")]
    bench_file: Vec<PathBuf>,
    /// An argument's value: 7, 0xff, 0.5, 1,2,3, @file, [COUNT] or [COUNT]:LO..HI [default: small
    /// seeded values]
    #[arg(long, value_name = "NAME=VALUE", help_heading = "Simulation")]
    #[arg(value_parser = |text: &str| pair(text, |value| Ok(value.to_owned())))]
    arg: Vec<(String, String)>,
    /// The work-items of an OpenCL kernel
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size, help_heading = "Simulation")]
    global_size: Option<[u32; 3]>,
    /// The work-items of one work-group
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_size, help_heading = "Simulation")]
    local_size: Option<[u32; 3]>,
    /// The cycles that DDR takes to answer [default: the part's]
    #[arg(long, value_name = "CYCLES", help_heading = "Simulation")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    ddr_latency: Option<u32>,
    /// Hold each stream port back in about this share of the cycles [default: 0]
    #[arg(long, value_name = "PERCENT", help_heading = "Simulation")]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=95))]
    back_pressure: Option<u32>,
    /// Stop a simulated call after this many cycles [default: 50000000]
    #[arg(long, value_name = "CYCLES", help_heading = "Simulation")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 48))]
    cycle_limit: Option<u64>,
    /// Only warn when a host program's launch writes outside its buffers
    #[arg(long, help_heading = "Simulation")]
    allow_stray_writes: bool,
    /// Compile only
    #[arg(long, help_heading = "Simulation")]
    no_simulation: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum ArgumentSpace {
    Ddr,
    Bram,
}

impl BuildFlags {
    pub fn apply(&self, options: &mut Options) {
        let flags = self.clone();
        options.top = flags.top.or(options.top.take());
        options.device = flags.device.unwrap_or(options.device.clone());
        options.clock_ps = flags.clock.unwrap_or(options.clock_ps);
        options.clock_uncertainty = flags.clock_uncertainty.or(options.clock_uncertainty);
        options.width = flags.width.unwrap_or(options.width);
        options.args_in_bram =
            flags.args.map_or(options.args_in_bram, |space| space == ArgumentSpace::Bram);
        options.fast_math |= flags.fast_math;
        options.include_dirs.extend(flags.include);
        options.warnings_are_errors |= flags.werror;
        options.cl_std = flags.cl_std.or(options.cl_std.take());
        options.clang = flags.clang.or(options.clang.take());
        options.global_size = flags.global_size.or(options.global_size);
        options.local_size = flags.local_size.or(options.local_size);
        options.ddr_latency = flags.ddr_latency.or(options.ddr_latency);
        options.back_pressure = flags.back_pressure.unwrap_or(options.back_pressure);
        options.cycle_limit = flags.cycle_limit.unwrap_or(options.cycle_limit);
        options.flow = flags.flow.or(options.flow);
        options.allows_stray_writes |= flags.allow_stray_writes;
        options.runs_bench |= flags.bench;
        options.bench.files.extend(flags.bench_file);
        options.simulates &= !flags.no_simulation;
        for (name, width) in flags.loop_width {
            options.set(Flag::LoopWidth(LoopWidth { name, width }));
        }
        for (buffer, space) in flags.place {
            options.set(Flag::Place(Place { buffer, space }));
        }
        lay_over(&mut options.arguments, flags.arg, |(name, _)| name);
        for define in &flags.define {
            options.bench.defines.retain(|own| macro_name(own) != macro_name(define));
        }
        lay_over(&mut options.defines, flags.define, |define| macro_name(define));
    }
}

/// Clang spells two long flags with one dash, which clap would read as several short ones.
pub fn respelled(word: &str) -> Option<String> {
    match word {
        "-Werror" => Some("--werror".into()),
        _ => word.starts_with("-cl-std=").then(|| format!("-{word}")),
    }
}

/// Each of `later` takes the place of any entry of its name.
fn lay_over<T>(entries: &mut Vec<T>, later: Vec<T>, name: fn(&T) -> &str) {
    for entry in later {
        entries.retain(|earlier| name(earlier) != name(&entry));
        entries.push(entry);
    }
}

fn pair<T>(text: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<(String, T), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.trim().is_empty())
        .ok_or("write NAME=VALUE")?;
    Ok((name.trim().into(), parse(value.trim())?))
}

fn parse_width(text: &str) -> Result<u32, String> {
    let width = text.parse::<u32>().ok().filter(|&width| width.is_power_of_two() && width <= 16);
    width.ok_or_else(|| "the widths are 1, 2, 4, 8 and 16".into())
}

fn parse_space(text: &str) -> Result<Space, String> {
    let space = serde_json::from_value(text.to_ascii_lowercase().into())
        .ok()
        .filter(|&space| space != Space::Removed);
    space.ok_or_else(|| "the spaces are register, lutram, bram, uram, rom and ddr".into())
}

fn parse_size(text: &str) -> Result<[u32; 3], String> {
    let sizes: Option<Vec<u32>> =
        text.split(',').map(|size| size.trim().parse().ok().filter(|&n| n > 0)).collect();
    let sizes = sizes
        .filter(|sizes| sizes.len() <= 3)
        .ok_or("write one to three sizes above zero, as in 64,4")?;
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}
