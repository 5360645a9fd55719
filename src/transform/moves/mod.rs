//! The moves: passes that change where data live, or the order in which iterations run, where a
//! pragma asks. Each first shows that the results stay the same, and only then changes anything.
//!
//! | Pragma | Pass |
//! |---|---|
//! | `interchange`, `interleave`, `tile` | [`reorder`], with [`reversal`] as its test |
//! | `array_stencil` | [`line_buffer`], with [`window`] as its test |
//! | `copy` in a loop | [`tile_copy`] |
//! | `copy` in the top | [`whole_copy`] |
//!
//! They run in that order, so a copy may be of a tile, and may feed a line buffer. `forward` needs
//! the buffers to be placed, and is left to `datapath::on_chip::bypass`.
//!
//! [`nest`] cuts loops into parts, and [`rebuild`] puts those into new loops. [`walk`] says how an
//! access moves through an array, and [`transfer`] makes the loops that fill and empty a copy.

mod line_buffer;
mod nest;
mod rebuild;
mod reorder;
mod reversal;
#[cfg(test)]
mod tests;
mod tile_copy;
mod transfer;
mod walk;
mod whole_copy;
mod window;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::analysis::cfg::{Cfg, NaturalLoopId};
use super::analysis::nest::accessed;
use super::analysis::targets::Pointers;
use super::ir::declarations::{Buffer, BufferId};
use super::ir::moves::{AskedMove, Hindrance, Made};
use super::ir::{BlockId, Function, FunctionId, Inst, Program, ValueId};
use super::passes::narrow_tests::narrow_tests;
use super::passes::simplify_loops::{Preheaders, simplify_loops};
use super::passes::specialise::specialise;
use crate::diagnostic::Diagnostic;
use crate::directive::Move;
use crate::frontend::loops::{LoopId, SourceLoop};
use crate::origin::Location;

type Outcome = Result<Made, Hindrance>;

/// One loop of one function, for a move to judge.
struct Site<'a> {
    program: &'a Program,
    pointers: &'a Pointers,
    id: FunctionId,
    function: &'a Function,
    cfg: Cfg,
    natural: NaturalLoopId,
}

/// What a move may change.
struct Workpiece<'a> {
    function: &'a mut Function,
    buffers: &'a mut PrimaryMap<BufferId, Buffer>,
    loops: &'a mut PrimaryMap<LoopId, SourceLoop>,
}

/// For each loop that has been cut into tiles, the loop over those tiles.
type TileLoops = FxHashMap<LoopId, LoopId>;

/// Says whether any move was made. If none was, the functions are exactly as they came.
pub fn make_moves(program: &mut Program) -> Result<bool, Diagnostic> {
    let asked = program.constraints.moves.clone();
    if asked.iter().all(|asked| matches!(asked.what, Move::Forward { .. })) {
        return Ok(false);
    }
    let mut changed = program.clone();
    let mut tile_loops = TileLoops::default();
    let mut whole_copies = Vec::new();
    for index in in_working_order(&asked) {
        if matches!(asked[index].what, Move::Copy { .. }) && asked[index].in_loop.is_none() {
            whole_copies.push(index);
            continue;
        }
        let pointers = prepare(&mut changed)?;
        let outcomes = make_in_loops(&mut changed, &pointers, &asked[index], &mut tile_loops);
        changed.constraints.moves[index].outcomes = outcomes;
    }
    if !whole_copies.is_empty() {
        let pointers = prepare(&mut changed)?;
        whole_copy::make(&mut changed, &pointers, &whole_copies);
    }
    transfer::leave_banks_to_copies(&mut changed.buffers);

    let mut outcomes = changed.constraints.moves.iter().flat_map(|asked| &asked.outcomes);
    let has_moved = outcomes.any(Result::is_ok);
    if has_moved {
        *program = changed;
    } else {
        program.constraints.moves = changed.constraints.moves;
    }
    Ok(has_moved)
}

/// By kind, and then by loop, so that the order in which pragmas stand does not matter.
fn in_working_order(asked: &[AskedMove]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..asked.len()).collect();
    order.sort_by_key(|&index| {
        let AskedMove { what, in_loop, .. } = &asked[index];
        let kind = match what {
            Move::Reorder(_) => 0,
            Move::Stencil { .. } => 1,
            Move::Copy { .. } | Move::Forward { .. } => 2,
        };
        (kind, *in_loop, what.variable())
    });
    order
}

/// Brings the loops into the form that the analyses expect, and finds what pointers reach.
fn prepare(program: &mut Program) -> Result<Pointers, Diagnostic> {
    for function in program.functions.values_mut() {
        simplify_loops(function, Preheaders::WhereWaysMeet);
        narrow_tests(function);
    }
    specialise(program)
}

fn make_in_loops(
    program: &mut Program,
    pointers: &Pointers,
    asked: &AskedMove,
    tile_loops: &mut TileLoops,
) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for (id, header) in headers_for(program, asked, tile_loops) {
        let site = Site::new(program, pointers, id, header);
        outcomes.push(match asked.what {
            Move::Reorder(order) => reorder::plan(&site, order)
                .map(|plan| plan.carry_out(Workpiece::of(program, id), tile_loops)),
            Move::Stencil { .. } => window::find(&site, asked)
                .map(|window| line_buffer::build(Workpiece::of(program, id), &window)),
            _ => {
                tile_copy::plan(&site, asked).map(|plan| plan.carry_out(Workpiece::of(program, id)))
            }
        });
    }
    outcomes
}

/// The loops that a pragma speaks of. They go by their headers, which other moves leave alone.
fn headers_for(
    program: &Program,
    asked: &AskedMove,
    tile_loops: &TileLoops,
) -> Vec<(FunctionId, BlockId)> {
    let is_meant = |source: LoopId, is_innermost: bool| match asked.what {
        Move::Reorder(_) => asked.in_loop == Some(source),
        Move::Stencil { is_on, .. } => is_on && is_innermost && asked.loops.contains(&source),
        Move::Copy { .. } => {
            asked.in_loop.is_some_and(|own| *tile_loops.get(&own).unwrap_or(&own) == source)
        }
        Move::Forward { .. } => false,
    };
    let mut headers = Vec::new();
    for (id, function) in &program.functions {
        let cfg = Cfg::new(function);
        for (natural, shape) in &cfg.loops {
            let source = function.blocks[cfg.latch(natural)].latch_of;
            if source.is_some_and(|source| is_meant(source, shape.children.is_empty())) {
                headers.push((id, shape.header));
            }
        }
    }
    headers
}

impl<'a> Site<'a> {
    fn new(program: &'a Program, pointers: &'a Pointers, id: FunctionId, header: BlockId) -> Self {
        let function = &program.functions[id];
        let cfg = Cfg::new(function);
        let natural = cfg.loop_of[header].expect("a header is in its loop");
        Self { program, pointers, id, function, cfg, natural }
    }

    fn instructions(&self, natural: NaturalLoopId) -> impl Iterator<Item = ValueId> {
        let blocks = self.cfg.loops[natural].blocks.iter();
        blocks.flat_map(|&block| self.function.blocks[block].body.iter().copied())
    }

    fn location(&self, value: ValueId) -> Option<Location> {
        self.function.values[value].origin.location
    }

    fn writes(&self, value: ValueId) -> bool {
        self.function.inst(value).written_address().is_some()
    }

    /// What a load or a store may reach. Nothing, for any other instruction.
    fn buffers(&self, value: ValueId) -> Vec<BufferId> {
        let Some((address, _)) = accessed(self.function, value) else { return Vec::new() };
        let targets = self.pointers.reached(self.id, self.function, address);
        targets.iter().map(|target| target.buffer).collect()
    }

    /// Fails at the first instruction whose turn is not settled by its operands and by the loads
    /// and stores that can be seen.
    fn check_effects(&self, natural: NaturalLoopId) -> Result<(), Hindrance> {
        for value in self.instructions(natural) {
            let is_plain = match self.function.inst(value) {
                Inst::Pure(..) | Inst::Phi(_) | Inst::CallResult { .. } => true,
                Inst::Assigned { .. } => true,
                Inst::Load { volatile, .. } | Inst::Store { volatile, .. } => !volatile,
                Inst::Call { callee, args } => {
                    let is_pointer = |&arg: &ValueId| self.leads_to_a_buffer(arg);
                    !args.iter().any(is_pointer) && only_computes(self.program, *callee)
                }
                _ => false,
            };
            if !is_plain {
                return Err(Hindrance::OrderedEffect(self.location(value)));
            }
            if self.buffers(value).contains(&self.pointers.host) {
                return Err(Hindrance::OtherPointer(self.location(value)));
            }
        }
        Ok(())
    }

    fn leads_to_a_buffer(&self, value: ValueId) -> bool {
        self.pointers.values[self.id][value].iter().any(|to| to.buffer != self.pointers.host)
    }

    /// The array that a pragma names, if a loop reaches it.
    fn array(&self, natural: NaturalLoopId, asked: &AskedMove) -> Result<BufferId, Hindrance> {
        let mut reached = self.instructions(natural).flat_map(|value| self.buffers(value));
        let is_named =
            |&id: &BufferId| id != self.pointers.host && asked.names(&self.program.buffers[id]);
        reached.find(is_named).ok_or(Hindrance::NoAccess)
    }

    /// A loop's loads and stores of an array, if none of them may reach anything else.
    fn accesses(&self, natural: NaturalLoopId, array: BufferId) -> Result<Vec<ValueId>, Hindrance> {
        let mut accesses = Vec::new();
        for value in self.instructions(natural) {
            match self.buffers(value)[..] {
                [only] if only == array => accesses.push(value),
                ref several if several.contains(&array) => {
                    return Err(Hindrance::OtherPointer(self.location(value)));
                }
                _ => {}
            }
        }
        Ok(accesses)
    }
}

/// Whether a function's results follow from its arguments alone, as those of `exp` do. Only our
/// library's loads are known to be of constant tables.
fn only_computes(program: &Program, id: FunctionId) -> bool {
    let function = &program.functions[id];
    let mut body = function.blocks.values().flat_map(|block| &block.body);
    body.all(|&value| match *function.inst(value) {
        Inst::Pure(..) | Inst::Phi(_) | Inst::CallResult { .. } | Inst::Assigned { .. } => true,
        Inst::Load { volatile, .. } => function.is_library && !volatile,
        Inst::Call { callee, .. } => only_computes(program, callee),
        _ => false,
    })
}

impl<'a> Workpiece<'a> {
    fn of(program: &'a mut Program, id: FunctionId) -> Self {
        let Program { functions, buffers, loops, .. } = program;
        Self { function: &mut functions[id], buffers, loops }
    }
}
