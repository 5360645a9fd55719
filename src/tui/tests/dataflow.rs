//! A dataflow region in the panes.

use super::Desk;
use crate::tui::layout::PaneId::Source;

#[test]
fn a_region_is_a_graph_with_a_lane_for_each_process() {
    let mut desk = Desk::open("slow_stage.cpp");
    desk.press("g/HLS dataflow<Enter><Esc>");
    desk.shows("interval 599").shows("↳ raw · FIFO of 2").shows("slowest · latency");
    desk.shows(">>>>").shows("starved");
    desk.press("w").shows("smooth is the slowest process");
}

#[test]
fn enter_goes_inside_a_process() {
    let mut desk = Desk::open("slow_stage.cpp");
    desk.press("3g/■ smooth<Enter><Esc><Enter>").is_at(Source, "level");
}

#[test]
fn stepping_shows_the_words_in_a_fifo() {
    let mut desk = Desk::open("deadlock.cpp");
    desk.shows("deadlock after 39 cycles").shows("waits to write `around`");
    desk.press("@38<Enter>b").shows("around FIFO  2 of 2");
}

#[test]
fn why_tries_the_depths_of_a_fifo() {
    let mut desk = Desk::open("deadlock.cpp");
    desk.press("g/2> around<Enter><Esc>w<End>").shows("loses no cycle is 64").shows("A cure");
}
