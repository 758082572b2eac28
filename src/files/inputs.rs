//! Finding and reading the files that a case names.

use super::{Table, TableOptions, order};
use crate::{Error, Result};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The most bytes of one input.
pub const LARGEST_FILE: u64 = 1 << 30;

/// The content of a file of at most 1 GiB.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let unreadable = |error| Error::file(path, format!("cannot be read: {error}"));
    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let mut bytes = Vec::new();
    if size <= LARGEST_FILE {
        bytes.reserve(size as usize + 1);
        let mut limited = file.take(LARGEST_FILE + 1);
        limited.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if size.max(bytes.len() as u64) > LARGEST_FILE {
        return Err(Error::file(path, "is larger than the limit of 1 GiB"));
    }
    Ok(bytes)
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A file name or a pattern, or a list of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a file name or a pattern such as \"frames/*.csv\", or a list of them"
)]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

/// The files read so far, named relative to one folder.
#[derive(Debug, Clone, Default)]
pub struct Inputs {
    folder: PathBuf,
    /// Each file's name and SHA-256, in the order of first reading.
    pub hashes: Vec<(String, String)>,
    /// The sheet and encoding of tables that give none of their own.
    pub defaults: TableOptions,
    /// What was chosen or left out in the tables.
    pub notes: Vec<String>,
}

impl Inputs {
    /// Inputs whose names are relative to the folder that holds `file`.
    pub fn beside(file: &Path) -> Self {
        Self { folder: file.parent().unwrap_or(file).to_owned(), ..Self::default() }
    }

    /// Where the file called `name` is. Either slash separates folders.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name.replace('\\', "/"))
    }

    /// The names of the files that `paths` stands for. Each pattern's are in natural order.
    pub fn expand(&self, paths: &Paths) -> Result<Vec<String>> {
        let patterns = match paths {
            Paths::One(pattern) => std::slice::from_ref(pattern),
            Paths::Several(patterns) => patterns,
        };
        let mut names = Vec::new();
        for pattern in patterns {
            names.extend(self.matches(pattern)?);
        }
        if names.is_empty() {
            return Err(Error::input("the list of files is empty"));
        }
        Ok(names)
    }

    fn matches(&self, pattern: &str) -> Result<Vec<String>> {
        let path = self.path(pattern);
        if path.is_dir() {
            let remedy = format!("is a folder; name its files, as in \"{pattern}/*.csv\"");
            return Err(Error::file(&path, remedy));
        }
        if path.is_file() {
            return Ok(vec![pattern.to_owned()]);
        }
        // The folders that exist are meant literally, whatever characters their names hold.
        let pattern = pattern.replace('\\', "/");
        let mut ends = pattern.rmatch_indices('/').map(|(slash, _)| slash + 1);
        let literal = ends.find(|&end| self.path(&pattern[..end]).is_dir());
        let (prefix, rest) = pattern.split_at(literal.unwrap_or(0));
        let root = std::path::absolute(Path::new(".").join(self.path(prefix)))
            .map_err(|error| Error::file(&path, error))?;
        let escaped = glob::Pattern::escape(&root.to_string_lossy());
        let options = glob::MatchOptions {
            case_sensitive: false,
            require_literal_separator: true,
            require_literal_leading_dot: true,
        };
        let found = glob::glob_with(&format!("{}/{rest}", escaped.trim_end_matches('/')), options)
            .map_err(|error| Error::file(&path, format!("is not a pattern: {}", error.msg)))?;
        let mut names = Vec::new();
        for file in found {
            let file = file.map_err(|error| Error::file(&path, error))?;
            let tail = file.strip_prefix(&root).unwrap_or(&file).to_string_lossy();
            // Excel keeps a "~$" file beside each open workbook.
            if file.is_file() && !tail.starts_with("~$") {
                names.push(format!("{prefix}{}", tail.replace('\\', "/")));
            }
        }
        if names.is_empty() {
            let message = "no such file; paths are relative to the file that names them";
            return Err(Error::file(&path, message));
        }
        order::sorted(names).map_err(|fault| Error::file(&path, fault))
    }

    /// Reads, hashes and parses the files in parallel. The first that fails gives the error.
    pub fn read_each<T: Send>(
        &mut self,
        names: &[impl AsRef<str> + Sync],
        parse: impl Fn(&[u8], &Path) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let read_one = |name: &str| -> Result<(String, T)> {
            let path = self.path(name);
            let bytes = read(&path)?;
            Ok((digest(&bytes), parse(&bytes, &path)?))
        };
        let outcomes: Vec<_> = names.par_iter().map(|n| read_one(n.as_ref())).collect();
        let mut contents = Vec::new();
        for (name, outcome) in names.iter().zip(outcomes) {
            let (hash, content) = outcome?;
            if self.hashes.iter().all(|(known, _)| known != name.as_ref()) {
                self.hashes.push((name.as_ref().to_owned(), hash));
            }
            contents.push(content);
        }
        Ok(contents)
    }

    /// Reads, hashes and parses one file.
    pub fn read<T: Send>(
        &mut self,
        name: &str,
        parse: impl Fn(&[u8], &Path) -> Result<T> + Sync,
    ) -> Result<T> {
        Ok(self.read_each(&[name], parse)?.swap_remove(0))
    }

    /// Reads and hashes one table.
    pub fn table(&mut self, name: &str) -> Result<Table> {
        self.table_with(name, TableOptions::default())
    }

    /// The same, with the table's `own` options.
    pub fn table_with(&mut self, name: &str, own: TableOptions) -> Result<Table> {
        let options = TableOptions {
            sheet: own.sheet.or(self.defaults.sheet.clone()),
            encoding: own.encoding.or(self.defaults.encoding),
            block: own.block,
        };
        let table = self.read(name, |bytes, path| Table::parse_with(bytes, path, &options))?;
        self.notes.extend(table.notes().iter().map(|note| format!("{name}: {note}")));
        Ok(table)
    }
}
