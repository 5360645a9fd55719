//! Each move is judged by the interpreter: the program must leave the same memory and the same
//! result with it as without it.

use super::make_moves;
use crate::transform::ir::Program;
use crate::transform::ir::declarations::{BufferKind, Derivation};
use crate::transform::ir::interpret::Interpreter;
use crate::transform::ir::moves::{Hindrance, Made};
use crate::transform::ir::verify::verify;
use crate::transform::testing::from_c;

/// What the host sees after a call on arbitrary arrays.
fn effects(program: &Program) -> (Vec<u128>, Vec<Vec<u8>>) {
    let mut machine = Interpreter::new(program);
    let mut random = fastrand::Rng::with_seed(1);
    let mut arguments = Vec::new();
    for (id, _) in program.buffers.iter().filter(|(_, it)| it.kind == BufferKind::Argument) {
        // Small bytes make modest floats, and no NaN.
        machine.memory[id] = (0..4096).map(|_| random.u8(32..72)).collect();
        arguments.push(id);
    }
    let results = machine.run(&[3]);
    (results, arguments.into_iter().map(|id| machine.memory[id].clone()).collect())
}

#[track_caller]
fn moved(source: &str) -> Program {
    let before = from_c(source);
    let mut after = before.clone();
    make_moves(&mut after).unwrap();
    assert_eq!(verify(&after), Ok(()), "{source}\n{after}");
    assert!(effects(&before) == effects(&after), "{source}\n{after}");
    after
}

fn outcomes(program: &Program) -> Vec<Result<Made, Hindrance>> {
    program.constraints.moves.iter().flat_map(|asked| asked.outcomes.clone()).collect()
}

/// Of a source's one pragma.
#[track_caller]
fn outcome(source: &str) -> Result<Made, Hindrance> {
    let [only] = outcomes(&moved(source))[..] else { panic!("no single outcome: {source}") };
    only
}

/// A nest of 9 by 10 iterations, with a pragma in each loop.
fn nest(outer: &str, inner: &str, body: &str) -> String {
    format!(
        "void f(unsigned a[12][16], unsigned b[12][16]) {{
           for (int y = 1; y < 10; y++) {{
             {outer}
             for (int x = 1; x < 11; x++) {{
               {inner}
               {body}
             }}
           }}
         }}"
    )
}

fn dimensions_of_copy(source: &str) -> Vec<u64> {
    let program = moved(source);
    let mut buffers = program.buffers.values();
    buffers.find(|it| matches!(it.derivation, Derivation::Copy { .. })).unwrap().dimensions.clone()
}

#[test]
fn rows_take_turns_and_keep_their_own_sums() {
    let source = "float f(const float m[11][20], float out[11]) {
                    float total = 0;
                    for (int y = 0; y < 11; y++) {
                      #pragma gatelens interleave rows=4
                      float sum = out[y];
                      for (int x = 0; x < 20; x++) sum += m[y][x];
                      total += out[y] = sum;
                    }
                    return total;
                  }";
    let program = moved(source);
    assert_eq!(outcomes(&program), [Ok(Made::Reordered)]);
    assert!(program.buffers.values().any(|it| it.derivation == Derivation::PerRow { rows: 4 }));
}

#[test]
fn a_sum_that_runs_through_all_rows_keeps_them_in_order() {
    let source = "float f(const float m[8][20]) {
                    float sum = 0;
                    for (int y = 0; y < 8; y++) {
                      #pragma gatelens interchange
                      for (int x = 0; x < 20; x++) sum += m[y][x];
                    }
                    return sum;
                  }";
    assert!(matches!(outcome(source), Err(Hindrance::CarriedValue(_))));
}

#[test]
fn only_a_dependence_on_a_later_column_forbids_another_order() {
    let tile = "#pragma gatelens tile rows=4 columns=3";
    assert_eq!(outcome(&nest(tile, "", "a[y][x] += a[y - 1][x - 1];")), Ok(Made::Reordered));
    for body in ["a[y][x] += a[y - 1][x + 1];", "a[y][b[y][x] & 7] = a[y - 1][x];"] {
        assert!(matches!(outcome(&nest(tile, "", body)), Err(Hindrance::Dependence { .. })));
    }
}

#[test]
fn a_line_buffer_holds_two_rows_and_may_work_in_place() {
    let stencil = "#pragma HLS array_stencil variable=a";
    let cross = "a[y - 1][x] * 3 + a[y][x - 1] * 5 + a[y][x + 1] * 7 + a[y + 1][x];";
    for target in ["b", "a"] {
        let made = outcome(&nest("", stencil, &format!("{target}[y][x] = {cross}")));
        assert!(matches!(made, Ok(Made::LineBuffer { stages: 25, .. })), "{made:?}");
    }
}

#[test]
fn a_write_beside_the_window_forbids_a_line_buffer() {
    let body = "b[y][x] = a[y - 1][x] + a[y + 1][x] + a[y][x]; a[x][y] = 1;";
    let made = outcome(&nest("", "#pragma HLS array_stencil variable=a", body));
    assert!(matches!(made, Err(Hindrance::Irregular(_))), "{made:?}");
}

#[test]
fn a_tile_is_the_smallest_rectangle_around_its_accesses() {
    let copy = "#pragma gatelens copy variable=a";
    assert_eq!(dimensions_of_copy(&nest(copy, "", "a[y][x] += a[y + 1][x];")), [2, 10]);
    assert_eq!(dimensions_of_copy(&nest(copy, "", "b[y][x] = a[x][y];")), [10, 1]);
}

#[test]
fn a_tile_of_a_bare_pointer_stays_between_what_the_program_touches() {
    let source = |access: &str| {
        format!(
            "void f(const int *a, int *b) {{
               for (int y = 0; y < 4; y++) {{
                 #pragma gatelens copy variable=a
                 for (int x = 0; x < 20; x++) {access} b[y * 20 + x] = a[y * 20 + x] + 1;
               }}
             }}"
        )
    };
    assert!(matches!(outcome(&source("")), Ok(Made::Copy { is_written_back: false, .. })));
    assert_eq!(outcome(&source("if (b[x] & 1)")), Err(Hindrance::MayLeaveArray));
}

#[test]
fn a_whole_copy_serves_callees_and_is_written_back() {
    let source =
        "static void count(short *bins, int n) { for (int i = 0; i < n; i++) bins[i * i % 7]++; }
                  void f(short bins[7], int n) {
                    #pragma gatelens copy variable=bins
                    count(bins, n + 20);
                  }";
    assert!(matches!(outcome(source), Ok(Made::Copy { is_written_back: true, .. })));
}

#[test]
fn an_array_that_others_can_watch_is_not_copied() {
    let copy = |signature: &str, body: &str| {
        let source = format!("{signature} {{\n#pragma gatelens copy variable=a\n{body} }}");
        outcome(&source).unwrap_err()
    };
    assert_eq!(copy("int f(int *a)", "return a[1];"), Hindrance::UnknownSize);
    assert!(matches!(
        copy("int f(volatile int a[4])", "return a[1];"),
        Hindrance::OrderedEffect(_)
    ));
    assert!(matches!(
        copy("int *f(int a[4])", "return a + (a[0] & 1);"),
        Hindrance::OtherPointer(_)
    ));
}

fn random_nest(random: &mut fastrand::Rng) -> String {
    let element = |random: &mut fastrand::Rng, array: &str| {
        let [down, across] = [0; 2].map(|_| random.i32(-1..=1));
        match random.u8(..12) {
            0 => format!("{array}[x + {across}][y + {down}]"),
            1 => format!("{array}[y + {down}][1]"),
            2 => format!("{array}[y + {down}][12 - x]"),
            _ => format!("{array}[y + {down}][x + {across}]"),
        }
    };
    let reads = Vec::from_iter(
        (0..random.u32(2..6)).map(|at| format!("{} * {}", element(random, "a"), 2 * at + 3)),
    );
    let written = random.choice(["a", "b", "b"]).unwrap();
    let target = element(random, written);
    let [rows, columns] = [0; 2].map(|_| random.u32(1..7));
    let mut choose = |choices: &[&str]| choices[random.usize(..choices.len())].to_owned();
    let order = choose(&[
        "",
        "",
        "#pragma gatelens interchange",
        &format!("#pragma gatelens interleave rows={rows}"),
        &format!("#pragma gatelens tile rows={rows} columns={columns}"),
    ]);
    let copy = "#pragma gatelens copy variable=a";
    let stencil = "#pragma HLS array_stencil variable=a";
    let of_top = choose(&["", "", copy]);
    let of_row = choose(&["", "", copy, "#pragma gatelens copy variable=b"]);
    let of_column = choose(&["", stencil, stencil, copy]);
    let factor = choose(&["1", "1", "2"]);
    let down = choose(&["y = 1; y < 11; y++", "y = 10; y > 1; y--", "y = 1; y < 10; y += 2"]);
    let along = choose(&["x = 1; x < 11; x++", "x = 1; x < 11; x++", "x = 10; x > 0; x--"]);
    let start = choose(&["1", "b[y][0]", "a[y][1]", "y", "total"]);
    let condition = choose(&["", "", "if (sum & 2)", "if (x != y)"]);
    let end = choose(&["", "b[y][15] = sum;", "a[y][10] = sum;", "total = total * 3 + sum;"]);
    let reads = reads.join(" + ");
    format!(
        "unsigned f(unsigned a[12][16], unsigned b[12][16], unsigned total) {{
           {of_top}
           for (int {down}) {{
             {order}
             {of_row}
             unsigned sum = {start};
             for (int {along}) {{
               {of_column}
               #pragma HLS unroll factor={factor}
               sum = sum * 5 + {reads};
               {condition} {target} = sum;
             }}
             {end}
           }}
           return total;
         }}"
    )
}

#[test]
fn random_nests_are_moved_rightly_or_refused() {
    let rounds = std::env::var("GATELENS_MOVE_SEEDS").map_or(25, |it| it.parse().unwrap());
    let mut made = 0;
    for seed in 0..rounds {
        let program = moved(&random_nest(&mut fastrand::Rng::with_seed(seed)));
        made += outcomes(&program).iter().flatten().count() as u64;
    }
    assert!(2 * made >= rounds, "only {made} moves were made");
}
