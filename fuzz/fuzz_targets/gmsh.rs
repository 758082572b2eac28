//! Gmsh meshes.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = fieldlaw::fuzzing::parse_gmsh(bytes, "mesh.msh".as_ref());
});
