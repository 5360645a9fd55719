use std::path::PathBuf;

use super::{Mistake, directives, open_files};
use crate::directive::ScriptLine;
use crate::options::{Flow, Options};

/// Opens a folder with these files and two sources, and gives its path too.
fn open(files: &[(&str, &str)]) -> Result<(Options, PathBuf), Mistake> {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().canonicalize().unwrap().join("a [lab] $é");
    for (name, text) in [("k.c", ""), ("src/tb.c", "")].iter().chain(files) {
        std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        std::fs::write(folder.join(name), text).unwrap();
    }
    Ok((open_files(std::slice::from_ref(&folder))?.options, folder))
}

pub const SCRIPT: &str = "\
open_project p
set name k
set_top $name
add_files \"$name.c k.h\" -cflags {-DN=4 -I src -std=c++0x} -csimflags -DSIM
add_files -tb src/tb.c -cflags -DN=4
open_solution s -flow_target vitis
set_part {xc7a35tcpg236-1}
create_clock -period 125MHz
set_clock_uncertainty 25%
csim_design -argv {in.txt \"two words\"}
csynth_design
set_top later
";

pub const CONFIG: &str = "\
PART = XC7A35TCPG236-1
[connectivity]
nk=k:1
[HLS]
flow_target=Vitis
clock=8ns # 125 MHz
clock_uncertainty=2
syn.top=k
syn.file=K.C
syn.cflags=-D N=4 -Isrc
tb.file=src\\tb.c
tb.file_cflags=src/tb.c,-DSIM
csim.argv=in.txt \"two words\"
";

#[test]
fn a_script_and_a_configuration_say_the_same() {
    for (name, text) in [("RUN.TCL", SCRIPT), ("hls_config.cfg", CONFIG)] {
        let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let (options, folder) = open(&[(name, &saved_on_windows), ("k.h", "")]).unwrap();
        assert_eq!(options.files, [folder.join("k.c")]);
        assert_eq!((options.top.as_deref(), &*options.device), (Some("k"), "xc7a35t"));
        assert_eq!((options.clock_ps, options.usable_clock_ps()), (8000, 6000));
        assert_eq!((options.flow, options.runs_bench), (Some(Flow::Vitis), false));
        assert_eq!(options.defines, ["N=4"]);
        assert_eq!(options.include_dirs, [folder.join("src")]);
        assert_eq!(options.bench.files, [folder.join("src/tb.c")]);
        assert_eq!(options.bench.defines, ["SIM"]);
        assert_eq!(options.bench.arguments, ["in.txt", "two words"]);
        assert_eq!(options.project.warnings, []);
    }
}

#[test]
fn a_folder_opens_its_one_project() {
    let opened = |files: &[(&str, &str)]| {
        let (options, folder) = open(files).map_err(|mistake| mistake.to_string())?;
        Ok::<_, String>(options.project.scripts[0].strip_prefix(folder).unwrap().to_owned())
    };
    let other = "set_top other\nadd_files src/tb.c";
    let for_vivado = ("synth.tcl", "add_files rtl\nsynth_design");
    assert_eq!(opened(&[("z.tcl", SCRIPT), ("a.cfg", CONFIG), for_vivado]), Ok("z.tcl".into()));
    assert_eq!(opened(&[("a.tcl", SCRIPT), ("z.tcl", "source ./a.tcl")]), Ok("z.tcl".into()));
    let delegating = ("z.tcl", "set here .\nsource $here/flow/a.tcl");
    assert_eq!(opened(&[("flow/a.tcl", SCRIPT), delegating]), Ok("z.tcl".into()));
    let judging = ("a.tcl", "set_top k\nadd_files k.c\nif {![catch csim_design]} {exit 1}");
    assert_eq!(opened(&[judging]), Ok("a.tcl".into()));
    assert_eq!(opened(&[("p/s/script.tcl", SCRIPT)]), Ok("p/s/script.tcl".into()));
    for rival in [("a.tcl", SCRIPT), ("a.cfg", CONFIG)] {
        let error = opened(&[rival, ("b.tcl", other)]).unwrap_err();
        assert!(error.contains(rival.0) && error.contains("b.tcl"), "{error}");
    }
    assert!(opened(&[for_vivado]).unwrap_err().contains("has no project"));
}

#[test]
fn a_mistake_has_its_line() {
    for (name, text, line, words) in [
        ("a.tcl", "set_top k\nif 1 {\n  add_files $nothing\n}", 3, "\"nothing\""),
        ("a.tcl", "set_top k\nproc p {} {\n  add_flies k.c\n}\np", 3, "`add_flies`"),
        ("a.tcl", "set_top k\nadd_files gone.c", 2, "no file `gone.c`"),
        ("a.tcl", "set_top k\nsource gone.tcl", 2, "no file `gone.tcl`"),
        ("a.tcl", "set_top k\nexit 3", 2, "status 3"),
        ("a.tcl", "set_top k\n\nwhile 1 {}", 3, "still running"),
        ("a.tcl", "set_top k", 1, "no C or C++ source"),
        ("a.cfg", "syn.file=k.c\nclock=0MHz", 2, "not a period"),
        ("a.cfg", "syn.file=k.c\nsyn.directive.pipeline=II=1", 2, "no location"),
    ] {
        let mistake = open(&[(name, text)]).unwrap_err();
        assert!(mistake.message.contains(words), "{mistake}");
        assert_eq!(mistake.place.unwrap().line, line, "{text}");
    }
}

#[test]
fn a_directive_is_respelled_as_its_pragma() {
    let place = ScriptLine { file: PathBuf::new(), line: 1 };
    for (command, setting, expected) in [
        ("pipeline -II 2 -rewind f/a/b", "f/a/b II = 2 rewind", "f/b: HLS pipeline II=2 rewind"),
        ("inline -off f", "off f", "f/: HLS inline off"),
        (
            "stream f block -depth 0x10",
            "f block depth=16",
            "f/: HLS stream variable=block depth=16",
        ),
        ("interface -mode axis f x", "f mode=axis x", "f/: HLS interface port=x mode=axis"),
        ("interface -register f", "f register", "f/: HLS interface port=return register"),
        ("allocation -limit 1 f mul", "f mul limit=1", "f/: HLS allocation instances=mul limit=1"),
    ] {
        let words: Vec<_> = command.split(' ').map(str::to_owned).collect();
        let directive = directives::of_command(&words[0], &words[1..], &place).unwrap();
        assert_eq!(directives::of_setting(&words[0], setting, &place).unwrap(), directive);
        let label = directive.label.unwrap_or_default();
        assert_eq!(format!("{}/{label}: {}", directive.function, directive.pragma), expected);
    }
}
