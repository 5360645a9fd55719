//! The effects that are commands to an adapter of DDR.

use super::code::{EffectKind, Extent, Wire};
use super::ddr::{Level, Opening, Word};
use super::state::State;

/// For the iteration in `frame`. Other kinds of effect are left alone.
#[inline(always)]
pub fn give(effect: &EffectKind, state: &mut State, frame: u32) {
    let State { values, ddr, .. } = state;
    let read = |wire: &Wire| wire.read(values, frame);
    match effect {
        EffectKind::Request { adapter, address } => ddr.request(*adapter, read(address)),
        EffectKind::Open { adapter, address, extent } => {
            ddr.open(*adapter, opening(read(address), extent, read));
        }
        EffectKind::Take(adapter) => ddr.take(*adapter),
        EffectKind::Put { adapter, address, strobes, spill, data } => {
            let mut word = Word::default();
            for (limb, wire) in word.iter_mut().zip(data) {
                *limb = read(wire);
            }
            ddr.put(*adapter, read(address), &word, read(strobes), read(spill));
        }
        _ => {}
    }
}

#[inline(never)]
fn opening(address: u64, extent: &Extent, read: impl Fn(&Wire) -> u64) -> Opening {
    match extent {
        Extent::Line { takes } => Opening::Line { address, takes: read(takes) as u32 },
        Extent::Rows { takes, repeats, pitches } => {
            let level = |(repeats, pitch)| Level {
                repeats: read(repeats) as u32,
                pitch: read(pitch) as i32,
            };
            let levels = repeats.iter().zip(pitches).map(level).collect();
            Opening::Rows { address, takes: read(takes) as u32, levels }
        }
        Extent::OpenEnded { bytes, may_go_on } => Opening::OpenEnded {
            address,
            bytes: read(bytes) as u32,
            may_go_on: read(may_go_on) != 0,
        },
    }
}
