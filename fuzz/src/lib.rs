//! What the fuzz targets share. A reader may refuse any input; none may panic, hang or allocate
//! without bound.

use fieldlaw::fuzzing::{Table, force_columns, force_unit, resample, time_columns, travel_columns};
use fieldlaw::mesh::Mesh;

/// The files packed in `bytes`. Each is a line with its name, its content, and a zero byte.
pub fn files(bytes: &[u8]) -> Vec<(&str, &[u8])> {
    let files = bytes.split(|&byte| byte == 0).filter_map(|file| {
        let end = file.iter().position(|&byte| byte == b'\n')?;
        Some((str::from_utf8(&file[..end]).ok()?, &file[end + 1..]))
    });
    files.collect()
}

/// Reads `table` as a machine's log, and as a mesh's nodes above its elements.
pub fn use_table(table: &Table) {
    _ = travel_columns(table);
    for (&clock, force) in time_columns(table).iter().zip(force_columns(table)) {
        _ = force_unit(table, force, "factor", false);
        _ = resample(table, clock, force, &[0.5, 1.0]);
    }
    if let Ok(rows) = table.rows() {
        let (nodes, elements) = rows.split_at(rows.len() / 2);
        _ = Mesh::from_tables(nodes, elements);
    }
}
