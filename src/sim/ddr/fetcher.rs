//! The twin of `gatelens_axi_fetch`.

use std::collections::VecDeque;

use super::readers::Offer;
use super::word::{Arrived, Word};
use super::{Burst, word_at};
use crate::device::Ddr;

#[derive(Clone)]
pub struct Fetcher {
    port: Ddr,
    depth: u32,
    /// Requested and not yet taken.
    pending: u32,
    unsent_words: VecDeque<u64>,
    arrived: Arrived,
    /// This cycle's commands.
    requested_word: Option<u64>,
    is_taking: bool,
}

impl Fetcher {
    pub fn new(port: &Ddr, depth: u32) -> Self {
        Self {
            port: *port,
            depth,
            pending: 0,
            unsent_words: VecDeque::new(),
            arrived: Arrived::zeros(0),
            requested_word: None,
            is_taking: false,
        }
    }

    pub fn ready(&self) -> bool {
        self.pending < self.depth
    }

    pub fn valid(&self) -> bool {
        self.arrived.len() > 0
    }

    pub fn request(&mut self, address: u64) {
        self.requested_word = Some(word_at(&self.port, address));
    }

    pub fn offer(&self) -> Offer<'_> {
        Offer { arrived: &self.arrived, skip: 0, bytes: self.port.word_bytes() as usize }
    }

    pub fn take(&mut self) {
        self.is_taking = true;
    }

    pub fn burst(&self) -> Option<Burst> {
        self.unsent_words.front().map(|&first_word| Burst { first_word, beats: 1 })
    }

    pub fn tick(&mut self, sent: Option<Burst>, beat: Option<&Word>) {
        if sent.is_some() {
            self.unsent_words.pop_front();
        }
        if let Some(word) = self.requested_word.take() {
            self.unsent_words.push_back(word);
            self.pending += 1;
        }
        if std::mem::take(&mut self.is_taking) {
            self.arrived.drop_first(self.port.word_bytes() as usize);
            self.pending -= 1;
        }
        if let Some(word) = beat {
            self.arrived.push(word, self.port.word_bytes() as usize);
        }
    }
}
