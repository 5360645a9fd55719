//! The words for what the front end did with pragmas, and for what LLVM made of those on loops.

use super::{Finding, Verdict, unite};
use crate::explain::loops::not_vectorised;
use crate::frontend::Translation;
use crate::frontend::evidence::{
    Connected, Misplaced, Settled, Transformed, Unreadable, Unsupported,
};

pub fn findings(translation: &Translation) -> Vec<Finding> {
    let mut findings = Vec::new();
    for outcome in &translation.outcomes {
        findings.push(settled(&outcome.evidence).on(outcome.pragma));
    }
    let of_loops = translation.loop_outcomes.iter();
    let of_loops = of_loops.map(|outcome| transformed(&outcome.evidence).on(outcome.pragma));
    findings.extend(unite(of_loops.collect()));
    findings
}

const LOOP_IS_UNROLLED: &str = "its loop is unrolled completely";

fn settled(evidence: &Settled) -> Verdict {
    match evidence {
        Settled::Unreadable(why) => Verdict::ignored(unreadable(why)),
        Settled::Misplaced(why) => Verdict::ignored(misplaced(why)),
        Settled::IdleSettings(settings) => {
            let verb = if settings.len() == 1 { "has" } else { "have" };
            Verdict::relaxed(format!("`{}` {verb} no effect here", settings.join("` and `")))
        }
        Settled::Superseded { by_line } => {
            Verdict::ignored(format!("the pragma at line {by_line} takes its place"))
        }
        Settled::LoopUnrolled => Verdict::ignored(LOOP_IS_UNROLLED),
        Settled::LoopUnrolledAndStraightened => {
            Verdict::relaxed(format!("{LOOP_IS_UNROLLED}, and so is all that lies under it"))
        }
        Settled::Interface(how) => connected(how),
        Settled::ConditionDiffers => Verdict::ignored(
            "its condition holds in only some instances of the template, and they share this pragma",
        ),
        Settled::NumbersDiffer => Verdict::relaxed(
            "the instances of the template share this pragma, and all take the largest of their numbers",
        ),
        Settled::PassedInPart { name } => Verdict::relaxed(format!(
            "it holds only where a call passes a whole array for `{name}`"
        )),
    }
}

fn unreadable(why: &Unreadable) -> String {
    match why {
        Unreadable::LacksHls { name } => {
            format!("it lacks `HLS`; did you mean `#pragma HLS {name}`?")
        }
        Unreadable::LacksGatelens { name } => {
            format!("it lacks `gatelens`; did you mean `#pragma gatelens {name}`?")
        }
        Unreadable::ForAnotherCompiler { name, likely } => {
            format!("`{name}` means nothing to this compiler{}", guess(likely))
        }
        Unreadable::ConditionIsFalse => "its condition is false".into(),
        Unreadable::NoDirective => "it names no directive".into(),
        Unreadable::UnknownDirective { name, likely } => {
            format!("there is no directive `{name}`{}", guess(likely))
        }
        Unreadable::Unsupported { name, topic } => {
            format!("`{name}` is not supported: {}", instead_of(*topic))
        }
        Unreadable::UnknownSetting { name, key, likely } => {
            format!("`{name}` has no setting `{key}`{}", guess(likely))
        }
        Unreadable::UnknownMode { key, given, modes, likely: None } => {
            format!("`{key}` cannot be `{given}`, only one of: {modes}")
        }
        Unreadable::UnknownMode { key, given, likely, .. } => {
            format!("`{key}` cannot be `{given}`{}", guess(likely))
        }
        Unreadable::NeedsName { key } => format!("it needs `{key}=` and a name"),
        Unreadable::NeedsNumber { key } => format!("`{key}` needs `=` and a number"),
        Unreadable::NeedsArgument { name } => format!("`{name}` needs an argument"),
        Unreadable::NotConstant { expression } => format!("`{expression}` is not a constant here"),
        Unreadable::OutOfRange { key, number, range } => {
            let least = range.start();
            let most = range.end();
            format!("`{key}` is {number}, and must lie between {least} and {most}")
        }
        Unreadable::StyleNeedsFactor { style } => {
            format!("`{style}` needs a `factor=`, the number of banks")
        }
        Unreadable::FactorNeedsStyle => "a `factor` needs `cyclic` or `block`".into(),
        Unreadable::NeedsMostTrips => "it needs `max=` and a number".into(),
        Unreadable::LeastAboveMost { least } => format!("`min` is {least}, more than `max`"),
        Unreadable::Fifo => "a FIFO's kind of RAM follows from its size".into(),
        Unreadable::NeedsKindOfMemory => {
            "it names no kind of memory; add `impl=bram`, `lutram`, `uram`, `register` or `ddr`"
                .into()
        }
        Unreadable::NeedsPortMode => {
            "it needs a mode, such as `m_axi`, `bram`, `s_axilite` or `axis`".into()
        }
    }
}

fn guess(likely: &Option<String>) -> String {
    match likely {
        Some(word) => format!("; did you mean `{word}`?"),
        None => String::new(),
    }
}

fn instead_of(topic: Unsupported) -> &'static str {
    match topic {
        Unsupported::Mapping => "each array has a memory of its own",
        Unsupported::Timing => "the schedule is as short as the clock allows",
        Unsupported::Other => "it has no counterpart here",
    }
}

fn misplaced(why: &Misplaced) -> String {
    match why {
        Misplaced::OutsideDesign { top } => {
            format!("it is not inside `{top}` or a function that it calls")
        }
        Misplaced::UnknownFunction { top, name, likely } => {
            format!("`{name}` is not `{top}` or a function that it calls{}", guess(likely))
        }
        Misplaced::UnknownLabel { function, label, likely } => {
            format!("`{function}` has no loop with the label `{label}`{}", guess(likely))
        }
        Misplaced::OutsideLoop => {
            "it is not inside a loop; put it first in the loop's body, after the `{`".into()
        }
        Misplaced::NoLoopFollows => "no loop follows it".into(),
        Misplaced::NoLoopInside => {
            "`region` unrolls the loops inside the body that it stands in, and there are none"
                .into()
        }
        Misplaced::FunctionHasNoLoop => "its function has no loop".into(),
        Misplaced::NothingToTurnOff => {
            "calls overlap only where a loop is pipelined; to prevent that, put it in that loop"
                .into()
        }
        Misplaced::NotOnTheKernel { top } => {
            format!(
                "it is an attribute of an OpenCL kernel, and does not stand on the top, `{top}`"
            )
        }
        Misplaced::TopHasNoCaller => "the top function has no caller to go into".into(),
        Misplaced::NothingIsCalled => "no function is called here".into(),
        Misplaced::UnknownCallee { name, likely } => {
            format!("no function named `{name}` is called here{}", guess(likely))
        }
        Misplaced::UnknownMember { object, name, likely } => {
            format!("`{object}` has no member named `{name}`{}", guess(likely))
        }
        Misplaced::UnknownVariable { function, name, likely } => {
            format!("`{function}` uses no variable named `{name}`{}", guess(likely))
        }
        Misplaced::PortOutsideTop { top } => format!("only the top function, `{top}`, has ports"),
        Misplaced::MemoryPortForReturn => "`return` can only be `s_axilite` or `ap_ctrl_hs`".into(),
        Misplaced::NotAnArgument { name } => format!("`{name}` is not an argument"),
        Misplaced::NeedsFlow => {
            "it counts only in one of Vitis's flows; pass `--flow vivado` or `--flow vitis`".into()
        }
        Misplaced::HandshakeForArgument => {
            "`ap_ctrl_hs` is the handshake of the call: write `port=return`".into()
        }
        Misplaced::PlainPortForPointer { name } => {
            format!("`{name}` is reached through its address: use `m_axi` or `bram`")
        }
        Misplaced::MemoryPortForValue { name } => {
            format!("`{name}` is passed by value, so it has no memory to connect")
        }
    }
}

fn connected(how: &Connected) -> Verdict {
    match how {
        Connected::ControlRegisters => {
            Verdict::applied("the host starts the call and sees its end through control registers")
        }
        Connected::Handshake => {
            Verdict::applied("a call begins with `ap_start` and ends with `ap_done`")
        }
        Connected::PlainResult => Verdict::applied("the result has no handshake of its own"),
        Connected::PlainArgument { name } => {
            Verdict::applied(format!("`{name}` has no handshake of its own"))
        }
        Connected::OtherControlBundle { bundle, used } => Verdict::relaxed(format!(
            "`bundle={bundle}` has no effect here, as all registers are in `s_axi_{used}`"
        )),
        Connected::AddressAtInput { name } => Verdict::relaxed(format!(
            "the address of `{name}` is an input port; `s_axilite port={name}` makes it a register"
        )),
        Connected::AddressInRegister { name } => Verdict::relaxed(format!(
            "the address of `{name}` is in a control register, as an `s_axilite` pragma asks"
        )),
        Connected::AddressStillGiven { name } => {
            Verdict::relaxed(format!("the host still gives the address of `{name}`"))
        }
    }
}

fn transformed(evidence: &Transformed) -> Verdict {
    match *evidence {
        Transformed::Unrolled => Verdict::applied("the loop is unrolled completely"),
        Transformed::NotUnrolled => Verdict::applied("the loop is not unrolled"),
        Transformed::NoLoopLeft => Verdict::applied("no loop is left"),
        Transformed::UnrolledBy { iterations_at_once } => {
            Verdict::applied(format!("each iteration does the work of {iterations_at_once}"))
        }
        Transformed::UnrolledOnlyBy { factor } => {
            Verdict::relaxed(format!("LLVM could only unroll the loop by {factor}"))
        }
        Transformed::SomeCopiesUnrolled => {
            Verdict::relaxed("only some copies of the loop could be unrolled")
        }
        Transformed::VectorIterationsUnrolled => {
            Verdict::applied("its vectorised iterations are unrolled completely")
        }
        Transformed::UnrolledByPipeline => {
            Verdict::ignored("a `pipeline` pragma around the loop unrolls it completely")
        }
        Transformed::TripsNotConstant => {
            Verdict::ignored("the number of iterations is not a constant; give a `factor=`")
        }
        Transformed::CannotUnroll => {
            Verdict::ignored("LLVM cannot unroll a loop of this shape, or not that far")
        }
        Transformed::NothingToVectorise => Verdict::ignored(LOOP_IS_UNROLLED),
        Transformed::Vectorised { width, asked } => {
            against_asked(format!("{width} iterations run at once"), width, asked)
        }
        Transformed::NotVectorised(Some(why)) => Verdict::ignored(not_vectorised(why)),
        Transformed::NotVectorised(None) => Verdict::ignored("LLVM left the loop scalar"),
        Transformed::StaysScalar => Verdict::applied("the loop stays scalar"),
        Transformed::Interleaved { copies, asked } => {
            against_asked(format!("the body has {copies} copies"), copies, asked)
        }
        Transformed::KeptUninterleaved => Verdict::applied("the loop is not interleaved"),
        Transformed::NotInterleaved => Verdict::ignored("LLVM did not interleave the loop"),
        Transformed::Distributed => Verdict::applied("the loop is split into several"),
        Transformed::KeptWhole => Verdict::applied("the loop is not split"),
        Transformed::NotDistributed => {
            Verdict::ignored("LLVM found no dependence that a loop of its own would isolate")
        }
        Transformed::LeftToLlvm { ref key } => Verdict::relaxed(format!(
            "`{key}` is left to LLVM, which does not say what it made of it"
        )),
    }
}

/// `done` tells of the number that was `made`.
fn against_asked(done: String, made: u32, asked: Option<u32>) -> Verdict {
    match asked {
        Some(asked) if asked != made => Verdict::relaxed(format!("{done}, and not {asked}")),
        _ => Verdict::applied(done),
    }
}
