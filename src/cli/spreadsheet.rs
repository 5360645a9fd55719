//! Cells of CSV that a spreadsheet shows as they are. An apostrophe in front makes a cell text.

use serde_json::Value;

use crate::views::text::harmless;

pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => without_formula(text),
        figure => figure.to_string(),
    }
}

/// Also keeps a name such as `007` or `3-4` from becoming a number or a date.
pub fn name(text: &str) -> String {
    let is_numeric = |letter: char| letter.is_ascii_digit() || " .,:/-+%eE".contains(letter);
    if text.chars().all(is_numeric) && text.contains(|letter: char| letter.is_ascii_digit()) {
        return format!("'{text}");
    }
    without_formula(text)
}

fn without_formula(text: &str) -> String {
    let text = harmless(text.to_owned());
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use super::name;

    #[test]
    fn a_name_is_never_a_formula_a_number_or_a_date() {
        for text in ["=1+1", " @sum", "-ann", "007", "3-4", "1e5"] {
            assert_eq!(name(text), format!("'{text}"));
        }
        for text in ["ann", "e", "class/007", "2b"] {
            assert_eq!(name(text), text);
        }
    }
}
