//! Writing results so that no file of the user's is lost, no stale result stays, and a kill or a
//! full disk leaves earlier results whole.

mod ledger;
mod plan;
mod unlisted;

pub use plan::{Plan, Work};

use super::digest;
use crate::{Error, Result};
use ledger::{Ledger, Version, is_inside};
use plan::Earlier;
use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

const LOCK: &str = ".fieldlaw.lock";
const STAGING: &str = ".fieldlaw-staging";

/// Keeps a copy of each file that went although it was only presumed to be fieldlaw's.
const REPLACED: &str = ".fieldlaw-replaced";

/// Replaces the file at `path` in one step.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let attempt = || {
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        // Unlike the builder's own files, one made by `create_new` has normal permissions.
        let mut builder = tempfile::Builder::new();
        let mut file =
            builder.prefix(".fieldlaw-").make_in(folder, |name| File::create_new(name))?;
        fill(file.as_file_mut(), bytes.as_ref())?;
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(unwritable(path))
}

/// A folder of results that one run at a time may write to.
///
/// Files are staged first and moved into place together. Dropping it discards what is staged.
#[derive(Debug)]
pub struct Output {
    folder: PathBuf,
    plan: Plan,
    /// The temporary and the SHA-256 of each file, by its name within the folder.
    staged: Mutex<BTreeMap<String, (PathBuf, String)>>,
    count: AtomicUsize,
    /// The system releases it when the process ends, however that happens.
    lock: File,
}

impl Output {
    /// Opens `folder` for files that are not known beforehand.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::begin(folder, Plan::new(Work::Other, [""; 0]))
    }

    /// Checks `plan`, creates and locks `folder`, and clears what a killed run left staged in it.
    pub fn begin(folder: &Path, plan: Plan) -> Result<Self> {
        // A rival is named before its files are, and a folder that is refused is left untouched.
        let held = folder.join(LOCK).exists().then(|| lock(folder)).transpose()?;
        plan.check(folder)?;
        let first_list = Ledger::read(folder).is_none().then(|| unlisted::recognise(folder));
        let lock = held.map_or_else(|| lock(folder), Ok)?;
        first_list.map(|ledger| ledger.save(folder)).transpose()?;
        let (staged, count) = Default::default();
        let output = Self { folder: folder.to_owned(), plan, staged, count, lock };
        output.discard();
        Ok(output)
    }

    /// Writes what [`commit`](Self::commit) will make the file `name` inside the folder.
    pub fn stage(&mut self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.put(name.as_ref(), bytes.as_ref(), fill)
    }

    /// The same from any thread, for files that are many or large and can be made again. It does
    /// not wait for the disk, so they outlast a kill but perhaps not a power cut.
    pub(crate) fn stage_bulk(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.put(name.as_ref(), bytes.as_ref(), File::write_all)
    }

    /// Makes the commit outdate earlier results only within `subfolder`.
    pub fn confine(&mut self, subfolder: &Path) {
        self.plan.scope = subfolder.into();
    }

    fn staged(&self) -> MutexGuard<'_, BTreeMap<String, (PathBuf, String)>> {
        self.staged.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn put(
        &self,
        name: &Path,
        bytes: &[u8],
        write: fn(&mut File, &[u8]) -> io::Result<()>,
    ) -> Result<()> {
        let destination = self.folder.join(name);
        if !is_inside(name) || destination.is_dir() {
            let message = "is not a file inside the output folder";
            return Err(Error::file(&destination, message));
        }
        let staging = self.folder.join(STAGING);
        let temporary = staging.join(self.count.fetch_add(1, Ordering::Relaxed).to_string());
        let attempt = || {
            fs::create_dir_all(&staging)?;
            fs::create_dir_all(destination.parent().unwrap_or(&self.folder))?;
            write(&mut File::create(&temporary)?, bytes)
        };
        attempt().map_err(unwritable(&destination))?;
        let (name, sha256) = (name.to_string_lossy().replace('\\', "/"), digest(bytes));
        self.staged().insert(name, (temporary, sha256));
        Ok(())
    }

    /// Puts the staged files in the place of the earlier result, unless the [`Plan`] must now be
    /// refused. Gives what the user should be told of files that went.
    pub fn commit(&mut self) -> Result<Vec<String>> {
        let staged = std::mem::take(&mut *self.staged());
        let (folder, plan) = (&self.folder, &self.plan);
        let mut ledger = plan.ledger(folder);
        let earlier = plan.review(folder, &ledger, &staged.keys().cloned().collect())?;
        let mut notices = Vec::from_iter(self.copy_presumed(&earlier)?);

        // The list knows both contents before any file changes, so a kill leaves none unknown.
        earlier.iter().for_each(|file| ledger.record(&file.name, file.version.clone()));
        for (name, (_, sha256)) in &staged {
            let (sha256, basis) = (sha256.clone(), plan.basis.clone());
            ledger.record(name, Version { work: plan.work, sha256, basis, presumed: false });
        }
        ledger.save(folder)?;
        let stale: Vec<_> =
            earlier.iter().filter(|file| !staged.contains_key(&file.name)).collect();
        for Earlier { name, .. } in &stale {
            let path = folder.join(name);
            fs::remove_file(&path).map_err(unwritable(&path))?;
        }
        for (name, (temporary, _)) in &staged {
            let path = folder.join(name);
            fs::rename(temporary, &path).map_err(unwritable(&path))?;
        }
        for Earlier { name, version } in &stale {
            ledger.forget(name);
            // Only a folder that is now empty goes.
            let parents = Path::new(name).ancestors().skip(1).filter(|p| *p != Path::new(""));
            parents.for_each(|parent| _ = fs::remove_dir(folder.join(parent)));
            let (noun, folder) = (version.work.noun(), folder.display());
            let notice = format!("removed the earlier {noun} from {folder}, as it is out of date");
            if version.work != plan.work && !notices.contains(&notice) {
                notices.push(notice);
            }
        }
        if !stale.is_empty() {
            ledger.save(folder)?;
        }
        self.discard();
        Ok(notices)
    }

    fn copy_presumed(&self, earlier: &[Earlier]) -> Result<Option<String>> {
        let (copies, mut notice) = (self.folder.join(REPLACED), None);
        for Earlier { name, .. } in earlier.iter().filter(|file| file.version.presumed) {
            let copy = copies.join(name);
            fs::create_dir_all(copy.parent().unwrap_or(&copies))
                .and_then(|()| fs::copy(self.folder.join(name), &copy))
                .map_err(unwritable(&copy))?;
            notice = Some(format!("copies of the earlier files are in {}", copies.display()));
        }
        Ok(notice)
    }

    fn discard(&self) {
        // Usually there is nothing to remove, and leftovers are harmless.
        let _ = fs::remove_dir_all(self.folder.join(STAGING));
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        self.discard();
        // Closing is not enough while a process that another thread is starting shares the file.
        _ = self.lock.unlock();
    }
}

/// Creates `folder` and keeps other runs out of it for as long as the file is open.
fn lock(folder: &Path) -> Result<File> {
    fs::create_dir_all(folder).map_err(unwritable(folder))?;
    let lock = File::create(folder.join(LOCK)).map_err(unwritable(folder))?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => {
            let message = "another run is writing here; wait for it or choose another folder";
            Err(Error::file(folder, message))
        }
        Err(TryLockError::Error(error)) => Err(unwritable(folder)(error)),
    }
}

fn fill(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    file.write_all(bytes)?;
    file.sync_all()
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::file(path, format!("cannot be written: {error}"))
}
