//! The inputs of a call that an OpenCL host program has launched.

use super::{Given, Host};
use crate::design::Design;
use crate::diagnostic::Diagnostic;
use crate::options::launch::{Launch, Passed};
use crate::transform::ir::declarations::{AddressSpace, Argument, Passing};

impl Host {
    /// `design` must be of the launch's specialisation, and has a global size of its own unless one
    /// is given. An `--arg` overrides what the host passed.
    pub fn of_launch(
        design: &Design,
        launch: &Launch,
        global_size: Option<[u32; 3]>,
    ) -> Result<Self, Diagnostic> {
        let arguments = &design.program.arguments;
        let offsets = if launch.specialisation().has_offset { 3 } else { 0 };
        if arguments.len() != launch.arguments.len() + offsets {
            return Err(has_changed(design, None));
        }
        let mut given = Given { global_size, ..Given::default() };
        for (index, (argument, passed)) in arguments.iter().zip(&launch.arguments).enumerate() {
            if super::given(design, &argument.name).is_none() {
                add(design, index, passed, &mut given)?;
            }
        }
        for (index, offset) in
            (launch.arguments.len()..arguments.len()).zip(launch.range.global_offset)
        {
            given.scalars.insert(index, offset.to_le_bytes().into());
        }
        let mut host = Self::with(design, &given)?;
        // An address that the kernel has made of a number may lead into any buffer, but nowhere else.
        host.stimulus.shared = host.arrays.iter().map(|(_, bytes)| bytes.clone()).collect();
        Ok(host)
    }
}

fn add(
    design: &Design,
    index: usize,
    passed: &Passed,
    given: &mut Given,
) -> Result<(), Diagnostic> {
    let argument = &design.program.arguments[index];
    let Passing::Pointer(buffer) = argument.passing else {
        return match passed {
            Passed::Value(bytes) if fits(argument, bytes) => {
                given.scalars.insert(index, bytes.clone());
                Ok(())
            }
            _ => Err(has_changed(design, Some(argument))),
        };
    };
    let is_local = design.program.buffers[buffer].address_space == Some(AddressSpace::Local);
    let bytes = match passed {
        Passed::Local { .. } if is_local => return Ok(()),
        Passed::Buffer(contents) if !is_local => contents.bytes(),
        // The design reaches it through the other argument.
        Passed::Within { .. } if !is_local => &[],
        Passed::Null if !is_local => {
            given.null.push(buffer);
            &[]
        }
        _ => return Err(has_changed(design, Some(argument))),
    };
    given.arrays.insert(buffer, bytes.to_vec());
    Ok(())
}

/// A vector of three is passed with the room of four.
fn fits(argument: &Argument, bytes: &[u8]) -> bool {
    let Passing::Value { bits, .. } = argument.passing else { return false };
    let port_bytes = bits.div_ceil(8) as usize;
    [port_bytes, port_bytes.next_power_of_two()].contains(&bytes.len())
}

/// After a save.
fn has_changed(design: &Design, argument: Option<&Argument>) -> Diagnostic {
    let kernel = &design.translation.top_name;
    let message = match argument {
        Some(Argument { name, .. }) => {
            format!("`{name}` of `{kernel}` no longer has the type that the host passed")
        }
        None => format!("`{kernel}` no longer takes as many arguments as the host passed"),
    };
    Diagnostic::error(argument.and_then(|argument| argument.location), message)
        .help("change the host program to match, and press r to run it again")
}
