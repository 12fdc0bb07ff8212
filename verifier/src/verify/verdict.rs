//! A verification's outcome as JSON, the same from the program and from the JavaScript package.

use serde::Serialize;

use super::VerifyError;

/// `{"ok": true}`, with the report's members.
#[derive(Serialize)]
pub struct Passed<R> {
    ok: bool,
    #[serde(flatten)]
    report: R,
}

#[derive(Serialize)]
pub struct Failed {
    ok: bool,
    /// True if the release was refused, and false if it could not be checked.
    pub refused: bool,
    file: Option<String>,
    seq: Option<u64>,
    pub message: String,
}

impl<R> Passed<R> {
    pub fn with(report: R) -> Self {
        Self { ok: true, report }
    }
}

impl Failed {
    pub fn unchecked(message: String) -> Self {
        Self { ok: false, refused: false, file: None, seq: None, message }
    }

    pub fn refusal(message: String) -> Self {
        Self { refused: true, ..Self::unchecked(message) }
    }
}

impl From<&VerifyError> for Failed {
    fn from(error: &VerifyError) -> Self {
        match error {
            VerifyError::Refused(fault) => {
                Self { file: Some(fault.file.clone()), seq: fault.seq, ..Self::refusal(fault.problem.to_string()) }
            }
            error => Self::unchecked(error.to_string()),
        }
    }
}
