//! Everything that one build produced. Views and commands read it; nothing changes it.

use std::sync::{Arc, OnceLock};

use cranelift_entity::PrimaryMap;

use crate::datapath::graph::{Adapters, Burst, Datapath, RegionId};
use crate::datapath::naming::Naming;
use crate::device::{DdrTiming, Device};
use crate::diagnostic::Diagnostic;
use crate::frontend::Translation;
use crate::frontend::loops::LoopId;
use crate::memory::plan::{AccessId, MemoryPlan};
use crate::options::Options;
use crate::rtl::Netlist;
use crate::rtl::area::AreaReport;
use crate::rtl::verilog::VerilogFile;
use crate::schedule::plan::{Limit, Module, Timing};
use crate::transform::ir::{FunctionId, Program};
use crate::transform::passes::inline::InlinedCalls;

pub struct Design {
    pub options: Options,
    pub device: Device,
    pub translation: Arc<Translation>,
    /// After all passes: one function for each module, callers before their callees.
    pub program: Program,
    pub memory: Arc<MemoryPlan>,
    pub adapters: Adapters,
    pub modules: PrimaryMap<FunctionId, Module>,
    /// In the order of the source. A loop is listed once for each copy that the hardware has, or
    /// once if it has none.
    pub loops: Vec<LoopReport>,
    /// The calls that were copied into pipelines.
    pub inlined: InlinedCalls,
    pub netlist: Netlist,
    /// The netlist's text, once [`Design::verilog`] has been asked for it.
    pub printed: OnceLock<Vec<VerilogFile>>,
    /// The counts and indices of the simulated call, once the simulator has asked for them.
    pub chosen_inputs: OnceLock<Vec<Chosen>>,
    pub area: AreaReport,
    pub clock: Clock,
    /// clang's, then ours.
    pub warnings: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct LoopReport {
    pub source: LoopId,
    /// Its module and its place in `Datapath::loops`; for a flattened loop, those of the loop that
    /// it became part of.
    pub hardware: Option<(FunctionId, usize)>,
    pub limit: Limit,
    /// Present if it is pipelined.
    pub ii: Option<u32>,
    pub depth: Option<u32>,
    pub trips: Option<u64>,
}

/// The slowest cycle of the design. Its operations are the region's `Timing::critical_path`.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub estimated_ps: u32,
    pub function: FunctionId,
    pub region: RegionId,
}

/// An input that is not given its usual value.
#[derive(Clone, Debug, PartialEq)]
pub struct Chosen {
    pub name: String,
    pub choice: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    Count(u64, Bound),
    /// A scalar that goes into a subscript.
    Index(u64),
    /// Both ends are included.
    Indices {
        low: u64,
        high: u64,
    },
    /// Each is at least the one before it, as are the starts of a sparse matrix's rows.
    Offsets {
        last: u64,
    },
}

/// Why a count is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// An access would leave its array, or there is no more to do.
    Arrays,
    /// It uses enough of an array whose length nobody states.
    Ample,
    /// The call would be long.
    Time,
    IndexSpace,
}

impl Design {
    /// The region that starts a loop, which is all of it if it is pipelined, and that region's
    /// timing.
    pub fn head_of(&self, report: &LoopReport) -> Option<(FunctionId, RegionId, &Timing)> {
        let (function, index) = report.hardware?;
        let module = &self.modules[function];
        let head = module.datapath.loops[index].head;
        Some((function, head, &module.schedule.regions[head]))
    }

    /// A file for each module, the top first.
    pub fn verilog(&self) -> &[VerilogFile] {
        self.printed.get_or_init(|| self.netlist.print(&self.translation.sources))
    }

    /// The target, or the estimate where that misses it.
    pub fn period_ps(&self) -> u32 {
        self.options.clock_ps.max(self.clock.estimated_ps)
    }

    /// The part's own model of DDR, unless the options ask for a fixed latency.
    pub fn ddr_timing(&self) -> DdrTiming {
        match (self.options.ddr_latency, &self.device.ddr) {
            (None, Some(ddr)) => DdrTiming::of_part(ddr, self.period_ps()),
            (latency, _) => DdrTiming::fixed(latency.unwrap_or(1)),
        }
    }

    pub fn naming(&self) -> Naming<'_> {
        let spellings = self.translation.spellings();
        Naming { spellings, program: &self.program, memory: &self.memory }
    }

    pub fn datapath(&self, function: FunctionId) -> &Datapath {
        &self.modules[function].datapath
    }

    /// None for an access that stays on chip, or that the hardware does not need.
    pub fn burst(&self, access: AccessId) -> Option<&Burst> {
        let bursts = &self.datapath(self.memory.accesses[access].function).bursts;
        let place = bursts.binary_search_by_key(&access, |&(id, _)| id).ok()?;
        Some(&bursts[place].1)
    }
}
