//! The twin of `gatelens_ddr_controller`: one memory that all bundles share.
//!
//! Each bundle has a queue of reads and a queue of writes, and is answered in their order. Whenever
//! the memory's data wires are free, the controller serves the head of the queue that can start
//! soonest. That is "first ready, first come, first served" (Rixner et al., "Memory Access
//! Scheduling", 2000): it favours open rows and the direction that it is already in, until that
//! has had a long run. A request's times are settled when it is chosen.
//!
//! The memory's own times are in picoseconds, since its clock is not the design's.

use std::collections::VecDeque;
use std::ops::Range;

use crate::device::{DdrTiming, Dram};

/// Why a bundle moves no word although it would like to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hindrance {
    /// It has as many requests in flight as its port takes.
    RequestLimit,
    RowMiss,
    /// The memory serves other requests.
    Busy,
    Refresh,
}

impl Hindrance {
    pub const ALL: [Self; 4] = [Self::RequestLimit, Self::RowMiss, Self::Busy, Self::Refresh];
}

#[derive(Clone)]
pub struct Controller {
    timing: DdrTiming,
    /// The reads of each bundle, and then the writes of each.
    pub queues: Vec<Queue>,
    banks: Vec<Bank>,
    wires_free_ps: u64,
    is_writing: bool,
    /// How many requests in a row have gone in that direction.
    run_length: u32,
    /// Refreshes are timed from the call's first request.
    next_refresh_ps: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Bank {
    open_row: Option<u64>,
    free_ps: u64,
}

/// The requests of one bundle in one direction, until they are answered.
#[derive(Clone)]
pub struct Queue {
    timing: DdrTiming,
    waiting: VecDeque<Request>,
    served: VecDeque<Served>,
    /// The cycles in which the port feels the latest refresh.
    refreshing: Range<u64>,
}

#[derive(Clone, Copy)]
struct Request {
    cycle: u64,
    address: u64,
    bytes: u64,
}

#[derive(Clone, Copy)]
struct Served {
    asked: u64,
    due: u64,
    opened_row: bool,
    /// How many of the cycles before `due` went on opening that.
    opening_cycles: u64,
}

/// When a queue's head could start.
#[derive(Clone, Copy)]
struct Offer {
    queue: usize,
    request: Request,
    start_ps: u64,
    opens_row: bool,
    opening_ps: u64,
}

impl Controller {
    pub fn new(timing: DdrTiming, bundles: usize) -> Self {
        let queue =
            Queue { timing, waiting: VecDeque::new(), served: VecDeque::new(), refreshing: 0..0 };
        Self {
            timing,
            queues: vec![queue; 2 * bundles],
            banks: vec![Bank::default(); timing.dram.map_or(0, |dram| dram.banks as usize)],
            wires_free_ps: 0,
            is_writing: false,
            run_length: 0,
            next_refresh_ps: None,
        }
    }

    /// Every call finds the memory alike, so that its cycles do not depend on the calls before it.
    pub fn restart(&mut self) {
        let queues = std::mem::take(&mut self.queues);
        *self = Self { queues, ..Self::new(self.timing, 0) };
    }

    /// Chooses all that can start in this cycle, and says whether any is left waiting.
    #[inline]
    pub fn serve(&mut self, cycle: u64) -> bool {
        if !self.is_any_waiting() {
            return false;
        }
        self.serve_waiting(cycle);
        self.is_any_waiting()
    }

    #[inline]
    fn is_any_waiting(&self) -> bool {
        self.queues.iter().any(|queue| !queue.waiting.is_empty())
    }

    #[inline(never)]
    fn serve_waiting(&mut self, cycle: u64) {
        let Some(dram) = self.timing.dram else { return };
        let clock_ps = u64::from(self.timing.clock_ps);
        let now_ps = cycle * clock_ps;
        while self.wires_free_ps < now_ps + clock_ps && self.is_any_waiting() {
            self.refresh_if_due(&dram, now_ps);
            if let Some(offer) = self.choose(&dram, now_ps) {
                self.start(&dram, offer);
            }
        }
    }

    /// Those that fell into idle time have cost nothing but the open rows.
    fn refresh_if_due(&mut self, dram: &Dram, now_ps: u64) {
        let interval_ps = u64::from(dram.refresh_every_ps);
        let first_ps = *self.next_refresh_ps.get_or_insert(now_ps + interval_ps);
        let Some(overdue_ps) = now_ps.max(self.wires_free_ps).checked_sub(first_ps) else { return };
        let latest_ps = first_ps + overdue_ps / interval_ps * interval_ps;
        let start_ps = latest_ps.max(self.wires_free_ps);
        self.wires_free_ps = start_ps + u64::from(dram.refresh_ps);
        self.next_refresh_ps = Some(latest_ps + interval_ps);
        self.banks.fill(Bank { open_row: None, free_ps: self.wires_free_ps });

        let felt = self.due(start_ps)..self.due(self.wires_free_ps);
        for queue in &mut self.queues {
            queue.refreshing = felt.clone();
        }
    }

    fn choose(&self, dram: &Dram, now_ps: u64) -> Option<Offer> {
        let offers = (0..self.queues.len()).filter_map(|queue| self.offer(dram, queue, now_ps));
        offers.min_by_key(|offer| {
            let goes_on = self.is_for_writes(offer.queue) == self.is_writing;
            let has_had_its_turn = goes_on && self.run_length >= DdrTiming::LONGEST_RUN;
            (has_had_its_turn, offer.start_ps, offer.request.cycle)
        })
    }

    fn offer(&self, dram: &Dram, queue: usize, now_ps: u64) -> Option<Offer> {
        let request = *self.queues[queue].waiting.front()?;
        let writes = self.is_for_writes(queue);
        let row = request.address / u64::from(dram.row_bytes);
        let bank = self.banks[(row % u64::from(dram.banks)) as usize];
        let opens_row = bank.open_row != Some(row);
        let lost = |applies: bool, ps: u32| if applies { u64::from(ps) } else { 0 };

        let gaps_ps = lost(writes != self.is_writing, dram.turn_ps)
            + lost(writes, dram.write_gap_ps)
            + lost(opens_row, dram.miss_gap_ps);
        let wires_ps = now_ps.max(self.wires_free_ps + gaps_ps);
        // The row is opened while the request waits.
        let arrival_ps = (request.cycle + 1) * u64::from(self.timing.clock_ps);
        let bank_ps = arrival_ps.max(bank.free_ps) + lost(opens_row, dram.row_miss_ps);
        let start_ps = wires_ps.max(bank_ps);
        Some(Offer { queue, request, start_ps, opens_row, opening_ps: start_ps - wires_ps })
    }

    fn start(&mut self, dram: &Dram, offer: Offer) {
        let Request { cycle, address, bytes } = offer.request;
        let column_bytes = u64::from(dram.column_bytes);
        let columns = (address + bytes - 1) / column_bytes - address / column_bytes + 1;
        self.wires_free_ps = offer.start_ps + columns * dram.column_ps();
        let writes = self.is_for_writes(offer.queue);
        let earlier = if writes == self.is_writing { self.run_length } else { 0 };
        self.run_length = DdrTiming::LONGEST_RUN.min(earlier + 1);
        self.is_writing = writes;
        let row = address / u64::from(dram.row_bytes);
        self.banks[(row % u64::from(dram.banks)) as usize] =
            Bank { open_row: Some(row), free_ps: self.wires_free_ps };

        let due = self.due(offer.start_ps);
        let opening_cycles = due - self.due(offer.start_ps - offer.opening_ps);
        let queue = &mut self.queues[offer.queue];
        queue.waiting.pop_front();
        queue.served.push_back(Served {
            asked: cycle,
            due,
            opened_row: offer.opens_row,
            opening_cycles,
        });
    }

    /// The cycle in which a port has the answer to what the memory starts at this time.
    fn due(&self, start_ps: u64) -> u64 {
        start_ps.div_ceil(self.timing.clock_ps.into()) + u64::from(self.timing.least_latency - 1)
    }

    fn is_for_writes(&self, queue: usize) -> bool {
        queue >= self.queues.len() / 2
    }
}

/// Without a model of the memory, a queue stays empty and holds nothing up.
impl Queue {
    pub fn is_full(&self) -> bool {
        let held = self.waiting.len() + self.served.len();
        self.timing.dram.is_some_and(|dram| held >= dram.requests as usize)
    }

    pub fn push(&mut self, cycle: u64, address: u64, bytes: u64) {
        if self.timing.dram.is_some() {
            self.waiting.push_back(Request { cycle, address, bytes });
        }
    }

    /// Whether the oldest request may be answered.
    pub fn is_due(&self, cycle: u64) -> bool {
        self.timing.dram.is_none() || self.served.front().is_some_and(|it| it.due <= cycle)
    }

    /// Says whether the request had to open a row.
    pub fn pop(&mut self) -> bool {
        self.served.pop_front().is_some_and(|served| served.opened_row)
    }

    /// For a cycle in which the bundle moves nothing in this direction.
    pub fn hindrance(&self, cycle: u64, has_request: bool) -> Option<Hindrance> {
        let served = self.served.front();
        let asked = served.map(|it| it.asked).or(self.waiting.front().map(|it| it.cycle))?;
        let is_late = cycle >= asked + u64::from(self.timing.least_latency) && !self.is_due(cycle);
        if !is_late {
            (has_request && self.is_full()).then_some(Hindrance::RequestLimit)
        } else if served.is_some_and(|it| cycle + it.opening_cycles >= it.due) {
            Some(Hindrance::RowMiss)
        } else if self.refreshing.contains(&cycle) {
            Some(Hindrance::Refresh)
        } else {
            Some(Hindrance::Busy)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;

    const BURST_BYTES: u64 = 128;

    fn zynq(clock_ps: u32, bundles: usize) -> Controller {
        let ddr = Device::load("xc7z020").unwrap().ddr.unwrap();
        Controller::new(DdrTiming::of_part(&ddr, clock_ps), bundles)
    }

    /// The cycles until its answer, and what held it up in each.
    fn ask(controller: &mut Controller, cycle: u64, address: u64) -> (u64, Vec<Hindrance>) {
        controller.queues[0].push(cycle, address, 8);
        let mut hindrances = Vec::new();
        for now in cycle + 1.. {
            controller.serve(now);
            if controller.queues[0].is_due(now) {
                controller.queues[0].pop();
                return (now - cycle, hindrances);
            }
            hindrances.extend(controller.queues[0].hindrance(now, false));
        }
        unreachable!()
    }

    #[test]
    fn a_request_pays_for_a_closed_row_and_for_a_refresh() {
        let controller = &mut zynq(10_000, 1);
        let miss = (32, vec![Hindrance::RowMiss; 3]);
        assert_eq!(ask(controller, 5, 0), miss);
        assert_eq!(ask(controller, 100, 64), (29, vec![]));
        assert_eq!(ask(controller, 200, 8 * 4096), miss, "another row of the same bank");

        let (cycles, hindrances) = ask(controller, 785, 8 * 4096);
        let refreshing = hindrances.iter().filter(|&&it| it == Hindrance::Refresh).count();
        assert_eq!((cycles, refreshing), (48, 16));
    }

    /// The share of the peak that four ports reach with bursts of 16 words at 150 MHz.
    fn efficiency(queues: Range<usize>, at_random: bool) -> f64 {
        let (clock_ps, cycles) = (6667, 100_000);
        let mut controller = zynq(clock_ps, 4);
        let mut random = fastrand::Rng::with_seed(1);
        let mut anywhere = || random.u64(0..1 << 20) * BURST_BYTES;
        let mut addresses: Vec<u64> = (0..8).map(|_| anywhere()).collect();
        // A port is busy with a burst's words after a read is due, and before a write is queued.
        let mut port_free = [0; 8];
        let mut bursts = 0;
        for cycle in 0..cycles {
            controller.serve(cycle);
            for index in queues.clone() {
                let (queue, writes) = (&mut controller.queues[index], index >= 4);
                let is_free = port_free[index] <= cycle;
                if queue.is_due(cycle) && (writes || is_free) {
                    queue.pop();
                    bursts += 1;
                    port_free[index] = if writes { port_free[index] } else { cycle + 16 };
                }
                if !queue.is_full() && (!writes || is_free) {
                    let next = addresses[index] + BURST_BYTES;
                    addresses[index] = if at_random { anywhere() } else { next };
                    queue.push(cycle, addresses[index], BURST_BYTES);
                    port_free[index] = if writes { cycle + 16 } else { port_free[index] };
                }
            }
        }
        let peak_bytes = 4200e6 * cycles as f64 * f64::from(clock_ps) * 1e-12;
        100.0 * (bursts * BURST_BYTES) as f64 / peak_bytes
    }

    #[test]
    fn the_zynqs_efficiencies_are_those_of_ug585() {
        let published = [(0..4, [97.0, 92.0]), (4..8, [90.0, 87.0]), (0..8, [87.0, 79.0])];
        let mut table = String::new();
        for (queues, [in_order, at_random]) in published {
            let ours = [false, true].map(|at_random| efficiency(queues.clone(), at_random));
            table += &format!("{:.0}% {:.0}%\n", ours[0], ours[1]);
            assert!((ours[0] - in_order).abs() <= 5.0, "{table}");
            assert!((ours[1] - at_random).abs() <= 5.0, "{table}");
        }
        expect_test::expect![[r#"
            97% 93%
            91% 87%
            86% 82%
        "#]]
        .assert_eq(&table);
    }
}
