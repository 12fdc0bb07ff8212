//! A progress bar on standard error. It shows only on a terminal, and is cleared when it is dropped.

use std::fmt::Display;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const REDRAW: Duration = Duration::from_millis(120);

/// A progress bar that threads may share.
pub struct Bar(ProgressBar);

impl Bar {
    /// For work of `total` steps.
    pub fn new(doing: &'static str, total: usize) -> Self {
        Self::styled(
            ProgressBar::new(total as u64),
            doing,
            "{msg} {wide_bar:.cyan/dim} {human_pos}/{human_len} {elapsed}",
        )
    }

    /// For work that cannot be counted.
    pub fn spinner(doing: &'static str) -> Self {
        Self::styled(ProgressBar::new_spinner(), doing, "{spinner:.cyan} {msg} {elapsed}")
    }

    pub fn step(&self) {
        self.0.inc(1);
    }

    /// Prints a result above the bar.
    pub fn say(&self, text: impl Display) {
        self.0.suspend(|| super::say(text));
    }

    fn styled(bar: ProgressBar, doing: &'static str, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = bar.with_style(style.progress_chars("━╸─")).with_message(doing).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW);
        }
        Self(bar)
    }
}
