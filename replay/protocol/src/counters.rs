//! What each draw and dispatch did, in numbers, and what those suggest.

use crate::Link;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counters {
    pub frame: u64,
    /// Only those that some event has.
    pub columns: Vec<Counter>,
    /// Ascending.
    pub events: Vec<EventCounters>,
    /// What the device cannot count.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counter {
    /// In `snake_case`, and unlike any other's.
    pub name: String,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EventCounters {
    pub event: u32,
    /// By position in [`Counters::columns`]. It ends with the last that the event has.
    pub values: Vec<Option<f64>>,
}

impl Counters {
    pub fn of_event(&self, event: u32) -> &[Option<f64>] {
        self.events.binary_search_by_key(&event, |it| it.event).map_or(&[], |at| &self.events[at].values)
    }

    pub fn value(&self, event: u32, name: &str) -> Option<f64> {
        *self.of_event(event).get(self.columns.iter().position(|column| column.name == name)?)?
    }
}

/// A likely waste of time, for all the events that share it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hint {
    pub kind: HintKind,
    /// The one to look at first.
    pub event: u32,
    /// Ascending.
    pub events: Vec<u32>,
    /// The texture or the target that it is about.
    pub image: Option<Link>,
    /// The finding with its evidence, and what to try.
    pub text: String,
    /// The figures of the text, by names in `snake_case`.
    pub evidence: Vec<(String, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HintKind {
    FillRate,
    Mipmaps,
    Overdraw,
    RedundantBinds,
}

impl HintKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::FillRate => "Fill rate",
            Self::Mipmaps => "No mipmaps",
            Self::Overdraw => "Overdraw",
            Self::RedundantBinds => "Redundant binds",
        }
    }
}
