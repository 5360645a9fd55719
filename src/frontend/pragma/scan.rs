//! Finds pragmas in the preprocessor's output, where dead `#if` branches and comments are gone and
//! `_Pragma` is spelled out.
//!
//! A value such as `TAPS / 2` may use macros, enumerators, `sizeof` or a template's parameters, so
//! clang works it out: the probe is the same text with a statement in the pragma's place that
//! stores the value in a variable.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::hints::ATTRIBUTES;
use super::words::Words;
use crate::frontend::sources::Sources;
use crate::frontend::tokens::tokens;
use crate::origin::Location;

/// Pragmas that clang obeys and that say nothing of hardware.
const CLANGS_OWN: [&str; 12] = [
    "once",
    "pack",
    "GCC",
    "STDC",
    "OPENCL",
    "message",
    "push_macro",
    "pop_macro",
    "region",
    "endregion",
    "mark",
    "weak",
];

/// How the name ends of the file that clang is started on.
const MAIN_FILES: [&str; 2] = ["\"<stdin>", "/sized_first.h"];

const PROBE_NAME: &str = "gatelens_value_";

/// A pragma that stands in the source.
#[derive(Debug)]
pub struct Found {
    pub location: Location,
    pub text: String,
    pub words: Words,
}

pub struct Scan<'a> {
    pub found: Vec<Found>,
    /// The user's lines that have a `[`, with their macros expanded.
    pub with_brackets: Vec<(Location, String)>,
    /// The program, without its macro definitions and pragmas of ours.
    lines: Vec<&'a str>,
    unknowns: Vec<Unknown>,
}

struct Unknown {
    pragma: usize,
    setting: usize,
    /// How many of the lines come before it.
    position: usize,
    statement: String,
    is_open: bool,
}

/// Whether it is worth running the preprocessor. This may say yes for a comment, but never no for a
/// pragma.
pub fn are_mentioned(sources: &Sources) -> bool {
    sources.user_files().any(|(_, source)| {
        let is_ours = |(at, _)| is_ours(source.text[at..].trim_start_matches("pragma"));
        let has_attribute = ATTRIBUTES.iter().any(|name| source.text.contains(name));
        has_attribute
            || source.text.contains("_Pragma")
            || source.text.match_indices("pragma").any(is_ours)
    })
}

fn is_ours(text: &str) -> bool {
    let mut words = tokens(text);
    match words.next() {
        Some("clang") => words.next() == Some("loop"),
        Some("GCC") => matches!(words.next(), Some("ivdep" | "unroll")),
        first => first.is_some_and(|first| !CLANGS_OWN.contains(&first)),
    }
}

impl Found {
    fn new(location: Location, text: &str) -> Self {
        Self { location, text: text.to_owned(), words: Words::new(text) }
    }
}

impl<'a> Scan<'a> {
    pub fn new(preprocessed: &'a str, sources: &Sources) -> Self {
        let mut scan = Self {
            found: Vec::new(),
            with_brackets: Vec::new(),
            lines: Vec::new(),
            unknowns: Vec::new(),
        };
        let mut macros = FxHashMap::default();
        let (mut file, mut line, mut has_begun) = (None, 0, false);
        for text in preprocessed.lines() {
            line += 1;
            if let Some((number, path)) = line_marker(text) {
                // What comes before the input, such as OpenCL's types, will come before the probe
                // too.
                has_begun |= MAIN_FILES.iter().any(|name| text.ends_with(&format!("{name}\" 2")));
                (file, line) = (
                    sources.find(path).filter(|&file| sources[file].is_user),
                    number.wrapping_sub(1),
                );
            } else if let Some(definition) = text.strip_prefix("#define ") {
                macros.extend(tokens(definition).next().map(|name| (name, text)));
            } else if let Some(name) = text.strip_prefix("#undef ") {
                macros.remove(name.trim());
            } else if let Some((file, text)) =
                file.zip(text.trim().strip_prefix("#pragma ").filter(|text| is_ours(text)))
            {
                scan.add(Found::new(Location { file, line, column: 0 }, text), &macros);
            } else if has_begun && !text.trim().is_empty() {
                if let Some(file) = file {
                    if text.contains('[') {
                        scan.with_brackets.push((Location { file, line, column: 0 }, text.into()));
                    }
                    for attribute in attributes_in(text) {
                        scan.add(
                            Found::new(Location { file, line, column: 0 }, attribute),
                            &macros,
                        );
                    }
                }
                scan.lines.push(text);
            }
        }
        scan
    }

    fn add(&mut self, found: Found, macros: &FxHashMap<&str, &str>) {
        for (setting, expression) in found.words.unknowns().enumerate() {
            let Some(expression) = expression else { continue };
            let name = format!("{PROBE_NAME}{}_", self.unknowns.len());
            let used = macros_in(expression, macros);
            let mut statement: String = used.iter().flat_map(|name| [macros[name], "\n"]).collect();
            let block = format!(
                "{{ enum {{ {name}is = ({expression}) }}; volatile long {name} = {name}is; {name}; }}"
            );
            // Where one statement is expected, as after `for (...)`, the probe and what follows
            // must make just one.
            let stands_alone =
                self.lines.last().is_some_and(|line| line.trim_end().ends_with(['{', '}', ';']));
            // An attribute may stand anywhere in a declaration, so its probe comes after them all.
            let is_attribute = ATTRIBUTES.contains(&found.words.name.as_str());
            let code = match stands_alone {
                _ if is_attribute => format!("void {name}probe(void) {block}"),
                true => block,
                false => format!("switch (({block})) default:"),
            };
            write!(statement, "#line 1 \"{name}\"\n{code}\n#line 1 \"program\"\n").ok();
            statement.extend(used.iter().flat_map(|name| ["#undef ", name, "\n"]));
            let pragma = self.found.len();
            let position = if is_attribute { usize::MAX } else { self.lines.len() };
            self.unknowns.push(Unknown {
                pragma,
                setting,
                position,
                statement,
                is_open: is_balanced(expression),
            });
        }
        self.found.push(found);
    }

    /// The next program to compile, while any value is still sought.
    pub fn probe(&self) -> Option<String> {
        let mut open: Vec<_> = self.unknowns.iter().filter(|unknown| unknown.is_open).collect();
        open.sort_by_key(|unknown| unknown.position);
        let mut open = open.into_iter().peekable();
        open.peek()?;
        let mut text = String::new();
        for (position, line) in self.lines.iter().enumerate() {
            while let Some(unknown) = open.next_if(|unknown| unknown.position == position) {
                text += &unknown.statement;
            }
            text.extend([line, "\n"]);
        }
        text.extend(open.map(|unknown| unknown.statement.as_str()));
        Some(text)
    }

    /// Takes what clang made of the probe. If it refused some values, the rest are tried again
    /// without them.
    pub fn learn(&mut self, ir: &str, errors: &str) {
        let is_refused = |index| {
            let place = format!("{PROBE_NAME}{index}_:");
            errors.lines().any(|line| line.starts_with(&place) && line.contains("error: "))
        };
        let will_retry = self
            .unknowns
            .iter()
            .enumerate()
            .any(|(index, unknown)| unknown.is_open && is_refused(index));
        let stores = volatile_stores(ir);
        for (index, unknown) in
            self.unknowns.iter_mut().enumerate().filter(|(_, unknown)| unknown.is_open)
        {
            let variable = format!("%{PROBE_NAME}{index}_");
            let own = stores.iter().filter(|(_, store)| store.contains(&variable));
            let value_of = |&(symbol, store): &(&str, &str)| {
                Some((symbol.to_owned(), store.split(',').next()?.parse().ok()?))
            };
            let setting = &mut self.found[unknown.pragma].words.settings[unknown.setting];
            setting.by_instance = own.filter_map(value_of).collect();
            // Where a template's instances must share one value, it is the largest.
            setting.number = setting.by_instance.iter().map(|&(_, number)| number).max();
            unknown.is_open = will_retry && !is_refused(index);
        }
    }
}

/// The operands of each store that a probe may have made, with the symbol of its function.
fn volatile_stores(ir: &str) -> Vec<(&str, &str)> {
    let mut stores = Vec::new();
    let mut symbol = "";
    for line in ir.lines() {
        if let Some(header) = line.strip_prefix("define ") {
            symbol = header.split('@').nth(1).and_then(|it| it.split('(').next()).unwrap_or("");
        } else if let Some(operands) = line.trim_start().strip_prefix("store volatile i64 ") {
            stores.push((symbol.trim_matches('"'), operands));
        }
    }
    stores
}

/// The hints in a line of code that are written as attributes, each with its argument.
fn attributes_in(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let Some(first) = line.find("__attribute").or_else(|| line.find("[[")) else { return found };
    for name in tokens(&line[first..]).filter(|token| ATTRIBUTES.contains(token)) {
        let start = name.as_ptr().addr() - line.as_ptr().addr();
        let mut end = start + name.len();
        let mut depth = 0;
        for token in tokens(&line[end..]) {
            if depth == 0 && token != "(" {
                break;
            }
            depth += i32::from(token == "(") - i32::from(token == ")");
            end = token.as_ptr().addr() - line.as_ptr().addr() + token.len();
        }
        found.push(&line[start..end]);
    }
    found
}

/// The macros that an expression uses, directly or not. Those that clang defines itself are there
/// already.
fn macros_in<'a>(expression: &str, macros: &FxHashMap<&'a str, &'a str>) -> Vec<&'a str> {
    let (mut used, mut texts) = (Vec::new(), vec![expression]);
    while let Some(text) = texts.pop() {
        for (&name, &definition) in tokens(text).filter_map(|token| macros.get_key_value(token)) {
            if !used.contains(&name) && !name.starts_with("__") {
                used.push(name);
                texts.push(definition);
            }
        }
    }
    used
}

/// An expression with a stray bracket or quote would spoil the other probes.
fn is_balanced(expression: &str) -> bool {
    let count = |mark| expression.matches(mark).count();
    count('(') == count(')')
        && count('[') == count(']')
        && !expression.contains(['{', '}', '"', '\\'])
}

/// Reads `# 12 "path" flags`. Clang writes each byte of the path that is not printable ASCII as an
/// octal escape.
fn line_marker(text: &str) -> Option<(u32, String)> {
    let (number, rest) = text.strip_prefix("# ")?.split_once(" \"")?;
    let mut rest = rest.rsplit_once('"')?.0.as_bytes();
    let mut path = Vec::new();
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b, c, ..] => ((a & 3) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', escaped, ..] => (escaped, 2),
            _ => (rest[0], 1),
        };
        path.push(byte);
        rest = &rest[length..];
    }
    Some((number.parse().ok()?, String::from_utf8(path).ok()?))
}
