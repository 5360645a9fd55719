//! `hls_config.cfg`: lines of `key=value`, under `[sections]`. A key may be repeated, and a path
//! starts from the file's folder.

use std::path::Path;

use super::contents::{Project, Side};
use super::{Mistake, directives, paths};
use crate::directive::ScriptLine;

/// How the keys begin that set up other steps than synthesis.
const OTHER_STEPS: [&str; 7] =
    ["package.", "cosim.", "csim.", "sim.", "vivado.", "syn.output.", "syn.debug."];

pub fn open(path: &Path) -> Result<Project, Mistake> {
    let mut project = Project::new(path);
    follow_file(&mut project, path, &ScriptLine { file: path.to_owned(), line: 1 })?;
    project.finish()
}

/// Whether the text is a configuration for HLS, and not some other program's.
pub fn names_sources(text: &str) -> bool {
    text.lines().any(|line| {
        let key = line.split('=').next().unwrap_or_default().trim().to_ascii_lowercase();
        key.trim_start_matches("hls.") == "syn.file"
    })
}

pub fn follow_file(
    project: &mut Project,
    path: &Path,
    named_at: &ScriptLine,
) -> Result<(), Mistake> {
    let text = paths::read(path).map_err(|mistake| Mistake::at(named_at, mistake.message))?;
    project.note_script(path);
    let mut is_for_hls = true;
    for (number, line) in (1..).zip(text.lines()) {
        let place = ScriptLine { file: path.to_owned(), line: number };
        let line = without_comment(line);
        if let Some(section) = line.strip_prefix('[') {
            is_for_hls = section.trim_end_matches(']').trim().eq_ignore_ascii_case("hls");
        } else if is_for_hls && !line.is_empty() {
            let Some((key, value)) = line.split_once('=') else {
                return Err(Mistake::at(
                    &place,
                    "this line is neither `key=value` nor `[section]`",
                ));
            };
            let key = key.trim().to_ascii_lowercase();
            follow(project, key.trim_start_matches("hls."), value.trim(), &place)?;
        }
    }
    Ok(())
}

/// A `#` inside a word is part of it, as in a folder named `lab#2`.
fn without_comment(line: &str) -> &str {
    let line = line.trim();
    if line.starts_with(['#', ';']) {
        return "";
    }
    let comment = line.find(" #").or_else(|| line.find("\t#"));
    line[..comment.unwrap_or(line.len())].trim_end()
}

fn follow(
    project: &mut Project,
    key: &str,
    value: &str,
    place: &ScriptLine,
) -> Result<(), Mistake> {
    let folder = place.file.parent().unwrap_or(Path::new("/"));
    // The flags for one file follow its name and a comma.
    let (file, after_file) = value.split_once(',').unwrap_or_default();
    let file = [unquoted(file.trim())];
    let plain = unquoted(value);
    match key {
        _ if value.is_empty() => {}
        "part" | "board" | "platform" => project.set_part(plain, place),
        "clock" | "freqhz" => project.set_clock(&with_unit(key, plain), place)?,
        "clock_uncertainty" => project.set_uncertainty(plain, place)?,
        "flow_target" => project.set_flow(plain, place)?,
        "syn.top" => project.top = Some(plain.to_owned()),
        "syn.file" => project.add_file(Side::Design, plain, folder, place)?,
        "tb.file" => project.add_file(Side::Bench, plain, folder, place)?,
        "syn.blackbox.file" => project.add_black_box(plain, folder, place)?,
        "syn.cflags" => project.add_flags(Side::Design, &[], plain, folder, place)?,
        "syn.file_cflags" => {
            project.add_flags(Side::Design, &file, unquoted(after_file), folder, place)?
        }
        "tb.cflags" | "syn.csimflags" => {
            project.add_flags(Side::Bench, &[], plain, folder, place)?
        }
        "tb.file_cflags" | "syn.file_csimflags" => {
            project.add_flags(Side::Bench, &file, unquoted(after_file), folder, place)?;
        }
        "csim.argv" => project.set_bench_arguments(plain, place)?,
        _ if OTHER_STEPS.iter().any(|step| key.starts_with(step)) => {}
        _ => match key.strip_prefix("syn.directive.") {
            Some(name) => project.add_directive(directives::of_setting(name, value, place)?),
            None => project.warn(place, format!("`{key}` has no effect here")),
        },
    }
    Ok(())
}

/// A bare number is in ns for `clock`, and in Hz for `freqhz`.
fn with_unit(key: &str, value: &str) -> String {
    let is_bare = value.ends_with(|last: char| last.is_ascii_digit());
    if key == "freqhz" && is_bare { format!("{value}Hz") } else { value.to_owned() }
}

fn unquoted(value: &str) -> &str {
    let value = value.trim();
    let inside = value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|inside| !inside.contains('"')).unwrap_or(value)
}
