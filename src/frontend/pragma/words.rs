//! A pragma's text as a name and its settings, however it is spaced and whatever its letter case.

use super::hints::NUMBERED;
use super::reading::INTERFACE_SETTINGS;
use crate::frontend::tokens::{decimal, is_word, tokens};

/// The key of the setting that `if (…)` becomes.
pub const CONDITION: &str = "if";

/// The directives whose values may have commas in them: lists, and a template's arguments.
const WITH_COMMAS: [&str; 4] = ["alias", "allocation", "function_instantiate", "stable"];

/// The settings whose values are C expressions.
const NUMERIC_KEYS: [&str; 24] = [
    CONDITION,
    "limit",
    "latency",
    "max_read_burst_length",
    "max_write_burst_length",
    "num_read_outstanding",
    "num_write_outstanding",
    "max_widen_bitwidth",
    "ii",
    "factor",
    "dim",
    "min",
    "max",
    "avg",
    "depth",
    "distance",
    "offset",
    "unroll_count",
    "vectorize_width",
    "interleave_count",
    "pipeline_initiation_interval",
    "safelen",
    "rows",
    "columns",
];
/// The `offset` of `m_axi` is one of these words, and that of `s_axilite` a number.
const ADDRESS_MODES: &str = "slave direct off";

#[derive(Clone, Debug, PartialEq)]
pub struct Words {
    pub maker: Maker,
    /// In lower case, as are the keys.
    pub name: String,
    pub settings: Vec<Setting>,
}

/// The word that a pragma begins with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    Hls,
    Gatelens,
    /// It begins with its own name, as the hints of Intel, clang and GCC do.
    Other,
}

/// `factor=4`; or a word by itself, such as `cyclic`, which has no value.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub key: String,
    pub value: Option<String>,
    pub number: Option<i64>,
    /// The number in each function that the pragma stands in, by symbol. A template has several.
    pub by_instance: Vec<(String, i64)>,
}

impl Words {
    /// Takes what follows `#pragma`.
    pub fn new(text: &str) -> Self {
        let all: Vec<_> = tokens(text).collect();
        let maker = match all.first().map(|first| first.to_lowercase()).as_deref() {
            Some("hls") => Maker::Hls,
            Some("gatelens") => Maker::Gatelens,
            _ => Maker::Other,
        };
        let mut settings = Vec::new();
        let mut rest = &all[usize::from(maker != Maker::Other)..];
        if let [first, "(", after @ ..] = rest
            && first.eq_ignore_ascii_case(CONDITION)
        {
            let (condition, after) = after.split_at(bracketed_length(after));
            settings.push(Setting::new(CONDITION, Some(span(text, condition))));
            rest = after.get(1..).unwrap_or_default();
        }
        let (name, mut rest) = rest.split_first().unwrap_or((&"", &[]));
        let mut words = Self { maker, name: name.to_lowercase(), settings };
        if let ("gcc", Some((second, after))) = (words.name.as_str(), rest.split_first()) {
            words.name = format!("gcc {second}");
            rest = after;
        }
        if maker == Maker::Other && NUMBERED.contains(&words.name.as_str()) && !rest.is_empty() {
            // A plain number in brackets needs no clang to work it out.
            let number = if let ["(", _, ")"] = rest { &rest[1..2] } else { rest };
            words.settings.push(Setting::new(&words.name, Some(span(text, number))));
            return words;
        }
        while let Some((&key, after)) = rest.split_first() {
            rest = after;
            if let ["=", after @ ..] = rest {
                let has_commas = WITH_COMMAS.contains(&words.name.as_str());
                let mut length =
                    if has_commas { list_length(after) } else { expression_length(after) };
                if words.name == "interface" && key.eq_ignore_ascii_case("port") {
                    length += further_ports_length(&after[length..]);
                }
                let (value, after) = after.split_at(length);
                words.settings.push(Setting::new(key, Some(span(text, value))));
                rest = after;
            } else if let ("(", Some(setting @ Setting { value: None, .. })) =
                (key, words.settings.last_mut())
            {
                // As in `#pragma clang loop unroll_count(4)`.
                let (value, after) = rest.split_at(bracketed_length(rest));
                // As in `vectorize_width(4, fixed)`.
                let value = value.strip_suffix(&[",", "fixed"]).unwrap_or(value);
                *setting = Setting::new(&setting.key, Some(span(text, value)));
                rest = after.get(1..).unwrap_or_default();
            } else if !matches!(key, "," | ";") {
                words.settings.push(Setting::new(key, None));
            }
        }
        words
    }

    /// For each setting, the expression that clang must work out, if there is one. Nothing reads the
    /// offsets of an `alias`.
    pub fn unknowns(&self) -> impl Iterator<Item = Option<&str>> {
        let is_used = |setting: &Setting| setting.key != "offset" || self.name != "alias";
        self.settings.iter().map(move |setting| setting.unknown().filter(|_| is_used(setting)))
    }

    /// With the numbers that they have in the function of this symbol.
    pub fn in_instance(&self, symbol: &str) -> Self {
        let mut words = self.clone();
        for setting in &mut words.settings {
            if let Some(&(_, number)) = setting.by_instance.iter().find(|(own, _)| own == symbol) {
                setting.number = Some(number);
            }
        }
        words
    }
}

impl Setting {
    fn new(key: &str, value: Option<&str>) -> Self {
        Self {
            key: key.to_lowercase(),
            value: value.map(str::to_owned),
            number: value.and_then(decimal),
            by_instance: Vec::new(),
        }
    }

    fn unknown(&self) -> Option<&str> {
        let value = self.value.as_deref()?;
        let is_mode = self.key == "offset"
            && ADDRESS_MODES.split(' ').any(|mode| mode.eq_ignore_ascii_case(value));
        let key = self.key.as_str();
        let is_numeric = NUMERIC_KEYS.contains(&key) || NUMBERED.contains(&key);
        let is_switch = ["enable", "disable", "full"].contains(&value);
        (self.number.is_none() && !is_mode && !is_switch && is_numeric).then_some(value)
    }
}

/// Up to the `)` that closes a bracket which is open already.
fn bracketed_length(tokens: &[&str]) -> usize {
    let mut depth = 1;
    let closes = |&token: &&str| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0
    };
    tokens.iter().position(closes).unwrap_or(tokens.len())
}

/// Expressions with commas between them. A comma before `key=` ends the list.
fn list_length(tokens: &[&str]) -> usize {
    let mut length = expression_length(tokens);
    while let [",", after @ ..] = &tokens[length..]
        && !matches!(after, [] | [_, "=", ..])
    {
        length += 1 + expression_length(after);
    }
    // The `>` of a template's arguments looks like an operator, which would take in the next key.
    match tokens[..length].iter().position(|&token| token == "=") {
        Some(at @ 2..) if tokens[at - 2] == ">" => at - 1,
        _ => length,
    }
}

/// A value ends where a word follows a complete operand, outside brackets.
fn expression_length(tokens: &[&str]) -> usize {
    let mut depth = 0;
    let mut is_complete = false;
    let ends = |&token: &&str| {
        if depth == 0 && (matches!(token, "," | ";") || (is_complete && is_word(token))) {
            return true;
        }
        depth += i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
        is_complete = (is_word(token) && token != "sizeof") || matches!(token, ")" | "]");
        false
    };
    tokens.iter().position(ends).unwrap_or(tokens.len())
}

/// The tokens of `,b,c` in `port=a,b,c`. A comma may also stand between two settings.
fn further_ports_length(tokens: &[&str]) -> usize {
    let is_setting =
        |word: &str| INTERFACE_SETTINGS.split(' ').any(|key| key.eq_ignore_ascii_case(word));
    let mut length = 0;
    while let [",", word, after @ ..] = &tokens[length..]
        && is_word(word)
        && !is_setting(word)
        && after.first() != Some(&"=")
    {
        length += 2;
    }
    length
}

/// The part of `text` that these tokens of it cover.
fn span<'a>(text: &'a str, tokens: &[&str]) -> &'a str {
    let offset = |token: &str| token.as_ptr().addr() - text.as_ptr().addr();
    tokens
        .first()
        .zip(tokens.last())
        .map_or("", |(first, last)| &text[offset(first)..offset(last) + last.len()])
}
