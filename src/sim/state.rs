//! What the hardware holds. It lasts from one call to the next.

use cranelift_entity::PrimaryMap;

use super::code::Until;
use super::ddr::Ddr;
use super::fifo::Fifo;
use crate::transform::ir::channels::ChannelId;

#[derive(Clone)]
pub struct State {
    /// Every register and wire, and every word of every bank.
    pub values: Vec<u64>,
    pub ram: Vec<u64>,
    pub ddr: Ddr,
    pub fifos: PrimaryMap<ChannelId, Fifo>,
    /// For each of `Code::checks`, the values that pass it in this call, as starts and lengths.
    pub allowed: Vec<Vec<(u64, u64)>>,
    /// The widest of those ranges, which is all that machine code looks at.
    pub surely_allowed: Vec<[u64; 2]>,
}

impl State {
    #[inline]
    pub fn allows(&self, until: Until) -> bool {
        match until {
            Until::Ready(adapter) => self.ddr.ready(adapter),
            Until::Valid(adapter) => self.ddr.valid(adapter),
            Until::Drained(adapter) => !self.ddr.draining(adapter),
            Until::Word(channel) => self.fifos[channel].level > 0,
            Until::Room(channel) => !self.fifos[channel].is_full(),
            Until::Taken(channel) => self.fifos[channel].is_being_emptied(),
        }
    }
}
