//! `gatelens rehearse`: does each lesson as it says, so that a lecture can be tested beforehand.

use std::path::PathBuf;

use super::explore;
use super::output::{Done, print};
use crate::native::workshop::cannot_write;
use crate::process::Scratch;
use crate::tui::{Rehearsal, Rehearsed};
use crate::views::text::{counted, harmless};

#[derive(clap::Args)]
pub struct Arguments {
    /// A lessons.toml, or its folder [default: the guided tour]
    lessons: Option<PathBuf>,
    /// Let the lessons start their test benches, which are native programs
    #[arg(long)]
    benches: bool,
    /// The clang to run [default: $GATELENS_CLANG, else clang, else the newest clang-N]
    #[arg(long, value_name = "PATH")]
    clang: Option<PathBuf>,
}

pub fn run(Arguments { lessons, benches, clang }: Arguments) -> Done {
    let copies = Scratch::new().map_err(cannot_write)?;
    let mut explorer = explore::Arguments {
        files: Vec::from_iter(lessons),
        tour_folder: Some(copies.path().to_owned()),
        ..explore::Arguments::default()
    };
    explorer.build.clang = clang;
    let mut failed = 0;
    for (number, Rehearsed { title, faults }) in
        (1..).zip(Rehearsal::new(explorer.into(), benches)?)
    {
        let verdict = if faults.is_empty() { "ok" } else { "FAILED" };
        print(format!("{verdict:<6}{number:>4}  {}\n", harmless(title)))?;
        failed += u64::from(!faults.is_empty());
        for fault in faults {
            print(format!("{:14}{}\n", "", harmless(fault)))?;
        }
    }
    match failed {
        0 => Ok(()),
        _ => Err(format!("{} failed", counted(failed, "lesson")).into()),
    }
}
