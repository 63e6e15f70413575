//! Ranking the entries. Each word of the query is found fuzzily in a title, or whole in what describes it.

use super::entries::{Entry, Target};
use nucleo_matcher::pattern::{Atom, AtomKind, CaseMatching, Normalization};
use nucleo_matcher::{Matcher, Utf32Str};
use std::cmp::Reverse;

const MOST_FOUND: usize = 100;

/// The best first, and how many match in all.
pub fn best<'a>(entries: &'a [Entry], query: &str) -> (Vec<&'a Entry>, usize) {
    let atom = |word, kind| Atom::new(word, CaseMatching::Ignore, Normalization::Smart, kind, false);
    let words: Vec<_> =
        query.split_whitespace().map(|word| (atom(word, AtomKind::Fuzzy), atom(word, AtomKind::Substring))).collect();
    let (mut matcher, mut characters) = (Matcher::default(), Vec::new());
    let mut score =
        |atom: &Atom, text: &str| atom.score(Utf32Str::new(text, &mut characters), &mut matcher).map(u32::from);
    let rank = |(index, entry): (usize, &Entry)| {
        let of_word = |(fuzzy, whole): &(Atom, Atom)| {
            let described = score(whole, entry.kind).or_else(|| score(whole, &entry.detail));
            score(fuzzy, &entry.title).max(described.map(|score| score * 3 / 4))
        };
        let total: u32 = words.iter().map(of_word).sum::<Option<_>>()?;
        let length = if words.is_empty() { 0 } else { entry.title.len() };
        let is_idle = matches!(entry.target, Target::Nothing);
        // A draw is more often wanted than the pipeline and the buffers that are named after it.
        let is_resource = matches!(entry.target, Target::Resource(_));
        Some((is_idle && words.is_empty(), Reverse(total), is_idle, is_resource, length, index))
    };
    let mut ranked: Vec<_> = entries.iter().enumerate().filter_map(rank).collect();
    let matching = ranked.len();
    if matching > MOST_FOUND {
        ranked.select_nth_unstable(MOST_FOUND);
        ranked.truncate(MOST_FOUND);
    }
    ranked.sort_unstable();
    (ranked.into_iter().map(|(.., index)| &entries[index]).collect(), matching)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gui::widgets::Icon;

    fn label(title: String, detail: &str) -> Entry {
        Entry::new("Label", Icon::Tag, title, detail, Target::Event(0))
    }

    #[test]
    fn initials_and_descriptions_match_and_the_closest_title_leads() {
        let entries = [("Gold orb shadow", "Shadows"), ("Gold orb", "Scene"), ("Café sign", "Gold street")];
        let entries = entries.map(|(title, detail)| label(title.into(), detail));
        let titles = |query| best(&entries, query).0.iter().map(|it| it.title.as_str()).collect::<Vec<_>>();
        assert_eq!(titles("GOLD"), ["Gold orb", "Gold orb shadow", "Café sign"]);
        assert_eq!(titles("gos"), ["Gold orb shadow"]);
        assert_eq!(titles("orb scene"), ["Gold orb"]);
        assert_eq!(titles("cafe"), ["Café sign"]);
    }

    #[test]
    fn the_best_of_many_are_kept() {
        let entries: Vec<_> = (0..5000).rev().map(|number| label(format!("House {number}"), "")).collect();
        let (found, matching) = best(&entries, "house");
        assert_eq!((found.len(), matching), (MOST_FOUND, 5000));
        assert_eq!(best(&entries, "house 42").0[0].title, "House 42");
    }
}
