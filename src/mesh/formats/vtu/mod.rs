//! VTK's unstructured grids, through vtkio.

mod blocks;

use std::collections::BTreeMap;
use std::path::Path;

use vtkio::Vtk;
use vtkio::model::{Attribute, CellType, Cells, DataSet, Piece, UnstructuredGridPiece};

use crate::mesh::vector::distance;
use crate::mesh::{Element, Mesh, Point, Shape};
use crate::{Error, Result};

/// What a `.vtu` file holds.
#[derive(Debug, Clone, PartialEq)]
pub struct VtuFile {
    /// Its cells, or why they are no mesh, as for a point cloud.
    pub mesh: Result<Mesh>,
    /// Every point, whether or not a cell uses it.
    pub points: Vec<Point>,
    /// The name, number of components and values of each array over `points`.
    pub arrays: Vec<(String, usize, Vec<f64>)>,
}

/// Reads a `.vtu` file, with its point data.
pub fn read_vtu(path: &Path) -> Result<VtuFile> {
    parse_vtu(&crate::files::read(path)?, path)
}

/// Reads the bytes of a `.vtu` file; `path` names it in messages.
pub fn parse_vtu(bytes: &[u8], path: &Path) -> Result<VtuFile> {
    let in_file = |error: Error| error.about(path.display());
    let piece = piece(bytes).map_err(in_file)?;
    let coordinates = piece.points.cast_into::<f64>().unwrap_or_default();
    let points = coordinates.as_chunks().0.to_vec();
    let mut arrays = Vec::new();
    for attribute in piece.data.point {
        if let Attribute::DataArray(array) = attribute
            && let Some(values) = array.data.cast_into::<f64>()
        {
            let components = array.num_comp();
            if components == 0 || Some(values.len()) != components.checked_mul(points.len()) {
                let fault = format!("the array {:?} does not have one entry a point", array.name);
                return Err(Error::file(path, fault));
            }
            arrays.push((array.name, components, values));
        }
    }
    let mesh = elements(piece.cells, &points)
        .and_then(|elements| Mesh::new(points.clone(), elements, BTreeMap::new()));
    Ok(VtuFile { mesh: mesh.map_err(in_file), points, arrays })
}

fn piece(bytes: &[u8]) -> Result<UnstructuredGridPiece> {
    let text = blocks::checked(bytes)?;
    // vtkio panics on some damaged files.
    let file = crate::files::guarded(|| {
        Vtk::parse_xml(text.as_bytes()).map_err(|error| error.to_string())
    });
    let file = file.unwrap_or_else(|| Err("its arrays do not match their sizes".to_owned()));
    let file =
        file.map_err(|fault| Error::input(format!("the VTU file is damaged or cut off: {fault}")))?;
    let DataSet::UnstructuredGrid { mut pieces, .. } = file.data else {
        return Err(Error::input("not an unstructured grid; save it as one"));
    };
    match (pieces.pop(), pieces.is_empty()) {
        (Some(Piece::Inline(piece)), true) => Ok(*piece),
        _ => Err(Error::input("the grid is not in one piece; merge its pieces and save it again")),
    }
}

fn elements(cells: Cells, points: &[Point]) -> Result<Vec<Element>> {
    let (connectivity, ends) = cells.cell_verts.into_xml();
    if ends.len() != cells.types.len() {
        return Err(Error::input(
            "the cells' offsets and types differ in number; the file is damaged",
        ));
    }
    let (mut elements, mut start) = (Vec::new(), 0);
    for (kind, end) in cells.types.into_iter().zip(ends) {
        let Some(nodes) = connectivity.get(start..end as usize) else {
            return Err(Error::input(
                "the cells' offsets do not fit their nodes; the file is damaged",
            ));
        };
        start = end as usize;
        let mut nodes: Vec<_> = nodes.iter().map(|&node| node as usize).collect();
        let shape = match (kind, nodes.len()) {
            (CellType::Vertex | CellType::PolyVertex | CellType::Line | CellType::PolyLine | CellType::QuadraticEdge | CellType::LagrangeCurve, _) => continue,
            (CellType::Polygon | CellType::LagrangeTriangle, 3) => Shape::Triangle3,
            (CellType::Polygon | CellType::LagrangeQuadrilateral, 4) => Shape::Quadrilateral4,
            (CellType::LagrangeTriangle, 6) => Shape::Triangle6,
            (CellType::LagrangeTetrahedron, 4) => Shape::Tetrahedron4,
            (CellType::LagrangeTetrahedron, 10) => Shape::Tetrahedron10,
            (CellType::LagrangeHexahedron, 8) => Shape::Hexahedron8,
            (CellType::LagrangeQuadrilateral, 9) => Shape::Quadrilateral9,
            (CellType::LagrangeHexahedron, 27) => {
                order_upright_edges(&mut nodes, points);
                Shape::Hexahedron27
            }
            (CellType::Pixel, 4) | (CellType::Voxel, 8) => {
                nodes.chunks_mut(4).for_each(|layer| layer.swap(2, 3));
                if nodes.len() == 4 { Shape::Quadrilateral4 } else { Shape::Hexahedron8 }
            }
            _ => Shape::ALL.into_iter().find(|shape| shape.vtk_type() == kind as u8).ok_or_else(|| {
                Error::input(format!(
                    "cells of type {kind:?} with {} nodes are not read; use triangles, quadrilaterals, \
                     tetrahedra or hexahedra of the first or second order",
                    nodes.len()
                ))
            })?,
        };
        elements.push(Element { shape, nodes });
    }
    Ok(elements)
}

/// Before VTK 9, a Lagrange hexahedron listed the mid nodes of its edges 2–6 and 3–7 the other way
/// round. A file's version does not tell, since meshio writes either order under an old one.
fn order_upright_edges(nodes: &mut [usize], points: &[Point]) {
    let at = |place: usize| points.get(nodes[place]).copied().unwrap_or_default();
    let offset = |middle, [low, high]: [usize; 2]| {
        distance(at(middle), std::array::from_fn(|k| 0.5 * (at(low)[k] + at(high)[k]))).powi(2)
    };
    if offset(18, [3, 7]) + offset(19, [2, 6]) < offset(18, [2, 6]) + offset(19, [3, 7]) {
        nodes.swap(18, 19);
    }
}
