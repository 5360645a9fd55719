//! The twins of the adapters that are opened once and then run ahead: `gatelens_axi_stream`,
//! `gatelens_axi_rows` and `gatelens_axi_scan`. As in the Verilog, each is an asker, an unpacker,
//! and a little of its own.

mod asker;
mod rows;
mod unpacker;

use super::Burst;
use super::readers::Offer;
use super::word::Word;
use crate::datapath::graph::Shape;
use crate::device::Ddr;
use asker::Asker;
pub use rows::Level;
use rows::Rows;
use unpacker::{Take, Unpacker};

#[derive(Clone)]
pub struct Stream {
    word_bytes: u64,
    asker: Asker,
    unpacker: Unpacker,
    /// Words that were asked for and have not come.
    on_the_way: u32,
    extra: Extra,
    /// This cycle's commands.
    opening: Option<Opening>,
    is_taking: bool,
    starts_closing: bool,
}

/// The operands of an `open`, for each [`Shape`].
#[derive(Clone, Debug)]
pub enum Opening {
    Line { address: u64, takes: u32 },
    Rows { address: u64, takes: u32, levels: Vec<Level> },
    OpenEnded { address: u64, bytes: u32, may_go_on: bool },
}

#[derive(Clone)]
enum Extra {
    None,
    Rows(Rows),
    Scan(Scan),
}

#[derive(Clone, Copy, Default)]
struct Scan {
    goes_on: bool,
    is_closing: bool,
    last_word: u64,
}

impl Stream {
    pub fn new(port: &Ddr, bytes: u32, shape: Shape) -> Self {
        Self {
            word_bytes: port.word_bytes().into(),
            asker: Asker::new(port),
            unpacker: Unpacker::new(port.word_bytes(), bytes),
            on_the_way: 0,
            extra: match shape {
                Shape::Line => Extra::None,
                Shape::Rows { .. } => Extra::Rows(Rows::default()),
                Shape::OpenEnded => Extra::Scan(Scan::default()),
            },
            opening: None,
            is_taking: false,
            starts_closing: false,
        }
    }

    #[inline]
    pub fn valid(&self) -> bool {
        self.unpacker.valid()
            || matches!(self.extra, Extra::Scan(scan) if !scan.goes_on && self.is_used_up())
    }

    pub fn draining(&self) -> bool {
        let is_closing = matches!(self.extra, Extra::Scan(scan) if scan.is_closing);
        is_closing && (self.asker.is_asking() || self.on_the_way > 0)
    }

    fn is_used_up(&self) -> bool {
        !self.asker.is_asking() && self.asker.reserved == 0
    }

    pub fn is_idle(&self) -> bool {
        let extra_is_idle = match &self.extra {
            Extra::None => true,
            Extra::Rows(rows) => rows.is_idle(&self.asker),
            Extra::Scan(scan) => !(scan.is_closing || (scan.goes_on && self.is_used_up())),
        };
        extra_is_idle && self.burst().is_none() && !self.unpacker.is_moving_up()
    }

    pub fn open(&mut self, opening: Opening) {
        self.opening = Some(opening);
    }

    pub fn close(&mut self) {
        self.starts_closing = true;
    }

    #[inline]
    pub fn offer(&self) -> Offer<'_> {
        self.unpacker.offer()
    }

    pub fn take(&mut self) {
        // Past its end, a scan gives zeros and nothing moves.
        self.is_taking = self.unpacker.valid();
    }

    #[inline]
    pub fn take_within_word(&mut self) -> bool {
        // Rows count their takes.
        !matches!(self.extra, Extra::Rows(_)) && self.unpacker.take_within_word()
    }

    /// A word leaves the queue, which the bus notices only if that makes room for a burst.
    pub fn take_within_burst(&mut self) -> bool {
        let is_unnoticed = matches!(self.extra, Extra::None)
            && !self.asker.would_ask_with_a_word_less()
            && self.unpacker.take_into_next_word();
        self.asker.reserved -= u32::from(is_unnoticed);
        is_unnoticed
    }

    pub fn burst(&self) -> Option<Burst> {
        self.asker.burst()
    }

    pub fn tick(&mut self, sent: Option<Burst>, beat: Option<&Word>) {
        if let Extra::Scan(scan) = self.extra {
            self.extra = Extra::Scan(self.tick_scan(scan, sent));
        } else if let Some(burst) = sent {
            self.asker.note_sent(burst);
        }
        self.on_the_way += sent.map_or(0, |burst| burst.beats);
        self.on_the_way -= u32::from(beat.is_some());

        let take = match (std::mem::take(&mut self.is_taking), &mut self.extra) {
            (false, _) => Take::Nothing,
            (true, Extra::Rows(rows)) => rows.count_take(),
            (true, _) => Take::Next,
        };
        self.asker.reserved -= u32::from(self.unpacker.tick(take, beat));
        if let Extra::Rows(rows) = &mut self.extra {
            rows.move_on(&mut self.asker, &mut self.unpacker);
        }
        if let Some(opening) = self.opening.take() {
            self.start(opening);
        }
    }

    /// The asking side of a scan. It decides by what its registers held before this edge.
    fn tick_scan(&mut self, mut scan: Scan, sent: Option<Burst>) -> Scan {
        let asks_for_one_more = scan.goes_on && self.is_used_up();
        let stops = scan.is_closing && (self.burst().is_none() || sent.is_some());
        let starts_closing = std::mem::take(&mut self.starts_closing);
        scan.is_closing = starts_closing || self.draining();
        scan.goes_on &= !starts_closing;

        if let Some(burst) = sent {
            self.asker.note_sent(burst);
        }
        if asks_for_one_more {
            let address = (scan.last_word + 1).wrapping_mul(self.word_bytes);
            scan.last_word = self.asker.start(address, 1);
        } else if stops {
            self.asker.stop();
        }
        scan
    }

    fn start(&mut self, opening: Opening) {
        match opening {
            Opening::Line { address, takes } => {
                self.start_afresh(address);
                if takes > 0 {
                    self.asker.start(address, u64::from(takes) * u64::from(self.unpacker.bytes));
                }
            }
            Opening::Rows { address, takes, levels } => {
                if let Extra::Rows(rows) = &mut self.extra {
                    rows.open(address, takes, &levels);
                }
            }
            Opening::OpenEnded { address, bytes, may_go_on } => {
                self.start_afresh(address);
                let last_word = self.asker.start(address, bytes.into());
                self.extra = Extra::Scan(Scan { goes_on: may_go_on, is_closing: false, last_word });
            }
        }
    }

    fn start_afresh(&mut self, address: u64) {
        self.asker.reserved = 0;
        self.unpacker.clear();
        self.unpacker.restart(address);
    }
}
