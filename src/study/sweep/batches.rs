//! Carrying out runs on libtorch: trainings in batches, over every card.

use super::{Identify, Record, Run, Sweep};
use crate::Result;
use crate::device::Device;
use crate::fit::Progress;
use crate::fit::gap::{footprint, identify_together};
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The batches that share a card. One thread cannot launch small kernels as fast as they end.
const BATCHES_AT_ONCE: usize = 4;

/// The most bytes that the runs on one card may take, which bounds their share of main memory too.
const MOST_BYTES: usize = 128 << 30;

type Finished<'a> = &'a (dyn Fn(&Run, Record) -> Result<()> + Sync);

/// `run` on `card`, unless it is one that stays on the CPU.
fn placed(run: &Run, card: Device) -> Run {
    let mut run = run.clone();
    if !run.is_bound {
        run.options.device = card;
    }
    run
}

impl Sweep {
    /// Fits `pending` on `cards`. Trainings that share a law and a loss go in batches that fit a
    /// card's memory; any other fit goes alone.
    pub(super) fn fit_on(
        &self,
        cards: &[Device],
        pending: &[Run],
        identify: Identify,
        (progress, finished): (Progress, Finished),
    ) -> Result<()> {
        let data = &self.training.case.data;
        let (trainings, others): (Vec<Run>, Vec<Run>) =
            pending.iter().cloned().partition(|run| run.options.is_training(data));
        let bytes = |run: &Run| footprint(data, &run.options);
        let wanted = trainings.iter().map(bytes).sum::<usize>().div_ceil(cards.len());
        let room = cards.iter().map(|card| card.room(wanted.min(MOST_BYTES))).min().unwrap_or(0);
        let alike = |a: &Run, b: &Run| a.law == b.law && a.options.loss == b.options.loss;
        let groups: Vec<&[Run]> = trainings.chunk_by(alike).collect();
        let largest = trainings.iter().map(bytes).max().unwrap_or(1);
        let most = BATCHES_AT_ONCE.min(rayon::current_num_threads()).min(room / largest);
        let sharing = groups.len().div_ceil(cards.len()).min(most).max(1);
        let mut batches = Vec::new();
        for group in groups {
            let capacity = (room / sharing / bytes(&group[0])).max(1);
            batches.extend(group.chunks(group.len().div_ceil(group.len().div_ceil(capacity))));
        }
        let (batches, next) = (&batches, &AtomicUsize::new(0));
        let work = &|card: Device| {
            while let Some(batch) = batches.get(next.fetch_add(1, Relaxed)) {
                self.train(batch, card, identify, (progress, finished))
                    .inspect_err(|_| next.store(batches.len(), Relaxed))?;
            }
            Ok(())
        };
        std::thread::scope(|scope| -> Result<()> {
            let workers = cards.iter().cycle().take(cards.len() * sharing);
            let handles: Vec<_> = workers.map(|&card| scope.spawn(move || work(card))).collect();
            handles.into_iter().try_for_each(|h| h.join().unwrap_or_else(|p| resume_unwind(p)))
        })?;
        let others = others.iter().zip(cards.iter().cycle()).map(|(run, &card)| placed(run, card));
        self.fit_each(&others.collect::<Vec<_>>(), identify, finished)
    }

    /// A batch that fails is halved, until it fits the card or the run at fault stands alone.
    fn train(
        &self,
        batch: &[Run],
        card: Device,
        identify: Identify,
        (progress, finished): (Progress, Finished),
    ) -> Result<()> {
        if let [run] = batch {
            return finished(run, self.attempt(&placed(run, card), identify));
        }
        let job = || -> Result<Vec<Record>> {
            let runs = batch.par_iter().map(|run| (self.data(run), &run.options)).collect();
            let tell = |line: &str| progress(&format!("{} runs on {card}; {line}", batch.len()));
            let fits = identify_together(runs, card, &tell)?;
            batch.par_iter().zip(fits).map(|(run, fit)| self.record(run, &fit)).collect()
        };
        if let Ok(Ok(records)) = catch_unwind(AssertUnwindSafe(job)) {
            return batch.iter().zip(records).try_for_each(|(run, record)| finished(run, record));
        }
        let mut halves = batch.chunks(batch.len().div_ceil(2));
        halves.try_for_each(|half| self.train(half, card, identify, (progress, finished)))
    }
}
