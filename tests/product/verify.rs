//! `verify` must notice what is wrong, and not only pass what is right.

use crate::support::{Lab, MIRROR};

#[test]
fn verilator_agrees_too() {
    assert!(
        Lab::with("k.c", MIRROR)
            .succeeds("verify k.c --simulator verilator")
            .contains("in Verilator")
    );
}

#[test]
fn a_broken_promise_is_found() {
    let text = "void count(const unsigned char px[64], int out[4]) {\n int bins[4] = {0};
        for (int i = 0; i < 64; i++) {\n#pragma HLS dependence variable=bins inter false
            bins[px[i] & 3] = bins[px[i] & 3] * bins[px[i] & 3] % 1009 + 2; }
        for (int i = 0; i < 4; i++) out[i] = bins[i]; }";
    Lab::with("k.c", text).run("verify k.c").fails_with("in the native program");
}

#[test]
fn verilog_that_differs_from_the_timeline_is_found() {
    let lab = Lab::with("k.c", "int twice(int x) { return 2 * x; }");
    let real = which::which("vvp").unwrap();
    let path = format!("{}:{}", lab.path("").display(), std::env::var("PATH").unwrap());
    for (edit, words) in [
        ("s/^cycles /cycles 1/", "in the timeline"),
        ("s/^return ./return 7/", "the result is"),
        ("s/^return ./return x/", "unknown"),
    ] {
        lab.write_script("vvp", &format!("{} \"$@\" | sed '{edit}'", real.display()));
        lab.finish(lab.command("verify k.c").env("PATH", &path)).fails_with(words);
    }
}

/// `SLIP` is 1 in the hardware, and 0 in the native program.
fn with_a_slip(text: &str) -> Lab {
    let slip =
        "#include <math.h>\n#ifdef __SYNTHESIS__\n#define SLIP 1\n#else\n#define SLIP 0\n#endif\n";
    Lab::with("k.c", format!("{slip}{text}"))
}

#[test]
fn the_native_program_is_not_compiled_for_synthesis() {
    let lab = with_a_slip("int f(int x) { return x + SLIP; }");
    let said = lab.run("verify k.c --arg x=5");
    said.fails_with("the result is 6 in the hardware, but 5 in the native program");
    said.fails_with("`__SYNTHESIS__` is defined for the hardware only");
    lab.succeeds("verify k.c -D__SYNTHESIS__");
}

#[test]
fn every_bit_that_is_not_padding_is_compared() {
    let lab = with_a_slip(
        "struct Flags { char tag; unsigned low : 3, : 2, high : 9; };
         union Either { struct { char small; int large; } apart; short together; };
         void field(struct Flags flags[2]) { flags[1].high ^= SLIP << 8; }
         struct Flags result(int x) { return (struct Flags){1, x, SLIP}; }
         void member(union Either *either) { either->together = SLIP << 8; }
         void padding(struct Flags *flags) { flags->low = 5, ((char *)flags)[1] |= SLIP << 3, ((char *)flags)[3] = SLIP; }",
    );
    lab.run("verify k.c --top field")
        .fails_with("byte 2 of `flags[1]` is 0x20 in the hardware, but 0x00");
    lab.run("verify k.c --top result").fails_with("byte 1 of the result");
    lab.run("verify k.c --top member").fails_with("byte 1 of `either[0]`");
    lab.succeeds("verify k.c --top padding");
}

#[test]
fn a_large_float_hides_no_wrong_small_one() {
    let lab = with_a_slip(
        "void f(float out[2], float x) { out[0] = x * (1 + 1e-4f * SLIP), out[1] = 1e9f * logf(x); }",
    );
    lab.run("verify k.c").fails_with("`out[0]` is");
}

#[test]
fn a_reordered_sum_may_cancel_but_not_be_wrong() {
    let lab = with_a_slip(
        "float sum(const float a[64], float error) {
           float s = 0;
           for (int i = 0; i < 64; i++) s += a[i];
           return s + SLIP * error; }",
    );
    let terms = Vec::from_iter((1..=32).map(|index| 1000.0 / f64::from(index)));
    let terms = Vec::from_iter(
        terms.iter().map(f64::to_string).chain(terms.iter().map(|term| format!("-{term}"))),
    );
    let command = format!("verify k.c --fast-math --arg a={}", terms.join(","));
    assert!(
        lab.succeeds(&format!("{command} --arg error=0")).contains("(1 beyond the last digits")
    );
    lab.run(&format!("{command} --arg error=0.5")).fails_with("the result is");
}

#[test]
fn one_function_may_magnify_the_last_digit_of_another() {
    // The native side stands for a library whose `coshf` is one unit higher.
    let lab = with_a_slip(
        "float f(float x, float error) { return logf(SLIP ? coshf(x) : nextafterf(coshf(x), 2)) + SLIP * error; }",
    );
    assert!(
        lab.succeeds("verify k.c --arg x=0.01 --arg error=0").contains("(1 beyond the last digits")
    );
    lab.run("verify k.c --arg x=0.01 --arg error=2e-5").fails_with("the result is");
}

#[test]
fn the_lines_that_never_ran_are_named() {
    let lab = Lab::with(
        "k.c",
        "int clip(int x) {
           if (x > 100) x = 100;
           if (x < 0) {
             x = -x;

             x /= 3;
           }
           return x;
         }
         int main(void) { return clip(7) != 7; }",
    );
    assert!(lab.succeeds("verify k.c --arg x=5").contains("not checked: part of k.c:2, k.c:4-6\n"));
    assert!(lab.succeeds("verify k.c --arg x=-5").contains("not checked: part of k.c:2\n"));
    lab.write(
        "k.cpp",
        "struct Guard { int *count; ~Guard() { ++*count; } };
         template <class T> T size(T x) { return x < 0 ?\n -x : x; }
         int f(int x) { int count = 0; { Guard guard{&count}; x = size(x) + size<long>(x); } return x + count; }",
    );
    assert!(lab.succeeds("verify k.cpp").ends_with("not checked: part of k.cpp:3\n"));
    lab.write("k.c", MIRROR);
    assert!(lab.succeeds("verify k.c").ends_with("every line of the design ran\n"));
    lab.write(
        "k.cl",
        "kernel void f(global int *a, global int *b) {\n if (a[0] < 0)\n b[get_global_id(0)] = 1;\n a[1] = 2; }",
    );
    assert!(lab.succeeds("verify k.cl").ends_with("not checked: k.cl:3\n"));
}

#[test]
fn what_was_not_compared_does_not_pass() {
    let lab = Lab::with("k.ll", "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n");
    lab.run("verify k.ll").fails_with("--no-source");
    assert!(!lab.succeeds("verify k.ll --no-source").contains("Source"));
}

#[test]
fn a_native_run_that_never_ends_fails() {
    let lab = with_a_slip("int f(int x) { for (volatile int on = !SLIP; on;);\n return x; }");
    let said = lab.finish(lab.command("verify k.c").env("GATELENS_NATIVE_SECONDS", "1"));
    said.fails_with("did not finish within 1 s");
    assert!(said.out.contains("Verilog    ok"), "{said:?}");
}

#[test]
fn a_call_that_never_returns_is_compared_as_far_as_it_ran() {
    let text = "int count(volatile unsigned a[64], int n) {\n// CONTROL\n for (unsigned i = 0; n; i++) a[i % 64] = i; return 1; }";
    let lab = Lab::with("k.c", text);
    let said = lab.run("verify k.c --cycle-limit 500");
    said.fails_with("does not return");
    assert!(
        said.out.contains("Verilog    ok") && said.out.contains("Source     not compared"),
        "{said:?}"
    );
    // The RAM changes in every cycle, so the two must stop in the same one.
    assert!(
        lab.succeeds("verify k.c --cycle-limit 500 --no-source --args bram")
            .contains("(64 values changed)")
    );
    lab.write("k.c", text.replace("// CONTROL", "#pragma HLS interface s_axilite port=return"));
    for limit in [1, 9] {
        lab.succeeds(&format!("verify k.c --cycle-limit {limit} --no-source --args bram"));
    }
}

#[test]
fn undefined_behaviour_is_explained() {
    let lab = Lab::with("k.c", "int f(int *a, int n) {\n return a[n]; }");
    let said = lab.run("verify k.c --arg n=500000000");
    said.fails_with("undefined behaviour");
    assert!(said.out.contains("Verilog    ok") && said.errors.contains("k.c:2:"), "{said:?}");
}

#[test]
fn yosys_finds_the_block_ram_that_was_estimated() {
    let lab = Lab::with(
        "k.c",
        "short swap(int at, short x) { static short t[256]; short old = t[at & 255]; t[x & 255] = x; return old; }",
    );
    let text = lab.succeeds("verify k.c --synth --no-simulation --device ice40hx8k");
    let blocks: Vec<_> = text.lines().filter_map(|line| line.split_whitespace().nth(4)).collect();
    assert_eq!(blocks, ["BRAM4", "1", "1"]);
}
