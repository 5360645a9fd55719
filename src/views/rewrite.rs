//! What writing a remedy would do to its file, and why it cannot be done.

use super::diff::Diff;
use super::document::{Document, Line, Role};
use crate::experiment::{Refusal, Rewrite};
use crate::frontend::as_text;

const CONTEXT_LINES: usize = 2;

pub fn document(rewrites: &[Rewrite]) -> Document {
    let numbered = |bytes: &[u8]| -> Vec<Line> {
        let line = |(number, text): (u32, &str)| {
            Line::new(text, Role::Plain).with_margin(format!("{number:>4} "), Role::Muted)
        };
        (1..).zip(as_text(bytes).lines()).map(line).collect()
    };
    let mut names = Vec::new();
    let mut lines = Vec::new();
    for rewrite in rewrites {
        let name = rewrite.path.file_name().unwrap_or_default().to_string_lossy();
        lines.extend((rewrites.len() > 1).then(|| Line::new(name.clone(), Role::Heading)));
        let [old, new] = [&rewrite.old, &rewrite.new].map(|bytes| numbered(bytes));
        lines.extend(Diff::of_text(&old, &new).changes(CONTEXT_LINES));
        names.push(name);
    }
    let names = names.join(" and ");
    let question = Line::prose("y", Role::Key)
        .with(format!(" writes this into {names}. "), Role::Plain)
        .with("Esc", Role::Key)
        .with(" leaves the file as it is.", Role::Plain);
    Document { header: vec![question], ..Document::new(names, lines) }
}

pub fn refusal(refusal: &Refusal) -> String {
    let reason = match refusal {
        Refusal::IsAFlag => "a flag is no part of the source. Put it in gatelens.toml".into(),
        Refusal::NoPlace(line) => {
            format!("a macro hides the place at line {line}. Add the pragma by hand")
        }
        Refusal::Changed => "the file has changed since".into(),
        Refusal::Failed(error) => error.to_string(),
    };
    format!("Nothing was written: {reason}.")
}
