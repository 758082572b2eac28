//! Damaged workbooks are refused with a plain message.

use crate::fixture;
use crate::program::Folder;

/// The messages of `inspect` for a sound .xls file whose DIMENSIONS record is made `record`.
fn refusal(record: &[u8; 18]) -> String {
    let mut bytes = std::fs::read(fixture("faults/old-xls/curve.xls")).unwrap();
    let start = bytes.windows(8).position(|head| head == b"\x00\x02\x0e\0\0\0\0\0").unwrap();
    bytes[start..start + record.len()].copy_from_slice(record);
    let folder = Folder::new();
    folder.write("curve.xls", bytes);
    let outcome = folder.run("inspect curve.xls");
    assert_eq!(outcome.status, 2, "{outcome:?}");
    outcome.messages
}

#[test]
fn a_list_of_merged_cells_that_is_cut_short_is_no_panic() {
    let messages = refusal(b"\xe5\0\x0e\0\xff\0\0\0\0\0\0\0\0\0\0\0\0\0");
    assert_eq!(messages, "error: curve.xls: is a damaged workbook; save the table as CSV\n");
}
