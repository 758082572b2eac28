//! The nodes, elements and sets of one part or instance, known by their ids.

use std::collections::BTreeMap;

use nalgebra::{Rotation3, Vector3};

use super::cards::Card;
use crate::Result;
use crate::mesh::checks::check_count;
use crate::mesh::{MAX_NODES, Point, Shape};

/// The prefixes of plane, membrane, shell and solid elements, which a node count follows.
const CONTINUA: [(&str, usize); 10] = [
    ("CPEG", 2),
    ("CPE", 2),
    ("CPS", 2),
    ("DC2D", 2),
    ("M3D", 2),
    ("STRI", 2),
    ("S", 2),
    ("C3D", 3),
    ("DC3D", 3),
    ("AC3D", 3),
];

/// The prefixes of beams, trusses, rigid bodies and connectors, which are no part of a specimen.
const FITTINGS: [&str; 18] = [
    "B2", "B3", "T2D", "T3D", "R2D", "R3D", "RB", "MASS", "ROTARYI", "SPRING", "DASHPOT", "CONN",
    "DCOUP", "SFM", "PIPE", "FRAME", "DC1D", "GAP",
];

/// What an id refers to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    Nodes,
    Elements,
}

/// A range of ids in a set.
#[derive(Clone, Copy)]
pub struct Members {
    pub family: Family,
    /// The instance whose ids they are, if not the set's own.
    pub instance: Option<usize>,
    pub first: u64,
    pub last: u64,
    pub step: u64,
}

impl Members {
    pub fn single(family: Family, id: u64) -> Self {
        Self { family, instance: None, first: id, last: id, step: 1 }
    }
}

#[derive(Clone, Default)]
pub struct Body {
    pub name: String,
    pub nodes: Vec<(u64, Point)>,
    /// An id, the shape unless it is a fitting, and the nodes.
    pub elements: Vec<(u64, Option<Shape>, Vec<u64>)>,
    /// By name in upper case: the name as first written, and the members.
    pub sets: BTreeMap<(Family, String), (String, Vec<Members>)>,
    /// A node at x stands at `rotation * x + shift` in the assembly.
    pub rotation: Rotation3<f64>,
    pub shift: Vector3<f64>,
}

impl Body {
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// The length of its longest list.
    pub fn size(&self) -> usize {
        let entries = self.sets.values().map(|(_, members)| members.len() + 1).sum();
        self.nodes.len().max(self.elements.len()).max(entries)
    }

    pub fn set(&mut self, family: Family, name: &str) -> &mut Vec<Members> {
        let set = self.sets.entry((family, name.to_uppercase()));
        &mut set.or_insert_with(|| (name.to_owned(), Vec::new())).1
    }

    pub fn read_nodes(&mut self, card: &Card) -> Result<()> {
        check_count(self.nodes.len() + card.data.len()).map_err(|error| card.head.error(error))?;
        let mut ids = Vec::new();
        for line in &card.data {
            let mut fields = line.fields();
            let id = line.number(fields.next().unwrap_or_default())?;
            self.nodes.push((id, line.reals(fields)?));
            ids.push(id);
        }
        self.enrol(Family::Nodes, card.parameter("nset"), ids);
        Ok(())
    }

    pub fn has_no_cells(&self) -> bool {
        self.elements.iter().all(|(_, shape, _)| shape.is_none())
    }

    /// Gives the elements' type if they are fittings.
    pub fn read_elements(&mut self, card: &Card) -> Result<Option<String>> {
        let kind = card.required("type")?.to_uppercase();
        if FITTINGS.iter().any(|prefix| kind.starts_with(prefix)) {
            return self.read_fittings(card, &kind).map(|()| Some(kind));
        }
        let shape = shape(&kind).ok_or_else(|| {
            card.head.error(format!(
                "element type {kind} is not read; use plane triangles or quadrilaterals, \
                 tetrahedra, or hexahedra of 8 or 20 nodes"
            ))
        })?;
        let (mut numbers, mut ids) = (Vec::new(), Vec::new());
        for (index, line) in card.data.iter().enumerate() {
            for field in line.fields().filter(|field| !field.is_empty()) {
                numbers.push(line.number(field)?);
            }
            if numbers.len() == shape.node_count() + 1 {
                ids.push(numbers[0]);
                self.elements.push((numbers[0], Some(shape), numbers[1..].to_vec()));
                numbers.clear();
                check_count(self.elements.len()).map_err(|error| line.error(error))?;
            } else if numbers.len() > shape.node_count() || index + 1 == card.data.len() {
                return Err(
                    line.error(format!("a {kind} needs an id and {} nodes", shape.node_count()))
                );
            }
        }
        self.enrol(Family::Elements, card.parameter("elset"), ids);
        Ok(None)
    }

    /// Fittings count only for the sets that they are in, as the edges that Gmsh writes do. Each
    /// has one line. A connector's end on the ground or in another instance is no node of this body.
    fn read_fittings(&mut self, card: &Card, kind: &str) -> Result<()> {
        check_count(self.elements.len() + card.data.len()).map_err(|e| card.head.error(e))?;
        // A further node of a beam only orients it.
        let count = match kind.as_bytes() {
            [b'B', _, b'2', ..] => 3,
            [b'B', ..] => 2,
            _ => MAX_NODES,
        };
        let mut ids = Vec::new();
        for line in &card.data {
            let mut numbers = line.fields().map(|field| field.parse().ok());
            if let Some(id) = numbers.next().flatten() {
                self.elements.push((id, None, numbers.take(count).flatten().collect()));
                ids.push(id);
            }
        }
        self.enrol(Family::Elements, card.parameter("elset"), ids);
        Ok(())
    }

    fn enrol(&mut self, family: Family, set: Option<&str>, ids: Vec<u64>) {
        if let Some(name) = set {
            self.set(family, name).extend(ids.into_iter().map(|id| Members::single(family, id)));
        }
    }
}

/// The shape of an element type whose nodes are in VTK's order, as all but `C3D27`'s are.
fn shape(kind: &str) -> Option<Shape> {
    let (rest, dimension) = CONTINUA
        .iter()
        .find_map(|&(prefix, dimension)| Some((kind.strip_prefix(prefix)?, dimension)))?;
    let digits = rest.split(|character: char| !character.is_ascii_digit()).next()?;
    let count =
        if kind == "STRI65" { 6 } else { digits.parse().ok().filter(|&count| count != 27)? };
    Shape::ALL
        .into_iter()
        .find(|shape| (shape.dimension(), shape.node_count()) == (dimension, count))
}
