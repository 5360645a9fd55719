//! The search, from its key to the file.

use std::fs;
use std::sync::atomic::AtomicBool;

use crossterm::event::{Event, KeyCode};

use super::Desk;
use crate::frontend::Session;
use crate::tui::explorer::Effect;

const HISTOGRAM: &str = "void histogram(const unsigned char pixels[256], unsigned bins[16]) {
  for (int i = 0; i < 256; i++) bins[pixels[i] / 16]++;
}
";

fn cycles(desk: &Desk) -> u64 {
    desk.headless.explorer.builds.run.as_ref().unwrap().cycles
}

#[test]
fn the_best_point_opens_beside_the_original_and_can_be_written() {
    let mut desk = Desk::with(&[("histogram.c", HISTOGRAM)], (160, 60));
    let original = cycles(&desk);
    desk.press("*z").shows("times as fast").shows("Copy bins on chip").shows("Pareto front");
    let tuned = cycles(desk.press("|").shows("the original"));
    assert!(10 * tuned < original, "{tuned} against {original}");
    assert_eq!(fs::read_to_string(desk.source()).unwrap(), HISTOGRAM);

    // The same search comes back, with the original as its start.
    desk.press("*").shows("times as fast").press("dy");
    assert!(fs::read_to_string(desk.source()).unwrap().contains("#pragma gatelens forward"));
    assert_eq!(cycles(&desk), tuned);
    assert_eq!(cycles(desk.press("U")), original);
}

#[test]
fn esc_stops_the_search_and_keeps_the_best_so_far() {
    let mut desk = Desk::with(&[("histogram.c", HISTOGRAM)], (160, 60));
    let explorer = &mut desk.headless.explorer;
    explorer.input(&Event::Key(KeyCode::Char('*').into()));
    let (sender, reports) = std::sync::mpsc::channel();
    for effect in explorer.take_effects() {
        if let Effect::Start(job) = effect {
            let report = |news| drop(sender.send(news));
            job.run(&mut Session::new(), &AtomicBool::new(false), &report);
        }
    }
    explorer.receive(reports.recv().unwrap());
    desk.shows("so far").shows("Esc stops").press("<Esc>");

    // What was already on its way changes nothing.
    for report in reports.try_iter() {
        desk.headless.explorer.receive(report);
    }
    desk.shows("stopped after").shows("Copy bins on chip").hides("Forward recent writes");
    desk.press("<Esc>").hides("stopped after");
}
