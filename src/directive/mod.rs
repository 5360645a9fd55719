//! What the user asks of the compiler, as typed values, and what became of it.
//!
//! A request has one of four origins, and the stages are given the same values for all:
//!
//! | Origin | Value |
//! |---|---|
//! | A pragma in the source | A [`Directive`], which the front end reads |
//! | A project | A [`ProjectDirective`], which the front end reads as a pragma |
//! | The command line | A [`Flag`] |
//! | A trial | An [`Edit`] of the options: a flag, or a directive with a line to stand after |
//!
//! Each prints itself as what a person would type, so the edit that `why` shows is the one that it
//! tried.

mod constraint;
mod flag;
mod moves;
mod pragma;
mod project;
mod signals;
mod values;

use std::fmt::{self, Display};
use std::path::PathBuf;

use cranelift_entity::entity_impl;

use crate::origin::Location;
pub use constraint::{Binding, BusSetting, Constraint, Latency, Medium, OperationKind, Packing};
pub use flag::{Flag, LoopWidth, Place};
pub use moves::{Move, Order};
pub use pragma::{
    AddressMode, Directive, Independence, InlineWish, KernelHint, LoopWish, Port, Unrolling,
};
pub use project::{ProjectDirective, ProjectRequests, ProjectWarning, ScriptLine};
pub use signals::Signals;
pub use values::{
    DEEPEST_CHANNEL, Dependence, Partition, PartitionStyle, Parts, Pipelining, Protocol, RamType,
    Space, Storage, Streaming, Subject,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PragmaId(u32);
entity_impl!(PragmaId, "pragma");

/// Something that a pragma asks for. The stage that decides it reports an [`Outcome`].
#[derive(Clone, Debug, PartialEq)]
pub struct Request<T> {
    pub pragma: PragmaId,
    pub location: Location,
    pub value: T,
}

/// The origin of a request that a pragma or a flag may make.
#[derive(Clone, Debug, PartialEq)]
pub enum Asker {
    /// Written in the source, or being tried.
    Pragma(Location),
    Flag(Flag),
}

/// What a stage did with a pragma. Each stage has its own kind of evidence.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome<Evidence> {
    pub pragma: PragmaId,
    pub evidence: Evidence,
}

/// How far a pragma was met, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Applied,
    Relaxed,
    Ignored,
}

/// A change that can be tried without touching the user's files.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Pragma(TriedPragma),
    Flag(Flag),
}

/// A pragma that counts as if it stood in one of the user's files.
#[derive(Clone, Debug, PartialEq)]
pub struct TriedPragma {
    /// Absolute. A file's id holds for only one build, and a trial is another.
    pub file: PathBuf,
    pub line: u32,
    pub anchor: Anchor,
    pub directive: Directive,
}

/// Where a tried pragma stands from its line, which may hold several loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// After the declaration or the pragma there.
    After,
    /// First in the body of the function that is declared there.
    InFunction,
    /// First in the body of the loop whose keyword is at this column.
    InLoop {
        column: u32,
    },
    BeforeLoop {
        column: u32,
    },
}

impl<T> Request<T> {
    pub fn asker(&self) -> Asker {
        Asker::Pragma(self.location)
    }
}

impl Display for Edit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Pragma(tried) => write!(out, "#pragma {}", tried.directive),
            Self::Flag(flag) => flag.fmt(out),
        }
    }
}
