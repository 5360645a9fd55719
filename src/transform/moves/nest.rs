//! A nest of counted loops, each holding just the next, cut into its *parts*.
//!
//! ```text
//! for (y = 0; y < 30; y++) {
//!     sum = 0;                         the prologue of level 0
//!     for (x = 0; x < 46; x++)
//!         sum += in[y][x];             the body
//!     out[y] = sum;                    the epilogue of level 0
//! }
//! ```
//!
//! Each part has one way in and one way out, so it can be hung into other loops as it is. The body
//! may hold loops of its own.

use rustc_hash::FxHashMap;

use super::Site;
use crate::frontend::loops::LoopId;
use crate::transform::analysis::cfg::NaturalLoopId;
use crate::transform::analysis::counted::{Counter, counted, counter};
use crate::transform::ir::moves::Hindrance;
use crate::transform::ir::{BlockId, Function, Inst, ValueId};

/// Keeps the products of counts and steps far from overflowing.
const MOST_TRIPS: u64 = 1 << 24;

#[derive(Clone)]
pub struct Nest {
    /// Outermost first.
    pub levels: Vec<Level>,
    /// In the order of the program.
    blocks: Vec<(BlockId, Part)>,
    /// Where each value of the nest is defined. A header's phis belong to the part that it begins.
    homes: FxHashMap<ValueId, Part>,
}

#[derive(Clone)]
pub struct Level {
    pub natural: NaturalLoopId,
    pub source: LoopId,
    pub trips: u64,
    pub counters: Vec<Counter>,
    /// The header's other phis.
    pub carried: Vec<Carried>,
    /// The phis among both that hold addresses.
    pub pointers: Vec<ValueId>,
    pub header: BlockId,
    pub latch: BlockId,
    /// The blocks that it is entered from, and left for.
    pub before: BlockId,
    pub after: BlockId,
}

/// A variable that one iteration hands to the next.
#[derive(Clone, Copy)]
pub struct Carried {
    pub phi: ValueId,
    pub start: ValueId,
    pub next: ValueId,
}

/// The numbers are those of levels. The innermost has neither prologue nor epilogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Prologue(usize),
    Body,
    Epilogue(usize),
}

impl Nest {
    /// Each of `loops` is the parent of the next.
    pub fn new(site: &Site, loops: &[NaturalLoopId]) -> Result<Self, Hindrance> {
        let cfg = &site.cfg;
        for pair in loops.windows(2) {
            let always_runs = cfg.dominates(cfg.loops[pair[1]].header, cfg.latch(pair[0]));
            if cfg.loops[pair[0]].children.len() != 1 || !always_runs {
                return Err(Hindrance::NotANest);
            }
        }
        let mut levels = Vec::new();
        for &natural in loops {
            levels.push(Level::new(site, natural)?);
        }
        site.check_effects(loops[0])?;

        let mut nest = Self { levels, blocks: Vec::new(), homes: FxHashMap::default() };
        for &block in &cfg.loops[loops[0]].blocks {
            let level =
                loops.iter().rposition(|&natural| cfg.contains(natural, block)).unwrap_or(0);
            let part = match loops.get(level + 1) {
                None => Part::Body,
                Some(&inner) if cfg.dominates(cfg.loops[inner].header, block) => {
                    Part::Epilogue(level)
                }
                Some(_) => Part::Prologue(level),
            };
            nest.blocks.push((block, part));
            for &value in &site.function.blocks[block].body {
                nest.homes.insert(value, part);
            }
        }
        Ok(nest)
    }

    /// None for a value from outside.
    pub fn home(&self, value: ValueId) -> Option<Part> {
        self.homes.get(&value).copied()
    }

    /// For a phi that is to be defined in another part.
    pub fn set_home(&mut self, value: ValueId, part: Part) {
        self.homes.insert(value, part);
    }

    pub fn has_block(&self, block: BlockId) -> bool {
        self.blocks.iter().any(|&(own, _)| own == block)
    }

    pub fn blocks(&self, part: Part) -> Vec<BlockId> {
        self.blocks.iter().filter(|(_, own)| *own == part).map(|&(block, _)| block).collect()
    }

    /// The part that a level's header begins.
    pub fn first_part(&self, level: usize) -> Part {
        if level + 1 == self.levels.len() { Part::Body } else { Part::Prologue(level) }
    }

    /// The number of levels that lie around a part.
    pub fn depth(&self, part: Part) -> usize {
        match part {
            Part::Prologue(level) | Part::Epilogue(level) => level + 1,
            Part::Body => self.levels.len(),
        }
    }

    /// The first block of a part and its last, once [`Self::separate`] has run.
    pub fn ends(&self, part: Part) -> [BlockId; 2] {
        let levels = &self.levels;
        match part {
            Part::Prologue(level) => [levels[level].header, levels[level + 1].before],
            Part::Body => [levels[levels.len() - 1].header, levels[levels.len() - 1].latch],
            Part::Epilogue(level) => [levels[level + 1].after, levels[level].latch],
        }
    }

    /// Gives each loop an empty block before it and one after it, so that no two parts share one,
    /// and takes the phis out of the headers.
    pub fn separate(&mut self, function: &mut Function) {
        for index in 0..self.levels.len() {
            let level = &mut self.levels[index];
            level.before =
                function.split_predecessors(level.header, &[level.before], "nest.before");
            level.after = function.split_predecessors(level.after, &[level.latch], "nest.after");
            let phi_count = function.phis(level.header).count();
            function.blocks[level.header].body.drain(..phi_count);
            function.blocks[level.latch].latch_of = None;
            if let Some(outer) = index.checked_sub(1) {
                self.blocks.push((level.before, Part::Prologue(outer)));
                self.blocks.push((level.after, Part::Epilogue(outer)));
            }
        }
    }

    /// The counter that a value is, with its level.
    pub fn counter(&self, value: ValueId) -> Option<(usize, Counter)> {
        self.levels.iter().enumerate().find_map(|(index, level)| {
            Some((index, *level.counters.iter().find(|counter| counter.phi == value)?))
        })
    }

    /// Whether cheap arithmetic gives a value from the iterations' numbers and from what is known
    /// before the nest. Such a value is worked out again where it is needed, and not kept.
    pub fn follows_from_counters(&self, function: &Function, value: ValueId) -> bool {
        /// Also bounds the search, whose operands may be shared many times over.
        const MOST_OPERATIONS: usize = 64;
        let mut pending = vec![value];
        for _ in 0..MOST_OPERATIONS {
            pending.retain(|&value| self.home(value).is_some());
            let Some(value) = pending.pop() else { return true };
            match (self.counter(value), function.inst(value)) {
                (Some((_, counter)), _) => pending.push(counter.start),
                (None, _) if self.is_carried(value) => return false,
                (None, Inst::Pure(operator, args)) if operator.is_cheap() => pending.extend(args),
                _ => return false,
            }
        }
        false
    }

    fn is_carried(&self, value: ValueId) -> bool {
        self.levels.iter().flat_map(|level| &level.carried).any(|carried| carried.phi == value)
    }
}

impl Level {
    fn new(site: &Site, natural: NaturalLoopId) -> Result<Self, Hindrance> {
        let Site { function, cfg, .. } = site;
        let header = cfg.loops[natural].header;
        let latch = cfg.latch(natural);
        let source = function.blocks[latch].latch_of.ok_or(Hindrance::NotANest)?;
        let trips = constant_trips(site, natural).ok_or(Hindrance::Trips(source))?;
        if !site.program.loops[source].dependences.is_empty() {
            return Err(Hindrance::Promise(source));
        }
        let before = cfg.entries(natural).next().ok_or(Hindrance::NotANest)?;
        let (_, after) = cfg.exits(function, natural)[0];

        let mut counters = Vec::new();
        let mut carried = Vec::new();
        for phi in function.phi_ids(header) {
            let from = |block| function.incoming_from(phi, block).ok_or(Hindrance::NotANest);
            match counter(function, cfg, natural, phi) {
                Some(counter) => counters.push(counter),
                None => carried.push(Carried { phi, start: from(before)?, next: from(latch)? }),
            }
        }
        let mut pointers = function.phi_ids(header);
        pointers.retain(|&phi| site.leads_to_a_buffer(phi));
        Ok(Self {
            natural,
            source,
            trips,
            counters,
            carried,
            pointers,
            header,
            latch,
            before,
            after,
        })
    }
}

/// Of a loop that is left only by the test at its end.
pub fn constant_trips(site: &Site, natural: NaturalLoopId) -> Option<u64> {
    let test = counted(site.function, &site.cfg, natural).filter(|test| test.is_exact)?;
    test.constant_trips(site.function).filter(|&trips| trips <= MOST_TRIPS)
}
