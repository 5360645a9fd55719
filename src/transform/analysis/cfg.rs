//! The shape of a function's control flow: block order, predecessors, dominators and natural loops.
//!
//! A block *dominates* another if every way from the entry to the other passes through it.
//! Dominators are found after Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm"
//! (2001): a block's immediate dominator is the nearest common dominator of its predecessors, and
//! that is worked out again and again until nothing changes.
//!
//! A *back edge* goes from a *latch* to a *header* that dominates it. The *natural loop* of a
//! header is all the blocks that reach one of its latches without passing through it (Aho, Lam,
//! Sethi and Ullman, "Compilers: Principles, Techniques, and Tools").

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};

use crate::transform::ir::{BlockId, Function, Inst, ValueId};

/// A natural loop of one function. One loop of the source may become several, or none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NaturalLoopId(u32);
entity_impl!(NaturalLoopId, "natural");

pub struct Cfg {
    /// The reachable blocks in reverse post-order, so that each follows its dominators.
    pub order: Vec<BlockId>,
    pub predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    /// Outer loops come before the loops inside them.
    pub loops: PrimaryMap<NaturalLoopId, NaturalLoop>,
    /// The innermost loop around each block.
    pub loop_of: SecondaryMap<BlockId, Option<NaturalLoopId>>,
    /// Where each instruction stands; nowhere for parameters, constants and addresses.
    pub block_of: SecondaryMap<ValueId, Option<BlockId>>,
    /// The place of each instruction in its block.
    pub place_in_block: SecondaryMap<ValueId, u32>,
    position: SecondaryMap<BlockId, Option<u32>>,
    dominator: SecondaryMap<BlockId, Option<BlockId>>,
}

pub struct NaturalLoop {
    pub header: BlockId,
    pub latches: Vec<BlockId>,
    /// In `Cfg::order`, those of inner loops too.
    pub blocks: Vec<BlockId>,
    pub parent: Option<NaturalLoopId>,
    pub children: Vec<NaturalLoopId>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        // Nearly every pass starts here.
        crate::cancel::checkpoint();
        let mut cfg = Self {
            order: block_order(function),
            predecessors: SecondaryMap::new(),
            loops: PrimaryMap::new(),
            loop_of: SecondaryMap::new(),
            block_of: SecondaryMap::new(),
            place_in_block: SecondaryMap::new(),
            position: SecondaryMap::new(),
            dominator: SecondaryMap::new(),
        };
        for (position, &block) in cfg.order.iter().enumerate() {
            cfg.position[block] = Some(position as u32);
            for successor in function.successors(block) {
                cfg.predecessors[successor].push(block);
            }
            for (place, &value) in (0..).zip(&function.blocks[block].body) {
                cfg.block_of[value] = Some(block);
                cfg.place_in_block[value] = place;
            }
        }
        cfg.find_dominators();
        cfg.find_loops();
        cfg
    }

    /// The block's place in `order`; none if nothing reaches it.
    pub fn position(&self, block: BlockId) -> Option<u32> {
        self.position[block]
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.position[block].is_some()
    }

    /// The instructions of the reachable blocks. Only a phi comes before one of its operands.
    pub fn instructions(&self, function: &Function) -> impl Iterator<Item = ValueId> {
        self.order.iter().flat_map(|&block| &function.blocks[block].body).copied()
    }

    pub fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.dominator[block]
    }

    /// Every block dominates itself.
    pub fn dominates(&self, above: BlockId, mut below: BlockId) -> bool {
        // A dominator comes earlier in the order, so the climb can stop once it has passed `above`.
        while self.position[below] > self.position[above] {
            match self.dominator[below] {
                Some(next) => below = next,
                None => return false,
            }
        }
        above == below
    }

    /// Whether an edge goes back to a block that does not dominate its source, and so round a loop
    /// that has several entries.
    pub fn is_irreducible_edge(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to] <= self.position[from] && !self.dominates(to, from)
    }

    /// The loops around a block, innermost first.
    pub fn loops_around(&self, block: BlockId) -> impl Iterator<Item = NaturalLoopId> {
        std::iter::successors(self.loop_of[block], |&inner| self.loops[inner].parent)
    }

    pub fn contains(&self, natural: NaturalLoopId, block: BlockId) -> bool {
        self.loops_around(block).any(|around| around == natural)
    }

    /// Whether a value is computed inside a loop, and so may change from iteration to iteration.
    pub fn defines(&self, natural: NaturalLoopId, value: ValueId) -> bool {
        self.block_of[value].is_some_and(|block| self.contains(natural, block))
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.loop_of[block].is_some_and(|around| self.loops[around].header == block)
    }

    /// Whether a value is a phi of a header, which takes it from one iteration to the next.
    pub fn is_carried(&self, function: &Function, value: ValueId) -> bool {
        matches!(function.inst(value), Inst::Phi(_))
            && self.block_of[value].is_some_and(|block| self.is_header(block))
    }

    /// Of a loop that has been simplified, and so has only one.
    pub fn latch(&self, natural: NaturalLoopId) -> BlockId {
        self.loops[natural].latches[0]
    }

    /// The edges that leave a loop, each from a block inside it to one outside.
    pub fn exits(&self, function: &Function, natural: NaturalLoopId) -> Vec<(BlockId, BlockId)> {
        let mut exits = Vec::new();
        for &from in &self.loops[natural].blocks {
            for to in function.successors(from) {
                if !self.contains(natural, to) {
                    exits.push((from, to));
                }
            }
        }
        exits
    }

    /// The blocks outside a loop that lead to its header.
    pub fn entries(&self, natural: NaturalLoopId) -> impl Iterator<Item = BlockId> {
        let predecessors = &self.predecessors[self.loops[natural].header];
        predecessors.iter().copied().filter(move |&block| !self.contains(natural, block))
    }

    fn find_dominators(&mut self) {
        let entry = self.order[0];
        loop {
            let mut changed = false;
            for &block in &self.order[1..] {
                // In the first round the source of a back edge has not been visited yet.
                let is_visited = |&from: &BlockId| from == entry || self.dominator[from].is_some();
                let visited = self.predecessors[block].iter().copied().filter(is_visited);
                let found = visited.reduce(|a, b| self.common_dominator(a, b));
                changed |= self.dominator[block] != found;
                self.dominator[block] = found;
            }
            if !changed {
                return;
            }
        }
    }

    /// The paper's `intersect`: whichever is later climbs, until they meet.
    fn common_dominator(&self, mut a: BlockId, mut b: BlockId) -> BlockId {
        let entry = self.order[0];
        while a != b {
            if self.position[a] > self.position[b] {
                a = self.dominator[a].unwrap_or(entry);
            } else {
                b = self.dominator[b].unwrap_or(entry);
            }
        }
        a
    }

    /// Outer headers come first in the order, so an inner loop takes its blocks from its parent.
    fn find_loops(&mut self) {
        for header in self.order.clone() {
            let predecessors = self.predecessors[header].iter().copied();
            let latches: Vec<_> =
                predecessors.filter(|&block| self.dominates(header, block)).collect();
            if !latches.is_empty() {
                self.add_loop(header, latches);
            }
        }
    }

    fn add_loop(&mut self, header: BlockId, latches: Vec<BlockId>) {
        let id = self.loops.next_key();
        let parent = self.loop_of[header];
        // Walk backwards from the latches. The header is marked first, so the walk ends there.
        self.loop_of[header] = Some(id);
        let mut blocks = vec![header];
        let mut pending = latches.clone();
        while let Some(block) = pending.pop() {
            if self.loop_of[block] != Some(id) {
                self.loop_of[block] = Some(id);
                blocks.push(block);
                pending.extend(&self.predecessors[block]);
            }
        }
        blocks.sort_by_key(|&block| self.position[block]);
        self.loops.push(NaturalLoop { header, latches, blocks, parent, children: Vec::new() });
        if let Some(parent) = parent {
            self.loops[parent].children.push(id);
        }
    }
}

/// Visiting the successors last block first keeps the result close to the order of the source.
fn block_order(function: &Function) -> Vec<BlockId> {
    reverse_post_order(function.entry, |block| {
        let mut successors = function.successors(block);
        successors.sort();
        successors
    })
}

/// The nodes that `root` reaches, each before its successors unless the edge closes a cycle. Of a
/// node's successors, the last is visited first.
pub(super) fn reverse_post_order<Node: EntityRef>(
    root: Node,
    successors: impl Fn(Node) -> Vec<Node>,
) -> Vec<Node> {
    let mut seen = EntitySet::new();
    seen.insert(root);
    let mut order = Vec::new();
    // A stack of our own, since an unrolled loop can be a chain of many thousand blocks.
    let mut stack = vec![(root, successors(root))];
    while let Some((node, unvisited)) = stack.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
