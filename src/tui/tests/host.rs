//! A host program's launches in the panes.

use std::process::Command;

use super::Desk;
use crate::cli::explore::Arguments;
use crate::tui::Headless;
use crate::tui::layout::PaneId::Timeline;

const KERNELS: &str = "\
kernel void count(global int *a, int n) {
  for (int i = 0; i < n; i++) a[i] += 1;
}
kernel void scale(global int *a, global int *b) {
  b[get_global_id(0)] = a[get_global_id(0)] * GAIN;
}
";

const HOST: &str = r#"
#include "host.h"
int main(int count, char **words) {
  static char text[999];
  fread(text, 1, sizeof text, fopen(words[1], "r"));
  open_device();
  cl_program program = program_of(text);
  OK(clBuildProgram(program, 0, NULL, "-DGAIN=3", NULL, NULL));
  cl_kernel first = clCreateKernel(program, "count", NULL);
  cl_kernel second = clCreateKernel(program, "scale", NULL);
  cl_mem a = ramp(1024), b = ramp(1024);
  int n = 200;
  SET(first, 0, a), SET(first, 1, n), SET(second, 0, a), SET(second, 1, b);
  launch(first, 1), launch(second, 1024);
  OK(clEnqueueReadBuffer(queue, b, CL_TRUE, 0, 4, &n, NO_EVENTS));
  printf("the first is %d\n", n);
}
"#;

fn open(kernels: &str) -> Desk {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::write(path("k.cl"), kernels).unwrap();
    std::fs::write(path("host.c"), HOST).unwrap();
    let headers = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/tests/product/hosts");
    let mut clang = Command::new("clang");
    clang.current_dir(&folder).args(["host.c", headers, "-w", "-lOpenCL", "-o", "host"]);
    assert!(clang.status().unwrap().success());
    let mut arguments = Arguments::default();
    arguments.host.program = vec![path("host").into(), path("k.cl").into()];
    Desk { headless: Headless::new(arguments.into(), (200, 50)).unwrap(), folder }
}

/// Of each launch, as the queue has them now.
fn times(desk: &Desk) -> Vec<String> {
    let launches =
        desk.headless.explorer.pane(Timeline).lines().iter().filter(|it| it.choice.is_some());
    launches.map(|line| line.note[0].text().to_owned()).collect()
}

#[test]
fn the_queue_is_the_outermost_zoom() {
    let mut desk = open(KERNELS);
    desk.shows("k.cl › scale").shows("launch 2 of 2").shows("command queue").shows("write 4 KiB");
    desk.hides("trial").press("O").shows("the first is 3").press("<Esc>");
    desk.press("5").is_at(Timeline, "scale 1024 by 16").press("k<Enter>");
    desk.shows("k.cl › count").shows("launch 1 of 2").shows(" a cell").hides("command queue");
    desk.press(">>>").shows("cycle ").press("<<<<<<").is_at(Timeline, "count 1 by 1");
    desk.press("M").shows("k.cl › scale").press("g<Enter>").shows("Put the cursor on a launch");
}

#[test]
fn saves_and_trials_replay_the_launches() {
    let mut desk = open(KERNELS);
    let before = times(&desk);
    desk.edit("i < n", "i < 4 * n");
    let edited = times(&desk);
    assert!(edited[0] != before[0] && edited[1] == before[1], "{before:?} {edited:?}");
    desk.press("+").shows("width 2");
    assert_ne!(times(&desk)[1], before[1]);
    desk.press("R").press("S").shows("Recommended width 2").press("<Esc>");
    assert_eq!(times(&desk), edited);

    desk.edit("global int *b)", "global int *b, int more)").shows("no longer takes as many");
    desk.edit(", int more)", ")").edit("* GAIN", "* 5").press("rO").shows("the first is 5");
}

#[test]
fn a_program_that_does_not_build_opens_at_its_error() {
    let mut desk = open(&KERNELS.replace("GAIN", "gain"));
    desk.shows("k.cl:5:").edit("gain", "GAIN").press("r").shows("launch 2 of 2");
}
