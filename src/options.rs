//! Everything that decides what a build produces. Remedies and sweeps are edits of this value,
//! never of the file.

mod clock;
mod targets;

use std::path::PathBuf;

use crate::directive::{Edit, Flag, ProjectRequests, Space, TriedPragma};
pub use clock::{Uncertainty, parse_clock, parse_uncertainty};
pub use targets::{Measure, Targets};

#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub files: Vec<PathBuf>,
    pub top: Option<String>,
    /// A built-in part's name, or the path of a part file.
    pub device: String,
    pub clock_ps: u32,
    pub clock_uncertainty: Option<Uncertainty>,
    pub project: ProjectRequests,
    pub width: u32,
    /// Widths of single loops, by label or line, which override `width`.
    pub loop_widths: Vec<(String, u32)>,
    /// `NAME` or `NAME=VALUE`, as for `-D`.
    pub defines: Vec<String>,
    /// Of those, the macros that a sweep varies. The source's own `#define`s of them do not count.
    pub overridden_macros: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    pub warnings_are_errors: bool,
    pub cl_std: Option<String>,
    pub clang: Option<PathBuf>,
    /// A file for clang's `-ivfsoverlay` that lists all which it may read. It has no flag.
    pub fence: Option<PathBuf>,
    pub fast_math: bool,
    /// Each inexact function of the maths library ends in a multiplication, which `verify` can
    /// nudge. It has no flag.
    pub blurs_mathematics: bool,
    /// Each assignment to a sized number gets a probe, for the simulator to count.
    pub counts_assignments: bool,
    /// `--place`: a buffer's name, as `stage` or `flip.stage`, and where it should go.
    pub placements: Vec<(String, Space)>,
    /// `--args bram`: every array argument becomes a RAM port.
    pub args_in_bram: bool,
    /// How a remedy's pragma is tried. It has no flag.
    pub tried_pragmas: Vec<TriedPragma>,
    /// `--arg`: each argument's name and the text of its value.
    pub arguments: Vec<(String, String)>,
    pub global_size: Option<[u32; 3]>,
    pub local_size: Option<[u32; 3]>,
    /// The DDR model's latency in cycles; the part's own when absent. It changes the run, not the
    /// hardware.
    pub ddr_latency: Option<u32>,
    /// In how many cycles of a hundred the outside holds each stream port back.
    pub back_pressure: u32,
    pub cycle_limit: u64,
    /// False for `--no-simulation`.
    pub simulates: bool,
    pub flow: Option<Flow>,
    pub bench: Bench,
    /// `--bench`: the test bench's calls take the place of the seeded call.
    pub runs_bench: bool,
    /// The top's pointers that the bench has been seen to let overlap. It has no flag.
    pub overlapping: Vec<String>,
    /// `[targets]` of `gatelens.toml`. It has no flag.
    pub targets: Targets,
}

/// Whose default ports the top has: those of Vitis HLS's flow for IP blocks, or for kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Flow {
    Vivado,
    Vitis,
}

/// The user's test bench, unless it is only a `main` among the design's sources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bench {
    /// Its sources, and the files and folders of data that it reads.
    pub files: Vec<PathBuf>,
    /// Its own, which come after those of the design.
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    /// For its `main`.
    pub arguments: Vec<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            files: Vec::new(),
            top: None,
            device: "xc7z020".into(),
            clock_ps: 10_000,
            clock_uncertainty: None,
            project: ProjectRequests::default(),
            width: 1,
            loop_widths: Vec::new(),
            defines: Vec::new(),
            overridden_macros: Vec::new(),
            include_dirs: Vec::new(),
            warnings_are_errors: false,
            cl_std: None,
            clang: None,
            fence: None,
            fast_math: false,
            blurs_mathematics: false,
            counts_assignments: false,
            placements: Vec::new(),
            args_in_bram: false,
            tried_pragmas: Vec::new(),
            arguments: Vec::new(),
            global_size: None,
            local_size: None,
            ddr_latency: None,
            back_pressure: 0,
            cycle_limit: 50_000_000,
            simulates: true,
            flow: None,
            bench: Bench::default(),
            runs_bench: false,
            overlapping: Vec::new(),
            targets: Targets::new(),
        }
    }
}

impl Options {
    pub fn with(&self, edit: Edit) -> Self {
        let mut options = self.clone();
        match edit {
            Edit::Pragma(pragma) => options.tried_pragmas.push(pragma),
            Edit::Flag(flag) => options.set(flag),
        }
        options
    }

    /// A flag replaces an earlier one for the same buffer or loop.
    pub fn set(&mut self, flag: Flag) {
        match flag {
            Flag::Place(place) => {
                self.placements.retain(|(buffer, _)| *buffer != place.buffer);
                self.placements.push((place.buffer, place.space));
            }
            Flag::ArgsInBram => self.args_in_bram = true,
            Flag::Width(width) => self.width = width,
            Flag::LoopWidth(own) => {
                self.loop_widths.retain(|(name, _)| *name != own.name);
                self.loop_widths.push((own.name, own.width));
            }
            Flag::FastMath => self.fast_math = true,
            Flag::Clock { period_ps } => self.clock_ps = period_ps,
            Flag::Device(device) => self.device = device,
        }
    }
}

/// Of `NAME` or `NAME=VALUE`.
pub fn macro_name(define: &str) -> &str {
    define.split('=').next().unwrap_or_default()
}
