//! The twin of `gatelens_axi_unpack`.

use crate::sim::ddr::readers::Offer;
use crate::sim::ddr::word::{Arrived, Word};

#[derive(Clone)]
pub struct Unpacker {
    word_bytes: u32,
    /// Of one take.
    pub bytes: u32,
    /// What has arrived and was not taken. It carries the values; the counters decide the timing.
    arrived: Arrived,
    /// The bytes of the first word that lie before the first take.
    skip: usize,
    /// The words in the Verilog's queue.
    queued: u32,
    /// The place of the next take's last byte, from the start of the queue's head.
    tail: u32,
}

/// What the datapath does in a cycle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Take {
    Nothing,
    Next,
    /// The rest of its word is dropped.
    LastOfRow,
}

impl Unpacker {
    pub fn new(word_bytes: u32, bytes: u32) -> Self {
        Self { word_bytes, bytes, arrived: Arrived::zeros(0), skip: 0, queued: 0, tail: 0 }
    }

    pub fn valid(&self) -> bool {
        self.queued > 0 && self.tail < self.word_bytes
    }

    /// Whether a word leaves the queue even without a take.
    pub fn is_moving_up(&self) -> bool {
        self.queued > 0 && self.tail >= self.word_bytes
    }

    /// Nothing unless it is valid.
    pub fn offer(&self) -> Offer<'_> {
        let bytes = if self.valid() { self.bytes as usize } else { 0 };
        Offer { arrived: &self.arrived, skip: self.skip, bytes }
    }

    pub fn clear(&mut self) {
        self.arrived.clear();
        self.queued = 0;
    }

    /// The next take begins at this address.
    pub fn restart(&mut self, address: u64) {
        let offset = (address % u64::from(self.word_bytes)) as u32;
        self.skip = offset as usize;
        self.tail = offset + self.bytes - 1;
    }

    /// Does a take after which the next lies in the same word, and says whether it was one.
    #[inline]
    pub fn take_within_word(&mut self) -> bool {
        let stays = self.queued > 0 && self.tail + self.bytes < self.word_bytes;
        if stays {
            self.arrived.drop_first(std::mem::take(&mut self.skip) + self.bytes as usize);
            self.tail += self.bytes;
        }
        stays
    }

    /// Does a take after which the next ends in the next word, and says whether it was one.
    pub fn take_into_next_word(&mut self) -> bool {
        let moves_up_once = self.valid() && self.tail + self.bytes < 2 * self.word_bytes;
        moves_up_once && self.tick(Take::Next, None)
    }

    /// Says whether a word leaves the queue.
    #[inline]
    pub fn tick(&mut self, take: Take, beat: Option<&Word>) -> bool {
        if take != Take::Nothing {
            let rest_of_word = self.word_bytes - 1 - self.tail;
            let dropped = if take == Take::LastOfRow { rest_of_word } else { 0 };
            let used = std::mem::take(&mut self.skip) + (self.bytes + dropped) as usize;
            self.arrived.drop_first(used);
            self.tail =
                if take == Take::LastOfRow { self.word_bytes } else { self.tail + self.bytes };
        }
        let pops = self.is_moving_up();
        if pops {
            self.tail -= self.word_bytes;
            self.queued -= 1;
        }
        if let Some(beat) = beat {
            self.arrived.push(beat, self.word_bytes as usize);
            self.queued += 1;
        }
        pops
    }
}
