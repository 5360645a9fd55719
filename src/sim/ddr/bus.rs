//! One bundle: the twins of `gatelens_axi_reads`, `gatelens_axi_writes` and a port of
//! `gatelens_ddr_model`.

use std::collections::VecDeque;

use super::controller::Queue;
use super::memory::Memory;
use super::readers::Reader;
use super::writer::{Beat, Writer};
use super::{Burst, Traffic};
use crate::device::Ddr;

#[derive(Clone)]
pub struct Bus {
    pub readers: Vec<Reader>,
    pub writers: Vec<Writer>,
    /// Whether the next tick has anything to do in each direction.
    pub reading: bool,
    pub writing: bool,
    word_bytes: u64,
    latency: u64,
    most_in_flight: usize,
    read_turn: usize,
    write_turn: usize,
    reads: VecDeque<InFlight<Burst>>,
    writes: VecDeque<InFlight<Beat>>,
    unanswered: usize,
    /// Those of the burst that is being written, so far.
    beats_sent: u64,
}

#[derive(Clone)]
struct InFlight<T> {
    due: u64,
    owner: usize,
    item: T,
}

impl Bus {
    pub fn new(port: &Ddr, latency: u32) -> Self {
        Self {
            readers: Vec::new(),
            writers: Vec::new(),
            reading: false,
            writing: false,
            word_bytes: port.word_bytes().into(),
            latency: latency.into(),
            most_in_flight: port.in_flight() as usize,
            read_turn: 0,
            write_turn: 0,
            reads: VecDeque::new(),
            writes: VecDeque::new(),
            unanswered: 0,
            beats_sent: 0,
        }
    }

    pub fn is_idle(&self) -> bool {
        !self.reading && !self.writing
    }

    /// What the next tick moves. Registers decide that, so this cycle's commands do not change it.
    /// Row misses are left out.
    pub fn moving(&self, now: u64, reads: &Queue, writes: &Queue) -> Traffic {
        let asks = self.readers.get(self.read_turn).is_some_and(|reader| reader.burst().is_some());
        let receives = self.receives(now, reads);
        let offered = self.writers.get(self.write_turn).and_then(Writer::next_beat);
        let sent = offered.filter(|_| self.may_write(writes));
        let mut traffic = Traffic {
            read_beats: receives.into(),
            read_bursts: (asks && self.may_read(reads)).into(),
            write_beats: sent.is_some().into(),
            write_bursts: sent.is_some_and(|beat| beat.is_last).into(),
            ..Traffic::default()
        };
        if !receives {
            traffic.hold(reads.hindrance(now, asks));
        }
        if sent.is_none() {
            traffic.hold(writes.hindrance(now, offered.is_some()));
        }
        traffic
    }

    fn may_read(&self, queue: &Queue) -> bool {
        self.reads.len() < self.most_in_flight && !queue.is_full()
    }

    fn may_write(&self, queue: &Queue) -> bool {
        self.unanswered < self.most_in_flight && !queue.is_full()
    }

    fn receives(&self, now: u64, queue: &Queue) -> bool {
        self.reads.front().is_some_and(|read| read.due <= now) && queue.is_due(now)
    }

    #[inline]
    pub fn tick_reads(
        &mut self,
        now: u64,
        memory: &Memory,
        queue: &mut Queue,
        traffic: &mut Traffic,
    ) {
        if !self.reading {
            return;
        }
        let turn = self.read_turn;
        let asked = self.readers[turn].burst();
        let sent = asked.filter(|_| self.may_read(queue));
        let receives = self.receives(now, queue);
        if !receives {
            traffic.hold(queue.hindrance(now, asked.is_some()));
        }
        if sent.is_some() || asked.is_none() {
            self.read_turn = next_turn(turn, &self.readers, |reader| reader.burst().is_some());
        }

        let mut word = None;
        let mut receiver = None;
        if let Some(InFlight { owner, item: burst, .. }) =
            self.reads.front_mut().filter(|_| receives)
        {
            word = Some(memory.read(burst.first_word * self.word_bytes, self.word_bytes as usize));
            receiver = Some(*owner);
            *burst = Burst { first_word: burst.first_word + 1, beats: burst.beats - 1 };
            if burst.beats == 0 {
                self.reads.pop_front();
                traffic.row_misses += u64::from(queue.pop());
            }
        }
        if let Some(item) = sent {
            self.reads.push_back(InFlight { due: now + self.latency, owner: turn, item });
            let bytes = u64::from(item.beats) * self.word_bytes;
            queue.push(now, item.first_word * self.word_bytes, bytes);
        }
        for (place, reader) in self.readers.iter_mut().enumerate() {
            reader.tick(
                sent.filter(|_| place == turn),
                word.as_ref().filter(|_| receiver == Some(place)),
            );
        }
        traffic.read_bursts += u64::from(sent.is_some());
        traffic.read_beats += u64::from(receiver.is_some());
        self.reading = !self.reads.is_empty() || !self.readers.iter().all(Reader::is_idle);
    }

    #[inline]
    pub fn tick_writes(
        &mut self,
        now: u64,
        memory: &mut Memory,
        queue: &mut Queue,
        traffic: &mut Traffic,
    ) {
        if !self.writing {
            return;
        }
        let turn = self.write_turn;
        let asks = self.writers[turn].has_burst();
        let sends = asks && self.may_write(queue);
        if !sends {
            traffic.hold(queue.hindrance(now, asks));
        }
        let next = next_turn(turn, &self.writers, Writer::has_burst);

        let mut answered = None;
        let lands =
            |write: &InFlight<Beat>| write.due <= now && (!write.item.is_last || queue.is_due(now));
        if self.writes.front().is_some_and(lands)
            && let Some(InFlight { owner, item: beat, .. }) = self.writes.pop_front()
        {
            memory.write(beat.word * self.word_bytes, &beat.data, beat.strobe);
            answered = beat.is_last.then_some(owner);
            traffic.row_misses += u64::from(beat.is_last && queue.pop());
        }
        let mut burst_ends = false;
        for (owner, writer) in self.writers.iter_mut().enumerate() {
            if let Some(item) = writer.tick(sends && owner == turn, answered == Some(owner)) {
                burst_ends = item.is_last;
                self.beats_sent += 1;
                // The controller gets a burst with its last beat.
                if burst_ends {
                    let beats = std::mem::take(&mut self.beats_sent);
                    let address = (item.word + 1 - beats) * self.word_bytes;
                    queue.push(now, address, beats * self.word_bytes);
                }
                self.writes.push_back(InFlight { due: now + self.latency, owner, item });
            }
        }
        if burst_ends || !asks {
            self.write_turn = next;
        }
        self.unanswered =
            self.unanswered + usize::from(burst_ends) - usize::from(answered.is_some());
        traffic.write_bursts += u64::from(burst_ends);
        traffic.write_beats += u64::from(sends);
        self.writing = !self.writers.iter().all(Writer::is_idle);
    }
}

/// `gatelens_arbiter`: the first who asks after `turn`, going round.
fn next_turn<T>(turn: usize, members: &[T], asks: impl Fn(&T) -> bool) -> usize {
    (turn + 1..members.len()).chain(0..turn).find(|&place| asks(&members[place])).unwrap_or(turn)
}
