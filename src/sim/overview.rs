//! Sums a run up in a bounded number of equal spans: when there are too many, neighbours merge.

use std::collections::BTreeMap;

use super::code::Code;
use super::machine::Machine;
use super::tally::Tally;
use super::trace::{Overview, Span, Stimulus, Traffic};
use crate::transform::ir::FunctionId;

const FIRST_SPAN_CYCLES: u64 = 64;
const ENDLESS_SPAN_CYCLES: u64 = 1 << 62;
const MOST_SPANS: usize = 1024;

pub struct Summariser {
    pub overview: Overview,
    /// The counts at the end of the last span: each region's cycles, all stalls, and each bundle's
    /// traffic.
    regions: Vec<u64>,
    stalled: u64,
    traffic: Vec<Traffic>,
    /// By process.
    waits: Vec<[u64; 2]>,
}

impl Summariser {
    pub fn new(code: &Code, machine: &Machine, stimulus: &Stimulus) -> Self {
        let span_cycles =
            if stimulus.is_for_figures { ENDLESS_SPAN_CYCLES } else { FIRST_SPAN_CYCLES };
        Self {
            overview: Overview { span_cycles, spans: Vec::new() },
            regions: vec![0; code.regions.len()],
            stalled: 0,
            traffic: machine.state.ddr.traffic().to_vec(),
            waits: vec![[0; 2]; code.processes.len()],
        }
    }

    /// The first cycle after the open span.
    pub fn span_end(&self) -> u64 {
        (self.overview.spans.len() as u64 + 1) * self.overview.span_cycles
    }

    pub fn close_span(&mut self, code: &Code, tally: &mut Tally, machine: &mut Machine) {
        machine.count_sleep(tally);
        let mut span = Span::default();
        for ((region, totals), before) in
            code.regions.iter().zip(&tally.regions).zip(&mut self.regions)
        {
            let now = totals.active + totals.stalled;
            span.regions
                .extend((now > *before).then(|| (region.function, region.id, now - *before)));
            *before = now;
        }
        let stalled = tally.regions.iter().map(|totals| totals.stalled).sum();
        span.stalled = stalled - std::mem::replace(&mut self.stalled, stalled);
        let both = machine.state.ddr.traffic().iter().zip(&mut self.traffic);
        span.traffic =
            both.map(|(&now, before)| now.since(std::mem::replace(before, now))).collect();
        span.waits = self.waits_since_last_span(code, tally);
        for (id, fifo) in &machine.state.fifos {
            span.levels.push(std::mem::replace(&mut tally.peaks[id], fifo.level).max(fifo.level));
        }

        let Overview { span_cycles, spans } = &mut self.overview;
        spans.push(span);
        if spans.len() == MOST_SPANS {
            *spans = spans.chunks(2).map(|pair| merged(&pair[0], &pair[1])).collect();
            *span_cycles *= 2;
        }
    }

    fn waits_since_last_span(&mut self, code: &Code, tally: &Tally) -> Vec<(FunctionId, [u64; 2])> {
        let mut now = vec![[0; 2]; code.processes.len()];
        for (region, totals) in code.regions.iter().zip(&tally.regions) {
            let [starved, blocked] = &mut now[code.functions[region.function].process];
            *starved += totals.starved;
            *blocked += totals.blocked;
        }
        let before = std::mem::replace(&mut self.waits, now);
        let all = code.processes.iter().zip(&self.waits).zip(before);
        let changed = all.filter(|((_, now), before)| *now != before);
        changed
            .map(|((own, now), before)| (own.function, [0, 1].map(|k| now[k] - before[k])))
            .collect()
    }
}

fn merged(first: &Span, second: &Span) -> Span {
    let mut regions = [&first.regions[..], &second.regions].concat();
    regions.sort();
    regions.dedup_by(|next, kept| {
        let is_same = (next.0, next.1) == (kept.0, kept.1);
        kept.2 += if is_same { next.2 } else { 0 };
        is_same
    });
    let traffic =
        first.traffic.iter().zip(&second.traffic).map(|(one, other)| one.plus(*other)).collect();
    let mut waits: BTreeMap<FunctionId, [u64; 2]> = BTreeMap::new();
    for &(process, [starved, blocked]) in first.waits.iter().chain(&second.waits) {
        let sums = waits.entry(process).or_default();
        *sums = [sums[0] + starved, sums[1] + blocked];
    }
    let levels =
        first.levels.iter().zip(&second.levels).map(|(&one, &other)| one.max(other)).collect();
    let stalled = first.stalled + second.stalled;
    Span { regions, stalled, traffic, waits: waits.into_iter().collect(), levels }
}
