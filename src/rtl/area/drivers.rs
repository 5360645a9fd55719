//! What drives each net of the design, with the modules flattened into one.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bits::Bits;
use crate::rtl::netlist::{Arm, Direction, Expr, Item, Module, Net, Statement};
use crate::rtl::verilog::Link;
use crate::transform::ir::FunctionId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct NetId(u32);
entity_impl!(NetId);

#[derive(Default)]
pub struct FlatDesign<'a> {
    pub nets: PrimaryMap<NetId, FlatNet<'a>>,
    /// What RAMs and library blocks are connected to, whichever way it goes.
    pub block_pins: Vec<(FunctionId, &'a Expr)>,
    pub outputs: Vec<NetId>,
    by_name: FxHashMap<(FunctionId, &'a str), NetId>,
}

pub struct FlatNet<'a> {
    /// The module whose names its driver uses.
    pub function: FunctionId,
    pub bits: usize,
    pub link: Link,
    pub driver: Driver<'a>,
}

pub enum Driver<'a> {
    /// A port of the top module, a RAM or a library block.
    Outside,
    /// The port of a callee.
    Net(NetId),
    Value(&'a Expr),
    Mux {
        arms: &'a [Arm],
        may_overlap: bool,
    },
    Any(&'a [(Expr, Link)]),
    Register {
        start: &'a Bits,
        writes: Vec<Write<'a>>,
    },
}

/// An assignment to a register.
pub struct Write<'a> {
    /// From the `if`s around it.
    pub tests: Vec<Test<'a>>,
    pub value: &'a Expr,
}

#[derive(Clone, Copy)]
pub enum Test<'a> {
    Holds(&'a Expr),
    Fails(&'a Expr),
}

pub type Modules = PrimaryMap<FunctionId, Module>;

impl<'a> FlatDesign<'a> {
    /// Each function's module has one instance, so a function and a name tell a net.
    pub fn new(modules: &'a Modules, top: FunctionId) -> Self {
        let mut design = Self::default();
        for (function, module) in modules {
            design.declare_nets(function, module);
        }
        let callees: FxHashMap<&str, _> =
            modules.iter().map(|(id, module)| (module.name.as_str(), (id, module))).collect();
        for (function, module) in modules {
            for item in &module.items {
                let Item::Instance { module, connections, .. } = item else {
                    design.add_driver(function, item);
                    continue;
                };
                match callees.get(module.as_str()) {
                    Some(&(callee, own)) => design.connect(function, callee, own, connections),
                    None => {
                        design.block_pins.extend(connections.iter().map(|it| (function, &it.1)))
                    }
                }
            }
        }
        for (direction, port, _) in &modules[top].ports {
            if *direction != Direction::Input {
                design.outputs.extend(design.find(top, &port.name));
            }
        }
        design
    }

    /// Takes these nets off the blocks' pins, since what needs them is found in another way.
    pub fn release_pins(&mut self, nets: &FxHashSet<(FunctionId, &str)>) {
        self.block_pins.retain(|&(function, pin)| match pin {
            Expr::Name(name) => !nets.contains(&(function, name.as_str())),
            _ => true,
        });
    }

    /// None for what only joins two blocks, such as several wires side by side.
    pub fn find(&self, function: FunctionId, name: &str) -> Option<NetId> {
        self.by_name.get(&(function, name)).copied()
    }

    fn declare_nets(&mut self, function: FunctionId, module: &'a Module) {
        let mut declare = |net: &'a Net, link: Link, driver| {
            let id = self.nets.push(FlatNet { function, bits: net.bits as usize, link, driver });
            self.by_name.insert((function, &net.name), id);
        };
        for (_, net, link) in &module.ports {
            declare(net, *link, Driver::Outside);
        }
        for item in &module.items {
            match item {
                Item::Wire(net, None, link) => declare(net, *link, Driver::Outside),
                Item::Wire(net, Some(value), link) => declare(net, *link, Driver::Value(value)),
                Item::Register(net, start, link) => {
                    declare(net, *link, Driver::Register { start, writes: Vec::new() });
                }
                _ => {}
            }
        }
    }

    fn add_driver(&mut self, function: FunctionId, item: &'a Item) {
        let (name, driver, link) = match item {
            Item::Assign(name, value, link) => (name, Driver::Value(value), Some(*link)),
            Item::Any(name, terms) => (name, Driver::Any(terms), terms.first().map(|it| it.1)),
            Item::Mux { net, arms, may_overlap } => {
                let driver = Driver::Mux { arms, may_overlap: *may_overlap };
                (&net.name, driver, arms.last().map(|arm| arm.link))
            }
            Item::Clocked(body) => return self.add_writes(function, body, &mut Vec::new()),
            _ => return,
        };
        if let Some(id) = self.find(function, name) {
            let net = &mut self.nets[id];
            net.driver = driver;
            net.link = link.unwrap_or(net.link);
        }
    }

    fn add_writes(
        &mut self,
        function: FunctionId,
        body: &'a [Statement],
        tests: &mut Vec<Test<'a>>,
    ) {
        for statement in body {
            match statement {
                Statement::Set(target, value, _) => {
                    if let Expr::Name(name) = target
                        && let Some(id) = self.find(function, name)
                        && let Driver::Register { writes, .. } = &mut self.nets[id].driver
                    {
                        writes.push(Write { tests: tests.clone(), value });
                    }
                }
                Statement::When(branches) => {
                    let outer = tests.len();
                    for (condition, inner) in branches {
                        tests.push(Test::Holds(condition));
                        self.add_writes(function, inner, tests);
                        tests.pop();
                        tests.push(Test::Fails(condition));
                    }
                    tests.truncate(outer);
                }
            }
        }
    }

    fn connect(
        &mut self,
        caller: FunctionId,
        callee: FunctionId,
        module: &Module,
        connections: &'a [(String, Expr)],
    ) {
        let connected: FxHashMap<&str, &Expr> =
            connections.iter().map(|(port, to)| (port.as_str(), to)).collect();
        for (direction, port, _) in &module.ports {
            let Some(Expr::Name(name)) = connected.get(port.name.as_str()) else { continue };
            let Some(outer) = self.find(caller, name) else { continue };
            let Some(inner) = self.find(callee, &port.name) else { continue };
            match direction {
                Direction::Input => self.nets[inner].driver = Driver::Net(outer),
                _ => self.nets[outer].driver = Driver::Net(inner),
            }
        }
    }
}
