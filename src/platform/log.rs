//! What the device has done for a host program, and how long it took.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::design::Design;
use crate::device::Area;
use crate::experiment;
use crate::explain::profile;
use crate::options::launch::{KernelSource, Launch, NdRange, Passed};
use crate::process::Scratch;
use crate::sim::series::Outcome;
use crate::sim::trace::Run;

/// The launches whose inputs are kept for the explorer are the first of each kernel, and as many
/// others as these allow.
const MOST_KEPT_LAUNCHES: usize = 1000;
const MOST_KEPT_BYTES: usize = 256 << 20;

#[derive(Clone, Default)]
pub struct Log {
    /// In the order in which they ran, one straight after another. Markers and barriers take no
    /// time, and are left out.
    pub commands: Vec<Command>,
    pub now_ns: u64,
    /// In the order of their first launches.
    pub kernels: Vec<KernelTotals>,
    pub builds: u32,
    /// The latest program that did not build, or else the latest that did, with one of its kernels.
    pub last_program: Option<Attempted>,
    pub has_context: bool,
    pub asked_for_other_device: bool,
    pub asked_for_width: bool,
    /// Only a recording has it.
    pub outcome: Outcome,
    /// The sources are in it.
    pub(super) folder: Option<Arc<Scratch>>,
    pub(super) kept: Option<KeptInputs>,
}

#[derive(Clone)]
pub struct Attempted {
    pub source: Arc<KernelSource>,
    pub kernel: Option<String>,
    pub has_failed: bool,
}

#[derive(Clone)]
pub struct Command {
    pub kind: Kind,
    pub cycles: u64,
    pub period_ps: u32,
    /// What a transfer moves: the bytes of a row, the rows, and the slices.
    pub region: [u64; 3],
    pub kernel: Option<KernelCommand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Kernel,
    Read,
    Write,
    Copy,
    Fill,
    Map,
}

#[derive(Clone)]
pub struct KernelCommand {
    pub name: String,
    pub range: NdRange,
    pub has_failed: bool,
    /// If it has been kept.
    pub launch: Option<Arc<Launch>>,
}

#[derive(Clone, Default, Serialize)]
pub struct KernelTotals {
    pub name: String,
    /// A hash of its program, which tells it from others of its name.
    #[serde(skip)]
    program: u64,
    pub launches: u64,
    pub failed: u64,
    /// How many specialisations were compiled.
    pub designs: u64,
    pub cycles: u64,
    pub ns: u64,
    /// The rest is of the longest launch, and of the loop that took most of it.
    #[serde(skip)]
    longest: u64,
    pub ii: Option<u32>,
    pub limit: Option<String>,
    pub area: Option<Area>,
    pub fits: bool,
}

#[derive(Clone, Default)]
pub(super) struct KeptInputs {
    launches: usize,
    bytes: usize,
    /// The addresses of the buffers' bytes, each of which counts once.
    buffers: FxHashSet<usize>,
}

impl Log {
    pub(super) fn keeping_launches() -> Self {
        Self { kept: Some(KeptInputs::default()), ..Self::default() }
    }

    /// Gives the nanoseconds that it takes.
    pub(super) fn add(&mut self, command: Command) -> u64 {
        let ns = command.ns();
        self.now_ns += ns;
        self.commands.push(command);
        ns
    }

    pub(super) fn totals_of(&mut self, program: u64, name: &str) -> &mut KernelTotals {
        let known = self.kernels.iter().position(|it| it.program == program && it.name == name);
        let index = known.unwrap_or_else(|| {
            self.kernels.push(KernelTotals { name: name.into(), program, ..Default::default() });
            self.kernels.len() - 1
        });
        &mut self.kernels[index]
    }

    /// Whether there is room to keep a launch, which is then taken.
    pub(super) fn make_room_for(&mut self, program: u64, launch: &Launch) -> bool {
        let is_first = self.totals_of(program, &launch.kernel).launches == 0;
        let Some(kept) = &mut self.kept else { return false };
        if !is_first && (kept.launches >= MOST_KEPT_LAUNCHES || kept.bytes >= MOST_KEPT_BYTES) {
            return false;
        }
        kept.launches += 1;
        for passed in &launch.arguments {
            if let Passed::Buffer(contents) = passed
                && kept.buffers.insert(Arc::as_ptr(&contents.whole).addr())
            {
                kept.bytes += contents.whole.len();
            }
        }
        true
    }

    /// Whether a source is our copy of a host's text, and no file of the user's.
    pub fn is_temporary(&self, path: &Path) -> bool {
        self.folder.as_ref().is_some_and(|folder| path.starts_with(folder.path()))
    }

    /// Of the time of all commands.
    pub fn share_in_transfers(&self) -> f64 {
        let transfers = self.commands.iter().filter(|command| command.kind != Kind::Kernel);
        profile::share(transfers.map(Command::ns).sum(), self.now_ns)
    }

    /// Those that have been kept, each with its place in `commands`.
    pub fn launches(&self) -> impl Iterator<Item = (usize, &Arc<Launch>)> {
        let commands = self.commands.iter().enumerate();
        commands.filter_map(|(index, it)| Some((index, it.kernel.as_ref()?.launch.as_ref()?)))
    }
}

impl Command {
    pub fn ns(&self) -> u64 {
        self.cycles.saturating_mul(self.period_ps.into()).div_ceil(1000)
    }

    pub fn bytes(&self) -> u64 {
        self.region.iter().product()
    }
}

impl KernelTotals {
    /// `simulated` is None if it has no design.
    pub(super) fn add(&mut self, command: &Command, simulated: Option<(&Design, &Run)>) {
        self.launches += 1;
        self.failed += u64::from(command.kernel.as_ref().is_some_and(|it| it.has_failed));
        self.cycles += command.cycles;
        self.ns += command.ns();
        let Some((design, run)) = simulated.filter(|_| command.cycles > self.longest) else {
            return;
        };
        let hottest = profile::hottest_loop(design, run);
        self.longest = command.cycles;
        self.ii = hottest.and_then(|report| report.ii);
        self.limit = experiment::limit(design, run, hottest);
        self.area = Some(design.area.total);
        self.fits = design.area.total.fits(design.device.capacity);
    }
}
