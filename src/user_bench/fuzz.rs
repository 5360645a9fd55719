//! A bench may overwrite its client's memory, so a request may hold anything. It is answered or
//! refused, without a panic.

use super::serve::Server;
use super::slots;
use crate::cancel::Cancel;
use crate::fuzzing::{Fuzzer, Tally, rounds};
use crate::testing::Kernel;

const SOURCE: &str = "#include <hls_stream.h>
    struct pair { short a; int b; };
    int seen[4];
    int top(int n, pair p, const short a[8], int *b, hls::stream<int> &in, hls::stream<short> &out) {
        for (int i = 0; i < (n & 31); i++) b[i] += a[i & 7] + p.a;
        seen[n & 3] = p.b;
        out.write(in.read());
        return b[0];
    }";

const ODD_ADDRESSES: [u64; 6] = [0, 1, 0x1_0000, 0x3_0004, u64::MAX - 3, u64::MAX];

/// Each slot mostly has a place of its own, and a length that the server may have asked for.
fn request(slots: usize, fuzzer: &mut Fuzzer) -> Vec<u8> {
    let mut request = Vec::new();
    for slot in 1..=slots as u64 {
        let random = &mut fuzzer.random;
        let odd = random.choice(ODD_ADDRESSES).filter(|_| random.u8(..8) == 0);
        let length = random.choice([0, 1, 3, 4, 8, 16, 16, 64, 64, 512, 4096]).unwrap();
        request.extend(odd.unwrap_or(slot << 16).to_le_bytes());
        request.extend(u64::to_le_bytes(length));
        request.extend((0..length).map(|_| random.u8(..)));
    }
    if fuzzer.random.u8(..4) == 0 { fuzzer.damaged_bytes(&request) } else { request }
}

#[test]
fn damaged_requests_are_answered_or_refused() {
    let kernel = || Kernel::named("k.cpp", SOURCE).with(|options| options.cycle_limit = 2000);
    let overlapping = kernel().with(|options| options.overlapping = vec!["a".into(), "b".into()]);
    let designs = [kernel(), kernel().on_chip(), overlapping].map(|kernel| kernel.design());
    let cancel = Cancel::default();
    let mut fuzzer = Fuzzer::new("\0 \u{1} \u{7f} \0\0\0\0\0\0\0\0");
    let mut tally = Tally::default();
    for round in rounds(150) {
        let design = &designs[round as usize % designs.len()];
        let slots = slots::of(design).unwrap();
        let mut server = Server::new(design, &slots, &cancel, &|_| ());
        let requests = [(); 4].map(|()| request(slots.len(), &mut fuzzer));
        let input = format!("that of round {round}");
        tally.attempt(&input, || requests.iter().all(|request| server.answer(request).is_ok()));
    }
    tally.expect_both();
}
