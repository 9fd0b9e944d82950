//! The lines that `--verbose` adds to stderr.
//!
//! People paste them into bug reports, so they never hold a secret or a line of `profiles.yml`.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

static IS_ON: AtomicBool = AtomicBool::new(false);

pub(crate) fn turn_on() {
    IS_ON.store(true, Ordering::Relaxed);
}

pub(crate) fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

pub(crate) fn say(line: impl Display) {
    if is_on() {
        let _ = writeln!(anstream::stderr().lock(), "verbose: {line}");
    }
}

/// Does `work`, and says how long it took: `lineage took 12 ms`.
pub(crate) fn timed<T>(stage: &str, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    say(format_args!(
        "{stage} took {} ms",
        start.elapsed().as_millis()
    ));
    result
}
