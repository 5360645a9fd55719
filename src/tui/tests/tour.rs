//! Each lesson, done as it says, with its claims checked.

use serde::Deserialize;

use super::{Desk, check_each, sample, sample_names};
use crate::design::Design;
use crate::directive::Space;
use crate::explain::find_loops;
use crate::tui::Tour;
use crate::tui::layout::PaneId::Source;

#[derive(Deserialize)]
struct Lessons {
    lesson: Vec<Lesson>,
}

#[derive(Deserialize)]
struct Lesson {
    claims: Claims,
}

/// `samples/lessons.toml` says what they mean.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claims {
    buffer: Option<[String; 3]>,
    ii: Option<(String, u32, u32)>,
    speedup: Option<[f64; 2]>,
    shows: Option<String>,
    hides: Option<String>,
}

fn is_in(design: &Design, name: &str, place: &str) -> bool {
    let (id, _) = design.program.buffers.iter().find(|(_, buffer)| buffer.name == name).unwrap();
    let space = design.memory.placements[id].space;
    format!("{space:?}").eq_ignore_ascii_case(place)
        || place == "on chip" && !matches!(space, Space::Ddr | Space::Removed)
}

fn has_ii(design: &Design, name: &str, claimed: u32) -> bool {
    let ii = design
        .loops
        .iter()
        .find(|report| find_loops(design, name).contains(&report.source))
        .and_then(|report| report.ii);
    ii.is_some_and(|ii| ii == claimed || claimed == 0 && ii > 1)
}

#[test]
fn every_lesson_does_what_it_says() {
    let Lessons { lesson: checks } = toml::from_str(sample("lessons.toml")).unwrap();
    check_each(Tour::new(None).lessons.iter().zip(checks), |(lesson, Lesson { claims })| {
        let mut desk = Desk::open(&lesson.file);
        // Only the tour knows a lesson's host program.
        if lesson.host.is_some() {
            desk.press(&format!("L{}<Enter>u", lesson.title));
        }
        let state = |desk: &Desk| {
            let explorer = &desk.headless.explorer;
            assert_eq!(explorer.error(), None, "{}", lesson.title);
            let run = explorer.builds.run.as_ref().unwrap();
            assert_eq!(run.warnings, [], "{}", lesson.title);
            (explorer.design().unwrap(), run.cycles as f64)
        };
        let before = state(&desk);
        desk.press(&format!("g/{}<Enter><Esc>", lesson.start)).is_at(Source, &lesson.start);
        claims.shows.iter().for_each(|text| _ = desk.hides(text));
        claims.hides.iter().for_each(|text| _ = desk.shows(text));

        lesson.edit.iter().for_each(|[old, new]| _ = desk.edit(old, new));
        lesson
            .press
            .iter()
            .for_each(|keys| _ = desk.press(&keys.replace("Enter", "<Enter>").replace(' ', "")));
        let after = state(&desk);
        claims.shows.iter().for_each(|text| _ = desk.shows(text));
        claims.hides.iter().for_each(|text| _ = desk.hides(text));
        let holds = [
            claims.buffer.is_none_or(|[name, old, new]| {
                is_in(&before.0, &name, &old) && is_in(&after.0, &name, &new)
            }),
            claims.ii.is_none_or(|(name, old, new)| {
                has_ii(&before.0, &name, old) && has_ii(&after.0, &name, new)
            }),
            claims
                .speedup
                .is_none_or(|[least, most]| (least..=most).contains(&(before.1 / after.1))),
        ];
        assert_eq!(holds, [true; 3], "{}\n{}", lesson.title, desk.text());
    });
}

#[test]
fn every_sample_is_a_lesson_and_fits_a_pane() {
    let lessons = Tour::new(None).lessons;
    for name in sample_names() {
        assert!(lessons.iter().any(|lesson| lesson.file == name), "{name} has no lesson");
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
    desk.edit("* gain", "^ gain").press(")").shows("staged.c › flip").press("(").shows("^ gain;");
}
