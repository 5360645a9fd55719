//! What the compiler does unasked: which loop it pipelines, and where a width goes.

use serde_json::Value;

use crate::support::Lab;

fn report(name: &str, source: &str, flags: &str) -> Value {
    Lab::with(name, source).json(&format!("report {name} --json {flags}"))
}

fn cycles(name: &str, source: &str, flags: &str) -> f64 {
    report(name, source, flags)["run"]["cycles"].as_f64().unwrap()
}

#[track_caller]
fn gains_from_four_lanes(name: &str, source: &str, flags: &str, least: f64) {
    let gain = cycles(name, source, flags) / cycles(name, source, &format!("{flags} --width 4"));
    assert!(gain >= least, "{flags}: four lanes are {gain:.2} times as fast");
}

/// The outer loop is at line 2, and the inner one at line 4.
fn nest(outer: &str, trips: u32, inner: &str, term: &str) -> String {
    format!(
        "void f(const int a[1024], int b[64], int k) {{
         for (int i = 0; i < 64; i++) {{ {outer}
           int s = a[i];
           for (int t = 0; t < {trips}; t++) {{ {inner}
             s = s * 3 ^ {term};
           }}
           b[i] = s;
         }} }}"
    )
}

fn is_unrolled(source: &str) -> bool {
    let report = report("k.c", source, "--no-simulation");
    report["loops"].as_array().unwrap().iter().any(|row| row["limit"] == "unrolled")
}

fn why(source: &str, line: u32) -> String {
    let text = Lab::with("k.c", source).succeeds(&format!("why k.c {line} --no-trials"));
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_short_inner_loop_is_unrolled_and_both_loops_say_so() {
    let source = nest("", 3, "", "a[3 * i + t]");
    assert!(why(&source, 4).contains("with it unrolled the loop at line 2 can be the pipeline"));
    assert!(why(&source, 2).contains("need not wait for their 3 iterations"));
}

#[test]
fn a_longer_one_is_unrolled_only_if_memory_keeps_up() {
    assert!(is_unrolled(&nest("", 12, "", "a[t]")));
    assert!(why(&nest("", 12, "", "a[12 * i + t]"), 2).contains("12 accesses to one array"));
    assert!(!is_unrolled(&nest("", 17, "", "a[t]")));
}

#[test]
fn a_short_loop_may_have_any_form() {
    let loops = [
        "int b = 5; while (b--) s = s * 3 ^ b;",
        "int b = 0; do s = s * 3 ^ b; while (++b < taps);",
        "for (int weight : weights) s = s * weight ^ 1;",
        "for (const int *p = a; p != a + 3; p++) s = s * 3 ^ *p;",
        "for (int r = 0; r < 3; r++) for (int c = r; c < 3; c++) if (s & 4) s ^= s >> c;",
        "s = stir(s, 4);",
    ];
    let ii = |inner: &str| {
        let source = format!(
            "static int stir(int s, int n) {{ for (int t = 0; t < n; t++) s ^= s << t; return s; }}
             void f(const int a[64], int out[64]) {{ \
             int taps = 4; const int weights[] = {{3, 5, 7}};
             for (int i = 0; i < 64; i++) {{ int s = a[i];\n{inner}\nout[i] = s; }} }}"
        );
        let report = report("k.cpp", &source, "--top f --no-simulation");
        report["loops"].as_array().unwrap().iter().find(|row| row["line"] == 3).unwrap()["ii"]
            .as_u64()
    };
    for inner in loops {
        assert_eq!(ii(inner), Some(1), "{inner}");
    }
    assert_eq!(ii("for (int t = 0; t < 4 && s > t; t++) s /= 3;"), None);
    assert_eq!(ii("s = stir(s, 2) + stir(s + 1, 500);"), None);
}

#[test]
fn copies_that_would_be_large_are_not_made() {
    assert!(why(&nest("", 7, "", "s / (k + t)"), 2).contains("the copies would be large"));
}

#[test]
fn a_pragma_on_either_loop_wins() {
    for words in ["pipeline", "pipeline off", "loop_flatten", "unroll factor=1"] {
        let source = nest("", 3, &format!("_Pragma(\"HLS {words}\")"), "t");
        assert!(!is_unrolled(&source), "{words}");
    }
    assert!(!is_unrolled(&nest("_Pragma(\"HLS pipeline off\")", 3, "", "t")));
}

#[test]
fn a_stencil_gains_from_lanes_with_every_clang() {
    let source = "void f(const short in[1024], short out[1024]) {
        for (int x = 1; x < 1023; x++) out[x] = in[x - 1] + in[x] + in[x + 1]; }";
    for clang in [14, 19, 22] {
        gains_from_four_lanes("k.c", source, &format!("--clang clang-{clang}"), 2.7);
    }
}

#[test]
fn rows_that_leave_a_remainder_gain_from_lanes() {
    let source = "void f(const short in[32][64], int out[32], int n) {
        for (int y = 0; y < 32; y++) {
            int s = 0;
            for (int x = 0; x < n; x++) s += in[y][x];
            out[y] = s;
        } }";
    for clang in [14, 19, 22] {
        gains_from_four_lanes("k.c", source, &format!("--arg n=43 --clang clang-{clang}"), 2.3);
    }
}

#[test]
fn the_width_of_a_kernel_for_one_work_item_goes_to_its_loops() {
    let source =
        "__kernel void f(__global short *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }";
    gains_from_four_lanes("k.cl", source, "--arg n=2000", 3.5);
}

#[test]
fn two_calls_in_a_pipeline_are_instances_of_one_module() {
    let source = "static float g(float x, float y) {
        #pragma HLS inline off
            return x * y + x; }
        void f(const float a[64], const float b[64], float c[64], float k, float l) {
            for (int i = 0; i < 64; i++) c[i] = g(a[i], k) - g(b[i], l); }";
    let lab = Lab::with("k.c", source);
    lab.succeeds("emit k.c -o out --args bram");
    let report: Value = serde_json::from_str(&lab.read("out/report.json")).unwrap();
    assert_eq!(report["loops"][0]["ii"], 1);
    assert_eq!(report["modules"].as_array().unwrap().len(), 2);
    assert_eq!(lab.read("out/rtl/f.v").matches(" g fn_g_").count(), 2);
    assert!(lab.read("out/rtl/g.v").contains("gatelens_float_multiply"));
    assert!(!lab.read("out/rtl/f.v").contains("gatelens_float_multiply"));
}

/// A delay line under a loop that cannot be a pipeline. It is shifted at line 6, and summed at 7.
fn delay_line(samples: u32, taps: u32, pragma: &str, index: &str) -> String {
    format!(
        "int f(unsigned x) {{
         static int line[24]; int sum = 0;
         for (int t = 0; t < {samples}; t++) {{
           while (x % 3 == 1) x /= 5;
           line[0] = x += line[{index}];
           for (int i = 23; i > 0; i--) line[i] = line[i - 1];
           for (int i = 0; i < {taps}; i++) {{ {pragma}
             sum ^= line[i] + i; }}
         }}
         return sum; }}"
    )
}

#[test]
fn short_loops_are_unrolled_if_their_arrays_then_need_no_ram() {
    let source = delay_line(50, 16, "", "23");
    assert!(why(&source, 6).contains("with all of those unrolled the arrays need no RAM"));
    assert_eq!(report("k.c", &source, "")["buffers"][0]["space"], "register");
}

#[test]
fn they_all_stay_if_one_must() {
    assert!(!is_unrolled(&delay_line(50, 16, "", "x % 24")));
    assert!(!is_unrolled(&delay_line(50, 17, "", "23")));
    assert!(!is_unrolled(&delay_line(50, 16, "\n#pragma HLS pipeline\n", "23")));
}

#[test]
fn they_stay_if_they_start_seldom() {
    assert!(!is_unrolled(&delay_line(15, 16, "", "23")));
}

/// The copy is at line 4.
fn copy(element: &str, trips: u32, pragma: &str, term: &str) -> String {
    format!(
        "int f(int x) {{
         static {element} from[400], to[400];
         from[x & 255] = x;
         for (int i = 0; i < {trips}; i++) {{ {pragma}
           to[i] = {term}; }}
         return to[x >> 8 & 255]; }}"
    )
}

fn uses_both_ports(source: &str) -> bool {
    why(source, 4).contains("so it uses both")
}

#[test]
fn a_long_copy_or_fill_takes_half_the_cycles() {
    for term in ["from[i]", "x"] {
        let source = copy("short", 400, "", term);
        assert!(uses_both_ports(&source));
        assert!(cycles("k.c", &source, "") < 210.0);
    }
}

#[test]
fn but_not_at_the_price_of_blocks_or_arithmetic() {
    assert!(!uses_both_ports(&copy("int", 400, "", "from[i]")));
    assert!(!uses_both_ports(&copy("short", 400, "", "from[i] * x")));
    assert!(!uses_both_ports(&copy("short", 399, "", "from[i]")));
    assert!(!uses_both_ports(&copy("short", 400, "\n#pragma HLS unroll factor=1\n", "from[i]")));
}

#[test]
fn only_a_small_array_is_banked_for_a_loop_that_strides() {
    let explained = |words: u32| {
        let source = format!(
            "int f(int n) {{ static int s[{words}];
             for (int j = 0; j < n; j++) {{
               s[4 * j] += s[4 * j + 1]; s[4 * j + 2] ^= s[4 * j + 3] + 1; }}
             return s[n]++; }}"
        );
        let text = Lab::with("k.c", &source).succeeds("why k.c s --no-trials --arg n=4");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(explained(32).contains("so it is dealt to 4 banks"));
    assert!(!explained(64).contains("so it is dealt"));
}
