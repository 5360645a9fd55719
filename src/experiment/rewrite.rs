//! Makes remedies permanent: the bytes of a file with their pragmas written in.
//!
//! Bytes are only ever inserted. So the file keeps its encoding, and new lines end as its own do.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::directive::{Anchor, Directive, TriedPragma};
use crate::frontend::statements::{Body, Statements, start_of_line};
use crate::frontend::{Sources, as_text};

/// A file as it is, and as it is to be.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub path: PathBuf,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// Takes `remove` lines away from `line` on, counted from 1, and puts `insert` there.
#[derive(Debug, PartialEq, Eq)]
pub struct LineEdit {
    pub line: usize,
    pub remove: usize,
    pub insert: Vec<String>,
}

/// Why nothing can be written.
#[derive(Debug)]
pub enum Refusal {
    /// A flag is no part of the source.
    IsAFlag,
    /// At this line, where a macro hides the place.
    NoPlace(u32),
    Changed,
    Failed(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl Rewrite {
    /// One for each file that gets a pragma. `sources` are those of a design that has tried them.
    pub fn of(pragmas: &[TriedPragma], sources: &Sources) -> Result<Vec<Self>, Refusal> {
        let mut rewrites = Vec::new();
        for (id, source) in sources.iter() {
            let is_its = |pragma: &&TriedPragma| sources.find(&pragma.file) == Some(id);
            let own: Vec<&TriedPragma> = pragmas.iter().filter(is_its).collect();
            if own.is_empty() {
                continue;
            }
            let old = fs::read(&source.path)?;
            if as_text(&old) != *source.text {
                return Err(Refusal::Changed);
            }
            let new = with_pragmas(&old, &own)?;
            rewrites.push(Self { path: source.path.clone(), old, new });
        }
        Ok(rewrites)
    }

    pub fn line_edits(&self) -> Vec<LineEdit> {
        let [old, new] = [&self.old, &self.new].map(|bytes| as_text(bytes));
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.lines()));
        let mut edits = Vec::new();
        for step in capture_diff_slices(Algorithm::Myers, &old, &new) {
            let (tag, removed, inserted) = step.as_tag_tuple();
            if tag != DiffTag::Equal {
                let insert = new[inserted].iter().map(|&line| line.to_owned()).collect();
                edits.push(LineEdit { line: removed.start + 1, remove: removed.len(), insert });
            }
        }
        edits
    }

    /// Changes all the files or none, as far as the disk allows.
    pub fn write_all(rewrites: &[Self]) -> Result<(), Refusal> {
        for (done, rewrite) in rewrites.iter().enumerate() {
            if let Err(why) = rewrite.write() {
                for written in &rewrites[..done] {
                    written.reversed().write()?;
                }
                return Err(why);
            }
        }
        Ok(())
    }

    pub fn reversed(&self) -> Self {
        Self { path: self.path.clone(), old: self.new.clone(), new: self.old.clone() }
    }

    /// All at once, so that a full disk leaves the file as it was. A link is followed.
    fn write(&self) -> Result<(), Refusal> {
        let path = self.path.canonicalize()?;
        if fs::read(&path)? != self.old {
            return Err(Refusal::Changed);
        }
        let permissions = path.metadata()?.permissions();
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only").into());
        }
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(&self.new)?;
        file.as_file().set_permissions(permissions)?;
        file.as_file().sync_all()?;
        file.persist(&path).map_err(|error| error.error)?;
        Ok(())
    }
}

/// Whether a pragma could be written where it is tried, which a macro may prevent.
pub fn has_place(pragma: &TriedPragma, sources: &Sources) -> bool {
    let Some(file) = sources.find(&pragma.file) else { return false };
    with_pragmas(sources[file].text.as_bytes(), &[pragma]).is_ok()
}

/// Text to insert, whose lines end in `\n`.
struct Insertion {
    offset: usize,
    text: String,
}

fn with_pragmas(old: &[u8], pragmas: &[&TriedPragma]) -> Result<Vec<u8>, Refusal> {
    let text = as_ascii(old);
    let statements = Statements::new(&text);
    let mut insertions: Vec<Insertion> = Vec::new();
    // The closing brace of each loop that gets braces, by where its body starts.
    let mut closings = BTreeMap::new();
    for &&TriedPragma { line, anchor, ref directive, .. } in pragmas {
        let no_place = || Refusal::NoPlace(line);
        let start = start_of_line(&text, line);
        let pragma = format!("#pragma {directive}");
        let offset = match anchor {
            Anchor::After if text[start..].trim_start().starts_with('#') => {
                end_of_directive(&text, start)
            }
            Anchor::After => {
                statements.end_of_declaration(line, variable_of(directive)).ok_or_else(no_place)?
            }
            Anchor::InFunction => statements.start_of_function(line).ok_or_else(no_place)?,
            Anchor::InLoop { column } => {
                match statements.body_of_loop(line, column).ok_or_else(no_place)? {
                    Body::Braced(offset) => offset,
                    Body::Bare { start: head, end } => {
                        let closing = format!("{}}}", indentation(&text[start..]));
                        if closings.insert(head, line_after(&text, end, &closing)).is_none() {
                            insertions.insert(0, Insertion { offset: head, text: " {".into() });
                        }
                        head
                    }
                }
            }
            Anchor::BeforeLoop { column } => {
                statements.body_of_loop(line, column).ok_or_else(no_place)?;
                insertions.push(line_before(&text, start, start + column as usize - 1, &pragma));
                continue;
            }
        };
        insertions.push(line_after(&text, offset, &pragma));
    }
    // Of two loops that end together, the inner closes first.
    insertions.extend(closings.into_values().rev());

    insertions.sort_by_key(|insertion| insertion.offset);
    let ending = line_ending(old);
    let mut new = Vec::new();
    let mut copied = 0;
    for Insertion { offset, text } in insertions {
        new.extend(&old[copied..offset]);
        new.extend(text.replace('\n', ending).bytes());
        copied = offset;
    }
    new.extend(&old[copied..]);
    Ok(new)
}

/// A line of its own after `offset`. A comment stays where it is, and code moves down.
fn line_after(text: &str, offset: usize, line: &str) -> Insertion {
    let rest = text[offset..].split(['\r', '\n']).next().unwrap_or_default();
    let later = rest.trim();
    let is_one_comment = later.starts_with("/*") && later.find("*/") == later.len().checked_sub(2);
    if later.is_empty() || is_one_comment || later.starts_with("//") && !later.ends_with('\\') {
        return Insertion { offset: offset + rest.len(), text: format!("\n{line}") };
    }
    let own_line = text[..offset].rsplit('\n').next().unwrap_or_default();
    Insertion { offset, text: format!("\n{line}\n{}", indentation(own_line)) }
}

/// A line of its own before `offset`, which is in the line that begins at `start`.
fn line_before(text: &str, start: usize, offset: usize, line: &str) -> Insertion {
    if text[start..offset].trim().is_empty() {
        return Insertion { offset: start, text: format!("{line}\n") };
    }
    Insertion { offset, text: format!("\n{line}\n{}", indentation(&text[start..])) }
}

/// Just before the line break that ends it.
fn end_of_directive(text: &str, start: usize) -> usize {
    let mut end = start;
    for line in text[start..].split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        let is_in_comment = text[start..end + line.len()]
            .rsplit("*/")
            .next()
            .is_some_and(|tail| tail.contains("/*"));
        if !content.ends_with('\\') && !is_in_comment {
            return end + content.len();
        }
        end += line.len();
    }
    end
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn variable_of(directive: &Directive) -> &str {
    match directive {
        Directive::Partition { variable, .. } | Directive::Storage { variable, .. } => variable,
        _ => "",
    }
}

/// A character for each byte, so that places in the text are places in the file.
fn as_ascii(bytes: &[u8]) -> String {
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let plain = |(at, &byte): (usize, &u8)| match byte {
        _ if at < mark => ' ',
        b'\r' if bytes.get(at + 1) != Some(&b'\n') => '\n',
        0x80.. => '_',
        _ => char::from(byte),
    };
    bytes.iter().enumerate().map(plain).collect()
}

/// That of the first line.
fn line_ending(bytes: &[u8]) -> &'static str {
    let first = bytes.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(bytes.len());
    match bytes[first..] {
        [b'\r', b'\n', ..] => "\r\n",
        [b'\r', ..] => "\r",
        _ => "\n",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::directive::Unrolling;

    const IN_LOOP: Anchor = Anchor::InLoop { column: 1 };

    fn pragma(line: u32, anchor: Anchor) -> TriedPragma {
        let directive = Directive::Unroll(Unrolling::Complete);
        TriedPragma { file: PathBuf::new(), line, anchor, directive }
    }

    fn written(old: &[u8], anchor: Anchor, line: u32) -> Option<Vec<u8>> {
        with_pragmas(old, &[&pragma(line, anchor)]).ok()
    }

    #[track_caller]
    fn check(old: &str, anchor: Anchor, expected: Option<&str>) {
        let new = written(old.as_bytes(), anchor, 1).map(|new| String::from_utf8(new).unwrap());
        assert_eq!(new.map(|new| new.replace("#pragma HLS unroll", "P")).as_deref(), expected);
    }

    #[test]
    fn a_loop_gets_braces_where_it_has_none() {
        let cases = [
            ("for (;;) { // rows\n  f();\n}", "for (;;) { // rows\nP\n  f();\n}"),
            ("while (a(1))\n{\n}", "while (a(1))\n{\nP\n}"),
            ("do { f(); } while (x);", "do {\nP\n f(); } while (x);"),
            ("for (;;)\n  f(\";\");\ng();", "for (;;) {\nP\n  f(\";\");\n}\ng();"),
            ("for (;;) f(); g();", "for (;;) {\nP\n f();\n}\n g();"),
            (
                "for (;;)\n in: for (;;) if (a) f(); else { g(); }\nh();",
                "for (;;) {\nP\n in: for (;;) if (a) f(); else { g(); }\n}\nh();",
            ),
        ];
        for (old, expected) in cases {
            check(old, IN_LOOP, Some(expected));
        }
    }

    #[test]
    fn braces_are_never_put_round_what_a_macro_hides() {
        check("EACH(i) f();", IN_LOOP, None);
        check("for (;;) SWAP(a, b)\nf();", IN_LOOP, None);
        check("for (;;) two();\n#define two() f(); g()", IN_LOOP, None);
        check("for (;;)\n#if A\nf();\n#else\ng();\n#endif", IN_LOOP, None);
    }

    #[test]
    fn a_pragma_follows_the_whole_of_what_it_comes_after() {
        check("int t[2] = {\n1, 2};\nf();", Anchor::After, Some("int t[2] = {\n1, 2};\nP\nf();"));
        check("#pragma a \\\n b\nf();", Anchor::After, Some("#pragma a \\\n b\nP\nf();"));
        check("int t[2]; /* a\nb */", Anchor::After, Some("int t[2];\nP\n /* a\nb */"));
        check(
            "void f(int a[4],\n int b)\n{\n}",
            Anchor::InFunction,
            Some("void f(int a[4],\n int b)\n{\nP\n}"),
        );
    }

    #[test]
    fn a_hint_stands_between_a_label_and_its_loop() {
        check("  for (;;) f();", Anchor::BeforeLoop { column: 3 }, Some("P\n  for (;;) f();"));
        check("a: for (;;) f();", Anchor::BeforeLoop { column: 4 }, Some("a: \nP\nfor (;;) f();"));
    }

    #[test]
    fn line_edits_count_the_lines_of_the_old_file() {
        let old = b"for (;;)\n  for (;;)\n    f();\ng();\n".to_vec();
        let pragmas = [&pragma(1, IN_LOOP), &pragma(2, Anchor::InLoop { column: 3 })];
        let new = with_pragmas(&old, &pragmas).unwrap();
        let edit = |line, remove, insert: &[&str]| LineEdit {
            line,
            remove,
            insert: insert.iter().map(|&line| line.into()).collect(),
        };
        let unroll = "#pragma HLS unroll";
        assert_eq!(
            Rewrite { path: PathBuf::new(), old, new }.line_edits(),
            [
                edit(1, 2, &["for (;;) {", unroll, "  for (;;) {", unroll]),
                edit(4, 0, &["  }", "}"])
            ]
        );
    }

    #[test]
    fn line_endings_and_encoding_are_kept() {
        let latin =
            written(b"// \xe9\r\n/* \xe9 */ for (;;) {\r\n}", Anchor::InLoop { column: 9 }, 2)
                .unwrap();
        assert_eq!(latin, b"// \xe9\r\n/* \xe9 */ for (;;) {\r\n#pragma HLS unroll\r\n}");
        let marked = written(b"\xef\xbb\xbf\rint t[2];\r", Anchor::After, 2).unwrap();
        assert_eq!(marked, b"\xef\xbb\xbf\rint t[2];\r#pragma HLS unroll\r");
    }
}
