//! Calls of small designs: what lasts between them, and what processes do to each other.

use std::sync::atomic::AtomicBool;

use super::depths::DepthTrials;
use super::inputs::stimulus;
use super::trace::{Ending, Run};
use super::{Simulator, simulate};
use crate::bits::Bits;
use crate::design::Design;
use crate::testing::Kernel;

fn design(source: &str) -> Design {
    let source = format!("#include <hls_stream.h>\ntypedef hls::stream<int> link;\n{source}");
    Kernel::named("kernel.cpp", &source).on_chip().design()
}

fn call(design: &Design) -> Run {
    simulate(design, &stimulus(design).unwrap(), &AtomicBool::new(false), &|_| ())
}

/// So many stages, each of which passes 200 words on.
fn chain(stages: usize) -> Design {
    let calls: String = (0..stages).map(|n| format!("pass(s[{n}], s[{n} + 1]);\n")).collect();
    design(&format!(
        "static void pass(link &from, link &to) {{ for (int i = 0; i < 200; i++) to << from.read() + 1; }}
        void top(link &in, link &out) {{
        #pragma HLS dataflow
            link s[{stages} + 1];
            pass(in, s[0]);
            {calls}
            pass(s[{stages}], out);
        }}"
    ))
}

/// `early` must hold ten words before the consumer gets to it.
fn late_reader(depth: u32) -> Design {
    design(&format!(
        "void top(link &out) {{
        #pragma HLS dataflow
            hls::stream<int, {depth}> early;
            link go;
            for (int i = 0; i < 11; i++) if (i < 10) early << i; else go << 5;
            for (int i = 0; i < 11; i++) out << (i == 0 ? go : early).read();
        }}"
    ))
}

#[test]
fn statics_and_fifos_last_from_call_to_call() {
    let design = design(
        "int top() {
            static hls::stream<int, 4> queue;
            static int calls;
            queue << ++calls * 10;
            return calls > 2 ? queue.read() : 0;
        }",
    );
    let (mut simulator, stimulus) = (Simulator::new(&design), stimulus(&design).unwrap());
    let results =
        [(); 4].map(|()| simulator.call(&stimulus, &AtomicBool::new(false), &|_| ()).ending);
    assert_eq!(results, [0_u128, 0, 10, 20].map(|it| Ending::Returned(Some(Bits::from(it)))));
}

#[test]
fn each_stage_of_a_chain_adds_one_cycle() {
    let [short, long] = [1, 9].map(|stages| call(&chain(stages)).cycles);
    assert!(short < 210, "{short}");
    assert_eq!(long, short + 8);
}

#[test]
fn a_deadlock_ends_the_run_with_its_ring_and_the_least_cure() {
    let design = late_reader(3);
    let run = call(&design);
    let deadlock = run.deadlock().unwrap();
    let name = |channel| design.program.channel_name(channel);
    let ring = Vec::from_iter(deadlock.stuck.iter().map(|it| (name(it.channel), it.is_full)));
    assert!(deadlock.is_ring && run.cycles < 10, "{}", run.cycles);
    assert_eq!(ring, [("early", true), ("go", false)]);
    assert_eq!(
        Vec::from_iter(deadlock.cure.iter().map(|&(id, depth)| (name(id), depth))),
        [("early", 10)]
    );
    assert!(call(&late_reader(10)).has_returned());
    assert!(!call(&late_reader(9)).has_returned());
}

#[test]
fn a_trial_of_a_depth_takes_the_cycles_of_a_build_with_it() {
    let design = late_reader(64);
    let (inputs, cancel) = (stimulus(&design).unwrap(), AtomicBool::new(false));
    let mut channels = design.program.dataflow.channels.keys();
    let early = channels.find(|&id| design.program.channel_name(id) == "early").unwrap();
    let (cycles, least) =
        DepthTrials::new(Simulator::new(&design), &inputs, &cancel).least_for_speed(early).unwrap();
    assert_eq!((cycles, least), (call(&late_reader(least)).cycles, 10));
}
