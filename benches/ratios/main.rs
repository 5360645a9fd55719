//! `cargo bench -- [PART]... [FILE]... [-- FLAGS]` measures gatelens against a yardstick in the
//! same run, so that the ratios carry over between computers. The parts are `explorer`, `sized`,
//! `keys`, `compile`, `simulate`, `frame`, `scale`, `tune`, `calls`, `launches`, `grade` and
//! `circuits`; with none, all but the last run. Files replace the samples, and flags go to every
//! command on them.

mod calls;
mod explorer;
mod grade;
mod launches;
mod scale;
mod simulate;
mod tune;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Instant;

const GATELENS: &str = env!("CARGO_BIN_EXE_gatelens");
const PARTS: [&str; 12] = [
    "explorer", "sized", "keys", "compile", "simulate", "frame", "scale", "tune", "calls",
    "launches", "grade", "circuits",
];
const SAMPLES: [&str; 4] = ["scale.c", "fir.c", "matmul.c", "histogram.c"];
const REPEATS: usize = 7;

struct Kernel {
    file: PathBuf,
    flags: Vec<String>,
}

fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let (words, flags) =
        words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let (parts, files): (Vec<_>, Vec<_>) =
        words.iter().map(String::as_str).partition(|word| PARTS.contains(word));
    let has_files = !files.is_empty();
    let files: Vec<_> = if !has_files {
        SAMPLES.map(sample).into()
    } else {
        files.iter().map(PathBuf::from).collect()
    };
    let kernel = |file| Kernel {
        file: std::path::absolute(file).unwrap(),
        flags: flags.iter().skip(1).cloned().collect(),
    };
    let kernels: Vec<_> = files.into_iter().map(kernel).collect();
    for &part in if parts.is_empty() { &PARTS[..PARTS.len() - 1] } else { &parts } {
        match part {
            "explorer" => explorer::measure_saves(),
            "sized" => explorer::measure_sized_saves(),
            "keys" => explorer::measure_keys(&kernels),
            "compile" => compile(&kernels),
            "simulate" => simulate::measure(&kernels),
            "frame" => simulate::measure_frame(),
            "scale" => scale::measure(),
            "tune" => tune::measure(has_files.then_some(&kernels)),
            "calls" => calls::measure(),
            "launches" => launches::measure(),
            "grade" => grade::measure(),
            _ => circuits(&kernels),
        }
        println!();
    }
}

fn compile(kernels: &[Kernel]) {
    println!("report --no-simulation, over one clang -O2 -g");
    for kernel in kernels {
        let ours = || seconds(kernel.command("report").arg("--no-simulation"));
        let pairs: Vec<_> = (0..REPEATS).map(|_| (ours(), kernel.clang_seconds())).collect();
        let ratio = median(pairs.iter().map(|(ours, clang)| ours / clang));
        println!(
            "  {:<20}{ratio:>6.2}×  ({:.0} ms)",
            kernel.name(),
            1e3 * median(pairs.iter().map(|pair| pair.0))
        );
    }
}

fn circuits(kernels: &[Kernel]) {
    for kernel in kernels {
        let said = finish(kernel.command("verify").arg("--synth"));
        println!("{}\n{}", kernel.name(), String::from_utf8_lossy(&said.stdout));
    }
}

/// What `report --timings` measured of itself.
struct Timings {
    compile_seconds: f64,
    simulate_seconds: f64,
    peak_kib: f64,
    report: serde_json::Value,
}

impl Kernel {
    fn name(&self) -> String {
        self.file.file_name().unwrap().to_string_lossy().into_owned()
    }

    fn command(&self, name: &str) -> Command {
        let mut command = Command::new(GATELENS);
        command.arg(name).arg(&self.file).args(&self.flags);
        command
    }

    fn clang_seconds(&self) -> f64 {
        let mut clang = Command::new(std::env::var_os("GATELENS_CLANG").unwrap_or("clang".into()));
        clang.args("-O2 -g -S -emit-llvm -w -Wno-implicit-int -o /dev/null".split(' '));
        seconds(clang.arg(&self.file).args(
            self.flags.iter().filter(|flag| flag.starts_with("-D") || flag.starts_with("-I")),
        ))
    }

    fn timings(&self) -> Timings {
        let said = finish(self.command("report").args(["--json", "--timings"]));
        let errors = String::from_utf8_lossy(&said.stderr);
        let figures: Vec<f64> = errors
            .lines()
            .last()
            .unwrap()
            .split(' ')
            .filter_map(|word| word.parse().ok())
            .collect();
        let report = serde_json::from_slice(&said.stdout).unwrap();
        Timings {
            compile_seconds: figures[0] / 1e3,
            simulate_seconds: figures[1] / 1e3,
            peak_kib: figures[2],
            report,
        }
    }
}

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples").join(name)
}

fn finish(command: &mut Command) -> Output {
    let said = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(said.status.success(), "{command:?}: {}", String::from_utf8_lossy(&said.stderr));
    said
}

fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    finish(command);
    start.elapsed().as_secs_f64()
}

fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures = Vec::from_iter(figures);
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
