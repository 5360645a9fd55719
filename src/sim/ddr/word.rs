//! Bus words and queues of their bytes, in the 64-bit limbs that the simulator computes with.

/// The limbs of the widest bus that a part may have. A narrower word leaves the rest zero.
pub type Word = [u64; 8];

/// For eight byte enables: each bit, spread over its byte.
pub static BYTE_MASKS: [u64; 256] = {
    let mut masks = [0; 256];
    let mut enables = 1;
    while enables < 256 {
        masks[enables] = masks[enables >> 1] << 8 | ((enables as u64 & 1) * 0xff);
        enables += 1;
    }
    masks
};

/// Copies the bytes that `strobe` picks.
#[inline(always)]
pub fn merge(into: &mut Word, from: &[u64], mut strobe: u64) {
    for (into, from) in into.iter_mut().zip(from) {
        *into ^= (*into ^ from) & BYTE_MASKS[usize::from(strobe as u8)];
        strobe >>= 8;
        if strobe == 0 {
            return;
        }
    }
}

/// The bytes that have arrived and were not taken. They lie in one piece, with a limb of slack
/// behind them, so that any eight can be read at once.
#[derive(Clone)]
pub struct Arrived {
    bytes: Vec<u8>,
    start: usize,
    end: usize,
}

impl Arrived {
    const SLACK: usize = size_of::<Word>() + 8;

    pub fn zeros(length: usize) -> Self {
        Self { bytes: vec![0; 4096], start: 0, end: length }
    }

    pub fn len(&self) -> usize {
        self.end - self.start
    }

    pub fn clear(&mut self) {
        self.start = self.end;
    }

    pub fn push(&mut self, word: &Word, length: usize) {
        if self.end + Self::SLACK > self.bytes.len() {
            self.bytes.copy_within(self.start..self.end, 0);
            self.end -= std::mem::take(&mut self.start);
            self.bytes.resize(self.bytes.len().max(2 * (self.end + Self::SLACK)), 0);
        }
        for (place, limb) in self.bytes[self.end..][..size_of::<Word>()].chunks_mut(8).zip(word) {
            place.copy_from_slice(&limb.to_le_bytes());
        }
        self.end += length;
    }

    pub fn drop_first(&mut self, count: usize) {
        self.start += count;
    }

    /// At most `length` bytes after the first `skip`, and then zeros.
    #[inline(always)]
    pub fn read(&self, skip: usize, length: usize, limbs: &mut [u64]) {
        let mut at = self.start + skip;
        let end = self.end.min(at + length);
        for limb in limbs {
            let bytes = self.bytes.get(at..end + 8).and_then(|bytes| bytes.first_chunk());
            let unwanted = 8 * (at + 8).saturating_sub(end) as u32;
            *limb =
                bytes.map_or(0, |it| u64::from_le_bytes(*it) & u64::MAX.unbounded_shr(unwanted));
            at += 8;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_out_as_they_went_in_however_long_the_queue_runs() {
        let mut arrived = Arrived::zeros(0);
        for round in 0..1000 {
            arrived.push(&[0x0807_0605_0403_0201, round, 9, 9, 9, 9, 9, 9], 12);
            let mut limbs = [7; 3];
            arrived.read(2, 30, &mut limbs);
            assert_eq!(limbs, [0x0807_0605_0403 | round << 48, 0, 0]);
            arrived.drop_first(12);
        }
    }

    #[test]
    fn a_merge_takes_only_the_strobed_bytes() {
        let mut word = [u64::MAX; 8];
        merge(&mut word, &[0; 8], 0b10_0000_0101);
        assert_eq!(word[..3], [0xffff_ffff_ff00_ff00, 0xffff_ffff_ffff_00ff, u64::MAX]);
    }
}
