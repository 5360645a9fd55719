//! The wire of each result, and the registers that keep it for later stages. `holding` says how
//! many of those its live range needs.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::holding::Holding;
use super::scope::Scope;
use super::wire_names::name_for;
use crate::datapath::graph::{OpId, OpKind};
use crate::datapath::operand::{Operand, Source};
use crate::rtl::library::Block;
use crate::rtl::netlist::{Expr, Item, Net, Statement};
use crate::rtl::shared::{Line, Thing};
use crate::rtl::verilog::{Link, Subject};
use crate::transform::ir::operator::Operator;

/// This many stages in which nothing reads a value are written as one delay line.
const SHORTEST_DELAY_LINE: u32 = 3;

pub struct Values<'a> {
    scope: Scope<'a>,
    holding: Holding<'a>,
    nets: FxHashMap<Held, Net>,
}

/// A result at its source, as copy 0, or in one of the registers that it then passes through.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Held {
    op: OpId,
    copy: u32,
}

impl<'a> Values<'a> {
    pub fn declare(scope: Scope<'a>, builder: &mut Builder) -> Self {
        let holding = Holding::new(&scope.hardware.modules[scope.id]);
        let mut values = Self { scope, holding, nets: FxHashMap::default() };
        let start = builder.declarations.mark();
        for op in scope.all_ops().filter(|&op| scope.op(op).width > 0) {
            values.declare_source(op, builder);
            values.declare_copies(op, builder);
        }
        let heading = "Variables, and results that later cycles read.";
        builder.declarations.heading_since(start, heading, None);
        values
    }

    /// A wire is only named here, and declared where its stage defines it.
    fn declare_source(&mut self, id: OpId, builder: &mut Builder) {
        let op = self.scope.op(id);
        // These make their low bits out of the high ones, so they cannot be cut short.
        let is_whole = matches!(
            op.kind,
            OpKind::Divide { .. }
                | OpKind::Pure(Operator::LShr | Operator::AShr | Operator::Float(_))
        );
        let name = builder.names.unique(&name_for(self.scope, op));
        let net = Net::new(name, if is_whole { op.width } else { op.kept });
        if matches!(op.kind, OpKind::Phi | OpKind::Param(_)) {
            builder.declarations.register(net.clone(), self.scope.op_link(id));
        }
        self.nets.insert(Held { op: id, copy: 0 }, net);
    }

    /// A *tap* is a copy that something reads.
    fn declare_copies(&mut self, op: OpId, builder: &mut Builder) {
        let link = self.register_link(op);
        let taps = &self.holding.taps[op];
        let mut previous_tap = 0;
        for &tap in taps.keys() {
            // A copy needs only the bits that it or a later one is read for.
            let bits = taps.range(tap..).map(|(_, &bits)| bits).max().unwrap_or(1);
            let untapped = tap - previous_tap - 1;
            let has_delay_line = self.ii_of(op) == Some(1) && untapped >= SHORTEST_DELAY_LINE;

            // Of the copies in a delay line, only the last has a name.
            let first_named = if has_delay_line { tap - 1 } else { previous_tap + 1 };
            for copy in first_named..=tap {
                let net = Net::new(builder.names.unique(&self.copy_name(op, copy)), bits);
                if has_delay_line && copy < tap {
                    builder.declarations.wire(net.clone(), link);
                } else {
                    builder.declarations.register(net.clone(), link);
                }
                self.nets.insert(Held { op, copy }, net);
            }

            if has_delay_line {
                builder.count(link.origin, self.scope.hardware.device.registers(bits, untapped));
            }
            previous_tap = tap;
        }
    }

    /// In a pipeline, after the first stage that can read it.
    fn copy_name(&self, op: OpId, copy: u32) -> String {
        let source = &self.net(op).name;
        match self.ii_of(op) {
            Some(_) => format!("{source}_stage{}", self.stage_that_fills(Held { op, copy }) + 1),
            None => format!("{source}_kept"),
        }
    }

    fn ii_of(&self, op: OpId) -> Option<u32> {
        self.scope.schedule.regions[self.scope.op(op).region].ii()
    }

    fn register_link(&self, op: OpId) -> Link {
        Link { origin: self.scope.op(op).origin, subject: Subject::Register(op) }
    }

    /// The named registers of a result.
    pub fn copies_of(&self, op: OpId) -> impl Iterator<Item = Held> {
        let last = self.holding.taps[op].keys().last().copied().unwrap_or(0);
        let all = (1..=last).map(move |copy| Held { op, copy });
        all.filter(|held| self.nets.contains_key(held))
    }

    /// A result moves on by one copy each time that another iteration needs the one before.
    pub fn stage_that_fills(&self, held: Held) -> u32 {
        let made_in = self.holding.made_in[held.op].unwrap_or(0);
        made_in + (held.copy - 1) * self.ii_of(held.op).unwrap_or(0)
    }

    /// Fills each copy from the one before it, in the cycles in which `goes` holds.
    pub fn fill(&self, copies: &[Held], goes: Expr, builder: &mut Builder) {
        let mut statements = Vec::new();
        for &held in copies {
            let net = &self.nets[&held];
            let link = self.register_link(held.op);
            let mut earlier = (0..held.copy).rev().map(|copy| Held { copy, ..held });
            let before = earlier.find(|before| self.nets.contains_key(before));
            let before = before.expect("a result's source has a name");
            let from = self.nets[&before].slice(0, net.bits);
            match held.copy - before.copy {
                1 => statements.push(Statement::Set(net.whole(), from, link)),
                steps => self.add_delay_line(from, net, steps, link, builder),
            }
        }
        if !statements.is_empty() {
            builder.body.push(Item::Clocked(vec![Statement::when(goes, statements)]));
        }
    }

    fn add_delay_line(&self, from: Expr, to: &Net, steps: u32, link: Link, builder: &mut Builder) {
        let block = Block::new("gatelens_delay").with("WIDTH", to.bits).with("STEPS", steps);
        let name = builder.names.unique(&format!("{}_delay", to.name));
        let connections = [
            ("clk", Expr::name("ap_clk")),
            ("ce", self.scope.runs()),
            ("d", from),
            ("q", to.whole()),
        ];
        builder.body.push(Item::block(block, name, connections, link));
    }

    /// A result at its source.
    pub fn net(&self, op: OpId) -> &Net {
        &self.nets[&Held { op, copy: 0 }]
    }

    /// None for a register that only the simulator needs.
    pub fn net_if_any(&self, op: OpId) -> Option<&Net> {
        self.nets.get(&Held { op, copy: 0 })
    }

    pub fn define(&self, op: OpId, value: Expr, builder: &mut Builder) {
        builder.body.push(Item::Wire(self.net(op).clone(), Some(value), self.scope.op_link(op)));
    }

    /// An operand, as the stage of `user` sees it.
    pub fn read(&self, operand: Operand, user: OpId) -> Expr {
        let scope = self.scope;
        match operand.source {
            Source::Constant(value) => Expr::number(value, operand.width),
            Source::WideConstant(value) => {
                Expr::Number { value: value.clone(), bits: operand.width }
            }
            Source::Input(input) => scope.net(Thing::Input(input), Line::Value(0)).wired(operand),
            Source::Op(op) => {
                let copy = self.holding.copy(op, scope.op(user).region, scope.slot(user).stage);
                self.nets[&Held { op, copy }].wired(operand)
            }
        }
    }

    pub fn guard(&self, op: OpId) -> Expr {
        self.scope.op(op).guard.map_or(Expr::HIGH, |guard| self.read(guard, op))
    }

    pub fn signals(&self) -> SecondaryMap<OpId, String> {
        let mut signals = SecondaryMap::new();
        for (held, net) in self.nets.iter().filter(|(held, _)| held.copy == 0) {
            signals[held.op] = net.name.clone();
        }
        signals
    }
}
