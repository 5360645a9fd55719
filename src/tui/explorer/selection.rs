//! The one cursor. Whatever it is on is the selection, and each other pane marks its matches and
//! scrolls to them.

use std::cmp::Reverse;
use std::sync::Arc;

use super::Explorer;
use crate::datapath::graph::{OpId, Region, RegionId};
use crate::design::Design;
use crate::explain::dataflow;
use crate::frontend::loops::LoopId;
use crate::origin::Purpose;
use crate::transform::ir::FunctionId;
use crate::tui::extras;
use crate::tui::layout::PaneId;
use crate::views::document::{Line, Link, Role, Span, text_of};
use crate::views::{explain, ir, operation};

impl Explorer {
    /// Selects what the cursor of a pane is on.
    pub(super) fn select_in(&mut self, id: PaneId) {
        self.select(self.pane(id).links().to_vec(), Some(id));
    }

    /// After a rebuild. A diagram and the timeline are drawn from the selection, so the source
    /// leads for them.
    pub(super) fn select_again(&mut self) {
        let current = self.arrangement.current();
        self.select_in(if current == PaneId::Timeline || self.is_diagram(current) {
            PaneId::Source
        } else {
            current
        });
    }

    /// The cursor of `leader` stays where it is.
    pub(super) fn select(&mut self, links: Vec<Link>, leader: Option<PaneId>) {
        self.selection = links;
        for id in PaneId::FIVE {
            self.relink(id);
            if Some(id) != leader && !self.is_diagram(id) {
                self.reveal_matches(id);
            }
        }
        if leader != Some(PaneId::Timeline) {
            self.bring_selection_into_timeline();
        }
        self.follow_with_panel();
    }

    /// Marks a pane's matches afresh.
    pub(super) fn relink(&mut self, id: PaneId) {
        if id == PaneId::Twin {
            self.take_twin(self.pane(id).sheet.clone());
        } else if self.is_diagram(id) {
            self.draw_diagram();
        } else if id != PaneId::Panel {
            let keys = self.pane(id).sheet.shared_keys(&self.selection);
            self.pane_mut(id).mark(keys);
        }
    }

    /// Scrolls to the heart of the selection: the weightiest operation of the copy at hand.
    pub(super) fn reveal_matches(&mut self, id: PaneId) {
        let heart = self.heart();
        let function = heart.and_then(|link| link.function).or(self.copy);
        let pane = self.pane_mut(id);
        let of_heart = pane.sheet.rows_with(&pane.sheet.shared_keys(heart.as_slice()));
        let rank = |row: &usize| {
            let line = &pane.lines()[*row];
            (
                of_heart.binary_search(row).is_err(),
                line.links[0].function != function,
                line.is_minor,
            )
        };
        if let Some(row) = pane.matches.iter().copied().min_by_key(rank) {
            pane.reveal(row);
        }
    }

    /// None for a line that makes no operation, such as a declaration, whatever else it is linked
    /// to.
    fn heart(&self) -> Option<Link> {
        let first = self.selection.get(..1)?;
        let own = first.iter().copied().find(|link| link.op.is_some());
        own.or_else(|| self.work_of(first).first().copied().filter(|link| link.op.is_some()))
    }

    pub(super) fn selected_work(&self) -> Vec<Link> {
        self.work_of(&self.selection)
    }

    /// The links of the operations that some links stand for: those of the copy at hand first, then
    /// by weight.
    fn work_of(&self, links: &[Link]) -> Vec<Link> {
        let Some((design, bars)) = self.design().zip(self.builds.bars.as_ref()) else {
            return Vec::new();
        };
        let mut work: Vec<Link> = bars.whole.matching_links(links).copied().collect();
        work.sort_by_cached_key(|link| {
            let weight = link
                .function
                .zip(link.op)
                .map(|(function, op)| operation::weight(&design, function, op));
            (link.op.is_none(), self.copy.is_some() && link.function != self.copy, Reverse(weight))
        });
        work
    }

    pub(super) fn selected_region(&self) -> Option<(FunctionId, RegionId, Option<OpId>)> {
        let own = self.selection.iter().copied().find(|link| link.region.is_some());
        // Of a line's copies, one that ran has more to show.
        let has_run = |link: &Link| {
            let place = self.builds.run.as_ref().zip(link.function.zip(link.region));
            place.is_some_and(|(run, (function, region))| {
                run.functions[function].regions[region].iterations > 0
            })
        };
        let work = || {
            let work = self.selected_work();
            work.iter()
                .copied()
                .find(|link| self.copy.is_none() && has_run(link))
                .or(work.first().copied())
        };
        let link = own.or_else(work)?;
        Some((link.function?, link.region?, link.op))
    }

    /// The loop that starts on the selected line, or else the innermost one around the selection.
    pub(super) fn selected_loop(&self) -> Option<LoopId> {
        let design = self.design()?;
        let by_line = || {
            let at = self.selection.iter().find_map(|link| link.origin.location)?;
            let around = design.program.loops.iter().filter(|(_, source)| {
                source.location.is_some_and(|start| {
                    start.file == at.file && (start.line..=source.last_line).contains(&at.line)
                })
            });
            around.max_by_key(|(_, source)| source.location).map(|(id, _)| id)
        };
        let by_work = || self.selected_work().iter().find_map(|link| link.source_loop);
        self.selection.iter().find_map(|link| link.source_loop).or_else(by_line).or_else(by_work)
    }

    /// What the status line says of the selection: what it is for, where its buffers are, and what
    /// it costs.
    pub fn describe_selection(&self) -> Option<Line> {
        let (design, first) = (self.design()?, self.selection.first()?);
        if first.origin.purpose != Purpose::Program && first.buffer.is_none() {
            return Some(Line::new(explain::purpose(first.origin.purpose), Role::Muted));
        }
        let mut buffers = Vec::new();
        for buffer in
            self.selection.iter().chain(&self.selected_work()).filter_map(|link| link.buffer)
        {
            buffers.extend(Some(buffer).filter(|buffer| !buffers.contains(buffer)));
        }
        if first.origin.location.is_none() && buffers.is_empty() {
            return Some(Line::new(explain::purpose(Purpose::Program), Role::Muted));
        }
        let mut line = Line::default();
        for buffer in buffers.into_iter().take(4) {
            line = line
                .with(&design.program.buffers[buffer].name, Role::Strong)
                .with(" is in ", Role::Plain);
            line.spans.extend(
                ir::spaces(&design, [buffer]).into_iter().chain([Span::new("   ", Role::Plain)]),
            );
        }
        // On a low screen the hints need the room.
        let cost = explain::summary(&design, &self.work_of(&[*first]))
            .filter(|_| !self.frame.hints.is_empty());
        Some(line.with(cost.unwrap_or_default(), Role::Muted))
    }

    /// Starts on the line that a lesson names, on a dataflow pragma, or on the weightiest operation
    /// of the busiest loop. Until the call has run, that is taken for the one with the highest II.
    pub(super) fn place_first_cursor(&mut self, design: &Design) {
        let cycles_in = |function, id, region: &Region| {
            let totals = self.builds.run.as_ref().map(|run| run.functions[function].regions[id]);
            totals.map(|totals| (region.pipelined && totals.iterations > 0, totals.active))
        };
        let regions = design
            .modules
            .iter()
            .filter(|&(function, _)| !design.program.functions[function].is_library);
        let regions = regions.flat_map(|(function, module)| {
            let rank = |(id, region)| {
                (
                    (cycles_in(function, id, region), module.schedule.regions[id].ii()),
                    function,
                    region,
                )
            };
            module.datapath.regions.iter().map(rank).collect::<Vec<_>>()
        });
        let link = regions.max_by_key(|&(rank, _, region)| (rank, region.ops.len())).and_then(
            |(_, function, region)| {
                let heaviest =
                    region.ops.iter().max_by_key(|&&op| operation::weight(design, function, op))?;
                Some(operation::link(design, function, *heaviest))
            },
        );
        let of_region =
            dataflow::regions(design).first().and_then(|&it| dataflow::location(design, it));
        let link = of_region.map(|pragma| Link::from(Some(pragma))).or(link);
        let pane = self.pane(PaneId::Source);
        let named = self.lesson.and_then(|lesson| {
            let start = self.setup.tour.lessons[lesson].start.as_ref()?;
            pane.lines().iter().position(|line| text_of(&line.spans).contains(start))
        });
        let row = named.or_else(|| {
            pane.sheet.rows_with(&pane.sheet.shared_keys(link.as_slice())).first().copied()
        });
        self.pane_mut(PaneId::Source).reveal(row.unwrap_or(0));
    }

    pub(super) fn toggle_unoptimised(&mut self) {
        self.shows_unoptimised ^= true;
        self.set_focus(PaneId::Ir);
        self.show_ir();
    }

    pub(super) fn show_ir(&mut self) {
        let Some(built) = self.builds.built.clone() else { return };
        self.close_passes();
        let sheet = if self.shows_unoptimised {
            let ready = self.builds.extras.as_ref().map(|extras| extras.unoptimised.clone());
            ready.unwrap_or_else(|| extras::unoptimised(&built.design))
        } else {
            self.copy.map_or(built.ir.clone(), |copy| {
                Arc::new(ir::document(&built.design, Some(copy)).into())
            })
        };
        self.pane_mut(PaneId::Ir).show(sheet);
        self.relink(PaneId::Ir);
        self.reveal_matches(PaneId::Ir);
    }
}
