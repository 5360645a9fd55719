//! The evidence that the stages recorded and the totals of a run, put into words and summed up. It
//! decides nothing.

pub mod bench;
pub mod bursts;
pub mod dataflow;
pub mod deadlock;
pub mod evidence;
pub mod inputs;
pub mod loops;
pub mod names;
pub mod placement;
pub mod pragmas;
pub mod profile;
pub mod progress;
pub mod targets;

use crate::design::Design;
use crate::frontend::loops::{LoopId, LoopKind};
use crate::memory::plan::AccessId;
use crate::sim::depths::DepthTrials;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::declarations::BufferId;

/// What a question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// With the access from which the user asks, if they point at one.
    Buffer(BufferId, Option<AccessId>),
    Loop(LoopId),
    /// A dataflow region, by the function that starts its processes.
    Region(FunctionId),
}

impl Subject {
    /// A loop whose body is a dataflow region stands for that.
    pub fn of_loop(design: &Design, id: LoopId) -> Self {
        let mut copies = design.loops.iter().filter(|report| report.source == id);
        copies
            .find_map(|copy| dataflow::region_of_loop(design, copy))
            .map_or(Self::Loop(id), Self::Region)
    }

    /// The FIFO that it is, if that can have another depth.
    pub fn fifo(self, design: &Design) -> Option<ChannelId> {
        let Self::Buffer(buffer, _) = self else { return None };
        design.program.dataflow.channel_of(buffer).filter(|&id| DepthTrials::may_deepen(design, id))
    }
}

/// All that `name` may mean: buffers (`stage`, `flip.stage`, or a pointer parameter as
/// `reverse.row`), loops, and dataflow regions.
pub fn find(design: &Design, name: &str) -> Vec<Subject> {
    let mut found = Vec::new();
    for (id, buffer) in &design.program.buffers {
        if buffer.answers_to(name) {
            found.push(Subject::Buffer(id, None));
        }
    }
    if found.is_empty() {
        found = find_behind_parameter(design, name);
    }
    found.extend(find_loops(design, name).into_iter().map(|id| Subject::of_loop(design, id)));
    let regions =
        dataflow::regions(design).into_iter().filter(|&it| names_region(design, it, name));
    let regions: Vec<_> = regions.map(Subject::Region).filter(|it| !found.contains(it)).collect();
    found.splice(..0, regions);
    found
}

/// By its function, by one of its processes, or by the line of its pragma.
fn names_region(design: &Design, region: FunctionId, name: &str) -> bool {
    let own = dataflow::number_of(design, region).map(|it| &design.program.dataflow.regions[it]);
    let mut members = design.program.processes_of(region).into_iter();
    own.is_some_and(|own| own.function == name || own.location.line.to_string() == name)
        || members.any(|id| {
            design.program.functions[id].name == name || dataflow::process_name(design, id) == name
        })
}

/// `name` is a variable's `own`, with or without its function and a dot before it.
fn is_named(name: &str, function: Option<&str>, own: &str) -> bool {
    name == own || function.is_some_and(|function| name == format!("{function}.{own}"))
}

/// The buffers that a pointer parameter may lead to, each with the first access through it.
fn find_behind_parameter(design: &Design, name: &str) -> Vec<Subject> {
    let mut found = Vec::new();
    let mut buffers = Vec::new();
    for (id, access) in &design.memory.accesses {
        for target in &access.targets {
            let mut parameters = evidence::parameters(target);
            let is_behind = parameters.any(|(function, own)| is_named(name, Some(function), own));
            if is_behind && !buffers.contains(&target.buffer) {
                buffers.push(target.buffer);
                found.push(Subject::Buffer(target.buffer, Some(id)));
            }
        }
    }
    found
}

/// The loops with this label, or at this line (`14` or `flip.c:14`), or else the innermost around
/// that line.
pub fn find_loops(design: &Design, name: &str) -> Vec<LoopId> {
    let (file, line) =
        name.rsplit_once(':').map_or((None, name), |(file, line)| (Some(file), line));
    let loops = design.program.loops.iter();
    let Ok(line) = line.parse::<u32>() else {
        let labels =
            |label: &str, function: &str| name == label || name == format!("{function}.{label}");
        let labelled = loops.filter(|(_, source)| {
            source.label.as_ref().is_some_and(|label| labels(label, &source.function))
        });
        return labelled.map(|(id, _)| id).collect();
    };
    let sources = &design.translation.sources;
    let around = loops.filter_map(|(id, source)| {
        let start = source.location.filter(|at| {
            sources[at.file].is_user && file.is_none_or(|file| sources[at.file].name == file)
        })?;
        let last_line = if source.kind == LoopKind::BlockCopy {
            start.line
        } else {
            source.last_line.max(start.line)
        };
        (start.line..=last_line).contains(&line).then_some((start.line, id))
    });
    let around: Vec<_> = around.collect();
    let innermost = around.iter().map(|&(start, _)| start).max();
    let mut found: Vec<_> = around
        .into_iter()
        .filter(|&(start, _)| Some(start) == innermost)
        .map(|(_, id)| id)
        .collect();
    // The loops over the axes of an index space share their lines, and the innermost comes last.
    let is_axis = |id: &LoopId| {
        matches!(design.program.loops[*id].kind, LoopKind::WorkItems | LoopKind::WorkGroups)
    };
    let innermost_axis = found.iter().copied().rfind(is_axis);
    found.retain(|id| !is_axis(id) || Some(*id) == innermost_axis);
    found
}
