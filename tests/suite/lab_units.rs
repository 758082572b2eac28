//! Units: converted into one system, refused, or doubted.

use crate::strip::{CASE, Strip, assert_is_strip, assert_refused};
use fieldlaw::study::Case;

/// By definition: a pound of 0.45359237 kg under 9.80665 m/s².
const LBF: f64 = 0.45359237 * 9.80665;

/// The strip's case, with its lengths labelled as `unit`, and more `keys` and `tables`.
fn labelled(strip: &Strip, unit: &str, keys: &str, tables: &str) -> Result<Case, String> {
    let header = ["x", "y", "ux", "uy"].map(|name| format!("{name} {unit}"));
    strip
        .frames("plain", &header.each_ref().map(|h| h.trim()), |x, u| vec![x[0], x[1], u[0], u[1]]);
    strip.load(&(CASE.replace("thickness", &format!("{keys}\nthickness")) + tables))
}

fn write_forces(strip: &Strip, name: &str, size: f64) {
    strip.write("forces.csv", format!("{name}\n{:?}\n{:?}\n", 100.0 / size, 200.0 / size));
}

#[test]
fn forces_are_converted_however_their_unit_is_spelt() {
    let strip = Strip::new();
    #[rustfmt::skip]
    let names = [
        ("Load (kips)", 1e3 * LBF), ("Force [kN] Ch1", 1e3), ("Force (ozf)", LBF / 16.0),
        ("Force_kN_1", 1e3), ("Force in kN", 1e3), ("Force/mN", 1e-3), ("LoadLbf", LBF),
        ("Load cell (left) [KN]", 1e3), ("F <daN>", 10.0), ("Force (in kgf)", 9.80665),
        ("kN load", 1e3), ("Ch1.force.kN", 1e3), ("Force\nin kN", 1e3), ("Force\nkips", 1e3 * LBF), ("Force (y)", 1.0), ("Force [N] (avg)", 1.0),
    ];
    for (name, size) in names {
        write_forces(&strip, name, size);
        let case = labelled(&strip, "[mm]", "", "").unwrap_or_else(|e| panic!("{name}: {e}"));
        assert_is_strip(&case.data.experiments[0]);
        assert_eq!(case.notes.iter().any(|note| note.contains("converted")), size != 1.0, "{name}");
        assert!(case.doubts.is_empty());
    }
    for name in [
        "Force (stone)",
        "Force [Nm] Ch1",
        "Force (10 kN)",
        "Load (mm)",
        "Load (t)",
        "Load_tons",
        "Force / st",
        "Force in st",
        "Force (5 kN cell)",
    ] {
        write_forces(&strip, name, 1.0);
        assert_refused(strip.with(&[("\"force\"", "1")]), "not a known unit of force");
    }
    assert_refused(labelled(&strip, "[furlong]", "", ""), "not a known unit of length");
}

#[test]
fn the_unit_of_length_chooses_the_system() {
    let strip = Strip::new();
    for (length, keys, force, size, stress) in [
        ("[in]", "", "Load (lbf)", 1.0, Some("psi")),
        ("(inches)", "", "Load (kip)", 1e3, Some("psi")),
        ("[in]", "", "Load (N)", 1.0 / LBF, Some("psi")),
        ("", "length_unit = 'in'", "Load (lbf)", 1.0, Some("psi")),
        ("[mm]", "", "Load (lbf)", LBF, Some("MPa")),
        ("[m]", "", "Load (kN)", 1e3, Some("Pa")),
        ("[mm]", "", "Load", 1.0, None),
        ("", "", "Load (kN)", 1e3, None),
    ] {
        write_forces(&strip, force, size);
        let case = labelled(&strip, length, keys, "").unwrap();
        assert_is_strip(&case.data.experiments[0]);
        assert_eq!(
            (case.stress_unit.as_deref(), case.doubts.len()),
            (stress, 0),
            "{length} {force}"
        );
    }
    write_forces(&strip, "Load (lbf)", LBF);
    assert!(labelled(&strip, "", "", "").unwrap().doubts[0].contains("`length_unit"));
    let scaled = labelled(&strip, "[in]", "scale = 25.4", "").unwrap();
    assert_eq!(scaled.stress_unit.as_deref(), Some("MPa"));
    assert_refused(labelled(&strip, "[mm]", "length_unit = 'in'", ""), "put the mesh in mm");
}

#[test]
fn tests_share_one_unit_of_stress() {
    let strip = Strip::new();
    let curve =
        |file: &str, keys: &str| format!("[[curve]]\nfile = '{file}'\nmode = 'uniaxial'\n{keys}\n");
    let rows = "\n1,0\n1.2,2000\n1.4,3000\n";
    strip.write("kpa.csv", format!("stretch,nominal_stress (kPa){rows}"));
    strip.write("utf8.csv", format!("stretch,nominal_stress (N/mm²){rows}"));
    strip.write("latin.csv", [b"stretch,nominal_stress (N/mm\xb2)", rows.as_bytes()].concat());
    let kpa = curve("kpa.csv", "");
    let mixed =
        "in MPa, unlike those of curve kpa.csv in kPa; convert them with `factor`, here by 1000";
    assert_refused(strip.load(&(kpa.clone() + &curve("utf8.csv", ""))), mixed);
    assert_refused(strip.load(&(kpa.clone() + &curve("latin.csv", "encoding = 'latin1'"))), mixed);
    assert_refused(strip.load(&(kpa.clone() + &curve("latin.csv", ""))), "not UTF-8");
    let stated = strip.load(&(kpa.clone() + &curve("utf8.csv", "factor = 1000"))).unwrap();
    assert_eq!(stated.stress_unit.as_deref(), Some("kPa"));

    strip.write("kgf.csv", format!("stretch,nominal_stress (kgf/cm2){rows}"));
    let unnamed = strip.load(&curve("kgf.csv", "")).unwrap();
    assert!((unnamed.data.curves[0].readings[2].stress - 294.1995).abs() < 1e-9);
    assert_eq!(unnamed.stress_unit.as_deref(), Some("MPa"));

    write_forces(&strip, "Force (N)", 1.0);
    for tables in [&kpa, &curve("kpa.csv", "factor = 0.001")] {
        let case = labelled(&strip, "[mm]", "", tables).unwrap();
        assert!((case.data.curves[0].readings[2].stress - 3.0).abs() < 1e-12);
        assert_eq!(case.stress_unit.as_deref(), Some("MPa"));
    }
    assert_refused(labelled(&strip, "", "", &kpa), "set `length_unit`");
    let inches = CASE.replace("thickness", "length_unit = 'in'\nthickness");
    assert_refused(labelled(&strip, "", "length_unit = 'mm'", &inches), "in psi, unlike those of");
}

#[test]
fn lengths_in_another_unit_than_the_mesh_are_doubted() {
    let strip = Strip::new();
    let doubts =
        |old: &str, new: &str| strip.load(&CASE.replace(old, new)).unwrap().doubts.join("\n");
    assert_eq!(doubts("2.0", "10"), "");
    assert!(doubts("thickness", "scale = 0.001\nthickness").contains("`thickness` of 2 is out of"));
    assert!(doubts("2.0", "0.002").contains("`thickness` of 0.002"));
    let in_metres = |x: [f64; 3], u: [f64; 3]| vec![x[0], x[1], u[0] / 1e3, u[1] / 1e3];
    strip.frames("metres", &["x", "y", "ux", "uy"], in_metres);
    assert!(doubts("plain-", "metres-").contains("displacements strain the specimen by only"));
    strip.frames("metres", &["x", "y", "ux (m)", "uy (m)"], in_metres);
    let notes = strip.load(&CASE.replace("plain-", "metres-")).unwrap().notes.join("\n");
    assert!(notes.contains("`x` names no unit, and is taken to be in m"), "{notes}");
    strip.frames("metres", &["x_mm", "y_mm", "ux_m", "uy_m"], in_metres);
    assert_is_strip(&strip.with(&[("plain-", "metres-")]).unwrap());
}
