//! Curves from tables and machine logs.

use crate::strip::{Strip, assert_refused};
use fieldlaw::study::Case;

fn load(strip: &Strip, table: impl AsRef<[u8]>, keys: &str) -> Result<Case, String> {
    strip.write("curve.csv", table);
    let mode = if keys.contains("mode") { "" } else { "mode = 'uniaxial'" };
    strip.load(&format!("[[curve]]\nfile = 'curve.csv'\n{mode}\n{keys}"))
}

#[track_caller]
fn assert_ends_at(case: &Case, [amount, stress]: [f64; 2], label: &str) {
    let last = case.data.curves[0].readings.last().unwrap();
    let is_near = (last.amount - amount).abs() < 1e-9 && (last.stress / stress - 1.0).abs() < 1e-9;
    assert!(is_near && case.doubts.is_empty(), "{label}: {last:?} {:?}", case.doubts);
}

#[test]
fn a_strain_is_converted_however_its_unit_is_spelt() {
    let strip = Strip::new();
    #[rustfmt::skip]
    let names = [
        ("Strain%", 1e2), ("% Strain", 1e2), ("Strain (percent)", 1e2), ("strain_pct", 1e2),
        ("Strain in %", 1e2), ("Percent strain", 1e2), ("Strain / %", 1e2), ("%strain", 1e2),
        ("Eng. Strain [ % ]", 1e2), ("Strain (per cent)", 1e2), ("StrainPct", 1e2),
        ("Strain (‰)", 1e3), ("Strain (mm/m)", 1e3), ("Strain [με]", 1e6), ("Strain (in/in)", 1.0),
        ("Strain [-]", 1.0), ("Strain [1]", 1.0), ("Tensile strain", 1.0),
    ];
    for (name, size) in names {
        let table = format!("{name},nominal_stress\n0,0\n{},2\n{},3\n", 0.2 * size, 0.4 * size);
        let case = load(&strip, table, "").unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_ends_at(&case, [1.4, 3.0], name);
        assert_eq!(case.notes.iter().any(|note| note.contains("converted")), size != 1.0);
    }
    let comment = "% stretch,nominal_stress\n1,0\n1.2,2\n1.4,3\n";
    assert_ends_at(&load(&strip, comment, "").unwrap(), [1.4, 3.0], comment);
    let log = "Strain (true),nominal_stress\n(%),(MPa)\n0,0\n20,2\n40,3\n";
    assert_ends_at(&load(&strip, log, "").unwrap(), [0.4f64.exp(), 3.0], log);

    let rows = "\n0,0\n20,2\n40,3\n";
    assert_refused(load(&strip, format!("strain (foo),nominal_stress{rows}"), ""), "is in `foo`");
    assert_refused(load(&strip, format!("strain (mm),nominal_stress{rows}"), ""), "set `length`");
    assert_refused(load(&strip, format!("strain%,nominal_stress (N){rows}"), ""), "set `area`");
    let unmarked = load(&strip, format!("strain,nominal_stress{rows}"), "").unwrap();
    assert!(unmarked.doubts[0].contains("per cent"));
}

#[test]
fn a_log_becomes_stretch_and_stress() {
    let strip = Strip::new();
    let (sizes, rows) = ("length = 50\narea = 12\n", "0,0\n10,24\n20,36\n");
    for (header, rows, keys, end, unit) in [
        ("Extension (mm),Load (N)", rows, "", [1.4, 3.0], Some("MPa")),
        ("Weg,Kraft\nmm,kN", rows, "", [1.4, 3000.0], Some("MPa")),
        ("Crosshead (in),Load (lbf)", rows, "", [1.4, 3.0], Some("psi")),
        ("Stroke (cm),Load (N)", rows, "length_unit = 'mm'", [5.0, 3.0], Some("MPa")),
        ("displacement,force", rows, "", [1.4, 3.0], None),
        ("a,b", rows, "columns = { displacement = 1, force = 'b' }", [1.4, 3.0], None),
        ("Travel (mm),Cell (V)", rows, "factor = 2", [1.4, 6.0], None),
        ("Position (mm),Load (N)", "80,0\n90,24\n100,36\n", "zero = 80", [1.4, 3.0], Some("MPa")),
        ("Compressive extension,Compressive load", rows, "", [0.6, -3.0], None),
        ("Extension,Load", rows, "sign = -1", [0.6, -3.0], None),
        ("Extension,Load", rows, "mode = 'simple-shear'", [0.4, 3.0], None),
    ] {
        let case = load(&strip, format!("{header}\n{rows}"), &format!("{sizes}{keys}"));
        let case = case.unwrap_or_else(|error| panic!("{header}: {error}"));
        assert_ends_at(&case, end, header);
        assert_eq!(case.stress_unit.as_deref(), unit, "{header}");
    }
    let biaxial = "displacement_x,displacement_y,force_x,force_y\n1,2,3,4\n2,4,6,8\n";
    let keys = "mode = 'biaxial'\nlength = [10, 40]\narea = [1, 2]";
    let case = load(&strip, biaxial, keys).unwrap();
    assert_ends_at(&case, [1.2, 4.0], biaxial);
    assert_eq!(case.data.curves[0].readings[3].across, 1.1);

    for (table, cause) in [
        ("Position,Load\n80,0\n90,24\n100,36\n", "set `zero = 80`"),
        ("Extension,Stroke,Load\n0,0,0\n1,1,2\n2,2,3\n", "any of `Extension`, `Stroke`"),
        ("Extension,Load (stone)\n0,0\n1,2\n2,3\n", "is in `stone`"),
    ] {
        assert_refused(load(&strip, table, sizes), cause);
    }
    let metres = load(&strip, "Extension,Load\n0,0\n0.01,24\n0.02,36\n", sizes).unwrap();
    assert!(metres.doubts[0].contains("in metres"));
}

#[test]
fn the_sheet_of_readings_is_found_among_settings_and_results() {
    let strip = Strip::new();
    for file in ["report.xlsx", "report.xls"] {
        let case = strip.load(&format!("[[curve]]\nfile = '{file}'\nmode = 'uniaxial'")).unwrap();
        assert_ends_at(&case, [2.25, 4.0], file);
        let notes = case.notes.join("\n");
        assert!(notes.contains("sheet `Values` is read") && notes.contains("line 10"), "{notes}");
    }
}

#[test]
fn a_block_is_chosen_by_its_number() {
    let strip = Strip::new();
    let table =
        "stretch,nominal_stress\n1,0\n1.2,2\n1.4,3\nStrain,Nominal stress\n0.3,2\n0.2,1.5\n0.1,1\n";
    assert_refused(load(&strip, table, ""), "block 1 on lines 2 to 4");
    assert_refused(load(&strip, table, "block = 3"), "block 2 on lines 6 to 8");
    assert_ends_at(&load(&strip, table, "block = 1").unwrap(), [1.4, 3.0], table);
    assert_ends_at(&load(&strip, table, "block = 2").unwrap(), [1.1, 1.0], table);
}

#[test]
fn a_missing_stress_is_asked_for_in_the_stated_kind() {
    let table = "lambda_x,lambda_y,a [kPa],b [kPa]\n1,1,0,0\n1.1,1.1,1,1\n";
    let outcome = load(&Strip::new(), table, "mode = 'biaxial'\nstress = 'true'");
    assert_refused(outcome, "true_stress_x = 3");
}
