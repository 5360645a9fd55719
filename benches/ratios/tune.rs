//! What a whole search costs, and that it finds the same design every time.

use std::path::Path;
use std::time::Instant;

use crate::{Kernel, finish, median};

const REPEATS: usize = 3;

/// Without files of the user's, on textbook kernels that each need another move.
pub fn measure(given: Option<&[Kernel]>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/ratios/textbook");
    let mut files: Vec<_> = folder.read_dir().unwrap().flatten().map(|it| it.path()).collect();
    files.sort();
    let textbook: Vec<_> =
        files.into_iter().map(|file| Kernel { file, flags: Vec::new() }).collect();

    println!("tune, over one clang -O2 -g");
    for kernel in given.unwrap_or(&textbook) {
        let mut ratios = Vec::new();
        let mut answers = Vec::new();
        for _ in 0..REPEATS {
            let start = Instant::now();
            answers.push(finish(kernel.command("tune").arg("--json")).stdout);
            let seconds = start.elapsed().as_secs_f64();
            ratios.push(seconds / median((0..REPEATS).map(|_| kernel.clang_seconds())));
        }
        assert!(answers.iter().all(|answer| *answer == answers[0]), "the answers differ");
        let answer: serde_json::Value = serde_json::from_slice(&answers[0]).unwrap();
        println!(
            "  {:<20}{:>6.0}×  ({} designs; {} cycles become {})",
            kernel.name(),
            median(ratios),
            answer["tried"],
            answer["original"]["cycles"],
            answer["best"]["cycles"]
        );
    }
}
