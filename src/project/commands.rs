//! What each of Vitis's Tcl commands means for the project.

use std::path::Path;

use super::contents::{Project, Side};
use super::script::{self, Call};
use super::{Mistake, config, directives, paths};

/// How many folders are tried, from the script's own upwards. Vitis runs a script wherever it is
/// started, and the one that it writes itself, `project/solution1/script.tcl`, is two folders down.
const FOLDERS_TRIED: usize = 3;

/// These set up the steps after synthesis.
const LATER_STEPS: [&str; 4] = ["config_export", "config_cosim", "config_debug", "config_sdx"];

pub fn open(script: &Path) -> Result<Project, Mistake> {
    let mut folders = script.ancestors().skip(1).take(FOLDERS_TRIED);
    let mut furthest = match open_in(script, folders.next().unwrap_or(script)) {
        Err(mistake) if mistake.may_be_the_folder => mistake,
        outcome => return outcome,
    };
    for folder in folders {
        match open_in(script, folder) {
            Ok(project) => return Ok(project),
            // The run that got furthest was in the right folder.
            Err(other) if comes_later(&other, &furthest) => furthest = other,
            Err(_) => {}
        }
    }
    Err(furthest)
}

fn comes_later(one: &Mistake, other: &Mistake) -> bool {
    let places = one.place.as_ref().zip(other.place.as_ref());
    places.is_some_and(|(one, other)| one.file == other.file && one.line > other.line)
}

fn open_in(script: &Path, folder: &Path) -> Result<Project, Mistake> {
    let mut project = Project::new(script);
    for call in script::record(script, folder)? {
        follow(&mut project, &call)?;
    }
    project.finish()
}

fn follow(project: &mut Project, call: &Call) -> Result<(), Mistake> {
    let Call { place, folder, command, words } = call;
    let first = || {
        let missing = || Mistake::at(place, format!("`{command}` needs a value"));
        words.first().map(|word| word.trim()).ok_or_else(missing)
    };
    match command.as_str() {
        "source" => project.note_script(&place.file),
        "open" => project.requests.inputs.push(place.file.clone()),
        "add_files" => add_files(project, call)?,
        "set_top" => project.top = Some(first()?.to_owned()),
        "set_part" => project.set_part(call.option("-board").map_or_else(first, Ok)?, place),
        "create_clock" => {
            if let Some(period) = call.option("-period") {
                project.set_clock(period, place)?;
            }
        }
        "set_clock_uncertainty" => project.set_uncertainty(first()?, place)?,
        "open_solution" | "open_component" => {
            if let Some(flow) = call.option("-flow_target") {
                project.set_flow(flow, place)?;
            }
        }
        "csim_design" | "cosim_design" => {
            if let Some(arguments) = call.option("-argv") {
                project.set_bench_arguments(arguments, place)?;
            }
        }
        "apply_ini" => config::follow_file(project, &paths::resolve(folder, first()?), place)?,
        "exec" => project.warn(place, "`exec` is passed over: opening a project starts no program"),
        _ if command.starts_with("config_") && !LATER_STEPS.contains(&command.as_str()) => {
            project.warn(place, format!("`{command}` has no effect here"));
        }
        _ => {
            if let Some(name) = command.strip_prefix("set_directive_") {
                project.add_directive(directives::of_command(name, words, place)?);
            }
        }
    }
    Ok(())
}

fn add_files(project: &mut Project, call: &Call) -> Result<(), Mistake> {
    let Call { place, folder, words, .. } = call;
    let has = |option: &str| words.iter().any(|word| word.eq_ignore_ascii_case(option));
    let side = if has("-tb") { Side::Bench } else { Side::Design };

    let mut names = Vec::new();
    let mut flags = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let mut value = || words.next().map_or("", String::as_str);
        match word.to_ascii_lowercase().as_str() {
            "-cflags" => flags.push((side, value())),
            "-csimflags" => flags.push((Side::Bench, value())),
            option if option.starts_with('-') => {}
            _ if has("-blackbox") => project.add_black_box(word, folder, place)?,
            _ => names.push(word.as_str()),
        }
    }
    for name in &names {
        project.add_file(side, name, folder, place)?;
    }
    for (side, text) in flags {
        project.add_flags(side, &names, text, folder, place)?;
    }
    Ok(())
}

impl Call {
    /// The word after an option.
    fn option(&self, name: &str) -> Option<&str> {
        let at = self.words.iter().position(|word| word.eq_ignore_ascii_case(name))?;
        self.words.get(at + 1).map(String::as_str)
    }
}
