//! The text of an `--arg`, as the bytes of a C type.

#[cfg(test)]
mod tests;

use std::io;
use std::ops::Range;
use std::path::Path;

use super::commas::is_grouped;
use super::sized;
use super::table::{self, Fault, Writer};
use crate::bits::{Bits, mask};
use crate::float::Rounding;
use crate::float::{narrow, widen};
use crate::transform::ir::declarations::Type;

const BYTES_LIMIT: u64 = 256 << 20;
const TEXT_BYTES_LIMIT: u64 = 16 << 20;
const MOST_DRAWN_SINGLY: u64 = 1 << 16;
pub(super) const USUAL_FLOAT_ELEMENTS: (f64, f64) = (0.1, 1.0);

/// What an argument holds if no `--arg` names it: values that are safe as a length, an index and a
/// divisor.
#[derive(Clone, Copy)]
pub enum Unstated {
    Scalar,
    Array(u64),
    /// Its integers are from `low` to `high`.
    Between {
        count: u64,
        low: u64,
        high: u64,
    },
    /// Integers that rise unevenly from 0.
    Rising {
        count: u64,
        last: u64,
    },
}

/// One number or pointer within a type.
pub struct Field {
    pub bytes: Range<usize>,
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub(super) enum Spread<'a> {
    Small { integers: (u8, u8), floats: (f64, f64) },
    Chosen { low: u64, high: u64 },
    Whole,
    Between(&'a str, &'a str),
}

/// A whole number of `ty`s. The name seeds the random ones.
pub fn bytes_of(
    name: &str,
    text: Option<&str>,
    ty: &Type,
    unstated: Unstated,
) -> Result<Vec<u8>, String> {
    let Some(text) = text.map(str::trim) else {
        return match unstated {
            Unstated::Scalar => {
                random(name, 1, Spread::Small { integers: (8, 16), floats: (0.5, 2.0) }, ty)
            }
            Unstated::Array(count) => random(
                name,
                count,
                Spread::Small { integers: (1, 15), floats: USUAL_FLOAT_ELEMENTS },
                ty,
            ),
            Unstated::Between { count, low, high } => {
                random(name, count, Spread::Chosen { low, high }, ty)
            }
            Unstated::Rising { count, last } => rising(count, last, ty),
        };
    };
    if let Some(path) = text.strip_prefix('@') {
        return from_file(Path::new(path), ty);
    }
    let Some(rest) = text.strip_prefix('[') else {
        return listed(text, Writer::CommandLine, ty).map_err(|fault| fault.text);
    };
    let (count, range) = rest.split_once(']').ok_or("its `[` has no `]`")?;
    let count = count
        .trim()
        .parse()
        .ok()
        .filter(|&n| n > 0)
        .ok_or(format!("`{count}` is not a count of elements"))?;
    let spread = match range.trim().strip_prefix(':').and_then(|range| range.split_once("..")) {
        Some((low, high)) => Spread::Between(low.trim(), high.trim()),
        None if range.is_empty() => Spread::Whole,
        None => return Err(format!("`{range}` is not a range such as :0..255")),
    };
    random(name, count, spread, ty)
}

/// In the order of their declaration.
pub fn fields(ty: &Type) -> Vec<Field> {
    let moved = |by: u64, ty| {
        let by = by as usize;
        fields(ty)
            .into_iter()
            .map(move |Field { bytes, ty }| Field { bytes: bytes.start + by..bytes.end + by, ty })
    };
    let mut all: Vec<_> = match ty {
        Type::Array { element, count } => {
            (0..*count).flat_map(|at| moved(at * element.bytes(), element)).collect()
        }
        Type::Record { fields, .. } => {
            fields.iter().flat_map(|(offset, ty)| moved(*offset, ty)).collect()
        }
        _ => vec![Field { bytes: 0..ty.bytes() as usize, ty: ty.clone() }],
    };
    all.retain(|field| field.bytes.end as u64 <= ty.bytes());
    all
}

/// Little-endian, from at most 16 bytes.
pub fn number(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

fn from_file(path: &Path, ty: &Type) -> Result<Vec<u8>, String> {
    let name = path.display();
    let is_raw = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"));
    let limit = if is_raw { BYTES_LIMIT } else { TEXT_BYTES_LIMIT };
    let mut bytes = read(path, limit).map_err(|error| format!("cannot read {name}: {error}"))?;
    if is_raw {
        bytes.resize(bytes.len().max(1).next_multiple_of(ty.bytes().max(1) as usize), 0);
        return Ok(bytes);
    }
    // This follows a byte-order mark, so the UTF-16 that Windows programs write is read too.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(format!("{name} is not text; raw bytes need a .bin file"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    listed(&text, Writer::File, ty).map_err(|Fault { line, text }| format!("{name}:{line}: {text}"))
}

fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    // Opening a named pipe would wait for a writer.
    if !metadata.is_file() {
        return Err(io::Error::other(if metadata.is_dir() {
            "it is a directory"
        } else {
            "it is not a regular file"
        }));
    }
    if metadata.len() > limit {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    std::fs::read(path)
}

fn listed(text: &str, writer: Writer, ty: &Type) -> Result<Vec<u8>, Fault> {
    let numbers = Vec::from_iter(
        fields(ty).into_iter().map(|field| field.ty).filter(|ty| *ty != Type::Pointer),
    );
    let words = table::words(text, writer, &numbers)?;
    if words.is_empty() || numbers.is_empty() {
        let text = if words.is_empty() { "there is no value" } else { "its type holds no numbers" };
        return Err(Fault { line: 1, text: text.into() });
    }
    let count = words.len().div_ceil(numbers.len()) as u64;
    let mut words = words.iter();
    let mut line = 1;
    let bytes = filled(count, ty, |ty| {
        let Some(word) = words.next() else { return Ok(Bits::ZERO) };
        line = word.line;
        match *ty {
            Type::Int { bits, .. } => integer(&word.text, bits).map(Bits::from),
            Type::Sized(format) => sized::read(&word.text, format),
            _ => Ok(float_bits(float(&word.text, ty)?, ty).into()),
        }
    });
    bytes.map_err(|text| Fault { line, text })
}

fn random(name: &str, count: u64, spread: Spread, ty: &Type) -> Result<Vec<u8>, String> {
    let seed =
        name.bytes().fold(1_u64, |seed, byte| seed.wrapping_mul(131).wrapping_add(byte.into()));
    let mut random = fastrand::Rng::with_seed(seed);
    // Whole frames are arrays of plain integers, which need none of the care that fields do.
    if let (Type::Int { bits: 8.., .. }, Spread::Small { integers, .. }) = (ty, spread)
        && count > MOST_DRAWN_SINGLY
    {
        return small_integers(&mut random, count, integers, ty);
    }
    if let Type::Int { bits, .. } = *ty {
        let mut bytes = zeros(count, ty)?;
        for element in bytes.chunks_mut(ty.bytes().max(1) as usize) {
            let mut value = random_integer(&mut random, spread, bits)? & mask(bits);
            for byte in element {
                *byte = value as u8;
                value >>= 8;
            }
        }
        return Ok(bytes);
    }
    filled(count, ty, |ty| match *ty {
        Type::Sized(format) => sized::random(&mut random, spread, format),
        Type::Int { bits, .. } => random_integer(&mut random, spread, bits).map(Bits::from),
        _ => {
            let (low, high) = match spread {
                Spread::Small { floats, .. } => floats,
                Spread::Chosen { .. } => USUAL_FLOAT_ELEMENTS,
                Spread::Whole => (-100.0, 100.0),
                Spread::Between(low, high) => (float(low, ty)?, float(high, ty)?),
            };
            if !(0.0..f64::INFINITY).contains(&(high - low)) {
                return Err(format!("the range {low}..{high} is empty or has no end"));
            }
            Ok(float_bits(low + random.f64() * (high - low), ty).into())
        }
    })
}

/// Eight from each random number.
fn small_integers(
    random: &mut fastrand::Rng,
    count: u64,
    (low, high): (u8, u8),
    ty: &Type,
) -> Result<Vec<u8>, String> {
    let mut bytes = zeros(count, ty)?;
    random.fill(&mut bytes);
    let choices = u16::from(high - low) + 1;
    for byte in &mut bytes {
        *byte = low + ((u16::from(*byte) * choices) >> 8) as u8;
    }
    if ty.bytes() > 1 {
        for element in bytes.chunks_mut(ty.bytes() as usize) {
            element[1..].fill(0);
        }
    }
    Ok(bytes)
}

#[inline(always)]
fn random_integer(random: &mut fastrand::Rng, spread: Spread, bits: u32) -> Result<u128, String> {
    Ok(match spread {
        Spread::Small { integers: (low, high), .. } => random.u8(low..=high).into(),
        Spread::Chosen { low, high } => random.u64(low..=high).into(),
        Spread::Whole => random.u128(..),
        Spread::Between(low, high) => {
            let (from, to) = (integer(low, bits)?, integer(high, bits)?);
            if (!low.starts_with('-') || from == 0, from) > (!high.starts_with('-') || to == 0, to)
            {
                return Err(format!("the range {low}..{high} is empty"));
            }
            from.wrapping_add(random.u128(..=to.wrapping_sub(from)))
        }
    })
}

/// Each lies up to half a step past its even share, so the steps differ and none is negative.
fn rising(count: u64, last: u64, ty: &Type) -> Result<Vec<u8>, String> {
    let steps = count.saturating_sub(1).max(1);
    let mut random = fastrand::Rng::with_seed(1);
    let mut index = 0;
    filled(count, ty, |_| {
        let lead = if index == 0 { 0 } else { random.u64(..=last / 2) };
        let value = (index * last + lead) / steps;
        index += 1;
        Ok(value.min(last).into())
    })
}

/// Pointers are left null.
fn filled(
    count: u64,
    ty: &Type,
    mut next: impl FnMut(&Type) -> Result<Bits, String>,
) -> Result<Vec<u8>, String> {
    let fields = fields(ty);
    let mut bytes = zeros(count, ty)?;
    for element in bytes.chunks_mut(ty.bytes().max(1) as usize) {
        for field in fields.iter().filter(|field| field.ty != Type::Pointer) {
            let value = next(&field.ty)?;
            let value = match field.ty {
                Type::Int { bits, .. } => value.slice(0, bits),
                Type::Sized(format) => format.stored(&value),
                _ => value,
            };
            element[field.bytes.clone()].copy_from_slice(&value.to_le_bytes(field.bytes.len()));
        }
    }
    Ok(bytes)
}

fn zeros(count: u64, ty: &Type) -> Result<Vec<u8>, String> {
    if count.saturating_mul(ty.bytes()) > BYTES_LIMIT {
        return Err(format!(
            "{count} elements are over the simulator's limit of {} MiB an array",
            BYTES_LIMIT >> 20
        ));
    }
    Ok(vec![0; (count * ty.bytes()) as usize])
}

/// In two's complement. Either reading of the bits will do, so that `0xff` and `-1` both suit any
/// byte.
fn integer(word: &str, bits: u32) -> Result<u128, String> {
    let (is_negative, digits) =
        word.strip_prefix('-').map_or((false, word), |digits| (true, digits));
    let digits = digits.to_ascii_lowercase();
    // C's suffixes.
    let bare = digits.trim_end_matches(['u', 'l']);
    let magnitude = match bare.split_at_checked(2) {
        Some(("0x", digits)) => u128::from_str_radix(digits, 16).ok(),
        Some(("0b", digits)) => u128::from_str_radix(digits, 2).ok(),
        _ if digits == "true" || digits == "false" => Some((digits == "true").into()),
        _ if is_grouped(bare, '.') => {
            return Err(format!(
                "the point in `{}` may mark decimals or thousands; write it without one",
                shortened(word)
            ));
        }
        _ => bare.parse().ok().or_else(|| whole_float(bare)),
    };
    let magnitude = magnitude.ok_or_else(|| format!("`{}` is not an integer", shortened(word)))?;
    if magnitude > if is_negative { mask(bits) / 2 + 1 } else { mask(bits) } {
        return Err(format!("{word} does not fit in {bits} bits"));
    }
    Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude })
}

/// NumPy writes 3 as `3.000000e+00`. From 2 to the 53 on, a float may have lost digits.
fn whole_float(digits: &str) -> Option<u128> {
    let value: f64 = digits.parse().ok()?;
    let is_exact = (0.0..2_f64.powi(53)).contains(&value) && value.fract() == 0.0;
    is_exact.then_some(value as u128)
}

fn float(word: &str, ty: &Type) -> Result<f64, String> {
    let parsed = word.parse().or_else(|_| word.trim_end_matches(['f', 'F']).parse());
    let value: f64 = parsed.map_err(|_| format!("`{}` is not a number", shortened(word)))?;
    // `inf` has no digits, and is what it says.
    if let Type::Float(format) = *ty
        && word.contains(|letter: char| letter.is_ascii_digit())
        && widen(float_bits(value, ty) as u64, format).is_infinite()
    {
        return Err(format!(
            "{} does not fit in a float of {} bits",
            shortened(word),
            format.bits()
        ));
    }
    Ok(value)
}

fn float_bits(value: f64, ty: &Type) -> u128 {
    if let Type::Float(format) = *ty {
        narrow(value, format, Rounding::NearestEven).into()
    } else {
        0
    }
}

pub(super) fn shortened(word: &str) -> &str {
    &word[..word.floor_char_boundary(48)]
}
