//! What an OpenCL host program asks for: how its source is built, and one launch of a kernel.
//!
//! These values name no design, so a launch that was recorded once can be made again after a save,
//! or at another width.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::Options;

/// The options of `clBuildProgram`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BuildOptions {
    /// `NAME` or `NAME=VALUE`, as for `-D`.
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    pub warnings_are_errors: bool,
    pub cl_std: Option<String>,
    pub fast_math: bool,
    /// Those that only clang needs to know.
    pub clang_flags: Vec<String>,
}

/// A host's program, as files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KernelSource {
    pub files: Vec<PathBuf>,
    pub build: BuildOptions,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub source: Arc<KernelSource>,
    pub kernel: String,
    pub range: NdRange,
    pub arguments: Vec<Passed>,
}

/// The index space. Beyond its dimensions, sizes are 1 and offsets 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: u32,
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    pub global_offset: [u64; 3],
}

/// One argument of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passed {
    Value(Vec<u8>),
    Local {
        bytes: u64,
    },
    Null,
    /// With the memory of all arguments that are `Within` it.
    Buffer(Contents),
    /// It overlaps another argument, and starts so many bytes after that.
    Within {
        argument: usize,
        offset: u64,
    },
}

/// A part of a buffer as a launch found it. Launches share the bytes until one of them writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    pub whole: Arc<Vec<u8>>,
    pub part: Range<usize>,
}

/// All of a launch that shapes the hardware. Launches that agree in it share a design.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Specialisation {
    pub dimensions: u32,
    /// An axis with one work-item needs no loop.
    pub is_spanned: [bool; 3],
    pub local_size: [u32; 3],
    /// The design then has the ports `global_offset_0` to `global_offset_2`.
    pub has_offset: bool,
    pub arguments: Vec<Binding>,
}

/// What a design knows of an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binding {
    /// Nothing: it comes through a port.
    Port,
    Local {
        bytes: u64,
    },
    Within {
        argument: usize,
        offset: u64,
    },
}

impl Launch {
    pub fn specialisation(&self) -> Specialisation {
        let binding = |passed: &Passed| match *passed {
            Passed::Value(_) | Passed::Null | Passed::Buffer(_) => Binding::Port,
            Passed::Local { bytes } => Binding::Local { bytes },
            Passed::Within { argument, offset } => Binding::Within { argument, offset },
        };
        Specialisation {
            dimensions: self.range.dimensions,
            is_spanned: self.range.global_size.map(|size| size > 1),
            local_size: self.range.local_size,
            has_offset: self.range.global_offset != [0; 3],
            arguments: self.arguments.iter().map(binding).collect(),
        }
    }

    pub fn has_overlaps(&self) -> bool {
        self.arguments.iter().any(|passed| matches!(passed, Passed::Within { .. }))
    }
}

impl Contents {
    pub fn bytes(&self) -> &[u8] {
        &self.whole[self.part.clone()]
    }
}

impl Options {
    /// For a kernel of a host's program, before any launch. What speaks of another kernel is gone.
    pub fn with_source(&self, source: &KernelSource, kernel: Option<&str>) -> Self {
        Self {
            files: source.files.clone(),
            top: kernel.map(str::to_owned),
            host_build: Some(source.build.clone()),
            arguments: Vec::new(),
            global_size: None,
            local_size: None,
            launch: None,
            runs_bench: false,
            ..self.clone()
        }
    }

    pub fn with_launch(&self, launch: &Arc<Launch>) -> Self {
        Self {
            global_size: Some(launch.range.global_size),
            local_size: Some(launch.range.local_size),
            launch: Some(launch.clone()),
            ..self.with_source(&launch.source, Some(&launch.kernel))
        }
    }
}
