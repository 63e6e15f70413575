//! What the Shaders panel asks beyond the list and one source.

use super::query::AnyQuery;
use super::{Document, Query};
use crate::gui::settings::Settings;
use crate::source_paths;
use framelight_protocol::{AssemblyLine, Request, SourceForm, SourceMatches, SourcePaths};
use std::cell::{Cell, RefCell};

#[derive(Default)]
pub struct Sources {
    /// As in the settings.
    pub folders: Vec<String>,
    pub wants_assembly: Cell<bool>,
    pub search: RefCell<String>,
    pub assembly: Query<Vec<AssemblyLine>>,
    pub matches: Query<SourceMatches>,
    paths: Query<SourcePaths>,
}

impl Sources {
    pub(super) fn queries(&mut self) -> [&mut dyn AnyQuery; 3] {
        [&mut self.assembly, &mut self.matches, &mut self.paths]
    }
}

impl Document {
    /// Also has the files read again.
    pub fn set_paths(&mut self, settings: &Settings) {
        self.forget_stacks();
        let Self { client, sources, stacks, .. } = self;
        sources.folders.clone_from(&settings.source_folders);
        stacks.symbol_folders.clone_from(&settings.symbol_folders);
        stacks.editor.clone_from(&settings.editor);
        let symbols =
            settings.symbol_folders.iter().map(|it| framelight_launch::typed_path::from_text(it).into()).collect();
        let paths =
            source_paths::with_environment(SourcePaths { symbols, ..source_paths::from_lines(&sources.folders) });
        sources.paths.want(client, None);
        sources.paths.want(client, Some(Request::SourcePaths(paths)));
        sources.assembly.want(client, None);
        sources.matches.want(client, None);
        self.shaders.want(client, None);
        self.source.want(client, None);
        self.suspects.source.want(client, None);
        self.debugging.trace.want(client, None);
    }

    pub(super) fn ask_about_sources(&mut self, form: SourceForm) {
        let Self { client, sources, selection, .. } = self;
        let shader = selection.shader.filter(|_| sources.wants_assembly.get());
        sources.assembly.want(client, shader.map(|shader| Request::Disassembly { shader, form }));
        let text = Some(sources.search.borrow().trim().to_owned()).filter(|text| !text.is_empty());
        sources
            .matches
            .want(client, text.map(|text| Request::SearchSources { frame: Some(selection.frame), text, form }));
    }
}
