//! The commands that a call takes from a buffer.

use super::Inspector;
use crate::bound::BindPoint;
use crate::generated::{Extent, Generated, Lowered, Sequence};
use framelight_protocol::{Error, Field, Value};
use framelight_schema::{Call, Command, f};

/// How many sequences are listed.
const MAX_SEQUENCES: u32 = 256;

impl Inspector<'_, '_> {
    pub(super) fn generated_commands(&mut self) -> Vec<Field> {
        let Some(generated) = self.capture.generated(self.cursor.event()) else { return Vec::new() };
        self.sequences(generated).unwrap_or_else(|missing| vec![Field::new("sequences", missing)])
    }

    fn sequences(&mut self, generated: Generated<'_>) -> Result<Vec<Field>, Value> {
        let missing = |error: Error| Value::Missing(error.to_string());
        let mut read = |source: Result<Option<Extent>, Error>| {
            source.map_err(missing)?.map(|it| self.read(it.place.buffer, it.place.offset, it.size)).transpose()
        };
        let count = generated.count(read(generated.count_source())?.as_deref());
        let shown = count.min(MAX_SEQUENCES);
        let stream = read(generated.stream_source(shown))?.unwrap_or_default();
        let lowered = generated.lower(shown, &stream).map_err(missing)?;

        let command =
            |call: Call<'_>| Value::structure(call.name(), self.capture.fields(call.arguments()).split_off(1));
        let describe = |sequence: &Sequence| {
            let commands: Vec<_> = lowered.calls_of(sequence).map(command).collect();
            let caption = lowered.calls_of(sequence).last().map_or("", Call::name);
            let mut fields = vec![Field::new("index", sequence.index), Field::new("commands", commands)];
            let constants = self.constants_of(&lowered, sequence);
            fields
                .extend((!constants.is_empty()).then(|| Field::new("push_constants", Value::structure("", constants))));
            Value::structure(caption, fields)
        };
        let mut sequences: Vec<_> = lowered.sequences.iter().map(describe).collect();
        let empty = shown - lowered.sequences.len() as u32;
        sequences.extend((empty > 0).then(|| Value::Missing(format!("{empty} with nothing to do"))));
        sequences.extend((count > shown).then(|| Value::Missing(format!("{} more", count - shown))));
        Ok(vec![Field::new("count", count), Field::new("sequences", sequences)])
    }

    /// The push constants that a sequence's shaders read.
    fn constants_of(&self, lowered: &Lowered, sequence: &Sequence) -> Vec<Field> {
        let Some(point) = self.cursor.bind_point() else { return Vec::new() };
        let mut pushed = BindPoint { push_constants: point.push_constants.clone(), ..BindPoint::default() };
        let pushes = lowered
            .calls_of(sequence)
            .filter(|call| matches!(call.command(), Command::vkCmdPushConstants | Command::vkCmdPushDataEXT));
        pushes.for_each(|call| pushed.push_bytes(call.get(f::pPushDataInfo).or(call.arguments())));
        let chosen = sequence.shaders.iter().flat_map(|holder| self.capture.stages(*holder));
        let bound = self.cursor.stages().filter(|_| sequence.shaders.is_empty());
        self.pushed_variables(chosen.chain(bound), &pushed.push_constants)
    }
}
