//! Every parser of ours on the same bytes. Any of them may refuse; none may panic or hang.
#![no_main]

use fieldlaw::dic::{Export, Format, log};
use fieldlaw::files::Table;
use fieldlaw::mesh::{Mesh, parse_abaqus, parse_gmsh, parse_vtu};
use fieldlaw::physics::Material;
use fieldlaw::study::LawFile;
use std::path::Path;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = parse_gmsh(bytes, Path::new("mesh.msh"));
    _ = parse_abaqus(bytes, Path::new("mesh.inp"));
    _ = parse_vtu(bytes, Path::new("mesh.vtu"));
    _ = Export::parse(bytes, Path::new("frame.csv"), &Format::default());
    if let Ok(table) = Table::parse(bytes, Path::new("log.csv")) {
        for (&clock, force) in log::time_columns(&table).iter().zip(log::force_columns(&table)) {
            _ = log::force_unit(&table, force, "factor", false);
            _ = log::resample(&table, clock, force, &[0.5, 1.0]);
        }
        if let Ok(rows) = table.rows() {
            let (nodes, elements) = rows.split_at(rows.len() / 2);
            _ = Mesh::from_tables(nodes, elements);
        }
    }
    if let Ok(stored) = LawFile::parse(bytes) {
        Material::new(&stored.law, stored.kinematics).stresses(&[[0.1; 9]]);
    }
});
