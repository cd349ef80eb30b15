//! A progress bar on standard error. It shows only on a terminal, and only once work has gone on a while.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use kernlet::Progress;

const STEPS: f64 = 1000.0;
const DELAY: Duration = Duration::from_millis(400);

/// Runs `work` with a bar, which is gone when this returns.
pub fn with_bar<T>(work: impl FnOnce(Progress<'_>) -> T) -> T {
    let style = ProgressStyle::with_template("{spinner} {msg:28} [{bar:30}] {percent:>3}%  {elapsed}")
        .expect("a fixed template");
    let bar = ProgressBar::with_draw_target(Some(STEPS as u64), ProgressDrawTarget::hidden())
        .with_style(style.progress_chars("=> "));
    let listener = |activity: &str, share: f64| {
        bar.set_message(activity.to_owned());
        bar.set_position((share * STEPS) as u64);
    };
    let (finished, waiting) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        let bar = &bar;
        scope.spawn(move || {
            if waiting.recv_timeout(DELAY) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(Duration::from_millis(120));
            }
        });
        let _finished = finished;
        work(Progress::new(&listener))
    });
    bar.finish_and_clear();
    result
}
