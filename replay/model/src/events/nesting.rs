//! Turns runs of events that may overlap into a tree.

use framelight_protocol::{Group, GroupKind};
use std::cmp::Reverse;

/// Submits, passes and subpasses stay whole, and a label is cut where it crosses the edge of one. Returns the
/// groups with their parents filled in, and each event's innermost group.
pub(crate) fn nest(spans: Vec<Group>, event_count: u32) -> (Vec<Group>, Vec<Option<u32>>) {
    let (labels, mut groups): (Vec<_>, Vec<_>) = spans.into_iter().partition(|span| span.kind == GroupKind::Label);
    let whole = link(groups.clone(), event_count);
    for label in labels {
        let (start, end) = (label.events.start, label.events.end);
        if start >= end {
            continue;
        }
        let around = |event: u32| {
            let parents = std::iter::successors(whole.1[event as usize], |group| whole.0[*group as usize].parent);
            parents.map(|group| whole.0[group as usize].events.clone())
        };
        let mut cuts = vec![start, end];
        cuts.extend(around(start).filter(|other| other.start < start && other.end < end).map(|other| other.end));
        cuts.extend(around(end - 1).filter(|other| other.start > start && other.end > end).map(|other| other.start));
        cuts.sort_unstable();
        groups.extend(cuts.windows(2).map(|cut| Group { events: cut[0]..cut[1], ..label.clone() }));
    }
    link(groups, event_count)
}

fn link(mut groups: Vec<Group>, event_count: u32) -> (Vec<Group>, Vec<Option<u32>>) {
    groups.retain(|group| !group.events.is_empty());
    groups.sort_by_key(|group| (group.events.start, Reverse(group.events.end), group.kind != GroupKind::Label));
    let mut innermost = Vec::with_capacity(event_count as usize);
    let mut open = Vec::<u32>::new();
    let mut next = 0;
    for event in 0..event_count {
        while open.pop_if(|group| groups[*group as usize].events.end <= event).is_some() {}
        while groups.get(next).is_some_and(|group| group.events.start == event) {
            // Labels of two queues can still overlap; the later one then ends with the earlier.
            let limit = open.last().map_or(event_count, |parent| groups[*parent as usize].events.end);
            groups[next].events.end = groups[next].events.end.min(limit);
            groups[next].parent = open.last().copied();
            open.push(next as u32);
            next += 1;
        }
        innermost.push(open.last().copied());
    }
    (groups, innermost)
}

#[cfg(test)]
mod tests {
    use super::*;
    use GroupKind::*;
    use std::ops::Range;

    fn tree(spans: &[(GroupKind, Range<u32>)]) -> Vec<(GroupKind, Range<u32>, Option<u32>)> {
        let group = |(kind, events)| Group { kind, events, name: String::new(), parent: None, color: None };
        let (groups, _) = nest(spans.iter().cloned().map(group).collect(), 20);
        groups.into_iter().map(|group| (group.kind, group.events, group.parent)).collect()
    }

    #[test]
    fn a_label_around_a_pass_stays_whole() {
        let expected = [(Submit, 0..10, None), (Label, 1..10, Some(0)), (Pass, 2..9, Some(1))];
        assert_eq!(tree(&[(Pass, 2..9), (Label, 1..10), (Submit, 0..10)]), expected);
    }

    #[test]
    fn a_label_that_ends_inside_a_pass_is_cut() {
        let expected = [(Label, 0..2, None), (Pass, 2..9, None), (Label, 2..5, Some(1))];
        assert_eq!(tree(&[(Pass, 2..9), (Label, 0..5)]), expected);
    }

    #[test]
    fn a_label_across_submits_is_cut() {
        let expected = [(Submit, 0..5, None), (Label, 3..5, Some(0)), (Submit, 5..10, None), (Label, 5..8, Some(2))];
        assert_eq!(tree(&[(Submit, 0..5), (Submit, 5..10), (Label, 3..8)]), expected);
    }
}
