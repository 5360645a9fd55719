//! LLVM's IR without its debug information and attributes, with the memory space of every pointer,
//! load and store.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::document::{Document, Line, Link, Role, Span, Syntax, width_of};
use super::operation::{buffer_link, function_link};
use super::text::space_tag;
use crate::datapath::graph::Burst;
use crate::design::Design;
use crate::directive::Space;
use crate::explain::bursts;
use crate::frontend::{Sources, has_sized_types, is_sized_operator};
use crate::llvm::{Function, Global, Instruction, MetaId, Module, demangled_name};
use crate::origin::{FileId, InstructionId, Location};
use crate::transform::ir::FunctionId;
use crate::transform::ir::declarations::{BufferId, Derivation};

/// A global's initial value is cut off here.
const MOST_GLOBAL_BYTES: usize = 200;

/// Promises to the optimiser and the linker, which say nothing of the hardware.
const NOISE: [&str; 20] = [
    "inbounds",
    "nuw",
    "dso_local",
    "local_unnamed_addr",
    "unnamed_addr",
    "noundef",
    "nocapture",
    "nonnull",
    "readonly",
    "readnone",
    "writeonly",
    "nofree",
    "fastcc",
    "tail",
    "immarg",
    "returned",
    "spir_func",
    "spir_kernel",
    "linkonce_odr",
    "captures(none)",
];

/// What the back end learnt of an instruction.
#[derive(Default)]
struct Facts<'a> {
    location: Option<Location>,
    buffers: BTreeSet<BufferId>,
    /// The buffers that our own passes reach at its place, and that the instruction itself knows
    /// nothing of.
    added: BTreeSet<BufferId>,
    bursts: Vec<&'a Burst>,
}

/// The optimised module. Where a function has a copy for each call site, the spaces are those of
/// `copy`, or of all.
pub fn document(design: &Design, copy: Option<FunctionId>) -> Document {
    let translation = &design.translation;
    Listing::new(&translation.after, &translation.sources, Some(design), copy).document()
}

/// A module that is linked by source line alone: the one before optimisation, or one that the back
/// end refused.
pub fn plain(module: &Module, sources: &Sources) -> Document {
    Listing::new(module, sources, None, None).document()
}

/// Likewise, but one function alone.
pub fn one_function(module: &Module, function: &Function, sources: &Sources) -> Vec<Line> {
    let mut listing = Listing::new(module, sources, None, None);
    listing.function(function);
    listing.document.lines
}

struct Listing<'a> {
    module: &'a Module,
    sources: &'a Sources,
    design: Option<&'a Design>,
    copy: Option<FunctionId>,
    facts: FxHashMap<InstructionId, Facts<'a>>,
    user_files: FxHashMap<MetaId, Option<FileId>>,
    document: Document,
}

impl<'a> Listing<'a> {
    fn new(
        module: &'a Module,
        sources: &'a Sources,
        design: Option<&'a Design>,
        copy: Option<FunctionId>,
    ) -> Self {
        let facts = design.map(|design| gather(design, copy)).unwrap_or_default();
        let document = Document { syntax: Some(Syntax::Llvm), ..Document::default() };
        Self { module, sources, design, copy, facts, user_files: FxHashMap::default(), document }
    }

    fn document(mut self) -> Document {
        let module = self.module;
        module
            .globals
            .iter()
            .filter(|global| !global.name.starts_with("llvm."))
            .for_each(|global| self.global(global));
        let has_sized_types = has_sized_types(module);
        let is_of_our_headers = |function| has_sized_types && is_sized_operator(module, function);
        module
            .functions
            .iter()
            .filter(|function| function.is_defined() && !is_of_our_headers(function))
            .for_each(|function| self.function(function));
        let width =
            self.document.lines.iter().map(|line| width_of(&line.margin)).max().unwrap_or(0);
        for line in self.document.lines.iter_mut().filter(|_| width > 0) {
            line.margin
                .push(Span::new(" ".repeat(width + 1 - width_of(&line.margin)), Role::Plain));
        }
        self.document
    }

    fn location(&mut self, file: Option<MetaId>, line: u32, column: u32) -> Option<Location> {
        let (module, sources, file) = (self.module, self.sources, file.filter(|_| line > 0)?);
        let find = || sources.find(module.file_path(file)?).filter(|&found| sources[found].is_user);
        Some(Location { file: (*self.user_files.entry(file).or_insert_with(find))?, line, column })
    }

    /// Without the noise, and with the source's names for mangled ones.
    fn readable(&self, text: &str) -> String {
        let (module, text) = (self.module, quiet(text));
        let (mut code, quoted) = text.split_at(text.find('"').unwrap_or(text.len()));
        let mut plain = String::new();
        while let Some(at) = code.find("@_Z") {
            let (before, rest) = code.split_at(at + 1);
            let (symbol, after) = rest.split_at(
                rest.find(|c: char| !c.is_alphanumeric() && !"_.$".contains(c))
                    .unwrap_or(rest.len()),
            );
            let function = module
                .function(symbol)
                .and_then(|function| Some(module.subprogram_of(function)?.name));
            let variable = || Some(module.variable_of(module.global(symbol)?)?.name);
            plain.extend([
                before,
                function.or_else(variable).unwrap_or_else(|| demangled_name(symbol)),
            ]);
            // LLVM may split a global into its elements, as `window.0` and `window.1`.
            if function.is_none() {
                plain += &symbol[symbol.find('.').unwrap_or(symbol.len())..];
            }
            code = after;
        }
        plain + code + quoted
    }

    fn global(&mut self, global: &Global) {
        let whole = &self.module.text[global.range.clone()];
        let text = whole.split(", !").next().unwrap_or_default().trim_end();
        let cut = text.floor_char_boundary(MOST_GLOBAL_BYTES);
        let mut line = Line::new(self.readable(&text[..cut]), Role::Code)
            .with(if cut < text.len() { "…" } else { "" }, Role::Muted);
        let buffer = self.design.and_then(|design| {
            let mut buffers = design.program.buffers.iter();
            let is_it = |symbol: &Option<String>| symbol.as_deref() == Some(&*global.name);
            Some((design, buffers.find(|(_, buffer)| is_it(&buffer.symbol))?.0))
        });
        if let Some((design, buffer)) = buffer {
            line.margin = spaces(design, [buffer]);
            line.links.push(buffer_link(design, buffer));
        } else if let Some(variable) = self.module.variable_of(global) {
            line.links.push(self.location(variable.file, variable.line, 0).into());
        }
        self.document.lines.push(line);
    }

    fn function(&mut self, function: &'a Function) {
        let module = self.module;
        if !self.document.lines.is_empty() {
            self.document.lines.push(Line::default());
        }
        let header =
            self.readable(module.text[function.header.start..function.attributes_at].trim_end());
        let mut line = Line::new(header + " {", Role::Code);
        let mut title = module.source_name(function).to_owned();
        if let Some(design) = self.design {
            let copies =
                design.program.functions.iter().filter(|(_, copy)| copy.symbol == *function.name);
            let copies: Vec<_> =
                copies.map(|(id, _)| id).filter(|&id| is_followed(design, self.copy, id)).collect();
            line.links = copies.iter().map(|&id| function_link(design, id)).collect();
            line.margin =
                spaces(design, copies.iter().flat_map(|&id| buffers_passed_to(design, id)));
            if let Some(copy) = self.copy.filter(|copy| copies.contains(copy)) {
                title += &format!(" · as module {}", design.netlist.module_name(copy));
            }
        }
        if let Some(subprogram) = module.subprogram_of(function).filter(|_| line.links.is_empty()) {
            line.links.push(self.location(subprogram.file, subprogram.line, 0).into());
        }
        self.document.begin_section(title, false);
        self.document.lines.push(line);
        for block in &function.blocks {
            self.document.lines.push(Line::new(format!("{}:", block.name), Role::Heading));
            block
                .instructions
                .iter()
                .for_each(|&id| self.instruction(id, &module.instructions[id]));
        }
        self.document.lines.push(Line::new("}", Role::Code));
    }

    fn instruction(&mut self, id: InstructionId, instruction: &Instruction) {
        let callee = instruction.operation.call().and_then(|call| call.direct_callee());
        if callee.is_some_and(|name| {
            name.starts_with("llvm.lifetime") || name.starts_with("llvm.experimental.noalias")
        }) {
            return;
        }
        let (module, facts) = (self.module, self.facts.remove(&id).unwrap_or_default());
        let mut link = Link::from(facts.location.or_else(|| {
            module
                .positions(instruction.location?)
                .find_map(|at| self.location(at.file, at.line, at.column))
        }));
        link.origin.instruction = self.design.map(|_| id);
        link.buffer = facts.buffers.first().copied();
        let mut margin = self
            .design
            .map(|design| spaces(design, facts.buffers.iter().copied()))
            .unwrap_or_default();
        let scattered = facts.bursts.iter().find(|burst| !burst.is_burst());
        if !facts.bursts.is_empty() && scattered.is_none() {
            margin.push(Span::new(" ⇉", Role::Space(Space::Ddr)));
        }
        for text in format!("  {}", &module.text[instruction.range.clone()]).lines() {
            let line = Line {
                margin: std::mem::take(&mut margin),
                ..Line::new(self.readable(text), Role::Code)
            };
            self.document.lines.push(line.linked(link));
        }
        if let Some(burst) = scattered {
            self.document.lines.push(
                Line::prose(format!("  ╰ no burst: {}", bursts::why(burst)), Role::Warning)
                    .linked(link),
            );
        }
        let Some(design) = self.design else { return };
        for &id in &facts.added {
            let text =
                format!("  ╰ gatelens keeps a value in `{}` here", design.program.buffers[id].name);
            self.document.lines.push(Line::prose(text, Role::Muted).linked(link));
        }
    }
}

fn is_followed(design: &Design, copy: Option<FunctionId>, function: FunctionId) -> bool {
    let functions = &design.program.functions;
    copy.is_none_or(|copy| copy == function || functions[copy].symbol != functions[function].symbol)
}

fn gather(design: &Design, copy: Option<FunctionId>) -> FxHashMap<InstructionId, Facts<'_>> {
    let mut facts: FxHashMap<InstructionId, Facts> = FxHashMap::default();
    for (id, function) in
        design.program.functions.iter().filter(|&(id, _)| is_followed(design, copy, id))
    {
        for (value, data) in function.values.iter() {
            let Some(instruction) = data.origin.instruction else { continue };
            let known = facts.entry(instruction).or_default();
            known.location = known.location.or(data.origin.location);
            if design.translation.after.instructions[instruction].operation.call().is_none() {
                known
                    .buffers
                    .extend(design.memory.pointers[id][value].iter().map(|target| target.buffer));
            }
        }
    }
    // An access is marked with where it goes, not with where a pointer that it moves may point.
    let accesses =
        design.memory.accesses.values().filter(|access| is_followed(design, copy, access.function));
    let accesses: Vec<_> =
        accesses.filter_map(|access| Some((access.origin.instruction?, access))).collect();
    accesses
        .iter()
        .for_each(|&(instruction, _)| facts.entry(instruction).or_default().buffers.clear());
    for (instruction, access) in accesses {
        facts
            .entry(instruction)
            .or_default()
            .buffers
            .extend(access.targets.iter().map(|target| target.buffer));
    }
    for (_, module) in design.modules.iter().filter(|&(id, _)| is_followed(design, copy, id)) {
        for (access, burst) in &module.datapath.bursts {
            if let Some(instruction) = design.memory.accesses[*access].origin.instruction {
                facts.entry(instruction).or_default().bursts.push(burst);
            }
        }
    }
    for (id, buffer) in design.program.buffers.iter() {
        if let Some(instruction) = buffer.instruction {
            let known = facts.entry(instruction).or_default();
            known.location = buffer.location.or(known.location);
            known.buffers.insert(id);
        }
    }
    let is_added = |id: &BufferId| {
        matches!(
            design.program.buffers[*id].derivation,
            Derivation::KeptAcrossBarrier | Derivation::PartialSums | Derivation::PerRow { .. }
        )
    };
    for known in facts.values_mut() {
        (known.added, known.buffers) = known.buffers.iter().copied().partition(is_added);
    }
    facts
}

/// The buffers that a function's parameters point to.
pub fn buffers_passed_to(design: &Design, function: FunctionId) -> Vec<BufferId> {
    use crate::transform::ir::declarations::Passing;
    let own = design.program.arguments.iter().filter(|_| function == design.program.top);
    let own = own.filter_map(|argument| {
        if let Passing::Pointer(buffer) = argument.passing { Some(buffer) } else { None }
    });
    let params = design.program.functions[function].params.iter();
    own.chain(
        params
            .flat_map(|&param| &design.memory.pointers[function][param])
            .map(|target| target.buffer),
    )
    .collect()
}

/// Such as `BRAM|DDR`.
pub fn spaces(design: &Design, buffers: impl IntoIterator<Item = BufferId>) -> Vec<Span> {
    let spaces: BTreeSet<Space> =
        buffers.into_iter().map(|buffer| design.memory.placements[buffer].space).collect();
    spaces
        .into_iter()
        .map(|space| vec![space_tag(space)])
        .collect::<Vec<_>>()
        .join(&Span::new("|", Role::Muted))
}

/// Without the noise. What follows a quotation mark is the user's own text, and stays as it is.
fn quiet(text: &str) -> String {
    let (code, quoted) = text.split_at(text.find('"').unwrap_or(text.len()));
    let is_noise = |word: &str| {
        NOISE.contains(&word) || word.starts_with('#') || word.starts_with("dereferenceable")
    };
    let mut kept = code.split(' ').filter(|word| !is_noise(word)).collect::<Vec<_>>().join(" ");
    // These attributes have spaces inside their brackets.
    for (opening, closing) in [("range(", ") "), ("initializes(", ")) "), ("captures(", ") ")] {
        while let Some(start) = kept.find(&format!(" {opening}")) {
            let Some(length) = kept[start..].find(closing) else { break };
            kept.replace_range(start..start + length + closing.len(), " ");
        }
    }
    kept + quoted
}

#[cfg(test)]
mod tests {
    use super::quiet;

    #[test]
    fn attributes_go_and_strings_stay() {
        let header = "define dso_local range(i32 0, 9) i32 @range(ptr noundef initializes((0, 4), (8, 12)) %tail) #0";
        assert_eq!(quiet(header), "define i32 @range(ptr %tail)");
        assert_eq!(
            quiet("@s = unnamed_addr constant c\"a tail #1\""),
            "@s = constant c\"a tail #1\""
        );
    }
}
