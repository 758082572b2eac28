//! Carrying out runs.

use super::{Record, Run, Status, Store, Sweep};
use crate::fit::{Fit, Options, Progress};
use crate::loss::Data;
use crate::study::LawFile;
use crate::{Error, Result};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Nodes times frames of all the fits under way. Larger fits share their threads out themselves.
const SIZE_AT_ONCE: usize = 1_000_000;

/// The share of the stated noise that the data for a bound really carry. It hides their rounding,
/// which is not white, and leaves the fit at the true law.
const DITHER: f64 = 1e-2;

/// A way to fit one law, such as [`crate::fit::identify`].
pub type Identify = fn(Data, &Options, Progress) -> Result<Fit>;

impl Sweep {
    /// Carries out `pending` and saves each run as it ends. Only a failure to save stops the rest.
    pub fn execute(
        &self,
        pending: &[Run],
        store: &Store,
        identify: Identify,
        progress: Progress,
    ) -> Result<()> {
        let (done, total) = (AtomicUsize::new(0), pending.len());
        let finished = |run: &Run, record: Record| {
            store.save(&record)?;
            let (done, status) = (done.fetch_add(1, Relaxed) + 1, record.status.word());
            progress(&format!("{done} of {total} runs done; {status}: {}", self.describe(run)))
        };
        progress(&format!("0 of {total} runs done"))?;
        match self.device.cards()?[..] {
            #[cfg(feature = "torch")]
            ref cards if cards != [crate::device::Device::Cpu] => {
                self.fit_on(cards, pending, identify, (progress, &finished))
            }
            _ => self.fit_each(pending, identify, &finished),
        }
    }

    /// Fits `pending` side by side.
    ///
    /// Each worker has a pool of its own. In a shared one, a fit that waits for its parallel
    /// parts would start further runs, with no limit to the memory that they hold.
    pub(super) fn fit_each(
        &self,
        pending: &[Run],
        identify: Identify,
        finished: &(dyn Fn(&Run, Record) -> Result<()> + Sync),
    ) -> Result<()> {
        let threads = rayon::current_num_threads();
        let workers = threads.min(pending.len()).min(SIZE_AT_ONCE.div_ceil(self.training.size()));
        let next = &AtomicUsize::new(0);
        let work = &|worker: usize| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads((threads + worker) / workers);
            pool.build().map_err(Error::input)?.install(|| {
                while let Some(run) = pending.get(next.fetch_add(1, Relaxed)) {
                    finished(run, self.attempt(run, identify))?;
                }
                Ok(())
            })
        };
        std::thread::scope(|scope| {
            let start = |worker: usize| {
                scope
                    .spawn(move || work(worker).inspect_err(|_| next.store(pending.len(), Relaxed)))
            };
            let handles: Vec<_> = (0..workers).map(start).collect();
            handles.into_iter().try_for_each(|h| h.join().unwrap_or_else(|p| resume_unwind(p)))
        })
    }

    /// The record of `run`, however it ends.
    pub(super) fn attempt(&self, run: &Run, identify: Identify) -> Record {
        let job = || self.record(run, &identify(self.data(run), &run.options, &|_| Ok(()))?);
        let (status, message) = match catch_unwind(AssertUnwindSafe(job)) {
            Ok(Ok(record)) => return record,
            Ok(Err(Error::NoConvergence(message))) => (Status::Unconverged, message),
            Ok(Err(error)) => (Status::Failed, error.to_string()),
            Err(panic) => {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref().copied()).unwrap_or_default();
                (Status::Failed, format!("internal error: {text}"))
            }
        };
        Record::new(self, run, status, message)
    }

    /// What `run` is fitted to. It depends on the level and the seed, not on the law or the loss.
    pub fn data(&self, run: &Run) -> Data {
        let (length, seed) = (self.length(run.level), run.options.seed);
        match run.is_bound {
            true => self.training.stated(length, DITHER, seed),
            false => self.training.noisy(length, seed),
        }
    }

    /// Scores the `fit` of `run`.
    pub(crate) fn record(&self, run: &Run, fit: &Fit) -> Result<Record> {
        let status = if fit.converged { Status::Converged } else { Status::Unconverged };
        let (mut record, law) =
            (Record::new(self, run, status, fit.stop.clone()), LawFile::of(fit));
        match self.reference.score(&law) {
            Ok(score) => record.score = score,
            Err(error) if fit.converged => {
                (record.status, record.message) = (Status::Failed, format!("validation: {error}"));
            }
            Err(_) => {}
        }
        if run.is_bound && record.status == Status::Converged {
            record.bound = Some(self.reference.expected_error(fit)?);
        }
        // A network's errors would be a hundred times the size of the rest.
        record.law = Some(LawFile { uncertainty: None, ..law });
        Ok(record)
    }
}
