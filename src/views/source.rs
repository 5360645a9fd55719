//! The user's files, with what became of each buffer, loop and pragma in the margin, and
//! diagnostics under their lines.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::document::{Document, Line, Link, Role, Span, Syntax};
use super::operation::{buffer_link, buffer_tag, function_link, loop_link};
use super::ranges;
use super::syntax::code_lines;
use super::text::grouped;
use crate::design::{Design, LoopReport};
use crate::diagnostic::{Diagnostic, Severity};
use crate::directive::Status;
use crate::explain::bench::unreached_lines;
use crate::explain::dataflow;
use crate::explain::names;
use crate::explain::profile::{loop_totals, merged_into};
use crate::frontend::loops::{LoopFate, LoopKind, SourceLoop};
use crate::frontend::{PragmaOrigin, Sources, language_of, overridden_at};
use crate::origin::{FileId, Location};
use crate::schedule::plan::Limit;
use crate::sim::assignments::Assignments;
use crate::sim::trace::Run;
use crate::transform::ir::declarations::{AddressSpace, BufferId, BufferKind};

/// What is said of one line.
#[derive(Default)]
struct Remarks {
    notes: Vec<Vec<Span>>,
    links: Vec<Link>,
    under: Vec<Line>,
}

#[derive(Default)]
struct Margin(BTreeMap<(FileId, u32), Remarks>);

/// `design` must be the one built from `sources`.
pub fn document(
    sources: &Sources,
    design: Option<&Design>,
    run: Option<&Run>,
    diagnostics: &[Diagnostic],
) -> Document {
    with_margin(Margin::default(), sources, design, run, diagnostics)
}

/// With what the call assigned to sized numbers, which a build of its own has counted.
pub fn with_ranges(design: &Design, run: &Run, assignments: &[Assignments]) -> Document {
    let mut margin = Margin::default();
    margin.add_ranges(assignments);
    let warnings = [&design.warnings[..], &run.warnings].concat();
    with_margin(margin, &design.translation.sources, Some(design), Some(run), &warnings)
}

fn with_margin(
    mut margin: Margin,
    sources: &Sources,
    design: Option<&Design>,
    run: Option<&Run>,
    diagnostics: &[Diagnostic],
) -> Document {
    if let Some(design) = design {
        margin.add_buffers(design);
        margin.add_loops(design, run);
        margin.add_pragmas(design);
        margin.add_overridden_macros(design);
        for (function, data) in design.program.functions.iter() {
            if let Some(location) = data.location {
                margin.at(location).links.push(function_link(design, function));
            }
        }
    }
    let unreached = design
        .zip(run.and_then(Run::series))
        .map(|(design, series)| unreached_lines(design, series));
    let mut document = Document::default();
    for diagnostic in diagnostics {
        let has_line = |at: &Location| {
            sources.shown_files().any(|(id, file)| {
                id == at.file && (1..=file.text.lines().count()).contains(&(at.line as usize))
            })
        };
        let lines = diagnostic
            .location
            .filter(has_line)
            .map_or(&mut document.lines, |at| &mut margin.at(at).under);
        lines.extend(diagnostic_lines(diagnostic));
    }
    for (file, source) in sources.shown_files() {
        if document.syntax.is_some() {
            document.lines.extend([
                Line::default(),
                Line::new(format!("── {} ──", source.name), Role::Heading),
            ]);
        }
        let syntax = *document.syntax.get_or_insert(syntax_of(&source.path));
        document.begin_section(&source.name, false);
        let digits = source.text.lines().count().max(10).ilog10() as usize + 1;
        let is_script = source.is_companion && language_of(&source.path).is_none();
        let lines =
            if is_script { script_lines(&source.text) } else { code_lines(syntax, &source.text) };
        for (line, number) in lines.into_iter().zip(1..) {
            let Remarks { notes, links, under } =
                margin.0.remove(&(file, number)).unwrap_or_default();
            let here = Link::from(Some(Location { file, line: number, column: 0 }));
            let mut line =
                line.with_margin(format!("{number:>digits$} "), Role::Muted).linked(here);
            line.note = notes.join(&Span::new("  ", Role::Plain));
            if unreached.as_ref().is_some_and(|lines| lines.binary_search(&(file, number)).is_ok())
            {
                line.spans.iter_mut().for_each(|span| span.role = Role::Muted);
                line.note = vec![Span::new("never ran", Role::Muted)];
            }
            line.links.extend(links);
            document.lines.push(line);
            let indent = Span::new(" ".repeat(digits + 1), Role::Plain);
            let indented = |line: Line| {
                Line { margin: [vec![indent.clone()], line.margin].concat(), ..line }.linked(here)
            };
            document.lines.extend(under.into_iter().map(indented));
        }
    }
    document
}

/// A project's script or configuration, which the pane's grammar would misread.
fn script_lines(text: &str) -> Vec<Line> {
    let role =
        |line: &str| if line.trim_start().starts_with('#') { Role::Comment } else { Role::Plain };
    text.lines().map(|line| Line::new(line, role(line))).collect()
}

fn syntax_of(path: &Path) -> Syntax {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("cpp" | "cc" | "cxx" | "C") => Syntax::Cpp,
        Some("ll") => Syntax::Llvm,
        _ => Syntax::C,
    }
}

pub fn diagnostic_lines(diagnostic: &Diagnostic) -> Vec<Line> {
    let (word, role) = match diagnostic.severity {
        Severity::Error => ("error", Role::Error),
        Severity::Warning => ("warning", Role::Warning),
        Severity::Note => ("note", Role::Muted),
    };
    let message = remark(format!("{word}: {}", diagnostic.message.replace('\n', " ")), role);
    let help = diagnostic
        .help
        .iter()
        .map(|help| Line::prose(format!("help: {}", help.replace('\n', " ")), Role::Plain));
    [message].into_iter().chain(help.map(|line| line.with_margin("  ", Role::Plain))).collect()
}

fn remark(text: String, role: Role) -> Line {
    Line::prose(text, role).with_margin("╰ ", role)
}

impl Margin {
    fn at(&mut self, location: Location) -> &mut Remarks {
        self.0.entry((location.file, location.line)).or_default()
    }

    fn add_buffers(&mut self, design: &Design) {
        let mut by_line: BTreeMap<Location, Vec<BufferId>> = BTreeMap::new();
        for (id, buffer) in design.program.buffers.iter() {
            if let Some(location) = buffer.location {
                by_line.entry(Location { column: 0, ..location }).or_default().push(id);
            }
        }
        for (location, buffers) in by_line {
            let tag = |id: BufferId| {
                let qualifier = match design.program.buffers[id].address_space {
                    Some(AddressSpace::Private) => "private→",
                    Some(AddressSpace::Global) => "global→",
                    Some(AddressSpace::Constant) => "constant→",
                    Some(AddressSpace::Local) => "local→",
                    None => "",
                };
                vec![Span::new(qualifier, Role::Muted), buffer_tag(design, id)]
            };
            let name = |id: BufferId| {
                vec![Span::new(format!("{} ", design.program.buffers[id].name), Role::Muted)]
            };
            // A bare tag would be read as speaking of the line, so it is only for what the line
            // declares.
            let is_declared_here = |id: BufferId| {
                let buffer = &design.program.buffers[id];
                let variable = buffer.name.split('.').next().unwrap_or(&buffer.name);
                let is_temporary =
                    buffer.kind == BufferKind::Local && !line_names(design, location, variable);
                buffer.is_in_source() && !is_temporary
            };
            let remarks = self.at(location);
            // Names are also needed where the line's buffers differ.
            if buffers.iter().all(|&id| is_declared_here(id) && tag(id) == tag(buffers[0])) {
                remarks.notes.push(tag(buffers[0]));
            } else {
                remarks.notes.extend(buffers.iter().map(|&id| [name(id), tag(id)].concat()));
            }
            // With no line and no instruction, these match every access to the buffer.
            remarks.links.extend(
                buffers
                    .iter()
                    .map(|&id| Link { origin: Link::from(None).origin, ..buffer_link(design, id) }),
            );
        }
    }

    fn add_loops(&mut self, design: &Design, run: Option<&Run>) {
        let mut copies: BTreeMap<_, Vec<&LoopReport>> = BTreeMap::new();
        design
            .loops
            .iter()
            .for_each(|report| copies.entry(report.source).or_default().push(report));
        let mut notes = BTreeMap::new();
        for (id, mut reports) in copies {
            let source = &design.program.loops[id];
            let Some(location) = source.location.filter(|_| source.kind != LoopKind::WorkGroups)
            else {
                continue;
            };
            // The loops over a group's axes are one to the user.
            for report in reports.iter_mut().filter(|_| source.kind == LoopKind::WorkItems) {
                let merged = merged_into(design, report);
                if design.program.loops[merged.source].kind == LoopKind::WorkItems {
                    *report = merged;
                }
            }
            // Of several loops on a line, the note is about the user's own, and about the pipeline
            // that is held back most.
            let rank = (
                source.kind == LoopKind::Written,
                reports.iter().filter_map(|report| report.ii).max(),
            );
            let best = notes
                .entry((location.file, location.line))
                .or_insert((rank, loop_note(design, run, &reports)));
            if rank > best.0 {
                *best = (rank, loop_note(design, run, &reports));
            }
            if let Some(line) = line_of_label(design, source) {
                self.at(Location { line, ..location }).links.push(loop_link(design, id));
            }
            let remarks = self.at(location);
            remarks.links.push(loop_link(design, id));
            remarks.under.extend(
                source
                    .not_vectorised
                    .map(crate::explain::loops::not_vectorised)
                    .map(|why| remark(format!("stays scalar: {why}"), Role::Warning)),
            );
        }
        notes
            .into_iter()
            .for_each(|(line, (_, note))| self.0.entry(line).or_default().notes.push(note));
    }

    fn add_ranges(&mut self, assignments: &[Assignments]) {
        for line in assignments {
            let remarks = self.at(line.location);
            // Of two types that differ only in their modes, the one that overflowed says it all.
            let says_more = |other: &Assignments| {
                (other.location, other.target.format) == (line.location, line.target.format)
                    && other.kept == line.kept
                    && (other.overflows, other.target.saturates)
                        > (line.overflows, line.target.saturates)
            };
            if !assignments.iter().any(says_more) {
                remarks.notes.push(ranges::note(line));
            }
            remarks.under.extend(ranges::remark(line).map(|text| remark(text, Role::Warning)));
        }
    }

    /// Once a sweep's row is loaded, the `#define` on the screen is not what was built.
    fn add_overridden_macros(&mut self, design: &Design) {
        let options = &design.options;
        if options.overridden_macros.is_empty() {
            return;
        }
        for (file, source) in design.translation.sources.user_files() {
            for (line, text) in (1..).zip(source.text.lines()) {
                let Some((_, name)) = overridden_at(text, &options.overridden_macros) else {
                    continue;
                };
                let mut given = options.defines.iter().filter_map(|it| it.split_once('='));
                let Some((_, value)) = given.rfind(|&(other, _)| other == name) else { continue };
                let note = Span::new(format!("built with {value}"), Role::Warning);
                self.at(Location { file, line, column: 0 }).notes.push(vec![note]);
            }
        }
    }

    fn add_pragmas(&mut self, design: &Design) {
        for (id, outcome) in crate::explain::pragmas::outcomes(design) {
            let pragma = &design.translation.pragmas[id];
            let (word, role) = match outcome.status {
                Status::Applied => ("applied", Role::Good),
                Status::Relaxed => ("relaxed", Role::Warning),
                Status::Ignored => ("ignored", Role::Error),
            };
            let mut note = vec![Span::new(word, role)];
            if let PragmaOrigin::Directive { written_at, target: Some(_) } = pragma.origin {
                self.at(written_at).notes.push(note.clone());
                let name = pragma.text.split(' ').nth(1).unwrap_or_default();
                note.insert(0, Span::new(format!("{name} "), Role::Muted));
            }
            let remarks = self.at(pragma.location);
            remarks.notes.push(note);
            remarks.under.extend(
                (outcome.status != Status::Applied)
                    .then(|| remark(outcome.text.clone(), Role::Warning)),
            );
        }
    }
}

/// Of a label that stands on a line of its own above its loop, perhaps with pragmas between.
fn line_of_label(design: &Design, source: &SourceLoop) -> Option<u32> {
    let label = source.label.as_deref()?;
    let start = source.location?;
    let text = &design.translation.sources[start.file].text;
    let is_label = |line: &str| {
        line.trim_start().strip_prefix(label).is_some_and(|rest| rest.trim_start().starts_with(':'))
    };
    let lines = (1..=start.line).zip(text.lines());
    let (number, _) = lines.filter(|(_, line)| is_label(line)).last()?;
    (number < start.line).then_some(number)
}

fn line_names(design: &Design, location: Location, name: &str) -> bool {
    let mut lines = design.translation.sources[location.file].text.lines();
    lines.nth(location.line.saturating_sub(1) as usize).is_some_and(|line| line.contains(name))
}

/// Such as `×4 II 1 · 259 cy`, for all the copies that the hardware has of one loop.
fn loop_note(design: &Design, run: Option<&Run>, reports: &[&LoopReport]) -> Vec<Span> {
    let source = &design.program.loops[reports[0].source];
    let name = match source.kind {
        LoopKind::WorkItems => "work-items: ",
        LoopKind::BlockCopy => "copy: ",
        LoopKind::Tiles => "tiles: ",
        LoopKind::RowStarts => "row starts: ",
        LoopKind::RowEnds => "row ends: ",
        _ => "",
    };
    if dataflow::region_of_loop(design, reports[0]).is_some() {
        return vec![Span::new("its iterations overlap", Role::Good)];
    }
    let mut note = vec![Span::new(name, Role::Muted)];
    let gone = |how| vec![Span::new(format!("{name}{how}"), Role::Muted)];
    match source.fate {
        LoopFate::Vectorised(_)
            if reports.iter().all(|report| names::leftovers(design, report).is_some()) => {}
        LoopFate::Vectorised(lanes) => note.push(Span::new(format!("×{lanes} "), Role::Strong)),
        LoopFate::PartlyUnrolled(copies) => {
            note.push(Span::new(format!("unrolled ×{copies} "), Role::Muted))
        }
        _ => {}
    }
    let intervals: BTreeSet<u32> = reports.iter().filter_map(|report| report.ii).collect();
    note.push(match (reports[0].limit, intervals.last()) {
        (Limit::Unrolled, _) => return gone("unrolled"),
        (Limit::Removed, _) => return gone("removed"),
        (Limit::Flattened, _) => return gone("flattened"),
        (_, None) => Span::new("not pipelined", Role::Muted),
        (_, Some(&worst)) => {
            let all: Vec<_> = intervals.iter().map(u32::to_string).collect();
            Span::new(
                format!("II {}", all.join("/")),
                if worst == 1 { Role::Good } else { Role::Warning },
            )
        }
    });
    if let Some(run) = run {
        let cycles = reports.iter().map(|report| loop_totals(design, run, report).cycles).sum();
        note.push(Span::new(format!(" · {} cy", grouped(cycles)), Role::Muted));
    }
    note
}
