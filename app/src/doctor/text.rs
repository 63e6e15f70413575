//! A report as text to paste.

use super::layers;
use super::report::{Audience, Gpu, Report, Text};

impl Report {
    pub fn text(&self, audience: Audience) -> String {
        let shown = |text: &Text| text.shown_to(audience).to_owned();
        let facts = |facts: &[(&str, Text)]| facts.iter().map(|(name, it)| format!("{name}: {}", shown(it))).collect();
        let findings = self.findings.iter().flat_map(|finding| {
            let text = format!("{}: {}", if finding.is_blocking { "PROBLEM" } else { "Warning" }, shown(&finding.text));
            [text, format!("  {}", shown(&finding.remedy))].into_iter().filter(|line| !line.trim().is_empty())
        });
        let mut system: Vec<String> = facts(&self.system);
        system.push(format!("Vulkan loader: {}", self.loader.as_deref().unwrap_or("none started")));
        let gpus = self.gpus.iter().enumerate().flat_map(|(position, gpu)| gpu_lines(position, gpu, audience));
        let drivers = self.drivers.iter().map(|it| format!("{}: {}", shown(&it.name()), shown(&it.state().1)));
        let layers = self.layers.iter().map(|layer| {
            let kind = if layer.is_implicit { "implicit" } else { "explicit" };
            format!("{}: {kind}, {}", shown(&layers::name(layer)), if layer.is_on { "ON" } else { "off" })
        });
        let or_none = |lines: Vec<String>| if lines.is_empty() { vec!["none".into()] } else { lines };
        let sections = [
            ("Program", facts(&self.program)),
            ("Capture", facts(&self.capture)),
            ("System", system),
            ("GPUs", or_none(gpus.collect())),
            ("Drivers", or_none(drivers.collect())),
            ("Layers", or_none(layers.collect())),
            ("Variables", facts(&self.variables)),
        ];
        let sections = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
        let all = [(self.verdict(), findings.collect())].into_iter().chain(sections);
        all.map(|(title, lines)| section(title, &lines)).collect::<Vec<_>>().join("\n\n")
    }
}

pub fn section(title: &str, lines: &[String]) -> String {
    lines.iter().fold(title.to_owned(), |text, line| text + "\n  " + line)
}

fn gpu_lines(position: usize, Gpu { description: gpu, trial }: &Gpu, audience: Audience) -> [String; 5] {
    let slot = gpu.pci_address.as_ref().map(|address| format!(" at {address}")).unwrap_or_default();
    let gib = gpu.memory_bytes as f64 / f64::from(1 << 30);
    let for_crashes = gpu.crash_extensions.iter().fold("portable checkpoints".to_owned(), |all, it| all + ", " + it);
    [
        format!("{position}: {}", gpu.name),
        format!("   {}, {:04x}:{:04x}{slot}, {gib:.1} GiB", gpu.kind, gpu.vendor_id, gpu.device_id),
        format!("   Vulkan {}, {}", gpu.vulkan, gpu.driver),
        format!("   For crash dumps: {for_crashes}"),
        match trial {
            Ok(()) => "   Trial: a frame was captured and replayed, and the two match".into(),
            Err(fault) => format!("   Trial: FAILED, {}", fault.shown_to(audience)),
        },
    ]
}
