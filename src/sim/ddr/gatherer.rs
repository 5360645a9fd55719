//! The twin of `gatelens_axi_gather`.

use std::collections::VecDeque;

use super::readers::Offer;
use super::word::{Arrived, Word};
use super::{Burst, word_at};
use crate::device::{Ddr, GATHER_PATIENCE};

#[derive(Clone)]
pub struct Gatherer {
    port: Ddr,
    held: Option<Held>,
    unsent: VecDeque<Burst>,
    /// For each request that is not yet taken, whether it has a new word.
    requests: VecDeque<bool>,
    latest_word: u64,
    /// The word that was taken last, and then those that have come since.
    arrived: Arrived,
    /// This cycle's commands.
    requested_word: Option<u64>,
    is_taking: bool,
}

/// A burst that further words may still join.
#[derive(Clone, Copy)]
struct Held {
    burst: Burst,
    age: u32,
}

impl Gatherer {
    pub fn new(port: &Ddr) -> Self {
        Self {
            port: *port,
            held: None,
            unsent: VecDeque::new(),
            requests: VecDeque::new(),
            latest_word: 0,
            arrived: Arrived::zeros(port.word_bytes() as usize),
            requested_word: None,
            is_taking: false,
        }
    }

    pub fn ready(&self) -> bool {
        self.requests.len() < self.port.gather_depth() as usize
    }

    pub fn valid(&self) -> bool {
        let offer = self.offer();
        !self.requests.is_empty() && offer.skip + offer.bytes <= self.arrived.len()
    }

    pub fn is_idle(&self) -> bool {
        self.held.is_none() && self.unsent.is_empty()
    }

    pub fn request(&mut self, address: u64) {
        self.requested_word = Some(word_at(&self.port, address));
    }

    pub fn offer(&self) -> Offer<'_> {
        let bytes = self.port.word_bytes() as usize;
        let takes_new = self.requests.front() == Some(&true);
        Offer { arrived: &self.arrived, skip: if takes_new { bytes } else { 0 }, bytes }
    }

    pub fn take(&mut self) {
        self.is_taking = true;
    }

    pub fn burst(&self) -> Option<Burst> {
        self.unsent.front().copied()
    }

    pub fn tick(&mut self, sent: Option<Burst>, beat: Option<&Word>) {
        if sent.is_some() {
            self.unsent.pop_front();
        }
        if let Some(held) = &mut self.held {
            held.age += 1;
            if held.age == GATHER_PATIENCE {
                self.let_go();
            }
        }
        if let Some(word) = self.requested_word.take() {
            let is_new = self.requests.is_empty() || word != self.latest_word;
            if is_new {
                self.hold(word);
            }
            self.requests.push_back(is_new);
        }
        if std::mem::take(&mut self.is_taking) && self.requests.pop_front() == Some(true) {
            self.arrived.drop_first(self.port.word_bytes() as usize);
        }
        if let Some(word) = beat {
            self.arrived.push(word, self.port.word_bytes() as usize);
        }
    }

    fn hold(&mut self, word: u64) {
        let starts_block = word.is_multiple_of(self.port.burst_beats().into());
        match &mut self.held {
            Some(held) if word == self.latest_word + 1 && !starts_block => held.burst.beats += 1,
            _ => {
                self.let_go();
                self.held = Some(Held { burst: Burst { first_word: word, beats: 1 }, age: 0 });
            }
        }
        self.latest_word = word;
    }

    fn let_go(&mut self) {
        self.unsent.extend(self.held.take().map(|held| held.burst));
    }
}
