//! Child processes and temporary folders that never outlive us. Each child leads a process group of
//! its own, so that stopping it also stops what it started.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::cancel::Cancel;

/// The most that is read from either of a child's outputs.
pub const OUTPUT_BYTES_LIMIT: u64 = 256 << 20;

/// A running program that waits for its standard input.
pub struct Child(std::process::Child);

#[derive(Clone)]
pub struct Output {
    pub ending: Ending,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
    /// By its [`Cancel`], or by the reader of its standard error.
    Stopped,
}

enum Event {
    Stdout(Vec<u8>),
    StderrLine(String),
    StderrClosed,
    Cancelled,
}

impl Child {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut live = lock(&LIVE);
        let child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()?;
        live.groups.push(child.id());
        Ok(Self(child))
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.0.try_wait(), Ok(None))
    }

    /// Sends `input` and waits for the end. `keep_going` sees each line of standard error as it
    /// comes.
    pub fn finish(
        mut self,
        input: Vec<u8>,
        patience: Duration,
        cancel: &Cancel,
        keep_going: &mut dyn FnMut(&str) -> bool,
    ) -> Output {
        let (sender, events) = mpsc::channel();
        let cancelled = sender.clone();
        cancel.listen(move || drop(cancelled.send(Event::Cancelled)));
        self.connect(input, sender);
        let start = Instant::now();
        let (mut stdout, mut stderr, mut open_pipes) = (Vec::new(), String::new(), 2);
        let ending = loop {
            if stdout.len().max(stderr.len()) as u64 >= OUTPUT_BYTES_LIMIT {
                break Ending::TooMuchOutput;
            }
            let mut wait = patience.saturating_sub(start.elapsed());
            if open_pipes == 0 {
                if let Ok(Some(status)) = self.0.try_wait() {
                    break Ending::Exited(status);
                }
                // A program closes its pipes a moment before it can be reaped.
                wait = wait.min(Duration::from_micros(200));
            }
            match events.recv_timeout(wait) {
                Ok(Event::Stdout(bytes)) => (stdout, open_pipes) = (bytes, open_pipes - 1),
                Ok(Event::StderrClosed) => open_pipes -= 1,
                Ok(Event::StderrLine(line)) => {
                    stderr.extend([&line, "\n"]);
                    if !keep_going(&line) {
                        break Ending::Stopped;
                    }
                }
                Err(RecvTimeoutError::Timeout) if start.elapsed() < patience => {}
                Err(RecvTimeoutError::Timeout) => break Ending::TimedOut,
                Ok(Event::Cancelled) | Err(RecvTimeoutError::Disconnected) => {
                    break Ending::Stopped;
                }
            }
        };
        Output { ending, stdout, stderr }
    }

    /// A thread for each pipe, since any of them may fill. They end when the child does.
    fn connect(&mut self, input: Vec<u8>, sender: mpsc::Sender<Event>) {
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (self.0.stdin.take(), self.0.stdout.take(), self.0.stderr.take())
        else {
            return;
        };
        thread::spawn(move || stdin.write_all(&input));
        let stdout_sender = sender.clone();
        thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout.take(OUTPUT_BYTES_LIMIT).read_to_end(&mut bytes).ok();
            stdout_sender.send(Event::Stdout(bytes)).ok();
        });
        thread::spawn(move || {
            for line in
                BufReader::new(stderr.take(OUTPUT_BYTES_LIMIT)).split(b'\n').map_while(Result::ok)
            {
                sender.send(Event::StderrLine(String::from_utf8_lossy(&line).into_owned())).ok();
            }
            sender.send(Event::StderrClosed).ok();
        });
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let id = self.0.id();
        if self.is_running() {
            kill_group(id);
        }
        lock(&LIVE).groups.retain(|&group| group != id);
        self.0.wait().ok();
    }
}

/// Runs a program that needs no input.
pub fn run(command: &mut Command, patience: Duration) -> io::Result<Output> {
    Ok(Child::spawn(command)?.finish(Vec::new(), patience, &Cancel::default(), &mut |_| true))
}

/// Runs a program on our own standard streams. It stays in our process group, since only that may
/// read the terminal.
pub fn run_in_foreground(command: &mut Command) -> io::Result<ExitStatus> {
    let mut child = {
        let mut live = lock(&LIVE);
        let child = command.spawn()?;
        live.foreground = Some(child.id());
        child
    };
    let status = child.wait();
    lock(&LIVE).foreground = None;
    status
}

impl Output {
    pub fn succeeded(&self) -> bool {
        matches!(self.ending, Ending::Exited(status) if status.success())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

/// A folder that is removed when it is dropped, or when a signal ends the program.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        Self::inside(&std::path::absolute(std::env::temp_dir())?)
    }

    pub fn inside(parent: &Path) -> io::Result<Self> {
        let mut live = lock(&LIVE);
        let folder = tempfile::Builder::new().prefix("gatelens-").tempdir_in(parent)?;
        live.folders.push(folder.path().to_owned());
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut live = lock(&LIVE);
        fs::remove_dir_all(self.path()).ok();
        live.folders.retain(|folder| folder != self.path());
    }
}

/// For work that makes folders in a [`Scratch`], and would bring it back if a signal had just cleared
/// it away. The work must start no child and make no `Scratch`.
pub fn without_clearing<T>(work: impl FnOnce() -> T) -> T {
    let _nothing_is_cleared = lock(&LIVE);
    work()
}

/// What must be cleared away if the program ends without running destructors.
struct Live {
    groups: Vec<u32>,
    foreground: Option<u32>,
    folders: Vec<PathBuf>,
}

static LIVE: Mutex<Live> =
    Mutex::new(Live { groups: Vec::new(), foreground: None, folders: Vec::new() });

/// Stops every child and removes every temporary folder, whichever thread owns them, and ends the
/// program.
pub fn exit(status: i32) -> ! {
    let _no_more_children = clear_away();
    std::process::exit(status)
}

/// Makes Ctrl-C and its kin clear away first, and then end the program as they would have.
pub fn clear_away_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _no_more_children = clear_away();
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    });
    Ok(())
}

fn clear_away() -> MutexGuard<'static, Live> {
    let live = lock(&LIVE);
    live.groups.iter().copied().for_each(kill_group);
    if let Some(child) = live.foreground {
        // SAFETY: `kill` takes no pointers, and the process is one that we started.
        unsafe { libc::kill(child.cast_signed(), libc::SIGKILL) };
    }
    for folder in &live.folders {
        fs::remove_dir_all(folder).ok();
    }
    live
}

fn kill_group(leader: u32) {
    // SAFETY: `killpg` takes no pointers, and the group is one that `Child::spawn` made.
    unsafe { libc::killpg(leader.cast_signed(), libc::SIGKILL) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
