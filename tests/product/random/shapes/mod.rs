//! Programs in the shapes that one transformation looks for, and near misses that it must leave
//! alone. Code that is random throughout would seldom come upon them.

mod addresses;
mod ahead;
mod lanes;
mod storage;
mod strides;
mod unasked;

use super::statement::Writer;

pub struct Shape {
    pub name: &'static str,
    pub file_name: &'static str,
    /// Writes a function or kernel `top`, and gives its own flags.
    pub write: fn(&mut Writer) -> String,
}

pub const SHAPES: &[Shape] = &[
    // One row for each file.
    Shape { name: "ahead", file_name: "k.c", write: ahead::write },
    Shape { name: "addresses", file_name: "k.c", write: addresses::write },
    Shape { name: "strides", file_name: "k.cl", write: strides::write },
    Shape { name: "lanes", file_name: "k.c", write: lanes::write },
    Shape { name: "storage", file_name: "k.c", write: storage::write },
    Shape { name: "unasked", file_name: "k.c", write: unasked::write },
];
