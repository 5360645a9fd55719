//! From a trial to the file. This is the only code that writes a user's source.

use super::Explorer;
use super::panel::Topic;
use crate::experiment::{Refusal, Rewrite};
use crate::tui::layout::PaneId;
use crate::views::rewrite::refusal;

impl Explorer {
    /// The remedy or the design under the cursor, with the pragmas that are being tried, since it
    /// was measured on top of them.
    pub(super) fn preview_remedies(&mut self) {
        let Some(design) = self.design() else { return };
        let choice = self.pane(PaneId::Panel).line().and_then(|line| line.choice);
        let options = match (&self.topic, choice, self.chosen_point()) {
            (Some(Topic::Why { remedies, .. }), Some(index), _)
                if !remedies[index].has_pragmas() =>
            {
                return self.complain(refusal(&Refusal::IsAFlag));
            }
            (Some(Topic::Why { remedies, .. }), Some(index), _) => &remedies[index].options,
            (_, _, Some(point)) => &point.options,
            _ => &self.options,
        };
        if options.tried_pragmas.is_empty() {
            return self.complain("Press w or *, go to a remedy with n, and press d again.");
        }
        match Rewrite::of(&options.tried_pragmas, &design.translation.sources) {
            Ok(rewrites) => self.open_panel(Topic::Preview(rewrites)),
            Err(why) => self.complain(refusal(&why)),
        }
    }

    pub(super) fn write_preview(&mut self) {
        let Some(Topic::Preview(rewrites)) = &self.topic else {
            return self.complain("There is nothing to confirm: d shows a remedy as a diff first.");
        };
        let rewrites = rewrites.clone();
        self.close_panel();
        if self.carry_out(&rewrites, "Written. U takes it back.") {
            self.written.push(rewrites);
        }
    }

    pub(super) fn undo_writing(&mut self) {
        let Some(last) = self.written.last() else {
            return self.complain("Nothing has been written, so there is nothing to take back.");
        };
        let reversed: Vec<Rewrite> = last.iter().map(Rewrite::reversed).collect();
        if self.carry_out(&reversed, "The file is as it was before.") {
            self.written.pop();
        }
    }

    /// False if the file is untouched.
    fn carry_out(&mut self, rewrites: &[Rewrite], news: &'static str) -> bool {
        if let Err(why) = Rewrite::write_all(rewrites) {
            self.complain(refusal(&why));
            return false;
        }
        self.options.tried_pragmas.clear();
        self.news = Some(news);
        self.files_changed();
        true
    }
}
