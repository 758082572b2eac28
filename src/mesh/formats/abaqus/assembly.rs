//! Joining the bodies of a deck into one mesh.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::Vector3;

use super::body::{Body, Family, Members};
use crate::mesh::formats::check_set_entries;
use crate::mesh::{Element, Mesh, Shape};
use crate::{Error, Result};

/// The place in the mesh of each node id and each element id of one body.
struct Places {
    nodes: BTreeMap<u64, usize>,
    elements: BTreeMap<u64, usize>,
}

/// A set of an instance is called `instance.set`, and plain `set` too where that is unique.
pub fn assemble(root: Body, mut bodies: Vec<Body>) -> Result<Mesh> {
    bodies.push(root);
    let (mut nodes, mut elements, mut places) = (Vec::new(), Vec::new(), Vec::new());
    for body in &bodies {
        let own = Places {
            nodes: number(body.nodes.iter().map(|node| node.0), nodes.len(), "node")?,
            elements: number(
                body.elements.iter().map(|element| element.0),
                elements.len(),
                "element",
            )?,
        };
        let placed = |&(_, point): &(u64, [f64; 3])| {
            <[f64; 3]>::from(body.rotation * Vector3::from(point) + body.shift)
        };
        nodes.extend(body.nodes.iter().map(placed));
        for (id, shape, ids) in &body.elements {
            let node = |node| {
                let missing =
                    || Error::input(format!("element {id} uses node {node}, which is not defined"));
                own.nodes.get(node).copied().ok_or_else(missing)
            };
            let nodes = match shape {
                Some(_) => ids.iter().map(node).collect::<Result<_>>()?,
                None => ids.iter().filter_map(|id| own.nodes.get(id).copied()).collect(),
            };
            elements.push((*shape, nodes));
        }
        places.push(own);
    }

    let mut uses = BTreeMap::<&str, BTreeSet<usize>>::new();
    for (index, body) in bodies.iter().enumerate() {
        body.sets.keys().for_each(|(_, name)| _ = uses.entry(name).or_default().insert(index));
    }
    let (mut sets, mut work) = (BTreeMap::new(), 0);
    for (index, body) in bodies.iter().enumerate() {
        for ((family, upper), (name, members)) in &body.sets {
            // Abaqus/CAE pairs each node set with the elements that touch it, under one name.
            if *family == Family::Elements
                && body.sets.contains_key(&(Family::Nodes, upper.clone()))
            {
                continue;
            }
            let mut set = Vec::new();
            for members in members {
                work +=
                    places[members.instance.unwrap_or(index)].collect(members, &elements, &mut set);
                check_set_entries(work)?;
            }
            set.sort_unstable();
            set.dedup();
            let is_root = index + 1 == bodies.len();
            if !is_root {
                sets.insert(format!("{}.{name}", body.name), set.clone());
            }
            if is_root || uses[upper.as_str()].len() == 1 {
                sets.insert(name.clone(), set);
            }
        }
    }
    let cells =
        elements.into_iter().filter_map(|(shape, nodes)| Some(Element { shape: shape?, nodes }));
    Mesh::new(nodes, cells.collect(), sets)
}

fn number(
    ids: impl Iterator<Item = u64>,
    start: usize,
    what: &str,
) -> Result<BTreeMap<u64, usize>> {
    let mut places = BTreeMap::new();
    for (id, place) in ids.zip(start..) {
        if places.insert(id, place).is_some() {
            return Err(Error::input(format!("{what} {id} is defined twice")));
        }
    }
    Ok(places)
}

impl Places {
    /// Adds the nodes of those `members` that exist to `set`, and returns the work done.
    fn collect(
        &self,
        members: &Members,
        elements: &[(Option<Shape>, Vec<usize>)],
        set: &mut Vec<usize>,
    ) -> usize {
        let places = match members.family {
            Family::Nodes => &self.nodes,
            Family::Elements => &self.elements,
        };
        let (before, mut passed) = (set.len(), 0);
        for (id, &place) in places.range(members.first..=members.last) {
            match members.family {
                _ if !(id - members.first).is_multiple_of(members.step) => passed += 1,
                Family::Nodes => set.push(place),
                Family::Elements => set.extend(&elements[place].1),
            }
        }
        set.len() - before + passed
    }
}
