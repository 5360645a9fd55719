//! A key sequence for every command. The `match` has no default, so a new command does not compile
//! without one.

use std::collections::HashSet;
use std::mem::discriminant;

use super::{Desk, check_each};
use crate::tui::command::{Command, entries};
use crate::tui::explorer::Effect;
use crate::tui::layout::PaneId::{Datapath, Ir, Panel, Source, Timeline};
use crate::tui::theme::Element;

#[test]
fn every_command_does_what_the_help_says() {
    let mut seen = HashSet::new();
    let commands = entries().flat_map(|entry| entry.bindings).map(|&(_, command)| command);
    check_each(commands.filter(|command| seen.insert(discriminant(command))), check);
}

fn cycle(desk: &Desk) -> u64 {
    desk.headless.explorer.clock.moment.as_ref().unwrap().snapshot.cycle.number
}

fn check(command: Command) {
    let mut desk = Desk::open(match command {
        Command::Follow | Command::ComeBack | Command::Top => "staged.c",
        Command::Preview | Command::Write | Command::Undo => "staged.c",
        Command::CallSite => "two_spaces.c",
        Command::Output => "distance.c",
        Command::Unfold | Command::Width(_) | Command::LoopWidth(_) | Command::Sweep => {
            "brighten.c"
        }
        _ => "scale.c",
    });
    let desk = &mut desk;
    match command {
        Command::Row(_) => {
            desk.press("gj").is_at(Source, "#define").press("<Up>").is_at(Source, "// Every")
        }
        Command::Sideways(_) => desk
            .shows("// Every pixel")
            .press("l")
            .hides("// Every pixel")
            .press("h")
            .shows("// Every"),
        Command::Page(_) => desk
            .press("4g")
            .shows("module scale")
            .press("<PgDn><PgDn>")
            .hides("module scale")
            .press("<PgUp><PgUp>")
            .shows("module scale"),
        Command::End(_) => desk.press("G").is_at(Source, "}").press("g").is_at(Source, "// Every"),
        Command::Match(_) => {
            let first = desk.press("2").headless.explorer.pane(Ir).cursor;
            assert!(desk.press("n").headless.explorer.pane(Ir).cursor > first);
            assert_eq!(desk.press("N").headless.explorer.pane(Ir).cursor, first);
            desk
        }
        Command::Search => desk
            .press("g/LUT<Enter>")
            .is_at(Source, "int lut")
            .press("n")
            .is_at(Source, "255 - i")
            .press("/zzz<Enter>")
            .shows("no `zzz`"),
        Command::GoTo => {
            desk.press("fbuf lut").shows("1 of").press("<Enter>").is_at(Source, "int lut[256]")
        }
        Command::Follow => desk
            .press("/reverse(stage<Enter><Enter>")
            .is_at(Source, "void reverse")
            .is_at(Ir, "@reverse"),
        Command::ComeBack => {
            desk.press("/reverse(stage<Enter><Enter><Backspace>").is_at(Source, "reverse(stage)")
        }
        Command::Focus(_) => {
            desk.press("2z").shows("LLVM IR ·").hides("Source ·").press("5").hides("LLVM IR ·")
        }
        Command::NextPane(_) => {
            desk.press("z<Tab>").shows("LLVM IR ·").press("<BackTab>").shows("Source ·")
        }
        Command::Zoom => desk.press("z").hides("Verilog ·").press("z").shows("Verilog ·"),
        Command::Hide => {
            desk.press("4x").hides("Verilog ·").shows("LLVM IR ·").press("4").shows("Verilog ·")
        }
        Command::Pair => desk.press("p4").shows("Source ·").shows("Verilog ·").hides("LLVM IR ·"),
        Command::ResetLayout => desk.press("p40").shows("LLVM IR ·").shows("Datapath ·"),
        Command::DatapathMode => desk
            .press("vz")
            .shows("▮ pipeline register")
            .press("v")
            .shows("state machine of scale")
            .press("v")
            .is_at(Datapath, "× gain"),
        Command::Unfold => desk
            .press("++3z")
            .shows(" ×4")
            .shows("loop control")
            .press("o")
            .hides(" ×4")
            .hides("loop control"),
        Command::CallSite => {
            desk.shows("BRAM|DDR").press("c<Enter>z").shows("as module").hides("BRAM|DDR")
        }
        Command::Unoptimised => desk
            .hides("gain.addr")
            .press("Ig")
            .shows("before optimisation")
            .shows("gain.addr")
            .press("I")
            .hides("gain.addr"),
        Command::Pass(_) => {
            desk.press("P").shows("as clang wrote it").press("P<^p>").shows("· 1 of")
        }
        Command::Fate => desk.press("++/lut[i] =<Enter>W").shows("LoopVectorize vectorised line 8"),
        Command::Compare => desk.press("|").shows("Side by side").press("|").hides("Side by side"),
        Command::Preview => desk.press("/stage[i] = frame<Enter>wnd").shows("+ #pragma HLS"),
        Command::Write => desk.press("/stage[i] = frame<Enter>wndy").shows("Written."),
        Command::Undo => desk.press("/stage[i] = frame<Enter>wndyU").hides("#pragma"),
        Command::Why => desk
            .press("w")
            .shows("px is in DDR: ")
            .press("w")
            .shows("lut is in BRAM: ")
            .press("<Esc>/for<Enter>w")
            .shows("II 1"),
        Command::Explain => desk
            .press("3/× gain<Enter>i")
            .shows("A multiplier")
            .shows("DSP")
            .press("2/getelementptr<Enter>")
            .shows("Computes the address"),
        Command::Memory => desk.press("m/lut<Enter>").is_at(Panel, "BRAM").is_at(Source, "int lut"),
        Command::Area => desk.hides("53,200").press("az").shows("53,200"),
        Command::LoopTables => desk
            .hides("Pressure")
            .press("t/Pressure<Enter>")
            .shows("Pressure")
            .press("t")
            .shows("reading DDR"),
        Command::Output => desk.hides("leg 0").press("O").shows("leg 0"),
        Command::BuildLog => desk.press("C").shows("-disable-llvm-passes"),
        Command::History => desk
            .press("K5<Enter>H")
            .is_at(Panel, "#2")
            .shows("xc7z020, 10 ns")
            .shows("xc7z020, 5 ns"),
        Command::Baseline => desk
            .press("B")
            .edit("* gain", "+ gain")
            .edit("255 - i", "254 - i")
            .shows("DSP 0 (−")
            .shows("against #1")
            .press("BB")
            .hides("against"),
        Command::Cycle(_) => desk.press("@100<Enter>..,").shows("cycle 101 of").shows("▶"),
        Command::Iteration(_) => desk.press("@100<Enter>]][").shows("cycle 101 of"),
        Command::Stall => desk.press("@0<Enter>s").shows("read px[i] waits for DDR"),
        Command::GoToCycle => {
            desk.press("@9<Enter>").shows("cycle 9 of").press("@x<Enter>").shows("not a cycle")
        }
        Command::Play => {
            let start = cycle(desk.press("<Space>"));
            desk.headless.explorer.beat();
            desk.headless.settle();
            assert_eq!(cycle(desk), start + 1);
            assert!(desk.press("<Space>").headless.explorer.next_beat().is_none());
            desk
        }
        Command::TimeZoom(_) => {
            desk.press("5z")
                .shows("iteration 9")
                .hides("× gain")
                .press("<<")
                .shows("loop fill")
                .shows("gmem0 read");
            desk.press(">>>").is_at(Timeline, "× gain")
        }
        Command::Contents => desk
            .press("@20<Enter>b")
            .shows("255 254 253 252")
            .hides(" 200 199")
            .press("@90<Enter>")
            .shows(" 200 199"),
        Command::Width(_) => {
            desk.press("++").shows("width 4").shows("<4 x i8>").press("-").shows("<2 x i8>")
        }
        Command::LoopWidth(_) => {
            desk.press("}}").shows("width 1, 7: 4").shows("<4 x i8>").press("{{").hides(" x i8>")
        }
        Command::Sweep => desk.press("Sjj<Enter>").shows("10 ns · width 4"),
        Command::Vary => desk.press("Vclock=10,4<Enter>j<Enter>").shows("· 4 ns ·"),
        Command::Tune => desk.press("*").shows("the original").shows("tried"),
        Command::Top => desk.press("Freverse<Enter>").shows("staged.c › reverse"),
        Command::Device => desk.press("Dzu3<Enter>").shows("xczu3eg · 10 ns"),
        Command::Clock => {
            desk.press("K2.5<Enter>").shows("· 2.5 ns ·").press("Kfast<Enter>").shows("fast")
        }
        Command::Arguments => {
            desk.press("Again=-111<Enter>Apx=0<Enter>>@0<Enter>s]]]").shows("= -15984")
        }
        Command::Flags => desk
            .press(":--place lut=ddr<Enter>")
            .shows("moved from BRAM to DDR")
            .press(":--nonsense<Enter>")
            .shows("--nonsense"),
        Command::Revert => desk.press("K5<Enter>R").shows("· 10 ns ·"),
        Command::Edit => {
            let source = desk.source().canonicalize().unwrap();
            assert!(
                matches!(&desk.press("e").headless.declined, Some(Effect::Edit(path, 11)) if *path == source)
            );
            desk
        }
        Command::Lessons => desk.press("Lfew ports<Enter>").shows("ports.c › quads"),
        Command::Lesson(_) => {
            desk.press(")<Enter>)").shows("Lesson 2 of").press("(").shows("Lesson 1 of")
        }
        Command::LessonText => {
            desk.press("L<Enter>u").hides("Lesson 1 of").press("u").shows("Lesson 1 of")
        }
        Command::Theme => {
            let dark = desk.headless.explorer.theme.style(Element::Plain).bg;
            assert_ne!(
                Some(desk.press("T").shows("Theme: light").headless.screen()[(0, 5)].bg),
                dark
            );
            desk
        }
        Command::ExportSvg | Command::ExportHtml => {
            let (key, extension, start) = if command == Command::ExportSvg {
                ("E", "svg", "<svg")
            } else {
                ("X", "html", "<!doctype")
            };
            let [taken, free] = ["", "2."]
                .map(|number| desk.source().with_extension(format!("{number}{extension}")));
            std::fs::write(&taken, "mine").unwrap();
            desk.press(key);
            assert_eq!(std::fs::read_to_string(taken).unwrap(), "mine");
            assert!(std::fs::read_to_string(free).unwrap().starts_with(start));
            desk
        }
        Command::Help => entries().fold(desk.press("?"), |desk, entry| desk.shows(entry.help)),
        Command::Cancel => {
            desk.press(".?<Esc>").hides("Getting about").shows("▶").press("<Esc>").hides("▶")
        }
        Command::Suspend => {
            assert!(matches!(desk.press("<^z>").headless.declined, Some(Effect::Suspend)));
            desk
        }
        Command::Bench => desk.press("r").shows("There is no test bench"),
        Command::Call(_) => desk.press("M").shows("only the one call"),
        Command::Quit => {
            assert!(desk.press("/q").headless.declined.is_none(), "in a prompt it is a letter");
            assert!(matches!(desk.press("<^c>").headless.declined, Some(Effect::Quit)));
            desk
        }
    };
}
