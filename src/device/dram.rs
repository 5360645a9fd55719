//! The memory chips behind a part's AXI ports, and the figures that both of their models use.

use serde::Deserialize;

use super::Ddr;
use super::part::within;

/// The table `[ddr.memory]`. A key that is left out has the value of the Zynq-7000's DDR3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dram {
    /// For all ports together, and for reads and writes together.
    pub megabytes_per_second: u32,
    /// How many one port may have in flight, in each direction.
    pub requests: u32,
    pub banks: u32,
    pub row_bytes: u32,
    /// The least that is ever moved.
    pub column_bytes: u32,
    /// To close a bank's row and open another. Other banks work meanwhile.
    pub row_miss_ps: u32,
    pub refresh_every_ps: u32,
    pub refresh_ps: u32,
    /// What the shared data wires lose: between a read and a write, before each write, and before
    /// each request that opens a row.
    pub turn_ps: u32,
    pub write_gap_ps: u32,
    pub miss_gap_ps: u32,
}

impl Default for Dram {
    /// 32 bits at 1,050 Mb/s, as in AMD UG585's "DDR Efficiency". The last three are fitted to that
    /// table, and a test holds the model to it.
    fn default() -> Self {
        Self {
            megabytes_per_second: 4200,
            requests: 8,
            banks: 8,
            row_bytes: 4096,
            column_bytes: 32,
            row_miss_ps: 26_700,
            refresh_every_ps: 7_800_000,
            refresh_ps: 160_000,
            turn_ps: 25_000,
            write_gap_ps: 2200,
            miss_gap_ps: 1500,
        }
    }
}

impl Dram {
    pub fn column_ps(&self) -> u64 {
        u64::from(self.column_bytes) * 1_000_000 / u64::from(self.megabytes_per_second)
    }

    pub(super) fn check(&self) -> Result<(), String> {
        within("ddr.memory.megabytes_per_second", self.megabytes_per_second, 10..=1_000_000)?;
        within("ddr.memory.requests", self.requests, 1..=256)?;
        within("ddr.memory.banks", self.banks, 1..=256)?;
        within("ddr.memory.row_bytes", self.row_bytes, 256..=1 << 20)?;
        within("ddr.memory.column_bytes", self.column_bytes, 1..=256)?;
        within("ddr.memory.refresh_every_ps", self.refresh_every_ps, 100_000..=1_000_000_000)?;
        within("ddr.memory.refresh_ps", self.refresh_ps, 0..=self.refresh_every_ps / 2)?;
        within("ddr.memory.row_miss_ps", self.row_miss_ps, 0..=1_000_000)?;
        within("ddr.memory.turn_ps", self.turn_ps, 0..=1_000_000)?;
        within("ddr.memory.write_gap_ps", self.write_gap_ps, 0..=1_000_000)?;
        within("ddr.memory.miss_gap_ps", self.miss_gap_ps, 0..=1_000_000)
    }
}

/// How DDR answers one design, in the simulator and in the Verilog test bench.
#[derive(Clone, Copy, Debug)]
pub struct DdrTiming {
    /// The fewest cycles from a request to its answer.
    pub least_latency: u32,
    /// Without one, every request takes just so long.
    pub dram: Option<Dram>,
    pub clock_ps: u32,
}

impl DdrTiming {
    /// After so many reads the controller turns to the writes that wait, and the other way round.
    pub const LONGEST_RUN: u32 = 8;

    pub fn fixed(latency: u32) -> Self {
        Self { least_latency: latency.max(1), dram: None, clock_ps: 1 }
    }

    /// The part's latency is that of a request that opens a row and has nothing in its way. One
    /// whose row is open comes sooner.
    pub fn of_part(ddr: &Ddr, clock_ps: u32) -> Self {
        let Some(dram) = ddr.memory else { return Self::fixed(ddr.latency) };
        let opening = dram.row_miss_ps.div_ceil(clock_ps);
        let least_latency = ddr.latency.saturating_sub(opening).max(2);
        Self { least_latency, dram: Some(dram), clock_ps }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;

    #[test]
    fn an_open_row_saves_whole_cycles() {
        let ddr = Device::load("xc7z020").unwrap().ddr.unwrap();
        assert_eq!(DdrTiming::of_part(&ddr, 10_000).least_latency, 29);
        assert_eq!(DdrTiming::of_part(&ddr, 5_000).least_latency, 26);
        assert_eq!(DdrTiming::of_part(&Ddr { memory: None, ..ddr }, 5_000).least_latency, 32);
    }
}
