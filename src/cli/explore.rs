//! `gatelens [FILE]` and `gatelens -- PROGRAM`: the explorer, or with neither the tour.

use std::io::{IsTerminal, stdin, stdout};
use std::path::{Path, PathBuf};

use super::flags::BuildFlags;
use super::run::{HostFlags, placeholder};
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
    #[command(flatten)]
    pub host: HostFlags,
}

pub fn run(arguments: Arguments) -> Result<(), String> {
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err("the explorer needs a terminal. For text, use `gatelens report FILE`".into());
    }
    // A file that goes away later is waited for, but one that was never there is a slip of the
    // finger.
    let mut setup = Setup::from(arguments);
    for file in setup.files.iter().filter(|_| setup.host.is_none()).filter(|file| !file.is_dir()) {
        crate::frontend::read_text(file)
            .map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    }
    setup.tour.resumes = true;
    tui::explore(setup)
}

impl From<Arguments> for Setup {
    fn from(Arguments { mut files, build, look, tour_folder, mut host }: Arguments) -> Self {
        // `--` also comes before a file whose name starts with a dash.
        if !files.is_empty() || host.program.first().is_some_and(|it| is_source(Path::new(it))) {
            files.extend(host.program.drain(..).map(PathBuf::from));
        }
        let host = host.host();
        if host.is_some() {
            files = placeholder();
        }
        let read_settings = Box::new(move |files: &[PathBuf]| settings::read(files, &build, &look));
        Self {
            files,
            host,
            read_settings,
            apply_flags: settings::apply_flags,
            tour: Tour::new(tour_folder),
        }
    }
}

/// A folder in the place of a bare name does not count, since the name may be a command's too.
fn is_source(path: &Path) -> bool {
    let is_project = crate::project::is_project(path) && which::which(path).is_err();
    is_project || crate::frontend::language_of(path).is_some()
}
