//! The hidden list in which an output folder remembers the files that fieldlaw wrote there.

use super::Work;
use crate::Result;
use crate::files::{digest, json, read};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

const LEDGER: &str = ".fieldlaw-files.json";

/// Contents remembered of one file. A kill may leave the last but one, and version control or a
/// backup may bring back an older one.
const VERSIONS: usize = 8;

/// One content that a file was written with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub work: Work,
    pub sha256: String,
    /// See [`Plan::sparing`](super::Plan::sparing).
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub basis: String,
    /// Known only by its looks, so it may hold a user's changes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub presumed: bool,
}

/// Whose a file is.
#[derive(Debug)]
pub enum Standing {
    Absent,
    Foreign,
    Changed(Work),
    Written(Version),
}

/// Each file's versions, the newest first, by its name within the folder.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Ledger {
    files: BTreeMap<String, Vec<Version>>,
}

/// The SHA-256 of each file by its path, size and time, so that a second check reads nothing.
#[derive(Debug, Default)]
pub struct Digests(Mutex<BTreeMap<(PathBuf, u64, SystemTime), String>>);

impl Digests {
    fn of(&self, path: PathBuf, metadata: &fs::Metadata) -> Option<String> {
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (path, metadata.len(), metadata.modified().ok()?);
        let earlier = known().get(&key).cloned();
        let found = earlier.or_else(|| Some(digest(&read(&key.0).ok()?)))?;
        known().insert(key, found.clone());
        Some(found)
    }
}

/// Whether `name` cannot lead out of the folder that it is joined to.
pub fn is_inside(name: &Path) -> bool {
    name.components().all(|part| matches!(part, Component::Normal(_)))
}

impl Ledger {
    /// The list of `folder`, if it has one. A damaged one vouches for nothing.
    pub fn read(folder: &Path) -> Option<Self> {
        let bytes = read(&folder.join(LEDGER)).ok()?;
        let mut ledger: Self = serde_json::from_slice(&bytes).unwrap_or_default();
        ledger.files.retain(|name, _| is_inside(name.as_ref()));
        Some(ledger)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        super::write(&folder.join(LEDGER), json(self))
    }

    /// Adds what the lists of its parent and of its `subfolders` say of files within `folder`,
    /// since one command's output folder may lie inside another's.
    pub fn with_neighbours<'a>(
        mut self,
        folder: &Path,
        subfolders: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut add = |other: Option<Self>, rename: &dyn Fn(&str) -> Option<String>| {
            for (name, versions) in other.unwrap_or_default().files {
                if let Some(name) = rename(&name) {
                    let known = self.files.entry(name).or_default();
                    let new: Vec<_> = versions.into_iter().filter(|v| !known.contains(v)).collect();
                    known.extend(new);
                }
            }
        };
        for inner in subfolders {
            add(Self::read(&folder.join(inner)), &|name| Some(format!("{inner}/{name}")));
        }
        let folder = fs::canonicalize(folder).unwrap_or_default();
        if let Some((parent, own)) = folder.parent().zip(folder.file_name()) {
            let prefix = format!("{}/", own.display());
            add(Self::read(parent), &|name| name.strip_prefix(&prefix).map(Into::into));
        }
        self
    }

    /// The files that some version of was written by work that `is_wanted`.
    pub fn names(&self, is_wanted: impl Fn(Work) -> bool) -> impl Iterator<Item = &String> {
        let wanted = move |versions: &[Version]| versions.iter().any(|v| is_wanted(v.work));
        self.files.iter().filter(move |(_, versions)| wanted(versions)).map(|(name, _)| name)
    }

    /// Whose the file `name` in `folder` is, by its content.
    pub fn standing(&self, folder: &Path, name: &str, digests: &Digests) -> Standing {
        let path = folder.join(name);
        let Ok(metadata) = fs::symlink_metadata(&path) else { return Standing::Absent };
        let versions = self.files.get(name).map_or(&[][..], Vec::as_slice);
        let Some(newest) = versions.first().filter(|_| metadata.is_file()) else {
            return Standing::Foreign;
        };
        // A power cut may leave a file empty, and then there is nothing to lose.
        if metadata.len() == 0 {
            return Standing::Written(newest.clone());
        }
        let found = digests.of(path, &metadata).unwrap_or_default();
        let version = versions.iter().find(|version| version.sha256 == found);
        version.cloned().map_or(Standing::Changed(newest.work), Standing::Written)
    }

    /// Makes `version` the newest of `name`.
    pub fn record(&mut self, name: &str, version: Version) {
        let versions = self.files.entry(name.into()).or_default();
        versions.retain(|known| known.sha256 != version.sha256);
        versions.insert(0, version);
        versions.truncate(VERSIONS);
    }

    pub fn forget(&mut self, name: &str) {
        self.files.remove(name);
    }
}
