//! Getting about: the cursor, the focus, the mouse, and following a call.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::Explorer;
use crate::datapath::graph::OpKind;
use crate::design::Design;
use crate::origin::InstructionId;
use crate::transform::ir::FunctionId;
use crate::tui::command::Direction;
use crate::tui::layout::PaneId;
use crate::tui::pane::GUTTER_WIDTH;
use crate::views::document::{Link, width_of};
use crate::views::network;
use crate::views::operation::{buffer_link, function_link};
use crate::views::rows::{Folding, Row, fold};
use crate::views::text::counted;

const WHEEL_ROWS: usize = 3;
const SIDEWAYS_CELLS: usize = 8;

/// Somewhere to come back to.
pub struct Place {
    pane: PaneId,
    row: usize,
    selection: Vec<Link>,
    copy: Option<FunctionId>,
    entered: Option<InstructionId>,
}

impl Explorer {
    pub(super) fn step(&mut self, direction: Direction, rows: usize) {
        let id = self.focus();
        if self.is_diagram(id) {
            return self.step_in_diagram(direction, rows);
        }
        let is_plain_text = id == PaneId::Panel && !self.panel_has_cursor();
        let pane = self.pane_mut(id);
        if is_plain_text {
            // With nothing to point at, the text moves at once.
            let shown = pane.visible_rows();
            pane.cursor =
                *if direction == Direction::Forward { shown.last() } else { shown.first() }
                    .unwrap_or(&0);
            return pane.move_to(direction.step(pane.cursor, rows));
        }
        let row = direction.step(pane.cursor, rows);
        self.move_cursor(id, row);
    }

    pub(super) fn move_cursor(&mut self, id: PaneId, row: usize) {
        self.pane_mut(id).move_to(row);
        if id != PaneId::Panel || !self.pane(id).links().is_empty() {
            self.select_in(id);
        }
    }

    pub(super) fn scroll_sideways(&mut self, id: PaneId, direction: Direction) {
        if self.kind_of(id) == PaneId::Timeline {
            self.pan_time(direction);
        } else {
            self.pane_mut(id).scroll_sideways(direction, SIDEWAYS_CELLS);
        }
    }

    pub(super) fn search_for(&mut self, text: &str, direction: Direction) {
        let id = self.focus();
        match self.pane(id).search(text, direction) {
            Some(row) => self.move_cursor(id, row),
            None => self.complain(format!("This pane has no `{text}`.")),
        }
    }

    /// The selection stays, so that the cursor can visit all its matches. Where this pane has no
    /// other, those of the other panes take their turns.
    pub(super) fn next_match(&mut self, direction: Direction) {
        let id = self.focus();
        let has_choices = self.pane(id).lines().iter().any(|line| line.choice.is_some());
        let is_choosing = id == PaneId::Panel && has_choices;
        if let Some(text) = self.search.clone().filter(|_| !is_choosing) {
            return self.search_for(&text, direction);
        }
        if id == PaneId::Panel {
            let pane = self.pane_mut(id);
            if let Some(row) = pane.next_of(&pane.landmarks(), direction) {
                // What it heads should be in view too.
                pane.move_to(row + pane.height() / 2);
                self.move_cursor(id, row);
            }
            return;
        }
        let panes = if self.pane(id).matches.len() > 1 { vec![id] } else { PaneId::FIVE.to_vec() };
        for id in panes {
            if let Some(row) = self.pane(id).next_of(&self.pane(id).matches, direction) {
                self.pane_mut(id).move_to(row);
            }
        }
    }

    pub(super) fn set_focus(&mut self, id: PaneId) {
        self.is_panel_focused = id == PaneId::Panel;
        if !self.is_panel_focused {
            self.arrangement.bring_forward(id);
        }
        self.follow_with_panel();
    }

    pub(super) fn next_pane(&mut self, direction: Direction) {
        let shown = PaneId::FIVE.into_iter().filter(|&id| !self.arrangement.is_hidden(id));
        let ring: Vec<_> = shown.chain(self.topic.as_ref().map(|_| PaneId::Panel)).collect();
        let here = ring.iter().position(|&id| id == self.focus()).unwrap_or(0);
        self.set_focus(ring[direction.around(here, ring.len())]);
    }

    pub(super) fn follow(&mut self) {
        if self.is_panel_focused {
            return self.take_choice();
        }
        if self.focus() == PaneId::Timeline && self.host.shows_queue {
            return self.enter_launch();
        }
        let Some(design) = self.design() else { return };
        let links = [self.selection.clone(), self.selected_work()].concat();
        let callee = links.iter().find_map(|link| {
            match design.datapath(link.function?).ops[link.op?].kind {
                OpKind::Call(callee) | OpKind::Result { callee, .. } => Some(callee),
                _ => None,
            }
        });
        if let Some(call) = self.folded_call(&design).filter(|_| callee.is_none()) {
            return self.enter(&design, &call);
        }
        let cycle = self.pane(PaneId::Timeline).links().iter().find_map(|link| link.cycle);
        match (callee, links.iter().find_map(|link| link.buffer)) {
            (None, _) if self.focus() == PaneId::Timeline && cycle.is_some() => {
                self.go_to_cycle(cycle.unwrap_or(0))
            }
            (Some(callee), _) if design.program.functions[callee].process.is_some() => {
                self.go_to(network::inside(&design, callee));
            }
            (Some(callee), _) => {
                self.go_to(function_link(&design, callee));
                self.follow_copy(&design, Some(callee));
            }
            (None, Some(buffer)) => self.go_to(buffer_link(&design, buffer)),
            (None, None) => self.complain(
                "There is no call or buffer here to follow. LLVM inlines small functions.",
            ),
        }
    }

    /// The first inlined library call, or multiplication by a constant, among the selection's operations.
    fn folded_call(&self, design: &Design) -> Option<Row> {
        let work = self.selected_work();
        let function = work
            .first()
            .filter(|_| self.selection[0].op.is_some() || self.focus() != PaneId::Timeline)?
            .function?;
        let ops: Vec<_> = work
            .iter()
            .filter(|link| link.function == Some(function))
            .filter_map(|link| link.op)
            .collect();
        fold(design, function, &ops, Folding { is_open: true, ..self.folding })
            .into_iter()
            .find(|row| row.whole.is_some() && row.ops.len() > row.copies)
    }

    fn enter(&mut self, design: &Design, call: &Row) {
        self.go_to(call.links(design)[0]);
        self.folding.entered = call.whole.map(|whole| whole.instruction);
        self.set_focus(PaneId::Datapath);
        let size = counted(call.ops.len() as u64, "operation");
        self.say(format!("Inside {}: {size}. Backspace folds them again.", call.name));
    }

    /// Makes the IR pane show the memory spaces of one copy of a function, or of all.
    pub(super) fn follow_copy(&mut self, design: &Design, copy: Option<FunctionId>) {
        let functions = &design.program.functions;
        let copy = copy.filter(|&id| {
            functions.values().filter(|other| other.symbol == functions[id].symbol).count() > 1
        });
        if std::mem::replace(&mut self.copy, copy) != copy {
            self.show_ir();
            self.select(self.selection.clone(), None);
        }
    }

    pub(super) fn go_to(&mut self, link: Link) {
        let pane = self.arrangement.current();
        self.trail.push(Place {
            pane,
            row: self.pane(pane).cursor,
            selection: self.selection.clone(),
            copy: self.copy,
            entered: self.folding.entered,
        });
        self.select(vec![link], None);
        // A function of our own runtime has no lines in the user's source.
        self.set_focus(if self.pane(pane).matches.is_empty() { PaneId::Datapath } else { pane });
    }

    pub(super) fn come_back(&mut self) {
        if self.trail.is_empty() && self.show_queue() {
            return;
        }
        let (Some(place), Some(design)) = (self.trail.pop(), self.design()) else {
            return self.complain("Nothing was followed, so there is nowhere to come back to.");
        };
        self.folding.entered = place.entered;
        self.refit_datapath();
        self.follow_copy(&design, place.copy);
        self.select(place.selection, None);
        self.set_focus(place.pane);
        self.pane_mut(place.pane).move_to(place.row);
    }

    /// False if the mouse only moved.
    pub(super) fn point(&mut self, mouse: MouseEvent) -> bool {
        let at = Position::new(mouse.column, mouse.row);
        let under = self.frame.panes.iter().copied().find(|&id| self.pane(id).area.contains(at));
        let tab = self.frame.tabs().find(|(_, _, area)| area.contains(at)).map(|(id, ..)| id);
        match (mouse.kind, under, tab) {
            (MouseEventKind::Down(MouseButton::Left), _, Some(id)) => self.set_focus(id),
            (MouseEventKind::Down(MouseButton::Left), Some(id), _) => self.click(id, at),
            (MouseEventKind::ScrollDown, Some(id), _) => {
                self.pane_mut(id).scroll(Direction::Forward, WHEEL_ROWS)
            }
            (MouseEventKind::ScrollUp, Some(id), _) => {
                self.pane_mut(id).scroll(Direction::Back, WHEEL_ROWS)
            }
            (MouseEventKind::ScrollRight, Some(id), _) => {
                self.scroll_sideways(id, Direction::Forward)
            }
            (MouseEventKind::ScrollLeft, Some(id), _) => self.scroll_sideways(id, Direction::Back),
            _ => return false,
        }
        true
    }

    fn click(&mut self, id: PaneId, at: Position) {
        self.message = None;
        if id != PaneId::Twin {
            self.set_focus(id);
        }
        let pane = self.pane(id);
        let y = usize::from(at.y - pane.area.y).checked_sub(1 + pane.header_rows());
        let Some(row) = y.and_then(|y| pane.visible_rows().get(y).copied()) else { return };
        if id == PaneId::Twin {
            let links = self.links_from_twin(&pane.lines()[row].links);
            self.select(links, None);
        } else if self.is_diagram(id) {
            let (line, x) = (
                &pane.lines()[row],
                (usize::from(at.x - pane.area.x) + pane.left)
                    .saturating_sub(1 + usize::from(GUTTER_WIDTH)),
            );
            let span = (0..line.spans.len()).find(|&index| width_of(&line.spans[..=index]) > x);
            if let Some(link) = span.and_then(|index| line.spans[index].link) {
                self.select(vec![line.links[usize::from(link)]], None);
            }
        } else {
            // The text stays under the pointer.
            let top = pane.top;
            self.move_cursor(id, row);
            self.pane_mut(id).top = top;
        }
    }
}
