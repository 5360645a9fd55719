//! The host's side of a simulated call: the arguments' values, and where its arrays lie in DDR.
//!
//! Values depend only on the source and on `--arg`, so every width, clock and placement is run on
//! the same data. [`made_up`] chooses the counts and the indices that nobody gives.

mod commas;
pub mod made_up;
pub mod pointers;
mod sized;
mod streams;
mod table;
mod values;

use std::collections::BTreeMap;
use std::ops::Range;

use super::code::words_of;
use super::trace::{Run, Stimulus};
use crate::design::{Chosen, Design};
use crate::diagnostic::Diagnostic;
use crate::frontend::globals::HostUse;
use crate::memory::plan::{BankId, InputKind, OnChip};
use crate::transform::ir::declarations::{Buffer, BufferId, BufferKind, Passing, Type};
pub use values::{Field, fields, number};
use values::{Unstated, bytes_of};

/// Arrays start on pages of their own, and the first page is left to the null pointer.
const PAGE_BYTES: usize = 4096;
/// An array whose length nobody states has this many elements, unless they would take more than
/// this many bytes.
const USUAL_ELEMENTS: u64 = 16_384;
const USUAL_BYTES: u64 = 256 << 10;
const ELEMENTS_A_WORK_ITEM: u64 = 16;
/// The zeros that the pointers inside the host's arrays point to.
const POINTEE_BYTES: usize = 64 << 10;
const DDR_BYTES_LIMIT: usize = 1 << 30;

/// Inputs that a test bench has given, as they lie in memory. They take the place of `--arg`s and of
/// made-up values.
#[derive(Clone, Default)]
pub struct Given {
    /// By their places in `Program::arguments`.
    pub scalars: BTreeMap<usize, Vec<u8>>,
    /// That of an output stream only says how much room there is.
    pub arrays: BTreeMap<BufferId, Vec<u8>>,
    /// As the call before has left it.
    pub workspace: Option<Vec<u8>>,
    pub shared: Vec<SharedBlock>,
}

/// Memory into which several of the top's pointers lead.
#[derive(Clone, Default)]
pub struct SharedBlock {
    pub bytes: Vec<u8>,
    /// How far after the start of a page it begins, which keeps its alignment.
    pub skew: usize,
    /// Each argument's place in `Program::arguments`, and its offset in the block.
    pub pointers: Vec<(usize, usize)>,
}

pub struct Host {
    pub stimulus: Stimulus,
    /// Where each array lies in `Stimulus::ddr`. One behind a RAM port has a copy there, which the
    /// design never sees.
    pub arrays: Vec<(BufferId, Range<usize>)>,
    /// Where the array lies that each of the host's pointer variables points to.
    pub pointees: Vec<(BufferId, Range<usize>)>,
    /// The places in DDR that hold an address.
    pub pointers: Vec<usize>,
    /// Everything that is the host's lies before this address, and the workspace after it.
    pub end: usize,
}

pub fn stimulus(design: &Design) -> Result<Stimulus, Diagnostic> {
    Ok(Host::of(design)?.stimulus)
}

impl Host {
    pub fn of(design: &Design) -> Result<Self, Diagnostic> {
        refuse_unknown_names(design)?;
        Self::with(design, &Given::default())
    }

    pub fn with(design: &Design, given: &Given) -> Result<Self, Diagnostic> {
        let stimulus = Stimulus { ddr: vec![0; PAGE_BYTES], ..Stimulus::default() };
        let mut host = Self {
            stimulus,
            arrays: Vec::new(),
            pointees: Vec::new(),
            pointers: Vec::new(),
            end: 0,
        };
        for (id, _) in design.program.buffers.iter().filter(|&(id, _)| is_hosts(design, id)) {
            host.add_array(design, id, given.arrays.get(&id))?;
        }
        for (id, _) in design.program.dataflow.channels.iter().filter(|(_, it)| it.kind.is_port()) {
            host.add_stream(design, id, given)?;
        }
        let mut scalars = given.scalars.clone();
        for block in &given.shared {
            // An access that runs past its end should not land in the next.
            let image = [&vec![0; block.skew], &block.bytes[..]].concat();
            let start = host.append(&image, 2 * image.len() as u64)? + block.skew;
            host.stimulus.shared.push(start..start + block.bytes.len());
            scalars.extend(
                block
                    .pointers
                    .iter()
                    .map(|&(index, offset)| (index, (start + offset).to_le_bytes().into())),
            );
        }
        host.aim_pointers()?;
        host.end = host.stimulus.ddr.len();
        if let Some(workspace) = &design.memory.workspace {
            host.append(given.workspace.as_ref().unwrap_or(&workspace.image), workspace.bytes)?;
        }
        for (id, input) in &design.memory.inputs {
            host.stimulus.inputs[id] = match input.kind {
                InputKind::Scalar(index) => match scalars.get(&index) {
                    Some(bytes) => bytes.clone(),
                    None => scalar(design, index)?,
                },
                InputKind::Address(buffer) => {
                    host.array(buffer).map_or(0, |bytes| bytes.start).to_le_bytes().into()
                }
                InputKind::Workspace => host.end.to_le_bytes().into(),
                InputKind::GlobalSize(axis) => design
                    .program
                    .index_space
                    .iter()
                    .flat_map(|space| space.global_size[axis].to_le_bytes())
                    .collect(),
            };
        }
        Ok(host)
    }

    pub fn array(&self, buffer: BufferId) -> Option<Range<usize>> {
        self.arrays.iter().find(|(id, _)| *id == buffer).map(|(_, bytes)| bytes.clone())
    }

    /// The host's memory after a call, with all that the call has left in RAM ports and streams.
    pub fn after(&self, design: &Design, run: &Run) -> Vec<u8> {
        // A part without DDR keeps none.
        let mut memory = run.ddr.get(..self.end).unwrap_or(&self.stimulus.ddr[..self.end]).to_vec();
        self.read_ram_ports(design, |bank| &run.banks[bank], &mut memory);
        for (id, channel) in &run.channels {
            self.read_stream(design, id, &channel.delivered, &mut memory);
        }
        memory
    }

    /// Copies into `ddr` what a call left in the RAMs that stand outside the top module.
    pub fn read_ram_ports<'a>(
        &self,
        design: &Design,
        words: impl Fn(BankId) -> &'a [u64],
        ddr: &mut [u8],
    ) {
        for (id, bytes) in &self.arrays {
            let Some(layout) = ram_port(design, *id) else { continue };
            for (index, word) in
                (0..).zip(ddr[bytes.clone()].chunks_mut(layout.word_bytes as usize))
            {
                let (id, row) = layout.locate(index);
                let bank = &design.memory.banks[id];
                let stored = bank.padded(bank.row_of(words(id), row), layout.word_bytes);
                word.copy_from_slice(&stored.to_le_bytes(word.len()));
            }
        }
    }

    fn add_array(
        &mut self,
        design: &Design,
        id: BufferId,
        given: Option<&Vec<u8>>,
    ) -> Result<(), Diagnostic> {
        let buffer = &design.program.buffers[id];
        let mut contents = match &buffer.pointee {
            _ if let Some(bytes) = given => bytes.clone(),
            Some(element) => self.add_pointee(design, id, element)?.to_le_bytes().into(),
            None if starts_as_defined(design, id) => buffer.image.clone(),
            None => contents(
                design,
                &buffer.name,
                &buffer.element,
                Unstated::Array(length(design, buffer)),
            )?,
        };
        let declared = buffer.bytes.unwrap_or(0) as usize;
        contents.resize(contents.len().max(declared), 0);
        let layout = ram_port(design, id);
        if contents.len() > declared && (layout.is_some() || buffer.host_use.is_some()) {
            let (name, count) = (&buffer.name, length(design, buffer));
            let holder = if layout.is_some() && count > 1 { "its RAM" } else { "it" };
            return Err(Diagnostic::error(
                buffer.location,
                format!("--arg {name}: {holder} holds {count} elements"),
            )
            .help("give no more than that, or declare a longer array"));
        }
        if let Some(layout) = layout {
            self.fill_ram_port(design, layout, &contents);
        }
        let start = self.append(&contents, contents.len() as u64)?;
        self.note_pointers(&buffer.element, start..start + contents.len());
        self.stimulus.sizes[id] = Some(contents.len() as u64);
        self.arrays.push((id, start..start + contents.len()));
        Ok(())
    }

    /// `--arg` fills what a pointer variable points to, as it does for a pointer argument. Gives
    /// the address.
    fn add_pointee(
        &mut self,
        design: &Design,
        id: BufferId,
        element: &Type,
    ) -> Result<usize, Diagnostic> {
        let count = USUAL_ELEMENTS.min(USUAL_BYTES / element.bytes().max(1)).max(1);
        let contents =
            contents(design, &design.program.buffers[id].name, element, Unstated::Array(count))?;
        let start = self.append(&contents, contents.len() as u64)?;
        self.note_pointers(element, start..start + contents.len());
        self.pointees.push((id, start..start + contents.len()));
        Ok(start)
    }

    fn note_pointers(&mut self, element: &Type, array: Range<usize>) {
        let pointers: Vec<_> =
            fields(element).into_iter().filter(|field| field.ty == Type::Pointer).collect();
        if pointers.is_empty() {
            return;
        }
        for start in array.step_by(element.bytes().max(1) as usize) {
            self.pointers.extend(pointers.iter().map(|field| start + field.bytes.start));
        }
    }

    fn fill_ram_port(&mut self, design: &Design, layout: &OnChip, contents: &[u8]) {
        let ports = &mut self.stimulus.ram_ports;
        let first = ports.len();
        for &id in &layout.banks {
            let bank = &design.memory.banks[id];
            ports.push((id, vec![0; bank.words as usize * words_of(bank.word_bits) as usize]));
        }
        for (index, word) in (0..).zip(contents.chunks(layout.word_bytes as usize)) {
            let (bank, limbs) = limbs_of(design, layout, index);
            let words = &mut ports[first + design.memory.banks[bank].index as usize].1;
            words[limbs]
                .iter_mut()
                .zip(word.chunks(8))
                .for_each(|(limb, bytes)| *limb = number(bytes) as u64);
        }
    }

    /// Zeros can be read as any type, and end a linked list.
    fn aim_pointers(&mut self) -> Result<(), Diagnostic> {
        let variables = self.pointees.iter().filter_map(|&(id, _)| self.array(id));
        let aimed: Vec<usize> = variables.map(|variable| variable.start).collect();
        let unaimed: Vec<usize> =
            self.pointers.iter().copied().filter(|at| !aimed.contains(at)).collect();
        if !unaimed.is_empty() {
            let zeros = self.append(&[], POINTEE_BYTES as u64)?;
            for (index, at) in unaimed.into_iter().enumerate() {
                let address = (zeros + index * 128 % (POINTEE_BYTES / 2)) as u64;
                self.stimulus.ddr[at..at + 8].copy_from_slice(&address.to_le_bytes());
            }
        }
        Ok(())
    }

    /// Gives the address.
    fn append(&mut self, image: &[u8], bytes: u64) -> Result<usize, Diagnostic> {
        let ddr = &mut self.stimulus.ddr;
        let start = ddr.len();
        if bytes > DDR_BYTES_LIMIT.saturating_sub(start) as u64 {
            return Err(too_much());
        }
        ddr.extend(image);
        ddr.resize((start + bytes as usize + 1).next_multiple_of(PAGE_BYTES), 0);
        Ok(start)
    }
}

/// The value of the argument at this place in `Program::arguments`.
pub fn scalar(design: &Design, index: usize) -> Result<Vec<u8>, Diagnostic> {
    let argument = &design.program.arguments[index];
    let bytes = contents(design, &argument.name, &argument.ty, Unstated::Scalar)?;
    if bytes.len() as u64 > argument.ty.bytes() {
        let name = &argument.name;
        return Err(Diagnostic::error(
            argument.location,
            format!("--arg {name}: `{name}` is not an array"),
        )
        .help(format!("give it one value, as in --arg {name}=7")));
    }
    Ok(bytes)
}

/// The integer arguments that no `--arg` names, with the values that they are given.
pub fn assumed_integers(design: &Design) -> impl Iterator<Item = (&str, u128)> {
    design.program.arguments.iter().enumerate().filter_map(|(index, argument)| {
        let is_integer =
            matches!(argument.passing, Passing::Value { .. }) && argument.ty.is_countable();
        let is_assumed =
            is_integer && design.options.arguments.iter().all(|(name, _)| *name != argument.name);
        Some((argument.name.as_str(), number(&is_assumed.then(|| scalar(design, index))?.ok()?)))
    })
}

/// The inputs that no `--arg` names, and that are not given their usual values.
pub fn chosen(design: &Design) -> &[Chosen] {
    design.chosen_inputs.get_or_init(|| made_up::choose(design))
}

/// The text of an input's `--arg`. That of an array of streams holds for each that has none.
pub(super) fn given<'a>(design: &'a Design, name: &str) -> Option<&'a str> {
    let find = |name: &str| design.options.arguments.iter().rfind(|(other, _)| other == name);
    let (_, text) = find(name).or_else(|| find(name.split_once('[')?.0))?;
    Some(text)
}

fn contents(
    design: &Design,
    name: &str,
    ty: &Type,
    unstated: Unstated,
) -> Result<Vec<u8>, Diagnostic> {
    if matches!(unstated, Unstated::Array(count) if count.saturating_mul(ty.bytes()) > DDR_BYTES_LIMIT as u64)
    {
        return Err(too_much());
    }
    let given = given(design, name);
    let choice = chosen(design).iter().find(|chosen| chosen.name == name);
    let unstated = match (choice, unstated) {
        (Some(chosen), Unstated::Array(count)) => chosen.choice.unstated(count),
        (Some(chosen), _) => chosen.choice.unstated(1),
        (None, _) => unstated,
    };
    bytes_of(name, given, ty, unstated).map_err(|fault| {
        let buffer = design.program.buffers.values().find(|buffer| buffer.name == name);
        let location = buffer.and_then(|buffer| buffer.location);
        match (given, ty) {
            (None, _) => {
                Diagnostic::error(location, format!("`{name}` cannot be simulated: {fault}"))
                    .help("make it smaller, or pass --no-simulation")
            }
            (Some(_), Type::Pointer) => pointers::cannot_be_given(name, location),
            (Some(_), _) => Diagnostic::error(None, format!("--arg {name}: {fault}"))
                .help("a value is 7, 0xff, 0.5, a list 1,2,3, @file, [COUNT] or [COUNT]:LO..HI"),
        }
    })
}

fn too_much() -> Diagnostic {
    let message = format!(
        "the arrays in DDR are over the simulator's limit of {} MiB",
        DDR_BYTES_LIMIT >> 20
    );
    Diagnostic::error(None, message).help("make them smaller, or pass --no-simulation")
}

/// In elements, where no `--arg` says.
fn length(design: &Design, buffer: &Buffer) -> u64 {
    let element_bytes = buffer.element.bytes().max(1);
    let sizes = design.program.index_space.iter().flat_map(|space| space.global_size);
    let for_work_items =
        sizes.fold(ELEMENTS_A_WORK_ITEM, |count, size| count.saturating_mul(size.into()));
    let usual = USUAL_ELEMENTS.min(USUAL_BYTES / element_bytes).max(for_work_items);
    buffer.bytes.map_or(buffer.depth.unwrap_or(usual), |bytes| bytes / element_bytes)
}

/// A global of the host's is given made-up contents only if it has none of its own, and waits for
/// some.
fn starts_as_defined(design: &Design, id: BufferId) -> bool {
    let buffer = &design.program.buffers[id];
    let Some(host_use) = buffer.host_use else { return false };
    let is_given = design.options.arguments.iter().any(|(name, _)| *name == buffer.name);
    let is_an_input = matches!(host_use, HostUse::WrittenAt(_)) || !design.memory.is_written[id];
    !is_given && (!is_an_input || buffer.image.iter().any(|&byte| byte != 0))
}

pub fn is_hosts(design: &Design, id: BufferId) -> bool {
    design.memory.input(InputKind::Address(id)).is_some() || ram_port(design, id).is_some()
}

pub fn ram_port(design: &Design, id: BufferId) -> Option<&OnChip> {
    let layout = design.memory.on_chip(id)?;
    layout.banks.iter().any(|&bank| design.memory.banks[bank].is_the_hosts).then_some(layout)
}

/// The bank that holds a word of the buffer, and the word's 64-bit limbs in it.
fn limbs_of(design: &Design, layout: &OnChip, word: u64) -> (BankId, Range<usize>) {
    let (bank, row) = layout.locate(word);
    let limbs = words_of(design.memory.banks[bank].word_bits) as usize;
    (bank, row as usize * limbs..(row as usize + 1) * limbs)
}

fn refuse_unknown_names(design: &Design) -> Result<(), Diagnostic> {
    let program = &design.program;
    let is_argument =
        |id| program.arguments.iter().any(|argument| argument.passing == Passing::Pointer(id));
    let externals = program.buffers.iter().filter(|&(id, buffer)| match buffer.kind {
        BufferKind::External => !is_argument(id),
        BufferKind::StreamPort => program.arguments.iter().all(|it| it.name != buffer.name),
        _ => false,
    });
    let arguments = program.arguments.iter().map(|argument| argument.name.as_str());
    let names: Vec<_> =
        arguments.chain(externals.map(|(_, buffer)| buffer.name.as_str())).collect();
    match design.options.arguments.iter().find(|(name, _)| !names.contains(&name.as_str())) {
        None => Ok(()),
        Some((name, _)) => {
            let message =
                format!("--arg {name}: `{}` has no such argument", design.translation.top_name);
            let help = if names.is_empty() {
                "it takes none".into()
            } else {
                format!("it takes {}", names.join(", "))
            };
            Err(Diagnostic::error(None, message).help(help))
        }
    }
}
