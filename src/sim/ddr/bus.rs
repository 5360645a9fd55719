//! One bundle: the twins of `gatelens_axi_reads`, `gatelens_axi_writes` and a port of
//! `gatelens_ddr_model`.

use std::collections::VecDeque;
use std::ops::Range;

use super::controller::Queue;
use super::memory::Memory;
use super::readers::Reader;
use super::writer::{Beat, Writer};
use super::{Burst, Traffic};
use crate::device::Ddr;

/// The cycle at which a bus wakes that waits for nothing.
pub const NEVER: u64 = u64::MAX;

#[derive(Clone)]
pub struct Bus {
    /// Its own, among those of all bundles. A turn or an owner counts from the first of them.
    readers: Range<usize>,
    writers: Range<usize>,
    /// The first cycle in which a tick has anything to do in each direction.
    pub reads_wake: u64,
    pub writes_wake: u64,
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
    pub fn new(port: &Ddr, latency: u32, readers: Range<usize>, writers: Range<usize>) -> Self {
        Self {
            readers,
            writers,
            reads_wake: NEVER,
            writes_wake: NEVER,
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

    /// What the next tick moves. Registers decide that, so this cycle's commands do not change it.
    /// Row misses are left out.
    pub fn moving(
        &self,
        now: u64,
        (readers, reads): (&[Reader], &Queue),
        (writers, writes): (&[Writer], &Queue),
    ) -> Traffic {
        let readers = &readers[self.readers.clone()];
        let writers = &writers[self.writers.clone()];
        let asks = readers.get(self.read_turn).is_some_and(|reader| reader.burst().is_some());
        let receives = self.receives(now, reads);
        let offered = writers.get(self.write_turn).and_then(Writer::next_beat);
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
        readers: &mut [Reader],
        memory: &Memory,
        queue: &mut Queue,
        traffic: &mut Traffic,
    ) {
        let readers = &mut readers[self.readers.clone()];
        let turn = self.read_turn;
        let asked = readers[turn].burst();
        let sent = asked.filter(|_| self.may_read(queue));
        let receives = self.receives(now, queue);
        if !receives {
            traffic.hold(queue.hindrance(now, asked.is_some()));
        }
        if sent.is_some() || asked.is_none() {
            self.read_turn = next_turn(turn, readers, |reader| reader.burst().is_some());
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
        for (place, reader) in readers.iter_mut().enumerate() {
            reader.tick(
                sent.filter(|_| place == turn),
                word.as_ref().filter(|_| receiver == Some(place)),
            );
        }
        traffic.read_bursts += u64::from(sent.is_some());
        traffic.read_beats += u64::from(receiver.is_some());
        let is_idle = readers.iter().all(Reader::is_idle);
        self.reads_wake = if is_idle { next_due(&self.reads) } else { now + 1 };
    }

    #[inline]
    pub fn tick_writes(
        &mut self,
        now: u64,
        writers: &mut [Writer],
        memory: &mut Memory,
        queue: &mut Queue,
        traffic: &mut Traffic,
    ) {
        let writers = &mut writers[self.writers.clone()];
        let turn = self.write_turn;
        let offered = writers[turn].next_beat();
        let sent = offered.filter(|_| self.may_write(queue));
        if sent.is_none() {
            traffic.hold(queue.hindrance(now, offered.is_some()));
        }
        let burst_ends = sent.is_some_and(|beat| beat.is_last);
        if burst_ends || offered.is_none() {
            self.write_turn = next_turn(turn, writers, Writer::has_burst);
        }

        let mut answered = None;
        if let Some(InFlight { due, owner, item: beat }) = self.writes.front()
            && *due <= now
            && (!beat.is_last || queue.is_due(now))
        {
            memory.write(beat.word * self.word_bytes, &beat.data, beat.strobe);
            answered = beat.is_last.then_some(*owner);
            traffic.row_misses += u64::from(beat.is_last && queue.pop());
            self.writes.pop_front();
        }
        if let Some(&item) = sent {
            self.beats_sent += 1;
            // The controller gets a burst with its last beat.
            if burst_ends {
                let beats = std::mem::take(&mut self.beats_sent);
                queue.push(now, (item.word + 1 - beats) * self.word_bytes, beats * self.word_bytes);
            }
            self.writes.push_back(InFlight { due: now + self.latency, owner: turn, item });
        }
        let sends = sent.is_some();
        let mut is_idle = true;
        for (owner, writer) in writers.iter_mut().enumerate() {
            writer.tick(sends && owner == turn, answered == Some(owner));
            is_idle &= writer.is_idle();
        }
        self.unanswered =
            self.unanswered + usize::from(burst_ends) - usize::from(answered.is_some());
        traffic.write_bursts += u64::from(burst_ends);
        traffic.write_beats += u64::from(sends);
        self.writes_wake = if is_idle { next_due(&self.writes) } else { now + 1 };
    }
}

/// Until then nothing arrives, and nothing is late.
fn next_due<T>(in_flight: &VecDeque<InFlight<T>>) -> u64 {
    in_flight.front().map_or(NEVER, |oldest| oldest.due)
}

/// `gatelens_arbiter`: the first who asks after `turn`, going round.
fn next_turn<T>(turn: usize, members: &[T], asks: impl Fn(&T) -> bool) -> usize {
    if members.len() == 1 {
        return turn;
    }
    (turn + 1..members.len()).chain(0..turn).find(|&place| asks(&members[place])).unwrap_or(turn)
}
