//! `gatelens timeline`: the simulated call, or one loop of it, as text.

use super::build::{Input, run_of, verdict};
use super::output::{Done, print, print_document};
use super::timeline_json;
use super::why::{loop_names, unknown};
use crate::explain::find_loops;
use crate::views::document::{Document, Line};
use crate::views::timeline::{self, PAGE_CELLS, Window};

#[derive(clap::Args)]
pub struct Arguments {
    /// Show this loop, by its label or line [default: the whole call, and the loop that takes most
    /// of it]
    #[arg(long = "loop", value_name = "NAME", conflicts_with = "no_simulation")]
    of_loop: Option<String>,
    /// Show the single cycles from this one on
    #[arg(long, value_name = "CYCLE", conflicts_with = "of_loop")]
    from: Option<u64>,
    /// Print the tables as JSON
    #[arg(long, conflicts_with = "from")]
    json: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(Arguments { of_loop, from, json, input }: Arguments) -> Done {
    let mut design = input.compile()?;
    if !design.options.simulates {
        return Err("a timeline needs the simulation: leave out --no-simulation".to_owned().into());
    }
    let run = run_of(&mut design)?;
    let loops = match of_loop {
        Some(name) => match find_loops(&design, &name) {
            found if found.is_empty() => {
                return Err(unknown("loop", &name, loop_names(&design).collect()));
            }
            found => found.into_iter().map(Some).collect(),
        },
        None => vec![None],
    };
    let printed = match from {
        _ if json => {
            let only: Vec<_> = loops.into_iter().flatten().collect();
            print(timeline_json::timeline(&design, &run, &only))
        }
        Some(cycle) if cycle >= run.cycles => {
            Err(format!("the call's last cycle is {}", run.cycles - 1).into())
        }
        Some(first_cycle) => {
            let window = Window::from_cycle(first_cycle, PAGE_CELLS);
            print_document(&timeline::pane(&design, &run, &window))
        }
        None => {
            let pages: Vec<_> = loops
                .into_iter()
                .map(|source| timeline::tables(&design, &run, source).lines)
                .collect();
            print_document(&Document::new("Timeline", pages.join(&Line::default())))
        }
    };
    printed.and(verdict(&design, Some(&run)))
}
