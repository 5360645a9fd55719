//! The top function's arguments and result: a buffer for each pointer, and a port for each value.

use super::access::align_at;
use super::body::Body;
use super::buffers::address_space;
use super::types::{Describer, split_dimensions};
use super::{Result, opencl, refusals};
use crate::bits::WIDEST_DECLARED;
use crate::diagnostic::Diagnostic;
use crate::llvm::{self, DebugType, Meta, MetaId, Variable};
use crate::number_format::NumberFormat;
use crate::transform::ir::builder::Access;
use crate::transform::ir::declarations::{
    AddressSpace, Argument, Buffer, BufferKind, Passing, Type,
};
use crate::transform::ir::{Inst, POINTER_BITS, ValueId};

/// The host promises this much of a pointer argument, in bytes.
const ARGUMENT_ALIGN: u32 = 128;
const BYTE: Type = Type::Int { bits: 8, signed: false };

pub struct Interface {
    pub arguments: Vec<Argument>,
    pub returns: Option<Type>,
}

impl<'a> Body<'a, '_> {
    pub fn top_interface(&mut self) -> Result<Interface> {
        let subprogram = self.module.subprogram_of(self.source);
        let result_type = self
            .module
            .tuple(subprogram.and_then(|function| function.types))
            .next()
            .and_then(Meta::as_node);
        let retained = self.module.tuple(subprogram.and_then(|function| function.retained));
        let mut variables: Vec<_> = retained
            .filter_map(|meta| self.module.variable(meta.as_node()?))
            .filter(|v| v.parameter.is_some())
            .collect();
        variables.sort_by_key(|variable| variable.parameter);
        opencl::refuse_images(self.module, self.source)?;

        let written: Vec<_> = self.source.params.iter().filter(|param| !param.is_result).collect();
        let mut arguments = Vec::new();
        for (index, param) in written.iter().enumerate() {
            // The two lists differ where C++ leaves out an empty struct, or a parameter has no
            // name.
            let by_name = || {
                variables
                    .iter()
                    .find(|variable| param.name.split('.').next() == Some(variable.name))
            };
            let variable =
                if variables.len() == written.len() { variables.get(index) } else { by_name() };
            arguments.push(self.argument(param, variable.copied())?);
        }
        self.specialise_interface(&mut arguments);
        let declared_result = Describer::new(self.module).declared(result_type, 0);
        if let Some(Type::Sized(format)) = declared_result {
            self.sized_result(format)?;
            return Ok(Interface { arguments, returns: declared_result });
        }
        for param in self.source.params.iter().filter(|param| param.is_result) {
            let ty = declared_result.clone().unwrap_or(BYTE);
            arguments.push(self.pointer_argument(param, "return_value", None, ty, Some(1)));
        }
        Ok(Interface { arguments, returns: self.result(result_type)? })
    }

    /// Its port has exactly its bits. C++ returns a wide one through a pointer, which here leads to
    /// a variable that each `return` reads.
    fn sized_result(&mut self, format: NumberFormat) -> Result<()> {
        self.builder.function.results = vec![format.bits];
        if let Some(param) = self.source.params.iter().find(|param| param.is_result) {
            let address = self.sized_variable(param, "return_value", format)?;
            self.result_variable = Some(address);
        }
        Ok(())
    }

    /// Its port has exactly its bits, whether C++ passes it in registers or as a pointer to a copy.
    fn sized_argument(
        &mut self,
        param: &'a llvm::Param,
        name: &str,
        format: NumberFormat,
    ) -> Result<Passing> {
        let first = self.builder.function.params.len() as u32;
        let port = self.add_param(format.bits, name);
        let stored = self.builder.resize(port, 8 * format.bytes(), format.signed);
        if matches!(param.ty, llvm::Type::Pointer(_)) {
            let address = self.sized_variable(param, name, format)?;
            self.builder.store(address, stored, Access::plain(1));
        } else {
            let widths = self.widths(&param.ty)?;
            let lane_bits = *widths.first().ok_or_else(|| refusals::malformed(None))?;
            let passed = self.builder.resize_unsigned(stored, widths.iter().sum());
            let lanes = self.repack(&[passed], lane_bits, widths.len())?;
            self.values.insert(&param.name, lanes);
        }
        Ok(Passing::Value { bits: format.bits, first, count: 1 })
    }

    /// Makes a pointer parameter point to a local variable, and gives its address.
    fn sized_variable(
        &mut self,
        param: &'a llvm::Param,
        name: &str,
        format: NumberFormat,
    ) -> Result<ValueId> {
        let container = llvm::Type::Int(8 * format.bytes());
        let address = self.local_buffer(&param.name, &container, Some(ARGUMENT_ALIGN))?;
        if let Some((_, buffer)) = self.importer.buffers.last_mut() {
            buffer.name = name.into();
            buffer.element = Type::Sized(format);
        }
        self.values.insert(&param.name, vec![address]);
        self.importer.port_variables.push(address);
        Ok(address)
    }

    fn result(&mut self, declared: Option<MetaId>) -> Result<Option<Type>> {
        let is_integer = matches!(self.source.result, llvm::Type::Int(_));
        let limit = if is_integer { WIDEST_DECLARED } else { 128 };
        match self.widths(&self.source.result)?.iter().sum() {
            0 => Ok(None),
            bits if bits <= limit => {
                self.builder.function.results = vec![bits];
                Ok(Some(self.port_type(declared, &self.source.result)))
            }
            bits => Err(Diagnostic::error(
                None,
                format!("the result has {bits} bits, and the limit for the port is {limit}"),
            )
            .help("pass a pointer to write the result through")),
        }
    }

    /// An integer has the width that it is passed at: one bit for `_Bool`, 32 for an old-style
    /// `char`.
    fn port_type(&self, declared: Option<MetaId>, ty: &llvm::Type) -> Type {
        let mut describer = Describer::new(self.module);
        match (describer.declared(declared, 0), ty) {
            (declared, &llvm::Type::Int(bits @ 129..)) => {
                let signed = matches!(declared, Some(Type::Int { signed: true, .. }));
                Type::Sized(NumberFormat::integer(bits, signed))
            }
            (Some(Type::Int { signed, .. }), llvm::Type::Int(bits)) => {
                Type::Int { bits: *bits, signed }
            }
            (Some(declared @ (Type::Record { .. } | Type::Array { .. })), _) => declared,
            _ => describer.guessed(ty),
        }
    }

    fn argument(&mut self, param: &'a llvm::Param, variable: Option<Variable>) -> Result<Argument> {
        let unnamed = if param.name.parse::<u32>().is_ok() {
            format!("arg{}", param.name)
        } else {
            param.name.to_string()
        };
        let (name, declared) =
            variable.map_or((&*unnamed, None), |variable| (variable.name, variable.ty));
        let location =
            variable.and_then(|variable| self.importer.places.line(variable.file, variable.line));
        if let Some(DebugType::Sized(format)) = declared.and_then(|ty| self.module.debug_type(ty)) {
            return Ok(Argument {
                name: name.into(),
                location,
                ty: Type::Sized(format),
                passing: self.sized_argument(param, name, format)?,
                in_control_register: false,
            });
        }
        let has_buffer = !self.importer.options.overlapping.iter().any(|other| other == name);
        if matches!(param.ty, llvm::Type::Pointer(_)) && param.by_value.is_none() && has_buffer {
            let bound = self
                .importer
                .translation
                .bounds
                .iter()
                .find(|(other, _)| other == name)
                .map(|&(_, bound)| bound);
            let (pointee, count) = match declared.and_then(|ty| self.module.debug_type(ty)) {
                Some(DebugType::Pointer { pointee, is_reference }) => {
                    (pointee, if is_reference { Some(1) } else { bound })
                }
                // A large struct is passed as a pointer to a copy of it.
                _ => (declared, declared.and(Some(1))),
            };
            let pointee = Describer::new(self.module).declared(pointee, 0).unwrap_or(BYTE);
            return Ok(self.pointer_argument(param, name, variable, pointee, count));
        }
        let first = self.builder.function.params.len() as u32;
        let ty = param.by_value.as_ref().unwrap_or(&param.ty);
        let mut widths = self.widths(ty)?;
        if param.by_value.is_some() || widths.iter().any(|&width| width != widths[0]) {
            let slice_bytes = self.module.layout.align(ty).min(8);
            let slices = llvm::Type::Array(
                self.module.layout.bytes(ty) / slice_bytes,
                llvm::Type::Int(8 * slice_bytes as u32).into(),
            );
            widths = self.widths(&slices)?;
        }
        let mut lanes: Vec<_> = widths.iter().map(|&width| self.add_param(width, name)).collect();
        if param.by_value.is_some() {
            let address = self.local_buffer(&param.name, ty, param.align)?;
            for (index, &lane) in (0..).zip(&lanes) {
                let bytes = u64::from(widths[0] / 8);
                let at = self.builder.offset(address, index * bytes);
                self.builder.store(at, lane, Access::plain(align_at(0, bytes)));
            }
            lanes = vec![address];
        }
        self.values.insert(&param.name, lanes);
        Ok(Argument {
            name: name.into(),
            location,
            ty: self.port_type(declared, ty),
            passing: Passing::Value {
                bits: widths.iter().sum(),
                first,
                count: widths.len() as u32,
            },
            in_control_register: false,
        })
    }

    /// Before optimisation, only what the source declares `restrict` is `noalias`.
    fn is_restrict(&self, param: &llvm::Param) -> bool {
        let before = &self.importer.translation.before;
        let written =
            before.function(&self.source.name).into_iter().flat_map(|function| &function.params);
        let mut same = written.filter(|written| written.name == param.name);
        same.any(|written| before.text[written.attributes.clone()].contains("noalias"))
    }

    /// `count` is how many of the pointee it points to, if the source says.
    fn pointer_argument(
        &mut self,
        param: &'a llvm::Param,
        name: &str,
        variable: Option<Variable>,
        pointee: Type,
        count: Option<u64>,
    ) -> Argument {
        let translation = self.importer.translation;
        let space = if let llvm::Type::Pointer(number) = param.ty {
            address_space(translation, number)
        } else {
            None
        };
        let element = split_dimensions(pointee.clone()).0;
        let count = match space {
            Some(AddressSpace::Local) => Some(self.local_argument_count(param, name, &pointee)),
            _ => count,
        };
        let whole = match count
            .filter(|count| count.checked_mul(pointee.bytes()).is_some_and(|bytes| bytes > 0))
        {
            Some(1) => Some(pointee),
            count => count.map(|count| Type::Array { element: pointee.into(), count }),
        };
        let buffer = Buffer {
            function: Some(self.builder.function.name.clone()),
            location: self.builder.function.location,
            bytes: whole.as_ref().map(Type::bytes),
            address_space: space,
            symbol: Some(param.name.to_string()),
            is_restrict: self.is_restrict(param),
            ..Buffer::new(
                name,
                BufferKind::Argument,
                whole.unwrap_or(element.clone()),
                ARGUMENT_ALIGN,
            )
        };
        let buffer = buffer.declared_as(variable, self.module, &self.importer.places);
        let (location, buffer) = (buffer.location, self.importer.buffers.push(buffer));
        let address =
            self.builder.function.add(Inst::Address(buffer), POINTER_BITS, self.builder.origin);
        self.builder.function.values[address].name = Some(name.into());
        self.values.insert(&param.name, vec![address]);
        Argument {
            name: name.into(),
            location,
            ty: element,
            passing: Passing::Pointer(buffer),
            in_control_register: false,
        }
    }
}
