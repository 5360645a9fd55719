//! `gatelens why`: where a buffer lives or what limits a loop, and what each alternative would
//! bring.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::{Value, json};

use super::build::{Input, compile_for_trials, simulate, verdict};
use super::edits;
use super::output::{Done, Failure, print, print_document};
use crate::cancel::Cancel;
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::experiment::tuning::{Start, combinations};
use crate::experiment::{
    LeastDepth, Measured, Remedy, Rewrite, Trial, Verdict, measure_all, remedies,
};
use crate::explain::{find, names};
use crate::views::document::{Document, Line};
use crate::views::{remedies as alternatives, why};

const MOST_CHOICES: usize = 12;

const WORDS: &str = "The sources, and last a NAME: a buffer (stage, flip.stage), a pointer parameter (reverse.row), a loop by its label or line, or a dataflow region by its function";

// NAME is the last of the files, since clap allows no flag between a list and the argument after
// it.
#[derive(clap::Args)]
#[command(override_usage = "gatelens why [OPTIONS] <FILE>... <NAME>", mut_arg("files", |files| files.help(WORDS)))]
pub struct Arguments {
    /// List the alternatives without compiling them
    #[arg(long)]
    no_trials: bool,
    /// Print the alternatives as JSON, each with its exact edits
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(Arguments { no_trials, json, mut input }: Arguments) -> Done {
    let Some(name) = input.files.pop().filter(|_| !input.files.is_empty()) else {
        let message = "give a FILE, and then the NAME of a buffer or a loop\n";
        clap::Error::raw(clap::error::ErrorKind::MissingRequiredArgument, message).exit()
    };
    let name = name.to_string_lossy();
    let (mut design, kept) = compile_for_trials(&input.options()?)?;
    let run = simulate(&mut design)?.map(Arc::new);
    let design = Arc::new(design);
    let subjects = find(&design, &name);
    if subjects.is_empty() {
        let buffers = design.program.buffers.keys().map(|id| names::buffer(&design, id));
        return Err(unknown("buffer or loop", &name, buffers.chain(loop_names(&design)).collect()));
    }
    let before = Measured::of(&design, run.as_deref());
    let mut lines = Vec::new();
    let mut rows = Vec::new();
    for subject in subjects {
        let mut page = why::document(&design, run.as_deref(), subject);
        let mut remedies = remedies(&design, run.as_deref(), subject);
        if let Some((run, fifo)) = run.as_ref().zip(subject.fifo(&design)) {
            let found =
                (!no_trials).then(|| LeastDepth::find(&design, run, fifo, &AtomicBool::new(false)));
            page.lines.extend(why::channel::least_depth(run, found));
            remedies.extend(
                found.flatten().into_iter().flat_map(|least| least.remedies(&design, fifo)),
            );
        }
        let mut trials: Vec<Trial> = vec![None; remedies.len()];
        if let Some(run) = run.clone().filter(|_| !no_trials) {
            let variants: Vec<_> = remedies.iter().map(|remedy| remedy.options.clone()).collect();
            measure_all(Some(&kept), &variants, &Cancel::default(), |index, result| {
                trials[index] = Some(result);
            });
            let start =
                Start { design: design.clone(), run, kept: Some(kept.clone()), only_file: None };
            for found in combinations(start, subject, &remedies, &Cancel::default()) {
                remedies.push(found.remedy);
                trials.push(Some(Ok(found.measured)));
            }
        }
        let tried = remedies.iter().zip(&trials);
        rows.extend(tried.filter_map(|(remedy, trial)| as_json(&design, &before, remedy, trial)));
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.extend(page.header.into_iter().chain(page.lines));
        lines.extend(alternatives::lines(&before, &remedies, &trials));
        lines.extend(alternatives::conclusion(&before, &remedies, &trials));
    }
    if json {
        print(format!("{:#}\n", json!({ "cycles": before.cycles, "remedies": rows })))?;
    } else {
        print_document(&Document::new(name, lines))?;
    }
    verdict(&design, run.as_deref())
}

/// None for a remedy that does not compile, or whose pragma has no place that can be named.
fn as_json(design: &Design, before: &Measured, remedy: &Remedy, trial: &Trial) -> Option<Value> {
    let after = trial.as_ref().map(Result::as_ref).transpose().ok()?;
    let rewrites = Rewrite::of(&remedy.options.tried_pragmas, &design.translation.sources).ok()?;
    let mut flags = Vec::new();
    for change in remedy.changes.iter().filter(|change| change.tried().is_none()) {
        // A flag has one value at most, and that may have spaces in it.
        flags.extend(change.edit.to_string().splitn(2, ' ').map(str::to_owned));
    }
    let verdict = after.map(|after| remedy.verdict(before, after));
    Some(json!({
        "text": remedy.title(),
        "gain": matches!(verdict, Some(Verdict::Gain(_) | Verdict::Cure)),
        "cycles": after.and_then(|after| after.cycles),
        "caution": remedy.caution.map(alternatives::warning),
        "flags": flags,
        "edits": edits::as_json(&rewrites),
    }))
}

/// Each loop's label, or else its line.
pub fn loop_names(design: &Design) -> impl Iterator<Item = String> {
    design
        .program
        .loops
        .values()
        .filter_map(|source| source.label.clone().or(Some(source.location?.line.to_string())))
}

pub fn unknown(kind: &str, name: &str, mut choices: Vec<String>) -> Failure {
    choices.sort_by_cached_key(|choice| (strsim::levenshtein(choice, name), choice.clone()));
    choices.dedup();
    choices.truncate(MOST_CHOICES);
    let help = if choices.is_empty() {
        "it has none".into()
    } else {
        format!("try {}", choices.join(", "))
    };
    Diagnostic::error(None, format!("the design has no {kind} `{name}`")).help(help).into()
}
