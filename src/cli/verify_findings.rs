//! What `verify` has found. As text, each row is printed as soon as it is known, since the next may
//! take long. As JSON, all comes at the end.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::output::{Done, print};
use crate::views::text::harmless;

pub struct Findings {
    /// None for text.
    json: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Ok,
    Failed,
    NotCompared,
}

impl Findings {
    pub fn new(as_json: bool) -> Self {
        let keys = ["cycles", "timeline", "verilog", "source", "coverage", "inputs", "synthesis"];
        let nothing = keys.map(|key| (key.to_owned(), Value::Null));
        Self { json: as_json.then(|| Map::from_iter(nothing)) }
    }

    pub fn is_json(&self) -> bool {
        self.json.is_some()
    }

    /// For scripts alone.
    pub fn set(&mut self, key: &str, value: Value) {
        if let Some(json) = &mut self.json {
            json.insert(key.to_lowercase(), value);
        }
    }

    /// A row that judges nothing.
    pub fn note(&mut self, name: &str, words: &str) -> Done {
        self.row(name, words, json!(words))
    }

    /// The words may be empty, where an error will tell more.
    pub fn check(&mut self, name: &str, status: Status, words: &str) -> Done {
        let verdict = match status {
            Status::Ok => "ok",
            Status::Failed => "FAILED",
            Status::NotCompared => "not compared",
        };
        let text =
            if words.is_empty() { verdict.to_owned() } else { format!("{verdict}: {words}") };
        self.row(name, &text, json!({ "status": status, "text": words }))
    }

    fn row(&mut self, name: &str, text: &str, value: Value) -> Done {
        self.set(name, value);
        match self.json {
            Some(_) => Ok(()),
            None => print(format!("{name:<11}{}\n", harmless(text.into()))),
        }
    }

    /// The errors of `outcome` go into the same object, so that a script reads only one.
    pub fn finish(self, mut outcome: Done) -> Done {
        let Some(mut json) = self.json else { return outcome };
        let errors = outcome.as_mut().err().map(|failure| failure.take_errors());
        json.insert("passed".into(), errors.is_none().into());
        json.insert("errors".into(), errors.unwrap_or_default().into());
        print(format!("{:#}\n", Value::Object(json)))?;
        outcome
    }
}
