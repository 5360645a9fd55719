//! The reservation table: which node has which port or unit in which cycle.
//!
//! It has a column for each *instance* of a resource, such as port 1 of a RAM, and a row for each
//! cycle. In a pipeline it is a *modulo* reservation table (Rau, "Iterative Modulo Scheduling",
//! 1994): it has only II rows, and stage `s` is booked in row `s % II`.
//!
//! A cell has one owner, with one exception. Nodes on opposite arms of a branch are *partners*:
//! at most one of them happens in an iteration, so they may share a cell. They must then stand in
//! the very same stage, since at `s` and `s + II` they would be working for different iterations.
//!
//! ```text
//! II = 2      port 0        port 1
//! row 0       load a[i]     load a[i + 8]
//! row 1       load a[j], or else load a[k]
//! ```

use rustc_hash::FxHashMap;

use super::plan::Resource;
use super::problem::{Demand, NodeId, Problem};
use crate::device::Unit;

pub type UnitCounts = FxHashMap<Unit, u32>;

/// When a node goes out of its way to share a cell with its partners.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pairing {
    WhenFull,
    Eagerly,
}

#[derive(Clone, Copy)]
pub struct Booking {
    pub stage: u32,
    pub instance: u32,
}

pub enum Conflict {
    /// These nodes must start no sooner than `stage`, so that another can share their cell.
    PartnersTooEarly {
        partners: Vec<NodeId>,
        stage: u32,
    },
    NoFreeSlot,
}

pub struct ReservationTable<'a> {
    problem: &'a Problem<'a>,
    ii: Option<u32>,
    units: &'a UnitCounts,
    pairing: Pairing,
    cells: FxHashMap<Cell, Owners>,
    /// For a resource and a row: all instances below this one have owners.
    first_free: FxHashMap<(Resource, u32), u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cell {
    resource: Resource,
    instance: u32,
    row: u32,
}

struct Owners {
    stage: u32,
    nodes: Vec<NodeId>,
}

/// A node that is looking for a place.
struct Search<'a> {
    node: NodeId,
    resource: Resource,
    /// Those that will do, the best first.
    instances: &'a [u32],
    ready_stage: u32,
}

impl<'a> ReservationTable<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        ii: Option<u32>,
        units: &'a UnitCounts,
        pairing: Pairing,
    ) -> Self {
        Self {
            problem,
            ii,
            units,
            pairing,
            cells: FxHashMap::default(),
            first_free: FxHashMap::default(),
        }
    }

    pub fn book(
        &mut self,
        node: NodeId,
        demand: &Demand,
        ready_stage: u32,
    ) -> Result<Booking, Conflict> {
        let resource = demand.resource;
        let instances = match resource {
            Resource::Units(unit) => &(0..self.units[&unit]).collect(),
            _ => &demand.instances,
        };
        let booking = self.find(&Search { node, resource, instances, ready_stage })?;
        for stage in self.busy_stages(node, booking.stage) {
            let cell = self.cell(resource, booking.instance, stage);
            let nobody = Owners { stage: booking.stage, nodes: Vec::new() };
            self.cells.entry(cell).or_insert(nobody).nodes.push(node);
            let first_free = self.first_free.entry((resource, cell.row)).or_default();
            while self.cells.contains_key(&Cell { instance: *first_free, ..cell }) {
                *first_free += 1;
            }
        }
        Ok(booking)
    }

    fn find(&self, search: &Search) -> Result<Booking, Conflict> {
        if self.pairing == Pairing::Eagerly
            && let Some(result) = self.beside_partners(search)
        {
            return result;
        }
        if let Some(booking) = self.soonest(search) {
            return Ok(booking);
        }
        self.beside_partners(search).unwrap_or(Err(Conflict::NoFreeSlot))
    }

    /// In each stage, a cell of partners is better than an empty one, which another node may need.
    fn soonest(&self, search: &Search) -> Option<Booking> {
        // After II stages the rows repeat, so there is no use in looking further.
        let end = self.ii.map_or(u32::MAX, |ii| search.ready_stage + ii);
        let may_have_partners = self.problem.nodes[search.node].op.guard.is_some();
        let last_instance = search.instances.iter().copied().max()?;
        for stage in search.ready_stage..end {
            let instances = || search.instances.iter().copied();
            if may_have_partners
                && let Some(instance) = instances().find(|&it| self.can_share(search, it, stage))
            {
                return Some(Booking { stage, instance });
            }
            let row = self.cell(search.resource, 0, stage).row;
            let first_free = self.first_free.get(&(search.resource, row)).copied().unwrap_or(0);
            let is_free = |&it: &u32| it >= first_free && self.is_free(search, it, stage);
            if first_free <= last_instance
                && let Some(instance) = instances().find(is_free)
            {
                return Some(Booking { stage, instance });
            }
        }
        None
    }

    fn can_share(&self, search: &Search, instance: u32, stage: u32) -> bool {
        self.cells.get(&self.cell(search.resource, instance, stage)).is_some_and(|owners| {
            owners.stage == stage && self.problem.excludes_all(search.node, &owners.nodes)
        })
    }

    fn is_free(&self, search: &Search, instance: u32, stage: u32) -> bool {
        self.busy_stages(search.node, stage)
            .all(|stage| !self.cells.contains_key(&self.cell(search.resource, instance, stage)))
    }

    /// The place of the nearest partners in a pipeline, if the node has any.
    fn beside_partners(&self, search: &Search) -> Option<Result<Booking, Conflict>> {
        let mut candidates = Vec::new();
        for &instance in search.instances {
            for row in 0..self.ii? {
                if let Some(owners) = self.cells.get(&self.cell(search.resource, instance, row))
                    && self.problem.excludes_all(search.node, &owners.nodes)
                {
                    candidates.push((owners, instance));
                }
            }
        }
        let (partners, instance) = candidates
            .into_iter()
            .min_by_key(|(owners, _)| owners.stage.abs_diff(search.ready_stage))?;
        Some(if partners.stage >= search.ready_stage {
            Ok(Booking { stage: partners.stage, instance })
        } else {
            Err(Conflict::PartnersTooEarly {
                partners: partners.nodes.clone(),
                stage: search.ready_stage,
            })
        })
    }

    fn busy_stages(&self, node: NodeId, stage: u32) -> std::ops::Range<u32> {
        stage..stage + self.problem.nodes[node].busy_cycles()
    }

    fn cell(&self, resource: Resource, instance: u32, stage: u32) -> Cell {
        Cell { resource, instance, row: self.ii.map_or(stage, |ii| stage % ii) }
    }
}
