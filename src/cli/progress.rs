//! What a long job is doing, on standard error.

use indicatif::{ProgressBar, ProgressStyle};

use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How often a log, unlike a terminal, gets a line.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// Runs `job` with a line of progress that it can update.
pub fn with_progress<T>(job: impl FnOnce(crate::fit::Progress) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
        .unwrap_or(ProgressStyle::default_spinner());
    let (bar, logged) = (ProgressBar::new_spinner().with_style(style), Mutex::new(None::<Instant>));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    let result = job(&|message| {
        match logged.lock() {
            Ok(mut last)
                if bar.is_hidden() && last.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) =>
            {
                *last = Some(Instant::now());
                super::tell(message);
            }
            _ => bar.set_message(message.to_owned()),
        }
        Ok(())
    });
    bar.finish_and_clear();
    result
}
