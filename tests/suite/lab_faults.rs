//! Small inputs shaped like lab files that are easily misread, each with its right law.

use crate::strip::assert_refused;
use fieldlaw::fit::{Options, identify};
use fieldlaw::study::Case;
use std::fs;
use std::path::Path;

/// The case `name` of `fixtures/faults`, with `old` in its text replaced by `new`.
fn edited(name: &str, old: &str, new: &str) -> Result<Case, String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/faults").join(name);
    let copy = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(path.parent().unwrap()).unwrap().flatten() {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let (text, case) = (fs::read_to_string(path).unwrap(), copy.path().join("edited.toml"));
    assert!(text.contains(old), "{old}");
    fs::write(&case, text.replacen(old, new, 1)).unwrap();
    Case::load(&case).map_err(|error| error.to_string())
}

fn load(name: &str) -> Case {
    edited(name, "", "").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_gives(case: &Case, law: &str, expected: &[f64], tolerance: f64) {
    let found = identify(&case.data, &Options::new(law), &|_| ()).unwrap().parameters();
    assert_eq!((found.len(), &case.doubts), (expected.len(), &Vec::new()));
    for ((name, estimate), expected) in found.iter().zip(expected) {
        assert!((estimate.value - expected).abs() < tolerance, "{name} = {estimate}");
    }
}

#[test]
fn dic_exports_give_their_law() {
    for (name, last) in [
        ("gradient-columns-taken-for-displacements/case.toml", 360),
        ("opencorr-zeroed-points/case.toml", 304),
        ("dice-match-flag/case.toml", 304),
        ("pyvale-columns/case.toml", 304),
        ("gom-stage-time/case.toml", 360),
    ] {
        let case = load(name);
        let experiment = &case.data.experiments[0];
        assert_eq!(experiment.measurement.frames[2].seen.len(), last, "{name}");
        assert_eq!(experiment.boundaries[0].forces[1], Some(vec![6.532, 11.622, 15.807]));
        assert_gives(&case, "mooney-rivlin", &[0.2, 0.05], 0.002);
    }
}

#[test]
fn a_stated_quality_loses_the_same_points() {
    let measurement = |case: Case| case.data.experiments[0].measurement.clone();
    let pyvale = measurement(load("pyvale-columns/case.toml"));
    assert_eq!(measurement(load("pyvale-columns/mapped.toml")), pyvale);
    for (folder, column) in [("dice-match-flag", "MATCH"), ("opencorr-zeroed-points", "ZNCC")] {
        let keys = format!("columns.quality = '{column}'\nthickness");
        let case = edited(&format!("{folder}/case.toml"), "thickness", &keys).unwrap();
        let lost = case.notes.iter().find(|note| note.contains("76 of 1080 rows")).unwrap();
        assert!(lost.contains(column), "{lost}");
    }
}

#[test]
fn tables_and_curves_give_their_law() {
    for (folder, mu, unit) in [
        ("xlsx-wrong-sheet", 2.0, None),
        ("xlsx-twin-sheets", 2.0, None),
        ("old-xls", 0.6, None),
        ("legacy-code-page", 0.5, Some("MPa")),
        ("force-displacement-curve", 0.3, Some("MPa")),
        ("sigma-columns", 0.4, Some("MPa")),
    ] {
        let case = load(&format!("{folder}/case.toml"));
        assert_gives(&case, "neo-hooke", &[mu], 1e-3 * mu);
        assert_eq!(case.stress_unit.as_deref(), unit, "{folder}");
    }
}

#[test]
fn what_is_ambiguous_is_refused_with_its_choices() {
    let sheet = "sheet = \"specimen\"";
    let listed = "`specimen` (8 rows), `old1` (14 rows)";
    assert_refused(edited("xlsx-wrong-sheet/case.toml", sheet, ""), listed);
    assert_refused(edited("xlsx-twin-sheets/case.toml", sheet, ""), "`old1` (14 rows), `old2`");
    let encoding = "encoding = \"windows-1250\"";
    assert_refused(edited("legacy-code-page/case.toml", encoding, ""), "not UTF-8: set `encoding`");
    for factor in ["mode", "factor = -1\nmode"] {
        assert_refused(edited("unsigned-compression/case.toml", "mode", factor), "are magnitudes");
    }
    assert_refused(edited("force-displacement-curve/case.toml", "area = 12", ""), "set `area`");
    assert_refused(edited("force-displacement-curve/case.toml", "length = 50", ""), "set `length`");
}
