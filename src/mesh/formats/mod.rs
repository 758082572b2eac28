//! Mesh files.

mod abaqus;
mod gmsh;
mod tables;
mod vtu;

use std::path::Path;

use super::Mesh;
use crate::files::{self, Inputs};
use crate::{Error, Result};

pub use abaqus::{Loader, parse_abaqus_with};
pub use gmsh::parse_gmsh;
pub use vtu::{VtuFile, parse_vtu, read_vtu};

/// Reads a Gmsh (`.msh`), Abaqus (`.inp`) or VTK (`.vtu`) mesh.
pub fn read(path: &Path) -> Result<Mesh> {
    read_noting(path, &mut Vec::new())
}

/// The same, adding to `notes` what was left out.
pub fn read_noting(path: &Path, notes: &mut Vec<String>) -> Result<Mesh> {
    let mut load = |name: &Path| {
        let path = path.parent().unwrap_or(path).join(name);
        path.is_file().then(|| files::read(&path)).transpose()
    };
    parse(&files::read(path)?, path, &mut load, notes)
}

/// The same for the file `name` of a case. It and the files that it includes join the `inputs`.
pub fn read_input(inputs: &mut Inputs, name: &str, notes: &mut Vec<String>) -> Result<Mesh> {
    let content =
        |inputs: &mut Inputs, name: &str| inputs.read(name, |bytes, _| Ok(bytes.to_vec()));
    let (path, bytes) = (inputs.path(name), content(inputs, name)?);
    let folder = Path::new(&name[..name.rfind(['/', '\\']).map_or(0, |slash| slash + 1)]);
    let mut load = |name: &Path| {
        let name = folder.join(name).to_string_lossy().into_owned();
        inputs.path(&name).is_file().then(|| content(inputs, &name)).transpose()
    };
    parse(&bytes, &path, &mut load, notes)
}

fn parse(bytes: &[u8], path: &Path, load: Loader, notes: &mut Vec<String>) -> Result<Mesh> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("msh" | "msh2" | "msh4") => parse_gmsh(bytes, path),
        Some("inp") => parse_abaqus_with(bytes, path, load, notes),
        Some("vtu") => parse_vtu(bytes, path)?.mesh,
        _ => Err(Error::file(
            path,
            "not a known kind of mesh; use Gmsh (.msh), Abaqus (.inp) or VTK (.vtu)",
        )),
    }
}

/// Refuses sets that hold more than ten entries for each node of the largest mesh.
fn check_set_entries(total: usize) -> Result<()> {
    let limit = 10 * super::MAX_COUNT;
    if total > limit {
        return Err(Error::input(format!("the sets are past the limit of {limit} entries in all")));
    }
    Ok(())
}
