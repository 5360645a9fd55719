//! Does each lesson as a student would, in the explorer itself, and checks its claims. The lessons
//! go in order and on one set of copies, so a later one sees the edits of those before it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use crossterm::event::Event;

use super::lesson::{Claims, Lesson};
use crate::design::Design;
use crate::directive::Space;
use crate::explain::find_loops;
use crate::frontend::read_text;
use crate::project::settled;
use crate::tui::command::parse_keys;
use crate::tui::layout::PaneId;
use crate::tui::{Headless, Setup};
use crate::views::document::text_of;

/// Its columns and rows, on which all five panes show.
const SCREEN: (u16, u16) = (200, 50);

pub struct Rehearsal {
    headless: Headless,
    may_run_benches: bool,
    next: usize,
}

pub struct Rehearsed {
    pub title: String,
    /// Empty if the lesson does what it says.
    pub faults: Vec<String>,
}

/// The explorer, before or after a lesson's task.
struct Scene {
    design: Option<Arc<Design>>,
    /// None unless a call was simulated.
    cycles: Option<u64>,
    /// The build's error, or the simulator's first warning.
    complaint: Option<String>,
    screen: String,
}

impl Rehearsal {
    /// The setup's tour must have a folder of its own, since the copies are edited.
    pub fn new(setup: Setup, may_run_benches: bool) -> Result<Self, String> {
        if !setup.files.is_empty() && super::Tour::named_by(&setup.files).is_none() {
            return Err(format!("`{}` is no file of lessons", setup.files[0].display()));
        }
        Ok(Self { headless: Headless::new(setup, SCREEN)?, may_run_benches, next: 0 })
    }

    /// The error is why the lesson could not be done at all.
    fn rehearse(&mut self, index: usize, lesson: &Lesson) -> Result<Vec<String>, String> {
        self.headless.explorer.tour().open(index)?;
        self.headless.explorer.open_lesson(index);
        self.headless.settle();
        let before = self.scene();
        let mut faults = Vec::new();
        if let Some(start) = &lesson.start {
            let lines = self.headless.explorer.pane(PaneId::Source).lines();
            if !lines.iter().any(|line| text_of(&line.spans).contains(start)) {
                faults.push(format!("no line has `{start}`, where the cursor is to start"));
            }
        }
        if let Some([old, new]) = &lesson.edit {
            self.edit(old, new)?;
        }
        for word in lesson.press.iter().flat_map(|keys| keys.split_whitespace()) {
            self.press(word)?;
        }
        let after = self.scene();
        // A question that the keys have left open would take the next lesson's keys.
        self.headless.explorer.prompt = None;

        let claims = &lesson.claims;
        faults
            .extend(before.unclaimed(claims.hides.as_deref()).map(|it| format!("at first, {it}")));
        faults.extend(after.unclaimed(claims.shows.as_deref()).map(|it| format!("then, {it}")));
        faults.extend(broken_claims(claims, &before, &after));
        Ok(faults)
    }

    fn scene(&mut self) -> Scene {
        let explorer = &mut self.headless.explorer;
        // The lesson's own words must not bear out its claims.
        explorer.hide_lesson_text();
        let error = explorer.error().map(|line| line.to_string());
        let run = explorer.builds.run.clone().filter(|_| error.is_none());
        let warning = run.as_ref().and_then(|run| run.warnings.first());
        Scene {
            design: explorer.design().filter(|_| error.is_none()),
            cycles: run.as_ref().map(|run| run.cycles),
            complaint: error.or(warning.map(|warning| warning.message.clone())),
            screen: self.headless.text(),
        }
    }

    /// The text must stand once in all the lesson's files, or a student could not tell where.
    fn edit(&mut self, old: &str, new: &str) -> Result<(), String> {
        let explorer = &mut self.headless.explorer;
        let folder = explorer.tour().folder.canonicalize().map_err(|error| error.to_string())?;
        let mut paths: BTreeSet<PathBuf> =
            explorer.options.files.iter().map(|it| settled(it)).collect();
        if let Some(sources) = explorer.builds.sources() {
            paths.extend(sources.shown_files().map(|(_, source)| settled(&source.path)));
        }
        let mut places = Vec::new();
        for path in paths.iter().filter(|path| path.starts_with(&folder)) {
            let text = read_text(path).unwrap_or_default();
            places.extend(text.matches(old).map(|_| path));
        }
        let [path] = places[..] else {
            return Err(format!(
                "`{old}` must stand once to be edited, not {} times",
                places.len()
            ));
        };
        let written = read_text(path).and_then(|text| std::fs::write(path, text.replace(old, new)));
        written.map_err(|error| format!("cannot edit {}: {error}", path.display()))?;
        explorer.files_changed();
        self.headless.settle();
        Ok(())
    }

    /// A word is the name of a key, or else letters to type. Since it comes from a file, no work is
    /// started that would run a program.
    fn press(&mut self, word: &str) -> Result<(), String> {
        let named = parse_keys(&format!("<{word}>"));
        for key in if named.len() == 1 { named } else { parse_keys(word) } {
            let explorer = &mut self.headless.explorer;
            let allowed = explorer.options.clone();
            explorer.input(&Event::Key(key));
            let refusal = if explorer.options.clang != allowed.clang {
                Some("a lesson must not choose a program to run: use --clang")
            } else if explorer.options.runs_bench && !self.may_run_benches {
                Some("it starts a test bench, which is a native program; allow that with --benches")
            } else {
                None
            };
            if let Some(refusal) = refusal {
                explorer.take_effects();
                explorer.options = allowed;
                return Err(refusal.into());
            }
            self.headless.settle();
        }
        Ok(())
    }
}

impl Iterator for Rehearsal {
    type Item = Rehearsed;

    fn next(&mut self) -> Option<Rehearsed> {
        let index = self.next;
        let lesson = self.headless.explorer.tour().lessons.get(index)?.clone();
        self.next += 1;
        let faults = self.rehearse(index, &lesson).unwrap_or_else(|fault| vec![fault]);
        Some(Rehearsed { title: lesson.title, faults })
    }
}

impl Scene {
    /// An error or a warning is a fault, unless the lesson is about it.
    fn unclaimed(&self, claimed: Option<&str>) -> Option<&String> {
        self.complaint.as_ref().filter(|it| claimed.is_none_or(|text| !it.contains(text)))
    }

    fn space_of(&self, name: &str) -> Option<Space> {
        let design = self.design.as_ref()?;
        let (id, _) = design.program.buffers.iter().find(|(_, buffer)| buffer.name == name)?;
        Some(design.memory.placements[id].space)
    }

    fn ii_of(&self, name: &str) -> Option<u32> {
        let design = self.design.as_ref()?;
        let named = find_loops(design, name);
        design.loops.iter().find(|report| named.contains(&report.source))?.ii
    }
}

fn broken_claims(claims: &Claims, before: &Scene, after: &Scene) -> Vec<String> {
    let mut faults = Vec::new();
    if let Some([name, old, new]) = &claims.buffer {
        faults.extend(wrong_space(before, name, old).map(|it| format!("at first, {it}")));
        faults.extend(wrong_space(after, name, new).map(|it| format!("then, {it}")));
    }
    if let Some((name, old, new)) = &claims.ii {
        faults.extend(wrong_ii(before, name, *old).map(|it| format!("at first, {it}")));
        faults.extend(wrong_ii(after, name, *new).map(|it| format!("then, {it}")));
    }
    if let Some([least, most]) = claims.speedup {
        match before.cycles.zip(after.cycles) {
            Some((old, new)) if (least..=most).contains(&(old as f64 / new as f64)) => {}
            Some((old, new)) => faults.push(format!(
                "from {old} cycles to {new} is a speedup of {:.2}, not of {least} to {most}",
                old as f64 / new as f64
            )),
            None => faults.push("there are no cycles for a speedup: a call is missing".into()),
        }
    }
    for (text, comes) in [(&claims.shows, true), (&claims.hides, false)] {
        let Some(text) = text else { continue };
        for (scene, when, is_wanted) in [(before, "at first", !comes), (after, "then", comes)] {
            if scene.screen.contains(text) != is_wanted {
                let state = if is_wanted { "is not" } else { "is" };
                faults.push(format!("{when}, `{text}` {state} on the screen"));
            }
        }
    }
    faults
}

fn wrong_space(scene: &Scene, name: &str, claimed: &str) -> Option<String> {
    let Some(space) = scene.space_of(name) else {
        return Some(format!("there is no buffer `{name}`"));
    };
    let actual = format!("{space:?}").to_lowercase();
    let is_on_chip = !matches!(space, Space::Ddr | Space::Removed);
    let holds = actual.eq_ignore_ascii_case(claimed) || (claimed == "on chip" && is_on_chip);
    (!holds).then(|| format!("the space of `{name}` is {actual}, not {claimed}"))
}

fn wrong_ii(scene: &Scene, name: &str, claimed: u32) -> Option<String> {
    match scene.ii_of(name) {
        None => Some(format!("there is no pipelined loop `{name}`")),
        Some(1) if claimed == 0 => Some(format!("the II of `{name}` is 1, not above it")),
        Some(ii) if ii == claimed || claimed == 0 => None,
        Some(ii) => Some(format!("the II of `{name}` is {ii}, not {claimed}")),
    }
}
