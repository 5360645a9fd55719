//! Works out how to split an array, so that the accesses of one iteration spread over its banks.
//!
//! Each access is a sum: a constant, and terms that change from iteration to iteration. A way to
//! split is judged by its busiest bank. An access counts in one bank if no term can take it to
//! another, and else in all of them.
//!
//! With `k` unrolled, `b[k][j]` in `int b[24][24]` is 24 accesses `96 × k + 4 × j`. Twelve cyclic
//! banks along the first dimension give each two. Along the second, `j` may lead to any bank.

use super::hot::Hot;
use crate::datapath::graph::{LoopNote, NotFlattened, Op};
use crate::directive::{Directive, PartitionStyle};
use crate::experiment::change::as_declared;
use crate::experiment::{Change, Spot};
use crate::explain::{names, profile};
use crate::memory::evidence::Evidence;
use crate::memory::plan::{AccessId, BankId, BankKind};
use crate::schedule::plan::{Limit, Resource};
use crate::transform::analysis::cfg::Cfg;
use crate::transform::analysis::linear::{Linear, Sums, Term};
use crate::transform::analysis::nest::accessed;
use crate::transform::ir::declarations::{Buffer, BufferId};

const MOST_BANKS: u64 = 128;
/// A larger array than this is not tried as registers.
const MOST_REGISTERS: u64 = 64;
const PORTS_OF_A_RAM: u64 = 2;

/// The accesses that compete for one bank.
pub struct Crowd {
    pub buffer: BufferId,
    accesses: Vec<AccessId>,
    /// How many of them a bank could serve without holding the loop back.
    room: u64,
}

/// One dimension of an array.
#[derive(Clone, Copy)]
struct Dimension {
    /// Counted from 1.
    number: u32,
    size: u64,
    /// From one index to the next.
    bytes: i64,
}

/// One way to split one dimension.
struct Split {
    dimension: Dimension,
    style: PartitionStyle,
    banks: u64,
    /// The accesses of the busiest bank, or as many as it has room for.
    load: u64,
}

impl Crowd {
    /// One for each array whose ports hold a loop back, or keep it from running as one with the
    /// loop around it.
    pub fn all(hot: &Hot) -> Vec<Self> {
        let Some(pipeline) = hot.pipeline() else { return Vec::new() };
        // Ports need allow no lower II than the other limits do. A recurrence may be the next to go.
        let [(_, recurrence), _, (_, bus), (_, units)] = names::bounds(pipeline);
        let asked = pipeline.requested_ii.unwrap_or(1);
        let ii = u64::from(recurrence.max(bus).max(units).max(asked));

        let mut crowds: Vec<Self> = Vec::new();
        for pressure in &pipeline.pressures {
            let (Resource::Ports(bank) | Resource::WritePorts(bank)) = pressure.resource else {
                continue;
            };
            let is_tied = pipeline.limit == Limit::Ports && pressure.bound() == pipeline.ii;
            if u64::from(pressure.bound()) > ii || is_tied {
                let ops = pressure.ops.iter().map(|&op| &hot.datapath().ops[op]);
                let ii = ii.min(u64::from(pressure.bound()) - 1).max(1);
                Self::add(&mut crowds, hot, bank, ops, ii * u64::from(pressure.capacity));
            }
        }
        if is_kept_from_flattening(hot) {
            for bank in hot.outer_code().filter_map(|op| op.kind.bank()) {
                let ops = hot.with_outer_code().filter(|op| op.kind.bank() == Some(bank));
                Self::add(&mut crowds, hot, bank, ops, u64::from(pipeline.ii) * PORTS_OF_A_RAM);
            }
        }
        crowds
    }

    fn add<'a>(
        crowds: &mut Vec<Self>,
        hot: &Hot,
        bank: BankId,
        ops: impl Iterator<Item = &'a Op>,
        room: u64,
    ) {
        let bank = &hot.design.memory.banks[bank];
        // The banks of a RAM port are the top's ports, which are not ours to change.
        let is_ours = matches!(bank.kind, BankKind::Ram(_));
        if is_ours && crowds.iter().all(|crowd| crowd.buffer != bank.buffer) {
            let own = ops.filter(|op| profile::direction(&op.kind).is_some());
            let accesses: Vec<AccessId> = own.filter_map(|op| op.access).collect();
            if accesses.len() as u64 > room {
                crowds.push(Self { buffer: bank.buffer, accesses, room });
            }
        }
    }

    fn addresses(&self, hot: &Hot) -> Vec<Linear> {
        // Before flattening, each loop still has its own counter.
        let Some((function, facts)) = hot.probe.kept.before_flattening(hot.function) else {
            return Vec::new();
        };
        let cfg = Cfg::new(function);
        let address = |&id: &AccessId| {
            let value = hot.design.memory.accesses[id].value;
            let mut around: Vec<_> = cfg.loops_around(cfg.block_of[value]?).collect();
            around.reverse();
            let (pointer, _) = accessed(function, value)?;
            let mut sum = Sums::new(function, &cfg, facts, &around).address(pointer);
            sum.terms.retain(|(term, _)| !matches!(term, Term::Base(_)));
            Some(sum)
        };
        self.accesses.iter().filter_map(address).collect()
    }
}

fn is_kept_from_flattening(hot: &Hot) -> bool {
    let loops = &hot.datapath().loops;
    let mut notes = loops[hot.place].parent.iter().flat_map(|&parent| &loops[parent].notes);
    notes.any(|note| matches!(note, LoopNote::NotFlattened(NotFlattened::RaisesIi { .. })))
}

/// The sets of pragmas that would thin a crowd, the best first.
pub fn ways(hot: &Hot, crowd: &Crowd) -> Vec<Vec<Change>> {
    let design = hot.design;
    let buffer = &design.program.buffers[crowd.buffer];
    let name = &as_declared(design, crowd.buffer).name;
    let user = hot.written(0).unwrap_or(hot.source());
    let Some(spot) = Spot::for_partition(design, crowd.buffer, user) else { return Vec::new() };
    let partition = |title: String, style: PartitionStyle, dimension: Option<u32>| {
        let directive = Directive::Partition { variable: name.clone(), style, dimension };
        Change::pragma(design, title, spot, directive)
    };

    let mut ways: Vec<Vec<Change>> = Vec::new();
    for Split { dimension, style, banks, .. } in splits(buffer, crowd, &crowd.addresses(hot)) {
        let mut way = Vec::new();
        // An array that has a bank for each row unasked would lose those to any pragma.
        let evidence = &design.memory.placements[crowd.buffer].evidence;
        if evidence.contains(&Evidence::BanksForRows) && dimension.number > 1 {
            let title = format!("Keep a bank for each row of `{name}`");
            way.extend(partition(title, PartitionStyle::Complete, Some(1)));
        }
        let mut title = match style {
            PartitionStyle::Complete => format!("Split `{name}` into {banks} banks"),
            _ => format!("Split `{name}` into {banks} {} banks", style.word()),
        };
        let number = (buffer.dimensions.len() > 1).then_some(dimension.number);
        title.extend(number.map(|number| format!(" along dimension {number}")));
        way.extend(partition(title, style, number));
        ways.push(way);
    }
    if buffer.dimensions.iter().product::<u64>() <= MOST_REGISTERS {
        let title = format!("Turn `{name}` into registers");
        let registers = partition(title, PartitionStyle::Complete, Some(0));
        ways.insert(ways.len().min(1), Vec::from_iter(registers));
    }
    ways
}

/// For each dimension and style, the fewest banks that do the most good. The best come first.
fn splits(buffer: &Buffer, crowd: &Crowd, addresses: &[Linear]) -> Vec<Split> {
    let mut splits = Vec::new();
    let mut bytes = buffer.element.bytes() as i64;
    for (index, &size) in buffer.dimensions.iter().enumerate().rev() {
        let dimension = Dimension { number: index as u32 + 1, size, bytes };
        for style in [PartitionStyle::Cyclic, PartitionStyle::Block] {
            let judged = |banks: u64| Split {
                load: dimension.busiest(addresses, style(banks)).max(crowd.room),
                banks,
                dimension,
                style: if banks == size { PartitionStyle::Complete } else { style(banks) },
            };
            let counts = 2..=size.min(MOST_BANKS);
            let counts = counts.filter(|&it| size.is_multiple_of(it) || it.is_power_of_two());
            let best = counts.map(judged).min_by_key(Split::cost);
            splits.extend(best.filter(|split| split.load < addresses.len() as u64));
        }
        bytes = bytes.saturating_mul(size as i64);
    }
    splits.sort_by_key(Split::cost);
    splits.dedup_by_key(|split| (split.dimension.number, split.style));
    splits
}

impl Split {
    fn cost(&self) -> [u64; 2] {
        [self.load, self.banks]
    }
}

impl Dimension {
    /// The accesses of the busiest bank.
    fn busiest(self, addresses: &[Linear], style: PartitionStyle) -> u64 {
        let banks = style.factor().unwrap_or(self.size);
        let mut loads = vec![0; banks as usize];
        let mut anywhere = 0;
        let lowest = addresses.iter().map(|address| address.constant).min().unwrap_or(0);
        for address in addresses {
            let index = address.constant.abs_diff(lowest) / self.bytes.max(1) as u64 % self.size;
            let stays = |&(_, factor): &(Term, i64)| self.stays_in_bank(factor.abs(), style);
            match style {
                _ if !address.terms.iter().all(stays) => anywhere += 1,
                PartitionStyle::Cyclic(_) => loads[(index % banks) as usize] += 1,
                _ => loads[(index / self.size.div_ceil(banks)) as usize] += 1,
            }
        }
        anywhere + loads.into_iter().max().unwrap_or(0)
    }

    /// Whether an address that moves by steps of so many bytes keeps its bank. One that moves by
    /// less than a bank's share is taken to stay within it.
    fn stays_in_bank(self, step: i64, style: PartitionStyle) -> bool {
        let whole = self.bytes.saturating_mul(self.size as i64).max(1);
        match style {
            _ if step < self.bytes || step % whole == 0 => true,
            PartitionStyle::Cyclic(banks) => step % (self.bytes * banks as i64).max(1) == 0,
            PartitionStyle::Block(banks) => {
                self.number == 1 && step < self.bytes * self.size.div_ceil(banks) as i64
            }
            PartitionStyle::Complete => false,
        }
    }
}
