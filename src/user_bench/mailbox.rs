//! A short cut for the messages of a bench that makes many quick calls.
//!
//! Waking a process that sleeps on a socket takes ten times as long as a small call. So each side
//! first *listens* at a box in shared memory for a moment, and only then sleeps on the socket.
//! `client.c` has the other side. One atomic word says where the next message goes:
//!
//! | The box is | Then |
//! |---|---|
//! | `CLOSED` | The message goes through the socket. |
//! | `OPEN` | The sender may fill it. The listener closes it if it gives up, and the sender if the message is too long. |
//! | `FULL` | The message is there. |

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::time::{Duration, Instant};

const CLOSED: u64 = 0;
const OPEN: u64 = 1;
const FULL: u64 = 2;
const MOST_BYTES: usize = 4080;
const PATIENCE: Duration = Duration::from_micros(100);
/// After listening in vain, so many messages are awaited asleep. The bench may need this core.
const RESTS: u32 = 32;

pub struct Mailbox {
    /// The requests, and the answers.
    boxes: *mut [Letterbox; 2],
    rests_left: u32,
}

#[repr(C)]
struct Letterbox {
    state: AtomicU64,
    length: AtomicU64,
    bytes: [AtomicU8; MOST_BYTES],
}

impl Mailbox {
    /// Makes the file that both sides map.
    pub fn create(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        let bytes = size_of::<[Letterbox; 2]>();
        file.set_len(bytes as u64)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: it maps new memory, of the file's length.
        let start = unsafe {
            libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, file.as_raw_fd(), 0)
        };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { boxes: start.cast(), rests_left: 0 })
    }

    /// None if the request comes through the socket.
    pub fn listen(&mut self) -> Option<Vec<u8>> {
        let [requests, _] = self.boxes();
        let start = Instant::now();
        while requests.state.load(SeqCst) == OPEN {
            if start.elapsed() > PATIENCE && requests.turns(OPEN, CLOSED) {
                self.rests_left = RESTS;
                return None;
            }
        }
        let length = (requests.length.load(SeqCst) as usize).min(MOST_BYTES);
        let bytes = requests.bytes[..length].iter().map(|byte| byte.load(Relaxed));
        requests.turns(FULL, CLOSED).then(|| bytes.collect())
    }

    /// Says whether the answer has gone. If not, it must go through the socket.
    pub fn post(&mut self, answer: &[u8]) -> bool {
        let will_listen = self.rests_left == 0;
        self.rests_left = self.rests_left.saturating_sub(1);
        let [requests, answers] = self.boxes();
        if will_listen {
            requests.state.store(OPEN, SeqCst);
        }
        if answer.len() > MOST_BYTES {
            answers.turns(OPEN, CLOSED);
            return false;
        }
        for (place, &byte) in answers.bytes.iter().zip(answer) {
            place.store(byte, Relaxed);
        }
        answers.length.store(answer.len() as u64, Relaxed);
        answers.turns(OPEN, FULL)
    }

    fn boxes(&self) -> &[Letterbox; 2] {
        // SAFETY: they stay mapped until the drop, and hold only atomics, which the bench may write.
        unsafe { &*self.boxes }
    }
}

impl Letterbox {
    fn turns(&self, from: u64, to: u64) -> bool {
        self.state.compare_exchange(from, to, SeqCst, SeqCst).is_ok()
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        // SAFETY: this is what `create` mapped, and no reference outlives the mailbox.
        unsafe { libc::munmap(self.boxes.cast(), size_of::<[Letterbox; 2]>()) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mailbox() -> Mailbox {
        Mailbox::create(tempfile::NamedTempFile::new().unwrap().path()).unwrap()
    }

    #[test]
    fn only_a_short_answer_that_is_awaited_takes_the_short_cut() {
        let mut mailbox = mailbox();
        assert!(!mailbox.post(b"early"));
        for (length, is_posted, state) in [(MOST_BYTES + 1, false, CLOSED), (5, true, FULL)] {
            mailbox.boxes()[1].state.store(OPEN, SeqCst);
            assert_eq!(mailbox.post(&vec![7; length]), is_posted);
            assert_eq!(mailbox.boxes()[1].state.load(SeqCst), state);
        }
    }

    #[test]
    fn a_listener_takes_a_request_once_and_rests_after_waiting_in_vain() {
        let mut mailbox = mailbox();
        mailbox.post(b"");
        mailbox.boxes()[0].length.store(2, SeqCst);
        assert!(mailbox.boxes()[0].turns(OPEN, FULL));
        assert_eq!([mailbox.listen(), mailbox.listen()], [Some(vec![0, 0]), None]);

        mailbox.post(b"");
        assert_eq!(mailbox.listen(), None);
        mailbox.post(b"");
        assert_eq!(mailbox.boxes()[0].state.load(SeqCst), CLOSED);
    }
}
