//! The program and the capture that the doctor is asked about.

use super::probe::{Fault, Probe};
use super::report::{Finding, Report, Text};
use framelight_launch::Launch;
use framelight_protocol::{Info, ReplayGpu, Request, Survey};
use std::path::{Path, PathBuf};

const CHOOSE_REPLAY: &str = "with --gpu on a query, FRAMELIGHT_GPU, or File > Replay on";

#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Subject {
    /// Its variables hold for the whole examination. The program, if it names one, is looked at and never run.
    pub launch: Option<Launch>,
    pub capture: Option<PathBuf>,
    pub program_gpu: Option<String>,
    pub replay_gpu: Option<String>,
}

impl Subject {
    pub(super) fn environment(&self) -> &[(String, String)] {
        self.launch.as_ref().map_or(&[], |launch| &launch.environment)
    }

    pub(super) fn examine(&self, probe: &Probe, report: &mut Report) {
        if let Some(launch) = self.launch.as_ref().filter(|launch| !launch.program.as_os_str().is_empty()) {
            examine_program(launch, report);
        }
        // Where Vulkan does not even start, that is the finding.
        let can_replay = report.works() || !report.gpus.is_empty() && !report.drivers.iter().any(|it| it.is_broken());
        match &self.capture {
            Some(path) => self.examine_capture(probe, path, can_replay, report),
            None if can_replay => self.compare_choices(probe, report),
            None => {}
        }
    }

    fn has_replay_choice(&self) -> bool {
        self.replay_gpu.is_some() || std::env::var_os(framelight_protocol::GPU_VARIABLE).is_some()
    }

    /// Whether the next capture would be replayed where it ran.
    fn compare_choices(&self, probe: &Probe, report: &mut Report) {
        if !self.has_replay_choice() && self.environment().is_empty() {
            return;
        }
        let survey = probe.worker(&[], self.replay_gpu.as_deref()).ask::<Survey>(Request::Survey { library: None });
        let Ok(Survey { gpus, .. }) = survey else { return };
        let for_replay: Vec<_> = gpus.iter().filter(|gpu| gpu.is_chosen).map(|gpu| gpu.name.as_str()).collect();
        let for_program = report.gpus.iter().map(|gpu| &gpu.description).filter(|gpu| gpu.is_chosen);
        let left_out: Vec<_> = for_program.map(|gpu| gpu.name.as_str()).filter(|it| !for_replay.contains(it)).collect();
        if for_replay.is_empty() {
            let text = "The GPU that is chosen for the replay matches none that Framelight finds.";
            report.findings.push(Finding::blocking("no_such_gpu", text, format!("Choose another, {CHOOSE_REPLAY}.")));
        } else if !left_out.is_empty() {
            let text = format!(
                "The program may run on {}, and the replay runs on {}, so pixels and times may differ.",
                left_out.join(" or "),
                for_replay.join(" or ")
            );
            let remedy = "Choose the same GPU for both, and give Framelight the same drivers as the program.";
            report.findings.push(Finding::warning("other_gpu", text, remedy));
        }
    }

    /// Nothing of the capture is run.
    fn examine_capture(&self, probe: &Probe, path: &Path, can_replay: bool, report: &mut Report) {
        report.capture.push(("File", Text::private(path.display(), "(unnamed)")));
        let mut worker = probe.worker(&[], self.replay_gpu.as_deref());
        let (system, is_dump) = match worker.ask::<Info>(Request::Open { path: path.into() }) {
            Ok(info) => (info.summary.system, info.summary.crash.is_some()),
            Err(fault) => {
                let remedy = "Check the path, or copy the file again from its source.";
                return report.findings.push(Finding::blocking("capture", fault.of("Opening the capture"), remedy));
            }
        };
        report.capture.extend([
            ("Framelight", system.framelight.into()),
            ("Ran on", system.gpu.clone().into()),
            ("Driver", system.driver.clone().into()),
        ]);
        if is_dump {
            return report.capture.push(("Replays on", "nothing, as it is a crash dump".into()));
        } else if !can_replay {
            return;
        }
        let replay = match worker.ask::<ReplayGpu>(Request::ReplayGpu) {
            Ok(replay) => replay,
            Err(fault) => return report.findings.push(no_replay(&fault)),
        };
        report.capture.push(("Replays on", replay.name.clone().into()));
        let here = |name: &str| report.gpus.iter().map(|gpu| &gpu.description).find(|gpu| gpu.name == name);
        let (ran_on, replays_on) = (&system.gpu, &replay.name);
        let remedy = match here(ran_on) {
            Some(_) if ran_on != replays_on && self.has_replay_choice() => {
                format!("Leave the replay's GPU unchosen, or choose that one, {CHOOSE_REPLAY}.")
            }
            Some(_) if ran_on != replays_on => "Start Framelight with the variables that the program has.".into(),
            _ => "Capture again here, or replay on the machine that the capture came from.".into(),
        };
        let finding = if !replay.missing.is_empty() {
            let text = format!("The capture needs what {replays_on} lacks: {}.", replay.missing.join(", "));
            Finding::blocking("missing_features", text, remedy)
        } else if ran_on != replays_on {
            let text = format!(
                "The program ran on {ran_on} and the replay runs on {replays_on}, so pixels and times may differ."
            );
            Finding::warning("other_gpu", text, remedy)
        } else if let Some(gpu) = here(ran_on).filter(|it| it.driver != system.driver && !system.driver.is_empty()) {
            let text = format!(
                "The program ran with {} and the replay runs with {}, so pixels and times may differ.",
                system.driver, gpu.driver
            );
            Finding::warning("other_driver", text, remedy)
        } else {
            return;
        };
        report.findings.push(finding);
    }
}

fn no_replay(fault: &Fault) -> Finding {
    Finding::blocking(
        "no_such_gpu",
        fault.of("Finding a GPU for the replay"),
        format!("Choose another, {CHOOSE_REPLAY}."),
    )
}

fn examine_program(launch: &Launch, report: &mut Report) {
    report.program.push(("Path", Text::private(launch.program.display(), "(unnamed)")));
    match launch.obstacles() {
        Ok(obstacles) if obstacles.is_empty() => {
            report.program.push(("Obstacles", "none in its file; it was not run".into()));
        }
        Ok(obstacles) => {
            let kinds: Vec<_> = obstacles.iter().map(|obstacle| obstacle.kind()).collect();
            report.program.push(("Obstacles", kinds.join(", ").replace('_', "-").into()));
            for mut finding in obstacles.into_iter().map(|obstacle| Finding::of(obstacle, true)) {
                finding.text = Text::from("The program cannot be captured. ").then(finding.text);
                report.findings.push(finding);
            }
        }
        Err(error) => {
            let text =
                Text::private(format!("The program cannot be launched: {error}."), "The program cannot be launched.");
            report.findings.push(Finding::blocking("program", text, ""));
        }
    }
}
