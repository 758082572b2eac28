//! A worked example that needs no file from anywhere else.

use super::specimens::{plate, true_law, vee};
use super::{LawFile, Simulation, case_plan, with_noise, write_case};
use crate::Result;
use crate::dic::NoiseModel;
use crate::files::{Output, Plan, Work};
use crate::loss::Experiment;
use std::path::Path;

const SWEEP: &str = include_str!("sweep/template.toml");

/// Half a pixel, in mm.
const NOISE: f64 = 0.05;

/// Writes the cases `plate`, `plate-exact` and `vee`, the true law and `sweep.toml` into `folder`.
/// Gives what the user should be told of earlier files.
pub fn write_example(folder: &Path) -> Result<Vec<String>> {
    let plans = [
        (folder.to_owned(), Plan::new(Work::Example, ["sweep.toml", "truth.json"])),
        (folder.join("plate"), case_plan(&[])),
        (folder.join("plate-exact"), case_plan(&[])),
        (folder.join("vee"), case_plan(&["states.csv"])),
    ];
    plans.iter().try_for_each(|(folder, plan)| plan.check(folder))?;
    let outputs = plans.into_iter().map(|(folder, plan)| Output::begin(&folder, plan));
    let mut outputs = outputs.collect::<Result<Vec<_>>>()?;

    let (law, rig) = (true_law(), plate());
    let exact = rig.simulate(&law, &|_| ())?.experiment;
    let Simulation { experiment: vee, states } = vee().simulate(&law, &|_| ())?;
    let noise = NoiseModel::independent(vec![NOISE; rig.mesh.nodes.len()], rig.mesh.dimension);
    let noisy = with_noise(&exact, &noise, 0.0, 0);
    let cases = [("plate", noisy), ("plate-exact", exact), ("vee", vee)];
    for ((name, experiment), output) in cases.into_iter().zip(&mut outputs[1..]) {
        write_case(&Experiment { name: name.into(), ..experiment }, output)?;
    }
    outputs[3].stage("states.csv", states.to_csv())?;
    outputs[0].stage("truth.json", LawFile::new(law, rig.kinematics).to_json())?;
    outputs[0].stage("sweep.toml", SWEEP)?;
    let notices = outputs.iter_mut().map(Output::commit).collect::<Result<Vec<_>>>()?;
    Ok(notices.concat())
}
