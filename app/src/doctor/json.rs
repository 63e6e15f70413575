//! A report for scripts.

use super::layers;
use super::report::{Audience, Gpu, Report, Text};
use serde_json::{Value, json};

impl Report {
    pub fn json(&self, audience: Audience) -> Value {
        let facts = |facts: &[(&str, Text)]| -> Value {
            let fields = facts.iter().map(|(name, it)| (name.to_lowercase().replace(' ', "_"), it.shown_to(audience)));
            if facts.is_empty() { Value::Null } else { fields.collect() }
        };
        let findings = self.findings.iter().map(|finding| {
            json!({
                "kind": finding.kind,
                "blocking": finding.is_blocking,
                "text": finding.text.shown_to(audience),
                "remedy": finding.remedy.shown_to(audience),
            })
        });
        let gpus = self.gpus.iter().map(|Gpu { description: gpu, trial }| {
            json!({
                "name": gpu.name,
                "kind": gpu.kind,
                "vendor_id": gpu.vendor_id,
                "device_id": gpu.device_id,
                "pci_address": gpu.pci_address,
                "vulkan": gpu.vulkan,
                "driver": gpu.driver,
                "memory_bytes": gpu.memory_bytes,
                "crash_extensions": gpu.crash_extensions,
                "works": trial.is_ok(),
                "failure": trial.as_ref().err().map(|fault| fault.shown_to(audience)),
            })
        });
        let drivers = self.drivers.iter().map(|driver| {
            json!({ "manifest": driver.name().shown_to(audience), "state": driver.state().0, "gpus": driver.gpus() })
        });
        let layers = self.layers.iter().map(|layer| {
            json!({
                "name": layers::name(layer).shown_to(audience),
                "manifest": (audience == Audience::Owner).then(|| framelight_launch::typed_path::to_text(&layer.path)),
                "implicit": layer.is_implicit,
                "on": layer.is_on,
            })
        });
        json!({
            "works": self.works(),
            "findings": findings.collect::<Value>(),
            "system": facts(&self.system),
            "loader": self.loader,
            "gpus": gpus.collect::<Value>(),
            "drivers": drivers.collect::<Value>(),
            "layers": layers.collect::<Value>(),
            "variables": self.variables.iter().map(|(name, it)| (*name, it.shown_to(audience))).collect::<Value>(),
            "program": facts(&self.program),
            "capture": facts(&self.capture),
        })
    }
}
