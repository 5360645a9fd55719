//! Gives each pragma to the loop, function or variable that it belongs to.

use cranelift_entity::PrimaryMap;

use super::accesses::through_pointer;
use super::constraints::Scoped;
use super::inlining::Inlining;
use super::ports::AddressRequest;
use super::reading::Reading;
use super::scan::Found;
use super::unrolling::Transformation;
use super::variables::{self, Declaration};
use crate::directive::{
    Anchor, Dependence, Directive, KernelHint, LoopWish, Outcome, Partition, Parts, Pipelining,
    PragmaId, Request, TriedPragma, Unrolling,
};
use crate::frontend::PortRequests;
use crate::frontend::dataflow::{Dataflow, Wish};
use crate::frontend::evidence::{Misplaced, Settled, Transformed, Unreadable};
use crate::frontend::globals::{self, HostGlobals};
use crate::frontend::loops::{LoopFate, SourceLoop};
use crate::frontend::options::Options;
use crate::frontend::outline::Outline;
use crate::frontend::sources::Sources;
use crate::frontend::translation::{
    InlineRequest, KernelHints, PipelinedFunction, Pragma, PragmaOrigin, VariableDirective,
    VariableRequest,
};
use crate::llvm::Name;
use crate::origin::Location;

#[derive(Default)]
pub struct Plan {
    pub loops: Vec<SourceLoop>,
    pub pragmas: PrimaryMap<PragmaId, Pragma>,
    pub outcomes: Vec<Outcome<Settled>>,
    pub loop_outcomes: Vec<Outcome<Transformed>>,
    pub variables: Vec<VariableRequest>,
    pub constraints: Vec<Request<Scoped>>,
    pub kept_apart: Vec<Name>,
    pub host_globals: HostGlobals,
    pub inline_requests: Vec<Request<InlineRequest>>,
    pub control_registers: Option<Request<()>>,
    pub ports: PortRequests,
    pub kernel_hints: KernelHints,
    pub pipelined_functions: Vec<Request<PipelinedFunction>>,
    pub dataflow: Dataflow,
    /// What LLVM is to do with each of the outline's loops and routines.
    pub unrolling: Vec<Option<Unrolling>>,
    pub inlining: Vec<Option<Inlining>>,
    /// The wishes whose outcome LLVM decides.
    pub transformations: Vec<Transformation>,
    pub(super) pipelined_routines: Vec<usize>,
    /// The `pipeline` requests that unroll nothing, as they come from other makers' hints.
    pub(super) pipelining_hints: Vec<PragmaId>,
    /// The pragmas that split the arrays which are passed for a parameter.
    pub(super) on_parameters: Vec<PragmaId>,
    pub(super) region_wishes: Vec<Wish>,
    pub(super) address_requests: Vec<Request<AddressRequest>>,
}

/// Where a pragma stands.
pub(super) struct Site<'a> {
    pub outline: &'a Outline<'a>,
    pub sources: &'a Sources,
    pub pragma: PragmaId,
    pub location: Location,
    /// One function, or the instances of one template.
    pub routines: Vec<usize>,
    /// The innermost source loop around it.
    pub inside: Option<usize>,
}

impl Plan {
    pub fn new(outline: &Outline, loops: Vec<SourceLoop>) -> Self {
        let (unrolling, inlining) =
            (vec![None; outline.loops.len()], vec![None; outline.routines.len()]);
        Self { loops, unrolling, inlining, ..Self::default() }
    }

    /// The later outweighs the earlier: those that are written, a project's, those that are tried.
    pub fn follow(
        &mut self,
        outline: &Outline,
        sources: &Sources,
        written: &[Found],
        options: &Options,
    ) {
        self.ports.flow = options.flow;
        for Found { location, text, words } in written {
            let pragma =
                Pragma { location: *location, text: text.clone(), origin: PragmaOrigin::Written };
            self.take_written(outline, sources, pragma, words);
        }
        for directive in &options.project.directives {
            self.follow_directive(outline, sources, directive);
        }
        for tried in &options.tried_pragmas {
            self.take_tried(outline, sources, tried);
        }
        self.settle_address_requests();
        self.inline_as_asked(outline);
        self.unroll_under_pipelines(outline);
        self.find_tasks(outline);
        self.host_globals = globals::of_the_host(outline, sources, &self.variables);
        self.unroll_unasked(outline, options);
        self.keep_constrained_modules(outline);
        self.mark_regions(outline, sources);
        let kept = outline
            .routines
            .iter()
            .zip(&self.inlining)
            .filter(|(_, asked)| **asked == Some(Inlining::Never));
        self.kept_apart = kept.map(|(routine, _)| routine.function.name.clone()).collect();
    }

    fn take_tried(&mut self, outline: &Outline, sources: &Sources, tried: &TriedPragma) {
        // With other macros, the program may no longer include the header.
        let Some(file) = sources.find(&tried.file) else { return };
        let line = Location { file, line: tried.line, column: 0 };
        let text = tried.directive.to_string();
        let pragma =
            self.pragmas.push(Pragma { location: line, text, origin: PragmaOrigin::Tried });
        let mut site = match self.site(outline, sources, pragma) {
            Ok(site) => site,
            Err(why) => return self.settle(pragma, Settled::Misplaced(why)),
        };
        match tried.anchor {
            Anchor::After => {}
            Anchor::InFunction => site.inside = None,
            Anchor::InLoop { column } => {
                let start = Some(Location { column, ..line });
                site.inside = self.loops.iter().position(|source| source.location == start);
            }
            Anchor::BeforeLoop { column } => site.location.column = column,
        }
        let directive = tried.directive.clone();
        let reading = Reading { directive, constraint: None, idle_settings: Vec::new() };
        if let Err(why) = self.follow_at(&site, Ok(reading)) {
            self.settle(pragma, why);
        }
    }

    pub(super) fn follow_one(
        &mut self,
        outline: &Outline,
        sources: &Sources,
        pragma: PragmaId,
        reading: Result<Reading, Unreadable>,
    ) -> Result<(), Settled> {
        if let Ok(Reading { directive: Directive::Kernel(hint), .. }) = reading {
            return self.hint_at_kernel(outline, sources, pragma, hint).map_err(Settled::Misplaced);
        }
        // Outside the design, it does not matter what a pragma says.
        let site = match (self.site(outline, sources, pragma), &reading) {
            (Err(_), Err(why)) if self.stands_before_top(outline, sources, pragma) => {
                return Err(Settled::Unreadable(why.clone()));
            }
            (site, _) => site.map_err(Settled::Misplaced)?,
        };
        self.follow_at(&site, reading)
    }

    pub(super) fn follow_at(
        &mut self,
        site: &Site,
        reading: Result<Reading, Unreadable>,
    ) -> Result<(), Settled> {
        let reading = reading.map_err(Settled::Unreadable)?;
        self.place(site, reading.directive).map_err(Settled::Misplaced)?;
        if let Some(constraint) = reading.constraint {
            self.constrain(site, constraint).map_err(Settled::Misplaced)?;
        }
        if !reading.idle_settings.is_empty() {
            self.settle(site.pragma, Settled::IdleSettings(reading.idle_settings));
        }
        Ok(())
    }

    fn hint_at_kernel(
        &mut self,
        outline: &Outline,
        sources: &Sources,
        pragma: PragmaId,
        hint: KernelHint,
    ) -> Result<(), Misplaced> {
        let top = &outline.routines[0];
        if !top.function.is_kernel || !self.stands_before_top(outline, sources, pragma) {
            return Err(Misplaced::NotOnTheKernel { top: top.name.into() });
        }
        let location = self.pragmas[pragma].location;
        let (kept, value) = match hint {
            KernelHint::Lanes(lanes) => (&mut self.kernel_hints.lanes, lanes),
            KernelHint::MostDimensions(most) => (&mut self.kernel_hints.most_dimensions, most),
        };
        if let Some(old) = kept.replace(Request { pragma, location, value }) {
            self.settle(old.pragma, Settled::Superseded { by_line: location.line });
        }
        Ok(())
    }

    /// Whether it is an attribute, and the next body to open is the top's.
    fn stands_before_top(&self, outline: &Outline, sources: &Sources, pragma: PragmaId) -> bool {
        let Pragma { location, text, .. } = &self.pragmas[pragma];
        let next_body = |at: Location| {
            let mut lines =
                sources[at.file].text.lines().enumerate().skip(at.line.max(1) as usize - 1);
            let (line, _) = lines.find(|(_, text)| text.contains('{'))?;
            Some((at.file, line))
        };
        super::ATTRIBUTES.iter().any(|name| text.starts_with(name))
            && outline.routines[0].location.and_then(next_body) == next_body(*location)
    }

    /// Of two pragmas that contradict each other, the later one counts.
    pub(super) fn supersede(&mut self, old: PragmaId, site: &Site) {
        self.constraints.retain(|request| request.pragma != old);
        self.settle(old, Settled::Superseded { by_line: site.location.line });
    }

    pub(super) fn settle(&mut self, pragma: PragmaId, evidence: Settled) {
        self.outcomes.push(Outcome { pragma, evidence });
    }

    pub(super) fn site<'a>(
        &self,
        outline: &'a Outline,
        sources: &'a Sources,
        pragma: PragmaId,
    ) -> Result<Site<'a>, Misplaced> {
        let Pragma { location, origin, .. } = self.pragmas[pragma];
        if let PragmaOrigin::Directive { target: Some(target), .. } = origin {
            let routines = outline.routines_at(target.function);
            let inside = target.inside;
            return Ok(Site { outline, sources, pragma, location, routines, inside });
        }
        let surrounds = |start: Option<Location>, last_line: u32| {
            start.is_some_and(|start| {
                let follows = origin == PragmaOrigin::Tried
                    && location.line == last_line
                    && start.line < last_line;
                start.file == location.file
                    && (start.line..=last_line).contains(&location.line)
                    && !follows
            })
        };
        let around = outline
            .routines
            .iter()
            .filter(|routine| surrounds(routine.location, routine.last_line));
        let Some(start) = around.filter_map(|routine| routine.location).max() else {
            return Err(Misplaced::OutsideDesign { top: outline.routines[0].name.into() });
        };
        let routines = outline.routines_at(start);
        let is_around = |source: &SourceLoop| {
            source.location >= Some(start) && surrounds(source.location, source.last_line)
        };
        let inside = (0..self.loops.len())
            .filter(|&at| is_around(&self.loops[at]))
            .max_by_key(|&at| self.loops[at].location);
        Ok(Site { outline, sources, pragma, location, routines, inside })
    }

    fn place(&mut self, site: &Site, directive: Directive) -> Result<(), Misplaced> {
        let inside = site.inside.ok_or(Misplaced::OutsideLoop);
        let replaced = match directive {
            Directive::Pipeline(pipelining) => match site.inside {
                Some(index) => self.loops[index]
                    .pipeline
                    .replace(site.request(pipelining))
                    .map(|old| old.pragma),
                None => return self.pipeline_function(site, pipelining),
            },
            Directive::Flatten { is_on } => {
                self.loops[inside?].flatten.replace(site.request(is_on)).map(|old| old.pragma)
            }
            Directive::TripCount { least, most } => self.loops[inside?]
                .trip_count
                .replace(site.request((least, most)))
                .map(|old| old.pragma),
            Directive::Dependence(dependence) => {
                return self.promise(site, site.inside, dependence);
            }
            Directive::Unroll(unrolling) => {
                self.transform(site, inside?, LoopWish::Unroll(unrolling));
                None
            }
            Directive::UnrollInside(unrolling) => return self.unroll_inside(site, unrolling),
            Directive::NextLoop(wishes) => return self.transform_next_loop(site, wishes),
            Directive::Kernel(_) => None,
            Directive::Inline(wish) => self.inline(site, wish)?,
            Directive::Partition { variable, style, dimension } => {
                let dimension = dimension.unwrap_or(1);
                self.split(site, &variable, Partition { style, dimension, parts: Parts::Banks })?
            }
            Directive::Reshape { variable, style, dimension } => {
                let dimension = dimension.unwrap_or(1);
                self.split(site, &variable, Partition { style, dimension, parts: Parts::Lanes })?
            }
            Directive::Pack { variable, packing } => {
                let declaration = site.variable(&variable)?;
                self.ask(site, declaration, VariableDirective::Packing(packing))
            }
            Directive::Constraint(constraint) => return self.constrain(site, constraint),
            Directive::Storage { variable, storage } => {
                let declaration = site.variable(&variable)?;
                self.ask(site, declaration, VariableDirective::Storage(storage))
            }
            Directive::Dataflow => {
                self.ask_for_region(site);
                None
            }
            Directive::Stream { variable, streaming } => {
                let declaration = site.variable(&variable)?;
                self.ask(site, declaration, VariableDirective::Stream(streaming))
            }
            Directive::Interface { name, port } => self.connect(site, name, port)?,
        };
        // The instances of a template may all name one global.
        if let Some(old) = replaced.filter(|&old| old != site.pragma) {
            self.supersede(old, site);
        }
        Ok(())
    }

    /// Outside any loop it speaks of each loop of its function.
    pub(super) fn promise(
        &mut self,
        site: &Site,
        of_loop: Option<usize>,
        mut dependence: Dependence,
    ) -> Result<(), Misplaced> {
        if let Some(subject) = &mut dependence.variable {
            let declaration = site.variable(&subject.name)?;
            let function = site.outline.routines[site.routines[0]].function;
            let accesses = |name: &str, line: u32| {
                through_pointer(site.outline.module, site.sources, function, name, line)
            };
            if let Some(pointer) = &declaration.through {
                subject.accesses = accesses(&pointer.name, pointer.line);
                subject.is_member = true;
            } else if declaration.is_pointer {
                subject.accesses = accesses(&declaration.name, declaration.line);
            }
            subject.name = declaration.name;
            subject.function = declaration.function;
        }
        let own = site.outline.loops.iter().filter(|written| written.routine == site.routines[0]);
        let loops: Vec<usize> = match of_loop {
            Some(index) => vec![index],
            None => own.filter_map(|written| written.source).collect(),
        };
        if loops.is_empty() {
            return Err(Misplaced::FunctionHasNoLoop);
        }
        for index in loops {
            self.loops[index].dependences.push(site.request(dependence.clone()));
        }
        Ok(())
    }

    fn pipeline_function(&mut self, site: &Site, pipelining: Pipelining) -> Result<(), Misplaced> {
        let Pipelining::On { ii } = pipelining else { return Err(Misplaced::NothingToTurnOff) };
        self.pipelined_routines.extend(&site.routines);
        for &routine in site.routines.iter().filter(|&&routine| routine != 0) {
            self.inlining[routine].get_or_insert(Inlining::Always);
        }
        let symbol = |&routine: &usize| site.outline.routines[routine].function.name.clone();
        let subjects = site.routines.iter().map(symbol).collect();
        self.pipelined_functions.push(site.request(PipelinedFunction { ii, subjects }));
        Ok(())
    }

    pub(super) fn ask(
        &mut self,
        site: &Site,
        declaration: Declaration,
        directive: VariableDirective,
    ) -> Option<PragmaId> {
        use VariableDirective::{Bundle, ControlRegister, Partition, Storage, Stream, StreamPort};
        let Declaration { name, function, line, through, .. } = declaration;
        let clashes = |old: &VariableRequest| {
            let is_same_matter = match (&old.request.value, &directive) {
                // That of a callee holds for other arrays too, so placement weighs the two.
                (Partition(_), Partition(_))
                    if self.on_parameters.contains(&old.request.pragma) =>
                {
                    false
                }
                (Partition(old), Partition(new)) => old.dimension == new.dimension,
                (VariableDirective::Packing(_), VariableDirective::Packing(_)) => true,
                (
                    Storage(_) | Bundle(_) | StreamPort(_),
                    Storage(_) | Bundle(_) | StreamPort(_),
                ) => true,
                (Stream(_), Stream(_)) => true,
                (ControlRegister { .. }, ControlRegister { .. }) => true,
                _ => false,
            };
            is_same_matter && (&old.name, &old.function, old.line) == (&name, &function, line)
        };
        let replaced = self
            .variables
            .iter()
            .position(clashes)
            .map(|at| self.variables.remove(at).request.pragma);
        self.variables.push(VariableRequest {
            name,
            is_member: through.is_some(),
            function,
            line,
            request: site.request(directive),
        });
        replaced
    }

    pub fn drop_requests_of_unrolled_loops(&mut self) {
        let mut idle = Vec::new();
        let mut partly_met = Vec::new();
        for source in self.loops.iter_mut().filter(|source| source.fate == LoopFate::Unrolled) {
            let pipeline = source.pipeline.take().map(|request| request.pragma);
            if source.is_straightened {
                partly_met.extend(pipeline)
            } else {
                idle.extend(pipeline)
            }
            idle.extend(source.flatten.take().map(|request| request.pragma));
            idle.extend(source.predication.take().map(|request| request.pragma));
            idle.extend(source.trip_count.take().map(|request| request.pragma));
        }
        for pragma in idle {
            self.settle(pragma, Settled::LoopUnrolled);
        }
        for pragma in partly_met {
            self.settle(pragma, Settled::LoopUnrolledAndStraightened);
        }
    }
}

impl Site<'_> {
    pub fn request<T>(&self, value: T) -> Request<T> {
        Request { pragma: self.pragma, location: self.location, value }
    }

    pub fn variable(&self, name: &str) -> Result<Declaration, Misplaced> {
        variables::find(
            self.outline,
            self.sources,
            &self.outline.routines[self.routines[0]],
            self.location,
            name,
        )
    }
}
