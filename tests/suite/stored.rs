//! Stored laws and runs: those of the first release, and the bands of today's.

use crate::fixture;
use crate::program::Folder;
use fieldlaw::study::LawFile;
use fieldlaw::study::sweep::Record;
use serde_json::Value;

fn rows(text: &str) -> Vec<Vec<f64>> {
    text.lines()
        .skip(1)
        .map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect())
        .collect()
}

fn released(name: &str) -> String {
    std::fs::read_to_string(fixture("released").join(name)).unwrap()
}

#[test]
fn released_laws_evaluate_as_they_did() {
    let folder = Folder::new();
    for name in ["neo-hooke", "ogden", "fibres", "cann", "pann", "pann-paper"] {
        let expected = released(&format!("{name}.csv"));
        folder.write("law.json", released(&format!("{name}.json")));
        folder.write("states.csv", &expected);
        let found = folder.succeed("eval law.json states.csv").results;
        assert_eq!(
            (found.lines().next(), found.lines().count()),
            (expected.lines().next(), expected.lines().count())
        );
        for (found, expected) in rows(&found).concat().into_iter().zip(rows(&expected).concat()) {
            assert!(
                (found - expected).abs() <= 1e-11 * (1.0 + expected.abs()),
                "{name}: {found} for {expected}"
            );
        }
        folder.succeed(&format!("export law.json --to python --out {name}"));
        folder.refuse("eval law.json states.csv --bands", "fit it again");
    }
}

#[test]
fn a_released_run_opens_whole() {
    let text = released("sweep-run.json");
    let record: Record = serde_json::from_str(&text).unwrap();
    assert_eq!(
        serde_json::to_value(&record).unwrap(),
        serde_json::from_str::<Value>(&text).unwrap()
    );
    LawFile::parse(record.law.unwrap().to_json().as_bytes()).unwrap();
}

/// P = μ (F − F⁻ᵀ) + λ ln J F⁻ᵀ is linear in the parameters, so its variance is gᵀ C g.
#[test]
fn bands_follow_from_the_covariance() {
    let folder = Folder::new().with_strip("test", "--noise 0.002");
    folder.succeed("fit test/case.toml --law neo-hooke --no-fields --out out");
    folder.write("states.csv", "F11,F12,F21,F22\n1.2,0,0,0.9\n");
    let printed =
        folder.succeed("eval out/law.json states.csv --bands --kinematics plane-strain").results;
    assert!(
        printed.starts_with("F11,F12,F21,F22,W,P11,P12,P21,P22,P11_std,P12_std,P21_std,P22_std\n")
    );
    let result: Value = serde_json::from_str(&folder.read("out/result.json")).unwrap();
    let c = |i: usize, j: usize| result["covariance"][i][j].as_f64().unwrap();
    for (column, stretch) in [(9, 1.2), (12, 0.9)] {
        let g = [stretch - 1.0 / stretch, f64::ln(1.08) / stretch];
        let expected =
            (g[0] * g[0] * c(0, 0) + 2.0 * g[0] * g[1] * c(0, 1) + g[1] * g[1] * c(1, 1)).sqrt();
        // The reported error of a bulk modulus is a little wider than the linear one.
        assert!(
            (rows(&printed)[0][column] / expected - 1.0).abs() < 0.03,
            "{printed} against {expected}"
        );
    }
}

/// An incompressible neo-Hooke law scales with μ, whatever completes its deformation.
#[test]
fn bands_take_the_pressure_of_an_incompressible_law() {
    let folder = Folder::new();
    folder.write("curve.csv", "stretch,nominal_stress\n1.1,0.28\n1.2,0.50\n1.3,0.71\n1.4,0.88\n");
    folder.write("case.toml", "[[curve]]\nfile = 'curve.csv'\nmode = 'uniaxial'");
    folder.succeed("fit case.toml --law neo-hooke --out out");
    let result: Value = serde_json::from_str(&folder.read("out/result.json")).unwrap();
    let [mu, std] = ["value", "std"].map(|key| result["parameters"]["mu"][key].as_f64().unwrap());
    for (states, count) in [
        ("F11,F12,F21,F22\n1.3,0.2,0,1.1\n", 4),
        ("F11,F12,F13,F21,F22,F23,F31,F32,F33\n2,0.3,0.1,0,0.8,0,0,0,0.625\n", 9),
    ] {
        folder.write("states.csv", states);
        let row = rows(&folder.succeed("eval out/law.json states.csv --bands").results).remove(0);
        let (stresses, deviations) = row[count + 1..].split_at(count);
        assert!(
            stresses
                .iter()
                .zip(deviations)
                .all(|(p, band)| (p.abs() * std / mu - band).abs() < 1e-9),
            "{row:?}"
        );
    }
}

#[test]
fn a_networks_bands_cover_its_error() {
    let folder = Folder::new().with_strip("test", "--noise 0.002");
    folder.succeed("fit test/case.toml --law pann --no-fields --out out");
    let truth = rows(&folder.read("test/states.csv"));
    let found = rows(&folder.succeed("eval out/law.json test/states.csv --bands").results);
    for (found, truth) in found.iter().zip(&truth) {
        assert!(
            (found[8] - truth[8]).abs() < 4.0 * found[12] && found[12] < 0.02 * truth[8],
            "{found:?}"
        );
    }
    let damaged = folder.read("out/law.json").replace("\"base64\": \"", "\"base64\": \"AAAA");
    folder.write("damaged.json", damaged);
    folder.refuse("eval damaged.json test/states.csv", "not whole");
}
