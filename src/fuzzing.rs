//! What the fuzzers of our parsers share: how long to run, and how to damage a text. All are
//! seeded, so a longer run starts with the rounds of a shorter one.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

/// The numbers of the rounds: for as long as `GATELENS_FUZZ_SECONDS` says, or as many as
/// `GATELENS_FUZZ_ROUNDS` does, or else `usual`.
pub fn rounds(usual: u64) -> impl Iterator<Item = u64> {
    let asked = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let time = asked("GATELENS_FUZZ_SECONDS").map(Duration::from_secs);
    let count = asked("GATELENS_FUZZ_ROUNDS").unwrap_or(usual);
    let start = Instant::now();
    (0..).take_while(move |&round| time.map_or(round < count, |time| start.elapsed() < time))
}

pub struct Fuzzer {
    pub random: fastrand::Rng,
    pieces: Vec<&'static str>,
}

impl Fuzzer {
    /// `pieces`, which stand between spaces, are those that mean something to the parser.
    pub fn new(pieces: &'static str) -> Self {
        Self { random: fastrand::Rng::with_seed(1), pieces: pieces.split(' ').collect() }
    }

    pub fn damaged(&mut self, text: &str) -> String {
        String::from_utf8_lossy(&self.damaged_bytes(text.as_bytes())).into_owned()
    }

    /// Replaces a few short stretches: by a piece, by nothing, by another stretch, or by any byte.
    pub fn damaged_bytes(&mut self, original: &[u8]) -> Vec<u8> {
        let mut bytes = original.to_vec();
        for _ in 0..self.random.usize(1..4) {
            let replacement = match self.random.u8(..6) {
                0 => Vec::new(),
                1 => original[self.stretch(original.len(), 40)].to_vec(),
                2 => vec![self.random.u8(..)],
                _ => self.pieces[self.random.usize(..self.pieces.len())].into(),
            };
            bytes.splice(self.stretch(bytes.len(), 6), replacement);
        }
        bytes
    }

    fn stretch(&mut self, length: usize, most: usize) -> std::ops::Range<usize> {
        let start = self.random.usize(..=length);
        start..length.min(start + self.random.usize(..most))
    }
}

/// How many inputs a parser has taken and refused.
#[derive(Debug, Default)]
pub struct Tally {
    taken: u64,
    refused: u64,
}

impl Tally {
    /// `parse` says whether it took the input, which is shown if it panics.
    pub fn attempt(&mut self, input: &dyn Debug, parse: impl FnOnce() -> bool) {
        match catch_unwind(AssertUnwindSafe(parse)) {
            Ok(true) => self.taken += 1,
            Ok(false) => self.refused += 1,
            Err(_) => panic!("the input was {input:?}"),
        }
    }

    /// A fuzzer whose inputs all fare alike tests little.
    #[track_caller]
    pub fn expect_both(&self) {
        println!("{self:?}");
        assert!(self.taken > 0 && self.refused > 0, "{self:?}");
    }
}
