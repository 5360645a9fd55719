//! The alternatives that are worth trying for a buffer, a loop or a region, and the judgement of one
//! that was tried.

mod dataflow;

use std::cmp::Ordering;

pub use dataflow::LeastDepth;

use super::change::as_declared;
use super::{Change, Measured, Spot, title_of};
use crate::datapath::graph::{Datapath, DependenceKind, OpId, OpKind};
use crate::design::{Design, LoopReport};
use crate::device::{Device, RamKind};
use crate::directive::{
    self, Dependence, Directive, Flag, PartitionStyle, Pipelining, Place, Port, RamType, Space,
    Storage,
};
use crate::explain::{Subject, names, profile};
use crate::float::FloatOp;
use crate::frontend::evidence::NotVectorised;
use crate::frontend::loops::{LoopId, LoopKind};
use crate::memory::plan::{BankKind, BundleId, Home, Reason};
use crate::memory::ports::Wiring;
use crate::options::Options;
use crate::origin::Location;
use crate::schedule::plan::{Limit, Pressure, Recurrence, Resource};
use crate::sim::trace::Run;
use crate::transform::ir::FunctionId;
use crate::transform::ir::declarations::{Buffer, BufferId, BufferKind};
use crate::transform::ir::operator::Operator;

/// A larger array than this is not offered as registers.
const MOST_REGISTERS: u64 = 64;
const MOST_WIDTH: u32 = 16;
/// The most trips of an inner loop that a remedy would unroll.
const MOST_COPIES: u64 = 64;

#[derive(Clone, Debug)]
pub struct Remedy {
    /// The pragmas or the flag that make it permanent.
    pub changes: Vec<Change>,
    pub caution: Option<Caution>,
    pub options: Options,
    pub watch: Watch,
}

/// What a comparison of cycles does not show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caution {
    Rounding,
    /// It is only as true as the user's word.
    Promise,
    /// The host has a RAM to fill or empty.
    RamPort,
}

/// What a remedy is meant to change, named so that it is found in the other build too.
#[derive(Clone, Copy, Debug)]
pub enum Watch {
    Buffer,
    Loop(Option<Location>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// The call is this many times as fast.
    Gain(f64),
    Loss(f64),
    Same,
    DoesNotFit,
    /// A promise that the simulated call broke.
    Wrong,
    FailsBench,
    /// The call had deadlocked, and now ends.
    Cure,
    /// One of the two calls was not simulated to its end.
    Unknown,
}

impl Watch {
    pub(super) fn of(design: &Design, subject: Subject) -> Self {
        match subject {
            Subject::Buffer(..) | Subject::Region(_) => Self::Buffer,
            Subject::Loop(id) => Self::Loop(design.program.loops[id].location),
        }
    }
}

impl Remedy {
    pub fn title(&self) -> String {
        title_of(&self.changes)
    }

    pub fn has_pragmas(&self) -> bool {
        self.changes.iter().any(|change| change.tried().is_some())
    }

    /// Wherever the pragmas of the two would stand.
    pub(super) fn says_the_same(&self, other: &Self) -> bool {
        let words =
            |remedy: &Self| Vec::from_iter(remedy.changes.iter().map(|it| it.edit.to_string()));
        words(self) == words(other)
    }

    /// It is judged by the call's time, so that fewer cycles of a slower clock are no gain.
    pub fn verdict(&self, before: &Measured, after: &Measured) -> Verdict {
        if after.fails_its_bench && !before.fails_its_bench {
            return Verdict::FailsBench;
        }
        let (Some(old), Some(new)) = (before.picoseconds(), after.picoseconds()) else {
            let is_cured = before.deadlocks && after.cycles.is_some();
            return if is_cured { Verdict::Cure } else { Verdict::Unknown };
        };
        match new.cmp(&old) {
            _ if self.caution == Some(Caution::Promise) && before.work != after.work => {
                Verdict::Wrong
            }
            _ if before.fits && !after.fits => Verdict::DoesNotFit,
            Ordering::Less => Verdict::Gain(profile::share(old, new)),
            Ordering::Equal => Verdict::Same,
            Ordering::Greater => Verdict::Loss(profile::share(new, old)),
        }
    }
}

/// Whether a loop is flattened into `merged`, and holds nothing but that, with few trips.
fn is_around_a_short_loop(design: &Design, id: LoopId, merged: &LoopReport) -> bool {
    let Some((function, index)) = merged.hardware else { return false };
    let trips = design.program.loops[merged.source].written_trips;
    design.datapath(function).loops[index].flattened.last() == Some(&id)
        && trips.is_some_and(|trips| trips <= MOST_COPIES)
}

/// Whether a loop's II, or its lack of lanes, comes from a float sum or product that must be
/// worked out in the order of the source.
pub(super) fn keeps_float_order(design: &Design, report: &LoopReport) -> bool {
    let Some((function, _, timing)) = design.head_of(report) else { return false };
    let recurrence = timing.pipeline.as_ref().and_then(|pipeline| pipeline.recurrence.as_ref());
    let is_limit = report.limit == Limit::Recurrence
        && recurrence.is_some_and(|it| is_float_reduction(design.datapath(function), it));
    let stays_scalar =
        design.program.loops[report.source].not_vectorised == Some(NotVectorised::FloatOrder);
    !design.options.fast_math && (is_limit || stays_scalar)
}

/// Whether it only adds floats, or only multiplies them, and goes through no memory.
fn is_float_reduction(datapath: &Datapath, recurrence: &Recurrence) -> bool {
    let mut floats = Vec::new();
    for &op in &recurrence.ops {
        match datapath.ops[op].kind {
            OpKind::Pure(Operator::Float(operation)) => floats.push(operation),
            OpKind::Load(_) | OpKind::Receive(_) => return false,
            _ => {}
        }
    }
    floats.dedup();
    matches!(floats[..], [FloatOp::Add(_) | FloatOp::Mul(_)])
}

pub fn remedies(design: &Design, run: Option<&Run>, subject: Subject) -> Vec<Remedy> {
    let watch = Watch::of(design, subject);
    let mut offers = Offers { design, watch, remedies: Vec::new() };
    match subject {
        Subject::Buffer(id, _) => offers.for_buffer(id),
        Subject::Region(id) => run.into_iter().for_each(|run| offers.for_region(run, id)),
        Subject::Loop(id) => {
            for copy in profile::copies(design, None, id) {
                let merged = profile::merged_into(design, copy);
                if is_around_a_short_loop(design, id, merged) {
                    offers.pipeline(id);
                }
                offers.for_loop(merged);
            }
        }
    }
    offers.remedies
}

struct Offers<'a> {
    design: &'a Design,
    watch: Watch,
    remedies: Vec<Remedy>,
}

impl Offers<'_> {
    fn for_buffer(&mut self, id: BufferId) {
        let design = self.design;
        let (buffer, placement) = (&design.program.buffers[id], &design.memory.placements[id]);
        match placement.space {
            Space::Removed | Space::Register | Space::Fifo => {}
            Space::Ddr => self.out_of_ddr(id),
            space => {
                let is_small =
                    buffer.bytes.is_some_and(|bytes| bytes <= design.device.block_bytes());
                match space {
                    Space::Bram
                        if is_small
                            && !is_c_argument(buffer)
                            && design.device.has(RamKind::Lut) =>
                    {
                        self.place(id, Space::Lutram)
                    }
                    Space::Lutram | Space::Uram => self.place(id, Space::Bram),
                    _ => {}
                }
                if design.device.ddr.is_some() {
                    self.place(id, Space::Ddr);
                }
            }
        }
        for report in &design.loops {
            for pressure in names::limiting_pressures(design, report) {
                if ported_buffer(design, pressure) == Some(id) {
                    self.partition(id, pressure, report);
                }
            }
        }
    }

    fn out_of_ddr(&mut self, id: BufferId) {
        let buffer = &self.design.program.buffers[id];
        let Some(bytes) = buffer.bytes else { return };
        match self.design.memory.placements[id].reason {
            Reason::TopArgument if is_c_argument(buffer) => self.place(id, Space::Bram),
            Reason::Requested if buffer.kind != BufferKind::VariableLength => {
                self.place(id, Space::Bram)
            }
            Reason::TooLarge => self.larger_part(bytes),
            Reason::Budget => {
                self.place(id, Space::Bram);
                self.larger_part(bytes);
            }
            _ => {}
        }
    }

    fn pipeline(&mut self, id: LoopId) {
        let source = &self.design.program.loops[id];
        if source.kind == LoopKind::Written {
            let title = "Pipeline it, unrolling any loops inside".into();
            let directive = Directive::Pipeline(Pipelining::On { ii: None });
            self.pragma(title, Spot::for_pipeline(self.design, source), directive, None);
        }
    }

    fn for_loop(&mut self, report: &LoopReport) {
        let design = self.design;
        let source = &design.program.loops[report.source];
        let Some((function, _, timing)) = design.head_of(report) else { return };
        let is_written = source.kind == LoopKind::Written;
        let may_widen = design.options.width < MOST_WIDTH
            && source.kind != LoopKind::BlockCopy
            && source.not_vectorised.is_none()
            && design.datapath(function).ops.values().all(|op| op.kind.awaited_channel().is_none());
        for pressure in names::limiting_pressures(design, report) {
            match (pressure.resource, ported_buffer(design, pressure)) {
                (_, Some(buffer)) => self.partition(buffer, pressure, report),
                (Resource::ReadBus(bundle) | Resource::WriteBus(bundle), _) => {
                    self.own_bundle(function, bundle, pressure);
                    let bits = design.memory.bundles[bundle].data_bits;
                    self.other_part("a wider bus", |part| {
                        part.ddr.is_some_and(|ddr| ddr.data_bits > bits)
                    });
                }
                (Resource::Adapter(adapter), _) => {
                    self.own_bundle(function, design.adapters[adapter].bundle, pressure)
                }
                (Resource::Units(unit), _) => self.other_part("more room for units", |part| {
                    (part.cost(unit, design.options.usable_clock_ps()).area
                        * pressure.ops.len() as u32)
                        .fits(part.capacity)
                }),
                (Resource::Allocated(_), _)
                | (Resource::Ports(_) | Resource::WritePorts(_) | Resource::Channel(..), None) => {}
            }
        }
        match (
            report.limit,
            timing.pipeline.as_ref().and_then(|pipeline| pipeline.recurrence.as_ref()),
        ) {
            (Limit::Recurrence, Some(recurrence)) => self.shorten(function, recurrence, report),
            (Limit::Requested, _) if is_written => {
                let directive = Directive::Pipeline(Pipelining::On { ii: Some(1) });
                self.pragma(
                    "Ask for an II of 1".into(),
                    Spot::for_pipeline(self.design, source),
                    directive,
                    None,
                );
            }
            (Limit::NotPipelined, _) => self.pipeline(report.source),
            (Limit::None, _) if may_widen => {
                let width = 2 * design.options.width;
                let title = format!("Run {width} iterations at once, in every loop that allows it");
                self.flag(title, Flag::Width(width), None);
            }
            _ => {}
        }
        for (_, buffer, _) in profile::scattered_accesses(design, report) {
            self.out_of_ddr(buffer);
        }
    }

    fn shorten(&mut self, function: FunctionId, recurrence: &Recurrence, report: &LoopReport) {
        let design = self.design;
        let ops = &design.datapath(function).ops;
        let reorders = |&op| {
            matches!(ops[op].kind, OpKind::Pure(Operator::Float(FloatOp::Add(_) | FloatOp::Mul(_))))
        };
        if !design.options.fast_math && recurrence.ops.iter().any(reorders) {
            let caution = Some(Caution::Rounding);
            self.flag("Keep several partial sums".into(), Flag::FastMath, caution);
        }
        for dependence in &recurrence.carried {
            let DependenceKind::Memory { buffer, proven } = dependence.kind else { continue };
            self.registers(buffer, report);
            if !proven {
                let name = &as_declared(design, buffer).name;
                let title = format!("Promise that no two iterations meet in `{name}`");
                let (at, caution) = (
                    design.program.loops[report.source].location.map(Spot::InLoop),
                    Some(Caution::Promise),
                );
                self.pragma(title, at, no_dependence_between_iterations(name), caution);
            }
        }
        // No clock shortens the cycles that a memory or a register takes.
        let is_logic = |(&op, &cycles): (&OpId, &u32)| match ops[op].kind {
            OpKind::Pure(_) | OpKind::Divide { .. } | OpKind::Join => cycles > 0,
            OpKind::Load(_) => cycles > 1,
            _ => false,
        };
        if !recurrence.ops.iter().zip(&recurrence.cycles).any(is_logic) {
            return;
        }
        let clock_ps = design.options.clock_ps * recurrence.bound.clamp(2, 4);
        let clock = f64::from(clock_ps) / 1000.0;
        let title = format!("Slow the clock to {clock} ns, so that more fits in a cycle");
        self.flag(title, Flag::Clock { period_ps: clock_ps }, None);
        self.other_part("faster logic", |part| part.register_ps() < design.device.register_ps());
    }

    fn place(&mut self, id: BufferId, space: Space) {
        let (name, buffer) = (names::buffer(self.design, id), &self.design.program.buffers[id]);
        let is_argument = buffer.kind == BufferKind::Argument;
        let title = if is_argument && space == Space::Bram {
            format!("Make `{name}` a RAM port")
        } else {
            format!("Put `{name}` in {}", space.name())
        };
        let pragma = if is_argument { ram_port(buffer) } else { bind_storage(buffer, space, None) };
        let is_flagged =
            self.design.options.placements.iter().any(|(placed, _)| buffer.answers_to(placed));
        let has_pragma =
            buffer.kind != BufferKind::Argument || (is_c_argument(buffer) && space != Space::Ddr);
        let spot =
            buffer.storage.as_ref().map(|request| Spot::After(request.location)).or(self.near(id));
        let caution = (is_c_argument(buffer) && space != Space::Ddr).then_some(Caution::RamPort);
        let spot = spot.filter(|_| has_pragma && !is_flagged);
        match spot.and_then(|spot| Change::pragma(self.design, title.clone(), spot, pragma)) {
            Some(change) => self.offer(change, caution),
            None => self.flag(title, Flag::Place(Place { buffer: name, space }), caution),
        }
    }

    /// Enough banks for one iteration a cycle, if the accesses spread evenly. Which way they spread
    /// is for the trials to find.
    fn partition(&mut self, id: BufferId, pressure: &Pressure, report: &LoopReport) {
        self.all_ports(id, pressure);
        let buffer = &self.design.program.buffers[id];
        let banks = self.design.memory.on_chip(id).map_or(1, |layout| layout.banks.len() as u64);
        let factor = banks * u64::from(pressure.bound().max(2).next_power_of_two());
        let name = &as_declared(self.design, id).name;
        let at = self.in_scope(id, report);
        let mut offer = |style: fn(u64) -> PartitionStyle, dimension: usize, size: u64| {
            let factor = factor.min(size);
            let style = style(factor);
            let mut title = format!("Split `{name}` into {factor} {} banks", style.word());
            let dimension = (buffer.dimensions.len() > 1).then_some(dimension as u32);
            if let Some(dimension) = dimension {
                title += &format!(" along dimension {dimension}");
            }
            let directive = Directive::Partition { variable: name.clone(), style, dimension };
            self.pragma(title, at, directive, None);
        };
        for (index, &size) in
            buffer.dimensions.iter().enumerate().rev().filter(|(_, size)| **size > 1)
        {
            offer(PartitionStyle::Cyclic, index + 1, size);
        }
        if let [size] = buffer.dimensions[..] {
            offer(PartitionStyle::Block, 1, size);
        }
        self.registers(id, report);
    }

    /// Where a pragma's `type` leaves a RAM with fewer ports than it could have.
    fn all_ports(&mut self, id: BufferId, pressure: &Pressure) {
        let design = self.design;
        let buffer = &design.program.buffers[id];
        let (Resource::Ports(bank) | Resource::WritePorts(bank)) = pressure.resource else {
            return;
        };
        let Some(request) = &buffer.storage else { return };
        let wiring = design.memory.wiring(bank);
        if wiring.ports(&design.device) == (Wiring { asked: None, ..wiring }).ports(&design.device)
        {
            return;
        }
        let directive = match request.value.space {
            _ if wiring.kind == BankKind::Port => ram_port(buffer),
            Space::Rom => bind_storage(buffer, Space::Rom, Some(RamType::DualPortRom)),
            space @ (Space::Lutram | Space::Uram) => bind_storage(buffer, space, None),
            _ => bind_storage(buffer, Space::Bram, None),
        };
        self.pragma(
            format!("Let `{}` use all its ports", buffer.name),
            Some(Spot::After(request.location)),
            directive,
            None,
        );
    }

    fn registers(&mut self, id: BufferId, report: &LoopReport) {
        let buffer = &self.design.program.buffers[id];
        let is_ram = ![Space::Register, Space::Ddr, Space::Fifo]
            .contains(&self.design.memory.placements[id].space);
        if is_ram && buffer.dimensions.iter().product::<u64>() <= MOST_REGISTERS {
            let name = &as_declared(self.design, id).name;
            let pragma = Directive::Partition {
                variable: name.clone(),
                style: PartitionStyle::Complete,
                dimension: Some(0),
            };
            self.pragma(
                format!("Turn `{name}` into registers"),
                self.in_scope(id, report),
                pragma,
                None,
            );
        }
    }

    fn near(&self, id: BufferId) -> Option<Spot> {
        Spot::near(&self.design.program.buffers[id])
    }

    fn in_scope(&self, id: BufferId, report: &LoopReport) -> Option<Spot> {
        Spot::for_partition(self.design, id, &self.design.program.loops[report.source])
    }

    /// For the last of the arguments that compete for a bundle, if there are several.
    fn own_bundle(&mut self, function: FunctionId, bundle: BundleId, pressure: &Pressure) {
        let design = self.design;
        let mut buffers: Vec<_> = pressure
            .ops
            .iter()
            .filter_map(|&op| profile::buffer_of(design, &design.datapath(function).ops[op]))
            .collect();
        buffers.sort();
        buffers.dedup();
        let has_port =
            design.device.ddr.is_some_and(|ddr| design.memory.bundles.len() < ddr.ports as usize);
        let is_argument = |&&id: &&BufferId| {
            let home = &design.memory.placements[id].home;
            let is_here = matches!(*home, Home::Ddr { bundle: own, .. } if own == bundle);
            is_here && design.program.buffers[id].kind == BufferKind::Argument
        };
        if let Some(&id) =
            buffers.iter().rfind(is_argument).filter(|_| has_port && buffers.len() > 1)
        {
            let buffer = &design.program.buffers[id];
            let at = buffer
                .bundle
                .as_ref()
                .map(|request| Spot::After(request.location))
                .or(self.near(id));
            let port = Port::Axi { bundle: Some(format!("{}_bus", buffer.name)), address: None };
            let pragma = Directive::Interface { name: buffer.name.clone(), port };
            self.pragma(format!("Give `{}` a bundle of its own", buffer.name), at, pragma, None);
        }
    }

    fn larger_part(&mut self, bytes: u64) {
        let ram_bytes = |part: &Device| u64::from(part.capacity.bram18) * part.block_bytes();
        let in_use = u64::from(self.design.area.total.bram18) * self.design.device.block_bytes();
        self.other_part("more RAM", |part| ram_bytes(part) >= in_use + bytes);
    }

    /// The smallest other built-in part that suits, and that has DDR if this one has.
    fn other_part(&mut self, virtue: &str, suits: impl Fn(&Device) -> bool) {
        let present = &self.design.device;
        let will_do = |part: &Device| {
            part.name != present.name && part.ddr.is_some() >= present.ddr.is_some()
        };
        if let Some(Device { name, .. }) =
            Device::built_in().into_iter().find(|part| will_do(part) && suits(part))
        {
            let title = format!("Use the {name}, which has {virtue}");
            self.flag(title, Flag::Device(name), None);
        }
    }

    fn pragma(
        &mut self,
        title: String,
        spot: Option<Spot>,
        directive: Directive,
        caution: Option<Caution>,
    ) {
        if let Some(change) = spot.and_then(|it| Change::pragma(self.design, title, it, directive))
        {
            self.offer(change, caution);
        }
    }

    fn flag(&mut self, title: String, flag: Flag, caution: Option<Caution>) {
        self.offer(Change::flag(title, flag), caution);
    }

    fn offer(&mut self, change: Change, caution: Option<Caution>) {
        let options = change.apply(&self.design.options);
        let remedy = Remedy { changes: vec![change], caution, options, watch: self.watch };
        // Several copies of a loop, or several limits, may call for the same remedy.
        if !self.remedies.iter().any(|known| known.says_the_same(&remedy)) {
            self.remedies.push(remedy);
        }
    }
}

fn ram_port(buffer: &Buffer) -> Directive {
    Directive::Interface { name: buffer.name.clone(), port: Port::Ram(None) }
}

fn bind_storage(buffer: &Buffer, space: Space, ram_type: Option<RamType>) -> Directive {
    Directive::Storage { variable: buffer.name.clone(), storage: Storage { space, ram_type } }
}

fn no_dependence_between_iterations(name: &str) -> Directive {
    Directive::Dependence(Dependence {
        is_only_backwards: false,
        variable: Some(directive::Subject { name: name.into(), ..Default::default() }),
        between_iterations: true,
        directions: [true; 3],
        distance: None,
    })
}

fn is_c_argument(buffer: &Buffer) -> bool {
    buffer.kind == BufferKind::Argument && buffer.address_space.is_none()
}

fn ported_buffer(design: &Design, pressure: &Pressure) -> Option<BufferId> {
    match pressure.resource {
        Resource::Ports(bank) | Resource::WritePorts(bank) => {
            Some(design.memory.banks[bank].buffer)
        }
        _ => None,
    }
}
