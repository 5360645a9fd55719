//! `array_partition` and `array_reshape` on a parameter, which speak of the arrays that the
//! function's callers pass for it.
//!
//! LLVM will inline most such functions, so the calls are followed beforehand, while every variable
//! is an `alloca`. Only a whole array counts: a row of one has other dimensions.

use super::constraints::ArrayName;
use super::plan::{Plan, Site};
use super::variables::Declaration;
use crate::directive::{Partition, PragmaId};
use crate::frontend::evidence::{Misplaced, Settled};
use crate::frontend::outline::Outline;
use crate::frontend::translation::{VariableDirective, VariableRequest};
use crate::llvm::{DebugType, MetaId, Module, Operation, RecordKind, Value, Variable};

/// Bounds the search through functions that pass an array on, and that may be recursive.
const MOST_FOLLOWED: usize = 4096;

/// What the calls pass for one parameter.
#[derive(Default)]
struct Passed<'a> {
    arrays: Vec<Variable<'a>>,
    /// Some call passes a part of an array, or a pointer that cannot be followed.
    has_others: bool,
}

impl Plan {
    /// Gives the pragma that this one replaces.
    pub(super) fn split(
        &mut self,
        site: &Site,
        variable: &str,
        partition: Partition,
    ) -> Result<Option<PragmaId>, Misplaced> {
        let declaration = site.variable(variable)?;
        let directive = VariableDirective::Partition(partition);
        let passed = passed_for(site, &declaration);
        if passed.arrays.is_empty() {
            return Ok(self.ask(site, declaration, directive));
        }
        if passed.has_others {
            self.settle(site.pragma, Settled::PassedInPart { name: declaration.name });
        }
        self.on_parameters.push(site.pragma);
        let module = site.outline.module;
        for array in passed.arrays {
            let function = array.scope.and_then(|scope| module.subprogram(scope));
            let request = VariableRequest {
                name: array.name.into(),
                is_member: false,
                function: function.map(|function| function.name.into()),
                line: array.line,
                request: site.request(directive.clone()),
            };
            // It goes first, so that a pragma beside the array itself outweighs it.
            if !self.variables.contains(&request) {
                self.variables.insert(0, request);
            }
        }
        Ok(None)
    }
}

/// The variable itself, and the arrays that are passed for it if it is a parameter.
pub(super) fn arrays_named(site: &Site, variable: &str) -> Result<Vec<ArrayName>, Misplaced> {
    let declaration = site.variable(variable)?;
    let mut arrays = Vec::new();
    for array in passed_for(site, &declaration).arrays {
        let function = array.scope.and_then(|scope| site.outline.module.subprogram(scope));
        let function = function.map(|function| function.name.into());
        arrays.push(ArrayName { name: array.name.into(), function });
    }
    arrays.push(ArrayName { name: declaration.name, function: declaration.function });
    Ok(arrays)
}

/// Nothing, unless the declaration is that of a pointer parameter below the top.
fn passed_for<'a>(site: &Site<'a>, declaration: &Declaration) -> Passed<'a> {
    let outline = site.outline;
    let mut passed = Passed::default();
    if !declaration.is_parameter || !declaration.is_pointer || site.routines == [0] {
        return passed;
    }
    let own = |&routine: &usize| {
        let mut all = variables(outline, routine).map(|(_, variable)| variable);
        Some((routine, all.find(|it| it.name == declaration.name && it.parameter.is_some())?))
    };
    let mut pending: Vec<(usize, Variable)> = site.routines.iter().filter_map(own).collect();
    for _ in 0..MOST_FOLLOWED {
        let Some((routine, parameter)) = pending.pop() else { return passed };
        for (caller, argument) in arguments_for(outline, routine, parameter) {
            let found = variable_behind(outline, caller, argument);
            let rank = |variable: Variable| rank(outline.module, variable.ty);
            match found.filter(|&found| rank(found) == rank(parameter)) {
                Some(found) if found.parameter.is_some() && caller != 0 => {
                    pending.push((caller, found));
                }
                Some(found) => passed.arrays.push(found),
                None => passed.has_others = true,
            }
        }
    }
    Passed { has_others: true, ..passed }
}

/// A routine's variables, each with its `alloca`.
fn variables<'a>(
    outline: &Outline<'a>,
    routine: usize,
) -> impl Iterator<Item = (&'a Value, Variable<'a>)> + use<'a> {
    let module = outline.module;
    let records = outline.routines[routine].function.records.iter();
    let declared = records.filter(|record| record.kind == RecordKind::Declare);
    declared.filter_map(|it| Some((&it.operand.as_ref()?.value, module.variable(it.subject)?)))
}

/// What each call gives a parameter, with the routine that makes the call.
fn arguments_for<'a>(
    outline: &Outline<'a>,
    routine: usize,
    parameter: Variable,
) -> Vec<(usize, &'a Value)> {
    let function = outline.routines[routine].function;
    let Some(index) = function.params.iter().position(|it| *it.name == *parameter.name) else {
        return Vec::new();
    };
    let mut arguments = Vec::new();
    for caller in 0..outline.routines.len() {
        for call in outline.routine_body(caller).filter_map(|it| it.operation.call()) {
            if call.direct_callee() == Some(&function.name) {
                arguments.extend(call.args.get(index).map(|argument| (caller, &argument.value)));
            }
        }
    }
    arguments
}

/// The array that an address is the start of, or the parameter that it was read from.
fn variable_behind<'a>(
    outline: &Outline<'a>,
    routine: usize,
    address: &Value,
) -> Option<Variable<'a>> {
    let module = outline.module;
    let stored_at = |place: &Value| {
        variables(outline, routine).find(|(own, _)| *own == place).map(|(_, variable)| variable)
    };
    let operation = match address {
        Value::Global(name) => return module.variable_of(module.global(name)?),
        Value::Expression(operation) => operation,
        Value::Local(name) => {
            &outline.routine_body(routine).find(|it| it.result.as_ref() == Some(name))?.operation
        }
        _ => return None,
    };
    match operation {
        Operation::Alloca { .. } => stored_at(address),
        Operation::Load { address, .. } => {
            stored_at(&address.value).filter(|variable| variable.parameter.is_some())
        }
        Operation::Cast(_, _, base, _) => variable_behind(outline, routine, &base.value),
        Operation::ElementPointer { base, indices, .. }
            if indices.iter().all(|it| matches!(it.value, Value::Bits(0) | Value::Zero)) =>
        {
            variable_behind(outline, routine, &base.value)
        }
        _ => None,
    }
}

/// How many subscripts a variable of this type takes.
fn rank(module: &Module, ty: Option<MetaId>) -> usize {
    match ty.and_then(|ty| module.debug_type(ty)) {
        Some(DebugType::Pointer { pointee, is_reference }) => {
            usize::from(!is_reference) + rank(module, pointee)
        }
        Some(DebugType::Array { element, dimensions, .. }) => {
            dimensions.len() + rank(module, element)
        }
        _ => 0,
    }
}
