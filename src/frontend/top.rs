//! Which function becomes the hardware.

use rustc_hash::FxHashSet;

use super::outline::{KERNEL_TWIN, definition_of, mentions, source_name};
use super::pragma::Found;
use super::sources::Sources;
use super::tokens::{likely_spelling, tokens};
use crate::diagnostic::Diagnostic;
use crate::llvm::{Function, Linkage, Module, Symbol, Type};

pub enum NoTop {
    /// It may be a `static` function that nothing calls, which clang leaves out unless told
    /// otherwise.
    Missing(Diagnostic),
    Unclear(Diagnostic),
}

pub fn choose<'a>(
    module: &'a Module,
    sources: &Sources,
    requested: Option<&str>,
) -> Result<&'a Function, NoTop> {
    let written = written_functions(module, sources);
    let candidates = match requested {
        Some(name) => {
            written.iter().copied().filter(|function| is_named(module, function, name)).collect()
        }
        None if written.iter().any(|function| function.is_kernel) => {
            written.iter().copied().filter(|function| function.is_kernel).collect()
        }
        None => uncalled(module, &written),
    };
    let names = |functions: &[&'a Function]| {
        functions.iter().map(|f| source_name(module, f)).collect::<Vec<_>>()
    };
    let list = |names: Vec<&str>| format!("choose with --top: {}", names.join(", "));
    match (&candidates[..], requested) {
        (&[top], _) => Ok(top),
        ([], _) if written.is_empty() => Err(NoTop::Missing(
            Diagnostic::error(None, "the source defines no function, so there is nothing to build")
                .help("write one, such as `int twice(int x) { return 2 * x; }`"),
        )),
        ([], Some(name)) => {
            let likely = likely_spelling(name, names(&written))
                .map(|name| format!("did you mean `--top {name}`?"));
            let error =
                Diagnostic::error(None, format!("the source defines no function named `{name}`"));
            Err(NoTop::Missing(error.help(likely.unwrap_or_else(|| list(names(&written))))))
        }
        (_, Some(name)) => Err(NoTop::Unclear(
            Diagnostic::error(
                definition_of(module, candidates[1], sources),
                format!("several functions are named `{name}`"),
            )
            .help(list(candidates.iter().map(|function| &*function.name).collect())),
        )),
        (_, None) => Err(NoTop::Unclear(
            Diagnostic::error(
                None,
                "more than one function could be the top, the one that becomes the hardware",
            )
            .help(list(names(if candidates.is_empty() {
                &written
            } else {
                &candidates
            }))),
        )),
    }
}

/// Whether it is worth looking for `#pragma HLS top`.
pub fn may_be_marked(sources: &Sources) -> bool {
    let has = |line: &str, word: &str| tokens(line).any(|token| token.eq_ignore_ascii_case(word));
    let mut lines = sources.user_files().flat_map(|(_, source)| source.text.lines());
    lines.any(|line| has(line, "hls") && has(line, "top") && has(line, "pragma"))
}

/// The symbol of the function that the first `#pragma HLS top` stands in.
pub fn marked(module: &Module, sources: &Sources, pragmas: &[Found]) -> Option<String> {
    let is_mark = |found: &&Found| found.words.name == "top" && found.words.read().is_ok();
    let mark = pragmas.iter().find(is_mark)?.location;
    let surrounds = |function: &&Function| {
        let mut lines = module.body(function).filter_map(|(_, it)| module.position(it.location?));
        definition_of(module, function, sources)
            .is_some_and(|start| start.file == mark.file && start.line <= mark.line)
            && lines.any(|position| position.line >= mark.line)
    };
    let around = written_functions(module, sources).into_iter().find(surrounds)?;
    Some(around.name.to_string())
}

/// A warning if the top, which nobody named, looks like a part of the test bench and calls what may
/// be the kernel.
pub fn may_be_the_bench(module: &Module, top: &str, sources: &Sources) -> Option<Diagnostic> {
    let function = module.function(top).filter(|function| !function.is_kernel)?;
    let mentioned = mentions(module, module.symbol(top)?);
    let mut callees = written_functions(module, sources);
    callees.retain(|callee| callee.name != function.name && mentioned.contains(&&callee.name));

    let name = source_name(module, function);
    let has_main = module.function("main").is_some_and(Function::is_defined);
    let takes_data = |function: &Function| {
        function.params.iter().any(|param| matches!(param.ty, Type::Pointer(_)))
    };
    let is_private = |function: &Function| function.linkage == Linkage::Internal;
    // A kernel is the one that others may call, and the one that is handed the data.
    let is_more_like_a_kernel = |callee: &&Function| {
        (is_private(function) && !is_private(callee))
            || (!takes_data(function) && takes_data(callee))
    };
    let is_suspect =
        is_named_like_a_bench(name) || (has_main && callees.iter().any(is_more_like_a_kernel));
    if callees.is_empty() || !is_suspect {
        return None;
    }
    let others: Vec<_> =
        callees.iter().map(|callee| format!("`--top {}`", source_name(module, callee))).collect();
    let message = format!(
        "`{name}` is taken for the top and becomes hardware, but it may belong to the test bench"
    );
    let help = format!(
        "choose what it calls with {}, or keep it with `--top {name}`",
        others.join(" or ")
    );
    Some(Diagnostic::warning(definition_of(module, function, sources), message).help(help))
}

fn is_named_like_a_bench(name: &str) -> bool {
    const WORDS: [&str; 9] =
        ["main", "test", "tests", "testbench", "bench", "tb", "check", "verify", "driver"];
    // `runTest2` has the same words as `run_test_2`.
    let spaced = name
        .chars()
        .flat_map(|letter| letter.is_uppercase().then_some('_').into_iter().chain([letter]));
    let spaced = spaced.collect::<String>().to_lowercase();
    spaced.split(|letter: char| !letter.is_alphabetic()).any(|word| WORDS.contains(&word))
}

/// Each function by its name, or by its symbol where several share the name.
pub fn choices(module: &Module, sources: &Sources) -> Vec<String> {
    let written = written_functions(module, sources);
    let choice = |function: &&Function| {
        let name = source_name(module, function);
        let is_shared =
            written.iter().filter(|other| source_name(module, other) == name).count() > 1;
        if is_shared { function.name.to_string() } else { name.to_owned() }
    };
    written.iter().map(choice).collect()
}

/// The user's functions. In a `.ll` file without debug information, or whose source is gone, all of
/// them are.
fn written_functions<'a>(module: &'a Module, sources: &Sources) -> Vec<&'a Function> {
    // IR that was written by hand may give two things one name, which then means only one of them.
    let has_its_name =
        |f: &&Function| module.function(&f.name).is_some_and(|it| std::ptr::eq(it, *f));
    let functions = module.functions.iter().filter(has_its_name);
    let defined = functions.filter(|f| f.is_defined() && !f.name.starts_with(KERNEL_TWIN));
    let located: Vec<_> =
        defined.clone().filter(|f| definition_of(module, f, sources).is_some()).collect();
    let has_no_source = |function: &&Function| {
        let path = module
            .subprogram_of(function)
            .and_then(|subprogram| module.file_path(subprogram.file?));
        path.is_none_or(|path| sources.find(path).is_none())
    };
    if located.is_empty() { defined.filter(has_no_source).collect() } else { located }
}

/// By its symbol or its name; in C++ also with its namespaces, or without a template's arguments.
pub fn is_named(module: &Module, function: &Function, requested: &str) -> bool {
    let name = source_name(module, function);
    let (scopes, last) = requested.rsplit_once("::").unwrap_or(("", requested));
    // A mangled name spells each scope with its length in front.
    let mangled: String =
        scopes.split_terminator("::").map(|scope| format!("{}{scope}", scope.len())).collect();
    let is_instance =
        name.strip_prefix(last).is_some_and(|rest| rest.is_empty() || rest.starts_with('<'));
    &*function.name == requested || (is_instance && function.name.contains(&mangled))
}

/// The functions that no other one uses. A `main` that drives just one function is its test bench,
/// and gives way.
fn uncalled<'a>(module: &'a Module, written: &[&'a Function]) -> Vec<&'a Function> {
    let symbols = (0..module.functions.len())
        .map(Symbol::Function)
        .chain((0..module.globals.len()).map(Symbol::Global));
    let uses = symbols.flat_map(|user| {
        mentions(module, user)
            .into_iter()
            .filter_map(|name| module.symbol(name))
            .filter(move |&used| used != user)
    });
    let used: FxHashSet<_> = uses.collect();
    let is_root = |function: &&Function| {
        module.symbol(&function.name).is_some_and(|symbol| !used.contains(&symbol))
    };
    let pass_over_bench = |root: &'a Function| {
        let Some(main) = module.symbol(&root.name).filter(|_| &*root.name == "main") else {
            return root;
        };
        let named = mentions(module, main);
        match written.iter().filter(|function| named.contains(&&function.name)).collect::<Vec<_>>()
            [..]
        {
            [driven] => *driven,
            _ => root,
        }
    };
    written.iter().copied().filter(is_root).map(pass_over_bench).collect()
}
