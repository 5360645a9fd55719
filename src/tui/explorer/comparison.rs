//! Side by side: the pane in use twice, for the baseline and for this build.
//!
//! The baseline's pane is the *twin*. It has no cursor of its own, and follows the selection. Ids
//! mean nothing from one design to another, so the two are linked by their lines of source.

use std::cmp::Reverse;
use std::sync::Arc;

use super::baseline::Baseline;
use super::diagrams::DatapathMode;
use super::{Effect, Explorer};
use crate::datapath::graph::RegionId;
use crate::transform::ir::FunctionId;
use crate::tui::drawing::Drawing;
use crate::tui::job::{Job, Lane};
use crate::tui::layout::PaneId;
use crate::tui::line_map::LineMap;
use crate::tui::sheet::{Sheet, keys};
use crate::views::comparison;
use crate::views::datapath::Shape;
use crate::views::document::{Document, Line, Link};
use crate::views::operation::weight;
use crate::views::timeline::{self, LABEL_CELLS, Window};

/// Of both timelines on an exported page.
const EXPORTED_CELLS: usize = 80 - LABEL_CELLS;

#[derive(Default)]
pub struct Comparison {
    pub differences: Document,
    /// For each line of this build's source, the baseline's; and the other way round.
    there: LineMap,
    back: LineMap,
    /// What the twin shows or is waiting for. The panes of text need no drawing.
    shown: Option<(PaneId, Option<Drawing>)>,
    /// The baseline's lines that it has marked.
    followed: Option<Vec<Link>>,
}

impl Explorer {
    /// On a row of a sweep, that row is built and set beside the baseline.
    pub(super) fn toggle_comparison(&mut self) {
        let row = self.chosen_row();
        if row.is_none() && self.leave_comparison() || self.builds.built.is_none() {
            return;
        }
        if self.chosen_point().is_some() {
            self.pin_the_original();
        }
        if self.builds.baseline.is_none() && self.builds.being_pinned.is_none() {
            self.pin_this_build();
            self.say("Pinned. Now change the width, a remedy or the source.");
        }
        if let Some((_, options)) = row {
            self.close_panel();
            self.message = None;
            self.adopt(options);
        }
        if self.arrangement.current() == PaneId::Source {
            self.set_focus(PaneId::Timeline);
        }
        self.arrangement.is_doubled = true;
        self.arrangement.is_zoomed = false;
        self.compare_afresh();
    }

    /// False if there was none.
    pub(super) fn leave_comparison(&mut self) -> bool {
        self.comparison = Comparison::default();
        let was_shown = std::mem::take(&mut self.arrangement.is_doubled);
        self.effects.extend(was_shown.then_some(Effect::Cancel(Lane::Twins)));
        was_shown
    }

    /// The baseline, while it is on screen.
    pub fn compared(&self) -> Option<&Baseline> {
        self.builds.baseline.as_ref().filter(|_| self.arrangement.is_doubled)
    }

    /// For when either of the two is another build, or has just run.
    pub(super) fn compare_afresh(&mut self) {
        let Some((baseline, built)) = self.compared().zip(self.builds.built.as_ref()) else {
            return self.pane_mut(PaneId::Twin).show(Arc::default());
        };
        let Some(now) = self.builds.history.last() else { return };
        let pinned = (baseline.name.as_str(), &baseline.record, &*baseline.built.design);
        let [old, new] = [&baseline.built, built].map(|it| &it.design.translation.sources);
        self.comparison = Comparison {
            differences: comparison::document(pinned, (now, &built.design)),
            there: LineMap::new(new, old),
            back: LineMap::new(old, new),
            ..Comparison::default()
        };
    }

    /// What a line of the twin stands for in this build.
    pub fn links_from_twin(&self, links: &[Link]) -> Vec<Link> {
        translated(links, &self.comparison.back)
    }

    /// Brings the twin in step with the pane in use, and with the selection.
    pub(super) fn follow_with_twin(&mut self) {
        let Some(baseline) = self.compared() else { return };
        let source = self.pane(PaneId::Source);
        let rows = source.matches.iter().map(|&row| &source.lines()[row]);
        let selected: Vec<Link> = rows.flat_map(|line| line.links.first().copied()).collect();
        let links = translated(&selected, &self.comparison.there);

        let kind = self.arrangement.current();
        let drawing = self.drawing_for_twin(baseline, kind, &links);
        if self.comparison.shown != Some((kind, drawing)) {
            let (design, run) = (baseline.built.design.clone(), baseline.run.clone());
            let text = baseline.sheet_of_text(kind);
            let is_another_kind = self.comparison.shown.is_none_or(|(old, _)| old != kind);
            self.comparison.shown = Some((kind, drawing));
            self.effects.push(match drawing {
                Some(drawing) => {
                    Effect::Start(Job::Draw { lane: Lane::Twins, design, run, drawing })
                }
                None => Effect::Cancel(Lane::Twins),
            });
            if is_another_kind {
                self.take_twin(text.unwrap_or_default());
            }
        }
        if self.comparison.followed.as_ref() != Some(&links) {
            self.mark_in_twin(&links);
            self.comparison.followed = Some(links);
        }
        if !self.is_diagram(PaneId::Twin) {
            self.pane_mut(PaneId::Twin).left = self.pane(kind).left;
        }
    }

    pub(super) fn take_twin(&mut self, sheet: Arc<Sheet>) {
        self.pane_mut(PaneId::Twin).show(sheet);
        self.comparison.followed = None;
    }

    fn mark_in_twin(&mut self, links: &[Link]) {
        let Some(design) = self.compared().map(|it| it.built.design.clone()) else { return };
        let rank = |line: &Line| {
            let op = line.links.first().and_then(|link| link.function.zip(link.op));
            (line.is_minor, Reverse(op.map(|(function, op)| weight(&design, function, op))))
        };
        let pane = self.pane_mut(PaneId::Twin);
        let sheet = pane.sheet.clone();
        pane.mark(sheet.shared_keys(links));
        let is_marked = |link: &Link| keys(link).any(|key| pane.keys.contains(&key));
        let first_box = sheet.document.boxes.iter().find(|patch| patch.links.iter().any(is_marked));
        let first_row = pane.matches.iter().copied().min_by_key(|&row| rank(&pane.lines()[row]));
        match (first_box, first_row) {
            (Some(patch), _) => pane.reveal_box(patch),
            (None, Some(row)) => pane.reveal(row),
            (None, None) => {}
        }
    }

    fn drawing_for_twin(
        &self,
        baseline: &Baseline,
        kind: PaneId,
        links: &[Link],
    ) -> Option<Drawing> {
        let place = || baseline.busiest_region(links);
        let top = baseline.built.design.program.top;
        Some(match (kind, self.datapath_mode) {
            (PaneId::Datapath, DatapathMode::Bars) => Drawing::Bars(Shape {
                folding: self.folding.without_entry(),
                ..self.datapath_shape()
            }),
            (PaneId::Datapath, DatapathMode::Graph) => {
                let start = baseline.built.design.datapath(top).regions.keys().next();
                let (function, region) = place().or(start.map(|region| (top, region)))?;
                Drawing::Graph(function, region, self.folding.without_entry())
            }
            (PaneId::Datapath, DatapathMode::States) => {
                Drawing::States(place().map_or(top, |(function, _)| function))
            }
            (PaneId::Timeline, _) => {
                let own = self.clock.window?;
                // Single cycles are counted from where the selection starts, in each of the two.
                let start_there =
                    place().zip(baseline.run.as_ref()).and_then(|((function, region), run)| {
                        run.functions[function].regions[region].first_cycle
                    });
                let starts = start_there.zip(self.start_of_selection());
                let first_cycle = match starts.filter(|_| own.cycles_per_cell == 1) {
                    Some((there, (here, _))) => (own.first_cycle + there).saturating_sub(here),
                    None => own.first_cycle,
                };
                let folding = own.folding.without_entry();
                Drawing::Timeline(Window { first_cycle, cursor: None, folding, ..own })
            }
            _ => return None,
        })
    }

    /// For a hand-out: a pane of the baseline and the same of this build, the timelines with the
    /// whole of both calls on one scale.
    pub fn whole_documents(&self, baseline: &Baseline, id: PaneId) -> [Document; 2] {
        let pinned = &baseline.built;
        let runs = baseline.run.as_ref().zip(self.builds.run.as_ref());
        let (PaneId::Timeline, Some((old, new)), Some(design)) = (id, runs, self.design()) else {
            let sheet = match id {
                PaneId::Datapath => Some(pinned.datapath.clone()),
                _ => baseline.sheet_of_text(id),
            };
            return [sheet.unwrap_or_default().document.clone(), self.whole_document(id)];
        };
        let cycles_per_cell = old.cycles.max(new.cycles).div_ceil(EXPORTED_CELLS as u64).max(1);
        let window = Window { cycles_per_cell, cells: EXPORTED_CELLS, ..Window::staircase() };
        [(&pinned.design, old), (&design, new)].map(|(design, run)| {
            let mut document = timeline::pane(design, run, &window);
            document.lines.push(Default::default());
            document.lines.extend(timeline::all_tables(design, run).wrapped(100).lines);
            document
        })
    }
}

impl Baseline {
    fn sheet_of_text(&self, kind: PaneId) -> Option<Arc<Sheet>> {
        match kind {
            PaneId::Source => Some(self.source.clone()),
            PaneId::Ir => Some(self.built.ir.clone()),
            PaneId::Verilog => Some(self.built.verilog.clone()),
            _ => None,
        }
    }

    /// Of those that have work of these lines.
    fn busiest_region(&self, links: &[Link]) -> Option<(FunctionId, RegionId)> {
        let work = self.built.datapath.matching_links(links);
        let cycles = |&(function, region): &(FunctionId, RegionId)| {
            self.run.as_ref().map(|run| run.functions[function].regions[region].active)
        };
        work.filter_map(|link| link.function.zip(link.region)).min_by_key(|it| Reverse(cycles(it)))
    }
}

/// By their lines alone.
fn translated(links: &[Link], lines: &LineMap) -> Vec<Link> {
    let places = links.iter().filter_map(|link| link.origin.location);
    let others = places.filter_map(|at| lines.get(at));
    let mut links: Vec<Link> = others.map(|at| Link::from(Some(at))).collect();
    links.dedup();
    links
}
