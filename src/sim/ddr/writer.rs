//! The twin of `gatelens_axi_write`.

use std::collections::VecDeque;

use super::word::{Word, merge};
use super::word_at;
use crate::device::{Ddr, WRITE_QUEUE_WORDS};

#[derive(Clone)]
pub struct Writer {
    port: Ddr,
    held: Option<Beat>,
    beats: VecDeque<Beat>,
    /// Bursts that have ended and are not yet sent, and those not yet answered.
    unsent: u32,
    unanswered: u32,
    flushing: bool,
    /// What is left of an earlier put.
    parked: Option<Put>,
    /// This cycle's commands.
    putting: Option<Put>,
    starts_flush: bool,
}

#[derive(Clone, Copy)]
pub struct Beat {
    pub word: u64,
    pub data: Word,
    pub strobe: u64,
    pub is_last: bool,
}

/// The bytes that `spill` picks belong to the word after the beat's.
#[derive(Clone)]
struct Put {
    beat: Beat,
    spill: u64,
}

impl Put {
    fn leftover(&self) -> Option<Self> {
        let beat = Beat { word: self.beat.word + 1, strobe: self.spill, ..self.beat };
        (self.spill != 0).then_some(Self { beat, spill: 0 })
    }
}

impl Writer {
    pub fn new(port: &Ddr) -> Self {
        Self {
            port: *port,
            held: None,
            beats: VecDeque::new(),
            unsent: 0,
            unanswered: 0,
            flushing: false,
            parked: None,
            putting: None,
            starts_flush: false,
        }
    }

    /// The model takes an address together with data, so the queue of bursts never fills before
    /// that of beats.
    fn has_room(&self) -> bool {
        self.beats.len() < WRITE_QUEUE_WORDS as usize
    }

    #[inline]
    pub fn ready(&self) -> bool {
        self.has_room() && self.parked.as_ref().is_none_or(|parked| parked.spill == 0)
    }

    pub fn draining(&self) -> bool {
        self.flushing && (self.parked.is_some() || self.held.is_some() || self.unanswered > 0)
    }

    /// Whether it stays as it is until a command or an answer comes.
    pub fn is_idle(&self) -> bool {
        !self.flushing && self.unsent == 0 && self.parked.is_none()
    }

    pub fn put(&mut self, address: u64, data: &Word, strobe: u64, spill: u64) {
        let beat = Beat { word: word_at(&self.port, address), data: *data, strobe, is_last: true };
        self.putting = Some(Put { beat, spill });
    }

    /// Does a put that only adds to the word that is held, and says whether it was one.
    #[inline]
    pub fn put_within_word(&mut self, address: u64, data: &[u64], strobe: u64) -> bool {
        let word = word_at(&self.port, address);
        let is_quiet = self.parked.is_none() && !self.flushing;
        let Some(held) = self.held.as_mut().filter(|held| is_quiet && held.word == word) else {
            return false;
        };
        merge(&mut held.data, data, strobe);
        held.strobe |= strobe;
        true
    }

    /// Does a put to the next word of a burst that goes on, and says whether it was one.
    pub fn put_within_burst(&mut self, address: u64, data: &Word, strobe: u64) -> bool {
        let word = word_at(&self.port, address);
        let is_quiet = self.parked.is_none() && !self.flushing && self.has_room();
        let goes_on = is_quiet && !self.starts_block(word);
        let Some(held) = self.held.as_mut().filter(|held| goes_on && held.word + 1 == word) else {
            return false;
        };
        self.beats.push_back(Beat { is_last: false, ..*held });
        *held = Beat { word, data: *data, strobe, is_last: true };
        true
    }

    fn starts_block(&self, word: u64) -> bool {
        word & u64::from(self.port.burst_beats() - 1) == 0
    }

    pub fn flush(&mut self) {
        self.starts_flush = true;
    }

    pub fn has_burst(&self) -> bool {
        self.unsent > 0
    }

    pub fn next_beat(&self) -> Option<&Beat> {
        self.beats.front().filter(|_| self.has_burst())
    }

    /// The piece of a word that goes on in this cycle. What is left over is parked.
    fn next_piece(&mut self) -> Option<Beat> {
        if !self.has_room() {
            return None;
        }
        let first = self.parked.take().or_else(|| self.putting.take())?;
        self.parked = first.leftover();
        let mut piece = first.beat;
        match self.putting.take() {
            Some(new) if new.beat.word == piece.word => {
                merge(&mut piece.data, &new.beat.data, new.beat.strobe);
                piece.strobe |= new.beat.strobe;
                self.parked = new.leftover();
            }
            Some(new) => self.parked = Some(new),
            None => {}
        }
        Some(piece)
    }

    /// The clock edge, at which the oldest beat may leave and an answer may come.
    #[inline]
    pub fn tick(&mut self, sends: bool, answered: bool) {
        let has_work = self.putting.is_some() || self.parked.is_some();
        if has_work || self.flushing || self.starts_flush {
            self.gather();
        }
        if sends && let Some(beat) = self.beats.pop_front() {
            self.unsent -= u32::from(beat.is_last);
        }
        self.unanswered -= u32::from(answered);
    }

    /// Takes this cycle's commands in. A word joins the queue when the next is another.
    #[inline(never)]
    fn gather(&mut self) {
        let lets_go = self.flushing && self.has_room() && self.parked.is_none();
        self.flushing = std::mem::take(&mut self.starts_flush) || self.draining();
        let piece = self.next_piece();

        let starts_block = piece.as_ref().is_some_and(|new| self.starts_block(new.word));
        let ended = match (&mut self.held, piece) {
            (Some(held), Some(new)) if held.word == new.word => {
                merge(&mut held.data, &new.data, new.strobe);
                held.strobe |= new.strobe;
                None
            }
            (held, Some(new)) => {
                let word = new.word;
                held.replace(new)
                    .map(|old| Beat { is_last: starts_block || old.word + 1 != word, ..old })
            }
            (held, None) => held.take_if(|_| lets_go),
        };
        if let Some(beat) = ended {
            self.unsent += u32::from(beat.is_last);
            self.unanswered += u32::from(beat.is_last);
            self.beats.push_back(beat);
        }
    }
}
