//! What a file says above its table.

use super::Table;
use super::heading::{Heading, key};
use super::number::{self, Mark, is_numeric};

impl Table {
    /// The text above the first row, the header included.
    pub fn preamble(&self) -> String {
        let cells = (0..self.rows[0]).flat_map(|row| self.grid.cells(row));
        cells.collect::<Vec<_>>().join(" ")
    }

    /// The unit that a banner such as "Units: length:mm time:s" gives to `quantity`.
    pub fn banner_unit(&self, quantity: &str) -> Option<String> {
        let preamble = self.preamble();
        let (_, units) = preamble.split_once("Units")?;
        let mut pairs = units.split([' ', ',', ';']).filter_map(|word| word.split_once(':'));
        pairs.find(|pair| pair.0 == quantity && !pair.1.is_empty()).map(|pair| pair.1.to_owned())
    }

    /// Each number called `name` above the header, with its unit as written. It stands after the
    /// name, as in "Time: 4.25 s", or below it in a small table.
    pub fn stated(&self, name: &str) -> Vec<(f64, String)> {
        let (wanted, end) = (key(name), self.header.unwrap_or(self.rows[0]));
        let number = |text: &str| {
            let mark = number::proven_mark(text).unwrap_or(self.mark);
            let other = if text.contains(',') { Mark::Comma } else { Mark::Point };
            let value = number::parse(text, mark).or_else(|_| number::parse(text, other));
            value.ok().filter(|_| is_numeric(text))
        };
        let mut found = Vec::new();
        for row in 0..end {
            for (column, cell) in self.grid.cells(row).enumerate() {
                let (label, rest) = cell.split_once([':', '=']).unwrap_or((cell, ""));
                let heading = Heading::new(label, "");
                if heading.key != wanted && heading.full_key != wanted {
                    continue;
                }
                let after = self.grid.cells(row).skip(column + 1).take(3);
                let words = std::iter::once(rest).chain(after).flat_map(str::split_whitespace);
                let mut words = words.filter(|word| ![":", "="].contains(word));
                if let Some(value) = words.next().and_then(number) {
                    let unit = words.next().filter(|word| !is_numeric(word));
                    found.push((value, unit.map_or(heading.symbol, str::to_owned)));
                } else {
                    let below = (row + 1..end).map_while(|r| number(self.grid.cell(r, column)));
                    found.extend(below.map(|value| (value, heading.symbol.clone())));
                }
            }
        }
        found
    }
}
