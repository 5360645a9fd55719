//! Starting the user's test bench, and moving between its calls.

use std::sync::Arc;

use super::{Effect, Explorer};
use crate::options::Options;
use crate::sim::trace::Run;
use crate::tui::command::Direction;
use crate::tui::job::Job;
use crate::user_bench;

impl Explorer {
    pub(super) fn toggle_bench(&mut self) {
        let runs_bench = !self.options.runs_bench;
        if runs_bench && self.design().is_some_and(|design| !user_bench::exists(&design)) {
            return self.complain(
                "There is no test bench: no `main` that calls the top, and no --bench-file.",
            );
        }
        self.adopt(Options { runs_bench, ..self.options.clone() });
        if runs_bench {
            self.say(
                "The test bench now runs on every save. O shows what it prints, and r stops it.",
            );
        }
    }

    pub(super) fn step_call(&mut self, direction: Direction) {
        if self.step_launch(direction) {
            return;
        }
        let bench = self.builds.run.as_ref().and_then(|run| run.bench.clone());
        let Some((design, (series, shown))) = self.design().zip(bench) else {
            return self.complain("There is only the one call. r runs a test bench.");
        };
        let here = series.kept.iter().position(|call| call.number == shown.number).unwrap_or(0);
        let call = series.kept[direction.around(here, series.kept.len())].clone();
        self.effects.push(Effect::Start(Job::Call { design, series, call }));
    }

    pub(super) fn take_call(&mut self, run: Arc<Run>) {
        self.forget_time();
        self.show_run(run);
    }
}
