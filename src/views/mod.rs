//! A design as lines of styled, linked spans, one file a view. Panes, commands and exports all show
//! these.

pub mod area;
pub mod canvas;
pub mod comparison;
pub mod contents;
pub mod datapath;
pub mod diff;
pub mod document;
pub mod explain;
pub mod graph;
pub mod history;
pub mod ir;
pub mod label;
pub mod log;
pub mod memory;
pub mod network;
pub mod operation;
pub mod output;
pub mod passes;
pub mod queue;
pub mod ranges;
pub mod remedies;
pub mod rewrite;
pub mod rows;
pub mod source;
pub mod states;
pub mod sweep;
pub mod syntax;
pub mod targets;
pub mod text;
pub mod timeline;
pub mod tuning;
pub mod verilog;
pub mod why;
pub mod wording;
