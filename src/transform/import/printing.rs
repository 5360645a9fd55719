//! `printf` and its kin. They make no hardware, so all their text has to be known when the program
//! is compiled.

use rustc_hash::FxHashSet;

use super::Result;
use super::body::{Body, Lanes};
use crate::diagnostic::Diagnostic;
use crate::llvm::{Operand, Operation, Value};
use crate::transform::ir::operator::Operator;
use crate::transform::ir::{Inst, POINTER_BITS, ValueId};

/// The most combinations of strings that one call is printed in.
const VARIANTS_LIMIT: usize = 64;
/// What is shown for text that the program makes while it runs.
const UNKNOWN_TEXT: &str = "(text)";

/// A string that a pointer may be, and the test for it. C's strings are bytes, which need not be
/// whole characters.
struct Text {
    condition: ValueId,
    bytes: Vec<u8>,
}

/// One way in which a call, or a piece of its format, may print, and the test for it.
struct Variant {
    condition: ValueId,
    format: String,
    args: Lanes,
}

impl Body<'_, '_> {
    /// None if the function does not print.
    pub fn print(&mut self, symbol: &str, args: &[Operand], result: &str) -> Result<Option<Lanes>> {
        let always = self.builder.constant(1, 1);
        let fixed = |format: &str| vec![Text { condition: always, bytes: format.into() }];
        let (formats, args) = match (symbol, args) {
            ("puts", _) => (fixed("%s\n"), args),
            ("putchar", _) => (fixed("%c"), args),
            ("fputs", [_, stream]) if self.is_standard_stream(stream)? => (fixed("%s"), args),
            ("fputc" | "putc", [_, stream]) if self.is_standard_stream(stream)? => {
                (fixed("%c"), args)
            }
            ("printf", [format, args @ ..]) => (self.texts(format)?, args),
            ("fprintf", [stream, format, args @ ..]) if self.is_standard_stream(stream)? => {
                (self.texts(format)?, args)
            }
            _ => return Ok(None),
        };
        let uses_result =
            |operand: &Operand| matches!(&operand.value, Value::Local(name) if **name == *result);
        // OpenCL's returns no count, but 0 for success.
        let returns_count = symbol.ends_with("printf") && !self.module.triple.starts_with("spir");
        if returns_count && self.module.operands_of(&self.source.name).any(uses_result) {
            let message = format!(
                "`{symbol}` makes no hardware, so the circuit cannot use the count that it returns"
            );
            return Err(Diagnostic::error(None, message).help("call it as a statement of its own"));
        }
        for format in formats {
            for variant in self.variants(&format, args)? {
                let after = self
                    .builder
                    .function
                    .as_constant(variant.condition)
                    .is_none()
                    .then(|| self.builder.begin_if(variant.condition));
                self.builder
                    .append(Inst::Print { format: variant.format.into(), args: variant.args }, 0);
                after.into_iter().for_each(|after| self.builder.continue_in(after));
            }
        }
        let returns_character = matches!(symbol, "putchar" | "fputc" | "putc");
        Ok(Some(match args.first().filter(|_| returns_character) {
            Some(character) => {
                self.map_lanes([character], |builder, [code]| Ok(builder.resize_unsigned(code, 8)))?
            }
            None => Vec::new(),
        }))
    }

    /// A load of `stdout` or `stderr` gives its file descriptor.
    pub fn standard_stream(&mut self, address: &Operand) -> Option<ValueId> {
        let global = self
            .module
            .global(address.value.as_symbol()?)
            .filter(|global| global.initializer.is_none())?;
        let descriptor =
            ["stdin", "stdout", "stderr"].iter().position(|name| **name == *global.name)?;
        Some(self.builder.constant(descriptor as u128, POINTER_BITS))
    }

    fn is_standard_stream(&mut self, stream: &Operand) -> Result<bool> {
        let stream = self.scalar(stream)?;
        Ok(matches!(self.builder.function.as_constant(stream), Some(1 | 2)))
    }

    /// A variant for each combination of the strings that the arguments may be.
    fn variants(&mut self, format: &Text, args: &[Operand]) -> Result<Vec<Variant>> {
        let mut variants =
            vec![Variant { condition: format.condition, format: String::new(), args: Vec::new() }];
        let mut args = args.iter();
        let mut rest = &format.bytes[..];
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(piece_length(rest));
            rest = after;
            let endings = if piece.starts_with(b"%") {
                self.conversion(&String::from_utf8_lossy(piece), &mut args)?
            } else {
                let condition = self.builder.constant(1, 1);
                vec![self.verbatim(&Text { condition, bytes: piece.to_vec() })]
            };
            let combined =
                variants.iter().flat_map(|start| endings.iter().map(move |ending| (start, ending)));
            variants = combined
                .take(VARIANTS_LIMIT)
                .map(|(start, ending)| Variant {
                    condition: self.builder.binary(
                        Operator::And,
                        start.condition,
                        ending.condition,
                    ),
                    format: start.format.clone() + &ending.format,
                    args: [&start.args[..], &ending.args[..]].concat(),
                })
                .collect();
        }
        Ok(variants)
    }

    /// Takes as many of `args` as the conversion needs: one for each `*`, and its value.
    fn conversion(
        &mut self,
        conversion: &str,
        args: &mut std::slice::Iter<Operand>,
    ) -> Result<Vec<Variant>> {
        let mut lanes = Vec::new();
        for size in args.by_ref().take(conversion.matches('*').count()) {
            lanes.push(self.scalar(size)?);
        }
        let value = if conversion == "%%" { None } else { args.next() };
        let mut format = conversion.to_owned();
        if let Some(value) = value {
            if conversion.ends_with('s') {
                let texts = self.texts(value)?;
                return Ok(texts
                    .iter()
                    .map(|text| self.string(conversion, &lanes, text))
                    .collect());
            }
            let values = self.operand(value)?;
            // OpenCL's `%v4d` is `%d,%d,%d,%d`.
            if let Some((options, rest)) = conversion.split_once('v') {
                let ending =
                    rest.trim_start_matches(|c: char| c.is_ascii_digit()).replace("hl", "");
                format = vec![format!("{options}{ending}"); values.len()].join(",");
            }
            lanes.extend(values);
        }
        Ok(vec![Variant { condition: self.builder.constant(1, 1), format, args: lanes }])
    }

    /// A width or a precision may be known only in the run, so the simulator applies them. It is
    /// given the string as one argument for each byte, and a zero.
    fn string(&mut self, conversion: &str, sizes: &[ValueId], text: &Text) -> Variant {
        if conversion == "%s" {
            return self.verbatim(text);
        }
        let mut args = sizes.to_vec();
        args.extend(
            text.bytes.iter().chain(&[0]).map(|&byte| self.builder.constant(byte.into(), 8)),
        );
        Variant { condition: text.condition, format: conversion.into(), args }
    }

    /// A format is UTF-8, so a byte that is no whole character goes in as the argument of a `%c`.
    fn verbatim(&mut self, text: &Text) -> Variant {
        let mut variant =
            Variant { condition: text.condition, format: String::new(), args: Vec::new() };
        for chunk in text.bytes.utf8_chunks() {
            variant.format += &chunk.valid().replace('%', "%%");
            for &byte in chunk.invalid() {
                variant.format += "%c";
                variant.args.push(self.builder.constant(byte.into(), 8));
            }
        }
        variant
    }

    /// The constant strings that a pointer may be, through selects and phis.
    fn texts(&mut self, pointer: &Operand) -> Result<Vec<Text>> {
        let mut found: Vec<(&Operand, Vec<u8>)> = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![pointer];
        while let Some(operand) = pending.pop() {
            let Value::Local(name) = &operand.value else {
                let Some(text) = self.importer.string_at(operand) else {
                    return self.unknown_text();
                };
                if found.iter().all(|(other, _)| other.value != operand.value) {
                    found.push((operand, text));
                }
                continue;
            };
            match self.definitions.get(&**name) {
                _ if !seen.insert(name) => {}
                Some(Operation::Select(_, a, b)) => pending.extend([a, b]),
                Some(Operation::Phi(_, incoming)) => {
                    pending.extend(incoming.iter().map(|(operand, _)| operand))
                }
                _ => return self.unknown_text(),
            }
        }
        if let [(_, only)] = &found[..] {
            return Ok(vec![Text { condition: self.builder.constant(1, 1), bytes: only.clone() }]);
        }
        let test = |(string, bytes)| {
            let (pointer, string) = (self.scalar(pointer)?, self.scalar(string)?);
            Ok(Text { condition: self.builder.binary(Operator::Eq, pointer, string), bytes })
        };
        found.into_iter().map(test).collect()
    }

    fn unknown_text(&mut self) -> Result<Vec<Text>> {
        let message = format!(
            "this string is known only when the program runs, so the output shows `{UNKNOWN_TEXT}` for it"
        );
        let warning = Diagnostic::warning(self.builder.origin.location, message)
            .help("print its characters with `putchar`");
        if !self.importer.warnings.contains(&warning) {
            self.importer.warnings.push(warning);
        }
        Ok(vec![Text { condition: self.builder.constant(1, 1), bytes: UNKNOWN_TEXT.into() }])
    }
}

/// Of the conversion, or the run of plain text, that a format starts with.
fn piece_length(format: &[u8]) -> usize {
    let end = match format.strip_prefix(b"%") {
        Some(rest) => {
            rest.iter().position(|byte| b"diouxXfFeEgGaAcspn%".contains(byte)).map(|last| last + 2)
        }
        None => format.iter().position(|&byte| byte == b'%'),
    };
    end.unwrap_or(format.len())
}
