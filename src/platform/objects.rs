//! The objects that a host has made, by their handles.
//!
//! An object lasts while the host has a *reference* to it, or while another object or a command
//! *holds* it. Handles are dealt out in a circle, so one that is stale stays invalid for long.

use rustc_hash::FxHashMap;

use super::client::{Callback, Client, WORD_BYTES};
use super::launch::Kernel;
use super::memory::Buffer;
use super::program::Program;
use super::queue::{Event, Queue};
use super::server::Call;
use super::status::{Result, Status, require};

/// The address of a word in the host's memory that points to the driver's functions.
pub type Handle = u64;

/// The first handles are the platform's and the device's.
const FIXED_HANDLES: u64 = 2;

pub struct Objects {
    entries: FxHashMap<Handle, Entry>,
    pub platform: Handle,
    pub device: Handle,
    /// How many handles the driver has room for, and the number of the next.
    room: u64,
    next: u64,
    dispatch_table: u64,
}

struct Entry {
    object: Object,
    /// What it was made from, and holds: nothing for a context, and a buffer for a sub-buffer.
    parent: Option<Handle>,
    context: Handle,
    references: u32,
    holds: u32,
}

pub struct Context {
    /// As the host gave them, with the final zero.
    pub properties: Vec<u64>,
    pub on_error: Option<Callback>,
}

/// One of the types of [`Object`].
pub trait Kind: Sized {
    /// For a handle that is not of this kind.
    const INVALID: Status;
    fn into_object(self) -> Object;
    fn inside(object: &Object) -> Option<&Self>;
    fn inside_mut(object: &mut Object) -> Option<&mut Self>;
}

macro_rules! kinds {
    ($($kind:ident: $invalid:ident),*) => {
        pub enum Object { $($kind(Box<$kind>)),* }
        $(impl Kind for $kind {
            const INVALID: Status = Status::$invalid;
            fn into_object(self) -> Object {
                Object::$kind(Box::new(self))
            }
            fn inside(object: &Object) -> Option<&Self> {
                if let Object::$kind(own) = object { Some(own) } else { None }
            }
            fn inside_mut(object: &mut Object) -> Option<&mut Self> {
                if let Object::$kind(own) = object { Some(own) } else { None }
            }
        })*
    };
}

kinds!(
    Context: InvalidContext,
    Queue: InvalidCommandQueue,
    Buffer: InvalidMemObject,
    Program: InvalidProgram,
    Kernel: InvalidKernel,
    Event: InvalidEvent
);

impl Objects {
    /// From the driver's greeting.
    pub fn new(client: &mut Client) -> Self {
        let [platform, room, dispatch_table] = client.arguments();
        let device = platform + WORD_BYTES;
        for handle in [platform, device] {
            client.write(handle, &dispatch_table.to_le_bytes());
        }
        let entries = FxHashMap::default();
        Self { entries, platform, device, room, next: FIXED_HANDLES, dispatch_table }
    }

    pub fn get<T: Kind>(&self, handle: Handle) -> Result<&T> {
        self.entries.get(&handle).and_then(|entry| T::inside(&entry.object)).ok_or(T::INVALID)
    }

    pub fn get_mut<T: Kind>(&mut self, handle: Handle) -> Result<&mut T> {
        let entry = self.entries.get_mut(&handle);
        entry.and_then(|entry| T::inside_mut(&mut entry.object)).ok_or(T::INVALID)
    }

    pub fn context_of<T: Kind>(&self, handle: Handle) -> Result<Handle> {
        self.get::<T>(handle)?;
        Ok(self.entries[&handle].context)
    }

    /// As [`Self::get`], for one that must belong to a context.
    pub fn get_in<T: Kind>(&self, context: Handle, handle: Handle) -> Result<&T> {
        require(self.context_of::<T>(handle)? == context, Status::InvalidContext)?;
        self.get(handle)
    }

    pub fn references(&self, handle: Handle) -> u32 {
        self.entries.get(&handle).map_or(0, |entry| entry.references)
    }

    /// Whether another object, or a command, needs it.
    pub fn is_held(&self, handle: Handle) -> bool {
        self.entries.get(&handle).is_some_and(|entry| entry.holds > 0)
    }

    pub fn hold(&mut self, handle: Handle) {
        if let Some(entry) = self.entries.get_mut(&handle) {
            entry.holds += 1;
        }
    }

    fn free_handle(&mut self) -> Result<Handle> {
        require(self.entries.len() as u64 + FIXED_HANDLES < self.room, Status::OutOfHostMemory)?;
        loop {
            let handle = self.platform + self.next * WORD_BYTES;
            self.next = if self.next + 1 < self.room { self.next + 1 } else { FIXED_HANDLES };
            if !self.entries.contains_key(&handle) {
                return Ok(handle);
            }
        }
    }
}

impl Call<'_> {
    /// With one reference. Only a context has no parent.
    pub fn create(&mut self, object: impl Kind, parent: Option<Handle>) -> Result<Handle> {
        let objects = &mut self.state.objects;
        let handle = objects.free_handle()?;
        let context = parent.map_or(handle, |parent| objects.entries[&parent].context);
        if let Some(parent) = parent {
            objects.hold(parent);
        }
        let entry =
            Entry { object: object.into_object(), parent, context, references: 1, holds: 0 };
        objects.entries.insert(handle, entry);
        self.client.write(handle, &objects.dispatch_table.to_le_bytes());
        Ok(handle)
    }

    pub fn retain<T: Kind>(&mut self, handle: Handle) -> Result<()> {
        let entry = self.entry::<T>(handle)?;
        entry.references = entry.references.saturating_add(1);
        Ok(())
    }

    pub fn release<T: Kind>(&mut self, handle: Handle) -> Result<()> {
        let entry = self.entry::<T>(handle)?;
        entry.references = entry.references.checked_sub(1).ok_or(T::INVALID)?;
        self.delete_if_unused(handle);
        Ok(())
    }

    /// Undoes a hold.
    pub fn let_go(&mut self, handle: Handle) {
        if let Some(entry) = self.state.objects.entries.get_mut(&handle) {
            entry.holds -= 1;
            self.delete_if_unused(handle);
        }
    }

    fn entry<T: Kind>(&mut self, handle: Handle) -> Result<&mut Entry> {
        let entry = self.state.objects.entries.get_mut(&handle);
        entry.filter(|entry| T::inside(&entry.object).is_some()).ok_or(T::INVALID)
    }

    fn delete_if_unused(&mut self, handle: Handle) {
        let entries = &mut self.state.objects.entries;
        if entries[&handle].references > 0 || entries[&handle].holds > 0 {
            return;
        }
        let Some(Entry { object, parent, .. }) = entries.remove(&handle) else { return };
        if let Object::Buffer(buffer) = object {
            self.clear_away_buffer(handle, &buffer);
        }
        if let Some(parent) = parent {
            self.let_go(parent);
        }
    }
}
