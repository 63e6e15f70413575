//! What the doctor found. Whatever may be private is a [`Text`], which has a second wording without it: a report is
//! anonymous by what is put in, never by what is searched for and taken out.

use super::drivers::Driver;
use framelight_launch::Obstacle;
use framelight_launch::installed::LayerManifest;
use framelight_protocol::GpuDescription;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    Owner,
    /// Is shown no name of a program, thread, user, host, file or label, and nothing that a program printed.
    Anyone,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Text {
    whole: String,
    anonymous: String,
}

#[derive(Default)]
pub struct Report {
    /// Those that block come first.
    pub(super) findings: Vec<Finding>,
    pub(super) system: Vec<(&'static str, Text)>,
    pub(super) loader: Option<String>,
    pub(super) gpus: Vec<Gpu>,
    pub(super) drivers: Vec<Driver>,
    pub(super) layers: Vec<LayerManifest>,
    pub(super) variables: Vec<(&'static str, Text)>,
    pub(super) program: Vec<(&'static str, Text)>,
    pub(super) capture: Vec<(&'static str, Text)>,
}

/// A report in words, as it comes from another machine too.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct Written {
    pub works: bool,
    pub has_findings: bool,
    pub verdict: String,
    text: Text,
    json: Text,
}

pub struct Gpu {
    pub description: GpuDescription,
    /// How a capture, its replay and their comparison went.
    pub trial: Result<(), Text>,
}

pub struct Finding {
    /// As JSON names it.
    pub kind: &'static str,
    /// Otherwise it is a warning.
    pub is_blocking: bool,
    pub text: Text,
    pub remedy: Text,
}

impl Report {
    pub fn works(&self) -> bool {
        !self.findings.iter().any(|finding| finding.is_blocking)
    }

    pub fn verdict(&self) -> &'static str {
        match (self.works(), self.findings.len()) {
            (true, 0) => "Capture works.",
            (true, 1) => "Capture works, with a warning.",
            (true, _) => "Capture works, with warnings.",
            (false, _) => "Something is in the way.",
        }
    }

    pub fn written(&self) -> Written {
        let json = |audience| format!("{:#}", self.json(audience));
        Written {
            works: self.works(),
            has_findings: !self.findings.is_empty(),
            verdict: self.verdict().into(),
            text: Text::private(self.text(Audience::Owner), self.text(Audience::Anyone)),
            json: Text::private(json(Audience::Owner), json(Audience::Anyone)),
        }
    }
}

impl Written {
    /// For a machine that the doctor could not be run on.
    pub fn unreached(why: impl ToString) -> Self {
        let verdict = "The other machine could not be examined.";
        let text = Text::private(why, verdict);
        Self { works: false, has_findings: true, verdict: verdict.into(), text, json: Text::default() }
    }

    pub fn text(&self, audience: Audience) -> &str {
        self.text.shown_to(audience)
    }

    pub fn json(&self, audience: Audience) -> &str {
        self.json.shown_to(audience)
    }
}

impl Finding {
    pub fn blocking(kind: &'static str, text: impl Into<Text>, remedy: impl Into<Text>) -> Self {
        Self { kind, is_blocking: true, text: text.into(), remedy: remedy.into() }
    }

    pub fn warning(kind: &'static str, text: impl Into<Text>, remedy: impl Into<Text>) -> Self {
        Self { is_blocking: false, ..Self::blocking(kind, text, remedy) }
    }

    pub fn of(obstacle: Obstacle, is_blocking: bool) -> Self {
        let [text, remedy] = obstacle.words();
        Self { is_blocking, ..Self::blocking(obstacle.kind(), text, remedy) }
    }
}

impl Text {
    pub fn private(whole: impl ToString, instead: impl Into<String>) -> Self {
        Self { whole: whole.to_string(), anonymous: instead.into() }
    }

    /// Adds, in brackets and on one line, what only the owner sees.
    pub fn with_detail(self, detail: &str) -> Self {
        let detail = detail.split_whitespace().collect::<Vec<_>>().join(" ");
        if detail.is_empty() { self } else { self.then(Self::private(format!(" ({detail})"), "")) }
    }

    pub fn then(self, next: Self) -> Self {
        Self { whole: self.whole + &next.whole, anonymous: self.anonymous + &next.anonymous }
    }

    /// Puts each wording into a longer one.
    pub fn within(&self, wording: impl Fn(&str) -> String) -> Self {
        Self { whole: wording(&self.whole), anonymous: wording(&self.anonymous) }
    }

    pub fn shown_to(&self, audience: Audience) -> &str {
        if audience == Audience::Owner { &self.whole } else { &self.anonymous }
    }
}

/// Words that anyone may read.
impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { whole: text.clone(), anonymous: text }
    }
}

impl From<&'static str> for Text {
    fn from(text: &'static str) -> Self {
        text.to_owned().into()
    }
}
