//! Abaqus decks, as the program and a case read them.

use crate::fixture;
use crate::program::Folder;
use fieldlaw::study::Case;
use std::fs;

const NODES: &str = "1, 0, 0\n2, 5, 0\n3, 5, 4\n4, 0, 4\n";
const CELL: &str = "*ELEMENT, TYPE=CPS4\n1, 1, 2, 3, 4\n";

fn inspect(name: &str) -> crate::program::Outcome {
    let folder = Folder::new();
    for file in fs::read_dir(fixture("faults").join(name).parent().unwrap()).unwrap().flatten() {
        fs::copy(file.path(), folder.path(file.file_name().to_str().unwrap())).unwrap();
    }
    folder.run(&format!("inspect {}", name.split_once('/').unwrap().1))
}

#[test]
fn a_deck_of_skipped_elements_names_them() {
    let outcome = inspect("inp-skipped-elements-unnamed/deck.inp");
    let messages = outcome.messages;
    assert!(outcome.status == 2 && messages.contains("R3D3") && !messages.contains("Gmsh"));
    assert!(inspect("inp-edge-elsets/sheet.inp").results.contains("type T3D2 are skipped"));
}

#[test]
fn a_deck_that_includes_no_mesh_is_inspected() {
    assert_eq!(inspect("inp-include/deck.inp").status, 0);
}

#[test]
fn included_files_are_inputs_of_a_case() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("model/parts")).unwrap();
    let sets = "*NSET, NSET=left\n1, 4\n*NSET, NSET=right\n2, 3\n*ELEMENT, TYPE=MASS\n2, 1";
    folder.write("model/deck.inp", format!("*INCLUDE, INPUT=parts/mesh.inc\n{sets}"));
    folder.write("model/parts/mesh.inc", format!("*NODE, INPUT=../nodes.inc\n{CELL}"));
    folder.write("model/nodes.inc", NODES);
    let law = "--law neo-hooke --set mu=1 --set lambda=1";
    folder
        .succeed(&format!("simulate model/deck.inp {law} --fix left --move right:x=1 --out test"));
    let case = folder.read("test/case.toml").replace("specimen.msh", "../model/deck.inp");
    folder.write("test/case.toml", case);
    let case = Case::load(&folder.path("test/case.toml")).unwrap();
    let names: Vec<_> = case.inputs[1..4].iter().map(|input| &*input.0).collect();
    let expected = ["deck.inp", "parts/mesh.inc", "parts/../nodes.inc"];
    assert_eq!(names, expected.map(|name| format!("../model/{name}")));
    assert_eq!(case.inputs[3].1, fieldlaw::files::digest(NODES.as_bytes()));
    assert!(case.notes.iter().any(|note| note.contains("MASS")));
}
