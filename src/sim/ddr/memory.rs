//! The bytes of DDR, in pages that checkpoints share until one of them writes.

use std::sync::Arc;

use super::word::{BYTE_MASKS, Word};

/// A multiple of every bus word, so that none lies in two pages.
const PAGE_BYTES: u64 = 4096;

#[derive(Clone)]
pub struct Memory {
    /// The last may be short.
    pages: Vec<Arc<[u8]>>,
}

impl Memory {
    pub fn new(contents: &[u8]) -> Self {
        Self { pages: contents.chunks(PAGE_BYTES as usize).map(Arc::from).collect() }
    }

    /// What lies past the end is zero.
    #[inline]
    pub fn read(&self, address: u64, bytes: usize) -> Word {
        let page = self.pages.get((address / PAGE_BYTES) as usize);
        let stored =
            page.and_then(|page| page.get((address % PAGE_BYTES) as usize..)).unwrap_or_default();
        let mut word = Word::default();
        let (whole, rest) = stored[..bytes.min(stored.len())].as_chunks();
        for (limb, bytes) in word.iter_mut().zip(whole) {
            *limb = u64::from_le_bytes(*bytes);
        }
        if !rest.is_empty() {
            word[whole.len()] = limb_of(rest);
        }
        word
    }

    pub fn write(&mut self, address: u64, word: &Word, mut strobe: u64) {
        let page = self.pages.get_mut((address / PAGE_BYTES) as usize).map(Arc::make_mut);
        let stored = page
            .and_then(|page| page.get_mut((address % PAGE_BYTES) as usize..))
            .unwrap_or_default();
        for (bytes, limb) in stored.chunks_mut(8).zip(word) {
            let old = limb_of(bytes);
            let new = old ^ ((old ^ limb) & BYTE_MASKS[usize::from(strobe as u8)]);
            match bytes.first_chunk_mut() {
                Some(whole) => *whole = new.to_le_bytes(),
                None => bytes.copy_from_slice(&new.to_le_bytes()[..bytes.len()]),
            }
            strobe >>= 8;
            if strobe == 0 {
                return;
            }
        }
    }

    pub fn contents(&self) -> Vec<u8> {
        self.pages.concat()
    }
}

/// Of up to eight bytes.
fn limb_of(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(whole) => u64::from_le_bytes(*whole),
        None => bytes.iter().rev().fold(0, |limb, &byte| limb << 8 | u64::from(byte)),
    }
}
