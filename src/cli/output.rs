//! What commands write: results on standard output, and diagnostics on standard error.

use std::io::{ErrorKind, IsTerminal, Write, stderr, stdout};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Severity};
use crate::frontend::Sources;
use crate::project::Mistake;
use crate::views::document::Document;
use crate::views::text::harmless;

/// Where prose is wrapped in a file or a pipe, and at most in a terminal.
const PAGE_COLUMNS: usize = 120;

pub type Done = Result<(), Failure>;

/// Why a command ends with status 1, ready to print.
pub struct Failure {
    text: String,
    /// The errors among its diagnostics, for `--json`.
    errors: Vec<Value>,
}

impl Failure {
    /// Of a command that has printed its result all the same, so that `--json` prints no second.
    pub fn after_output(error: &Diagnostic, sources: &Sources) -> Self {
        Self { text: render(error, sources), errors: Vec::new() }
    }

    pub fn of(diagnostics: &[Diagnostic], sources: &Sources) -> Self {
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        Self {
            text: diagnostics.iter().map(|diagnostic| render(diagnostic, sources)).collect(),
            errors: errors.map(|error| as_json(error, sources)).collect(),
        }
    }

    /// For a command whose own JSON has a place for them.
    pub fn take_errors(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.errors)
    }

    pub fn print(&self) {
        stderr().write_all(self.text.as_bytes()).ok();
    }

    /// On standard output, where a script expected the command's result.
    pub fn print_json(&self) {
        if !self.errors.is_empty() {
            print(format!("{:#}\n", json!({ "errors": self.errors }))).ok();
        }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Diagnostic::error(None, message).into()
    }
}

impl From<Mistake> for Failure {
    fn from(mistake: Mistake) -> Self {
        let refusal = crate::frontend::Failure::from(mistake);
        Self::of(&refusal.diagnostics, &refusal.sources)
    }
}

/// For a diagnostic that is about no line.
impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::of(&[Diagnostic { location: None, ..diagnostic }], &Sources::default())
    }
}

/// A reader that has gone away, as `head` does, is no failure.
pub fn print(text: impl AsRef<[u8]>) -> Done {
    match stdout().write_all(text.as_ref()).and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
        _ => Ok(()),
    }
}

pub fn print_document(document: &Document) -> Done {
    let terminal = stdout().is_terminal().then(crossterm::terminal::size).and_then(Result::ok);
    let columns =
        terminal.map_or(PAGE_COLUMNS, |(columns, _)| usize::from(columns).clamp(40, PAGE_COLUMNS));
    print(document.wrapped(columns).to_string())
}

pub fn warn(diagnostics: &[Diagnostic], sources: &Sources) {
    Failure::of(diagnostics, sources).print();
}

/// The place is null for an error that is about no line, and the column for one that is about a
/// whole line.
fn as_json(error: &Diagnostic, sources: &Sources) -> Value {
    json!({
        "file": error.location.map(|at| &sources[at.file].name),
        "line": error.location.map(|at| at.line),
        "column": error.location.map(|at| at.column).filter(|&column| column > 0),
        "text": error.message,
        "help": error.help,
    })
}

fn render(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let clean =
        |text: &str| text.lines().map(|line| harmless(line.into())).collect::<Vec<_>>().join("\n");
    let mut group = Group::with_title(level.secondary_title(clean(&diagnostic.message)));
    if let Some(at) = diagnostic.location {
        let (path, line) = (&sources[at.file].path, sources.line(at));
        let here = std::env::current_dir().unwrap_or_default();
        let path = harmless(path.strip_prefix(here).unwrap_or(path).display().to_string());
        let start = match at.column {
            0 => line.len() - line.trim_start().len(),
            column => line.floor_char_boundary(column as usize - 1),
        };
        // Tabs stay, since the renderer counts the column before it expands them.
        let shown = |text: &str| {
            text.split('\t').map(|piece| harmless(piece.into())).collect::<Vec<_>>().join("\t")
        };
        let (before, rest) = (shown(&line[..start]), shown(&line[start..]));
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + word);
        group = match line {
            "" => group.element(Origin::path(path).line(at.line as usize).char_column(1)),
            _ => group.element(
                Snippet::source(before + &rest)
                    .line_start(at.line as usize)
                    .path(path)
                    .annotation(mark),
            ),
        };
    }
    // Without a snippet, a footer would hang from an empty gutter.
    let groups = match (diagnostic.help.as_deref().map(clean), diagnostic.location) {
        (Some(help), None) => vec![group, Group::with_title(Level::HELP.secondary_title(help))],
        (help, _) => vec![group.elements(help.map(|help| Level::HELP.message(help)))],
    };
    let is_coloured =
        stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if is_coloured { Renderer::styled() } else { Renderer::plain() }.render(&groups) + "\n"
}
