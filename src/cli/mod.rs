//! The command line, one file a command. Exit status 0 means done, 1 that the source was refused or
//! a check failed, and 2 wrong usage.

mod build;
mod devices;
mod doctor;
mod dump;
mod edits;
mod emit;
pub(crate) mod explore;
mod export;
mod flags;
mod grade;
mod output;
mod rehearse;
mod report;
mod run;
mod settings;
mod spreadsheet;
mod sweep;
mod timeline;
mod timeline_json;
mod tune;
mod verify;
mod verify_bench;
mod verify_findings;
mod why;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use output::{Done, Failure};

/// Watch C and OpenCL C become hardware.
///
/// With a file and no command, gatelens opens the explorer and rebuilds on every save. With
/// `-- PROGRAM` it opens on an OpenCL host program's launches, and with nothing, the guided tour. Flags override a gatelens.toml beside the source.
#[derive(Parser)]
#[command(
    name = "gatelens",
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true
)]
#[command(max_term_width = 120)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explorer: explore::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Print the buffers, loops, pragmas, area, clock and cycles
    Report(report::Arguments),
    /// Explain where a buffer lives, or what limits a loop
    Why(why::Arguments),
    /// Print the timeline of a simulated call, and its tables
    Timeline(timeline::Arguments),
    /// Compare vector widths, or the values of a macro, the clock or the device
    Sweep(sweep::Arguments),
    /// Search for the pragmas that make the design fastest within its budget
    Tune(tune::Arguments),
    /// Write the Verilog, a test bench, the report, the IR, a memory map and the datapath
    Emit(emit::Arguments),
    /// Run the Verilog and the natively compiled source on the same inputs, and compare them
    Verify(verify::Arguments),
    /// Save the explorer's screen as SVG, or the whole design as an HTML page
    Export(export::Arguments),
    /// Print the design as it leaves one stage of the compiler
    Dump(dump::Arguments),
    /// Run an OpenCL host program, with the simulated design as its only device
    Run(run::Arguments),
    /// Mark a class's submissions against a lab's test bench and targets
    Grade(grade::Arguments),
    /// Do each lesson of a lessons.toml as it says, and check its claims
    Rehearse(rehearse::Arguments),
    /// List the built-in parts
    Devices,
    /// Say which tools were found, and how to install the rest
    Doctor(doctor::Arguments),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, in roff
    Man,
}

pub fn main() -> ! {
    let mut words = Vec::from_iter(std::env::args_os());
    // What follows `--` is another program's.
    for word in words.iter_mut().take_while(|word| *word != "--") {
        if let Some(respelled) = word.to_str().and_then(flags::respelled) {
            *word = respelled.into();
        }
    }
    let matches = CommandLine::command().get_matches_from(words);
    let command_line = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let wants_json = matches
        .subcommand()
        .is_some_and(|(_, flags)| matches!(flags.try_get_one("json"), Ok(Some(true))));
    let worker =
        std::thread::Builder::new().stack_size(crate::STACK_BYTES).spawn(|| run(command_line));
    let failure = match worker.map(|worker| worker.join()) {
        Ok(Ok(Ok(()))) => crate::process::exit(0),
        Ok(Ok(Err(failure))) => failure,
        Ok(Err(_)) => Failure::from(
            "this is a bug in gatelens; please report it with the source file".to_owned(),
        ),
        Err(error) => Failure::from(format!("cannot start: {error}")),
    };
    failure.print();
    if wants_json {
        failure.print_json();
    }
    crate::process::exit(1)
}

fn run(CommandLine { command, explorer }: CommandLine) -> Done {
    let Some(command) = command else { return Ok(explore::run(explorer)?) };
    crate::process::clear_away_on_signal()
        .map_err(|error| format!("cannot listen for signals: {error}"))?;
    match command {
        Command::Report(arguments) => report::run(arguments),
        Command::Why(arguments) => why::run(arguments),
        Command::Timeline(arguments) => timeline::run(arguments),
        Command::Sweep(arguments) => sweep::run(arguments),
        Command::Tune(arguments) => tune::run(arguments),
        Command::Emit(arguments) => emit::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Export(arguments) => Ok(export::run(arguments)?),
        Command::Dump(arguments) => dump::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Grade(arguments) => grade::run(arguments),
        Command::Rehearse(arguments) => rehearse::run(arguments),
        Command::Devices => devices::run(),
        Command::Doctor(arguments) => doctor::run(arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "gatelens", &mut script);
            output::print(script)
        }
        Command::Man => output::print(manual().map_err(|error| error.to_string())?),
    }
}

/// One page, with each command's own options after those that they share.
fn manual() -> std::io::Result<Vec<u8>> {
    let (mut page, mut command) = (Vec::new(), CommandLine::command());
    command.build();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    let is_shared = |argument: &clap::Arg| {
        command.get_arguments().any(|shared| shared.get_id() == argument.get_id())
    };
    for subcommand in
        command.get_subcommands().filter(|subcommand| !subcommand.get_arguments().all(is_shared))
    {
        let heading = format!("gatelens {}", subcommand.get_name());
        let own = subcommand.clone().mut_args(|argument| {
            argument.clone().hide(is_shared(&argument)).help_heading(&heading)
        });
        clap_mangen::Man::new(own).render_options_section(&mut page)?;
    }
    Ok(page)
}
