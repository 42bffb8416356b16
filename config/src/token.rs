//! Random tokens, for credentials and unique names.

use std::fmt::Write;

/// Returns 256 random bits as 64 hexadecimal digits.
pub fn generate_token() -> String {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
    bytes.iter().fold(String::with_capacity(64), |mut token, byte| {
        let _ = write!(token, "{byte:02x}");
        token
    })
}
