//! Which arrays each pointer of the unoptimised IR may lead into, by *unification* (Steensgaard,
//! "Points-to Analysis in Almost Linear Time", 1996).
//!
//! Two names are put in one class whenever an address passes from one to the other. After
//! `p = a; f(p); f(b);` the arrays `a` and `b`, the variable `p` and the parameter of `f` are one
//! class. It only guides a choice, so a class that is hard to follow is just marked as such.

use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::frontend::globals::HostGlobals;
use crate::frontend::outline::Outline;
use crate::llvm::{Call, Cast, Instruction, Name, Operand, Operation, Type, Value};

pub type ClassId = usize;

/// What the pointers of one class may lead into.
#[derive(Clone, Copy, Default)]
pub struct Class {
    /// The scalars in all its arrays, and in the largest.
    pub words: u64,
    pub most_words: u64,
    /// One of them is not declared constant.
    pub is_writable: bool,
    /// An address comes from the host or from memory, or goes there.
    pub is_open: bool,
    /// One is a global, or is passed to a function.
    pub is_shared: bool,
    /// By `memcpy`, `memmove` or `memset`.
    pub is_copied_whole: bool,
}

/// A name, with the routine that it is local to.
type Key<'a> = (Option<usize>, &'a Name);

pub struct Aliases<'a> {
    outline: &'a Outline<'a>,
    routines: FxHashMap<&'a Name, usize>,
    ids: FxHashMap<Key<'a>, ClassId>,
    sets: UnionFind<ClassId>,
    /// Only that of a set's representative is kept up to date.
    classes: Vec<Class>,
    /// Those that hold one scalar. A pointer variable is in the class of what it holds.
    variables: FxHashSet<Key<'a>>,
}

impl<'a> Aliases<'a> {
    pub fn new(outline: &'a Outline<'a>, host_globals: &HostGlobals) -> Self {
        let names = outline.routines.iter().map(|routine| &routine.function.name);
        let mut aliases = Self {
            outline,
            routines: names.zip(0..).collect(),
            ids: FxHashMap::default(),
            sets: UnionFind::new(0),
            classes: Vec::new(),
            variables: FxHashSet::default(),
        };
        for global in &outline.module.globals {
            let class = aliases.declare((None, &global.name), &global.ty);
            class.is_writable = !global.is_constant;
            class.is_shared = true;
            class.is_open = global.initializer.is_none()
                || host_globals.contains_key(&global.name)
                || matches!(global.ty, Type::Pointer(_));
        }
        for param in &outline.routines[0].function.params {
            let id = aliases.id((Some(0), &param.name));
            aliases.class_mut(id).is_open = true;
        }
        for routine in 0..outline.routines.len() {
            for instruction in outline.routine_body(routine) {
                aliases.follow(routine, instruction);
            }
        }
        aliases
    }

    /// None for null, and for what is no address.
    pub fn class_of(&self, routine: usize, pointer: &'a Operand) -> Option<ClassId> {
        Some(self.sets.find(*self.ids.get(&key(routine, pointer)?)?))
    }

    pub fn class(&self, id: ClassId) -> Class {
        self.classes[id]
    }

    pub fn count(&self) -> usize {
        self.classes.len()
    }

    pub fn is_variable(&self, routine: usize, address: &'a Operand) -> bool {
        key(routine, address).is_some_and(|key| self.variables.contains(&key))
    }

    fn follow(&mut self, routine: usize, instruction: &'a Instruction) {
        let result = instruction.result.as_ref().map(|name| (Some(routine), name));
        let key = |operand| key(routine, operand);
        match &instruction.operation {
            Operation::Alloca { ty, count, .. } => {
                let Some(result) = result else { return };
                let class = self.declare(result, ty);
                class.is_writable = !matches!(ty, Type::Pointer(_));
                class.is_open = count.is_some();
            }
            Operation::Load { ty: Type::Pointer(_), address, .. } => {
                self.keep_in(routine, address, result);
            }
            Operation::Store { value, address, .. } if is_pointer(value) => {
                self.keep_in(routine, address, key(value));
            }
            Operation::Load { address, volatile, .. }
            | Operation::Store { address, volatile, .. } => {
                if *volatile {
                    self.open(key(address));
                }
            }
            Operation::ElementPointer { base, .. }
            | Operation::Cast(Cast::Bits, _, base, Type::Pointer(_)) => {
                self.join(result, key(base));
            }
            Operation::IntCompare(..) => {}
            Operation::Call(call) | Operation::Invoke { call, .. } => {
                self.pass(routine, call);
                if matches!(call.result, Type::Pointer(_)) {
                    self.open(result);
                }
            }
            // Such as a choice between pointers, an atomic, or a conversion to a number.
            other => {
                let mut makes_pointer = matches!(other, Operation::Cast(.., Type::Pointer(_)));
                for pointer in other.operands().into_iter().filter(|it| is_pointer(it)) {
                    self.open(key(pointer));
                    makes_pointer = true;
                }
                self.open(result.filter(|_| makes_pointer));
            }
        }
    }

    /// A pointer is stored at an address, or loaded from there.
    fn keep_in(&mut self, routine: usize, address: &'a Operand, pointer: Option<Key<'a>>) {
        let holder = key(routine, address);
        if self.is_variable(routine, address) {
            self.join(holder, pointer);
        } else {
            self.open(holder);
            self.open(pointer);
        }
    }

    fn pass(&mut self, routine: usize, call: &'a Call) {
        let name = call.direct_callee();
        let is_named = |prefix| name.is_some_and(|name| name.starts_with(prefix));
        if is_named("llvm.lifetime") || is_named("llvm.dbg") {
            return;
        }
        let callee = name.and_then(|name| self.routines.get(name)).copied();
        let params = callee.map_or(&[][..], |at| &self.outline.routines[at].function.params);
        for (position, argument) in call.args.iter().enumerate() {
            let Some(given) = key(routine, argument) else { continue };
            let id = self.id(given);
            if let Some(param) = params.get(position) {
                self.class_mut(id).is_shared = true;
                self.join(Some(given), Some((callee, &param.name)));
            } else if is_named("llvm.mem") {
                self.class_mut(id).is_copied_whole = true;
            } else {
                self.class_mut(id).is_open = true;
            }
        }
    }

    fn declare(&mut self, key: Key<'a>, ty: &Type) -> &mut Class {
        let id = self.id(key);
        if matches!(ty, Type::Array(..) | Type::Record(_)) {
            self.classes[id].words = words(ty);
            self.classes[id].most_words = words(ty);
        } else {
            self.variables.insert(key);
        }
        &mut self.classes[id]
    }

    fn join(&mut self, first: Option<Key<'a>>, second: Option<Key<'a>>) {
        let (Some(first), Some(second)) = (first, second) else { return };
        let ids = [self.id(first), self.id(second)];
        let [a, b] = ids.map(|id| *self.class_mut(id));
        if self.sets.union(ids[0], ids[1]) {
            *self.class_mut(ids[0]) = Class {
                words: a.words.saturating_add(b.words),
                most_words: a.most_words.max(b.most_words),
                is_writable: a.is_writable || b.is_writable,
                is_open: a.is_open || b.is_open,
                is_shared: a.is_shared || b.is_shared,
                is_copied_whole: a.is_copied_whole || b.is_copied_whole,
            };
        }
    }

    fn open(&mut self, key: Option<Key<'a>>) {
        if let Some(key) = key {
            let id = self.id(key);
            self.class_mut(id).is_open = true;
        }
    }

    fn id(&mut self, key: Key<'a>) -> ClassId {
        *self.ids.entry(key).or_insert_with(|| {
            self.classes.push(Class::default());
            self.sets.new_set()
        })
    }

    fn class_mut(&mut self, id: ClassId) -> &mut Class {
        &mut self.classes[self.sets.find_mut(id)]
    }
}

/// A constant expression, such as the address of a global's element, counts as that global.
fn key(routine: usize, pointer: &Operand) -> Option<Key<'_>> {
    match &pointer.value {
        _ if !is_pointer(pointer) => None,
        Value::Local(name) => Some((Some(routine), name)),
        Value::Global(name) => Some((None, name)),
        Value::Expression(operation) => key(routine, operation.operands().first()?),
        _ => None,
    }
}

fn is_pointer(operand: &Operand) -> bool {
    matches!(operand.ty, Type::Pointer(_))
}

fn words(ty: &Type) -> u64 {
    match ty {
        Type::Array(length, element) => length.saturating_mul(words(element)),
        Type::Record(record) => {
            record.fields.iter().map(|(_, field)| words(field)).fold(0, u64::saturating_add)
        }
        Type::Vector(lanes, _) => u64::from(*lanes),
        _ => 1,
    }
}
