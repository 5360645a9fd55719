//! A damaged project opens or is refused, without a panic.

use super::open_files;
use super::tests::{CONFIG, SCRIPT};
use crate::fuzzing::{Fuzzer, Tally, rounds};

const PIECES: &str = "\n \t = , / \\ .. . \" ' { } [ ] $ # ; - -D -I -tb 0 -1 1e99 nan inf % MHz ns 0x \
    99999999999999999999 倍 İ \u{1e} \u{1f} \0";

fn fuzz(name: &str, text: &str, usual_rounds: u64) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    for source in ["k.c", "k.h", "src/tb.c"] {
        std::fs::write(folder.path().join(source), "").unwrap();
    }
    let path = folder.path().join(name);
    let mut fuzzer = Fuzzer::new(PIECES);
    let mut tally = Tally::default();
    for _ in rounds(usual_rounds) {
        let text = fuzzer.damaged(text);
        std::fs::write(&path, &text).unwrap();
        let opened = || open_files(std::slice::from_ref(&path));
        // What is taken must also be fit to use.
        tally.attempt(&text, || opened().inspect(|it| _ = it.options.usable_clock_ps()).is_ok());
    }
    tally.expect_both();
}

#[test]
fn damaged_configurations_are_read_or_refused() {
    let directives = "syn.directive.pipeline=k/rows II=2 rewind\nfreqhz=100000000\n\
        syn.directive.array_partition=k taps type=cyclic factor=0x2\n\
        syn.directive.interface=k mode=m_axi bundle=\"a b\" x\n";
    fuzz("hls_config.cfg", &format!("{CONFIG}{directives}"), 1000);
}

#[test]
fn damaged_scripts_are_read_or_refused() {
    let directives = "set_directive_pipeline -II 2 -rewind k/rows\n\
        set_directive_array_partition -type cyclic -factor 2 \"k\" taps\ncsynth_design";
    fuzz("run.tcl", &SCRIPT.replace("csynth_design", directives), 40);
}
