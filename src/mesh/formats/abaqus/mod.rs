//! Abaqus and CalculiX input decks.

mod assembly;
mod body;
mod cards;
mod includes;

use std::collections::BTreeSet;
use std::path::Path;

use nalgebra::{Rotation3, Unit, Vector3};

use super::check_set_entries;
use crate::mesh::Mesh;
use crate::mesh::checks::check_count;
use crate::{Error, Result};
use body::{Body, Family, Members};
use cards::{Card, Cards};
pub use includes::Loader;
use includes::{Lines, Shelf};

/// What a deck has defined so far.
#[derive(Default)]
struct Deck {
    /// What stands outside any part or instance.
    root: Body,
    parts: Vec<Body>,
    instances: Vec<Body>,
    /// The part or instance that is being defined.
    open: Option<Body>,
    /// The nodes or elements, and the set entries, that the deck has copied.
    copied: usize,
    entries: usize,
}

/// Reads a deck and the files that it includes, and adds to `notes` what was left out. Node sets,
/// and element sets with other names, become node sets.
pub fn parse_abaqus_with(
    bytes: &[u8],
    path: &Path,
    load: Loader,
    notes: &mut Vec<String>,
) -> Result<Mesh> {
    let (text, shelf) = (encoding_rs::UTF_8.decode(bytes).0, Shelf::default());
    let mut cards = Cards::new(Lines::new(&text, path, &shelf, load));
    let (mut deck, mut skipped) = (Deck::default(), BTreeSet::new());
    while let Some(card) = cards.next()? {
        let not_read = |what: &str| {
            let remedy = "write out every node and element, as Abaqus/CAE does";
            Err(card.head.error(format!("{what} is not read; {remedy}")))
        };
        match card.keyword.as_str() {
            "NGEN" | "NFILL" | "NCOPY" | "NMAP" | "ELGEN" | "ELCOPY" => {
                return not_read(&format!("*{}", card.keyword));
            }
            "SYSTEM" if !card.data.is_empty() => return not_read("*SYSTEM"),
            "NODE"
                if card
                    .parameter("system")
                    .is_some_and(|system| !system.eq_ignore_ascii_case("R")) =>
            {
                return not_read("a curvilinear system=");
            }
            "NODE" => deck.body().read_nodes(&card)?,
            "ELEMENT" => skipped.extend(deck.body().read_elements(&card)?),
            "NSET" => deck.read_set(&card, Family::Nodes, card.required("nset")?)?,
            "ELSET" => deck.read_set(&card, Family::Elements, card.required("elset")?)?,
            "PART" | "INSTANCE" if deck.open.is_some() => {
                return Err(card.head.error("the part or instance before this one has no *End"));
            }
            "PART" => deck.open = Some(Body::named(card.required("name")?)),
            "INSTANCE" => deck.open = Some(deck.instance(&card)?),
            "ENDPART" => deck.parts.extend(deck.open.take()),
            "ENDINSTANCE" => deck.instances.extend(deck.open.take()),
            _ => {}
        }
    }
    if let Some(body) = deck.open {
        return Err(Error::file(path, format!("the file is cut off inside {:?}", body.name)));
    }
    let bodies = if deck.instances.is_empty() { deck.parts } else { deck.instances };
    let skipped = Vec::from_iter(skipped).join(", ");
    if !skipped.is_empty() && bodies.iter().chain([&deck.root]).all(Body::has_no_cells) {
        return Err(Error::file(
            path,
            format!(
                "has only elements of type {skipped}, which are skipped as no part of a specimen; \
             give the specimen a plane or solid type, such as CPS3, CPS4, C3D4 or C3D8"
            ),
        ));
    }
    if !skipped.is_empty() {
        notes.push(format!("elements of type {skipped} are skipped, and serve only as sets"));
    }
    notes.extend(cards.missing.iter().map(|name| {
        format!("the included file {name:?} is not there, and is taken to hold no mesh")
    }));
    assembly::assemble(deck.root, bodies).map_err(|error| error.about(path.display()))
}

impl Deck {
    fn body(&mut self) -> &mut Body {
        self.open.as_mut().unwrap_or(&mut self.root)
    }

    /// A copy of a part, which is translated and then rotated about an axis through two points.
    fn instance(&mut self, card: &Card) -> Result<Body> {
        let name = card.required("part")?;
        let Some(part) = self.parts.iter().find(|part| part.name.eq_ignore_ascii_case(name)) else {
            return Err(card.head.error(format!("the part {name:?} is not defined")));
        };
        self.copied += part.size();
        check_count(self.copied).map_err(|error| card.head.error(error))?;
        let mut body = part.clone();
        card.required("name")?.clone_into(&mut body.name);
        if let Some(line) = card.data.first() {
            body.shift = line.reals::<3>(line.fields())?.into();
        }
        if let Some(line) = card.data.get(1) {
            let values = line.reals::<7>(line.fields())?;
            let [from, to] =
                [0, 3].map(|start| Vector3::from_column_slice(&values[start..start + 3]));
            if values[6] != 0.0 {
                let axis = Unit::try_new(to - from, 0.0)
                    .ok_or_else(|| line.error("the rotation has no axis"))?;
                body.rotation = Rotation3::from_axis_angle(&axis, values[6].to_radians());
                body.shift = body.rotation * (body.shift - from) + from;
            }
        }
        Ok(body)
    }

    fn find_instance(&self, name: &str) -> Option<usize> {
        self.instances.iter().position(|body| body.name.eq_ignore_ascii_case(name))
    }

    fn read_set(&mut self, card: &Card, family: Family, name: &str) -> Result<()> {
        let instance = card.parameter("instance").map(|name| {
            self.find_instance(name)
                .ok_or_else(|| card.head.error(format!("the instance {name:?} is not defined")))
        });
        let instance = instance.transpose()?;
        let mut members = Vec::new();
        if let (Family::Nodes, Some(source)) = (family, card.parameter("elset")) {
            let found = self.members(source, Family::Elements, instance);
            members = found
                .ok_or_else(|| card.head.error(format!("the set {source:?} is not defined")))?;
        }
        let generated = card.parameter("generate").is_some();
        for line in &card.data {
            let fields = line.fields().filter(|field| !field.is_empty());
            if generated {
                let numbers: Vec<u64> =
                    fields.map(|field| line.number(field)).collect::<Result<_>>()?;
                let (first, last, step) = match numbers[..] {
                    [first, last] if first <= last => (first, last, 1),
                    [first, last, step] if first <= last && step > 0 => (first, last, step),
                    _ => {
                        return Err(
                            line.error("generate needs a first id, a last id and a positive step")
                        );
                    }
                };
                members.push(Members { family, instance, first, last, step });
                continue;
            }
            for field in fields {
                let found = self.members(field, family, instance);
                members.extend(
                    found.ok_or_else(|| {
                        line.error(format!("{field:?} is neither an id nor a set"))
                    })?,
                );
                check_set_entries(self.entries + ENTRY_WEIGHT * members.len())
                    .map_err(|error| line.error(error))?;
            }
        }
        self.entries += ENTRY_WEIGHT * members.len();
        check_set_entries(self.entries).map_err(|error| card.head.error(error))?;
        self.body().set(family, name).extend(members);
        Ok(())
    }

    /// What an id or the name of a set stands for. Either may follow `instance.`.
    fn members(
        &self,
        entry: &str,
        family: Family,
        instance: Option<usize>,
    ) -> Option<Vec<Members>> {
        if let Ok(id) = entry.parse() {
            return Some(vec![Members { instance, ..Members::single(family, id) }]);
        }
        let body = instance
            .map_or(self.open.as_ref().unwrap_or(&self.root), |index| &self.instances[index]);
        if let Some((_, members)) = body.sets.get(&(family, entry.trim_matches('"').to_uppercase()))
        {
            let placed =
                |&members: &Members| Members { instance: members.instance.or(instance), ..members };
            return Some(members.iter().map(placed).collect());
        }
        let (owner, entry) = entry.split_once('.').filter(|_| instance.is_none())?;
        self.members(entry, family, Some(self.find_instance(owner.trim_matches('"'))?))
    }
}

/// A range of ids takes the memory of this many nodes in a set.
const ENTRY_WEIGHT: usize = size_of::<Members>() / size_of::<usize>();
