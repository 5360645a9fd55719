//! When a call that has not returned is given up.
//!
//! A host program's launch may have any number of work-items, and is not endless while it gets on
//! through them. So its limit counts from the last time that it did.

use super::code::Code;
use super::tally::Tally;
use super::trace::Stimulus;
use crate::design::Design;
use crate::frontend::loops::LoopKind;

pub struct Patience {
    /// The cycle at which the call is stopped, as things stand.
    pub limit: u64,
    allowance: u64,
    /// The first stage of each loop over work-items or groups.
    heads: Vec<usize>,
    work_items: u64,
    begun: u64,
}

impl Patience {
    pub fn new(design: &Design, code: &Code, stimulus: &Stimulus) -> Self {
        let top = design.program.top;
        let mut heads = Vec::new();
        for own in &design.datapath(top).loops {
            let kind = design.program.loops[own.source].kind;
            if matches!(kind, LoopKind::WorkItems | LoopKind::WorkGroups) {
                heads.push(code.regions[code.region_number(top, own.head)].first_stage);
            }
        }
        let allowance = design.options.cycle_limit;
        Self { limit: allowance, allowance, heads, work_items: stimulus.work_items, begun: 0 }
    }

    pub fn look(&mut self, tally: &Tally, cycle: u64) {
        // Around a barrier in an endless loop, the work-items go on taking turns for ever.
        let counts = self.heads.iter().map(|&stage| tally.stages[stage].min(self.work_items));
        let begun = counts.sum();
        if begun > self.begun {
            self.begun = begun;
            self.limit = cycle + self.allowance;
        }
    }
}
