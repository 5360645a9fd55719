//! What a pragma asks for, or why it cannot be understood.

use super::settings::Settings;
use super::words::{CONDITION, Maker, Setting, Words};
use super::{hints, reading_constraints as constraints, reading_moves as moves};
use crate::directive::Constraint;
use crate::directive::{
    AddressMode, DEEPEST_CHANNEL, Dependence, Directive, InlineWish, PartitionStyle, Pipelining,
    Port, Protocol, RamType, Signals, Space, Storage, Streaming, Subject, Unrolling,
};
use crate::frontend::evidence::{Unreadable, Unsupported};
use crate::frontend::tokens::likely_spelling;

/// Each cycle of the II is a stage with a valid bit, so a longer one would fill the memory and then
/// the part.
pub const LONGEST_II: u32 = 65_536;

#[derive(Clone, PartialEq)]
pub struct Reading {
    pub directive: Directive,
    /// What some of its settings ask for besides.
    pub constraint: Option<Constraint>,
    /// The settings that are understood and change nothing, which the user must be told.
    pub idle_settings: Vec<String>,
}

pub(super) type Reader = fn(&Settings) -> Result<Directive, Unreadable>;

/// Each directive, with the settings that it may have.
const DIRECTIVES: [(&str, &str, Reader); 13] = [
    ("pipeline", "ii off rewind style enable_flush", pipeline),
    ("unroll", "factor off complete full skip_exit_check region", unroll),
    ("array_partition", "variable type factor dim complete cyclic block", partition),
    ("array_reshape", "variable type factor dim complete cyclic block", reshape),
    ("inline", "off recursive self region", inline),
    (
        "dependence",
        "variable type class direction distance dependent inter intra raw war waw \
         true false array pointer",
        dependence,
    ),
    ("loop_tripcount", "min max avg", trip_count),
    ("loop_flatten", "off", |settings| Ok(Directive::Flatten { is_on: !settings.flag("off") })),
    ("bind_storage", "variable type impl latency", storage),
    ("resource", "variable core latency", storage),
    ("dataflow", "disable_start_propagation interval", |_| Ok(Directive::Dataflow)),
    ("stream", "variable depth type off dim fifo pipo shared unsync", stream),
    ("interface", INTERFACE_SETTINGS, interface),
];

pub(super) const INTERFACE_SETTINGS: &str = "mode port bundle depth offset name register register_mode both \
    forward reverse off latency \
    storage_type storage_impl max_read_burst_length max_write_burst_length num_read_outstanding \
    num_write_outstanding max_widen_bitwidth m_axi s_axilite bram ap_memory ap_none ap_stable \
    ap_ctrl_hs ap_ctrl_none ap_ctrl_chain axis ap_fifo ap_hs ap_vld ap_ovld ap_ack";

/// Vitis directives that have no counterpart here.
const UNSUPPORTED: [(&str, Unsupported); 3] = [
    ("array_map", Unsupported::Mapping),
    ("protocol occurrence performance", Unsupported::Timing),
    ("expression_balance reset cache", Unsupported::Other),
];

impl Words {
    pub fn read(&self) -> Result<Reading, Unreadable> {
        let settings = Settings::new(&self.settings);
        if !settings.condition()? {
            return Err(Unreadable::ConditionIsFalse);
        }
        let directive = self.directive(&settings)?;
        Ok(Reading {
            constraint: constraints::beside(&directive, &settings),
            directive,
            idle_settings: if self.maker == Maker::Other { Vec::new() } else { settings.unread() },
        })
    }

    fn directive(&self, settings: &Settings) -> Result<Directive, Unreadable> {
        let name = self.name.as_str();
        let moves = || moves::OF_VITIS.iter().chain(&moves::OURS);
        let all = || DIRECTIVES.iter().chain(&constraints::DIRECTIVES).chain(moves());
        let known = all().find(|(known, ..)| *known == name);
        if self.maker == Maker::Other
            && let Some(hint) = hints::read(self, settings)?
        {
            return Ok(hint);
        }
        let is_ours = moves::OURS.iter().any(|(known, ..)| *known == name);
        if is_ours && self.maker != Maker::Gatelens {
            return Err(Unreadable::LacksGatelens { name: name.into() });
        }
        if known.is_some() && !is_ours && self.maker != Maker::Hls {
            return Err(Unreadable::LacksHls { name: name.into() });
        }
        if self.maker == Maker::Other {
            let makers = ["HLS", "gatelens", "unroll", "ivdep"];
            let likely = likely_spelling(name, makers).map(str::to_owned);
            return Err(Unreadable::ForAnotherCompiler { name: name.into(), likely });
        }
        let Some((_, allowed, read)) = known else {
            let unsupported =
                UNSUPPORTED.iter().find(|(names, _)| names.split(' ').any(|known| known == name));
            return Err(match unsupported {
                Some(&(_, topic)) => Unreadable::Unsupported { name: name.into(), topic },
                None if name.is_empty() => Unreadable::NoDirective,
                None => {
                    let names = all().map(|&(name, ..)| name);
                    let likely = likely_spelling(name, names).map(str::to_owned);
                    Unreadable::UnknownDirective { name: name.into(), likely }
                }
            });
        };
        let is_allowed = |key: &str| key == CONDITION || allowed.split(' ').any(|it| it == key);
        match self.settings.iter().find(|setting| !is_allowed(&setting.key)) {
            Some(Setting { key, .. }) => {
                let likely = likely_spelling(key, allowed.split(' ')).map(str::to_owned);
                Err(Unreadable::UnknownSetting { name: name.into(), key: key.clone(), likely })
            }
            None => read(settings),
        }
    }
}

fn pipeline(settings: &Settings) -> Result<Directive, Unreadable> {
    if settings.flag("off") {
        return Ok(Directive::Pipeline(Pipelining::Off));
    }
    Ok(Directive::Pipeline(Pipelining::On { ii: settings.number_within("ii", 1..=LONGEST_II)? }))
}

fn unroll(settings: &Settings) -> Result<Directive, Unreadable> {
    let unrolling = unrolling(settings)?;
    Ok(if settings.flag("region") {
        Directive::UnrollInside(unrolling)
    } else {
        Directive::Unroll(unrolling)
    })
}

fn unrolling(settings: &Settings) -> Result<Unrolling, Unreadable> {
    if settings.flag("off") {
        return Ok(Unrolling::By(1));
    }
    if let Some(factor) = settings.number("factor", 1)? {
        return Ok(Unrolling::By(factor));
    }
    // These words only spell out the default.
    settings.mode("type", "complete full")?;
    Ok(Unrolling::Complete)
}

fn partition(settings: &Settings) -> Result<Directive, Unreadable> {
    let style = partition_style(settings)?;
    let dimension = settings.number("dim", 0)?;
    Ok(Directive::Partition { variable: settings.name("variable")?, style, dimension })
}

fn reshape(settings: &Settings) -> Result<Directive, Unreadable> {
    let style = partition_style(settings)?;
    let dimension = settings.number("dim", 0)?;
    Ok(Directive::Reshape { variable: settings.name("variable")?, style, dimension })
}

fn partition_style(settings: &Settings) -> Result<PartitionStyle, Unreadable> {
    let mode = settings.mode("type", "complete cyclic block")?;
    let factor =
        if mode.as_deref() == Some("complete") { None } else { settings.number("factor", 1)? };
    Ok(match (mode.as_deref(), factor.map(u64::from)) {
        (Some("cyclic"), Some(factor)) => PartitionStyle::Cyclic(factor),
        (Some("block"), Some(factor)) => PartitionStyle::Block(factor),
        (Some("complete") | None, None) => PartitionStyle::Complete,
        (Some(style), None) => {
            return Err(Unreadable::StyleNeedsFactor { style: style.into() });
        }
        _ => return Err(Unreadable::FactorNeedsStyle),
    })
}

fn inline(settings: &Settings) -> Result<Directive, Unreadable> {
    let wish = if settings.flag("off") {
        InlineWish::Off
    } else if settings.flag("recursive") {
        // All that `region` asks for is part of this.
        settings.flag("region");
        InlineWish::Recursive
    } else if settings.flag("region") {
        InlineWish::Callees
    } else {
        InlineWish::Itself
    };
    if matches!(wish, InlineWish::Itself | InlineWish::Recursive) {
        settings.flag("self");
    }
    Ok(Directive::Inline(wish))
}

/// As in Vitis, it speaks of different iterations and denies the dependence unless it says
/// otherwise.
fn dependence(settings: &Settings) -> Result<Directive, Unreadable> {
    let direction = settings.mode("direction", "raw war waw")?;
    let distance = settings.number("distance", 1)?;
    let is_dependent =
        settings.mode("dependent", "true false")?.map_or(distance.is_some(), |word| word == "true");
    let name = match settings.mode("class", "array pointer")? {
        Some(_) => settings.text("variable").map(str::to_owned),
        None => Some(settings.name("variable")?),
    };
    Ok(Directive::Dependence(Dependence {
        variable: name.map(|name| Subject { name, ..Subject::default() }),
        between_iterations: settings
            .mode("type", "inter intra")?
            .is_none_or(|kind| kind == "inter"),
        directions: ["raw", "war", "waw"]
            .map(|name| direction.as_ref().is_none_or(|direction| direction == name)),
        distance: is_dependent.then(|| distance.unwrap_or(1)),
        is_only_backwards: false,
    }))
}

/// `off` is how older tools spell `type=pipo`.
fn stream(settings: &Settings) -> Result<Directive, Unreadable> {
    let kind = settings.mode("type", "fifo pipo")?;
    let streaming = Streaming {
        is_fifo: !settings.flag("off") && kind.as_deref() != Some("pipo"),
        depth: settings.number_within("depth", 1..=DEEPEST_CHANNEL)?,
    };
    Ok(Directive::Stream { variable: settings.name("variable")?, streaming })
}

fn trip_count(settings: &Settings) -> Result<Directive, Unreadable> {
    let (least, average) = (settings.number("min", 0)?, settings.number("avg", 0)?);
    let most =
        settings.number("max", 0)?.or(average).or(least).ok_or(Unreadable::NeedsMostTrips)?;
    match least.unwrap_or(0) {
        least if least > most => Err(Unreadable::LeastAboveMost { least }),
        least => Ok(Directive::TripCount { least: least.into(), most: most.into() }),
    }
}

/// `bind_storage type=ram_2p impl=lutram`, or the older `resource core=RAM_2P_LUTRAM`.
fn storage(settings: &Settings) -> Result<Directive, Unreadable> {
    let kind =
        settings.text("type").or_else(|| settings.text("core")).unwrap_or_default().to_lowercase();
    let medium = settings.mode("impl", "bram lutram uram ddr register auto memory")?;
    let space = match medium.as_deref().or(kind.rsplit('_').next()) {
        _ if kind.starts_with("fifo") => return Err(Unreadable::Fifo),
        Some("lutram") => Space::Lutram,
        Some("uram") => Space::Uram,
        Some("ddr") => Space::Ddr,
        Some("register") => Space::Register,
        Some("bram") => Space::Bram,
        _ if kind.starts_with("rom") => Space::Rom,
        _ if kind.starts_with("ram") => Space::Bram,
        _ => return Err(Unreadable::NeedsKindOfMemory),
    };
    let storage = Storage { space, ram_type: ram_type(settings, &kind) };
    Ok(Directive::Storage { variable: settings.name("variable")?, storage })
}

/// Reads `ram_1p`, or a core such as `ram_1p_bram`. One that names only a medium, such as `lutram`,
/// has no type.
fn ram_type(settings: &Settings, kind: &str) -> Option<RamType> {
    let is_medium = |word: &str| ["bram", "lutram", "uram", "ddr", "register"].contains(&word);
    let name = kind.split('_').filter(|word| !is_medium(word)).collect::<Vec<_>>().join("_");
    let known = RamType::NAMES.iter().find(|(known, _)| *known == name);
    if known.is_none() && !["", "ram", "rom", "auto"].contains(&name.as_str()) {
        settings.pass_over(&["type", "core", "storage_type"]);
    }
    known.map(|&(_, ram_type)| ram_type)
}

fn interface(settings: &Settings) -> Result<Directive, Unreadable> {
    let modes = INTERFACE_SETTINGS.find("m_axi").map_or("", |first| &INTERFACE_SETTINGS[first..]);
    let name = settings.name("port");
    let bundle = || settings.text("bundle").map(str::to_owned);
    let port = match settings.mode("mode", modes)?.as_deref() {
        Some("m_axi") => Port::Axi { bundle: bundle(), address: address_mode(settings) },
        Some("bram") => Port::Ram(storage_type(settings)),
        Some("ap_memory") => Port::Memory(storage_type(settings)),
        // The handshake's registers have fixed places.
        Some("s_axilite") if name.as_deref() == Ok("return") => {
            Port::ControlRegister { bundle: bundle(), offset: None }
        }
        Some("s_axilite") => {
            Port::ControlRegister { bundle: bundle(), offset: register_offset(settings) }
        }
        Some("ap_none" | "ap_stable") => Port::Plain,
        Some("ap_ctrl_hs") => Port::Handshake,
        Some("ap_ctrl_none") => Port::NoHandshake,
        Some("axis") => Port::Stream(Protocol::Axis),
        Some("ap_fifo") => Port::Stream(Protocol::Fifo),
        Some("ap_ctrl_chain") => Port::Chain,
        other => Port::Signalled(other.and_then(Signals::named).ok_or(Unreadable::NeedsPortMode)?),
    };
    Ok(Directive::Interface { name: name?, port })
}

fn storage_type(settings: &Settings) -> Option<RamType> {
    ram_type(settings, &settings.text("storage_type").unwrap_or_default().to_lowercase())
}

fn address_mode(settings: &Settings) -> Option<AddressMode> {
    match settings.text("offset")?.to_lowercase().as_str() {
        "slave" => Some(AddressMode::Register),
        "direct" => Some(AddressMode::InputPort),
        "off" => Some(AddressMode::Zero),
        _ => {
            settings.pass_over(&["offset"]);
            None
        }
    }
}

/// An offset that is no number leaves the register where it would be without one.
fn register_offset(settings: &Settings) -> Option<u32> {
    settings.number("offset", 0).unwrap_or_else(|_| {
        settings.pass_over(&["offset"]);
        None
    })
}
