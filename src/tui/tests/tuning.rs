//! The search, from its key to the file.

use std::fs;

use super::Desk;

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
