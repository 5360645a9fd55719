//! Our simulator against Verilator's compiled model of our Verilog, clocked by a plain C++ loop.

use std::process::Command;

use super::{Kernel, REPEATS, finish, median, seconds};

/// `report` computes only what its figures depend on, and `timeline` every pixel.
pub fn measure_frame() {
    println!("a 1080p frame, with its build, over one clang -O2 -g");
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ratios/frame.c").into();
    let kernel = Kernel { file, flags: Vec::new() };
    for command in ["report", "timeline"] {
        let ratio = |_| seconds(&mut kernel.command(command)) / kernel.clang_seconds();
        println!("  {command:<20}{:>6.1}×", median((0..REPEATS).map(ratio)));
    }
}

pub fn measure(kernels: &[Kernel]) {
    println!("cycles a second, over those of Verilator's model");
    for kernel in kernels {
        let report = kernel.timings().report;
        let interface = &report["interface"];
        if interface["args"] != serde_json::json!([]) || !interface["workspace"].is_null() {
            println!(
                "  {:<20}left out: the C++ loop has no arguments and no DDR to give it",
                kernel.name()
            );
            continue;
        }
        let folder = tempfile::tempdir().unwrap();
        finish(kernel.command("emit").arg("-o").arg(folder.path()));
        let mut verilator = Command::new("verilator");
        verilator
            .args("--cc --exe --build -j 0 -O3 -Wno-fatal --x-assign fast --x-initial fast --prefix Model".split(' '));
        verilator.args([
            "-MAKEFLAGS",
            "OPT_FAST=-O2",
            "--top-module",
            interface["module"].as_str().unwrap(),
        ]);
        verilator
            .args(folder.path().join("rtl").read_dir().unwrap().map(|entry| entry.unwrap().path()));
        finish(
            verilator
                .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ratios/clock.cpp"))
                .current_dir(&folder),
        );

        let pair = |_| {
            let said = String::from_utf8(
                finish(&mut Command::new(folder.path().join("obj_dir/Model"))).stdout,
            )
            .unwrap();
            let (cycles, seconds) = said.trim().split_once(' ').unwrap();
            assert_eq!(report["run"]["cycles"].to_string(), cycles);
            (kernel.timings().simulate_seconds, seconds.parse::<f64>().unwrap())
        };
        let pairs: Vec<_> = (0..REPEATS).map(pair).collect();
        let rate = report["run"]["cycles"].as_f64().unwrap()
            / median(pairs.iter().map(|pair| pair.0))
            / 1e6;
        let ratio = median(pairs.iter().map(|(ours, theirs)| theirs / ours));
        println!("  {:<20}{ratio:>6.2}×  ({rate:.1} million)", kernel.name());
    }
}
