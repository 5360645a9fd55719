//! `--json` of `timeline` and of `verify`.

use serde_json::{Value, json};

use crate::support::{Lab, MIRROR};

#[test]
fn a_timeline_has_the_figures_of_the_report() {
    let lab = Lab::with("k.c", MIRROR);
    let report = lab.json("report k.c --json");
    let timeline = lab.json("timeline k.c --json");
    assert_eq!(timeline["cycles"], report["run"]["cycles"]);
    let spent = timeline["spent"].as_object().unwrap().values();
    assert_eq!(timeline["cycles"], spent.filter_map(Value::as_u64).sum::<u64>());

    let loops = lab.json("timeline k.c --json --loop store")["loops"].take();
    assert_eq!(loops, json!([timeline["loops"][1]]));
    let store = &loops[0];
    assert_eq!([&store["line"], &store["ii"], &store["iterations"]], [7, 2, 32]);
    assert_eq!(store["cycles"], report["loops"][1]["cycles"]);
    let is_read = |it: &&Value| it["name"].as_str().unwrap().starts_with("load held");
    let read = store["operations"].as_array().unwrap().iter().find(is_read).unwrap();
    assert_eq!([&read["line"], &read["latency"]], [9, 1]);
}

#[test]
fn verify_prints_one_object_whether_it_passes_or_fails() {
    let source = "int f(int x) {\n#ifdef __SYNTHESIS__\n  x += SLIP;\n#endif\n  return x;\n}\n";
    let lab = Lab::with("k.c", source);
    let good = lab.json("verify k.c --json -DSLIP=0");
    assert_eq!([&good["verilog"]["status"], &good["source"]["status"]], ["ok", "ok"]);
    assert_eq!([&good["passed"], &good["errors"]], [&json!(true), &json!([])]);
    assert!(good["cycles"].is_u64());

    lab.write("test.c", "int f(int);\nint main(void) { return f(1) != 1; }\n");
    for (flags, of_source) in [("", "failed"), ("--bench --bench-file test.c", "ok")] {
        let said = lab.run(&format!("verify k.c --json -DSLIP=1 {flags}"));
        let bad: Value = serde_json::from_str(&said.out).unwrap();
        assert_eq!([&bad["verilog"]["status"], &bad["source"]["status"]], ["ok", of_source]);
        assert_eq!(bad["passed"], false);
        said.fails_with(bad["errors"][0]["text"].as_str().unwrap());
    }
}
