//! Buffers, and the commands that move their bytes.
//!
//! A buffer's bytes are kept here, and only a launch puts them in a simulated DDR. With
//! `CL_MEM_USE_HOST_PTR` they stay in the host's memory, which is then always up to date.

use std::ops::Range;
use std::sync::Arc;

use super::client::Callback;
use super::log::{Command, Kind};
use super::objects::Handle;
use super::rectangle::Rectangle;
use super::server::Call;
use super::status::Result;
use crate::device::Ddr;
use crate::options::Options;
use crate::options::launch::Contents;

pub struct Buffer {
    pub flags: u64,
    pub bytes: u64,
    pub store: Store,
    /// The host's memory in which it is mapped, once that is needed; else 0. A sub-buffer uses its
    /// parent's.
    pub window: u64,
    pub mappings: Vec<Mapping>,
    pub destructors: Vec<Callback>,
}

pub enum Store {
    Device(Arc<Vec<u8>>),
    Host {
        address: u64,
    },
    /// A sub-buffer.
    Parent {
        parent: Handle,
        offset: u64,
    },
}

pub struct Mapping {
    pub address: u64,
    pub part: Rectangle,
    pub may_be_written: bool,
}

/// One side of a transfer.
#[derive(Clone, Copy)]
pub enum End {
    /// Its offsets are addresses.
    Host(Rectangle),
    Buffer(Handle, Rectangle),
}

pub struct Transfer {
    pub kind: Kind,
    pub from: Supply,
    pub to: End,
}

pub enum Supply {
    End(End),
    /// It is repeated.
    Pattern(Vec<u8>),
}

impl Buffer {
    pub fn new(flags: u64, bytes: u64, store: Store) -> Self {
        Self { flags, bytes, store, window: 0, mappings: Vec::new(), destructors: Vec::new() }
    }
}

impl End {
    fn rectangle(self) -> Rectangle {
        let (Self::Host(rectangle) | Self::Buffer(_, rectangle)) = self;
        rectangle
    }
}

impl Transfer {
    pub fn buffers(&self) -> Vec<Handle> {
        let from = if let Supply::End(end) = self.from { Some(end) } else { None };
        let buffer = |end| if let End::Buffer(handle, _) = end { Some(handle) } else { None };
        from.into_iter().chain([self.to]).filter_map(buffer).collect()
    }
}

impl Call<'_> {
    /// The buffer that has the bytes of this one, and where in it they start.
    pub fn root_of(&self, handle: Handle) -> Result<(Handle, u64)> {
        Ok(match self.state.objects.get::<Buffer>(handle)?.store {
            Store::Parent { parent, offset } => (parent, offset),
            _ => (handle, 0),
        })
    }

    /// Gives the nanoseconds that it takes.
    pub fn transfer(&mut self, transfer: &Transfer) -> Result<u64> {
        let rectangle = transfer.to.rectangle();
        let bytes = match &transfer.from {
            Supply::Pattern(pattern) => pattern.repeat(rectangle.bytes() as usize / pattern.len()),
            // A mapping of memory that is the host's anyway.
            &Supply::End(from) if self.is_same_memory(from, transfer.to)? => Vec::new(),
            &Supply::End(from) => self.gather(from)?,
        };
        self.scatter(transfer.to, &bytes)?;
        Ok(self.count_transfer(transfer.kind, rectangle))
    }

    pub fn count_transfer(&self, kind: Kind, rectangle: Rectangle) -> u64 {
        let platform = self.platform;
        let command = transfer_command(kind, rectangle.region, &platform.ddr, &platform.options);
        platform.log().add(command)
    }

    /// Without a copy, unless it is the host's memory.
    pub fn contents(&mut self, root: Handle, part: Range<u64>) -> Result<Contents> {
        if let Store::Device(whole) = &self.state.objects.get::<Buffer>(root)?.store {
            return Ok(Contents { whole: whole.clone(), part: indices(part) });
        }
        let bytes =
            self.gather(End::Buffer(root, Rectangle::row(part.start, part.end - part.start)?))?;
        Ok(Contents { part: 0..bytes.len(), whole: Arc::new(bytes) })
    }

    /// The rows, one after another.
    fn gather(&mut self, end: End) -> Result<Vec<u8>> {
        match self.resolve(end)? {
            End::Host(rectangle) => self.client.read_joined(rectangle.rows()),
            End::Buffer(root, rectangle) => {
                let whole = self.contents(root, 0..0)?.whole;
                Ok(Vec::from_iter(rectangle.rows().map(|row| &whole[indices(row)])).concat())
            }
        }
    }

    pub fn scatter(&mut self, end: End, bytes: &[u8]) -> Result<()> {
        let end = self.resolve(end)?;
        let rectangle = end.rectangle();
        let rows = rectangle.rows().zip(bytes.chunks(rectangle.region[0] as usize));
        let End::Buffer(root, _) = end else {
            for (row, bytes) in rows {
                self.client.write(row.start, bytes);
            }
            return self.client.flush();
        };
        if let Store::Device(whole) = &mut self.state.objects.get_mut::<Buffer>(root)?.store {
            // A launch that has been recorded keeps the old bytes.
            let whole = Arc::make_mut(whole);
            for (row, bytes) in rows {
                whole[indices(row)].copy_from_slice(bytes);
            }
        }
        Ok(())
    }

    /// The same bytes, as the host's memory or as a buffer that has a store of its own.
    fn resolve(&self, end: End) -> Result<End> {
        let End::Buffer(handle, rectangle) = end else { return Ok(end) };
        match self.state.objects.get::<Buffer>(handle)?.store {
            Store::Device(_) => Ok(end),
            Store::Host { address } => Ok(End::Host(rectangle.shifted(address)?)),
            Store::Parent { parent, offset } => {
                self.resolve(End::Buffer(parent, rectangle.shifted(offset)?))
            }
        }
    }

    fn is_same_memory(&self, one: End, other: End) -> Result<bool> {
        Ok(match [self.resolve(one)?, self.resolve(other)?] {
            [End::Host(one), End::Host(other)] => one == other,
            _ => false,
        })
    }

    /// For one that nothing needs any more.
    pub fn clear_away_buffer(&mut self, handle: Handle, buffer: &Buffer) {
        for &destructor in buffer.destructors.iter().rev() {
            self.client.call_back(destructor, &[handle]);
        }
        if let Store::Device(_) = buffer.store {
            self.state.allocated_bytes -= buffer.bytes;
            if buffer.window != 0 {
                self.client.free(buffer.window);
            }
        }
    }
}

/// A transfer goes through one of the part's ports to DDR, in bursts. After the latency it moves a
/// bus word in each cycle, unless the memory behind the port is slower. A copy reads and writes at
/// once, which the port allows and the memory does not.
pub fn transfer_command(kind: Kind, region: [u64; 3], ddr: &Ddr, options: &Options) -> Command {
    let [row_bytes, rows, slices] = region;
    let pieces = |bytes: u32| row_bytes.div_ceil(bytes.into()) * rows * slices;
    let passes = if kind == Kind::Copy { 2 } else { 1 };
    let mut busy = pieces(ddr.word_bytes());
    if let Some(dram) = ddr.memory.filter(|_| options.ddr_latency.is_none()) {
        let moving_ps = passes * pieces(dram.column_bytes) * dram.column_ps();
        let refreshes = moving_ps / u64::from(dram.refresh_every_ps - dram.refresh_ps);
        let memory_ps = moving_ps + refreshes * u64::from(dram.refresh_ps);
        busy = busy.max(memory_ps.div_ceil(options.clock_ps.into()));
    }
    let cycles = busy + passes * u64::from(options.ddr_latency.unwrap_or(ddr.latency));
    Command { kind, cycles, period_ps: options.clock_ps, region, kernel: None }
}

fn indices(range: Range<u64>) -> Range<usize> {
    range.start as usize..range.end as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::Device;

    #[test]
    fn a_transfer_is_as_fast_as_the_slower_of_port_and_memory() {
        let ddr = Device::load("xc7z020").unwrap().ddr.unwrap();
        let cycles = |kind, region, ddr_latency| {
            transfer_command(kind, region, &ddr, &Options { ddr_latency, ..Options::default() })
                .cycles
        };
        assert_eq!(cycles(Kind::Read, [4096, 1, 1], None), 32 + 512);
        assert_eq!(cycles(Kind::Copy, [4, 100, 1], Some(10)), 2 * 10 + 100);
        // Each row of 4 bytes moves a whole column, out and in again.
        assert!(cycles(Kind::Copy, [4, 100, 1], None) > 2 * 32 + 150);
    }
}
