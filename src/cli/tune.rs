//! `gatelens tune`: searches for the fastest design that keeps its budget, and tells how it got there.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::build::{Input, compile_for_trials, run_of, verdict};
use super::edits;
use super::output::{Done, Failure, print, print_document};
use crate::cancel::Cancel;
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::experiment::tuning::{Ending, Start, Tuning, tune};
use crate::experiment::{Rewrite, title_of};
use crate::explain::bench;
use crate::views::document::{Line, Role};
use crate::views::{self, rewrite::refusal};

#[derive(clap::Args)]
pub struct Arguments {
    /// Write the top function's file there, with the pragmas added. In a folder, each file that gets some
    #[arg(short, long, value_name = "COPY")]
    output: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(Arguments { output, json, input }: Arguments) -> Done {
    let options = input.options()?;
    if !options.simulates {
        let error = Diagnostic::error(None, "`tune` compares designs by simulating them");
        return Err(error.help("leave out --no-simulation").into());
    }
    let (mut design, kept) = compile_for_trials(&options)?;
    let destination = output.map(|path| Destination::new(path, &design)).transpose()?;
    let run = run_of(&mut design)?;
    verdict(&design, Some(&run))?;
    if !run.has_returned() {
        let error =
            Diagnostic::error(None, "the call did not return, so it has no time to improve");
        return Err(error.help("`gatelens report` says where it stopped").into());
    }

    let design = Arc::new(design);
    let only_file = destination.as_ref().and_then(|it| it.only_file.clone());
    let start = Start { design: design.clone(), run: Arc::new(run), kept: Some(kept), only_file };
    let tuning = tune(start, &Cancel::default(), &mut |_| ());
    let best = tuning.best();
    let pragmas = &tuning.points[best.unwrap_or(0)].options.tried_pragmas;
    let rewrites =
        Rewrite::of(pragmas, &design.translation.sources).map_err(|why| refusal(&why))?;
    let written = match destination.filter(|_| best.is_some()) {
        Some(destination) => destination.write(&rewrites)?,
        None => Vec::new(),
    };

    if json {
        print(format!("{:#}\n", as_json(&tuning, &rewrites)))?;
    } else {
        let mut document = views::tuning::document(&tuning);
        document.lines.extend(views::tuning::edits(&tuning, best.unwrap_or(0)));
        let mut notes = Vec::from_iter(bench::unused(&design, "--bench"));
        notes.extend(written.iter().map(|path| format!("Wrote {}.", path.display())));
        document.lines.extend((!notes.is_empty()).then(Line::default));
        document.lines.extend(notes.into_iter().map(|note| Line::prose(note, Role::Muted)));
        print_document(&document)?;
    }
    match best {
        Some(_) => Ok(()),
        None => {
            let error = Diagnostic::error(None, "no design that was tried keeps the budget")
                .help("choose a larger --device, or raise the `[targets]` of gatelens.toml");
            Err(Failure::after_output(&error, &design.translation.sources))
        }
    }
}

/// Where the tuned source goes.
struct Destination {
    path: PathBuf,
    /// The source that it is a copy of, unless it is a folder.
    only_file: Option<PathBuf>,
    /// None of these may be written over.
    originals: Vec<PathBuf>,
}

impl Destination {
    fn new(path: PathBuf, design: &Design) -> Result<Self, Failure> {
        let sources = &design.translation.sources;
        let top = design.program.functions[design.program.top].location;
        let of_top =
            top.map_or(design.options.files[0].clone(), |at| sources[at.file].path.clone());
        let read = sources.iter().map(|(_, source)| &source.path).chain(&design.options.files);
        let originals = read.filter_map(|path| path.canonicalize().ok()).collect();
        let destination =
            Self { only_file: (!path.is_dir()).then_some(of_top.clone()), path, originals };
        destination.place_for(&of_top)?;
        Ok(destination)
    }

    fn place_for(&self, source: &Path) -> Result<PathBuf, Failure> {
        let place = match self.only_file {
            Some(_) => self.path.clone(),
            None => self.path.join(source.file_name().unwrap_or_default()),
        };
        if place.canonicalize().is_ok_and(|place| self.originals.contains(&place)) {
            let message =
                format!("`{}` is one of the sources, which `tune` never changes", place.display());
            return Err(Diagnostic::error(None, message).help("give the copy another name").into());
        }
        Ok(place)
    }

    /// Gives the files that it has written.
    fn write(&self, rewrites: &[Rewrite]) -> Result<Vec<PathBuf>, Failure> {
        let cannot =
            |verb: &str, path: &Path, error| format!("cannot {verb} `{}`: {error}", path.display());
        let mut files = Vec::new();
        for rewrite in rewrites {
            let place = self.place_for(&rewrite.path)?;
            if files.iter().any(|(other, _)| *other == place) {
                return Err(
                    format!("two files would both be copied to `{}`", place.display()).into()
                );
            }
            files.push((place, rewrite.new.clone()));
        }
        if let Some(source) = self.only_file.as_ref().filter(|_| files.is_empty()) {
            let unchanged = fs::read(source).map_err(|error| cannot("read", source, error))?;
            files.push((self.path.clone(), unchanged));
        }
        for (place, bytes) in &files {
            fs::write(place, bytes).map_err(|error| cannot("write", place, error))?;
        }
        Ok(files.into_iter().map(|(place, _)| place).collect())
    }
}

fn as_json(tuning: &Tuning, rewrites: &[Rewrite]) -> Value {
    let figures = |index: usize| {
        let measured = &tuning.points[index].measured;
        let area = measured.area;
        let pragmas: Vec<_> = tuning.changes(index).iter().map(|it| it.edit.to_string()).collect();
        json!({
            "cycles": measured.cycles,
            "area": {
                "lut": area.lut, "ff": area.ff, "dsp": area.dsp, "bram18": area.bram18, "uram": area.uram,
            },
            "fits": tuning.points[index].is_allowed,
            "pragmas": pragmas,
        })
    };
    let step = |index: usize| {
        let step = tuning.points[index].step.as_ref()?;
        let mut row = figures(index);
        row["text"] = title_of(&step.changes).into();
        row["limit"] = step.limit.clone().into();
        Some(row)
    };
    let best = tuning.best();
    json!({
        "original": figures(0),
        "best": best.map(figures),
        "steps": Vec::from_iter(tuning.story(best.unwrap_or(0)).into_iter().filter_map(step)),
        "edits": edits::as_json(rewrites),
        "front": Vec::from_iter(tuning.front().into_iter().map(figures)),
        "tried": tuning.points.len() - 1,
        "exhausted": tuning.ending == Some(Ending::Exhausted),
    })
}
