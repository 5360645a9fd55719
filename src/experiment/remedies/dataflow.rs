//! The alternatives for a dataflow region, and for one of its channels.

use std::sync::atomic::AtomicBool;

use super::{Offers, Remedy, Spot, Watch};
use crate::design::Design;
use crate::directive::{Directive, Streaming};
use crate::explain::dataflow::{self, channel_waits};
use crate::explain::profile;
use crate::sim::Simulator;
use crate::sim::depths::DepthTrials;
use crate::sim::inputs::stimulus;
use crate::sim::trace::Run;
use crate::transform::ir::FunctionId;
use crate::transform::ir::channels::ChannelId;

/// How much deeper a FIFO is tried that has been both full and empty.
const DEEPER: u32 = 16;

/// What simulating the call at other depths of one FIFO has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LeastDepth {
    pub depth: u32,
    /// Of the call at that depth, and at any greater.
    pub cycles: u64,
}

impl LeastDepth {
    /// None if no depth of this FIFO alone lets the call end.
    pub fn find(
        design: &Design,
        run: &Run,
        channel: ChannelId,
        cancel: &AtomicBool,
    ) -> Option<Self> {
        let (simulator, stimulus) = match &run.bench {
            Some((_, call)) => (call.simulator(design), call.host.stimulus.clone()),
            None => (Simulator::new(design), stimulus(design).ok()?),
        };
        let (cycles, depth) =
            DepthTrials::new(simulator, &stimulus, cancel).least_for_speed(channel)?;
        Some(Self { depth, cycles })
    }

    /// Empty if the FIFO has that depth already.
    pub fn remedies(self, design: &Design, channel: ChannelId) -> Vec<Remedy> {
        let mut offers = Offers { design, watch: Watch::Buffer, remedies: Vec::new() };
        offers.depth(channel, self.depth);
        offers.remedies
    }
}

impl Offers<'_> {
    pub(super) fn for_region(&mut self, run: &Run, region: FunctionId) {
        let design = self.design;
        if let Some(deadlock) = run.deadlock() {
            // One pragma of several would cure nothing.
            if let [(channel, depth)] = deadlock.cure[..] {
                self.depth(channel, depth);
            }
            return;
        }
        let Some((slowest, _)) = dataflow::slowest(design, run, region) else { return };
        if let Some(report) = dataflow::hottest_loop(design, run, slowest) {
            self.watch = Watch::Loop(design.program.loops[report.source].location);
            self.for_loop(profile::merged_into(design, report));
        }
        self.watch = Watch::Buffer;
        for channel in dataflow::channels_of(design, region) {
            let depth = design.program.dataflow.channels[channel].depth;
            let is_uneven =
                channel_waits(design, run, channel).iter().all(|&cycles| cycles > run.cycles / 10);
            if is_uneven && DepthTrials::may_deepen(design, channel) {
                self.depth(channel, depth.saturating_mul(DEEPER));
            }
        }
    }

    fn depth(&mut self, channel: ChannelId, depth: u32) {
        let own = &self.design.program.dataflow.channels[channel];
        let Some(id) = own.buffer.filter(|_| own.depth != depth) else { return };
        let buffer = &self.design.program.buffers[id];
        let variable = dataflow::variable_of(self.design, channel).to_owned();
        let title = format!("Give `{variable}` a depth of {depth}");
        let spot = buffer.streaming.as_ref().map(|request| Spot::After(request.location));
        let directive = Directive::Stream {
            variable,
            streaming: Streaming { is_fifo: true, depth: Some(depth) },
        };
        self.pragma(title, spot.or(self.near(id)), directive, None);
    }
}
