//! The adapters that read, as their bus and the datapath see them.

use super::Burst;
use super::fetcher::Fetcher;
use super::gatherer::Gatherer;
use super::stream::{Opening, Stream};
use super::word::{Arrived, Word};
use crate::datapath::graph::AdapterKind;
use crate::device::{AWAITED_DEPTH, Ddr};

#[derive(Clone)]
// A plain tag is the quickest to test, and this one is tested several times a cycle.
#[repr(u8)]
pub enum Reader {
    Fetcher(Fetcher),
    Gatherer(Gatherer),
    Stream(Stream),
}

/// What a take would give: `bytes` of those that have `arrived`, after the first `skip`.
pub struct Offer<'a> {
    pub arrived: &'a Arrived,
    pub skip: usize,
    pub bytes: usize,
}

impl Reader {
    /// None for an adapter that writes.
    pub fn new(port: &Ddr, kind: &AdapterKind) -> Option<Self> {
        Some(match kind {
            AdapterKind::Fetch => Self::Fetcher(Fetcher::new(port, port.in_flight())),
            AdapterKind::Awaited => Self::Fetcher(Fetcher::new(port, AWAITED_DEPTH)),
            AdapterKind::Gather { .. } => Self::Gatherer(Gatherer::new(port)),
            AdapterKind::BurstRead(it) => Self::Stream(Stream::new(port, it.bytes, it.shape)),
            AdapterKind::Write(_) => return None,
        })
    }

    #[inline]
    pub fn ready(&self) -> bool {
        match self {
            Self::Fetcher(fetcher) => fetcher.ready(),
            Self::Gatherer(gatherer) => gatherer.ready(),
            Self::Stream(_) => true,
        }
    }

    #[inline]
    pub fn valid(&self) -> bool {
        match self {
            Self::Fetcher(fetcher) => fetcher.valid(),
            Self::Gatherer(gatherer) => gatherer.valid(),
            Self::Stream(stream) => stream.valid(),
        }
    }

    pub fn draining(&self) -> bool {
        matches!(self, Self::Stream(stream) if stream.draining())
    }

    /// Whether it stays as it is until a command or a word comes.
    pub fn is_idle(&self) -> bool {
        match self {
            Self::Fetcher(fetcher) => fetcher.burst().is_none(),
            Self::Gatherer(gatherer) => gatherer.is_idle(),
            Self::Stream(stream) => stream.is_idle(),
        }
    }

    pub fn request(&mut self, address: u64) {
        match self {
            Self::Fetcher(fetcher) => fetcher.request(address),
            Self::Gatherer(gatherer) => gatherer.request(address),
            Self::Stream(_) => unreachable!("a stream is opened, and takes no requests"),
        }
    }

    pub fn open(&mut self, opening: Opening) {
        if let Self::Stream(stream) = self {
            stream.open(opening);
        }
    }

    pub fn close(&mut self) {
        if let Self::Stream(stream) = self {
            stream.close();
        }
    }

    #[inline]
    pub fn peek(&self, limbs: &mut [u64]) {
        let Offer { arrived, skip, bytes } = match self {
            Self::Fetcher(fetcher) => fetcher.offer(),
            Self::Gatherer(gatherer) => gatherer.offer(),
            Self::Stream(stream) => stream.offer(),
        };
        arrived.read(skip, bytes, limbs);
    }

    /// Does a take that stays within a bus word, and says whether it was one.
    #[inline]
    pub fn take_within_word(&mut self) -> bool {
        match self {
            Self::Stream(stream) => stream.take_within_word(),
            Self::Fetcher(_) | Self::Gatherer(_) => false,
        }
    }

    /// The same for one that goes on to the next word, if the bus would not notice.
    pub fn take_within_burst(&mut self) -> bool {
        match self {
            Self::Stream(stream) => stream.take_within_burst(),
            Self::Fetcher(_) | Self::Gatherer(_) => false,
        }
    }

    pub fn take(&mut self) {
        match self {
            Self::Fetcher(fetcher) => fetcher.take(),
            Self::Gatherer(gatherer) => gatherer.take(),
            Self::Stream(stream) => stream.take(),
        }
    }

    /// The burst that it asks the bus for.
    pub fn burst(&self) -> Option<Burst> {
        match self {
            Self::Fetcher(fetcher) => fetcher.burst(),
            Self::Gatherer(gatherer) => gatherer.burst(),
            Self::Stream(stream) => stream.burst(),
        }
    }

    /// The clock edge, at which its burst may be `sent` and a `beat` of data may come.
    pub fn tick(&mut self, sent: Option<Burst>, beat: Option<&Word>) {
        match self {
            Self::Fetcher(fetcher) => fetcher.tick(sent, beat),
            Self::Gatherer(gatherer) => gatherer.tick(sent, beat),
            Self::Stream(stream) => stream.tick(sent, beat),
        }
    }
}
