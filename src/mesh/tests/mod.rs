//! Elements, formats and geometry.

mod decks;
mod elements;
mod formats;
mod geometry;

use super::Mesh;
use super::formats::parse_abaqus_with;
use crate::Result;
use std::path::Path;

/// Reads the bytes of an Abaqus deck that includes no file; `path` names it in messages.
fn parse_abaqus(bytes: &[u8], path: &Path) -> Result<Mesh> {
    parse_abaqus_with(bytes, path, &mut |_| Ok(None), &mut Vec::new())
}
