//! What the Khronos validation layer says of the program's calls.

use crate::{EventRef, Link};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// The layer's version, such as `1.3.239`.
    pub layer: String,
    /// Of all frames, in the order in which they were found.
    pub findings: Vec<Finding>,
    /// What could not be checked in this capture, or with this layer.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    /// The layer's name for it, such as `SYNC-HAZARD-READ-AFTER-WRITE` or a VUID.
    pub id: String,
    pub call: Culprit,
    /// For a hazard, the access that it races with.
    pub earlier: Option<Culprit>,
    pub resource: Option<Link>,
    /// What is wrong, in a sentence or two.
    pub text: String,
    /// The layer's own text, with ids in place of handles.
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Culprit {
    /// `None` for a call that was made before the capture's first frame.
    pub at: Option<EventRef>,
    pub name: String,
}

impl Finding {
    pub fn is_hazard(&self) -> bool {
        self.id.starts_with("SYNC-HAZARD")
    }

    /// Such as `Read after write in vkCmdDispatch`.
    pub fn title(&self) -> String {
        let what = match self.id.strip_prefix("SYNC-HAZARD-") {
            Some(kind) => {
                let words = kind.replace(['-', '_'], " ");
                words.chars().take(1).chain(words.to_lowercase().chars().skip(1)).collect()
            }
            None if self.severity == Severity::Error => "Invalid use".to_owned(),
            None => "Doubtful use".to_owned(),
        };
        format!("{what} in {}", self.call.name)
    }

    /// The events that it is attached to.
    pub fn events(&self) -> impl Iterator<Item = EventRef> {
        self.call.at.into_iter().chain(self.earlier.as_ref().and_then(|earlier| earlier.at))
    }
}

impl Validation {
    /// The positions of the findings that have the same rule and calls. Errors come first, and hazards first of those.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let (mut groups, mut known) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for (position, finding) in self.findings.iter().enumerate() {
            let key = (finding.severity, &finding.id, &finding.call.name, finding.earlier.as_ref().map(|it| &it.name));
            let group = *known.entry(key).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
            groups[group].push(position);
        }
        groups.sort_by_key(|group| (self.findings[group[0]].severity, !self.findings[group[0]].is_hazard()));
        groups
    }
}
