use super::{Answer, Format, crash, frames};
use crate::byte_size::size_in_words;
use crate::cli::open::OpenCapture;
use crate::cli::table::Table;
use framelight_protocol::{GlInfo, Info, Summary, one_line};
use serde_json::{Value, json};

pub fn run(capture: &mut OpenCapture, format: Format) -> anyhow::Result<Answer> {
    // Its stacks may take long to resolve, and the table has none.
    let crash = if matches!(format, Format::Text) { Value::Null } else { crash::overview(capture)? };
    let (oddness, info) = (frames::quickly(capture), &capture.info);
    let verdict = frames::verdict(&oddness).map(|verdict| format!("\n\n{verdict}")).unwrap_or_default();
    Ok(format.choose(|| frames::marked(to_json(info, crash), &oddness), || to_text(info) + &verdict))
}

fn to_json(Info { summary, contents, gl, .. }: &Info, crash: Value) -> Value {
    let Summary { program, system, trigger, .. } = summary;
    let object = |pairs: &[(String, String)]| pairs.iter().cloned().collect::<Value>();
    let frames = summary.frames.iter().zip(contents).map(|(frame, contents)| {
        json!({
            "number": frame.number,
            "duration_ms": frame.duration_ms,
            "cpu_ms": frame.cpu_ms,
            "gpu_ms": frame.gpu_ms,
            "layer_ms": frame.layer_ms,
            "layer_gpu_ms": frame.layer_gpu_ms,
            "overlaps_save": frame.overlaps_save,
            "presents": frame.presents.iter().map(|&count| u64::from(count)).sum::<u64>(),
            "presents_per_window": frame.presents,
            "events": contents.events,
            "draws": frame.draws,
            "dispatches": frame.dispatches,
            "ended_by": frame.ended_by,
            "unusual": frame.unusual,
        })
    });
    let gl = gl.as_ref().map(|gl| {
        let contexts = gl.contexts.iter();
        let contexts =
            contexts.map(|it| json!({ "version": it.version, "renderer": it.renderer, "profile": it.profile }));
        json!({ "driver": "Zink", "note": GlInfo::ON_ZINK, "contexts": contexts.collect::<Value>() })
    });
    json!({
        "format_version": summary.format_version,
        "file_bytes": summary.file_bytes,
        "trigger": { "frame": trigger.frame, "reason": trigger.reason, "condition": trigger.condition },
        "frames": frames.collect::<Value>(),
        "program": {
            "path": program.path,
            "arguments": program.arguments,
            "environment": object(&program.environment),
            "application": program.application,
            "engine": program.engine,
        },
        "system": {
            "framelight": system.framelight,
            "kernel": system.kernel,
            "gpu": system.gpu,
            "driver": system.driver,
            "vulkan": system.vulkan,
            "vendor_id": system.vendor_id,
            "device_id": system.device_id,
            "hidden_extensions": object(&system.hidden_extensions),
            "host_write_methods": system.host_write_methods,
            "saved_at": system.saved_at,
        },
        "gl": gl,
        "crash": crash,
        "notices": summary.notices,
        "notes": summary.notes.iter().map(|(frame, text)| json!({ "frame": frame, "text": text })).collect::<Value>(),
    })
}

fn to_text(Info { summary, contents, crash, gl }: &Info) -> String {
    let Summary { program, system, trigger, .. } = summary;
    let environment: Vec<String> = program.environment.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let hidden: Vec<&str> = system.hidden_extensions.iter().map(|(name, _)| name.as_str()).collect();
    let file = format!("{}, format {}", size_in_words(summary.file_bytes), summary.format_version);
    let facts = [
        ("Program", shell_words::join([&program.path].into_iter().chain(&program.arguments))),
        ("Environment", environment.join(" ")),
        ("Application", program.application.clone()),
        ("Engine", program.engine.clone()),
        ("GPU", system.gpu.clone()),
        ("Driver", format!("{}, Vulkan {}", system.driver, system.vulkan)),
        ("OpenGL", gl.as_ref().map(GlInfo::versions).unwrap_or_default()),
        ("", gl.as_ref().map_or("", |_| GlInfo::ON_ZINK).into()),
        ("Kernel", system.kernel.clone()),
        ("Hidden", hidden.join(", ")),
        ("Host writes", system.host_write_methods.join(", ")),
        ("File", format!("{file}, saved by Framelight {}", system.framelight)),
        ("Trigger", format!("frame {} ({})", trigger.frame, trigger.reason)),
        ("Because", trigger.condition.clone().unwrap_or_default()),
        ("Crash dump", crash.as_ref().map(crash::in_a_line).unwrap_or_default()),
    ];
    let notices = summary.notices.iter().map(|notice| ("Notice", notice.clone()));
    let notes = summary.notes.iter().flat_map(|(frame, text)| {
        let frame = frame.filter(|_| summary.frames.len() > 1).map(|frame| format!("frame {frame}: "));
        let text = frame.unwrap_or_default() + text;
        let names = std::iter::once("Note").chain(std::iter::repeat(""));
        names.zip(text.lines().map(String::from)).collect::<Vec<_>>()
    });
    let lines = facts.into_iter().chain(notes).chain(notices).filter(|(_, value)| !value.is_empty());
    let facts: String = lines.map(|(name, value)| format!("{name:<13}{}\n", one_line(&value))).collect();

    let frames = summary.frames.iter().zip(contents).map(|(frame, contents)| {
        let presents: Vec<String> = frame.presents.iter().map(u32::to_string).collect();
        [
            frame.number.to_string(),
            format!("{:.2}", frame.duration_ms),
            format!("{:.2}", frame.cpu_ms),
            frame.gpu_ms.map_or("-".into(), |time| format!("{time:.2}")),
            format!("{:.2}+{:.2}", frame.layer_ms, frame.layer_gpu_ms),
            contents.events.to_string(),
            frame.draws.to_string(),
            frame.dispatches.to_string(),
            if presents.is_empty() { "0".into() } else { presents.join("+") },
            frame.ended_by.clone(),
        ]
    });
    let headings = [
        ">Frame",
        ">ms",
        ">CPU ms",
        ">GPU ms",
        ">Recorder ms",
        ">Events",
        ">Draws",
        ">Dispatches",
        ">Presents",
        "Ended by",
    ];
    let flags = summary.frames.iter().filter_map(|frame| {
        Some(format!("\nFrame {} is unlike the frames before it: {}.", frame.number, one_line(frame.unusual.as_ref()?)))
    });
    let table = Table::new(headings, frames).to_string();
    let flags: String = flags.collect();
    if flags.is_empty() { format!("{facts}\n{table}") } else { format!("{facts}\n{}\n{flags}", table.trim_end()) }
}
