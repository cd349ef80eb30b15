//! Choosing a debug probe.

use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::{DebugProbeSelector, Probe};

use super::{FlashError, explain};

/// Opens the only probe that is plugged in, or the only one that matches `wanted`.
pub fn open_probe(lister: &Lister, wanted: Option<&DebugProbeSelector>) -> Result<Probe, FlashError> {
    let all = lister.list_all_with_access();
    let matching: Vec<_> =
        all.iter().filter(|probe| wanted.is_none_or(|wanted| wanted.matches_probe(&probe.info))).collect();
    match (&matching[..], wanted) {
        ([], Some(wanted)) if !all.is_empty() => {
            Err(FlashError::NoSuchProbe { wanted: wanted.to_string(), found: choices(&all) })
        }
        ([], _) => Err(FlashError::NoProbe),
        ([probe], _) if probe.accessibility == Accessibility::PermissionDenied => {
            Err(FlashError::Permission(name(probe)))
        }
        ([probe], _) => lister
            .open(&probe.info)
            .map_err(|error| FlashError::Open { probe: name(probe), reason: explain(&error) }),
        _ => Err(FlashError::SeveralProbes(choices(matching))),
    }
}

/// A USB device chooses its own name, which must not steer the terminal.
fn name(probe: &ProbeListItem) -> String {
    format!("{} ({})", DebugProbeSelector::from(&probe.info), probe.info.identifier)
        .replace(char::is_control, " ")
}

fn choices<'a>(probes: impl IntoIterator<Item = &'a ProbeListItem>) -> String {
    probes.into_iter().map(|probe| format!("\n  --probe {}", name(probe))).collect()
}
