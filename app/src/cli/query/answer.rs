//! A query's answer, in the form that was asked for.

use crate::cli::Status;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
    JsonLine,
}

pub struct Answer {
    pub text: String,
    pub(super) status: Status,
}

impl Format {
    pub fn choose(self, json: impl FnOnce() -> serde_json::Value, text: impl FnOnce() -> String) -> Answer {
        self.choose_serialized(json, text)
    }

    /// For a long answer, which a tree of values would make slow.
    pub fn choose_serialized<T: serde::Serialize>(
        self,
        json: impl FnOnce() -> T,
        text: impl FnOnce() -> String,
    ) -> Answer {
        let text = match self {
            Self::Text => Ok(text()),
            Self::Json => serde_json::to_string_pretty(&json()),
            Self::JsonLine => serde_json::to_string(&json()),
        };
        let text = text.expect("an answer's keys are strings");
        Answer { text, status: Status::Done }
    }
}

impl Answer {
    pub fn failed_unless(self, good: bool) -> Self {
        Self { status: if good { Status::Done } else { Status::Failed }, ..self }
    }
}
