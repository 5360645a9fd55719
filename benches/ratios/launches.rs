//! What many launches from an OpenCL host program cost.

use std::process::Command;

use super::{GATELENS, Kernel, REPEATS, finish, median, sample, seconds};

pub fn measure() {
    println!("a host program's launches of 64 work-items, with its build: time against one clang");
    let folder = tempfile::tempdir().unwrap();
    let host = folder.path().join("host");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/ratios/launches.c");
    finish(Command::new("cc").args([source, "-lOpenCL", "-o"]).arg(&host));
    let yardstick = Kernel { file: sample("vector_add.cl"), flags: Vec::new() };
    for (name, arguments) in [
        ("1", &["1"][..]),
        ("1,000", &["1000"]),
        ("1,000, beside an unused buffer of 256 MiB", &["1000", "256"]),
    ] {
        let ours =
            || seconds(Command::new(GATELENS).args(["run", "--"]).arg(&host).args(arguments));
        let ratio = median([(); REPEATS].map(|()| ours() / yardstick.clang_seconds()));
        println!("  {name:<44}{ratio:>6.1}×");
    }
}
