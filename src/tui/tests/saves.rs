//! What a save does to the screen, on good days and bad.

use crossterm::event::{Event, KeyCode};

use super::{Desk, sample};
use crate::directive::{Directive, Pipelining, TriedPragma};
use crate::tui::explorer::{Activity, Effect};
use crate::tui::job::Lane;
use crate::tui::layout::PaneId::{Ir, Source};

#[test]
fn the_cursor_keeps_its_line_and_changes_are_marked() {
    let mut desk = Desk::open("scale.c");
    desk.edit("#define N", "// one\n// two\n#define N").is_at(Source, "* gain");
    let changed = |desk: &Desk| {
        let pane = desk.headless.explorer.pane(Ir);
        (0..pane.lines().len())
            .filter(|&row| pane.sheet.is_changed(row))
            .map(|row| pane.lines()[row].to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(changed(&desk), [""; 0]);
    desk.edit("& 255", "& 127").is_at(Source, "* gain").shows("build 3");
    assert!(matches!(&changed(&desk)[..], [only] if only.contains("127")), "{:?}", changed(&desk));
    desk.edit("N 256", "N 512").shows("cycles (+256)");
}

#[test]
fn an_error_shows_at_its_line_and_the_last_design_stays() {
    let mut desk = Desk::open("scale.c");
    desk.edit("* gain", "* gian")
        .shows("╰ error: use of undeclared")
        .shows("scale.c:11: ")
        .shows("stale")
        .shows("mul nsw");
    desk.press("w<Esc>mi.vv3jkC").shows("gian");
    std::fs::remove_file(desk.source()).unwrap();
    desk.press("<Esc>").saved().shows("build 3 failed").shows("void scale");
    desk.write("scale.c", sample("scale.c")).hides("stale").shows("build 4");
}

#[test]
fn a_stale_design_stays_linked_to_lines_that_have_moved() {
    let mut desk = Desk::open("scale.c");
    desk.edit("#define N", "one\ntwo\nthree\n#define N").shows("stale");
    desk.press("g/255 - i<Enter>")
        .shows("Datapath  stale  · loop fill")
        .press("/* gain<Enter>")
        .is_at(Ir, "mul nsw");
}

#[test]
fn a_file_with_no_hardware_still_has_its_source_and_ir() {
    let source = "int fib(int n) {\n  return n < 2 ? n : fib(n - 1) * fib(n - 2) + 1;\n}\n";
    Desk::with(&[("fib.c", source)], (200, 50))
        .shows("calls itself")
        .shows("no circuit yet")
        .is_at(Source, "fib(n - 1)")
        .is_at(Ir, "icmp");
}

#[test]
fn settings_are_read_again_and_their_mistakes_named() {
    let mut desk = Desk::open("scale.c");
    desk.press("+").edit("255 - i", "254 - i").shows("width 2");
    desk.write("gatelens.toml", "clock = 5\nascii = true").shows("5 ns . width 1");
    assert!(desk.text().is_ascii());
    desk.write("gatelens.toml", "clok = 5").shows("unknown key `clok`").shows("stale");
}

#[test]
fn a_warning_of_the_simulator_shows_at_its_line() {
    Desk::open("scale.c").edit("px[i] & 255", "(px[i] & 255) + 256").shows("╰ warning: ");
}

#[test]
fn without_simulation_the_timeline_says_why_it_is_empty() {
    let files = [("scale.c", sample("scale.c")), ("gatelens.toml", "no-simulation = true")];
    let mut desk = Desk::with(&files, (200, 50));
    desk.shows("no timeline with --no-simulation")
        .hides("simulating")
        .shows("× gain")
        .press("t")
        .shows("turns off");
    assert!(desk.headless.explorer.builds.run.is_none());
}

#[test]
fn a_call_that_never_ends_leaves_the_explorer_usable() {
    let files = [
        ("spin.c", "int spin(volatile int *p) {\n  for (;;) *p = 1;\n}\n"),
        ("gatelens.toml", "cycle-limit = 5000"),
    ];
    Desk::with(&files, (200, 50))
        .shows("over 5,000 cycles")
        .press("@4000<Enter>")
        .shows("cycle 4,000 of");
}

#[test]
fn the_users_text_stays_text() {
    let source = "\u{feff}// \x1b[2J 倍率 </script><b>\r\nint\tf(int a) { return a + 7; }\r\n";
    let mut desk = Desk::with(&[("a b.c", source)], (200, 50));
    desk.shows("// ␛[2J 倍率 </script><b>").shows(" 2 int f(int a)").is_at(Ir, "add");
    assert_eq!(desk.headless.html().matches("</script>").count(), 1);
    assert!(!desk.headless.svg().contains("<b>"));
}

#[test]
fn characters_that_xml_forbids_reach_no_export() {
    let source = "// \u{fffe} \u{ffff} \u{fdd0} \u{1} \u{b}\nint f(int a) { return a + 7; }\n";
    let mut desk = Desk::with(&[("a\u{fffe}.c", source)], (200, 50));
    desk.shows("// \u{fffd} \u{fffd} \u{fffd} ␁ ␋").press("/\u{ffff}");
    for text in [desk.headless.svg(), desk.headless.html()] {
        assert!(!text.contains(['\u{fffe}', '\u{ffff}', '\u{fdd0}', '\u{1}', '\u{b}']));
    }
}

#[test]
fn esc_does_not_cancel_the_build_of_a_save() {
    let mut desk = Desk::open("scale.c");
    let explorer = &mut desk.headless.explorer;
    explorer.files_changed();
    explorer.input(&Event::Key(KeyCode::Esc.into()));
    assert_eq!(explorer.builds.activity, Activity::Compiling);
    assert!(
        !explorer
            .take_effects()
            .iter()
            .any(|effect| matches!(effect, Effect::Cancel(Lane::Builds)))
    );
}

#[test]
fn a_save_says_which_trial_it_ended() {
    let mut desk = Desk::open("scale.c");
    desk.press("S").edit("& 255", "& 127").shows("The save ended the sweep");
    let options = &mut desk.headless.explorer.options;
    let directive = Directive::Pipeline(Pipelining::On { ii: Some(2) });
    options.tried_pragmas.push(TriedPragma {
        file: options.files[0].clone(),
        line: 10,
        anchor: crate::directive::Anchor::After,
        directive,
    });
    desk.edit("* gain", "* gian").shows("undeclared");
    desk.edit("* gian", "* gain").shows("The save dropped the pragmas that were being tried");
    desk.press("+")
        .write("gatelens.toml", "clock = 5")
        .shows("The save replaced what was set in here.");
    desk.edit("& 127", "& 255").hides("The save");
}
