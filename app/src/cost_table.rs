//! A frame's times and counters as one table, which the command line and the GUI both sort and export.

use framelight_protocol::{Counters, EventTime, Events, Timeline, csv_cell};
use std::fmt::Write;

/// A column that every table has.
pub struct Time {
    pub name: &'static str,
    pub title: &'static str,
    pub description: &'static str,
    value: fn(&EventTime) -> f64,
}

pub const TIMES: [Time; 5] = [
    Time {
        name: "median_us",
        title: "Isolated",
        description: "What it costs with nothing else on the GPU: the median of the replays. These need not add up",
        value: |it| it.time.median_us,
    },
    Time { name: "low_us", title: "Low", description: "The least isolated cost", value: |it| it.time.low_us },
    Time { name: "high_us", title: "High", description: "The greatest isolated cost", value: |it| it.time.high_us },
    Time {
        name: "start_us",
        title: "Starts at",
        description: "Its place in the frame: when the event before it finished",
        value: |it| it.place.start_us,
    },
    Time {
        name: "in_frame_us",
        title: "In frame",
        description: "Its place in the frame: how much later it finished than the event before. These add up",
        value: |it| it.place.median_us,
    },
];

/// Its columns are [`TIMES`] and then the counters.
#[derive(Clone, Copy)]
pub struct CostTable<'a> {
    pub events: &'a Events,
    pub timeline: &'a Timeline,
    pub counters: &'a Counters,
}

impl<'a> CostTable<'a> {
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        let times = TIMES.iter().map(|time| -> &str { time.name });
        times.chain(self.counters.columns.iter().map(|counter| counter.name.as_str()))
    }

    pub fn value(self, row: &EventTime, column: usize) -> Option<f64> {
        match TIMES.get(column) {
            // No timestamp is finer than a nanosecond.
            Some(time) => Some(((time.value)(row) * 1e3).round() / 1e3),
            None => *self.counters.of_event(row.event).get(column - TIMES.len())?,
        }
    }

    /// The call as its author wrote it, and the labels of an event.
    pub fn describe(self, number: u32) -> (&'a str, &'a [String]) {
        let events = self.events;
        events.events.get(number as usize).map_or(("", &[]), |event| (events.authors_call(event), events.labels(event)))
    }

    /// Positions in the timeline's events, by a column or else in the frame's order. Those with no value come last.
    pub fn order(self, column: Option<usize>, descending: bool) -> Vec<usize> {
        let key = |row: &EventTime| column.map_or(Some(row.event.into()), |column| self.value(row, column));
        let signed = |row| key(row).map_or(f64::INFINITY, |value| if descending { -value } else { value });
        let keys: Vec<_> = self.timeline.events.iter().map(signed).collect();
        let mut order: Vec<_> = (0..keys.len()).collect();
        order.sort_by(|&a, &b| keys[a].total_cmp(&keys[b]));
        order
    }

    pub fn csv(self, order: &[usize]) -> String {
        let names: Vec<_> = self.names().map(csv_cell).collect();
        let mut text = format!("event,call,labels,{}\n", names.join(","));
        for row in order.iter().map(|&at| &self.timeline.events[at]) {
            let (call, labels) = self.describe(row.event);
            _ = write!(text, "{},{},{}", row.event, csv_cell(call), csv_cell(&labels.join(" / ")));
            for column in 0..names.len() {
                text.push(',');
                text.extend(self.value(row, column).map(|value| value.to_string()));
            }
            text.push('\n');
        }
        text
    }
}
