//! One bit for each stage, set while it has work to do. A state machine has one bit set at a time,
//! which is *one-hot* encoding; a pipeline has one for each iteration in flight.

use cranelift_entity::PrimaryMap;

use super::builder::Builder;
use super::scope::Scope;
use super::{ending, faults};
use crate::datapath::graph::{OpId, OpKind, RegionId};
use crate::frontend::loops::LoopKind;
use crate::rtl::netlist::{Expr, Item, Net};
use crate::transform::ir::channels::Calling;

pub struct Stages<'a> {
    scope: Scope<'a>,
    regions: PrimaryMap<RegionId, Vec<Stage>>,
}

pub struct Stage {
    /// A register: the stage has something to do.
    pub pending: Expr,
    /// It has its turn on the ports and units that it shares. That differs only for the first stage
    /// of a pipeline that drains, which after a wait must fall in step with the iterations ahead.
    pub valid: Expr,
    /// The wire that says that such a stage waits for a channel.
    pub waits: Option<Net>,
    /// It does its work in this cycle.
    pub goes: Expr,
}

impl Stage {
    /// Whether it goes, as soon as the module does not stall.
    pub fn passes(&self) -> Expr {
        self.valid.clone().and(self.waits.as_ref().map_or(Expr::HIGH, |waits| waits.whole().not()))
    }
}

impl<'a> Stages<'a> {
    pub fn declare(scope: Scope<'a>, builder: &mut Builder) -> Self {
        let link = scope.own_link();
        builder.declarations.heading("One bit for each stage, set while it has work to do.", None);
        if scope.is_top() {
            builder.declarations.register(Net::new("ap_running", 1), link);
            builder.declarations.register(Net::new("ap_finished", 1), link);
            if ending::may_be_held(scope) {
                builder.declarations.register(Net::new(ending::HELD, 1), link);
            }
            faults::declare(scope, builder);
        }
        if scope.is_top() && scope.calling() == Calling::Overlapped {
            builder.declarations.register(Net::new("ap_asked", 1), link);
        }
        if scope.is_task() {
            builder.declarations.register(Net::new("ap_running", 1), link);
        }
        if scope.can_stall {
            builder.declarations.wire(Net::new("stall", 1), link);
        }
        let regions = scope.datapath.regions.keys();
        Self { scope, regions: regions.map(|id| declare_region(scope, id, builder)).collect() }
    }

    pub fn of_region(&self, region: RegionId) -> &[Stage] {
        &self.regions[region]
    }

    pub fn of(&self, op: OpId) -> &Stage {
        &self.regions[self.scope.op(op).region][self.scope.slot(op).stage as usize]
    }
}

fn declare_region(scope: Scope, region: RegionId, builder: &mut Builder) -> Vec<Stage> {
    let timing = &scope.schedule.regions[region];
    let depth = timing.depth;
    let mut endings: Vec<_> = (0..depth)
        .flat_map(|stage| [format!("_stage{stage}"), format!("_stage{stage}_go")])
        .collect();
    endings.extend(["_waits", "_in_step"].map(String::from).into_iter().filter(|_| timing.drains));
    let stem = builder.names.family(&region_name(scope, region), &endings);
    let bit = |stage: u32| Net::new(format!("{stem}_stage{stage}"), 1);

    let mut stages = Vec::new();
    for number in 0..depth {
        let link = scope.stage_link(region, number);
        let pending = bit(number).whole();
        builder.declarations.register(bit(number), link);
        let mut stage =
            Stage { valid: pending.clone(), goes: pending.clone(), waits: None, pending };
        if number == 0 && timing.drains {
            let waits = Net::new(format!("{stem}_waits"), 1);
            builder.declarations.wire(waits.clone(), link);
            stage.waits = Some(waits);
            if timing.ii() > Some(1) {
                let in_step = Net::new(format!("{stem}_in_step"), 1);
                builder.declarations.wire(in_step.clone(), link);
                stage.valid = in_step.whole();
            }
        }
        if scope.can_stall {
            let net = Net::new(format!("{stem}_stage{number}_go"), 1);
            stage.goes = net.whole();
            builder.declarations.push(Item::Wire(
                net,
                Some(stage.passes().and(scope.runs())),
                link,
            ));
        }
        stages.push(stage);
    }
    if let Some(ii) = timing.ii().filter(|&ii| ii > 1 && timing.drains) {
        let between = (1..depth).filter(|stage| stage % ii != 0).map(|stage| bit(stage).whole());
        let in_step = bit(0).whole().and(Expr::any(between).not());
        builder.declarations.assign(
            format!("{stem}_in_step"),
            in_step,
            scope.stage_link(region, 0),
        );
    }
    stages
}

/// After its loop's label or line, or its place in the function.
fn region_name(scope: Scope, id: RegionId) -> String {
    if let Some(name) = loop_name(scope, id) {
        return name;
    }
    if scope.datapath.regions.keys().next() == Some(id) {
        return "start".into();
    }
    let region = &scope.datapath.regions[id];
    for &op in &region.ops {
        match scope.op(op).kind {
            OpKind::Return => return "finish".into(),
            OpKind::Exit { to, .. } if to > id => {
                if let Some(name) = loop_name(scope, to) {
                    return format!("before_{name}");
                }
            }
            _ => {}
        }
    }
    region.origin.location.map_or("step".into(), |at| format!("line{}", at.line))
}

/// That of the loop which starts with this region.
fn loop_name(scope: Scope, head: RegionId) -> Option<String> {
    let found = scope.datapath.loops.iter().find(|found| found.head == head)?;
    let source = &scope.hardware.program.loops[found.source];
    Some(match (&source.label, source.location) {
        _ if source.kind == LoopKind::Calls => "calls".into(),
        (Some(label), _) => label.clone(),
        (None, Some(at)) => format!("loop_line{}", at.line),
        (None, None) => "loop".into(),
    })
}
