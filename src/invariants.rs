//! Runs a stage's verifier, so that a faulty pass is caught where it ran and not three stages
//! later.
//!
//! Verifying after every pass would slow each save. So a release build does
//! it only if `GATELENS_VERIFY` is set, as it is for random programs.

use std::fmt::Display;
use std::sync::LazyLock;

static ARE_CHECKED: LazyLock<bool> =
    LazyLock::new(|| cfg!(debug_assertions) || std::env::var_os("GATELENS_VERIFY").is_some());

pub fn are_checked() -> bool {
    *ARE_CHECKED
}

/// Panics if `verify` fails. `step` names what has just run.
#[track_caller]
pub fn check_after<Fault: Display>(step: &str, verify: impl FnOnce() -> Result<(), Fault>) {
    if are_checked()
        && let Err(fault) = verify()
    {
        panic!("after {step}: {fault}");
    }
}
