//! The bounds of the top's array parameters. C turns `int a[64]` into a pointer, and no IR keeps
//! the 64.

use super::sources::Sources;
use super::tokens::{decimal, is_word, tokens};
use crate::llvm::{DebugType, Function, Module};
use crate::origin::Location;

/// Each pointer parameter's name, and what the source's own text says of its bound. Lines that are
/// known with their macros `expanded` may save a run of clang.
pub fn written<'a>(
    module: &'a Module,
    top: &'a Function,
    sources: &Sources,
    expanded: &[(Location, String)],
) -> Vec<(&'a str, Bound)> {
    let parameters = top.records.iter().filter_map(|record| {
        let variable =
            module.variable(record.subject).filter(|variable| variable.parameter.is_some())?;
        matches!(module.debug_type(variable.ty?)?, DebugType::Pointer { .. })
            .then_some((variable.name, record.location))
    });
    let bound = |name, location| {
        let location = sources.locate(module, location)?;
        let (before, after) =
            sources.line(location).split_at_checked(location.column.checked_sub(1)? as usize)?;
        let after: Vec<_> = tokens(after).take(4).collect();
        let is_first_mention = tokens(before).all(|token| token != name);
        let before = tokens(before).filter(|token| !is_qualifier(token)).last();
        match (before, after.strip_prefix(&[name])?) {
            (_, ["[", "]", ..]) => Some(Bound::None),
            (_, ["[", number, "]"]) if let Some(count) = decimal(number) => {
                Some(Bound::Number(count.try_into().ok()?))
            }
            (_, ["[", _, "]"]) if is_first_mention => {
                let line = Location { column: 0, ..location };
                let mut versions = expanded.iter().filter(|(at, _)| *at == line);
                // A header that is read twice may have had other macros each time.
                let (_, text) = versions.next().filter(|_| versions.next().is_none())?;
                let from_name = tokens(text).skip_while(|&token| token != name);
                match Vec::from_iter(from_name.take(4))[..] {
                    [_, "[", number, "]"] => Some(Bound::Number(decimal(number)?.try_into().ok()?)),
                    _ => None,
                }
            }
            (Some("*" | "&"), [] | ["," | ")" | ";", ..]) => Some(Bound::None),
            _ => None,
        }
    };
    parameters
        .map(|(name, location)| (name, bound(name, location).unwrap_or(Bound::Hidden)))
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    None,
    Number(u64),
    /// Behind a macro, an expression or a `typedef`.
    Hidden,
}

/// Reads a bound from clang's `-ast-print`, which has each declaration on one line, with its
/// constants worked out.
pub fn printed(declarations: &str, function: &str, parameter: &str) -> Option<u64> {
    let opening = format!("{}(", function.split('<').next()?);
    let headers = declarations.lines().filter(|line| line.ends_with('{') || !line.ends_with(';'));
    let lists = headers.filter_map(|line| {
        let (before, list) = line.split_once(&opening)?;
        (before.ends_with([' ', '*', '&', ':']) && tokens(before).next().is_some_and(is_type_word))
            .then_some(list)
    });
    let declarator = lists
        .flat_map(|list| list.split(','))
        .find(|text| tokens(text).any(|token| token == parameter))?;
    bound_of(declarations, declarator, parameter, 0)
}

fn bound_of(declarations: &str, declarator: &str, name: &str, depth: u32) -> Option<u64> {
    const DEEPEST_TYPEDEF: u32 = 8;
    let words: Vec<_> = tokens(declarator).filter(|token| !is_qualifier(token)).collect();
    let at = words.iter().position(|&token| token == name)?;
    let number = |token| decimal(token)?.try_into().ok();
    match (&words[..at], &words[at + 1..]) {
        (_, ["[", bound, "]", ..]) => number(bound),
        (["using"], aliased) => number(aliased.iter().skip_while(|&&token| token != "[").nth(1)?),
        ([.., ty], [] | [")" | ";", ..]) if is_word(ty) && depth < DEEPEST_TYPEDEF => {
            let defines = |line: &&str| match tokens(line).collect::<Vec<_>>()[..] {
                ["using", alias, ..] => alias == *ty,
                ["typedef" | "}", ref rest @ ..] => {
                    rest.windows(2).any(|pair| pair == [ty, "["] || pair == [ty, ";"])
                }
                _ => false,
            };
            bound_of(declarations, declarations.lines().find(defines)?, ty, depth + 1)
        }
        _ => None,
    }
}

fn is_qualifier(token: &str) -> bool {
    matches!(
        token.trim_matches('_'),
        "const" | "volatile" | "restrict" | "static" | "private" | "global" | "local"
    )
}

/// A call in the condition of a statement looks much like a function's header.
fn is_type_word(token: &str) -> bool {
    is_word(token) && !matches!(token, "if" | "else" | "for" | "while" | "switch")
}
