//! Pragmas as exact edits of the user's files, for `why --json` and `tune --json`.

use serde_json::{Value, json};

use crate::experiment::Rewrite;

/// An edit removes `remove` lines from `line` on, and puts the `insert` lines there. All count the
/// lines of the file as it is.
pub fn as_json(rewrites: &[Rewrite]) -> Vec<Value> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut edits = Vec::new();
    for rewrite in rewrites {
        let file = rewrite.path.strip_prefix(&here).unwrap_or(&rewrite.path).to_string_lossy();
        for edit in rewrite.line_edits() {
            edits.push(json!({
                "file": file,
                "line": edit.line,
                "remove": edit.remove,
                "insert": edit.insert,
            }));
        }
    }
    edits
}
