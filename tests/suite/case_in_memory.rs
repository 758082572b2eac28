//! A case built without a file gets the checks that a case file's data get.

use crate::strip::{CASE, Strip, assert_is_strip, assert_refused};
use fieldlaw::loss::Data;
use fieldlaw::physics::Kinematics;
use fieldlaw::study::Case;

const CURVE: &str = "[[curve]]\nfile = 'curve.csv'\nmode = 'uniaxial'\n";

fn strip_with_curve() -> (Strip, Data) {
    let strip = Strip::new();
    strip.write("curve.csv", "stretch,nominal_stress\n1,0\n1.2,2\n1.4,3\n");
    let data = strip.load(&format!("{CASE}{CURVE}")).unwrap().data;
    (strip, data)
}

fn built(data: &Data, change: fn(&mut Data)) -> Result<Case, String> {
    let mut data = data.clone();
    change(&mut data);
    Case::new(data).map_err(|error| error.to_string())
}

#[test]
fn a_fault_has_the_same_message_as_in_a_file() {
    let (strip, data) = strip_with_curve();
    type Change = fn(&mut Data);
    let faults: [(&str, &str, Change); 5] = [
        ("2.0", "-2", |data| data.experiments[0].thickness = -2.0),
        ("\"force\"", "[1, nan]", |data| {
            data.experiments[0].boundaries[0].forces[1] = Some(vec![1.0, f64::NAN]);
        }),
        ("\"force\"", "[1]", |data| data.experiments[0].boundaries[0].forces[1] = Some(vec![1.0])),
        ("\"bottom\"", "'top'", |data| data.experiments[0].boundaries[1].set = "top".into()),
        ("'uniaxial'", "'uniaxial'\nweight = 0", |data| data.curves[0].weight = 0.0),
    ];
    for (old, new, change) in faults {
        let from_file = strip.load(&format!("{CASE}{CURVE}").replace(old, new)).unwrap_err();
        let in_memory = built(&data, change).unwrap_err();
        assert!(
            from_file.ends_with(&format!("case.toml: {in_memory}")),
            "{from_file}\n{in_memory}"
        );
    }
}

#[test]
fn data_that_no_file_could_give_are_refused() {
    let (_, data) = strip_with_curve();
    type Change = fn(&mut Data);
    let faults: [(Change, &str); 13] = [
        (|data| *data = Data::default(), "has no data"),
        (|data| data.experiments[0].kinematics = Kinematics::Solid, "a solid has no `thickness`"),
        (|data| data.experiments[0].boundaries.clear(), "nothing holds"),
        (|data| data.experiments[0].boundaries[1].set = "rim".into(), "no set \"rim\""),
        (|data| data.experiments[0].measurement.points[0][0] = -30.0, "1 of 9 points miss"),
        (|data| data.experiments[0].measurement.frames[0].seen[8] = 9, "needs points of"),
        (|data| data.experiments[0].measurement.frames[1].displacements[0][0] = f64::NAN, "finite"),
        (|data| data.experiments[0].measurement.frames[1].displacements[0][2] = 1.0, "the plane"),
        (|data| data.experiments[0].noise.force = Some(-1.0), "`noise.force` is -1"),
        (|data| data.experiments[0].noise.relative = Some(vec![1.0]), "for each point"),
        (|data| data.curves[0].readings.truncate(2), "too few points"),
        (|data| data.curves[0].readings[1].amount = -1.0, "must be positive"),
        (
            |data| {
                data.curves.clear();
                data.experiments[0].boundaries[0].forces[1] = None;
            },
            "nothing sets the law's stiffness",
        ),
    ];
    for (change, cause) in faults {
        assert_refused(built(&data, change), cause);
    }
}

#[test]
fn good_data_pass_with_their_notes_and_doubts() {
    let (_, data) = strip_with_curve();
    let same = Case::new(data.clone()).unwrap();
    assert_eq!(format!("{:?}", same.data), format!("{data:?}"));
    assert!(same.doubts.is_empty());
    let case = built(&data, |data| {
        let experiment = &mut data.experiments[0];
        let mut rest = experiment.measurement.frames[0].clone();
        rest.displacements.fill([0.0; 3]);
        experiment.measurement.frames.insert(0, rest);
        experiment.boundaries[0].forces[1] = Some(vec![0.0, 100.0, 200.0]);
        experiment.thickness = 2000.0;
    });
    let case = case.unwrap();
    assert_is_strip(&case.data.experiments[0]);
    assert!(case.notes[0].contains("zero everywhere") && case.doubts[0].contains("`thickness`"));
}
