//! Abaqus decks in several files, and with elements that are no part of the specimen.

use super::parse_abaqus;
use crate::mesh::formats::parse_abaqus_with;
use crate::mesh::{self, Mesh};
use crate::numerics::random::generator;
use crate::testing::specimens::fixture;
use rand::RngExt;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const NODES: &str = "1, 0, 0\n2, 5, 0\n3, 5, 4\n4, 0, 4\n";
const CELL: &str = "*ELEMENT, TYPE=CPS4\n1, 1, 2, 3, 4\n";

/// The first of `files` as a deck, and its notes.
fn read(files: &[(&str, &str)]) -> Result<(Mesh, Vec<String>), String> {
    let mut load = |name: &Path| {
        Ok(files.iter().find(|file| Path::new(file.0) == name).map(|file| file.1.into()))
    };
    let mut notes = Vec::new();
    let mesh = parse_abaqus_with(files[0].1.as_bytes(), files[0].0.as_ref(), &mut load, &mut notes);
    mesh.map(|mesh| (mesh, notes)).map_err(|error| error.to_string())
}

#[test]
fn sets_of_line_elements_are_kept() {
    let mesh = mesh::read(&fixture("faults/inp-edge-elsets/sheet.inp")).unwrap();
    for (set, y) in [("bottom", 0.0), ("top", 6.0), ("Line3", 6.0)] {
        let nodes = mesh.set(set).unwrap();
        assert!(nodes.len() == 5 && nodes.iter().all(|&node| mesh.nodes[node][1] == y), "{set}");
    }
    assert_eq!(mesh.elements.len(), 22);

    let beam = "*ELEMENT, TYPE=B31, ELSET=beam\n2, 1, 2, 4,\n";
    let connector = "*ELEMENT, TYPE=CONN3D2, ELSET=link\n3, , other.7\n";
    let (mesh, notes) = read(&[("a", &format!("*NODE\n{NODES}{CELL}{beam}{connector}"))]).unwrap();
    assert_eq!(mesh.sets, BTreeMap::from([("beam".into(), vec![0, 1])]));
    assert!(notes[0].contains("B31, CONN3D2"));
}

#[test]
fn an_include_without_a_mesh_is_no_obstacle() {
    let mesh = mesh::read(&fixture("faults/inp-include/deck.inp")).unwrap();
    assert_eq!((mesh.nodes.len(), mesh.elements.len(), mesh.set("left").unwrap().len()), (6, 2, 2));
}

#[test]
fn a_deck_split_at_any_lines_gives_the_same_mesh() {
    fn split(
        lines: &[&str],
        files: &mut Vec<String>,
        cut: &mut dyn FnMut(usize) -> usize,
    ) -> usize {
        let (number, [a, b]) = (files.len(), [cut(lines.len()), cut(lines.len())]);
        files.push(lines.join("\n"));
        if a < b {
            let inner = split(&lines[a..b], files, cut);
            let include = format!("*Include, Input=\"part {inner}\"");
            files[number] = [&lines[..a], &[&include], &lines[b..]].concat().join("\r\n");
        }
        number
    }
    let text = fs::read_to_string(fixture("faults/inp-edge-elsets/sheet.inp")).unwrap();
    let (whole, lines) = (read(&[("deck", &text)]), Vec::from_iter(text.lines()));
    let (mut random, mut deepest) = (generator(1, 0), 0);
    for _ in 0..300 {
        let mut texts = Vec::new();
        split(&lines, &mut texts, &mut |count| random.random_range(0..=count));
        let names: Vec<_> = (0..texts.len()).map(|number| format!("part {number}")).collect();
        let files: Vec<_> = names.iter().zip(&texts).map(|(n, t)| (&**n, &**t)).collect();
        assert_eq!(read(&files), whole, "{texts:?}");
        deepest = deepest.max(texts.len());
    }
    assert!(deepest > 3);
}

#[test]
fn included_files_are_found_from_the_deck_or_from_their_includer() {
    let whole = parse_abaqus(format!("*NODE\n{NODES}{CELL}").as_bytes(), "a".as_ref()).unwrap();
    let deck = ("deck", "*INCLUDE,\n INPUT=parts\\mesh\n*ELEMENT, TYPE=CPS4, INPUT=cells");
    let (nodes, cells) = (("parts/nodes", NODES), ("cells", "1, 1, 2, 3, 4"));
    for part in ["*NODE, input=nodes", "*NODE, input=parts/nodes", "*NODE\n*include, input=nodes"] {
        assert_eq!(read(&[deck, ("parts/mesh", part), nodes, cells]).unwrap().0, whole);
    }
    let part = ("parts/mesh", "*NODE, input=nodes");
    assert_eq!(read(&[deck, part, nodes, cells, ("nodes", NODES)]).unwrap().0, whole);
    let twins = read(&[deck, part, nodes, cells, ("nodes", "1, 0, 0")]).unwrap_err();
    assert!(twins.starts_with("parts/mesh, line 1: both nodes and parts/nodes"), "{twins}");
    let fault = read(&[deck, part, ("parts/nodes", "\n1, x"), cells]).unwrap_err();
    assert!(fault.starts_with("parts/nodes, line 2"), "{fault}");
    assert!(read(&[deck, part, nodes]).unwrap_err().contains("line 3: there is no file \"cells\""));

    let late = format!("*NODE\n{NODES}{CELL}*MATERIAL\n*INCLUDE, INPUT=law\n*INCLUDE, INPUT=set");
    let (mesh, notes) = read(&[("deck", &late), ("set", "*NSET, NSET=left\n1, 4")]).unwrap();
    assert!(mesh.set("left").is_ok() && notes[0].contains("\"law\" is not there"));
}

#[test]
fn includes_without_end_are_refused() {
    let cycle = read(&[("a", "*INCLUDE, INPUT=b"), ("b", "*INCLUDE, INPUT=a")]).unwrap_err();
    assert_eq!(cycle, "b, line 1: a includes itself");
    let chain = |depth: usize, width: usize, last: &str| {
        let link = |k: usize| format!("*INCLUDE, INPUT={}\n", k + 1).repeat(width);
        let texts = (0..depth).map(link).chain([last.into()]);
        let files: Vec<_> = texts.enumerate().map(|(k, text)| (k.to_string(), text)).collect();
        read(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))))
    };
    assert!(chain(16, 1, &format!("*NODE\n{NODES}{CELL}")).is_ok());
    assert!(chain(17, 1, "").unwrap_err().contains("limit of 16 includes"));
    assert!(chain(12, 10, "").unwrap_err().contains("limit of 10000 includes"));
    assert!(chain(2, 50, &"*".repeat(100_000)).unwrap_err().contains("limit of 16 MiB"));
}
