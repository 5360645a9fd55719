//! A few lines of C, and the area that they come to.

use crate::device::Area;
use crate::testing::Kernel;

fn area(source: &str) -> Area {
    Kernel::c(source).design().area.total
}

/// Beyond the handshake of a function that only passes its argument on.
#[track_caller]
fn check_luts(source: &str, expected: u32) {
    let handshake = area("int f(int a) { return a; }").lut;
    assert_eq!(area(source).lut - handshake, expected);
}

#[test]
fn gates_that_fit_one_lut_share_it() {
    check_luts("int f(int a, int b) { return a ^ b; }", 32);
    check_luts("int f(int a, int b, int c, int d) { return ((a & b) ^ c) | d; }", 32);
}

#[test]
fn a_bit_with_a_constant_operand_takes_no_lut() {
    check_luts("int f(int a, int b) { return a ^ (b & 0x0f00f000); }", 8);
}

#[test]
fn an_adder_takes_a_lut_for_each_bit_unless_it_adds_a_constant() {
    check_luts("int f(int a, int b) { return a + b; }", 32);
    check_luts("int f(int a) { return a + 5; }", 0);
}

#[test]
fn a_comparison_takes_two_luts_for_three_bits() {
    check_luts("int f(unsigned a, unsigned b) { return a < b; }", 22);
}

#[test]
fn bits_of_a_register_that_are_constant_or_equal_take_no_flip_flop() {
    let whole = area("int f(int a) { return a; }").ff;
    assert_eq!(area("int f(int a) { return a & 0xff00ff; }").ff, whole - 16);
    assert_eq!(area("int f(int a) { return a >> 8; }").ff, whole - 8);
}

#[test]
fn a_callee_does_not_build_the_bits_that_its_caller_drops() {
    let with = |mask: &str| {
        area(&format!(
            "__attribute__((noinline)) static int mix(int a, int b) {{ return a ^ b; }}
             int f(int a, int b) {{ return mix(a, b) & {mask}; }}"
        ))
    };
    assert_eq!(with("0xff0000ff").lut - with("0xf000000f").lut, 8);
}

#[test]
fn a_tile_of_a_constant_factor_that_only_shifts_takes_no_dsp_block() {
    assert_eq!(area("double f(double a, double b) { return a * b; }").dsp, 11);
    assert_eq!(area("double f(double a) { return a * 0.3; }").dsp, 9);
    assert_eq!(area("double f(double a) { return a * 0.25; }").dsp, 0);
}

#[test]
fn a_ram_does_not_keep_the_bits_that_nothing_reads() {
    let blocks = |result: &str| {
        let source = format!(
            "{result} f(long x, int at) {{
                 long table[1024];
                 for (int i = 0; i < 1024; i++) table[i] = x ^ i;
                 return table[at];
             }}"
        );
        area(&source).bram18
    };
    assert_eq!((blocks("long"), blocks("int")), (4, 2));
}

#[test]
fn a_burst_of_odd_records_needs_a_multiplier_for_its_size() {
    let blocks = |members: &str| {
        let source = format!(
            "struct point {{ long x, y, z, w[{members}]; }};
             long f(const struct point *p, int n) {{
                 long sum = 0;
                 for (int i = 0; i < n; i++) sum += p[i].x ^ p[i].y ^ p[i].z;
                 return sum;
             }}"
        );
        area(&source).dsp
    };
    assert_eq!((blocks("0"), blocks("1")), (2, 0));
}
