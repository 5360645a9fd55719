//! `gatelens [FILE]`: the explorer, or with no file the tour.

use std::io::{IsTerminal, stdin, stdout};
use std::path::PathBuf;

use super::flags::BuildFlags;
use super::settings::{self, LookFlags};
use crate::tui::{self, Setup, Tour};

#[derive(Default, clap::Args)]
#[group(id = "explorer")]
pub struct Arguments {
    /// The C, C++ or OpenCL C source, a Vitis project, a lab, or a lessons.toml. With none, the guided tour opens
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub build: BuildFlags,
    #[command(flatten)]
    pub look: LookFlags,
    /// Where the tour keeps its copies of the lessons [default: ~/gatelens-tour]
    #[arg(long, value_name = "DIR", help_heading = "Explorer")]
    pub tour_folder: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<(), String> {
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err("the explorer needs a terminal. For text, use `gatelens report FILE`".into());
    }
    // A file that goes away later is waited for, but one that was never there is a slip of the
    // finger.
    for file in arguments.files.iter().filter(|file| !file.is_dir()) {
        crate::frontend::read_text(file)
            .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    }
    let mut setup = Setup::from(arguments);
    setup.tour.resumes = true;
    tui::explore(setup)
}

impl From<Arguments> for Setup {
    fn from(Arguments { files, build, look, tour_folder }: Arguments) -> Self {
        let read_settings = Box::new(move |files: &[PathBuf]| settings::read(files, &build, &look));
        Self {
            files,
            read_settings,
            apply_flags: settings::apply_flags,
            tour: Tour::new(tour_folder),
        }
    }
}
