//! A damaged pragma is read or refused, never a panic.

use super::words::Words;
use crate::fuzzing::{Tally, rounds};

/// Swaps, drops or cuts a few words.
fn damaged(text: &str, extras: &[&str], random: &mut fastrand::Rng) -> String {
    let mut pieces: Vec<_> = text.split_inclusive([' ', ',', '(', ')', '=']).collect();
    for _ in 0..random.usize(1..4) {
        let [at, other] = [0; 2].map(|_| random.usize(..pieces.len()));
        pieces[at] = match random.u8(..3) {
            0 => extras[random.usize(..extras.len())],
            1 => &pieces[at][..pieces[at].floor_char_boundary(random.usize(..=pieces[at].len()))],
            _ => pieces[other],
        };
    }
    pieces.concat()
}

#[test]
fn damaged_pragmas_are_read_or_refused() {
    let pragmas = [
        "HLS pipeline II = (N + 1) / 2 rewind",
        "HLS array_partition variable=a type=cyclic factor=sizeof(int) dim=2",
        "HLS dependence variable=a inter RAW true distance=3",
        "HLS interface mode=m_axi port=a bundle=\"gmem\"",
        "HLS loop_tripcount min=1, max=8; avg=4",
        "HLS resource variable=a core=RAM_2P_LUTRAM",
        "clang loop unroll_count(4) vectorize(enable)",
        "unroll (2)",
        "HLS if (N > 1) allocation function instances=pool<int, 3> limit=1",
        "HLS alias ports=a, b offset=0, 8",
    ];
    let extras =
        ["(", ")", "=", "\"", "'", "/*", "-1 ", "99999999999999999999 ", "倍", "İ", "\\", "[", ","];
    let mut random = fastrand::Rng::with_seed(3);
    let mut tally = Tally::default();
    for _ in rounds(20_000) {
        let text = damaged(pragmas[random.usize(..pragmas.len())], &extras, &mut random);
        tally.attempt(&text, || Words::new(&text).read().is_ok());
    }
    tally.expect_both();
}
