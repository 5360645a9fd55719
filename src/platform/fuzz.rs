//! A host that makes a valid series of calls, but for a few arguments. Each call must be answered.

use std::os::unix::net::UnixStream;
use std::thread;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::client::Client;
use super::log::Log;
use super::server::{Processes, converse};
use super::{DeviceType, HostProgram, Platform, Start};
use crate::fuzzing::{Tally, rounds};
use crate::options::Options;
use crate::user_bench::wire::{Order, Wire};

const SOURCE: &str = "kernel void k(global int *a, local int *t, int n) {
    t[get_local_id(0)] = n; a[get_global_id(0)] += t[0]; }";

/// A word is a number or the name of an earlier result. `4,5,` points to those numbers, and
/// `&name` to a result.
const SETTING_UP: &str = "
    context = CreateContext 0 1 device, 0 0 0
    program = CreateProgramWithSource context 1 source, 0 0
    _ = BuildProgram program 0 0 flags 0 0";
const CALLS: &str = "
    _ = GetDeviceInfo device 4101 64 data 0
    queue = CreateCommandQueue context device 2 0
    buffer = CreateBuffer context 1 512 0 0
    mine = CreateBuffer context 9 512 data 0
    part = CreateSubBuffer buffer 0 4640 128,256, 0
    _ = SetMemObjectDestructorCallback part 1 0
    gate = CreateUserEvent context 0
    _ = EnqueueWriteBuffer queue buffer 0 16 64 data 1 gate, &written
    _ = SetEventCallback written 0 1 0
    _ = EnqueueFillBuffer queue part data 4 8 32 0 0 0
    _ = SetUserEventStatus gate 0
    _ = EnqueueCopyBuffer queue buffer mine 0 64 128 0 0 0
    _ = EnqueueCopyBufferRect queue buffer buffer 0,0,0, 0,8,0, 8,2,2, 16 64 16 64 0 0 0
    _ = EnqueueReadBufferRect queue part 1 4,1,0, 0,0,1, 8,2,2, 16 64 8 32 data 0 0 0
    _ = EnqueueWriteBufferRect queue mine 1 4,1,0, 0,0,1, 8,2,2, 0 0 0 0 data 0 0 0
    mapped = EnqueueMapBuffer queue part 1 3 16 64 0 0 0 0
    _ = EnqueueUnmapMemObject queue part mapped 0 0 0
    _ = EnqueueMigrateMemObjects queue 2 buffer,mine, 0 0 0 0
    kernel = CreateKernel program name 0
    _ = SetKernelArg kernel 0 8 part,
    _ = SetKernelArg kernel 1 16 0
    _ = SetKernelArg kernel 2 4 7,
    _ = GetKernelArgInfo kernel 1 4504 64 data 0
    _ = EnqueueNDRangeKernel queue kernel 1 0 8, 4, 1 written, &launched
    _ = EnqueueBarrierWithWaitList queue 1 launched, 0
    _ = GetEventProfilingInfo launched 4739 8 data 0
    _ = EnqueueReadBuffer queue buffer 1 0 512 data 0 0 0
    _ = GetProgramInfo program 4453 8 data 0
    _ = ReleaseKernel kernel
    _ = ReleaseMemObject buffer
    _ = ReleaseMemObject part
    _ = ReleaseMemObject mine
    _ = ReleaseEvent gate
    _ = ReleaseEvent written
    _ = ReleaseEvent launched
    _ = ReleaseCommandQueue queue";
const PAST_THE_END_OF_MEMORY: &str = "
    queue = CreateCommandQueue context device 0 0
    buffer = CreateBuffer context 1 512 0 0
    _ = EnqueueFillBuffer queue buffer 18446744073709551615 4 0 32 0 0 0";
const ODD_NUMBERS: [u64; 14] =
    [0, 1, 2, 3, 7, 8, 128, 511, 4097, 1 << 31, 0xffff_ffff, 1 << 63, u64::MAX - 7, u64::MAX];
/// Of so many numbers one is damaged.
const ODDS: u32 = 150;
const ROUNDS_OF_A_HOST: usize = 500;
/// A call that takes longer waits for an event that will never come, as it may.
const PATIENCE: Duration = Duration::from_millis(300);
const HANDLES: u64 = 1 << 40;
const MEMORY_BYTES: usize = 1 << 16;
/// Below it lie the strings and `data`.
const FIRST_LIST: u64 = 1 << 14;

#[test]
fn damaged_opencl_calls_are_answered_or_refused() {
    let host = HostProgram { start: Start::Command(Vec::new()), device_type: DeviceType::Gpu };
    let options = Options { cycle_limit: 2000, ..Options::default() };
    let mut random = fastrand::Rng::with_seed(1);
    let mut tally = Tally::default();
    let mut rounds = rounds(60).peekable();
    while rounds.peek().is_some() {
        let platform = Platform::new(&host, &options, &|_, _| (), Log::default()).unwrap();
        let (ours, theirs) = UnixStream::pair().unwrap();
        let client = Client::new(theirs, platform.stop.clone()).unwrap();
        thread::scope(|scope| {
            let server = thread::Builder::new().stack_size(crate::STACK_BYTES);
            let serve = || converse(&platform, &Processes::default(), client);
            server.spawn_scoped(scope, serve).unwrap();
            let mut driver = Driver::open(&ours);
            let refusals =
                [SETTING_UP, CALLS, PAST_THE_END_OF_MEMORY].map(|script| driver.run(script, None));
            ours.set_read_timeout(Some(PATIENCE)).unwrap();
            for round in rounds.by_ref().take(ROUNDS_OF_A_HOST) {
                let Some(refused) = driver.run(CALLS, Some(&mut random)) else { break };
                tally.attempt(&round, || refused.is_empty());
            }
            // If the server has panicked, so does the scope.
            platform.stop.cancel();
            ours.shutdown(std::net::Shutdown::Both).ok();
            assert_eq!(refusals, [vec![], vec![], vec!["EnqueueFillBuffer"]].map(Some));
        });
    }
    tally.expect_both();
}

/// Stands in for `driver.c`. It has a small memory, and finds zeros outside that.
struct Driver {
    wire: Wire,
    memory: Vec<u8>,
    names: FxHashMap<&'static str, u64>,
    next_list: u64,
}

impl Driver {
    fn open(socket: &UnixStream) -> Self {
        let names =
            [("device", HANDLES + 8), ("name", 8), ("flags", 16), ("source", 64), ("data", 4096)];
        let mut driver = Self {
            wire: Wire::new(socket.try_clone().unwrap()),
            memory: vec![0; MEMORY_BYTES],
            names: names.into_iter().collect(),
            next_list: FIRST_LIST,
        };
        driver.call("open", &[HANDLES, 1 << 22, 0]).unwrap();
        driver
    }

    /// The calls that were refused, or None if one got no answer.
    fn run(
        &mut self,
        script: &'static str,
        mut random: Option<&mut fastrand::Rng>,
    ) -> Option<Vec<&'static str>> {
        self.next_list = FIRST_LIST;
        self.write(self.names["name"], b"k\0");
        self.write(self.names["flags"], b"-cl-kernel-arg-info\0");
        self.write(self.names["source"], SOURCE.as_bytes());
        let mut refused = Vec::new();
        for line in script.trim().lines() {
            let words: Vec<_> = line.split_whitespace().collect();
            let arguments = words[3..].iter().map(|word| self.argument(word, &mut random));
            let arguments: Vec<u64> = arguments.collect();
            let result = self.call(words[2], &arguments)?;
            // A status is 0 if all is well, and a handle if it is not.
            if (result == 0) != (words[0] == "_") {
                refused.push(words[2]);
            }
            self.names.insert(words[0], result);
            if let Some(name) = words[words.len() - 1].strip_prefix('&') {
                let bytes = self.read(arguments[arguments.len() - 1], 8);
                self.names.insert(name, u64::from_le_bytes(bytes.try_into().unwrap()));
            }
        }
        Some(refused)
    }

    fn argument(&mut self, word: &str, random: &mut Option<&mut fastrand::Rng>) -> u64 {
        if let Some(random) = random
            && random.u32(..ODDS) == 0
        {
            let others = self.names.values().copied();
            return random.choice(Vec::from_iter(ODD_NUMBERS.into_iter().chain(others))).unwrap();
        }
        let items = match word.strip_suffix(',') {
            Some(items) => items,
            None if word.starts_with('&') => "0",
            None => return word.parse().unwrap_or_else(|_| self.names[word]),
        };
        let start = self.next_list;
        for item in items.split(',') {
            let number = self.argument(item, random);
            self.write(self.next_list, &number.to_le_bytes());
            self.next_list += 8;
        }
        start
    }

    fn call(&mut self, name: &str, arguments: &[u64]) -> Option<u64> {
        let arguments = Vec::from_iter(arguments.iter().flat_map(|it| it.to_le_bytes()));
        let mut request = [slot(0, name.as_bytes()), slot(0, &arguments)].concat();
        loop {
            self.wire.send(&std::mem::take(&mut request)).ok()?;
            let answer = self.wire.receive().ok()?;
            let mut orders = &answer[..];
            while let Some((head, rest)) = orders.split_first_chunk::<32>() {
                let numbers = head.as_chunks().0;
                let [kind, _, figure, length] =
                    [0, 1, 2, 3].map(|at| u64::from_le_bytes(numbers[at]));
                let (bytes, rest) = rest.split_at(length as usize);
                if kind == Order::Return as u64 {
                    return Some(figure);
                }
                request.extend(self.obey(kind, figure, bytes).unwrap_or_default());
                orders = rest;
            }
        }
    }

    /// Gives the slot that the order asks for.
    fn obey(&mut self, kind: u64, figure: u64, bytes: &[u8]) -> Option<Vec<u8>> {
        let is = |order: Order| kind == order as u64;
        if is(Order::Write) {
            self.write(figure, bytes);
        } else if is(Order::Fetch) {
            let length = u64::from_le_bytes(bytes.try_into().unwrap());
            return Some(slot(figure, &self.read(figure, length.min(1 << 20) as usize)));
        } else if is(Order::FetchText) {
            return Some(slot(figure, self.read(figure, 4096).split(|&it| it == 0).next()?));
        } else if is(Order::FetchFolder) {
            return Some(slot(0, b"/"));
        } else if is(Order::Allocate) {
            return Some(slot(MEMORY_BYTES as u64 / 2, &[]));
        }
        None
    }

    fn read(&self, address: u64, length: usize) -> Vec<u8> {
        let known = self.memory.get(address as usize..).unwrap_or_default();
        known.iter().copied().chain(std::iter::repeat(0)).take(length).collect()
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        let known = self.memory.get_mut(address as usize..).unwrap_or_default();
        let length = known.len().min(bytes.len());
        known[..length].copy_from_slice(&bytes[..length]);
    }
}

fn slot(address: u64, bytes: &[u8]) -> Vec<u8> {
    [&address.to_le_bytes(), &(bytes.len() as u64).to_le_bytes(), bytes].concat()
}
