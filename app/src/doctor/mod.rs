//! Describes the machine, tries a capture on each GPU, and names what is in the way. Vulkan is only ever used in a
//! child process with a time limit, so that a broken driver costs one line.

mod drivers;
mod json;
mod layers;
mod os;
mod probe;
mod report;
mod run;
pub mod sample;
mod subject;
mod text;

pub use probe::{Probe, TIME_LIMIT};
pub use report::{Audience, Written};
pub use run::RunFacts;
pub use subject::Subject;

use crate::remote::{self, Host, Link};
use framelight_launch::Obstacle;
use framelight_launch::installed::{LayerManifest, Variables};
use framelight_protocol::{GpuDescription, Survey};
use probe::{Environment, Fault};
use report::{Finding, Gpu, Report, Text};

/// On the host, if there is one.
pub fn examine_on(host: Option<&Host>, probe: &Probe, subject: &Subject) -> Result<Written, remote::Error> {
    let Some(host) = host else { return Ok(examine(probe, subject).written()) };
    Link::connect(host, &mut |_, _| true)?.examine(subject.clone(), probe.limit, &mut |_, _| true)
}

/// It takes a second or two, and where something hangs, a few times the probe's limit.
pub fn examine(probe: &Probe, subject: &Subject) -> Report {
    let given = subject.environment();
    let layers = Variables(given).layers();
    let wanted = subject.program_gpu.as_deref().unwrap_or_default();
    let (drivers, whole) = std::thread::scope(|scope| {
        let drivers = scope.spawn(|| drivers::examine(probe, given, &layers));
        let whole = probe.survey(given, wanted, None);
        (drivers.join().unwrap_or_default(), whole)
    });
    let mut report = Report { system: os::system(), variables: os::variables(given), drivers, ..Report::default() };
    report.findings.extend(report.drivers.iter().filter_map(|driver| driver.finding(whole.is_err())));

    let mut environment = given.to_vec();
    let survey = whole.or_else(|fault| survey_around(probe, &mut report, &layers, &mut environment, wanted, fault));
    match survey {
        Ok(survey) => {
            report.findings.extend(drivers::lack_of_any(&survey, &report.drivers));
            report.loader = survey.loader;
            try_each(probe, &mut report, survey.gpus, &layers, &environment, !wanted.is_empty());
        }
        Err(_) if !report.works() => {}
        Err(fault) => report.findings.push(Finding::blocking(
            "broken_driver",
            fault.of("Listing the GPUs"),
            "See whether vulkaninfo fares the same, and if so, install the driver again.",
        )),
    }
    let has_failed = report.gpus.iter().any(|gpu| gpu.trial.is_err());
    let obstacles = Obstacle::of_environment(Variables(given));
    report.findings.extend(obstacles.into_iter().map(|obstacle| Finding::of(obstacle, has_failed)));
    report.findings.extend(layers.iter().filter_map(layers::warning));
    report.layers = layers;
    subject.examine(probe, &mut report);
    report.findings.sort_by_key(|finding| !finding.is_blocking);
    report
}

/// Leaves the drivers or layers that stop Vulkan from starting out of `environment`, to see the rest.
fn survey_around(
    probe: &Probe,
    report: &mut Report,
    layers: &[LayerManifest],
    environment: &mut Environment,
    wanted: &str,
    fault: Fault,
) -> Result<Survey, Fault> {
    if report.drivers.iter().any(drivers::Driver::is_broken) {
        environment.extend(drivers::only_working(&report.drivers).ok_or(fault.clone())?);
        if let Ok(survey) = probe.survey(environment, wanted, None) {
            return Ok(survey);
        }
    }
    let starts = |environment: &Environment| probe.survey(environment, wanted, None).is_ok();
    report.findings.extend(layers::blame(layers, environment, "Vulkan does not start", starts).ok_or(fault)?);
    environment.extend(layers::all_off_but(layers, None));
    probe.survey(environment, wanted, None)
}

/// With a choice of GPU, only that one has to work.
fn try_each(
    probe: &Probe,
    report: &mut Report,
    gpus: Vec<GpuDescription>,
    layers: &[LayerManifest],
    environment: &Environment,
    has_choice: bool,
) {
    let trials = probe::side_by_side(&gpus, |gpu| probe.try_capture(environment, &gpu.name));
    report.gpus = gpus.into_iter().zip(trials).map(|(description, trial)| Gpu { description, trial }).collect();
    let is_explained = Obstacle::of_environment(Variables(environment)).iter().any(|it| *it != Obstacle::InsideSandbox);
    let mut has_blamed = false;
    for Gpu { description: gpu, trial } in report.gpus.iter().filter(|_| !is_explained) {
        let Err(fault) = trial else { continue };
        let works = |environment: &Environment| probe.try_capture(environment, &gpu.name).is_ok();
        if let Some(findings) = layers::blame(layers, environment, "Capture fails", works) {
            report.findings.extend(findings.into_iter().filter(|_| !has_blamed));
            has_blamed = true;
        } else {
            let text =
                Text::from(format!("Capture does not work on {}: ", gpu.name)).then(fault.clone()).then(".".into());
            let remedy = "Update its driver or choose another GPU. If other programs run well on it, report this text.";
            report.findings.push(Finding { is_blocking: gpu.is_chosen, ..Finding::blocking("trial", text, remedy) });
        }
    }
    if has_choice && !report.gpus.is_empty() && !report.gpus.iter().any(|gpu| gpu.description.is_chosen) {
        let text = "The GPU that is chosen for the program matches none of those below.";
        report.findings.push(Finding::blocking("no_such_gpu", text, "Choose one by its number or name."));
    }
}
