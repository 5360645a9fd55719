//! Each lesson, done as it says, with its claims checked.

use std::path::Path;

use super::{Desk, sample, sample_names};
use crate::cli::explore::Arguments;
use crate::tui::layout::PaneId::Source;
use crate::tui::{Headless, Rehearsal, Setup, Tour};

/// For the tour or for these lessons, with the copies in `folder`.
fn setup(folder: &Path, lessons: Option<&Path>) -> Setup {
    let files = Vec::from_iter(lessons.map(Path::to_owned));
    Arguments { files, tour_folder: Some(folder.to_owned()), ..Arguments::default() }.into()
}

/// As the program opens it in a terminal.
fn resumed(folder: &Path, lessons: Option<&Path>) -> Desk {
    let mut setup = setup(folder, lessons);
    setup.tour.resumes = true;
    Desk {
        headless: Headless::new(setup, (200, 50)).unwrap(),
        folder: tempfile::tempdir().unwrap(),
    }
}

#[test]
fn every_lesson_does_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    let rehearsal = Rehearsal::new(setup(folder.path(), None), true).unwrap();
    let failed = rehearsal.filter(|lesson| !lesson.faults.is_empty());
    assert_eq!(Vec::from_iter(failed.map(|lesson| (lesson.title, lesson.faults))), []);
}

#[test]
fn the_tour_resumes_where_it_was_left_but_an_export_does_not() {
    let folder = tempfile::tempdir().unwrap();
    resumed(folder.path(), None).press("Lfew ports<Enter>");
    let mut export = Headless::new(setup(folder.path(), None), (200, 50)).unwrap();
    assert!(export.text().contains("Lesson 1 of"));
    resumed(folder.path(), None).shows("· Too few ports").is_at(Source, "i += 4");
}

#[test]
fn a_teachers_lessons_are_copied_and_follow_their_originals_until_edited() {
    let course = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(course.path().join(name), text).unwrap();
    let lessons = "\u{feff}[[lesson]]\r\nfile = 'a.c'\r\ntitle = 'Mine'\r\nlook = 'An [i]dea.'\r\n";
    write("lessons.toml", lessons);
    write("gatelens.toml", "clock = 7");
    write("a.h", "#define STEP 3\n");
    let source =
        |factor: u32| format!("#include \"a.h\"\nint f(int x) {{ return x * {factor} + STEP; }}\n");
    // The copies lie inside the course, and must not be copied in their turn.
    let open = || resumed(&course.path().join("copies"), Some(course.path()));

    write("a.c", &source(11));
    open().shows("Lesson 1 of 1 · Mine").shows("a.c › f").shows("7 ns").shows("x * 11");
    write("a.c", &source(12));
    open().shows("x * 12").edit("12", "13");
    write("a.c", &source(14));
    let mut desk = open();
    desk.shows("x * 13");
    assert_eq!(std::fs::read_to_string(course.path().join("a.c")).unwrap(), source(14));
    assert!(!desk.source().with_file_name("copies").exists());
}

#[test]
fn the_header_tells_which_targets_are_missed() {
    let settings = "[targets]\ncycles = 100\ndsp = 0";
    let source = "int f(int x, int y) { return x * y; }";
    let mut desk = Desk::with(&[("k.c", source), ("gatelens.toml", settings)], (80, 24));
    desk.shows("misses DSP ≤ 0").edit("x * y", "x + y").shows("targets met");
    desk.write("gatelens.toml", "[targets]\ncycles = 0").shows("misses cycles ≤ 0");
}

#[test]
fn every_sample_is_a_lesson_and_fits_a_pane() {
    let lessons = Tour::new(None).lessons;
    for name in sample_names() {
        assert!(
            lessons.iter().any(|lesson| lesson.file == Path::new(name)),
            "{name} has no lesson"
        );
        assert!(
            sample(name).lines().count() <= 25 && sample(name).lines().all(|line| line.len() <= 64),
            "{name} is too large"
        );
    }
}

#[test]
fn a_small_screen_still_shows_what_an_edit_changed() {
    Desk::with(&[], (80, 24)).edit("* gain", "+ gain").shows("DSP 0 (−3)");
}

#[test]
fn lessons_are_copies_and_the_students_changes_stay() {
    let mut desk = Desk::with(&[], (200, 50));
    let copy = desk.folder.path().join("tour/scale.c");
    desk.shows("Lesson 1 of").shows(copy.to_str().unwrap()).is_at(Source, "* gain");
    desk.edit("* gain", "^ gain").press("))").shows("distance.c ›").press("((").shows("^ gain;");
}
