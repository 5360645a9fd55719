//! Which stages a trial runs again. Its design must always be that of a build from scratch.

use std::sync::Arc;

use super::compile_from;
use crate::design::Design;
use crate::directive::{
    Anchor, Directive, Edit, Flag, PartitionStyle, Pipelining, Place, Port, Space, Storage,
    TriedPragma, Unrolling,
};
use crate::frontend::Session;
use crate::testing::Kernel;
use crate::{explain, memory};

const SUM: &str = "int scale[4] = {1, 2, 3, 4};
float f(const float a[64], int k) {
  float copy[64], sum = 0;
  for (int i = 0; i < 64; i++)
    copy[i] = a[i] * scale[i & 3];
  for (int i = 0; i < 64; i++)
    sum += copy[i ^ k];
  return sum;
}";
const DECLARATIONS: u32 = 3;
const FIRST_LOOP: u32 = 4;

#[derive(Debug, PartialEq)]
enum Start {
    Clang,
    Import,
    Transform,
    Placement,
    Scheduling,
}

#[track_caller]
fn check(kernel: &Kernel, edit: Edit, expected: Start) {
    let (before, first) = compile_from(None, &kernel.options, &mut Session::new()).unwrap();
    let options = kernel.options.with(edit);
    let (trial, second) = compile_from(Some(&first), &options, &mut Session::new()).unwrap();
    let (afresh, _) = compile_from(None, &options, &mut Session::new()).unwrap();
    assert_eq!(all_that_shows(&trial), all_that_shows(&afresh));
    assert_ne!(all_that_shows(&trial), all_that_shows(&before), "the edit changes nothing");

    // Each run of clang's optimiser gives a module of its own.
    let start = if !Arc::ptr_eq(&before.translation.after, &trial.translation.after) {
        Start::Clang
    } else if !first.imported.is(&second.imported) {
        Start::Import
    } else if !first.transformed.is(&second.transformed) {
        Start::Transform
    } else if !Arc::ptr_eq(&before.memory, &trial.memory) {
        Start::Placement
    } else {
        Start::Scheduling
    };
    assert_eq!(start, expected);
}

fn all_that_shows(design: &Design) -> String {
    let mut text = memory::print::plan(&design.program, &design.memory);
    text += &format!("{:?}\n{:?}\n", explain::pragmas::outcomes(design), design.warnings);
    text.extend(design.verilog().iter().map(|file| file.text.as_str()));
    text
}

#[track_caller]
fn check_flag(flag: Flag, expected: Start) {
    check(&Kernel::c(SUM), Edit::Flag(flag), expected);
}

#[track_caller]
fn check_pragma(line: u32, directive: Directive, expected: Start) {
    let kernel = Kernel::c(SUM);
    let file = kernel.options.files[0].clone();
    check(
        &kernel,
        Edit::Pragma(TriedPragma { file, line, anchor: Anchor::After, directive }),
        expected,
    );
}

fn on_a_bundle(name: &str) -> Directive {
    let port = Port::Axi { bundle: Some("own".into()), address: None };
    Directive::Interface { name: name.into(), port }
}

#[test]
fn another_clock_keeps_the_placement() {
    check_flag(Flag::Clock { period_ps: 5000 }, Start::Scheduling);
}

#[test]
fn with_fast_math_the_clock_decides_how_a_sum_is_split() {
    let kernel = Kernel::c(SUM).with(|options| options.fast_math = true);
    check(&kernel, Edit::Flag(Flag::Clock { period_ps: 4000 }), Start::Transform);
}

#[test]
fn a_flag_that_moves_a_buffer_restarts_at_placement() {
    check_flag(Flag::Place(Place { buffer: "copy".into(), space: Space::Ddr }), Start::Placement);
    check_flag(Flag::ArgsInBram, Start::Placement);
}

#[test]
fn another_part_restarts_at_placement() {
    check_flag(Flag::Device("xczu3eg".into()), Start::Placement);
}

#[test]
fn another_width_starts_afresh() {
    check_flag(Flag::Width(4), Start::Clang);
}

#[test]
fn a_pragma_that_moves_a_buffer_runs_no_clang() {
    let storage = Storage { space: Space::Lutram, ram_type: None };
    let directive = Directive::Storage { variable: "copy".into(), storage };
    check_pragma(DECLARATIONS, directive, Start::Import);
}

#[test]
fn a_pragma_that_splits_a_buffer_runs_no_clang() {
    let style = PartitionStyle::Cyclic(2);
    let directive = Directive::Partition { variable: "copy".into(), style, dimension: None };
    check_pragma(DECLARATIONS, directive, Start::Import);
}

#[test]
fn a_pragma_on_an_argument_s_port_runs_no_clang() {
    let ram = Directive::Interface { name: "a".into(), port: Port::Ram(None) };
    check_pragma(DECLARATIONS, ram, Start::Import);
    check_pragma(DECLARATIONS, on_a_bundle("a"), Start::Import);
}

#[test]
fn another_ii_runs_no_clang() {
    check_pragma(FIRST_LOOP, Directive::Pipeline(Pipelining::On { ii: Some(3) }), Start::Import);
}

#[test]
fn a_pragma_that_llvm_must_hear_of_runs_clang() {
    check_pragma(FIRST_LOOP, Directive::Unroll(Unrolling::By(2)), Start::Clang);
    // LLVM took the global for a constant, which it no longer is once the host owns it.
    check_pragma(DECLARATIONS, on_a_bundle("scale"), Start::Clang);
}

#[test]
fn an_unrolling_that_was_withdrawn_is_replayed() {
    let kernel = Kernel::c(
        "int f(const int a[64], int n) {
           int sum = 0;
           for (int i = 0; i < n; i++) {
           #pragma HLS unroll
             sum += a[i];
           }
           return sum;
         }",
    );
    let file = kernel.options.files[0].clone();
    let pragma = TriedPragma { file, line: 2, anchor: Anchor::After, directive: on_a_bundle("a") };
    check(&kernel, Edit::Pragma(pragma), Start::Import);
}
