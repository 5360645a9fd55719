//! Compiles the two pieces of C that run inside a user's program: the OpenCL driver and the test
//! bench's client. `cargo install` ships only the program, so they are embedded in it.

use std::env;
use std::path::PathBuf;

fn main() {
    let mut for_driver = vec!["-shared"];
    if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        // It has a thread, so it must stay even if the loader closes it.
        for_driver.push("-Wl,-z,nodelete");
    }
    compile("src/platform/driver.c", "driver.so", &for_driver);

    println!("cargo::rerun-if-changed=src/user_bench/client.h");
    // The user's clang links it, and could not read another compiler's intermediate code.
    compile("src/user_bench/client.c", "client.o", &["-c", "-fno-lto"]);
}

fn compile(source: &str, product: &str, flags: &[&str]) {
    println!("cargo::rerun-if-changed={source}");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let mut compiler = cc::Build::new().opt_level(2).debug(false).get_compiler().to_command();
    compiler.args(["-fPIC", "-pthread", source, "-o"]).arg(folder.join(product)).args(flags);
    let status = compiler.status().expect("a C compiler is installed");
    assert!(status.success(), "{source} does not compile");
}
