//! The format of `lessons.toml`, which `docs/teaching.md` describes.

use std::path::PathBuf;

use serde::Deserialize;

use crate::project::stays_inside;

/// In its sentences, what stands between backticks is code, and what stands in square brackets is a
/// key.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesson {
    pub chapter: Option<String>,
    /// A source or a project, from the folder of `lessons.toml`.
    pub file: PathBuf,
    pub title: String,
    /// Text on the line where the cursor starts.
    pub start: Option<String>,
    #[serde(default)]
    pub look: String,
    /// What to do: replace one text by another, press keys, or both.
    pub edit: Option<[String; 2]>,
    pub press: Option<String>,
    #[serde(default)]
    pub then: String,
    #[serde(default)]
    pub claims: Claims,
}

/// What changes when the lesson is done.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Claims {
    /// Its name, its space before, and its space after.
    pub buffer: Option<[String; 3]>,
    /// A loop, its II before, and its II after. 0 stands for any above 1.
    pub ii: Option<(String, u32, u32)>,
    /// The least and the most, in cycles.
    pub speedup: Option<[f64; 2]>,
    /// Text that comes on the screen, and text that leaves it.
    pub shows: Option<String>,
    pub hides: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lessons {
    #[serde(default)]
    lesson: Vec<Lesson>,
}

/// Gives at least one.
pub fn parse(text: &str) -> Result<Vec<Lesson>, String> {
    if text.contains('\0') {
        return Err("it is a binary file, or text in UTF-16; save it as UTF-8".into());
    }
    let Lessons { lesson: mut lessons } = toml::from_str(text).map_err(|error| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        format!("line {}: {}", before.filter(|&byte| byte == b'\n').count() + 1, error.message())
    })?;
    if lessons.is_empty() {
        return Err("it has no [[lesson]]".into());
    }
    for (number, lesson) in (1..).zip(&mut lessons) {
        lesson.file = lesson.file.to_string_lossy().replace('\\', "/").into();
        if !stays_inside(&lesson.file) {
            let name = lesson.file.display();
            return Err(format!("lesson {number} names `{name}`, which is not in this folder"));
        }
    }
    Ok(lessons)
}

#[cfg(test)]
mod tests {
    use super::parse;
    use crate::fuzzing::{Fuzzer, Tally, rounds};

    const EXAMPLE: &str = "[[lesson]]\nfile = 'week\\a.c'\ntitle = 'A'\nedit = ['1', '2']\n\
        claims = { ii = ['rows', 2, 1], speedup = [1, 2.5] }\n";

    #[test]
    fn mistakes_are_named() {
        for (old, new, words) in [
            ("title", "titel", "line 3: unknown field `titel`"),
            ("speedup", "faster", "line 5: unknown field `faster`"),
            ("week", "..", "not in this folder"),
            (EXAMPLE, "", "no [[lesson]]"),
        ] {
            let error = parse(&EXAMPLE.replace(old, new)).err().unwrap();
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn damaged_lessons_are_read_or_refused() {
        let mut fuzzer = Fuzzer::new("[ ] { } ' \" = , \n . .. / \\ -1 1e99 nan 倍 [[lesson]]");
        let mut tally = Tally::default();
        for _ in rounds(1000) {
            let text = fuzzer.damaged(EXAMPLE);
            tally.attempt(&text, || parse(&text).is_ok());
        }
        tally.expect_both();
    }
}
