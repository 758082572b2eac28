//! What the fuzz targets share. A reader may refuse any input; none may panic, hang or allocate
//! without bound.

use fieldlaw::dic::log;
use fieldlaw::files::Table;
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
    _ = log::travel_columns(table);
    for (&clock, force) in log::time_columns(table).iter().zip(log::force_columns(table)) {
        _ = log::force_unit(table, force, "factor", false);
        _ = log::resample(table, clock, force, &[0.5, 1.0]);
    }
    if let Ok(rows) = table.rows() {
        let (nodes, elements) = rows.split_at(rows.len() / 2);
        _ = Mesh::from_tables(nodes, elements);
    }
}
