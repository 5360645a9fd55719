//! What a pragma can say, and how each is written.

use std::fmt::{self, Display};

use super::Signals;
use super::constraint::{Constraint, Packing};
use super::{Dependence, PartitionStyle, Pipelining, Protocol, RamType, Space, Storage, Streaming};

/// It prints as what follows `#pragma`, and the front end reads that back to an equal value.
#[derive(Clone, Debug, PartialEq)]
pub enum Directive {
    Pipeline(Pipelining),
    Unroll(Unrolling),
    /// `unroll region`, which speaks of the loops inside the loop or function that it stands in.
    UnrollInside(Unrolling),
    /// The hints of Intel, clang and GCC, which stand before their loop.
    NextLoop(Vec<LoopWish>),
    Kernel(KernelHint),
    Flatten {
        is_on: bool,
    },
    TripCount {
        least: u64,
        most: u64,
    },
    Dependence(Dependence),
    Inline(InlineWish),
    Partition {
        variable: String,
        style: PartitionStyle,
        /// Left out, it is the first.
        dimension: Option<u32>,
    },
    Reshape {
        variable: String,
        style: PartitionStyle,
        dimension: Option<u32>,
    },
    Pack {
        variable: String,
        packing: Packing,
    },
    Constraint(Constraint),
    Storage {
        variable: String,
        storage: Storage,
    },
    Dataflow,
    Stream {
        variable: String,
        streaming: Streaming,
    },
    Interface {
        /// An argument's name, or `return`.
        name: String,
        port: Port,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Complete,
    By(u32),
}

/// Intel's attributes of an OpenCL kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelHint {
    /// `num_simd_work_items`.
    Lanes(u32),
    /// `max_global_work_dim`.
    MostDimensions(u32),
}

/// What `ivdep` promises of a loop's iterations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Independence {
    /// Intel's: they do not meet, in this array or in any, or not within this distance.
    Of { array: Option<String>, distance: Option<u32> },
    /// GCC's: they could run as lanes, one statement at a time.
    AsLanes,
}

/// What a hint asks of a loop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoopWish {
    Unroll(Unrolling),
    Vectorise {
        width: Option<u32>,
    },
    StayScalar,
    Interleave {
        count: Option<u32>,
    },
    /// Lanes are masked in the last iteration, in place of a scalar copy of the loop.
    Predicate {
        is_on: bool,
    },
    Distribute {
        is_on: bool,
    },
    /// Unlike `#pragma HLS pipeline`, it unrolls nothing.
    Pipeline(Pipelining),
    /// So many loops, this one included, or all.
    Coalesce {
        levels: Option<u32>,
    },
    Independent(Independence),
    /// A setting of `#pragma clang loop` on which LLVM makes no remark.
    Other {
        key: String,
        value: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InlineWish {
    Off,
    /// The function goes into its callers.
    Itself,
    /// `region`: the functions that it calls go into it.
    Callees,
    /// `recursive`: it goes into its callers, with all that it calls however indirectly.
    Recursive,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Port {
    Axi {
        bundle: Option<String>,
        address: Option<AddressMode>,
    },
    /// `bram`. Only in a flow do its signals differ from those of `ap_memory`.
    Ram(Option<RamType>),
    Memory(Option<RamType>),
    ControlRegister {
        bundle: Option<String>,
        offset: Option<u32>,
    },
    /// A value without a handshake of its own, as without a pragma.
    Plain,
    /// A value with a valid, an acknowledge or both.
    Signalled(Signals),
    /// `ap_ctrl_chain`: `ap_done` stays high until `ap_continue`.
    Chain,
    /// `ap_start` and `ap_done`, as without a pragma.
    Handshake,
    /// `ap_ctrl_none`: the design runs freely.
    NoHandshake,
    Stream(Protocol),
}

/// Where an AXI master takes a buffer's address from: the `offset` of `m_axi`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    Register,
    InputPort,
    Zero,
}

impl Display for Directive {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let words = match self {
            Self::Pipeline(Pipelining::Off) => "pipeline off".into(),
            Self::Pipeline(Pipelining::On { ii }) => format!("pipeline{}", setting("II", *ii)),
            Self::Unroll(unrolling) => format!("unroll{}", unroll_factor(*unrolling)),
            Self::UnrollInside(unrolling) => format!("unroll region{}", unroll_factor(*unrolling)),
            Self::NextLoop(wishes) => return out.write_str(&loop_hints(wishes)),
            Self::Kernel(KernelHint::Lanes(lanes)) => {
                return write!(out, "num_simd_work_items({lanes})");
            }
            Self::Kernel(KernelHint::MostDimensions(most)) => {
                return write!(out, "max_global_work_dim({most})");
            }
            Self::Flatten { is_on: true } => "loop_flatten".into(),
            Self::Flatten { is_on: false } => "loop_flatten off".into(),
            Self::TripCount { least, most } => format!("loop_tripcount min={least} max={most}"),
            Self::Dependence(promise) => dependence(promise),
            Self::Inline(InlineWish::Off) => "inline off".into(),
            Self::Inline(InlineWish::Itself) => "inline".into(),
            Self::Inline(InlineWish::Callees) => "inline region".into(),
            Self::Inline(InlineWish::Recursive) => "inline recursive".into(),
            Self::Partition { variable, style, dimension } => {
                format!("array_partition {}", splitting(variable, *style, *dimension))
            }
            Self::Reshape { variable, style, dimension } => {
                format!("array_reshape {}", splitting(variable, *style, *dimension))
            }
            Self::Pack { variable, packing } => packing.words(variable),
            Self::Constraint(Constraint::Move(asked)) => {
                return write!(out, "{} {asked}", asked.maker());
            }
            Self::Constraint(constraint) => constraint.to_string(),
            Self::Storage { variable, storage } => bind_storage(variable, *storage),
            Self::Dataflow => "dataflow".into(),
            Self::Stream { variable, streaming: Streaming { is_fifo, depth } } => {
                let kind = if *is_fifo { "" } else { " type=pipo" };
                format!("stream variable={variable}{kind}{}", setting("depth", *depth))
            }
            Self::Interface { name, port } => interface(name, port),
        };
        write!(out, "HLS {words}")
    }
}

/// ` key=value`, or nothing.
fn setting(key: &str, value: Option<impl Display>) -> String {
    match value {
        Some(value) => format!(" {key}={value}"),
        None => String::new(),
    }
}

fn splitting(variable: &str, style: PartitionStyle, dimension: Option<u32>) -> String {
    let factor = setting("factor", style.factor());
    format!("variable={variable} {}{factor}{}", style.word(), setting("dim", dimension))
}

fn unroll_factor(unrolling: Unrolling) -> String {
    match unrolling {
        Unrolling::Complete => String::new(),
        Unrolling::By(factor) => format!(" factor={factor}"),
    }
}

fn loop_hints(wishes: &[LoopWish]) -> String {
    let maker = match wishes.first() {
        Some(LoopWish::Independent(Independence::Of { .. })) => "ivdep ",
        Some(LoopWish::Independent(Independence::AsLanes) | LoopWish::Coalesce { .. }) => "",
        _ => "clang loop ",
    };
    let mut hints: Vec<String> = Vec::new();
    for wish in wishes {
        let is_safety = matches!(wish, LoopWish::Independent(_)) && maker == "clang loop ";
        match hints.pop_if(|_| is_safety) {
            Some(last) => hints.push(str::replace(&last, "enable", "assume_safety")),
            None => hints.push(loop_hint(wish)),
        }
    }
    format!("{maker}{}", hints.join(" ")).trim_end().to_owned()
}

fn loop_hint(wish: &LoopWish) -> String {
    let switch = |is_on: bool| if is_on { "enable" } else { "disable" };
    match wish {
        LoopWish::Predicate { is_on } => format!("vectorize_predicate({})", switch(*is_on)),
        LoopWish::Distribute { is_on } => format!("distribute({})", switch(*is_on)),
        LoopWish::Pipeline(Pipelining::Off) => "pipeline(disable)".into(),
        LoopWish::Pipeline(Pipelining::On { ii }) => {
            format!("pipeline_initiation_interval({})", ii.unwrap_or(1))
        }
        LoopWish::Coalesce { levels: None } => "loop_coalesce".into(),
        LoopWish::Coalesce { levels: Some(levels) } => format!("loop_coalesce {levels}"),
        LoopWish::Independent(Independence::AsLanes) => "GCC ivdep".into(),
        LoopWish::Independent(Independence::Of { array, distance }) => {
            let array = array.iter().map(|name| format!("array({name})"));
            let distance = distance.iter().map(|distance| format!("safelen({distance})"));
            Vec::from_iter(array.chain(distance)).join(" ")
        }
        LoopWish::Unroll(Unrolling::Complete) => "unroll(full)".into(),
        LoopWish::Unroll(Unrolling::By(count)) => format!("unroll_count({count})"),
        LoopWish::Vectorise { width: None } => "vectorize(enable)".into(),
        LoopWish::Vectorise { width: Some(width) } => format!("vectorize_width({width})"),
        LoopWish::StayScalar => "vectorize(disable)".into(),
        LoopWish::Interleave { count: None } => "interleave(enable)".into(),
        LoopWish::Interleave { count: Some(count) } => format!("interleave_count({count})"),
        LoopWish::Other { key, value } => format!("{key}({value})"),
    }
}

fn dependence(promise: &Dependence) -> String {
    let subject = match &promise.variable {
        Some(subject) => format!("variable={}", subject.name),
        None => "array".into(),
    };
    let scope = if promise.between_iterations { "inter" } else { "intra" };
    // A pragma names one direction, or else means all three.
    let direction = match promise.directions {
        [true, false, false] => " RAW",
        [false, true, false] => " WAR",
        [false, false, true] => " WAW",
        _ => "",
    };
    let is_dependent = promise.distance.is_some();
    let distance = setting("distance", promise.distance);
    format!("dependence {subject} {scope}{direction} {is_dependent}{distance}")
}

fn bind_storage(variable: &str, Storage { space, ram_type }: Storage) -> String {
    let ram_type = ram_type.map(RamType::word);
    // A ROM is a type of memory, and leaves open what it is made of.
    if space == Space::Rom {
        return format!("bind_storage variable={variable} type={}", ram_type.unwrap_or("rom"));
    }
    format!("bind_storage variable={variable}{} impl={}", setting("type", ram_type), space.word())
}

fn interface(name: &str, port: &Port) -> String {
    match port {
        Port::Axi { bundle, address } => {
            let offset = address.map(|mode| match mode {
                AddressMode::Register => "slave",
                AddressMode::InputPort => "direct",
                AddressMode::Zero => "off",
            });
            let bundle = setting("bundle", bundle.as_ref());
            format!("interface m_axi port={name}{bundle}{}", setting("offset", offset))
        }
        Port::Ram(ram_type) => {
            let ram_type = setting("storage_type", ram_type.map(RamType::word));
            format!("interface bram port={name}{ram_type}")
        }
        Port::Memory(ram_type) => {
            let ram_type = setting("storage_type", ram_type.map(RamType::word));
            format!("interface ap_memory port={name}{ram_type}")
        }
        Port::Signalled(signals) => format!("interface {} port={name}", signals.word()),
        Port::Chain => format!("interface ap_ctrl_chain port={name}"),
        Port::ControlRegister { bundle, offset } => {
            let bundle = setting("bundle", bundle.as_ref());
            format!("interface s_axilite port={name}{bundle}{}", setting("offset", *offset))
        }
        Port::Plain => format!("interface ap_none port={name}"),
        Port::Handshake => format!("interface ap_ctrl_hs port={name}"),
        Port::NoHandshake => format!("interface ap_ctrl_none port={name}"),
        Port::Stream(protocol) => format!("interface {} port={name}", protocol.word()),
    }
}
