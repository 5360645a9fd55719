//! Gives each [`Constraint`] its scope: the function or the loop that its pragma stands in.

use std::ops::RangeInclusive;

use super::inlining::Inlining;
use super::passed::arrays_named;
use super::plan::{Plan, Site};
use crate::directive::{Constraint, Move, Unrolling};
use crate::frontend::evidence::{Misplaced, Settled};
use crate::frontend::outline::{Outline, Routine};
use crate::frontend::tokens::{likely_spelling, tokens};
use crate::llvm::Name;

/// A constraint in one function, which may be one instance of a template.
#[derive(Clone, Debug)]
pub struct Scoped {
    pub constraint: Constraint,
    /// The function's symbol, and its name in the source.
    pub symbol: Name,
    pub function: String,
    /// The loop that it stands in, as a place in `Translation::loops`.
    pub in_loop: Option<usize>,
    /// The lines of the function that it speaks of: those of its loop, or for `bind_op` those that
    /// assign to its variable.
    pub lines: Vec<RangeInclusive<u32>>,
    /// The loops within its scope.
    pub loops: Vec<usize>,
    /// For `allocation function`, the symbols of that function.
    pub subjects: Vec<Name>,
    /// For a move, the arrays that its variable may stand for.
    pub arrays: Vec<ArrayName>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArrayName {
    pub name: String,
    /// The function that declares it; none for a global.
    pub function: Option<String>,
}

impl Plan {
    pub(super) fn constrain(&mut self, site: &Site, asked: Constraint) -> Result<(), Misplaced> {
        check_names(site, &asked)?;
        if asked == Constraint::Rewind && site.inside.is_none() {
            self.settle(site.pragma, Settled::IdleSettings(vec!["rewind".into()]));
            return Ok(());
        }
        let arrays = match &asked {
            Constraint::Move(Move::Reorder(_)) if site.inside.is_none() => {
                return Err(Misplaced::OutsideLoop);
            }
            Constraint::Move(asked) => match asked.variable() {
                Some(variable) => arrays_named(site, variable)?,
                None => Vec::new(),
            },
            _ => Vec::new(),
        };
        for &index in &site.routines {
            let routine = &site.outline.routines[index];
            let lines = match (&asked, site.inside.map(|at| &self.loops[at])) {
                (Constraint::Binding { variable, .. }, _) => assignments(site, routine, variable),
                (_, Some(own)) => vec![own.location.map_or(0, |at| at.line)..=own.last_line],
                (_, None) => vec![0..=u32::MAX],
            };
            let subjects = match &asked {
                Constraint::Modules { function, .. } => callees_named(site, index, function)?,
                _ => Vec::new(),
            };
            self.constraints.push(site.request(Scoped {
                constraint: asked.clone(),
                symbol: routine.function.name.clone(),
                function: routine.name.into(),
                in_loop: site.inside,
                lines,
                loops: loops_within(site, index),
                subjects,
                arrays: arrays.clone(),
            }));
        }
        Ok(())
    }

    /// Whether a pragma asks for a loop and the one inside it to run in another order.
    pub(super) fn is_reordered(&self, source: usize) -> bool {
        self.constraints.iter().any(|request| {
            let Scoped { constraint, in_loop, .. } = &request.value;
            *in_loop == Some(source) && matches!(constraint, Constraint::Move(Move::Reorder(_)))
        })
    }

    /// A function has a latency, and instances to count, only as a module. So it stays one, unless
    /// a pragma or a pipeline has it inlined. One with a loop left is a module anyway.
    pub(super) fn keep_constrained_modules(&mut self, outline: &Outline) {
        for (index, routine) in outline.routines.iter().enumerate().skip(1) {
            let symbol = &routine.function.name;
            let needs_module = |scoped: &Scoped| match scoped.constraint {
                Constraint::Latency(_) => scoped.in_loop.is_none() && scoped.symbol == *symbol,
                _ => scoped.subjects.contains(symbol),
            };
            let mut loops = outline.loops.iter().zip(&self.unrolling);
            let has_loop = loops.any(|(written, unrolling)| {
                written.routine == index && *unrolling != Some(Unrolling::Complete)
            });
            if !has_loop && self.constraints.iter().any(|request| needs_module(&request.value)) {
                self.inlining[index].get_or_insert(Inlining::Never);
            }
        }
    }
}

fn check_names(site: &Site, constraint: &Constraint) -> Result<(), Misplaced> {
    match constraint {
        Constraint::Binding { variable, .. } | Constraint::Stable { variable } => {
            variable.split(',').try_for_each(|name| site.variable(name.trim()).map(drop))
        }
        Constraint::Alias { .. } if site.routines != [0] => {
            Err(Misplaced::PortOutsideTop { top: site.outline.routines[0].name.into() })
        }
        Constraint::Instantiate { variables: names } | Constraint::Alias { ports: names } => {
            for name in names {
                if !site.variable(name)?.is_parameter {
                    return Err(Misplaced::NotAnArgument { name: name.clone() });
                }
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// A name without its template's arguments stands for all instances.
fn callees_named(site: &Site, caller: usize, name: &str) -> Result<Vec<Name>, Misplaced> {
    let outline = site.outline;
    let callees = outline.routines_under(outline.routine_body(caller));
    let callees = || callees.iter().map(|&index| &outline.routines[index]);
    let named = callees().filter(|callee| bare_name(callee.name) == bare_name(name));
    let symbols: Vec<Name> = named.map(|callee| callee.function.name.clone()).collect();
    if symbols.is_empty() {
        let likely = likely_spelling(name, callees().map(|callee| callee.name));
        return Err(Misplaced::UnknownCallee { name: name.into(), likely: likely.map(Into::into) });
    }
    Ok(symbols)
}

/// `pool` of `nnet::pool<4>`.
fn bare_name(name: &str) -> &str {
    let qualified = name.split('<').next().unwrap_or(name);
    qualified.rsplit("::").next().unwrap_or(qualified).trim()
}

fn loops_within(site: &Site, routine: usize) -> Vec<usize> {
    let outline = site.outline;
    let is_within = |&index: &usize| {
        let mut around = outline.loops_around(index).map(|outer| outline.loops[outer].source);
        outline.loops[index].routine == routine
            && (site.inside.is_none() || around.any(|outer| outer == site.inside))
    };
    (0..outline.loops.len()).filter(is_within).filter_map(|at| outline.loops[at].source).collect()
}

/// The lines of each statement of a function that assigns to the variable, or to a part of it.
fn assignments(site: &Site, routine: &Routine, variable: &str) -> Vec<RangeInclusive<u32>> {
    let Some(start) = routine.location else { return Vec::new() };
    let name = tokens(variable).last().unwrap_or(variable);
    let mut words: Vec<(u32, &str)> = Vec::new();
    for (line, text) in (1..).zip(site.sources[start.file].text.lines()) {
        let code = text.split("//").next().unwrap_or(text);
        if (start.line..=routine.last_line).contains(&line) && !code.trim_start().starts_with('#') {
            words.extend(tokens(code).map(|token| (line, token)));
        }
    }
    let mut statements = Vec::new();
    for (at, &(first_line, word)) in words.iter().enumerate() {
        let rest = &words[at + 1..];
        if word == name && goes_on_to_assign(rest.iter().map(|&(_, token)| token)) {
            let end = rest.iter().find(|(_, token)| *token == ";");
            statements.push(first_line..=end.map_or(first_line, |&(line, _)| line));
        }
    }
    statements
}

/// Whether the tokens after a name are subscripts and members, and then `=` or one like `+=`.
fn goes_on_to_assign<'a>(mut tokens: impl Iterator<Item = &'a str>) -> bool {
    let mut depth = 0;
    while let Some(token) = tokens.next() {
        match token {
            "[" => depth += 1,
            "]" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            "." => drop(tokens.next()),
            "=" => return tokens.next() != Some("="),
            "+" | "-" | "*" | "/" | "%" | "^" | "|" | "&" => return tokens.next() == Some("="),
            _ => return false,
        }
    }
    false
}
