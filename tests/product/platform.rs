//! OpenCL host programs under `gatelens run`. They are in `hosts`.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Lab;

/// With the program as `./host`.
fn lab_with(source: &str) -> Lab {
    let lab = Lab::new();
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(source);
    let mut clang = lab.program("clang");
    let said = lab.finish(clang.arg(source).args(["-w", "-pthread", "-lOpenCL", "-o", "host"]));
    assert_eq!(said.status, Some(0), "{}", said.errors);
    lab
}

fn mistakes() -> Lab {
    lab_with("tests/product/hosts/mistakes.c")
}

#[test]
fn host_programs_print_what_they_print_on_pocl() {
    let lab = lab_with("tests/product/hosts/results.c");
    for case in ["transfers", "overlaps", "ranges", "linking", "threads"] {
        let mut on_pocl = lab.program("./host");
        on_pocl
            .arg(case)
            .env("OCL_ICD_VENDORS", "pocl.icd")
            .env("POCL_CACHE_DIR", lab.path("pocl"));
        let expected = lab.finish(&mut on_pocl);
        assert_eq!(expected.status, Some(0), "{case} on PoCL: {}", expected.errors);
        for width in [1, 4] {
            let printed = lab.succeeds(&format!("run --width {width} -- ./host {case}"));
            assert_eq!(printed, expected.out, "{case} at width {width}");
        }
    }
}

#[test]
fn each_mistake_gets_its_code() {
    mistakes().succeeds("run -- ./host codes");
}

#[test]
fn a_refusal_is_in_the_build_log() {
    let log = mistakes().succeeds("run -- ./host refused");
    assert!(
        log.contains("program1.cl:2:") && log.contains("recursion") && log.contains("help:"),
        "{log}"
    );
}

#[test]
fn a_launch_that_goes_wrong_fails_at_its_line_and_changes_nothing() {
    let lab = mistakes();
    for (words, printed, message, place) in [
        ("-- ./host writes_outside", "-5: 0 0 0 0\n", "error: `k` writes outside", ".cl:2:"),
        ("--cycle-limit 9000 -- ./host endless", "-5: 0 0 0 0\n", "after 9000 cycles", ".cl:3:"),
        ("--cycle-limit 9000 -- ./host endless_together", "-5: 0 0 0 0\n", "not ended", ".cl:"),
        ("--allow-stray-writes -- ./host writes_outside", "0: 0 7 7 0\n", "warning: in", ".cl:2:"),
        ("-- ./host reads_outside", "0: 7 7 7 0\n", "index 3 is out of bounds", ".cl:2:"),
    ] {
        let said = lab.run(&format!("run {words}"));
        assert_eq!((said.status, &*said.out), (Some(0), printed), "{}", said.errors);
        assert!(said.errors.contains(message) && said.errors.contains(place), "{}", said.errors);
    }
}

#[test]
fn profiling_gives_the_cycles_of_one_design() {
    let lab = mistakes();
    // The limit is for one work-item, and not for a launch.
    let said = lab.run("run --clock 8 --cycle-limit 500 --report out.json -- ./host timed");
    let report: Value = serde_json::from_str(&lab.read("out.json")).unwrap();
    let commands = report["commands"].as_array().unwrap();
    let cycles = Vec::from_iter(commands.iter().map(|it| it["cycles"].as_u64().unwrap()));
    let ns_before = |index: usize| 8 * cycles[..index].iter().sum::<u64>();
    let times = (1..4).map(|index| format!("{} {}\n", ns_before(index), ns_before(index + 1)));
    assert_eq!(said.out, String::from_iter(times));

    // 16 KiB over a bus of 64 bits, and an element in each cycle.
    assert!(commands[0]["kind"] == "write" && (2048..2200).contains(&cycles[0]), "{cycles:?}");
    assert!(commands[3]["name"] == "increment" && (4096..4500).contains(&cycles[3]), "{cycles:?}");
    let kernel = &report["kernels"][0];
    assert_eq!([&kernel["launches"], &kernel["designs"]], [&json!(3), &json!(1)]);
    assert!(said.errors.contains("increment  ") && said.errors.contains("in 1 transfer of 16 KiB"));
}

#[test]
fn a_launch_takes_the_cycles_that_report_gives() {
    let lab = lab_with("samples/host/doubler_host.c");
    lab.write("doubler.cl", include_str!("../../samples/host/doubler.cl"));
    assert!(lab.succeeds("run --width 2 --report out.json -- ./host").starts_with("width 2:"));
    let launched: Value = serde_json::from_str(&lab.read("out.json")).unwrap();
    let flags = "--width 2 --global-size 512 --arg in=[1024] --arg out=[1024]";
    let alone = lab.json(&format!("report doubler.cl --json {flags}"));
    assert_eq!(launched["kernels"][0]["cycles"], alone["run"]["cycles"]);
    assert_eq!(launched["kernels"][0]["area"], alone["area"]);
}

#[test]
fn the_program_keeps_its_arguments_and_its_status() {
    let lab = mistakes();
    let said =
        lab.run("run -- sh -c 'echo $0; ./host timed >/dev/null; ./host timed; exit 5' -Werror");
    assert!(said.status == Some(5) && said.out.starts_with("-Werror\n"), "{said:?}");
    assert_eq!(lab.run("run -- ./host wants_a_gpu").status, Some(9));
    lab.succeeds("run --device-type gpu -- ./host wants_a_gpu");
    assert_eq!(lab.run("run").status, Some(2));
    lab.run("run -- host").fails_with("./host");
    lab.run("run --device ice40hx8k -- ./host").fails_with("no DDR");
}

#[test]
fn a_crash_in_the_middle_of_a_call_ends_the_run() {
    let said = mistakes().run("run -- ./host crash");
    assert!(
        said.status == Some(128 + libc::SIGALRM) && said.errors.contains("crashed"),
        "{said:?}"
    );
}

#[test]
fn the_host_ends_with_gatelens() {
    let lab = mistakes();
    for signal in ["TERM", "KILL"] {
        // The host is a grandchild, of which only the driver knows.
        let mut command = lab.command("run -- sh -c './host block; true'");
        let mut gatelens = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut output = BufReader::new(gatelens.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();
        assert_eq!(line, "waiting\n");
        let kill = format!("kill -{signal} {}", gatelens.id());
        assert!(lab.program("sh").args(["-c", &kill]).status().unwrap().success());
        gatelens.wait().unwrap();
        // The pipe closes with the last process that has it.
        assert_eq!(output.read_to_string(&mut line).unwrap(), 0);
        assert!(signal == "KILL" || lab.names_in("tmp").is_empty());
    }
}
