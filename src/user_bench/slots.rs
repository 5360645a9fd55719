//! What the bench and the design exchange in a call. The stub and the server number these alike.

use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::origin::Location;
use crate::sim::inputs::{fields, is_hosts};
use crate::transform::ir::channels::ChannelId;
use crate::transform::ir::declarations::{BufferId, BufferKind, Passing, Type};

pub struct Slot {
    pub owner: Owner,
    pub content: Content,
}

/// Where the stub finds it.
pub enum Owner {
    /// By its place in `Program::arguments`.
    Argument(usize),
    /// One of an argument's streams, which may be an array of them.
    Stream {
        argument: usize,
        element: usize,
    },
    Global {
        symbol: String,
    },
    /// A global that the bench's program lacks, so that the stub has to hold it.
    Stub {
        bytes: u64,
        image: Vec<u8>,
    },
}

#[derive(Clone, Copy)]
pub enum Content {
    Scalar {
        argument: usize,
    },
    /// A pointer that may overlap another.
    Shared {
        argument: usize,
    },
    Array(BufferId),
    Stream(ChannelId, BufferId),
}

pub fn of(design: &Design) -> Result<Vec<Slot>, Diagnostic> {
    let program = &design.program;
    let mut slots = Vec::new();
    for (index, argument) in program.arguments.iter().enumerate() {
        if design.options.overlapping.contains(&argument.name) {
            slots.push(Slot {
                owner: Owner::Argument(index),
                content: Content::Shared { argument: index },
            });
            continue;
        }
        let Passing::Pointer(buffer) = argument.passing else {
            refuse_pointers(&argument.ty, &argument.name, argument.location)?;
            slots.push(Slot {
                owner: Owner::Argument(index),
                content: Content::Scalar { argument: index },
            });
            continue;
        };
        let declared = &program.buffers[buffer];
        if declared.is_stream_argument() {
            let ports = program.dataflow.channels.iter().filter(|(_, it)| it.kind.is_port());
            let buffers = ports.filter_map(|(id, it)| Some((id, it.buffer?)));
            let own = buffers.filter(|&(_, it)| program.buffers[it].is_within(&argument.name));
            slots.extend(own.enumerate().map(|(element, (channel, buffer))| Slot {
                owner: Owner::Stream { argument: index, element },
                content: Content::Stream(channel, buffer),
            }));
        } else if is_hosts(design, buffer) || declared.kind == BufferKind::StreamPort {
            refuse_pointers(&declared.element, &argument.name, argument.location)?;
            slots.push(Slot { owner: Owner::Argument(index), content: Content::Array(buffer) });
        }
    }
    for (id, buffer) in &program.buffers {
        if let Some(symbol) = buffer
            .symbol
            .clone()
            .filter(|_| buffer.kind == BufferKind::External && is_hosts(design, id))
        {
            refuse_pointers(&buffer.element, &buffer.name, buffer.location)?;
            slots.push(Slot { owner: Owner::Global { symbol }, content: Content::Array(id) });
        }
    }
    let top = &program.functions[program.top];
    program.returns.iter().try_for_each(|ty| refuse_pointers(ty, "the result", top.location))?;
    Ok(slots)
}

/// An address of the bench's means nothing in the simulated DDR.
fn refuse_pointers(ty: &Type, name: &str, location: Option<Location>) -> Result<(), Diagnostic> {
    if fields(ty).iter().all(|field| field.ty != Type::Pointer) {
        return Ok(());
    }
    Err(Diagnostic::error(
        location,
        format!("`{name}` holds pointers, which cannot pass between a test bench and the design"),
    )
    .help("pass the data itself, or an index into it"))
}
