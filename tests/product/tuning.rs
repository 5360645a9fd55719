//! `tune`, and the remedies of several steps: what is written down must give the cycles that the
//! trial gave, and the results of the original.

use serde_json::Value;

use crate::support::Lab;

const HISTOGRAM: &str = "\
void histogram(const unsigned char pixels[256], unsigned bins[16]) {
  for (int i = 0; i < 256; i++) bins[pixels[i] / 16]++;
}
";

const ROW_SUMS: &str = "\
void row_sums(const float m[16][300], float sums[16]) {
  for (int r = 0; r < 16; r++) {
    float sum = 0;
    for (int c = 0; c < 300; c++) sum += m[r][c];
    sums[r] = sum;
  }
}
";

fn report(lab: &Lab, design: &str) -> Value {
    lab.json(&format!("report {design} --json --ddr-latency 32"))
}

fn carry_out(lab: &Lab, edits: &Value) {
    for edit in edits.as_array().unwrap().iter().rev() {
        let file = edit["file"].as_str().unwrap();
        let [line, remove] = ["line", "remove"].map(|key| edit[key].as_u64().unwrap() as usize);
        let insert = edit["insert"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let text = lab.read(file);
        let mut lines: Vec<&str> = text.lines().collect();
        lines.splice(line - 1..line - 1 + remove, insert);
        lab.write(file, lines.join("\n") + "\n");
    }
}

/// Carries out the fastest remedy, holds it to its word, and gives the report of the result.
#[track_caller]
fn best_remedy(lab: &Lab, design: &str, subject: &str) -> Value {
    let why = lab.json(&format!("why {design} {subject} --json --ddr-latency 32"));
    let remedies = why["remedies"].as_array().unwrap().iter();
    let exact = remedies
        .filter(|it| it["caution"].is_null() && it["flags"][0].is_null() && it["gain"] == true);
    let best = exact.min_by_key(|it| it["cycles"].as_u64()).unwrap_or_else(|| panic!("{why:#}"));
    carry_out(lab, &best["edits"]);
    let after = report(lab, design);
    assert_eq!(after["run"]["cycles"], best["cycles"], "{best:#}");
    after
}

fn ii_of_longest_loop(report: &Value) -> Option<u64> {
    let loops = report["loops"].as_array().unwrap().iter();
    loops.max_by_key(|row| row["trips"].as_u64())?["ii"].as_u64()
}

#[test]
fn the_copy_takes_the_cycles_of_the_story_and_the_source_stays() {
    let lab = Lab::with("h.c", HISTOGRAM);
    let tuning = lab.json("tune h.c -o fast.c --json --ddr-latency 32");
    assert_eq!(lab.read("h.c"), HISTOGRAM);
    let tuned = report(&lab, "fast.c");
    assert_eq!(tuned["run"]["cycles"], tuning["best"]["cycles"]);
    assert!(tuned["run"]["cycles"].as_u64() < Some(450), "{tuning:#}");
    assert!(tuned["pragmas"].as_array().unwrap().iter().all(|it| it["status"] == "applied"));
    assert_eq!(tuning["steps"][0]["limit"], "the call waits for `bins` in DDR");
    lab.succeeds("verify fast.c");

    carry_out(&lab, &tuning["edits"]);
    assert_eq!(lab.read("h.c"), lab.read("fast.c"));
}

#[test]
fn a_source_is_never_written_over() {
    let lab = Lab::with("h.c", HISTOGRAM);
    lab.run("tune h.c -o ./h.c").fails_with("never changes");
    lab.run("tune h.c -o .").fails_with("never changes");
    assert_eq!(lab.read("h.c"), HISTOGRAM);
}

#[test]
fn a_budget_is_kept_even_at_the_cost_of_speed() {
    let source = "int f(int x) {
                    int sum = 0;
                    for (int i = 0; i < 64; i++) sum += (x ^ i) * (x + i) + (x - i) * (x | i);
                    return sum;
                  }";
    let lab = Lab::with("f.c", source);
    lab.write("gatelens.toml", "[targets]\ndsp = 3\n");
    let tuning = lab.json("tune f.c --json");
    assert_eq!(tuning["original"]["fits"], false);
    assert!(tuning["best"]["area"]["dsp"].as_u64() <= Some(3), "{tuning:#}");

    lab.write("gatelens.toml", "[targets]\nlut = 1\n");
    lab.run("tune f.c -o small.c").fails_with("keeps the budget");
    assert!(!lab.path("small.c").exists());
}

#[test]
fn rows_take_turns_so_that_a_float_sum_keeps_its_order() {
    let lab = Lab::with("s.c", ROW_SUMS);
    assert_eq!(ii_of_longest_loop(&best_remedy(&lab, "s.c", "4")), Some(1));
    assert!(lab.read("s.c").contains("#pragma gatelens inter"));
}

#[test]
fn a_remedy_goes_from_limit_to_limit_and_from_file_to_file() {
    let top = "void count(const unsigned char *keys, unsigned *into);
               void top(const unsigned char keys[200], unsigned bins[16]) { count(keys, bins); }";
    let callee = "void count(const unsigned char *keys, unsigned *into) {
                    for (int i = 0; i < 200; i++) into[keys[i] & 15]++;
                  }";
    let lab = Lab::with("top.c", top);
    lab.write("count.c", callee);
    assert_eq!(ii_of_longest_loop(&best_remedy(&lab, "top.c count.c --top top", "bins")), Some(1));
    assert!(lab.read("top.c").contains("#pragma gatelens copy variable=bins"));
    assert!(lab.read("count.c").contains("#pragma gatelens forward"));
}

#[test]
fn where_only_fast_math_helps_why_and_the_sweep_say_so() {
    let source = "float f(const float a[256]) { float s = 0; for (int i = 0; i < 256; i++) s += a[i]; return s; }";
    let lab = Lab::with("f.c", source);
    assert!(lab.succeeds("why f.c 1").contains("only `--fast-math` helps"));
    assert!(lab.succeeds("sweep f.c --vary width=1,4").contains("No width helps without"));
}

#[test]
fn a_move_that_would_change_results_is_ignored_with_its_reason() {
    let source = "void f(int a[9][40]) {
                    for (int y = 1; y < 9; y++) {
                      #pragma gatelens interchange
                      for (int x = 0; x < 39; x++) a[y][x] = a[y - 1][x + 1] + 1;
                    }
                    #pragma HLS copy variable=a
                  }";
    let text = Lab::with("f.c", source).succeeds("report f.c --no-simulation");
    let words = Vec::from_iter(text.split_whitespace()).join(" ");
    assert!(words.contains("in a later row may reach an element of `a`"), "{text}");
    assert!(words.contains("did you mean `#pragma gatelens copy`?"), "{text}");
}
