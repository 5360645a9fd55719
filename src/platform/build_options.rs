//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram` (OpenCL 1.2, 5.6.4 and
//! 5.6.5).

use std::path::Path;

use crate::options::launch::BuildOptions;

/// They permit what gatelens has no use for, or ask for what a design has anyway.
const WITHOUT_EFFECT: [&str; 9] = [
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-finite-math-only",
    "-cl-mad-enable",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-g",
];

/// `folder` is the host's current one. Headers are looked for there last, as on other platforms. The
/// error is a sentence for the log.
pub fn parse(text: &str, folder: &Path) -> Result<BuildOptions, String> {
    let mut words =
        shlex::split(text).ok_or("a quotation in the options is not closed")?.into_iter();
    let mut options = BuildOptions::default();
    while let Some(word) = words.next() {
        let mut value = || match &word[2..] {
            "" => words.next().ok_or(format!("`{word}` needs a value")),
            attached => Ok(attached.to_owned()),
        };
        match word.as_str() {
            _ if word.starts_with("-D") => options.defines.push(value()?),
            _ if word.starts_with("-I") => options.include_dirs.push(folder.join(value()?)),
            "-Werror" => options.warnings_are_errors = true,
            "-w" | "-cl-single-precision-constant" => options.clang_flags.push(word),
            "-cl-std=CL1.0" | "-cl-std=CL1.1" | "-cl-std=CL1.2" => {
                options.cl_std = Some(word["-cl-std=".len()..].into());
            }
            "-cl-unsafe-math-optimizations" => options.fast_math = true,
            "-cl-fast-relaxed-math" => {
                options.fast_math = true;
                options.defines.push("__FAST_RELAXED_MATH__".into());
            }
            other if WITHOUT_EFFECT.contains(&other) => {}
            other => return Err(format!("`{other}` is not an option of OpenCL 1.2")),
        }
    }
    options.include_dirs.push(folder.to_owned());
    Ok(options)
}

#[derive(Debug, PartialEq, Eq)]
pub enum Linked {
    Library,
    Executable,
}

/// None if they are not valid.
pub fn parse_for_linking(text: &str) -> Option<Linked> {
    let words = shlex::split(text)?;
    let is_library = words.iter().any(|word| word == "-create-library");
    let is_valid = |word: &String| match word.as_str() {
        "-create-library" | "-cl-unsafe-math-optimizations" | "-cl-fast-relaxed-math" => true,
        "-enable-link-options" => is_library,
        other => WITHOUT_EFFECT.contains(&other),
    };
    words.iter().all(is_valid).then_some(if is_library {
        Linked::Library
    } else {
        Linked::Executable
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_attached_or_quoted() {
        let options =
            parse("-D N=4 -DT='unsigned int' -I \"my lib\" -I/x -w", Path::new("/w")).unwrap();
        assert_eq!(options.defines, ["N=4", "T=unsigned int"]);
        assert_eq!(options.include_dirs, ["/w/my lib", "/x", "/w"].map(Path::new));
        assert_eq!(options.clang_flags, ["-w"]);
    }

    #[test]
    fn nothing_else_reaches_clang() {
        for text in ["-Xclang -load", "-D", "-cl-std=CL2.0", "-o x", "'", "é"] {
            assert!(parse(text, Path::new("/")).is_err(), "{text}");
        }
        assert_eq!(parse_for_linking("-enable-link-options"), None);
    }
}
