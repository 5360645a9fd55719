//! Finds the project in a folder, among scripts that only serve it and files of other programs.

use std::path::{Path, PathBuf};

use super::{Kind, Mistake, Project, config, open_file, paths, script};
use crate::frontend::read_text;

/// A folder with no project of its own is searched this many levels down, as far as
/// `project/solution1/script.tcl`.
const DEEPEST: usize = 2;
const MOST_LISTED: usize = 12;
/// A script for HLS has one of these. One for Vivado, which also has `add_files`, has none.
const HLS_COMMANDS: [&str; 4] = ["set_top", "csynth_design", "open_solution", "open_component"];

pub fn open(folder: &Path) -> Result<Project, Mistake> {
    let choices = nearest_choices(folder);
    let Some((first, others)) = choices.split_first() else {
        return Err(Mistake::new(format!(
            "`{}` is a directory that has no project",
            folder.display()
        ))
        .help("a project is a Tcl script or an hls_config.cfg; without one, name the sources, or list them as `submit` in gatelens.toml"));
    };
    if others.iter().any(|other| other.parent() != first.parent()) {
        return Err(several(folder, &choices));
    }
    let has_rival = others.iter().any(|other| Kind::of(other) == Kind::of(first));
    let project = match open_file(first) {
        Err(_) if has_rival => return Err(several(folder, &choices)),
        outcome => outcome?,
    };
    for other in others {
        let is_same = match open_file(other) {
            Ok(twin) if Kind::of(other) == Kind::of(first) => is_same_design(&project, &twin),
            // Projects often come in both forms, which differ in small ways.
            Ok(twin) => project.top == twin.top || project.sources == twin.sources,
            Err(_) => Kind::of(other) != Kind::of(first),
        };
        if !is_same && !project.requests.scripts.contains(&paths::settled(other)) {
            return Err(several(folder, &choices));
        }
    }
    Ok(project)
}

pub fn has_project(folder: &Path) -> bool {
    !nearest_choices(folder).is_empty()
}

/// Those of the first level that has any, with scripts before configurations.
fn nearest_choices(folder: &Path) -> Vec<PathBuf> {
    let mut level = vec![folder.to_owned()];
    for _ in 0..=DEEPEST {
        let mut entries: Vec<_> = level.iter().flat_map(|one| paths::entries_of(one)).collect();
        entries.retain(|entry| !name_of(entry).starts_with('.'));
        let mut choices = choices_among(&entries);
        if !choices.is_empty() {
            choices.sort_by_key(|choice| Kind::of(choice));
            return choices;
        }
        level = entries;
    }
    Vec::new()
}

fn choices_among(entries: &[PathBuf]) -> Vec<PathBuf> {
    let files: Vec<_> = entries.iter().filter_map(|path| File::read(path)).collect();
    let leads_to_project =
        |file: &&File| file.is_for_hls() || file.taken_in().any(|other| other.is_for_hls());
    let mut choices: Vec<&File> = files.iter().filter(leads_to_project).collect();
    let taken_in: Vec<_> = files.iter().flat_map(File::taken_in).map(|file| file.path).collect();
    choices.retain(|file| !taken_in.contains(&paths::settled(&file.path)));
    if choices.iter().any(|file| file.kind == Kind::Config) && script::find_tclsh().is_err() {
        choices.retain(|file| file.kind == Kind::Config);
    }
    choices.into_iter().map(|file| file.path.clone()).collect()
}

struct File {
    path: PathBuf,
    kind: Kind,
    text: String,
}

impl File {
    fn read(path: &Path) -> Option<Self> {
        Some(Self { path: path.to_owned(), kind: Kind::of(path)?, text: read_text(path).ok()? })
    }

    fn is_for_hls(&self) -> bool {
        match self.kind {
            Kind::Script => self.commands().any(|line| has_word(line, &HLS_COMMANDS)),
            Kind::Config => config::names_sources(&self.text),
        }
    }

    /// As far as its text shows. In `$folder/name.tcl` the folder is taken for the script's own.
    fn taken_in(&self) -> impl Iterator<Item = Self> {
        let folder = self.path.parent().unwrap_or(Path::new(""));
        let takes_in = |line: &&str| has_word(line, &["source", "apply_ini"]);
        let names = self.commands().filter(takes_in).flat_map(words);
        names.filter_map(move |name| {
            let is_computed = name.starts_with(['$', '/']) && !Path::new(name).exists();
            let name = if is_computed { name.split_once('/')?.1 } else { name };
            Self::read(&paths::settled(&folder.join(name)))
        })
    }

    fn commands(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| !line.trim_start().starts_with('#'))
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| letter.is_whitespace() || "{}[]\";".contains(letter))
}

fn has_word(line: &str, wanted: &[&str]) -> bool {
    words(line).any(|word| wanted.contains(&word))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether they differ only in how and where they say it.
fn is_same_design(one: &Project, other: &Project) -> bool {
    let essence = |project: &Project| {
        let mut options = project.options();
        let directives = std::mem::take(&mut options.project).directives.into_iter();
        (options, Vec::from_iter(directives.map(|it| (it.function, it.label, it.pragma))))
    };
    essence(one) == essence(other)
}

fn several(folder: &Path, choices: &[PathBuf]) -> Mistake {
    let listed = choices.iter().take(MOST_LISTED);
    let mut names: Vec<_> = listed.map(|choice| format!("`{}`", choice.display())).collect();
    if choices.len() > MOST_LISTED {
        names.push(format!("{} more", choices.len() - MOST_LISTED));
    }
    Mistake::new(format!("the folder `{}` has several projects", folder.display()))
        .help(format!("open one of them: {}", names.join(", ")))
}
