//! Reading a hazard's message, whose form has changed between versions of the layer, and saying what is missing.

use framelight_model::{EventKind, kind_of};
use framelight_protocol::EventRef;
use framelight_schema::Command;

/// What a recent layer puts between its prose and the same for a program to read.
pub const PROPERTIES: &str = "[Extra properties]";

/// How the accesses' names begin, to tell them from the stage in `SYNC_COPY_TRANSFER_WRITE`.
const ACCESSES: [&str; 12] = [
    "SHADER_STORAGE_",
    "SHADER_SAMPLED_",
    "SHADER_BINDING_",
    "TRANSFER_",
    "UNIFORM_READ",
    "INDEX_READ",
    "VERTEX_ATTRIBUTE_READ",
    "INDIRECT_COMMAND_",
    "INPUT_ATTACHMENT_",
    "COLOR_ATTACHMENT_READ",
    "COLOR_ATTACHMENT_WRITE",
    "DEPTH_STENCIL_",
];

/// One of a hazard's two accesses, as far as the message tells of it.
#[derive(Debug, Default, PartialEq)]
pub struct Side<'a> {
    pub command: Option<&'a str>,
    /// From the label around it.
    pub event: Option<EventRef>,
    /// The handle of its command buffer, and its place among those of its commands that [`is_numbered`].
    pub command_buffer: Option<u64>,
    pub number: Option<usize>,
    /// Its stage and access, without their prefixes. The access may be empty.
    pub scope: Option<(&'a str, &'a str)>,
    pub is_transition: bool,
    pub writes: bool,
}

pub struct Hazard<'a> {
    pub later: Side<'a>,
    pub earlier: Side<'a>,
}

pub fn label(at: EventRef) -> String {
    format!("frame {} event {}", at.frame, at.event)
}

/// Whether a layer that knows no labels counts this command in its `seq_no`.
pub fn is_numbered(command: Command) -> bool {
    use Command::*;
    let name = command.as_str();
    match kind_of(command) {
        _ if matches!(command, vkCmdBeginRendering | vkCmdEndRendering | vkCmdClearAttachments) => false,
        _ if ["Mesh", "Multi", "Trace", "ByteCount", "DispatchBase"].iter().any(|part| name.contains(part)) => false,
        EventKind::State | EventKind::Command => command == vkCmdExecuteCommands || name.contains("BufferMarker"),
        _ => true,
    }
}

impl<'a> Hazard<'a> {
    pub fn parse(id: &str, text: &'a str) -> Self {
        let mut hazard = match text.split_once(PROPERTIES) {
            Some((prose, properties)) => Self::from_properties(prose, properties),
            None => Self::from_access_info(text),
        };
        hazard.later.writes = id.starts_with("SYNC-HAZARD-WRITE");
        hazard.earlier.writes = id.ends_with("WRITE");
        hazard
    }

    fn from_properties(prose: &'a str, properties: &'a str) -> Self {
        let side = |prefix: &str| {
            let value = |key: &str| {
                let mut pairs = properties.lines().filter_map(|line| line.split_once(" = "));
                pairs.find(|(name, _)| name.trim().strip_prefix(prefix) == Some(key)).map(|(_, value)| value.trim())
            };
            let event = value("debug_region").and_then(labelled_event);
            Side { command: value("command"), event, ..Side::of_usage(value("access")) }
        };
        let mut later = side("");
        // For a hazard between command buffers, only the prose has the later access.
        let stated = prose.split_once("to ensure that ").or(prose.split_once("it must ")).unwrap_or_default().1;
        let stated = stated.split(" does not conflict").next().unwrap_or_default();
        let name = |prefix: &str| {
            let word =
                stated.split_once(prefix)?.1.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()?;
            Some(word.trim_end_matches("_BIT"))
        };
        later.scope =
            later.scope.or(name("VK_PIPELINE_STAGE_2_").map(|stage| (stage, name("VK_ACCESS_2_").unwrap_or_default())));
        later.is_transition |= prose.contains("performs image layout transition");
        Self { later, earlier: side("prior_") }
    }

    fn from_access_info(text: &'a str) -> Self {
        let (later, earlier) = text.split_once("prior_usage: ").unwrap_or((text, ""));
        let side = |text: &'a str, usage: Option<&'a str>, command_buffer: &str| Side {
            command: after(text, "command: "),
            event: after(text, "debug_region: ").and_then(labelled_event),
            command_buffer: after(text, command_buffer).and_then(|it| Some(super::log::leading_hex(it)?.0)),
            number: after(text, "seq_no: ").and_then(|number| number.parse().ok()),
            ..Side::of_usage(usage)
        };
        Self {
            later: side(later, after(later, "usage: "), ", VkCommandBuffer 0x"),
            earlier: side(earlier, after(earlier, ""), "VkCommandBuffer 0x"),
        }
    }

    /// What would order the two. `place` says where it belongs, as in "a barrier between them".
    pub fn remedy(&self, place: &str) -> String {
        let is_for_memory = self.earlier.writes;
        let scope = |side: &Side, name: &str, needs_access: bool| match side.scope {
            Some((stage, access)) if needs_access && !access.is_empty() => {
                Some(format!("{name} stage {stage} and access {access}"))
            }
            Some((stage, _)) => Some(format!("{name} stage {stage}")),
            None => None,
        };
        let scopes = [scope(&self.earlier, "source", is_for_memory), scope(&self.later, "destination", is_for_memory)];
        let scopes: Vec<_> = scopes.into_iter().flatten().collect();
        match (self.earlier.is_transition, self.later.is_transition) {
            (true, true) => {
                "The later transition's source stages must include a destination stage of the earlier.".into()
            }
            _ if scopes.is_empty() => format!("It needs {place}."),
            (true, _) => format!("The barrier or dependency of that transition needs {}.", scopes.join(", ")),
            (_, true) => format!("The barrier or dependency of this transition needs {}.", scopes.join(", ")),
            _ => format!("It needs {place}, with {}.", scopes.join(", and ")),
        }
    }
}

impl<'a> Side<'a> {
    /// From `SYNC_COPY_TRANSFER_WRITE`, or `VK_PIPELINE_STAGE_2_COPY_BIT(VK_ACCESS_2_TRANSFER_WRITE_BIT)`.
    fn of_usage(usage: Option<&'a str>) -> Self {
        let usage = usage.unwrap_or_default();
        let scope = match usage.strip_prefix("SYNC_") {
            Some(both) => {
                let start = ACCESSES.iter().filter_map(|access| both.rfind(access)).max().filter(|start| *start > 0);
                start.map(|start| (&both[..start - 1], &both[start..]))
            }
            None => usage.strip_prefix("VK_PIPELINE_STAGE_2_").and_then(|both| {
                let (stage, access) = both.strip_suffix(')')?.split_once("(VK_ACCESS_2_")?;
                Some((stage.trim_end_matches("_BIT"), access.trim_end_matches("_BIT")))
            }),
        };
        Self { scope, is_transition: usage.contains("LAYOUT_TRANSITION"), ..Self::default() }
    }

    pub fn verb(&self) -> &'static str {
        match (self.is_transition, self.writes) {
            (true, _) => "changes the layout of",
            (_, true) => "writes",
            _ => "reads",
        }
    }
}

/// The value after a key in a list such as `(key: value, other: value)`.
fn after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.split([',', ')']).next()
}

/// The innermost of nested labels.
fn labelled_event(region: &str) -> Option<EventRef> {
    let (frame, event) = region.rsplit_once("frame ")?.1.split_once(" event ")?;
    Some(EventRef { frame: frame.parse().ok()?, event: event.trim().parse().ok()? })
}

#[test]
fn a_stage_is_told_from_its_access() {
    let scope = |usage| Side::of_usage(Some(usage)).scope;
    assert_eq!(scope("SYNC_COMPUTE_SHADER_SHADER_STORAGE_READ"), Some(("COMPUTE_SHADER", "SHADER_STORAGE_READ")));
    assert_eq!(
        scope("SYNC_COLOR_ATTACHMENT_OUTPUT_COLOR_ATTACHMENT_WRITE"),
        Some(("COLOR_ATTACHMENT_OUTPUT", "COLOR_ATTACHMENT_WRITE"))
    );
    assert_eq!(scope("VK_PIPELINE_STAGE_2_COPY_BIT(VK_ACCESS_2_TRANSFER_WRITE_BIT)"), Some(("COPY", "TRANSFER_WRITE")));
    assert_eq!(scope("SYNC_IMAGE_LAYOUT_TRANSITION"), None);
}
