//! The datapath, stage by stage: the words that arrive from RAMs, then each operation's logic or
//! its command, then the registers that keep results for later.

use super::Wires;
use super::builder::Builder;
use super::commands::{Commands, Driver};
use super::holding::inputs_of;
use super::scope::Scope;
use super::units::Units;
use super::values::Held;
use crate::bits::Bits;
use crate::datapath::graph::{Op, OpId, OpKind, RegionId};
use crate::datapath::hardware::unit_of;
use crate::device::Unit;
use crate::rtl::netlist::{Expr, Item};
use crate::rtl::print::place;
use crate::rtl::shared::{Key, Line, Thing, lines_of};
use crate::transform::ir::channels::Action;
use crate::transform::ir::operator::Operator;

pub struct Logic<'a, 'b> {
    pub scope: Scope<'a>,
    pub wires: &'a Wires<'a>,
    pub units: &'a Units<'a>,
    pub builder: &'a mut Builder<'b>,
    pub commands: &'a mut Commands,
}

#[derive(Clone, Default)]
struct StageContents {
    /// The loads of the stage before, whose words are there now.
    arriving: Vec<OpId>,
    starting: Vec<OpId>,
    kept: Vec<Held>,
}

impl Logic<'_, '_> {
    pub fn write_regions(&mut self) {
        for region in self.scope.datapath.regions.keys() {
            let description = self.describe(region);
            for (stage, contents) in (0..).zip(self.contents(region)) {
                self.write_stage(region, stage, &contents, &description);
            }
        }
    }

    fn describe(&self, region: RegionId) -> String {
        let what = match self.scope.schedule.regions[region].ii() {
            Some(ii) => format!("a pipeline with II {ii}, the loop"),
            None => "the code".into(),
        };
        match self.scope.datapath.regions[region].origin.location {
            Some(at) => format!("{what} at {}", place(self.scope.hardware.sources, at)),
            None => what,
        }
    }

    fn contents(&self, region: RegionId) -> Vec<StageContents> {
        let depth = self.scope.schedule.regions[region].depth;
        let mut stages = vec![StageContents::default(); depth as usize];
        for op in self.scope.ops_of(region) {
            let slot = self.scope.slot(op);
            stages[slot.stage as usize].starting.push(op);
            if matches!(self.scope.op(op).kind, OpKind::Load(_)) && slot.cost.latency > 0 {
                stages[slot.result_stage() as usize].arriving.push(op);
            }
            for held in self.wires.values.copies_of(op) {
                stages[self.wires.values.stage_that_fills(held) as usize].kept.push(held);
            }
        }
        stages
    }

    fn write_stage(&mut self, region: RegionId, stage: u32, contents: &StageContents, what: &str) {
        let bits = &self.wires.stages.of_region(region)[stage as usize];
        let start = self.builder.body.mark();
        for &load in &contents.arriving {
            self.take_answer(load);
        }
        for &op in &contents.starting {
            self.write_op(op);
        }
        self.wires.values.fill(&contents.kept, bits.goes.clone(), self.builder);
        let link = self.scope.stage_link(region, stage);
        self.builder.body.heading_since(
            start,
            format!("Stage {}: {what}.", bits.valid),
            Some(link),
        );
    }

    fn write_op(&mut self, id: OpId) {
        let op = self.scope.op(id);
        let values = &self.wires.values;
        match op.kind {
            OpKind::Pure(Operator::Mul | Operator::Float(_)) | OpKind::Divide { .. } => {
                self.units.connect(id, self.wires, self.builder);
            }
            OpKind::Pure(operator) => {
                values.define(id, expression(op, operator, self.operands(id)), self.builder);
            }
            OpKind::Join => values.define(id, Expr::join(self.operands(id)), self.builder),
            OpKind::Channel(_, Action::IsEmpty | Action::IsFull) => {
                let (thing, flag) = self.lines(id)[0];
                values.define(id, self.scope.net(thing, flag).whole().not(), self.builder);
            }
            _ => self.use_lines(id),
        }
    }

    /// Without those of which the hardware needs no bit.
    fn operands(&self, op: OpId) -> Vec<Expr> {
        let mut operands = inputs_of(self.scope.datapath, op);
        operands.truncate(self.scope.op(op).operands.len());
        operands.retain(|operand| operand.width > 0);
        operands.into_iter().map(|operand| self.wires.values.read(operand, op)).collect()
    }

    fn lines(&self, op: OpId) -> Vec<Key> {
        lines_of(self.scope.hardware, self.scope.id, op)
    }

    /// For an operation on a RAM, a register, an adapter, a channel or a callee.
    fn use_lines(&mut self, op: OpId) {
        for (thing, line) in self.lines(op) {
            match line {
                Line::Value(_) if self.scope.slot(op).cost.latency == 0 => self.take_answer(op),
                Line::Ready | Line::Valid | Line::Draining => self.wait_for(op, thing, line),
                _ if line.is_command() => self.command(op, thing, line),
                _ => {}
            }
        }
        if let Some(key) = self.scope.outside.shared.guarded_line(self.scope.id, op) {
            self.drive(op, key, Vec::new());
        }
    }

    fn take_answer(&mut self, op: OpId) {
        let answer = self.lines(op).into_iter().find(|(_, line)| matches!(line, Line::Value(_)));
        let (thing, line) = answer.expect("the operation reads a value");
        let value = self.scope.net(thing, line).slice(0, self.scope.op(op).kept);
        self.wires.values.define(op, value, self.builder);
    }

    fn wait_for(&mut self, op: OpId, thing: Thing, line: Line) {
        let signal = self.scope.net(thing, line).whole();
        let stalls = match (thing, line) {
            (Thing::Channel(_), Line::Draining) => self.wires.is_due(op).and(signal),
            (Thing::Channel(_), _) | (_, Line::Valid) => self.wires.is_due(op).and(signal.not()),
            // A command waits for room whatever its guard says, which keeps that out of `stall`.
            (_, Line::Ready) => self.wires.stages.of(op).valid.clone().and(signal.not()),
            // Another process may be the one that flushes; `control` keeps track.
            _ if self.scope.hardware.program.has_processes() => return,
            _ => return self.commands.stall_while(signal, self.scope.op_link(op)),
        };
        let region = self.scope.op(op).region;
        if self.scope.schedule.regions[region].drains && self.scope.slot(op).stage == 0 {
            self.commands.wait_while(region, stalls, self.scope.op_link(op));
        } else {
            self.commands.stall_while(stalls, self.scope.op_link(op));
        }
    }

    fn command(&mut self, op: OpId, thing: Thing, line: Line) {
        let mut values = self.operands(op);
        // A store's operands are its data, its row and its byte enables. The row has its own line.
        let is_store = matches!(self.scope.op(op).kind, OpKind::Store(_));
        let is_row_of_store = is_store && matches!(line, Line::Address(_));
        if is_row_of_store {
            values = vec![values.remove(1)];
        } else if is_store && values.len() > 1 {
            values.remove(1);
        }
        if matches!(self.scope.op(op).kind, OpKind::Put(_)) && !self.scope.op(op).spills() {
            values.push(Expr::number(0, self.scope.op(op).operands[2].width));
        }
        if !is_row_of_store && line != Line::Take {
            let remark = format!("This stage raises {}.", self.scope.net(thing, line).name);
            self.builder.body.push(Item::Remark(remark, self.scope.op_link(op)));
        }
        self.drive(op, (thing, line), values);
    }

    fn drive(&mut self, op: OpId, key: Key, values: Vec<Expr>) {
        let driver = Driver { when: self.wires.fires(op), values, link: self.scope.op_link(op) };
        self.commands.add(key, driver);
    }
}

/// For the operators that Verilog has itself.
fn expression(op: &Op, operator: Operator, mut values: Vec<Expr>) -> Expr {
    use Operator::{
        AShr, Add, And, Eq, LShr, Ne, Offset, Or, SLe, SLt, Select, Shl, Sub, ULe, ULt, Xor,
    };
    let symbol = match operator {
        Add | Offset | Sub if unit_of(op, false) == Some(Unit::Wiring) => return values.remove(0),
        Xor if values[1] == (Expr::Number { value: Bits::ones(op.kept), bits: op.kept }) => {
            return Expr::Unary("~", values.remove(0).into());
        }
        Select => return Expr::Choice(values.try_into().expect("a select has three operands")),
        AShr => {
            let shifted = values.remove(0).signed_if(true);
            return Expr::Chain(">>>", vec![shifted, values.remove(0)]);
        }
        Add | Offset => "+",
        Sub => "-",
        And => "&",
        Or => "|",
        Xor => "^",
        Shl => "<<",
        LShr => ">>",
        Eq => "==",
        Ne => "!=",
        ULt | SLt => "<",
        ULe | SLe => "<=",
        _ => unreachable!("{operator:?} is wiring or has a unit"),
    };
    let is_signed = matches!(operator, SLt | SLe);
    Expr::Chain(symbol, values.into_iter().map(|value| value.signed_if(is_signed)).collect())
}
