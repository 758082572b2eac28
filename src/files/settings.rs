//! TOML files, with messages that name the line and suggest the key that was meant.

use super::text::decode;
use crate::{Error, Result};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
use std::path::Path;

/// The settings in the TOML file at `path`, whose content is `bytes`.
pub fn parse_toml<T: DeserializeOwned>(bytes: &[u8], path: &Path) -> Result<T> {
    let text = decode(bytes, encoding_rs::UTF_8);
    toml::from_str(&text).map_err(|error| {
        let mut message = error.message().trim().replace('\n', " ");
        if message.starts_with("unknown ") {
            // The first quoted word is the unknown one, and the others are the choices.
            let mut words = message.split('`').skip(1).step_by(2);
            let hint = suggestion(words.next().unwrap_or_default(), words);
            message += &hint;
        }
        let message =
            message.replacen(" field `", " key `", 1).replace("expected f64", "expected a number");
        match error.span().and_then(|span| text.get(..span.start)) {
            Some(before) => Error::line(path, before.matches('\n').count() + 1, message),
            None => Error::file(path, message),
        }
    })
}

/// "; did you mean `choice`?" for the choice nearest to `word`, or nothing when none is near.
pub fn suggestion<'a>(word: &str, choices: impl Iterator<Item = &'a str>) -> String {
    let word = word.to_lowercase();
    choices
        .map(|choice| (strsim::jaro(&word, &choice.to_lowercase()), choice))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, choice)| format!("; did you mean `{choice}`?"))
        .unwrap_or_default()
}

/// A setting with a short form and a long one, which is a table. Unlike an untagged enum, it
/// keeps the message of the form that was meant.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Either<Short, Long> {
    Short(Short),
    Long(Long),
}

impl<'de, Short: DeserializeOwned, Long: DeserializeOwned> Deserialize<'de>
    for Either<Short, Long>
{
    fn deserialize<D: Deserializer<'de>>(source: D) -> std::result::Result<Self, D::Error> {
        let value = toml::Value::deserialize(source)?;
        let setting = if value.is_table() {
            value.try_into().map(Self::Long)
        } else {
            value.try_into().map(Self::Short)
        };
        setting.map_err(|error| D::Error::custom(error.message()))
    }
}
