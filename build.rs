//! Compiles the OpenCL driver. `cargo install` ships no shared library, so it is embedded in the
//! program, and written out whenever a host program runs.

use std::env;
use std::path::PathBuf;

const DRIVER: &str = "src/platform/driver.c";

fn main() {
    println!("cargo::rerun-if-changed={DRIVER}");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
    compiler.args(["-shared", "-fPIC", "-pthread", DRIVER, "-o"]).arg(folder.join("driver.so"));
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // It has a thread, so it must stay even if the loader closes it.
        compiler.arg("-Wl,-z,nodelete");
    }
    let status = compiler.status().expect("a C compiler is installed");
    assert!(status.success(), "{DRIVER} does not compile");
}
