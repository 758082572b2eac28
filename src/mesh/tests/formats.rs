//! Mesh files, as other programs write them and as accidents damage them.

use std::path::{Path, PathBuf};

use super::parse_abaqus;
use crate::Result;
use crate::mesh::formats::{parse_gmsh, parse_vtu};
use crate::mesh::{self, Element, Mesh, Point, Shape};
use crate::numerics::random::generator;
use rand::RngExt;

use super::elements::{assert_valid, distance, measure};

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/meshes").join(name)
}

pub fn fixture(name: &str) -> Mesh {
    mesh::read(&path(name)).unwrap()
}

fn positions(mesh: &Mesh, set: &str) -> Vec<Point> {
    mesh.set(set).unwrap().iter().map(|&node| mesh.nodes[node]).collect()
}

/// Five points and one triangle, with the arrays appended raw as ParaView saves them.
fn raw_vtu(cells: usize) -> Vec<u8> {
    let reals = |values: &[f64]| values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>();
    let points = reals(&[0., 0., 0., 1., 0., 0., 0., 1., 0., 7., 7., 0., 8., 8., 0.]);
    let blocks = [
        reals(&[1., 2., 3., 4., 5.]),
        points,
        [0, 1, 2].repeat(cells),
        vec![3; cells],
        vec![5; cells],
    ];
    let kinds = [
        ("Float64", "t", 1),
        ("Float64", "Points", 3),
        ("UInt8", "connectivity", 1),
        ("UInt8", "offsets", 1),
        ("UInt8", "types", 1),
    ];
    let (mut tags, mut data) = (Vec::new(), Vec::new());
    for (block, (kind, name, width)) in blocks.iter().zip(kinds) {
        tags.push(format!(
            r#"<DataArray type="{kind}" Name="{name}" NumberOfComponents="{width}" format="appended" offset="{}"/>"#,
            data.len()
        ));
        data.extend((block.len() as u32).to_le_bytes().iter().chain(block));
    }
    let head = format!(
        r#"<VTKFile type="UnstructuredGrid" version="1.0" byte_order="LittleEndian"><UnstructuredGrid>
        <Piece NumberOfPoints="5" NumberOfCells="{cells}"><PointData>{}</PointData><Points>{}</Points>
        <Cells>{}</Cells></Piece></UnstructuredGrid><AppendedData encoding="raw"> _"#,
        tags[0],
        tags[1],
        tags[2..].concat()
    );
    [head.as_bytes(), &data, b"\n</AppendedData></VTKFile>"].concat()
}

#[test]
fn every_gmsh_encoding_gives_one_mesh() {
    let reference = fixture("plate-4.1-binary.msh");
    for name in ["2.2-ascii", "2.2-binary", "4.1-ascii", "4.1-binary", "renumbered", "partitioned"]
    {
        let mesh = fixture(&format!("plate-{name}.msh"));
        assert_eq!(mesh.nodes.len(), reference.nodes.len(), "{name}");
        assert_eq!(mesh.elements.len(), reference.elements.len(), "{name}");
        assert!((measure(&mesh) - (24.0 - 8f64.sqrt())).abs() < 1e-12, "{name}");
        assert_eq!(
            mesh.sets.keys().collect::<Vec<_>>(),
            ["7", "Bottom edge", "again", "grips", "specimen"]
        );
        for (set, heights) in [("bottom EDGE", &[0.0][..]), ("7", &[6.0]), ("grips", &[0.0, 6.0])] {
            let expected: Vec<_> =
                mesh.nodes.iter().copied().filter(|node| heights.contains(&node[1])).collect();
            assert_eq!(positions(&mesh, set), expected, "{name} {set}");
        }
    }
}

#[test]
fn gmsh_reader_agrees_with_mshio() {
    for name in ["../../meshes/plate.msh", "../../meshes/vee.msh", "plate-4.1-binary.msh"] {
        let (mesh, bytes) = (fixture(name), std::fs::read(path(name)).unwrap());
        let theirs = mshio::parse_msh_bytes(&bytes).unwrap().data;
        let nodes = theirs.nodes.unwrap().node_blocks.into_iter().flat_map(|block| block.nodes);
        assert_eq!(mesh.nodes, nodes.map(|node| [node.x, node.y, node.z]).collect::<Vec<_>>());
        let blocks = theirs
            .elements
            .unwrap()
            .element_blocks
            .into_iter()
            .filter(|block| block.entity_dim == 2);
        let triangles: Vec<_> = blocks.flat_map(|block| block.elements).collect();
        assert_eq!(triangles.len(), mesh.elements.len());
        for (theirs, ours) in triangles.iter().zip(&mesh.elements) {
            assert!(ours.nodes.iter().all(|&node| theirs.nodes.contains(&(node as u64 + 1))));
        }
    }
}

#[test]
fn gmsh_node_orders_become_vtks() {
    for shape in [Shape::Tetrahedron10, Shape::Hexahedron20, Shape::Hexahedron27] {
        let mesh = fixture(&format!("brick-{shape:?}.msh").to_lowercase());
        assert!((measure(&mesh) - 6.0).abs() < 1e-9);
        for (index, element) in mesh.elements.iter().enumerate() {
            assert_eq!(element.shape, shape);
            let middle = mesh.jacobian(index, shape.reference_centre());
            assert!(
                shape
                    .reference_nodes()
                    .iter()
                    .all(|&xi| (mesh.jacobian(index, xi) - middle).abs() < 1e-9)
            );
        }
    }
}

#[test]
fn lagrange_cells_have_their_nodes_in_place() {
    for (name, shape, size) in [
        ("lagrange-quadrilateral9.vtu", Shape::Quadrilateral9, 4.0),
        ("lagrange-hexahedron27.vtu", Shape::Hexahedron27, 2.0),
        ("lagrange-vtk8.vtu", Shape::Hexahedron27, 2.0),
    ] {
        let mesh = fixture(name);
        assert!((measure(&mesh) - size).abs() < 1e-9, "{name}");
        for Element { shape: found, nodes } in &mesh.elements {
            assert_eq!(*found, shape);
            // Each cell is a unit box along the axes.
            let (first, reference) = (mesh.nodes[nodes[0]], shape.reference_nodes());
            for (&node, xi) in nodes.iter().zip(reference) {
                let place = std::array::from_fn(|k| first[k] + 0.5 * (xi[k] - reference[0][k]));
                assert!(distance(mesh.nodes[node], place) < 1e-9, "{name}");
            }
        }
    }
}

#[test]
fn written_meshes_read_back_exactly() {
    for shape in Shape::ALL {
        let mesh = Mesh::block(shape, [0.1, 1e-3, 0.7], [3, 2, 2]);
        assert_eq!(parse_gmsh(mesh.to_gmsh().as_bytes(), Path::new("block")), Ok(mesh));
    }
}

#[test]
fn abaqus_instances_are_placed_and_named() {
    let mesh = fixture("assembly.inp");
    assert_eq!((mesh.nodes.len(), mesh.elements.len()), (12, 6));
    assert!((measure(&mesh) - 4.0).abs() < 1e-12);
    let expected: [(&str, &[[f64; 2]]); 5] = [
        ("a.base", &[[0., 0.], [1., 0.], [2., 0.]]),
        ("B.Base", &[[5., 0.], [5., 1.], [5., 2.]]),
        ("Tip", &[[5., 2.], [4., 2.]]),
        ("A.Quad", &[[0., 0.], [1., 0.], [0., 1.], [1., 1.]]),
        ("Ends, both", &[[0., 0.], [0., 1.], [5., 2.], [4., 2.]]),
    ];
    for (set, points) in expected {
        let found = positions(&mesh, set);
        assert_eq!(found.len(), points.len(), "{set}");
        assert!(
            found.iter().zip(points).all(|(&a, &[x, y])| distance(a, [x, y, 0.0]) < 1e-12),
            "{set}"
        );
    }
    assert!(mesh.set("Base").is_err());
    for (deck, cause) in [
        ("*Element, type=C3D6", "line 1: element type C3D6"),
        ("*Include, input=a", "no file \"a\" to include"),
        ("*Node\n1, x", "line 2"),
    ] {
        let error = parse_abaqus(deck.as_bytes(), Path::new("deck")).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn vtu_gives_mesh_points_and_arrays() {
    let source = fixture("plate-4.1-ascii.msh");
    for name in ["plate-zlib.vtu", "plate-binary.vtu"] {
        let file = mesh::read_vtu(&path(name)).unwrap();
        assert_eq!(file.points, source.nodes);
        assert_eq!(file.mesh.unwrap().elements, source.elements);
        let values = source.nodes.iter().flatten().map(|x| x / 8.0).collect();
        assert_eq!(file.arrays, [("u".to_owned(), 3, values)]);
    }
    for cells in [0, 1] {
        let file = parse_vtu(&raw_vtu(cells), Path::new("raw")).unwrap();
        assert_eq!((file.points.len(), file.points[4]), (5, [8.0, 8.0, 0.0]));
        assert_eq!(file.arrays, [("t".to_owned(), 1, vec![1., 2., 3., 4., 5.])]);
        assert_eq!(file.mesh.map_or(0, |mesh| mesh.elements.len()), cells);
    }
}

#[test]
fn tables_are_read_with_any_numbering() {
    for shape in Shape::ALL {
        let mut mesh = Mesh::block(shape, [3.0, 2.0, 2.0], [3, 2, 2]);
        mesh.sets.clear();
        for style in 0..8 {
            let (base, node_ids, element_ids) = (style & 1, style & 2 > 0, style & 4 > 0);
            let row = |has_id: bool, id: usize, values: Vec<f64>| {
                has_id.then_some(id as f64).into_iter().chain(values).collect()
            };
            let nodes = mesh
                .nodes
                .iter()
                .zip(base..)
                .map(|(node, id)| row(node_ids, id, node[..mesh.dimension].to_vec()));
            let elements = mesh.elements.iter().zip(base..).map(|(element, id)| {
                row(
                    element_ids,
                    id,
                    element.nodes.iter().map(|node| (node + base) as f64).collect(),
                )
            });
            let read = Mesh::from_tables(&nodes.collect::<Vec<_>>(), &elements.collect::<Vec<_>>());
            assert!(read.as_ref() == Ok(&mesh), "{shape:?} {style} {:?}", read.err());
        }
    }
    let nodes = [[0., 0.], [1., 0.], [0., 1.], [1., 1.], [0., 2.]].map(Vec::from);
    let refusal =
        |element: &[f64]| Mesh::from_tables(&nodes, &[element.to_vec()]).unwrap_err().to_string();
    assert!(refusal(&[1., 2., 3.]).contains("ambiguous"));
    assert!(refusal(&[1., 2., 9.]).contains("node 9"));
    assert!(refusal(&[1., 2.]).contains("2 columns"));
}

#[test]
fn damaged_files_never_panic() {
    type Parser = fn(&[u8], &Path) -> Result<Mesh>;
    let vtu: Parser = |bytes, path| parse_vtu(bytes, path)?.mesh;
    let files: [(&str, Parser); 7] = [
        ("plate-2.2-ascii.msh", parse_gmsh),
        ("plate-2.2-binary.msh", parse_gmsh),
        ("plate-renumbered.msh", parse_gmsh),
        ("plate-partitioned.msh", parse_gmsh),
        ("assembly.inp", parse_abaqus),
        ("plate-zlib.vtu", vtu),
        ("plate-binary.vtu", vtu),
    ];
    let random = &mut generator(5, 0);
    for (name, parse) in files {
        let (bytes, whole) = (std::fs::read(path(name)).unwrap(), fixture(name));
        for _ in 0..300 {
            let at = random.random_range(0..bytes.len());
            if let Ok(mesh) = parse(&bytes[..at], Path::new(name)) {
                assert!(name.ends_with(".inp") || mesh == whole, "{name} cut at {at}");
            }
            let mut mutated = bytes.clone();
            mutated[at] = b"0199-., \n*$A/\0\xff\x7f"[random.random_range(0..16)];
            if let Err(error) = parse(&mutated, Path::new(name)) {
                assert!(error.to_string().starts_with(name), "{error}");
            }
        }
    }
}

/// Nodes, elements and the sum of all coordinates, by meshio. It ignores Abaqus instances, which
/// are allowed for here, and the four `test` files hold one mesh.
#[rustfmt::skip]
const SAMPLES: [(&str, usize, usize, f64); 26] = [
    ("gmsh/annulus.msh", 60, 98, -0.559244),
    ("gmsh/beams.msh", 289, 851, 537.842402),
    ("gmsh/cube_oriented_sub.msh", 81, 184, 85.060605),
    ("gmsh/cylinder_stokes.msh", 171, 293, 396.992919),
    ("gmsh/mixedtriquad.msh", 56, 52, -0.25136),
    ("gmsh/quadratic_tri.msh", 262, 119, -2.013911),
    ("gmsh/square.msh", 109, 184, 109.102928),
    ("gmsh/tagged_gmsh4.msh", 55, 80, 1.5),
    ("gmsh/test_2.2_ascii.msh", 6, 2, 9.0),
    ("gmsh/test_2.2_bin.msh", 6, 2, 9.0),
    ("gmsh/test_4.1_ascii.msh", 6, 2, 9.0),
    ("gmsh/test_4.1_bin.msh", 6, 2, 9.0),
    ("abaqus_inp/2D_CPE3_CPE4R.inp", 121, 95, 2434.314285),
    ("abaqus_inp/3D_IndependentMesh.inp", 176, 90, 880.000015),
    ("abaqus_inp/3D_UnitVolume_QuadraticTetrahedron.inp", 10, 1, 3.25 + 66.5),
    ("abaqus_inp/compact_tension.inp", 1098, 1046, 34996.38345),
    ("abaqus_inp/generated_set.inp", 25, 16, 50.0),
    ("abaqus_inp/twoinstances.inp", 352, 180, 2.0 * 880.000015),
    ("vtu/hexahedron_ascii.vtu", 8, 1, 4.0),
    ("vtu/hexahedron_binary.vtu", 8, 1, 4.0),
    ("vtu/hexahedron_inline_binary.vtu", 8, 1, 4.0),
    ("vtu/hexahedron_zlib_para.vtu", 8, 1, 4.0),
    ("vtu/pygmsh_ascii.vtu", 18, 22, 18.205789),
    ("vtu/pygmsh_lzma.vtu", 18, 22, 18.205789),
    ("vtu/pygmsh_no-compression.vtu", 18, 22, 18.205789),
    ("vtu/pygmsh_zlib.vtu", 18, 22, 18.205789),
];

#[test]
fn public_samples_are_read() {
    let Some(shared) = std::env::var_os("FIELDLAW_SHARED") else {
        return eprintln!("skipped: FIELDLAW_SHARED is not set");
    };
    let public = Path::new(&shared).join("public");
    for (name, nodes, elements, sum) in SAMPLES {
        let mesh = mesh::read(&public.join("formats").join(name)).unwrap();
        assert_eq!((mesh.nodes.len(), mesh.elements.len()), (nodes, elements), "{name}");
        assert!((mesh.nodes.iter().flatten().sum::<f64>() - sum).abs() < 1e-5, "{name}");
    }
    let shell = mesh::read(&public.join("formats/vtu/box_para.vtu")).unwrap_err();
    assert!(shell.to_string().contains("only surface elements"));
    let table = |name: &str| -> Vec<Vec<f64>> {
        let text = std::fs::read_to_string(public.join("tpu-dvc").join(name)).unwrap();
        let row = |line: &str| line.split(',').map(|field| field.parse().unwrap()).collect();
        text.split_whitespace().map(row).collect()
    };
    let scan = Mesh::from_tables(&table("coordinates_scan1.csv"), &table("connectivity_scan1.csv"))
        .unwrap();
    assert_eq!((scan.nodes.len(), scan.elements.len()), (4537, 20801));
    assert_valid(&scan.raised());
}

#[test]
fn compressed_vtu_headers_are_checked() {
    let cloud = |header: &str| {
        let cells = ["connectivity", "offsets", "types"].map(|name| {
            format!(r#"<DataArray type="UInt8" Name="{name}" format="binary">{header}</DataArray>"#)
        });
        let text = format!(
            r#"<VTKFile type="UnstructuredGrid" version="0.1" byte_order="LittleEndian"
            compressor="vtkZLibDataCompressor"><UnstructuredGrid>
            <Piece NumberOfPoints="1" NumberOfCells="0"><Points>
            <DataArray type="Float64" NumberOfComponents="3" format="ascii">1 2 3</DataArray>
            </Points><Cells>{}</Cells></Piece></UnstructuredGrid></VTKFile>"#,
            cells.concat()
        );
        parse_vtu(text.as_bytes(), Path::new("cloud"))
    };
    // No blocks, and then one block that claims 4 GiB.
    assert_eq!(cloud("AAAAAACAAAAAAAAA").unwrap().points, [[1.0, 2.0, 3.0]]);
    assert!(cloud("AQAAAP//////////AQAAAA==AA==").unwrap_err().to_string().contains("limit"));
}
