//! A matrix in JSON. A network's has over 100,000 entries, so they stand as one string: the doubles
//! column by column, little-endian, in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use nalgebra::DMatrix;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
struct Packed {
    rows: usize,
    base64: String,
}

pub fn serialize<S: Serializer>(matrix: &DMatrix<f64>, serializer: S) -> Result<S::Ok, S::Error> {
    let bytes: Vec<u8> = matrix.iter().flat_map(|entry| entry.to_le_bytes()).collect();
    Packed { rows: matrix.nrows(), base64: BASE64_STANDARD.encode(bytes) }.serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DMatrix<f64>, D::Error> {
    let Packed { rows, base64 } = Packed::deserialize(deserializer)?;
    let bytes = BASE64_STANDARD.decode(base64).map_err(D::Error::custom)?;
    let entries: Vec<f64> =
        bytes.as_chunks().0.iter().map(|&entry| f64::from_le_bytes(entry)).collect();
    match entries
        .len()
        .checked_div(rows)
        .filter(|columns| columns * rows * size_of::<f64>() == bytes.len())
    {
        Some(columns) => Ok(DMatrix::from_vec(rows, columns, entries)),
        None => Err(D::Error::custom("the matrix is not whole")),
    }
}
