//! Figures and lists as sentences write them, in every stage that gives its reasons.

/// `12 B`, `1.5 KiB`.
pub fn size(bytes: u64) -> String {
    scaled(bytes as f64, 1024.0, &["B", "KiB", "MiB", "GiB"])
}

pub fn scaled(value: f64, step: f64, units: &[&str]) -> String {
    match units {
        [_, larger @ ..] if value >= step && !larger.is_empty() => {
            scaled(value / step, step, larger)
        }
        _ => format!(
            "{} {}",
            if value < 100.0 { (value * 10.0).round() / 10.0 } else { value.round() },
            units[0]
        ),
    }
}

/// `1 bank`, `4 banks`.
pub fn count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
