//! The designs of one kernel, one for each specialisation, and the simulated call of a launch.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::compile::{Kept, compile_from};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::explain::names;
use crate::frontend::loops::{LoopId, LoopKind};
use crate::frontend::{Failure, Session};
use crate::options::Options;
use crate::options::launch::{Launch, Passed, Specialisation};
use crate::sim::Assembled;
use crate::sim::inputs::Host;
use crate::sim::trace::{Ending, Run};

/// A host that tries every size of group would otherwise fill the memory.
const MOST_DESIGNS: usize = 64;
pub const MOST_PRINTS: usize = 1 << 20;

#[derive(Default)]
pub struct Designs {
    /// With them, a new specialisation mostly needs no clang.
    stages: Option<Kept>,
    built: FxHashMap<Specialisation, (Arc<Design>, Assembled)>,
}

pub struct Simulated {
    pub design: Arc<Design>,
    /// It had to be compiled.
    pub is_new: bool,
    pub host: Host,
    pub run: Run,
}

impl Designs {
    pub fn from_stages(stages: Kept) -> Self {
        Self { stages: Some(stages), built: FxHashMap::default() }
    }

    /// Each launch starts from a reset, so its cycles do not depend on those before it.
    pub fn simulate(
        &mut self,
        options: &Options,
        launch: &Launch,
        session: &mut Session,
    ) -> Result<Simulated, Failure> {
        let specialisation = launch.specialisation();
        let is_new = !self.built.contains_key(&specialisation);
        if is_new {
            let options = options.with_launch(&Arc::new(without_contents(launch)));
            let (design, stages) =
                guarded(|| compile_from(self.stages.as_ref(), &options, session))?;
            self.stages = Some(stages);
            if self.built.len() == MOST_DESIGNS {
                self.built.clear();
            }
            let assembled = Assembled::new(&design);
            self.built.insert(specialisation.clone(), (Arc::new(design), assembled));
        }
        let (design, assembled) = &self.built[&specialisation];
        let mut host =
            Host::of_launch(design, launch, Some(launch.range.global_size)).map_err(|error| {
                let sources = design.translation.sources.clone();
                Failure { diagnostics: vec![error], sources, module: None }
            })?;
        host.stimulus.print_limit = Some(MOST_PRINTS);
        let sizes = launch.range.global_size.map(u64::from);
        host.stimulus.work_items = sizes.into_iter().fold(1, u64::saturating_mul);
        let run =
            assembled.simulator(design).call(&host.stimulus, session.canceller().flag(), &|_| ());
        Ok(Simulated { design: design.clone(), is_new, host, run })
    }
}

/// A design keeps its options, and should not keep the buffers with them.
fn without_contents(launch: &Launch) -> Launch {
    let mut launch = launch.clone();
    for passed in &mut launch.arguments {
        if let Passed::Buffer(contents) = passed {
            *contents = Default::default();
        }
    }
    launch
}

/// A bug in the compiler fails one build, and the host program goes on.
pub fn guarded<T>(build: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    catch_unwind(AssertUnwindSafe(build)).unwrap_or_else(|_| {
        let message = "this is a bug in gatelens; please report it with the kernel";
        Err(Failure { diagnostics: vec![Diagnostic::error(None, message)], ..Failure::default() })
    })
}

impl Simulated {
    /// Why its results must not reach the host.
    pub fn fault(&self) -> Option<Diagnostic> {
        let Self { design, run, .. } = self;
        let kernel = &design.translation.top_name;
        if let Some(write) =
            run.stray_write.as_ref().filter(|_| !design.options.allows_stray_writes)
        {
            let message = format!("`{kernel}` writes outside its memory: {}", write.message);
            let advice = write.help.as_deref().unwrap_or_default();
            let help = format!("{advice}; with --allow-stray-writes the launch goes on");
            return Some(Diagnostic::error(write.location, message).help(help));
        }
        let start = design.program.functions[design.program.top].location;
        match run.ending {
            Ending::Returned(_) => None,
            Ending::Limit => {
                let source = longest_loop(design, run);
                let written =
                    source.filter(|&id| design.program.loops[id].kind == LoopKind::Written);
                let place =
                    written.map(|id| format!(", and is still in {}", names::of_loop(design, id)));
                let message = format!(
                    "a work-item of `{kernel}` has not ended after {} cycles{}",
                    design.options.cycle_limit,
                    place.unwrap_or_default()
                );
                let location = written.and_then(|id| design.program.loops[id].location);
                Some(
                    Diagnostic::error(location.or(start), message)
                        .help("if it is only long, raise --cycle-limit"),
                )
            }
            Ending::Deadlock(_) => Some(Diagnostic::error(start, format!("`{kernel}` deadlocks"))),
            Ending::Cancelled => Some(Diagnostic::error(start, format!("`{kernel}` was stopped"))),
        }
    }
}

/// The loop that made the most iterations for each time that it began.
fn longest_loop(design: &Design, run: &Run) -> Option<LoopId> {
    let mut trips = Vec::new();
    for (function, module) in &design.modules {
        let totals = &run.functions[function];
        let loops = &module.datapath.loops;
        let iterations = |place: usize| totals.regions[loops[place].head].iterations;
        for (place, own) in loops.iter().enumerate() {
            let beginnings = own.parent.map_or(totals.calls, iterations);
            trips.push((iterations(place) / beginnings.max(1), own.source));
        }
    }
    trips.into_iter().max().map(|(_, source)| source)
}
