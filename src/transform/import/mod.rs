//! Copies the top function, and all that it reaches, from LLVM's module into our own IR.
//!
//! This is where the many forms of LLVM become few: vectors and aggregates are split into scalars,
//! intrinsics and OpenCL built-ins become plain operators, and indirect calls become switches. It
//! is also where a program that has no hardware is refused. What comes out has only loops with one
//! entry, and no `exit`, barrier or recursion.

mod access;
mod body;
mod buffers;
mod calls;
mod constraints;
mod float;
mod flow;
mod image;
mod instantiate;
mod integer;
mod interface;
mod intrinsics;
mod loops;
mod members;
mod opencl;
mod operations;
mod pieces;
mod places;
mod port_variables;
mod printing;
mod refusals;
mod requests;
mod stack;
mod stream_types;
mod streams;
#[cfg(test)]
mod tests;
mod types;
mod vanished;

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::opencl::{GLOBAL_SIZE_LIMIT, GROUP_LIMIT, usual_group};
use self::places::Places;
use super::dataflow::arrays::stream_arrays;
use super::dataflow::calls::has_task_at_a_port;
use super::dataflow::lifetimes::separate_lives;
use super::ir::channels::Dataflow;
use super::ir::declarations::{Buffer, BufferId, BufferKind};
use super::ir::verify::{self, Form, verify};
use super::ir::{Function, FunctionId, Inst, Program, ValueId};
use super::opencl as work_items;
use super::passes::dead_values::remove_dead_values;
use super::passes::exit::{Exit, carry_exits_to_the_top};
use super::passes::irreducible::make_reducible;
use crate::diagnostic::Diagnostic;
use crate::directive::Request;
use crate::frontend::loops::{LoopId, SourceLoop};
use crate::frontend::{Language, Translation};
use crate::llvm::{self, Module, Symbol};
use crate::options::launch::Specialisation;
use crate::origin::Location;

type Result<T> = std::result::Result<T, Diagnostic>;

/// All of these speak of an OpenCL kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// How many work-items run side by side.
    pub width: u32,
    pub global_size: Option<[u32; 3]>,
    pub local_size: Option<[u32; 3]>,
    /// `--arg`, which gives `__local` arguments their sizes.
    pub arguments: Vec<(String, String)>,
    /// The top's pointers that get no buffer of their own, and may lead anywhere in the host's memory.
    pub overlapping: Vec<String>,
    /// Of the host program's launch, if the design is for one.
    pub launch: Option<Specialisation>,
}

pub struct Imported {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
}

pub fn import(translation: &Translation, options: &Options) -> Result<Imported> {
    let module = &*translation.after;
    let Some(top) = module.function(&translation.top).filter(|top| top.is_defined()) else {
        return Err(Diagnostic::error(
            None,
            format!("`{}` has no body to make hardware of", translation.top_name),
        ));
    };
    let mut importer = Importer::new(translation, options);
    let sizes = top.is_kernel.then(|| opencl::sizes(&importer, top)).transpose()?;
    importer.kernel = sizes.map(work_items::Kernel::new);
    let top_id = importer.function_id(top, None);
    let (top_function, interface) = body::import_top(&mut importer, top)?;
    let mut functions = PrimaryMap::from_iter([top_function]);
    while functions.len() < importer.reached.len() {
        functions.push(body::import_callee(&mut importer, functions.next_key())?);
    }
    importer.fill_images()?;
    refusals::check_recursion(&functions, &importer)?;

    importer.add_vanished_buffers();

    let mut program = Program {
        functions,
        top: top_id,
        arguments: interface.arguments,
        returns: interface.returns,
        control_registers: translation.control_registers.is_some(),
        ports: translation.ports.clone(),
        buffers: importer.buffers,
        loops: importer.loops,
        index_space: None,
        outcomes: Vec::new(),
        dataflow: dataflow_of(translation),
        constraints: Default::default(),
    };
    if !program.dataflow.regions.is_empty() {
        separate_lives(&mut program);
    }
    normalise(&mut program, &importer.exits, translation.language)?;
    for address in importer.port_variables {
        let top = &mut program.functions[top_id];
        let &Inst::Address(id) = top.inst(address) else { continue };
        let buffer = &mut program.buffers[id];
        if port_variables::promote(top, address, 8 * buffer.element.bytes() as u32) {
            buffer.kind = BufferKind::Split;
            remove_dead_values(top);
        }
    }
    let mut members = Vec::new();
    if let Some(kernel) = importer.kernel {
        members = members::split_private_objects(&mut program, translation);
        work_items::add_work_item_loops(&mut program, kernel);
        verify::check_after("work_items", &program);
    }
    loops::match_loops(&mut program);
    let word_types = streams::resolve(&mut program, module)?;
    members.extend(members::split_objects(&mut program, translation));
    requests::attach(&mut program, translation, &members);
    constraints::attach(&mut program, translation);
    instantiate::copy_for_constants(&mut program, translation);
    flow::apply(&mut program);
    streams::configure(&mut program, module, &word_types);
    stream_arrays(&mut program)?;
    program.dataflow.runs_freely |= has_task_at_a_port(&program);
    program.control_registers &= !program.dataflow.runs_freely;
    program.functions.values_mut().for_each(places::lend_locations);
    verify::check_after("import", &program);
    Ok(Imported { program, warnings: importer.warnings })
}

fn dataflow_of(translation: &Translation) -> Dataflow {
    let mut pipelined = translation.pipelined_functions.iter();
    let of_top = pipelined.rfind(|request| request.value.subjects.contains(&translation.top));
    Dataflow {
        regions: translation.dataflow.regions.clone(),
        statements: translation.dataflow.statements.clone(),
        runs_freely: translation.dataflow.free_running.is_some(),
        top_pipeline: of_top.map(|&Request { pragma, location, ref value }| Request {
            pragma,
            location,
            value: value.ii,
        }),
        ..Dataflow::default()
    }
}

/// Brings the copied functions under all the rules of our IR.
fn normalise(program: &mut Program, exits: &[Exit], language: Language) -> Result<()> {
    // A broken rule is our own fault, unless the input is a `.ll` file, which may hold anything.
    // These passes put up with that, but later ones do not, so such a file is refused at the end.
    let is_trusted = language != Language::Llvm;
    let check = |pass: &str, program: &Program, form: Form| {
        if is_trusted {
            verify::check_form_after(pass, program, form);
        }
    };

    carry_exits_to_the_top(program, exits);
    check("exit", program, Form::Unpruned);

    for function in program.functions.values_mut() {
        remove_dead_values(function);
    }
    check("dead_values", program, Form::Irreducible);

    for function in program.functions.values_mut() {
        make_reducible(function);
    }
    check("irreducible", program, Form::Strict);

    if !is_trusted && verify(program).is_err() {
        return Err(refusals::malformed(None));
    }
    Ok(())
}

/// What the functions share while they are imported one after another.
struct Importer<'a> {
    translation: &'a Translation,
    options: &'a Options,
    module: &'a Module,
    places: Places<'a>,
    /// Each function that has been called, with the user's line that first led to it.
    reached: PrimaryMap<FunctionId, (&'a llvm::Function, Option<Location>)>,
    function_ids: FxHashMap<&'a str, FunctionId>,
    /// What the design takes the address of, once an indirect call has asked.
    taken_addresses: Option<FxHashSet<Symbol>>,
    buffers: PrimaryMap<BufferId, Buffer>,
    /// By index into the module's globals.
    global_addresses: FxHashMap<usize, Address>,
    /// The globals whose initial values are still to be worked out, each with its buffer and its
    /// offset there.
    unfilled: Vec<(BufferId, u64, &'a llvm::Global)>,
    loops: PrimaryMap<LoopId, SourceLoop>,
    loop_ids: FxHashMap<Location, LoopId>,
    exits: Vec<Exit>,
    /// The addresses, in the top, of the variables that stand for its wide ports.
    port_variables: Vec<ValueId>,
    /// Present if the top is an OpenCL kernel.
    kernel: Option<work_items::Kernel>,
    /// The top's parameter for each axis, if the launch has a global offset.
    global_offsets: Vec<ValueId>,
    /// The values of the functions that are done.
    value_count: usize,
    warnings: Vec<Diagnostic>,
}

impl<'a> Importer<'a> {
    fn new(translation: &'a Translation, options: &'a Options) -> Self {
        let loops: PrimaryMap<LoopId, _> = translation.loops.iter().cloned().collect();
        Self {
            translation,
            options,
            module: &translation.after,
            places: Places::new(&translation.after, &translation.sources),
            reached: PrimaryMap::new(),
            function_ids: FxHashMap::default(),
            taken_addresses: None,
            buffers: PrimaryMap::new(),
            global_addresses: FxHashMap::default(),
            unfilled: Vec::new(),
            loop_ids: loops
                .iter()
                .filter_map(|(id, source)| Some((source.location?, id)))
                .collect(),
            loops,
            exits: Vec::new(),
            port_variables: Vec::new(),
            kernel: None,
            global_offsets: Vec::new(),
            value_count: 0,
            warnings: Vec::new(),
        }
    }

    fn function_id(
        &mut self,
        function: &'a llvm::Function,
        called_at: Option<Location>,
    ) -> FunctionId {
        *self
            .function_ids
            .entry(&function.name)
            .or_insert_with(|| self.reached.push((function, called_at)))
    }

    /// A function's address is a small number that is not null, and a global's is its buffer's.
    fn address_of(&mut self, symbol: &str, used_at: Option<Location>) -> Result<Address> {
        match self.module.symbol(symbol) {
            Some(Symbol::Function(index)) => {
                Ok(Address { buffer: None, offset: function_address(index) })
            }
            Some(Symbol::Global(index)) => self.global_address(index),
            None => Err(refusals::malformed(used_at)),
        }
    }

    fn empty_function(&self, id: FunctionId) -> Function {
        let source = self.reached[id].0;
        let subprogram = self.module.subprogram_of(source);
        let location =
            subprogram.and_then(|subprogram| self.places.line(subprogram.file, subprogram.line));
        let before =
            self.translation.before.function(&source.name).filter(|function| function.is_defined());
        Function {
            name: self.module.source_name(source).into(),
            symbol: source.name.to_string(),
            location,
            is_library: location.is_none() && self.translation.language != Language::Llvm,
            no_inline: before.is_some_and(|function| {
                self.translation.before.has_attribute(function, "noinline")
                    || self.translation.kept_apart.contains(&function.name)
            }),
            process: None,
            params: Vec::new(),
            results: Vec::new(),
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            entry: EntityRef::new(0),
        }
    }
}

/// A constant that may be a pointer: a number, added to a buffer's address if there is one.
#[derive(Clone, Copy)]
struct Address {
    buffer: Option<BufferId>,
    offset: u128,
}

/// Even, because C++ marks a pointer to a virtual member function by its lowest bit.
fn function_address(index: usize) -> u128 {
    2 * (index as u128 + 1)
}
