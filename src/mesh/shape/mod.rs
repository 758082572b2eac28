//! Reference elements. Simplices span [0, 1] and boxes [-1, 1]; nodes are in VTK's order.

mod basis;
mod hexahedron;
mod layout;
mod quadrilateral;
mod tetrahedron;
mod triangle;

use super::Point;
use basis::Basis;

/// The most nodes that an element has.
pub const MAX_NODES: usize = 27;

/// What the linear and quadratic elements of one outline share.
pub(super) struct Cell {
    pub dimension: usize,
    pub centre: Point,
    pub edges: &'static [[usize; 2]],
    /// The corners of each side, anticlockwise as seen from outside.
    pub facets: &'static [&'static [usize]],
    pub linear: Shape,
    /// The complete quadratic element.
    pub quadratic: Shape,
}

/// Everything that is particular to one element.
struct Definition {
    cell: &'static Cell,
    nodes: &'static [Point],
    basis: Basis,
    quadrature: &'static [(Point, f64)],
    vtk_type: u8,
    gmsh_type: i64,
    /// Where each node stands in Gmsh's list, if that differs from VTK's.
    gmsh_order: &'static [usize],
}

macro_rules! shapes {
    ($($name:ident => $definition:path,)*) => {
        /// The interpolation of an element.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Shape { $(#[doc = concat!("The element ", stringify!($name), ", named by its shape and its number of nodes.")] $name,)* }

        impl Shape {
            /// Every shape.
            pub const ALL: [Self; [$(Self::$name),*].len()] = [$(Self::$name),*];

            fn definition(self) -> &'static Definition {
                match self { $(Self::$name => &$definition,)* }
            }
        }
    };
}

shapes! {
    Triangle3 => triangle::LINEAR,
    Triangle6 => triangle::QUADRATIC,
    Quadrilateral4 => quadrilateral::LINEAR,
    Quadrilateral8 => quadrilateral::SERENDIPITY,
    Quadrilateral9 => quadrilateral::QUADRATIC,
    Tetrahedron4 => tetrahedron::LINEAR,
    Tetrahedron10 => tetrahedron::QUADRATIC,
    Hexahedron8 => hexahedron::LINEAR,
    Hexahedron20 => hexahedron::SERENDIPITY,
    Hexahedron27 => hexahedron::QUADRATIC,
}

impl Shape {
    /// 2 or 3.
    pub fn dimension(self) -> usize {
        self.cell().dimension
    }

    /// The number of nodes.
    pub fn node_count(self) -> usize {
        self.reference_nodes().len()
    }

    /// The number of corners, which are the first nodes.
    pub(crate) fn corner_count(self) -> usize {
        self.linear().node_count()
    }

    /// The shape with the same corners and no other nodes.
    pub(crate) fn linear(self) -> Self {
        self.cell().linear
    }

    /// Whether the edges have mid nodes.
    pub(crate) fn is_quadratic(self) -> bool {
        self != self.linear()
    }

    /// Whether this is a triangle or a tetrahedron.
    pub(crate) fn is_simplex(self) -> bool {
        self.corner_count() == self.dimension() + 1
    }

    /// Writes each node's shape function at `xi` to the start of `out`.
    pub(crate) fn values(self, xi: Point, out: &mut [f64]) {
        self.definition().evaluate(xi, |node, value, _| out[node] = value);
    }

    /// Calls `visit` with each node's index, shape function and reference gradient.
    pub(super) fn evaluate(self, xi: Point, visit: impl FnMut(usize, f64, Point)) {
        self.definition().evaluate(xi, visit);
    }

    /// Points and weights that integrate the stiffness of an undistorted element exactly.
    pub(crate) fn quadrature(self) -> &'static [(Point, f64)] {
        self.definition().quadrature
    }

    /// The reference coordinates of the nodes.
    pub(crate) fn reference_nodes(self) -> &'static [Point] {
        self.definition().nodes
    }

    /// The reference coordinates of the centroid.
    pub(crate) fn reference_centre(self) -> Point {
        self.cell().centre
    }

    /// How far `xi` lies beyond the nearest side; negative inside.
    pub(crate) fn excess(self, xi: Point) -> f64 {
        let xi = &xi[..self.dimension()];
        if self.is_simplex() {
            xi.iter().fold(xi.iter().sum::<f64>() - 1.0, |most, x| most.max(-x))
        } else {
            xi.iter().fold(-1.0, |most, x| most.max(x.abs() - 1.0))
        }
    }

    /// VTK's number for this cell type.
    pub(crate) fn vtk_type(self) -> u8 {
        self.definition().vtk_type
    }

    pub(super) fn gmsh_type(self) -> i64 {
        self.definition().gmsh_type
    }

    /// Where `node` stands in Gmsh's list of this element's nodes.
    pub(super) fn gmsh_place(self, node: usize) -> usize {
        *self.definition().gmsh_order.get(node).unwrap_or(&node)
    }

    pub(super) fn cell(self) -> &'static Cell {
        self.definition().cell
    }
}
