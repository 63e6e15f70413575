//! The suspect that the crash view shows. It stays while other events are looked at.

use super::Selection;
use super::query::{AnyQuery, Query};
use framelight_protocol::{At, Client, Crash, Request, Shader, ShaderId, Source, SourceForm, Suspect};
use std::cell::Cell;

#[derive(Default)]
pub struct Suspects {
    /// Its place among the dump's suspects.
    pub chosen: usize,
    /// The shader whose source the user last chose.
    pub shader: Cell<Option<ShaderId>>,
    pub suspect: Query<Suspect>,
    pub source: Query<Source>,
    /// Those of its frame.
    shaders: Query<Vec<Shader>>,
}

impl Suspects {
    pub fn shaders(&self) -> Vec<&Shader> {
        let all = self.shaders.latest().map_or(&[][..], |all| all);
        let own = self.suspect.latest().into_iter().flat_map(|suspect| &suspect.inspection.shaders);
        own.filter_map(|id| all.iter().find(|shader| shader.id == *id)).collect()
    }

    pub fn shown_shader(&self) -> Option<&Shader> {
        let shaders = self.shaders();
        shaders.iter().find(|it| Some(it.id) == self.shader.get()).or(shaders.last()).copied()
    }

    pub(super) fn ask(&mut self, client: &mut Client, crash: &Crash, selection: &Selection) {
        let selected = crash.suspects.iter().position(|it| At::event(it.at.frame, it.at.event) == selection.at());
        self.chosen = selected.unwrap_or(self.chosen);
        let Some(at) = crash.suspects.get(self.chosen).map(|it| At::event(it.at.frame, it.at.event)) else { return };
        self.suspect.want(client, Some(Request::Suspect { at }));
        self.shaders.want(client, Some(Request::Shaders { frame: at.frame }));
        let source = self.shown_shader().map(|shader| Request::Source { shader: shader.id, form: SourceForm::Best });
        self.source.want(client, source);
    }

    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 3] {
        [&mut self.suspect, &mut self.source, &mut self.shaders]
    }
}
