use crate::transform::analysis::cfg::Cfg;
use crate::transform::analysis::nest::{Meeting, Nest};
use crate::transform::testing::{from_c, propagated, top};

const ONE_LOOP: &str = "for (long i = 0; i < 100; i++)";
const TWO_LOOPS: &str = "for (long i = 0; i < 40; i++) for (long j = 0; j < 50; j++)";

/// When the statement's one load may read what its one store wrote in an earlier iteration. The
/// array is volatile, so that LLVM leaves both where they are.
#[track_caller]
fn check(loops: &str, statement: &str, expected: Meeting) {
    let source = format!("void f(volatile int *a, long n) {{ {loops} {statement} }}");
    let (program, facts) = propagated(&from_c(&source));
    let function = top(&program);
    let cfg = Cfg::new(function);
    let loops: Vec<_> = cfg.loops.keys().collect();
    let nest = Nest::new(function, &cfg, &facts, &loops);
    let accesses: Vec<_> =
        cfg.instructions(function).filter(|value| nest.subscripts.contains_key(value)).collect();
    let [load, store] = accesses[..] else { panic!("not two accesses in\n{program}") };
    assert_eq!(nest.meeting(store, load), expected);
}

#[test]
fn a_constant_difference_is_the_distance() {
    check(ONE_LOOP, "a[i + 3] = a[i] + 1;", Meeting::Proven(3));
}

#[test]
fn a_load_that_runs_ahead_never_meets_the_store() {
    check(ONE_LOOP, "a[i] = a[i + 3] + 1;", Meeting::Never);
}

#[test]
fn nor_does_one_that_is_further_behind_than_the_loop_is_long() {
    check(ONE_LOOP, "a[i + 100] = a[i] + 1;", Meeting::Never);
}

#[test]
fn even_and_odd_elements_never_meet() {
    check(ONE_LOOP, "a[2 * i] = a[4 * i + 1] + 1;", Meeting::Never);
}

#[test]
fn an_unknown_difference_is_assumed_to_be_one() {
    check(ONE_LOOP, "a[i + n] = a[i] + 1;", Meeting::Assumed);
}

#[test]
fn a_pointer_may_follow_a_counter_if_it_starts_in_step() {
    let from = |start| format!("volatile int *p = a + {start}; for (long i = 1; i < n; i++)");
    let statement = "{ p[3] = p[0] + 1; p = a + i; }";
    check(&from(0), statement, Meeting::Proven(3));
    check(&from(2), statement, Meeting::Assumed);
}

#[test]
fn a_remainder_comes_round() {
    check(ONE_LOOP, "a[i % 8] += 1;", Meeting::Proven(8));
}

#[test]
fn the_row_above_is_a_row_away() {
    check(TWO_LOOPS, "a[50 * i + j + 50] = a[50 * i + j] + 1;", Meeting::Proven(50));
}

#[test]
fn a_diagonal_neighbour_is_one_less() {
    check(TWO_LOOPS, "a[64 * i + j + 64] = a[64 * i + j + 1] + 1;", Meeting::Proven(49));
}

const ROWS: &str = "for (long i = 1; i < 40; i++) for (long j = 0; j < n; j++)";

#[test]
fn rows_that_fit_their_pitch_never_meet() {
    check(ROWS, "a[i * n + j] += 1;", Meeting::Never);
    check(ROWS, "a[i * n + j] = a[(i + 1) * n + j];", Meeting::Never);
}

#[test]
fn rows_that_may_overlap_are_assumed_to() {
    check(ROWS, "a[i * (n - 1) + j] += 1;", Meeting::Assumed);
    check(ROWS, "a[i * n + j + 1] = a[(i - 1) * n + j];", Meeting::Assumed);
}

#[test]
fn a_distance_within_such_a_row_is_still_exact() {
    let loops = "for (long i = 0; i < 40; i++) for (long j = 4; j < n; j++)";
    check(loops, "a[i * n + j] = a[i * n + j - 4];", Meeting::Proven(4));
}

#[test]
fn a_load_that_moves_faster_stays_ahead() {
    check(ONE_LOOP, "a[i] = a[2 * i];", Meeting::Never);
    check(ONE_LOOP, "a[2 * i] = a[i];", Meeting::Assumed);
}

#[test]
fn a_counter_that_wraps_comes_round() {
    let loops = |step| format!("for (long i = 0, c = 0; i < 100; i++, {step})");
    check(&loops("c = c == 11 ? 0 : c + 1"), "a[c] += 1;", Meeting::Proven(12));
    check(&loops("c = c >= 9 ? c - 9 : c + 3"), "a[c] += 1;", Meeting::Proven(4));
    check(&loops("c = (c + 1) % 12"), "a[c] = a[(c + 7) % 12];", Meeting::Proven(5));
}

#[test]
fn one_that_stops_or_has_no_fixed_end_does_not() {
    let loops = |step| format!("for (long i = 0, c = 0; i < 100; i++, {step})");
    check(&loops("c = c >= 11 ? 11 : c + 1"), "a[c] += 1;", Meeting::Assumed);
    check(&loops("c = c == n ? 0 : c + 1"), "a[c] += 1;", Meeting::Assumed);
}
