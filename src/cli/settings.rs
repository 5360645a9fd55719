//! `gatelens.toml`, beside the source. Its keys are the command line's long flags, and the same
//! parser reads both, so the two cannot drift apart. Only `submit` and `[targets]` have no flag.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};
use toml::{Table, Value};

use super::flags::BuildFlags;
use crate::frontend::{is_compilation_unit, read_text};
use crate::options::{Options, Targets};
use crate::project::{self, Mistake, Opened};
use crate::tui::Settings;

pub const FILE_NAME: &str = "gatelens.toml";
const KEYS_WITHOUT_FLAGS: [&str; 2] = ["submit", "targets"];

/// How the explorer looks and watches.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Explorer")]
pub struct LookFlags {
    /// dark, light, projector, colour-blind, or a theme file
    #[arg(long, value_name = "NAME|FILE")]
    theme: Option<String>,
    /// Draw lines and bars with ASCII characters only
    #[arg(long)]
    ascii: bool,
    /// Look for saves three times a second, for drives that send no events (WSL, network shares)
    #[arg(long)]
    poll: bool,
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct AllFlags {
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    look: LookFlags,
    #[arg(skip)]
    targets: Targets,
    #[arg(skip)]
    submit: Vec<PathBuf>,
}

/// The defaults, under a project's settings, under the file's, under the flags.
pub fn options(files: &[PathBuf], flags: &BuildFlags) -> Result<Options, Mistake> {
    Ok(read(files, flags, &LookFlags::default())?.options)
}

pub fn read(files: &[PathBuf], build: &BuildFlags, look: &LookFlags) -> Result<Settings, Mistake> {
    let files = &Vec::from_iter(files.iter().map(|file| folder_for_settings(file)));
    let Opened { options, source } = match sources_of_lab(files)? {
        Some(opened) => opened,
        None => project::open_files(files)?,
    };
    let path = source.with_file_name(FILE_NAME);
    let text = match read_text(&path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            String::new()
        }
        text => text.map_err(|error| format!("cannot read {}: {error}", path.display()))?,
    };
    let layers = parse(&text, &source).map_err(|why| format!("{}: {why}", path.display()))?;
    let mut settings = Settings { options, path, ..Settings::default() };
    for layer in &layers {
        settings.options.targets.extend(&layer.targets);
        if !layer.submit.is_empty() {
            settings.submit = layer.submit.clone();
        }
    }
    for (build, look) in
        layers.iter().map(|flags| (&flags.build, &flags.look)).chain([(build, look)])
    {
        build.apply(&mut settings.options);
        settings.theme = look.theme.clone().or(settings.theme);
        settings.ascii |= look.ascii;
        settings.poll |= look.poll;
    }
    Ok(settings)
}

/// The settings' own file stands for its folder.
fn folder_for_settings(path: &Path) -> PathBuf {
    if path.ends_with(FILE_NAME) { path.with_file_name(".") } else { path.to_owned() }
}

/// A folder with no project stands for the sources that its `submit` names.
fn sources_of_lab(files: &[PathBuf]) -> Result<Option<Opened>, Mistake> {
    let [folder] = files else { return Ok(None) };
    let path = folder.join(FILE_NAME);
    let Ok(text) = read_text(&path) else { return Ok(None) };
    if project::has_project(folder) {
        return Ok(None);
    }
    let layers = parse(&text, &path).map_err(|why| format!("{}: {why}", path.display()))?;
    let submit = layers.iter().flat_map(|layer| &layer.submit);
    let sources = submit.filter(|name| is_compilation_unit(name));
    let Some(first) = sources.clone().next().and_then(|name| name.file_name()) else {
        return Ok(None);
    };
    let files = sources.map(|name| folder.join(name)).collect();
    Ok(Some(Opened {
        options: Options { files, ..Options::default() },
        source: folder.join(first),
    }))
}

/// Flags that were typed inside the explorer.
pub fn apply_flags(words: &[String], options: &mut Options) -> Result<(), String> {
    AllFlags::try_parse_from(words)
        .map(|flags| flags.build.apply(options))
        .map_err(|error| first_line(&error))
}

fn first_line(error: &clap::Error) -> String {
    error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ").into()
}

/// The settings for every file, then those of `[file."NAME"]` for this one, with or without its
/// extension.
fn parse(text: &str, source: &Path) -> Result<Vec<AllFlags>, String> {
    let mut common: Table = text.parse().map_err(|error: toml::de::Error| {
        let line = error
            .span()
            .map_or(0, |span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        format!("line {}: {}", line + 1, error.message())
    })?;
    let shape = "`file` takes a table for each source file, as in [file.\"fir.c\"]";
    let files = common
        .remove("file")
        .map_or(Ok(Table::new()), |files| files.try_into().map_err(|_| shape))?;
    let folder = source.parent().unwrap_or(Path::new(""));
    let mut layers = vec![flags_of(&common, folder)?];
    for (name, table) in &files {
        let flags = flags_of(table.as_table().ok_or(shape)?, folder)?;
        layers.extend(
            [source.file_name(), source.file_stem()]
                .contains(&Some(name.as_ref()))
                .then_some(flags),
        );
    }
    Ok(layers)
}

fn flags_of(table: &Table, folder: &Path) -> Result<AllFlags, String> {
    let command = AllFlags::command();
    let mut known: Vec<&str> = command.get_arguments().filter_map(clap::Arg::get_long).collect();
    known.extend(KEYS_WITHOUT_FLAGS);
    let mut words = Vec::new();
    for (key, value) in table.iter().filter(|(key, _)| !KEYS_WITHOUT_FLAGS.contains(&key.as_str()))
    {
        let flag = key.replace('_', "-");
        if flag == "clang" {
            return Err(
                "a folder that is handed round must not choose a program to run: use --clang or GATELENS_CLANG".into(),
            );
        }
        if flag == "bench" {
            return Err(
                "a folder that is handed round must not start a program: use --bench".into()
            );
        }
        if !known.contains(&flag.as_str()) {
            let nearest =
                known.iter().min_by_key(|name| strsim::levenshtein(name, &flag)).unwrap_or(&"");
            return Err(format!("unknown key `{key}`; the nearest is `{nearest}`"));
        }
        match value {
            Value::Boolean(is_set) => words.extend(is_set.then(|| format!("--{flag}"))),
            _ => words.extend(
                texts(&flag, value)
                    .iter()
                    .map(|text| format!("--{flag}={}", anchored(&flag, text, folder))),
            ),
        }
    }
    let mut flags = AllFlags::try_parse_from(words).map_err(|error| first_line(&error))?;
    if let Some(value) = table.get("targets") {
        flags.targets = targets(value)?;
    }
    if let Some(value) = table.get("submit") {
        flags.submit = texts("submit", value).into_iter().map(PathBuf::from).collect();
    }
    if let Some(name) = flags.submit.iter().find(|name| !project::stays_inside(name)) {
        return Err(format!("`submit` names `{}`, which is not in this folder", name.display()));
    }
    Ok(flags)
}

/// The names may be in capitals, as the report writes them.
fn targets(value: &Value) -> Result<Targets, String> {
    let table = value.as_table().ok_or("`targets` is a table, as in [targets] cycles = 100")?;
    let mut targets = Targets::new();
    for (key, most) in table {
        let measure = Value::from(key.to_ascii_lowercase()).try_into().map_err(|_| {
            format!(
                "`{key}` is no target: those are cycles, interval, lut, ff, dsp, bram18 and uram. \
                 Other keys go above [targets]"
            )
        })?;
        let most = most.as_integer().and_then(|most| u64::try_from(most).ok());
        let most = most.ok_or(format!("the target `{key}` takes a whole number, from 0 up"))?;
        targets.insert(measure, most);
    }
    Ok(targets)
}

/// One for each time that the flag would be given: a list repeats it, and a table gives it
/// `NAME=VALUE`s.
fn texts(flag: &str, value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) if !flag.ends_with("-size") => items.iter().map(text).collect(),
        Value::Table(pairs) => {
            pairs.iter().map(|(name, value)| format!("{name}={}", text(value))).collect()
        }
        _ => vec![text(value)],
    }
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
        _ => value.to_string(),
    }
}

/// A path in the file starts from the file's folder, wherever the command is run.
fn anchored(flag: &str, text: &str, folder: &Path) -> String {
    let from_folder = |path: &str| folder.join(path).to_string_lossy().into_owned();
    match (flag, text.split_once("=@")) {
        ("include" | "bench-file", _) => from_folder(text),
        ("device" | "theme", _) if text.ends_with(".toml") => from_folder(text),
        ("arg", Some((name, path))) => format!("{name}=@{}", from_folder(path)),
        _ => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fuzzing::{Fuzzer, Tally, rounds};

    fn settings(text: &str, words: &[&str]) -> Result<(Settings, PathBuf), Mistake> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE_NAME), text).unwrap();
        let flags = AllFlags::parse_from(words);
        Ok((read(&[folder.path().join("fir.c")], &flags.build, &flags.look)?, folder.path().into()))
    }

    const EXAMPLE: &str = "\u{feff}clock = 2.5\r\nwidth = 2\r\ntheme = 'light'\r\nfast_math = true\r\ninclude = ['lib']\r\n\
        [file.'fir.c']\nwidth = 4\ndefine = { N = 8 }\narg = { a = [1, 2], b = '@b.txt' }\nlocal-size = [4, 2]\n\
        [file.other]\nwidth = 8\n";

    #[test]
    fn flags_override_a_files_table_which_overrides_the_common_one() {
        let (Settings { options, theme, .. }, folder) = settings(EXAMPLE, &["--clock=4"]).unwrap();
        assert_eq!((options.clock_ps, options.width, options.fast_math), (4000, 4, true));
        assert_eq!((theme.as_deref(), options.local_size), (Some("light"), Some([4, 2, 1])));
        assert_eq!(
            (options.defines, options.include_dirs),
            (vec!["N=8".into()], vec![folder.join("lib")])
        );
        let values: Vec<_> = options.arguments.into_iter().map(|(_, value)| value).collect();
        assert_eq!(values, ["1,2".into(), format!("@{}", folder.join("b.txt").display())]);
    }

    #[test]
    fn mistakes_are_named() {
        for (text, words) in [
            ("clok = 5", "unknown key `clok`; the nearest is `clock`"),
            ("[file.other]\nwdth = 5", "`wdth`"),
            ("width = 'wide'", "wide"),
            ("\nwidth = ", "line 2"),
            ("[target]\ncycles = 5", "the nearest is `targets`"),
            ("[targets]\nclock = 5", "`clock` is no target"),
            ("[targets]\nDSP = -1", "`DSP` takes a whole number"),
            ("submit = ['../fir.c']", "not in this folder"),
            ("file = 3", "[file."),
            ("clang = './mine'", "--clang"),
        ] {
            let error = settings(text, &[]).unwrap_err().message;
            assert!(error.contains(words) && error.contains(FILE_NAME), "{error}");
        }
    }

    #[test]
    fn damaged_settings_are_read_or_refused() {
        let example = EXAMPLE.replace('\u{feff}', "submit = ['fir.c']\n") + "[targets]\nlut = 90\n";
        let mut fuzzer = Fuzzer::new("= [ ] { } ' \n , . - 1e99 nan 0 true 倍 @ file arg");
        let mut tally = Tally::default();
        for _ in rounds(1000) {
            let text = fuzzer.damaged(&example);
            tally.attempt(&text, || {
                let layers = parse(&text, Path::new("fir.c")).unwrap_or_default();
                for flags in &layers {
                    flags.build.apply(&mut Options::default());
                }
                !layers.is_empty()
            });
        }
        tally.expect_both();
    }
}
