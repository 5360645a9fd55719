//! The index space, and the built-ins that concern it: the work-item functions (6.12.1), barriers
//! and fences (6.12.8, 6.12.9), and the copies that a group makes together (6.12.10).

use crate::diagnostic::Diagnostic;
use crate::frontend::asks_for_ids;
use crate::frontend::loops::{LoopKind, SourceLoop};
use crate::llvm::{self, Call, Meta, Signature, Value, demangled_name};
use crate::options::launch::Binding;
use crate::transform::import::access::align_at;
use crate::transform::import::body::{Body, Lanes};
use crate::transform::import::types::split_dimensions;
use crate::transform::import::{Importer, Result, refusals};
use crate::transform::ir::builder::Access;
use crate::transform::ir::declarations::Type;
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Inst, POINTER_BITS, ValueId};
use crate::transform::opencl::{Kernel, Query, Sizes};

/// The most work-items in a group.
pub const GROUP_LIMIT: u64 = 4096;
/// Along each dimension, so that an id fits an `int`.
pub const GLOBAL_SIZE_LIMIT: u32 = i32::MAX as u32;
/// The group of a kernel of no, one, two and three dimensions, where nothing gives its size.
const USUAL_GROUPS: [[u32; 3]; 4] = [[1, 1, 1], [16, 1, 1], [8, 8, 1], [4, 4, 4]];

pub fn sizes(importer: &Importer, kernel: &llvm::Function) -> Result<Sizes> {
    let Importer { module, options, .. } = importer;
    let location = module
        .subprogram_of(kernel)
        .and_then(|function| importer.places.line(function.file, function.line));
    let refuse = |message: String, help: &str| Err(Diagnostic::error(location, message).help(help));
    let text = |size: [u32; 3]| size.map(|extent| extent.to_string()).join(",");

    let required: Vec<u32> = module
        .tuple(kernel.attachment("reqd_work_group_size"))
        .filter_map(Meta::as_number)
        .collect();
    let required = <[u32; 3]>::try_from(required).ok();
    if let Some((required, given)) =
        required.zip(options.local_size).filter(|(required, given)| required != given)
    {
        let message = format!(
            "the kernel requires work-groups of {}, and `--local-size` says {}",
            text(required),
            text(given)
        );
        return refuse(message, "leave out `--local-size`, or change `reqd_work_group_size`");
    }
    let hints = &importer.translation.kernel_hints;
    let given = [required, options.local_size, options.global_size].into_iter().flatten();
    let spanned =
        given.filter_map(|size| size.iter().rposition(|&extent| extent > 1)).map(|last| last + 1);
    let spanned = spanned.max().unwrap_or(0);
    let most = hints.most_dimensions.as_ref().map_or(3, |request| request.value as usize);
    if spanned > most {
        return refuse(
            format!("the sizes span more dimensions than `max_global_work_dim({most})` allows"),
            "give sizes of 1 along the others, or change the attribute",
        );
    }
    let dimensions = spanned.max(dimensions_asked_about(importer, kernel)).min(most);
    let usual = options
        .global_size
        .map_or(USUAL_GROUPS[dimensions], |global| usual_group(dimensions, global));
    let local = required.or(options.local_size).unwrap_or(usual);
    if !(1..=GROUP_LIMIT)
        .contains(&local.iter().fold(1u64, |items, &extent| items.saturating_mul(extent.into())))
    {
        return refuse(
            format!(
                "a work-group of {} is outside the limit of 1 to {GROUP_LIMIT} work-items",
                text(local)
            ),
            "give a smaller `--local-size`",
        );
    }
    let groups = if dimensions == 1 { 4 } else { 2 };
    let global = options
        .global_size
        .unwrap_or([0, 1, 2].map(|axis| local[axis] * if axis < dimensions { groups } else { 1 }));
    if global.iter().any(|extent| !(1..=GLOBAL_SIZE_LIMIT).contains(extent)) {
        return refuse(
            format!(
                "the global size {} is outside the limit of 1 to {GLOBAL_SIZE_LIMIT}",
                text(global)
            ),
            "give another `--global-size`",
        );
    }
    if (0..3).any(|axis| !global[axis].is_multiple_of(local[axis])) {
        let message = format!(
            "work-groups of {} do not divide the global size {}",
            text(local),
            text(global)
        );
        return refuse(
            message,
            "round `--global-size` up, and let the kernel test whether its id is in range",
        );
    }
    let mut width = match &hints.lanes {
        // The width has gone to the loops of a kernel that is written for one work-item.
        _ if !asks_for_ids(&importer.translation.before, &kernel.name) => 1,
        Some(request) => request.value,
        None if picks_own_width(importer) => 1,
        None => options.width,
    };
    let lanes = local.map(|extent| {
        let lanes = largest_divisor(extent, width);
        // Lanes that span rows are neighbours only if they take whole rows.
        width = if lanes == extent { width / lanes } else { 1 };
        lanes
    });
    Ok(Sizes { local, global, lanes, dimensions: dimensions.max(1) })
}

/// The group where nothing gives its size, shrunk to divide the global size.
pub fn usual_group(dimensions: usize, global: [u32; 3]) -> [u32; 3] {
    [0, 1, 2].map(|axis| largest_divisor(global[axis], USUAL_GROUPS[dimensions][axis]))
}

/// A kernel that takes its vector type from the width's macros is wide already.
fn picks_own_width(importer: &Importer) -> bool {
    let mut lines =
        importer.translation.sources.user_files().flat_map(|(_, source)| source.text.lines());
    lines.any(|line| {
        let code = line.split("//").next().unwrap_or(line);
        code.contains("VECTOR_WIDTH") || code.contains("PREF_VECT_SIZE_")
    })
}

fn largest_divisor(number: u32, at_most: u32) -> u32 {
    (1..=at_most.min(number)).rev().find(|&divisor| number.is_multiple_of(divisor)).unwrap_or(1)
}

fn dimensions_asked_about(importer: &Importer, kernel: &llvm::Function) -> usize {
    let calls =
        importer.module.body(kernel).filter_map(|(_, instruction)| instruction.operation.call());
    let asked = calls.filter(|call| {
        call.direct_callee().is_some_and(|symbol| demangled_name(symbol).starts_with("get_"))
    });
    let count = |call: &Call| match call.args.first().map(|axis| &axis.value) {
        Some(Value::Bits(axis @ ..3)) => *axis as usize + 1,
        Some(Value::Local(_)) => 3,
        _ => 0,
    };
    asked.map(count).max().unwrap_or(0)
}

impl Body<'_, '_> {
    pub(super) fn group_built_in(
        &mut self,
        signature: &Signature,
        call: &Call,
    ) -> Result<Option<Lanes>> {
        Ok(Some(match (signature.name, &call.args[..]) {
            ("get_work_dim", []) => {
                let spanned = self.kernel()?.sizes.dimensions as u32;
                let launched = self.importer.options.launch.as_ref().map(|it| it.dimensions);
                vec![self.builder.constant(launched.unwrap_or(spanned).into(), 32)]
            }
            (name, [axis]) if name.starts_with("get_") => {
                let axis = self.scalar(axis)?;
                let known =
                    self.builder.function.as_constant(axis).map(|axis| axis.min(3) as usize);
                let Some(mut answer) = self.answer(name, known.unwrap_or(3))? else {
                    return Ok(None);
                };
                for other in (0..3).filter(|_| known.is_none()) {
                    let is_asked = self.builder.binary_constant(Operator::Eq, axis, other as u128);
                    answer = self
                        .answer(name, other)?
                        .map_or(answer, |value| self.builder.select(is_asked, value, answer));
                }
                vec![answer]
            }
            ("barrier" | "work_group_barrier", _) => self.barrier().map(|()| Vec::new())?,
            // Each work-item's accesses keep their order anyway, and a copy is done before anything
            // goes on.
            (
                "mem_fence" | "read_mem_fence" | "write_mem_fence" | "prefetch"
                | "wait_group_events",
                _,
            ) => Vec::new(),
            ("async_work_group_copy" | "async_work_group_strided_copy", args) => {
                let args = args.iter().map(|arg| self.scalar(arg)).collect::<Result<Lanes>>()?;
                self.barrier()?;
                self.group_copy(signature, &args)?;
                self.barrier().map(|()| Vec::new())?
            }
            _ => return Ok(None),
        }))
    }

    fn kernel(&mut self) -> Result<&mut Kernel> {
        let is_top = *self.source.name == *self.importer.translation.top;
        self.importer.kernel.as_mut().filter(|_| is_top).ok_or_else(|| {
            let message = "only a kernel, or a function that can be inlined into it, knows its work-item and its group";
            Diagnostic::error(None, message).help("name a `__kernel` function with `--top`, and avoid recursion")
        })
    }

    /// None if there is no such work-item function.
    fn answer(&mut self, name: &str, axis: usize) -> Result<Option<ValueId>> {
        let answer = self.answer_without_offset(name, axis)?;
        let offset = self.importer.global_offsets.get(axis).copied();
        Ok(match (name, answer.zip(offset)) {
            ("get_global_offset", Some((_, offset))) => Some(offset),
            ("get_global_id", Some((id, offset))) => {
                Some(self.builder.without_signed_wrap(Operator::Add, id, offset))
            }
            _ => answer,
        })
    }

    fn answer_without_offset(&mut self, name: &str, axis: usize) -> Result<Option<ValueId>> {
        let sizes = self.kernel()?.sizes;
        let (local, is_used) =
            (sizes.local.get(axis).copied().unwrap_or(1), axis < sizes.dimensions);
        Ok(Some(match name {
            "get_global_id" if is_used => self.query(Query::GlobalId(axis))?,
            "get_group_id" if is_used => self.query(Query::GroupId(axis))?,
            "get_local_id" if local > 1 => self.query(Query::LocalId(axis))?,
            "get_global_size" if is_used => self.query(Query::GlobalSize(axis))?,
            "get_num_groups" if is_used => {
                let size = self.query(Query::GlobalSize(axis))?;
                self.builder.binary_constant(Operator::UDiv, size, local.into())
            }
            "get_global_id" | "get_group_id" | "get_local_id" | "get_global_offset" => {
                self.builder.constant(0, POINTER_BITS)
            }
            "get_global_size" | "get_num_groups" | "get_local_size" => {
                self.builder.constant(local.into(), POINTER_BITS)
            }
            _ => return Ok(None),
        }))
    }

    /// A parameter stands for the answer until the work-item loops are made.
    fn query(&mut self, query: Query) -> Result<ValueId> {
        if let Some(&(_, param)) = self.kernel()?.queries.iter().find(|&&(other, _)| other == query)
        {
            return Ok(param);
        }
        let param = self.add_param(POINTER_BITS, &query.name());
        self.kernel()?.queries.push((query, param));
        Ok(param)
    }

    fn barrier(&mut self) -> Result<()> {
        let after = self.builder.new_block("barrier");
        self.builder.continue_in(after);
        self.kernel()?.barriers.push(after);
        Ok(())
    }

    /// Between two barriers, and the same for all work-items, it runs once for the group.
    fn group_copy(&mut self, signature: &Signature, args: &[ValueId]) -> Result<()> {
        let (&[to, from, count, ref stride @ .., _], Some(target)) =
            (args, signature.params.first())
        else {
            return Err(refusals::malformed(None));
        };
        let bytes = u64::from(target.element.bits / 8 * target.lanes.next_power_of_two());
        let (builder, align) = (&mut self.builder, align_at(0, bytes));
        let Some(&stride) = stride.first() else {
            let bytes = builder.binary_constant(Operator::Mul, count, bytes.into());
            builder.append(Inst::Copy { to, from, bytes, align, may_overlap: false }, 0);
            return Ok(());
        };
        let source =
            SourceLoop::new(LoopKind::BlockCopy, &builder.function.name, builder.origin.location);
        let has_work = builder.binary_constant(Operator::Ne, count, 0);
        let after = builder.begin_if(has_work);
        let counted = builder.begin_loop("copy", count, self.importer.loops.push(source));
        let spread = builder.without_signed_wrap(Operator::Mul, counted.counter, stride);
        // The stride is on the side of global memory.
        let (to_index, from_index) = if target.pointer == Some(1) {
            (spread, counted.counter)
        } else {
            (counted.counter, spread)
        };
        let (to, from) =
            (builder.element(to, to_index, bytes), builder.element(from, from_index, bytes));
        for lane in 0..u64::from(target.lanes) {
            let offset = lane * u64::from(target.element.bits / 8);
            let (to, from) = (builder.offset(to, offset), builder.offset(from, offset));
            let value =
                builder.load(from, target.element.bits, Access::plain(align_at(align, offset)));
            builder.store(to, value, Access::plain(align_at(align, offset)));
        }
        builder.end_loop(counted);
        builder.continue_in(after);
        Ok(())
    }

    /// How many of its pointee a `__local` argument holds: what `--arg NAME=[COUNT]` or the launch
    /// says, or one for each work-item.
    pub fn local_argument_count(&self, param: &llvm::Param, name: &str, pointee: &Type) -> u64 {
        let given =
            self.importer.options.arguments.iter().rev().find(|(argument, _)| argument == name);
        let count = given.and_then(|(_, text)| {
            text.trim().strip_prefix('[')?.split_once(']')?.0.trim().parse::<u64>().ok()
        });
        let per_pointee = split_dimensions(pointee.clone()).1.iter().product::<u64>().max(1);
        let group = self.importer.kernel.as_ref().map_or(1, |kernel| kernel.sizes.group_items());
        let index = self.source.params.iter().position(|other| other.name == param.name);
        let launch = self.importer.options.launch.as_ref();
        let unstated = match launch.zip(index).and_then(|(it, index)| it.arguments.get(index)) {
            Some(Binding::Local { bytes }) => bytes.div_ceil(pointee.bytes().max(1)),
            _ => group,
        };
        count.map_or(unstated, |count| count.div_ceil(per_pointee))
    }
}
