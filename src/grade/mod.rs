//! Marks a class's submissions against a lab's test bench and targets.
//!
//! | Part | Does |
//! |---|---|
//! | `lab` | Builds the lab once, and lists the files that a submission may include |
//! | `class` | Starts a process for each submission, so that none can harm another |
//! | `submission` | Finds the files that were handed in |
//! | `copy` | Lays those over a copy of the lab, beyond which clang sees nothing |
//! | `marking` | Compiles the copy, simulates the bench's calls, and gives the verdict |

mod class;
mod copy;
mod lab;
mod marking;
mod submission;

use serde::{Deserialize, Serialize};

pub use class::{Limits, mark_all, work};
pub use lab::Lab;

/// A message can quote a name of any length.
const MOST_MESSAGE_LETTERS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    MissesTarget,
    Wrong,
    Refused,
    Unfinished,
    Missing,
}

/// What became of one submission.
#[derive(Debug, Deserialize, Serialize)]
pub struct Mark {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub figures: Figures,
    /// Why it has not passed.
    pub error: Option<String>,
    /// The simulator's first, such as of a read out of bounds.
    pub warning: Option<String>,
}

/// Each is None where marking did not get so far.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Figures {
    pub cycles: Option<u64>,
    pub interval: Option<u64>,
    pub lut: Option<u64>,
    pub ff: Option<u64>,
    pub dsp: Option<u64>,
    pub bram18: Option<u64>,
    pub uram: Option<u64>,
    /// On the part.
    pub fits: Option<bool>,
}

impl Mark {
    fn failed(verdict: Verdict, error: &str) -> Self {
        Self { verdict, figures: Figures::default(), error: Some(one_line(error)), warning: None }
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::MissesTarget => "misses-target",
            Self::Wrong => "wrong",
            Self::Refused => "refused",
            Self::Unfinished => "unfinished",
            Self::Missing => "missing",
        }
    }
}

fn one_line(message: &str) -> String {
    let mut letters = message.chars().map(|letter| if letter == '\n' { ' ' } else { letter });
    let mut line: String = letters.by_ref().take(MOST_MESSAGE_LETTERS).collect();
    if letters.next().is_some() {
        line.push('…');
    }
    line
}
