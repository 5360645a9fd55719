//! A `.ll` file may hold anything. Whatever is done to one, it is compiled or refused, without a
//! panic.

use std::panic::catch_unwind;

use fastrand::Rng;

use super::Subject;
use crate::compile::compile;
use crate::frontend::{Session, translate};

const C_SOURCE: &str = "#include <stdio.h>\n#include <string.h>
    struct node { short key; struct node *next; float weight[2]; };
    static struct node last = {3, 0, {1, 2}}, first = {4, &last};
    static int twice(int x) { return 2 * x; }
    static int flip(int x) { return ~x; }
    int (*steps[2])(int) = {twice, flip};
    long top(const int *in, int *out, int n) {
        int own[24], sum = 0;
        memcpy(own, in, sizeof own);
        for (int i = 0; i < n; i++) sum += out[i] = in[i] > 3 ? in[i] / 3 : own[i & 7];
        for (struct node *at = &first; at; at = at->next) sum += at->key++ * at->weight[n & 1];
        switch (sum) { case 1: printf(\"%d %s\\n\", n, \"x\"); case 7: out[2] = 0; break; case 9: return 2; }
        return steps[n & 1](sum) + __builtin_popcount(n);
    }";
const KERNEL: &str = "__kernel void top(__global const int4 *in, __global float *out, __local int *tile) {
        int4 x = add_sat(in[get_global_id(0)], vload4(1, (__global const int *)in));
        for (int i = 0; i < 3; i++) { tile[get_local_id(0)] = x.y + i; barrier(CLK_LOCAL_MEM_FENCE); x.yx += tile[i]; }
        atomic_inc(tile);
        vstore4(convert_float4_rtz(shuffle(x, as_uint4(x))), get_global_id(0), out);
    }";

const ODD_WORDS: &str = "0 -1 1 i1 i7 i128 i129 i0 4294967296 18446744073709551615 void undef poison null half x86_fp80 \
    zeroinitializer <0 [0 { } ( ) , ! \" %0 @top label é";

fn damage(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(' ').collect()).collect();
    for _ in 0..random.u32(1..4) {
        // Most lines are metadata, and most of the compiler is about the others.
        let mut pick = || {
            let mut tries =
                std::iter::repeat_with(|| random.usize(..lines.len())).take(4).peekable();
            let first = *tries.peek().unwrap();
            tries.find(|&at| !lines[at][0].starts_with('!')).unwrap_or(first)
        };
        let (at, other) = (pick(), pick());
        let word = random.usize(..lines[at].len());
        let is_alike = |candidate: &&&str| {
            let kind = |word: &str| {
                (
                    word.chars().next().map(|c| if c.is_numeric() { '0' } else { c }),
                    word.ends_with(','),
                )
            };
            kind(candidate) == kind(lines[at][word])
        };
        match random.u32(..10) {
            0 => drop(lines.remove(at)),
            1 => lines.swap(at, other),
            2 => lines.insert(at, lines[other].clone()),
            3 => lines[at].truncate(word + 1),
            4 | 5 => {
                lines[at][word] = random.choice(ODD_WORDS.split(' ').collect::<Vec<_>>()).unwrap()
            }
            _ => {
                lines[at][word] = random
                    .choice(lines.iter().flatten().filter(is_alike).collect::<Vec<_>>())
                    .unwrap()
            }
        }
    }
    lines.iter().map(|line| line.join(" ") + "\n").collect()
}

#[test]
fn damaged_ir_is_compiled_or_refused() {
    let originals = [("k.c", C_SOURCE), ("k.cl", KERNEL)].map(|(name, text)| {
        let mut subject = Subject::new(name, text);
        subject.options.width = 4;
        translate(&crate::compile::stage_options::frontend(&subject.options), &mut Session::new())
            .unwrap()
            .after
            .text
            .clone()
    });
    let (mut rounds, mut accepted, mut panics) = (0, 0, Vec::new());
    for seed in crate::fuzzing::rounds(300).map(|seed| seed as usize) {
        rounds += 1;
        let mut subject =
            Subject::new("k.ll", &damage(&originals[seed % 2], &mut Rng::with_seed(seed as u64)));
        subject.options.width = [1, 2][seed / 2 % 2];
        match catch_unwind(|| compile(&subject.options, &mut Session::new()).is_ok()) {
            Ok(is_accepted) => accepted += usize::from(is_accepted),
            Err(_) => panics.push(subject.folder.keep()),
        }
    }
    println!("{accepted} of {rounds} were accepted");
    assert!(panics.is_empty(), "the files that panic are in {panics:#?}");
    assert!((rounds / 10..rounds).contains(&accepted), "{accepted} of {rounds} were accepted");
}
