//! The twin of `gatelens_axi_ask`.

use crate::device::{BURST_QUEUE_WORDS, Ddr};
use crate::sim::ddr::{Burst, word_at};

#[derive(Clone)]
pub struct Asker {
    port: Ddr,
    run: Option<Run>,
    /// Words that were asked for and have not left the queue.
    pub reserved: u32,
}

/// The words that are still to be asked for.
#[derive(Clone, Copy)]
struct Run {
    first_word: u64,
    last_word: u64,
}

impl Asker {
    pub fn new(port: &Ddr) -> Self {
        Self { port: *port, run: None, reserved: 0 }
    }

    pub fn is_asking(&self) -> bool {
        self.run.is_some()
    }

    /// Gives the number of the run's last word.
    pub fn start(&mut self, address: u64, bytes: u64) -> u64 {
        let last_word = word_at(&self.port, address.wrapping_add(bytes).wrapping_sub(1));
        self.run = Some(Run { first_word: word_at(&self.port, address), last_word });
        last_word
    }

    pub fn stop(&mut self) {
        self.run = None;
    }

    pub fn would_ask_with_a_word_less(&self) -> bool {
        self.is_asking() && self.reserved + self.port.burst_beats() <= BURST_QUEUE_WORDS + 1
    }

    #[inline]
    pub fn burst(&self) -> Option<Burst> {
        let most = self.port.burst_beats();
        if self.reserved + most > BURST_QUEUE_WORDS {
            return None;
        }
        let Run { first_word, last_word } = self.run?;
        let block_end = first_word | u64::from(most - 1);
        let end = if (first_word..=block_end).contains(&last_word) { last_word } else { block_end };
        Some(Burst { first_word, beats: (end - first_word) as u32 + 1 })
    }

    pub fn note_sent(&mut self, burst: Burst) {
        let Some(run) = &mut self.run else { return };
        self.reserved += burst.beats;
        let next_word = burst.first_word + u64::from(burst.beats);
        if next_word == run.last_word + 1 {
            self.run = None;
        } else {
            // Past the last address of the bus, it goes on from 0.
            let address = next_word.wrapping_mul(self.port.word_bytes().into());
            run.first_word = word_at(&self.port, address);
        }
    }
}
