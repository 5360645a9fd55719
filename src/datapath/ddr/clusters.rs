//! Memory access coalescing: neighbours in one block, such as the lanes of a vector, are joined
//! into a cluster that moves as one.
//!
//! Each access to DDR, in the order of the program, joins the first cluster such that:
//! 1. both are loads or both are stores, of one group of buffers, with no call between them;
//! 2. their addresses differ by a small constant;
//! 3. moving them together takes none past an access that it may meet. Loads move up to the first
//!    of their cluster, and stores move down to the last.
//!
//! For example, `p[i].x + p[i].y` is one read of 8 bytes. It walks through memory without gaps,
//! although neither of its members does.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;

use super::motion::{Motion, Motions};
use super::volatile::is_seen_outside;
use crate::datapath::context::Source;
use crate::datapath::order::Aliasing;
use crate::device::Ddr;
use crate::memory::plan::{AccessKind, BundleId, Home};
use crate::transform::analysis::nest::Meeting;
use crate::transform::ir::declarations::BufferId;
use crate::transform::ir::{BlockId, Inst, ValueId};

/// The widest vector: sixteen doubles.
pub const MOST_BYTES: i64 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ClusterId(u32);
entity_impl!(ClusterId, "cluster");

#[derive(Default)]
pub struct Clusters {
    pub all: PrimaryMap<ClusterId, Cluster>,
    /// For each access that may reach DDR.
    pub of: FxHashMap<ValueId, ClusterId>,
}

pub struct Cluster {
    /// In the order of the program. There is at least one.
    pub members: Vec<Member>,
    pub kind: AccessKind,
    pub block: BlockId,
    pub bundle: BundleId,
    pub group: BufferId,
    /// Its address decides whether it goes to DDR at all, so it has one member and is no burst.
    pub may_be_on_chip: bool,
    /// The world outside sees it as it happens, so it has one member and is no burst.
    pub is_volatile: bool,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub value: ValueId,
    /// The constant of its address. The other terms are the same for all the members.
    pub at: i64,
    pub bytes: u32,
}

impl Clusters {
    pub fn new<'a>(
        source: &'a Source<'a>,
        aliasing: &mut Aliasing,
        motions: &mut Motions<'a>,
        ddr: Ddr,
    ) -> Self {
        let mut coalescer = Coalescer {
            source,
            motions,
            word_bytes: ddr.word_bytes().into(),
            clusters: Self::default(),
            first_open: 0,
            seen: Vec::new(),
            seen_stores: Vec::new(),
            extents: SecondaryMap::new(),
        };
        for &block in &source.cfg.order {
            coalescer.add_block(aliasing, block);
        }
        coalescer.clusters
    }
}

impl Cluster {
    /// A cluster of one access. None unless it is one that may reach DDR.
    fn single(
        source: &Source,
        aliasing: &Aliasing,
        block: BlockId,
        value: ValueId,
    ) -> Option<Self> {
        let memory = source.context.memory;
        let access = source.access(value)?;
        let mut homes = access.targets.iter().map(|target| &memory.placements[target.buffer].home);
        let may_be_on_chip = homes.clone().any(|home| matches!(home, Home::OnChip(_)));
        // All the buffers in DDR that one pointer may reach are in one group.
        let &Home::Ddr { bundle, group, .. } =
            homes.find(|home| matches!(home, Home::Ddr { .. }))?
        else {
            return None;
        };
        let member = Member { value, at: aliasing.address(value).constant, bytes: access.bytes };
        Some(Self {
            members: vec![member],
            kind: access.kind,
            block,
            bundle,
            group,
            may_be_on_chip,
            is_volatile: is_seen_outside(source, value),
        })
    }

    /// The member at whose place in the program the whole cluster happens.
    pub fn leader(&self) -> &Member {
        match self.kind {
            AccessKind::Load => &self.members[0],
            AccessKind::Store => &self.members[self.members.len() - 1],
        }
    }

    /// The member with the lowest address.
    pub fn lowest(&self) -> &Member {
        self.members.iter().min_by_key(|member| member.at).expect("a cluster has a member")
    }

    pub fn start(&self) -> i64 {
        self.lowest().at
    }

    /// In bytes from the start.
    pub fn offset_of(&self, member: &Member) -> u32 {
        (member.at - self.start()) as u32
    }

    /// From the first byte to the last, with any gaps.
    pub fn bytes(&self) -> u32 {
        let start = self.start();
        let ends = self.members.iter().map(|member| (member.at - start) as u32 + member.bytes);
        ends.max().unwrap_or(0)
    }

    fn extent(&self) -> Range<i64> {
        self.start()..self.start().saturating_add(self.bytes().into())
    }

    fn must_stay_single(&self) -> bool {
        self.may_be_on_chip || self.is_volatile
    }
}

struct Coalescer<'a, 'b> {
    source: &'a Source<'a>,
    motions: &'b mut Motions<'a>,
    word_bytes: i64,
    clusters: Clusters,
    /// The clusters before this one lie in another block, or before a call.
    first_open: usize,
    /// The current block's accesses to DDR so far.
    seen: Vec<ValueId>,
    /// The stores among them.
    seen_stores: Vec<ValueId>,
    extents: SecondaryMap<ClusterId, Range<i64>>,
}

impl Coalescer<'_, '_> {
    fn add_block(&mut self, aliasing: &mut Aliasing, block: BlockId) {
        let function = self.source.function;
        self.first_open = self.clusters.all.len();
        self.seen.clear();
        self.seen_stores.clear();
        for &value in &function.blocks[block].body {
            if matches!(function.values[value].inst, Inst::Call { .. }) {
                self.first_open = self.clusters.all.len();
            }
            let Some(single) = Cluster::single(self.source, aliasing, block, value) else {
                continue;
            };
            let id = match self.cluster_to_join(aliasing, &single) {
                Some(id) => {
                    self.clusters.all[id].members.extend(single.members);
                    id
                }
                None => self.clusters.all.push(single),
            };
            self.clusters.of.insert(value, id);
            self.extents[id] = self.clusters.all[id].extent();
            self.seen.push(value);
            if self.clusters.all[id].kind == AccessKind::Store {
                self.seen_stores.push(value);
            }
        }
    }

    fn cluster_to_join(&mut self, aliasing: &mut Aliasing, single: &Cluster) -> Option<ClusterId> {
        if single.must_stay_single() {
            return None;
        }
        let value = single.leader().value;
        let most_bytes = self.most_bytes(single);
        let extent = single.extent();
        for id in (self.first_open..self.clusters.all.len()).map(ClusterId::new) {
            let cluster = &self.clusters.all[id];
            let is_alike = cluster.kind == single.kind && cluster.group == single.group;
            if is_alike
                && !cluster.must_stay_single()
                && self.are_near(&self.extents[id], &extent, most_bytes)
                && aliasing.address(cluster.members[0].value).terms == aliasing.address(value).terms
                && self.may_move_together(aliasing, cluster, value)
            {
                return Some(id);
            }
        }
        None
    }

    /// A cluster that grew longer than its step through memory could no longer be a burst.
    fn most_bytes(&mut self, single: &Cluster) -> i64 {
        match self.motions.of(single.leader().value) {
            Some(Motion::Steady { step }) if step >= single.bytes().into() => step.min(MOST_BYTES),
            _ => MOST_BYTES,
        }
    }

    /// A gap of a bus word or more would be moved for nothing.
    fn are_near(&self, a: &Range<i64>, b: &Range<i64>, most_bytes: i64) -> bool {
        let extent = a.end.max(b.end).saturating_sub(a.start.min(b.start));
        let gap = b.start.saturating_sub(a.end).max(a.start.saturating_sub(b.end));
        extent <= most_bytes && gap < self.word_bytes
    }

    fn may_move_together(&self, aliasing: &mut Aliasing, cluster: &Cluster, new: ValueId) -> bool {
        match cluster.kind {
            AccessKind::Load => self.may_move_up(aliasing, cluster, new),
            AccessKind::Store => self.may_move_down(aliasing, cluster, new),
        }
    }

    /// Whether `load` may happen with the first of the cluster.
    fn may_move_up(&self, aliasing: &mut Aliasing, cluster: &Cluster, load: ValueId) -> bool {
        for store in self.after(cluster.members[0].value, &self.seen_stores) {
            let passed = &self.clusters.all[self.clusters.of[store]];
            if passed.leader().value != *store {
                continue;
            }
            // A store that it passes may have brought older ones down with it.
            for store in &passed.members {
                if aliasing.in_one_pass(store.value, load) != Meeting::Never {
                    return false;
                }
            }
        }
        true
    }

    /// Whether all the cluster's stores may wait for `store`.
    fn may_move_down(&self, aliasing: &mut Aliasing, cluster: &Cluster, store: ValueId) -> bool {
        // They have been found free to wait for the last of them.
        let passed = self.after(cluster.leader().value, &self.seen);
        for earlier in &cluster.members {
            for &passed in passed.iter().chain([&store]) {
                if aliasing.in_one_pass(earlier.value, passed) != Meeting::Never {
                    return false;
                }
            }
        }
        true
    }

    /// Those of the block's `accesses` that follow one of its instructions.
    fn after<'c>(&self, access: ValueId, accesses: &'c [ValueId]) -> &'c [ValueId] {
        let place = |value: ValueId| self.source.cfg.place_in_block[value];
        &accesses[accesses.partition_point(|&other| place(other) <= place(access))..]
    }
}
