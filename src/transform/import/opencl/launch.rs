//! What a host's launch adds to a kernel's interface: arguments that overlap, and a global offset.

use crate::options::launch::Binding;
use crate::transform::import::body::Body;
use crate::transform::ir::POINTER_BITS;
use crate::transform::ir::declarations::{Argument, Passing, Type};

impl Body<'_, '_> {
    /// `arguments` are those that the source declares.
    pub fn specialise_interface(&mut self, arguments: &mut Vec<Argument>) {
        let Some(launch) = &self.importer.options.launch else { return };
        let params = &self.source.params;
        let is_pointer = |index: usize| {
            matches!(arguments.get(index).map(|it| it.passing), Some(Passing::Pointer(_)))
        };

        // With both in one buffer, the dependences between their accesses are found like any others.
        for (index, &binding) in launch.arguments.iter().enumerate() {
            if let Binding::Within { argument, offset } = binding
                && is_pointer(index)
                && is_pointer(argument)
            {
                let start = self.values[&*params[argument].name][0];
                let address = self.builder.offset(start, offset);
                self.values.insert(&params[index].name, vec![address]);
            }
        }

        if !launch.has_offset {
            return;
        }
        for axis in 0..3 {
            let name = format!("global_offset_{axis}");
            let first = self.builder.function.params.len() as u32;
            let port = self.add_param(POINTER_BITS, &name);
            self.importer.global_offsets.push(port);
            arguments.push(Argument {
                name,
                location: self.builder.function.location,
                ty: Type::Int { bits: POINTER_BITS, signed: false },
                passing: Passing::Value { bits: POINTER_BITS, first, count: 1 },
                in_control_register: false,
            });
        }
    }
}
