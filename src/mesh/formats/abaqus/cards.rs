//! An Abaqus deck as keywords with their parameters and data lines.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use super::includes::Lines;
use crate::{Error, Result};

/// One keyword and the data under it.
pub struct Card<'a> {
    /// In upper case, without spaces.
    pub keyword: String,
    parameters: Vec<&'a str>,
    pub head: Line<'a>,
    pub data: Vec<Line<'a>>,
}

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub path: &'a Path,
    pub number: usize,
    pub text: &'a str,
}

/// The keywords whose data may stand in the file that their `input=` names.
const WITH_INPUT: [&str; 4] = ["NODE", "ELEMENT", "NSET", "ELSET"];

/// A deck's cards in turn. An *INCLUDE is no card, and does not end the one that it stands in.
pub struct Cards<'a> {
    lines: Lines<'a>,
    /// The card that is being filled.
    open: Option<Card<'a>>,
    /// Whether no material or step has begun.
    in_mesh: bool,
    /// The includes after that whose files are not there.
    pub missing: Vec<&'a str>,
}

impl<'a> Cards<'a> {
    pub fn new(lines: Lines<'a>) -> Self {
        Self { lines, open: None, in_mesh: true, missing: Vec::new() }
    }

    pub fn next(&mut self) -> Result<Option<Card<'a>>> {
        while let Some(line) = self.lines.next() {
            if line.is_data() {
                self.open.iter_mut().for_each(|card| card.data.push(line));
                continue;
            }
            let card = self.start(line);
            let keyword = card.keyword.as_str();
            self.in_mesh &= !matches!(keyword, "MATERIAL" | "STEP");
            if keyword == "INCLUDE" {
                self.include(&card, card.required("input")?, self.in_mesh)?;
                continue;
            }
            if let Some(name) = card.parameter("input").filter(|_| WITH_INPUT.contains(&keyword)) {
                self.include(&card, name, true)?;
            }
            if let Some(done) = self.open.replace(card) {
                return Ok(Some(done));
            }
        }
        Ok(self.open.take())
    }

    /// The card that `head` begins, with the parameters of any lines that continue it.
    fn start(&mut self, head: Line<'a>) -> Card<'a> {
        let mut parameters: Vec<_> = head.fields().collect();
        let keyword = parameters.remove(0)[1..].replace(' ', "").to_uppercase();
        let mut last = head;
        while last.text.ends_with(',')
            && let Some(line) = self.lines.next_if(|line| {
                line.is_data()
                    && (line.text.contains('=') || line.text.eq_ignore_ascii_case("generate"))
            })
        {
            parameters.extend(line.fields());
            last = line;
        }
        Card { keyword, parameters, head, data: Vec::new() }
    }

    fn include(&mut self, card: &Card, name: &'a str, is_needed: bool) -> Result<()> {
        if !self.lines.include(name, card.head)? {
            if is_needed {
                return Err(card.head.error(format!(
                    "there is no file {name:?} to include; put it beside the deck, or remove the \
                     line if it holds no mesh"
                )));
            }
            self.missing.push(name);
        }
        Ok(())
    }
}

impl<'a> Card<'a> {
    /// The value of a parameter, which is empty for a bare flag.
    pub fn parameter(&self, name: &str) -> Option<&'a str> {
        self.parameters.iter().find_map(|parameter| {
            let (key, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            key.trim().eq_ignore_ascii_case(name).then(|| value.trim().trim_matches('"'))
        })
    }

    pub fn required(&self, name: &str) -> Result<&'a str> {
        self.parameter(name)
            .ok_or_else(|| self.head.error(format!("*{} needs {name}=", self.keyword)))
    }
}

impl<'a> Line<'a> {
    fn is_data(self) -> bool {
        !self.text.starts_with('*')
    }

    /// What stands between the commas that are not in quotes. A final comma adds no field.
    pub fn fields(self) -> impl Iterator<Item = &'a str> {
        let mut quoted = false;
        let fields = self.text.split_terminator(move |character| {
            quoted ^= character == '"';
            character == ',' && !quoted
        });
        fields.map(str::trim)
    }

    pub fn number<T: FromStr>(self, field: &str) -> Result<T> {
        let fortran = || field.replace(['d', 'D'], "e").parse().ok();
        field.parse().ok().or_else(fortran).ok_or_else(|| {
            let field: String = field.chars().take(30).collect();
            self.error(format!("{field:?} is not the number that belongs here"))
        })
    }

    /// The first `N` of `fields`; those that are blank or left out are zero.
    pub fn reals<const N: usize>(self, fields: impl Iterator<Item = &'a str>) -> Result<[f64; N]> {
        let mut values = [0.0; N];
        for (value, field) in values.iter_mut().zip(fields).filter(|(_, field)| !field.is_empty()) {
            *value = self.number(field)?;
        }
        Ok(values)
    }

    pub fn error(self, message: impl Display) -> Error {
        Error::line(self.path, self.number, message)
    }
}
