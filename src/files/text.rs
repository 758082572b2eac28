//! Text in and out.

use encoding_rs::Encoding;
use std::borrow::Cow;
use std::fmt::Write;

/// The text in `encoding`, or in the one that a byte-order mark names, with `\n` for every line
/// end. Bytes that are not of that encoding become U+FFFD.
pub(super) fn decode<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Cow<'a, str> {
    let (text, ..) = encoding.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// A table of numbers, each in the shortest form that reads back exactly.
pub fn csv(header: &[&str], rows: impl Iterator<Item = Vec<f64>>) -> String {
    let names: Vec<_> = header.iter().map(|name| spreadsheet_text(name)).collect();
    let mut text = names.join(",") + "\n";
    for row in rows {
        for (index, value) in row.into_iter().enumerate() {
            if index > 0 {
                text.push(',');
            }
            // `Debug` takes the exponent form where it is shorter, and its ".0" on whole numbers
            // shows a reader that the point is the decimal mark.
            let _ = write!(text, "{value:?}");
        }
        text.push('\n');
    }
    text
}

/// `text` as one CSV cell, quoted where needed, that no spreadsheet takes for a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let cell = format!("{}{text}", if is_formula { "'" } else { "" });
    if cell.contains([',', ';', '"', '\t', '\n', '\r']) {
        format!("\"{}\"", cell.replace('"', "\"\""))
    } else {
        cell
    }
}

/// `value` as indented JSON. Numbers read back exactly, and those that are not finite become null.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
